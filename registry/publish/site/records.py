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
from registry.model.records.upstream import Upstream
from registry.model.release.copies import PublishedCopy
from registry.model.release.signoffs import Signoffs
from registry.model.subject import Subject
from registry.publish.reports import wording

MOST_FILES = 50


@frozen
class Checks:
    """The findings of `release` or, with none, of the checks that records can answer.

    `outdated` says that the workspace no longer has the release's digest. `taken_down` are the messages of the
    takedowns that the release has failed since.
    """

    findings: tuple[Finding, ...]
    release: Release | None = None
    outdated: bool = False
    not_run: tuple[str, ...] = ()
    taken_down: tuple[str, ...] = ()

    @property
    def blocking(self) -> Counter[str]:
        return wording.blocking(self.findings)


@frozen
class VersionPage:
    """A corpus or a run. A part that could not be read is None, and `problems` says why.

    `with_duties` is the subject with its sources' duties. `epochs` are a run's, by corpus. `params` are redacted.
    `hashes` are all by which it can be found, each as its role and its digits.
    """

    subject: Subject
    with_duties: Subject | None
    files: tuple[FileMeasure, ...] | None
    diff: Diff | None
    checks: Checks | None
    signoffs: Signoffs | None
    ancestors: tuple[Ref, ...]
    hashes: tuple[tuple[str, str], ...]
    runs: tuple[Ref, ...]
    withdrawals: tuple[Withdrawal, ...]
    withdrawn_ancestors: tuple[Ref, ...]
    problems: tuple[str, ...]
    params: dict[str, Any]
    epochs: dict[str, float | None] = Factory(dict)
    copies: tuple[PublishedCopy, ...] = ()
    profile: RowProfile | None = None


@frozen
class SourcePage:
    """`holders` and `unproven` are what `impact` calls affected and unknown, each with its reason."""

    subject: Subject
    upstream: Upstream | None
    holders: dict[Ref, str]
    unproven: dict[Ref, str]
