"""Rows that hold another row's text after it was cleaned, extended or put into a template.

Such rows have other prints, so they are looked for as a benchmark's items are, by their runs of words.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.overlap.methods import Containment
from registry.model.configs import Layout
from registry.model.records.overlap import NEAR
from registry.rows.batch import Batch
from registry.rows.consumer import Consumer
from registry.rows.content import TextPrints, training_values
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection, sweep_selected
from registry.rows.sweep import require_stamped_bytes, result

Shares = NDArray[np.float64]
# These bound the index of the sought texts. The start of a text is enough to know it by.
MOST_TEXTS, MOST_CHARACTERS = 5000, 2000
# Cleaning often changes markup and punctuation, so only the words count.
_MARKUP = re.compile(r"</?[A-Za-z][^<>\n]{0,200}>|&#?\w{1,8};|[^\w\s]")


def _words(batch: Batch, layout: Layout) -> list[str]:
    return [_MARKUP.sub(" ", " ".join(map(str, values))) for values in training_values(batch, layout)]


@frozen
class _Openings(Consumer[list[str]]):
    """The start of each row's training text."""

    layout: Layout

    def visit(self, batch: Batch) -> list[str]:
        return [text[:MOST_CHARACTERS] for text in _words(batch, self.layout)]

    def merge(self, parts: Sequence[tuple[int, list[str]]]) -> list[str]:
        return [text for _, part in parts for text in part]


@lru_cache(maxsize=1)
def _index(texts: tuple[str, ...]) -> Containment:
    return Containment([texts])


@frozen
class _BestShares(Consumer[Shares]):
    texts: tuple[str, ...]
    layout: Layout
    cost = 20

    def visit(self, batch: Batch) -> Shares:
        best = np.zeros(len(self.texts))
        for method, _, pairs in _index(self.texts).blocks(_words(batch, self.layout)):
            if method == "grams":  # A text that is too short to have one may recur by chance.
                np.maximum.at(best, pairs.texts, pairs.figures)
        return best

    def merge(self, parts: Sequence[tuple[int, Shares]]) -> Shares:
        return np.asarray(np.max([part for _, part in parts], axis=0))


def sought_texts(files: FileSet, rows: Selection) -> tuple[str, ...]:
    """Of these rows, or of `MOST_TEXTS` that are spread evenly among them."""
    require_stamped_bytes(files)
    return tuple(sweep_selected(files, rows[:: -(-len(rows) // MOST_TEXTS)], [_Openings(files.layout)])[0])


def best_shares(texts: tuple[str, ...], files: FileSet, rows: Selection) -> Shares:
    """For each text, the largest share of it that one of these rows holds."""
    if not (texts and len(rows)):
        return np.zeros(len(texts))
    return np.asarray(sweep_selected(files, rows, [_BestShares(texts, files.layout)])[0])


def count_copies(texts: tuple[str, ...], shares: Shares, files: FileSet, rest: Selection) -> int:
    """How many of the texts those `shares` show to be copied.

    What the `rest` of the earlier `files` had of a text, such as a template, shows nothing.
    """
    found = shares >= NEAR
    before = best_shares(tuple(compress(texts, found)), files, rest)
    return int(np.count_nonzero(shares[found] - before > NEAR * (1 - before)))


def edited_copies_of(theirs: FileSet, picked: NDArray[np.bool_], ours: FileSet) -> int:
    """At least this many of our rows are one of the picked rows after an edit, or are a piece of one."""
    our_prints, their_prints = (result(files, TextPrints(files.layout)) for files in (ours, theirs))
    if not len(new := np.flatnonzero(~np.isin(our_prints, their_prints))):
        return 0
    rows, rest = np.flatnonzero(picked), np.flatnonzero(~picked)
    whole = sought_texts(theirs, rows)
    if edited := count_copies(whole, best_shares(whole, ours, new), theirs, rest):
        return edited
    pieces = sought_texts(ours, new)
    return count_copies(pieces, best_shares(pieces, theirs, rows), theirs, rest)
