import contextlib
import os
import tempfile
from collections import deque
from typing import IO

_MEMORY_BYTES = 1 << 20


class Outbox:
    """Numbered messages that the server has not acknowledged.

    Past a bound they wait in an unlinked file, or in memory after all if the disk refuses them.
    Not thread-safe.
    """

    def __init__(self, acknowledged: int) -> None:
        self.acknowledged = acknowledged
        # A message, or its offset and size in the file.
        self._entries: deque[bytes | tuple[int, int]] = deque()
        self.memory_bytes = 0
        self._file: IO[bytes] | None = None
        self._file_bytes = 0

    @property
    def last(self) -> int:
        return self.acknowledged + len(self._entries)

    def push(self, message: bytes) -> None:
        """The message gets the number `last` + 1."""
        if self.memory_bytes > _MEMORY_BYTES:
            with contextlib.suppress(OSError):
                self._entries.append(self._spill(message))
                return
        self._entries.append(message)
        self.memory_bytes += len(message)

    def get(self, number: int) -> bytes:
        entry = self._entries[number - self.acknowledged - 1]
        if isinstance(entry, bytes):
            return entry
        assert self._file
        return os.pread(self._file.fileno(), entry[1], entry[0])

    def acknowledge(self, number: int) -> None:
        while self._entries and self.acknowledged < number:
            entry = self._entries.popleft()
            self.memory_bytes -= len(entry) if isinstance(entry, bytes) else 0
            self.acknowledged += 1
        if self._file and not self._entries:
            self._file.close()
            self._file, self._file_bytes = None, 0

    def _spill(self, message: bytes) -> tuple[int, int]:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        if os.pwrite(self._file.fileno(), message, self._file_bytes) != len(message):
            raise OSError("the disk is full")
        self._file_bytes += len(message)
        return self._file_bytes - len(message), len(message)
