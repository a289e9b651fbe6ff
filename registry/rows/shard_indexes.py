"""The files that describe a token shard: Megatron's `.idx`, and datatrove's `.ds.index` and `.ds.metadata`."""

import os
import struct
from collections.abc import Callable, Mapping
from io import BufferedReader

import numpy as np
from numpy.typing import NDArray

from registry.model.errors import RegistryError, Unavailable
from registry.storage.files import DataFile, ShardIndex
from registry.storage.reader import BlockReader, retried

SHARD_NAMES = (".bin", ".ds")
_MEGATRON = b"MMIDIDX\0\0"
# The version, the code of the type, the number of sequences, and one more than the number of documents.
_MEGATRON_HEADER = struct.Struct("<QBQQ")
_MEGATRON_TYPES = {1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 8: "uint16"}
Reader = Callable[[BufferedReader], ShardIndex | None]


def paths_beside(shard: str) -> list[str]:
    """The paths that a shard's own files have. The `.loss` of datatrove is a mask, with one byte for each token."""
    if shard.endswith(".bin"):
        return [f"{shard.removesuffix('.bin')}.idx"]
    return [f"{shard}.index", f"{shard}.metadata", f"{shard}.loss"]


def index_of(shard: DataFile, listed: Mapping[str, DataFile]) -> ShardIndex | None:
    """An index counts whether or not it is listed, as it does for the trainer."""
    if shard.path.endswith(".bin"):
        return _read(shard, 0, _megatron, listed)
    ends, about = _read(shard, 0, _document_ends, listed), _read(shard, 1, _metadata, listed)
    return ends._replace(width=about.width) if ends and about else ends or about


def file_of_ends(shard: DataFile, listed: Mapping[str, DataFile]) -> DataFile | None:
    """The index that says where each of the shard's documents ends, if it has one."""
    index = shard.surroundings.shard_index
    return _beside(shard, 0, listed) if index and index.documents is not None else None


def document_ends(index: bytes) -> NDArray[np.int64]:
    """In ascending order, the number of tokens up to the end of each document."""
    if not index.startswith(_MEGATRON):
        return np.unique(np.frombuffer(index, "<i8"))
    _, _, sequences, marks = _MEGATRON_HEADER.unpack_from(index, len(_MEGATRON))
    start = len(_MEGATRON) + _MEGATRON_HEADER.size
    ends = np.append(0, np.cumsum(np.frombuffer(index, "<i4", sequences, start), dtype=np.int64))
    firsts = np.frombuffer(index, "<i8", marks, start + 12 * sequences)
    return np.unique(ends.take(firsts, mode="clip") if marks > 1 else ends)


def _beside(shard: DataFile, which: int, listed: Mapping[str, DataFile]) -> DataFile:
    path = paths_beside(shard.path)[which]
    return listed.get(path) or DataFile(path, paths_beside(shard.location)[which])


def _read(shard: DataFile, which: int, read: Reader, listed: Mapping[str, DataFile]) -> ShardIndex | None:
    def contents(file: DataFile) -> ShardIndex | None:
        with BlockReader(file) as reader:
            return read(BufferedReader(reader))

    path = paths_beside(shard.path)[which]
    if path not in listed and not shard.location.endswith(shard.path.rpartition("/")[2]):
        return None  # A URL's query is for that file alone.
    try:
        return retried(contents, _beside(shard, which, listed))
    except (struct.error, LookupError, ValueError):
        return ShardIndex(damaged=path.rpartition("/")[2])
    except RegistryError as error:
        # Some servers forbid a file that is not there.
        if isinstance(error, Unavailable) or (path not in listed and "://" in path):
            return None
        raise


def _number(stream: BufferedReader, at: int, code: str) -> int:
    if not 0 <= at < stream.seek(0, os.SEEK_END):
        raise ValueError
    stream.seek(at)
    number: int = struct.unpack(code, stream.read(struct.calcsize(code)))[0]
    return number


def _megatron(stream: BufferedReader) -> ShardIndex | None:
    """After the header come each sequence's length, then each one's offset in bytes, then the documents."""
    if stream.read(len(_MEGATRON)) != _MEGATRON:
        return None
    _, code, sequences, marks = _MEGATRON_HEADER.unpack(stream.read(_MEGATRON_HEADER.size))
    dtype, start, tokens = np.dtype(_MEGATRON_TYPES[code]), stream.tell(), 0
    if sequences:
        last_length = _number(stream, start + 4 * sequences - 4, "<i")
        tokens = _number(stream, start + 12 * sequences - 8, "<q") // dtype.itemsize + last_length
    if stream.seek(0, os.SEEK_END) < start + 12 * sequences + 8 * marks:
        raise ValueError
    return ShardIndex(tokens, marks - 1 if marks > 1 else sequences, dtype.name, dtype.itemsize)


def _document_ends(stream: BufferedReader) -> ShardIndex:
    documents, rest = divmod(stream.seek(0, os.SEEK_END), 8)
    if rest:
        raise ValueError
    return ShardIndex(_number(stream, 8 * documents - 8, "<Q") if documents else 0, documents)


def _metadata(stream: BufferedReader) -> ShardIndex:
    """`TOKENIZER|WIDTH` on one line, and the number of tokens on the next. Early versions wrote no width."""
    tokenizer, tokens = stream.readline(4096).strip(), int(stream.readline(4096))
    return ShardIndex(tokens, width={b"|2": 2, b"|4": 4}.get(tokenizer[-2:]))
