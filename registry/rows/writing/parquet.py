"""Rows as Parquet, with a schema in which every value reads back as it was."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import accumulate
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.model.words import count
from registry.rows.file_set import FileSet
from registry.rows.formats import arrow
from registry.rows.formats.base import OpenFile
from registry.rows.formats.parquet import stated_schema
from registry.rows.pieces import opened
from registry.rows.selection import Selection, sweep_selected
from registry.rows.writing.arrow_columns import column_of
from registry.rows.writing.files import Encoding
from registry.rows.writing.records import values_of
from registry.rows.writing.value_kinds import ITEMS, FieldPath, KindsSeen, ValueKinds

ROW_GROUP_BYTES = 16 * MIB
_TYPES = {
    "text": pa.string(),
    "an integer": pa.int64(),
    "a float": pa.float64(),
    "true or false": pa.bool_(),
    "binary": pa.binary(),
}
_SCHEMA_OF: dict[str, Callable[[OpenFile], Any]] = {
    "parquet": lambda file: stated_schema(parquet.ParquetFile(BufferedReader(file.reader))),
    "arrow": arrow.schema_of,
}
_AS_LINES = "Write JSON Lines, which holds any value, or drop those rows."


def parquet_encoding(
    parts: Sequence[tuple[FileSet, Selection]], locate: Callable[[int], tuple[str, int]]
) -> tuple[Encoding, list[str]]:
    """For the selected rows of each file set, and with notes on what Parquet cannot keep as it is.

    `locate` gives the file and line of a row, counted through all the selections.
    """
    schemas = [schema for files, rows in parts for schema in _stated_schemas(files, rows)]
    stated = _agreed_columns(schemas)
    kinds, starts = ValueKinds(tuple(stated)), accumulate((len(rows) for _, rows in parts), initial=0)
    seen = kinds.merge([(start, sweep_selected(*part, [kinds])[0]) for start, part in zip(starts, parts, strict=False)])
    columns = list(_Inference(seen, stated, locate).type_of(()))
    same = all(schema is not None and schema.equals(pa.schema(columns)) for schema in schemas)
    schema = pa.schema(columns, _features(schemas[0]) if same else None)
    encoding = Encoding(partial(_table, schema), 8, ROW_GROUP_BYTES, partial(_row_groups, schema))
    return encoding, [*_absent(seen), *_retyped(schemas, stated)]


def _stated_schemas(files: FileSet, rows: Selection) -> Iterator[Any]:
    """Of each file that has some of the rows: its schema, or None if its format states no types."""
    cuts = rows.searchsorted(files.starts)
    for file, shape, used in zip(files.files, files.shapes, cuts[1:] > cuts[:-1], strict=True):
        if used and shape.format in _SCHEMA_OF:
            with opened(file, files.layout) as source:
                yield _SCHEMA_OF[shape.format](source)
        elif used:
            yield None


def _agreed_columns(schemas: Sequence[Any]) -> dict[str, Any]:
    """The type of each column for which every file that has it states the same one, if all have a schema."""
    types: dict[str, list[Any]] = {}
    for schema in () if any(schema is None for schema in schemas) else schemas:
        for column in (column for column in schema if column.type != pa.null()):
            types.setdefault(column.name, []).append(column.type)
    return {name: found[0] for name, found in types.items() if all(kind == found[0] for kind in found)}


def _features(schema: Any) -> dict[bytes, bytes]:
    """The Hub's `datasets` keeps the names of labels, and which columns are images, beside the schema."""
    return {key: value for key, value in (schema.metadata or {}).items() if key == b"huggingface"}


def _spelt(path: FieldPath) -> str:
    return ".".join(name for name in path if name is not ITEMS)


class _Inference:
    def __init__(self, seen: KindsSeen, stated: dict[str, Any], locate: Callable[[int], tuple[str, int]]) -> None:
        self.seen, self.stated, self.locate = seen, stated, locate
        self.children: dict[FieldPath, list[FieldPath]] = {}
        for path in filter(None, seen.counts):
            self.children.setdefault(path[:-1], []).append(path)

    def type_of(self, path: FieldPath) -> Any:
        if len(path) == 1 and path[0] in self.stated:
            return self.stated[path[0]]
        kinds, name = self.seen.first.get(path, {}), f"`{_spelt(path)}`" if path else "the row"
        if not kinds and path:
            return pa.null()
        (kind, row), *others = sorted(kinds.items(), key=lambda item: item[1]) or [("null", 0)]
        if others:
            message = f"{name} is {others[0][0]} here and {kind} in {':'.join(map(str, self.locate(row)))}"
            raise RegistryError(f"{message}, and a Parquet column has one type", *self.locate(others[0][1]), _AS_LINES)
        if kind == "an object" and path in self.children:
            return pa.struct([(child[-1], self.type_of(child)) for child in self.children[path]])
        if kind == "a list" and path:
            return pa.list_(self.type_of((*path, ITEMS)))
        if kind in _TYPES and path:
            return _TYPES[kind]
        what = "always an empty object" if kind == "an object" else kind
        raise RegistryError(f"{name} is {what}, which Parquet cannot hold", *self.locate(row), _AS_LINES)


def _absent(seen: KindsSeen) -> Iterator[str]:
    for path, rows in seen.counts.items():
        if path and path[-1] is not ITEMS and (lacking := seen.objects[path[:-1]] - rows):
            yield f"in Parquet, `{_spelt(path)}` is null where it was absent: {count(lacking, 'place')}"


def _retyped(schemas: Sequence[Any], stated: dict[str, Any]) -> Iterator[str]:
    plain = (*_TYPES.values(), pa.null(), pa.large_string())
    columns = (column for schema in schemas if schema is not None for column in schema)
    for name in dict.fromkeys(one.name for one in columns if one.name not in stated and one.type not in plain):
        yield f"the parents do not all state one type for `{name}`, so it has that of its values as they are read"


def _table(schema: Any, records: list[bytes]) -> Any:
    rows = values_of(records)
    return pa.table([column_of(column, [row.get(column.name) for row in rows]) for column in schema], schema=schema)


@contextmanager
def _row_groups(schema: Any, stream: BinaryIO) -> Iterator[Callable[[Any], object]]:
    with parquet.ParquetWriter(stream, schema, write_page_checksum=True) as writer:
        yield writer.write_table
