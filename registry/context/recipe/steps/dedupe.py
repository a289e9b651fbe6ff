"""`dedupe: {by, near}`"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from registry.analysis.field_counts import CountFields
from registry.analysis.groups import joined, same_content
from registry.analysis.near_duplicates import near_consumers, near_duplicates_among
from registry.context.recipe.assembly import ParentRows
from registry.context.recipe.step import BuildStep
from registry.context.selectors import require_fields
from registry.model.configs import Dedupe
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import FieldKeys, PromptKeys, TextKeys, TextPrints, as_keys, has_content
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection

# Every stamp caches the rows' prints, so that no row need be parsed. Among this many, the chance of any false match
# is one in 200,000. More rows are compared by their whole keys.
MOST_ROWS_BY_PRINTS = 10_000_000


class DedupeStep(BuildStep[Dedupe]):
    @property
    def _fields(self) -> tuple[str, ...]:
        return () if isinstance(self.settings.by, str) else self.settings.by

    def _keys(self, pool: ParentRows) -> ArrayConsumer:
        if self._fields:
            return FieldKeys(self._fields)
        if self.settings.by == "prompt":
            return PromptKeys(pool.files.layout)
        few = sum(one.corpus.size.rows or 0 for one in self.assembly.parents) <= MOST_ROWS_BY_PRINTS
        return (TextPrints if few else TextKeys)(pool.files.layout)

    def _with_text(self, pool: ParentRows) -> FileSet:
        """The pool's files, with the text in which near duplicates are looked for."""
        return pool.files.with_layout(evolve(pool.files.layout, text=self._fields or pool.files.layout.text))

    def consumers(self, pool: ParentRows) -> Sequence[Consumer[Any]]:
        near = near_consumers(self._with_text(pool).layout) if self.settings.near else []
        return [self._keys(pool), *near, *([CountFields(self._fields)] if self._fields else [])]

    def _near_groups(self, threshold: float) -> Selection:
        rows = self.assembly.rows
        parts = [(self._with_text(pool), own) for pool, own in self.assembly.by_pool(rows)]
        ascending, groups = np.argsort(rows), np.empty(len(rows), np.intp)
        groups[ascending] = ascending[near_duplicates_among(parts, threshold)]
        return groups

    def apply(self) -> None:
        assembly, (by, near) = self.assembly, (self.settings.by, self.settings.near)
        with self.picker.placed():
            require_fields(dict.fromkeys(assembly.pools, self._fields))
        keys = as_keys(assembly.of_rows(self._keys))
        if not has_content(keys).any():
            assembly.notes.append(f"{self} matches no row, as none has {'those fields' if self._fields else f'a {by}'}")
        group, count = same_content(keys), len(keys)
        if near:
            group = joined([group, self._near_groups(near)])
        # The row to keep has the least rank of its group.
        rank, least = np.arange(count) + count * assembly.in_training(), np.full(count, 2 * count)
        np.minimum.at(least, group, rank)
        self.keep(rank == least[group])


STEP = DedupeStep
