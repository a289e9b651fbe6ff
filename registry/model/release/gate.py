"""The rule that decides a release: no fail, every unknown covered, every review read, enough keys.

A limitation can cover an unknown, which then stops blocking, or excuse a failure, which then needs a sign-off.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from registry.model.canonical import digest
from registry.model.configs import Limitation
from registry.model.errors import did_you_mean
from registry.model.findings import Finding
from registry.model.records.events import Release, Signoff
from registry.model.words import count, some

SIGNATURES = "signatures"
EXCUSES = "excuses"
_FIGURE_OR_NAME = re.compile(r"\b[\w-]*[\dA-Z][\w-]*")


class Approval(NamedTuple):
    """A sign-off on this very digest. `fingerprint` is set only when its signature verified."""

    signoff: Signoff
    name: str
    fingerprint: str | None


def reading_key(finding: Finding) -> str:
    """What a sign-off records of a finding that it settles. A finding that says anything else needs a new one."""
    return digest([finding.id, finding.message, finding.as_recorded().details])


def read_at(release: Release, finding: Finding) -> Finding | None:
    """The `review` of a release that a finding of today repeats.

    An upgrade may word it otherwise, so only its figures, proper names and details count. In a release by version
    0.1.0, only its id does.
    """

    def facts(one: Finding) -> tuple[list[str], tuple[str, ...]]:
        return sorted(_FIGURE_OR_NAME.findall(one.message)), one.as_recorded().details

    read = (one for one in release.findings if one.status == finding.status == "review" and one.id == finding.id)
    return next((one for one in read if not release.sequence or facts(one) == facts(finding)), None)


def is_new_doubt(release: Release, finding: Finding) -> bool:
    """Whether it is a `review` or an `unknown` that the release did not have."""
    if finding.status == "unknown":
        return not any((one.status, one.id) == ("unknown", finding.id) for one in release.findings)
    return finding.status == "review" and read_at(release, finding) is None


def settle(
    findings: Iterable[Finding], limitations: Mapping[str, Limitation], approvals: Sequence[Approval], signatures: int
) -> list[Finding]:
    """The findings, each with the limitation or the readers that settle it. Stored findings are settled afresh.

    Where the policy asks for `signatures`, a sign-off with no key settles nothing.
    """
    readers = [one for one in approvals if one.fingerprint or not signatures]
    return [
        evolve(finding, covered_by=_cover(finding, limitations), read_by=_readers(finding, readers))
        for finding in (_excused(one, limitations) for one in findings)
    ]


def _excused(finding: Finding, limitations: Mapping[str, Limitation]) -> Finding:
    """A failure that a limitation may and does excuse becomes `review`."""
    failed = finding.status == "fail" or (finding.status == "review" and finding.excused_by is not None)
    if not failed:
        return evolve(finding, excused_by=None)
    excuse = excuse_naming(finding, limitations) if finding.excusable else None
    return evolve(finding, status="fail" if excuse is None else "review", excused_by=excuse)


def _ids(finding: Finding) -> set[str]:
    return {finding.id, finding.alias or finding.id}


def excuse_naming(finding: Finding, limitations: Mapping[str, Limitation]) -> str | None:
    """The id of the limitation whose `excuses` name the finding, whether or not it can be excused."""
    return next((id for id, one in limitations.items() if _ids(finding) & set(one.excuses)), None)


def idle_excuses(
    findings: Sequence[Finding], limitations: Mapping[str, Limitation], unchecked: Collection[str]
) -> Finding | None:
    """Lists the excuses that name no objection, leaving out those for `unchecked` checks. They block nothing."""
    objections = {id for one in findings if one.status != "pass" for id in _ids(one)}
    excusable = [one.id for one in findings if one.excusable and one.status == "fail"]
    idle = [
        f"the limitation {id} excuses nothing with `{named}`: no failure has that id. "
        + (did_you_mean(named, excusable) or (f"It could name {some(excusable)}." if excusable else "Take it out."))
        for id, limitation in limitations.items()
        for named in limitation.excuses
        if named not in objections and named.partition(":")[0] not in unchecked
    ]
    message = f"{count(len(idle), 'excuse matches', 'excuses match')} nothing"
    return Finding("pass", message, EXCUSES, "its config", details=tuple(idle), check=EXCUSES) if idle else None


def _cover(finding: Finding, limitations: Mapping[str, Limitation]) -> str | None:
    if finding.status != "unknown" or not finding.coverable:
        return None
    return next((id for id, one in limitations.items() if {finding.check, finding.id} & set(one.covers)), None)


def _readers(finding: Finding, approvals: Sequence[Approval]) -> tuple[str, ...]:
    if finding.status != "review":
        return ()
    return tuple(sorted({one.name for one in approvals if reading_key(finding) in one.signoff.statement.read}))


def signoff_command(subject: str, with_key: bool) -> str:
    return f"registry signoff {subject}" + (" --key ~/.ssh/id_ed25519" if with_key else "")


def has_read_all(approval: Approval, findings: Iterable[Finding]) -> bool:
    """Whether no doubt has arisen since. One who signed without the data could not be shown every finding."""
    statement = approval.signoff.statement
    doubts = (one for one in findings if one.status == "review")
    return statement.records_only or all(reading_key(one) in statement.read for one in doubts)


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
        mend=None if enough else signoff_command(subject, with_key=True),
    )


def passes(findings: Sequence[Finding]) -> bool:
    """Whether no finding blocks. With no finding at all nothing was checked, which is no pass."""
    return bool(findings) and not any(finding.blocks for finding in findings)
