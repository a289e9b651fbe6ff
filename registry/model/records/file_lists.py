"""Measured files against what was declared, and against an earlier stamp."""

from collections import deque
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from operator import attrgetter, eq
from typing import NamedTuple

from registry.model.configs import Releasable, Size
from registry.model.records.manifest import size_of, splits_of
from registry.model.records.measures import FileMeasure, identity
from registry.model.records.structs import amended
from registry.model.records.url_names import WEB, is_url, recorded_names
from registry.model.words import figure

_placed = attrgetter("path", "sha256", "split")
_content = attrgetter("sha256", "split")


class Contradiction(NamedTuple):
    message: str
    keys: tuple[str | int, ...]


class Difference(NamedTuple):
    path: str
    old: FileMeasure | None
    new: FileMeasure | None

    def __str__(self) -> str:
        if self.old is None or self.new is None:
            return f"{self.path} {'was added' if self.new else 'is missing'}"
        if self.old.sha256 != self.new.sha256:
            return f"{self.path} has sha256 {self.new.sha256}, not {self.old.sha256}"
        return f"{self.path} is in another split or another place in the order"


def differences(old: Sequence[FileMeasure], new: Sequence[FileMeasure]) -> list[Difference]:
    if len(old) == len(new) and all(map(eq, map(_placed, old), map(_placed, new))):
        return []
    before, after = {file.path: file for file in old}, {file.path: file for file in new}
    found = [
        Difference(path, before.get(path), after.get(path))
        for path in before | after
        if path not in before or path not in after or _content(before[path]) != _content(after[path])
    ]
    moved = [one for one, other in zip(old, new, strict=False) if one.path != other.path]
    return found or [Difference(file.path, file, after[file.path]) for file in moved[:1]]


def same_bytes(old: Sequence[FileMeasure], new: Sequence[FileMeasure]) -> bool:
    """Under any names: where the data lies is no part of its identity. A partition's name is in its rows, though."""
    return list(map(_content, old)) == list(map(_content, new)) and all(map(_same_partition, old, new))


def _same_partition(old: FileMeasure, new: FileMeasure) -> bool:
    """Files that were only hashed have no `partition`, so each side's is looked for in the other's path."""
    if not (old.partition or new.partition):
        return True
    return all({*one.partition.split("/")} <= {"", *other.path.split("/")} for one, other in ((old, new), (new, old)))


def split_hashes(files: Sequence[FileMeasure]) -> dict[str, str]:
    """The identity of each split as a trainer is given it, with files that have no split under `train`."""
    hashes: dict[str, list[str]] = {}
    for file in files:
        hashes.setdefault(file.split or "train", []).append(file.sha256)
    return {split: identity(listed) for split, listed in hashes.items()}


def contradictions(
    config: Releasable, listed: Sequence[FileMeasure], files: Sequence[FileMeasure]
) -> Iterator[Contradiction]:
    """Every declared hash and figure that the files do not bear out. `listed` was taken in from a list of hashes."""
    expect, sha256 = config.expect, identity(file.sha256 for file in files)
    if expect.sha256 not in (None, sha256):
        yield Contradiction(f"sha256 is {sha256}, and `expect` says {expect.sha256}", ("expect", "sha256"))
    yield from _sizes(expect, size_of(files), "", ("expect",))
    splits = splits_of(files)
    for name, size in expect.splits.items():
        yield from _sizes(size, splits.get(name, Size()), f" in {name}", ("expect", "splits", name))
    yield from _pinned_entries(config, files)
    if [file.sha256 for file in listed] == [file.sha256 for file in files]:
        # A list declares bytes in an order, and neither where they lie nor their splits.
        listed = [amended(one, path=file.path, split=file.split) for one, file in zip(listed, files, strict=True)]
    if listed:
        by_path = {file.path: file for file in files}
        for difference in differences(listed, files):
            yield Contradiction(f"against the declared list of hashes, {difference}", ("files",))
        for file in listed:
            if file.path in by_path:
                yield from _sizes(size_of([file]), size_of([by_path[file.path]]), f" in {file.path}", ("files",))


def _sizes(declared: Size, measured: Size, where: str, keys: tuple[str, ...]) -> Iterator[Contradiction]:
    for name in ("rows", "bytes", "files", "tokens"):
        stated, found = getattr(declared, name), getattr(measured, name)
        if stated not in (None, found):
            seen = "they were not counted" if found is None else f"there are {figure(found)}"
            yield Contradiction(f"{figure(stated)} {name} are declared{where}, and {seen}", (*keys, name))


def _pinned_entries(config: Releasable, files: Sequence[FileMeasure]) -> Iterator[Contradiction]:
    urls = recorded_names(pin.path for pins in config.files.values() for pin in pins if is_url(pin.path))
    for split, pins in config.files.items():
        for index, pin in enumerate(pins):
            entry = urls.get(pin.path, pin.path).removeprefix("file://")
            if pin.sha256 and pin.sha256 != (found := identity(one.sha256 for one in files if _names(entry, one.path))):
                shown = entry.rpartition("/")[2] if pin.path in urls else entry
                message = f"{shown} has sha256 {found}, and the config says {pin.sha256}"
                yield Contradiction(message, ("files", split, index))


def _names(entry: str, path: str) -> bool:
    if entry.startswith(WEB):
        return entry == path
    return (entry.startswith("/") and entry.endswith(f"/{path}")) or reaches(entry, path)


def reaches(entry: str, path: str) -> bool:
    """Whether an entry of `files` is this path, a folder above it, or a glob for either."""

    def match(patterns: list[str], parts: list[str]) -> bool:
        if not patterns or patterns[0] == "**":
            return not patterns or any(match(patterns[1:], parts[skip:]) for skip in range(len(parts)))
        fits = bool(parts) and (parts[0] == patterns[0] or fnmatchcase(parts[0], patterns[0]))
        return fits and match(patterns[1:], parts[1:])

    return match([part for part in entry.split("/") if part != "."], path.split("/"))


def still_lists(config: Releasable, files: Sequence[FileMeasure]) -> bool:
    """Whether `files` could expand to the stamped ones, judged with no data. URLs and absolute paths cannot be."""
    entries = [(split, pin.path) for split, pins in config.files.items() for pin in pins]
    remote = any(":" in file.path for file in files)
    if any(entry.startswith(("/", "file://")) or (remote and ":" in entry) for _, entry in entries):
        return True
    left = deque(files)
    for split, entry in entries:
        before = len(left)
        while left and left[0].split == split and reaches(entry, left[0].path):
            left.popleft()
        if len(left) == before:
            return False
    return not left
