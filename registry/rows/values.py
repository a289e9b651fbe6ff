"""What makes two values equal: one encoding, in which key order is gone and 1, 1.0, "1" and true all differ."""

import json
from collections import deque
from collections.abc import Iterable, Sequence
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
    """The 128-bit hash of each item, one after another."""
    return b"".join(map(xxh3_128_digest, items))


def hash_values(values: Sequence[Any]) -> bytes:
    try:
        return hash_bytes(map(_encode, values))
    except _REFUSALS:
        return b"".join(NO_HASH if value is ABSENT else xxh3_128_digest(encode(value)) for value in values)


def column(values: Sequence[Any], name: str) -> list[Any]:
    """Each row's value of a field, or `ABSENT`."""
    try:
        found = list(map(dict.get, values, repeat(name), repeat(ABSENT)))
        if "." not in name:
            return found
        if found.count(ABSENT) == len(found):
            head, _, rest = name.partition(".")
            if str not in set(map(type, inner := list(map(dict.get, values, repeat(head))))):
                return column(inner, rest)
    except TypeError:
        pass
    return [reach(value, name, ABSENT) for value in values]


def blanks(found: list[Any]) -> list[int]:
    """The positions in a column that hold no value. pandas writes NaN for an empty cell."""
    kinds = set(map(type, found))
    if kinds == {int} or (kinds == {str} and all(found) and not any(map(str.isspace, found))):
        return []
    return [at for at, value in enumerate(found) if value is ABSENT or is_blank(value) or value != value]


class Fields:
    """Some field names, in a form that takes them out of a row quickly."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole = set(names)
        split = [name.split(".", 1) for name in self._whole if "." in name]
        self._within = {head: Fields(rest for other, rest in split if other == head) for head, _ in split}
        self.outer_names = self._within.keys()

    def removed_from(self, value: Any, *, in_lists: bool = True) -> Any:
        """A copy of the value without these fields."""
        if type(value) is list and in_lists:
            return [self.removed_from(item) for item in value]
        if type(value) is not dict:
            return value
        kept = {key: item for key, item in value.items() if key not in self._whole}
        for key in self._within.keys() & kept.keys() if self._within else ():
            kept[key] = self._within[key].removed_from(kept[key], in_lists=in_lists)
        return kept


def without(values: Sequence[Any], name: str) -> list[Any]:
    """Copies of the rows without one field. What lies inside a list stays there."""
    if "." in name or set(map(type, values)) != {dict}:
        field = Fields([name])
        return [field.removed_from(value, in_lists=False) for value in values]
    copies = list(map(dict.copy, values))
    deque(map(dict.pop, copies, repeat(name), repeat(None)), maxlen=0)
    return copies


def label(value: Any) -> str:
    """A value as the name under which it is counted."""
    if type(value) is str:
        return value
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=repr)


def id_label(id: Any) -> str | None:
    return None if id is ABSENT or is_blank(id) else label(id)


def names_in(value: Any) -> tuple[str, ...]:
    """The names under which a source or a facet is counted. A list names each item, so none can hide behind another."""
    if value is ABSENT or is_blank(value):
        return ("",)
    return (
        tuple(sorted({name for item in value for name in names_in(item)})) if type(value) is list else (label(value),)
    )
