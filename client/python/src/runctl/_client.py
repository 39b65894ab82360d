"""Submitting runs and reading their results."""

import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from runctl import _code, _snapshot
from runctl._connection import Connection, StrPath, persist
from runctl._errors import BadRequest, Timeout, Unavailable
from runctl._params import plain
from runctl._results import Event, Series, Status, to_event, to_status
from runctl.v1 import user_service_pb2 as messages
from runctl.v1.spec_pb2 import RunSpec

# A spec file, or a dict with the same keys whose paths start from the working directory.
Spec = StrPath | Mapping[str, Any]

_POLL_SECONDS = 0.1
_MAX_SPEC_BYTES = 1_000_000


class Client:
    """Finds the server as `runctl` does. A run is a name, an id or a unique prefix of an id."""

    def __init__(
        self,
        home: StrPath | None = None,
        *,
        server: str | None = None,
        token_file: StrPath | None = None,
        ca_file: StrPath | None = None,
    ) -> None:
        self._connection = Connection(home, server, token_file, ca_file)

    def submit(self, spec: Spec, overrides: Mapping[str, Any] | None = None) -> str:
        """Queues a run and returns its id. `overrides` is like {"params.lr": 0.01}."""
        parsed = parse_spec(self._connection, spec, overrides or {})
        request = messages.SubmitRunRequest(
            spec=parsed,
            request_id=uuid.uuid4().hex,
            submission=_code.describe(parsed),
            code=_snapshot.pack(parsed),
        )
        method = "UserService/SubmitRun"
        return self._connection.call(method, request, messages.SubmitRunResponse).run.id

    def status(self, run: str) -> Status:
        request = messages.GetRunRequest(run=run)
        response = self._connection.call("UserService/GetRun", request, messages.GetRunResponse)
        return to_status(response.run)

    def wait(self, run: str, timeout: float | None = None) -> Status:
        """Returns once the run has ended, however it did, through any outage of the server.

        Raises Timeout after `timeout` seconds.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        status = self.status(run)
        while not status.ended:
            if time.monotonic() >= deadline:
                raise Timeout(f"{status.name} is still {status.state}")
            time.sleep(_POLL_SECONDS)
            try:
                status = persist(partial(self.status, status.id), deadline)
            except Unavailable as error:
                raise Timeout(str(error)) from None
        return status

    def events(self, run: str, *, follow: bool = False) -> Iterator[Event]:
        """Oldest first. With `follow` it goes on, through any outage, until the run has ended."""
        request = messages.ListEventsRequest(run=self.status(run).id)
        method = "UserService/ListEvents"
        read = partial(self._connection.call, method, request, messages.ListEventsResponse)
        while True:
            # Asked first, so that the last page is read after the end.
            last = not follow or persist(partial(self.status, request.run)).ended
            while page := (persist(read) if follow else read()).events:
                yield from map(to_event, page)
                request.after_id = page[-1].id
            if last:
                return
            time.sleep(_POLL_SECONDS)

    def metrics(self, run: str, *names: str) -> dict[str, Series]:
        """The named series, such as "valid/loss", or with no names all of them."""
        requests = iter([messages.ReadMetricsRequest(run=run, names=dict.fromkeys(names))])
        method = "UserService/ReadMetrics"
        found: dict[str, Series] = {}
        for response in self._connection.stream(method, requests, messages.ReadMetricsResponse):
            series = found.setdefault(response.points.name, Series())
            series.steps.extend(response.points.steps)
            series.times.extend(time_ms / 1000 for time_ms in response.points.times_ms)
            series.values.extend(response.points.values)
        return found

    def stop(self, run: str) -> Status:
        """Asks the run to end well: a last checkpoint, its verdict and the test."""
        request = messages.StopRunRequest(run=run)
        response = self._connection.call("UserService/StopRun", request, messages.StopRunResponse)
        return to_status(response.run)

    def cancel(self, run: str) -> Status:
        request = messages.CancelRunRequest(run=run)
        method = "UserService/CancelRun"
        return to_status(self._connection.call(method, request, messages.CancelRunResponse).run)


def parse_spec(connection: Connection, spec: Spec, overrides: Mapping[str, Any]) -> RunSpec:
    """The server does the reading, so that the rules and the messages are those of `runctl`."""
    if isinstance(spec, Mapping):
        file, text = Path("<spec>"), _to_json({"name": "run", **spec}).encode()
    else:
        file = Path(spec).expanduser()
        with file.open("rb") as opened:
            text = opened.read(_MAX_SPEC_BYTES + 1)
    if len(text) > _MAX_SPEC_BYTES:
        raise BadRequest(f"{file} is larger than the limit of 1 MB")
    request = messages.ParseSpecRequest(
        text=text,
        file=str(file.absolute()),
        overrides=[f"{key}={_to_json(value)}" for key, value in overrides.items()],
        working_dir=os.getcwd(),
        user_home=os.path.expanduser("~"),
    )
    return connection.call("UserService/ParseSpec", request, messages.ParseSpecResponse).spec


def _to_json(value: object) -> str:
    return json.dumps(plain(value), ensure_ascii=False)
