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

from runctl import _params, _ranks
from runctl._errors import Error
from runctl._lightning_loop import FILE, FitLoop
from runctl._run import Run

# The same classes exist under two names, and a Trainer takes only those of its own.
if TYPE_CHECKING or "pytorch_lightning" not in sys.modules or "lightning" in sys.modules:
    from lightning.pytorch import Callback, LightningModule, Trainer
    from lightning.pytorch.loggers import Logger
else:
    from pytorch_lightning import Callback, LightningModule, Trainer
    from pytorch_lightning.loggers import Logger

_VALIDATION_PREFIXES = ("val_", "val/", "valid_", "valid/")
_TEST_PREFIXES = ("test_", "test/")
_JOIN_RANKS = (
    'Give it strategy="ddp", with devices and num_nodes that match LOCAL_WORLD_SIZE and WORLD_SIZE'
)
_NO_SPAWN = (
    "a run stays in the process that called runctl.init, so it cannot be used with the strategies "
    'ddp_spawn, ddp_fork and ddp_notebook; use strategy="ddp" in a script'
)


class RunctlLogger(Logger):
    """Records what the module logs. "train_loss" becomes "train/loss".

    Validation metrics are left to RunctlCallback. Test metrics go under "lightning/".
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

    @property
    def experiment(self) -> Run:
        return self._run

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        """Records them as the run's params, under those of the spec and of `runctl.init`."""
        self._run._record_params(_params.fields_of(params) or {})

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        # Lightning's own number is that of the updates before this one.
        step = self._trainer.global_step if self._trainer else (step or 0) + 1
        fits = self._trainer is not None and self._trainer.state.fn == "fit"
        reported = fits and not self._run.has_evaluator
        if self._trainer and not fits:
            # Testing a checkpoint leaves the Trainer at any step.
            return self._run.log(
                {_series(name): value for name, value in metrics.items() if name != "epoch"}
            )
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
    """Reports validation results, saves checkpoints, and obeys the stop and the plateau's decays.

    A metric that the module logs as "val_loss" or "val/loss" is "loss" to the spec. A pause leaves
    `Trainer.fit` by `runctl.Paused`. With several devices, make it before the Trainer starts them.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._fit: FitLoop | None = None
        self._was_muted = False
        _ranks.expect_children(run._attempt)
        # Before the Trainer is made, so that its own `deterministic` wins.
        run._course.set_up_torch()

    @property
    def ckpt_path(self) -> Path | None:
        """For `Trainer.fit`."""
        return self._run.resume_from / FILE if self._run.resume_from else None

    @property
    def best_ckpt_path(self) -> Path:
        """For `Trainer.test`, whose metrics then become the run's test result."""
        best = self._run.best
        if best is None:
            raise Error("the run has no best checkpoint")
        return best / FILE

    def __getstate__(self) -> None:
        raise Error(_NO_SPAWN)

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if self._run.id and not self._run._attempt.connection:
            raise Error(_NO_SPAWN)
        if stage == "fit":
            _ranks.check_joint_training(self._run._attempt, trainer.world_size, _JOIN_RANKS)
        _ranks.know_place(self._run._attempt, trainer.global_rank, trainer.world_size)
        for logger in trainer.loggers:
            if isinstance(logger, RunctlLogger):
                logger._trainer = trainer

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self._run.resume_from and not trainer.ckpt_path:
            raise ValueError(
                f"the run goes on from step {self._run.step}; "
                "pass ckpt_path=callback.ckpt_path to Trainer.fit"
            )
        self._fit = FitLoop(self._run, trainer)

    def on_sanity_check_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Lightning drops what `self.log` gets there, and the run does so with its own."""
        self._was_muted, self._run._record.muted = self._run._record.muted, True

    def on_sanity_check_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._run._record.muted = self._was_muted

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert self._fit
        self._fit.begin()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking or self._run.has_evaluator:
            return
        self._run._record.advance(trainer.global_step)
        # An epoch may end without another update.
        if trainer.global_step > self._run._record.schedule.point_step:
            self._run.report(_without_prefixes(trainer.callback_metrics, _VALIDATION_PREFIXES))

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint.update(_pickled_alike(checkpoint))

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        fit, self._fit = self._fit, None
        assert fit
        fit.end()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        if self._fit:
            self._fit.let_go()

    def on_test_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        run, tested = self._run, Path(trainer.ckpt_path or "").absolute().parent
        is_runs_own = tested.parent == run._attempt.blobs.checkpoints
        if is_runs_own and not run._attempt.spec.evaluation.test and tested == run.best:
            metrics = trainer.callback_metrics
            run.report(_without_prefixes(metrics, _TEST_PREFIXES) or metrics, split="test")


def _pickled_alike(value: Any) -> Any:
    """A pickle shows which of its equal parts are one object, and that differs after a resume."""
    if type(value) is dict:
        return {_pickled_alike(key): _pickled_alike(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)([_pickled_alike(item) for item in value])
    return sys.intern(value) if type(value) is str else value


def _without_prefixes(metrics: Mapping[str, Any], prefixes: tuple[str, ...]) -> dict[str, Any]:
    return {
        name.removeprefix(prefix): value
        for name, value in metrics.items()
        for prefix in prefixes
        if name.startswith(prefix)
    }


def _series(name: str) -> str:
    if name.startswith((*_TEST_PREFIXES, *_VALIDATION_PREFIXES)):
        return f"lightning/{name}"
    return name if "/" in name else "train/" + name.removeprefix("train_")
