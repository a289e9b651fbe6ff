"""The sources that each row names."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.model.records.measures import UNSOURCED
from registry.model.sensitive.detector import kinds_in
from registry.rows.batch import Batch
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.sweep import result
from registry.rows.values import blanks, column, names_in


class RowSources(NamedTuple):
    """`names` has each distinct set of sources that a row names, and `codes` has each row's place in it."""

    names: list[tuple[str, ...]]
    codes: NDArray[np.uint32]

    @classmethod
    def joined(cls, parts: Sequence["RowSources"]) -> "RowSources":
        numbers: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        codes = [np.array([numbers[names] for names in part.names], np.uint32)[part.codes] for part in parts]
        return cls(list(numbers), np.concatenate([np.empty(0, np.uint32), *codes]))

    def taking(self, rows: NDArray[np.intp]) -> "RowSources":
        return RowSources(self.names, self.codes[rows])

    def having(self, flags: Sequence[bool]) -> NDArray[np.bool_]:
        """From a flag for each entry of `names`, one for each row."""
        return np.array(flags, bool)[self.codes]

    def totals(self, amounts: NDArray[Any] | None = None) -> dict[str, int]:
        """By source: the rows, or the sum of an amount that each row has."""
        if len(self.names) == 1:
            sums = [len(self.codes) if amounts is None else amounts.sum()]
        else:
            sums = np.bincount(self.codes, amounts, len(self.names)).tolist()
        totals: Counter[str] = Counter()
        for names, amount in zip(self.names, sums, strict=True):
            for name in names:
                totals[name] += int(amount)
        return dict(sorted(totals.items()))


@frozen
class NameSources(Consumer[RowSources]):
    """The first of `source_fields` that is not blank counts."""

    source_fields: tuple[str, ...]

    @property
    def fields(self) -> tuple[str, ...]:
        return self.source_fields

    def visit(self, batch: Batch) -> RowSources:
        found = _first_present(batch.values, self.source_fields)
        if set(map(type, found)) != {str}:
            found = list(map(names_in, found))
        numbers: dict[Any, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, found), np.uint32, len(found))
        return RowSources([names_in(value) if type(value) is str else value for value in numbers], codes)

    def merge(self, parts: Sequence[tuple[int, RowSources]]) -> RowSources:
        return RowSources.joined([part for _, part in parts])

    def copied(self, whole: RowSources, selection: NDArray[np.intp], opening: Batch) -> RowSources:
        codes = whole.codes[selection]
        used = np.bincount(codes, minlength=len(whole.names)) > 0
        return RowSources(list(compress(whole.names, used)), (np.cumsum(used, dtype=np.uint32) - 1)[codes])

    def dump(self, part: RowSources) -> bytes | None:
        names = json.dumps(part.names)
        return None if kinds_in([names]) else b"".join([len(part.codes).to_bytes(8), part.codes.data, names.encode()])

    def load(self, content: memoryview) -> RowSources:
        codes = np.frombuffer(content, np.uint32, int.from_bytes(content[:8]), 8)
        return RowSources(list(map(tuple, json.loads(bytes(content[8 + codes.nbytes :])))), codes)


def _first_present(values: Sequence[Any], names: Sequence[str]) -> list[Any]:
    found = column(values, names[0])
    if names[1:] and (lacking := blanks(found)):
        for at, value in zip(lacking, _first_present([values[at] for at in lacking], names[1:]), strict=True):
            found[at] = value
    return found


def row_sources(files: FileSet) -> RowSources:
    """Where the layout has no source field, no row need be read."""
    if files.layout.source:
        return result(files, NameSources(files.layout.source))
    return RowSources([(UNSOURCED,)] if files.row_count else [], np.broadcast_to(np.uint32(0), files.row_count))
