"""What a change to the workspace amounts to, for the person who reviews it."""

from attrs import frozen

from registry.model.findings import Finding
from registry.model.lineage.differences import Diff


@frozen
class ReviewedSubject:
    """`state` is `new`, `changed` or `removed`. `diff` is from its former self or, if it is new, from its parent.

    `findings` are those that block, out of `checked`. `for_release` counts further ones that are left out, because
    the subject names no card and so is not on its way to a release.
    """

    subject: str
    state: str
    status: str | None = None
    former_status: str | None = None
    summary: str = ""
    diff: Diff | None = None
    findings: tuple[Finding, ...] = ()
    checked: int = 0
    for_release: int = 0


@frozen
class Review:
    """`gate` are the changed files that take effect only once merged. `lost` are the records that were removed.

    `complete` is false if something could not be read. `markdown` is the comment.
    """

    base: str
    commit: str
    records_only: bool
    subjects: tuple[ReviewedSubject, ...]
    gate: tuple[str, ...]
    lost: tuple[str, ...]
    notes: tuple[str, ...]
    ok: bool
    complete: bool
    markdown: str = ""
