"""sha256 over every stored byte."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import chain

from registry.model.limits import MIB
from registry.model.records.measures import FileMeasure
from registry.storage.files import DataFile
from registry.storage.reader import BLOCK, SMALL, BlockReader, Checksums, read_small, retried, size_of
from registry.storage.remote import is_url
from registry.storage.workers import FILE_WEIGHT, Workers

# The time that hashing a byte takes, where parsing a byte of JSON takes 1.
HASHING_COST = 0.3
# Below this size the time goes to the interpreter, for which threads would only queue.
THREADED_BYTES = 128 * 1024
# Sizes only plan the work, so among more files than this one stands for its neighbours.
MOST_SIZED = 4096
GROUP_BYTES, GROUP_FILES = 4 * MIB, 512


def groups(files: Sequence[DataFile], sizes: Sequence[int], most_bytes: int = GROUP_BYTES) -> Iterator[slice]:
    """Runs of small local files, which are one task together. Any other file stands alone."""
    start, held = 0, 0
    for at, (file, size) in enumerate(zip(files, sizes, strict=True)):
        size = GROUP_BYTES + 1 if "://" in file.path else size
        if at > start and (held + size > most_bytes or at - start == GROUP_FILES):
            yield slice(start, at)
            start, held = at, 0
        held += size
    if files:
        yield slice(start, len(files))


def hash_file(file: DataFile, checksums: Checksums | None = None) -> tuple[str, int]:
    """The sha256 and the size."""
    with BlockReader(file, checksums, hashed=True) as reader:
        return reader.finish()


def _hash_group(names: list[tuple[str, str]]) -> list[tuple[str, int]]:
    """Where files are small, opening a reader for each would take most of the time."""
    hashes = []
    for path, location in names:
        content = read_small(location) if len(names) > GROUP_BYTES // SMALL else None
        if content is None:
            hashes.append(retried(hash_file, DataFile(path, location)))
        else:
            hashes.append((hashlib.sha256(content).hexdigest(), len(content)))
    return hashes


def hash_files(files: Sequence[DataFile], workers: Workers) -> tuple[FileMeasure, ...]:
    stride = len(files) // MOST_SIZED + 1
    sizes = [size for file in files[::stride] for size in [size_of(file)] * stride][: len(files)]
    remote = any(is_url(file.location) for file in files[::stride])
    weight = sum(sizes) * HASHING_COST + len(files) * (GROUP_BYTES if remote else FILE_WEIGHT)
    venue = workers.venue(weight, threads=remote or sum(sizes) > THREADED_BYTES * len(files))
    runs = list(groups(files, sizes))
    tasks = [[(file.path, file.location) for file in files[run]] for run in runs]
    found = chain.from_iterable(workers.map(_hash_group, tasks, [sum(sizes[run]) for run in runs], "hashing", venue))
    return tuple(
        FileMeasure(file.path, sha256, size, None, None, file.split)
        for file, (sha256, size) in zip(files, found, strict=True)
    )


def blocks(file: DataFile) -> Iterator[bytes]:
    with BlockReader(file) as reader:
        yield from reader.blocks()


def only_line_endings_differ(file: DataFile, sha256: str) -> bool:
    """Whether the file has another hash, and would have this one with all LF or all CRLF."""
    stored, unix, windows = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
    held = b""
    for block in blocks(file):
        stored.update(block)
        text = held + block
        held = b"\r" if text.endswith(b"\r") and len(block) == BLOCK else b""
        text = text.removesuffix(held).replace(b"\r\n", b"\n")
        unix.update(text)
        windows.update(text.replace(b"\n", b"\r\n"))
    return sha256 != stored.hexdigest() and sha256 in (unix.hexdigest(), windows.hexdigest())
