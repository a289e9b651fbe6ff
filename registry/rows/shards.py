"""Token shards: flat little-endian integers, or a NumPy array of them."""

import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from registry.model.configs import Layout, Tokens
from registry.rows.batch import bad_row
from registry.rows.formats.base import OpenFile
from registry.storage.reader import BLOCK

NPY = b"\x93NUMPY"
_INTEGERS_BY_ROW = re.compile(rb"'descr': *'.[iu](?!.*'fortran_order': *True)")


def are_declared(layout: Layout) -> bool:
    return layout.format == "tokens" or (layout.format is None and bool(layout.tokens and layout.tokens.dtype))


def is_integer_array(head: bytes) -> bool:
    return head.startswith(NPY) and _INTEGERS_BY_ROW.search(head[:200]) is not None


def count(file: OpenFile) -> tuple[int, int | None]:
    """The tokens and, if the layout has an end token, the documents. One counts in the shard where it ends."""
    end = file.layout.tokens.end if file.layout.tokens else None
    tokens = ends = 0
    for block in read(file):
        tokens += len(block)
        ends += 0 if end is None else int(np.count_nonzero(block == end))
    return tokens, None if end is None else ends


def read(file: OpenFile) -> Iterator[NDArray[Any]]:
    """Every token in order, in blocks that take no notice of where documents end."""
    is_npy = file.content().read(len(NPY)) == NPY
    stream, rule = file.content(), file.layout.tokens or Tokens()
    dtype, stated = _header(stream, rule) if is_npy else (_flat(rule), None)
    if rule.end is not None and rule.end > np.iinfo(dtype).max:
        raise bad_row(None, f"the end token {rule.end} does not fit in {dtype.name}", "Correct `rows.tokens`.")
    seen = 0
    while block := stream.read(BLOCK):
        if len(block) % dtype.itemsize:
            raise bad_row(None, f"the shard ends in the middle of a {dtype.name} token", "Check `rows.tokens.dtype`.")
        seen += len(block) // dtype.itemsize
        yield np.frombuffer(block, dtype)
    if stated not in (None, seen):
        raise bad_row(None, f"the shard holds {seen:,} tokens, and its header says {stated:,}")


def _flat(rule: Tokens) -> np.dtype[Any]:
    if rule.dtype is None:
        raise bad_row(None, "a flat token shard does not say its type", "Set `rows.tokens.dtype` to uint16 or uint32.")
    return np.dtype(rule.dtype).newbyteorder("<")


def _header(stream: BinaryIO, rule: Tokens) -> tuple[np.dtype[Any], int]:
    try:
        reader = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, by_column, dtype = reader(stream)
    except Exception:  # NumPy passes on whatever Python's tokenizer raises.
        raise bad_row(None, "the .npy header is cut off or damaged") from None
    if dtype.kind not in "iu" or rule.dtype not in (None, dtype.name):
        raise bad_row(None, f"the array holds {dtype.name}, not {rule.dtype or 'tokens'}", "Correct `rows.tokens`.")
    if by_column and len(shape) > 1:
        raise bad_row(None, "the array is stored column by column", "Save it in C order.")
    return dtype, math.prod(shape)
