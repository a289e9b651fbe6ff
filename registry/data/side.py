"""One side of a comparison: its files, and all their rows' hashes as one table."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from itertools import accumulate

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from registry.data.census import by_source, require_fields, totals
from registry.data.formats.batch import Batch
from registry.data.index import Index, Recipe, Records, as_keys, fingerprint, index_lines, joined
from registry.data.indexing import Wanted, indexes
from registry.data.pairing import Positions
from registry.data.rows import PIECE, Piece, batches, no_rows, opened
from registry.data.values import hash_bytes
from registry.model.configs import Layout
from registry.model.errors import Unavailable
from registry.model.records.measures import Census
from registry.model.rows import Row
from registry.storage.files import DataFile
from registry.storage.reader import changed, size_of
from registry.storage.workers import Workers


@frozen
class Side:
    """`hashes` has each file's stamped sha256, which lets a cached index stand in for it. Plain files have none.

    `opaque` names the files in which a stamp under this layout found neither rows nor tokens.
    """

    files: tuple[DataFile, ...]
    layout: Layout
    hashes: tuple[str, ...] | None = None
    opaque: frozenset[str] = frozenset()


class Table:
    """A position counts rows through all the files, in order."""

    def __init__(self, files: Sequence[DataFile], layout: Layout, found: list[Index]):
        self.files, self.layout = files, layout
        self.sizes = [len(index.records) for index in found]
        self.starts = [0, *accumulate(self.sizes)]
        parts = [index.records for index in found]
        nothing = joined([])
        found[:] = self.indexes = [evolve(index, records=nothing) if len(index.records) else index for index in found]
        self.records = joined(parts)
        self.summaries = [index.summary for index in self.indexes]

    def __len__(self) -> int:
        return len(self.records)

    def has(self, field: str) -> bool:
        """Of the fields that the recipe names."""
        return any(field in summary.seen for summary in self.summaries)

    def require_rows(self) -> None:
        for file, index in zip(self.files, self.indexes, strict=True):
            if not index.has_rows:
                raise no_rows(file, index.format)

    def require_fields(self, layout: Layout) -> None:
        require_fields(self.files, self.summaries, layout)

    def each_row(self, of_files: Sequence[bool]) -> NDArray[np.bool_]:
        return np.repeat(np.array(of_files, bool), self.sizes)

    def totals(self) -> Census:
        return totals(self.summaries)

    def sources(self, chosen: NDArray[np.bool_]) -> dict[str, int]:
        """The chosen rows, by source."""
        totals: Counter[str] = Counter()
        for at, summary in enumerate(self.summaries):
            supplies = self._records(at)["supply"][chosen[self.starts[at] : self.starts[at + 1]]]
            totals.update(by_source(summary, np.bincount(supplies, minlength=len(summary.supplies)).tolist()))
        return dict(sorted((+totals).items()))

    def _records(self, file: int) -> Records:
        return self.records[self.starts[file] : self.starts[file + 1]]

    def _pieces(self, positions: Positions, files: Iterable[int]) -> Iterator[tuple[int, Piece, int, Positions]]:
        """These files' pieces: each with its file, the lines before it, and its share of the ascending positions."""
        cuts = np.searchsorted(positions, self.starts)
        for at in files:
            wanted, before = positions[cuts[at] : cuts[at + 1]], 0
            lines = self.records["line"][wanted]
            for start, end, last in self.indexes[at].spans:
                here = wanted[np.searchsorted(lines, before, "right") : np.searchsorted(lines, last, "right")]
                yield at, Piece(self.files[at], 0, start, end), before, here
                before = last

    def parse(self, chosen: NDArray[np.bool_], workers: Workers, *, strict: bool) -> None:
        """Completes those chosen rows that were only skimmed, and refuses a bad one; if `strict`, any bad row."""
        if not any(index.skimmed for index in self.indexes):
            return
        # The first row nearly always shows that the id field exists. Otherwise it takes all of them to tell.
        self._parse(np.flatnonzero(np.append(True, chosen[1:])[: len(self)]), workers, strict)
        if self.layout.id and not self.has(self.layout.id):
            self._parse(np.arange(len(self)), workers, strict)

    def _parse(self, positions: Positions, workers: Workers, strict: bool) -> None:
        skimmed = (at for at, index in enumerate(self.indexes) if index.skimmed)
        pieces = [piece for piece in self._pieces(positions, skimmed) if strict or len(piece[-1])]
        tasks = [(piece, self.records["line"][here] - before) for _, piece, before, here in pieces]
        sizes = [min(PIECE, size_of(piece.file)) for piece, _ in tasks]
        results = workers.map(partial(index_lines, Recipe(self.layout), strict), tasks, sizes, "reading rows")
        for (at, piece, _, here), found in zip(pieces, results, strict=True):
            if not np.array_equal(found.records["raw"], self.records["raw"][here]):
                raise changed(piece.file)
            for part in ("id", "rest"):
                self.records[part][here] = found.records[part]
            summary = self.summaries[at]
            summary.seen = sorted({*summary.seen, *found.summary.seen})
            summary.fields = sorted({*summary.fields, *found.summary.fields})

    def fetch(self, positions: Positions) -> Iterator[Row]:
        """The rows at these ascending positions, read again. `Unavailable` if one is no longer what was indexed."""
        files = np.flatnonzero(np.diff(np.searchsorted(positions, self.starts))).tolist()
        for _, piece, before, here in self._pieces(positions, files):
            if len(here):
                yield from self._fetch(piece, before, here)

    def _fetch(self, piece: Piece, before: int, positions: Positions) -> Iterator[Row]:
        lines: list[int] = (self.records["line"][positions] - before).tolist()
        done = 0
        with opened(piece, self.layout) as (stored, form):
            for batch in batches(piece, stored, form, lines):
                reached = bisect_right(lines, batch.last)
                if reached == done:
                    continue
                found = batch.on_lines(lines)
                if not self._matches(found, positions[done:reached]):
                    break
                yield from (
                    Row(piece.file.path, before + line, value)
                    for line, value in zip(found.lines, found.values, strict=True)
                )
                if (done := reached) == len(lines):
                    return
        raise Unavailable("no longer holds the rows that were indexed", piece.file.path)

    def _matches(self, batch: Batch, positions: Positions) -> bool:
        indexed = self.records[positions]
        if batch.raw is not None:
            return bool(np.array_equal(as_keys(hash_bytes(batch.raw)), indexed["raw"]))
        found = fingerprint(evolve(batch, values=deepcopy(batch.values)), self.layout.id)
        return all(np.array_equal(found[part], indexed[part]) for part in ("id", "rest"))


def tables(asked: Sequence[tuple[Side, Recipe]], workers: Workers) -> list[Table]:
    """All sides at once, so that their files share the workers."""
    wanted = [
        Wanted(file, recipe, sha256, opaque=file.path in side.opaque)
        for side, recipe in asked
        for file, sha256 in zip(side.files, side.hashes or [None] * len(side.files), strict=True)
    ]
    found = dict(indexes(wanted, workers))
    starts = accumulate((len(side.files) for side, _ in asked), initial=0)
    return [
        Table(side.files, recipe.layout, [found.pop(start + at) for at in range(len(side.files))])
        for (side, recipe), start in zip(asked, starts, strict=False)
    ]
