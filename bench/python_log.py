"""Measures what `run.log` costs the training thread, with a real server taking the points.

./run build && ./run exec python bench/python_log.py
"""

import statistics
import subprocess
import tempfile
import time
from typing import Any

import numpy
import runctl
import torch

CALLS = 20_000
ROUNDS = 9


def measure(run: runctl.Run, values: dict[str, Any]) -> list[float]:
    """Microseconds of wall time per call, so the sender's turns at the interpreter count too."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for step in range(run.step + 1, run.step + 1 + CALLS):
            run.log(step, values)
        times.append((time.perf_counter() - start) / CALLS * 1e6)
    return times


def main() -> None:
    loss = torch.ones((), requires_grad=True) * 2
    cases: dict[str, dict[str, Any]] = {
        "one float": {"loss": 0.5},
        "one tensor": {"loss": loss},
        "a tensor, a numpy scalar and a float": {"loss": loss, "a": numpy.float32(1), "b": 0.5},
        "ten floats": {f"x{i}": 0.5 for i in range(10)},
    }
    with tempfile.TemporaryDirectory() as home:
        up = ["up", "--detach", "--workers", "0", "--evaluators", "0"]
        subprocess.run(["runctl", "--home", home, *up], check=True, capture_output=True)
        try:
            for number, (name, values) in enumerate(cases.items()):
                with runctl.init(f"bench-{number}", home=home) as run:
                    times = measure(run, values)
                print(
                    f"{name}: median {statistics.median(times):.1f} us, worst {max(times):.1f} us"
                )
        finally:
            subprocess.run(["runctl", "--home", home, "down"], check=True, capture_output=True)


if __name__ == "__main__":
    main()
