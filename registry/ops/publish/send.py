"""Send a release's files, its documents as they were signed, and its record; compare them there; record where."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from attrs import frozen

from registry.context.command import Context, now
from registry.context.guards import refuse_taken_down
from registry.ledger.store import event_path, writing
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.records.events import Publication, Release
from registry.model.records.structs import amended
from registry.model.words import some
from registry.ops.publish.bad_news import candidate_of_today, refuse_bad_news
from registry.ops.publish.changes import Changes, needed_changes
from registry.ops.verify.release import standing_release
from registry.publish.bundle import Bundle
from registry.storage.destinations.base import Destination
from registry.storage.destinations.folder import Folder
from registry.storage.destinations.hub_repository import HubRepository
from registry.storage.destinations.outgoing import Outgoing
from registry.storage.destinations.table import destination
from registry.storage.files import DataFile

_TAG = re.compile(r"(?!main$|HEAD$|.*\.\.|.*\.lock$)\w(?:[\w.+-]*\w)?")


@frozen
class Published:
    """`files` are the places of all that the release consists of, and `sent` those that were not there already.

    `left` are the destination's other files. `unmatched` are paths in the card's `configs` that name nothing there.
    """

    subject: str
    destination: str
    revision: int
    digest: str
    files: tuple[str, ...]
    sent: tuple[str, ...]
    deleted: tuple[str, ...]
    left: tuple[str, ...]
    unmatched: tuple[str, ...]
    record: str
    commit: str | None
    tag: str | None
    private: bool | None
    ok: bool = True


def publish(context: Context, subject: str, to: str, public: bool, tag: str | None, replace: bool) -> Published:
    ref = context.find(subject)
    target = destination(to, Path(), context.root, context.workers)
    release = standing_release(context, ref)
    bundle = Bundle(release, context.ledger.release_text(ref, release))
    hub = target if isinstance(target, HubRepository) else None
    if hub:
        tag = _tag(ref, release, tag)
        if ref.kind == "corpus" and hub.where.kind != "dataset":
            raise RegistryError(f"{hub.name} would be a model", hint=f"Write hf://datasets/{hub.where.repo}.")
    elif public or tag is not None:
        raise RegistryError("--public and --tag are for the Hub")
    today = candidate_of_today(context, ref)
    sources = context.files.verified(context.resolver.bare(ref)) if bundle.files else ()
    refuse_taken_down(context, context.resolver.bare(ref), f"{ref.name} is not published", in_doubt=True)
    refuse_bad_news(today, release)
    commit = None
    if hub and tag:
        hub.prepare(public=public)
        commit = _already_tagged(hub, tag, bundle)
    changes = needed_changes(context, bundle, target, replace)
    bundle = changes.bundle
    _carry_out(context, changes, sources, target)
    if hub and tag and commit is None:
        hub.tag(tag)
        commit = hub.commit
    where = target.whereabouts if isinstance(target, Folder) else None
    made = Publication(target.name, release.digest, release.revision, 0, now(), commit, tag, changes.beside, where)
    made = amended(made, found=changes.found)
    return Published(
        subject=str(ref),
        destination=target.name,
        revision=release.revision,
        digest=release.digest,
        files=tuple(bundle.hashes),
        sent=changes.send,
        deleted=changes.delete,
        left=changes.left,
        unmatched=tuple(bundle.unmatched([*bundle.hashes, *changes.left])),
        record=_record(context, ref, made),
        commit=commit,
        tag=tag,
        private=hub.private if hub else None,
    )


def _tag(ref: Ref, release: Release, given: str | None) -> str:
    version = release.content.get("config", {}).get("publish", {}).get("version") or ref.name
    usual = re.sub(r"[^\w.+-]+", "-", version) + (f"-r{release.revision}" if release.revision > 1 else "")
    if not _TAG.fullmatch(tag := usual if given is None else given):
        raise RegistryError(f"`{tag}` cannot be a tag", hint="Give a --tag of letters, digits, dots and dashes.")
    return tag


def _already_tagged(hub: HubRepository, tag: str, bundle: Bundle) -> str | None:
    """The commit that an earlier run tagged. Readers rely on a tag, so none is ever moved."""
    tagged = hub.at(tag)
    bundle = bundle.among(tagged.listing()) if tagged else bundle
    if tagged and _differing(tagged, bundle, list(bundle.hashes)):
        message = f"the tag {tag} of {hub.name} names commit {tagged.commit}, which does not hold this release"
        raise Refused(message, hint="Choose another with --tag.")
    return tagged.commit if tagged else None


def _carry_out(context: Context, changes: Changes, sources: Sequence[DataFile], target: Destination) -> None:
    bundle = changes.bundle
    if not (changes.send or changes.delete):
        return
    contents: dict[str, tuple[int, DataFile | bytes]] = {
        file.path: (file.bytes or 0, source) for file, source in zip(bundle.files, sources, strict=True)
    }
    contents |= {place: (len(text.encode()), text.encode()) for place, text in bundle.texts.items()}
    on_read = _progress(context, target.READINGS * sum(contents[place][0] for place in changes.send))
    release = bundle.release
    with ExitStack() as stack:
        send = [
            stack.enter_context(Outgoing(place, bundle.hashes[place], *contents[place], on_read))
            for place in changes.send
        ]
        target.change(send, changes.delete, f"Publish {release.subject}, revision {release.revision}")
        if wrong := _differing(target, bundle, changes.send):
            message = f"after the upload, {target.name} does not hold the released bytes of {some(wrong)}"
            raise Refused(message, hint="No publication is recorded. Publish again with --replace.")


def _differing(target: Destination, bundle: Bundle, places: Sequence[str]) -> list[str]:
    found = target.hashes(sorted(target.listing().intersection(places)))
    return [place for place in places if found.get(place) != bundle.hashes[place]]


def _progress(context: Context, total: int) -> Callable[[int], None]:
    done = 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if context.options.progress:
            context.options.progress("sending", min(done, total), total)

    return advance


def _record(context: Context, ref: Ref, made: Publication) -> str:
    """Publishing again what is already there adds no record."""
    with writing(context.root) as writer:
        history = [one for _, one in writer.publications() if one.destination == made.destination]
        if history and amended(history[-1], sequence=0, time=made.time, whereabouts=made.whereabouts) == made:
            return event_path(ref, history[-1])
        return writer.add(ref, amended(made, sequence=history[-1].sequence + 1 if history else 1))
