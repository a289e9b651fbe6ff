"""The one JSON form that is hashed, signed and stored."""

import json
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from itertools import zip_longest
from typing import Any

import attrs
import msgspec

_ATOMS = frozenset({str, int, bool, type(None)})


def plain(value: Any, *, defaults: bool = False) -> Any:
    """JSON values. Defaults are left out, so that a key added in a later version changes no digest.

    All that is recorded or shown passes through here, so this is where a `withheld` key becomes a digest.
    """
    if value is None or isinstance(value, (str, int)):
        return value
    if (fields := _fields(value.__class__)) is not None:
        found = {}
        for name, key, default, is_withheld in fields:
            item = getattr(value, name)
            if defaults or item != default:
                if is_withheld and item:
                    found[key] = withheld(plain(item))
                else:
                    found[key] = item if item.__class__ in _ATOMS else plain(item, defaults=defaults)
        return found
    if isinstance(value, dict):
        return {str(key): plain(item, defaults=defaults) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, defaults=defaults) for item in value]
    return value


def withheld(values: Any) -> str:
    """What stands for the words, ids or domains by which rows are removed, since removing must not publish them."""
    return f"sha256:{digest(values)}"


def key_of(field_name: str) -> str:
    """A field's name in YAML and JSON, where `from` is no keyword."""
    return field_name.removesuffix("_")


@cache
def _fields(cls: Any) -> list[tuple[str, str, Any, bool]] | None:
    """If this is a record's class, each field's name, key and default, and whether it is withheld."""
    if issubclass(cls, msgspec.Struct):
        # Only the last fields have defaults.
        pairs = zip_longest(cls.__struct_fields__[::-1], cls.__struct_defaults__[::-1], fillvalue=attrs.NOTHING)
        return [(name, key_of(name), _made(default), False) for name, default in reversed(list(pairs))]
    if not attrs.has(cls):
        return None
    return [(one.name, key_of(one.name), _made(one.default), "withheld" in one.metadata) for one in attrs.fields(cls)]


def _made(default: Any) -> Any:
    return default.factory() if hasattr(default, "factory") else default


def canonical(values: Any) -> bytes:
    """Of values that are already plain."""
    return json.dumps(values, sort_keys=True, separators=(",", ":")).encode()


def indented(compact: str) -> str:
    """JSON as `json.dumps` indents it, which before Python 3.14 is many times slower than writing it compactly."""
    try:
        return msgspec.json.format(compact, indent=2)
    except msgspec.DecodeError:  # Only Python reads NaN, and a lone surrogate.
        return json.dumps(json.loads(compact), indent=2)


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
