"""How two stamps of one subject contradict each other. To know more about the same things is no contradiction."""

from collections.abc import Iterator

import msgspec

from registry.model.canonical import canonical, flat
from registry.model.lineage.differences import shifts
from registry.model.records.events import Release
from registry.model.records.file_lists import differences, same_bytes
from registry.model.records.manifest import Manifest, Pinned
from registry.model.words import short, some


def departures(release: Release, manifest: Manifest) -> Iterator[str]:
    """A released stamp is final, but a merge can bring in one that was replaced on another branch."""
    # A long list of files is stored apart from the manifest, and is then left out of the comparison.
    released = msgspec.convert(
        release.content.get("manifest", {}) | ({} if manifest.files else {"files": ()}), Manifest
    )
    if released.sha256 not in (None, manifest.sha256):
        yield f"its sha256 was {short(released.sha256)} and is now {short(manifest.sha256)}"
    elif released.sha256 and _stored_splits(released) != _stored_splits(manifest):
        yield "the splits changed"
    yield from conflicts_between(released, manifest)


def _stored_splits(manifest: Manifest) -> dict[str, tuple[int | None, int | None]]:
    """Without rows or tokens, which a later version of the registry may count better."""
    return {name: (size.files, size.bytes) for name, size in manifest.splits.items()}


def conflicts_between(old: Manifest, new: Manifest) -> Iterator[str]:
    if old.files and not same_bytes(old.files, new.files):
        yield from map(str, differences(old.files, new.files))
    if old.layout != new.layout:
        yield "the row layout changed"
    if old.build and old.build.recipe != (new.build and new.build.recipe):
        yield "the recipe changed" if new.build else "it is no longer what its recipe built"
    if old.trainer is not None and new.trainer is not None and canonical(old.trainer) != canonical(new.trainer):
        keys = shifts(dict(flat(old.trainer)), dict(flat(new.trainer)), absent="absent")
        yield f"the trainer's config changed in {some(keys)}"
    if old.mix and new.trainer is not None and old.mix != new.mix:
        yield "the weights of its mix changed"
    for name in old.links | new.links:
        before, after = old.links.get(name), new.links.get(name)
        if before is None or after is None:
            yield f"{name} was {'added to' if after else 'removed from'} its lineage"
        elif before.sha256 not in (None, after.sha256):
            yield f"{name} was {short(before.sha256)} and is now {short(after.sha256)}"
        elif before.splits and after.splits and before.splits != after.splits:
            yield f"the splits of {name} changed"
    was, is_now = pins_of(old), pins_of(new)
    for name in was | is_now:
        if name not in was or name not in is_now:
            yield f"{name} was {'added' if name in is_now else 'removed'}"
        elif not same_content(was[name], is_now[name]):
            yield f"{name} changed"


def pins_of(manifest: Manifest) -> dict[str, Pinned]:
    """One script may be pinned twice, as it was at two times."""
    named = {f"the artifact {name}": pin for name, pin in manifest.artifacts.items()}
    for pin in manifest.code:
        name = pin.path
        while name in named:
            name = f"another version of {name}"
        named[name] = pin
    return named | ({"the tokenizer": manifest.tokenizer} if manifest.tokenizer else {})


def same_content(old: Pinned, new: Pinned) -> bool:
    """By blob too, since a checkout may have converted a script's line ends."""
    if old.sha256 and new.sha256:
        return old.sha256 == new.sha256 or (old.blob is not None and old.blob == new.blob)
    return (new.commit or "").startswith(old.commit or "") and (new.blob or "").startswith(old.blob or "")
