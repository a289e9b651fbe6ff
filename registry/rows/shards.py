"""Token shards: little-endian integers, flat or after a header of NumPy or llm.c."""

import math
import os
import re
import struct
from collections import deque
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from registry.model.configs import Layout, Tokens
from registry.rows.batch import bad_row
from registry.rows.formats.base import OpenFile
from registry.storage.files import ShardIndex
from registry.storage.reader import BLOCK

NPY = b"\x93NUMPY"
_INTEGERS_BY_ROW = re.compile(rb"'descr': *'.[iu](?!.*'fortran_order': *True)")
# The header of llm.c is 256 int32s: a magic number, a version and the number of tokens.
_LLM_C = {struct.pack("<ii", 20240520, 1): "uint16", struct.pack("<ii", 20240801, 7): "uint32"}
_LLM_C_HEADER = struct.Struct("<8si1012x")
_CORRECT = "Correct `rows.tokens.dtype`, or remove it."


class Stated(NamedTuple):
    """What a shard's `source`, which is its header or its index, says of it."""

    source: str
    dtype: np.dtype[Any]
    tokens: int


def are_declared(layout: Layout) -> bool:
    return layout.format == "tokens" or (layout.format is None and bool(layout.tokens and layout.tokens.dtype))


def has_header(head: bytes) -> bool:
    return head[:8] in _LLM_C or (head.startswith(NPY) and _INTEGERS_BY_ROW.search(head[:200]) is not None)


class ShardCounter:
    """A shard's tokens and documents, counted as its `blocks` pass.

    With no index, a document counts in the shard that holds its end token.
    """

    def __init__(self, file: OpenFile) -> None:
        index = file.reader.file.surroundings.shard_index
        self._indexed = index.documents if index else None
        self._end = file.layout.tokens.end if file.layout.tokens and self._indexed is None else None
        self._tokens = self._ends = 0
        self.blocks = map(self._counted, read(file))

    def _counted(self, block: NDArray[Any]) -> NDArray[Any]:
        self._tokens += len(block)
        self._ends += 0 if self._end is None else int(np.count_nonzero(block == self._end))
        return block

    def finish(self) -> tuple[int, int | None]:
        """The tokens and the documents, with the blocks that nobody took."""
        deque(self.blocks, 0)
        return self._tokens, self._indexed if self._end is None else self._ends


def last_tokens(file: OpenFile, most: int) -> NDArray[Any] | None:
    """Without reading the tokens before them. None for a compressed shard, where that cannot be done."""
    if file.compression:
        return None
    stated, stream = _stated(file)
    dtype, start = _dtype(stated, file.layout.tokens or Tokens()), stream.tell()
    tokens = (stream.seek(0, os.SEEK_END) - start) // dtype.itemsize
    stream.seek(start + max(0, tokens - most) * dtype.itemsize)
    return np.frombuffer(stream.read(min(tokens, most) * dtype.itemsize), dtype)


def read(file: OpenFile) -> Iterator[NDArray[Any]]:
    """Every token in order, in blocks that take no notice of where documents end."""
    rule = file.layout.tokens or Tokens()
    stated, stream = _stated(file)
    dtype = _dtype(stated, rule)
    if rule.end is not None and rule.end > np.iinfo(dtype).max:
        raise bad_row(None, f"the end token {rule.end} does not fit in {dtype.name}", "Correct `rows.tokens`.")
    seen = 0
    while block := stream.read(BLOCK):
        if len(block) % dtype.itemsize:
            hint = "Copy or download it again." if stated else "Check `rows.tokens.dtype`."
            raise bad_row(None, f"the shard ends in the middle of a {dtype.name} token", hint)
        tokens = np.frombuffer(block, dtype)
        if not (seen or stated or file.layout.format):
            _refuse_halved(tokens[:4096])
        seen += len(tokens)
        yield tokens
    if stated and stated.tokens != seen:
        message = f"the shard holds {seen:,} tokens, and its {stated.source} says {stated.tokens:,}"
        raise bad_row(None, message, "Copy or download it again.")


def _dtype(stated: Stated | None, rule: Tokens) -> np.dtype[Any]:
    if stated is None and rule.dtype is None:
        hint = "Set `rows.tokens.dtype` to uint16, uint32 or int32."
        raise bad_row(None, "a flat token shard does not say its type", hint)
    if stated is None:
        return np.dtype(rule.dtype).newbyteorder("<")
    # No token is negative, so int32 and uint32 hold the same tokens.
    if stated.dtype.kind not in "iu" or np.dtype(rule.dtype or stated.dtype).itemsize != stated.dtype.itemsize:
        message = f"by its {stated.source}, the shard holds {stated.dtype.name}, not {rule.dtype or 'tokens'}"
        raise bad_row(None, message, _CORRECT)
    return stated.dtype


def _refuse_halved(tokens: NDArray[Any]) -> None:
    """Read by halves, every second half of a wider token is zero, or nearly so in a large vocabulary."""
    if len(tokens) < 128:
        return
    words = tokens[: len(tokens) // 4 * 4].view("<u4")
    if not words[1::2].any() and np.count_nonzero(words >= 16) > 1:
        hint = "Save them as uint32, or in a .npy file. If they are right as they are, set `rows.format: tokens`."
        raise bad_row(None, "every second 4 bytes are zero, as when int64 tokens are read in halves", hint)
    if tokens.itemsize == 2 and tokens[1::2].max() < 4 and tokens[::2].max() >= 16:
        hint = "Set `rows.tokens.dtype` to int32 or uint32. If they are uint16, set `rows.format: tokens`."
        raise bad_row(None, "every second uint16 is below 4, as when 4-byte tokens are read in halves", hint)


def _stated(file: OpenFile) -> tuple[Stated | None, BinaryIO]:
    """With the content from its first token on."""
    if index := file.reader.file.surroundings.shard_index:
        return _by_index(index, file.reader.seek(0, os.SEEK_END)), file.content()
    head = file.content().read(8)
    stream = file.content()
    if head in _LLM_C:
        if len(header := stream.read(_LLM_C_HEADER.size)) < _LLM_C_HEADER.size:
            raise bad_row(None, "the llm.c header is cut off")
        return Stated("header", np.dtype(_LLM_C[head]).newbyteorder("<"), _LLM_C_HEADER.unpack(header)[1]), stream
    return _npy_header(stream) if head.startswith(NPY) else None, stream


def _by_index(index: ShardIndex, size: int) -> Stated:
    if index.damaged:
        raise bad_row(None, f"its index {index.damaged} is cut off or damaged", "Copy or download it again.")
    width = index.width or (4 if size > 2 * index.tokens else 2)
    return Stated("index", np.dtype(index.dtype or f"u{width}").newbyteorder("<"), index.tokens)


def _npy_header(stream: BinaryIO) -> Stated:
    try:
        reader = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_column, dtype = reader(stream)
    except Exception:  # NumPy passes on whatever Python's tokenizer raises.
        raise bad_row(None, "the .npy header is cut off or damaged") from None
    if by_column and len(shape) > 1:
        raise bad_row(None, "the array is stored column by column", "Save it in C order.")
    return Stated("header", dtype, math.prod(shape))
