"""The few array idioms that the scan is written in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spread(starts: Array, lengths: Array) -> Array:
    """The ranges `start, ..., start + length - 1`, one after another."""
    ranges: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    ranges += np.arange(len(ranges))
    return ranges


def firsts(ordered: Array) -> Array:
    """A mask of the first element of each run of equal ones."""
    mask = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=mask[1:])
    return mask


def count_pairs(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs in order, and how often each occurs. Both sides are below 2**32."""
    packed = np.sort(left.astype(np.uint64) << 32 | right.astype(np.uint64))
    at = np.flatnonzero(firsts(packed))
    distinct = packed[at]
    return (distinct >> 32).view(np.int64), (distinct & 0xFFFFFFFF).view(np.int64), np.diff(at, append=len(packed))
