"""Record that a version's files are deleted on purpose."""

from attrs import frozen

from registry.context.command import Context, now
from registry.context.reasons import require_reason
from registry.ledger.store import writing
from registry.ledger.takedowns import paths_in_use, retirement
from registry.model.errors import Refused
from registry.model.records.takedowns import Retirement


@frozen
class Retired:
    """`left` are its files that are still here, and that no other version lists. `released` says that it still is."""

    subject: str
    reason: str
    record: str
    left: tuple[str, ...]
    released: bool


def retire(context: Context, text: str, reason: str) -> Retired:
    """It deletes nothing itself."""
    subject = context.resolver.bare(ref := context.find(text))
    require_reason(context.ledger, reason, "retirement")
    if not (subject.sha256 and context.files.stamped(subject)):
        raise Refused(f"{ref.name} has no stamped files, so `verify` misses none")
    left = {file.path for file in context.files.listing(subject).files} - paths_in_use(context.ledger, ref)
    with writing(context.root) as writer:
        if retirement(writer, ref, subject.sha256):
            raise Refused(f"{ref.name} is already retired")
        record = writer.add(ref, Retirement(subject.sha256, reason, now()))
    return Retired(str(ref), reason, record, tuple(sorted(left)), subject.status == "released")
