"""A worker's part of a sweep: one piece of the files, read once and shown to every consumer."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from typing import Any, NamedTuple

from msgspec import Struct

from registry.model.configs import Layout
from registry.rows import shards, sidecars
from registry.rows.batch import BATCH_BYTES, BadRow, Batch
from registry.rows.consumer import Consumer
from registry.rows.decoding.documents import ShardRows
from registry.rows.formats import jsonl
from registry.rows.formats.base import OpenFile, Span, Wanted
from registry.rows.formats.table import FORMATS, batches_of, has_rows, recognised
from registry.rows.outside import Outside
from registry.rows.small_files import read_together
from registry.storage.files import DataFile
from registry.storage.hashing import hash_file
from registry.storage.loans import Loan
from registry.storage.reader import BlockReader, Checksums, retried

# A consumer's parts are added up this many at a time, so that a large piece does not hold one for every batch.
FOLD = 32
LINE_SIZE_BYTES = array("I").itemsize


class FileShape(Struct, array_like=True, gc=False):
    """What a file, or a piece of it, holds. `rows` counts a token shard's documents, and is None where there are none.

    `lines` has each row's line, unless row n is on line n. `line_sizes` has the bytes of each line of JSON Lines that
    is not compressed, by which a row is found again. Both are arrays of uint32.

    `decoded` counts the documents of a shard that were shown as rows, and `misfit` says why they stopped short.
    `outside` is None unless there is a credential or text outside the rows. `loader` has the settings that
    `datasets` needs, if it needs any.
    """

    format: str
    rows: int | None = None
    tokens: int | None = None
    line_count: int = 0
    lines: bytes = b""
    line_sizes: bytes = b""
    decoded: int | None = None
    misfit: str = ""
    outside: Outside | None = None
    loader: dict[str, Any] | None = None

    @property
    def positions(self) -> int:
        """How many rows consumers are shown."""
        return (self.rows or 0) if self.format in FORMATS else self.decoded or 0

    def row_lines(self) -> Sequence[int]:
        return memoryview(self.lines).cast("I") if self.lines else range(1, self.positions + 1)

    @classmethod
    def joined(cls, pieces: Sequence["FileShape"]) -> "FileShape":
        if len(pieces) == 1:
            return pieces[0]
        lines, before = array("I"), 0
        if any(piece.lines for piece in pieces) or any(piece.line_count != piece.rows for piece in pieces[:-1]):
            for piece in pieces:
                lines.extend(map(before.__add__, piece.row_lines()))
                before += piece.line_count
        rows, count = sum(piece.positions for piece in pieces), sum(piece.line_count for piece in pieces)
        sizes = b"".join(one.line_sizes for one in pieces)
        return cls(pieces[0].format, rows, None, count, lines.tobytes(), sizes, outside=pieces[0].outside)


class Piece(NamedTuple):
    """Whole files; or of one file a `span`, or lines that were read already and `lent`, or with neither only its hash.

    `consumers` holds their keys.
    """

    files: Sequence[DataFile]
    layout: Layout
    consumers: tuple[str, ...]
    hashed: bool = False
    whole: bool = False
    span: Span | None = None
    lent: Loan | None = None


class Visit:
    """Shows consecutive batches to some consumers, and adds up their parts. `fields` is all that they read.

    Each gets batches of the size that it asks for, since the rows of a small one are still in the processor's cache.
    """

    def __init__(self, consumers: Sequence[Consumer[Any]]) -> None:
        self._consumers = consumers
        self._lanes = {
            size: _Lane([one for one in consumers if one.batch_bytes == size], size)
            for size in sorted({one.batch_bytes for one in consumers})
        }
        asked = [consumer.fields for consumer in consumers]
        self.fields = None if None in asked else tuple(dict.fromkeys(name for one in asked for name in one or ()))

    def add(self, batch: Batch, size: int = BATCH_BYTES) -> None:
        for lane in self._lanes.values():
            lane.add(batch, size)

    def parts(self) -> list[Any]:
        parts = {size: iter(lane.parts()) for size, lane in self._lanes.items()}
        return [next(parts[one.batch_bytes]) for one in self._consumers]


class _Lane:
    """The consumers that ask for batches of one size."""

    def __init__(self, consumers: Sequence[Consumer[Any]], batch_bytes: int) -> None:
        self._consumers, self._batch_bytes = consumers, batch_bytes
        self._waiting: list[Batch] = []
        self._fresh: list[tuple[int, list[Any]]] = []
        self._folded: list[tuple[int, list[Any]]] = []
        self._rows = self._held = 0

    def add(self, batch: Batch, size: int) -> None:
        """The batches of small files wait for each other, since a visit costs much the same for one row as for many."""
        if self._waiting and (self._waiting[0].raw is None) != (batch.raw is None):
            self._visit()
        if len(batch):
            self._waiting.append(batch)
            self._held += max(size, int(batch.fullness * BATCH_BYTES))
            for consumer in self._consumers:
                consumer.glance(batch)
        if self._held >= self._batch_bytes:
            self._visit()

    def _visit(self) -> None:
        batch, self._waiting, self._held = Batch.joined(self._waiting), [], 0
        self._fresh.append((self._rows, [consumer.visit(batch) for consumer in self._consumers]))
        self._rows += len(batch)
        if len(self._fresh) == FOLD:
            self._folded.append((self._fresh[0][0], merged(self._consumers, self._fresh)))
            self._fresh = []

    def parts(self) -> list[Any]:
        if self._waiting:
            self._visit()
        return merged(self._consumers, self._folded + self._fresh)


def merged(consumers: Sequence[Consumer[Any]], visits: Sequence[tuple[int, Sequence[Any]]]) -> list[Any]:
    """Each consumer's part of consecutive rows, from the first position and the consumers' parts of each stretch."""
    if len(visits) == 1:
        return list(visits[0][1])
    return [
        consumer.merge([(start - visits[0][0], parts[at]) for start, parts in visits])
        for at, consumer in enumerate(consumers)
    ]


class Visited(NamedTuple):
    """`hashes` has the sha256 and the size of each file that was hashed."""

    shapes: list[FileShape]
    parts: list[Any]
    hashes: list[tuple[str, int]]
    checksums: Checksums


def visit_piece(consumers: Mapping[str, Consumer[Any]], piece: Piece) -> Visited | BadRow:
    """A bad row is returned, since only the caller knows how many lines lie before the piece."""
    try:
        return retried(_visit_piece, [consumers[key] for key in piece.consumers], piece)
    except BadRow as error:
        return error


def _visit_piece(consumers: Sequence[Consumer[Any]], piece: Piece) -> Visited:
    visit, shapes, hashes = Visit(consumers), [], []
    checksums: Checksums = {}
    if piece.whole and (small := read_together(piece.files, piece.layout)):
        visit.add(small.batch)
        sizes = BytesIO(small.batch.line_sizes).read
        shapes = [FileShape("jsonl", rows, None, rows, b"", sizes(rows * LINE_SIZE_BYTES)) for rows in small.rows]
        hashes = [(sha256(content).hexdigest(), len(content)) for content in small.contents if piece.hashed]
    elif piece.whole:
        for file in piece.files:
            with opened(file, piece.layout, {} if piece.hashed else None, hashed=piece.hashed) as source:
                shapes.append(_whole(source, visit))
                if piece.hashed:
                    hashes.append(source.reader.finish())
    elif piece.lent:
        shapes.append(_shape("jsonl", jsonl.read_blocks(piece.lent.blocks(), visit.fields), visit, BATCH_BYTES))
    elif piece.span:
        with opened(piece.files[0], piece.layout, checksums if piece.hashed else None) as source:
            batches = batches_of(source, Wanted(visit.fields, piece.span, outside=(outside := Outside())))
            shapes.append(_shape(source.format, batches, visit, BATCH_BYTES))
            shapes[-1].outside = outside.if_any()
    else:
        hashes.append(hash_file(piece.files[0], checksums))
    return Visited(shapes, visit.parts(), hashes, checksums)


@contextmanager
def opened(
    file: DataFile, layout: Layout, checksums: Checksums | None = None, *, hashed: bool = False
) -> Iterator[OpenFile]:
    """Names the file in any bad row that is met inside."""
    with BlockReader(file, checksums, hashed=hashed) as reader:
        try:
            yield recognised(reader, layout)
        except BadRow as error:
            raise BadRow(error.message, file.path, error.line, error.hint) from None


def format_of(file: DataFile, layout: Layout) -> str:
    with opened(file, layout) as source:
        return source.format


def _whole(file: OpenFile, visit: Visit) -> FileShape:
    if file.format == "tokens":
        return _shard(file, visit)
    shape, outside, loader = FileShape(file.format), Outside(), dict[str, Any]()
    if file.format == "sidecar":
        outside.add_note(sidecars.text_of(file.reader))
    elif file.format in FORMATS:
        size = BATCH_BYTES if file.compression else int(len(file.reader.block(0)) * FORMATS[file.format].cost)
        shape = _shape(file.format, batches_of(file, Wanted(visit.fields, outside=outside, loader=loader)), visit, size)
        shape.loader = loader or None
    if file.compression:
        shape.line_sizes = b""
    shape.outside = outside.if_any()
    return shape


def _shard(file: OpenFile, visit: Visit) -> FileShape:
    tally, shape = shards.ShardCounter(file), FileShape(file.format)
    if has_rows(file):
        rows = ShardRows(file, tally.blocks)
        shape.decoded, shape.misfit = _shape(file.format, rows, visit, BATCH_BYTES).rows, rows.misfit
    shape.tokens, shape.rows = tally.finish()
    return shape


def _follow(lines: Sequence[int], before: int) -> bool:
    """Whether these rows are on one line each, straight after that many lines."""
    expected = range(before + 1, before + len(lines) + 1)
    return lines == expected or list(lines) == list(expected)


def _shape(format: str, batches: Iterable[Batch], visit: Visit, batch_size: int) -> FileShape:
    rows, lines, sizes = 0, array("I"), bytearray()
    for batch in batches:
        visit.add(batch, batch_size)
        if lines or not _follow(batch.lines, rows):
            lines.extend(batch.lines if lines else [*range(1, rows + 1), *batch.lines])
        rows += len(batch)
        sizes += batch.line_sizes
    return FileShape(format, rows, None, len(sizes) // LINE_SIZE_BYTES or rows, lines.tobytes(), bytes(sizes))
