"""Conversions between Python's values and the spec's."""

import numbers
import re
from collections.abc import Mapping
from typing import Any

from runctl.v1.spec_pb2 import Value

_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}


def number(name: str, value: Any) -> float:
    """A float from a number, or from an array or a tensor that holds one."""
    try:
        plain = value.item() if hasattr(value, "item") else value
        if not isinstance(plain, (str, bytes)):
            return float(plain)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name!r} must be a single number: {error}") from None
    raise TypeError(f"{name!r} must be a number, not text")


def check_name(name: object) -> str:
    if not isinstance(name, str) or not name.isprintable() or not 0 < len(name.encode()) <= 250:
        raise ValueError(f"a metric's name is 1 to 250 bytes of printable text, not {name!r}")
    return name


def from_value(value: Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "list":
        return [from_value(item) for item in value.list.items]
    if kind == "map":
        return from_values(value.map.entries)
    return getattr(value, kind) if kind else None


def from_values(entries: Mapping[str, Value]) -> dict[str, Any]:
    return {name: from_value(entries[name]) for name in sorted(entries)}


def to_value(value: object) -> Value:
    """What is of no known type, such as a path, becomes its text."""
    if value is None:
        return Value()
    if isinstance(value, bool):
        return Value(boolean=value)
    if isinstance(value, numbers.Integral):
        return Value(integer=int(value))
    if isinstance(value, numbers.Real):
        return Value(number=float(value))
    if isinstance(value, Mapping):
        return Value(map=Value.Map(entries={str(k): to_value(v) for k, v in value.items()}))
    if isinstance(value, (list, tuple)):
        return Value(list=Value.List(items=map(to_value, value)))
    return Value(text=str(value))


def seconds(duration: str) -> float:
    """Reads a duration from a valid spec; infinite if the key is not set."""
    parts = re.findall(r"([\d.]+(?:e[+-]?\d+)?)(ns|us|ms|s|m|h|d)", _squeeze(duration))
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts) or float("inf")


class Grid:
    """Evenly spaced points in steps or in training time, and the last place that was marked."""

    def __init__(self, interval: str, step: int, trained: float) -> None:
        amount, in_steps, _ = _squeeze(interval).partition("step")
        self._in_steps = bool(in_steps)
        self._length = float(amount) if in_steps else seconds(interval)
        self.mark(step, trained)

    def is_due(self, step: int, trained: float) -> bool:
        return self._points(step, trained) > self._marked

    def mark(self, step: int, trained: float) -> None:
        self._marked = self._points(step, trained)

    def _points(self, step: int, trained: float) -> float:
        return (step if self._in_steps else trained) // self._length


def _squeeze(text: str) -> str:
    return text.lower().replace(" ", "")
