"""A worker's part: one piece of one file against every benchmark, in a single pass."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from attrs import Factory, define

from registry.analysis.overlap.methods import Containment, Ids, Shingles
from registry.analysis.overlap.postings import Block
from registry.data.formats.batch import Batch
from registry.data.formats.detect import ROW_FORMATS
from registry.data.rows import Piece, batches, opened
from registry.data.scan.tally import BatchTally, Rows, Tally
from registry.data.scan.texts import everything_in, ids_of, row_strings
from registry.data.summary import FIELDS, PLACES
from registry.data.values import ABSENT, column
from registry.model.configs import Layout
from registry.model.records.overlap import Method
from registry.storage.reader import Seals, retried


@define
class Part:
    """`textless` is a count, and `places` the first of those rows. `seen` has the text fields that some row has."""

    tallies: list[Tally]
    shorts: list[tuple[int, int]]
    has_rows: bool = True
    rows: int = 0
    last_line: int = 0
    textless: int = 0
    places: list[int] = Factory(list)
    seen: set[str] = Factory(set)
    fields: set[str] = Factory(set)
    seals: Seals = Factory(dict)


class Index:
    """All that is looked for, from each benchmark's `Items.packed`."""

    def __init__(self, packed: Sequence[bytes]):
        self.texts, self.ids, guarded = zip(*map(json.loads, packed), strict=True)
        self.containment = Containment(self.texts)
        self.guarded = [number for number, asks in enumerate(guarded) if asks]
        self.shingles = Shingles([self.texts[number] for number in self.guarded]) if self.guarded else None
        self.named = [number for number, ids in enumerate(self.ids) if ids]
        self.id_search = Ids([self.ids[number] for number in self.named]) if self.named else None

    def by_text(self, strings: list[list[str]], texts: Sequence[str]) -> Iterator[tuple[int, Method, int, Block]]:
        """Each block with its benchmark, its method, and how many things that method looks for there."""
        for method, number, block in self.containment.blocks(texts):
            yield number, method, len(self.texts[number]), block
        for number, block in self.shingles.blocks(strings) if self.shingles else ():
            yield self.guarded[number], "shingles", len(self.texts[self.guarded[number]]), block

    def by_id(self, values: list[Any]) -> Iterator[tuple[int, Method, int, Block]]:
        for number, block in self.id_search.blocks(list(map(everything_in, values))) if self.id_search else ():
            yield self.named[number], "ids", len(self.ids[self.named[number]]), block


# A worker builds the index for its first piece and keeps it for the rest.
index_of = lru_cache(maxsize=1)(Index)


def scan_piece(packed: tuple[bytes, ...], layout: Layout, piece: Piece) -> Part:
    return retried(lambda: _scan(index_of(packed), layout, piece))


def _scan(index: Index, layout: Layout, piece: Piece) -> Part:
    part = Part([Tally() for _ in index.texts], index.containment.shorts)
    with opened(piece, layout, part.seals) as (stored, form):
        part.has_rows = form.format in ROW_FORMATS
        for batch in batches(piece, stored, form) if part.has_rows else ():
            _notice_fields(part, batch.values, layout)
            _add(part, index, layout, piece, batch)
    return part


def _notice_fields(part: Part, values: list[Any], layout: Layout) -> None:
    for name in set(layout.text) - part.seen:
        if column(values, name).count(ABSENT) < len(values):
            part.seen.add(name)
        elif len(part.fields) < FIELDS:
            part.fields.update(key for value in values if type(value) is dict for key in value)


def _add(part: Part, index: Index, layout: Layout, piece: Piece, batch: Batch) -> None:
    # Ids are read first, because taking a row's text may remove its id.
    ids, by_id = ids_of(batch.values, layout), list(index.by_id(batch.values))
    strings = [row_strings(value, layout) for value in batch.values]
    rows = Rows(piece.file.path, piece.file.split, batch.lines, ids, list(map("\n".join, strings)))
    found: dict[int, BatchTally] = {}
    for number, method, size, block in chain(by_id, index.by_text(strings, rows.texts)):
        if number not in found:
            found[number] = BatchTally(rows, listing=part.tallies[number].pairs is not None)
        found[number].add(method, size, block)
    for number, tally in found.items():
        part.tallies[number].add(tally.finish())
    textless = [line for line, text in zip(batch.lines, rows.texts, strict=True) if not text]
    part.rows, part.last_line, part.textless = part.rows + len(ids), batch.last, part.textless + len(textless)
    part.places = [*part.places, *textless][:PLACES]
