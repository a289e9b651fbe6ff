"""What is published cannot be called back, so what has come to light since a release stops it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from registry.checks.runner import OF_THE_WORK_TREE
from registry.context.candidate import Candidate
from registry.context.command import Context
from registry.context.guards import refuse_hits_further_down
from registry.context.memory import memory_of
from registry.context.screening import quoted_unread
from registry.forms import summary
from registry.forms.training import Training
from registry.model.entity import Ref
from registry.model.errors import Refused, Unavailable
from registry.model.findings import Finding
from registry.model.records.events import Release
from registry.model.records.remembered import whereabouts
from registry.model.release.content import DERIVED_SECTIONS, described_anew
from registry.model.release.gate import is_new_doubt
from registry.model.subject import Subject
from registry.model.words import count
from registry.text.blocks import read_blocks

# These may be `unknown` only because other versions' files are elsewhere.
OF_OTHER_FILES = ("lineage", "corpora", "contamination", "takedowns")


def candidate_of_today(context: Context, ref: Ref) -> Candidate:
    """Make it before the files are verified, and its checks share that pass over them."""
    today = Candidate(context, ref)
    today.evidence.plan(today.required_checks)
    return today


def refuse_bad_news(today: Candidate, release: Release) -> None:
    context, ref = today.context, today.ref
    findings = today.report(today.findings(skip=OF_THE_WORK_TREE), signatures=False).findings
    for one in [
        *(one for one in findings if _is_news(one, release)),
        *_unscanned(findings),
        *_of_other_items(findings, today, release),
    ]:
        hint = f"`registry check {ref}` shows the mends. Release it again afterwards."
        raise Refused(f"{ref.name} is not published: {one.message}", one.file, one.line, hint)
    if today.rules.signatures > release.policy.get("signatures", 0):
        message = f"{ref.name} is not published: the policy now asks for {count(today.rules.signatures, 'signature')}"
        raise Refused(message, hint="Sign it off, and release it again.")
    rivals = [one for one in context.ledger.events(ref, Release) if one.revision == release.revision]
    if len({one.digest for one in rivals}) > 1 and today.digest != release.digest:
        message = f"{ref.name} is not published: two branches each released a revision {release.revision} of it"
        raise Refused(message, hint=f"Release what their merge gave: registry release {ref}")
    now, then = (one.get("config", {}) for one in (today.content, release.content))
    edited = [f"its config now has another `{key}`" for key in sorted({*now, *then}) if now.get(key) != then.get(key)]
    for lack in [*_left_out_of_card(today.subject, release), *edited, *_outdated_forms(today, release)]:
        message = f"{ref.name} is not published, since its released card does not answer for this: {lack}"
        raise Refused(message, hint=f"registry prepare {ref}, commit, and release it again.")
    for quote in quoted_unread(today.evidence.takedowns.standing, release).values():
        hint = "Commit it without those words, and release it again."
        raise Refused(f"{ref.name} is not published: {quote}", hint=hint)
    _refuse_uncleared_hits(today, release)
    for corpus in today.subject.corpora:
        refuse_hits_further_down(context, corpus, f"{ref.name} is not published")


def _refuse_uncleared_hits(today: Candidate, release: Release) -> None:
    """`check` leaves out a hit further up while a scan that may clear it is due. Nothing is published meanwhile."""
    due = {one.benchmark: one.corpus for one in today.evidence.benchmarks.recorded() if one.scan is None}
    for hit in memory_of(today.context).hits(today.ref) if due else ():
        name = hit.scan.benchmark
        if name in due and hit.scan.counts.blocking and not hit.acceptance and hit.scan.counts_against(release):
            message = f"{today.ref.name} is not published: {hit}{whereabouts(hit, today.ref)}"
            raise Refused(message, hint=f"registry scan {due[name]} benchmark={name}")


def _outdated_forms(today: Candidate, release: Release) -> Iterator[str]:
    """The `forms` check reads the work tree's documents, and the released ones are what is published."""
    if not (forms := today.rules.forms):
        return
    asked = {*release.policy.get("forms", ()), *release.policy.get("names", ())}  # Version 0.1.0 has only names.
    yield from (f"the policy now asks for {name}" for name in forms if name not in asked)
    evidence, documents = today.evidence, release.content.get("documents", {})
    released = {id: one.body for path, text in documents.items() for id, one in read_blocks(text, path).items()}
    for id, body in summary.blocks(
        Training(today.subject, evidence.subject, evidence.workspace.upstream), forms
    ).items():
        if released.get(id, body.strip()) != body.strip():
            yield f"the answers to {id.partition(' ')[0]} have changed"


def _is_news(finding: Finding, release: Release) -> bool:
    """An excuse or a sign-off that came after the release settles nothing, since the released card lacks it."""
    if (
        finding.status == "unknown"
        and finding.check in OF_OTHER_FILES
        and not finding.id.startswith("takedowns:address:")
    ):
        return False
    if finding.status in ("review", "unknown"):
        return is_new_doubt(release, finding)
    if finding.check == "contamination" and finding.id.endswith(":own-file"):
        return not any(one.status == finding.status and one.id == finding.id for one in release.findings)
    # The rows were just read, so a record of them that is out of date says nothing more.
    return finding.status == "fail" and not finding.id.endswith(":record")


def _of_other_items(findings: Sequence[Finding], today: Candidate, release: Release) -> Iterator[Finding]:
    """Doubts about a benchmark that has changed. As many hits as were signed off may be other ones."""
    scans = (events[0] for events in release.content.get("scans", {}).values())
    for name, sha256 in {scan["benchmark"]: scan["basis"]["benchmark_sha256"] for scan in scans}.items():
        doubts = [one for one in findings if one.status == "review" and f":{name}:" in one.id]
        for one in (one for one in doubts if one.check == "contamination" and name in today.rules.benchmarks):
            with suppress(Unavailable):  # That is a finding of its own.
                if today.evidence.benchmarks.sha256(name) != sha256:
                    yield one


def _unscanned(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Where a benchmark cannot be read, or neither a recorded scan nor the rows are here to hold against it."""
    unknown = {one.id: one for one in findings if one.check == "contamination" and one.status == "unknown"}
    absent = [id.removeprefix("contamination:rescan") for id in unknown if id.startswith("contamination:rescan")]
    endings = (":unreadable", *(f"{corpus}:record" for corpus in absent))
    return (one for id, one in unknown.items() if id.endswith(endings))


def _left_out_of_card(subject: Subject, release: Release) -> Iterator[str]:
    """What a card would owe today. An upgrade may word credits and scans otherwise, so those go by their facts."""
    content = release.content
    released = {one.get("state") or one["never"] for one in content.get("disclosures", {}).values()}
    for id, one in subject.disclosures.items():
        of_hits = id.startswith(("accepted-", "earlier-", "benchmark-file-"))
        if (one.state or one.never) not in released and (of_hits or one.section not in DERIVED_SECTIONS):
            yield one.state or f"never “{one.never}”"
    yield from (f"{name} now has another `{key}`" for name, key in described_anew(release, subject))
