"""What a row says, as keys that are the same under any id, other columns, escaping or file format."""

import re
from collections.abc import Sequence
from itertools import compress, repeat
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from registry.model.configs import Layout
from registry.model.rows import reach
from registry.rows.batch import Batch
from registry.rows.chat import (
    ANSWER_FIELDS,
    MATERIAL_FIELDS,
    PROMPT_FIELDS,
    QUESTION_FIELDS,
    prompt_of,
)
from registry.rows.consumer import ArrayConsumer
from registry.rows.index import KEY, Keys, value_keys
from registry.rows.row_values import RowValues
from registry.rows.row_values import values_in as values_in
from registry.rows.text import METADATA_NAME, RowText, columns_of, is_prose, not_plain_text
from registry.rows.transcripts import prompt_in_transcript
from registry.rows.turn_table import chat_column, turn_table

_ANSWERS = (*ANSWER_FIELDS, "assistant", "gpt", "bot", "reply", "target", "tgt", "summary", "highlight")
# Fields that hold what a model is to give, or that only describe the row.
_NO_INPUT = re.compile(
    rf"({'|'.join(_ANSWERS)}|label|class(es)?|sentiment)s?(_text|_name|_key)?"
    rf"|topic|subject|type|level|difficulty|{METADATA_NAME.pattern}",
    re.I,
)
_MEDIA_NAME = re.compile(r"(image|img|audio|video)s?(_?(path|url|file|id|name|bytes)s?)?|jpe?g|png|wav|mp[34]", re.I)
_WIDE_SPACES = [space.encode() for space in map(chr, range(0x80, 0x3001)) if space.isspace()]
# No UTF-8 holds this byte.
_BETWEEN_TEXTS = b"\xff"


def keys_of(contents: list[Any]) -> Keys:
    """A row with no content has the key zero, which `has_content` tells from the others. It matches nothing."""
    keys = value_keys(contents).copy()
    keys[:, 0] |= 1
    if not all(contents):
        keys[[at for at, content in enumerate(contents) if not content]] = 0
    return keys


def has_content(keys: Keys) -> NDArray[np.bool_]:
    return np.asarray(keys[:, 0] != 0)


def content_layout(layout: Layout) -> Layout:
    """The part of a layout that decides a row's content, so that other edits to it keep what is cached."""
    if layout.text:
        return Layout(text=tuple(sorted(layout.text)), chat=layout.chat)
    return Layout(layout.id, layout.source, facets=layout.facets, tokens=layout.tokens, chat=layout.chat)


def training_values(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, the values of its training text."""
    text, fields, table = RowText(layout), {}, turn_table(batch, layout)
    if table and layout.text == (table.field,):
        columns: dict[str, list[Any]] | None = {table.field: batch.column(table.field)}
    else:
        columns = text.training_columns(batch.values)
    if columns is None:
        return [values_in(text.training_part(row), []) for row in batch.values]
    if table and table.has_only_text() and columns.get(table.field) == batch.column(table.field):
        fields[table.field] = RowValues.of_texts(table.contents, table.odd).within(table.owners)
    fields |= {name: RowValues.of(column) for name, column in columns.items() if name not in fields}
    return RowValues.of_fields(fields).by_item(len(batch))


@frozen
class TextKeys(ArrayConsumer):
    """Each row's training text: equal for two rows only if all of its values agree, numbers and bytes too."""

    layout: Layout = field(converter=content_layout)
    dtype: ClassVar[np.dtype[Any]] = KEY
    cost = 2

    def visit(self, batch: Batch) -> Keys:
        return keys_of(training_values(batch, self.layout))


def chat_layout(layout: Layout) -> Layout:
    return Layout(chat=layout.chat)


@frozen
class PromptKeys(ArrayConsumer):
    """Each row's prompt, however it is spaced and however it is divided among fields or turns."""

    layout: Layout = field(converter=chat_layout)
    dtype: ClassVar[np.dtype[Any]] = KEY
    cost = 2

    def visit(self, batch: Batch) -> Keys:
        return keys_of(_evenly_spaced(prompt_values(batch, self.layout)))


# The first half of each key, for counting: among a billion rows, the chance of any false match is one in twenty.
@frozen
class TextPrints(TextKeys):
    dtype = np.dtype("<u8")

    def visit(self, batch: Batch) -> Keys:
        return super().visit(batch)[:, 0].copy()


@frozen
class InputPrints(TextKeys):
    """What a model is given in each row, in any spacing or letter case: see `input_values`."""

    dtype = np.dtype("<u8")

    def visit(self, batch: Batch) -> Keys:
        texts = _evenly_spaced(input_values(batch, self.layout), lower=True)
        prints = np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts)) | np.uint64(1)
        return prints if all(texts) else prints * np.fromiter(map(bool, texts), bool, len(texts))


def as_keys(keys_or_prints: NDArray[np.uint64]) -> Keys:
    """A print stands for both halves of a key."""
    return keys_or_prints if keys_or_prints.ndim == 2 else np.repeat(keys_or_prints[:, None], 2, axis=1)


@frozen
class FieldKeys(ArrayConsumer):
    """What each row says in some fields. A row that has nothing in any of them has no content."""

    named: tuple[str, ...]
    dtype = KEY
    cost = 2

    @property
    def fields(self) -> tuple[str, ...]:
        return self.named

    def visit(self, batch: Batch) -> Keys:
        rows = ([values_in(reach(row, name), []) for name in self.named] for row in batch.values)
        return keys_of([each_field if any(each_field) else [] for each_field in rows])


def prompt_values(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, the values of its prompt."""
    table = turn_table(batch, layout)
    if table and table.roles.all() and table.rows_with(asked := table.prompt_turns()).all():
        said = list(compress(table.contents, asked.tolist()))
        found = RowValues.of(said, True) if asked[table.odd].any() else RowValues.of_texts(said, [])
        return found.within(table.owners[asked]).by_item(len(batch))
    columns = None if not len(batch) or chat_column(batch, layout) else columns_of(batch.values)
    if columns is not None and not any(not_plain_text(columns.get(name, [])) for name in ("prompt", "chosen")):
        questions, answers = (columns.keys() & names for names in (QUESTION_FIELDS, ANSWER_FIELDS))
        if not (questions and answers):
            return [()] * len(batch)
        if any(all(columns[name]) for name in questions) and any(None not in columns[name] for name in answers):
            names = columns.keys() & PROMPT_FIELDS
            return RowValues.of_fields({name: RowValues.of(columns[name], True) for name in names}).by_item(len(batch))
    return [values_in(prompt_of(row, layout), []) for row in batch.values]


def input_values(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, what a model is given: its words, with any picture or sound that they are about."""
    words = _given_words(batch, layout)
    if not (media := tuple(name for name in batch.keys if type(name) is str and _MEDIA_NAME.fullmatch(name))):
        return words
    shown = training_values(batch, Layout(text=media))
    return [said and [*said, *more] for said, more in zip(words, shown, strict=True)]


def _given_words(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, the first of these that it has:

    - its prompt;
    - its question with its material, whatever the answer is called;
    - what comes before the first answer in a conversation that was rendered as one text;
    - the prose in its training text, apart from answers, labels and metadata, or else all the rest of that.
    """
    found = prompt_values(batch, layout)
    if all(found):
        return found
    names = sorted(name for name in layout.text or batch.keys if type(name) is str)
    if questions := tuple(name for name in names if name.lower() in QUESTION_FIELDS):
        material = (name for name in names if name.lower() in MATERIAL_FIELDS)
        asked, whole = (training_values(batch, Layout(text=one)) for one in (questions, (*questions, *material)))
        found = [prompt or (question and both) for prompt, question, both in zip(found, asked, whole, strict=True)]
    if all(found):
        return found
    # With no prompt beside it, the chosen side of a preference pair is the whole conversation.
    left_out = [name for name in names if _NO_INPUT.fullmatch(name) and name != "chosen"]
    text = tuple(name for name in layout.text if name not in left_out) or layout.text
    texts = training_values(batch, evolve(layout, text=text, facets=(*layout.facets, *left_out)))
    return [given or _given_in(values) for given, values in zip(found, texts, strict=True)]


def _given_in(values: Sequence[Any]) -> Sequence[Any]:
    prose = list(filter(is_prose, values)) if len(values) > 1 else values
    return (prompt_in_transcript(prose[0]) or prose) if prose else values


def _evenly_spaced(rows: list[Any], lower: bool = False) -> list[bytes]:
    """Each row's values as one text, with one space for each stretch of white space and control characters."""
    try:
        texts = list(map(" ".join, rows))
    except TypeError:
        texts = [" ".join(map(str, values)) for values in rows]
    if all(map(str.isascii, texts)):
        joined = _BETWEEN_TEXTS.decode("latin-1").join(["", *texts]).encode("latin-1")
        joined = joined.lower() if lower else joined
    else:
        cased = map(str.lower, texts) if lower else texts
        joined = _BETWEEN_TEXTS.join([b"", *map(str.encode, cased, repeat("utf-8"), repeat("surrogatepass"))])
        for space in _WIDE_SPACES:
            joined = joined.replace(space, b" ") if space[-1] in joined else joined
    codes = np.frombuffer(joined, np.uint8)
    # Against an array, `maximum` is quicker than against one number.
    codes = np.maximum(codes, np.full_like(codes, ord(" ")))
    spaces = codes == ord(" ")
    repeated = spaces[1:] & spaces[:-1]
    even = codes[1:][~repeated] if repeated.any() else codes[1:]
    return list(map(bytes.strip, even.tobytes().split(_BETWEEN_TEXTS))) if rows else []
