"""Calls to the benchmark's server that the command line lacks, and load on it."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
from runctl.v1 import trainer_service_pb2 as trainers
from runctl.v1 import user_service_pb2 as users

from cluster import PATIENCE, Cluster

PROGRAMS = Path(__file__).parents[1] / "build" / "bench"


class Calls:
    def __init__(self, cluster: Cluster) -> None:
        self.folder = cluster.folder
        self.endpoint = (self.folder / "endpoint").read_text().strip()
        self.token = (self.folder / "token").read_text().strip()
        options = [("grpc.enable_http_proxy", 0)]
        self.channel = cluster.enter_context(grpc.insecure_channel(self.endpoint, options))

    def stream(self, request: Any) -> Iterator[Any]:
        """Makes the call that the request is named for."""
        method = type(request).__name__.removesuffix("Request")
        messages, service = (
            (users, "User") if hasattr(users, f"{method}Request") else (trainers, "Trainer")
        )
        call = self.channel.unary_stream(
            f"/runctl.v1.{service}Service/{method}",
            type(request).SerializeToString,
            getattr(messages, f"{method}Response").FromString,
        )
        metadata = [("authorization", f"Bearer {self.token}")]
        yield from call(request, metadata=metadata, timeout=PATIENCE)

    def call(self, request: Any) -> Any:
        (response,) = self.stream(request)
        return response

    def parse(self, spec: dict[str, Any]) -> Any:
        text = json.dumps(spec).encode()
        return self.call(users.ParseSpecRequest(text=text, file=str(self.folder / "run.json"))).spec

    def attach(self, count: int) -> list[str]:
        """Starts runs for `load` to train."""
        request = trainers.AttachRunRequest(spec=self.parse({"attached": True}))
        request.node.id = request.node.name = "load"
        runs = []
        for _ in range(count):
            request.spec.name = request.request_id = uuid.uuid4().hex
            runs.append(self.call(request).attempt.run_id)
        return runs

    def load(self, runs: list[str], **flags: float) -> dict[str, float]:
        """See load.cc."""
        command = [str(PROGRAMS / "bench_load"), f"--server={self.endpoint}"]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        variables = os.environ | {"BENCH_TOKEN": self.token}
        printed = subprocess.check_output(command, input="\n".join(runs), env=variables, text=True)
        return dict(json.loads(printed))

    def points(self, run: str, *names: str, max_points: int = 0) -> list[Any]:
        request = users.ReadMetricsRequest(run=run, names=names, max_points=max_points)
        return [response.points for response in self.stream(request)]

    def count(self, run: str) -> int:
        return sum(len(points.steps) for points in self.points(run))
