"""What makes two values equal: one encoding, in which key order is gone and 1, 1.0, "1" and true all differ."""

import json
from collections.abc import Iterable
from itertools import repeat
from typing import Any

from msgspec.msgpack import Encoder, Ext
from xxhash import xxh3_128_digest

from registry.model.rows import is_blank, reach

# Unlike JSON, MessagePack keeps NaN apart from null, and bytes apart from text.
_encode = Encoder(order="sorted").encode
_REFUSALS = (OverflowError, UnicodeEncodeError, TypeError)
ABSENT: Any = ...
NO_HASH = bytes(16)


def encode(value: Any) -> bytes:
    try:
        return _encode(value)
    except _REFUSALS:
        pass
    # Equal values are refused alike, and no value that is accepted holds an Ext.
    if type(value) is dict:
        return _encode(Ext(1, b"".join(sorted(encode(key) + encode(item) for key, item in value.items()))))
    if type(value) is list:
        return _encode(Ext(2, b"".join(map(encode, value))))
    return _encode(Ext(3, ascii(value).encode()))


def hash_bytes(items: Iterable[bytes]) -> bytes:
    """16 bytes for each."""
    return b"".join(map(xxh3_128_digest, items))


def hash_values(values: list[Any]) -> bytes:
    try:
        return hash_bytes(map(_encode, values))
    except _REFUSALS:
        return b"".join(NO_HASH if value is ABSENT else xxh3_128_digest(encode(value)) for value in values)


def column(values: list[Any], name: str) -> list[Any]:
    """Each row's value of a field, or `ABSENT`."""
    try:
        found = list(map(dict.get, values, repeat(name), repeat(ABSENT)))
        if "." not in name:
            return found
        if found.count(ABSENT) == len(found):
            head, _, rest = name.partition(".")
            return column(list(map(dict.get, values, repeat(head))), rest)
    except TypeError:
        pass
    return [reach(value, name, ABSENT) for value in values]


def blanks(found: list[Any]) -> list[int]:
    """The positions in a column that hold no value."""
    kinds = set(map(type, found))
    if kinds == {int} or (kinds == {str} and all(found) and not any(map(str.isspace, found))):
        return []
    return [at for at, value in enumerate(found) if value is ABSENT or is_blank(value)]


def take(values: list[Any], name: str) -> list[Any]:
    """The field's column, which is taken out of the rows. What lies inside a list stays there."""
    if "." not in name and set(map(type, values)) == {dict}:
        return list(map(dict.pop, values, repeat(name), repeat(ABSENT)))
    found = column(values, name)
    for value in values:
        _remove(value, name)
    return found


def _remove(value: Any, name: str) -> None:
    head, dot, rest = name.partition(".")
    if type(value) is dict and value.pop(name, ABSENT) is ABSENT and dot and head in value:
        _remove(value[head], rest)


def label(value: Any) -> str:
    """A value as the name under which it is counted."""
    if type(value) is str:
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=repr)
