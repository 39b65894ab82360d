"""Random kills and freezes of every kind of process. RUNCTL_CHAOS_KILLS sets how many kills."""

import collections
import contextlib
import os
import random
import signal
import time

from cluster import children, frozen

LEASE = 1.5
PARENTS = {"trainer": "worker", "scorer": "evaluator"}
SETTINGS = {
    "model.mlp": {"hidden": [256, 256], "dropout": 0.3},
    "optimizer.learning_rate": 0.0001,
    "train.batch_size": 16,
    "evaluation.every": "170 steps",
    "checkpoints.every": "115 steps",
    "early_stopping.patience": 8,
    "max_restarts": 1000,
}


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.counts = collections.Counter()
        self.scorer_strikes_left = 0
        self.daemons = {
            "worker": [cluster.start_worker() for _ in range(2)],
            "evaluator": [cluster.start_evaluator() for _ in range(2)],
        }

    def kills(self):
        return sum(count for (action, _), count in self.counts.items() if action == "kill")

    def strike(self):
        kinds = ["server", "trainer", "worker", "evaluator", "scorer"]
        kind = self.random.choices(kinds, [2, 2, 2, 2, 1 if self.scorer_strikes_left else 0])[0]
        self.scorer_strikes_left -= kind == "scorer"
        is_child = kind in PARENTS
        action = self.random.choices(["kill", "freeze", "terminate"], [6, 2, 1])[0]
        daemons = self.daemons.get(PARENTS.get(kind, kind), [self.cluster.server])
        busy = [daemon for daemon in daemons if children(daemon.pid)]
        daemon = self.random.choice(busy or daemons)
        below = children(daemon.pid)
        if is_child and not below:
            return
        self.counts[action, kind] += 1
        ending = signal.SIGKILL if action == "kill" else signal.SIGTERM
        with contextlib.suppress(ProcessLookupError):
            if action == "freeze":
                with frozen(*(below if is_child else [daemon.pid, *below])):
                    time.sleep(self.random.uniform(0, 2 * LEASE))
            elif is_child:
                os.kill(below[0], ending)
            else:
                self.replace(kind, daemons, daemon, ending)

    def replace(self, kind, daemons, daemon, ending):
        daemon.send_signal(ending)
        daemon.wait()
        time.sleep(self.random.uniform(0, 0.3))
        daemons[daemons.index(daemon)] = getattr(self.cluster, f"start_{kind}")()


def test_runs_under_chaos_end_like_an_undisturbed_one(cluster):
    """The sleeps here are the schedule of the faults; nothing that is checked depends on them."""
    cluster.start_server("--lease", f"{LEASE}s")
    chaos = Chaos(cluster, seed=int(os.environ.get("RUNCTL_CHAOS_SEED", "1")))
    undisturbed = cluster.result(cluster.submit(SETTINGS))
    assert undisturbed["stop"][0] == "early_stop"

    wanted = int(os.environ.get("RUNCTL_CHAOS_KILLS", "15"))
    restarts = []
    while chaos.kills() < wanted:
        run = cluster.submit(SETTINGS)
        chaos.scorer_strikes_left = 2  # A third could use up one evaluation's tries.
        while chaos.kills() < wanted and not cluster.status(run)["ended_at"]:
            chaos.strike()
            time.sleep(chaos.random.uniform(0, 1.2))
        assert cluster.result(run) == undisturbed
        restarts.append(cluster.status(run)["restarts"])
    print(
        f"stop {undisturbed['stop']}, restarts per run {restarts}, {sorted(chaos.counts.items())}"
    )
    assert sum(restarts) > 0
