"""Rows whose training texts are nearly the same: Jaccard similarity over word 5-grams.

The sweep keeps a MinHash signature of each row. Signatures only propose pairs. The rows of those pairs are read again
and compared in full, so a pair may be missed, and none is ever below the threshold.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from registry.analysis.minhash.crowds import CROWDED_BANDS, search_by_rare_shingles, widen_search
from registry.analysis.minhash.shortlists import Shortlists, band_keys, buckets, in_crowd, most_misses
from registry.analysis.minhash.sketches import Sketches
from registry.analysis.minhash.store import ShingleStore
from registry.analysis.overlap.arrays import Array
from registry.analysis.pairing import first_equal
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import Request, result, sweep

LOWEST_THRESHOLD = 0.5
SHINGLE_BYTES_IN_MEMORY = 64 * MIB


def near_consumers(layout: Layout) -> list[Consumer[Any]]:
    return [Sketches(layout)]


def near_duplicate_of(files: FileSet, threshold: float, selection: Selection | None = None) -> Selection:
    """For each row, the position of an earlier row that is at least this similar to it, or else its own position.

    With a `selection`, only its rows count, "earlier" is by its order, and the result has an item for each of them.
    Exact copies are near duplicates too. The earlier row may itself be a near duplicate of a yet earlier one.
    """
    if selection is None:
        result(files, Sketches(files.layout))
        selection = np.arange(files.row_count)
    return selection[near_duplicates_among([(files, selection)], threshold)]


def near_duplicates_among(parts: Sequence[tuple[FileSet, Selection]], threshold: float) -> Selection:
    """As `near_duplicate_of`, for the rows of several selections, which are numbered through all of them from zero."""
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise RegistryError(f"the similarity of near duplicates must be from {LOWEST_THRESHOLD} to 1, not {threshold}")
    if not parts:
        return np.empty(0, np.intp)
    sweep(*(Request(files, near_consumers(files.layout)) for files, _ in parts))
    found, distinct, signatures = _without_copies(parts)
    shortlists, crowded_bands = Shortlists(signatures, most_misses(threshold)), np.zeros(len(distinct), np.uint8)
    for keys in band_keys(signatures, threshold):
        rows, ranks = buckets(keys, np.arange(len(distinct)))
        shortlists.offer_neighbours(rows, ranks)
        crowded_bands[rows[in_crowd(ranks)]] += 1
    suspect = crowded_bands >= CROWDED_BANDS
    crowd = np.flatnonzero(suspect)
    for side in shortlists.pairs():
        suspect[side] = True
    with SpooledTemporaryFile(SHINGLE_BYTES_IN_MEMORY) as file:
        store, matches = ShingleStore(file, len(distinct)), np.arange(len(distinct))
        for (files, selection), start in zip(parts, _starts(parts), strict=False):
            rows = np.flatnonzero(suspect & (distinct >= start) & (distinct < start + len(selection)))
            store.read(files, selection[distinct[rows] - start], rows)
        if len(crowd):
            pairs, rare_counts = search_by_rare_shingles(store, crowd)
            _confirm(pairs, store, threshold, matches)
            widen_search(shortlists, band_keys(signatures, threshold), crowd, [rare_counts, store.counts])
        _confirm(shortlists.pairs(), store, threshold, matches)
    found[distinct] = distinct[matches]
    return found


def _starts(parts: Sequence[tuple[FileSet, Selection]]) -> Iterator[int]:
    return accumulate((len(selection) for _, selection in parts), initial=0)


def _without_copies(parts: Sequence[tuple[FileSet, Selection]]) -> tuple[Selection, Selection, Array]:
    """For each row the first with the same shingles; the rows that are such a first; and their signatures."""
    sketched = [(result(files, Sketches(files.layout)), selection) for files, selection in parts]
    digests = np.concatenate([sketches["digest"][selection] for sketches, selection in sketched])
    each = [sketches["signature"][selection] for sketches, selection in sketched]
    signatures = each.pop() if len(each) == 1 else np.concatenate(each)
    own = np.arange(len(digests))
    first = np.where(digests, first_equal(np.column_stack([digests, signatures.view(np.uint64)[:, 0]])), own)
    distinct = np.flatnonzero((first == own) & (digests != 0))
    return first, distinct, signatures[distinct]


def _confirm(pairs: tuple[Array, Array], store: ShingleStore, threshold: float, matches: Selection) -> None:
    """Gives each row that has no match yet the first of its partners that is truly similar enough."""
    for row, earlier in zip(*(side.data for side in pairs), strict=True):
        if matches[row] == row and store.similarity(row, earlier) >= threshold:
            matches[row] = earlier
