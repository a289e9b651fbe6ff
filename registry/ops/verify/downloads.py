"""Finding a release's files and documents among downloads, in whatever folders they lie, and comparing them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from registry.context.command import Context
from registry.model.errors import RegistryError
from registry.model.findings import Finding
from registry.model.records.measures import FileMeasure, identity
from registry.model.records.structs import amended
from registry.model.release.places import CARD, LOADER_SETTINGS, RECORD
from registry.model.words import count, short
from registry.publish.bundle import Bundle
from registry.storage.files import DataFile
from registry.storage.hashing import hash_files
from registry.system.snapshot import work_tree

MOST_NAMED = 5


class Copy(NamedTuple):
    """A file below the download folder, with its sha256 or, for a document, its text."""

    path: str
    content: str | None


def compare_downloads(context: Context, bundle: Bundle, record: Path) -> tuple[list[Finding], list[str]]:
    """The findings, and the documents that were not downloaded."""
    folder, files, documents = context.options.data_root or context.options.start, bundle.recorded, bundle.documents
    findings: list[Finding] = []
    if published := _published_folder(bundle, folder, None if context.options.data_root else record):
        bundle = bundle.among(present := list(_walk(published)))
        folder, findings = published, list(_intruders(bundle, present))
        files, documents = _as_published(bundle, published)
    here = [_endings(path)[0] for path in [*(file.path for file in files), *documents]]
    if not all((folder / path).is_file() for path in here):
        here = sorted(_walk(folder))
    findings += _compare_files(context, files, folder, here)
    copies = _pair(documents, here, lambda paths: (_text(folder, path) for path in paths))
    for path, copy in copies.items():
        same = copy.content == documents[path]
        message = f"{_naming(path, copy)} is {'' if same else 'not '}the released text"
        findings.append(Finding("pass" if same else "fail", message, check="documents").at((copy.path, 1)))
    return findings, [path for path in documents if path not in copies]


def _published_folder(bundle: Bundle, folder: Path, record: Path | None) -> Path | None:
    """The folder that `publish` wrote, or a download of it. The one that holds the record comes first."""
    places = [file.path for file in bundle.files] or [CARD]
    # A copy that has lost its data must not pass by the files of the current folder.
    candidates = [(record.parent, [*places, CARD])] if record and record.name == RECORD else []
    holding = (one for one, signs in (*candidates, (folder, places)) if any((one / sign).is_file() for sign in signs))
    return next((one for one in holding if (one / RECORD).is_file()), None)


def _as_published(bundle: Bundle, folder: Path) -> tuple[tuple[FileMeasure, ...], Mapping[str, str]]:
    """The files and the documents under their published names. One that was copied by hand keeps its recorded path."""

    def name(path: str, place: str) -> str:
        return place if path in bundle.hashes or (folder / place).is_file() else path

    files = tuple(amended(file, path=name(file.path, bundle.file_places[file.path])) for file in bundle.recorded)
    documents = {name(path, place): bundle.documents[path] for path, place in bundle.document_places.items()}
    return files, documents | {place: text for place, text in bundle.texts.items() if place == LOADER_SETTINGS}


def _intruders(bundle: Bundle, present: list[str]) -> Iterator[Finding]:
    for path in bundle.intruders(present):
        message = f"{path} is no part of the release, and changes what `datasets` loads"
        yield Finding("fail", message, mend="Remove it.", check="bytes").at((path, 1))


def _compare_files(
    context: Context, files: tuple[FileMeasure, ...], folder: Path, here: list[str]
) -> Iterator[Finding]:
    def hashes(paths: list[str]) -> list[str]:
        return [
            one.sha256 for one in hash_files([DataFile(path, str(folder / path)) for path in paths], context.workers)
        ]

    copies = _pair({file.path: file.sha256 for file in files}, here, hashes)
    if absent := [file for file in files if file.path not in copies]:
        # A file may have been renamed too. Only those of the right size are read.
        sizes, taken = {file.bytes for file in absent}, {copy.path for copy in copies.values()}
        others = [path for path in here if path not in taken and (folder / path).stat().st_size in sizes]
        renamed = defaultdict(list)
        for copy in map(Copy, others, hashes(others)):
            renamed[copy.content].append(copy)
        copies |= {file.path: renamed[file.sha256].pop() for file in absent if renamed[file.sha256]}
    wrong = [file for file in files if file.path not in copies or copies[file.path].content != file.sha256]
    for file in wrong:
        if found := copies.get(file.path):
            message = f"{_naming(file.path, found)} has sha256 {found.content}, not {file.sha256}"
        else:
            message = f"{file.path} is not in {folder}, nor in a folder below it"
        yield Finding("fail", message, mend="Download it again, or name its folder with --data-root.", check="bytes")
    if files and not wrong:
        moved = [f"{path} is at {copy.path}" for path, copy in copies.items() if copy.path != path]
        if len(moved) > MOST_NAMED:
            moved[MOST_NAMED:] = [f"and {len(moved) - MOST_NAMED:,} more were found in other places"]
        message = f"sha256 {short(identity(file.sha256 for file in files))}, as released"
        yield Finding("pass", message, examined=count(len(files), "file"), details=tuple(moved), check="bytes")


def _pair(
    released: Mapping[str, str], here: list[str], read: Callable[[list[str]], Iterable[str | None]]
) -> dict[str, Copy]:
    """The copy of each released path: a file of that name with the released content or, failing that, without it.

    A file at the very path that was released is the copy, whatever it holds. Any other file can stand only for the
    released paths that end most like its own, so that `train/0.jsonl` and `val/0.jsonl` cannot pass when swapped.
    """
    endings = {path: _endings(path) for path in released}
    known = {ending for group in endings.values() for ending in group}
    longest = {path: ending for path in here if (ending := next(filter(known.__contains__, _endings(path)), None))}
    contents = dict(zip(longest, read(list(longest)), strict=True))
    copies = {path: Copy(full, contents[full]) for path, (full, *_) in endings.items() if full in contents}
    taken = {copy.path for copy in copies.values()}
    unpaired = defaultdict(list)
    for path in (path for path in longest if path not in taken):
        unpaired[longest[path], contents[path]].append(Copy(path, contents[path]))
    for path in (path for path in released if path not in copies):
        if matching := next(filter(None, (unpaired[ending, released[path]] for ending in endings[path])), None):
            copies[path] = matching.pop()
    differing = {ending: group[0] for (ending, _), group in unpaired.items() if group}
    for path in (path for path in released if path not in copies):
        if copy := next(filter(None, map(differing.get, endings[path])), None):
            copies[path] = copy
    return copies


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`. None leads out of the folder, whatever a record says."""
    parts = [part for part in path.split("/") if part not in ("", ".", "..")] or [""]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _walk(folder: Path) -> Iterator[str]:
    """Every file below the folder, outside git's own. Links are followed, but not into a folder that holds them."""
    for base, folders, names in os.walk(folder, followlinks=True):
        above = {one.resolve() for one in (Path(base), *Path(base).parents)} if folders else set()
        folders[:] = [name for name in folders if name != ".git" and Path(base, name).resolve() not in above]
        prefix = Path(base).relative_to(folder).as_posix()
        yield from (f"{prefix}/{name}".removeprefix("./") for name in names if os.path.isfile(f"{base}/{name}"))


def _text(folder: Path, path: str) -> str | None:
    """None for a file that is not text, which is then no copy of the document."""
    with suppress(RegistryError):
        return work_tree(folder).text(path)
    return None


def _naming(path: str, copy: Copy) -> str:
    return path if copy.path == path else f"{path}, found at {copy.path},"
