"""End a release."""

from attrs import frozen

from registry.context.command import Context, now
from registry.context.reasons import require_reason
from registry.ledger.store import writing
from registry.model.errors import Refused, RegistryError
from registry.model.records.events import Release, Withdrawal
from registry.model.release.copies import PublishedCopy


@frozen
class Withdrawn:
    """`copies` are those that `publish` made and that are still there. A withdrawal removes none."""

    subject: str
    reason: str
    record: str
    status: str = "withdrawn"
    copies: tuple[PublishedCopy, ...] = ()


def withdraw(context: Context, subject: str, reason: str) -> Withdrawn:
    """It needs only the records, so that a broken config cannot keep a bad release standing."""
    ref = context.find(subject)
    require_reason(context.ledger, reason, "withdrawal")
    if not context.ledger.paths(ref, Release):
        raise Refused(f"{ref.name} was never released, so there is nothing to withdraw")
    with writing(context.root) as writer:
        covered = {digest for one in writer.events(ref, Withdrawal) for digest in one.digests}
        digests = tuple(sorted({one.digest for one in writer.events(ref, Release)} - covered))
        if not digests:
            raise Refused(f"{ref.name} is already withdrawn")
        record = writer.add(ref, Withdrawal(reason, now(), digests))
    try:
        copies = tuple(copy for copy in context.ledger.copies(ref) if copy.remains)
    except RegistryError as error:
        message = f"{error.message}. {ref.name} is withdrawn, but where its copies are cannot be told"
        raise RegistryError(message, error.file, error.line, error.hint) from error
    return Withdrawn(str(ref), reason, record, copies=copies)
