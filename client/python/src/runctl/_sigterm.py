import signal
import threading
from types import FrameType
from typing import Any


class Sigterm:
    """Turns the first SIGTERM into a flag. A second one is handled as if this were not there."""

    def __init__(self, passes_on: bool) -> None:
        self.received = False
        self._passes_on = passes_on
        self._listening = False
        self._previous: Any = None

    def listen(self) -> None:
        """Only the main thread can, so any other leaves it to a later call."""
        if not self._listening and threading.current_thread() is threading.main_thread():
            self._listening = True
            self._previous = signal.signal(signal.SIGTERM, self._handle) or signal.SIG_DFL

    def restore(self) -> None:
        ours = signal.getsignal(signal.SIGTERM) == self._handle
        if ours and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, self._previous)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.received = True
        self.restore()
        if self._passes_on and callable(self._previous):
            self._previous(number, frame)
