"""How a script becomes the trainer of a run."""

import importlib.metadata
import json
import os
import platform
import socket
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runctl import _checkpoints, _code
from runctl._client import Spec, parse_spec
from runctl._connection import Connection, StrPath, persist
from runctl._errors import BadRequest, Error
from runctl._exit import close_at_exit
from runctl._group import Follower, Leader, rank_in_group
from runctl._run import OWNER, Run
from runctl._stream import ServerStream, Stream
from runctl._values import to_value
from runctl._version import __version__
from runctl.v1 import trainer_service_pb2 as messages
from runctl.v1.run_pb2 import Node

_LIBRARIES = ("torch", "lightning", "transformers", "jax", "tensorflow", "numpy")

_worker_run: Run | None = None


def init(
    name: str | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    spec: Spec | None = None,
    take_over: bool = False,
    extend: bool = False,
    restart: bool = False,
    home: StrPath | None = None,
    server: str | None = None,
    token_file: StrPath | None = None,
    ca_file: StrPath | None = None,
) -> Run:
    """Joins the run that this script trains.

    Under a worker that is the submitted run, and only `params` is read: as defaults for the spec's.
    With RUNCTL_DISABLED=1 there is no run and no server. Otherwise the script attaches itself as
    the run `name`, which goes on from its checkpoint if it exists.

    Args:
        spec: For an attached run, a spec file or a dict, with keys such as `early_stopping`.
        take_over: Replace the process that is training the run.
        extend: Go on with a run that has ended, or with other params or limits.
        restart: Delete the run, and start it anew.
        home, server, token_file, ca_file: As the flags of `runctl`.

    Raises:
        Conflict: Attaching would lose something that the three flags do not give up.
    """
    global _worker_run
    defaults = params or {}
    if _worker_run:
        return _worker_run
    if os.environ.get("RUNCTL_DISABLED", "0").lower() not in ("", "0", "false") or _is_helper(name):
        return _offline(name or "", defaults)
    if "RUNCTL_ATTEMPT" in os.environ:
        connection = Connection()
        number = int(os.environ["RUNCTL_ATTEMPT"])
        attempt = messages.AttemptId(run_id=os.environ["RUNCTL_RUN_ID"], number=number)
        assignment = _assignment(connection, attempt)
        if rank_in_group():
            _worker_run = Follower(attempt, assignment, Stream(assignment), defaults)
        else:
            stream = ServerStream(connection, attempt, assignment)
            _worker_run = _begin(attempt, assignment, stream, defaults)
        return _worker_run
    if not name:
        raise BadRequest(
            "no worker started this script. Submit it with `runctl submit`, attach it with "
            "runctl.init(name=...), or run it without a server with RUNCTL_DISABLED=1"
        )
    connection = Connection(home, server, token_file, ca_file)
    request = _attach_request(connection, name, defaults, spec or {})
    request.take_over, request.extend, request.restart = take_over, extend, restart
    return _attach(connection, request)


def _is_helper(name: str | None) -> bool:
    """Whether this is a spawned data loader, or a later rank that no worker started."""
    pid, _, run_name = os.environ.get(OWNER, "").partition(" ")
    same_run = "RUNCTL_ATTEMPT" in os.environ or name == run_name
    later_rank = os.environ.get("RANK", "0") != "0" and not rank_in_group()
    return later_rank or (same_run and pid not in ("", str(os.getpid())))


def _offline(name: str, defaults: Mapping[str, Any]) -> Run:
    folder = str(Path("runctl-checkpoints").absolute())
    assignment = messages.Assignment(run_name=name, checkpoints_dir=folder)
    assignment.revisions.add().spec.seed = int(os.environ.get("RUNCTL_SEED", 0))
    params = {**defaults, **json.loads(os.environ.get("RUNCTL_PARAMS", "{}"))}
    if resume_from := os.environ.get("RUNCTL_RESUME_FROM"):
        assignment.resume_from.path = resume_from
        assignment.resume_from.step = _checkpoints.step_of(Path(resume_from))
    return Run(messages.AttemptId(number=1), assignment, Stream(assignment), params)


def _attach_request(
    connection: Connection, name: str, params: Mapping[str, Any], source: Spec
) -> messages.AttachRunRequest:
    spec = parse_spec(connection, source, {"name": name, "attached": True})
    for key, value in params.items():
        if key not in spec.params:
            spec.params[key].CopyFrom(to_value(value))
    return messages.AttachRunRequest(
        spec=spec,
        node=Node(id=uuid.uuid4().hex, name=f"{socket.gethostname()}:{os.getpid()}"),
        submission=_code.describe(spec),
        code=_code.pack(spec),
    )


def _attach(connection: Connection, request: messages.AttachRunRequest) -> Run:
    while True:
        request.request_id = uuid.uuid4().hex
        method = "TrainerService/AttachRun"
        attempt = connection.call(method, request, messages.AttachRunResponse).attempt
        assignment = _assignment(connection, attempt)
        # Started now, since checking a large checkpoint may take longer than a lease.
        stream = ServerStream(connection, attempt, assignment)
        if not assignment.HasField("resume_from"):
            return _begin(attempt, assignment, stream, {})
        if not Path(assignment.shared_dir).is_dir():
            _hand_back(stream, messages.Report.End(yielded=True))
            raise Error(f"cannot resume: {assignment.shared_dir} does not exist on this machine")
        damage = _checkpoints.find_damage(assignment.resume_from)
        if not damage:
            return _begin(attempt, assignment, stream, {})
        _hand_back(stream, messages.Report.End(corrupt_checkpoint=damage))


def _hand_back(stream: Stream, end: messages.Report.End) -> None:
    stream.send(messages.Report(end=end))
    stream.wait(lambda: False)


def _assignment(connection: Connection, attempt: messages.AttemptId) -> messages.Assignment:
    request = messages.GetAssignmentRequest(attempt=attempt)
    method = "TrainerService/GetAssignment"
    return persist(
        lambda: connection.call(method, request, messages.GetAssignmentResponse)
    ).assignment


def _begin(
    attempt: messages.AttemptId,
    assignment: messages.Assignment,
    stream: Stream,
    defaults: Mapping[str, Any],
) -> Run:
    spec = assignment.revisions[-1].spec
    stream.waiting_for = "the script's first step"
    run = (Run if rank_in_group() is None else Leader)(attempt, assignment, stream, defaults)
    run._announce(_versions())
    os.environ[OWNER] = f"{os.getpid()} {run.name}"
    os.register_at_fork(after_in_child=run._disown)
    close_at_exit(run, spec.attached)
    return run


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "runctl-python": __version__}
    for library in _LIBRARIES:
        try:
            versions[library] = importlib.metadata.version(library)
        except importlib.metadata.PackageNotFoundError:
            continue
    return versions
