"""A `tokenizer.json`, loaded once in each process, and the number of tokens that it makes of texts."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from registry.model.errors import RegistryError
from registry.storage.files import DataFile
from registry.storage.hashing import blocks
from registry.storage.reader import changed

# It edits the parsed `tokenizer.json` before that is loaded.
Adjustment = Callable[[dict[str, Any]], None]
_SURROGATE = re.compile("[\ud800-\udfff]")


def count_tokens(
    rows: Sequence[Sequence[str]], file: DataFile, sha256: str, adjust: Adjustment | None = None
) -> list[int]:
    """For each row, the tokens of its texts added up. No special token is added."""
    texts = [_SURROGATE.sub("\ufffd", text) for row in rows for text in row]
    encoder = _load(file, sha256, adjust)
    try:
        lengths = map(len, encoder.encode_batch(texts, add_special_tokens=False))
    except Exception as error:  # The library raises nothing narrower.
        raise RegistryError(f"cannot encode the rows: {error}", file.path) from None
    return [sum(islice(lengths, len(row))) for row in rows]


# One pass may count a stamp's tokens with one tokenizer, and measure lengths with another.
@lru_cache(maxsize=2)
def _load(file: DataFile, sha256: str, adjust: Adjustment | None) -> Any:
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
        if adjust:
            adjust(settings)
        loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
        return loaded.compile() if hasattr(loaded, "compile") else loaded
    except Exception:
        raise RegistryError("is not a tokenizer.json that `tokenizers` can load", file.path) from None
