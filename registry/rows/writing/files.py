"""Stored rows to files: JSON Lines, plain or compressed, and Parquet."""

import gzip
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from io import RawIOBase
from itertools import islice, pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.model.records.measures import FileMeasure
from registry.rows.selection import Selection
from registry.rows.writing.records import StoredRows
from registry.storage.files import DataFile
from registry.storage.workers import Workers

# More chunks than this are never under way, so that a large cluster cannot outrun the disk and fill the memory.
MOST_CHUNKS = 32
# Gives the function that takes each encoded chunk of one file.
Appender = Callable[[BinaryIO], Any]


@contextmanager
def _appending(stream: BinaryIO) -> Iterator[Callable[[Any], object]]:
    yield stream.write


class Encoding(NamedTuple):
    """`encode` makes a chunk of about `chunk_bytes` of records, on a worker, and `open` takes the chunks of a file.

    `cost` is the time that a byte takes, where parsing a byte of JSON takes 1. With 0, no worker is of any use.
    """

    encode: Callable[[list[bytes]], Any]
    cost: float
    chunk_bytes: int = 4 * MIB
    open: Appender = _appending


def _gzip(lines: list[bytes]) -> bytes:
    return gzip.compress(b"".join(lines), compresslevel=6, mtime=0)


def _zstd(lines: list[bytes]) -> bytes:
    import pyarrow

    frame: bytes = pyarrow.Codec("zstd", 3).compress(b"".join(lines), asbytes=True)
    return frame


# By the end of a file's name. A compressed file has a member for each chunk, so that the workers can compress it.
LINE_ENCODINGS = {"": Encoding(b"".join, 0), "gz": Encoding(_gzip, 30), "zst": Encoding(_zstd, 4)}


class _HashedStream(RawIOBase):
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.sha256, self.size = stream, hashlib.sha256(), 0

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.sha256.update(content)
        self.size += (written := self.stream.write(content))
        return written


class Written(NamedTuple):
    """`record_sizes` has the bytes of each record, before any encoding."""

    file: FileMeasure
    record_sizes: bytes


def write_files(
    records: StoredRows, targets: Sequence[tuple[DataFile, Selection]], encoding: Encoding, workers: Workers
) -> list[Written]:
    """Writes each file with those of the records, in that order. Where chunks end depends on the records alone."""
    sizes = records.places["size"]
    chunks = [_chunks(rows, sizes[rows], encoding.chunk_bytes) for _, rows in targets]
    total = sum(size for own in chunks for _, size in own)
    venue = workers.venue(total * encoding.cost) if encoding.cost else "inline"
    with workers.pool(partial(_encoded, encoding.encode), venue) as pool:
        pool.room = min(pool.room, MOST_CHUNKS)
        encoded = pool.map(((records.taking(rows), size) for own in chunks for rows, size in own), total, "writing")
        return [
            _write(file, islice(encoded, len(own)), encoding) for (file, _), own in zip(targets, chunks, strict=True)
        ]


def _chunks(rows: Selection, sizes: Any, chunk_bytes: int) -> list[tuple[Selection, int]]:
    before = np.append(0, np.cumsum(sizes, dtype=np.int64))
    cuts = [0, *(np.flatnonzero(np.diff(before[:-1] // chunk_bytes)) + 1).tolist(), len(rows)]
    return [(rows[begin:end], int(before[end] - before[begin])) for begin, end in pairwise(cuts)]


def _encoded(encode: Callable[[list[bytes]], Any], records: StoredRows) -> tuple[Any, bytes]:
    found = records.read()
    return encode(found), np.fromiter(map(len, found), np.uint32, len(found)).tobytes()


def _write(file: DataFile, chunks: Iterable[tuple[Any, bytes]], encoding: Encoding) -> Written:
    """A thread writes and hashes one chunk while the next is made."""
    sizes, writing = [], list[Future[object]]()
    try:
        with open(file.location, "xb") as stream:
            hashed: Any = _HashedStream(stream)
            with encoding.open(hashed) as append, ThreadPoolExecutor(1) as thread:
                for chunk, record_sizes in chunks:
                    sizes.append(record_sizes)
                    writing.append(thread.submit(append, chunk))
                    if len(writing) > 2:
                        writing.pop(0).result()
                for last in writing:
                    last.result()
    except OSError as error:
        raise RegistryError(f"cannot be written: {error.strerror or error}", file.path) from error
    return Written(FileMeasure(file.path, hashed.sha256.hexdigest(), hashed.size, split=file.split), b"".join(sizes))
