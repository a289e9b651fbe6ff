"""The part of a census that a diff also needs: the rows, in all, by source and by facet."""

from typing import Any

from registry.analysis.field_counts import CountFields, FieldCounts
from registry.analysis.row_sources import NameSources, row_sources
from registry.model.configs import Layout
from registry.model.limits import FACET_VALUES
from registry.model.records.facets import publishable_facets
from registry.model.records.measures import Census
from registry.model.records.structs import amended
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.sweep import result


def totals_consumers(layout: Layout) -> list[Consumer[Any]]:
    return [CountFields.of(layout), *([NameSources(layout.source)] if layout.source else [])]


def totals(files: FileSet) -> Census:
    """Only the rows, in all and by source and by each facet that may be shown."""
    facets = result(files, CountFields.of(files.layout)).facets if files.layout.facets else {}
    commonest = {name: _commonest(counts) for name, counts in sorted(facets.items())}
    census = Census(files.row_count, sources=row_sources(files).totals(), facets=commonest)
    return amended(census, facets=publishable_facets(census, files.layout))


def require_fields(files: FileSet, counts: FieldCounts, layout: Layout) -> None:
    """Raises if the layout names a field that no row has. Of the source fields, one is enough."""
    if files.row_count:
        sources = () if counts.seen.intersection(layout.source) else layout.source
        column = layout.tokens.column if layout.tokens else None
        optional = () if files.picked else (*layout.prompt, *layout.facets)
        named = [layout.id, *sources, *required_text(files, counts, layout), *optional, column]
        counts.require(named, files.locate(0)[0].path)


def required_text(files: FileSet, counts: FieldCounts, layout: Layout) -> tuple[str, ...]:
    return () if files.picked and counts.seen.intersection(layout.text) else layout.text


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:FACET_VALUES])
