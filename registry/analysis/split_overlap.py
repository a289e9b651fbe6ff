"""Which held-out rows are also in a training split."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.overlap.tokens import tokenize
from registry.analysis.same_text import comparable_layouts
from registry.model.configs import Layout
from registry.model.records.overlap import GRAM_TOKENS
from registry.model.records.profiles import HeldOut
from registry.model.splits import held_out_splits, training_splits
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import PromptPrints, TextPrints, prompt_values, training_values
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, has_id
from registry.rows.selection import Selection, no_longer_there, sweep_selected
from registry.rows.sweep import result

Prints = NDArray[np.uint64]
Mask = NDArray[np.bool_]
# A prompt of more training rows than both of these is a task's standing instruction, and names no item.
STANDING_ROWS, STANDING_SHARE = 20, 0.2
# A text of this many characters is not short, whatever its tokens.
LONG_CHARACTERS = 1000
_text_ways: WeakKeyDictionary[FileSet, list[tuple[TextPrints, TextPrints]]] = WeakKeyDictionary()


def _ways(files: FileSet) -> list[tuple[TextPrints, TextPrints]]:
    """How training and held-out texts are compared. A column that only some splits have must not hide a copy."""
    if files not in _text_ways:
        layout, names = files.layout, [file.split for file in files.files]

        def start_of(splits: Sequence[str]) -> list[FileSet]:
            return [FileSet([files.files[names.index(one)]], layout, files.workers, hashed=False) for one in splits]

        pairs = [
            pair
            for training in start_of(training_splits(names, layout))
            for held_out in start_of(held_out_splits(names, layout))
            for pair in comparable_layouts(training, held_out)
        ]
        ways = ((TextPrints(ours), TextPrints(theirs)) for ours, theirs in [(layout, layout), *pairs])
        _text_ways[files] = list(dict.fromkeys(ways))
    return _text_ways[files]


def overlap_consumers(files: FileSet) -> list[Consumer[Any]]:
    if not held_out_splits([file.split for file in files.files], files.layout):
        return []
    ids = [IdKeys(files.layout.id)] if files.layout.id else []
    return [*(one for way in _ways(files) for one in way), PromptPrints(files.layout), *ids]


def _copies(prints: Prints, among: Prints) -> NDArray[np.intp]:
    """For each print, how often `among` has it, which is sorted in place. A row with no content has no copy."""
    among.sort()
    return np.where(prints, among.searchsorted(prints, "right") - among.searchsorted(prints), 0)


@frozen
class LongEnough(ArrayConsumer):
    """For each row, whether its training text, and whether its prompt, is too long to recur by chance."""

    layout: Layout
    dtype = np.dtype((bool, 2))
    cost = 10

    def visit(self, batch: Batch) -> Mask:
        return np.column_stack([_are_long(values(batch, self.layout)) for values in (training_values, prompt_values)])


def _are_long(rows: list[Any]) -> Mask:
    texts = [" ".join(map(str, values))[:LONG_CHARACTERS] for values in rows]
    return np.asarray((np.diff(tokenize(texts).bounds) >= GRAM_TOKENS) | [len(one) == LONG_CHARACTERS for one in texts])


class SplitOverlap:
    """Each mask has an item for each of the held-out `rows`."""

    def __init__(self, files: FileSet) -> None:
        names = [file.split for file in files.files]
        training, self._splits = training_splits(names, files.layout), held_out_splits(names, files.layout)
        self._files, self._training = files, files.for_each_row([name in training for name in names])
        self.rows = np.flatnonzero(files.for_each_row([name in self._splits for name in names]))

    def _prints(self, consumer: TextPrints | PromptPrints) -> Prints:
        return result(self._files, consumer)

    @cached_property
    def _same_text(self) -> Mask:
        copies = (
            _copies(self._prints(held_out)[self.rows], self._prints(training)[self._training])
            for training, held_out in _ways(self._files)
        )
        return np.asarray(sum(copies), bool)

    @cached_property
    def _prompt_copies(self) -> NDArray[np.intp]:
        prompts = self._prints(PromptPrints(self._files.layout))
        return _copies(prompts[self.rows], prompts[self._training])

    @cached_property
    def in_training(self) -> Mask:
        return self._same_text | (self._prompt_copies > 0) if len(self.rows) else np.zeros(0, bool)

    @cached_property
    def _long(self) -> Mask:
        """`LongEnough`, for the rows that are in training, which are read again. Measuring every row would be slow."""
        files, found = self._files, np.zeros((len(self.rows), 2), bool)
        rows, prints = self.rows[self.in_training], TextPrints(files.layout)
        found[self.in_training], again = sweep_selected(files, rows, [LongEnough(files.layout), prints])
        for position in rows[again != self._prints(prints)[rows]]:
            raise no_longer_there(files.locate(position)[0])
        return found

    @cached_property
    def _leaked_prompt(self) -> Mask:
        most = max(STANDING_ROWS, STANDING_SHARE * np.count_nonzero(self._training))
        return np.asarray((self._prompt_copies > 0) & (self._prompt_copies <= most) & self._long[:, 1])

    def _same_row(self) -> Mask:
        """Even a short text is no coincidence where its id is the same too."""
        if not (field := self._files.layout.id):
            return np.zeros(len(self.rows), bool)
        ids, texts = result(self._files, IdKeys(field)), self._prints(TextPrints(self._files.layout))
        among = texts[self._training]
        among ^= ids[:, 1][self._training]
        return np.asarray(has_id(ids[self.rows]) & (_copies(texts[self.rows] ^ ids[self.rows, 1], among) > 0))

    @cached_property
    def leaked(self) -> Mask:
        if not self.in_training.any():
            return self.in_training
        return np.asarray((self._same_text & (self._long[:, 0] | self._same_row())) | self._leaked_prompt)

    def training_copies(self) -> Selection:
        """The training rows that have a held-out row's text, or a prompt of one that has leaked."""
        if not self.in_training.any():
            return np.empty(0, np.intp)
        prompts = self._prints(PromptPrints(self._files.layout))
        found = _copies(prompts, prompts[self.rows[self._leaked_prompt]]) > 0
        for training, held_out in _ways(self._files):
            found |= _copies(self._prints(training), self._prints(held_out)[self.rows]) > 0
        return np.flatnonzero(found & self._training)

    def _in_split(self, name: str) -> Mask:
        return self._files.for_each_row([file.split == name for file in self._files.files])[self.rows]

    def rows_by_split(self) -> dict[str, Selection]:
        """The rows of each held-out split that are in training."""
        return {name: self.rows[self._in_split(name) & self.in_training] for name in self._splits}

    def by_split(self) -> dict[str, HeldOut]:
        files, found = self._files, {}
        for name in self._splits:
            own = self._in_split(name)
            prints = self._prints(TextPrints(files.layout)), self._prints(PromptPrints(files.layout))
            shared = sum(_copies(one[self.rows[own]], one[self.rows[~own]]) for one in prints)
            masks = own, self.in_training[own], self.leaked[own], shared
            found[name] = HeldOut(*(int(np.count_nonzero(mask)) for mask in masks))
        return found
