"""Compares two replicas of the Fashion-MNIST CNN with two trainers that are on their own."""

import statistics
from pathlib import Path

from cluster import Cluster, ask, runctl

SPEC = str(Path(__file__).parents[1] / "examples" / "fashion-cnn.yaml")
STEPS = 300
ROUNDS = 25  # On a shared machine, medians of nine rounds differ by ten points.


def examples_per_second(runs: int, replicas: int, batch: int) -> float:
    """Summed over the runs, which train at the same time."""
    settings = {
        "train.replicas": replicas,
        "train.batch_size": batch,
        "train.max_steps": STEPS,
        "data.test": "null",
        "data.test_labels": "null",
        "evaluation.max_batches": 1,
    }
    flags = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    ids = [runctl("submit", SPEC, *flags).strip() for _ in range(runs)]
    return sum(STEPS * batch / float(ask("wait", run)["trained_seconds"]) for run in ids)


with Cluster() as cluster:
    cluster.start("runctl-worker", "--slots", "2")
    cluster.start("runctl-evaluator")
    rounds = [
        (
            examples_per_second(2, 1, 64),
            examples_per_second(1, 2, 128),
            examples_per_second(1, 2, 64),
        )
        for _ in range(ROUNDS)
    ]
print(f"two trainers, batches of 64: {statistics.median(row[0] for row in rounds):.0f} examples/s")
# A shared machine changes its speed, so each round is compared within itself.
for column, each in (1, 64), (2, 32):
    shares = [row[column] / row[0] for row in rounds]
    print(
        f"two replicas, {each} each: {statistics.median(shares):.1%} of that"
        f" (rounds from {min(shares):.0%} to {max(shares):.0%})"
    )
