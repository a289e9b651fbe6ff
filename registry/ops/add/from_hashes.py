"""From someone's list of hashes to a declared version. No data is read: a later stamp is held to the list."""

import glob
import os
import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from attrs import evolve

from registry.context import drafts
from registry.context.command import Context
from registry.context.stamping import Stamp
from registry.ledger.store import hash_list_path
from registry.model.configs import NO_SPLIT
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.file_lists import reaches
from registry.model.records.manifest import Manifest, size_of, splits_of
from registry.model.records.measures import FileMeasure, identity
from registry.model.records.structs import amended
from registry.model.records.url_names import recorded_names
from registry.model.words import shared_length, some
from registry.ops.add.description import Given, describe, given_layout, parents_of, with_layout
from registry.ops.add.splits import FileSplits, SplitNames, unnamed_error
from registry.storage import hash_lists
from registry.storage.remote import is_url, public_name

MOST_SPELLED_OUT = 1000
Files = list[FileMeasure]


def take_in(context: Context, name: str, manifest: str, places: Sequence[str], given: Given) -> Stamp:
    """`manifest` is `FILE` or `FILE#PART`. `places` select listed files, or say where they lie."""
    ref = drafts.new_ref(context, "corpus", name.removeprefix("corpus="))
    shown, listed = _read(context, manifest)
    beside = (context.options.start / shown).parent
    chosen = [(split, place) for split, some_places in given.splits.items() for place in some_places]
    alone = len(places) + len(chosen) == 1
    told = [(split, file) for split, place in chosen for file in _at(context, place, listed, alone)]
    found = [*(file for place in places for file in _at(context, place, listed, alone)), *(file for _, file in told)]
    files = _distinct(found or _as_listed(context, listed, beside), shown)
    split_of = {file: split for split, file in told}
    placed = SplitNames(context, parents_of(context, given)).place(
        [public_name(file.path) if is_url(file.path) else file.path for file in files],
        {at: split_of[file] for at, file in enumerate(files) if file in split_of},
    )
    if placed.assumed:
        raise unnamed_error(placed.assumed, "its parent holds some rows out")
    entries, files = _by_split(files, placed)
    configs = describe(context, ref, entries.get(NO_SPLIT, entries), given, rows_are_read=False)
    subject = drafts.drafted(context, configs).resolver.bare(ref)
    listing = Manifest(identity(file.sha256 for file in files), size_of(files), splits_of(files), tuple(files))
    drafts.write(
        context, with_layout(configs, subject, given_layout(subject, given)), ref, (hash_list_path(ref), listing)
    )
    stamp = _declared(ref, listing)
    return evolve(stamp, notes=(*placed.notes, *stamp.notes))


def _by_split(files: Files, placed: FileSplits) -> tuple[dict[str, list[str]], Files]:
    """The config's `files`, and the record's, which names URLs as a stamp will."""
    entries, ordered = {}, []
    for split in placed.order:
        own = [amended(file, split=split) for file, one in zip(files, placed.splits, strict=True) if one == split]
        others = [file.path for file, one in zip(files, placed.splits, strict=True) if one != split]
        entries[split], own = _for_config(own, others)
        ordered += own
    names = recorded_names(file.path for file in ordered if is_url(file.path))
    return entries, [amended(file, path=names.get(file.path, file.path)) for file in ordered]


def _read(context: Context, manifest: str) -> tuple[str, Files]:
    """The list's path as it was typed, and its files."""
    whole = "#" not in manifest or os.path.lexists(context.options.start / manifest)
    shown, _, part = (manifest, "", "") if whole else manifest.rpartition("#")
    path = context.options.start / shown
    listed = [_tidied(file, shown) for file in hash_lists.read(path, shown, part)]
    # `sha256sum * > SUMS` can list SUMS itself, and no file holds its own hash.
    return shown, [file for file in listed if file.path != path.name] or listed


def _declared(ref: Ref, listing: Manifest) -> Stamp:
    return Stamp(
        ref.name,
        ref.kind,
        listing.sha256,
        rows=listing.size.rows,
        bytes=listing.size.bytes,
        tokens=None,
        files=listing.files,
        git=listing.git,
        code=(),
        artifacts={},
        changes={},
        manifest=hash_list_path(ref),
        written=True,
        notes=(f"No data was read. Where the files are, `registry stamp {ref}` holds them to these hashes.",),
        basis="declared",
    )


def _tidied(file: FileMeasure, shown: str) -> FileMeasure:
    if not file.path or "\0" in file.path or file.path.encode(errors="ignore").decode() != file.path:
        raise RegistryError(f"lists {file.path!r}, which is not a file name", shown)
    return file if is_url(file.path) else amended(file, path=posixpath.normpath(file.path))


def _as_listed(context: Context, listed: Files, beside: Path) -> Files:
    """Names count from the list's folder or the current one if the files are there, and else from the data root."""
    if any(file.path == "-" for file in listed):
        raise RegistryError("the list names standard input, not a file", hint="Give the file's path as FILE.")
    root = context.data_root
    starts = [start for start in (beside, context.options.start) if start.resolve().is_relative_to(root.resolve())]
    there = {start: sum(os.path.lexists(start / file.path) for file in listed) for start in (*starts, root)}
    start = max(there, key=there.__getitem__) if any(there.values()) else root
    try:
        return [
            file if is_url(file.path) else amended(file, path=drafts.entry(context, str(start / file.path)))
            for file in listed
        ]
    except RegistryError as error:
        hint = "Give the folder that holds the files as FILE, or name another data root with --data-root."
        raise RegistryError(error.message, error.file, hint=hint) from error


def _at(context: Context, typed: str, listed: Files, alone: bool) -> Files:
    """The listed files that one FILE argument means, under the names that they have here."""
    place = typed.rstrip("/") if is_url(typed) else drafts.entry(context, typed)
    if found := [file for file in listed if is_url(file.path) and _matches(file.path, place)]:
        return found
    names, steps = _relative_names(listed), place.split("/")
    # The end of the path selects among the listed names, and what precedes it is the folder that holds them.
    for cut in range(len(steps)):
        folder, pattern = "/".join(steps[:cut]), "/".join(steps[cut:])
        found = [
            _moved(file, folder, name) for file, name in zip(listed, names, strict=True) if _matches(name, pattern)
        ]
        if found and not (glob.has_magic(folder) and not os.path.isdir(context.data_root / folder)):
            return found
    local = context.data_root / place
    plain = local.exists() or not glob.has_magic(place)
    if typed.endswith("/") or local.is_dir() or (plain and not local.exists() and "." not in steps[-1]):
        return [_moved(file, place, name) for file, name in zip(listed, names, strict=True)]
    namesakes = [file for file, name in zip(listed, names, strict=True) if posixpath.basename(name) == steps[-1]]
    if plain and len(same := namesakes or (listed if alone else [])) == 1:
        return [amended(same[0], path=place)]
    hint = f"It names {some(names)}. End a folder's name with a slash."
    raise RegistryError("matches no file in the list", public_name(typed) if is_url(typed) else typed, hint=hint)


def _relative_names(listed: Files) -> list[str]:
    """URLs, and paths on the machine that made the list, lose the folder that they share."""
    urls = recorded_names(file.path for file in listed if is_url(file.path))
    names = [urls.get(file.path, file.path) for file in listed]
    foreign = {name for name in names if is_url(name) or name.startswith(("/", "../"))}
    shared = _shared_start(list(foreign)).rpartition("/")[0]
    return [name.removeprefix(shared).lstrip("/") if name in foreign else name for name in names]


def _shared_start(texts: list[str]) -> str:
    return texts[0][: shared_length(texts)] if texts else ""


def _matches(name: str, pattern: str) -> bool:
    """The file itself, a folder above it, or a glob for either."""
    steps, wanted = name.split("/"), pattern.split("/")
    if "**" in wanted:
        return fnmatchcase(name, pattern.replace("**/", "*"))
    return len(wanted) <= len(steps) and all(
        step == one or fnmatchcase(step, one) for step, one in zip(steps, wanted, strict=False)
    )


def _moved(file: FileMeasure, folder: str, name: str) -> FileMeasure:
    return amended(file, path=name if folder in ("", ".") else f"{folder}/{name}")


def _distinct(files: Files, shown: str) -> Files:
    found: dict[str, FileMeasure] = {}
    names = recorded_names(file.path for file in files if is_url(file.path))
    for file in files:
        name = names.get(file.path, file.path)
        if amended(found.setdefault(name, file), path=file.path) != file:
            raise RegistryError(f"gives two different files the name {name}", shown)
        if ".." in name.split("/"):
            raise RegistryError(f"lists {name}, which leads out of its folder", shown)
    return list(found.values())


def _for_config(files: Files, others: Sequence[str]) -> tuple[list[str], Files]:
    """One split's entries and files. A long list is left to a glob, in its order, unless that takes in `others`."""
    paths = [file.path for file in files]
    if len(paths) <= MOST_SPELLED_OUT or any(map(is_url, paths)):
        return paths, files
    start = _shared_start(paths)
    end = _shared_start([posixpath.basename(path[len(start) :])[::-1] for path in paths])[::-1]
    nested = any("/" in path[len(start) :] for path in paths)
    head = f"{glob.escape(start[: start.rfind('/') + 1])}**/" if nested else glob.escape(start)
    pattern = f"{head}*{glob.escape(end)}"
    if any(reaches(pattern, path) for path in others):
        return paths, files
    return [pattern], sorted(files, key=lambda file: os.fsencode(file.path))
