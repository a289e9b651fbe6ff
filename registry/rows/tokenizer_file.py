"""A `tokenizer.json`, held to its hash and loaded once in each process."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from registry.model.errors import RegistryError
from registry.storage.files import DataFile
from registry.storage.hashing import blocks
from registry.storage.reader import changed

# It edits the parsed `tokenizer.json` before that is loaded.
Adjustment = Callable[[dict[str, Any]], None]
_SURROGATE = re.compile("[\ud800-\udfff]")


class NotATokenizer(RegistryError):
    """The file is not one that `tokenizers` can work with."""


def content_with_hash(file: DataFile, sha256: str) -> bytes:
    content = b"".join(blocks(file))
    if hashlib.sha256(content).hexdigest() != sha256:
        raise changed(file.path)
    return content


# One pass may count a stamp's tokens with one tokenizer, and measure lengths with another.
@lru_cache(maxsize=2)
def load_tokenizer(file: DataFile, sha256: str, adjust: Adjustment | None) -> Any:
    try:
        import tokenizers
    except ImportError as error:
        raise RegistryError("a tokenizer needs `tokenizers`", hint="Install `corpus-registry[tokens]`.") from error
    content = content_with_hash(file, sha256)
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
        raise NotATokenizer("is not a tokenizer.json that `tokenizers` can load", file.path) from None


def encode(tokenizer: Any, file: DataFile, texts: list[str]) -> Any:
    """Each text's encoding. No special token is added."""
    try:
        return tokenizer.encode_batch([_SURROGATE.sub("\ufffd", text) for text in texts], add_special_tokens=False)
    except Exception as error:  # The library raises nothing narrower.
        raise RegistryError(f"cannot encode the rows: {error}", file.path) from None
