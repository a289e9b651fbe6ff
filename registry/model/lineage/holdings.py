"""Which sources still supply a corpus's rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import filterfalse

from attrs import evolve

from registry.model.configs import Source, Supply
from registry.model.lineage.built import still_supplying
from registry.model.lineage.source_values import SourceValues, can_tell, rows_from
from registry.model.lineage.traced_sources import with_trace
from registry.model.records.builds import BuildRecord
from registry.model.records.manifest import Manifest
from registry.model.records.measures import UNSOURCED, Census, TracedSources
from registry.model.subject import Holding, Subject, recorded_change

# A notice that nothing was changed is true only of the version that gives it.
_NO_CHANGE = re.compile(
    r"(none|nothing|n/a|no (changes?|modifications?)( were made)?|not (changed|modified)|un(changed|modified)"
    r"|(used )?as[ -](is|published))\s*([.:;]|$)",
    re.IGNORECASE,
)


def holdings(
    listed: Mapping[str, tuple[Source, Supply]] | None,
    parents: Sequence[Subject],
    manifest: Manifest | None,
    traced: TracedSources | None,
    built: BuildRecord | None,
) -> dict[str, Holding]:
    """A build knows where each row came from. Otherwise that is judged by the rows that pair with the parents'."""
    if built:
        pairs = zip(parents, built.parents, strict=True)
        parents = [evolve(parent, sources=still_supplying(parent, built_from)) for parent, built_from in pairs]
    inherited = merged(parent.sources for parent in parents)
    if listed is None:
        listed = {name: (one.source, Supply()) for name, one in inherited.items() if one.state == "listed"}
    held = {}
    for name, (source, supply) in listed.items():
        earlier = filterfalse(_NO_CHANGE.match, inherited[name].changes if name in inherited else ())
        held[name] = Holding(source, "listed", supply, _once([*earlier, *filter(None, [supply.changes])]))
    left_over = partial(_kept, built=built) if built else partial(_unlisted, manifest=manifest, traced=traced)
    left = merged(
        {name: still}
        for parent in parents
        for name, holding in parent.sources.items()
        if name not in held and (still := left_over(name, holding, parent))
    )
    return held | left


def merged(groups: Iterable[Mapping[str, Holding]]) -> dict[str, Holding]:
    """Each source once, in its surest state, with all its notices. Counts never flow."""
    sureness = ("unproven", "carried", "listed").index
    found: dict[str, Holding] = {}
    for group in groups:
        for name, holding in group.items():
            first = found.get(name, holding)
            surest = max(first, holding, key=lambda one: sureness(one.state))
            found[name] = evolve(surest, supply=Supply(), changes=_once([*first.changes, *holding.changes]))
    return found


def with_new_rows(
    sources: Mapping[str, Holding], parents: Sequence[Subject], manifest: Manifest | None, census: Census | None
) -> set[str]:
    """The sources of the rows that a version adds to its parents', or all if it may have edited others too."""
    changes = [change for parent in parents if (change := recorded_change(manifest, parent)) and not change.edited]
    if not parents or len(changes) < len(parents) or census is None or UNSOURCED in census.sources:
        return set(sources)

    def has_new_rows(name: str, source: Source) -> bool:
        return rows_from(name, source, census.sources) > max(rows_from(name, source, one.carried) for one in changes)

    return {name for name, one in sources.items() if has_new_rows(name, one.source)} or set(sources)


def _kept(name: str, holding: Holding, parent: Subject, built: BuildRecord) -> Holding:
    has_rows = any(one.kept.get(name) for one in built.parents) or holding.state == "carried"
    return evolve(holding, state="carried" if has_rows else "unproven", via=holding.via or parent.name)


def _unlisted(
    name: str, holding: Holding, parent: Subject, manifest: Manifest | None, traced: TracedSources | None
) -> Holding | None:
    """None only when the rows prove that the parent's source is gone."""
    via = holding.via or parent.name
    carried, unproven = evolve(holding, state="carried", via=via), evolve(holding, state="unproven", via=via)
    if manifest and manifest.census is None and traced:  # Token shards, each of whose documents was traced.
        return carried if name in traced.rows else None
    if manifest is None or manifest.census is None or not can_tell(manifest.census, name, holding.source):
        return unproven
    census = with_trace(manifest.census, traced)
    if rows_from(name, holding.source, census.sources):
        return carried
    if (change := recorded_change(manifest, parent)) is None:
        return unproven
    paired = change.carried
    if rows_from(name, holding.source, paired):
        return carried
    if any(paired.values()) and not _names_all_its_rows(name, holding, parent, paired):
        if list(parent.sources) == [name] and holding.state == "listed":
            return carried
        # A row that names a source of its own was not traced, and may have been relabelled.
        return None if traced and set(manifest.census.sources) == {UNSOURCED} else unproven
    return unproven if census.sources.get(UNSOURCED) else None


def _names_all_its_rows(name: str, holding: Holding, parent: Subject, paired: Mapping[str, int]) -> bool:
    """Whether each paired row is known, by its name in the parent, to come from some other source."""
    others = SourceValues({other: one.source.match for other, one in parent.sources.items() if other != name})
    named = all(others.meant_by(value) for value, number in paired.items() if number)
    # A row relabelled further up no longer names the source that it came from.
    return named and holding.state == "listed" and name not in parent.mislabelled


def _once(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
