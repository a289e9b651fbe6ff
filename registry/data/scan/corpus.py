"""A whole corpus against benchmarks: hashed, cut into pieces, scanned on any executor, added up and cached."""

import json
import unicodedata
from collections.abc import Sequence
from functools import partial

import msgspec
import numpy as np

from registry.analysis.overlap.passages import passage
from registry.data.hashing import digests
from registry.data.rows import Piece, cut
from registry.data.scan.items import Items, Text, confirm
from registry.data.scan.piece import Part, index_of, scan_piece
from registry.data.scan.sealing import masked
from registry.data.scan.tally import Tally
from registry.data.scan.texts import no_such_field
from registry.data.summary import PLACES
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.records.measures import Fault, identity
from registry.model.records.overlap import (
    GRADES,
    METHOD_VERSION,
    Basis,
    Coverage,
    Grade,
    Hit,
    Overlap,
    grade_of,
    settings_of,
    text_layout,
)
from registry.storage.files import DataFile
from registry.storage.reader import Seals
from registry.storage.workers import Workers

COST = 6


def scan(files: Sequence[DataFile], layout: Layout, benchmarks: Sequence[Items], workers: Workers) -> list[Overlap]:
    """One result for each benchmark. Each names the sha256 of the very bytes that were scanned."""
    hashed = list(digests(files, workers, sealed=True))
    sha256, layout = identity(one for one, _, _ in hashed), text_layout(layout)
    bases = [Basis(sha256, layout, one.sha256, settings_of(one.config), METHOD_VERSION) for one in benchmarks]
    keys = [_key(basis, files, items) for basis, items in zip(bases, benchmarks, strict=True)]
    results = [_recall(workers, key, items) for key, items in zip(keys, benchmarks, strict=True)]
    if due := [number for number, result in enumerate(results) if result is None]:
        whole = _Whole(files, [seals for _, _, seals in hashed], layout, [benchmarks[one] for one in due], workers)
        for position, number in enumerate(due):
            results[number] = result = whole.overlap(position, bases[number])
            content = json.dumps(msgspec.to_builtins(result)).encode()
            workers.keep(keys[number], masked(benchmarks[number].secret, keys[number], content))
    return [result for result in results if result is not None]


def _key(basis: Basis, files: Sequence[DataFile], items: Items) -> str:
    names = [[file.path, file.split] for file in files], [file.path for file in items.files]
    return f"scan {unicodedata.unidata_version} {digest([plain(basis), names])}"


def _recall(workers: Workers, key: str, items: Items) -> Overlap | None:
    """What is cached tells nothing to someone without the benchmark."""
    kept = workers.recall(key)
    return None if kept is None else msgspec.convert(json.loads(masked(items.secret, key, bytes(kept))), Overlap)


class _Whole:
    """The parts of every file, added up in order."""

    def __init__(
        self,
        files: Sequence[DataFile],
        hashed: Sequence[Seals | None],
        layout: Layout,
        benchmarks: Sequence[Items],
        workers: Workers,
    ):
        self.benchmarks, self.tallies = benchmarks, [Tally() for _ in benchmarks]
        self.rows = self.textless = self.lines = 0
        self.places: list[str] = []
        self.rowless: list[str] = []
        self.seen: set[str] = set()
        self.fields: set[str] = set()
        seals_of = dict(zip(files, hashed, strict=True))
        # Cutting compares what it reads with the hashed blocks.
        pieces = [piece for file in files for piece in cut(file, layout, seals_of[file])]
        work = partial(scan_piece, tuple(items.packed for items in benchmarks), layout)
        parts = workers.map(work, pieces, [piece.size for piece in pieces], "scanning", cost=COST)
        try:
            for piece, part in zip(pieces, parts, strict=True):
                confirm(piece.file, seals_of[piece.file], part.seals)
                self._add(piece, part)
        finally:
            index_of.cache_clear()
        for name in layout.text if self.rows else ():
            if name not in self.seen:
                raise no_such_field(name, self.fields, files[0].path)

    def _add(self, piece: Piece, part: Part) -> None:
        before = self.lines if piece.start else 0
        for tally, later in zip(self.tallies, part.tallies, strict=True):
            tally.add(later, before)
        self.shorts, self.lines = part.shorts, before + part.last_line
        self.rows += part.rows
        self.textless += part.textless
        self.places = [*self.places, *(f"{piece.file.path}:{before + line}" for line in part.places)][:PLACES]
        self.rowless += [] if part.has_rows else [piece.file.path]
        self.seen |= part.seen
        self.fields |= part.fields

    def overlap(self, number: int, basis: Basis) -> Overlap:
        items, tally = self.benchmarks[number], self.tallies[number]
        textless = Fault(self.textless, tuple(self.places)) if self.textless else None
        rowless = Fault(len(self.rowless), tuple(self.rowless[:PLACES])) if self.rowless else None
        return Overlap(
            basis,
            Coverage(self.rows, textless, rowless),
            len(items.texts),
            *self.shorts[number],
            _graded(tally),
            tally.hit_rows,
            _worst(tally, items),
            tuple(tally.rows),
            None if tally.pairs is None else tuple(tally.pairs),
        )


def _graded(tally: Tally) -> dict[Grade, tuple[int, ...]]:
    found: dict[Grade, list[int]] = {}
    for method, best in tally.best.items():
        for text in np.flatnonzero(best.scores).tolist():
            found.setdefault(grade_of(method, best.scores[text]), []).append(text)
    return {grade: tuple(found[grade]) for grade in GRADES if grade in found}


def _worst(tally: Tally, items: Items) -> tuple[Hit, ...]:
    hits = []
    for method, best in tally.best.items():
        for number, row in best.rows.items():
            text = Text(items.ids[number], "", items.ids[number]) if method == "ids" else items.texts[number]
            score, marked = float(best.scores[number]), passage(method, text.text, row.text)
            hits.append(Hit(grade_of(method, score), score, *text[:2], f"{row.path}:{row.line}", row.id, marked))
    return tuple(sorted(hits, key=lambda hit: GRADES.index(hit.grade)))
