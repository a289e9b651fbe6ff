"""Parquet, a few pages at a time. Dates, times and decimals read as text."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from registry.data.formats.batch import BATCH_BYTES, BadRow, Batch, checked
from registry.storage.reader import BLOCK, Stored

BATCH_ROWS = 1024
_FRACTION = re.compile(r"\.\d+")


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
        mend, done = _mender(pa.struct(list(stated))), 0
        for group in range(start, file.num_row_groups if end is None else end):
            about = file.metadata.row_group(group)
            rows = min(BATCH_ROWS, about.num_rows * 4 * BATCH_BYTES // (about.total_byte_size + 1) + 1)
            for batch in file.iter_batches(rows, row_groups=[group], use_threads=False):
                values = (batch if schema == stated else batch.cast(schema)).to_pylist(**options)
                if mend is not None:
                    values = list(map(mend, values))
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
    if _is_list(kind):
        item = _plain(kind.value_field)
        return field if item == kind.value_field else field.with_type(pa.large_list(item))
    if types.is_temporal(kind) or types.is_decimal(kind):
        return field.with_type(pa.string())
    return field.with_type(pa.float32()) if types.is_float16(kind) else field


def _mender(kind: Any) -> Callable[[Any], Any] | None:
    """Takes out of a value what only its writer chose: a NaN's bits, and the zeros that a unit or a scale adds."""
    types = pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _mender(kind.storage_type)
    if types.is_floating(kind):
        return lambda number: number if number == number else math.nan
    if types.is_timestamp(kind) or types.is_time(kind) or types.is_decimal(kind):
        return lambda text: text and _FRACTION.sub(_without_zeros, text)
    if types.is_struct(kind):
        each = {child.name: mend for child in kind if (mend := _mender(child.type))}
        return (lambda row: row and row | {name: mend(row[name]) for name, mend in each.items()}) if each else None
    if types.is_map(kind) and (of_value := _mender(kind.item_type)):
        return lambda items: items and {key: of_value(item) for key, item in items.items()}
    if _is_list(kind) and (of_item := _mender(kind.value_type)):
        return lambda items: items and list(map(of_item, items))
    return None


def _without_zeros(fraction: re.Match[str]) -> str:
    return fraction[0].rstrip("0").rstrip(".")


def _is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))
