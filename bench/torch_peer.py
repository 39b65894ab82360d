"""The same training in PyTorch and in Lightning, a process for each. It prints its figure."""

import argparse
import gzip
import itertools
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

BATCH = 64
EVALUATION_BATCH = 1000
WARM_UP = 50  # Steps.
CLIP_NORM = 1.0

Batch = tuple[Tensor, Tensor]


def load(folder: Path, name: str) -> Batch:
    def read(kind: str, header: int) -> Tensor:
        raw = gzip.decompress((folder / f"{name}-{kind}-ubyte.gz").read_bytes())
        return torch.tensor(numpy.frombuffer(raw, numpy.uint8, offset=header))

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def split(folder: Path) -> tuple[Batch, Batch]:
    inputs, labels = load(folder, "train")
    return (inputs[:54_000], labels[:54_000]), (inputs[54_000:], labels[54_000:])


def shuffled(data: Batch) -> Iterator[Batch]:
    while True:
        for rows in torch.split(torch.randperm(len(data[1])), BATCH):
            yield data[0][rows], data[1][rows]


def in_order(data: Batch) -> DataLoader[Any]:
    batches: Any = list(zip(*(torch.split(part, EVALUATION_BATCH) for part in data), strict=True))
    return DataLoader(batches, batch_size=None)


def network(model: str) -> nn.Module:
    if model == "mlp":
        return nn.Sequential(
            nn.Flatten(), nn.Linear(784, 256), nn.ReLU(inplace=True), nn.Linear(256, 10)
        )
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise([1, 32, 64]):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(inplace=True)]
    layers += [nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(inplace=True), nn.Linear(128, 10)]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def adam(net: nn.Module) -> torch.optim.Adam:
    return torch.optim.Adam(net.parameters(), lr=0.001, fused=True)


def steps_per_second(starts: list[float]) -> float:
    return (len(starts) - 1 - WARM_UP) / (starts[-1] - starts[WARM_UP])


def tuned(arguments: argparse.Namespace) -> float:
    net = network(arguments.model)
    optimizer = adam(net)
    starts = []
    for inputs, labels in itertools.islice(shuffled(split(arguments.data)[0]), arguments.steps):
        starts.append(time.perf_counter())
        optimizer.zero_grad()
        cross_entropy(net(inputs), labels).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(net.parameters(), CLIP_NORM)
        optimizer.step()
    return steps_per_second(starts)


def with_lightning(arguments: argparse.Namespace) -> float:
    # Here, so that only this mode pays for the import.
    import lightning
    from lightning.pytorch.callbacks import ModelCheckpoint
    from lightning.pytorch.loggers import CSVLogger

    logging.disable(logging.WARNING)
    starts = []

    class Classifier(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.net = network(arguments.model)

        def training_step(self, batch: Batch) -> Tensor:
            starts.append(time.perf_counter())
            loss = cross_entropy(self.net(batch[0]), batch[1])
            self.log("loss", loss, batch_size=BATCH)
            return loss

        def validation_step(self, batch: Batch) -> None:
            logits = self.net(batch[0])
            accuracy = (logits.argmax(1) == batch[1]).float().mean()
            scores = {"held_out_loss": cross_entropy(logits, batch[1]), "accuracy": accuracy}
            self.log_dict(scores, batch_size=len(logits))

        test_step = validation_step

        def configure_optimizers(self) -> torch.optim.Adam:
            return adam(self.net)

    validates = arguments.validate_every is not None
    train, valid = split(arguments.data)
    trainer = lightning.Trainer(
        accelerator="cpu",
        max_steps=arguments.steps,
        gradient_clip_val=CLIP_NORM,
        logger=CSVLogger(".", flush_logs_every_n_steps=1000),
        log_every_n_steps=1,
        val_check_interval=arguments.validate_every,
        check_val_every_n_epoch=None,
        limit_val_batches=None if validates else 0,
        num_sanity_val_steps=0,
        callbacks=[ModelCheckpoint(monitor="held_out_loss")] if validates else [],
        enable_checkpointing=validates,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Classifier(), shuffled(train), in_order(valid))
    if validates:
        trainer.test(
            dataloaders=in_order(load(arguments.data, "t10k")), ckpt_path="best", verbose=False
        )
    return steps_per_second(starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["tuned", "lightning"])
    parser.add_argument("model", choices=["mlp", "cnn"])
    parser.add_argument("steps", type=int)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validate-every", type=int)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    print((tuned if arguments.peer == "tuned" else with_lightning)(arguments))


if __name__ == "__main__":
    main()
