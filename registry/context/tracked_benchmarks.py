"""Which of the paths that git lists are data, and whether a benchmark's have changed since a scan."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import iglob
from hashlib import sha256
from pathlib import Path

from registry.context.command import Context
from registry.context.subject_files import locate_files
from registry.model.configs import Benchmark
from registry.model.entity import Entity
from registry.model.errors import RegistryError
from registry.model.records.file_lists import reaches
from registry.model.records.measures import identity
from registry.model.records.scans import Scan
from registry.storage.remote import is_url

_LFS_POINTER = re.compile(rb"version https://git-lfs\S*\s+oid sha256:([0-9a-f]{64})")


def listed_among(context: Context, benchmark: Entity[Benchmark], paths: Iterable[str]) -> set[str]:
    """Those of some paths in the workspace that its `files` reach, whether or not they exist."""
    pins = (pin for listed in benchmark.config.files.values() for pin in listed)
    return reached_by(context, [pin.path for pin in pins], paths)


def reached_by(context: Context, entries: Iterable[str], paths: Iterable[str]) -> set[str]:
    """Those of the paths that some entries under the data root name or take in, also through a link."""
    if not (places := {os.path.normpath(context.root / path): path for path in paths}):
        return set()
    named = [os.path.normpath(context.data_root / entry) for entry in entries if not is_url(entry)]
    inside = (file for one in named for pattern in (one, f"{one}/**") for file in iglob(pattern, recursive=True))
    named += [*map(os.path.realpath, named), *map(os.path.realpath, filter(os.path.islink, inside))]
    return {path for place, path in places.items() if any(reaches(entry, place) for entry in dict.fromkeys(named))}


def _workspace_paths(context: Context, benchmark: Entity[Benchmark]) -> list[str]:
    """The paths of its files from the workspace, as git spells them. A benchmark with a remote file has none."""
    if any(is_url(pin.path) for listed in benchmark.config.files.values() for pin in listed):
        return []
    files = locate_files(context, benchmark).files
    return [Path(os.path.relpath(file.location, context.root)).as_posix() for file in files]


def changed_in_git(context: Context, benchmark: Entity[Benchmark], scan: Scan) -> bool:
    """Only the files that git tracks are read, since a checkout has those wherever the data is."""
    try:
        files = _workspace_paths(context, benchmark)
        if len(files) < len(scan.benchmark_files) and _lost_a_file(context, benchmark, scan):
            return True
        tracked = context.git.tracked(files) if files else ()
        hashes = [list(_hashes((context.root / file).read_bytes())) for file in files if file in tracked]
    except (RegistryError, OSError):
        return False
    if scan.benchmark_files:
        return any(set(one).isdisjoint(scan.benchmark_files) for one in hashes)
    whole = len(hashes) == len(files) > 0
    return whole and scan.basis.benchmark_sha256 not in map(identity, zip(*hashes, strict=True))


def _lost_a_file(context: Context, benchmark: Entity[Benchmark], scan: Scan) -> bool:
    """A file with a declared sha256 may only have moved out of git."""
    declared = all(pin.sha256 for listed in benchmark.config.files.values() for pin in listed)
    return not declared and bool(listed_among(context, benchmark, context.git.deleted_since(scan.time)))


def _hashes(content: bytes) -> Iterator[str]:
    """What the file's sha256 may have been in the checkout that was scanned, with either kind of line end."""
    pointer = _LFS_POINTER.match(content)
    for spelling in (content, content.replace(b"\r\n", b"\n"), re.sub(rb"\r?\n", b"\r\n", content)):
        yield pointer[1].decode() if pointer else sha256(spelling).hexdigest()
