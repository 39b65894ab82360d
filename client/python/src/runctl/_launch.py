"""Which of several ranks this process is, by what its launcher has left in the environment."""

import hashlib
import json
import os
import socket
import sys
from dataclasses import dataclass

# Set while a process has a run, so that the processes which it starts do not take it too.
OWNER = "RUNCTL_OWNER"
# Set by a rank 0 that starts the other ranks itself, as Lightning does: how they reach it.
LEADER = "RUNCTL_LEADER"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LAUNCH_VARIABLES = (
    "RUNCTL_RUN_ID",
    "RUNCTL_ATTEMPT",
    "MASTER_ADDR",
    "MASTER_PORT",
    "TORCHELASTIC_RUN_ID",
    "TORCHELASTIC_RESTART_COUNT",
    "SLURM_JOB_ID",
    "SLURM_STEP_ID",
    "PMIX_NAMESPACE",
)


@dataclass(frozen=True)
class Place:
    rank: int
    # None if only the framework knows it.
    size: int | None
    on_one_machine: bool
    # srun and mpirun also start tasks that have nothing to do with each other.
    may_be_apart: bool = False


def find_place() -> Place | None:
    """None for a process that trains alone, or is yet to start the others."""
    get = os.environ.get
    local = get("MASTER_ADDR") in _LOOPBACK
    distributed = sys.modules.get("torch.distributed")
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        local = local or get("LOCAL_WORLD_SIZE") == get("WORLD_SIZE")
        place = Place(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), local)
    elif distributed and distributed.is_available() and distributed.is_initialized():
        local = local or not {"MASTER_ADDR", "SLURM_STEP_ID", "PMIX_NAMESPACE"} & set(os.environ)
        place = Place(distributed.get_rank(), distributed.get_world_size(), local)
    elif "NODE_RANK" in os.environ and "MASTER_ADDR" in os.environ:
        # Lightning's launcher. Any number but 0 does until its Trainer tells the true one.
        return Place(int(get("NODE_RANK", 0)) + int(get("LOCAL_RANK", 0)), None, local)
    elif "SLURM_STEP_NUM_TASKS" in os.environ and "SLURM_PROCID" in os.environ:
        size, local = int(os.environ["SLURM_STEP_NUM_TASKS"]), get("SLURM_STEP_NUM_NODES") == "1"
        place = Place(int(os.environ["SLURM_PROCID"]), size, local, may_be_apart=True)
    elif size_text := get("OMPI_COMM_WORLD_SIZE"):
        rank, local = (
            int(get("OMPI_COMM_WORLD_RANK", 0)),
            get("OMPI_COMM_WORLD_LOCAL_SIZE") == size_text,
        )
        place = Place(rank, int(size_text), local, may_be_apart=True)
    else:
        return None
    return place if place.size != 1 else None


def launch_key(place: Place, earlier_runs: int) -> str:
    """The same for all ranks of this launch, and for no other launch at the same time."""
    # Only some ranks have MASTER_ADDR yet where the script itself sets it.
    names = [name for name in _LAUNCH_VARIABLES if not (place.may_be_apart and "MASTER" in name)]
    host = socket.gethostname() if place.on_one_machine else ""
    facts = [os.environ.get(name) for name in names]
    # The children of torch.multiprocessing.spawn may have nothing else in common.
    parent = 0 if any(facts) else os.getppid()
    return hashlib.sha256(json.dumps([facts, host, parent, earlier_runs]).encode()).hexdigest()


def leader_address(place: Place | None) -> tuple[str, str]:
    """The address for rank 0 to listen on, and the one at which the others reach it."""
    if own := os.environ.get("RUNCTL_ADDRESS"):
        return own, own
    if not place or place.on_one_machine:
        return "127.0.0.1", "127.0.0.1"
    return "", socket.gethostname()


def claim(name: str) -> None:
    os.environ[OWNER] = f"{os.getpid()} {_local_rank()} {name}"


def release() -> None:
    if os.environ.get(OWNER, "").startswith(f"{os.getpid()} "):
        del os.environ[OWNER]
        os.environ.pop(LEADER, None)


def was_started_by_leader() -> bool:
    return LEADER in os.environ and os.environ.get(OWNER, "0 0").split()[1] != _local_rank()


def is_helper(name: str | None) -> bool:
    """Whether a process that has the run started this one, as a data loader or the like."""
    pid, _, run_name = [*os.environ.get(OWNER, "").split(" ", 2), "", ""][:3]
    same_run = "RUNCTL_ATTEMPT" in os.environ or name in (None, run_name)
    return same_run and pid not in ("", str(os.getpid())) and not was_started_by_leader()


def _local_rank() -> str:
    return os.environ.get("LOCAL_RANK", "0")
