"""What the trusted revision knows against a subject, and a branch that lies behind it does not."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.context.tracked_benchmarks import listed_among
from registry.ledger.store import manifest_path
from registry.model.canonical import plain
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.events import Attestation, Release, Withdrawal
from registry.model.records.scans import Scan
from registry.model.release.policy import Rules

_WITHOUT_EFFECT = ("description", "labels", "params")
_HANDED_DOWN_OF_PUBLISH = ("policy", "answers")


def unmerged(context: Context, authority: Context, ref: Ref, rules: Rules) -> list[str]:
    """The paths of those records, benchmark files and configs. The checks read them from the branch."""
    if authority is context:
        return []
    newer = context.git.changed_only_in(authority.snapshot.revision or "")
    theirs = authority.snapshot
    lacking = {path: theirs.read(path) for path in theirs.under("manifests") if context.snapshot.read(path) is None}
    # The same bytes may have other names there, so the lineage is read from both sides' records.
    merged = context.over(context.snapshot.adding(lacking)) if lacking else context
    graph = memory_of(merged).graph
    above = graph.of(ref).upstream(also=lambda one: graph.copied_from(one.copies))
    names = dict.fromkeys(name for one in above for name in one.names)
    records = [path for name in names for path in _bad_news(authority, name) if path in lacking]
    records += [path for path in _releases_it_would_upset(context, authority, ref) if path in lacking]
    stamps = [
        path
        for path in map(manifest_path, names)
        if path in newer and theirs.text(path) not in (None, context.snapshot.text(path))
    ]
    items = {path for one in rules.benchmarks.values() for path in listed_among(context, one, newer)}
    return [*records, *stamps, *sorted(items), *sorted(newer.intersection(_other_terms(context, authority, ref)))]


def _releases_it_would_upset(context: Context, authority: Context, ref: Ref) -> Iterator[str]:
    """Its own, and if it is stamped on other bytes here, those of the versions that rest on it."""
    ledger = authority.ledger
    yield from ledger.paths(ref, Release)
    ours, theirs = (view.ledger.manifest(ref) for view in (context, authority))
    for other in ledger.event_paths if ours and theirs and ours.sha256 != theirs.sha256 else ():
        releases = zip(ledger.paths(other, Release), ledger.events(other, Release), strict=True)
        yield from (path for path, one in releases if str(ref) in one.content.get("lineage", {}))


def _other_terms(context: Context, authority: Context, ref: Ref) -> Iterator[str]:
    """Its own config, and those of its sources and ancestors, where they say something else there."""
    subject = context.resolver.bare(ref)
    sources = [Ref("source", name) for name in (*subject.sources, *subject.bases, *subject.generators)]
    refs = {ref, *sources, *context.graph.ancestors(ref)}
    for one in (one for one in refs if one.name in authority.catalog.names(one.kind)):
        with suppress(RegistryError):  # It may be the broken config that this branch mends.
            ours, theirs = (view.catalog.entity(one) for view in (context, authority))
            if _in_effect(ours.config, own=one == ref) != _in_effect(theirs.config, own=one == ref):
                yield from theirs.inputs


def _in_effect(config: object, own: bool) -> dict[str, Any]:
    """What a config says that bears on a release: of its `own` subject, or of one that is made from it."""
    values = {key: value for key, value in plain(config).items() if key not in _WITHOUT_EFFECT}
    publish = values.get("publish", {})
    return values | {"publish": publish if own else [publish.get(key) for key in _HANDED_DOWN_OF_PUBLISH]}


def _bad_news(authority: Context, ref: Ref) -> Iterator[str]:
    ledger = authority.ledger
    yield from ledger.paths(ref, Withdrawal)
    scans = zip(ledger.paths(ref, Scan), ledger.events(ref, Scan), strict=True)
    yield from (path for path, one in scans if one.has_hits)
    attestations = zip(ledger.paths(ref, Attestation), ledger.events(ref, Attestation), strict=True)
    yield from (path for path, one in attestations if one.exit_code)
