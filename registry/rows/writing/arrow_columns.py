"""Rows' values as a column of a stated Arrow type. This undoes `formats/arrow_values.py`, which reads times as text."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyarrow import types

from registry.model.errors import RegistryError
from registry.rows.formats.arrow_values import plain_rows
from registry.rows.values import encode

_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def column_of(field: Any, values: list[Any]) -> Any:
    """A column that needs a cast is read back, and must give the very same values."""
    loaded_as = _loadable(field.type)
    with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
        if loaded_as == field.type:
            return pa.array(values, field.type)
        cast = pa.array([_countable(value, field.type) for value in values], loaded_as).cast(field.type)
        batch = pa.record_batch([cast], [field.name])
        if encode([row[field.name] for row in plain_rows(batch.schema)(batch)]) == encode(values):
            return cast
    message = f"the column `{field.name}` cannot be written to Parquet as {field.type} with the same values"
    raise RegistryError(message, hint="Write JSON Lines.")


def _is_list(kind: Any) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def _loadable(kind: Any) -> Any:
    """The type from which Arrow can cast to this one."""
    if isinstance(kind, pa.BaseExtensionType):
        return _loadable(kind.storage_type)
    if types.is_struct(kind):
        return pa.struct([child.with_type(_loadable(child.type)) for child in kind])
    if types.is_map(kind):
        return pa.map_(_loadable(kind.key_type), _loadable(kind.item_type))
    if _is_list(kind):
        return kind if (item := _loadable(kind.value_type)) == kind.value_type else pa.list_(item)
    if types.is_time(kind) or types.is_duration(kind):
        return pa.int32() if types.is_time32(kind) else pa.int64()
    if types.is_temporal(kind) or types.is_decimal(kind):
        return pa.string()
    return pa.float32() if types.is_float16(kind) else kind


def _countable(value: Any, kind: Any) -> Any:
    """As `_loadable` holds it. Arrow parses neither a duration nor a time of day, so each becomes a number of units."""
    if value is None:
        return None
    if isinstance(kind, pa.JsonType):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(kind, pa.UuidType):
        return UUID(value).bytes
    kind = getattr(kind, "storage_type", kind)
    if type(value) is list and types.is_map(kind):
        return [(key, _countable(item, kind.item_type)) for key, item in value]
    if type(value) is list:
        return [_countable(item, kind.value_type) for item in value]
    if type(value) is dict:
        return {
            key: _countable(item, kind.item_type if types.is_map(kind) else kind[key].type)
            for key, item in value.items()
        }
    if types.is_time(kind):
        hours, minutes, seconds = map(Decimal, value.split(":"))
        return int((3600 * hours + 60 * minutes + seconds) * _IN_A_SECOND[kind.unit])
    return int(Decimal(value) * _IN_A_SECOND[kind.unit]) if types.is_duration(kind) else value
