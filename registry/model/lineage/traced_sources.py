"""Rows by source where rows do not name one: a row that a parent holds too has the source that it has there."""

from collections import Counter
from collections.abc import Mapping, Sequence

from registry.model.configs import Source
from registry.model.lineage.source_values import SourceValues, rows_from
from registry.model.records.manifest import Manifest
from registry.model.records.measures import UNSOURCED, Census, TracedSources
from registry.model.records.structs import amended
from registry.model.subject import Subject


def rows_by_source(corpus: Subject) -> dict[str, int] | None:
    """None unless every row's source is known: the row names it, it was traced, or the corpus has only one."""
    if corpus.manifest is None or corpus.size.rows is None or corpus.manifest.layout.source != corpus.layout.source:
        return None
    if any(holding.state != "listed" for holding in corpus.sources.values()):
        return None
    if (census := corpus.source_census) is None:
        return dict.fromkeys(corpus.sources, corpus.size.rows) if len(corpus.sources) == 1 else None
    values = SourceValues({name: holding.source.match for name, holding in corpus.sources.items()})
    return dict(values.totals(census.sources)) if all(map(values.meant_by, census.sources)) else None


def parents_by_source(parents: Sequence[Subject]) -> dict[str, dict[str, int]] | None:
    """What a trace rests on. None where it would prove nothing, as under one parent whose source is only declared."""
    known = {parent.name: rows for parent in parents if (rows := rows_by_source(parent)) is not None}
    proves = len(parents) > 1 or any(parent.source_census for parent in parents)
    return known if proves and len(known) == len(parents) else None


def trace_in_force(
    manifest: Manifest | None, parents: Sequence[Subject], listed: Mapping[str, Source]
) -> TracedSources | None:
    """The stamp's trace, while the parents are what it was made from and it accounts for each listed source."""
    if manifest is None or manifest.traced is None:
        return None
    stamped_on = {name: link.sha256 for name, link in manifest.links.items()}
    unchanged = stamped_on == {str(parent.ref): parent.sha256 for parent in parents}
    # A new source that no row names may have had a hand in any row.
    new = listed.keys() - {name for parent in parents for name in parent.sources}
    accounted = all(rows_from(name, listed[name], (manifest.census or Census()).sources) for name in new)
    return (
        manifest.traced if unchanged and accounted and manifest.traced.parents == parents_by_source(parents) else None
    )


def census_by_source(manifest: Manifest, traced: TracedSources | None) -> Census | None:
    """The stamp's census with the trace. Token shards have no census, so their trace says it all."""
    census = manifest.census or (Census(sum(traced.rows.values())) if traced else None)
    return census and with_trace(census, traced)


def with_trace(census: Census, traced: TracedSources | None) -> Census:
    """The census as it would be if the traced rows named their sources."""

    def filled(named: dict[str, int], found: dict[str, int]) -> dict[str, int]:
        counts = Counter({value: number for value, number in named.items() if value != UNSOURCED})
        counts.update(found)
        return dict(counts)

    if traced is None:
        return census
    tokens = filled(census.source_tokens, traced.tokens) if traced.tokens else {}
    return amended(census, sources=filled(census.sources, traced.rows), source_tokens=tokens)
