"""Token shards: flat little-endian integers, or a NumPy array of them."""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from registry.data.formats.batch import BadRow
from registry.model.configs import Tokens
from registry.storage.reader import BLOCK


def read(stream: BinaryIO, is_npy: bool, rule: Tokens) -> Iterator[NDArray[Any]]:
    dtype, stated = _header(stream, rule) if is_npy else (_flat(rule), None)
    if rule.end is not None and rule.end > np.iinfo(dtype).max:
        raise BadRow(None, f"the end token {rule.end} does not fit in {dtype.name}", "Correct `rows.tokens`.")
    seen = 0
    while block := stream.read(BLOCK):
        if len(block) % dtype.itemsize:
            raise BadRow(None, f"the shard ends in the middle of a {dtype.name} token", "Check `rows.tokens.dtype`.")
        seen += len(block) // dtype.itemsize
        yield np.frombuffer(block, dtype)
    if stated not in (None, seen):
        raise BadRow(None, f"the shard holds {seen:,} tokens, and its header says {stated:,}")


def _flat(rule: Tokens) -> np.dtype[Any]:
    if rule.dtype is None:
        raise BadRow(None, "a flat token shard does not say its type", "Set `rows.tokens.dtype` to uint16 or uint32.")
    return np.dtype(rule.dtype).newbyteorder("<")


def _header(stream: BinaryIO, rule: Tokens) -> tuple[np.dtype[Any], int]:
    try:
        reader = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_column, dtype = reader(stream)
    except Exception:  # NumPy passes on whatever Python's tokenizer raises.
        raise BadRow(None, "the .npy header is cut off or damaged") from None
    if dtype.kind not in "iu" or rule.dtype not in (None, dtype.name):
        raise BadRow(None, f"the array holds {dtype.name}, not {rule.dtype or 'tokens'}", "Correct `rows.tokens`.")
    if by_column and len(shape) > 1:
        raise BadRow(None, "the array is stored column by column", "Save it in C order.")
    return dtype, math.prod(shape)
