"""What a check saw."""

from typing import Literal

from attrs import evolve, frozen

from registry.model.errors import Refused, RegistryError

FindingStatus = Literal["pass", "fail", "unknown", "review"]


@frozen
class Finding:
    """A check gives the status, the message and what it can of the rest. The runner fills in `check`.

    `id` is stable, for a limitation's `covers` and `excuses`. `examined` says how much was looked at, and `mend` is the
    command or the YAML that puts it right, with one way to a line. `excusable` marks a failure that is a team's to
    decide, and `alias` is a second id by which an excuse may name it. `covered_by`, `excused_by` and `read_by` are set
    by the gate alone. With `quotes_data`, the `details` show rows or items, and are there only where data is read.
    """

    status: FindingStatus
    message: str
    id: str = ""
    examined: str | None = None
    mend: str | None = None
    details: tuple[str, ...] = ()
    file: str | None = None
    line: int | None = None
    coverable: bool = True
    check: str = ""
    covered_by: str | None = None
    read_by: tuple[str, ...] = ()
    excusable: bool = False
    alias: str | None = None
    excused_by: str | None = None
    quotes_data: bool = False

    def as_recorded(self) -> "Finding":
        """What a release stores and a sign-off covers."""
        return evolve(self, details=()) if self.quotes_data else self

    def at(self, place: tuple[str, int | None]) -> "Finding":
        return evolve(self, file=place[0], line=place[1])

    @property
    def blocks(self) -> bool:
        settled = {"pass": True, "unknown": self.covered_by is not None, "review": bool(self.read_by)}
        return not settled.get(self.status, False)

    @property
    def always_shown(self) -> bool:
        """A dropped disclosure passes, but a short report must not hide it among the other passes."""
        return self.id.startswith("disclosures:dropped:")


class CouldNotLook(Finding):
    """An error that kept a subject from being checked at all, reported among the findings."""

    @classmethod
    def because(cls, error: RegistryError, check: str, prefix: str = "") -> "CouldNotLook":
        message, mend = f"{prefix}could not look: {error.message}", error.hint and " ".join(error.hint.split())
        return cls("unknown", message, mend=mend, file=error.file, line=error.line, check=check)


class RowsUnread(Finding):
    """The one `unknown` that the checks of rows' content share, for files that they cannot read."""


@frozen
class Report:
    """All the findings of `check` or `verify`. `ok` holds when none of them blocks."""

    subject: str | None
    ok: bool
    findings: tuple[Finding, ...]
    records_only: bool = False
    digest: str | None = None
    policies: tuple[str, ...] | None = None

    @property
    def complete(self) -> bool:
        """Whether every subject could be checked. If not, the answer is "could not look" rather than "no"."""
        return not any(isinstance(finding, CouldNotLook) for finding in self.findings)


class Blocked(Refused):
    """The gate said no. `report` has every finding."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report
