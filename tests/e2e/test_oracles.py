"""runctl's numbers beside those of PyTorch and scikit-learn."""

import gzip
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn import metrics
from torch import nn
from torch.nn import functional


class Net(nn.Module):
    """The equivalent of `mlp` and, with channels, of `cnn`."""

    def __init__(self, shape, channels, hidden, classes):
        super().__init__()
        depths = [shape[0], *channels]
        self.conv = nn.ModuleList(map(nn.Conv2d, depths, channels, [3] * len(channels)))
        flat = depths[-1] * int(np.prod([side >> len(channels) for side in shape[1:]]))
        sizes = [flat, *hidden]
        self.hidden = nn.ModuleList(map(nn.Linear, sizes, hidden))
        self.output = nn.Linear(sizes[-1], classes)

    def forward(self, x):
        for conv in self.conv:
            x = functional.max_pool2d(conv(functional.pad(x, [1] * 4)).relu(), 2)
        x = x.flatten(1)
        for linear in self.hidden:
            x = linear(x).relu()
        return self.output(x)


def load(folder):
    manifest = json.loads((Path(folder) / "manifest.json").read_text())
    (spec,) = manifest["model"].values()
    data = manifest["data"]
    net = Net(data["shape"], spec.get("channels", []), spec["hidden"], len(data["classes"]))
    net.load_state_dict(load_file(Path(folder) / "model.safetensors"))
    return net


def digits(cluster, split):
    table = np.loadtxt(cluster.folder / f"{split}.csv", delimiter=",")
    return table[:, :-1], table[:, -1].astype(np.int64)


def standardised(cluster, split):
    train, _ = digits(cluster, "train")
    inputs, labels = digits(cluster, split)
    deviation = np.where(train.std(0) > 0, train.std(0), 1)
    return torch.tensor((inputs - train.mean(0)) / deviation, dtype=torch.float32), labels


def scores(net, inputs, labels):
    probabilities = net(inputs).detach().double().softmax(1).numpy()
    predictions = probabilities.argmax(1)
    return {
        "accuracy": pytest.approx(metrics.accuracy_score(labels, predictions), abs=1e-12),
        "macro_f1": pytest.approx(metrics.f1_score(labels, predictions, average="macro")),
        "loss": pytest.approx(metrics.log_loss(labels, probabilities, labels=range(10)), abs=1e-5),
    }


def test_pytorch_gets_the_reported_scores_from_the_best_mlp(cluster):
    cluster.start_all()
    status = cluster.train({"model.mlp.hidden": [32, 16]})
    net = load(status["best"]["path"])
    assert status["test"] == scores(net, *standardised(cluster, "test"))
    assert status["best"]["value"] == scores(net, *standardised(cluster, "valid"))["loss"]
    assert status["test"]["accuracy"] > 0.8


def test_macro_f1_leaves_out_classes_that_do_not_occur(cluster):
    rows = (cluster.folder / "test.csv").read_text().splitlines()
    few = [row for row in rows if row.endswith((",1", ",8"))][:21]
    (cluster.folder / "test.csv").write_text("\n".join(few))
    cluster.start_all()
    status = cluster.train({"train.max_steps": 10})
    assert status["test"] == scores(load(status["best"]["path"]), *standardised(cluster, "test"))
    assert "on 21 examples" in cluster.events(status["id"], "test")[0]["message"]


def test_pytorch_gets_the_reported_scores_from_the_best_cnn(cluster):
    data = {"valid_fraction": 0.1}
    for split in ("train", "test"):
        inputs, labels = digits(cluster, split)
        images = (inputs * 15).astype(np.uint8).reshape(-1, 8, 8)[:, :, 1:]
        header = struct.pack(">4B3I", 0, 0, 8, 3, *images.shape)
        (cluster.folder / f"{split}.gz").write_bytes(gzip.compress(header + images.tobytes()))
        header = struct.pack(">4BI", 0, 0, 8, 1, len(labels))
        (cluster.folder / f"{split}.y").write_bytes(header + labels.astype(np.uint8).tobytes())
        data |= {split: f"{split}.gz", f"{split}_labels": f"{split}.y"}
    cluster.start_all()
    model = {"cnn": {"channels": [8, 16], "hidden": [32], "dropout": 0.1}}
    settings = {"data": data, "model": model, "train.max_steps": 200, "train.threads": 2}
    status = cluster.train(settings)
    inputs = torch.tensor(images).unsqueeze(1) / 255
    assert status["test"] == scores(load(status["best"]["path"]), inputs, labels)
    assert status["test"]["accuracy"] > 0.6


@pytest.mark.parametrize(
    ("settings", "make"),
    [
        ({"kind": "sgd"}, lambda p: torch.optim.SGD(p, 0.01)),
        (
            {"kind": "sgd", "momentum": 0.9, "weight_decay": 0.1, "clip_norm": 0.2},
            lambda p: torch.optim.SGD(p, 0.01, momentum=0.9, weight_decay=0.1),
        ),
        (
            {"kind": "adam", "beta1": 0.8, "beta2": 0.9, "epsilon": 1e-4, "weight_decay": 0.1},
            lambda p: torch.optim.Adam(p, betas=(0.8, 0.9), eps=1e-4, weight_decay=0.1),
        ),
        (
            {"kind": "adamw", "epsilon": 1e-4, "weight_decay": 0.5, "clip_norm": 0.2},
            lambda p: torch.optim.AdamW(p, eps=1e-4, weight_decay=0.5),
        ),
    ],
)
def test_optimizers_follow_pytorch(cluster, settings, make):
    """Whole-epoch batches make the order irrelevant. A run at rate 0 gives the initial weights."""
    cluster.start_all()
    common = {"train.batch_size": 1200, "model.mlp.dropout": 0, "optimizer": settings}
    start = cluster.train(common | {"optimizer.learning_rate": 0, "train.max_steps": 1})
    run = cluster.train(common | {"train.max_steps": 20})["id"]

    net = load(start["best"]["path"])
    optimizer = make(net.parameters())
    inputs, labels = standardised(cluster, "train")
    expected = {"train/loss": [], "train/grad_norm": []}
    for _ in range(20):
        optimizer.zero_grad()
        loss = functional.cross_entropy(net(inputs), torch.tensor(labels))
        loss.backward()
        norm = nn.utils.clip_grad_norm_(net.parameters(), settings.get("clip_norm", np.inf))
        optimizer.step()
        expected["train/loss"].append(loss.item())
        expected["train/grad_norm"].append(norm.item())

    history = cluster.history(run)
    for name, values in expected.items():
        assert [float(value) for _, value in history[name]] == pytest.approx(values, abs=1e-4)
    trained = load(cluster.checkpoints(run)[20])
    torch.testing.assert_close(trained.state_dict(), net.state_dict(), atol=1e-5, rtol=0)
