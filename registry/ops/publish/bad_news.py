"""What is published cannot be called back, so what has come to light since a release stops it."""

from registry.context.as_released import from_records
from registry.context.command import Context
from registry.context.memory import memory_of
from registry.ledger.scans import acceptance_of
from registry.model.entity import Ref
from registry.model.errors import Refused
from registry.model.records.events import Release

# The checks that a later scan, withdrawal, policy or edit of a source can turn.
LEARNT_LATER = ("contamination", "provenance", "licenses", "sources", "lineage", "takedowns")
WITHDRAWALS = ("lineage:withdrawn:", "takedowns:withdrawn:")


def refuse_bad_news(context: Context, ref: Ref, release: Release) -> None:
    candidate = from_records(context, ref)
    findings = candidate.report(candidate.findings(only=LEARNT_LATER), signatures=False).findings
    hits = (one for one in memory_of(context).hits(ref) if one.scan.counts.blocking and one.acceptance is None)
    # A hit further up waits for a scan of the subject, which may or may not clear it.
    awaited = [f"contamination:{one.scan.benchmark}:" for one in hits if one.scan.counts_against(release)]
    for one in findings:
        if one.status == "fail" or (one.blocks and one.id.startswith((*WITHDRAWALS, *awaited))):
            hint = f"`registry check {ref} --records-only` shows the mends. Release it again afterwards."
            raise Refused(f"{ref.name} is not published: {one.message}", one.file, one.line, hint)
    for corpus in candidate.subject.corpora:
        _refuse_hits_further_down(context, ref, corpus)


def _refuse_hits_further_down(context: Context, ref: Ref, corpus: Ref) -> None:
    """A hit in a version that holds this corpus's rows may be in one of them, unless a scan has shown otherwise."""
    memory, own = memory_of(context), memory_of(context).graph.of(corpus)
    scans = [scan for _, scan in memory.graph.index.scans_on(own.sha256)]
    scanned = {name for scan in scans for name in (scan.benchmark, scan.basis.benchmark_sha256)}
    benchmarks = context.catalog.names("benchmark")
    for version, hit in memory.standing_hits():
        unsought = hit.benchmark in benchmarks and scanned.isdisjoint([hit.benchmark, hit.basis.benchmark_sha256])
        stands = hit.counts.blocking and not acceptance_of(context.ledger, version, hit)
        if unsought and stands and own in memory.graph.at(version, hit.basis.corpus_sha256).upstream():
            news = f"{version.name} has hits against {hit.benchmark}, and may have those rows from {corpus.name}"
            hint = f"Show that it does not: registry scan {corpus} benchmark={hit.benchmark}"
            raise Refused(f"{ref.name} is not published: {news}", hint=hint)
