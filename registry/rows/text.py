"""What counts as a row's text. There are two views of it: the training text, and everything."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import ID_NAME, reach
from registry.rows.values import Fields, label, without

# In a chat turn or a part of one, a single word under one of these keys says who speaks or what follows.
_LABELS = frozenset({"role", "from", "speaker", "name", "type"})
# These are bookkeeping only in a turn or a tool call. In other objects, such as a time series, they are data.
_TURN_BOOKKEEPING = frozenset({"id", "message_id", "tool_call_id", "timestamp", "created_at"})
_TURN_MARKS = ("role", "function")
# LangChain's turns, and the tool calls of Anthropic's and OpenAI's APIs, are known by their `type`, and have these ids.
_TYPES_WITH_IDS = (
    *("human", "ai", "system", "tool", "message", "reasoning"),
    *("tool_use", "tool_result", "tool_call", "function_call", "function_call_output"),
)
_IDS_OF_TYPED = frozenset({"id", "call_id", "tool_use_id", "tool_call_id"})
_SHAREGPT_SPEAKERS = ("system", "human", "gpt", "user", "assistant")
_BODIES = frozenset({"content", "value", "text", "parts", "tool_calls", "function"})
# As CSV holds one. It is no value, as an empty list in another format is none.
EMPTY_LIST = "[]"
_LABEL_CHARACTERS = 32
_SENTENCE_CHARACTERS = 16
_SPARE_KEYS = 8
_ORIGIN_NAME = re.compile(r"source|split", re.IGNORECASE)
# What pandas calls a row's number, as it writes it and as it reads that back.
_INDEX_NAME = re.compile(r"(index|unnamed: [\d.]+|__index_level_\d+__|level_0|row_?(number|num|index))?", re.IGNORECASE)
_TIME_NAME = re.compile(r"(.*_)?(timestamp|datetime|date)|created|added|updated|modified|.+ed_at", re.IGNORECASE)
METADATA_NAME = re.compile(
    r"(.*[_ -])?(ur[il]|link|path|file(name)?|repo|hash|sha\d*|md5|digest|lang(uage)?|licen[cs]e|version|meta(data)?"
    r"|category|domain|dump|tag)s?(_?name)?",
    re.I,
)
# Some scripts have no spaces, so anything but visible ASCII makes a value prose.
_PROSE = re.compile(r"[^!-~]")
_TIME = re.compile(r"[\d\s:./+TZ-]*(UTC|GMT)?")
_ODD_START = re.compile(r'[ {\["]')


def strings_in(value: Any, into: list[str], wrappers: list[str] | None = None, listed: bool = False) -> list[str]:
    """Adds the strings under a value that are not blank, in order. Keys and chat roles are not text.

    Given `wrappers`, a string that holds JSON adds the strings inside it, and itself goes there. So does a key that is
    a sentence, as in a mapping from questions to answers.
    """
    kind = type(value)
    if kind is str:
        if wrappers is not None and (inside := embedded_json(value)) is not None:
            wrappers.append(value)
            strings_in(inside, into, wrappers, listed)
        elif value and not value.isspace():
            into.append(value)
    elif kind is dict:
        if wrappers is not None:
            wrappers += filter(is_sentence, value)
        for item in (spoken_items(value) if listed else value).values():
            strings_in(item, into, wrappers)
    elif kind is list or kind is tuple:
        for item in value:
            strings_in(item, into, wrappers, True)
    elif kind is bytes:
        # Parquet writers often store text as binary. What is not UTF-8 is an image or the like.
        with suppress(UnicodeDecodeError):
            strings_in(value.decode(), into, wrappers)
    return into


def spoken_items(item: dict[str, Any]) -> dict[str, Any]:
    """An object in a list, without the labels that it has if it is a chat turn or a part of one."""
    if "type" in item and (ids := typed_ids(item)):
        item = {key: value for key, value in item.items() if key not in ids}
    if _BODIES.isdisjoint(item):
        return item
    is_turn = any(map(item.get, _TURN_MARKS)) or item.get("from") in _SHAREGPT_SPEAKERS
    unsaid = _TURN_BOOKKEEPING if is_turn else ()
    return {
        key: value
        for key, value in item.items()
        if not ((key in _LABELS and _is_label(value)) or (key in unsaid and not _is_text(value)))
    }


def typed_ids(item: dict[str, Any]) -> list[str]:
    """The keys under which a turn or a tool call that is known by its `type` has an id."""
    names = _IDS_OF_TYPED.intersection(item) if item.get("type") in _TYPES_WITH_IDS else ()
    return [name for name in names if not _is_text(item[name])]


def _is_label(value: Any) -> bool:
    return type(value) is str and len(value) <= _LABEL_CHARACTERS and " " not in value


def columns_of(items: Sequence[Any]) -> dict[str, list[Any]] | None:
    """Objects as a list for each key, with None where one lacks it. None unless all are objects, with few keys."""
    if not items or type(items[0]) is not dict:
        return None
    with suppress(KeyError, TypeError):
        if sum(map(len, items)) == len(items) * len(items[0]) > 0:
            return {name: list(map(itemgetter(name), items)) for name in items[0]}
    if set(map(type, items)) != {dict} or len(names := set().union(*items)) > len(items[0]) + _SPARE_KEYS:
        return None
    return {name: list(map(dict.get, items, repeat(name))) for name in names}


def spoken_columns(items: Sequence[Any]) -> dict[str, list[Any]] | None:
    """`spoken_items` of many objects, as columns. None where they may differ in what is left out."""
    columns = columns_of(items)
    if columns and "type" in columns and not _IDS_OF_TYPED.isdisjoint(columns):
        return None
    if columns is None or _BODIES.isdisjoint(columns):
        return columns
    if not (_TURN_BOOKKEEPING.isdisjoint(columns) or columns.keys().isdisjoint([*_TURN_MARKS, "from"])):
        return None
    try:
        labels = {name: set(columns[name]) - {None} for name in _LABELS.intersection(columns)}
    except TypeError:
        return None
    alike = any(all(columns[name]) for name in _BODIES.intersection(columns)) or not any(map(_BODIES.isdisjoint, items))
    if alike and all(_is_label(value) for values in labels.values() for value in values):
        return {name: column for name, column in columns.items() if name not in labels}
    return None


def not_plain_text(items: Sequence[Any]) -> list[int]:
    """The positions of the items that are no strings, are blank, or hold JSON."""
    try:
        starts = "".join(map(itemgetter(0), map(str.lstrip, items)))
    except (IndexError, TypeError):
        starts = "".join([(item.lstrip()[:1] if type(item) is str else "") or " " for item in items])
    places = (found.start() for found in _ODD_START.finditer(starts))
    return [at for at in places if starts[at] == " " or items[at] == EMPTY_LIST or embedded_json(items[at]) is not None]


def is_prose(value: Any) -> bool:
    return any(map(_PROSE.search, [value] if type(value) is str else strings_in(value, [])))


def is_sentence(key: Any) -> bool:
    return type(key) is str and len(key) >= _SENTENCE_CHARACTERS and is_prose(key)


def without_id(row: Any, layout: Layout) -> Any:
    """An id that is prose stays: rows with no ids of their own are often paired by their prompt."""
    return without([row], layout.id)[0] if layout.id and not is_prose(reach(row, layout.id)) else row


class RowText:
    """The text of rows that have this layout."""

    def __init__(self, layout: Layout) -> None:
        self._text, self._id = tuple(dict.fromkeys(layout.text)), layout.id
        counted = [*layout.source, *layout.facets, *filter(None, [layout.tokens.column if layout.tokens else None])]
        self._text_fields = Fields(self._text)
        self._counted, self._counted_and_id = Fields(counted), Fields([*counted, *filter(None, [layout.id])])

    def training_part(self, row: Any) -> Any:
        """The fields under `rows.text`, or else the row without its bookkeeping fields."""
        if self._text:
            return {name: reach(row, name) for name in self._text}
        # As in `without_id`, an id that is prose is text.
        fields = self._counted if self._id and is_prose(reach(row, self._id)) else self._counted_and_id
        part = fields.removed_from(row)
        if type(part) is dict:
            for key in _bookkeeping_names(tuple(part)):
                if not _is_text(part[key]):
                    del part[key]
        return part

    def training_columns(self, rows: Sequence[Any]) -> dict[str, list[Any]] | None:
        """`training_part` of many rows, as columns. None unless the rows are objects with much the same keys."""
        if self._text:
            with suppress(KeyError, TypeError):
                return {name: list(map(itemgetter(name), rows)) for name in self._text}
        columns = None if self._text else columns_of(rows)
        if columns is None or not columns.keys().isdisjoint(self._counted_and_id.outer_names):
            return columns_of(list(map(self.training_part, rows)))
        columns = dict(self._counted.removed_from(columns))
        bookkeeping = _bookkeeping_names(tuple(columns))
        for name in [name for name in columns if name in bookkeeping or name == self._id]:
            column, is_text = columns.pop(name), _is_text if name in bookkeeping else is_prose
            if _may_be_prose(column):
                columns[name] = [value if is_text(value) else None for value in column]
        return columns

    def strings(self, row: Any) -> tuple[list[str], list[str]]:
        """The strings of the training text, and all the row's other strings. Together they are everything."""
        others: list[str] = []
        part = self.training_part(row)
        training = strings_in(part, [], others)
        if self._text:
            return training, strings_in(self._text_fields.removed_from(row), others, others)
        if type(row) is dict:
            # A field that lost only something inside it is a copy, and is not the row's own.
            strings_in([item for key, item in row.items() if part.get(key) is not item], others, others)
        return training, others

    def everything(self, rows: Sequence[Any]) -> list[str]:
        """All the strings of each row as one text, the training text first."""
        return ["\n".join(training + others) for training, others in map(self.strings, rows)]


def _is_text(bookkeeping: Any) -> bool:
    return is_prose(bookkeeping) and not _TIME.fullmatch(label(bookkeeping))


def _may_be_prose(column: list[Any]) -> bool:
    try:
        return bool(_PROSE.search("".join(column)))
    except TypeError:
        return not set(map(type, column)) <= {int, float, type(None)}


@lru_cache(maxsize=1024)
def _bookkeeping_names(keys: tuple[Any, ...]) -> list[str]:
    """The keys that the layout need not name: those like an id, a row's number, a source, a split or a time."""
    patterns = (ID_NAME, _INDEX_NAME, _ORIGIN_NAME, _TIME_NAME)
    return [key for key in keys if type(key) is str and any(pattern.fullmatch(key) for pattern in patterns)]


def keys_and_values(value: Any) -> str:
    """Every key and every value, numbers too."""
    if type(value) is dict:
        return "\n".join([f"{key}\n{keys_and_values(item)}" for key, item in value.items()])
    if type(value) in (list, tuple):
        return "\n".join(map(keys_and_values, value))
    return "".join(strings_in(value, [])) if type(value) is bytes else label(value)
