"""What a row says, as keys that are the same under any id, other columns, escaping or file format."""

import re
from collections.abc import Container, Sequence
from itertools import compress, repeat
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import MEDIA_NAME, is_blank, reach
from registry.rows.batch import Batch
from registry.rows.chat import (
    ANSWER_FIELDS,
    CHAT_FIELDS,
    MATERIAL_FIELDS,
    OPTION_COLUMN,
    OPTION_FIELDS,
    OTHER_CHAT_FIELDS,
    PROMPT_FIELDS,
    QUESTION_FIELDS,
    is_filled,
    prompt_of,
    question_of,
    renders,
    role_of,
    turns_of,
)
from registry.rows.consumer import ArrayConsumer
from registry.rows.index import KEY, Keys, value_keys
from registry.rows.row_values import RowValues
from registry.rows.row_values import values_in as values_in
from registry.rows.text import METADATA_NAME, RowText, columns_of, is_prose, not_plain_text
from registry.rows.transcripts import prompt_in_transcript
from registry.rows.turn_table import chat_column, turn_table

_ANSWERS = (*ANSWER_FIELDS, "assistant", "gpt", "bot", "reply", "target", "tgt", "summary", "highlight")
_ANSWER_NAME = re.compile(rf"({'|'.join(_ANSWERS)}|label|class(es)?|sentiment)s?(_text|_name|_key)?", re.I)
# Fields that hold what a model is to give, or that only describe the row.
_NO_INPUT = re.compile(rf"{_ANSWER_NAME.pattern}|topic|subject|type|level|difficulty|{METADATA_NAME.pattern}", re.I)
_LISTS_OF_TURNS = (*CHAT_FIELDS, "data", "dialog", "dialogue", "turns")
# Turns or JSON in one of these change how a prompt is read.
_MAY_BE_STRUCTURED = frozenset({*OTHER_CHAT_FIELDS, *PROMPT_FIELDS}).difference(OPTION_FIELDS)
_BODY_FIELDS = ("text", "content", "body", "article", "document")
# Beside one of these, the body is only a part of what a model is given.
_SECOND_TEXT = re.compile(r"text_?(pair|b|2)|hypothesis|claim|aspect|input|user|human", re.I)
_LETTER, _LETTERED = re.compile("[A-J]"), re.compile(r"\n\(?[A-Ja-j][.):] ")
_ASKS_FOR_ANSWER = re.compile(r"\nAnswer:\s*$")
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
        return Layout(text=tuple(sorted(layout.text)), chat=layout.chat, prompt=layout.prompt)
    return Layout(
        layout.id, layout.source, facets=layout.facets, tokens=layout.tokens, chat=layout.chat, prompt=layout.prompt
    )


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


@frozen
class UnorderedKeys(TextKeys):
    """As `TextKeys`, whichever field holds which value. Fields are read in an order that their names decide."""

    def visit(self, batch: Batch) -> Keys:
        return keys_of([sorted(values, key=str) for values in training_values(batch, self.layout)])


def chat_layout(layout: Layout) -> Layout:
    return Layout(chat=layout.chat, prompt=layout.prompt)


@frozen
class PromptKeys(ArrayConsumer):
    """Each row's prompt or else its question, with its media and options, however it is spaced or divided."""

    layout: Layout = field(converter=chat_layout)
    dtype: ClassVar[np.dtype[Any]] = KEY
    cost = 2

    def visit(self, batch: Batch) -> Keys:
        found = zip(prompt_values(batch, self.layout), batch.values, strict=True)
        words = [prompt or values_in(question_of(row), []) for prompt, row in found]
        return keys_of(_evenly_spaced(_with_fields(batch, words, MEDIA_NAME, OPTION_COLUMN)))


# The first half of each key, for counting: among a billion rows, the chance of any false match is one in twenty.
@frozen
class TextPrints(TextKeys):
    dtype = np.dtype("<u8")

    def visit(self, batch: Batch) -> Keys:
        return super().visit(batch)[:, 0].copy()


@frozen
class UnorderedPrints(TextPrints, UnorderedKeys):
    pass


@frozen
class DialoguePrints(TextPrints):
    """Each chat without its system turns. Other rows have no print."""

    def visit(self, batch: Batch) -> Keys:
        chats = (turns_of(row, self.layout) or [] for row in batch.values)
        said = [values_in([turn for turn in turns if role_of(turn) != "system"], []) for turns in chats]
        return keys_of(said)[:, 0].copy()


@frozen
class InputPrints(TextPrints):
    """What a model is given in each row, in any spacing or letter case: see `input_values`."""

    def visit(self, batch: Batch) -> Keys:
        return _prints_of(input_values(batch, self.layout))


@frozen
class JoinedPrints(TextPrints):
    """Each row's training text as one text, in any spacing or letter case."""

    def visit(self, batch: Batch) -> Keys:
        return _prints_of(training_values(batch, self.layout))


@frozen
class ChoicePrints(TextPrints):
    """Each multiple-choice question with its options, whether those are a list or lettered lines of one text."""

    def visit(self, batch: Batch) -> Keys:
        rows, listed = input_values(batch, self.layout), [()] * len(batch)
        if names := tuple(name for name in OPTION_FIELDS if name in batch.keys):
            listed = training_values(batch, Layout(text=names))
        return _prints_of(list(map(_with_bare_options, rows, listed)))


def _with_bare_options(given: Sequence[Any], options: Sequence[Any]) -> list[str]:
    """Nothing for a row that has no options. Some forms list the letters beside them."""
    text = "\n".join(str(one) for one in given if one not in options)
    if options:
        return [text, *(str(one) for one in options if not _LETTER.fullmatch(str(one)))]
    parts = _LETTERED.split(_ASKS_FOR_ANSWER.sub("", text))
    return parts if len(parts) > 2 else []


def _prints_of(rows: list[Any]) -> NDArray[np.uint64]:
    texts = _evenly_spaced(rows, lower=True)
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
    if layout.prompt:
        return [values_in(prompt_of(row, layout), []) for row in batch.values]
    table = turn_table(batch, layout)
    if table and table.roles.all() and table.rows_with(asked := table.prompt_turns()).all():
        said = list(compress(table.contents, asked.tolist()))
        found = RowValues.of(said, True) if asked[table.odd].any() else RowValues.of_texts(said, [])
        return found.within(table.owners[asked]).by_item(len(batch))
    columns = None if not len(batch) or chat_column(batch, layout) else columns_of(batch.values)
    if columns is not None and not any(_is_structured(columns.get(name, [])) for name in _MAY_BE_STRUCTURED):
        questions, answers = ([name for name in names if name in columns] for names in (QUESTION_FIELDS, ANSWER_FIELDS))
        if not (questions and answers):
            return [()] * len(batch)
        if all(asked_first := columns[questions[0]]) and any(None not in columns[name] for name in answers):
            names = columns.keys() & PROMPT_FIELDS
            given = {name: [one if is_filled(one) else None for one in columns[name]] for name in names}
            if "text" in given:
                pairs = zip(given["text"], asked_first, strict=True)
                given["text"] = [None if renders(text, question) else text for text, question in pairs]
            return RowValues.of_fields({name: RowValues.of(one, True) for name, one in given.items()}).by_item(
                len(batch)
            )
    return [values_in(prompt_of(row, layout), []) for row in batch.values]


def _is_structured(column: list[Any]) -> bool:
    return any(not is_blank(column[at]) for at in not_plain_text(column))


def input_values(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, what a model is given: its words, with any picture or sound that they are about."""
    return _with_fields(batch, _given_words(batch, layout), MEDIA_NAME)


def _with_fields(batch: Batch, words: list[Any], *names: re.Pattern[str]) -> list[Any]:
    """Each row's words, if it has any, and then its values in the fields that have such a name."""
    fields = tuple(key for key in batch.keys if type(key) is str and any(one.fullmatch(key) for one in names))
    if not fields:
        return words
    shown = training_values(batch, Layout(text=fields))
    return [said and [*said, *more] for said, more in zip(words, shown, strict=True)]


def _given_words(batch: Batch, layout: Layout) -> list[Any]:
    """For each row, the first of these that it has:

    - its prompt;
    - its question with its material, whatever the answer is called;
    - the first turn of a conversation that is a list of plain strings;
    - a document's body, whatever else is said of it;
    - the prose in its training text, apart from answers, labels and metadata, or else all the rest of that.

    Where one of the last two is a conversation that was rendered as one text, it is the user's words in that.
    """
    found = prompt_values(batch, layout)
    if "prompt" in batch.keys:  # Trainers often store it in their template.
        found = [(len(given) == 1 and prompt_in_transcript(given[0])) or given for given in found]
    names = sorted(name for name in layout.text or batch.keys if type(name) is str)
    for way in (_question_with_material, _first_turn, _body, _prose):
        if not all(found) and (values := way(batch, layout, names)):
            found = [given or more for given, more in zip(found, values, strict=True)]
    return found


def _named(batch: Batch, names: list[str], among: Container[str]) -> list[Any]:
    """Each row's values in those fields whose names are among some, in any letter case. Empty if there is none."""
    fields = tuple(name for name in names if name.lower() in among)
    return training_values(batch, Layout(text=fields)) if fields else []


def _question_with_material(batch: Batch, layout: Layout, names: list[str]) -> list[Any]:
    if not (asked := _named(batch, names, QUESTION_FIELDS)):
        return []
    answered = any(map(_ANSWER_NAME.fullmatch, names))
    material = _named(batch, names, set(PROMPT_FIELDS if answered else MATERIAL_FIELDS) - {*QUESTION_FIELDS})
    pairs = zip(asked, material or [()] * len(asked), strict=True)
    return [said and [*said, *(one for one in more if not renders(one, said[0]))] for said, more in pairs]


def _first_turn(batch: Batch, layout: Layout, names: list[str]) -> list[Any]:
    name = next((name for name in names if name.lower() in _LISTS_OF_TURNS), None)
    values = (embedded_json(one) if type(one) is str else one for one in (batch.column(name) if name else ()))
    lists = (one if type(one) is list else [] for one in values)
    return [turns[:1] if len(turns) > 1 and type(turns[0]) is str else () for turns in lists]


def _body(batch: Batch, layout: Layout, names: list[str]) -> list[Any]:
    bodies = [] if any(map(_SECOND_TEXT.fullmatch, names)) else _named(batch, names, _BODY_FIELDS)
    return list(map(_given_in, bodies))


def _prose(batch: Batch, layout: Layout, names: list[str]) -> list[Any]:
    # With no prompt beside it, the chosen side of a preference pair is the whole conversation.
    left_out = [name for name in names if _NO_INPUT.fullmatch(name) and name != "chosen"]
    text = tuple(name for name in layout.text if name not in left_out) or layout.text
    return list(map(_given_in, training_values(batch, evolve(layout, text=text, facets=(*layout.facets, *left_out)))))


def _given_in(values: Sequence[Any]) -> Sequence[Any]:
    prose = list(filter(is_prose, values)) if len(values) > 1 else values
    return next(filter(None, map(prompt_in_transcript, prose)), prose or values)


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
