"""Lets a setting that a resumed script gives differently win over the restored one.

A setting is what an optimizer or a scheduler was made with. It is compared with what the saved one
was made with, and not with the saved state, which training has changed since.
"""

import sys
from typing import Any

from runctl._objects import is_a

Settings = list[dict[str, Any]]


def settings_of(target: Any) -> Settings:
    """For a new object. Anything but an optimizer or a scheduler has none."""
    return [
        {key: _plain(value) for key, value in holder.items() if _is_setting(key, value)}
        for holder in _holders(target)
    ]


def apply_changes(target: Any, before: Settings, now: Settings) -> None:
    """For an object that has just been restored from one that was made with `before`."""
    for holder, old, new in zip(_holders(target), before, now, strict=False):
        for key in new.keys() & old.keys():
            if new[key] != old[key] and key not in ("lr", "_last_lr"):
                holder[key] = (
                    type(holder[key])(new[key]) if isinstance(new[key], dict) else new[key]
                )
        if new.get("lr") is not None and old.get("lr") is not None:
            # A warm-up may make both start at 0, and then only the scheduler's base tells.
            base = "initial_lr" if "initial_lr" in old and "initial_lr" in new else "lr"
            rate = rescale(float(holder["lr"]), old[base], new[base])
            if is_a(holder["lr"], "Tensor"):
                holder["lr"].fill_(rate)
            elif old[base] != new[base]:
                holder["lr"] = rate
        elif new.get("base_lrs") != old.get("base_lrs") and "_last_lr" in holder:
            holder["_last_lr"] = list(
                map(rescale, holder["_last_lr"], old["base_lrs"], new["base_lrs"])
            )


def rescale(rate: float, old_base: float, new_base: float) -> float:
    """Keeps the share of its base to which a schedule has brought a rate."""
    if old_base == new_base:
        return rate
    return new_base if old_base in (rate, 0) else rate * (new_base / old_base)


def _holders(target: Any) -> list[dict[str, Any]]:
    if is_a(target, "optim", "Optimizer"):
        return list(target.param_groups)
    if "accelerate" in sys.modules and type(target).__name__ == "AcceleratedScheduler":
        target = target.scheduler
    if not is_a(target, "optim", "lr_scheduler", "LRScheduler"):
        return []
    parts = getattr(target, "_schedulers", ())
    return [vars(target), *(holder for part in parts for holder in _holders(part))]


def _is_setting(key: str, value: Any) -> bool:
    if key in ("params", "param_names"):
        return False
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return all(_is_setting("", item) for item in items)
    return (
        value is None
        or isinstance(value, int | float | str)
        or (key.endswith("lr") and is_a(value, "Tensor"))
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return float(value) if is_a(value, "Tensor") else value
