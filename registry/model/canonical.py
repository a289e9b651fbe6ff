"""The one JSON form that is hashed, signed and stored."""

import json
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import Any

import attrs


def plain(value: Any, *, defaults: bool = False) -> Any:
    """JSON values. Defaults are left out, so that a key added in a later version changes no digest."""
    if value is None or isinstance(value, (str, int)):
        return value
    if (fields := _defaults(value.__class__)) is not None:
        return {
            name: plain(item, defaults=defaults)
            for name, default in fields.items()
            if (item := getattr(value, name)) != default or defaults
        }
    if isinstance(value, dict):
        return {str(key): plain(item, defaults=defaults) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, defaults=defaults) for item in value]
    return value


@cache
def _defaults(cls: Any) -> dict[str, Any] | None:
    """Of each field, if this is a record's class."""
    return {field.name: _default(field) for field in attrs.fields(cls)} if attrs.has(cls) else None


def _default(field: Any) -> Any:
    return field.default.factory() if hasattr(field.default, "factory") else field.default


def canonical(values: Any) -> bytes:
    """Of values that are already plain."""
    return json.dumps(values, sort_keys=True, separators=(",", ":")).encode()


def digest(values: Any) -> str:
    return sha256(canonical(values)).hexdigest()


def flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """By dotted key. A list of plain values is one value."""
    nested = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
    if value and (nested or isinstance(value, dict)):
        for key, item in enumerate(value) if nested else value.items():
            yield from flat(item, ".".join(filter(None, [name, str(key)])))
    elif name:
        yield name, value
