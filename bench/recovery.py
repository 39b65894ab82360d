"""Measures how long steps stop flowing after a trainer, or its whole machine, is lost.

./run build && ./run exec python bench/recovery.py
"""

import json
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

LEASE = 15  # The server's default, in seconds.
SPEC = {
    "data": {"train": "table.csv", "label": -1},
    "train": {"max_steps": 10**9},
    "evaluation": {"every": "500 steps"},
}


def runctl(*arguments: str) -> str:
    return subprocess.check_output(["runctl", *arguments], text=True, stderr=subprocess.DEVNULL)


def status() -> Any:
    return json.loads(runctl("status", "spec", "-o", "json"))


def wait_for(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 4 * LEASE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the run did not get there")
        time.sleep(0.02)


def trainers(worker: int) -> list[int]:
    tasks = Path(f"/proc/{worker}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def outage(strike: Callable[[], None]) -> float:
    """Seconds from `strike` until the server has stored a step of the next attempt."""
    step = status()["step"]
    wait_for(lambda: status()["step"] > step + 1000)
    attempt = status()["attempt"]
    start = time.monotonic()
    strike()
    wait_for(lambda: (now := status())["attempt"] > attempt and now["steps_per_second"])
    return time.monotonic() - start


def measure(stack: ExitStack, folder: Path) -> dict[str, list[float]]:
    def start(*command: str) -> int:
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process.pid

    def kill_trainer() -> None:
        os.kill(next(pid for worker in workers for pid in trainers(worker)), signal.SIGKILL)

    def lose_machine() -> None:
        """Frozen processes, unlike killed ones, do not even close their connections."""
        worker = next(filter(trainers, workers))
        workers.remove(worker)
        for pid in [worker, *trainers(worker)]:
            os.kill(pid, signal.SIGSTOP)
        workers.append(start("runctl-worker"))

    rows = (f"{i % 7},{i % 11},{i % 13},{i % 3}\n" for i in range(1000))
    (folder / "table.csv").write_text("".join(rows))
    (folder / "spec.json").write_text(json.dumps(SPEC))
    os.environ["RUNCTL_HOME"] = str(folder)
    start("runctl-server", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")
    wait_for((folder / "endpoint").exists)
    start("runctl-evaluator")
    workers = [start("runctl-worker"), start("runctl-worker")]
    runctl("submit", str(folder / "spec.json"))
    return {
        "trainer killed": [outage(kill_trainer) for _ in range(10)],
        "machine lost": [outage(lose_machine) for _ in range(3)],
    }


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name, times in measure(stack, folder).items():
            median = statistics.median(times)
            print(f"{name}: median {median:.2f} s, worst {max(times):.2f} s of {len(times)}")


if __name__ == "__main__":
    main()
