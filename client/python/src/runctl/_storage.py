"""Copies of a script's state, and their files.

A copy shares nothing with the script, so it can be written while training goes on. It holds only
what `torch.load(weights_only=True)` reads, and equal states give equal bytes. Two kinds of values
are a dict with a special key: a rank's shard of a DTensor, and a pickle of anything else.
"""

import hashlib
import pickle
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from runctl import _checkpoints, _shards
from runctl._errors import Error

_PICKLE = "runctl.pickle"
_PLAIN = (type(None), bool, int, float, bytes)
_DICTS = (dict, OrderedDict, Counter)


class Copier:
    """Each round of copies reuses the memory of the last, which takes a fraction of the time."""

    def __init__(self) -> None:
        self._spare: dict[object, list[Any]] = {}
        self._used: list[tuple[object, Any]] = []
        self._copies: dict[object, Any] = {}
        self._gpus: set[Any] = set()
        # Those of the tensors in the last copy, in order.
        self.devices: list[str] = []

    def begin(self) -> None:
        """The last round's copies must no longer be needed."""
        for layout, buffer in self._used:
            self._spare.setdefault(layout, []).append(buffer)
        self._used = []

    def copy(self, value: Any) -> Any:
        self.devices = []
        try:
            return self._copy(value)
        finally:
            self._copies.clear()

    def end(self) -> None:
        self._spare.clear()
        while self._gpus:
            sys.modules["torch"].cuda.current_stream(self._gpus.pop()).synchronize()

    def _copy(self, value: Any) -> Any:
        kind, torch = type(value), sys.modules.get("torch")
        if kind in _PLAIN:
            return value
        if kind is str:
            # pickle writes a string once for each object that holds it.
            return sys.intern(value)
        if kind in (list, tuple):
            return kind([self._copy(item) for item in value])
        if kind in _DICTS and all(type(key) in (*_PLAIN, str) for key in value):
            copy: Any = kind({self._copy(key): self._copy(item) for key, item in value.items()})
            if hasattr(value, "_metadata"):
                copy._metadata = self._copy(value._metadata)
            return copy
        if isinstance(value, float):
            return float(value)
        if torch and isinstance(value, torch.Tensor):
            return (
                _shards.split(value, self._copy_tensor)
                if _shards.is_sharded(value)
                else self._copy_tensor(value)
            )
        if torch and isinstance(value, torch.dtype | torch.device | torch.Size):
            return value
        return {_PICKLE: pickle.dumps(value)}

    def _copy_tensor(self, tensor: Any) -> Any:
        torch, tensor = sys.modules["torch"], tensor.detach()
        # A rank may have another of its machine's GPUs after a restart.
        is_current = tensor.is_cuda and tensor.device.index == torch.cuda.current_device()
        self.devices.append("cuda" if is_current else str(tensor.device))
        if (
            type(tensor) is not torch.Tensor
            or tensor.layout != torch.strided
            or tensor.is_quantized
        ):
            return tensor.to("cpu", copy=True)
        layout = tensor.shape, tensor.stride(), tensor.dtype, tensor.is_cuda
        # Tied weights are stored once. The original is kept, or another might get its address.
        same = layout, tensor.device, tensor.data_ptr()
        if same not in self._copies:
            spare = self._spare.get(layout)
            with torch.inference_mode(False):
                buffer = (
                    spare.pop()
                    if spare
                    else torch.empty_like(tensor, device="cpu", pin_memory=tensor.is_cuda)
                )
            buffer.copy_(tensor, non_blocking=tensor.is_cuda)
            self._used.append((layout, buffer))
            self._copies[same] = buffer, tensor
            if tensor.is_cuda:
                self._gpus.add(tensor.device)
        return self._copies[same][0]


class _Sink:
    """Hashes what is written, and keeps an error of the disk, which torch.save would hide."""

    def __init__(self, file: IO[bytes] | None, hashes: bool) -> None:
        self._file = file
        self.hash = hashlib.sha256() if hashes else None
        self.error: OSError | None = None

    def write(self, data: Any) -> int:
        if self.hash:
            self.hash.update(data)
        try:
            if self._file and not self.error:
                self._file.write(data)
        except OSError as error:
            self.error = error
        return len(data)

    def flush(self) -> None: ...


def file_name(name: str) -> str:
    return name + (".pt" if "torch" in sys.modules else ".pkl")


def write(copy: Any, path: Path, *, hashes: bool) -> str:
    """Returns the hash if it is asked for."""
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        return _dump(copy, path, _Sink(file, hashes))


def digest(copy: Any, path: Path) -> str:
    """The hash that `write` would return."""
    return _dump(copy, path, _Sink(None, hashes=True))


def find(checkpoint: Path, name: str, rank: int = 0) -> Path | None:
    """The rank's own file, or else rank 0's."""
    folders = checkpoint / _checkpoints.rank_folder(rank), checkpoint
    paths = (folder / f"{name}{suffix}" for folder in folders for suffix in (".pt", ".pkl"))
    return next(filter(Path.is_file, paths), None)


def read(path: Path, *, trusted: bool) -> Any:
    """Shards stay as they are stored."""

    def unpickle(data: bytes) -> Any:
        if not trusted:
            raise Error(
                f"{path} holds pickled objects, and loading those can run any code. If you know "
                "where it comes from, use runctl.load(checkpoint, True, ...)"
            )
        return pickle.loads(data)

    def unpack(value: Any) -> Any:
        return unpickle(value[_PICKLE]) if type(value) is dict and _PICKLE in value else value

    if path.suffix == ".pkl":
        return transform(unpickle(path.read_bytes()), unpack)
    import torch

    return transform(torch.load(path, map_location="cpu", weights_only=not trusted), unpack)


def transform(value: Any, change: Callable[[Any], Any]) -> Any:
    """Applies `change` from the top down, in Copier's order, and not inside what it changes."""
    if (changed := change(value)) is not value:
        return changed
    if type(value) in (list, tuple):
        return type(value)([transform(item, change) for item in value])
    if type(value) in _DICTS:
        for key, item in list(value.items()):
            value[key] = transform(item, change)
    return value


def find_all(value: Any, is_wanted: Callable[[Any], bool]) -> list[Any]:
    """In the order of `transform`."""
    if is_wanted(value):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    if type(value) not in (list, tuple, *_DICTS):
        return []
    return [found for item in items for found in find_all(item, is_wanted)]


def _dump(copy: Any, path: Path, sink: _Sink) -> str:
    if path.suffix == ".pt":
        sys.modules["torch"].save(copy, sink)
    else:
        pickle.dump(copy, sink)
    if sink.error:
        raise sink.error
    return sink.hash.hexdigest() if sink.hash else ""
