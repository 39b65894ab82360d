"""Living through a SIGTERM that a scheduler sends to every process of a job."""

import contextlib
import multiprocessing.util
import os
import signal
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

# A worker and torchrun each pass on the signal that the script has already had.
_ECHO_SECONDS = 10

_shielded_pid = 0


class Sigterm:
    """Turns SIGTERM into a flag. One that comes much later is handled as if this were not there."""

    def __init__(self) -> None:
        self.received_at: float | None = None
        # Whether the handler that the script had set is called too.
        self.passes_on = True
        self._listening = False
        self._previous: Any = None
        multiprocessing.util.register_after_fork(self, Sigterm._after_fork)

    def listen(self, *, again: bool = False) -> None:
        """Only the main thread can, so any other leaves it to a later call."""
        if (self._listening and not again) or not _on_main_thread():
            return
        self._listening = True
        if signal.getsignal(signal.SIGTERM) != self._handle:
            self._previous = signal.signal(signal.SIGTERM, self._handle) or signal.SIG_DFL

    def restore(self) -> None:
        if signal.getsignal(signal.SIGTERM) == self._handle and _on_main_thread():
            signal.signal(signal.SIGTERM, self._previous)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self.received_at is None:
            self.received_at = time.monotonic()
            if self.passes_on and callable(self._previous):
                self._previous(number, frame)
        elif time.monotonic() > self.received_at + _ECHO_SECONDS:
            self.restore()
            signal.raise_signal(signal.SIGTERM)

    def _after_fork(self) -> None:
        # Also the workers of loaders that runctl never sees, as for validation.
        target = getattr(multiprocessing.current_process(), "_target", None)
        if getattr(target, "__name__", None) == "_worker_loop":
            shield()


def shield() -> None:
    """Makes a loader's worker heed only its parent's SIGTERM. Its death would fail the script."""
    global _shielded_pid
    if _shielded_pid != os.getpid() and hasattr(signal, "sigwaitinfo"):
        _shielded_pid = os.getpid()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        threading.Thread(target=_await_parent, name="runctl-sigterm", daemon=True).start()


@contextlib.contextmanager
def held_back() -> Iterator[None]:
    """Processes that are spawned meanwhile have it blocked in all threads, as `shield` needs."""
    wanted = [signal.SIGTERM] if hasattr(signal, "sigwaitinfo") else []
    before = signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _await_parent() -> None:
    parent = multiprocessing.parent_process()
    senders = (os.getpid(), parent.pid if parent else os.getppid())
    while signal.sigwaitinfo([signal.SIGTERM]).si_pid not in senders:
        pass
    # As PyTorch's own handler does, or the loader would report a dead worker.
    os._exit(0)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
