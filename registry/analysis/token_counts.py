"""Each row's tokens: from a column, or with a tokenizer."""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.model.configs import Layout, Tokens
from registry.model.errors import RegistryError
from registry.model.rows import strings
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.values import column, without
from registry.storage.files import DataFile
from registry.storage.hashing import blocks, hash_file
from registry.storage.reader import changed, retried

UNCOUNTED = -1
_SURROGATE = re.compile("[\ud800-\udfff]")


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
        rows = [strings(value) for value in self._counted(batch.values)]
        texts = [_SURROGATE.sub("\ufffd", text) for row in rows for text in row]
        encoder = _load(self.file, self.sha256)
        try:
            lengths = map(len, encoder.encode_batch(texts, add_special_tokens=False))
        except Exception as error:  # The library raises nothing narrower.
            raise RegistryError(f"cannot encode the rows: {error}", self.file.path) from None
        return np.array([sum(islice(lengths, len(row))) + self.per_document for row in rows], self.dtype)

    def _counted(self, values: Sequence[Any]) -> Sequence[Any]:
        if self.text:
            return [list(row) for row in zip(*(column(values, name) for name in self.text), strict=True)]
        return without(values, self.id) if self.id else values


TokenCounter = TokensInColumn | TokensByTokenizer


def token_counter(layout: Layout, tokenizer: DataFile | None) -> TokenCounter | None:
    """Beside a column or shards, a tokenizer only records what made them."""
    rule = layout.tokens or Tokens()
    if rule.column:
        return TokensInColumn(rule.column, rule.per_document)
    if tokenizer is None or rule.dtype:
        return None
    return TokensByTokenizer(retried(hash_file, tokenizer)[0], layout.text, layout.id, rule.per_document, tokenizer)


@lru_cache(maxsize=1)
def _load(file: DataFile, sha256: str) -> Any:
    try:
        import tokenizers
    except ImportError as error:
        raise RegistryError("counting tokens needs `tokenizers`", hint="Install `corpus-registry[tokens]`.") from error
    content = b"".join(blocks(file))
    if hashlib.sha256(content).hexdigest() != sha256:
        raise changed(file.path)
    try:
        # Padding and truncation would hide a text's length, and dropout would make it random.
        settings: dict[str, Any] = {**json.loads(content), "padding": None, "truncation": None}
        if settings["model"].get("dropout"):
            settings["model"]["dropout"] = None
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
        return loaded.compile() if hasattr(loaded, "compile") else loaded
    except Exception:
        raise RegistryError("is not a tokenizer.json that `tokenizers` can load", file.path) from None
