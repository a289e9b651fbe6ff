"""Equal 128-bit keys, found by sorting. Every result is exact."""

import numpy as np
from numpy.typing import NDArray

from registry.rows.index import Keys
from registry.rows.selection import Selection

UNPAIRED = -1
# Temporary arrays of this many items stay in the processor's cache.
STRIDE = 1 << 16


def partners(old: Keys, new: Keys) -> Selection:
    """For each new key its place among the old, or `UNPAIRED`. The k-th occurrence on one side pairs with the k-th."""
    found = np.full(len(new), UNPAIRED, np.intp)
    if not len(old) or not len(new):
        return found
    # Sorting a key's top bits and its position as one integer is many times faster than argsort.
    low_bits = np.uint64((1 << (len(old) + len(new)).bit_length()) - 1)
    packed = np.concatenate([old[:, 0], new[:, 0]])
    for start in range(0, len(packed), STRIDE):
        part = packed[start : start + STRIDE]
        part &= ~low_bits
        part |= np.arange(start, start + len(part), dtype=np.uint64)
    packed.sort()
    crowded = _pair_neighbours(packed, low_bits, len(old), found)
    del packed
    for start in range(0, len(new), STRIDE):
        part = found[start : start + STRIDE]
        differences = old.take(part, axis=0) ^ new[start : start + STRIDE]
        part[(differences[:, 0] | differences[:, 1]) != 0] = UNPAIRED
    olds, news = crowded[crowded < len(old)], crowded[crowded >= len(old)] - len(old)
    found[news] = UNPAIRED
    if len(olds) and len(news):
        ours, theirs = _pair_groups(old.take(olds, axis=0), new.take(news, axis=0))
        found[news[theirs]] = olds[ours]
    return found


def _pair_neighbours(packed: Keys, low_bits: np.uint64, old_count: int, found: Selection) -> Selection:
    """Pairs an old and a new key with the same top bits. Returns the positions of those that share them with more."""
    crowded = []
    for start in range(0, len(packed), STRIDE):
        part = packed[start : start + STRIDE + 2]
        alike = (part[1:] ^ part[:-1]) <= low_bits
        positions = (part & low_bits).view(np.intp)
        is_new = positions >= old_count
        at = np.flatnonzero(alike & is_new[1:] & ~is_new[:-1])
        found[positions[1:].take(at) - old_count] = positions.take(at)
        at = np.flatnonzero(alike[1:] & alike[:-1])
        crowded += [positions[at], positions[at + 1], positions[at + 2]]
    is_crowded = np.zeros(len(packed), bool)
    for positions in crowded:
        is_crowded[positions] = True
    return np.flatnonzero(is_crowded)


def first_equal(keys: Keys) -> Selection:
    """For each key, the position at which it first occurs."""
    order, first = _grouped(keys[:, 0], keys[:, 1])
    found = np.empty(len(keys), np.intp)
    found[order] = order[first][np.cumsum(first) - 1]
    return found


def first_among(old: Keys, new: Keys) -> Selection:
    """For each new key its first place among the old, or `UNPAIRED`."""
    first = first_equal(np.concatenate([old, new]))[len(old) :]
    return np.where(first < len(old), first, UNPAIRED)


def repeats(keys: Keys) -> Selection:
    """The positions whose key occurred before, in order."""
    halves = np.sort(keys[:, 1])
    if not (halves[1:] == halves[:-1]).any():
        return np.empty(0, np.intp)
    order, first = _grouped(keys[:, 0], keys[:, 1])
    return np.sort(order[~first])


def _grouped(high: Keys, low: Keys) -> tuple[Selection, NDArray[np.bool_]]:
    """A stable order in which equal keys are neighbours, and where in it each group begins."""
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


def _pair_groups(old: Keys, new: Keys) -> tuple[Selection, Selection]:
    """The positions that pair up on each side, however often a key occurs."""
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
