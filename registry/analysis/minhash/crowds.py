"""A second search, among rows that have so much in common that their buckets are crowded, as a template makes them.

Two such rows are near duplicates because they share rare shingles too, or because they have little besides the common.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from registry.analysis.minhash.shingles import Shingles, mixed
from registry.analysis.minhash.shortlists import WINDOW, Shortlists, buckets
from registry.analysis.minhash.sketches import min_hashes
from registry.analysis.minhash.store import ShingleStore
from registry.analysis.overlap.arrays import Array, firsts

# A row with fewer crowded buckets than this meets its near duplicates in the others.
CROWDED_BANDS = 2
RARE_HASHES = 32
SAMPLED_SHINGLES = 1 << 22


def search_by_rare_shingles(store: ShingleStore, crowd: Array) -> tuple[tuple[Array, Array], Array]:
    """Pairs of a row and an earlier one that share rare shingles, and how many rare shingles each row has."""
    common = _common(store, crowd)
    signatures, rare_counts = np.empty((len(crowd), RARE_HASHES), np.uint32), np.zeros_like(store.counts)
    done = 0
    for rows, shingles in store.blocks(crowd):
        rare = ~common.take(_cells(shingles.hashes, common))
        rare_counts[rows] = np.add.reduceat(rare, shingles.starts)
        signatures[done : done + len(rows)] = min_hashes(
            Shingles(shingles.hashes[rare], rare_counts[rows]), RARE_HASHES
        )
        done += len(rows)
    shortlists, filled = Shortlists(signatures, RARE_HASHES), np.flatnonzero(rare_counts[crowd])
    for column in signatures.T:
        shortlists.offer_neighbours(*buckets(column[filled], filled))
    later, earlier = shortlists.pairs()
    return (crowd[later], crowd[earlier]), rare_counts


def _common(store: ShingleStore, crowd: Array) -> Array:
    """A table that marks the shingles that would crowd a bucket, as far as a sample of the rows shows."""
    share = min(1, SAMPLED_SHINGLES / store.counts[crowd].sum())
    sampled = crowd[np.sort(np.argsort(mixed(crowd.astype(np.uint64)))[: int(len(crowd) * share) + 1])]
    hashes = np.concatenate([shingles.hashes for _, shingles in store.blocks(sampled)])
    hashes.sort()
    others = max(2, int((WINDOW + 1) * share))
    repeated = hashes[others:][hashes[others:] == hashes[:-others]]
    repeated = repeated[firsts(repeated)]
    # In a table this sparse, few rare shingles share a common one's cell.
    common = np.zeros(64 << len(repeated).bit_length(), bool)
    common[_cells(repeated, common)] = True
    return common


def _cells(hashes: Array, table: Array) -> Array:
    return hashes.view(np.int64) & (len(table) - 1)


def widen_search(shortlists: Shortlists, bands: Iterable[Array], crowd: Array, sizes: Sequence[Array]) -> None:
    """Offers each row its neighbours in the smaller buckets that two bands make, and its buckets' smallest rows.

    `bands` has the keys of all rows, and `sizes` some measures of them.
    """
    for keys, next_keys in pairwise(keys[crowd] for keys in bands):
        shortlists.offer_neighbours(*buckets(mixed(keys.copy()) ^ next_keys, crowd))
        rows, ranks = buckets(keys, crowd)
        at = np.flatnonzero(ranks > WINDOW)
        for size in sizes:
            # Each bucket's scores lie below those of the last, so that one running minimum serves them all.
            scores = size[rows] - (np.cumsum(ranks == 0) << 32)
            smallest_so_far = np.flatnonzero(firsts(np.minimum.accumulate(scores)))
            shortlists.offer(rows[at], rows[smallest_so_far[np.searchsorted(smallest_so_far, at) - 1]])
