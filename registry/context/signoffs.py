"""The sign-offs that stand on a subject: on its release, and on its content as it is now."""

from registry.context.command import Context
from registry.ledger.approvals import approvals
from registry.model.entity import Ref
from registry.model.records.events import Signoff
from registry.model.release.gate import Approval
from registry.model.release.signoffs import Occasion, Signoffs, StandingSignoff


def signoffs_of(context: Context, ref: Ref) -> Signoffs:
    """A release's own are verified against the signers that it stored, and later ones against today's."""
    release = context.ledger.release(ref)
    stored = release.signoffs if release else ()
    known = {(one.statement, one.signature) for one in stored}
    later = [one for one in context.ledger.events(ref, Signoff) if (one.statement, one.signature) not in known]
    found: dict[Occasion, list[Approval]] = {}
    if release:
        found["in the release"] = approvals(stored, release.subject, release.digest, release.allowed_signers)
    if later:
        from registry.context.candidate import Candidate

        candidate = Candidate(context, ref, records_only=True)
        if release:
            found["after the release"] = approvals(later, str(ref), release.digest, candidate.allowed_signers)
        if not release or release.digest != candidate.digest:
            found["for the next release"] = approvals(later, str(ref), candidate.digest, candidate.allowed_signers)
    standing = tuple(
        StandingSignoff(name, fingerprint, signoff.statement.time, signoff.statement.records_only, occasion)
        for occasion, valid in found.items()
        for signoff, name, fingerprint in valid
    )
    return Signoffs(standing, len(stored) + len(later) - len(standing))
