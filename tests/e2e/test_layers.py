"""Each folder depends only on those below it, as docs/architecture.md lists them."""

import re
import subprocess
from pathlib import Path

import pytest

from cluster import BIN

ROOT = Path(__file__).parents[2]
COORDINATOR = ["common/", "server/policy/", "server/store/", "server/coordinator/"]
MAY_INCLUDE = {
    "common/": ["gRPC"],
    "ml/": ["common/", "libtorch"],
    "server/policy/": ["common/"],
    "server/store/": ["common/", "server/policy/", "SQLite"],
    "server/coordinator/": COORDINATOR,
    "server/rpc/": [*COORDINATOR, "gRPC"],
    "server/exporters/": COORDINATOR,
    "server/": ["common/"],
    "worker/": ["common/", "ml/", "libtorch", "gRPC"],
    "evaluator/": ["common/", "ml/", "libtorch", "gRPC"],
    "client/": ["common/", "gRPC"],
}
LIBRARIES = {
    "libtorch": r"(ATen|c10|torch)/|runctl/plugin\.h",
    "gRPC": r"grpc(pp)?/|.*\.grpc\.pb\.h|common/connection\.h",
    "SQLite": r"sqlite3\.h",
}


def dependency(header):
    libraries = [name for name, pattern in LIBRARIES.items() if re.match(pattern, header)]
    return libraries[0] if libraries else header if (ROOT / header).exists() else None


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_what_it_may(folder):
    files = [
        name
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".cc", ".h")
        and folder == next(filter((name := str(file.relative_to(ROOT))).startswith, MAY_INCLUDE))
    ]
    assert files
    assert not [
        f"{file} includes {header}"
        for file in files
        for header in re.findall(r'^#include ["<](.+)[">]', (ROOT / file).read_text(), re.MULTILINE)
        if (used := dependency(header)) and not used.startswith((folder, *MAY_INCLUDE[folder]))
    ]


@pytest.mark.parametrize(
    ("program", "links"), [("runctl", False), ("runctl-server", False), ("runctl-worker", True)]
)
def test_only_what_trains_links_libtorch(program, links):
    assert (b"libtorch" in subprocess.check_output(["ldd", BIN / program])) == links
