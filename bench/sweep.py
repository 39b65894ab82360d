"""Compares examples/fashion-sweep.yaml with the same runs unpruned."""

import re
from pathlib import Path

from cluster import Cluster, ask, runctl

SPEC = str(Path(__file__).parents[1] / "examples" / "fashion-sweep.yaml")


def sweep(*flags: str) -> tuple[int, int, float]:
    """The steps that were kept, those that were made, and the best validation accuracy."""
    runs = ask("wait", runctl("submit", SPEC, *flags).strip())["runs"]
    made = 0
    for run in runs:
        # A pruned run trains on until its verdict comes.
        logs = runctl("logs", run["id"])
        made += max(run["step"], *map(int, re.findall(r"(?:saved|left at) step (\d+)", logs)))
    return sum(run["step"] for run in runs), made, runs[0]["best"]["value"]


with Cluster() as cluster:
    cluster.start("runctl-worker", "--slots", "2")
    cluster.start("runctl-evaluator")
    kept, made, best = sweep()
    everything, _, best_of_all = sweep("--set", "sweep.asha=null")
print(f"unpruned: {everything} steps, best accuracy {best_of_all:.4f}")
print(f"pruned: {kept} steps ({kept / everything:.1%}), best accuracy {best:.4f}")
print(f"with the steps made while verdicts were on their way: {made} ({made / everything:.1%})")
