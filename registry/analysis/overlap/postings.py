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

from registry.analysis.overlap.arrays import Array, count_pairs, distinct_pairs, firsts, spread

RARE_TEXTS = 8


class Block(NamedTuple):
    """Rows, texts and a figure for each text. If `crossed`, every row goes with every text; else they go in step.

    A crossed figure is a floor: a pair that shares more is also in a block that is not crossed.
    """

    rows: Array
    texts: Array
    figures: Array
    crossed: bool = False


class Postings:
    """For each phrase, the texts that hold it. `sizes` is each text's number of distinct phrases.

    A row counts for a text when it holds the share `least` of them.
    """

    def __init__(self, phrases: Array, texts: Array, *, phrase_count: int, text_count: int, least: float):
        phrases, texts = distinct_pairs(phrases, texts)
        self.texts = texts.astype(np.int32)
        self.sizes = np.bincount(texts, minlength=text_count)
        above, below = Fraction(least).limit_denominator().as_integer_ratio()
        self.needed = np.maximum(-(-self.sizes * above // below), 1).astype(np.int32)
        self.starts = np.flatnonzero(firsts(phrases))
        self.lengths = np.diff(self.starts, append=len(texts))
        lists = np.arange(len(self.starts))
        alike: dict[bytes, int] = {}
        for one in np.flatnonzero(self.lengths > RARE_TEXTS).tolist():
            lists[one] = alike.setdefault(self.texts[self.starts[one] :][: self.lengths[one]].tobytes(), one)
        self.common = {one: np.frombuffer(holders, np.int32) for holders, one in alike.items()}
        # 0 stands for a phrase of another benchmark, so those pages of the array are never touched.
        self.list_of = np.zeros(phrase_count, np.int32)
        self.list_of[phrases[self.starts]] = lists + 1

    def shared(self, rows: Array, phrases: Array) -> Iterator[Block]:
        """From distinct (row, phrase) pairs, the counts that reach what each text needs."""
        lists = self.list_of.take(phrases)
        if not lists.any():
            return
        rows, lists, weights = count_pairs(rows[lists > 0], lists[lists > 0] - 1)
        common = self.lengths[lists] > RARE_TEXTS
        pair_rows, texts, counts = self._by_pair(rows[~common], lists[~common])
        for members, floor in self._by_kind_of_row(rows[common], lists[common], weights[common]):
            reached = np.flatnonzero(floor >= self.needed)
            if len(reached):
                yield Block(members, reached, floor[reached], crossed=True)
            begin = np.searchsorted(pair_rows, members)
            theirs = spread(begin, np.searchsorted(pair_rows, members, "right") - begin)
            counts[theirs] += floor[texts[theirs]]
        enough = counts >= self.needed[texts]
        if enough.any():
            yield Block(pair_rows[enough], texts[enough], counts[enough])

    def _by_pair(self, rows: Array, lists: Array) -> tuple[Array, Array, Array]:
        """A rare phrase has a list of its own, so a row meets each list once."""
        lengths = self.lengths[lists]
        return count_pairs(np.repeat(rows, lengths), self.texts[spread(self.starts[lists], lengths)])

    def _by_kind_of_row(self, rows: Array, lists: Array, weights: Array) -> Iterator[tuple[Array, Array]]:
        """Rows that hold as many phrases of each list, and how many that makes for every text."""
        held = np.column_stack([lists, weights])
        edges = [*np.flatnonzero(firsts(rows)).tolist(), len(rows)]
        kinds: dict[bytes, list[int]] = defaultdict(list)
        for begin, end in pairwise(edges):
            kinds[held[begin:end].tobytes()].append(begin)
        for kind, begins in kinds.items():
            ones, counts = np.frombuffer(kind, held.dtype).reshape(-1, 2).T.tolist()
            floor = np.zeros(len(self.sizes), np.int32)
            holders = np.concatenate([self.common[one] for one in ones])
            np.add.at(floor, holders, np.repeat(np.array(counts, np.int32), self.lengths[ones]))
            yield rows[begins], floor
