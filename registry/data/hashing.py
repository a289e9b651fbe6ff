"""sha256 over every stored byte."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial

from registry.data.formats.detect import is_opaque
from registry.model.configs import Layout
from registry.model.records.measures import FileMeasure
from registry.storage.files import DataFile
from registry.storage.reader import BLOCK, Seals, Stored, retried, size_of
from registry.storage.remote import is_url
from registry.storage.workers import Workers

HASHING_COST = 0.15
THREADED_BYTES = 128 * 1024
MOST_SIZED = 4096


def blocks(file: DataFile) -> Iterator[bytes]:
    with Stored(file) as stored:
        number = 0
        while len(block := stored.block(number)) == BLOCK:
            yield block
            number += 1
        yield block


def _hash(file: DataFile, sealed: bool | Layout) -> tuple[str, int, Seals | None]:
    seals: Seals | None = {} if sealed else None
    with Stored(file, seals, hashed=True) as stored:
        if isinstance(sealed, Layout) and is_opaque(stored, sealed):
            seals = None
        return (*stored.finish(), seals)


def hash_file(sealed: bool | Layout, names: tuple[str, str]) -> tuple[str, int, Seals | None]:
    return retried(_hash, DataFile(*names), sealed)


def digests(
    files: Sequence[DataFile], workers: Workers, *, sealed: bool | Layout
) -> Iterator[tuple[str, int, Seals | None]]:
    """Each file's sha256 and size, and if asked the seals of the blocks that were hashed.

    A layout asks for the seals of all files but those that are opaque under it.
    """
    # Sizes only plan the work, so among very many files one stands for its neighbours.
    stride = len(files) // MOST_SIZED + 1
    sizes = [size for file in files[::stride] for size in [size_of(file)] * stride][: len(files)]
    # With small files the time goes to the interpreter, which threads would only queue for.
    threads = sum(sizes) > THREADED_BYTES * len(files) or any(is_url(file.location) for file in files)
    tasks = [(file.path, file.location) for file in files]
    return workers.map(partial(hash_file, sealed), tasks, sizes, "hashing", cost=HASHING_COST, threads=threads)


def expect_files(number: int, workers: Workers) -> None:
    """Listing very many files and reading their record takes about as long as workers take to start."""
    workers.expect(hash_file, number)


def hash_files(files: Sequence[DataFile], workers: Workers) -> tuple[FileMeasure, ...]:
    found = zip(files, digests(files, workers, sealed=False), strict=True)
    return tuple(FileMeasure(file.path, sha256, size, None, None, file.split) for file, (sha256, size, _) in found)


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
