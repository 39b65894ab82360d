"""The snapshot of a code folder and the record of its origin, as `runctl submit` makes them."""

import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

from runctl._errors import BadRequest, Error
from runctl._version import __version__
from runctl.v1.code_pb2 import Snapshot, Submission
from runctl.v1.spec_pb2 import RunSpec

_MAX_FILES = 10_000
_MAX_BYTES = 100_000_000
_MAX_DEFLATED_BYTES = 15_000_000
_VARIABLES = ("PATH", "PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH")
_LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def describe(spec: RunSpec) -> Submission:
    words = [word.encode(errors="replace").decode() for word in sys.orig_argv]
    submission = Submission(command_line=words, versions={"runctl-python": __version__})
    if spec.HasField("code"):
        submission.environment.update({k: os.environ[k] for k in _VARIABLES if os.environ.get(k)})
        # A notebook's kernel is often not the first python on its PATH.
        folders = (os.path.dirname(sys.executable), submission.environment["PATH"])
        submission.environment["PATH"] = ":".join(filter(None, folders))
    root = Path(spec.code.root or ".")
    if not _is_ignored(root) and (commit := _git(root, "rev-parse", "--verify", "HEAD")):
        submission.git_commit = commit.strip()
        submission.git_dirty = bool(_git(root, "status", "--porcelain", "."))
    return submission


def pack(spec: RunSpec) -> Snapshot | None:
    if not spec.code.snapshot:
        return None
    root = Path(spec.code.root)
    if not root.is_dir():
        raise BadRequest(f"code.root: {root} is not a folder")
    sizes: dict[Path, int] = {}
    total = 0
    for path in _walk(spec, root, None):
        sizes[path.relative_to(root)] = size = path.lstat().st_size
        total += size
        if len(sizes) > _MAX_FILES:
            _refuse(root, dict.fromkeys(sizes, 1), f"{_MAX_FILES} files")
        if total > _MAX_BYTES:
            _refuse(root, sizes, "100 MB")
    copied = {*sizes, *(folder for path in sizes for folder in path.parents[:-1])}
    snapshot = Snapshot(files=[_read(root, path, copied) for path in sorted(sizes, key=str)])
    if snapshot.ByteSize() > _MAX_DEFLATED_BYTES:
        _refuse(root, sizes, "15 MB compressed")
    return snapshot


def _walk(spec: RunSpec, folder: Path, ignored: set[Path] | None) -> Iterator[Path]:
    """`ignored` is None until git's rules for the folder have been read."""
    if folder == Path(spec.code.root) or (folder / ".git").exists():
        ignored = None if _is_ignored(folder) else _list_ignored(folder)
    if ignored is None and (folder / ".gitignore").exists():
        with tempfile.TemporaryDirectory() as repository:
            _git(folder, "init", "--quiet", "--bare", repository)
            ignored = _list_ignored(folder, "--git-dir", repository, "--work-tree", ".")
        if ignored is None:
            raise Error(f"git is needed to read {folder}/.gitignore")
    for path in sorted(folder.iterdir()):
        if path in (ignored or ()) or _is_left_out(spec, path):
            continue
        if path.is_symlink() or path.is_file():
            yield path
        elif path.is_dir():
            yield from _walk(spec, path, ignored)


def _is_left_out(spec: RunSpec, path: Path) -> bool:
    def holds(name: str) -> bool:
        return os.path.exists(path / name)

    def matches(pattern: str) -> bool:
        pattern = pattern.removesuffix("/")
        subject = str(path.relative_to(spec.code.root)) if "/" in pattern else path.name
        return fnmatchcase(subject, pattern.removeprefix("./").removeprefix("/"))

    checkpoints = spec.watch.pattern.replace("{step}", "[0-9]*")
    return (
        path.name in (".git", "__pycache__", "runctl-checkpoints")
        or any(map(holds, ("pyvenv.cfg", "conda-meta", "runctl.db")))
        or (holds("owner") and holds("runs"))
        or (str(path.parent) == spec.watch.folder and fnmatchcase(path.name, checkpoints))
        or any(map(matches, spec.code.exclude))
    )


def _read(root: Path, path: Path, copied: set[Path]) -> Snapshot.File:
    file = root / path
    if not str(path).isprintable():
        raise BadRequest(f"{str(file)!r} cannot be stored; rename it, or list it in code.exclude")
    if file.is_symlink():
        link = os.readlink(file)
        if Path(os.path.normpath(path.parent / link)) not in copied:
            link = os.path.normpath(file.parent / link)
        return Snapshot.File(path=str(path), link=link)
    contents = file.read_bytes()
    return Snapshot.File(
        path=str(path),
        deflated=zlib.compress(contents),
        bytes=len(contents),
        executable=bool(file.stat().st_mode & 0o100),
    )


def _refuse(root: Path, weights: dict[Path, int], limit: str) -> NoReturn:
    totals: Counter[str] = Counter()
    for path, weight in weights.items():
        totals[path.parts[0]] += weight
    raise BadRequest(
        f"the code folder {root} passes the limit of {limit}, mostly with "
        f'"{totals.most_common(1)[0][0]}". List what is not code in .gitignore or code.exclude, '
        "and reach it through {source}; or set code.snapshot to false"
    )


def _is_ignored(folder: Path) -> bool:
    return not (folder / ".git").exists() and _git(folder, "check-ignore", "-q", ".") is not None


def _list_ignored(folder: Path, *options: str) -> set[Path] | None:
    listing = _git(folder, *options, *_LIST_IGNORED)
    return None if listing is None else {folder / name for name in listing.split("\0") if name}


def _git(folder: Path, *arguments: str) -> str | None:
    """What git prints; None if it fails or is not installed."""
    try:
        command = ["git", "--no-optional-locks", *arguments]
        return os.fsdecode(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
    except (OSError, subprocess.CalledProcessError):
        return None
