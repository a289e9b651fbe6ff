"""Whether a benchmark's files have changed since a scan, as far as git holds them."""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from registry.context.command import Context
from registry.context.subject_files import locate_files
from registry.model.configs import Benchmark
from registry.model.entity import Entity
from registry.model.errors import RegistryError
from registry.model.records.measures import identity
from registry.model.records.scans import Scan
from registry.storage.remote import is_url

_LFS_POINTER = re.compile(rb"version https://git-lfs\S*\s+oid sha256:([0-9a-f]{64})")


def workspace_paths(context: Context, benchmark: Entity[Benchmark]) -> list[str]:
    """The paths of its files from the workspace, as git spells them. A benchmark with a remote file has none."""
    if any(is_url(pin.path) for listed in benchmark.config.files.values() for pin in listed):
        return []
    files = locate_files(context, benchmark).files
    return [Path(os.path.relpath(file.location, context.root)).as_posix() for file in files]


def changed_in_git(context: Context, benchmark: Entity[Benchmark], scan: Scan) -> bool:
    """Only the files that git tracks are read, since a checkout has those wherever the data is."""
    try:
        files = workspace_paths(context, benchmark)
        tracked = context.git.tracked(files) if files else ()
        hashes = [list(_hashes((context.root / file).read_bytes())) for file in files if file in tracked]
    except (RegistryError, OSError):
        return False
    if scan.benchmark_files:
        return any(set(one).isdisjoint(scan.benchmark_files) for one in hashes)
    whole = len(hashes) == len(files) > 0
    return whole and scan.basis.benchmark_sha256 not in map(identity, zip(*hashes, strict=True))


def _hashes(content: bytes) -> Iterator[str]:
    """What the file's sha256 may have been in the checkout that was scanned, with either kind of line end."""
    pointer = _LFS_POINTER.match(content)
    for spelling in (content, content.replace(b"\r\n", b"\n"), re.sub(rb"\r?\n", b"\r\n", content)):
        yield pointer[1].decode() if pointer else sha256(spelling).hexdigest()
