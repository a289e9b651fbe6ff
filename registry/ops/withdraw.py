"""End a release."""

from attrs import frozen

from registry.context.command import Context, now
from registry.ledger.store import writing
from registry.model.errors import Refused, RegistryError
from registry.model.records.events import Release, Withdrawal


@frozen
class Withdrawn:
    subject: str
    reason: str
    record: str
    status: str = "withdrawn"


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
