"""The few array idioms that the scan is written in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class GrowingArray:
    """Unsigned numbers in the narrowest type that holds them. Joining parts at the end would take twice the memory."""

    def __init__(self) -> None:
        self._bytes, self._type = bytearray(), np.dtype(np.uint8)

    def extend(self, values: Array) -> None:
        if (wider := np.min_scalar_type(values.max(initial=0))).itemsize > self._type.itemsize:
            self._bytes, self._type = bytearray(self.array().astype(wider).data), wider
        self._bytes.extend(values.astype(self._type, copy=False).data)

    def array(self) -> Array:
        return np.frombuffer(self._bytes, self._type)


def look_up(table: Array, at: Array) -> Array:
    """`table[at]`, but faster, since an index that is out of range wraps around and nothing is raised."""
    found: Array = table.take(at, mode="wrap")
    return found


def spread(starts: Array, lengths: Array) -> Array:
    """The ranges `start, ..., start + length - 1`, one after another."""
    ranges: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    ranges += np.arange(len(ranges))
    return ranges


def gather_ranges(values: Array, starts: Array, lengths: Array) -> Array:
    """`values[spread(starts, lengths)]`. Ranges that are few and long are copied whole, which is much faster."""
    if not 0 < 256 * len(starts) < lengths.sum():
        return look_up(values, spread(starts, lengths))
    return np.concatenate(
        [values[start:end] for start, end in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)]
    )


def windows_at(values: Array, starts: Array, width: int) -> Array:
    """A matrix whose rows are the `width` values from each start. Each row is copied at once, as one element."""
    rows = np.ndarray(len(values) - width + 1, f"V{width * values.itemsize}", values, strides=values.strides)
    return rows[starts].view(values.dtype).reshape(-1, width)


def firsts(ordered: Array) -> Array:
    """A mask of the first element of each run of equal ones."""
    mask = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=mask[1:])
    return mask


def gaps(ascending: Array, end: int) -> Array:
    """The distance from each element to the next, and from the last to `end`."""
    distances: Array = np.concatenate([ascending[1:], [end]]) - ascending
    return distances


def range_of(bounds: Array, at: Array) -> Array:
    """For each place, the number `n` for which `bounds[n] <= place < bounds[n + 1]`."""
    numbers: Array = bounds.searchsorted(at, "right") - 1
    return numbers


def _sorted_pairs(left: Array, right: Array) -> Array:
    packed = np.empty((len(left), 2), "<u4")
    packed[:, 0], packed[:, 1] = right, left
    whole = packed.view("<u8").ravel()
    whole.sort()
    return whole


def distinct_pairs(left: Array, right: Array) -> tuple[Array, Array]:
    """The distinct pairs `(left[n], right[n])`, sorted. Both sides must fit in 32 bits."""
    packed = _sorted_pairs(left, right)
    halves = packed[firsts(packed)].view("<i4")
    return halves[1::2], halves[::2]


def count_pairs(left: Array, right: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs, sorted, and how often each occurs."""
    packed = _sorted_pairs(left, right)
    at = np.flatnonzero(firsts(packed))
    distinct = packed[at]
    return (distinct >> 32).view(np.int64), (distinct & 0xFFFFFFFF).view(np.int64), gaps(at, len(packed))
