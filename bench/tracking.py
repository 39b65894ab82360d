"""The server's speed and size, beside MLflow's."""

import os
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from runctl import Client
from runctl.v1 import user_service_pb2 as users

from calls import Calls
from cluster import Cluster, check, runctl, sqlite_bytes
from figures import Figure, at_least, in_turn, seconds
from mlflow_peer import Mlflow, batches
from training import MLP, spec_for

SERIES = 10
IN_FLIGHT = 16
STORED_RUNS = 100_000


def points_per_second(clients: int, steps: int, reports: int, in_flight: int) -> float:
    with Cluster() as cluster:
        calls = Calls(cluster)
        runs = calls.attach(clients)
        sent = calls.load(runs, series=SERIES, steps=steps, reports=reports, in_flight=in_flight)
        check(sum(map(calls.count, runs)) == sent["points"], "points were lost")
    return sent["points"] / sent["seconds"]


def ingest() -> Iterator[Figure]:
    with Mlflow() as mlflow:
        own, lockstep, *others, many, other_many = in_turn(
            partial(points_per_second, 1, 100, 5000, IN_FLIGHT),
            partial(points_per_second, 1, 100, 1000, 1),
            *(
                partial(mlflow.ingest, [batches(4 * IN_FLIGHT // n, SERIES, 100)] * n)
                for n in (1, 2, IN_FLIGHT)
            ),
            partial(points_per_second, 64, 1, 500, 1),
            partial(mlflow.ingest, [batches(20, SERIES, 1)] * 64),
        )
    rates = "{:,.0f} points/s", "MLflow {:,.0f}"
    for work, ours, theirs, target in [
        ("Ingest, batches of 1,000", own, max(others), 300),
        ("Ingest, 64 clients, batches of 10", many, other_many, 100),
    ]:
        yield at_least(work, rates[0].format(ours), rates[1].format(theirs), ours / theirs, target)
    yield Figure(
        "Ingest, batches of 1,000, each sent after the last is acknowledged",
        rates[0].format(lockstep),
        rates[1].format(others[0]),
        f"{lockstep / others[0]:.0f} times",
    )


def size() -> Iterator[Figure]:
    with Cluster() as cluster:
        cluster.start("runctl-worker")
        cluster.start("runctl-evaluator")
        run = cluster.submit(spec_for(MLP, 20_000, evaluate_every=1000))
        runctl("wait", run)
        points = [
            (name, step, value)
            for name, series in Client().metrics(run).items()
            for step, value in zip(series.steps, series.values, strict=True)
        ]
        os.kill(cluster.server, signal.SIGTERM)  # It has the database locked.
        own = sqlite_bytes(cluster.folder / "runctl.db") / len(points)
    with Mlflow() as mlflow:
        empty = mlflow.bytes()
        mlflow.log(mlflow.create_run(), points)
        other = (mlflow.bytes() - empty) / len(points)
    work = f"Database size, a real run of {len(points):,} points"
    yield Figure(work, f"{own:.1f} bytes a point", f"MLflow {other:.0f}", "", "16 bytes", own <= 16)


def read() -> Iterator[Figure]:
    count = 100_000
    with Mlflow() as mlflow, Cluster() as cluster:
        theirs = mlflow.create_run()
        mlflow.log(theirs, batches(1, 1, count)[0])
        calls = Calls(cluster)
        (run,) = calls.attach(1)
        calls.load([run], series=1, steps=1000, reports=count // 1000, in_flight=1)
        client = Client()
        own, other = in_turn(
            lambda: seconds(lambda: check(len(client.metrics(run)["train/m0"].steps) == count)),
            lambda: seconds(lambda: check(len(mlflow.history(theirs, "train/m0")) == count)),
        )
    work = "Reading 100,000 points into Python"
    yield at_least(work, f"{1000 * own:.0f} ms", f"MLflow {other:.1f} s", other / own, 100)


def plot() -> Iterator[Figure]:
    with Cluster() as cluster:
        calls = Calls(cluster)

        def series_of(millions: int) -> str:
            (run,) = calls.attach(1)
            calls.load([run], series=1, steps=10_000, reports=100 * millions, in_flight=IN_FLIGHT)
            return run

        def draw(run: str) -> float:
            return seconds(lambda: check(len(calls.points(run, max_points=1000)[0].steps) > 600))

        # At 8 million the level that is read has the most points to spare.
        sizes = [1, 8, 10]
        short, *longer = in_turn(*(partial(draw, series_of(n)) for n in sizes), rounds=21)
    for millions, long in zip(sizes[1:], longer, strict=True):
        yield Figure(
            f"1,000 plot points of {millions} million",
            f"{1000 * long:.1f} ms",
            f"of 1 million {1000 * short:.1f} ms",
            f"{long / short:.2f} times",
            "at most 2 times, and 50 ms",
            long <= 2 * short and long < 0.05,
        )


def status() -> Iterator[Figure]:
    with Cluster() as cluster:
        calls = Calls(cluster)
        spec = calls.parse({"data": cluster.write_small_table()})

        def store(_: int) -> None:
            run = calls.call(users.SubmitRunRequest(spec=spec)).run
            calls.call(users.CancelRunRequest(run=run.id))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(store, range(STORED_RUNS)))
        command = partial(subprocess.run, ["runctl", "status"], capture_output=True, check=True)
        (took,) = in_turn(partial(seconds, command), rounds=21)
    work = f"`runctl status` with {STORED_RUNS:,} runs"
    yield Figure(work, f"{1000 * took:.0f} ms", target="50 ms", met=took < 0.05)
