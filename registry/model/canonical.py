"""The one JSON form that is hashed, signed and stored."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

import attrs


def plain(value: Any, *, defaults: bool = False) -> Any:
    """JSON values. Defaults are left out, so that a key added in a later version changes no digest."""
    if attrs.has(type(value)):
        return {
            field.name: plain(getattr(value, field.name), defaults=defaults)
            for field in attrs.fields(type(value))
            if defaults or getattr(value, field.name) != _default(field)
        }
    if isinstance(value, dict):
        return {str(key): plain(item, defaults=defaults) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, defaults=defaults) for item in value]
    return value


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
