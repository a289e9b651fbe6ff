"""Rows and tokens from a file of any format: whole, or in pieces that workers read independently."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from typing import TYPE_CHECKING, Any, BinaryIO

from attrs import frozen

from registry.data.formats import json_array, jsonl, table
from registry.data.formats.batch import BadRow, Batch, not_utf8
from registry.data.formats.detect import ROW_FORMATS, Form, detect, unpacked
from registry.model.configs import Layout, Tokens
from registry.model.errors import Unavailable
from registry.model.limits import MIB, ROW_BYTES
from registry.model.rows import Row
from registry.storage.files import DataFile
from registry.storage.reader import BLOCK, Seals, Stored, size_of
from registry.storage.remote import is_url

if TYPE_CHECKING:
    from numpy.typing import NDArray

PIECE = 16 * MIB


@frozen
class Piece:
    """Blocks of plain JSON Lines, row groups of Parquet, or a whole file. With no `end` it runs to the last row."""

    file: DataFile
    size: int
    start: int = 0
    end: int | None = None

    def blocks(self, stored: Stored) -> Iterator[bytes]:
        """Of plain JSON Lines."""
        return jsonl.between(stored, self.start, self.end or 1 << 62)


@contextmanager
def opened(
    piece: Piece, layout: Layout, seals: Seals | None = None, *, hashed: bool = False
) -> Iterator[tuple[Stored, Form]]:
    """Gives any bad row that is met inside its file and its line in that file."""
    with Stored(piece.file, seals, hashed=hashed) as stored:
        try:
            yield stored, detect(stored, layout)
        except BadRow as error:
            raise error.placed(piece.file.path, lines_before(piece, layout) if error.line else 0) from None


def format_of(file: DataFile, layout: Layout) -> str:
    """One of `ROW_FORMATS`, `tokens`, or `bytes` for an opaque file."""
    with opened(Piece(file, 0), layout) as (_, form):
        return form.format


def cut(file: DataFile, layout: Layout, seals: Seals | None = None) -> list[Piece]:
    """Pieces that hold each row exactly once, in order. A small file is not opened."""
    whole = Piece(file, size_of(file))
    if whole.size <= PIECE or is_url(file.location):
        return [whole]
    with opened(whole, layout, seals) as (stored, form):
        if form == Form("jsonl"):
            starts = range(0, whole.size, PIECE)
            ends = [*(at // BLOCK for at in starts[1:]), None]
            return [
                Piece(file, min(PIECE, whole.size - at), at // BLOCK, end) for at, end in zip(starts, ends, strict=True)
            ]
        if form == Form("parquet"):
            from registry.data.formats.parquet import group_sizes

            return _grouped(whole, group_sizes(stored)) or [whole]
    return [whole]


def _grouped(whole: Piece, sizes: list[int]) -> list[Piece]:
    pieces: list[Piece] = []
    start, held, total = 0, 0, sum(sizes) + 1
    for end, size in enumerate(sizes, 1):
        held += size
        if held >= PIECE or end == len(sizes):
            pieces.append(Piece(whole.file, whole.size * held // total, start, end))
            start, held = end, 0
    return pieces


def lines_before(piece: Piece, layout: Layout) -> int:
    """Reads all that precedes the piece. To number many pieces, add up each one's last `Batch.last` instead."""
    if piece.start == 0:
        return 0
    with Stored(piece.file) as stored:
        if detect(stored, layout).format == "jsonl":
            return jsonl.lines_before(stored, piece.start)
        from registry.data.formats import parquet

        return parquet.lines_before(stored, piece.start)


def no_rows(file: DataFile, format: str) -> Unavailable:
    if format == "tokens":
        return Unavailable("is a token shard, so it has no rows to read", file.path)
    hint = "Rows are JSON Lines, a JSON array, CSV, TSV or Parquet. Leave the file out, or set `rows.format`."
    return Unavailable("is in no known format, so it has no rows to read", file.path, hint=hint)


def batches(piece: Piece, stored: Stored, form: Form, only: Sequence[int] | None = None) -> Iterator[Batch]:
    """`only` lists the lines that are wanted, in order. A format that cannot skip the others yields them too."""
    if form.format not in ROW_FORMATS:
        raise no_rows(piece.file, form.format)
    if form.format == "parquet":
        from registry.data.formats import parquet

        if form.packing:
            raise BadRow(None, f"a Parquet file inside {form.packing} cannot be read", "Unpack it first.")
        return parquet.read(stored, piece.start, piece.end)
    if form.format != "jsonl":
        return _text_batches(stored, form)
    if form.packing:
        return jsonl.read(iter(partial(unpacked(stored, form.packing).read, BLOCK), b""), only)
    return jsonl.read(piece.blocks(stored), only)


def _text_batches(stored: Stored, form: Form) -> Iterator[Batch]:
    text = TextIOWrapper(unpacked(stored, form.packing), "utf-8-sig", newline="")
    try:
        yield from json_array.read(text) if form.format == "json" else table.read(text, _SEPARATORS[form.format])
    except UnicodeDecodeError:
        raise not_utf8(_first_not_utf8(unpacked(stored, form.packing))) from None


def _first_not_utf8(stream: BinaryIO) -> int | None:
    for number, line in enumerate(iter(partial(stream.readline, ROW_BYTES), b""), 1):
        try:
            line.decode()
        except UnicodeDecodeError:
            return number
    return None


_SEPARATORS = {"csv": ",;\t|", "tsv": "\t"}


def read_piece(piece: Piece, layout: Layout, seals: Seals | None = None) -> Iterator[Batch]:
    """Raises `Unavailable` for a file that has no rows."""
    with opened(piece, layout, seals) as (stored, form):
        yield from batches(piece, stored, form)


def read_rows(file: DataFile, layout: Layout) -> Iterator[Row]:
    for batch in read_piece(Piece(file, 0), layout):
        for line, value in zip(batch.lines, batch.values, strict=True):
            yield Row(file.path, line, value)


def token_blocks(stored: Stored, form: Form, layout: Layout) -> Iterator["NDArray[Any]"]:
    from registry.data.formats import shards

    if form.format != "tokens":
        raise Unavailable("is not a token shard", stored.file.path, hint="If it is, set `rows.tokens.dtype`.")
    return shards.read(unpacked(stored, form.packing), form.is_npy, layout.tokens or Tokens())


def read_tokens(file: DataFile, layout: Layout) -> Iterator["NDArray[Any]"]:
    """Every token in order, in blocks that take no notice of where documents end."""
    with opened(Piece(file, 0), layout) as (stored, form):
        yield from token_blocks(stored, form, layout)
