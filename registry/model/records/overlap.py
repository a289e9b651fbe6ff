"""What a scan for benchmark texts finds, and what is recorded of it."""

from collections.abc import Sequence
from typing import Literal

from attrs import evolve
from msgspec import Struct

from registry.model.configs import Benchmark, Layout, Tokens
from registry.model.records.measures import Fault

# Raise it whenever the same bytes would give other results. Recorded scans then expire, unless released.
METHOD_VERSION = 2
GRAM_TOKENS = 13
NEAR, PARTIAL = 0.5, 0.2
SHORT_TOKENS, SHORT_BYTES = 4, 16
SHINGLE_CHARACTERS = 12
JACCARD = 0.5

Method = Literal["grams", "shingles", "ids", "whole"]
Grade = Literal["exact", "near", "near-duplicate", "id", "short", "partial"]
GRADES: tuple[Grade, ...] = ("exact", "near", "near-duplicate", "id", "short", "partial")


def grade_of(method: str, score: float) -> Grade:
    if method == "grams":
        return "exact" if score == 1 else "near" if score >= NEAR else "partial"
    return "near-duplicate" if method == "shingles" else "id" if method == "ids" else "short"


def text_layout(layout: Layout) -> Layout:
    """The part of a layout that decides what a scan reads."""
    shards = Tokens(layout.tokens.dtype) if layout.tokens and layout.tokens.dtype else None
    return evolve(layout, source=(), facets=(), required=(), prompt=(), tokens=shards)


def settings_of(benchmark: Benchmark) -> Benchmark:
    """The part of a benchmark's config that decides what a scan finds."""
    rows = text_layout(benchmark.rows)
    return Benchmark(rows=rows, near_duplicates=benchmark.near_duplicates, search_ids=benchmark.search_ids)


def looks_as_hard(settings: Benchmark, before: Benchmark) -> bool:
    """Whether a benchmark keeps its guards and its number of text fields. With no field named, it has them all."""
    fields = not settings.rows.text or 0 < len(before.rows.text) <= len(settings.rows.text)
    return fields and settings.near_duplicates >= before.near_duplicates and settings.search_ids >= before.search_ids


class Basis(Struct, frozen=True):
    """All that a result depends on. It expires when any of this changes.

    `decoding` is the digest of the `Decoding` by which token shards were read.
    """

    corpus_sha256: str
    layout: Layout
    benchmark_sha256: str
    settings: Benchmark
    method: int
    decoding: str = ""


class Coverage(Struct, frozen=True):
    """How much of a corpus was looked at. `rowless` counts the files that have no rows.

    `misfit` says why that is so of token shards whose tokenizer is the wrong one.
    """

    rows: int
    textless: Fault | None = None
    rowless: Fault | None = None
    misfit: str = ""

    @property
    def examined(self) -> int:
        return self.rows - (self.textless.count if self.textless else 0)

    @property
    def is_mostly_textless(self) -> bool:
        return 2 * self.examined < self.rows


class Counts(Struct, frozen=True):
    """Texts by their best grade. A guard's count is None where the benchmark does not ask for it.

    Of the `short` texts, `short_found` stand whole in a row, and `too_short` were not looked for.
    `hit_rows` hold a hit that blocks a release.
    """

    texts: int
    exact: int
    near: int
    partial: int
    short: int
    short_found: int
    too_short: int
    near_duplicates: int | None
    ids: int | None
    hit_rows: int

    @property
    def blocking(self) -> int:
        return self.exact + self.near + (self.near_duplicates or 0) + (self.ids or 0)


class Hit(Struct, frozen=True):
    """A text and the first row that scores best on it. `passage` is the text in stretches, each shared or not."""

    grade: Grade
    score: float
    item: str
    field: str
    row: str
    row_id: str | None
    passage: tuple[tuple[str, bool], ...]


class HitRow(Struct, frozen=True):
    """A row that holds a blocking hit."""

    path: str
    line: int
    id: str | None


class Pair(Struct, frozen=True):
    """A row and a text that make a blocking hit. The row is known by hashes of its text and, if it has one, its id."""

    method: Method
    text: int
    row_text: str
    row_id: str | None
    score: float


class Overlap(Struct, frozen=True):
    """One corpus against one benchmark. It tells which rows meet which items, so it is never recorded.

    `found` has the numbers of the texts of each grade. `pairs` is None when there are more than the limit, and
    `blocking_rows` stops at it. `own_files` are files of the benchmark itself, which the rest leaves out.
    """

    basis: Basis
    coverage: Coverage
    texts: int
    short: int
    too_short: int
    found: dict[Grade, tuple[int, ...]]
    hit_rows: int
    worst: tuple[Hit, ...]
    blocking_rows: tuple[HitRow, ...]
    pairs: tuple[Pair, ...] | None
    own_files: tuple[str, ...] = ()

    @property
    def counts(self) -> Counts:
        return count_together([self])


def count_together(overlaps: Sequence[Overlap]) -> Counts:
    """Of several corpora against one benchmark. Each text is counted once, at its best grade."""
    found = {grade: {text for one in overlaps for text in one.found.get(grade, ())} for grade in GRADES}
    first, settings = overlaps[0], overlaps[0].basis.settings
    return Counts(
        texts=first.texts,
        exact=len(found["exact"]),
        near=len(found["near"] - found["exact"]),
        partial=len(found["partial"] - found["near"] - found["exact"]),
        short=first.short,
        short_found=len(found["short"]),
        too_short=first.too_short,
        near_duplicates=len(found["near-duplicate"]) if settings.near_duplicates else None,
        ids=len(found["id"]) if settings.search_ids else None,
        hit_rows=sum(one.hit_rows for one in overlaps),
    )
