"""Turns away, by hashes alone, nearly every place in a row at which no sought phrase begins."""

from collections.abc import Iterable

import numpy as np

from registry.analysis.overlap.arrays import Array

_ABSENT = 255


class Sieve:
    """A Bloom filter for about `size` hashes: it passes every one that it was given, and under 1% of the others.

    Its first level is a bitmap. Its second also keeps the fewest phrases that a text with the hash needs in a row.
    """

    def __init__(self, size: int, hashes_and_needs: Iterable[tuple[Array, Array | int]]):
        # Up to 128 bits for a hash while the bitmap is small enough to stay in the processor's cache, and then fewer.
        order = max(size.bit_length(), 12)
        bits, slots = min(order + 6, max(order + 4, 22), 27), min(order + 2, 25)
        self.bit_shift, self.byte_shift = 32 - bits, 32 - slots
        self.bitmap, self.needs = np.zeros(1 << bits - 3, np.uint8), np.full(1 << slots, _ABSENT, np.uint8)
        for hashes, needs in hashes_and_needs:
            self._mark(self._bits(hashes))
            np.minimum.at(self.needs, self._bytes(hashes), np.minimum(needs, _ABSENT - 1).astype(np.uint8))

    def passing(self, hashes: Array) -> tuple[Array, Array]:
        """The positions of the hashes that pass, and for each a lower bound on what its texts need."""
        bits = self._bits(hashes)
        at = np.flatnonzero((self.bitmap.take(bits >> 3) >> (bits.astype(np.uint8) & 7) & 1).view(bool))
        needs = self.needs.take(self._bytes(hashes.take(at)))
        passed = np.flatnonzero(needs < _ABSENT)
        return at[passed], needs[passed]

    def _mark(self, bits: Array) -> None:
        """Of several writes to one byte only the last stays, so the others are made again."""
        while len(bits):
            at, masks = (bits >> 3).astype(int), 1 << (bits.astype(np.uint8) & 7)
            self.bitmap[at] |= masks
            bits = bits[self.bitmap[at] & masks == 0]

    def _bits(self, hashes: Array) -> Array:
        slots: Array = hashes * 0x9E3779B1 >> self.bit_shift
        return slots

    def _bytes(self, hashes: Array) -> Array:
        slots: Array = hashes * 0x7FEB352D >> self.byte_shift
        return slots
