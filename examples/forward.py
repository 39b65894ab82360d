"""Waits for a run to end, and copies its metrics to an MLflow server.

usage: python forward.py RUN http://localhost:5000

Until a run has ended, a restart or an early stop may take points out of its history, and other
trackers cannot forget a point.
"""

import json
import math
import sys
import urllib.request
from typing import Any

import runctl

BATCH = 1000  # The most that MLflow takes in one call.
STATES = {"succeeded": "FINISHED", "failed": "FAILED", "cancelled": "KILLED"}


def post(action: str, **body: object) -> Any:
    url = f"{sys.argv[2]}/api/2.0/mlflow/runs/{action}"
    headers = {"Content-Type": "application/json"}
    with urllib.request.urlopen(
        urllib.request.Request(url, json.dumps(body).encode(), headers)
    ) as answer:
        return json.load(answer)


client = runctl.Client()
status = client.wait(sys.argv[1])
copy = post("create", experiment_id="0", run_name=status.name)["run"]["info"]["run_id"]
points = [
    {"key": name, "step": step, "timestamp": round(1000 * time), "value": value}
    for name, series in client.metrics(status.id).items()
    for step, time, value in zip(series.steps, series.times, series.values, strict=True)
    if math.isfinite(value)
]
for first in range(0, len(points), BATCH):
    post("log-batch", run_id=copy, metrics=points[first : first + BATCH])
post("update", run_id=copy, status=STATES[status.state])
print(f"copied {len(points)} points")
