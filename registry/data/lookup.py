"""Whether a corpus holds one row."""

import json
from contextlib import suppress
from typing import Any

from registry.data.formats.batch import Batch
from registry.data.index import Recipe, fingerprint
from registry.data.side import Side, tables
from registry.model.errors import Unavailable
from registry.storage.workers import Workers


def holds_row(side: Side, row_id: str, workers: Workers) -> bool:
    """The id is as typed, so `7` finds both the text and the number."""
    if side.layout.id is None:
        raise Unavailable("the rows have no id field", hint="Name it under `rows.id`.")
    [table] = tables([(side, Recipe(side.layout))], workers)
    typed: list[Any] = [row_id]
    with suppress(ValueError, RecursionError):
        typed.append(json.loads(row_id))
    sought = fingerprint(Batch(range(len(typed)), [{"id": value} for value in typed], 0), "id")["id"]
    ids = table.records["id"]
    if any(((ids[:, 0] == high) & (ids[:, 1] == low)).any() for high, low in sought):
        return True
    table.require_rows()
    table.require_fields(side.layout)
    return False
