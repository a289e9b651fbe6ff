"""Reading the copies that `publish` made, where they are."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from attrs import evolve

from registry.checks.evidence import attempt
from registry.checks.takedowns import without_address
from registry.context.command import Context
from registry.context.drafts import with_lost_configs
from registry.context.evidence.gathered import Gathered
from registry.context.memory import memory_of
from registry.context.screening import quoted_unread
from registry.ledger import takedowns
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.findings import CouldNotLook, Finding, Report
from registry.model.records import text_files
from registry.model.records.events import Publication, Release, Withdrawal
from registry.model.release.copies import PublishedCopy
from registry.model.release.gate import passes
from registry.model.release.places import LOADER_SETTINGS, RECORD
from registry.model.words import count, some
from registry.publish.bundle import Bundle
from registry.storage.destinations.base import Destination
from registry.storage.destinations.folder import Folder
from registry.storage.destinations.hub_repository import HubRepository
from registry.storage.destinations.table import destination
from registry.storage.hub_client import Gone
from registry.text.escape import one_line


def verify_published(context: Context, subject: str | None) -> Report:
    ledger = context.ledger
    refs = [context.find(subject)] if subject else [ref for ref in ledger.event_paths if ledger.copies(ref)]
    copies = [(ref, copy) for ref in refs for copy in ledger.copies(ref) if copy.remains]
    if not copies:
        replaced = [f"{copy.destination}: {copy.in_words}" for ref in refs for copy in ledger.copies(ref)]
        message = f"no published copy is on record{f' that was not replaced ({some(replaced)})' if replaced else ''}"
        raise RegistryError(message, hint=f"registry publish {refs[0] if refs else 'SUBJECT'} --to DEST")
    findings: list[Finding] = []
    withdrawn = [
        (ref, copy)
        for ref in refs
        for copy in ledger.copies(ref)
        if not copy.remains and (ledger.status(ref) == "withdrawn" or takedowns.recorded_in_words(ledger, ref))
    ]
    view = with_lost_configs(context, refs)
    for ref, copy in [*copies, *withdrawn]:
        try:
            found = list(_copy(view, ref, copy, described=ref.name in context.catalog.names(ref.kind)))
        except RegistryError as error:
            found = [CouldNotLook.because(error, "published", f"{error.file or copy.destination}: ")]
        named = [evolve(one, message=f"{ref.name}: {one.message}", check="published") for one in found]
        place = (ledger.paths(ref, Publication)[0], 1)
        findings += [evolve(one, id=f"published:{copy.destination}").at(place) for one in named]
    return Report(str(refs[0]) if subject else None, passes(findings), tuple(findings))


def _copy(context: Context, ref: Ref, copy: PublishedCopy, described: bool) -> Iterator[Finding]:
    ledger = context.ledger
    release = next(filter(copy.is_of, ledger.events(ref, Release)), None)
    if release is None:
        yield Finding("fail", f"revision {copy.revision} was published, and its record is missing", mend="Restore it.")
        return
    bundle = Bundle(release, ledger.release_text(ref, release))
    target = destination(copy.destination, context.root, context.root, context.workers)
    corrected, standing = copy.followed_by and ledger.release(ref), takedowns.standing(ledger)
    withdrawn = not corrected and any(copy.digest in one.digests for one in ledger.events(ref, Withdrawal))
    if withdrawn or not copy.remains:
        later = {} if copy.remains else _published_now(context, copy.destination)
        what = (
            f"the withdrawn revision {copy.revision}" if withdrawn else f"revision {copy.revision} with its banned rows"
        )
        quoting = [bundle.document_places[path] for path in quoted_unread(standing, release)]
        yield _gone(target, copy, bundle, later, what, quoting)
        return
    yield from attempt(partial(_unwanted, context, ref, copy, release))
    now = ledger.release(ref) or release
    if copy.followed_by is None and (terms := _license_of(now)) != _license_of(release):
        message = (
            f"{copy.destination} offers it under {_license_of(release)}, and revision {now.revision} under {terms}"
        )
        yield Finding("fail", message, mend=f"Publish it there again: registry publish {ref} --to DEST")
    if copy.followed_by is None or copy.commit:
        for quote in quoted_unread(standing, release, _texts_there(target, copy, bundle)).values():
            mend = "Release it without those words, and publish that."
            yield Finding("fail", f"at {copy.destination}, {quote}", mend=mend)
    top: Destination | None = target
    if isinstance(target, HubRepository):
        yield _tagged(target, copy, bundle)
        top = target.at("main")
    if top and (copy.followed_by is None or copy.kept):
        options = ["--to", target.location("").rstrip("/"), *(["--tag", copy.tag] if copy.tag else []), "--replace"]
        mend = one_line(shlex.join(["registry", "publish", str(ref), *options]))
        mend = mend if described else f"Its config is gone. To give it up: registry withdraw {ref} --reason REASON"
        yield _compared(top, copy.destination, bundle, mend, files_only=copy.kept)


def _license_of(release: Release) -> str:
    return str(release.content.get("config", {}).get("publish", {}).get("license"))


def _texts_there(target: Destination, copy: PublishedCopy, bundle: Bundle) -> Iterator[tuple[str, str]]:
    """The text files beside its rows or weights, as they are in the copy. The workspace may no longer have them."""
    there = target.at(copy.commit or "") if isinstance(target, HubRepository) else target
    present = there.listing() if there else ()
    for file in text_files.beside_data(bundle.recorded, bundle.is_corpus):
        if there and (place := bundle.file_places[file.path]) in present:
            yield file.path, there.content(place).decode(errors="replace")


def _unwanted(context: Context, ref: Ref, copy: PublishedCopy, release: Release) -> Iterator[Finding]:
    """What the copy holds that was withdrawn under another name, or taken down."""

    def failure(held: str) -> Finding:
        mend = f"registry withdraw {ref} --reason REASON, and remove the copies that it lists."
        return Finding("fail", f"it was published to {copy.destination}, and holds {held}", mend=mend)

    if (found := memory_of(context).withdrawals.unsettled(ref)) and found.subject != ref:
        yield failure(f"the data of {found.subject.name}, which was withdrawn")
    standing = takedowns.standing(context.ledger)
    for corpus in context.resolver.bare(ref).corpora if standing and ref.kind == "run" else ():
        recorded = takedowns.recorded_screening(context.ledger, corpus, context.resolver.bare(corpus).sha256)
        if recorded and (held := recorded.in_words(one for one in recorded.in_training if one in standing)):
            yield failure(f"weights that were trained on {held}")
    if standing and ref.kind == "corpus":
        evidence, subject = Gathered(context, ref), context.resolver.bare(ref)
        for one in without_address(subject, evidence):
            if not any(old.id == f"takedowns:{one.id}" for old in release.findings):
                yield failure(f"banned rows: {one.message}") if one.status == "review" else one
        screened = evidence.takedowns.screening(subject)
        yield from [failure(held)] if (held := screened.fact.in_words(standing)) else ()


def _tagged(hub: HubRepository, copy: PublishedCopy, bundle: Bundle) -> Finding:
    tagged, where = hub.at(copy.tag or ""), f"the tag {copy.tag} of {copy.destination}"
    mend = f"On the Hub, put the tag back on commit {copy.commit}; or delete it, and publish again."
    if tagged is None or tagged.commit != copy.commit:
        return Finding("fail", f"{where} {f'was moved to {tagged.commit}' if tagged else 'is gone'}", mend=mend)
    return _compared(tagged, where, bundle, "Publish again with --replace and another --tag.")


def _compared(target: Destination, where: str, bundle: Bundle, mend: str, files_only: bool = False) -> Finding:
    """With `files_only`, the card, its settings and the record there are those of a release that shares the card."""
    bundle = bundle.among(present := target.listing())
    wanted = {file.path: file.sha256 for file in bundle.files} if files_only else bundle.hashes
    found = target.read_hashes(sorted(present.intersection(wanted)))
    faults = [
        f"{place} has sha256 {found[place]}, not {sha256}" if place in found else f"{place} is missing"
        for place, sha256 in wanted.items()
        if found.get(place) != sha256
    ]
    intruders = [place for place in bundle.intruders(present) if not (files_only and place == LOADER_SETTINGS)]
    faults += [f"{place} was added, and changes what is loaded" for place in intruders]
    revision, examined = f"revision {bundle.release.revision}", count(len(wanted), "file")
    if faults:
        return Finding("fail", f"{where} is not {revision}: {some(faults, 3)}", examined=examined, mend=mend)
    return Finding("pass", f"{where} holds {revision}", examined=examined)


def _published_now(context: Context, place: str) -> dict[str, str]:
    """By their places, the hashes of the files of the releases that remain there."""
    ledger = context.ledger
    remaining = (
        (ref, one)
        for ref in ledger.event_paths
        for one in ledger.copies(ref)
        if one.remains and one.destination == place
    )
    releases = ((ref, one) for ref, copy in remaining for one in ledger.events(ref, Release) if copy.is_of(one))
    return dict(file for ref, one in releases for file in Bundle(one, ledger.release_text(ref, one)).hashes.items())


def _gone(
    target: Destination, copy: PublishedCopy, bundle: Bundle, later: dict[str, str], what: str, quoting: list[str]
) -> Finding:
    """A withdrawn or banned copy should be gone, apart from the files that a `later` release has too.

    Its documents may stay, except those `quoting` a ban, and then the record that holds them.
    """
    there: Destination | None = target
    if isinstance(target, Folder) and not target.path.exists() and copy.whereabouts not in (None, target.whereabouts):
        message = f"{copy.destination} held {what}, and is not found from where this workspace now lies"
        mend = "Verify it from the workspace that published it. If it is gone for good, put an empty folder there."
        return Finding("unknown", message, mend=mend)
    if isinstance(target, HubRepository):
        try:
            there = target.at(copy.commit or "")
        except Gone:
            if not target.logged_in:  # It may only be private.
                raise
            return Finding("pass", f"the Hub shows this login no {copy.destination}, which held {what}")
    wanted = {file.path: file.sha256 for file in bundle.files} or bundle.hashes
    prose = {place: bundle.hashes[place] for place in (*quoting, RECORD) if quoting and place not in wanted}
    wanted = wanted | prose
    present, reused, hashes = there.listing() if there else set(), set(later.values()), set(wanted.values())
    # A file that is not in its place may only have been renamed.
    endings = {PurePosixPath(place).suffix for place in wanted.keys() - present}
    strays = {place for place in present - later.keys() if PurePosixPath(place).suffix in endings}
    found = there.hashes(sorted(present.intersection(wanted) | strays)) if there else {}
    if remaining := [place for place, sha256 in found.items() if sha256 in hashes and sha256 not in reused]:
        removal = "Delete the tag and the files, and squash the history" if copy.commit else "Delete those files"
        mend = f"{removal}; or release it again, and publish that there."
        return Finding("fail", f"{copy.destination} still holds {what}: {some(remaining, 3)}", mend=mend)
    if changed := [
        place for place, sha256 in found.items() if place in wanted.keys() - prose.keys() and sha256 not in reused
    ]:
        message = f"{copy.destination} has other bytes where {what} lay, which may still hold it: {some(changed, 3)}"
        return Finding("unknown", message, mend="Delete those files.")
    return Finding("pass", f"{copy.destination} no longer holds {what}", examined=count(len(wanted), "place"))
