"""Arrow's columns as plain rows. Times, decimals and UUIDs read as text, and JSON as the values that it holds."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import pyarrow as pa

from registry.model.limits import MIB
from registry.rows.batch import BATCH_BYTES, bad_row

BATCH_ROWS = 1024
# What a batch may grow to if every row repeats the longest value of each dictionary.
REPEATED_BYTES = 16 * MIB
_FRACTION = re.compile(r"\.\d+")
_DECIMALS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_decode = msgspec.json.Decoder().decode


@contextmanager
def damage_named(format: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except pa.ArrowNotImplementedError as error:
        reason, hint = str(error).partition("\n")[0], "Write the file again with another type or codec in its place."
        raise bad_row(None, f"the {format} file uses what pyarrow cannot read ({reason})", hint) from None
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        reason = str(error).partition("\n")[0] if isinstance(error, pa.ArrowException | OSError) else "a bad value"
        raise bad_row(None, f"the {format} file is cut off or damaged ({reason})") from None


def columns_of(schema: Any, fields: Sequence[str] | None) -> list[str] | None:
    """The columns that hold these fields, or None for all of them."""
    return [name for name in schema.names if any(f"{one}.".startswith(f"{name}.") for one in fields or ())] or None


def rows_at_once(rows: int, size: int, repeated: float) -> int:
    """How many of some rows, stored in `size` bytes, make a batch. Unpacking may add `repeated` bytes to each."""
    return int(min(BATCH_ROWS, rows * 4 * BATCH_BYTES / (size + 1) + 1, REPEATED_BYTES / (repeated + 1) + 1))


def leaves(array: Any) -> Iterator[Any]:
    """The arrays of single values under a column of any type."""
    if isinstance(array, pa.ExtensionArray):
        yield from leaves(array.storage)
    elif isinstance(array, pa.StructArray):
        for child in array.flatten():
            yield from leaves(child)
    elif pa.types.is_nested(array.type) and hasattr(array, "values"):
        yield from leaves(array.values)
    else:
        yield array


def longest(leaf: Any) -> int:
    """The bytes of the longest string in an array, or in its dictionary."""
    values = leaf.dictionary if isinstance(leaf, pa.DictionaryArray) else leaf
    if values is not leaf and values.type in (pa.string_view(), pa.binary_view()):
        values = values.cast(pa.large_binary())
    if values.type not in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return 0
    import pyarrow.compute as compute

    return compute.max(compute.binary_length(values)).as_py() or 0


def plain_rows(stated: Any) -> Callable[[Any], list[Any]]:
    """A function that gives the rows of a record batch with this schema."""
    if len(set(stated.names)) < len(stated.names):
        raise bad_row(None, "two columns have the same name", "Give each column a name of its own.")
    schema = pa.schema([_plain(field) for field in stated])
    mend = _mender(pa.struct(list(stated)))

    def rows(batch: Any) -> list[Any]:
        values = (batch if schema == stated else batch.cast(schema)).to_pylist()
        return list(map(mend, values) if mend else values)

    return rows


def _plain(field: Any) -> Any:
    """The field with a type whose values are the same whichever other libraries are installed."""
    kind, types = field.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(field.with_type(kind.storage_type))
    if types.is_dictionary(kind):
        # Arrow cannot cast a dictionary of views, as polars writes, to its values. Such a column is read as it is.
        is_view = types.is_string_view(kind.value_type) or types.is_binary_view(kind.value_type)
        return field if is_view else _plain(field.with_type(kind.value_type))
    if types.is_struct(kind):
        return field.with_type(pa.struct([_plain(child) for child in kind]))
    if types.is_map(kind):
        return field.with_type(pa.map_(_plain(kind.key_field), _plain(kind.item_field)))
    if _is_list(kind):
        item = _plain(kind.value_field)
        return field if item == kind.value_field else field.with_type(pa.large_list(item))
    if (types.is_temporal(kind) and not types.is_interval(kind)) or types.is_decimal(kind):
        return field.with_type(pa.string())
    return field.with_type(pa.float32()) if types.is_float16(kind) else field


def _mender(kind: Any) -> Callable[[Any], Any] | None:
    """Takes out of a value what only its writer chose: JSON's escapes, a NaN's bits, the zeros of a unit or a scale."""
    types = pa.types
    if isinstance(kind, pa.UuidType):
        return lambda value: value and str(UUID(bytes=value) if type(value) is bytes else value)
    if isinstance(kind, pa.BaseExtensionType):
        return _parsed if isinstance(kind, pa.JsonType) else _mender(kind.storage_type)
    if types.is_dictionary(kind):
        return _mender(kind.value_type)
    if types.is_floating(kind):
        return lambda number: number if number == number else math.nan
    if types.is_duration(kind):
        return lambda units: _as_text(
            f"{Decimal(units).scaleb(-_DECIMALS[kind.unit]):f}" if type(units) is str else units
        )
    if types.is_temporal(kind) or types.is_decimal(kind):
        return _as_text
    if types.is_struct(kind):
        each = {child.name: mend for child in kind if (mend := _mender(child.type))}
        return (lambda row: row and row | {name: mend(row[name]) for name, mend in each.items()}) if each else None
    if types.is_map(kind):
        of_value = _mender(kind.item_type) or (lambda item: item)
        return lambda pairs: None if pairs is None else _mapping([[key, of_value(item)] for key, item in pairs])
    # A list view is never cast, since Arrow's cast loses some of its items.
    is_view = types.is_list_view(kind) or types.is_large_list_view(kind)
    if (is_view or _is_list(kind)) and (of_item := _mender(kind.value_type)):
        return lambda items: items and list(map(of_item, items))
    return None


def _parsed(text: Any) -> Any:
    """No writer checks that a JSON column holds JSON, so what does not stays text."""
    for decode in (_decode, json.loads) if text else ():
        try:
            return decode(text)
        except (msgspec.DecodeError, ValueError, RecursionError):
            continue
    return text


def _mapping(pairs: list[list[Any]]) -> Any:
    """A map whose keys cannot be an object's stays a list of pairs, so that no value is lost."""
    keys = [key for key, _ in pairs]
    return dict(pairs) if {dict, list}.isdisjoint(map(type, keys)) and len(set(keys)) == len(keys) else pairs


def _as_text(value: Any) -> str | None:
    return None if value is None else _FRACTION.sub(lambda fraction: fraction[0].rstrip("0").rstrip("."), str(value))


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
