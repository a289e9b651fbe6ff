"""The part of a sweep that reads: it divides units into pieces for the workers, and puts their results together."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any

from attrs import Factory, define

from registry.model import limits
from registry.rows import shards
from registry.rows.batch import BadRow
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet, Unit
from registry.rows.formats import jsonl
from registry.rows.formats.base import OpenFile, Span
from registry.rows.formats.table import FORMATS, name_hint
from registry.rows.pieces import FileShape, Piece, Visited, merged, opened, visit_piece
from registry.storage.hashing import GROUP_BYTES, HASHING_COST
from registry.storage.loans import SLOT, Lender
from registry.storage.reader import BLOCK, Checksums, changed
from registry.storage.remote import is_url
from registry.storage.workers import FILE_WEIGHT, Venue, Workers

# The time that a compressed byte takes, beside a byte of its content.
COMPRESSED_COST = 5
# The time that a byte of tokens takes to decode. It makes about two bytes of text.
DECODING_COST = 30
# A file with more of the work than this would keep one worker busy while the others wait.
FAIR_SHARE = 1 / 4


@define(eq=False)
class UnitReading:
    """One unit that is to be read for some consumers, and what has come of that so far."""

    owner: FileSet
    unit: Unit
    consumers: Sequence[Consumer[Any]]
    hashes: list[tuple[str, int]] = Factory(list)
    shapes: list[FileShape] = Factory(list)
    visits: list[tuple[int, Sequence[Any]]] = Factory(list)
    checksums: Checksums = Factory(dict)
    compressed: bool = False
    rows: int = 0
    unfinished: int = 0
    all_handed_out: bool = False

    @property
    def weight(self) -> float:
        hint, size = name_hint(self.unit.files[0].path), sum(self.unit.sizes)
        if self.owner.decoding:
            return size * (DECODING_COST + 2 * sum(one.cost for one in self.consumers))
        if shards.are_declared(self.owner.layout):
            return size * HASHING_COST + FILE_WEIGHT * len(self.unit.files)
        cost = (FORMATS[hint.format].cost if hint.format else 1) + sum(one.cost for one in self.consumers)
        opening = GROUP_BYTES if is_url(self.unit.files[0].location) else 4 * FILE_WEIGHT
        return size * cost * (COMPRESSED_COST if hint.compressed else 1) + opening * len(self.unit.files)

    def add(self, visited: Visited | BadRow) -> None:
        """Takes the pieces in order. All those of a file, and its hash, must have seen the same bytes in each block."""
        if isinstance(visited, BadRow):
            line = visited.line and visited.line + sum(shape.line_count for shape in self.shapes)
            raise self.owner.bad_row(visited.message, visited.file or self.unit.files[0].path, line, visited.hint)
        self.unfinished -= 1
        if any(self.checksums.setdefault(block, one) != one for block, one in visited.checksums.items()):
            raise changed(self.unit.files[0].path)
        self.hashes += visited.hashes
        self.shapes += visited.shapes
        if visited.shapes:
            self.visits.append((self.rows, visited.parts))
            self.rows += sum(shape.positions for shape in visited.shapes)

    def finished(self) -> tuple[list[FileShape], list[Any]]:
        """Each file's shape and each consumer's part."""
        shapes = [FileShape.joined(self.shapes)] if len(self.unit.files) == 1 else self.shapes
        if self.compressed:
            shapes[0].line_sizes = b""
        visits, self.visits = self.visits, []
        return shapes, merged(self.consumers, visits)


def read_units(readings: Sequence[UnitReading], workers: Workers) -> Iterator[UnitReading]:
    """Each reading, as soon as all its pieces are done."""
    consumers = {consumer.key: consumer for reading in readings for consumer in reading.consumers}
    weight = sum(reading.weight for reading in readings)
    divisible = len(readings) > 1 or sum(readings[0].unit.sizes) > GROUP_BYTES
    only_counted = all(shards.are_declared(one.owner.layout) and not one.owner.decoding for one in readings)
    venue = workers.venue(weight * divisible, threads=only_counted)
    for consumer in consumers.values() if venue != "cluster" else ():
        consumer.prepare()
    handed_out: deque[UnitReading] = deque()

    def tasks(lender: Lender | None) -> Iterator[tuple[Piece, int]]:
        for reading in readings:
            for task in _pieces(reading, venue, lender if reading.weight > weight * FAIR_SHARE else None):
                handed_out.append(reading)
                reading.unfinished += 1
                yield task

    with workers.pool(partial(visit_piece, consumers), venue) as pool:
        total = sum(sum(reading.unit.sizes) for reading in readings)
        for visited in pool.map(tasks(pool.lender), total, "reading rows"):
            reading = handed_out.popleft()
            reading.add(visited)
            if reading.all_handed_out and not reading.unfinished:
                yield reading


def _pieces(reading: UnitReading, venue: Venue, lender: Lender | None) -> Iterator[tuple[Piece, int]]:
    """Each with its bytes. A worker that has a whole file hashes it as it parses it, so most files are one piece."""
    owner, (file, *_), size = reading.owner, reading.unit.files, sum(reading.unit.sizes)
    piece = Piece(reading.unit.files, owner.layout, tuple(one.key for one in reading.consumers), owner.hashed)
    pieces = [(piece._replace(whole=True), size)]
    if size > GROUP_BYTES and not is_url(file.location) and (lender or venue == "cluster" or not owner.hashed):
        with opened(file, owner.layout, reading.checksums, hashed=owner.hashed) as source:
            cut = FORMATS[source.format].cut if source.format in FORMATS and not source.compression else None
            if lender and source.format == "jsonl" and not file.partition and (owner.hashed or not cut):
                pieces = yield from _lent(reading, source, piece, lender)
            elif cut and len(spans := cut(source, size)) > 1:
                pieces = [(piece, 0)] * owner.hashed + [(piece._replace(span=span), span.size) for span in spans]
    yield from pieces[:-1]
    reading.all_handed_out = True
    yield pieces[-1]


def _lent(
    reading: UnitReading, source: OpenFile, piece: Piece, lender: Lender
) -> Generator[tuple[Piece, int], None, list[tuple[Piece, int]]]:
    """JSON Lines that this process reads and hashes, and the workers parse. It returns the last piece."""
    reading.compressed = source.compression is not None
    held: list[bytes] = []
    size = passed = 0
    for block in jsonl.blocks_of(source, Span()):
        size += len(block)
        end = block.rfind(b"\n") + 1 if size > SLOT - 2 * BLOCK else 0
        # A worker refuses a row that is too long, and nothing after it matters.
        if end or size > limits.ROW_BYTES + SLOT:
            yield piece._replace(lent=lender.lend([*held, block[:end]])), source.reader.position - passed
            held, block, size, passed = [], block[end:], len(block) - end, source.reader.position
        held.append(block)
    if piece.hashed:
        reading.hashes.append(source.reader.finish())
    return [(piece._replace(lent=lender.lend(held)), source.reader.position - passed)]
