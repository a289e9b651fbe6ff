"""What a Parquet or Arrow file holds outside its rows."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from registry.rows.outside import Outside


def note_metadata(schema: Any, outside: Outside) -> None:
    """pandas stores a frame's `attrs` there."""
    stored = (value for holder in (schema, *schema) for value in (holder.metadata or {}).values())
    outside.add_note("\n".join(value.decode(errors="replace") for value in stored))


def category_columns(schema: Any) -> list[str]:
    return [field.name for field in schema if _holds_categories(field.type)]


def _holds_categories(kind: Any) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.value_type in (pa.string(), pa.large_string()))


class UnusedCategories:
    """A column of categories keeps all its values, even those of rows that were filtered out."""

    def __init__(self) -> None:
        self._listed: set[Any] = set()
        self._used: set[Any] = set()

    def add(self, batch: Any) -> None:
        for column in (one for one in batch.columns if _holds_categories(one.type)):
            column.validate(full=True)
            self._listed.update(column.dictionary.to_pylist())
            self._used.update(column.dictionary.take(pc.unique(column.indices)).to_pylist())

    def note(self, outside: Outside) -> None:
        outside.add_field("", sorted(self._listed - self._used - {None}))
