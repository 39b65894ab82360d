"""How the ranks of a script find each other."""

import hashlib
import json
import os
import sys
import threading
import time
from typing import Any

from runctl import _launch
from runctl._attempt import Attempt
from runctl._connection import RETRY_SECONDS, Connection, persist
from runctl._errors import Error, Hopeless, Unavailable
from runctl._group import Follower, Leader
from runctl.v1.trainer_service_pb2 import MeetRequest, MeetResponse

_PATIENCE_SECONDS = 1800
_POLL_SECONDS = 0.05
_REPEAT_SECONDS = 2


def lead(connection: Connection, place: _launch.Place, key: str, name: str | None) -> Leader:
    """Listens for the other ranks, and tells them where through the server."""
    leader = Leader(*_launch.leader_address(place), place.size)
    request = MeetRequest(launch=key, note=json.dumps([leader.address, _identity(name)]))

    def keep_posted() -> None:
        # The server forgets it when it restarts.
        while not (leader.closed or leader.is_complete()):
            try:
                connection.call("TrainerService/Meet", request, MeetResponse)
            except Error:
                time.sleep(RETRY_SECONDS)
            else:
                time.sleep(_REPEAT_SECONDS)

    threading.Thread(target=keep_posted, name="runctl-ranks", daemon=True).start()
    return leader


def follow(
    connection: Connection, place: _launch.Place, key: str, name: str | None
) -> Follower | None:
    """None for a task of srun or mpirun that trains another run than the first task does."""
    if _launch.was_started_by_leader():
        return Follower(json.loads(os.environ[_launch.LEADER]), place.rank)
    request, deadline = MeetRequest(launch=key), time.monotonic() + _PATIENCE_SECONDS
    pause = _POLL_SECONDS
    while time.monotonic() < deadline:
        ask = lambda: connection.call("TrainerService/Meet", request, MeetResponse)  # noqa: E731
        if note := persist(ask, deadline).note:
            address, identity = json.loads(note)
            follower = _connect(address, place.rank)
            if (
                place.may_be_apart
                and _identity(name) != identity
                and "RUNCTL_ATTEMPT" not in os.environ
            ):
                if follower:
                    follower.close()
                return None
            if follower:
                return follower
        time.sleep(pause)
        pause = min(pause * 1.2, 1)
    raise Unavailable(
        f"rank {place.rank} has not found rank 0 in {_PATIENCE_SECONDS // 60} minutes. Rank 0 must "
        "call runctl.init too, with the same server, and this machine must be able to reach it"
    )


def expect_children(attempt: Attempt) -> None:
    """For a framework that may start the other ranks itself, from this script."""
    group = attempt.group
    if attempt.connection and not isinstance(group, Leader | Follower):
        leader = Leader(*_launch.leader_address(None), size=None)
        leader.greet(group.welcome)
        attempt.group = attempt.record.group = group = leader
    if isinstance(group, Leader | Follower):
        os.environ[_launch.LEADER] = json.dumps(group.address)


def check_joint_training(attempt: Attempt, world_size: int, advice: str) -> None:
    """Trainers that know nothing of each other all save as rank 0, into the same files."""
    group = attempt.group
    # After `expect_children`, it listens for ranks that may never be started.
    only_expects = isinstance(group, Leader) and not group.size
    if world_size == 1 and group.has_others() and not only_expects:
        raise Hopeless(
            f"the run has several ranks, but this Trainer trains alone. {advice}, or run one rank"
        )


def know_place(attempt: Attempt, rank: int, size: int) -> None:
    """Once the framework has started all ranks."""
    if isinstance(attempt.group, Leader):
        attempt.group.size = size
    elif isinstance(attempt.group, Follower):
        attempt.group.rank = rank


def _identity(name: str | None) -> str:
    """Tasks without a name train one run if they have the same arguments."""
    return hashlib.sha256(json.dumps(name or sys.argv[1:]).encode()).hexdigest()


def _connect(address: list[Any], rank: int) -> Follower | None:
    """None also if the note was left by an earlier launch."""
    try:
        return Follower(address, rank)
    except OSError:
        return None
