"""How many distinct phrases each row shares with each text.

When thousands of rows and thousands of texts hold one passage, there are too many pairs to list. So phrases that
many texts hold are counted once for all the rows that hold the same ones, and only the rest are counted by pair.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from registry.analysis.overlap.arrays import Array, count_pairs, firsts, spread
from registry.analysis.overlap.phrases import PhraseIndex

RARE_TEXTS = 16


class ScoredPairs(NamedTuple):
    """Rows, texts and a figure for each text. If `crossed`, every row goes with every text; else they go in step.

    A pair stands in one of these once. It may stand in others too, and then its highest figure is the true one.
    """

    rows: Array
    texts: Array
    figures: Array
    crossed: bool = False


class Postings:
    """Turns the phrases that rows hold into counts for texts. A text needs the share `least` of its phrases."""

    def __init__(self, index: PhraseIndex, least: float):
        self.index = index
        above, below = Fraction(least).limit_denominator().as_integer_ratio()
        self.needed = np.maximum(-(-index.sizes * above // below), 1).astype(np.int32)
        # Common phrases that the same texts hold are counted as one, under the number of the first that was met.
        self._stand_ins: dict[int, int] = {}
        self._by_holders: dict[bytes, int] = {}
        self._holders: dict[int, Array] = {}

    def shared(self, rows: Array, phrases: Array) -> Iterator[ScoredPairs]:
        """From sorted, distinct (row, phrase) pairs, the counts that reach what each text needs."""
        lengths = self.index.holder_counts(phrases)
        common = lengths > RARE_TEXTS
        distinct, which = np.unique(phrases[common], return_inverse=True)
        stand_ins = np.array([self._stand_in(phrase) for phrase in distinct.tolist()], int)[which]
        holders = self.index.holders(spread(phrases[~common], lengths[~common]))
        pair_rows, texts, counts = count_pairs(np.repeat(rows[~common], lengths[~common]), holders)
        for members, floor in self._by_kind_of_row(*count_pairs(rows[common], stand_ins)):
            reached = np.flatnonzero(floor >= self.needed)
            if len(reached):
                yield ScoredPairs(members, reached, floor[reached], crossed=True)
            begin = np.searchsorted(pair_rows, members)
            theirs = spread(begin, np.searchsorted(pair_rows, members, "right") - begin)
            counts[theirs] += floor[texts[theirs]]
        enough = counts >= self.needed[texts]
        if enough.any():
            yield ScoredPairs(pair_rows[enough], texts[enough], counts[enough])

    def _stand_in(self, phrase: int) -> int:
        if phrase not in self._stand_ins:
            [count] = self.index.holder_counts(np.array([phrase]))
            holders = self.index.holders(slice(phrase, phrase + count)).tobytes()
            self._stand_ins[phrase] = first = self._by_holders.setdefault(holders, phrase)
            self._holders.setdefault(first, np.frombuffer(holders, np.int32))
        return self._stand_ins[phrase]

    def _by_kind_of_row(self, rows: Array, stand_ins: Array, weights: Array) -> Iterator[tuple[Array, Array]]:
        """Rows that hold as many common phrases of each stand-in, and how many that makes for every text."""
        held = np.column_stack([stand_ins, weights])
        edges = [*np.flatnonzero(firsts(rows)).tolist(), len(rows)]
        kinds: dict[bytes, list[int]] = defaultdict(list)
        for begin, end in pairwise(edges):
            kinds[held[begin:end].tobytes()].append(begin)
        for kind, begins in kinds.items():
            phrases, counts = np.frombuffer(kind, held.dtype).reshape(-1, 2).T.tolist()
            holders = [self._holders[phrase] for phrase in phrases]
            floor = np.zeros(len(self.needed), np.int32)
            np.add.at(floor, np.concatenate(holders), np.repeat(np.array(counts, np.int32), list(map(len, holders))))
            yield rows[begins], floor
