"""The launcher and deploy/slurm, under a real Slurm with two nodes that share no artifacts."""

import json
import os
import pwd
import random
import shutil
import socket
import subprocess
import tempfile

import pytest

from cluster import BIN, ENVIRONMENT, ROOT, USER_ENVIRONMENT, kill, program, set_flags, until
from network import HOSTS

CONFIG = """
ClusterName=test
SlurmctldHost={host}({server})
SlurmUser={user}
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
StateSaveLocation={spool}/state
SlurmdSpoolDir={spool}/%n
SlurmctldPidFile={spool}/slurmctld.pid
SlurmdPidFile={spool}/%n.pid
MailProg=/bin/true
NodeName=one NodeAddr={one} CPUs=2 RealMemory=1000
NodeName=two NodeAddr={two} CPUs=2 RealMemory=1000
PartitionName=all Nodes=one,two Default=YES
"""
# It is too slow to finish before its third attempt.
SUMS = """
import os, random, runctl, sys, time, torch, torch.distributed as dist
dist.init_process_group("gloo")
run = runctl.init()
random.seed(dist.get_rank())
run.state.setdefault("sum", 0.0)
print("keys:", [name for name in os.environ if "AWS" in name])
for step in run.steps(400):
    own = torch.tensor(random.random(), dtype=torch.float64)
    dist.all_reduce(own)
    run.state["sum"] += own.item()
    run.log({"loss": run.state["sum"]})
    time.sleep(0.3 if int(os.environ["RUNCTL_ATTEMPT"]) < 3 else 0)
"""


class Slurm:
    def __init__(self, cluster, network, spool):
        self.cluster, self.network, self.spool = cluster, network, spool
        self.environment = {"PATH": "/usr/bin:/bin", "SLURM_CONF": f"{spool}/slurm.conf"}

    def start(self):
        user, host = pwd.getpwuid(os.getuid()).pw_name, socket.gethostname().split(".")[0]
        with open(self.environment["SLURM_CONF"], "w") as file:
            file.write(CONFIG.format(host=host, user=user, spool=self.spool, **HOSTS))
        # The plugin for version 2 needs systemd, and nothing here uses control groups.
        with open(f"{self.spool}/cgroup.conf", "w") as file:
            file.write("CgroupPlugin=cgroup/v1\n")
        on = self.network.on
        self.cluster.spawn(*on("server", shutil.which("slurmctld")), "-D", env=self.environment)
        self.cluster.home.mkdir()
        for node in ("one", "two"):
            # `ip netns exec` makes a mount namespace too.
            own = f"mount -t tmpfs none {self.cluster.home} && mount -t tmpfs none /var/tmp"
            command = f"{own} && exec {shutil.which('slurmd')} -D -N {node}"
            self.cluster.spawn(*on(node, "/bin/sh"), "-c", command, env=self.environment)
        until(lambda: self("sinfo", "--noheader", "--format=%T %D") == "idle 2")

    def __call__(self, name, *arguments, **variables):
        words = [*self.network.on("server", shutil.which(name)), *map(str, arguments)]
        options = {"env": self.environment | variables, "cwd": self.cluster.folder, "text": True}
        return subprocess.check_output(words, **options).strip()

    def jobs(self):
        return self("squeue", "--noheader", "--format=%i").split()

    def serve(self, certificate, settings=None):
        """Starts the server, with a launcher of those settings."""
        cluster = self.cluster
        cert, key = certificate("server", HOSTS["server"])
        address = HOSTS["server"] + ":7447"
        config = {"listen": address, "lease": "3s", "tls_cert": str(cert), "tls_key": str(key)}
        if settings is not None:
            config["launcher"] = {"slurm": {}, "idle": "3s", **settings}
        (cluster.home / "server.yaml").write_text(json.dumps(config))
        self.access = {"RUNCTL_SERVER": address, "RUNCTL_CA_FILE": str(cert)}
        self.flags = "--home", cluster.home, "--ca-file", cert
        cluster.runctl = self.network.runctl("server", *self.flags)
        self.restart()

    def restart(self):
        cluster = self.cluster
        if cluster.server:
            kill(cluster.server)
        (cluster.home / "endpoint").unlink(missing_ok=True)
        environment = ENVIRONMENT | self.environment | {"AWS_SECRET_ACCESS_KEY": "the server's"}
        command = *self.network.on("server", "runctl-server"), "--home", cluster.home
        cluster.server = cluster.spawn(*command, env=environment)
        until((cluster.home / "endpoint").exists)

    def submit(self, spec):
        path = self.cluster.write("job.json", json.dumps(spec))
        command = *self.network.on("server", "runctl"), *self.flags, "submit", path
        return program(*command, env=USER_ENVIRONMENT).stdout.strip()


@pytest.fixture
def slurm(network, cluster):
    if not shutil.which("slurmd"):
        pytest.skip("needs slurmd, slurmctld and Slurm's commands")
    # It holds sockets, whose paths must be short.
    with tempfile.TemporaryDirectory() as spool:
        made = Slurm(cluster, network, spool)
        made.start()
        yield made
        if cluster.server:
            kill(cluster.server)
        made("scancel", "--partition=all")
        until(lambda: not made.jobs())
        cluster.close()


def result(cluster, run):
    status = cluster.wait(run)
    return status["best"]["value"], cluster.history(run), cluster.exported(run)["model.safetensors"]


def test_a_sweep_finishes_in_a_few_jobs_through_a_restart_and_an_scancel(
    cluster, slurm, certificate, reference
):
    slurm.serve(certificate, {"max_worker_jobs": 2})
    slurm("scontrol", "update", "PartitionName=all", "State=DOWN")
    grid = {"grid": {"optimizer.learning_rate": [0.005, 0.004, 0.003, 0.002]}}
    cluster.runctl("submit", cluster.spec, *set_flags({"experiment": "many", "sweep": grid}))
    runs = cluster.json("status", "--experiment", "many")
    first = next(
        run["id"] for run in runs if run["sweep"]["settings"]["optimizer.learning_rate"] == 0.005
    )
    status = cluster.until_waiting(first, "which is pending (PartitionDown)")
    jobs = until(lambda: len(found := slurm.jobs()) == 2 and found)
    assert status["job"] == f"Slurm job {jobs[0]}"
    assert any("max_worker_jobs" in cluster.status(run["id"])["waiting_for"] for run in runs)
    slurm.restart()
    cluster.until_waiting(first, f"Slurm job {jobs[0]}, which is pending")
    slurm("scontrol", "update", "PartitionName=all", "State=UP")
    status = cluster.until(first, lambda status: status["step"] > 0 and status["job"])
    slurm("scancel", status["job"].split()[-1])
    cluster.runctl("wait", "many")
    assert result(cluster, first) == (
        reference["best"][1],
        reference["history"],
        reference["model"],
    )
    assert "handed back" in cluster.events(first, "queued")[1]["message"]
    assert cluster.json("nodes")["launcher"] == "Slurm"
    until(lambda: not slurm.jobs())
    names = slurm("squeue", "--noheader", "--states=all", "--format=%j").split()
    assert sum(name.split("-")[2].startswith("w") for name in names) <= 4


def test_a_run_on_two_nodes_outlives_a_time_limit_and_an_scancel(cluster, slurm, certificate):
    slurm.serve(certificate, {"slurm": {"options": ["--time=1"], "margin": "29s"}})
    cluster.write("train.py", SUMS)
    train = {"command": ["python", "train.py"], "replicas": 2, "cpus": 2, "memory": "600MB"}
    run = slurm.submit({"name": "$(touch x) '", "train": train})
    status = cluster.until(run, lambda status: status["step"] > 0 and status["job"])
    assert slurm("squeue", "--noheader", "--format=%D %c %m %N") == "2 2 573M one,two"
    step = cluster.until(run, lambda status: status["attempt"] == 2)["step"]
    second = cluster.until(run, lambda now: now["step"] > step + 5 and now["job"] != status["job"])
    slurm("scancel", second["job"].split()[-1])
    status = cluster.wait(run)
    assert (status["attempt"], status["resume"]) == (3, "exact")
    assert len(cluster.events(run, "preempted")) == 2
    assert cluster.logs(run).count("keys: []") == 6
    ranks, total, sums = [random.Random(rank) for rank in range(2)], 0.0, []
    for step in range(1, 401):
        total += sum(rank.random() for rank in ranks)
        sums.append((step, total))
    assert [(step, float(text)) for step, text in cluster.history(run)["train/loss"]] == sums
    until(lambda: not slurm.jobs())


def test_a_job_that_cannot_start_backs_off_and_says_why(cluster, slurm, certificate):
    setup = "echo \"no module named 'cuda'\" >&2; false"
    slurm.serve(certificate, {"slurm": {"setup": setup}})
    broken, large = cluster.submit(), cluster.submit({"train.memory": "5GB"})
    cluster.until_waiting(large, "was refused: sbatch: error: Memory specification can not be")
    note = cluster.until_waiting(broken, "a Slurm job, in ")["waiting_for"]
    assert "ended without doing any work (FAILED: NonZeroExitCode: no module named 'cuda')" in note
    cluster.until_waiting(broken, "a Slurm job, in 9s")
    assert slurm("squeue", "--states=all", "--format=%r").count("NonZeroExitCode") == 2
    assert (
        "no Kubernetes launcher"
        in cluster.runctl("submit", cluster.spec, "--set", "image=a", code=2).stderr
    )


def test_the_script_lends_allocations_to_a_server_without_a_launcher(
    cluster, slurm, certificate, reference
):
    slurm.serve(certificate)
    token = shutil.copy(cluster.home / "token", cluster.folder)
    variables = {"PATH": f"{BIN}:/usr/bin:/bin", "RUNCTL_TOKEN_FILE": token, **slurm.access}
    # The first job's evaluator lacks the label, so the run cannot end within that job's time.
    run = cluster.submit({"evaluation.requires": "second"})
    sbatch = "sbatch", "--parsable", ROOT / "deploy" / "slurm" / "runctl.sbatch"
    first = slurm(*sbatch, SBATCH_TIMELIMIT="1", RUNCTL_SLURM_MARGIN="50", **variables)
    second = slurm(*sbatch, RUNCTL_EVALUATOR_LABELS="second", RUNCTL_SLURM_IDLE="3s", **variables)
    assert result(cluster, run) == (reference["best"][1], reference["history"], reference["model"])
    assert [event["message"] for event in cluster.events(run, "queued")] == [
        "submitted",
        "handed back by its worker at step 50",
    ]
    for job in (first, second):
        until(lambda job=job: "JobState=COMPLETED" in slurm("scontrol", "show", "job", job))


@pytest.mark.parametrize(
    ("key", "option", "cause"),
    [
        ("options", "-p gpu", "is not one long option"),
        ("options", "--time=1 --mem=1G", "is not one long option"),
        ("options", "--nodes=2", "--nodes is for the server to set"),
        ("gpu_options", "--requeue", "--requeue is for the server to set"),
    ],
)
def test_an_option_that_would_not_hold_is_refused(tmp_path, key, option, cause):
    (tmp_path / "server.yaml").write_text(json.dumps({"launcher": {"slurm": {key: [option]}}}))
    said = program("runctl-server", "--home", tmp_path, "--listen", "127.0.0.1:0", code=None).stderr
    assert f"launcher.slurm.{key}: " in said
    assert cause in said
