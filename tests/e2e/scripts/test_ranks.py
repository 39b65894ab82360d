"""Scripts with several ranks, under each launcher."""

import random
import socket

import pytest
import torch
import torch.distributed.checkpoint as dcp

from cluster import USER_ENVIRONMENT, alive, finish, kill, until

TORCHRUN = [
    "-m",
    "torch.distributed.run",
    "--nproc-per-node=2",
    "--rdzv-backend=c10d",
    "--rdzv-endpoint=127.0.0.1:0",
    "--local-addr=127.0.0.1",
]
# It needs no torch. Each rank sums the factors and its own random numbers.
RANKS = """
import os, random, runctl, sys
rank = int(os.environ.get("RANK") or os.environ["SLURM_PROCID"])
spec = {"early_stopping": {"patience": 3}, "plateau": {"factor": 0.5, "patience": 1, "delay": 0}}
run = runctl.init(*sys.argv[1:], spec=spec, params={"in_step": "pass", "rank": rank})
first = run.resume_from is None
random.seed(rank)
run.state.setdefault("sum", 0)
for step in run.steps(100):
    run.state["sum"] += run.plateau_factor + random.random()
    run.log({"loss": run.state["sum"]})
    if rank == 0 and step % 5 == 0:
        run.report({"loss": 1})
    exec(run.params["in_step"])
own = run.params["rank"], run.step, run.plateau_factor, run.best.name[:14], run.state["sum"]
os.write(1, f"rank {own}\\n".encode())
"""
SPEC = {"early_stopping.patience": 3, "plateau": {"factor": 0.5, "patience": 1, "delay": 0}}


def expected_lines():

    factors = [1] * 10 + [0.5] * 5 + [0.25] * 5
    for rank in range(2):
        own, total = random.Random(rank), 0
        for factor in factors:
            total += factor + own.random()
        yield f"rank {(rank, 20, 0.125, 'step-000000005', total)}"


def submit(cluster, launcher, script, settings=None):
    cluster.write("train.py", script)
    train = {
        "replicas": {"command": ["python", "train.py"], "replicas": 2},
        "torchrun": {"command": ["python", *TORCHRUN, "train.py"]},
    }[launcher]
    return cluster.submit_code({"train": train}, settings)


@pytest.fixture
def pair(cluster):
    cluster.start_server()
    cluster.worker = cluster.start_worker("--slots", 2)
    return cluster


@pytest.mark.parametrize("launcher", ["replicas", "torchrun"])
def test_all_ranks_share_each_decision_and_keep_their_own_state(pair, launcher):
    in_step = """if True:
        attempt = os.environ["RUNCTL_ATTEMPT"]
        if (attempt, rank, step) == ("1", 0, 7):
            os.kill(os.getpid(), 15)
        if (attempt, rank, step) == ("2", 1, 12):
            os.kill(os.getpid(), 9)
        """
    run = submit(pair, launcher, RANKS, {**SPEC, "params.in_step": in_step})
    status = pair.wait(run)
    assert (status["stop_reason"], status["attempt"]) == ("early_stop", 3)
    assert status["resume"] != "differs"
    for line in expected_lines():
        assert line in pair.logs(run)
    assert "rank 1" in pair.events(run, "queued")[2]["message"]


def slurm_task(cluster, rank, *arguments):
    place = {"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 2, "SLURM_STEP_NUM_NODES": 1}
    env = {
        name: str(value) for name, value in {**place, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0}.items()
    }
    return cluster.python(*arguments, env=env)


@pytest.mark.parametrize("launcher", ["torchrun", "srun", "accelerate"])
def test_attached_ranks_join_one_run_that_needs_no_name(cluster, launcher):
    cluster.start_server()
    script = cluster.write("train.py", RANKS)
    if launcher == "srun":
        tasks = [slurm_task(cluster, rank, script) for rank in (1, 0)]
    elif launcher == "torchrun":
        tasks = [cluster.python(*TORCHRUN, script)]
    else:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        flags = "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"
        tasks = [cluster.python("-m", "accelerate.commands.launch", *flags, script)]
    output = "".join(map(finish, tasks))
    (status,) = cluster.json("status")
    assert (status["name"][:6], status["state"]) == ("train-", "succeeded")
    for line in expected_lines():
        assert line in output


def test_tasks_of_srun_that_name_different_runs_stay_apart(cluster):
    cluster.start_server()
    script = "import runctl, sys; run = runctl.init(sys.argv[1]); run.track(); list(run.steps(3))"
    for task in [slurm_task(cluster, rank, "-c", script, f"seed-{rank}") for rank in range(2)]:
        finish(task)
    assert [cluster.wait(f"seed-{rank}")["step"] for rank in range(2)] == [3, 3]


def test_what_every_rank_saves_is_in_one_checkpoint(pair, tmp_path):
    script = """
        import runctl, time, torch, torch.distributed as dist, torch.distributed.checkpoint as dcp
        run = runctl.init()
        dist.init_process_group("gloo")
        rank = dist.get_rank()
        state = {name: torch.full((4,), float(i)) for i, name in enumerate("abcd")}
        with run.checkpoint(1) as folder:
            dcp.save(state, checkpoint_id=folder)
            time.sleep(rank)
            (folder / "same").write_text("same")
            (folder / "own").write_text(str(rank))
        with run.checkpoint(2) as folder:
            run.publish_after(dcp.async_save(state, checkpoint_id=folder))
        run.finish()
        dist.destroy_process_group()
        """
    run = submit(pair, "replicas", script)
    pair.wait(run)
    checkpoints = pair.checkpoints(run)
    for folder in checkpoints.values():
        state = {name: torch.zeros(4) for name in "abcd"}
        dcp.load(state, checkpoint_id=folder, no_dist=True)
        assert [tensor[0] for tensor in state.values()] == [0, 1, 2, 3]
    pair.runctl("export", run, tmp_path / "copy", "--checkpoint", 1)
    texts = {
        str(path.relative_to(tmp_path / "copy")): path.read_text()
        for path in (tmp_path / "copy").rglob("*[ne]")
        if path.is_file() and not path.suffix
    }
    assert texts == {"same": "same", "own": "0", "rank-1/own": "1"}
    until(lambda: sorted(checkpoints[1].parent.iterdir()) == list(checkpoints.values()))


@pytest.mark.parametrize("others", ["ask", "never join"])
def test_a_script_may_leave_saving_to_rank_0(pair, others):
    script = f"""
        import os, runctl, sys
        first = os.environ["RANK"] == "0"
        if not first and {others == "never join"}:
            sys.exit()
        run = runctl.init()
        for step in range(1, 100):
            run.report(step, {{"loss": 1}})
            if run.should_checkpoint() and first:
                with run.checkpoint() as folder:
                    (folder / "state").touch()
            if run.should_stop():
                break
        """
    run = submit(pair, "replicas", script, {"early_stopping.patience": 2})
    assert pair.wait(run)["stop_step"] == max(pair.checkpoints(run)) == 3


def test_a_rank_may_come_when_rank_0_is_already_done(pair):
    script = """
        import os, pathlib, runctl, time
        done = pathlib.Path("done")
        while os.environ["RANK"] == "1" and not done.exists():
            time.sleep(0.01)
        runctl.init()
        done.touch()
        """
    assert pair.wait(submit(pair, "replicas", script))["attempt"] == 1


@pytest.mark.parametrize(
    ("launcher", "joins"), [("replicas", True), ("replicas", False), ("torchrun", True)]
)
def test_the_rank_that_failed_first_is_shown(pair, launcher, joins):
    script = f"""
        import atexit, runctl, time, torch, torch.distributed as dist
        dist.init_process_group("gloo")
        if dist.get_rank() == 1:
            # Its connections close well before it exits, so rank 0 is the first to do that.
            atexit.register(lambda: (dist.destroy_process_group(), time.sleep(2)))
        {joins} and runctl.init().should_stop()
        assert dist.get_rank() == 0, "no luck"
        dist.all_reduce(torch.ones(1))
        """
    error = pair.wait(submit(pair, launcher, script, {"max_restarts": 0}), code=1)["error"]
    assert "rank 1" in error.splitlines()[0]
    assert error.endswith("no luck")


def test_an_attached_rank_that_fails_fails_the_run(cluster):
    cluster.start_server()
    script = (
        RANKS.replace('"pass"', '"assert (rank, step) != (1, 3), 1 / 0"')
        .replace("(100)", "(10**9)")
        .replace("% 5 == 0", "< 0")
    )
    finish(cluster.python(*TORCHRUN, cluster.write("train.py", script), "mine"), code=1)
    error = cluster.wait("mine", code=1)["error"]
    assert error.startswith("rank 1 failed first")
    assert error.endswith("division by zero")


LONE_TRAINERS = {
    "lightning": """
        import lightning, runctl
        from lightning.pytorch.demos.boring_classes import BoringModel
        from runctl.lightning import RunctlCallback
        callbacks = [RunctlCallback(runctl.init("alone"))]
        options = {"accelerator": "cpu", "logger": False, "enable_checkpointing": False}
        lightning.Trainer(max_steps=2, callbacks=callbacks, **options).fit(BoringModel())
        """,
    "huggingface": """
        import runctl, torch, transformers
        from runctl.huggingface import RunctlCallback
        callbacks = [RunctlCallback(runctl.init("alone"))]
        examples = [{"input": torch.zeros(1)}]
        transformers.Trainer(
            torch.nn.Linear(1, 1), train_dataset=examples, callbacks=callbacks
        ).train()
        """,
}


@pytest.mark.parametrize("framework", LONE_TRAINERS)
def test_replicas_whose_trainers_train_alone_are_refused(pair, framework):
    status = pair.wait(submit(pair, "replicas", LONE_TRAINERS[framework]), code=1)
    assert ("this Trainer trains alone" in status["error"], status["restarts"]) == (True, 0)


def test_so_are_attached_ranks(cluster):
    cluster.start_server()
    script = cluster.write("train.py", LONE_TRAINERS["huggingface"])
    finish(cluster.python(*TORCHRUN, script), code=1)
    assert "this Trainer trains alone" in cluster.wait("alone", code=1)["error"]


def test_lightning_starts_its_own_ranks_inside_a_slurm_job(cluster):
    script = """
        import lightning, os, runctl, torch
        from runctl.lightning import RunctlCallback, RunctlLogger

        class Module(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.net = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(2, 1))

            def training_step(self, batch):
                if self.global_step == run.params["signal_at"] and self.global_rank == 0:
                    os.kill(os.getpid(), 15)
                self.log("train_loss", loss := self.net(batch).square().mean())
                return loss

            def validation_step(self, batch):
                self.log("val_loss", 1.0)

            def configure_optimizers(self):
                return torch.optim.Adam(self.parameters(), 0.1)

        run = runctl.init()
        callback = RunctlCallback(run)
        lightning.seed_everything(0)
        data = torch.utils.data.DataLoader(torch.rand(20, 2), 2, shuffle=True)
        lightning.Trainer(
            accelerator="cpu", devices=2, logger=RunctlLogger(run), callbacks=[callback],
            log_every_n_steps=1, enable_checkpointing=False,
        ).fit(Module(), data, data, ckpt_path=callback.ckpt_path)
        """
    cluster.start_server()
    job = {
        "SLURM_JOB_ID": "1",
        "SLURM_JOB_NAME": "runctl",
        "SLURM_NTASKS": "1",
        "SLURM_PROCID": "0",
    }
    cluster.start("runctl-worker", env={**USER_ENVIRONMENT, **job})
    settings = {"early_stopping.patience": 2, "max_restarts": 0}
    calm, signalled = (
        cluster.submit_script(script, {**settings, "params.signal_at": at}) for at in (-1, 6)
    )
    assert cluster.result(signalled, "model.ckpt") == cluster.result(calm, "model.ckpt")
    status = cluster.status(signalled)
    assert (status["stop_step"], status["attempt"], status["resume"]) == (15, 2, "exact")


@pytest.mark.parametrize("how", ["cancel", "kill the worker"])
def test_torchruns_ranks_end_with_the_run(pair, how):
    script = """
        import os, signal
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.write(1, f"pid {os.getpid()}\\n".encode())
        signal.pause()
    """
    run = submit(pair, "torchrun", script)
    logs = until(lambda: (text := pair.logs(run)).count("pid ") == 2 and text)
    pids = [int(line.split()[1]) for line in logs.splitlines() if line.startswith("pid ")]
    pair.runctl("cancel", run) if how == "cancel" else kill(pair.worker)
    until(lambda: not any(map(alive, pids)))
