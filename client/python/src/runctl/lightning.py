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
        # The factor that the optimizers' rates hold. It is saved with them.
        self._factor = 1.0

    @property
    def ckpt_path(self) -> Path | None:
        """For `Trainer.fit`."""
        return self._run.resume_from / _FILE if self._run.resume_from else None

    def state_dict(self) -> dict[str, Any]:
        return {"factor": self._factor}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._factor = state_dict["factor"]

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
        self._poll(trainer)

    def on_train_batch_end(self, trainer: Trainer, *args: Any, **kwargs: Any) -> None:
        # An epoch's last step is saved after its validation, where Lightning resumes exactly.
        if trainer.global_step > self._polled_step and not trainer.is_last_batch:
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

    def _poll(self, trainer: Trainer) -> None:
        run = self._run
        self._polled_step = trainer.global_step
        if run.should_checkpoint(trainer.global_step):
            with run.checkpoint() as folder:
                trainer.save_checkpoint(folder / _FILE)
        if run.should_stop():
            trainer.should_stop = True
        elif (factor := run.plateau_factor) != self._factor:
            for optimizer in trainer.optimizers:
                for group in optimizer.param_groups:
                    group["lr"] *= factor / self._factor
            self._factor = factor


def _series(name: str) -> str:
    if name.startswith(("test_", "test/", *_VALIDATION_PREFIXES)):
        return f"lightning/{name}"
    return name if "/" in name else "train/" + name.removeprefix("train_")
