"""Each row's length, and whether a maximum length cuts off the whole of its answer."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.analysis.chat_template import ChatTemplates, conversation_of
from registry.analysis.token_counts import TokensInColumn
from registry.analysis.tokenizing import count_tokens
from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.chat import ANSWER_FIELDS
from registry.rows.consumer import Consumer
from registry.rows.content import content_layout, values_in
from registry.rows.text import RowText, strings_in
from registry.rows.tokenizer_file import Adjustment
from registry.storage.files import DataFile

_ROW = np.dtype([("length", "<u4"), ("marks", "u1")])
_ANSWER_CUT, _REFUSED = 1, 2


@frozen
class TokenizerFiles:
    """A tokenizer, as `context.tokenizers` finds it. `pins` has the sha256 of each file that was read, by its name.

    `file` is its `tokenizer.json`. A cluster's worker that lacks that copy of a Hub's file reads `origin`.
    """

    name: str
    pins: Mapping[str, str]
    file: DataFile
    templates: ChatTemplates | None = None
    adjust: Adjustment | None = None
    origin: DataFile | None = None

    @property
    def sha256(self) -> str:
        """Of its `tokenizer.json`."""
        return self.pins["tokenizer.json"]

    def count(self, rows: Sequence[Sequence[str]]) -> list[int]:
        file = self.origin if self.origin and not os.path.exists(self.file.location) else self.file
        return count_tokens(rows, file, self.sha256, self.adjust)


@frozen(eq=False)
class Lengths:
    """Five bytes for each row. `unit` is `characters` or `tokens`."""

    unit: str
    rows: NDArray[Any]

    @property
    def lengths(self) -> NDArray[np.uint32]:
        return self.rows["length"]

    @property
    def answer_cut(self) -> NDArray[np.bool_]:
        """The rows over the maximum in which what comes before the first answer already fills it."""
        return np.asarray(self.rows["marks"] & _ANSWER_CUT, bool)

    @property
    def refused(self) -> NDArray[np.bool_]:
        """The conversations that the chat template refuses. Their length is that of their training text."""
        return np.asarray(self.rows["marks"] & _REFUSED, bool)


@frozen
class RowLengths(Consumer[Lengths]):
    """The length of the training text or, where the tokenizer has a chat template, of the rendered conversation."""

    layout: Layout = field(converter=content_layout)
    tokenizer: TokenizerFiles | None = field(default=None, eq=False)
    max_length: int | None = None
    # A tokenizer's bytes decide the result, and its name and place do not.
    _pins: tuple[tuple[str, str], ...] = field(init=False)

    @_pins.default
    def _tokenizer_pins(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(self.tokenizer.pins.items())) if self.tokenizer else ()

    @property
    def cost(self) -> float:  # type: ignore[override]
        return 50 if self.tokenizer else 2

    @property
    def unit(self) -> str:
        return "tokens" if self.tokenizer else "characters"

    def visit(self, batch: Batch) -> Lengths:
        rows, training = batch.values, RowText(self.layout).training_part
        found, texts = np.zeros(len(rows), _ROW), []
        templates = self.tokenizer.templates if self.tokenizer else None
        for at, row in enumerate(rows):
            if templates and (conversation := conversation_of(row, self.layout)):
                if (rendered := templates.render(conversation)) is not None:
                    texts.append([rendered])
                    continue
                found["marks"][at] = _REFUSED
            texts.append(strings_in(training(row), [], []))
        found["length"] = self._measure(texts)
        if self.max_length is not None:
            over = np.flatnonzero(found["length"] > self.max_length)
            prompts = [
                self._before_answer(rows[at], training(rows[at]), None if found["marks"][at] else templates)
                for at in over.tolist()
            ]
            filled = [length >= self.max_length for length in self._measure(prompts)]
            found["marks"][over[np.array(filled, bool)]] |= _ANSWER_CUT
        return Lengths(self.unit, found)

    def _measure(self, rows: Sequence[Sequence[str]]) -> list[int]:
        return self.tokenizer.count(rows) if self.tokenizer else [sum(map(len, texts)) for texts in rows]

    def _before_answer(self, row: Any, training_part: Any, templates: ChatTemplates | None) -> list[str]:
        """The texts that a trainer reads before the row's first answer. None of them if it has no answer."""
        if conversation := conversation_of(row, self.layout):
            if (prompt := conversation.before_answer()) is None:
                return []
            rendered = templates.render(prompt, add_generation_prompt=True) if templates else None
            contents = [message.get("content") for message in prompt.messages]
            return strings_in(contents, [], []) if rendered is None else [rendered]
        if type(training_part) is dict and values_in([training_part.get(name) for name in ANSWER_FIELDS], []):
            return strings_in([value for name, value in training_part.items() if name not in ANSWER_FIELDS], [], [])
        return []

    def merge(self, parts: Sequence[tuple[int, Lengths]]) -> Lengths:
        return Lengths(self.unit, np.concatenate([np.empty(0, _ROW), *(part.rows for _, part in parts)]))

    def dump(self, part: Lengths) -> memoryview:
        return part.rows.view(np.uint8).data

    def load(self, content: memoryview) -> Lengths:
        return Lengths(self.unit, np.frombuffer(content, _ROW))


@frozen
class StatedLengths(RowLengths):
    """The tokens that each row states in a column, as a count or as the token ids. A row that states none has zero."""

    counter: TokensInColumn = field(kw_only=True)

    @property
    def unit(self) -> str:
        return "tokens"

    def visit(self, batch: Batch) -> Lengths:
        found = np.zeros(len(batch), _ROW)
        found["length"] = self.counter.visit(batch).clip(0, np.iinfo(np.uint32).max)
        return Lengths(self.unit, found)
