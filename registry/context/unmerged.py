"""What the trusted revision knows against a subject, and a branch that lies behind it does not."""

from collections.abc import Iterator
from contextlib import suppress

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.context.tracked_benchmarks import listed_among
from registry.ledger.store import manifest_path
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.events import Attestation, Release, Withdrawal
from registry.model.records.scans import Scan
from registry.model.release.policy import Rules

_TERMS = ("license", "terms", "own", "notice", "disclosures", "limitations", "answers")
_HANDED_DOWN = (*_TERMS, "sources", "generated_by", "parent", "corpus", "base")


def unmerged(context: Context, authority: Context, ref: Ref, rules: Rules) -> list[str]:
    """The paths of those records, benchmark files and configs. The checks read them from the branch."""
    if authority is context:
        return []
    newer = context.git.changed_only_in(authority.snapshot.revision or "")
    theirs = authority.snapshot
    lacking = {path: theirs.read(path) for path in theirs.under("manifests") if context.snapshot.read(path) is None}
    # The same bytes may have other names there, so the lineage is read from both sides' records.
    merged = context.over(context.snapshot.adding(lacking)) if lacking else context
    names = dict.fromkeys(name for one in memory_of(merged).graph.of(ref).upstream() for name in one.names)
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
    """The configs of its sources and ancestors that hand down something else there."""
    subject = context.resolver.bare(ref)
    sources = [Ref("source", name) for name in (*subject.sources, *subject.bases, *subject.generators)]
    for one in (
        one for one in {*sources, *context.graph.ancestors(ref)} if one.name in authority.catalog.names(one.kind)
    ):
        with suppress(RegistryError):  # It may be the broken config that this branch mends.
            ours, theirs = (view.catalog.entity(one) for view in (context, authority))
            if _handed_down(ours.config) != _handed_down(theirs.config):
                yield from theirs.inputs


def _handed_down(config: object) -> list[object]:
    publish = getattr(config, "publish", None)
    return [*(getattr(config, key, None) for key in _HANDED_DOWN), publish and (publish.policy, publish.answers)]


def _bad_news(authority: Context, ref: Ref) -> Iterator[str]:
    ledger = authority.ledger
    yield from ledger.paths(ref, Withdrawal)
    scans = zip(ledger.paths(ref, Scan), ledger.events(ref, Scan), strict=True)
    yield from (path for path, one in scans if one.has_hits)
    attestations = zip(ledger.paths(ref, Attestation), ledger.events(ref, Attestation), strict=True)
    yield from (path for path, one in attestations if one.exit_code)
