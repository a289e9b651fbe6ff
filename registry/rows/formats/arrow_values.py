"""Arrow's columns as plain rows. Dates, times and decimals read as text."""

import math
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from registry.rows.batch import bad_row

_FRACTION = re.compile(r"\.\d+")


def plain_rows(stated: Any) -> Callable[[Any], list[Any]]:
    """A function that gives the rows of a record batch with this schema."""
    if len(set(stated.names)) < len(stated.names):
        raise bad_row(None, "two columns have the same name", "Give each column a name of its own.")
    schema = pa.schema([_plain(field) for field in stated])
    options = {"maps_as_pydicts": "strict"} if any("map<" in str(field.type) for field in schema) else {}
    mend = _mender(pa.struct(list(stated)))

    def rows(batch: Any) -> list[Any]:
        values = (batch if schema == stated else batch.cast(schema)).to_pylist(**options)
        return list(map(mend, values) if mend else values)

    return rows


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
