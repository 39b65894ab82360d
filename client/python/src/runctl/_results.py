"""What the client returns. The fields mean what they mean in `runctl ... -o json`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from runctl._params import from_values
from runctl.v1 import run_pb2


@dataclass(frozen=True)
class Best:
    step: int
    value: float | None
    path: Path | None


@dataclass(frozen=True)
class Status:
    id: str
    name: str
    experiment: str
    state: str
    step: int
    restarts: int
    waiting_for: str | None
    stop_reason: str | None
    stop_step: int | None
    error: str | None
    best: Best | None
    test: dict[str, float]
    resume: str | None
    params: dict[str, Any]

    @property
    def ended(self) -> bool:
        return self.state in ("succeeded", "failed", "cancelled")


@dataclass(frozen=True)
class Event:
    id: int
    time: float
    kind: str
    step: int
    message: str


@dataclass(frozen=True)
class Series:
    """Three lists of one length. Times are seconds since the Unix epoch."""

    steps: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)


def to_status(run: run_pb2.Run) -> Status:
    path = Path(run.best.path) if run.best.path else None
    best = Best(run.best.step, _optional(run.best, "value"), path)
    return Status(
        id=run.id,
        name=run.name,
        experiment=run.experiment,
        state=_word(run, "state"),
        step=run.step,
        restarts=run.restarts,
        waiting_for=_optional(run, "waiting_for"),
        stop_reason=_word(run, "stop_reason") if run.HasField("stop_reason") else None,
        stop_step=_optional(run, "stop_step"),
        error=_optional(run, "error"),
        best=best if run.HasField("best") else None,
        test=dict(run.test),
        resume=_word(run, "resume") if run.HasField("resume") else None,
        params=from_values(run.params),
    )


def to_event(event: run_pb2.Event) -> Event:
    return Event(
        event.id, event.time.ToMilliseconds() / 1000, event.kind, event.step, event.message
    )


def _optional(message: Message, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None


def _word(message: Message, name: str) -> str:
    """RUN_STATE_QUEUED is "queued". A value from a newer server is its number."""
    enum = message.DESCRIPTOR.fields_by_name[name].enum_type
    assert enum
    value = enum.values_by_number.get(getattr(message, name))
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return str(value.name.removeprefix(prefix).lower() if value else getattr(message, name))
