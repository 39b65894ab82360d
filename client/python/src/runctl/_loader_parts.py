"""The state inside a loader that no state_dict holds: its own generators, and its counters."""

import pickle
import types
from collections.abc import Iterator
from typing import Any

from runctl import _generators

_MAX_DEPTH = 5
_MAX_OBJECTS = 1000
# A longer list or dict is data.
_MAX_ITEMS = 50
_OPAQUE = (type, types.ModuleType, types.FunctionType, types.MethodType)


class Parts:
    """The objects that can be reached from some roots, by paths that hold in any process."""

    def __init__(self, roots: dict[str, Any], apart_from: "Parts | None" = None) -> None:
        self.objects: dict[str, Any] = {}
        self._seen: set[int] = set(apart_from._seen) if apart_from else set()
        self._replaced: list[tuple[Any, str, Any]] = []
        for name, root in roots.items():
            self._visit(name, root, 0)
        self._generators = [
            (holder, name)
            for _, holder, name, value in self._attributes()
            if _generators.is_generator(value)
        ]

    def has_generators(self) -> bool:
        return bool(self._generators)

    def generator_seeds(self, *parts: object) -> list[int]:
        states = (_generators.state_of(vars(holder)[name]) for holder, name in self._generators)
        return [_generators.derive(state, *parts) for state in states]

    def lend_generators(self, seeds: list[int]) -> None:
        """Replaces them until `return_generators`, so that the script's own never advance."""
        first = not self._replaced
        for (holder, name), seed in zip(self._generators, seeds, strict=False):
            if first:
                self._replaced.append((holder, name, vars(holder)[name]))
            vars(holder)[name] = _generators.seeded_like(vars(holder)[name], seed)

    def reseed(self, seed: int) -> None:
        self.lend_generators([_generators.derive(seed, i) for i in range(len(self._generators))])

    def return_generators(self) -> None:
        while self._replaced:
            holder, name, generator = self._replaced.pop()
            vars(holder)[name] = generator

    def counters(self, *, with_orders: bool) -> dict[str, bytes]:
        """Numbers, and `with_orders` lists and arrays of indices, as pickles."""
        return {
            path: pickle.dumps(value)
            for path, _, _, value in self._attributes()
            if isinstance(value, int | float) or (with_orders and _holds_indices(value))
        }

    def set_counters(self, counters: dict[str, bytes]) -> None:
        for path, value in counters.items():
            owner, _, name = path.rpartition(".")
            if owner in self.objects:
                vars(self.objects[owner])[name] = pickle.loads(value)

    def _attributes(self) -> Iterator[tuple[str, Any, str, Any]]:
        for path, holder in self.objects.items():
            for name, value in vars(holder).items():
                yield f"{path}.{name}", holder, name, value

    def _visit(self, path: str, value: Any, depth: int) -> None:
        if depth > _MAX_DEPTH or id(value) in self._seen or len(self.objects) > _MAX_OBJECTS:
            return
        if type(value) in (list, tuple):
            value = dict(enumerate(value)) if len(value) <= _MAX_ITEMS else None
        if isinstance(value, dict) and not hasattr(value, "__dict__"):
            inside = value if len(value) <= _MAX_ITEMS else {}
        elif isinstance(getattr(value, "__dict__", None), dict) and not isinstance(value, _OPAQUE):
            if _generators.is_generator(value) or hasattr(type(value), "dtype"):
                return
            self._seen.add(id(value))
            self.objects[path] = value
            inside = vars(value)
        else:
            return
        for name, item in list(inside.items()):
            # A DataLoader's running iterator.
            if name != "_iterator":
                self._visit(f"{path}.{name}", item, depth + 1)


def _holds_indices(value: Any) -> bool:
    while type(value) is list and value:
        value = value[0]
        if type(value) is int:
            return True
    return type(value).__name__ == "ndarray" and value.dtype.kind in "iu"
