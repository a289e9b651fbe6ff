"""Which stored sign-offs count for a digest."""

from collections.abc import Iterable

from registry.model.canonical import canonical, plain
from registry.model.errors import Refused
from registry.model.records.events import Signoff, Statement
from registry.model.release.gate import Approval


def payload(statement: Statement) -> bytes:
    """The bytes that are signed."""
    return canonical(plain(statement))


def approvals(signoffs: Iterable[Signoff], subject: str, digest: str, allowed_signers: str | None) -> list[Approval]:
    """The sign-offs on this digest. One whose signature does not verify counts for nothing, not even as a name."""
    found = []
    for signoff in signoffs:
        statement = signoff.statement
        if (statement.subject, statement.digest) != (subject, digest):
            continue
        if signoff.signature is None:
            found.append(Approval(signoff, statement.name, None))
        elif allowed_signers:
            from registry.ledger.signatures import verify

            try:
                signer = verify(payload(statement), signoff.signature, allowed_signers, statement.time)
            except Refused:
                continue
            found.append(Approval(signoff, signer.principal, signer.fingerprint))
    return found
