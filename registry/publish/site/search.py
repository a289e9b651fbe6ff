"""What the front page's filter searches, beside the table's own text. A version is known by its row's number."""

from collections.abc import Mapping, Sequence

from registry.model.entity import Ref
from registry.publish.site.records import MOST_FILES, VersionPage
from registry.publish.site.text import prose, public


def words_of(version: VersionPage) -> str:
    """The names that its page prints. Each is made public apart, so that a hidden path swallows no other."""
    subject, config = version.subject, version.subject.releasable
    pins = subject.manifest or config
    paths = [one.path for group in ((version.files or ())[:MOST_FILES], pins.code) for one in group]
    names = [subject.name, *config.labels, config.publish.title, *paths, *(pin.path for pin in pins.artifacts.values())]
    names += [copy.public_destination for copy in version.copies]
    return " ".join([*map(public, filter(None, names)), prose(config.description or "")])


def hash_groups(versions: Sequence[VersionPage], rows: Mapping[Ref, int]) -> dict[tuple[str, str], list[str]]:
    """The hashes by their role and the rows that have them. A file that versions share is listed once."""
    holders: dict[tuple[str, str], list[str]] = {}
    for version in versions:
        for hashed in version.hashes:
            holders.setdefault(hashed, []).append(str(rows[version.subject.ref]))
    groups: dict[tuple[str, str], list[str]] = {}
    for (role, digits), numbers in holders.items():
        groups.setdefault((role, " ".join(numbers)), []).append(digits)
    return groups
