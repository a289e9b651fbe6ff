"""`convert: messages`"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from registry.analysis.conversion import CONVERSION_NOTE, Conversion, id_field
from registry.analysis.groups import same_content
from registry.analysis.ids import IdTextKeys
from registry.analysis.row_sources import RowSources, row_sources
from registry.analysis.row_tests import Mask
from registry.context.recipe.assembly import ParentRows
from registry.context.recipe.step import BuildStep
from registry.model.lineage.built import converted_layout
from registry.rows.consumer import Consumer
from registry.rows.content import has_content, keys_of
from registry.rows.file_set import FileSet
from registry.rows.index import Keys
from registry.rows.selection import Selection
from registry.rows.writing.records import spill
from registry.storage.files import DataFile


class ConvertedRows(ParentRows):
    """They lie in the scratch folder, and each names its source."""

    @cached_property
    def sources(self) -> RowSources:
        return row_sources(self.files)


class ConvertStep(BuildStep[str]):
    def consumers(self, pool: ParentRows) -> Sequence[Consumer[Any]]:
        return [IdTextKeys(id_field(pool.files.layout))]

    def _converted(self, present: Selection) -> Iterator[tuple[ParentRows, Sequence[DataFile]]]:
        ids = self.assembly.of_rows(lambda pool: self.consumers(pool)[0])[np.argsort(self.assembly.rows)]
        if (given := has_content(ids)).any() and not given.all():
            # An id that is made up here may be one that an earlier conversion of the same parent made up.
            made_up = [
                f"{pool.corpus.name}-{n + 1}" for pool, rows in self.assembly.by_pool(present) for n in rows.tolist()
            ]
            ids = np.where(given[:, None], ids, keys_of(made_up))
        taken, start = _repeats(ids), 0
        for pool, rows in self.assembly.by_pool(present):
            own, notes, start = slice(start, start + len(rows)), np.zeros(len(rows), CONVERSION_NOTE), start + len(rows)
            notes["number"], notes["source"] = rows + 1, pool.sources.codes[rows]
            notes["id_taken"], notes["id_repeated"] = taken[own], _repeats(ids[own])
            conversion = Conversion(pool.corpus.name, pool.files.layout, pool.sources.names)
            yield pool, spill(pool.files, rows, self.assembly.scratch, conversion, notes).files

    def apply(self) -> None:
        assembly, present = self.assembly, np.sort(self.assembly.rows)
        layout, files = converted_layout(assembly.subject.layout), dict(self._converted(present))
        assembly.pools = [
            ConvertedRows(assembly, pool.corpus, FileSet(files.get(pool, ()), layout, pool.files.workers))
            for pool in assembly.pools
        ]
        assembly.origin = assembly.in_parents(present)
        assembly.fate[assembly.origin] = self.number
        assembly.split = assembly.split[present]
        assembly.rows = np.searchsorted(present, assembly.rows)


def _repeats(ids: Keys) -> Mask:
    return np.asarray(same_content(ids) != np.arange(len(ids)))


STEP = ConvertStep
