"""The table of row formats, and which of them a file is in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple, get_args

from attrs import evolve

from registry.model.configs import Layout, RowFormat, Tokens
from registry.model.decoding import HOW_TO_DECODE
from registry.model.errors import Unavailable
from registry.rows import partitions, shards, sidecars
from registry.rows.batch import Batch
from registry.rows.compression import COMPRESSED_NAME, compression_of, content_of
from registry.rows.decoding.documents import ShardRows
from registry.rows.formats import json_object
from registry.rows.formats.base import Format, OpenFile, Wanted
from registry.storage.reader import BLOCK, BlockReader

FORMATS: dict[str, Format] = {name: import_module(f"{__package__}.{name}").FORMAT for name in get_args(RowFormat)}
_BY_EXTENSION = {extension: name for name, format in FORMATS.items() for extension in format.extensions}
_RECOGNISERS = [(name, format.recognises) for name, format in FORMATS.items() if format.recognises]
_MAY_BE_OBJECT = (None, "json", "json_object")
# What tools leave in a folder of shards: metadata, notes and the offsets of documents.
_BESIDE_SHARDS = re.compile(r"\.(jsonl?|csv|tsv|ya?ml|toml|md|txt|log|py|model|pkl|idx|index|metadata|loss)$")


class NameHint(NamedTuple):
    """All that a file's name contributes to how it is read. It is part of the key of what is cached."""

    format: str | None
    compressed: bool
    beside_shards: bool


def name_hint(path: str) -> NameHint:
    return _hint(".".join(["", *path.rpartition("/")[2].rsplit(".", 2)[1:]]))


@lru_cache(maxsize=256)
def _hint(extensions: str) -> NameHint:
    name, compressed = COMPRESSED_NAME.subn("", extensions.lower())
    return NameHint(_BY_EXTENSION.get(name.rpartition(".")[2]), bool(compressed), bool(_BESIDE_SHARDS.search(name)))


def reading_layout(layout: Layout) -> Layout:
    """The part of a layout that decides which rows a file has, without the part that names their fields."""
    tokens = layout.tokens and Tokens(layout.tokens.dtype, layout.tokens.end)
    return evolve(
        layout,
        id=None,
        source=(),
        text=(),
        facets=(),
        required=(),
        chat=None,
        prompt=(),
        train=(),
        max_length=None,
        tokens=None if tokens == Tokens() else tokens,
    )


def recognised(reader: BlockReader, layout: Layout) -> OpenFile:
    hint, head, tokens = name_hint(reader.file.path), reader.block(0), shards.are_declared(layout)
    role, _, index, _ = reader.file.surroundings
    if index or role == "index":
        return OpenFile(reader, layout, "tokens" if index else "sidecar")
    if role == "sidecar" and (format := sidecars.format_of_suspect(reader)):
        return OpenFile(reader, layout, format)
    if layout.format == "bytes" or role == "stray" or (tokens and layout.format is None and hint.beside_shards):
        return OpenFile(reader, layout, "bytes")
    # A flat shard can begin with any bytes at all, so only its name can say that it is compressed.
    if compression := compression_of(head) if hint.compressed or not tokens else None:
        head = content_of(reader, compression).read(BLOCK)
    if tokens or (layout.format is None and shards.has_header(head)):
        return OpenFile(reader, layout, "tokens", compression)
    file = OpenFile(reader, layout, layout.format or _row_format(head, hint.format), compression)
    in_json = file.format in ("json", "json_object", "jsonl") or hint.format == "json"
    return json_object.settled(file, head, hint.format) if in_json and layout.format in _MAY_BE_OBJECT else file


def has_rows(file: OpenFile) -> bool:
    return file.format in FORMATS or (file.format == "tokens" and file.reader.file.surroundings.reading is not None)


def batches_of(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    """The rows of a file that `has_rows`, with the columns of its partition."""
    if file.format == "tokens":
        return ShardRows(file).whole()
    read, columns = FORMATS[file.format].read, file.reader.file.surroundings.columns
    if not columns:
        return read(file, wanted)
    fields = (*wanted.fields, *(name for name, _, _ in columns)) if wanted.fields else None
    return (partitions.with_columns(batch, columns) for batch in read(file, wanted._replace(fields=fields)))


def _row_format(head: bytes, named: str | None) -> str:
    for name, recognises in _RECOGNISERS:
        if recognises(head, named):
            return name
    return named if named and FORMATS[named].by_name else "bytes"


def no_rows(path: str, format: str) -> Unavailable:
    if format == "tokens":
        return Unavailable("is a token shard, so it has no rows to read", path, hint=HOW_TO_DECODE)
    hint = f"The formats of rows are {', '.join(FORMATS)}. Leave the file out, or set `rows.format`."
    return Unavailable("is in no known format, so it has no rows to read", path, hint=hint)
