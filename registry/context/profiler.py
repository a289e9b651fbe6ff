"""A profile of some files, measured now."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from registry.analysis.profile import MarkedRows, profile_consumers
from registry.analysis.token_counts import TokensInColumn
from registry.model.configs import Tokens
from registry.model.records.profiles import NEAR_SIMILARITY, Duplicates, RowProfile
from registry.model.records.structs import amended
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.stream import first_rows
from registry.rows.sweep import Request, result, sweep

if TYPE_CHECKING:
    from registry.analysis.lengths import RowLengths, TokenizerFiles

TOKEN_IDS = "input_ids"


class Profiler:
    """Near duplicates and lengths cost many times as much as the rest, so each is measured only if it is asked for."""

    def __init__(self, files: FileSet, near: bool = False, lengths: "RowLengths | None" = None) -> None:
        self.files, self.near, self.lengths = files, near, lengths

    def consumers(self) -> list[Consumer[Any]]:
        found = [*profile_consumers(self.files), *filter(None, [self.lengths])]
        if self.near:
            from registry.analysis.near_duplicates import near_consumers

            found += near_consumers(self.files.layout)
        return found

    @cached_property
    def marked(self) -> MarkedRows:
        sweep(Request(self.files, self.consumers()))
        return MarkedRows(self.files)

    @cached_property
    def near_duplicates(self) -> Selection:
        """The rows that are close to an earlier one, and are no exact duplicates."""
        from registry.analysis.near_duplicates import near_duplicate_of

        exact = self.marked.duplicates()
        return np.flatnonzero((near_duplicate_of(self.files, NEAR_SIMILARITY) != np.arange(len(exact))) & ~exact)

    def profile(self) -> RowProfile:
        found = self.marked.counted()
        if self.near:
            found = amended(found, duplicates=Duplicates(found.duplicates.exact, len(self.near_duplicates)))
        if self.lengths:
            from registry.analysis.length_summary import summary

            found = amended(found, length=summary(self.files, self.lengths))
        return found

    def marks(self) -> Iterator[tuple[str, Selection]]:
        """The rows that have each mark, or each kind of it, as in `secrets.aws`."""
        files, overlap = self.files, self.marked.overlap
        yield "exact", np.flatnonzero(self.marked.duplicates())
        if self.near:
            yield "near", self.near_duplicates
        yield from ((f"split_overlap.{name}", rows) for name, rows in overlap.rows_by_split().items())
        for mark, kinds in self.marked.by_kind.items():
            yield from ((f"{mark}.{kind}", rows) for kind, rows in kinds.items())
        if self.lengths and self.lengths.max_length:
            yield "too_long", np.flatnonzero(result(files, self.lengths).lengths > self.lengths.max_length)
            yield "answer_cut", np.flatnonzero(result(files, self.lengths).answer_cut)


def row_lengths(files: FileSet, tokenizer: "TokenizerFiles | None", max_length: int | None) -> "RowLengths":
    """With no tokenizer, rows that state their tokens are measured by those, and others in characters."""
    from registry.analysis.lengths import RowLengths, StatedLengths

    rule = files.layout.tokens or Tokens()
    column = rule.column or (TOKEN_IDS if any(row.get(TOKEN_IDS) for row in first_rows(files, 1)) else None)
    if column and tokenizer is None:
        return StatedLengths(files.layout, None, max_length, counter=TokensInColumn(column, rule.per_document))
    return RowLengths(files.layout, tokenizer, max_length)
