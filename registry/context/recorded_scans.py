"""Which recorded scans and acceptances stand. This reads no data, so a card and a digest can rest on it."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from attrs import evolve

from registry.context.command import Context
from registry.ledger.store import Ledger
from registry.model.canonical import digest
from registry.model.configs import Benchmark, License
from registry.model.entity import Entity, Ref
from registry.model.records.overlap import METHOD_VERSION, settings_of, text_layout
from registry.model.records.scans import Acceptance, Scan, Standing, statements
from registry.model.release.policy import Rules
from registry.model.subject import Subject
from registry.storage.remote import is_url, public_name

Event = TypeVar("Event", Scan, Acceptance)


def latest(events: Iterable[Event]) -> Event | None:
    """Where two branches each wrote one, the one with more hits counts."""
    return max(events, key=lambda one: (one.sequence, one.counts.blocking, one.time), default=None)


def undated(event: Event) -> Event:
    return evolve(event, sequence=0, time="")


def entries_of(benchmark: Benchmark) -> str:
    pins = [pin for listed in benchmark.files.values() for pin in listed]
    return digest([[public_name(pin.path) if is_url(pin.path) else pin.path, pin.sha256] for pin in pins])


def acceptance_of(ledger: Ledger, corpus: Ref, scan: Scan) -> Acceptance | None:
    wanted = scan.benchmark, scan.basis, scan.counts
    return latest(one for one in ledger.events(corpus, Acceptance) if (one.benchmark, one.basis, one.counts) == wanted)


def standing_of(ledger: Ledger, corpus: Subject, benchmark: Entity[Benchmark], released: bool) -> Standing:
    """A `released` subject keeps the scans that it was released on, so that an upgrade does not change its digest."""
    name = benchmark.ref.name
    every = [one for one in ledger.events(corpus.ref, Scan) if one.benchmark == name]
    scan = latest(one for one in every if one.basis.corpus_sha256 == corpus.sha256)
    if scan is None:
        lapse = "was scanned, but not as it is stamped" if every else "has not been scanned"
    elif scan.basis.layout != text_layout(corpus.layout):
        lapse = "was scanned with another row layout"
    elif (scan.basis.settings, scan.entries) != (settings_of(benchmark.config), entries_of(benchmark.config)):
        lapse = "was scanned before the benchmark's config changed"
    elif scan.basis.method != METHOD_VERSION and not released:
        lapse = "was scanned by another version of the method"
    else:
        return Standing(corpus.ref, name, scan, acceptance_of(ledger, corpus.ref, scan))
    return Standing(corpus.ref, name, lapse=lapse)


def standings(context: Context, ref: Ref, rules: Rules) -> list[Standing]:
    """For each of the subject's corpora, against each of the policy's benchmarks."""
    subject = context.resolver.bare(ref)
    corpora, released = map(context.resolver.bare, subject.corpora), subject.status == "released"
    return [
        standing_of(context.ledger, one, benchmark, released)
        for one in corpora
        for benchmark in rules.benchmarks.values()
    ]


def digested(found: Iterable[Standing]) -> dict[str, list[Scan | Acceptance]]:
    """What a release's digest covers of them. It is the same wherever the benchmark lies."""
    return {
        f"{one.corpus} {one.benchmark}": [
            evolve(undated(one.scan), entries=""),
            *([evolve(undated(one.acceptance), pairs=None)] if one.acceptance else []),
        ]
        for one in found
        if one.scan
    }


def with_scan_statements(context: Context, ref: Ref, rules: Rules, licenses: Mapping[str, License]) -> Subject:
    """The subject with all that its card must state, the contamination statement included."""
    return context.resolver.subject(ref, licenses, statements(ref, standings(context, ref, rules), rules.places))


def was_scanned(context: Context, ref: Ref) -> bool:
    return any(context.ledger.paths(one, Scan) for one in context.resolver.bare(ref).corpora)
