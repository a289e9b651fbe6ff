"""Rows and tokens one after another, in this process: for validators, and for a look at a file's first rows."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.model.errors import Unavailable
from registry.model.rows import Row
from registry.rows import shards
from registry.rows.decoding.documents import WrongTokenizer
from registry.rows.file_set import FileSet
from registry.rows.formats.base import OpenFile, Wanted
from registry.rows.formats.table import FORMATS, batches_of, has_rows, no_rows
from registry.rows.pieces import format_of, opened
from registry.storage.files import DataFile
from registry.storage.reader import changed


def read_rows(file: DataFile, layout: Layout, sha256: str | None = None) -> Iterator[Row]:
    """Given a `sha256`, it raises after the last row unless the rows came from those very bytes."""
    with opened(file, layout, {}, hashed=sha256 is not None) as source:
        if source.format == "sidecar":
            return
        if not has_rows(source):
            raise no_rows(file.path, source.format)
        for batch in batches_of(source, Wanted()):
            yield from (Row(file.path, *row) for row in zip(batch.lines, batch.values, strict=True))
        _confirm(source, sha256)


def first_rows(files: FileSet, most: int) -> list[Row]:
    """The first rows of the first file that has any."""
    for file in files.files:
        if file.surroundings.reading or format_of(file, files.layout) in FORMATS:
            with suppress(WrongTokenizer):
                if rows := list(islice(read_rows(file, files.layout), most)):
                    return rows
    return []


def read_tokens(file: DataFile, layout: Layout, sha256: str | None = None) -> Iterator[NDArray[Any]]:
    with opened(file, layout, {}, hashed=sha256 is not None) as source:
        if source.format == "sidecar":
            return
        if source.format != "tokens":
            raise Unavailable("is not a token shard", file.path, hint="If it is, set `rows.tokens.dtype`.")
        yield from shards.read(source)
        _confirm(source, sha256)


def _confirm(source: OpenFile, sha256: str | None) -> None:
    if sha256 and source.reader.finish()[0] != sha256:
        raise changed(source.reader.file.path)
