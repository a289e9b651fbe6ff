"""A whole corpus against benchmarks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from registry.analysis.field_counts import MOST_PLACES, CountFields
from registry.analysis.overlap.hits import BenchmarkHits, RowName
from registry.analysis.overlap.items import Items, Text
from registry.analysis.overlap.passages import passage
from registry.analysis.overlap.search import SearchRows, index_of, short_hash
from registry.analysis.totals import required_text
from registry.model.configs import Layout
from registry.model.records.measures import Fault, identity
from registry.model.records.overlap import (
    GRADES,
    METHOD_VERSION,
    Basis,
    Coverage,
    Grade,
    Hit,
    HitRow,
    Overlap,
    Pair,
    grade_of,
    settings_of,
    text_layout,
)
from registry.model.sensitive.detector import without_sensitive
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.sweep import Request, result, sweep


def _search(layout: Layout, benchmarks: Sequence[Items]) -> SearchRows:
    return SearchRows(tuple(items.packed for items in benchmarks), layout)


def scan_consumers(layout: Layout, benchmarks: Sequence[Items]) -> list[Consumer[Any]]:
    return [_search(layout, benchmarks), CountFields.of(layout)] if benchmarks else []


def scan(files: FileSet, benchmarks: Sequence[Items], whole: bool = True) -> list[Overlap]:
    """One result for each benchmark. Each names the sha256 of the very bytes that were scanned.

    Files that are not a `whole` corpus may lack some fields of its layout.
    """
    if not benchmarks:
        return []
    layout = files.layout
    sweep(Request(files, scan_consumers(layout, benchmarks)))
    index_of.cache_clear()
    if whole and files.row_count:
        counts = result(files, CountFields.of(layout))
        counts.require(required_text(files, counts, layout), files.files[0].path)
    found, sha256 = result(files, _search(layout, benchmarks)), identity(sha256 for sha256, _ in files.hashes)
    rowless = [file.path for file, _ in files.rowless()]
    coverage = Coverage(
        files.row_count,
        found.textless.fault(files),
        Fault(len(rowless), tuple(rowless[:MOST_PLACES])) if rowless else None,
        files.misfit,
    )
    decoding = files.decoding.digest if files.decoding else ""
    return [
        Overlap(
            Basis(sha256, text_layout(layout), items.sha256, settings_of(items.config), METHOD_VERSION, decoding),
            coverage,
            len(items.texts),
            *shorts,
            _graded(hits),
            hits.hit_rows,
            _worst(hits, items, files),
            tuple(
                HitRow(file.path, line, _shown_id(row))
                for row in hits.rows
                for file, line in [files.locate(row.position)]
            ),
            _pairs(hits, files),
        )
        for items, hits, shorts in zip(benchmarks, found.hits, found.shorts, strict=True)
    ]


def _shown_id(row: RowName) -> str | None:
    return row.id and without_sensitive(row.id)


def _pairs(hits: BenchmarkHits, files: FileSet) -> tuple[Pair, ...] | None:
    if hits.pairs is None:
        return None
    hashes = {row.position: _hashes(row, files) for row in hits.rows}
    return tuple(Pair(method, text, *hashes[row.position], score) for row, method, text, score in hits.pairs)


def _hashes(row: RowName, files: FileSet) -> tuple[str, str | None]:
    """Of the row's text, and of its id, which is unique only within its split."""
    return row.text_hash, None if row.id is None else short_hash(f"{files.locate(row.position)[0].split}\0{row.id}")


def _adds_nothing(hits: BenchmarkHits, method: str, text: int) -> bool:
    """A text that is an exact hit is not also reported as found without its last mark."""
    return method == "whole" and "grams" in hits.best and bool(hits.best["grams"].scores[text] == 1)


def _graded(hits: BenchmarkHits) -> dict[Grade, tuple[int, ...]]:
    found: dict[Grade, list[int]] = {}
    for method, best in hits.best.items():
        for text in np.flatnonzero(best.scores).tolist():
            if not _adds_nothing(hits, method, text):
                found.setdefault(grade_of(method, best.scores[text]), []).append(text)
    return {grade: tuple(found[grade]) for grade in GRADES if grade in found}


def _worst(hits: BenchmarkHits, items: Items, files: FileSet) -> tuple[Hit, ...]:
    worst = []
    for method, best in hits.best.items():
        for number, (row, row_text) in best.rows.items():
            if _adds_nothing(hits, method, number):
                continue
            text = Text(items.ids[number], "", items.ids[number]) if method == "ids" else items.texts[number]
            score, marked = float(best.scores[number]), passage(method, *map(without_sensitive, (text.text, row_text)))
            worst.append(
                Hit(
                    grade_of(method, score),
                    score,
                    without_sensitive(text[0]),
                    text[1],
                    files.place(row.position),
                    _shown_id(row),
                    marked,
                )
            )
    return tuple(sorted(worst, key=lambda hit: GRADES.index(hit.grade)))
