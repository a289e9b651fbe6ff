"""Parquet, a few pages at a time. Dates, times and decimals read as text."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from registry.data.formats.batch import BATCH_BYTES, BadRow, Batch, checked
from registry.data.stored import BLOCK, Stored

BATCH_ROWS = 1024


@contextmanager
def _opened(stored: Stored) -> Iterator[Any]:
    try:
        yield pq.ParquetFile(
            BufferedReader(stored), buffer_size=2 * BLOCK, pre_buffer=False, page_checksum_verification=True
        )
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        reason = str(error).partition("\n")[0] if isinstance(error, pa.ArrowException | OSError) else "a bad value"
        raise BadRow(None, f"the Parquet file is cut off or damaged ({reason})") from None


def group_sizes(stored: Stored) -> list[int]:
    """Each row group's bytes once unpacked."""
    with _opened(stored) as file:
        return [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]


def lines_before(stored: Stored, start: int) -> int:
    with _opened(stored) as file:
        return sum(file.metadata.row_group(group).num_rows for group in range(start))


def read(stored: Stored, start: int, end: int | None) -> Iterator[Batch]:
    with _opened(stored) as file:
        stated = file.schema_arrow
        if len(set(stated.names)) < len(stated.names):
            raise BadRow(None, "two columns have the same name", "Give each column a name of its own.")
        schema = pa.schema([_plain(field) for field in stated])
        options = {"maps_as_pydicts": "strict"} if any("map<" in str(field.type) for field in schema) else {}
        done = 0
        for group in range(start, file.num_row_groups if end is None else end):
            about = file.metadata.row_group(group)
            rows = min(BATCH_ROWS, about.num_rows * 4 * BATCH_BYTES // (about.total_byte_size + 1) + 1)
            for batch in file.iter_batches(rows, row_groups=[group], use_threads=False):
                values = (batch if schema == stated else batch.cast(schema)).to_pylist(**options)
                yield checked(Batch(range(done + 1, done + len(values) + 1), values, done + len(values)))
                done += len(values)


def _plain(field: Any) -> Any:
    """The field with a type whose values are the same whichever other libraries are installed."""
    kind, types = field.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(field.with_type(kind.storage_type))
    if types.is_struct(kind):
        return field.with_type(pa.struct([_plain(child) for child in kind]))
    if types.is_map(kind):
        return field.with_type(pa.map_(_plain(kind.key_field), _plain(kind.item_field)))
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        item = _plain(kind.value_field)
        return field if item == kind.value_field else field.with_type(pa.large_list(item))
    if types.is_temporal(kind) or types.is_decimal(kind):
        return field.with_type(pa.string())
    return field.with_type(pa.float32()) if types.is_float16(kind) else field
