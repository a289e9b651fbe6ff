"""What a row says, as keys that are the same under any id, other columns, escaping or file format."""

from functools import lru_cache
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.chat import ANSWER_FIELDS, MATERIAL_FIELDS, QUESTION_FIELDS, prompt_of
from registry.rows.consumer import ArrayConsumer
from registry.rows.index import KEY, Keys, value_keys
from registry.rows.text import RowText, embedded_json, spoken_items

_FIRST = ("system", *QUESTION_FIELDS, *MATERIAL_FIELDS)


@lru_cache(maxsize=1024)
def _in_reading_order(names: tuple[Any, ...]) -> list[Any]:
    """A question before its answer, and otherwise by name, so that the order of a row's keys does not matter."""

    def place(name: Any) -> tuple[int, str]:
        if name in ANSWER_FIELDS:
            return len(_FIRST) + 1 + ANSWER_FIELDS.index(name), ""
        return _FIRST.index(name) if name in _FIRST else len(_FIRST), str(name)

    return sorted(names, key=place)


def values_in(value: Any, into: list[str | bytes], listed: bool = False) -> list[str | bytes]:
    """Adds every value under this one that is not blank. A number is written as text, as CSV would hold it."""
    kind = type(value)
    if kind is str:
        if (inside := embedded_json(value)) is not None:
            values_in(inside, into, listed)
        elif value and not value.isspace():
            into.append(value)
    elif kind is dict:
        items = spoken_items(value) if listed else value
        for name in _in_reading_order(tuple(items)):
            values_in(items[name], into)
    elif kind is list or kind is tuple:
        for item in value:
            values_in(item, into, True)
    elif kind is bytes:
        try:
            values_in(value.decode(), into)
        except UnicodeDecodeError:
            into.append(value)
    elif value is not None:
        into.append(str(int(value) if kind is float and value.is_integer() else value).lower())
    return into


def keys_of(contents: list[Any]) -> Keys:
    """A row with no content has the key zero, which `has_content` tells from the others. It matches nothing."""
    keys = value_keys(contents).copy()
    keys[:, 0] |= 1
    keys[[at for at, content in enumerate(contents) if not content]] = 0
    return keys


def has_content(keys: Keys) -> NDArray[np.bool_]:
    return np.asarray(keys[:, 0] != 0)


def content_layout(layout: Layout) -> Layout:
    """The part of a layout that decides a row's content, so that other edits to it keep what is cached."""
    if layout.text:
        return Layout(text=tuple(sorted(layout.text)), chat=layout.chat)
    return Layout(layout.id, layout.source, facets=layout.facets, tokens=layout.tokens, chat=layout.chat)


@frozen
class TextKeys(ArrayConsumer):
    """Each row's training text: equal for two rows only if all of its values agree, numbers and bytes too."""

    layout: Layout = field(converter=content_layout)
    dtype = KEY
    cost = 2

    def visit(self, batch: Batch) -> Keys:
        training = RowText(self.layout).training_part
        return keys_of([values_in(training(row), []) for row in batch.values])


def _chat_layout(layout: Layout) -> Layout:
    return Layout(chat=layout.chat)


@frozen
class PromptKeys(ArrayConsumer):
    """Each row's prompt, however it is spaced and however it is divided among fields or turns."""

    layout: Layout = field(converter=_chat_layout)
    dtype = KEY
    cost = 2

    def visit(self, batch: Batch) -> Keys:
        prompts = (values_in(prompt_of(row, self.layout), []) for row in batch.values)
        return keys_of([" ".join(" ".join(map(str, values)).split()) for values in prompts])
