"""Read every byte again, and check releases against their own records."""

from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from registry.checks import runner
from registry.checks.takedowns import lost_record
from registry.context.candidate import validators_of
from registry.context.command import RELEASABLE, SUBJECTS, Context
from registry.context.evidence.gathered import Gathered
from registry.ledger import takedowns
from registry.ledger.record import Damaged
from registry.ledger.store import Ledger, manifest_path
from registry.model.configs import KINDS
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.findings import CouldNotLook, Finding, Report
from registry.model.records.events import Release, Withdrawal
from registry.model.records.stamp_conflicts import departures
from registry.model.release.gate import passes
from registry.model.release.policy import combine
from registry.model.release.status import withdrawal_ids
from registry.model.words import count, some
from registry.ops.verify.release import against_itself, signers_text
from registry.ops.verify.source import against_config

# A run is stamped at its launch, and the workspace must verify while it trains.
WEIGHTS = ("bytes:files", "bytes:expect")
# A hash that the stamp recorded as declared, and weights that a run does not list, leave nothing to verify.
NEVER_MEASURED = ("bytes:artifact:", "bytes:weights")
# It stops a release and a launch. To `verify`, the files are as they should be.
RETIRED = "bytes:retired"


def verify(context: Context, subject: str | None, records_only: bool, signers: Path | None) -> Report:
    if subject is None:
        findings = list(_workspace(context, records_only, signers))
    elif context.is_source(subject):
        context, ref = context.at(subject, ("source",))
        findings, subject = against_config(context, ref), str(ref)
    else:
        context, ref = context.at(subject, RELEASABLE)
        findings = list(_subject(Gathered(context, ref, records_only, count=False), ref, signers))
        subject = str(ref)
    if signers and not any(finding.check == "release" for finding in findings):
        findings.append(Finding("fail", "there is no release, so those keys have signed nothing", check="release"))
    return Report(subject, passes(findings), tuple(findings), records_only)


def _workspace(context: Context, records_only: bool, signers: Path | None) -> Iterator[Finding]:
    ledger, catalog = context.ledger, context.catalog
    recorded = dict.fromkeys([*(ref for kind in SUBJECTS for ref in ledger.stamped(kind)), *ledger.event_paths])
    evidence = Gathered(context, Ref("", ""), records_only, count=False)
    declared = waiting = 0
    try:
        _ = context.licenses, takedowns.ever_made(ledger)
    except RegistryError as error:
        yield _finding(error)
    for ref in dict.fromkeys([*catalog.refs(*KINDS), *recorded]):
        try:
            if ref.name not in catalog.names(ref.kind):
                yield from _without_config(ledger, ref)
            elif ref.kind == "source" and ref in recorded:
                yield from against_config(context, ref)
            elif ref.kind == "policy":
                validators_of(combine([catalog.entity(ref)], catalog), context.snapshot)
            elif ref.kind not in RELEASABLE:
                catalog.entity(ref)
            elif ref in recorded:
                for one in _subject(evidence, ref, signers):
                    if one.status == "unknown" and one.id in WEIGHTS and evidence.subject(ref).sha256 is None:
                        waiting += 1
                    else:
                        yield evolve(one, message=f"{ref.name}: {one.message}")
            else:
                declared += bool(context.resolver.bare(ref))
        except RegistryError as error:
            yield _finding(error, f"{ref.name}: ")
    message = _in_all(sum(ref.kind in SUBJECTS for ref in recorded), declared, waiting)
    yield Finding("pass", message, examined=count(len(catalog.refs(*KINDS)), "config"), check="records")


def _without_config(ledger: Ledger, ref: Ref) -> Iterator[Finding]:
    """A draft that was retired needs none. Its records hold all the same."""
    manifest = ledger.manifest(ref) if ref.kind in RELEASABLE and not ledger.paths(ref, Release) else None
    mend = "Restore the config."
    if manifest and manifest.sha256:
        if takedowns.retirement(ledger, ref, manifest.sha256):
            return
        mend += f" To give the draft up, then run `registry retire {ref} --reason REASON`, and delete the config."
    yield Finding("fail", f"{ref} has records, and no config", mend=mend, check="records").at((manifest_path(ref), 1))


def _in_all(stamped: int, declared: int, waiting: int) -> str:
    parts = [count(stamped, "stamped subject")]
    if declared:
        parts.append(f"{declared:,} only declared, with nothing to verify")
    if waiting:
        parts.append(f"{count(waiting, 'run')} with no weights stamped yet")
    return "; ".join(parts)


def _finding(error: RegistryError, prefix: str = "") -> Finding:
    if not isinstance(error, Damaged):
        return CouldNotLook.because(error, "records", prefix)
    found = Finding("fail", f"{prefix}{error.file} {error.message}")
    return evolve(found, mend=error.hint, file=error.file, line=error.line, check="records")


def _subject(evidence: Gathered, ref: Ref, signers: Path | None) -> Iterator[Finding]:
    try:
        evidence.context.ledger.audit(ref)
        subject = evidence.context.resolver.bare(ref)
        findings = runner.run({"bytes": runner.built_in("bytes")}, subject, evidence)
        findings = [evolve(one, status="pass", mend=None) if one.id == RETIRED else one for one in findings]
        yield from (one for one in findings if not (one.status == "unknown" and one.id.startswith(NEVER_MEASURED)))
        yield from _releases(evidence.context, ref, signers)
        for id in evidence.takedowns.lost(subject):
            yield evolve(lost_record(id), check="records", id=f"records:takedown:{id}").at(subject.entity.at())
    except Damaged as error:
        yield _finding(error)


def _releases(context: Context, ref: Ref, signers: Path | None) -> Iterator[Finding]:
    ledger = context.ledger
    withdrawn = set(withdrawal_ids(ledger.events(ref, Withdrawal)))
    for path, release in zip(ledger.paths(ref, Release), ledger.events(ref, Release), strict=True):
        findings = list(against_itself(release, signers_text(signers)))
        findings += _against_manifest(ledger, ref, release)
        if not withdrawn >= set(release.content.get("withdrawals", ())):
            findings.append(Finding("fail", f"a withdrawal that revision {release.revision} followed is missing"))
        reasons = [one.reason for one in ledger.events(ref, Withdrawal) if release.digest in one.digests]
        findings[0] = evolve(findings[0], details=(*findings[0].details, *(f"withdrawn: {one}" for one in reasons)))
        documents = release.content.get("documents", {})
        edited = [name for name, text in documents.items() if context.snapshot.text(name) != text]
        if edited and release == ledger.release(ref):
            note = f"{some(edited)} in the work tree is not the released text, which the record holds"
            findings[0] = evolve(findings[0], details=(*findings[0].details, note))
        if release == ledger.release(ref) and (held := takedowns.recorded_in_words(ledger, ref)):
            note = f"it is still released, and holds {held}: registry withdraw {ref} --reason REASON"
            findings[0] = evolve(findings[0], details=(*findings[0].details, note))
        yield from (evolve(one, check="release", id="release").at((path, 1)) for one in findings)


def _against_manifest(ledger: Ledger, ref: Ref, release: Release) -> Iterator[Finding]:
    """A release of another stamp stays on record once it is withdrawn and the present stamp has been released."""
    manifest, restore = ledger.manifest(ref), f"Restore {manifest_path(ref)}"
    if manifest is None:
        yield Finding("fail", f"revision {release.revision} was released, and there is no manifest", mend=f"{restore}.")
    elif found := list(departures(release, manifest)):
        withdrawn = any(release.digest in one.digests for one in ledger.events(ref, Withdrawal))
        if not withdrawn or all(any(departures(one, manifest)) for one in ledger.events(ref, Release)):
            message = f"revision {release.revision} released another stamp than the manifest records: {some(found, 3)}"
            mend = f"{restore}, or keep it: `registry withdraw {ref} --reason REASON`, then `registry release {ref}`."
            yield Finding("fail", message, mend=mend)
