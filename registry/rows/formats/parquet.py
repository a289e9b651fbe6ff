"""Parquet, a few pages at a time. A row's number is its line."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from registry.rows.batch import Batch, bad_row, within_depth
from registry.rows.formats.base import SPAN_BYTES, Format, OpenFile, Span, Wanted
from registry.rows.outside import Outside
from registry.storage.reader import BLOCK, BlockReader

MAGIC = b"PAR1"
# Encodings in which a value that is stored once can stand in every row, and how many rows show how long it is.
_REPEATING = {"RLE_DICTIONARY": 1, "PLAIN_DICTIONARY": 1, "DELTA_BYTE_ARRAY": 8}
_VALUE_BYTES = 8


def _recognises(head: bytes, named: str | None) -> bool:
    return head.startswith(MAGIC) and named not in ("csv", "tsv") and b"\0" in head


def is_only_footer(reader: BlockReader) -> bool:
    """Whether a file has no page of data, as in the `_metadata` that describes a folder's other files."""
    if not _recognises(reader.block(0), None) or (size := reader.seek(0, os.SEEK_END)) < 12:
        return False
    reader.seek(size - 8)
    return BufferedReader(reader).read(8) == (size - 12).to_bytes(8, "little")[:4] + MAGIC


def _stream(file: OpenFile) -> BufferedReader:
    """Use only one at a time: each remembers where it left the file, and another would move it."""
    if file.compression:
        raise bad_row(None, f"a Parquet file inside {file.compression} cannot be read", "Unpack it first.")
    return BufferedReader(file.reader)


def _opened(stream: BufferedReader, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(stream, buffer_size=2 * BLOCK, pre_buffer=False, page_checksum_verification=True, **options)


def stated_schema(parquet: Any) -> Any:
    """A `ParquetFile`'s schema. pyarrow 20 leaves the JSON and UUID types out of it, unless Arrow wrote the file."""
    import pyarrow as pa

    known = {("JSON", "string"): pa.json_(), ("UUID", "fixed_size_binary[16]"): pa.uuid()}
    logical_types = (column.logical_type.type for column in parquet.schema)

    def restored(field: Any) -> Any:
        kind = getattr(field.type, "storage_type", field.type)
        if not pa.types.is_nested(kind):
            return field.with_type(known.get((next(logical_types), str(field.type)), field.type))
        stored = [kind.field(at) for at in range(kind.num_fields)]
        if (children := list(map(restored, stored))) == stored:
            return field
        if pa.types.is_map(kind):
            return field.with_type(pa.map_(*children[0].type))
        return field.with_type(pa.struct(children) if pa.types.is_struct(kind) else pa.list_(*children))

    return pa.schema(map(restored, parquet.schema_arrow), parquet.schema_arrow.metadata)


def _cut(file: OpenFile, size: int) -> list[Span]:
    """Spans of row groups."""
    from registry.rows.formats.arrow_values import damage_named

    with damage_named("Parquet"):
        parquet = _opened(_stream(file))
        sizes = [parquet.metadata.row_group(group).total_byte_size for group in range(parquet.num_row_groups)]
    spans, start, held, total = [], 0, 0, sum(sizes) + 1
    for end, group_size in enumerate(sizes, 1):
        held += group_size
        if held >= SPAN_BYTES or end == len(sizes):
            spans.append(Span(start, end, size * held // total))
            start, held = end, 0
    return spans


def _batch_rows(stream: BufferedReader, metadata: Any, group: int, asked: list[str] | None) -> int:
    """The stored size says little of rows that repeat a long value, so dictionaries that may hold one are read."""
    from registry.rows.formats.arrow_values import REPEATED_BYTES, leaves, longest, rows_at_once

    about, repeated = metadata.row_group(group), 0.0
    chunks = {at: about.column(at) for at in range(about.num_columns)}
    size = about.total_byte_size + _VALUE_BYTES * sum(chunk.num_values for chunk in chunks.values())
    most = min(rows_at_once(about.num_rows, size, 0), about.num_rows)
    for at, chunk in chunks.items():
        sampled = max((_REPEATING.get(encoding, 0) for encoding in chunk.encodings), default=0)
        is_read = not asked or any(f"{chunk.path_in_schema}.".startswith(f"{name}.") for name in asked)
        if sampled and is_read and chunk.physical_type == "BYTE_ARRAY" and most:
            each_row, value = chunk.num_values / about.num_rows, chunk.total_uncompressed_size
            if most * each_row * value > REPEATED_BYTES:
                reader = _opened(stream, metadata=metadata, read_dictionary=[at] * (sampled == 1)).reader
                first = next(reader.iter_batches(sampled, [group], [at], use_threads=False))
                repeated += each_row * max(map(longest, leaves(first.column(0))))
    return rows_at_once(about.num_rows, size, repeated)


def _note_outside(parquet: Any, outside: Outside) -> None:
    from registry.rows.formats.arrow_outside import UnusedCategories, category_columns, note_metadata

    note_metadata(parquet.schema_arrow, outside)
    unused, columns = UnusedCategories(), category_columns(parquet.schema_arrow)
    for group in range(parquet.num_row_groups if columns else 0):
        for batch in parquet.read_row_group(group, columns, use_threads=False).to_batches():
            unused.add(batch)
    unused.note(outside)


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    from registry.rows.formats.arrow_values import columns_of, damage_named, plain_rows

    with damage_named("Parquet"):
        parquet = _opened(stream := _stream(file))
        schema, span, lines, done = stated_schema(parquet), wanted.span, wanted.lines, 0
        if wanted.outside and span.start == 0:
            _note_outside(parquet, wanted.outside)
        asked = columns_of(schema, wanted.fields)
        rows_of = plain_rows(schema.empty_table().select(asked).schema if asked else schema)
        for group in range(span.start, parquet.num_row_groups if span.end is None else span.end):
            rows = parquet.metadata.row_group(group).num_rows
            if lines is not None and bisect_right(lines, done) == bisect_right(lines, done + rows):
                done += rows
                continue
            most = _batch_rows(stream, parquet.metadata, group, asked)
            for batch in parquet.iter_batches(most, [group], asked, use_threads=False):
                numbers = range(done + 1, done + len(batch) + 1)
                yield within_depth(Batch(numbers, rows_of(batch), fullness=len(batch) / most))
                done += len(batch)


FORMAT = Format("application/x-parquet", ("parquet",), _read, _recognises, _cut, cost=8)
