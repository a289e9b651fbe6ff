"""Run every check on the bytes, and freeze what passed. There is no force and no skip."""

from attrs import evolve, frozen

from registry.ledger.store import event_path, writing
from registry.model.errors import Refused, RegistryError
from registry.model.events import Release, Withdrawal
from registry.model.findings import Blocked, Finding
from registry.ops.check import Candidate
from registry.ops.context import Context, now
from registry.ops.readings import Readings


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


@frozen
class Withdrawn:
    subject: str
    reason: str
    record: str
    status: str = "withdrawn"


def release(context: Context, subject: str, trust: str | None = None) -> Released:
    """`context` has no cache."""
    ref = context.find(subject)
    candidate = Candidate(context, ref, trust=trust)
    report = candidate.report(candidate.findings())
    if not report.ok:
        raise Blocked(f"{ref.name} is not released", report)
    if candidate.validators and candidate.evidence.stamped_files(candidate.subject):
        # Validators read the files after these were hashed, and may have written to them.
        Readings(context, count=False).current(candidate.subject)
    with writing(context.root) as writer:
        if Candidate(context.over(writer.snapshot), ref, trust=trust).digest != candidate.digest:
            raise Refused(f"{ref.name} is not released: the workspace changed while it was being checked")
        made = writer.release(ref)
        written = made is None or made.digest != candidate.digest
        if made is None or written:
            revision = 1 + max((one.revision for one in writer.events(ref, Release)), default=0)
            signoffs = tuple(evolve(one.signoff, documents={}, parts={}) for one in candidate.approvals)
            signers = candidate.allowed_signers if any(one.fingerprint for one in candidate.approvals) else None
            made = Release(
                str(ref), revision, now(), candidate.digest, candidate.content, report.findings, signoffs, signers
            )
            writer.add(ref, made)
    return Released(str(ref), made.sha256, made.revision, made.digest, event_path(ref, made), written, report.findings)


def withdraw(context: Context, subject: str, reason: str) -> Withdrawn:
    """It needs only the records, so that a broken config cannot keep a bad release standing."""
    ref = context.find(subject)
    if not reason.strip():
        raise RegistryError("a withdrawal needs a reason")
    if not context.ledger.paths(ref, Release):
        raise Refused(f"{ref.name} was never released, so there is nothing to withdraw")
    with writing(context.root) as writer:
        covered = {digest for one in writer.events(ref, Withdrawal) for digest in one.digests}
        digests = tuple(sorted({one.digest for one in writer.events(ref, Release)} - covered))
        if not digests:
            raise Refused(f"{ref.name} is already withdrawn")
        return Withdrawn(str(ref), reason, writer.add(ref, Withdrawal(reason, now(), digests)))
