"""What a second stamp may change. It may learn more about the same bytes, and never loses a proof of them."""

from collections.abc import Collection
from typing import Any

import msgspec

from registry.ledger.record import Damaged
from registry.ledger.store import Ledger
from registry.model.canonical import canonical
from registry.model.configs import Claim
from registry.model.entity import Ref
from registry.model.errors import Refused
from registry.model.records.events import Release
from registry.model.records.facets import with_publishable_facets
from registry.model.records.file_lists import split_hashes
from registry.model.records.manifest import Link, Manifest, Pinned
from registry.model.records.profiles import RowProfile
from registry.model.records.stamp_conflicts import conflicts_between, departures, pins_of, same_content
from registry.model.records.structs import amended
from registry.model.words import short, some


def settle(
    ledger: Ledger, ref: Ref, new: Manifest, replace: bool, corrected: Collection[str] = ()
) -> tuple[Manifest, bool]:
    """The manifest to keep, and whether it must be written. `corrected` has the keys that its config retracts."""
    old = _stored(ledger, ref, replace)
    released = ledger.events(ref, Release)
    # With no manifest to compare, a release still knows what was stamped.
    known = [conflicts_between(old, new)] if old else [departures(one, new) for one in released]
    conflicts = min(map(list, known), key=len, default=[])
    resplit = old is not None and split_hashes(old.files) != split_hashes(new.files)
    if not old or old.sha256 != new.sha256 or resplit:
        _refuse_if_relied_on(ledger, ref, new, released, resplit)
    shed = sorted(name for name in old.links.keys() - new.links if _stands(name, corrected)) if old else []
    if old and old.trainer is not None and new.trainer is None and shed:
        hint = (
            "Put that back in its config. If that launch came to nothing, launch it again with replace=True. "
            f'If the trainer never read it, say so: `corrected: {{"{shed[0]}": REASON}}`'
        )
        raise Refused(f"{ref.name} was launched on {some(shed)}, which its config no longer names", hint=hint)
    if shed and ref.kind == "run" and (stages := _trained_from(ledger, ref)):
        message = f"{stages[0].name} was trained from {ref.name} when that was stamped on {some(shed)}"
        raise Refused(message, hint="Put that back in its config, and give the new training a run of its own.")
    if conflicts and (released or not replace):
        way_out = "It was released, so its stamp is final. Describe the change as a new version."
        again = "run this again with --replace" if new.trainer is None else "pass replace=True"
        hint = way_out if released else f"Describe the change as a new version, or {again}."
        raise Refused(f"{ref.name} differs from its stamp: {some(conflicts, 8)}", hint=hint)
    if released:
        # A release's digest covers its profile, or its lack of one, whatever a newer registry would count.
        stored = released[0].content.get("manifest", {}).get("profile")
        new = amended(new, profile=None if stored is None else msgspec.convert(stored, RowProfile))
    if old is None:
        return new, True
    new = _with_old_proofs(old, new, ledger.status(ref) == "released")
    # A stored facet that is withheld now goes from the record, and that alone changes no digest.
    shown = with_publishable_facets(old, old.layout)
    same = not conflicts and amended(new, git=old.git) == shown
    return (shown, shown != old) if same and (not replace or released or new.git == old.git) else (new, True)


def _trained_from(ledger: Ledger, base: Ref) -> list[Ref]:
    """The runs with weights that started from it. Nothing else ties those to its data if it had no weights then."""
    stamps = ((one, ledger.manifest(one)) for one in ledger.stamped("run") if one != base)
    return [one for one, stamp in stamps if stamp and stamp.sha256 and str(base) in stamp.links]


def _stands(link: str, corrected: Collection[str]) -> bool:
    """A base that is a source may go, since it stays among the recorded origins until `corrected` retracts it."""
    ref = Ref.parse(link)
    return ref.kind != "source" and {link, ref.name}.isdisjoint(corrected)


def _stored(ledger: Ledger, ref: Ref, replace: bool) -> Manifest | None:
    try:
        old = ledger.manifest(ref)
        return old and amended(old, files=ledger.files(old), file_list=None)
    except Damaged:
        if replace:
            return None
        raise


def _with_old_proofs(old: Manifest, new: Manifest, released: bool) -> Manifest:
    """What the old stamp proved of these same bytes, and cannot be measured here today, stays."""

    def pin(found: Pinned) -> Pinned:
        same = [one for one in pins_of(old).values() if (one.path, one.repo) == (found.path, found.repo)]
        before = next((one for one in same if same_content(one, found)), None)
        if before is None or before.basis != "measured" or before.dirty or before.reason:
            return found
        return before if found.commit in (None, before.commit) else found

    def link(name: str, found: Link) -> Link:
        before = old.links.get(name)
        return before if before and not found.change and before == amended(found, change=before.change) else found

    # A link that was stored without its splits stays as it is, so that a second stamp changes no digest.
    splitless = {name for name, one in old.links.items() if one == Link(one.sha256) and one.sha256}
    links = {name: amended(one, splits={}) if name in splitless else one for name, one in new.links.items()}
    # A base that was forgotten at the launch, or a source that was mistaken for it, may be put right afterwards.
    kept = {name: one for name, one in old.links.items() if name in links}
    added = [name for name in links.keys() - old.links.keys() if not name.startswith("corpus=")]
    as_launched = new.trainer is None and links == kept | {name: links[name] for name in added}
    new = amended(
        new,
        links=links,
        code=tuple(map(pin, new.code)),
        artifacts={name: pin(found) for name, found in new.artifacts.items()},
        trainer=old.trainer if as_launched else new.trainer,
        mix=old.mix if as_launched or released else new.mix,
    )
    if (old.sha256, old.layout, old.splits) != (new.sha256, new.layout, new.splits):
        return new
    # A release's digest covers its proofs, so one from version 0.1.0 stays in the form that was released.
    final = [proof for proof in old.claims if released and proof.layout is None]
    claims = {canonical(proof.claim): proof for proof in (*old.claims, *new.claims, *final)}.values()
    links = {name: link(name, found) for name, found in new.links.items()}
    return amended(new, links=links, claims=tuple(claims), traced=new.traced or old.traced)


def _refuse_if_relied_on(ledger: Ledger, ref: Ref, new: Manifest, released: list[Release], resplit: bool) -> None:
    """New bytes or splits are refused for what was released, and for what a release or a stamped run rests on."""
    if any(release.sha256 not in (None, new.sha256) for release in released):
        message = f"{ref.name} was released as {short(released[0].sha256)}, and its files are now {short(new.sha256)}"
        raise Refused(message, hint="Its stamp is final. Describe the new bytes as a new version.")
    roots = [*ledger.stamped("run"), *(one for one in ledger.event_paths if ledger.paths(one, Release))]
    for root in (one for one in roots if one != ref and ledger.status(one) == "released"):
        for sha256 in _claimed_of(ledger.release(root), ref) - {new.sha256}:
            message = f"a claim in the release of {root.name} rests on {ref.name} as {short(sha256)}"
            raise Refused(message, hint="Describe the new bytes as a new version.")
    seen: set[Ref] = set()
    for root in roots:
        queue = [root]
        for one in queue:
            if one in seen or one == ref:
                continue
            seen.add(one)
            links = manifest.links if (manifest := ledger.manifest(one)) else {}
            link = links.get(str(ref), Link())
            rests = f"{'the stamped run' if root.kind == 'run' else 'the release of'} {root.name} rests on {ref.name}"
            if link.sha256 not in (None, new.sha256):
                hint = "Describe the new bytes as a new version."
                if ref.kind == "run":
                    hint = (
                        f"Put its `files` back, and give the later weights a run of their own with `base: {ref.name}`. "
                        f"If the earlier ones are gone, also: registry retire {ref} --reason REASON"
                    )
                raise Refused(f"{rests} as {short(link.sha256)}", hint=hint)
            if link.sha256 and (link.splits != split_hashes(new.files) if link.splits else resplit):
                hint = f"Put `files` back, and describe the new splits as a version with `parent: {ref.name}`."
                raise Refused(f"{rests} with other splits", hint=hint)
            queue += map(Ref.parse, links)


def _claimed_of(release: Release | None, other: Ref) -> set[str]:
    """The other corpus's identity in each proof of the release's claims about it."""

    def is_about(claim: dict[str, Any]) -> bool:
        return other.kind == "corpus" and other.name in map(claim.get, Claim.RELATIONS)

    content = release.content if release else {}
    if not any(map(is_about, content.get("config", {}).get("claims", ()))):
        return set()
    return {proof["sha256"] for proof in content["manifest"].get("claims", ()) if is_about(proof["claim"])}
