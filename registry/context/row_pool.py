"""A corpus's rows as a selector sees them: each with its split, its source and the parent that it came from."""

from functools import cached_property
from typing import Any

import numpy as np

from registry.analysis.pairing import UNPAIRED, partners
from registry.analysis.row_sources import NameSources, RowSources, row_sources
from registry.analysis.row_tests import Mask
from registry.analysis.same_text import found_by_prompt, found_by_text
from registry.context.command import Context
from registry.model.errors import Unavailable
from registry.model.lineage.source_values import SourceValues
from registry.model.records.measures import UNSOURCED
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.content import TextKeys, has_content
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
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
        return list(dict.fromkeys(file.split for file in self.files.files if file.split))

    def in_split(self, name: str) -> Mask:
        return self.files.for_each_row([file.split == name for file in self.files.files])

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
        """What each row's source field says. Failing that, the corpus's only source, or that of a parent's like row."""
        named = row_sources(self.files)
        if not self.files.layout.source and len(self.corpus.sources) == 1:
            return named._replace(names=[tuple(self.corpus.sources)])
        if (UNSOURCED,) not in named.names or not self.corpus.links:
            return named
        unnamed = np.flatnonzero(named.having([names == (UNSOURCED,) for names in named.names]))
        try:
            return self._with_inherited(named, unnamed)
        except Unavailable:
            return named

    @property
    def source_names(self) -> RowSources:
        """As `sources`, by the names of the corpus's sources. A value that means none of them is `UNSOURCED`."""
        held = self._held
        names = [
            {name for value in values for name in held.meant_by(value) or [UNSOURCED]} for values in self.sources.names
        ]
        return self.sources._replace(names=list(map(tuple, names)))

    @cached_property
    def _held(self) -> SourceValues:
        return SourceValues({name: holding.source.match for name, holding in self.corpus.sources.items()})

    def _with_inherited(self, named: RowSources, unnamed: Selection) -> RowSources:
        """Copies of a text pair one for one, in the parents' order, with rows of the sources that are still held."""
        text, names, codes = TextKeys(self.files.layout), list(named.names), np.array(named.codes)
        for parent in map(self.context.resolver.bare, self.corpus.links):
            above = RowPool(self.context, parent, rows_of(self.context, parent))
            keys, theirs = result(above.files, text), above.sources
            still_held = theirs.having([any(map(self._held.meant_by, values)) for values in theirs.names])
            offered = np.flatnonzero(still_held & has_content(keys))
            found = partners(keys[offered], result(self.files, text)[unnamed])
            codes[unnamed[found != UNPAIRED]] = len(names) + theirs.codes[offered[found[found != UNPAIRED]]]
            names, unnamed = names + theirs.names, unnamed[found == UNPAIRED]
        return RowSources(names, codes)
