"""What the sweep keeps of each row's shingles."""

import numpy as np
from attrs import field, frozen

from registry.analysis.minhash.shingles import Shingles, mixed, shingles_of
from registry.analysis.overlap.arrays import Array
from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.content import content_layout

HASHES = 128
# Multiplying by an odd number permutes the 32-bit numbers.
_FACTORS = mixed(np.arange(1, HASHES + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)


@frozen
class Sketches(ArrayConsumer):
    """Each row's `digest`, and its `signature`, which is one byte of each of its MinHashes.

    Two signatures agree in about the share of places that is the rows' similarity.
    """

    layout: Layout = field(converter=content_layout)
    dtype = np.dtype([("digest", "<u8"), ("signature", "u1", HASHES)])
    cost = 8

    def visit(self, batch: Batch) -> Array:
        shingles = shingles_of(batch.values, self.layout)
        sketches = np.empty(len(batch), self.dtype)
        sketches["digest"] = digests(shingles)
        sketches["signature"] = min_hashes(shingles, HASHES) * _FACTORS >> np.uint32(24)
        return sketches


def digests(shingles: Shingles) -> Array:
    """Equal for rows with the same shingles, as often each. Zero for a row that has none."""
    found, filled = np.zeros(len(shingles.counts), np.uint64), shingles.counts > 0
    found[filled] = np.add.reduceat(shingles.hashes, shingles.starts[filled]) | np.uint64(1)
    return found


def min_hashes(shingles: Shingles, number: int) -> Array:
    """For each row, its least shingle under each of that many permutations. Zeros for a row that has none."""
    filled = shingles.counts > 0
    halves, starts = shingles.hashes.astype(np.uint32), shingles.starts[filled]
    permuted, least = np.empty_like(halves), np.empty((number, len(starts)), np.uint32)
    for factor, into in zip(_FACTORS, least, strict=False):
        np.minimum.reduceat(np.multiply(halves, factor, out=permuted), starts, out=into)
    found = np.zeros((len(filled), number), np.uint32)
    found[filled] = least.T
    return found
