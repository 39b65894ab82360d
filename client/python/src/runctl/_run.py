"""What a training script talks to."""

import contextlib
import operator
import os
import sys
import tempfile
import time
import traceback
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import TracebackType
from typing import Any, SupportsFloat, SupportsIndex

from runctl import _checkpoints
from runctl._errors import Error
from runctl._schedule import Schedule
from runctl._sigterm import Sigterm
from runctl._stream import Stream
from runctl._values import check_name, from_values, number
from runctl.v1 import run_pb2
from runctl.v1.checkpoint_pb2 import Scores
from runctl.v1.trainer_service_pb2 import Assignment, AttemptId, Report

# Set while a process reports to a run, so that the processes which it starts do not.
OWNER = "RUNCTL_OWNER"

_MAX_STEP = 10**12
_MAX_SERIES = 10_000
_MAX_METRICS = 1000
_ERROR_CHARACTERS = 3000
# How long an attached script waits at its end for a server that is away.
_FLUSH_SECONDS = 600


class Run:
    """One attempt at a run. `runctl.init` makes it.

    After each update a script calls `log`, then `report` if it validates, then `should_checkpoint`,
    then `should_stop`. All raise AttemptEnded once the run is cancelled, has failed or is in other
    hands. After an early stop they do nothing. Call them from one thread.

    Attributes:
        id, name: The run's.
        params: The spec's `params`, over the defaults that `init` was given.
        seed: The spec's `seed`.
        resume_from: The checkpoint to restore, or None to start afresh.
        has_evaluator: Whether the spec has `evaluation.command`, so that `report` is not needed.
        step: The highest step so far; at first that of `resume_from`, or 0.
    """

    def __init__(
        self,
        attempt: AttemptId,
        assignment: Assignment,
        stream: Stream,
        defaults: Mapping[str, Any],
    ) -> None:
        spec = assignment.revisions[-1].spec
        resumed = assignment.HasField("resume_from")
        self.id = attempt.run_id
        self.name = assignment.run_name
        self.params: dict[str, Any] = {**defaults, **from_values(spec.params)}
        self.seed = spec.seed
        self.resume_from = Path(assignment.resume_from.path) if resumed else None
        self.has_evaluator = bool(spec.evaluation.command)
        self.step = assignment.resume_from.step

        self._attempt = attempt.number
        self._attached = spec.attached
        self._assignment = assignment
        self._stream = stream
        self._schedule = Schedule(assignment)
        # Lightning's handler starts a collective, which the other replicas would never join.
        self._sigterm = Sigterm(passes_on=spec.train.replicas <= 1)
        self._start_step = self.step
        # By the name that the script uses: the series. By series: its last step.
        self._series: dict[str, str] = {}
        self._last_steps: dict[str, int] = {}
        # A result waits here for its step's checkpoint, so that a crash cannot part the two.
        self._result: Report.Validated | None = None
        # Publishes checkpoints, and keeps other reports in order behind them.
        self._writer = ThreadPoolExecutor(1, "runctl-checkpoints")
        self._writes: deque[Future[None]] = deque()
        # Whether the script has been told to save before it leaves, or never asks.
        self._may_leave = True
        self._asks_to_save = False
        self._interruption = False
        # Steps after this one are not part of the run: the script was let past the lag bound only
        # to leave, or it was restarted at its limit and takes a step before it asks.
        self._last_step = _MAX_STEP
        if resumed and self._schedule.limit_reached(self.step, stream.trained_seconds()):
            self._last_step = self.step
        self._listens = False
        self._ending: Report.End | None = None
        self._closed = False

    def log(self, step: SupportsIndex, values: Mapping[str, SupportsFloat]) -> None:
        """Records numbers, numpy scalars or one-element tensors, without waiting for the network.

        A name with no slash goes under "train/". Raises ValueError, and records none of the values,
        unless `step` is higher than the last one of each series.
        """
        stream = self._stream
        if stream.over:
            return self._check()
        step = operator.index(step)
        last_steps = self._last_steps
        row = {}
        for name, value in values.items():
            series = self._series.get(name) or self._add_series(name)
            if not last_steps[series] < step <= _MAX_STEP:
                raise self._out_of_order(repr(series), step, last_steps[series])
            row[series] = value if type(value) is float else number(name, value)
        for series in row:
            last_steps[series] = step
        if step > self._last_step:
            return
        if step > self.step:
            self._advance(step)
        stream.rows.append((step, time.time_ns() // 1_000_000, row))

    def report(self, step: SupportsIndex, metrics: Mapping[str, SupportsFloat]) -> None:
        """Hands in validation results, by bare names such as "loss", for the verdict on `step`."""
        self._check()
        if self.has_evaluator:
            raise Error("this run has evaluation.command, so its script must not call report")
        step = operator.index(step)
        last = self._schedule.point_step
        if (
            self._stream.over
            or step == last == self._start_step
            or self._last_step < step <= _MAX_STEP
        ):
            return
        if not max(last, self._start_step - 1) < step <= _MAX_STEP:
            raise self._out_of_order("a result", step, last)
        if len(metrics) > _MAX_METRICS:
            raise ValueError(f"a result has at most {_MAX_METRICS} metrics")
        scores = {check_name(name): number(name, value) for name, value in metrics.items()}
        self._release_result()
        self._advance(step)
        self._result = Report.Validated(step=step, scores=Scores(metrics=scores))
        self._schedule.note_point(step, self._stream.trained_seconds())

    def should_checkpoint(self, step: SupportsIndex | None = None, *, final: bool = False) -> bool:
        """Whether to save now: on the spec's intervals, after `report`, and before leaving.

        `step` is needed only if the script has not just logged it. `final` says that its loop
        ends here, so that this step is saved unless it is already.
        """
        self._poll(step)
        if not self._asks_to_save:
            self._asks_to_save, self._may_leave = True, False
        if self._stream.over or not self._has_unsaved_steps():
            return False
        due = final or self._schedule.wants_save(self.step, self._stream.trained_seconds())
        leaving = self._reason_to_leave() is not None
        self._may_leave = leaving
        self._interruption = leaving and not due
        return due or leaving

    @contextlib.contextmanager
    def checkpoint(
        self, step: SupportsIndex | None = None, *, evaluate: bool | None = None
    ) -> Iterator[Path]:
        """Gives an empty folder to save into, and publishes it in the background afterwards.

        If the block raises, nothing is kept. `evaluate` overrules the spec on whether evaluators
        score this checkpoint.
        """
        self._check()
        step = self.step if step is None else operator.index(step)
        schedule = self._schedule
        if evaluate and not self.has_evaluator and self.id:
            raise Error("evaluate=True needs evaluation.command in the spec")
        if not max(schedule.saved_step, 0) <= step <= _MAX_STEP:
            raise self._out_of_order("a checkpoint", step, schedule.saved_step)
        if self._stream.over or step > self._last_step or step == schedule.saved_step:
            if step == schedule.saved_step and not self._stream.over:
                warnings.warn(f"step {step} is saved already; that checkpoint stands", stacklevel=3)
            with tempfile.TemporaryDirectory() as scratch:
                yield Path(scratch)
            return

        trained = self._stream.trained_seconds()
        folder = self._stage(step)
        try:
            yield folder
            if not any(folder.iterdir()):
                raise ValueError(f"nothing was saved into the folder for step {step}")
        except BaseException as error:
            _checkpoints.discard(folder)
            # The server removes the folders of an attempt that is over, even under a write.
            if not (self._stream.over and isinstance(error, Exception)):
                raise
            return self._check()
        if evaluate is None:
            evaluate = schedule.wants_evaluation(step, trained, self._interruption)
        self._publish(folder, step, evaluate, schedule.wants_kept(step, trained))
        schedule.note_save(step, trained)
        if evaluate:
            schedule.note_point(step, trained)

    def should_stop(self, step: SupportsIndex | None = None) -> bool:
        """Whether to leave the loop: for an early stop, a limit, a stop, a pause or SIGTERM.

        It waits while the run is at the evaluation lag bound. It gives `should_checkpoint` the
        chance to have the last step saved first.
        """
        self._poll(step)
        self._await_verdicts()
        if self._stream.over:
            return True
        reason = self._reason_to_leave()
        if reason and (self._can_leave() or reason.finished == run_pb2.STOP_REASON_MAX_STEPS):
            self._ending = reason
        return self._ending is not None

    @property
    def plateau_factor(self) -> float:
        """What to multiply the learning rate by for the next update. Waits like `should_stop`."""
        self._await_verdicts()
        return self._schedule.plateau_factor(self._stream.directive)

    @property
    def interrupted(self) -> bool:
        """Whether `should_stop` ended the loop for a pause or SIGTERM, with training unfinished."""
        return self._ending is not None and self._ending.yielded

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

    def _announce(self, versions: Mapping[str, str] | None = None) -> None:
        total = self._assignment.revisions[-1].spec.train.max_steps or None
        start = Report.Start(
            pid=os.getpid(), versions=versions, total_steps=total, listens=self._listens
        )
        self._stream.send(Report(start=start))

    def _add_series(self, name: str) -> str:
        series = name if "/" in check_name(name) else f"train/{name}"
        if series.startswith(("valid/", "test/")):
            raise ValueError(f"{name!r}: only results go there; use run.report(step, metrics)")
        if len(self._last_steps) >= _MAX_SERIES and series not in self._last_steps:
            raise ValueError(f"{name!r} passes the limit of {_MAX_SERIES} series in a run")
        self._series[name] = series
        # A script that has got beyond its checkpoint did restore it, and may count epochs here.
        restored = self.step > self._start_step
        self._last_steps.setdefault(series, -1 if restored else self._start_step - 1)
        self._stream.waiting_for = ""
        return series

    def _out_of_order(self, what: str, step: int, last: int) -> ValueError:
        if not 0 <= step <= _MAX_STEP:
            return ValueError(f"{what}: a step is from 0 to {_MAX_STEP}, not {step}")
        if step < self._start_step == self.step:
            return ValueError(
                f"{what}: step {step} comes before step {self._start_step}, where the run goes on. "
                "Restore the script's state, its step included, from run.resume_from"
            )
        return ValueError(f"{what}: step {step} must be higher than the last one, {last}")

    def _check(self) -> None:
        if self._stream.error and not self._closed:
            raise type(self._stream.error)(*self._stream.error.args)
        while self._writes and self._writes[0].done():
            failure = self._writes.popleft().exception()
            if failure and not self._stream.over:
                raise Error(f"a checkpoint could not be published: {failure}") from failure

    def _poll(self, step: SupportsIndex | None) -> None:
        self._check()
        # Not before the script asks: one that never does must still die of SIGTERM.
        if self.id and not self._closed:
            self._sigterm.listen()
            if not self._listens:
                self._listens = True
                self._announce()
        if step is not None:
            self._advance(operator.index(step))

    def _advance(self, step: int) -> None:
        if self.step < step <= self._last_step:
            self._release_result()
            self.step = step
            self._stream.waiting_for = ""

    def _has_unsaved_steps(self) -> bool:
        fresh = self.step > self._start_step or self.step == self._schedule.point_step
        return fresh and self.step > self._schedule.saved_step

    def _can_leave(self) -> bool:
        return self._may_leave or not self._has_unsaved_steps()

    def _reason_to_leave(self) -> Report.End | None:
        stream = self._stream
        return self._schedule.reason_to_leave(
            self.step, stream.trained_seconds(), stream.directive, self._sigterm.received
        )

    def _await_verdicts(self) -> None:
        def is_behind() -> bool:
            return self._schedule.is_behind(self._stream.directive)

        def done() -> bool:
            self._check()
            return not is_behind() or (self._can_leave() and self._reason_to_leave() is not None)

        self._release_result()
        if is_behind():
            self._stream.wait(done)
            if is_behind() and self.id:
                self._last_step = self.step
        self._check()

    def _stage(self, step: int) -> Path:
        if self.id and not Path(self._assignment.shared_dir).is_dir():
            raise Error(
                f"{self._assignment.shared_dir} does not exist here; to save checkpoints, a script "
                "must see the server's artifacts directory"
            )
        return _checkpoints.stage(Path(self._assignment.checkpoints_dir), step, self._attempt)

    def _publish(self, folder: Path, step: int, evaluate: bool, keep: bool) -> None:
        result = self._result if self._result and self._result.step == step else None
        if result:
            self._result = None
        self._release_result()
        self._advance(step)
        self._interruption = False

        def publish() -> None:
            saved = _checkpoints.publish(folder, step)
            saved.evaluate, saved.keep = evaluate, keep
            if result:
                saved.scores.CopyFrom(result.scores)
            self._stream.send(Report(saved=saved))

        self._writes.append(self._writer.submit(publish))

    def _release_result(self) -> None:
        if not self._result:
            return
        report, self._result = Report(validated=self._result), None
        if self._writes and not self._writes[-1].done():
            self._writes.append(self._writer.submit(self._stream.send, report))
        else:
            self._stream.send(report)

    def _disown(self) -> None:
        """In a forked child, which has neither the threads nor the right to report."""
        self._stream = Stream(self._assignment)
        self._stream.close()
        self._writes.clear()
        self._result = None
        self._closed = True
        self._sigterm.restore()

    def _close(self, error: BaseException | None) -> None:
        if self._closed:
            return
        self._writer.shutdown()
        try:
            if error is None:
                self._check()
        except Error as failure:
            error = failure
            raise
        finally:
            self._release_result()
            self._closed = True
            self._sigterm.restore()
            if self._attached and os.environ.get(OWNER) == f"{os.getpid()} {self.name}":
                del os.environ[OWNER]
            self._flush(self._last_report(error))

    def _last_report(self, error: BaseException | None) -> Report.End | None:
        if isinstance(error, SystemExit) and not error.code:
            error = None
        # Lightning turns Ctrl-C into an exit code.
        if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
            error = error.__context__
        if error is None and self._ending:
            return self._ending
        if isinstance(error, KeyboardInterrupt) or self._sigterm.received or self.interrupted:
            return Report.End(yielded=True)
        if error is None:
            return Report.End(finished=run_pb2.STOP_REASON_UNSPECIFIED)
        if not self._attached:
            return None  # The worker reports the exit, with the output.
        text = "".join(traceback.format_exception(error)).strip()[-_ERROR_CHARACTERS:]
        return Report.End(bad_input=f"the script failed:\n{text}".encode(errors="replace").decode())

    def _flush(self, end: Report.End | None) -> None:
        stream = self._stream
        deadline = time.monotonic() + (_FLUSH_SECONDS if self._attached else float("inf"))
        stream.send(Report(end=end) if end else Report(stats=Report.Stats()))
        stream.wait(lambda: stream.is_flushed() or time.monotonic() > deadline)
        if not stream.over and not stream.is_flushed():
            warnings.warn("the runctl server is away, and lacks the last steps", stacklevel=1)
        stream.close()
