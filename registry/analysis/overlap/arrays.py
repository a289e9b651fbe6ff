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


def _packed(left: Array, right: Array) -> Array:
    packed = np.empty((len(left), 2), "<u4")
    packed[:, 0], packed[:, 1] = right, left
    whole = packed.view("<u8").ravel()
    whole.sort()
    return whole


def distinct_pairs(left: Array, right: Array) -> tuple[Array, Array]:
    """In order. Both sides fit in 32 bits."""
    packed = _packed(left, right)
    halves = packed[firsts(packed)].view("<i4")
    return halves[1::2], halves[::2]


def count_pairs(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs in order, and how often each occurs."""
    packed = _packed(left, right)
    at = np.flatnonzero(firsts(packed))
    distinct = packed[at]
    return (distinct >> 32).view(np.int64), (distinct & 0xFFFFFFFF).view(np.int64), np.diff(at, append=len(packed))
