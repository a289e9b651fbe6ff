"""Run every check on the bytes, and freeze what passed. There is no force and no skip."""

from attrs import frozen

from registry.context.candidate import Candidate
from registry.context.command import Context, now
from registry.ledger.store import event_path, writing
from registry.model.errors import Refused
from registry.model.findings import Blocked, Finding
from registry.model.records.events import Release
from registry.model.records.structs import amended
from registry.model.release.gate import is_new_doubt


@frozen
class Released:
    """`written` is false when this very release already stood."""

    subject: str
    sha256: str | None
    revision: int
    digest: str
    record: str
    written: bool
    findings: tuple[Finding, ...]
    ok: bool = True
    status: str = "released"


def release(context: Context, subject: str, trust: str | None = None) -> Released:
    """`context` has no cache."""
    ref = context.find(subject)
    candidate = Candidate(context, ref, trust=trust)
    report = candidate.report(candidate.findings())
    if not report.ok:
        raise Blocked(f"{ref.name} is not released", report)
    if candidate.validators and candidate.evidence.files.stamped(candidate.subject):
        # Validators read the files after these were hashed, and may have written to them.
        context.over(context.snapshot).files.verified(candidate.subject)
    with writing(context.root) as writer:
        again = Candidate(context.over(writer.snapshot), ref, trust=trust)
        if (
            again.digest != candidate.digest
            or again.evidence.takedowns.standing != candidate.evidence.takedowns.standing
        ):
            raise Refused(f"{ref.name} is not released: the workspace changed while it was being checked")
        made = writer.release(ref)
        # A doubt that arose since, and is now settled, goes on record though the content is the same.
        written = (
            made is None or made.digest != candidate.digest or any(is_new_doubt(made, one) for one in report.findings)
        )
        if made is None or written:
            revision = 1 + max((one.revision for one in writer.events(ref, Release)), default=0)
            signoffs = tuple(amended(one.signoff, documents={}, parts={}) for one in candidate.approvals)
            signers = candidate.allowed_signers if any(one.fingerprint for one in candidate.approvals) else None
            findings = tuple(one.as_recorded() for one in report.findings)
            made = Release(str(ref), revision, now(), candidate.digest, candidate.content, findings, signoffs, signers)
            sequence = 1 + sum(len(writer.paths(one, Release)) for one in writer.event_paths)
            made = amended(made, sequence=sequence, by_default=candidate.rules.by_default)
            writer.add(ref, made)
    return Released(str(ref), made.sha256, made.revision, made.digest, event_path(ref, made), written, report.findings)
