"""End a release."""

from attrs import frozen

from registry.context.command import Context, now
from registry.context.drafts import with_lost_configs
from registry.context.reasons import require_reason
from registry.ledger.store import writing
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.records.events import Release, Withdrawal
from registry.model.release.copies import PublishedCopy


@frozen
class Withdrawn:
    """`copies` are what remains published of these bytes, under any name. A withdrawal removes none."""

    subject: str
    reason: str
    record: str
    status: str = "withdrawn"
    copies: tuple[PublishedCopy, ...] = ()


def withdraw(context: Context, subject: str, reason: str) -> Withdrawn:
    """It needs only the records, so that a broken config cannot keep a bad release standing."""
    released = [one for one in context.ledger.event_paths if context.ledger.paths(one, Release)]
    named = (one for one in released if subject in (one.name, str(one)))
    lost = [one for one in named if one.name not in context.catalog.names(one.kind)]
    ref = with_lost_configs(context, lost).find(subject)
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
        published = {one: context.ledger.copies(one) for one in released}
        same = (one for one, copies in published.items() if copies and (one == ref or _same_bytes(context, one, ref)))
        copies = tuple(copy for one in same for copy in published[one] if copy.remains)
    except RegistryError as error:
        message = f"{error.message}. {ref.name} is withdrawn, but where its copies are cannot be told"
        raise RegistryError(message, error.file, error.line, error.hint) from error
    return Withdrawn(str(ref), reason, record, copies=copies)


def _same_bytes(context: Context, one: Ref, other: Ref) -> bool:
    ours, theirs = ({release.sha256 for release in context.ledger.events(ref, Release)} for ref in (one, other))
    return bool(ours & theirs - {None})
