"""Nothing that was withdrawn comes back unnoticed."""

from collections.abc import Iterator

from registry.checks.evidence import Evidence
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    """A run answers for its weights and for each of its corpora."""
    holders = [evidence.subject(ref) for ref in dict.fromkeys([subject.ref, *subject.corpora])]
    found = {one.id: one for holder in holders for one in _withdrawn_elsewhere(holder, subject, evidence)}
    examined = f"the records of {count(len(holders), 'subject')}"
    yield from found.values() or [Finding("pass", "its bytes were not withdrawn under another name", examined=examined)]


def _withdrawn_elsewhere(holder: Subject, subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    standing = [one for one in evidence.history.withdrawals(holder) if one.stands and one.subject != holder.ref]
    for other in dict.fromkeys(one.subject for one in standing):
        reasons = tuple(sorted(one.reason for one in standing if one.subject == other))
        id = f"withdrawn:{other.name}" if holder.ref == subject.ref else f"withdrawn:{other.name}:{holder.name}"
        message = f"{holder.name} holds the bytes of {other.name}, which was withdrawn"
        yield Finding("review", message, id, details=reasons)
