"""What a stamp records."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from msgspec import Struct

from registry.model.canonical import canonical, plain
from registry.model.configs import NO_SPLIT, Claim, Layout, Pin, Share, Size
from registry.model.records.builds import BuildRecord
from registry.model.records.measures import Census, ClaimResult, FileMeasure, RowCounts, TracedSources
from registry.model.records.profiles import RowProfile
from registry.model.records.provenance import Provenance
from registry.model.records.structs import amended


class GitState(Struct, frozen=True):
    """HEAD at the stamp. With no commit, `reason` is git's own."""

    commit: str | None = None
    dirty: bool = False
    reason: str | None = None


class Pinned(Struct, frozen=True):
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


class Link(Struct, frozen=True):
    """A parent, a run's corpus or its base, as it was at the stamp. `change` is the proof that outlives its files.

    `splits` has the identity of each split of a run's corpus. Not every stored stamp has it.
    """

    sha256: str | None = None
    layout: Layout | None = None
    change: RowCounts | None = None
    splits: dict[str, str] = {}


class ClaimProof(Struct, frozen=True):
    """`claim` is in its `plain` form. `sha256`, `layout` and `splits` are the other corpus's, as the proof saw it.

    `inputs` pins what the selectors took from outside the config. Version 0.1.0 recorded no `layout`.
    Where a side is token shards, `decodings` has the digest of each side's `Decoding`.
    """

    claim: dict[str, Any]
    sha256: str
    result: ClaimResult
    layout: Layout | None = None
    splits: dict[str, Size] = {}
    inputs: dict[str, str] = {}
    decodings: tuple[str, ...] = ()

    def is_of(self, claim: Claim) -> bool:
        return canonical(self.claim) == canonical(plain(claim))


class Manifest(Struct, frozen=True):
    """A long list of files is stored apart, under the hash in `file_list`, and `files` is then empty.

    `trainer` is the config that a run was launched with, and `mix` has the weights that the launch handed to it.
    """

    sha256: str | None = None
    size: Size = Size()
    splits: dict[str, Size] = {}
    files: tuple[FileMeasure, ...] = ()
    file_list: str | None = None
    layout: Layout = Layout()
    census: Census | None = None
    profile: RowProfile | None = None
    tokenizer: Pinned | None = None
    code: tuple[Pinned, ...] = ()
    artifacts: dict[str, Pinned] = {}
    links: dict[str, Link] = {}
    claims: tuple[ClaimProof, ...] = ()
    trainer: dict[str, Any] | None = None
    git: GitState = GitState()
    build: BuildRecord | None = None
    traced: TracedSources | None = None
    provenance: Provenance | None = None
    mix: dict[str, Share] = {}

    @property
    def has_rows(self) -> bool:
        """Rows with fields, or the decoded documents of token shards."""
        return bool(self.census or (self.profile and self.profile.rows))


def superseded(old: Manifest, new: Manifest) -> Manifest | None:
    """What must outlive a stamp that is replaced: its files and their origins, unless the new one says all that.

    A run's last stamp before it had weights says what those weights were trained on, and a later launch does not
    change which one made them.
    """
    if old.sha256 is None:
        old = amended(old, sha256=new.sha256, files=new.files)
    origins = [set(one.provenance.origins if one.provenance else ()) for one in (old, new)]
    links = [{name: Link(link.sha256) for name, link in one.links.items() if link.sha256} for one in (old, new)]
    # A stamp with no provenance has only the values by which its rows name their sources.
    census = None if old.provenance or not old.census or not old.layout.source else Census(sources=old.census.sources)
    same = old.sha256 == new.sha256 and origins[0] <= origins[1] and links[0].items() <= links[1].items()
    launched_anew = old.trainer is not None and new.trainer is not None and old.trainer != new.trainer
    same &= not launched_anew
    if old.sha256 is None or (same and (census is None or old.layout.source == new.layout.source)):
        return None
    kept = Manifest(old.sha256, files=old.files, file_list=old.file_list, links=links[0], provenance=old.provenance)
    trainer = old.trainer if launched_anew else None
    return amended(kept, census=census, layout=Layout(source=old.layout.source), trainer=trainer)


def size_of(files: Sequence[FileMeasure]) -> Size:
    """A total is given only where every file has that figure. Sidecars have no rows or tokens to add."""
    data = [file for file in files if not file.sidecar]

    def total(name: str, among: Sequence[FileMeasure]) -> int | None:
        figures = list(map(attrgetter(name), among))
        return None if not figures or None in figures else sum(figures)

    return Size(total("rows", data), total("bytes", files), len(files) or None, total("tokens", data))


def splits_of(files: Sequence[FileMeasure]) -> dict[str, Size]:
    names = dict.fromkeys(file.split for file in files if file.split != NO_SPLIT)
    return {name: size_of([file for file in files if file.split == name]) for name in names}
