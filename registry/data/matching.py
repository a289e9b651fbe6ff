"""The four passes that pair two versions' rows."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from registry.data.index import has_id
from registry.data.pairing import Keys, Positions, pairs
from registry.data.side import Table
from registry.model.records.measures import COUNTS, RowCounts
from registry.storage.workers import Workers

KEPT, REFORMATTED, EDITED, RENAMED, REMOVED, ADDED = range(len(COUNTS))
Mask = NDArray[np.bool_]
Chosen = Positions | slice


def value_keys(table: Table, rows: Chosen = slice(None)) -> Keys:
    """Equal for equal rows. The id counts together with the name of its field."""
    salt = np.uint64(xxh3_64_intdigest(ascii(table.layout.id).encode()) | 1)
    keys: Keys = table.records["id"][rows] * salt
    keys ^= table.records["rest"][rows]
    return keys


class Matching:
    """For each new row, its `kind` and its `partner` on the old side; and which old rows are `removed`."""

    def __init__(self, old: Table, new: Table, workers: Workers):
        self.old, self.new = old, new
        self.kind = np.full(len(new), ADDED, np.uint8)
        self.partner = np.full(len(new), -1, np.intp)
        self.removed = np.ones(len(old), bool)
        self._exact = [side.each_row([index.format == "jsonl" for index in side.indexes]) for side in (old, new)]
        self._in_order = True
        for ours, theirs in self._splits():
            self._pass(KEPT, ours & self._exact[0], theirs & self._exact[1], lambda side, at: side.records["raw"][at])
        # A new row that has the bytes of an old one is as good as that one.
        old.parse(self.removed, workers, strict=True)
        new.parse(self.kind == ADDED, workers, strict=False)
        for ours, theirs in self._splits():
            self._match(ours, theirs)

    def _splits(self) -> Iterator[list[Mask]]:
        sides = (self.old, self.new)
        apart = all(any(file.split for file in side.files) for side in sides)
        for split in dict.fromkeys(file.split if apart else None for file in self.new.files):
            yield [side.each_row([split in (None, file.split) for file in side.files]) for side in sides]

    def _match(self, ours: Mask, theirs: Mask) -> None:
        old, new = self._exact
        self._pass(REFORMATTED, ours, theirs, value_keys)
        equal = np.flatnonzero(self.kind == REFORMATTED)
        self.kind[equal[~(old[self.partner[equal]] & new[equal])]] = KEPT
        if self.old.layout.id is not None:
            named = ours & has_id(self.old.records), theirs & has_id(self.new.records)
            self._pass(EDITED, *named, lambda side, rows: side.records["id"][rows])
            self._pass(RENAMED, ours, theirs, lambda side, rows: side.records["rest"][rows])
        partners = self.partner[theirs & (self.partner >= 0)]
        self._in_order &= bool((partners[1:] > partners[:-1]).all())

    def _pass(self, kind: int, ours: Mask, theirs: Mask, keys: Callable[[Table, Chosen], Keys]) -> None:
        olds, news = _chosen(ours & self.removed), _chosen(theirs & (self.kind == ADDED))
        for before, after in pairs(keys(self.old, olds), keys(self.new, news)):
            before = before if isinstance(olds, slice) else olds[before]
            after = after if isinstance(news, slice) else news[after]
            self.removed[before], self.kind[after], self.partner[after] = False, kind, before

    def counts(self) -> RowCounts:
        kept, reformatted, edited, renamed, _, added = np.bincount(self.kind, minlength=len(COUNTS)).tolist()
        removed, carried = int(self.removed.sum()), self.old.sources(~self.removed)
        return RowCounts(
            kept, reformatted, edited, renamed, removed, added, "kept" if self._in_order else "changed", carried
        )


def _chosen(rows: Mask) -> Chosen:
    """A slice takes all the rows without copying them."""
    return slice(None) if rows.all() else np.flatnonzero(rows)
