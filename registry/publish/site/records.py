"""What the site shows of each version, as gathered from the records."""

from collections import Counter
from typing import Any

from attrs import Factory, frozen

from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.lineage.differences import Diff
from registry.model.records.events import Release, Withdrawal
from registry.model.records.measures import FileMeasure
from registry.model.records.profiles import RowProfile
from registry.model.release.copies import PublishedCopy
from registry.model.release.gate import Approval
from registry.model.subject import Subject
from registry.publish.reports import wording


@frozen
class Checks:
    """The findings of `release` or, with none, of the checks that records can answer.

    `outdated` says that the workspace no longer has the release's digest. `void` counts the sign-offs that do not
    count: those on other content, and those whose signature does not verify.
    """

    findings: tuple[Finding, ...]
    approvals: tuple[Approval, ...]
    void: int
    release: Release | None = None
    outdated: bool = False
    not_run: tuple[str, ...] = ()

    @property
    def blocking(self) -> Counter[str]:
        return wording.blocking(self.findings)


@frozen
class VersionPage:
    """A corpus or a run. A part that could not be read is None, and `problems` says why.

    `with_duties` is the subject with its sources' duties. `epochs` are a run's, by corpus. `params` are redacted.
    """

    subject: Subject
    with_duties: Subject | None
    files: tuple[FileMeasure, ...] | None
    diff: Diff | None
    checks: Checks | None
    runs: tuple[Ref, ...]
    withdrawals: tuple[Withdrawal, ...]
    withdrawn_ancestors: tuple[Ref, ...]
    problems: tuple[str, ...]
    params: dict[str, Any]
    epochs: dict[str, float | None] = Factory(dict)
    copies: tuple[PublishedCopy, ...] = ()
    profile: RowProfile | None = None
