"""How rank 0's decisions reach the other replicas of a command."""

import contextlib
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, SupportsIndex

from runctl._errors import Error
from runctl._run import Run

# Rank 0 may wait for a verdict for any time. Leases and stall_timeout find the ranks that hang.
_PATIENCE = timedelta(days=24)
# How many calls a rank may be behind rank 0.
_KEPT = 10_000


def rank_in_group() -> int | None:
    """None unless a worker started this process as one of several replicas."""
    grouped = "RUNCTL_ADDRESS" in os.environ and int(os.environ["WORLD_SIZE"]) > 1
    return int(os.environ["RANK"]) if grouped else None


class _Decisions:
    """Numbered messages in the group's store. Unlike a collective, rank 0 may send one alone."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    @cached_property
    def _store(self) -> Any:
        try:
            from torch.distributed import TCPStore  # type: ignore[attr-defined]
        except ImportError:
            raise Error("replicas need PyTorch to share their decisions") from None
        address, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
        return TCPStore(address, port, is_master=False, timeout=_PATIENCE)

    def send(self, kind: str, value: object) -> None:
        self._counts[kind] += 1
        self._store.set(f"runctl/{kind}/{self._counts[kind]}", json.dumps(value))
        if self._counts[kind] > _KEPT:
            self._store.delete_key(f"runctl/{kind}/{self._counts[kind] - _KEPT}")

    def receive(self, kind: str) -> Any:
        self._counts[kind] += 1
        return json.loads(self._store.get(f"runctl/{kind}/{self._counts[kind]}"))


class _Replica(Run):
    # As of the last `should_stop`, so that all ranks have the same however often they look.
    _factor: float | None = None

    @cached_property
    def _decisions(self) -> _Decisions:
        return _Decisions()


class Leader(_Replica):
    """Rank 0."""

    def should_checkpoint(self, step: SupportsIndex | None = None, *, final: bool = False) -> bool:
        due = super().should_checkpoint(step, final=final)
        self._decisions.send("save", due)
        return due

    def should_stop(self, step: SupportsIndex | None = None) -> bool:
        stop = super().should_stop(step)
        self._factor = self._schedule.plateau_factor(self._stream.directive)
        self._decisions.send("stop", [stop, self.interrupted, self._factor])
        return stop

    @property
    def plateau_factor(self) -> float:
        if self._factor is None:
            self._factor = super().plateau_factor
            self._decisions.send("factor", self._factor)
        return self._factor


class Follower(_Replica):
    """Any other rank. What it logs, reports and saves is dropped."""

    _interrupted = False

    def should_checkpoint(self, step: SupportsIndex | None = None, *, final: bool = False) -> bool:
        return bool(self._hear("save", step))

    def should_stop(self, step: SupportsIndex | None = None) -> bool:
        stop, self._interrupted, self._factor = self._hear("stop", step)
        return bool(stop)

    @property
    def plateau_factor(self) -> float:
        if self._factor is None:
            self._factor = float(self._decisions.receive("factor"))
        return self._factor

    @property
    def interrupted(self) -> bool:
        return self._interrupted

    @contextlib.contextmanager
    def checkpoint(
        self, step: SupportsIndex | None = None, *, evaluate: bool | None = None
    ) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)

    def _hear(self, kind: str, step: SupportsIndex | None) -> Any:
        # Its worker hears a SIGTERM too, and has rank 0 save the run and stop the others.
        self._sigterm.listen()
        if step is not None:
            self._advance(int(step))
        return self._decisions.receive(kind)
