"""The row index of one file: each row's hashes, and the counts over them. It says nothing of the file's name."""

import json
import mmap
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from attrs import Factory, evolve, frozen
from numpy.typing import NDArray

from registry.data import counting
from registry.data.formats import jsonl
from registry.data.formats.batch import Batch
from registry.data.formats.detect import ROW_FORMATS, Form, is_beside_shards, name_hint
from registry.data.rows import Piece, batches, opened, token_blocks
from registry.data.summary import Counting, Summary
from registry.data.values import ABSENT, blanks, column, encode, hash_bytes, hash_values, take
from registry.model.canonical import plain
from registry.model.configs import Layout
from registry.model.limits import MIB
from registry.storage.files import DataFile
from registry.storage.reader import Seals, Stored, retried
from registry.storage.remote import is_url

# Raise it whenever a reader, a hash or a count changes what it makes of the same bytes.
VERSION = 3
# `raw` hashes a JSON Lines row's bytes, `id` its id, and `rest` its value without the id.
# The lowest bit of `id` is set where the id is not blank, and all of it is zero where the field is absent.
RECORD = np.dtype([("raw", "<u8", 2), ("id", "<u8", 2), ("rest", "<u8", 2), ("line", "<u4"), ("supply", "<u4")])
Records = NDArray[np.void]


@frozen
class Recipe:
    """What to make of each row. `where` and `fields` narrow the rows for a claim.

    With `skim`, the rows of a local, uncompressed JSON Lines file are only hashed as bytes. It is never cached.
    """

    layout: Layout
    where: dict[str, Any] = Factory(dict)
    fields: tuple[str, ...] = ()
    tokenizer: counting.Tokenizer | None = None
    skim: bool = False

    def key(self, file: DataFile, sha256: str) -> str:
        return f"rows {VERSION} {sha256} {name_hint(file.path)} {is_beside_shards(file.path)} {self._text}"

    @cached_property
    def _text(self) -> str:
        rule = self.layout.tokens and evolve(self.layout.tokens, tokenizer=None)
        layout = evolve(self.layout, tokens=rule)
        return ascii([plain(layout), self.where, self.fields, self.tokenizer and self.tokenizer.sha256])

    @property
    def named(self) -> list[str]:
        layout = self.layout
        single = [layout.id, layout.tokens and layout.tokens.column]
        return [*(name for name in single if name), *layout.source, *layout.text, *layout.facets, *self.fields]


@frozen(eq=False)
class Index:
    """`spans` has each piece's start, end and last line, which is how a row is found again.

    A token shard has no records, and `shard` holds its tokens and end tokens.
    Rows that were `skimmed` are not yet known to be JSON, and their records hold only `raw` and `line`.
    """

    format: str
    summary: Summary
    spans: list[tuple[int, int | None, int]]
    records: Records
    shard: tuple[int, int] = (0, 0)
    skimmed: bool = False

    @property
    def has_rows(self) -> bool:
        return self.format in ROW_FORMATS

    def rows(self, layout: Layout) -> int | None:
        if self.format == "tokens":
            return self.shard[1] if layout.tokens and layout.tokens.end is not None else None
        return self.summary.rows if self.has_rows else None

    def dump(self) -> bytes:
        head = json.dumps([self.format, attrs.asdict(self.summary, recurse=False), self.spans, self.shard]).encode()
        head += b" " * (-len(head) % 8)
        return b"".join([len(head).to_bytes(8), head, self.records.view(np.uint8).data])

    @classmethod
    def load(cls, content: memoryview) -> "Index":
        end = 8 + int.from_bytes(content[:8])
        format, summary, spans, shard = json.loads(bytes(content[8:end]))
        return cls(format, Summary(**summary), spans, np.frombuffer(content, RECORD, offset=end), tuple(shard))


def set_aside(piece: Index) -> Index:
    """A piece that waits to be merged. A mapping then goes back to the system, which the C heap's memory does not."""
    size = piece.records.nbytes
    held = mmap.mmap(-1, size, access=mmap.ACCESS_COPY) if size > MIB else bytearray(size)
    held[:] = piece.records.view(np.uint8).data
    return evolve(piece, records=np.frombuffer(held, RECORD))


def joined(parts: list[Records]) -> Records:
    """Empties `parts` as it goes, so that the rows are never held twice."""
    if len(parts) == 1:
        return parts.pop()
    end = sum(map(len, parts))
    whole = np.empty(end * RECORD.itemsize, np.uint8)
    while parts:
        part = parts.pop()
        whole[(end - len(part)) * RECORD.itemsize : end * RECORD.itemsize] = np.frombuffer(part, np.uint8)
        end -= len(part)
    return np.frombuffer(whole, RECORD)


OPAQUE = Index("bytes", Summary(), [], joined([]))


def as_keys(hashes: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(hashes, "<u8").reshape(-1, 2)


def has_id(records: Records) -> NDArray[np.bool_]:
    return np.asarray(records["id"][:, 0] & 1, bool)


def fingerprint(batch: Batch, id_field: str | None) -> Records:
    """Takes the ids out of the batch's values."""
    records = _placed(batch.lines, batch.raw)
    if id_field is not None:
        ids = take(batch.values, id_field)
        records["id"] = as_keys(hash_values(ids))
        records["id"][:, 0] |= 1
        if blank := blanks(ids):
            records["id"][blank, 0] ^= 1
    records["rest"] = as_keys(hash_values(batch.values))
    return records


def _placed(lines: Sequence[int], raw: list[bytes] | None) -> Records:
    records = np.zeros(len(lines), RECORD)
    if raw is not None:
        records["raw"] = as_keys(hash_bytes(raw))
    records["line"] = np.arange(lines.start, lines.stop) if isinstance(lines, range) else lines
    return records


def index_piece(task: tuple[Piece, Recipe]) -> tuple[Index, Seals]:
    """With the seals of every block that it was made from."""
    piece, recipe = task
    seals: Seals = {}

    def attempt() -> Index:
        with opened(piece, recipe.layout, seals) as (stored, form):
            return _index(piece, recipe, stored, form)

    return retried(attempt), seals


def hash_and_index(task: tuple[Piece, Recipe]) -> tuple[str, int, Index]:
    """A whole file's sha256, size and index, from one pass over it."""
    piece, recipe = task

    def attempt() -> tuple[str, int, Index]:
        with opened(piece, recipe.layout, {}, hashed=True) as (stored, form):
            index = _index(piece, recipe, stored, form)
            return (*stored.finish(), index)

    return retried(attempt)


def index_lines(recipe: Recipe, strict: bool, task: tuple[Piece, NDArray[np.uint32]]) -> Index:
    """Of only these lines of a skimmed piece. If `strict`, a bad row on any other line is refused too."""
    piece, lines = task[0], task[1].tolist()
    with opened(piece, recipe.layout) as (stored, form):
        found = batches(piece, stored, form, None if strict else lines)
        return _counted(piece, recipe, form, (batch.on_lines(lines) for batch in found))


def _skim(piece: Piece, stored: Stored) -> Index:
    parts, last = [], 0
    for lines, raw, last in jsonl.skim(piece.blocks(stored)):  # noqa: B007
        parts.append(_placed(lines, raw))
    records, counts = joined(parts), Counting()
    counts.add_unread(len(records))
    return Index("jsonl", counts.summary, [(piece.start, piece.end, last)], records, skimmed=True)


def _index(piece: Piece, recipe: Recipe, stored: Stored, form: Form) -> Index:
    if recipe.skim and form == Form("jsonl") and not is_url(piece.file.location):
        return _skim(piece, stored)
    if form.format not in ROW_FORMATS:
        blocks = token_blocks(stored, form, recipe.layout) if form.format == "tokens" else ()
        return Index(form.format, Summary(), [], joined([]), counting.in_shard(blocks, recipe.layout))
    return _counted(piece, recipe, form, batches(piece, stored, form))


def _counted(piece: Piece, recipe: Recipe, form: Form, found: Iterable[Batch]) -> Index:
    counts, parts, last, layout = Counting(), [], 0, recipe.layout
    for whole in found:
        batch, last = _matching(whole, recipe.where), whole.last
        counts.notice(batch.values, recipe.named)
        supplies = counts.add_rows(batch.values, batch.lines, layout)
        if counting.is_asked(layout, recipe.tokenizer):
            counts.add_tokens(supplies, counting.in_rows(batch.values, layout, recipe.tokenizer), batch.lines)
        parts.append(fingerprint(_projected(batch, recipe.fields), layout.id))
        parts[-1]["supply"] = supplies if len(counts.summary.supplies) > 1 else 0
    return Index(form.format, counts.summary, [(piece.start, piece.end, last)], joined(parts))


def _matching(batch: Batch, where: dict[str, Any]) -> Batch:
    for name, wanted in where.items():
        code = encode(wanted)
        kept = [
            at for at, value in enumerate(column(batch.values, name)) if value is not ABSENT and encode(value) == code
        ]
        batch = batch.taking(kept)
    return batch


def _projected(batch: Batch, fields: Sequence[str]) -> Batch:
    if not fields:
        return batch
    rows = zip(*(column(batch.values, name) for name in fields), strict=True)
    return Batch(batch.lines, [[[] if value is ABSENT else [value] for value in row] for row in rows], batch.last)


def merge(pieces: list[Index]) -> Index:
    """A file's index from its pieces', which were set aside, in order. Empties `pieces`."""
    if len(pieces) == 1:
        return pieces.pop()
    format, skimmed = pieces[0].format, pieces[0].skimmed
    counts, spans, parts, before = Counting(), [], [], 0
    while pieces:
        piece = pieces.pop(0)
        [(start, end, lines)] = piece.spans
        records = piece.records
        records["supply"] = np.array(counts.add_summary(piece.summary, before), np.uint32)[records["supply"]]
        records["line"] += before
        before += lines
        spans.append((start, end, before))
        parts.append(records)
    return Index(format, counts.summary, spans, joined(parts), skimmed=skimmed)
