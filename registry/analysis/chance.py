"""Chance that is the same everywhere: a keyed hash of each row, in place of a library's generator.

Stamped versions are rebuilt with these functions, so what they return must never change.
"""

from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.pairing import repeats
from registry.rows.index import Keys
from registry.rows.selection import Selection

Draws = NDArray[np.uint64]


def _mixed(values: Draws) -> Draws:
    """The finaliser of SplitMix64, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values


def draws(salt: str, *columns: NDArray[Any]) -> Draws:
    """A number for each item, from the salt and from the item's value in each column."""
    found = np.full(len(columns[0]), int.from_bytes(sha256(salt.encode()).digest()[:8]), np.uint64)
    for column in columns:
        found ^= column.astype(np.uint64, copy=False)
        _mixed(found)
    return found


def drawn_order(salt: str, keys: Keys) -> Selection:
    """The keys' positions in a random order. Copies of a key draw apart, each by how many came before it."""
    copy_number, copies = np.zeros(len(keys), np.uint64), repeats(keys)
    if len(copies):
        copies = copies[np.lexsort((keys[copies, 1], keys[copies, 0]))]
        first = np.append(True, (keys[copies[1:]] != keys[copies[:-1]]).any(axis=1))
        copy_number[copies] = 1 + np.arange(len(copies)) - np.flatnonzero(first)[np.cumsum(first) - 1]
    # A draw's top bits and its position sort as one integer, which is many times faster than a stable argsort.
    drawn = draws(salt, keys[:, 0], keys[:, 1], copy_number)
    low_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    packed = np.sort(drawn & ~low_bits | np.arange(len(keys), dtype=np.uint64))
    order: Selection = (packed & low_bits).astype(np.intp)
    if len(tied := np.flatnonzero((packed[1:] ^ packed[:-1]) <= low_bits)):
        tied = np.union1d(tied, tied + 1)
        order[tied] = order[tied][np.argsort(drawn[order[tied]], kind="stable")]
    return order


def numpy_order(ids: NDArray[Any], seed: int) -> Selection:
    """The ids' positions in the order of a published recipe: numpy's permutation of the ids once they are sorted."""
    by_id = np.array(sorted(range(len(ids)), key=ids.tolist().__getitem__), np.intp)
    return by_id[np.random.default_rng(seed).permutation(len(ids))]


def rows_to_reach(tokens: NDArray[Any], budget: int) -> int:
    """The length of the shortest run of first rows that has this many tokens. More than all, if they fall short."""
    return int(np.searchsorted(np.cumsum(tokens), budget)) + 1
