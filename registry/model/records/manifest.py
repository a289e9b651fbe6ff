"""What a stamp records."""

from collections.abc import Sequence
from typing import Any

from attrs import Factory, frozen

from registry.model.canonical import canonical, plain
from registry.model.configs import NO_SPLIT, Claim, Layout, Pin, Size
from registry.model.records.measures import Census, ClaimResult, FileMeasure, RowCounts, TracedSources
from registry.model.records.profiles import RowProfile


@frozen
class GitState:
    """HEAD at the stamp. With no commit, `reason` is git's own."""

    commit: str | None = None
    dirty: bool = False
    reason: str | None = None


@frozen
class Pinned:
    """A script, an artifact or a tokenizer. Where it is not measured, or has no commit, `reason` says why."""

    path: str
    sha256: str | None = None
    blob: str | None = None
    commit: str | None = None
    repo: str | None = None
    basis: str = "measured"
    dirty: bool = False
    reason: str | None = None

    def honours(self, pin: Pin) -> bool:
        """Whether this is the file that the pin names, with everything that the pin declares."""
        ids = [(pin.sha256, self.sha256), (pin.commit, self.commit), (pin.blob, self.blob)]
        agreed = all((found or "").startswith(declared or "") for declared, found in ids)
        return agreed and (pin.path, pin.repo) == (self.path, self.repo)


@frozen
class Link:
    """A parent, a run's corpus or its base, as it was at the stamp. `change` is the proof that outlives its files.

    `splits` has the identity of each split of a run's corpus. Not every stored stamp has it.
    """

    sha256: str | None = None
    layout: Layout | None = None
    change: RowCounts | None = None
    splits: dict[str, str] = Factory(dict)


@frozen
class ClaimProof:
    """`claim` is in its `plain` form. `sha256`, `layout` and `splits` are the other corpus's, as the proof saw it.

    `inputs` pins what the selectors took from outside the config. Version 0.1.0 recorded no `layout`.
    """

    claim: dict[str, Any]
    sha256: str
    result: ClaimResult
    layout: Layout | None = None
    splits: dict[str, Size] = Factory(dict)
    inputs: dict[str, str] = Factory(dict)

    def is_of(self, claim: Claim) -> bool:
        return canonical(self.claim) == canonical(plain(claim))


@frozen
class Manifest:
    """A long list of files is stored apart, under the hash in `file_list`, and `files` is then empty."""

    sha256: str | None = None
    size: Size = Size()
    splits: dict[str, Size] = Factory(dict)
    files: tuple[FileMeasure, ...] = ()
    file_list: str | None = None
    layout: Layout = Layout()
    census: Census | None = None
    profile: RowProfile | None = None
    tokenizer: Pinned | None = None
    code: tuple[Pinned, ...] = ()
    artifacts: dict[str, Pinned] = Factory(dict)
    links: dict[str, Link] = Factory(dict)
    claims: tuple[ClaimProof, ...] = ()
    trainer: dict[str, Any] | None = None
    git: GitState = GitState()
    traced: TracedSources | None = None


def size_of(files: Sequence[FileMeasure]) -> Size:
    """A total is given only where every file has that figure. Sidecars have no rows or tokens to add."""
    data = [file for file in files if not file.sidecar]

    def total(name: str, among: Sequence[FileMeasure]) -> int | None:
        figures = [getattr(file, name) for file in among]
        return None if not figures or None in figures else sum(figures)

    return Size(total("rows", data), total("bytes", files), len(files) or None, total("tokens", data))


def splits_of(files: Sequence[FileMeasure]) -> dict[str, Size]:
    names = dict.fromkeys(file.split for file in files if file.split != NO_SPLIT)
    return {name: size_of([file for file in files if file.split == name]) for name in names}
