"""What must be sent and deleted for a destination to hold a release, and what may not be touched there."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from attrs import frozen

from registry.context.command import RELEASABLE, Context
from registry.ledger.record import decode
from registry.model.errors import Refused, RegistryError
from registry.model.records.events import Release
from registry.model.records.file_lists import reaches
from registry.model.records.url_names import is_url
from registry.model.release.places import RECORD
from registry.model.words import some
from registry.publish.bundle import Bundle
from registry.storage.destinations.base import Destination


@frozen
class Changes:
    """Places at the destination. `left` are the files that stay and are no part of the release.

    `beside` holds the digests of the earlier releases whose files are among those, and `bundle` is as it lies there.
    `found` is as in `Publication`.
    """

    bundle: Bundle
    send: tuple[str, ...]
    delete: tuple[str, ...]
    left: tuple[str, ...]
    beside: tuple[str, ...]
    found: tuple[str, ...]


def needed_changes(context: Context, bundle: Bundle, target: Destination, replace: bool) -> Changes:
    """A file is an earlier publication's only while it has the bytes that were published."""
    present = target.listing()
    earlier = list(_earlier(context, target, present))
    sharing = [one for one in earlier if bundle.shares_card_with(one)]
    kept = {file.path for one in sharing for file in one.files}
    published = {pair for one in earlier for there in (one, one.among(present)) for pair in there.hashes.items()}
    bundle = bundle.among(present - ({place for place, _ in published} - kept))
    wanted = bundle.hashes
    found = target.hashes(sorted(present & {*wanted, *(place for place, _ in published)} - (kept - wanted.keys())))
    ours = {place for place, sha256 in found.items() if (place, sha256) in published}
    send = [place for place, sha256 in wanted.items() if found.get(place) != sha256]
    folders = {str(folder) for place in wanted for folder in PurePosixPath(place).parents}
    in_the_way = {*bundle.intruders(present - kept), *(present & folders)}
    delete = sorted((ours - wanted.keys()) | in_the_way)
    _refuse_own_data(context, target, present, [*send, *delete])
    history = [one for _, one in context.ledger.publications() if one.destination == target.name]
    ours = ours.difference(*(last.found for last in history[-1:]))
    if not replace:
        _refuse_to_displace(bundle, earlier, target)
        if foreign := sorted({*delete, *present.intersection(send)} - ours):
            message = f"{target.name} holds files in the way that were there first, or are not as `publish` left them"
            hint = "Move them, or choose another destination. --replace overwrites or deletes them."
            raise Refused(f"{message}: {some(foreign)}", hint=hint)
    left = sorted(present - wanted.keys() - set(delete))
    beside = sorted({one.release.digest for one in sharing})
    unsent = sorted(wanted.keys() - ours - set(send))
    return Changes(bundle, tuple(send), tuple(delete), tuple(left), tuple(beside), tuple(unsent))


def _earlier(context: Context, target: Destination, present: set[str]) -> Iterator[Bundle]:
    """The release whose record lies there, and those that this workspace last left there."""
    if RECORD in present:
        content = target.content(RECORD)
        with suppress(RegistryError, ValueError):  # Then it is someone else's file.
            yield Bundle(decode(content, RECORD, Release), content.decode())
    ledger = context.ledger
    history = [(ref, one) for ref, one in ledger.publications() if one.destination == target.name]
    digests = {digest for _, last in history[-1:] for digest in (last.digest, *last.beside)}
    for ref in dict.fromkeys(ref for ref, one in history if one.digest in digests):
        releases = [one for one in ledger.events(ref, Release) if one.digest in digests]
        yield from (Bundle(one, ledger.release_text(ref, one)) for one in releases)


def _refuse_to_displace(bundle: Bundle, earlier: Iterable[Bundle], target: Destination) -> None:
    """Only a later version takes an earlier one's place unasked."""
    name, hint = bundle.release.subject, "Choose another destination. --replace puts this one in its place."
    for one in (one for one in earlier if not bundle.shares_card_with(one)):
        other = one.release.subject
        if name in one.release.content.get("lineage", {}):
            raise Refused(f"{target.name} holds {other}, which was made from {name}", hint=hint)
        if (
            other == name
            and one.release.digest != bundle.release.digest
            and one.release.revision >= bundle.release.revision
        ):
            message = f"{target.name} holds a revision {one.release.revision} of {name} that this one does not follow"
            raise Refused(
                message, hint="Merge the branch that released it, and release again. --replace overwrites it."
            )
        is_older = (
            name != other
            and other not in bundle.release.content.get("lineage", {})
            and bundle.release.time < one.release.time
        )
        if is_older or _line_of(one.release).isdisjoint(_line_of(bundle.release)):
            raise Refused(f"{target.name} holds {other}, of which {name} is no later version", hint=hint)


def _line_of(release: Release) -> set[str]:
    """What versions of one thing have in common: an ancestor of their kind, or a corpus's name less its numbers."""
    kind = release.subject.partition("=")[0]
    unnumbered = [re.sub(r"[\d.]+", "", release.subject)] if kind == "corpus" else []
    names = [*unnumbered, release.subject, *release.content.get("lineage", {})]
    return {name for name in names if name.startswith(f"{kind}=")}


def _refuse_own_data(context: Context, target: Destination, present: set[str], places: list[str]) -> None:
    """The registry never changes a corpus file, nor adds one to a stamped folder, whatever it is told."""
    root = os.path.realpath(context.data_root)

    def whole(path: str) -> str:
        return path if is_url(path) else os.path.normpath(os.path.join(root, path))

    top = target.location("").rstrip("/")
    own = [os.path.realpath(context.root / name) for name in ("conf", "manifests")]
    if top in (root, str(context.root)) or any(f"{top}/".startswith(f"{folder}/") for folder in own):
        raise Refused(f"{target.name} holds the workspace's own files", hint="Choose a folder of its own.")
    locations = {target.location(place): place for place in places}
    for ref in context.catalog.refs(*RELEASABLE, "benchmark"):
        recorded = {whole(file.path) for file in context.ledger.recorded_files(ref)}
        if present.intersection(places):
            recorded |= {os.path.realpath(path) for path in recorded if not is_url(path)}
        entries: set[str] = set()
        with suppress(RegistryError):  # Another subject's broken config does not stop this publication.
            pins = context.catalog.entity(ref).config.files.values()
            entries = {whole(pin.path) for group in pins for pin in group} - recorded
        for location, place in locations.items():
            if location in recorded or any(reaches(entry, location) for entry in entries):
                message = f"{target.name}/{place} is among the files of {ref.name}, so publishing would change them"
                raise Refused(message, hint="Choose another destination.")
