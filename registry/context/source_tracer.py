"""Following the rows that name no source up the lineage, to where their source is known."""

from collections.abc import Callable
from functools import cache

import numpy as np

from registry.analysis.pairing import UNPAIRED
from registry.analysis.row_sources import RowSources, row_sources
from registry.analysis.tracing import origins
from registry.context.command import Context
from registry.model.errors import Unavailable
from registry.model.lineage.source_values import SourceValues
from registry.model.lineage.traced_sources import parents_by_source
from registry.model.records.measures import UNSOURCED, TracedSources
from registry.model.subject import Subject
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import result


class SourceTracer:
    """`rows_of` gives an ancestor's rows. Where they cannot be had, tracing raises `Unavailable`."""

    def __init__(self, context: Context, rows_of: Callable[[Subject], FileSet]) -> None:
        self._context, self._subject = context, context.resolver.bare
        self._rows = cache(lambda ref: rows_of(self._subject(ref)))
        self._sources = cache(lambda ref: self._of_each_row(self._subject(ref)))

    def trace(self, corpus: Subject, files: FileSet) -> TracedSources | None:
        """None unless every row that names no source is a parent's row."""
        parents = parents_by_source(list(map(self._subject, corpus.links)))
        if parents is None or not len(unnamed := _unnamed(row_sources(files))):
            return None
        if (found := self._from_parents(corpus, files, unnamed)) is None:
            return None
        counter = self._context.files.token_counter(corpus)
        rows = {name: number for name, number in found.totals().items() if number}
        tokens = found.totals(result(files, counter)[unnamed]) if counter else {}
        return TracedSources(rows, parents, {name: tokens[name] for name in rows if tokens})

    def _from_parents(self, corpus: Subject, files: FileSet, wanted: Selection) -> RowSources | None:
        there = origins(files, list(map(self._rows, corpus.links)))[wanted]
        if (there == UNPAIRED).any():
            return None
        joined = RowSources.joined(list(map(self._sources, corpus.links)))
        return RowSources(joined.names, joined.codes[there])

    def _of_each_row(self, corpus: Subject) -> RowSources:
        """Of an ancestor for which `rows_by_source` is known. The names are those of its sources."""
        files = self._rows(corpus.ref)
        own = row_sources(files)
        if len(corpus.sources) == 1:
            return RowSources([tuple(corpus.sources)], np.zeros(files.row_count, np.uint32))
        values = SourceValues({name: holding.source.match for name, holding in corpus.sources.items()})
        names = [tuple(sorted({name for value in row for name in values.meant_by(value)})) for row in own.names]
        if not len(unnamed := _unnamed(own)):
            return RowSources(names, own.codes)
        if (found := self._from_parents(corpus, files, unnamed)) is None:
            raise Unavailable(f"not every row of {corpus.name} can be found in its parents")
        codes = own.codes.copy()
        codes[unnamed] = len(names) + found.codes
        return RowSources([*names, *found.names], codes)


def _unnamed(sources: RowSources) -> Selection:
    return np.flatnonzero(sources.having([UNSOURCED in names for names in sources.names]))
