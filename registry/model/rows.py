"""Rows, and how a field name reaches into one. These records hold rows' text, so no manifest stores them."""

import re
from collections.abc import Collection
from typing import Any

from attrs import Factory, field, frozen

from registry.model.embedded import embedded_json
from registry.model.records.measures import Census, RowCounts

ID_NAME = re.compile(r"(?i:(.*[_. -])?(id|uid|uuid|guid|idx))|.*[a-z]I[dD]")

MEDIA_NAME = re.compile(r"(image|img|audio|video)s?(_?(path|url|file|id|name|bytes)s?)?|jpe?g|png|wav|mp[34]", re.I)
METADATA_HOLDERS = ("meta", "metadata")


def reach(value: Any, name: str, default: Any = None) -> Any:
    """A field's value. A key of that very name comes first; else a dot steps into an object, or each in a list.

    The object may be written in a string, as it is in CSV.
    """
    if type(value) is dict:
        if name in value:
            return value[name]
        head, dot, rest = name.partition(".")
        inner = value.get(head) if dot else None
        if type(inner) is str and rest.partition(".")[0] in inner:
            inner = embedded_json(inner)
        return reach(inner, rest, default)
    if type(value) is list:
        found = [item for item in (reach(item, name, ...) for item in value) if item is not ...]
        return found or default
    return default


def in_metadata(name: str, fields: Collection[str]) -> list[str]:
    """Where rows with these fields may keep a field under `meta` or `metadata`, as an object or flattened."""
    flattened = [one for one in fields if one.lower() in (f"{holder}.{name}" for holder in METADATA_HOLDERS)]
    return list(dict.fromkeys([*flattened, *(f"{one}.{name}" for one in fields if one.lower() in METADATA_HOLDERS)]))


def is_blank(value: Any) -> bool:
    """Null, an empty list or object, or text with nothing but spaces. 0 and false are values."""
    return value is None or (not value.strip() if type(value) is str else type(value) in (list, dict) and not value)


def strings(value: Any) -> list[str]:
    """Every string under a value, in order. Keys are not text."""
    if type(value) is str:
        return [value]
    items = value.values() if type(value) is dict else value if type(value) is list else ()
    return [text for item in items for text in strings(item)]


@frozen
class Row:
    """`line` is where the row starts, from 1; in Parquet, its number. `value` holds JSON values, or Parquet's bytes."""

    path: str
    line: int
    value: Any

    def get(self, name: str, default: Any = None) -> Any:
        return reach(self.value, name, default)

    def __contains__(self, name: str) -> bool:
        return self.get(name, ...) is not ...

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.get(name)


@frozen
class RemovingStep:
    """The step of a build that took a row out of its place. `number` counts from 1."""

    number: int
    step: str
    why: str | None


@frozen
class ChangedRow:
    """`kind` is one of the six counts, never `kept`. A side is None where the row is not in it, or cannot be read."""

    kind: str
    id: Any
    old: Row | None
    new: Row | None
    removed_by: RemovingStep | None = field(default=None, kw_only=True)


@frozen
class WithheldRow(ChangedRow):
    """Stands for a changed row that must not be shown. It has no id and no sides, and `withheld` says why."""

    withheld: str


@frozen
class DiffDetail:
    """Compare only `fields`, count the changes `by` a field's value, or `count_edits` in all edited rows."""

    fields: tuple[str, ...] = ()
    by: str | None = None
    count_edits: bool = False


@frozen
class FieldEdits:
    """In how many edited rows a field has another value, is new, or is gone."""

    changed: int
    added: int
    removed: int


@frozen
class ChangedGroup:
    """The six counts of the rows with one `value`, or with all other values. `witnesses` are a few that have it."""

    value: str | None
    counts: dict[str, int]
    witnesses: tuple[Row, ...] = ()


@frozen
class RowDiff:
    """Of each side's census it holds only the rows, in all and by source and facet.

    `edits` are of the first `edits_counted` edited rows.
    """

    counts: RowCounts
    examples: tuple[ChangedRow, ...]
    old: Census
    new: Census
    edits: dict[str, FieldEdits] = Factory(dict)
    edits_counted: int = 0
    groups: tuple[ChangedGroup, ...] = ()
