"""For each row, the few earlier rows that are worth comparing it with. The work is linear in the rows.

A band is some places of a signature, and a bucket is the rows that agree in all of one band. A row is held against the
rows just before it in each of its buckets, and its shortlist keeps those whose whole signatures are most like its own.
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from registry.analysis.minhash.shingles import mixed
from registry.analysis.minhash.sketches import HASHES
from registry.analysis.overlap.arrays import Array, firsts

# How many rows before it in a bucket a row is held against. A bucket with more rows than can all meet is crowded.
WINDOW = 8
SHORTLIST = 4
# The share of the pairs exactly at the threshold that may have no bucket in common.
MISSED = 0.005
# Temporary arrays for this many rows stay in the processor's cache.
STRIDE = 2048
_NOBODY = np.uint64((1 << 64) - 1)
_ROW_BITS = 48


class Shortlists:
    """The earlier rows whose signatures differ least from each row's, in at most `most_misses` places."""

    def __init__(self, signatures: Array, most_misses: int) -> None:
        self._signatures, self._most_misses = signatures, most_misses
        # An entry is the number of places that differ and then the earlier row, so that the best sorts first.
        self._entries = np.full((len(signatures), SHORTLIST), _NOBODY)

    def offer(self, rows: Array, earlier: Array) -> None:
        """Each of the rows, which are distinct, with one earlier row."""
        for start in range(0, len(rows), STRIDE):
            ours, theirs = rows[start : start + STRIDE], earlier[start : start + STRIDE]
            differ = self._signatures.take(ours, axis=0) != self._signatures.take(theirs, axis=0)
            misses = np.bitwise_count(np.packbits(differ).view(np.uint32).reshape(len(ours), -1).T).sum(axis=0)
            offered = misses.astype(np.uint64) << np.uint64(_ROW_BITS) | theirs.astype(np.uint64)
            better = (misses <= self._most_misses) & (offered < self._entries[ours, -1])
            ours, offered = ours[better], offered[better]
            held = self._entries[ours]
            new = (held != offered[:, None]).all(axis=1)
            held[new, -1] = offered[new]
            self._entries[ours] = np.sort(held, axis=1)

    def offer_neighbours(self, rows: Array, ranks: Array) -> None:
        """Offers each row those just before it in its bucket. The arguments are what `buckets` gives."""
        for step in range(1, WINDOW + 1):
            at = np.flatnonzero(ranks >= step)
            self.offer(rows[at], rows[at - step])

    def pairs(self) -> tuple[Array, Array]:
        """Rows, each with an earlier one. A row's likeliest comes first."""
        rows, places = np.nonzero(self._entries != _NOBODY)
        return rows, (self._entries[rows, places] & np.uint64((1 << _ROW_BITS) - 1)).astype(np.intp)


def most_misses(threshold: float) -> int:
    """In how many places two signatures may differ: three standard deviations more than at the threshold."""
    return int(HASHES * (1 - threshold) + 3 * sqrt(HASHES * threshold * (1 - threshold)))


def band_keys(signatures: Array, threshold: float) -> Iterator[Array]:
    """For each band, a key for each row. The bands are as wide as the threshold allows, up to a key's eight bytes."""
    width = max(width for width in range(1, 9) if (1 - threshold**width) ** (HASHES // width) <= MISSED)
    for start in range(0, HASHES - width + 1, width):
        eight = min(start, HASHES - 8)
        keys = signatures[:, eight : eight + 8].view("<u8")[:, 0] >> np.uint64(8 * (start - eight))
        yield keys & np.uint64((1 << 8 * width) - 1)


def buckets(keys: Array, rows: Array) -> tuple[Array, Array]:
    """Those of the rows that share their key, bucket by bucket and in order, and each one's rank in its bucket."""
    low = np.uint64((1 << int(rows.max(initial=0)).bit_length()) - 1)
    packed = mixed(keys.astype(np.uint64)) & ~low | rows.astype(np.uint64)
    packed.sort()
    first = firsts(packed & ~low)
    shared = ~(first & np.roll(first, -1))
    packed, first = packed[shared], first[shared]
    return (packed & low).astype(np.intp), np.arange(len(first)) - np.flatnonzero(first)[np.cumsum(first) - 1]


def in_crowd(ranks: Array) -> Array:
    """Which rows are in a crowded bucket."""
    sizes = np.diff(np.flatnonzero(ranks == 0), append=len(ranks))
    return np.repeat(sizes > WINDOW + 1, sizes)
