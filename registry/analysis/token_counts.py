"""Each row's tokens: from a column, or with a tokenizer."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.analysis.tokenizing import count_tokens
from registry.model.configs import Layout, Tokens
from registry.model.rows import strings
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.values import column, without
from registry.storage.files import DataFile
from registry.storage.hashing import hash_file
from registry.storage.reader import retried

UNCOUNTED = -1


@frozen
class TokensInColumn(ArrayConsumer):
    """A row whose column holds no count has `UNCOUNTED`."""

    column: str
    per_document: int
    dtype = np.dtype(np.int64)

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.column,)

    def visit(self, batch: Batch) -> NDArray[np.int64]:
        counts = map(_stated, batch.column(self.column))
        return np.array([UNCOUNTED if one is None else one + self.per_document for one in counts], self.dtype)


def _stated(value: Any) -> int | None:
    """A whole number, as JSON, CSV or a data frame stores it; or the token ids themselves."""
    if type(value) is list:
        return len(value) if all(type(token) is int for token in value) else None
    if type(value) is str and re.fullmatch(r" *[0-9]{1,15}(\.0*)? *", value):
        value = float(value)
    return int(value) if type(value) in (int, float) and value >= 0 and value % 1 == 0 else None


@frozen
class TokensByTokenizer(ArrayConsumer):
    """It counts every string under `text`, or else under all fields but the id, chat roles too."""

    sha256: str
    text: tuple[str, ...]
    id: str | None
    per_document: int
    file: DataFile = field(eq=False)
    dtype = np.dtype(np.int64)
    cost = 50

    def visit(self, batch: Batch) -> NDArray[np.int64]:
        if batch.tokens:
            return np.array(batch.tokens, self.dtype)
        rows = [strings(value) for value in self._counted(batch.values)]
        return np.array([one + self.per_document for one in count_tokens(rows, self.file, self.sha256)], self.dtype)

    def _counted(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.text:
            return [list(row) for row in zip(*(column(values, name) for name in self.text), strict=True)]
        return without(values, self.id) if self.id else values


TokenCounter = TokensInColumn | TokensByTokenizer


def token_counter(layout: Layout, tokenizer: DataFile | None) -> TokenCounter | None:
    """Beside a column or shards, a tokenizer counts nothing."""
    rule = layout.tokens or Tokens()
    if rule.column:
        return TokensInColumn(rule.column, rule.per_document)
    if tokenizer is None or rule.dtype:
        return None
    return TokensByTokenizer(retried(hash_file, tokenizer)[0], layout.text, layout.id, rule.per_document, tokenizer)
