"""Rounds, medians, and the rows that show them."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

ROUNDS = 3


@dataclass
class Figure:
    work: str
    own: str
    other: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = [self.work, self.own, self.other, self.result, self.target, verdict]
        return f"| {' | '.join(cells)} |"


def at_least(work: str, own: str, other: str, ratio: float, target: float) -> Figure:
    shown = f"{ratio:.0f}" if ratio >= 100 else f"{ratio:.2f}"
    return Figure(work, own, other, f"{shown} times", f"{target} times", ratio >= target)


def in_turn(*measurements: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """The median of each. They take turns, so that a slow minute is slow for all."""
    results = [[measure() for measure in measurements] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*results, strict=True)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
