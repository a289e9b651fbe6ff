"""A corpus's rows as a selector sees them: each with its split, its source and the parent that it came from."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from registry.analysis.row_sources import NameSources, RowSources, row_sources
from registry.analysis.row_tests import Mask
from registry.analysis.same_text import found_by_prompt, found_by_text
from registry.analysis.split_overlap import SplitColumn, splits_by_column
from registry.context.command import Context
from registry.context.source_tracer import SourceTracer
from registry.model.errors import Unavailable
from registry.model.splits import TRAIN
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.sweep import result


def rows_of(context: Context, corpus: Subject) -> FileSet:
    """As stamped if it is, so that what is cached serves without the files."""
    return context.files.rows_as_stamped(corpus) if corpus.manifest else context.files.rows(corpus)


class RowPool:
    """The `files` of a `corpus`. What is said of each row is known only once they have been swept."""

    def __init__(self, context: Context, corpus: Subject, files: FileSet) -> None:
        self.context, self.corpus, self.files = context, corpus, files

    @property
    def split_names(self) -> list[str]:
        if by_column := self.corpus.held_out_by_column:
            return [TRAIN, *by_column]
        return list(dict.fromkeys(file.split for file in self.files.files if file.split))

    def in_split(self, name: str) -> Mask:
        if self.corpus.held_out_by_column:
            return self.in_column_split(name)
        return self.files.for_each_row([file.split == name for file in self.files.files])

    def in_column_split(self, name: str) -> Mask:
        """By the rows' `split` field."""
        return splits_by_column(result(self.files, SplitColumn())).get(name, np.zeros(self.files.row_count, bool))

    @property
    def parent_names(self) -> list[str]:
        return [ref.name for ref in self.corpus.links]

    def from_parent(self, name: str) -> Mask:
        """The rows that have the text of a row of that parent or, if no parent has their text, its prompt."""
        parents = {ref.name: rows_of(self.context, self.context.resolver.bare(ref)) for ref in self.corpus.links}
        by_text = {parent: found_by_text(self.files, files) for parent, files in parents.items()}
        in_none = ~np.any(list(by_text.values()), axis=0)
        return (
            by_text[name] | (in_none & found_by_prompt(self.files, parents[name])) if in_none.any() else by_text[name]
        )

    @property
    def source_consumers(self) -> list[Consumer[Any]]:
        return [NameSources(self.files.layout.source)] if self.files.layout.source else []

    @cached_property
    def sources(self) -> RowSources:
        """Where an ancestor's rows cannot be had, a row that names no source has none."""
        try:
            return SourceTracer(self.context, partial(rows_of, self.context)).of_each_row(self.corpus, self.files)
        except Unavailable:
            return row_sources(self.files)
