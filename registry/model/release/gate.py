"""The rule that decides a release: no fail, every unknown covered, every review read, enough keys."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from registry.model.canonical import digest
from registry.model.configs import Limitation
from registry.model.findings import Finding
from registry.model.records.events import Signoff
from registry.model.words import count, some

SIGNATURES = "signatures"


class Approval(NamedTuple):
    """A sign-off on this very digest. `fingerprint` is set only when its signature verified."""

    signoff: Signoff
    name: str
    fingerprint: str | None


def reading_key(finding: Finding) -> str:
    """A sign-off settles what was shown to the person. A doubt that arises later is not among that."""
    return digest([finding.id, finding.message, finding.details])


def settle(
    findings: Iterable[Finding], limitations: Mapping[str, Limitation], approvals: Sequence[Approval], signatures: int
) -> list[Finding]:
    """Where the policy asks for signatures, a bare name settles nothing."""
    readers = [one for one in approvals if one.fingerprint or not signatures]
    return [
        evolve(finding, covered_by=_cover(finding, limitations), read_by=_readers(finding, readers))
        for finding in findings
    ]


def _cover(finding: Finding, limitations: Mapping[str, Limitation]) -> str | None:
    if finding.status != "unknown" or not finding.coverable:
        return None
    return next((id for id, one in limitations.items() if {finding.check, finding.id} & set(one.covers)), None)


def _readers(finding: Finding, approvals: Sequence[Approval]) -> tuple[str, ...]:
    if finding.status != "review":
        return ()
    return tuple(sorted({one.name for one in approvals if reading_key(finding) in one.signoff.statement.read}))


def count_signatures(subject: str, approvals: Sequence[Approval], needed: int) -> Finding:
    keys = {one.fingerprint: one.name for one in approvals if one.fingerprint}
    enough = len(keys) >= needed
    return Finding(
        "pass" if enough else "review",
        f"{count(len(keys), 'distinct key')} signed this release, and the policy asks for {needed}"
        + (f": {some(sorted(keys.values()))}" if keys else ""),
        id=SIGNATURES,
        check=SIGNATURES,
        examined=count(len(approvals), "sign-off"),
        mend=None if enough else f"registry signoff {subject} --key ~/.ssh/id_ed25519",
    )


def passes(findings: Sequence[Finding]) -> bool:
    """Nothing passes without having been looked at."""
    return bool(findings) and not any(finding.blocks for finding in findings)
