"""A server under many live runs, with readers and scrapes."""

import os
import random
import re
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from runctl.v1 import user_service_pb2 as users

from browsing import Browser, charts_drawn, chromium
from calls import Calls
from cluster import PATIENCE, Cluster, check
from figures import Figure

STREAMS = int(os.environ.get("BENCH_STREAMS", "1000"))
SECONDS = int(os.environ.get("BENCH_SECONDS", "600"))
SERIES = 10
STEPS_PER_SECOND = 10
SCRAPE_SECONDS = 15
FLAT = 1.1  # The most that the second half's peak may be of the first's.


def megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def scrape(cluster: Cluster) -> None:
    endpoint = (cluster.folder / "metrics_endpoint").read_text().strip()
    with closing(HTTPConnection(endpoint, timeout=PATIENCE)) as connection:
        connection.request("GET", "/metrics")
        check(connection.getresponse().read().count(b"\nrunctl_run_step{") == STREAMS)


def watch(cluster: Cluster, page: str) -> Browser:
    """Leaves a browser open on it."""
    browser = cluster.enter_context(chromium())
    browser.load(browser.sign_in() + page, "all('main h1').length")
    return browser


def measure(steps_per_report: int, watched: bool = False) -> Iterator[Figure]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Cluster() as cluster, ThreadPoolExecutor(1) as pool:
        calls = Calls(cluster)
        runs = calls.attach(STREAMS)
        # The table of runs, and the charts of one.
        browsers = [watch(cluster, page) for page in ("", f"runs/{runs[0]}") if watched]
        rate = STEPS_PER_SECOND // steps_per_report
        load = pool.submit(
            calls.load,
            runs,
            series=SERIES,
            steps=steps_per_report,
            reports=SECONDS * rate,
            rate=rate,
        )
        memory: list[float] = []
        start = time.monotonic()
        while not wait([load], timeout=start + len(memory) + 1 - time.monotonic()).done:
            memory.append(megabytes(cluster.server))
            calls.call(users.ListRunsRequest(page_size=50))
            calls.points(random.choice(runs), max_points=1000)
            if len(memory) % SCRAPE_SECONDS == 1:
                scrape(cluster)
        sent = load.result()
        if watched:
            browsers[-1].when(charts_drawn(1))
        lost = int(sent["points"]) - sum(map(calls.count, runs))
    work = f"{STREAMS:,} streams of {rate} reports a second for {SECONDS} s"
    work += ", with two browsers" * watched
    early, late = max(memory[: len(memory) // 2]), max(memory[len(memory) // 2 :])
    yield Figure(f"{work}: points lost", f"{lost} of {sent['points']:,}", target="0", met=lost == 0)
    yield Figure(
        f"{work}: acknowledgement",
        f"p99 {1000 * sent['p99']:,.0f} ms, median {1000 * sent['median']:,.0f} ms",
        target="p99 100 ms",
        met=sent["p99"] < 0.1,
    )
    yield Figure(
        f"{work}: the server's peak memory",
        f"{late:.0f} MB in the second half",
        f"{early:.0f} MB in the first",
        target="300 MB, and flat",
        met=max(early, late) < 300 and late <= FLAT * early,
    )
