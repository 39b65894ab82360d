"""Measures how soon an idle evaluator is at a new checkpoint, and a stop at the trainer.

./run build && ./run exec python bench/latency.py

Both are upper bounds. The first runs from the start of the transaction that stores the checkpoint
to that of the one that stores its scores. The second runs from the start of the deciding report's
transaction until the trainer has left its loop and logged why.
"""

import re
import statistics
from datetime import datetime

from cluster import Cluster, ask, runctl, wait_for

RUNS = 30
SPEC = {
    "train": {"unlimited": True},
    "evaluation": {"every": "1000 steps"},
    "early_stopping": {"patience": 4, "min_delta": 9},
    "checkpoints": {"keep_last": 5},
}


def seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def measure(run: str) -> tuple[list[float], float]:
    runctl("wait", run)
    verdicts = {e["step"]: seconds(e["time"]) for e in ask("events", run) if e["kind"] == "verdict"}
    scored = [verdicts[c["step"]] - seconds(c["created_at"]) for c in ask("checkpoints", run)]
    wait_for(lambda: "stopped early" in runctl("logs", run))
    (left,) = re.findall(r"^(\S+ \S+) .*stopped early", runctl("logs", run), re.MULTILINE)
    return scored, seconds(left) - max(verdicts.values())


if __name__ == "__main__":
    with Cluster() as cluster:
        cluster.start("runctl-evaluator")
        cluster.start("runctl-worker")
        spec = {"data": cluster.write_small_table(), **SPEC}
        results = [measure(cluster.submit(spec)) for _ in range(RUNS)]
    for name, times in {
        "checkpoint to scores": [time for scored, _ in results for time in scored],
        "deciding report to stopped trainer": [stop for _, stop in results],
    }.items():
        median, worst = 1000 * statistics.median(times), 1000 * max(times)
        print(f"{name}: median {median:.0f} ms, worst {worst:.0f} ms of {len(times)}")
