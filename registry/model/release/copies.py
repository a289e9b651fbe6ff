"""Where a subject's releases went, and whether a later publication has taken their place."""

from collections.abc import Sequence

from attrs import frozen

from registry.model.entity import Ref
from registry.model.records.events import Publication, Release
from registry.model.records.url_names import is_url


@frozen
class PublishedCopy:
    """One release at one destination.

    `followed_by` is what was published there last, if that is another release. The files are then gone from the
    destination's top, unless they were `kept` beside its own. On the Hub they stay at `commit` in either case.
    """

    destination: str
    revision: int
    digest: str
    time: str
    commit: str | None
    tag: str | None
    followed_by: str | None
    kept: bool
    whereabouts: str | None = None

    def is_of(self, release: Release) -> bool:
        """Two revisions have one digest where only a sign-off parts them."""
        return (release.digest, release.revision) == (self.digest, self.revision)

    @property
    def remains(self) -> bool:
        return self.followed_by is None or self.kept or self.commit is not None

    @property
    def public_destination(self) -> str:
        """The way to a folder may pass through a home folder, so strangers are shown only its name."""
        return self.destination if is_url(self.destination) else f"the folder {self.destination.rpartition('/')[2]}"

    @property
    def in_words(self) -> str:
        parts = [f"revision {self.revision}", f"on {self.time[:10]}"]
        if self.commit:
            parts.append(f"tag {self.tag}, commit {self.commit[:12]}")
        if self.followed_by:
            parts.append(
                f"{'now beside' if self.kept else 'followed by' if self.commit else 'replaced by'} {self.followed_by}"
            )
        return ", ".join(parts)


def published_copies(ref: Ref, publications: Sequence[tuple[Ref, Publication]]) -> tuple[PublishedCopy, ...]:
    """`publications` are those of all subjects, in order."""
    last = {one.destination: (owner, one) for owner, one in publications}
    own = {(one.destination, one.digest, one.revision, one.tag): one for owner, one in publications if owner == ref}
    copies = []
    for one in own.values():
        owner, newest = last[one.destination]
        follower = f"revision {newest.revision}" if owner == ref else owner.name
        followed_by = None if (newest.digest, newest.revision) == (one.digest, one.revision) else follower
        kept = one.digest in newest.beside
        copies.append(
            PublishedCopy(
                one.destination,
                one.revision,
                one.digest,
                one.time,
                one.commit,
                one.tag,
                followed_by,
                kept,
                one.whereabouts,
            )
        )
    return tuple(sorted(copies, key=lambda copy: (copy.destination, copy.revision)))
