"""Infers the types of fields from a sample of rows."""

from collections.abc import Sequence
from typing import Any

from registry.model.sensitive.detector import kinds_in
from registry.publish.exports.dossier import Column

_TYPES = {str: "text", bytes: "text", bool: "boolean", int: "integer", float: "float", dict: "object"}


def columns(rows: Sequence[Any], nested: bool = False) -> tuple[Column, ...]:
    """Objects are opened one level deep, which is as far as a chat's messages go."""
    values: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items() if isinstance(row, dict) else ():
            values.setdefault(name, []).append(value)
    # An object may have people or their keys as its own keys.
    shown = (name for name in values if not kinds_in([str(name)]))
    return tuple(_column(name, [one for one in values[name] if one is not None], nested) for name in shown)


def _column(name: str, values: list[Any], nested: bool) -> Column:
    is_list = bool(values) and all(isinstance(one, list) for one in values)
    items = [item for one in values for item in one if item is not None] if is_list else values
    types = {_TYPES.get(type(item)) for item in items}
    if len(types) > 1 and types <= {"text", "integer", "float"}:
        types = {"text" if "text" in types else "float"}
    found = types.pop() if len(types) == 1 else None
    return Column(name, found, is_list, columns(items, nested=True) if found == "object" and not nested else ())
