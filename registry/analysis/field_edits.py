"""In which fields the edited rows differ."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.matching import EDITED, Matching, Unpaired, compared_values
from registry.model.rows import FieldEdits
from registry.model.sensitive.detector import without_sensitive
from registry.rows.batch import Batch
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import value_keys
from registry.rows.selection import Selection, no_longer_there, sweep_selected
from registry.storage.remote import is_url

# The index has no key for each field, so edited rows are read again. Unless all are asked for, only this many are.
FEW_EDITS = 1_000
# In files that cannot seek to a row, those few must also lie among this many first rows.
FIRST_ROWS = 20_000
Prints = NDArray[np.uint32]


@frozen
class FieldPrints(Consumer[Prints]):
    """For each row, 32 bits of each field's value. They are zero only where the row lacks the field."""

    names: tuple[str, ...]
    cost = 1

    def visit(self, batch: Batch) -> Prints:
        keys = np.column_stack([value_keys(batch.column(name))[:, 0] for name in self.names])
        return np.where(keys == 0, 0, keys | 1).astype(np.uint32)

    def merge(self, parts: Sequence[tuple[int, Prints]]) -> Prints:
        return np.concatenate([np.empty((0, len(self.names)), np.uint32), *(part for _, part in parts)])


def edits_by_field(matching: Matching, every: bool) -> tuple[dict[str, FieldEdits], int]:
    """By field, the most edited first; and the number of edited rows that were looked at."""
    news = np.flatnonzero(matching.kind == EDITED)
    if len(news) and not every:
        news = news[_is_near(matching.new, news) & _is_near(matching.old, matching.partner[news])][:FEW_EDITS]
    names = matching.fields or tuple(dict.fromkeys(name for left in matching.left for name in left.counts.names))
    if not len(news):
        return {}, 0
    old, new = (
        _prints(side, left, rows, names, matching.fields)
        for side, left, rows in zip(matching.sides, matching.left, (matching.partner[news], news), strict=True)
    )
    differs = old != new
    added, removed = (differs & (old == 0)).sum(axis=0), (differs & (new == 0)).sum(axis=0)
    counts = np.column_stack([differs.sum(axis=0) - added - removed, added, removed]).tolist()
    ranked = sorted(zip(names, counts, strict=True), key=lambda one: -sum(one[1]))
    return {without_sensitive(name): FieldEdits(*own) for name, own in ranked if any(own)}, len(news)


def _is_near(files: FileSet, rows: Selection) -> NDArray[np.bool_]:
    """Whether each row can be read again without reading much else."""
    pairs = zip(files.files, files.shapes, strict=True)
    seeks = [bool(shape.line_sizes) and not (is_url(file.location) or file.partition) for file, shape in pairs]
    return (rows < FIRST_ROWS) | files.for_each_row(seeks)[rows]


def _prints(files: FileSet, left: Unpaired, rows: Selection, names: tuple[str, ...], fields: tuple[str, ...]) -> Prints:
    """In the order of `rows`, each of which is held to the key that it was paired by."""
    ascending = np.sort(rows)
    prints, values = sweep_selected(files, ascending, [FieldPrints(names), compared_values(files.layout, fields)])
    for at in np.flatnonzero((values != left.values[np.searchsorted(left.rows, ascending)]).any(axis=1))[:1]:
        raise no_longer_there(files.locate(ascending[at])[0])
    return np.asarray(prints[np.searchsorted(ascending, rows)])
