"""Each row's source. Rows that name none are followed up the lineage, to where their source is known."""

from collections.abc import Callable
from functools import cache

import numpy as np

from registry.analysis.matching import index_consumers
from registry.analysis.pairing import UNPAIRED
from registry.analysis.row_sources import RowSources, row_sources
from registry.analysis.row_tests import Mask
from registry.analysis.tokenized import DocumentTokens
from registry.analysis.tracing import origins
from registry.context.claims import ClaimProver, other_side
from registry.context.command import Context
from registry.model.entity import Ref
from registry.model.lineage.source_values import SourceValues
from registry.model.lineage.traced_sources import parents_by_source
from registry.model.records.measures import UNSOURCED, TracedSources
from registry.model.subject import Subject
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import Request, result, sweep


class SourceTracer:
    """`rows_of` gives an ancestor's rows. Where they cannot be had, tracing raises `Unavailable`."""

    def __init__(self, context: Context, rows_of: Callable[[Subject], FileSet]) -> None:
        self._context, self._subject = context, context.resolver.bare
        self._rows = cache(lambda ref: rows_of(self._subject(ref)))
        self._of_ancestor = cache(self._ancestor_sources)

    def of_each_row(self, corpus: Subject, files: FileSet) -> RowSources:
        """What its source field says. Failing that, the corpus's only source, or that of the parent's row it is."""
        named = row_sources(files)
        if not files.layout.source and len(corpus.sources) == 1:
            return named._replace(names=[tuple(corpus.sources)])
        if not corpus.links or not len(unnamed := _unnamed(named)):
            return named
        found, codes = self._in_parents(corpus, files).taking(unnamed), np.array(named.codes)
        codes[unnamed] = len(named.names) + found.codes
        return RowSources([*named.names, *found.names], codes)

    def trace(self, corpus: Subject, files: FileSet, known: RowSources | None = None) -> TracedSources | None:
        """None unless every row that names no source is a parent's row. A build has `known` which each row is."""
        parents = parents_by_source(list(map(self._subject, corpus.links)))
        if parents is not None and files.decoding:
            return self._of_documents(corpus, files, parents)
        if parents is None or not len(unnamed := _unnamed(row_sources(files))):
            return None
        found = (known or self._in_parents(corpus, files)).taking(unnamed)
        if len(_unnamed(found)):
            return None
        counter = self._context.files.token_counter(corpus)
        rows = {name: number for name, number in found.totals().items() if number}
        tokens = found.totals(result(files, counter)[unnamed]) if counter else {}
        return TracedSources(rows, parents, {name: tokens[name] for name in rows if tokens})

    def _of_documents(
        self, corpus: Subject, files: FileSet, parents: dict[str, dict[str, int]]
    ) -> TracedSources | None:
        """Of token shards, by the claims of `tokenized_from`, which must all hold and leave no document out."""
        parts, tokens, untraced = [], [], np.array(True)
        for claim in (claim for claim in corpus.corpus.claims if claim.tokenized_from):
            text = other_side(self._context, claim).ref
            prover = ClaimProver(self._context, corpus, claim, (files, self._rows(text)))
            if not (paired := prover.tokenized()).result().holds:
                return None
            traced = untraced & (paired.origins != UNPAIRED)
            parts.append(self._of_ancestor(text).taking(paired.origins[traced]))
            tokens.append(result(prover.files[0], DocumentTokens())[traced])
            untraced = untraced & ~traced
        if untraced.any() or len(_unnamed(found := RowSources.joined(parts))):
            return None
        rows, by_source = {name: n for name, n in found.totals().items() if n}, found.totals(np.concatenate(tokens))
        return TracedSources(rows, parents, {name: by_source[name] for name in rows})

    def _in_parents(self, corpus: Subject, files: FileSet) -> RowSources:
        """For each row, the sources of the parent's row that it is."""
        above = list(map(self._of_ancestor, corpus.links))
        there = origins(files, list(map(self._rows, corpus.links)), [_may_supply(one, corpus) for one in above])
        joined = RowSources.joined([*above, RowSources([(UNSOURCED,)], np.zeros(1, np.uint32))])
        return joined.taking(np.where(there == UNPAIRED, len(joined.codes) - 1, there))

    def _ancestor_sources(self, ref: Ref) -> RowSources:
        corpus, files = self._subject(ref), self._rows(ref)
        sweep(Request(files, index_consumers(files.layout)))
        return by_name(self.of_each_row(corpus, files), corpus)


def by_name(sources: RowSources, corpus: Subject) -> RowSources:
    """With the names of the corpus's sources for the values that mean them. Any other value is `UNSOURCED`."""
    held = SourceValues({name: holding.source.match for name, holding in corpus.sources.items()})
    names = [{name for value in values for name in held.meant_by(value) or [UNSOURCED]} for values in sources.names]
    return sources._replace(names=[tuple(sorted(one)) for one in names])


def _may_supply(parents: RowSources, child: Subject) -> Mask:
    """For each row of a parent. A build that dropped a source has none of its rows, though it may have their like."""
    possible = {*child.sources, UNSOURCED}
    return parents.having([child.build is None or possible.issuperset(names) for names in parents.names])


def _unnamed(sources: RowSources) -> Selection:
    return np.flatnonzero(sources.having([UNSOURCED in names for names in sources.names]))
