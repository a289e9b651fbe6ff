"""What counts as the text of a row or of an item."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from registry.data.values import ABSENT, column, label, take
from registry.model.configs import Layout
from registry.model.errors import RegistryError, did_you_mean
from registry.model.rows import is_blank, reach
from registry.model.words import some

# In a chat turn or a part of one, a single word under one of these keys says who speaks or what follows.
_LABELS = frozenset({"role", "from", "speaker", "name", "type"})
_BODIES = frozenset({"content", "value", "text", "parts"})
_LABEL_CHARACTERS = 32
# Some scripts have no spaces, so anything but visible ASCII makes an id prose.
_PROSE = re.compile(r"[^!-~]")


def strings_in(value: Any, into: list[str], listed: bool = False) -> list[str]:
    """Adds the strings under a value that are not blank, in order. Keys and chat roles are not text."""
    kind = type(value)
    if kind is str:
        if value and not value.isspace():
            into.append(value)
    elif kind is dict:
        turn = listed and not _BODIES.isdisjoint(value)
        for key, item in value.items():
            if not (
                turn and key in _LABELS and type(item) is str and len(item) <= _LABEL_CHARACTERS and " " not in item
            ):
                strings_in(item, into)
    elif kind is list or kind is tuple:
        for item in value:
            strings_in(item, into, True)
    elif kind is bytes:
        # Parquet writers often store text as binary. What is not UTF-8 is an image or the like.
        with suppress(UnicodeDecodeError):
            strings_in(value.decode(), into)
    return into


def without_id(value: Any, layout: Layout) -> Any:
    """Takes the id out of the value, unless it is prose: rows with no ids of their own are often paired by prompt."""
    if layout.id and not any(map(_PROSE.search, strings_in(reach(value, layout.id), []))):
        take([value], layout.id)
    return value


def row_strings(value: Any, layout: Layout) -> list[str]:
    if not layout.text:
        return strings_in(without_id(value, layout), [])
    found: list[str] = []
    for name in layout.text:
        strings_in(reach(value, name), found)
    return found


def everything_in(value: Any) -> str:
    """Every key and every value, numbers too."""
    if type(value) is dict:
        return "\n".join([f"{key}\n{everything_in(item)}" for key, item in value.items()])
    if type(value) in (list, tuple):
        return "\n".join(map(everything_in, value))
    return "".join(strings_in(value, [])) if type(value) is bytes else label(value)


def ids_of(values: list[Any], layout: Layout) -> list[Any]:
    return column(values, layout.id) if layout.id else [ABSENT] * len(values)


def id_label(id: Any) -> str | None:
    return None if id is ABSENT or is_blank(id) else label(id)


def no_such_field(name: str, fields: Collection[str], path: str) -> RegistryError:
    listed = f"The fields are {some(sorted(fields), 30)}." if fields else None
    hint = " ".join(filter(None, [did_you_mean(name, fields), listed]))
    return RegistryError(f"no row has the field {name}", path, hint=hint or None)
