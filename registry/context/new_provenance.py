"""What a new stamp records of where its bytes came from, and what it keeps of the stamp before it."""

from contextlib import suppress
from typing import Any

from registry.context import held_out
from registry.context.command import Context
from registry.context.memory import memory_of
from registry.context.redact import public_params
from registry.model.canonical import flat, plain
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.exposure import training
from registry.model.lineage.origins import declared_origins, provenance_of
from registry.model.lineage.resolver import Resolver
from registry.model.lineage.source_values import rules_out
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.provenance import CopiedRows, Provenance
from registry.model.records.stamp_conflicts import same_content
from registry.model.records.structs import amended
from registry.model.subject import Subject


def provenance_for(context: Context, ref: Ref, manifest: Manifest) -> Provenance | None:
    """Which sources a corpus holds follows from its stamp, so the subject is resolved with the new one in place."""
    old = context.ledger.manifest(ref)
    if old and context.ledger.paths(ref, Release):
        return old.provenance
    resolver, before = context.resolver.with_manifest(ref, manifest), (old and old.provenance) or Provenance()
    subject, same_bytes = resolver.bare(ref), old is not None and old.sha256 == manifest.sha256
    found = provenance_of(resolver, subject, context.licenses)
    named = (name.removeprefix("policy=") for name in subject.releasable.publish.policy)
    found = amended(found, policies=tuple(sorted({*before.policies, *named})))
    if ref.kind == "run":
        # Only another launch takes back what one recorded. Once there are weights, they carry its origins.
        launched = bool(old and old.trainer is not None and manifest.trainer is None)
        if launched and not manifest.sha256:
            found = amended(found, origins=tuple(dict.fromkeys([*before.origins, *found.origins])))
        # A run's last stamp before it had weights says how they were trained.
        trained = launched or bool(manifest.sha256 and old and old.sha256 in (None, manifest.sha256))
        kept = before if trained else Provenance()
        epochs, params = _epochs(resolver, subject, kept.epochs), _params(subject) | kept.params
        code = kept.code or (_unpinned_code(old, manifest) if old and launched else {})
        return amended(found, epochs=epochs, params=params, resolved=kept.resolved, code=code)
    # Only the first stamp of some bytes can tell which other stamps came before them.
    if old and same_bytes:
        copies = before.copies
        if manifest.has_rows and old.layout.text != manifest.layout.text:
            listed = {one.corpus for one in copies}
            anew = (one for one in _copies(context, resolver, subject) if one.corpus not in listed)
            copies += tuple(one for one in anew if not _descends(context, one.corpus, ref))
        found = amended(found, known=before.known, copies=copies)
    else:
        known = memory_of(context).graph.known_ranges(manifest.files, found)
        found = amended(found, known=known, copies=_copies(context, resolver, subject) if manifest.has_rows else ())
    if not manifest.has_rows:
        return found
    from registry.analysis.text_sample import sample_of

    corpus, recorded = context.resolver.bare(ref), before if same_bytes else Provenance()
    rows, holders = held_out.trained_on(context, corpus, recorded, _unnamed_parents(context, manifest, found.copies))
    return amended(found, trained_on=rows, held_out_by=holders, sample=sample_of(context.files.rows_now(corpus)))


def _unnamed_parents(context: Context, manifest: Manifest, copies: tuple[CopiedRows, ...]) -> list[Subject]:
    """The versions whose copied rows are half of either corpus."""
    return [
        other
        for copy in copies
        for other in memory_of(context).still_described([copy])
        if 2 * copy.rows >= min(manifest.size.rows or 0, other.size.rows or 0)
    ]


def _descends(context: Context, corpus: str, ancestor: Ref) -> bool:
    with suppress(RegistryError):
        return ancestor in context.graph.ancestors(Ref("corpus", corpus))
    return False


def _epochs(resolver: Resolver, run: Subject, recorded: dict[str, float]) -> dict[str, float]:
    seen = training(run, map(resolver.bare, run.links))
    most = {name: max(one.epochs or 0.0, recorded.get(name, 0.0)) for name, one in seen.items()}
    return {name: float(epochs) for name, epochs in most.items() if epochs}


def _unpinned_code(old: Manifest, new: Manifest) -> dict[str, str]:
    gone = (one for one in old.code if not any(same_content(one, pin) for pin in new.code))
    return {one.path: one.sha256 for one in gone if one.sha256}


def _params(run: Subject) -> dict[str, Any]:
    """Without those that hold a credential or a local path."""
    written = dict(flat(plain(run.run.params), "params"))
    shown = flat(public_params(run), "params") if run.run.params else ()
    return {key: one for key, one in shown if key in written and written[key] == one}


def _copies(context: Context, resolver: Resolver, corpus: Subject) -> tuple[CopiedRows, ...]:
    """A source that no row names accounts for no row, though the config lists it."""
    from registry.context.copies import CopySearch

    census = corpus.manifest.census if corpus.manifest else None
    idle = {
        name for name, one in corpus.sources.items() if one.state == "listed" and rules_out(census, name, one.source)
    }
    declared = [one for one in declared_origins(resolver, corpus, context.licenses) if one.carrier not in idle]
    return tuple(
        CopySearch(context, context.resolver.bare(corpus.ref), census.fields if census else (), declared).found()
    )
