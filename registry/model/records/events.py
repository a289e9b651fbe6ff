"""Things that happened to a subject. Each is a file of its own, written once."""

from typing import Any, Literal

from msgspec import Struct

from registry.model.configs import Procedure
from registry.model.findings import Finding

Status = Literal["declared", "stamped", "released", "withdrawn"]


class Attestation(Struct, frozen=True):
    """One run of a policy's command. `sequence` orders the runs of one name without trusting a clock."""

    name: str
    sequence: int
    time: str
    bytes: str
    procedure: Procedure
    code: dict[str, str]
    exit_code: int


class Statement(Struct, frozen=True):
    """What a sign-off says, and the very thing that its signature covers. `read` holds the findings' keys."""

    subject: str
    digest: str
    name: str
    time: str
    read: tuple[str, ...] = ()
    records_only: bool = False


class Signoff(Struct, frozen=True):
    """`documents` and `parts` keep what was read, so that the next sign-off can show only what changed."""

    statement: Statement
    signature: str | None = None
    documents: dict[str, str] = {}
    parts: dict[str, str] = {}


class Release(Struct, frozen=True):
    """`content` is all that was digested. It is kept as plain JSON, so that it hashes the same in every version.

    `sequence` orders the workspace's releases within one second. `by_default` are the benchmarks that applied with no
    policy naming them. Version 0.1.0 recorded neither.
    """

    subject: str
    revision: int
    time: str
    digest: str
    content: dict[str, Any]
    findings: tuple[Finding, ...] = ()
    signoffs: tuple[Signoff, ...] = ()
    allowed_signers: str | None = None
    sequence: int = 0
    by_default: tuple[str, ...] = ()

    @property
    def sha256(self) -> str | None:
        stamped: str | None = self.content.get("manifest", {}).get("sha256")
        return stamped

    @property
    def policy(self) -> dict[str, Any]:
        """Its policies, added up."""
        return dict(self.content.get("policy", {}))

    @property
    def benchmarks(self) -> dict[str, dict[str, Any]]:
        """Each benchmark that it was scanned against, with the settings of the scan."""
        scans = (events[0] for events in self.content.get("scans", {}).values())
        return {scan["benchmark"]: scan["basis"]["settings"] for scan in scans}

    @property
    def checks(self) -> set[str]:
        return {finding.check for finding in self.findings}


class Withdrawal(Struct, frozen=True):
    reason: str
    time: str
    digests: tuple[str, ...]


class Publication(Struct, frozen=True):
    """A release that was copied to `destination` and compared there. A folder is named from the workspace.

    `sequence` orders the publications to one destination, of whatever subject, without trusting a clock. `beside` holds
    the digests of earlier releases whose files stayed there, because this one's card names them too. `whereabouts`
    tells a folder that is gone from one that a moved workspace no longer leads to. `found` are the places that had
    the release's bytes before any publication did, and so may be someone's own copy.
    """

    destination: str
    digest: str
    revision: int
    sequence: int
    time: str
    commit: str | None = None
    tag: str | None = None
    beside: tuple[str, ...] = ()
    whereabouts: str | None = None
    found: tuple[str, ...] = ()
