"""Every string of each row in a batch, taken a column at a time where the rows are alike."""

from collections.abc import Iterable
from operator import add
from types import NoneType
from typing import Any

from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.row_values import RowValues
from registry.rows.text import RowText, columns_of, is_sentence, not_plain_text
from registry.rows.turn_table import TurnTable, turn_table

Strings = tuple[str, ...]
_NO_STRINGS = {int, float, bool, NoneType}


def strings_by_row(batch: Batch, layout: Layout) -> list[tuple[list[str], list[str]]]:
    """What `RowText.strings` gives for each row."""
    rows, text = batch.values, RowText(layout)
    columns = None if any(map(is_sentence, batch.keys)) else columns_of(rows)
    # Strings stand in the order of their row's keys.
    training = text.training_columns(rows) if columns and len(set(map(tuple, rows))) == 1 else None
    if not columns or training is None or any(columns.get(name) != column for name, column in training.items()):
        return list(map(text.strings, rows))
    table, odd = turn_table(batch, layout), set[int]()
    taken = {
        name: _strings_of(column, table if table and table.field == name else None, odd)
        for name, column in columns.items()
    }

    def joined(names: Iterable[str]) -> Iterable[list[str]]:
        parts: Iterable[Strings] = [()] * len(rows)
        for name in names:
            parts = map(add, parts, taken[name])
        return map(list, parts)

    in_training = training if layout.text else [name for name in columns if name in training]
    found = list(zip(joined(in_training), joined(name for name in columns if name not in training), strict=True))
    for at in odd:
        found[at] = text.strings(rows[at])
    return found


def _strings_of(column: list[Any], turns: TurnTable | None, odd: set[int]) -> Iterable[Strings]:
    """Each row's strings in one column. The rows for which that takes more than a glance are added to `odd`."""
    if turns and turns.has_only_text():
        odd.update(turns.owners[turns.odd].tolist())
        return map(tuple, RowValues(turns.contents, turns.owners).by_item(len(column)))
    if type(column[0]) is not str and set(map(type, column)) <= _NO_STRINGS:
        return [()] * len(column)
    odd.update(not_plain_text(column))
    return zip(column)
