"""The files that `add` was given, and short entries for `files` that mean exactly some of them."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from attrs import evolve

from registry.context.command import Context
from registry.context.drafts import entry
from registry.model.configs import NO_SPLIT
from registry.model.errors import RegistryError
from registry.model.records.url_names import is_url, public_name
from registry.storage.files import DataFile, locate


class Entries:
    """`files` has each file once, and `typed` the entry that brought it in. `told` has its split, if that was given.

    Files are known by their index in `files`.
    """

    def __init__(self, context: Context, paths: Sequence[str], splits: Mapping[str, Sequence[str]]) -> None:
        self._listing = cache(lambda one: locate({NO_SPLIT: [one]}, context.data_root))
        self.files: list[DataFile] = []
        self.typed: list[str] = []
        self.told: dict[int, str] = {}
        self._index: dict[str, int] = {}
        for split, listed in {NO_SPLIT: paths, **splits}.items():
            for one in (entry(context, path) for path in listed):
                if missing := self._listing(one).missing:
                    raise RegistryError("there is no such file", missing[0])
                for file in self._listing(one).files:
                    self._take(file, one, split)

    def _take(self, file: DataFile, typed: str, split: str) -> None:
        at = self._index.setdefault(file.location, len(self.files))
        if at == len(self.files):
            self.files.append(file)
            self.typed.append(typed)
        elif not split or at in self.told:
            raise RegistryError("is listed twice", file.path, hint="Give each file once, and in one split.")
        if split:
            self.told[at], self.typed[at] = split, typed

    def _place(self, file: DataFile) -> int | None:
        """None for a file that was not given, or that would be read otherwise under another entry."""
        at = self._index.get(file.location)
        return at if at is not None and _without_split(self.files[at]) == _without_split(file) else None

    def meaning(self, chosen: Iterable[int]) -> list[str]:
        """Entries that bring in these files and no other: what was typed, or else folders, globs and single files."""
        wanted, found = list(chosen), []
        left: set[int | None] = set(wanted)
        refused: set[str] = set()
        for at in wanted:
            for one in _spellings(self.files[at].path, self.typed[at]) if at in left else ():
                held = [] if one in refused else list(map(self._place, self._listing(one).files))
                if at in held and all(other in left for other in held):
                    path = self.files[at].path
                    alone = len(held) == 1 and one != self.typed[at] and glob.has_magic(one)
                    found.append(path if alone and list(map(self._place, self._listing(path).files)) == held else one)
                    left.difference_update(held)
                    break
                refused.add(one)
            if at in left:
                raise RegistryError("cannot be listed apart from its neighbours", self.files[at].path)
        return found


def _without_split(file: DataFile) -> DataFile:
    """A split's name says as much as the partition column `split`, so an entry may lose that one."""
    kept = [folder for folder in file.partition.split("/") if not folder.startswith("split=")]
    return evolve(file, partition="/".join(kept)) if file.partition else file


def _spellings(path: str, typed: str) -> Iterator[str]:
    """From the broadest to the narrowest."""
    yield typed
    *folders, name = path.split("/")
    steps = (public_name(typed) if is_url(typed) else typed).split("/")
    fixed = next((at for at, (one, other) in enumerate(zip(folders, steps, strict=False)) if one != other), len(steps))
    yield from ("/".join(folders[:end]) for end in range(fixed + 1, len(folders) + 1))
    escaped = list(map(glob.escape, folders))
    # Only a glob keeps the column of a partition.
    across = ["*" if "=" in one and not one.startswith("split=") else one for one in escaped[fixed:]]
    for pattern in (re.sub(r"\d[^.]*", "*", glob.escape(name), count=1), re.sub(r"\d+", "*", glob.escape(name))):
        yield "/".join([*escaped[:fixed], *("*" for _ in folders[fixed:]), pattern])
        yield "/".join([*escaped[:fixed], *across, pattern])
        yield "/".join([*escaped, pattern])
    yield path
