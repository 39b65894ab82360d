"""A callback for the Trainer of Hugging Face's transformers.

run = runctl.init()
trainer = Trainer(model, args, callbacks=[RunctlCallback(run)], ...)
trainer.train(resume_from_checkpoint=run.resume_from)
"""

import dataclasses
import inspect
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer, TrainerCallback

from runctl import _params, _ranks, _settings
from runctl._errors import Error
from runctl._framework import Patches, Resumable
from runctl._pretrained import load_renamed
from runctl._run import Run
from runctl._saver import Part

_AFTER_TORCHS_OWN = 97
_TIMINGS = ("runtime", "_per_second", "model_preparation_time")
# Those that are recorded even at their defaults.
_MAIN_ARGUMENTS = ("learning_rate", "per_device_train_batch_size", "num_train_epochs", "seed")
_JOIN_RANKS = "Give each rank a GPU, or pass use_cpu=True to TrainingArguments"

# With several processes on CPUs, the Trainer loads its optimizer onto "cpu:0", which torch refuses.
torch.serialization.register_package(
    _AFTER_TORCHS_OWN, lambda _: None, lambda storage, place: storage if place == "cpu:0" else None
)


class RunctlCallback(TrainerCallback):
    """Records the Trainer's logs, reports its evaluations, saves checkpoints and obeys the stop.

    "eval_loss" is "loss" to the spec. After training, metrics with the prefix "test", as
    `Trainer.predict` gives them, become the run's test result. A checkpoint is one of the Trainer's
    own, so `from_pretrained` reads it. A pause leaves `Trainer.train` by `runctl.Paused`.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._loop: _TrainLoop | None = None
        # The weights that training left in the model, and their step.
        self._trained: tuple[object, int] | None = None

    def on_init_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # Such as the count of its own early stopping.
        args.restore_callback_states_from_checkpoint = True

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.global_step < self._run._record.start_step:
            raise ValueError(
                f"the run goes on from step {self._run.step}; "
                "pass resume_from_checkpoint=run.resume_from to Trainer.train"
            )
        _ranks.check_joint_training(self._run._attempt, args.world_size, _JOIN_RANKS)
        self._run._record_params(_chosen_arguments(args))
        if self._loop:
            self._loop.patches.undo()
        self._loop = _TrainLoop(self._run, _calling_trainer(), kwargs["train_dataloader"])

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._run._course.begin_step()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        logs = {
            name: value for name, value in kwargs["logs"].items() if isinstance(value, int | float)
        }
        # The Trainer's closing summary would depend on where the last attempt began.
        if "train_runtime" in logs:
            return
        if not (self._loop and self._loop.counts_epochs):
            logs.pop("epoch", None)
        reported = self._loop is not None and not self._run.has_evaluator
        values = {
            _series(name): value
            for name, value in logs.items()
            if not (reported and _bare(name, "eval_"))
        }
        self._run._record.log(None, values, hold=self._loop is not None)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        results = _results(kwargs["metrics"], "eval_")
        if self._loop is None:
            self._report_test(kwargs["metrics"], kwargs["model"])
        elif (
            results
            and not self._run.has_evaluator
            and state.global_step > self._run._record.schedule.point_step
        ):
            self._run.report(results)

    def on_predict(self, args: Any, state: Any, control: Any, metrics: Any, **kwargs: Any) -> None:
        if self._loop is None:
            self._report_test(metrics, kwargs["model"])

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        loop, self._loop = self._loop, None
        assert loop
        loop.end()
        has_its_best = args.load_best_model_at_end and state.best_model_checkpoint
        step = state.best_global_step if has_its_best else self._run.step
        self._trained = _stamp(kwargs["model"]), step

    def _report_test(self, metrics: dict[str, Any], model: Any) -> None:
        results = _results(metrics, "test_")
        if not results or self._run._attempt.spec.evaluation.test:
            return
        if self._trained and self._trained[0] == _stamp(model):
            self._run.report(self._trained[1], results, split="test")
        else:
            self._run.report(results, split="test")


class _TrainLoop:
    """Steers one `Trainer.train`: hands out the batches, and saves when a step is wholly done."""

    def __init__(self, run: Run, trainer: Any, loader: Any) -> None:
        self._run = run
        self._course = course = run._course
        self._trainer = trainer
        self._loader = Resumable(loader, trainer.args.process_index, ahead=False)
        # Without a length, the Trainer's count of epochs starts anew on a resume.
        self.counts_epochs = hasattr(loader.dataset, "__len__")
        self._epoch_batches: Iterator[Any] | None = None
        self._is_epoch_over = False
        self._has_begun = False
        course.save_more, course.restore_more = self._save, self._load_weights
        course.begin()
        if course.target and (folder := run.resume_from):
            load_renamed(trainer, folder)
        course.expect(trainer.state.max_steps)
        run._tracker.watch_buckets("huggingface", trainer.model_wrapped)
        self.patches = Patches()
        self.patches.wrap(trainer, "get_batch_samples", self._fetch)
        self.patches.wrap(trainer, "_maybe_log_save_evaluate", self._after_step_or_epoch)
        self.patches.wrap(trainer.callback_handler, "on_epoch_end", self._end_epoch)
        # Before the Trainer loads its own best model.
        self.patches.wrap(trainer, "log", self._log)
        self.patches.wrap(trainer, "_load_best_model", self._load_best)

    def end(self) -> None:
        self.patches.undo()
        self._course.save_more = self._course.restore_more = None

    def _log(self, log: Callable[..., None], logs: dict[str, float], *args: Any) -> None:
        if "train_loss" in logs and "total_flos" in logs:
            self._finish()
        log(logs, *args)

    def _finish(self) -> None:
        self._loader.feed.finish()
        if self._course.target:
            self._arrive()
        self._course.turn(self._place, final=True)
        self._course.end()

    def _fetch(self, fetch: Callable[..., Any], _: Any, *args: Any, **kwargs: Any) -> Any:
        trainer = self._trainer
        if not self._has_begun:
            self._has_begun = True
            stopped = self._arrive() if self._course.target else False
            done = stopped or trainer.state.global_step >= trainer.state.max_steps
            if self._course.turn(self._place, final=done) or done:
                self._stop()
                return fetch(iter(()), *args, **kwargs)
        if self._run._attempt.spec.HasField("plateau"):
            self._course.apply_plateau([trainer.optimizer])
        if self._epoch_batches is None:
            loader = self._loader
            if hasattr(loader.feed.loader, "set_epoch"):
                loader.feed.loader.set_epoch(loader.passes - loader.is_resuming())
            if not loader.is_resuming():
                self._run._tracker.anchor.fix(-1 - trainer.state.global_step)
            self._epoch_batches = loader.batches()
        return fetch(self._epoch_batches, *args, **kwargs)

    def _end_epoch(self, end: Callable[..., Any], *args: Any) -> Any:
        self._is_epoch_over = True
        return end(*args)

    def _after_step_or_epoch(
        self, log_save_evaluate: Callable[..., None], *args: Any, **kwargs: Any
    ) -> None:
        log_save_evaluate(*args, **kwargs)
        trainer, control = self._trainer, self._trainer.control
        if self._run._attempt.must_leave:
            return
        if self._is_epoch_over:
            self._is_epoch_over, self._epoch_batches = False, None
            self._loader.feed.finish()
        elif control.should_training_stop or control.should_epoch_stop:
            return  # The epoch's end comes next.
        elif self.counts_epochs and float(trainer.state.epoch).is_integer():
            return
        if self._course.turn(self._place, final=control.should_training_stop):
            self._stop()

    def _stop(self) -> None:
        self._trainer.control.should_training_stop = True
        # What the Trainer does at an epoch's end is about to run on a part of one.
        self._run._record.muted = True

    def _place(self) -> dict[str, Any]:
        trainer = self._trainer
        return {
            "loader": self._loader.place(),
            "stopped": trainer.control.should_training_stop
            and trainer.state.global_step < trainer.state.max_steps,
            "learning_rate": trainer.args.learning_rate,
            # It logs the mean of the losses since it last did.
            "losses": [
                trainer._tr_loss,
                trainer._globalstep_last_logged,
                trainer._total_loss_scalar,
            ],
        }

    def _arrive(self) -> bool:
        """Returns whether another callback had stopped the training."""
        trainer, place = self._trainer, self._course.arrive()
        self._loader.restore(place["loader"])
        loss, trainer._globalstep_last_logged, trainer._total_loss_scalar = place["losses"]
        trainer._tr_loss.copy_(loss)
        self._rescale_rates(place["learning_rate"], trainer.args.learning_rate)
        return bool(place["stopped"])

    def _rescale_rates(self, before: float, now: float) -> None:
        scheduler = self._trainer.lr_scheduler
        for group in self._trainer.optimizer.param_groups:
            for key in group.keys() & {"lr", "initial_lr"}:
                group[key] = _settings.rescale(group[key], before, now)
        for key in vars(scheduler).keys() & {"base_lrs", "_last_lr"}:
            setattr(
                scheduler,
                key,
                [_settings.rescale(rate, before, now) for rate in getattr(scheduler, key)],
            )

    def _save(self, part: Part) -> None:
        trainer, args = self._trainer, self._trainer.args
        own = args.push_to_hub, args.save_only_model
        patches = Patches()
        # The Trainer saves into checkpoint-STEP below its output folder.
        with tempfile.TemporaryDirectory() as output:
            Path(output, f"checkpoint-{trainer.state.global_step}").symlink_to(part.common)
            patches.wrap(trainer, "_get_output_dir", lambda *_, **__: output)
            args.push_to_hub = args.save_only_model = False
            best = trainer.state.best_model_checkpoint
            try:
                trainer._save_checkpoint(trainer.model_wrapped, None)
            finally:
                patches.undo()
                args.push_to_hub, args.save_only_model = own
        if trainer.state.best_model_checkpoint != best:
            # It took this checkpoint for its own best.
            trainer.state.best_model_checkpoint = best
            if args.should_save:
                trainer.state.save_to_json(part.common / "trainer_state.json")

    def _load_best(self, load: Callable[[], None]) -> None:
        load()
        load_renamed(self._trainer, Path(self._trainer.state.best_model_checkpoint))

    def _load_weights(self, folder: Path) -> None:
        state = self._trainer.state
        best, state.best_model_checkpoint = state.best_model_checkpoint, str(folder)
        self._trainer._load_best_model()
        state.best_model_checkpoint = best


def _stamp(model: Any) -> object:
    """Differs for another model, and once weights have been loaded into this one."""
    return [(id(weight), weight._version) for weight in model.parameters()]


def _calling_trainer() -> Trainer:
    """A callback is given all but the Trainer itself."""
    frame = inspect.currentframe()
    while frame:
        if isinstance(caller := frame.f_locals.get("self"), Trainer):
            return caller
        frame = frame.f_back
    raise Error("RunctlCallback is for the callbacks of a transformers.Trainer")


def _chosen_arguments(args: Any) -> dict[str, Any]:
    defaults = {field.name: field.default for field in dataclasses.fields(args)}
    return {
        name: value
        for name, value in args.to_dict().items()
        if name in _MAIN_ARGUMENTS
        or (
            isinstance(value, int | float | str)
            and name not in ("local_rank", "restore_callback_states_from_checkpoint")
            and not name.endswith("token")
            and value != _params.plain(defaults.get(name))
        )
    }


def _bare(name: str, prefix: str) -> str | None:
    """The name of a result with that prefix; None for any other, and for a timing."""
    return (
        name.removeprefix(prefix)
        if name.startswith(prefix) and not name.endswith(_TIMINGS)
        else None
    )


def _results(metrics: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {bare: value for name, value in metrics.items() if (bare := _bare(name, prefix))}


def _series(name: str) -> str:
    if name.endswith(_TIMINGS):
        return f"perf/{name}"
    return f"huggingface/{name}" if name.startswith(("eval_", "test_", "valid/", "test/")) else name
