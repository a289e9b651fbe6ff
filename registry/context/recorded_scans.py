"""Which recorded scans and acceptances stand. This reads no data, so a card and a digest can rest on it."""

from collections.abc import Iterable, Mapping, Sequence

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.ledger.scans import acceptance_of, latest, undated
from registry.ledger.store import Ledger
from registry.model.canonical import digest
from registry.model.configs import Benchmark, License
from registry.model.entity import Entity, Ref
from registry.model.records.events import Release
from registry.model.records.overlap import METHOD_VERSION, settings_of, text_layout
from registry.model.records.remembered import RememberedHit, hit_statements
from registry.model.records.scans import Acceptance, Scan, Standing, answers, statements
from registry.model.records.structs import amended
from registry.model.records.url_names import unsigned_query
from registry.model.release.policy import Rules
from registry.model.subject import Subject
from registry.storage.remote import is_url, public_name


def entries_of(benchmark: Benchmark) -> str:
    pins = [pin for listed in benchmark.files.values() for pin in listed]
    return digest([[public_name(pin.path) if is_url(pin.path) else pin.path, pin.sha256] for pin in pins])


def queries_of(benchmark: Benchmark) -> str:
    """Without a signature or a credential, which change while the file stays the same. Empty if there is none."""
    urls = [pin.path for listed in benchmark.files.values() for pin in listed if is_url(pin.path) and "?" in pin.path]
    if not urls:
        return ""
    from registry.text.secrets import is_secret

    queries = [sorted(pair for pair in unsigned_query(url) if not is_secret(*pair)) for url in urls]
    return digest(queries) if any(queries) else ""


def standing_of(ledger: Ledger, corpus: Subject, benchmark: Entity[Benchmark], released: bool) -> Standing:
    """A `released` subject keeps the scans that it was released on, so that an upgrade does not change its digest."""
    name = benchmark.ref.name
    every = [one for one in ledger.events(corpus.ref, Scan) if one.benchmark == name]
    scan = latest(one for one in every if one.basis.corpus_sha256 == corpus.sha256)
    if scan is None:
        lapse = "was scanned, but not as it is stamped" if every else "has not been scanned"
    elif scan.basis.layout != text_layout(corpus.layout):
        lapse = "was scanned with another row layout"
    elif not corpus.is_decoded_as(scan.basis.decoding):
        lapse = "was scanned with a tokenizer or markers other than those of its stamp and config"
    elif (scan.basis.settings, scan.entries) != (settings_of(benchmark.config), entries_of(benchmark.config)):
        lapse = "was scanned before the benchmark's config changed"
    elif scan.benchmark_files and scan.queries != queries_of(benchmark.config):
        lapse = "was scanned before the benchmark's URL changed"
    elif scan.basis.method != METHOD_VERSION and not released:
        lapse = "was scanned by another version of the method"
    else:
        return Standing(corpus.ref, name, scan, acceptance_of(ledger, corpus.ref, scan))
    return Standing(corpus.ref, name, lapse=lapse)


def standings(context: Context, ref: Ref, rules: Rules) -> list[Standing]:
    """For each of the subject's corpora, against each benchmark that applies."""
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
            amended(undated(one.scan), entries="", benchmark_files=(), queries="", hit_texts=None, seeks=()),
            *([amended(undated(one.acceptance), pairs=None)] if one.acceptance else []),
        ]
        for one in found
        if one.scan
    }


def earlier_hits(
    context: Context, ref: Ref, current: Sequence[Standing], release: Release | None
) -> list[RememberedHit]:
    """The recorded hits that bear on the subject, and that none of the `current` scans stands for.

    While a benchmark still waits for a scan, which may well clear its hits, they are left out.
    """
    waiting = {one.benchmark for one in current if one.scan is None}
    scans = [one.scan for one in current if one.scan]
    return [
        hit
        for hit in memory_of(context).hits(ref)
        if hit.scan.benchmark not in waiting and hit.scan.counts_against(release)
        if not any(
            scan.basis.corpus_sha256 == hit.scan.basis.corpus_sha256 and answers(scan, hit.scan, True) for scan in scans
        )
    ]


def with_scan_statements(
    context: Context, ref: Ref, rules: Rules, licenses: Mapping[str, License], release: Release | None = None
) -> Subject:
    """The subject with all that its card must state, the contamination statement included."""
    current = standings(context, ref, rules)
    earlier = hit_statements(ref, context.catalog.entity(ref).at(), earlier_hits(context, ref, current, release))
    return context.resolver.subject(ref, licenses, statements(ref, current, rules.places), earlier)
