"""Measures runctl and its peers in turn, and prints the medians beside the targets."""

import argparse
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import browsing
import idle
import live_streams
import researching
import script_loop
import storing
import sweeps
import tpe
import tracking
import training
import verdicts
from figures import Figure

BENCHMARKS: dict[str, Callable[[], Iterator[Figure]]] = {
    "ingest": tracking.ingest,
    "size": tracking.size,
    "read": tracking.read,
    "plot": tracking.plot,
    "status": tracking.status,
    "images": researching.images,
    "search": researching.search,
    "system": researching.system_cost,
    "ui": browsing.speed,
    "ui-hour": browsing.an_hour,
    "idle": idle.server_load,
    "verdicts": verdicts.verdict_cost,
    "tpe": tpe.quality,
    "busy": sweeps.busy_slots,
    "queue": sweeps.start_cost,
    "steps": training.steps_per_second,
    "kernels": training.kernel_gains,
    "checkpoint": training.checkpoint_pause,
    "whole-run": training.whole_run,
    "first-step": training.first_step,
    "script-step": script_loop.step_cost,
    "script-save": script_loop.save_pause,
    "s3": storing.transfers,
    "s3-save": storing.save_pause,
    # As runctl's trainers pack ten steps a second, and with a report for every step.
    "streams": partial(live_streams.measure, steps_per_report=5),
    "unpacked-streams": partial(live_streams.measure, steps_per_report=1),
    "watched-streams": partial(live_streams.measure, steps_per_report=1, watched=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    names = parser.parse_args().names or [name for name in BENCHMARKS if name != "ui-hour"]
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"{min(unknown)} is not one of {', '.join(BENCHMARKS)}")
    if not training.DATA.is_dir():
        parser.error(
            f"{training.DATA} is missing. Install Debian's dataset-fashion-mnist, "
            "or name a folder with its four files in FASHION_MNIST"
        )
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    print(f"{len(os.sched_getaffinity(0))} cores of {processor}\n")
    print("| Work | runctl | Compared with | Result | Target | |\n|---|---|---|---|---|---|")
    for name in names:
        for figure in BENCHMARKS[name]():
            print(figure, flush=True)


if __name__ == "__main__":
    main()
