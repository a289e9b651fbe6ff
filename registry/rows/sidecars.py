"""Sidecars: what tools and people leave beside data. They are hashed, and hold no rows.

A name only makes a file a suspect. One whose content is anything else is read as data, or is opaque.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from registry.model.limits import MIB
from registry.rows.formats import json_shapes, parquet
from registry.storage.reader import BLOCK, BlockReader

# A tokenizer's vocabulary is the largest JSON that describes a dataset.
JSON_BYTES = 64 * MIB
_METADATA = r"([\w.-]*[._-])?(meta(data)?|manifest|stats|statistics|config|info|schema|summary|index)"
_HASH = re.compile(r"\b[0-9a-fA-F]{32,}\b")
_COMMENT_OR_DESCRIPTION = re.compile(r"(?m)^\s*(#|description\b).*")


def _text(reader: BlockReader, most: int = BLOCK) -> str | None:
    """All of a short file of text."""
    content = bytearray()
    for block in reader.blocks():
        content += block
        if len(content) >= most or b"\0" in block:
            return None
    return content.decode("utf-8-sig", "replace")


def _is_note(reader: BlockReader) -> bool:
    """Text that is neither JSON nor a table."""
    if (text := _text(reader)) is None or re.match(r'\s*(\[\s*)?[{\[]\s*"', text):
        return False
    lines = [line for line in text.splitlines() if line.strip()]
    widths = [{line.count(separator) for line in lines} for separator in "\t,;"]
    return len(lines) < 3 or not any(len(found) == 1 and 0 not in found for found in widths)


def _is_metadata(reader: BlockReader) -> bool:
    """Nothing, or one JSON object with no rows and no text in it."""
    if not (text := _text(reader, JSON_BYTES)):
        return text == ""
    try:
        document = json.loads(text)
        return type(document) is dict and json_shapes.is_only_metadata(document)
    except (ValueError, RecursionError):
        return False


def _is_settings(reader: BlockReader) -> bool:
    text = _text(reader)
    lines = _COMMENT_OR_DESCRIPTION.sub("", text or "").splitlines()
    return text is not None and not any(map(json_shapes.is_sentence, lines)) and not text.lstrip().startswith("- ")


def _is_checksums(reader: BlockReader) -> bool:
    text = _text(reader, JSON_BYTES)
    return text is not None and "{" not in text and all(map(_HASH.search, filter(str.strip, text.splitlines())))


_KINDS: dict[str, Callable[[BlockReader], bool]] = {
    r"_(common_)?metadata": parquet.is_only_footer,
    r"((?i:readme|licen[cs]e|datasheet|data(set)?[_-]?card)([._-][a-z]{2}|-[A-Z][-A-Z\d.]+)?"
    r"|COPYING|NOTICE|CITATION|CHANGELOG|AUTHORS)(?i:\.(md|txt|rst|cff|bib))?|.+\.ds\.metadata": _is_note,
    rf"_\w+|SUCCESS|DONE|.+\.(done|lock)|({_METADATA}|state|dataset_(dict|infos)|croissant"
    r"|tokenizer|special_tokens_map)\.json": _is_metadata,
    rf"{_METADATA}\.(ya?ml|toml)": _is_settings,
    r"(?i:(.+\.)?(md5|sha\d+|check)(sums?)?(\.txt)?)": _is_checksums,
    r".+\.crc": lambda reader: reader.block(0).startswith(b"crc\0"),
}
_NAME = re.compile("|".join(_KINDS))


def text_of(reader: BlockReader) -> str:
    """Nothing for a binary sidecar, such as a shard's index."""
    return _text(reader, JSON_BYTES) or ""


def is_sidecar_name(path: str) -> bool:
    return _NAME.fullmatch(path.rpartition("/")[2]) is not None


def format_of_suspect(reader: BlockReader) -> str | None:
    """`sidecar`; `bytes` for an array with no text, which may list rows or files; or None, to read it as any other."""
    name = reader.file.path.rpartition("/")[2]
    if next(holds(reader) for pattern, holds in _KINDS.items() if re.fullmatch(pattern, name)):
        return "sidecar"
    with suppress(ValueError, RecursionError):
        if type(items := json.loads(_text(reader) or "")) is list and not json_shapes.holds_text(items):
            return "bytes"
    return None
