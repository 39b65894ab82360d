"""Measures how long steps stop flowing after a trainer, or its whole machine, is lost.

./run build && ./run exec python bench/recovery.py
"""

import os
import signal
import statistics
import time
from collections.abc import Callable

from cluster import Cluster, ask, children, wait_for


def outage(run: str, strike: Callable[[], None]) -> float:
    """Seconds from `strike` until the server has stored a step of the next attempt."""
    step = ask("status", run)["step"]
    wait_for(lambda: ask("status", run)["step"] > step + 1000)
    attempt = ask("status", run)["attempt"]
    start = time.monotonic()
    strike()
    wait_for(lambda: (now := ask("status", run))["attempt"] > attempt and now["steps_per_second"])
    return time.monotonic() - start


def measure(cluster: Cluster) -> dict[str, list[float]]:
    def kill_trainer() -> None:
        os.kill(next(pid for worker in workers for pid in children(worker)), signal.SIGKILL)

    def lose_machine() -> None:
        """Frozen processes, unlike killed ones, do not even close their connections."""
        worker = next(filter(children, workers))
        workers.remove(worker)
        for pid in [worker, *children(worker)]:
            os.kill(pid, signal.SIGSTOP)
        workers.append(cluster.start("runctl-worker"))

    cluster.start("runctl-evaluator")
    workers = [cluster.start("runctl-worker"), cluster.start("runctl-worker")]
    endless = {"train": {"max_steps": 10**9}, "evaluation": {"every": "500 steps"}}
    run = cluster.submit({"data": cluster.write_small_table(), **endless})
    return {
        "trainer killed": [outage(run, kill_trainer) for _ in range(10)],
        "machine lost": [outage(run, lose_machine) for _ in range(3)],
    }


if __name__ == "__main__":
    with Cluster() as own:
        for name, times in measure(own).items():
            median = statistics.median(times)
            print(f"{name}: median {median:.2f} s, worst {max(times):.2f} s of {len(times)}")
