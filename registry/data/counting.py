"""Token counts: in a shard, from a column, or with a tokenizer."""

import hashlib
import json
import re
from collections.abc import Iterable
from copy import deepcopy
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.data.values import column, take
from registry.model.configs import Layout, Tokens
from registry.model.errors import RegistryError
from registry.model.rows import strings
from registry.storage.files import DataFile
from registry.storage.reader import Stored, changed

TOKENIZER_COST = 50
_SURROGATE = re.compile("[\ud800-\udfff]")


@frozen
class Tokenizer:
    file: DataFile
    sha256: str


def in_shard(blocks: Iterable[NDArray[Any]], layout: Layout) -> tuple[int, int]:
    """Tokens, and end tokens. A document counts in the shard where it ends, so the cuts do not matter."""
    end = layout.tokens and layout.tokens.end
    tokens = ends = 0
    for block in blocks:
        tokens += len(block)
        ends += 0 if end is None else int(np.count_nonzero(block == end))
    return tokens, ends


def is_asked(layout: Layout, tokenizer: Tokenizer | None) -> bool:
    return tokenizer is not None or bool(layout.tokens and layout.tokens.column)


def in_rows(values: list[Any], layout: Layout, tokenizer: Tokenizer | None) -> list[int | None]:
    """None for a row whose column holds no count."""
    rule = layout.tokens or Tokens()
    counts = _tokenized(values, layout, tokenizer) if tokenizer else map(_stated, column(values, rule.column or ""))
    return [None if count is None else count + rule.per_document for count in counts]


def _stated(value: Any) -> int | None:
    """A whole number, as JSON, CSV or a data frame stores it; or the token ids themselves."""
    if type(value) is list:
        return len(value) if all(type(token) is int for token in value) else None
    if type(value) is str and re.fullmatch(r" *[0-9]{1,15}(\.0*)? *", value):
        value = float(value)
    return int(value) if type(value) in (int, float) and value >= 0 and value % 1 == 0 else None


def _tokenized(values: list[Any], layout: Layout, tokenizer: Tokenizer) -> list[int]:
    if layout.text:
        values = [list(row) for row in zip(*(column(values, name) for name in layout.text), strict=True)]
    elif layout.id:
        values = deepcopy(values)
        take(values, layout.id)
    rows = [strings(value) for value in values]
    texts = [_SURROGATE.sub("\ufffd", text) for row in rows for text in row]
    encoder = _load(tokenizer)
    try:
        lengths = map(len, encoder.encode_batch(texts, add_special_tokens=False))
    except Exception as error:  # The library raises nothing narrower.
        raise RegistryError(f"cannot encode the rows: {error}", tokenizer.file.path) from None
    return [sum(islice(lengths, len(row))) for row in rows]


@lru_cache(maxsize=1)
def _load(tokenizer: Tokenizer) -> Any:
    try:
        import tokenizers
    except ImportError as error:
        raise RegistryError("counting tokens needs `tokenizers`", hint="Install `corpus-registry[tokens]`.") from error
    with Stored(tokenizer.file) as stored:
        content = stored.readall()
    if hashlib.sha256(content).hexdigest() != tokenizer.sha256:
        raise changed(tokenizer.file)
    try:
        # Padding and truncation would hide a text's length, and dropout would make it random.
        settings: dict[str, Any] = {**json.loads(content), "padding": None, "truncation": None}
        if settings["model"].get("dropout"):
            settings["model"]["dropout"] = None
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
        return loaded.compile() if hasattr(loaded, "compile") else loaded
    except Exception:
        raise RegistryError("is not a tokenizer.json that `tokenizers` can load", tokenizer.file.path) from None
