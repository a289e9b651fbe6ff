"""Equal 128-bit keys, found by sorting. Every result is exact, and memory is bounded by working in buckets."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Positions = NDArray[np.intp]
BUCKET = 2_500_000
NONE: Positions = np.empty(0, np.intp)


def pairs(old: Keys, new: Keys) -> Iterator[tuple[Positions, Positions]]:
    """Batches of positions that pair up: the k-th occurrence of a key on one side with its k-th on the other."""
    if len(old) and len(new):
        total = len(old) + len(new)
        for (left, left_at), (right, right_at) in zip(_buckets(old, total), _buckets(new, total), strict=True):
            ours, theirs = _pair(left, right)
            yield ours if left_at is None else left_at[ours], theirs if right_at is None else right_at[theirs]


def repeats(keys: Keys) -> Positions:
    """The positions whose key occurred before, in order."""
    halves = np.sort(keys[:, 1])
    if not (halves[1:] == halves[:-1]).any():
        return NONE
    found = []
    for part, at in _buckets(keys, len(keys)):
        order, first = _grouped(part[:, 0], part[:, 1])
        found.append(order[~first] if at is None else at[order[~first]])
    return np.sort(np.concatenate(found))


def _buckets(keys: Keys, total: int) -> Iterator[tuple[Keys, Positions | None]]:
    count = min(total // BUCKET + 1, 256)
    if count == 1:
        yield keys, None
        return
    bucket = (keys[:, 1] % np.uint64(count)).astype(np.uint8)
    for number in range(count):
        at = np.flatnonzero(bucket == number)
        yield keys[at], at


def _grouped(high: Keys, low: Keys) -> tuple[Positions, NDArray[np.bool_]]:
    """A stable order in which equal keys are neighbours, and where in it each group begins."""
    # Sorting a key's top bits and its position as one integer is stable, and many times faster than argsort.
    mask = np.uint64((1 << len(high).bit_length()) - 1)
    packed = high & ~mask
    packed |= np.arange(len(high), dtype=np.uint64)
    packed.sort()
    order = (packed & mask).view(np.intp)
    packed &= ~mask
    first = _changes(high[order]) | _changes(low[order])
    clashes = first & ~_changes(packed)
    if clashes.any():
        mixed = np.flatnonzero(np.isin(packed, packed[clashes]))
        rows = order[mixed]
        order[mixed] = rows = rows[np.lexsort((low[rows], high[rows]))]
        first[mixed] = _changes(high[rows]) | _changes(low[rows])
    return order, first


def _changes(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes


def _pair(old: Keys, new: Keys) -> tuple[Positions, Positions]:
    order, first = _grouped(np.concatenate([old[:, 0], new[:, 0]]), np.concatenate([old[:, 1], new[:, 1]]))
    # In each group the old rows come first, so a group that holds both sides is two runs.
    runs = np.flatnonzero(first | _changes(order >= len(old)))
    second = np.flatnonzero(~first[runs])
    ours, theirs = runs[second - 1], runs[second]
    sizes = np.minimum(theirs - ours, np.append(runs, len(order))[second + 1] - theirs)
    if (sizes > 1).any():
        step = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        ours, theirs = np.repeat(ours, sizes) + step, np.repeat(theirs, sizes) + step
    return order[ours], order[theirs] - len(old)
