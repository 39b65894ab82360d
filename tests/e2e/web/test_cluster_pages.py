"""A sweep and the cluster, in Chromium."""

from cluster import ENVIRONMENT
from fake_gpus import Machine, gpu


def test_a_sweep_has_its_leaderboard_its_plots_and_what_was_pruned(running, page):
    rates = [0.01, 0.003, 1e-4, 1e-5, 1e-6]
    sweep = {"grid": {"optimizer.learning_rate": rates}, "asha": {}, "max_concurrent": 1}
    running.submit({"name": "paged-sweep", "sweep": sweep, "train.max_steps": 30})
    ranked = running.wait("paged-sweep")["runs"]
    pruned = [run for run in ranked if run["stop_reason"] == "pruned"]
    assert pruned
    page.sign_in(running)
    page.click("Experiments")
    page.click("paged-sweep")
    rows = page.rows("Leaderboard")
    assert [row["Run"] for row in rows] == [run["name"] for run in ranked]
    assert float(rows[0]["optimizer.learning_rate"]) == 0.01
    assert [len(page.all(f"{shape}[data-run]")) for shape in ("circle", "polyline")] == [5, 5]
    assert len(page.all("circle.pruned")) == len(pruned)
    assert {
        (int(row["At step"]), name) for row in page.rows("Pruned") for name in row["Runs"].split()
    } == {(run["stop_step"], run["name"]) for run in pruned}
    page.chart("valid/loss")
    page.check_accessibility()
    assert page.named("Resume") == []

    page.type("Rank by", "max.loss\n")
    page.until(lambda: "max.train/loss" in page.rows("Leaderboard")[0])
    losses = [float(row["max.train/loss"]) for row in page.rows("Leaderboard")]
    assert losses == sorted(losses, reverse=True)
    page.driver.back()
    page.until(lambda: "best.loss" in page.rows("Leaderboard")[0])
    page.find("circle.leader").click()
    page.has("h1", [ranked[0]["name"]])


def test_the_cluster_has_nodes_gpus_and_the_queue_in_order_and_drains(cluster, page):
    cluster.start_server()
    machine = Machine(cluster.folder / "gpus", gpu("GPU-a"))
    cluster.start("runctl-worker", env=machine.environment)
    sleeper = {"train": {"command": ["sleep", "600"]}}
    cluster.submit_code(sleeper, {"name": "first", "priority": 9})
    cluster.until("first", lambda status: status["state"] == "running")
    for name, priority in [("low", 1), ("high", 5)]:
        cluster.submit_code(sleeper, {"name": name, "priority": priority})
    page.sign_in(cluster)
    page.click("Cluster")
    assert [row["Run"] for row in page.rows("Queue")] == ["high", "low"]
    assert [(row["UUID"], row["Run"]) for row in page.rows("GPUs")] == [("GPU-a", "first")]
    page.check_accessibility()
    page.act("Drain")
    page.has("[aria-label=Workers] .state", ["drained"])
    assert cluster.json("nodes")["workers"][0]["drained"]
    page.click("Undrain")
    page.has("[aria-label=Workers] .state", ["busy"])


def test_the_cluster_has_the_launchers_jobs_and_why_they_wait(cluster, page):
    """Slurm's commands are stand-ins, since the real one runs in a network of its own."""
    commands = {
        "sbatch": 'printf "%s\\n" "$@" | sed -n s/^--job-name=//p >>jobs; echo 7',
        "squeue": 'touch jobs; sed "s/$/|7|PENDING|Priority|(null)/" jobs',
        "scancel": "",
    }
    for name, text in commands.items():
        cluster.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)
    cluster.server_environment = ENVIRONMENT | {"PATH": f"{cluster.folder}/code:/usr/bin:/bin"}
    cluster.home.mkdir()
    (cluster.home / "server.yaml").write_text("launcher: {slurm: {}, server: '127.0.0.1:1'}")
    cluster.start_server()
    page.sign_in(cluster)
    page.click("Cluster")
    page.shows("None is running")
    cluster.submit_code({"name": "first", "train": {"command": ["true"]}})
    page.shows("Priority", "[aria-label=Jobs]")
    (job,) = page.rows("Jobs")
    assert (job["Job"], job["State"], job["Runs"]) == ("Slurm job 7", "pending", "first")
    page.check_accessibility()
