"""A logger and a callback for Lightning.

run = runctl.init()
callback = RunctlCallback(run)
trainer = Trainer(logger=RunctlLogger(run), callbacks=[callback])
trainer.fit(model, ckpt_path=callback.ckpt_path)
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch.optim import Optimizer
from torch.utils.hooks import RemovableHandle

from runctl._run import Run

# The same classes exist under two names, and a Trainer takes only those of its own.
if TYPE_CHECKING or "pytorch_lightning" not in sys.modules or "lightning" in sys.modules:
    from lightning.pytorch import Callback, LightningModule, Trainer
    from lightning.pytorch.loggers import Logger
else:
    from pytorch_lightning import Callback, LightningModule, Trainer
    from pytorch_lightning.loggers import Logger

_FILE = "model.ckpt"
_VALIDATION_PREFIXES = ("val_", "val/", "valid_", "valid/")


class RunctlLogger(Logger):
    """Records what the module logs. "train_loss" becomes "train/loss".

    Validation metrics are left to RunctlCallback, and test metrics go under "lightning/".
    """

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._trainer: Trainer | None = None
        self._last_steps: dict[str, int] = {}

    @property
    def name(self) -> str:
        return self._run.name or "runctl"

    @property
    def version(self) -> str:
        return self._run.id or "disabled"

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """A run's parameters are fixed by its spec, or by `runctl.init`."""

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        # Lightning's own number is that of the updates before this one.
        step = self._trainer.global_step if self._trainer else (step or 0) + 1
        reported = self._trainer is not None and not self._run.has_evaluator
        values = {}
        for name, value in metrics.items():
            if reported and name.startswith(_VALIDATION_PREFIXES):
                continue
            series = _series(name)
            # Lightning logs some names, such as the epoch, several times for one step.
            if step > self._last_steps.get(series, -1):
                self._last_steps[series] = step
                values[series] = value
        self._run.log(step, values)


class RunctlCallback(Callback):
    """Reports validation results, saves checkpoints, and obeys the stop and the plateau's cuts.

    A metric that the module logs as "val_loss" or "val/loss" is "loss" to the spec.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._polled_step = run.step
        self._reported_step = -1
        self._factor = 1.0
        self._hooks: list[RemovableHandle] = []

    @property
    def ckpt_path(self) -> Path | None:
        """For `Trainer.fit`."""
        return self._run.resume_from / _FILE if self._run.resume_from else None

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        for logger in trainer.loggers:
            if isinstance(logger, RunctlLogger):
                logger._trainer = trainer

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.global_step < self._run.step:
            raise ValueError(
                f"the run goes on from step {self._run.step}; "
                "pass ckpt_path=callback.ckpt_path to Trainer.fit"
            )
        for optimizer in trainer.optimizers:
            self._apply_factor(optimizer)
        self._poll(trainer)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        # A step is saved after its validation, and an epoch's last where Lightning resumes exactly.
        later = trainer.is_last_batch or _validates_after(trainer, batch_idx)
        if trainer.global_step > self._polled_step and not later:
            self._poll(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        metrics = {
            name.removeprefix(prefix): value
            for name, value in trainer.callback_metrics.items()
            for prefix in _VALIDATION_PREFIXES
            if name.startswith(prefix)
        }
        # Lightning also validates when it is told to stop, which must not add a verdict.
        due = trainer.global_step > self._reported_step and not trainer.should_stop
        if due and not self._run.has_evaluator:
            self._reported_step = trainer.global_step
            self._run.report(trainer.global_step, metrics)
        if not trainer.is_last_batch:
            self._poll(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._poll(trainer)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._save(trainer, final=True)
        while self._hooks:
            self._hooks.pop().remove()

    def _poll(self, trainer: Trainer) -> None:
        self._polled_step = trainer.global_step
        self._save(trainer, final=False)
        if self._run.should_stop():
            trainer.should_stop = True
        else:
            self._factor = self._run.plateau_factor

    def _save(self, trainer: Trainer, final: bool) -> None:
        if self._run.should_checkpoint(
            trainer.global_step, final=final and not self._run.interrupted
        ):
            with self._run.checkpoint() as folder:
                trainer.save_checkpoint(folder / _FILE)

    def _apply_factor(self, optimizer: Optimizer) -> None:
        """Only during each update, so that it works on top of any schedule."""
        rates: list[Any] = []

        def scale(*_: Any) -> None:
            if self._factor != 1:
                rates[:] = [group["lr"] for group in optimizer.param_groups]
            for group, rate in zip(optimizer.param_groups, rates, strict=False):
                group["lr"] = rate * self._factor

        def restore(*_: Any) -> None:
            for group, rate in zip(optimizer.param_groups, rates, strict=False):
                group["lr"] = rate
            rates.clear()

        self._hooks += (
            optimizer.register_step_pre_hook(scale),
            optimizer.register_step_post_hook(restore),
        )


def _validates_after(trainer: Trainer, batch_idx: int) -> bool:
    """Whether `val_check_interval` puts a validation right after this batch."""
    batches, epochs = trainer.val_check_batch, trainer.check_val_every_n_epoch
    if not trainer.enable_validation or not batches or (trainer.current_epoch + 1) % (epochs or 1):
        return False
    done = (batch_idx if epochs else trainer.fit_loop.total_batch_idx) + 1
    return done % batches == 0


def _series(name: str) -> str:
    if name.startswith(("test_", "test/", *_VALIDATION_PREFIXES)):
        return f"lightning/{name}"
    return name if "/" in name else "train/" + name.removeprefix("train_")
