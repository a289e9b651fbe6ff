"""The rows of a build as they stand between two steps. It holds their positions, and never their text."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.row_sources import RowSources
from registry.analysis.row_tests import Mask
from registry.analysis.token_counts import TokenCounter, token_counter
from registry.context.row_pool import RowPool
from registry.context.selector_inputs import SelectorInputs
from registry.context.source_tracer import by_name
from registry.model.configs import NO_SPLIT
from registry.model.splits import TRAIN, is_training, spelt_among
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import Keys, row_keys
from registry.rows.selection import Selection
from registry.rows.sweep import result


class ParentRows(RowPool):
    """The rows that came from one parent, `corpus`, each in the split that the build has it in."""

    def __init__(self, assembly: "Assembly", corpus: Subject, files: FileSet) -> None:
        super().__init__(assembly.inputs.context, corpus, files)
        self.assembly = assembly

    @property
    def split_names(self) -> list[str]:
        return list(dict.fromkeys([*self.assembly.split_names, *self.held_in_place]))

    @property
    def held_in_place(self) -> list[str]:
        """The splits that its `split` column holds out, where the build has no files to put them in."""
        return [] if self.assembly.column_splits(self.corpus) else self.corpus.held_out_by_column

    def in_split(self, name: str) -> Mask:
        """A row that a step has removed is in no split."""
        if self.held_in_place:
            return self.in_column_split(name)
        if name not in self.assembly.split_names:
            return np.zeros(self.files.row_count, bool)
        assembly, there = self.assembly, np.zeros(len(self.assembly.split), bool)
        there[assembly.rows] = assembly.split[assembly.rows] == assembly.split_names.index(name)
        at, starts = assembly.pools.index(self), assembly.starts
        return there[starts[at] : starts[at + 1]]

    @property
    def parent_names(self) -> list[str]:
        return [self.corpus.name]

    def from_parent(self, name: str) -> Mask:
        return np.ones(self.files.row_count, bool)

    @cached_property
    def token_counter(self) -> TokenCounter | None:
        pin = self.files.layout.tokenizer
        return token_counter(self.files.layout, self.context.files.file(pin.path) if pin else None)


class Assembly:
    """A position counts rows through all the `pools`. `rows` has the positions that are still in, in their order.

    `split` has each position's place among `split_names`. A step that rewrites rows replaces the pools, and `origin`
    then has each position's among the `parents`. For each of those, `fate` is the number of the step that removed the
    row, or else of the last that moved or rewrote it, or 0.
    """

    def __init__(self, subject: Subject, inputs: SelectorInputs, scratch: Path) -> None:
        self.subject, self.inputs, self.scratch = subject, inputs, scratch
        self.parents: list[ParentRows] = []
        self.pools = self.parents
        self.split_names: list[str] = []
        self.origin: Selection | None = None
        self.shards = 1
        self.notes: list[str] = []

    def add_parent(self, parent: Subject, files: FileSet) -> None:
        self.parents.append(ParentRows(self, parent, files))
        self.add_splits([self._split_of(file.split) for file in files.files])
        self.add_splits(list(self.column_splits(parent).values()))

    def column_splits(self, parent: Subject) -> dict[str, str]:
        """A version that has splits puts the rows that a parent's `split` column holds out into theirs."""
        own = [name for name in self.subject.corpus.files if name != NO_SPLIT]
        return {name: spelt_among(name, own) for name in parent.held_out_by_column if own}

    def add_splits(self, names: Sequence[str]) -> None:
        self.split_names += [name for name in dict.fromkeys(names) if name not in self.split_names]

    def _split_of(self, stated: str) -> str:
        """Rows that have no split join the version's only one, or else its training split."""
        own = [name for name in self.subject.corpus.files if name != NO_SPLIT]
        return stated or (own[0] if len(own) == 1 else next(filter(self.is_training, own), TRAIN))

    def is_training(self, split: str) -> bool:
        return is_training(split, self.subject.layout)

    def begin(self) -> None:
        """With all the parents' rows, once they have been swept."""
        stated = [file.split for pool in self.parents for file in pool.files.files]
        codes = np.array([self.split_names.index(self._split_of(split)) for split in stated], np.uint16)
        self.split = np.repeat(codes, np.concatenate([np.diff(pool.files.starts) for pool in self.parents]))
        for pool, (start, end) in zip(self.parents, pairwise(self.starts), strict=True):
            for name, split in self.column_splits(pool.corpus).items():
                self.split[start:end][pool.in_column_split(name)] = self.split_names.index(split)
        self.rows: Selection = np.arange(len(self.split))
        self.fate = np.zeros(len(self.split), np.uint16)

    @property
    def starts(self) -> list[int]:
        return starts_of(self.pools)

    def in_parents(self, positions: Selection) -> Selection:
        return positions if self.origin is None else self.origin[positions]

    def by_pool(self, positions: Selection) -> Iterator[tuple[ParentRows, Selection]]:
        """Each pool that has some of these rows, with them in ascending order, counted within the pool."""
        present = np.zeros(len(self.split), bool)
        present[positions] = True
        for pool, (start, end) in zip(self.pools, pairwise(self.starts), strict=True):
            if len(own := np.flatnonzero(present[start:end])):
                yield pool, own

    def by_split(self) -> dict[str, Selection]:
        """For each split that has rows, where these stand in `rows`."""
        codes = self.split[self.rows]
        return {name: at for code, name in enumerate(self.split_names) if len(at := np.flatnonzero(codes == code))}

    def in_training(self) -> Mask:
        """For each of `rows`."""
        training: Mask = np.array(list(map(self.is_training, self.split_names)))[self.split]
        for pool, (start, end) in zip(self.pools, pairwise(self.starts), strict=True):
            for name in pool.held_in_place:
                training[start:end] &= ~pool.in_column_split(name)
        return training[self.rows]

    def of_rows(self, consumer: Callable[[ParentRows], Consumer[NDArray[Any]]]) -> NDArray[Any]:
        """For each of `rows`, its item in the result of the consumer for its pool."""
        return self._taken([result(pool.files, consumer(pool)) for pool in self.pools])

    def _taken(self, each_pool: list[NDArray[Any]]) -> NDArray[Any]:
        return (each_pool[0] if len(each_pool) == 1 else np.concatenate(each_pool)).take(self.rows, axis=0)

    def row_keys(self) -> Keys:
        """For each of `rows`, a key of its whole value."""
        return self._taken([row_keys(pool.files) for pool in self.pools])

    def tokens(self) -> NDArray[np.int64] | None:
        """For each of `rows`, if the layout counts tokens."""
        counters = [result(pool.files, pool.token_counter) for pool in self.pools if pool.token_counter]
        return self._taken(counters) if counters else None

    def sources(self) -> RowSources:
        """For each position, by the names of its parent's sources."""
        return RowSources.joined([by_name(pool.sources, pool.corpus) for pool in self.pools])

    def locate(self, position: int) -> tuple[str, int]:
        """A row's file and line in its parent."""
        position, starts = int(self.in_parents(np.array([position]))[0]), starts_of(self.parents)
        at = int(np.searchsorted(starts, position, "right")) - 1
        file, line = self.parents[at].files.locate(position - starts[at])
        return file.path, line


def starts_of(pools: Sequence[ParentRows]) -> list[int]:
    """The position of each pool's first row, and then the number of rows."""
    return list(accumulate((pool.files.row_count for pool in pools), initial=0))
