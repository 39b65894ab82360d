"""The server's CPU time for one validation result, early and late in a long run."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import runctl

from cluster import Cluster
from figures import Figure

BLOCK, RESULTS, RUNS = 100, 100_000, 9


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def cost_of_next_block(run: runctl.Run, server: int) -> float:
    """Each result waits for its verdict, as a script's does."""
    before = cpu_seconds(server)
    for step in range(run.step + 1, run.step + BLOCK + 1):
        run.report(step, {"loss": 1 / step})
        run.should_stop()
    return (cpu_seconds(server) - before) / BLOCK


def verdict_cost() -> Iterator[Figure]:
    early = []
    with Cluster() as cluster:
        for _ in range(RUNS):
            with runctl.init() as run:
                cost_of_next_block(run, cluster.server)
                early.append(cost_of_next_block(run, cluster.server))
        with runctl.init() as run:
            blocks = [
                cost_of_next_block(run, cluster.server) for _ in range(RESULTS // BLOCK + RUNS)
            ]
    first, last = statistics.median(early), statistics.median(blocks[-RUNS:])
    yield Figure(
        f"Server CPU for a result after {RESULTS:,} others",
        f"{last * 1e6:.0f} µs",
        f"{first * 1e6:.0f} µs after {BLOCK}",
        f"{last / first:.2f}",
        "at most 2",
        last <= 2 * first,
    )
