"""A script's checkpoint folders. ScriptManifest in checkpoint.proto has the format."""

import json
import os
import shutil
import time
import zlib
from pathlib import Path

from runctl._errors import Error
from runctl.v1.checkpoint_pb2 import CheckpointRef
from runctl.v1.trainer_service_pb2 import Report

_MANIFEST = "runctl-manifest.json"
_FORMAT_VERSION = 1


def stage(parent: Path, step: int, attempt: int) -> Path:
    """Makes the empty folder for the script to fill."""
    folder = parent / f"step-{step:09d}-attempt-{attempt}.tmp"
    discard(folder)
    folder.mkdir(parents=True)
    return folder


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def publish(folder: Path, step: int) -> Report.Saved:
    """Adds the manifest, and gives the folder its final name so that it survives a power loss."""
    start = time.monotonic()
    paths = sorted(folder.rglob("*"))
    files = [path for path in paths if path.is_file()]
    entries = [
        {"path": str(path.relative_to(folder)), "bytes": path.stat().st_size, "crc32": _crc(path)}
        for path in files
    ]
    manifest = folder / _MANIFEST
    contents = {"format_version": _FORMAT_VERSION, "step": step, "files": entries}
    manifest.write_text(json.dumps(contents, indent=2) + "\n")
    size = sum(path.stat().st_size for path in files)
    saved = Report.Saved(step=step, bytes=size, checksum=_crc(manifest))
    for path in (*files, manifest, *filter(Path.is_dir, paths), folder):
        _sync(path)
    final = folder.with_suffix("")
    discard(final)
    folder.rename(final)
    # `stage` may have made these folders too.
    for path in final.parents[:3]:
        _sync(path)
    saved.seconds = time.monotonic() - start
    return saved


def step_of(folder: Path) -> int:
    return int(json.loads((folder / _MANIFEST).read_text())["step"])


def find_damage(checkpoint: CheckpointRef) -> str | None:
    folder = Path(checkpoint.path)
    try:
        if _crc(folder / _MANIFEST) != checkpoint.checksum:
            return f"{folder / _MANIFEST} does not match its checksum"
        manifest = json.loads((folder / _MANIFEST).read_text())
        if manifest["format_version"] > _FORMAT_VERSION:
            raise Error(f"{folder} has a newer format than this release reads; upgrade runctl")
        for file in manifest["files"]:
            if _crc(folder / file["path"]) != file["crc32"]:
                return f"{folder / file['path']} does not match its checksum"
    except FileNotFoundError as error:
        return f"{error.filename} is missing"
    return None


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 20):
            crc = zlib.crc32(piece, crc)
    return crc


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
