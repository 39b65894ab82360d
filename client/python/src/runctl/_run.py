"""What a training script talks to."""

import contextlib
import operator
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Generic, Literal, SupportsFloat, SupportsIndex, TypeVar, overload

from runctl import _ending, _params, _posting, _values
from runctl._attempt import Attempt
from runctl._course import Course
from runctl._errors import Error
from runctl._items import Item
from runctl._loops import Loops
from runctl._saver import Part
from runctl._tracker import Tracker
from runctl.v1.trainer_service_pb2 import Report

T = TypeVar("T")
Split = Literal["valid", "test"]
Loggable = SupportsFloat | Item | Sequence[Item]

_MAX_PARAMS_BYTES = 100_000


class Run:
    """One attempt at a run. `runctl.init` makes it. Call its methods from one thread.

    A script either leaves its loops to `track`, `epochs`, `batches` and `steps`, or calls
    `should_checkpoint`, `checkpoint` and `should_stop` itself after each update. All raise
    AttemptEnded once the run is cancelled, has failed or is in other hands.

    Attributes:
        id, name: The run's.
        url: Its page in the web UI, or None without a server.
        params: The script's own params, with the spec's over them.
        seed: The spec's `seed`.
        resume_from: The checkpoint that the run goes on from, or None if it starts afresh.
        has_evaluator: Whether the spec has `evaluation.command`, so that `report` is not needed.
    """

    def __init__(self, attempt: Attempt, *, is_helper: bool = False) -> None:
        assignment = attempt.assignment
        self.id = attempt.id.run_id
        self.name = assignment.run_name
        self.url = assignment.url or None
        self.params: dict[Any, Any] = {}
        self.seed = attempt.spec.seed
        self.resume_from = attempt.blobs.resume_folder()
        self.has_evaluator = bool(attempt.spec.evaluation.command)
        self._attempt = attempt
        self._record = attempt.record
        self._tracker = Tracker(attempt)
        self._course = Course(attempt, self._tracker, is_helper)
        self._loops = Loops(attempt, self._tracker, self._course)
        self._own_params: dict[str, Any] = {}
        self._part: Part | None = None
        self._is_saving = False
        self._best_step: int | None = None
        self._logged_at_start: set[str] = set()
        self._ends_here = False
        # Under a framework that counts a step only once it is done.
        self._is_in_framework = False
        # Raises if the script, though it has come to its end, must not count as done.
        self._check_at_end: Callable[[], None] = lambda: None

    @property
    def step(self) -> int:
        """In a loop, the step under way. Otherwise the highest so far, or the checkpoint's."""
        return self._record.step

    @property
    def batch(self) -> int | None:
        """The index of the current batch in its epoch. `enumerate` would start at 0 on a resume."""
        return self._loops.batch

    @property
    def state(self) -> dict[str, Any]:
        """A dict that is saved with each checkpoint, for what the script counts or sums by hand."""
        return self._tracker.state

    def track(self, **objects: Any) -> None:
        """Saves the objects with each checkpoint, and restores them now if the run is resuming.

        Each has `state_dict` and `load_state_dict`, or is a tensor or a random generator. None is
        ignored. The global generators of torch, CUDA, numpy and `random` are always tracked.
        From here on PyTorch prefers deterministic kernels, unless `train.deterministic` is false.
        """
        self._course.set_up_torch()
        self._loops.settle()
        self._tracker.track(objects)

    def epochs(self, epochs: SupportsIndex | range) -> Iterable[int]:
        """Yields the epochs that are left: of a range, or of so many from 0."""
        numbers = epochs if isinstance(epochs, range) else range(epochs)
        return _Loop(numbers, lambda: self._loops.epochs(numbers))

    def batches(self, loader: Iterable[T], accumulate: int = 1) -> "_Loop[T]":
        """Yields the batches that are left, and counts a step for every `accumulate` of them.

        It saves between steps, raises Paused for a pause, and ends for a stop.
        """
        if isinstance(loader, _Loop):
            raise TypeError("this loader has been given to run.batches already")
        if not (hasattr(loader, "__iter__") or hasattr(loader, "__getitem__")):
            raise TypeError(f"run.batches takes a loader or another iterable, not {loader!r}")
        if operator.index(accumulate) < 1:
            raise ValueError(f"accumulate must be at least 1, not {accumulate}")
        return _Loop(loader, lambda: self._loops.batches(loader, accumulate))

    def steps(self, steps: SupportsIndex | range) -> "_Loop[int]":
        """Like `batches`, without a loader: yields 1 to `steps`, or the numbers of a range."""
        return self.batches(
            steps if isinstance(steps, range) else range(1, operator.index(steps) + 1)
        )

    @overload
    def log(self, values: Mapping[str, Loggable], /) -> None: ...
    @overload
    def log(self, step: SupportsIndex, values: Mapping[str, Loggable]) -> None: ...
    def log(self, step: Any = None, values: Any = None) -> None:
        """Records numbers, one-element tensors and items, without waiting for the network.

        A name with no slash goes under "train/". Without a step they are the current one's, and the
        last value counts. A step must be higher than the last one of each series; if it is not,
        this raises ValueError and records none of the values.
        """
        if values is None:
            step, values = None, _checked(step)
        if self._attempt.stream.over:
            return self._attempt.check()
        active = self._loops.active or self._is_in_framework
        if step is None and self.step == 0 and not (active or self._record.muted):
            self._check_steps_are_counted(values)
        self._record.log(None if step is None else operator.index(step), values, hold=active)

    @overload
    def report(self, metrics: Mapping[str, Any], /, *, split: Split = "valid") -> None: ...
    @overload
    def report(
        self, step: SupportsIndex, metrics: Mapping[str, Any], *, split: Split = "valid"
    ) -> None: ...
    def report(self, step: Any = None, metrics: Any = None, *, split: Split = "valid") -> None:
        """Hands in results, by bare names such as "loss". What is no number or item is left out.

        Those of the split "valid" get the verdict on the step, by default the current one. Those
        of "test" become the run's test result.
        """
        if metrics is None:
            step, metrics = None, _checked(step)
        step = None if step is None else operator.index(step)
        self._attempt.check()
        numbers, items = _posting.split(metrics)
        scores = _values.scores(numbers)
        if split == "valid":
            if self.has_evaluator:
                raise Error("this run has evaluation.command, so its script must not call report")
            record = self._record
            has_result = record.step == record.schedule.point_step > record.start_step
            if step is None and has_result and not self._loops.active and not record.is_halted():
                raise ValueError(
                    f'step {record.step} has its result already; a test takes split="test"'
                )
            record.report(step, scores, items)
        elif split == "test":
            if self._attempt.spec.evaluation.test:
                raise Error("evaluators test this run (evaluation.test), so its script must not")
            tested = self.step if self._best_step is None or self._loops.active else self._best_step
            self._course.report_test(tested if step is None else step, scores, items)
        else:
            raise ValueError(f'split is "valid" or "test", not {split!r}')

    @property
    def best(self) -> Path | None:
        """The best checkpoint's folder, for `runctl.load`. Waits for pending verdicts."""
        self._loops.settle()
        if self._loops.active:
            raise Error("run.best waits for verdicts, so it is for after the loop")
        has_arrived = not self._course.target
        best = self._attempt.best(judge=has_arrived)
        if has_arrived:
            self._attempt.conclude()
        self._best_step = best and best[0]
        return best and best[1]

    @property
    def plateau_factor(self) -> float:
        """What to multiply the learning rate by for the next update.

        runctl's loops apply it to the tracked optimizers, unless the script reads it.
        """
        self._course.plateau.is_the_scripts = True
        return (
            self._course.factor()
            if self._attempt.start.concludes
            else self._attempt.plateau_factor()
        )

    def should_checkpoint(self, step: SupportsIndex | None = None, *, final: bool = False) -> bool:
        """Whether to save now: on the spec's intervals, after `report`, and before leaving.

        `step` is needed only if the script has not just logged it. `final` says that its loop
        ends here, so that this step is saved unless it is already.
        """
        self._refuse_in_loops("should_checkpoint")
        self._advance(step)
        due = self._attempt.should_checkpoint(final=final)
        self._ends_here = final
        return due

    @contextlib.contextmanager
    def checkpoint(
        self, step: SupportsIndex | None = None, *, evaluate: bool | None = None
    ) -> Iterator[Path]:
        """Gives an empty folder to save into, and publishes it in the background afterwards.

        If the block raises, nothing is kept. Each rank gets a folder of its own, and they become
        one. `evaluate` overrules the spec on whether evaluators score this checkpoint.
        """
        self._refuse_in_loops("checkpoint")
        self._attempt.check()
        if evaluate and not self.has_evaluator and self.id:
            raise Error("evaluate=True needs evaluation.command in the spec")
        step = None if step is None else operator.index(step)
        with contextlib.ExitStack() as stack:
            self._part = part = stack.enter_context(self._record.checkpoint(step, evaluate))
            self._is_saving = True
            stack.callback(setattr, self, "_is_saving", False)
            yield (
                part.folder
                if part
                else Path(
                    stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
                )
            )
            if part and self._tracker.has_state():
                self._tracker.save(part, None)
        self._attempt.check()

    def publish_after(self, writer: Any) -> None:
        """In the block of `checkpoint`: its files are whole only once `writer` is done.

        That is a future, a thread, a process, or a function that returns when they are. If it
        raises, the checkpoint is not kept, and the script's next call raises too.
        """
        methods = (getattr(writer, name, None) for name in ("result", "join", "wait"))
        wait = next(filter(callable, (*methods, writer)), None)
        if wait is None:
            raise TypeError(f"{writer!r} is no future, thread, process or function")
        if not self._is_saving:
            raise Error("call run.publish_after inside `with run.checkpoint()`")
        if self._part:
            self._part.waits.append(wait)
        else:
            wait()  # The folder is about to be removed.

    def should_stop(self, step: SupportsIndex | None = None) -> bool:
        """Whether to leave the loop: for an early stop, a limit, a stop, a pause or SIGTERM.

        It waits while the run is at the evaluation lag bound. It gives `should_checkpoint` the
        chance to have the last step saved first. Beside runctl's loops, it says whether they have
        been told to leave.
        """
        if self._attempt.start.concludes or self._tracker.resumes_loops:
            return self._attempt.must_leave
        self._advance(step)
        leaves = self._attempt.should_stop(final=self._ends_here)
        self._attempt.conclude()
        return leaves

    @property
    def interrupted(self) -> bool:
        """Whether the loop is left for a pause or SIGTERM, with training unfinished."""
        return self._attempt.interrupted

    def finish(self) -> None:
        """Says that the script is done, and waits until all is stored. Exiting does the same.

        In a `finally` block, an exception that is on its way still counts as the script's failure.
        """
        self._close(sys.exc_info()[1])

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._close(error)

    def _close(self, error: BaseException | None, *, in_doubt: bool = False) -> None:
        def last_work() -> None:
            self._loops.finish()
            self._check_at_end()

        _ending.close(self._attempt, error, None if in_doubt else last_work)

    def _record_params(self, params: Mapping[str, Any], *, replace: bool = False) -> None:
        """Adds to those that the script has of its own. Without `replace`, the earlier ones win."""
        new = _params.plain(params)
        own = self._own_params | new if replace else new | self._own_params
        report = Report(params=Report.Params(values=_params.to_values(own)))
        if report.ByteSize() > _MAX_PARAMS_BYTES:
            warnings.warn(
                "the script's params pass the limit of 100 kB, and are not recorded", stacklevel=1
            )
        elif not self._attempt.closed:
            self._own_params = own
            self._attempt.stream.send(report)

    def _advance(self, step: SupportsIndex | None) -> None:
        if step is not None:
            self._record.advance(operator.index(step))

    def _refuse_in_loops(self, call: str) -> None:
        if self._loops.active:
            raise Error(
                f"runctl's loops save by themselves, so they take no run.{call}. Give what should "
                "be saved to run.track, or keep it in run.state"
            )

    def _check_steps_are_counted(self, values: Mapping[str, Loggable]) -> None:
        """A plain loop that passes no step would keep only its last values."""
        if repeated := self._logged_at_start.intersection(values):
            raise ValueError(
                f"{min(repeated)} is logged again, and the run is still at step 0. Pass the step "
                "first, as in run.log(step, values), or loop over run.steps or run.batches"
            )
        self._logged_at_start.update(values)


class _Loop(Generic[T]):
    """Iterates anew each time, and is the loader in all else, its length included."""

    def __init__(self, source: Any, iterate: Any) -> None:
        self._source, self._iterate = source, iterate

    def __iter__(self) -> Iterator[T]:
        iterator: Iterator[T] = self._iterate()
        return iterator

    def __len__(self) -> int:
        return len(self._source)

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._source, name)


def _checked(values: object) -> Any:
    if not hasattr(values, "items"):
        raise TypeError(f'pass a dict such as {{"loss": 0.3}}, not {values!r}')
    return values
