"""Measures memory and start times on a CSV of 200 MB and on one of 2 GB. It needs 5 GB of disk.

./run build && ./run exec python bench/large_table.py
"""

import contextlib
import re
import time
from pathlib import Path

import numpy as np

from cluster import Cluster, ask, children, wait_for

COLUMNS = 50


def write_table(path: Path, size: int) -> None:
    values = np.random.default_rng(0).normal(size=(20_000, COLUMNS))
    lines = (
        ",".join(f"{value:.5f}" for value in row) + f",{int(row[0] > row[1])}\n" for row in values
    )
    block = "".join(lines)
    with path.open("w") as file:
        file.write(",".join(f"x{i}" for i in range(COLUMNS)) + ",label\n")
        for _ in range(size // len(block) + 1):
            file.write(block)


def anonymous_bytes(daemon: int) -> int:
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{children(daemon)[0]}/status").read_text()
        return 1024 * int(re.findall(r"RssAnon:\s+(\d+)", status)[0])
    return 0


def measure(cluster: Cluster, daemons: list[int], name: str) -> str:
    """Trains for an epoch, and samples the memory of the trainer and of the scorer."""
    peaks = [0] * len(daemons)
    started: list[float] = []
    start = time.monotonic()
    run = cluster.submit({"data": {"train": name, "label": "label"}, "train": {"max_epochs": 1}})

    def ended() -> bool:
        peaks[:] = map(max, peaks, map(anonymous_bytes, daemons))
        status = ask("status", run)
        if status["error"]:
            raise RuntimeError(status["error"])
        if status["step"] > 0:
            started.append(time.monotonic() - start)
        return bool(status["ended_at"])

    wait_for(ended)
    return (
        f"first step after {started[0]:.2f} s, done after {time.monotonic() - start:.0f} s; "
        f"trainer {peaks[0] / 1e6:.0f} MB, scorer {peaks[1] / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    with Cluster() as own:
        pids = [own.start("runctl-worker"), own.start("runctl-evaluator")]
        for megabytes in (200, 2000):
            write_table(own.folder / f"{megabytes}.csv", megabytes * 10**6)
            for which in ("first", "second"):
                print(
                    f"{megabytes} MB, {which} run: {measure(own, pids, f'{megabytes}.csv')}",
                    flush=True,
                )
