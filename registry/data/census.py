"""From each file's counts to a corpus's census."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from registry.data.index import Records, has_id
from registry.data.pairing import Keys, repeats
from registry.data.summary import PLACES, UNCOUNTED, Counting, Summary
from registry.model.configs import Layout
from registry.model.errors import RegistryError, did_you_mean
from registry.model.records.measures import Census, Fault
from registry.model.words import count, some
from registry.storage.files import DataFile

FACET_VALUES = 100
Ids = tuple[Keys, NDArray[np.uint32]]


def ids_of(records: Records) -> Ids:
    """The ids of the rows that have one, and their lines."""
    named = has_id(records)
    if named.all():
        return records["id"], records["line"]
    return records["id"][named], records["line"][named]


def total(summaries: Sequence[Summary]) -> Summary:
    counts = Counting()
    for summary in summaries:
        counts.add_summary(summary, 0)
    return counts.summary


def require_fields(files: Sequence[DataFile], summaries: Sequence[Summary], layout: Layout) -> None:
    """A mistyped field would otherwise make every rule about it pass."""
    whole = total(summaries)
    column = layout.tokens and layout.tokens.column
    sources = () if set(layout.source) & set(whole.seen) else layout.source
    for name in [layout.id, *sources, *layout.text, *layout.facets, column]:
        if whole.rows and name and name not in whole.seen:
            hint = f"The rows' fields are: {some(whole.fields, 40) or 'none'}. {did_you_mean(name, whole.fields) or ''}"
            raise RegistryError(f"no row has the field {name!r}", files[0].path, hint=hint.strip())
    for file, summary in zip(files, summaries, strict=True):
        if UNCOUNTED in summary.missing:
            message = f"{column!r} holds no token count, in {count(whole.missing[UNCOUNTED][0], 'row')}"
            raise RegistryError(message, file.path, summary.missing[UNCOUNTED][1], "It must be a whole number.")


def totals(summaries: Sequence[Summary]) -> Census:
    """Only the rows, in all and by source and facet."""
    return _totals(total(summaries))


def _totals(whole: Summary) -> Census:
    facets = {name: _commonest(counts) for name, counts in sorted(whole.facets.items())}
    return Census(whole.rows, sources=by_source(whole, whole.supply_rows), facets=facets)


def census(files: Sequence[DataFile], summaries: Sequence[Summary], ids: Sequence[Ids], *, tokens: bool) -> Census:
    whole = total(summaries)
    return evolve(
        _totals(whole),
        fields=tuple(whole.fields),
        source_tokens=by_source(whole, whole.supply_tokens) if tokens else {},
        missing={
            name: Fault(whole.missing[name][0], _places(files, summaries, name)) for name in sorted(whole.missing)
        },
        duplicate_ids=_duplicates(files, ids),
    )


def by_source(summary: Summary, amounts: Sequence[int]) -> dict[str, int]:
    """From an amount for each of the summary's `supplies`."""
    totals: Counter[str] = Counter()
    for names, amount in zip(summary.supplies, amounts, strict=True):
        for name in names:
            totals[name] += amount
    return dict(sorted(totals.items()))


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:FACET_VALUES])


def _places(files: Sequence[DataFile], summaries: Sequence[Summary], name: str) -> tuple[str, ...]:
    pairs = zip(files, summaries, strict=True)
    return tuple(
        [f"{file.path}:{line}" for file, summary in pairs for line in summary.missing.get(name, [])[1:]][:PLACES]
    )


def _duplicates(files: Sequence[DataFile], ids: Sequence[Ids]) -> Fault | None:
    """The rows whose id an earlier row of the same split has."""
    found, places = 0, []
    for split in dict.fromkeys(file.split for file in files):
        members = [at for at, file in enumerate(files) if file.split == split]
        starts = np.cumsum([0, *(len(ids[at][0]) for at in members)])
        again = repeats(np.concatenate([ids[at][0] for at in members]) if members[1:] else ids[members[0]][0])
        found += len(again)
        for row in again[:PLACES]:
            member = int(np.searchsorted(starts, row, "right")) - 1
            places.append((members[member], int(ids[members[member]][1][row - starts[member]])))
    return Fault(found, tuple(f"{files[at].path}:{line}" for at, line in sorted(places)[:PLACES])) if found else None
