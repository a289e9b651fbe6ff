"""What is published cannot be called back, so what has come to light since a release stops it."""

from collections.abc import Iterator

from registry.context.as_released import from_records
from registry.context.candidate import Candidate
from registry.context.command import Context
from registry.context.memory import memory_of
from registry.ledger.scans import acceptance_of
from registry.model.entity import Ref
from registry.model.errors import Refused
from registry.model.findings import Finding
from registry.model.records.events import Release

# The checks that a later withdrawal, policy or edit of a source can turn. The records have their answers.
ON_RECORDS = ("provenance", "licenses", "sources", "lineage", "takedowns")
# Those that a later benchmark, limit or detector can turn. They read the rows again.
ON_ROWS = ("contamination", "secrets", "splits", "content", "corpora")


def candidate_of_today(context: Context, ref: Ref) -> Candidate:
    """Make it before the files are verified, and its checks share that pass over them."""
    today = Candidate(context, ref)
    today.evidence.plan(ON_ROWS)
    return today


def refuse_bad_news(today: Candidate, release: Release) -> None:
    context, ref = today.context, today.ref
    for candidate, checks in ((from_records(context, ref), ON_RECORDS), (today, ON_ROWS)):
        findings = candidate.report(candidate.findings(only=checks), signatures=False).findings
        for one in (one for one in findings if _is_news(one, release)):
            hint = f"`registry check {ref}` shows the mends. Release it again afterwards."
            raise Refused(f"{ref.name} is not published: {one.message}", one.file, one.line, hint)
    for sentence in _unsaid_hits(today, release):
        message = f"{ref.name} is not published, since its released card does not say this: {sentence}"
        raise Refused(message, hint=f"registry prepare {ref}, commit, and release it again.")
    for corpus in today.subject.corpora:
        _refuse_hits_further_down(context, ref, corpus)


def _is_news(finding: Finding, release: Release) -> bool:
    """An excuse or a sign-off that came after the release settles nothing, since the released card lacks it."""
    # These are `unknown` for what a config says, and not for lack of the data.
    of_terms = finding.check == "licenses" and finding.status == "unknown"
    if finding.status == "review" or of_terms:
        return not any(one.status == finding.status and one.id == finding.id for one in release.findings)
    # The rows were just read, so a record of them that is missing or out of date says nothing more.
    failed = finding.status == "fail" and not finding.id.endswith(":record")
    return failed or (finding.check == "contamination" and finding.id.endswith(":unreadable"))


def _unsaid_hits(today: Candidate, release: Release) -> Iterator[str]:
    """What the card owes to hits that pass, and did not say at the release."""
    released = {one.get("state") for one in release.content.get("disclosures", {}).values()}
    for id, one in today.subject.disclosures.items():
        of_hits = one.section == "contamination" and id.startswith(("accepted-", "earlier-", "benchmark-file-"))
        if of_hits and one.state and one.state not in released:
            yield one.state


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
