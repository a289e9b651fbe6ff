"""Which split each file is in: as it was told, as in the parent, or by the names that the Hugging Face Hub knows."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from registry.context.command import Context
from registry.model.configs import NO_SPLIT, Layout
from registry.model.errors import RegistryError
from registry.model.records.url_names import is_url, public_name
from registry.model.splits import SPLIT_WORDS, TRAIN, is_held_out
from registry.model.subject import Subject
from registry.model.words import count, shared_length, some
from registry.rows.sidecars import is_sidecar_name

_BREAK = r"[-._ 0-9]"
_HUB_SHARD = re.compile(r"(?:.*/)?data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*")
_PARTITION = re.compile(r"(?:^|/)split=([\w.-]+)/")
_SAVED_SPLITS = "dataset_dict.json"


class FileSplits(NamedTuple):
    """`splits` has each file's split, and `order` the splits' order.

    `assumed` are the files that were taken for training data, though nothing says so and a parent holds some out.
    """

    splits: list[str]
    order: list[str]
    assumed: list[str]
    notes: list[str]


def unnamed_error(paths: Sequence[str], why: str) -> RegistryError:
    hint = "Give each file its split, as in `--split train=PATH --split validation=PATH`."
    return RegistryError(f"nothing says which split holds {some(paths, 3)}, and {why}", hint=hint)


class SplitNames:
    """The splits that a new version's parents have, and the files that they have in them."""

    def __init__(self, context: Context, parents: Sequence[Subject]) -> None:
        self.inherited = list(dict.fromkeys(split for one in parents for split in one.corpus.files if split))
        places: dict[str, set[str]] = {}
        self._layouts = [one.layout for one in parents] or [Layout()]
        self._train = next((split for split in self.inherited if not self._is_held_out(split)), TRAIN)
        for parent in parents if self.inherited else ():
            for file in context.ledger.recorded_files(parent.ref):
                for name in (file.path, posixpath.basename(file.path)):
                    places.setdefault(name, set()).add(file.split or self._train)
        self._known = {name: splits.pop() for name, splits in places.items() if len(splits) == 1}

    def place(self, paths: Sequence[str], told: Mapping[int, str], typed: Iterable[str] = ()) -> FileSplits:
        """`told` has the splits that were given, by the file's index. Only names below the `typed` entries count."""
        found = self._by_names(paths, typed) | dict(told)
        data = [at for at, path in enumerate(paths) if not is_sidecar_name(path)] or range(len(paths))
        used = {found[at] for at in data if at in found}
        unnamed = [paths[at] for at in data if at not in found]
        if not (told or self.inherited) and used <= {TRAIN}:
            notes = [f"it has no splits, so a trainer is also given {some(unnamed, 3)}"] if used and unnamed else []
            return FileSplits([NO_SPLIT] * len(paths), [NO_SPLIT], [], notes)
        rest = self.inherited[0] if len(self.inherited) == 1 and not used else self._train
        if unnamed and not told and (held_out := list(filter(self._is_held_out, sorted(used)))):
            raise unnamed_error(unnamed, f"other files are in {some(held_out)}")
        found |= {at: rest for at in data if at not in found}
        present = dict.fromkeys(found[at] for at in data)
        order = [split for split in dict.fromkeys([*self.inherited, *present]) if split in present]
        # A sidecar at the top, such as dataset_dict.json, is hashed with the first split.
        splits = [found[at] if found.get(at) in present else order[0] for at in range(len(paths))]
        notes = ["splits: " + ", ".join(f"{one} ({count(splits.count(one), 'file')})" for one in order)]
        if lost := [split for split in self.inherited if split not in present]:
            notes.append(f"no file is in {some(lost)}, which its parent has")
        doubtful = not told and not self._is_held_out(rest) and any(map(self._is_held_out, self.inherited))
        return FileSplits(splits, order, unnamed if doubtful else [], notes)

    def _is_held_out(self, split: str) -> bool:
        return all(is_held_out(split, layout) for layout in self._layouts)

    def _by_names(self, paths: Sequence[str], typed: Iterable[str]) -> dict[int, str]:
        steps = [_steps(path) for path in paths]
        shared = shared_length([*(one[:-1] for one in steps), *map(_steps, typed)])
        shards = [named[1] if (named := _HUB_SHARD.fullmatch(path)) else None for path in paths]
        # Unless one of them is named for a split, `data/part-00000-of-00008.jsonl` are only shards.
        sharded = any(self._in_name(name) for name in set(shards) if name)
        stated, found = self._stated(["/".join(one[shared:]) for one in steps]), {}
        in_folder: dict[str, set[str]] = {}
        for *folders, name in steps:
            in_folder.setdefault("/".join(folders), set()).update(self._in_name(name, whole=True))
        for at, (path, (*folders, name)) in enumerate(zip(paths, steps, strict=True)):
            by_folder = {split for folder in folders[shared:] for split in self._in_name(folder)}
            if len(in_folder["/".join(folders)]) > 1:  # As in `training_data/`, with train.jsonl and test.jsonl.
                by_folder = set()
            # One file alone is held out from nothing, and `unit_test_gen.jsonl` may well be training data.
            by_name = self._in_name(name, whole=len(paths) == 1 and not self.inherited)
            as_before = self._known.get(name)
            if is_sidecar_name(path):
                by_name, as_before = set(), None
            by_shard = {shard} if sharded and (shard := shards[at]) else set()
            meant = stated.get(at) or by_shard or by_folder or by_name or set(filter(None, [as_before]))
            if split := self._known.get(path) or (meant.pop() if len(meant) == 1 else None):
                found[at] = split
        return found

    def _stated(self, paths: Sequence[str]) -> dict[int, set[str]]:
        """The splits that a writer named: the folders of a saved `DatasetDict`, or partitions such as `split=test`."""
        saved = [path.removesuffix(_SAVED_SPLITS) for path in paths if posixpath.basename(path) == _SAVED_SPLITS]
        found = {at: named[1] for at, path in enumerate(paths) if (named := _PARTITION.search(path))}
        if not any(map(self._in_name, set(found.values()))):
            found = {}
        for root in saved:
            below = (path.removeprefix(root).split("/") if path.startswith(root) else [] for path in paths)
            found |= {at: steps[0] for at, steps in enumerate(below) if len(steps) == 2}
        # A usual name is spelt as the parent or the Hub spells it, and `train_sft` stays as it is.
        usual = {word for words in SPLIT_WORDS.values() for word in words}
        return {at: self._in_name(name) if name.lower() in usual else {name} for at, name in found.items()}

    def _in_name(self, name: str, whole: bool = False) -> set[str]:
        """The splits that a file's or a folder's name mentions, each as the parent calls it."""
        own = [split for split in self.inherited if _mentions(name, split)]
        longest = {split for split in own if not any(split != other and split in other for other in own)}
        for split, words in SPLIT_WORDS.items():
            mentioned = [word for word in words if _mentions(name, word, whole)]
            if mentioned and not any(_mentions(one, word) for one in longest for word in mentioned):
                longest.add(next((one for one in self.inherited if one.lower() in words), split))
        return longest


def _mentions(name: str, word: str, whole: bool = False) -> bool:
    """As a word of its own, or as the `whole` name apart from a shard's number and the extension."""
    pattern = (
        rf"{re.escape(word)}(?:{_BREAK}|-of-)*(\.[\w.]+)?" if whole else rf"(.*{_BREAK})?{re.escape(word)}({_BREAK}.*)?"
    )
    spellings = {name, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)}
    return any(re.fullmatch(pattern, one, re.IGNORECASE) for one in spellings)


def _steps(path: str) -> list[str]:
    """A URL's host is no folder."""
    return public_name(path).split("/")[3:] or [""] if is_url(path) else path.split("/")
