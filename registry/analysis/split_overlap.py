"""Which held-out rows are also in a training split. For a row with no prompt, its unlabelled text stands as one."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, combinations, pairwise
from operator import or_
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from registry.analysis.overlap.tokens import tokenize
from registry.analysis.same_text import comparable_layouts, have_other_fields, have_renamed_fields
from registry.model.configs import Layout
from registry.model.records.overlap import GRAM_TOKENS
from registry.model.records.profiles import HeldOut
from registry.model.splits import (
    SPLIT_WORDS,
    STANDING_ROWS,
    STANDING_SHARE,
    TRAIN,
    held_out_splits,
    is_for_evaluation,
    is_held_out,
    splits_named_in,
    training_splits,
)
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import (
    ChoicePrints,
    InputPrints,
    JoinedPrints,
    TextPrints,
    UnorderedPrints,
    input_values,
    keys_of,
    training_values,
)
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, has_id
from registry.rows.selection import Selection, no_longer_there, sweep_selected
from registry.rows.sidecars import is_sidecar_name
from registry.rows.sweep import require_stamped_bytes, result

Prints = NDArray[np.uint64]
Mask = NDArray[np.bool_]
# A text of this many characters is not short, whatever its tokens.
LONG_CHARACTERS = 1000
_SPLIT_FIELDS = ("split", "Split", "SPLIT")
# The fields by which texts are compared. None are named where each row's own training text is.
Way = tuple[str, ...]
# Not by field: as one text, for splits that divide it differently.
JOINED: Way = ("",)
# As a multiple-choice question, for such splits too.
CHOICES: Way = ("", "")
# In any order of the values, for splits that have other names for their fields.
UNORDERED: Way = ("", "", "")
_known_ways: WeakKeyDictionary[FileSet, list[Way]] = WeakKeyDictionary()


def _ways(parts: Sequence[FileSet]) -> list[Way]:
    """How training and held-out texts are compared. A column that only some splits have must not hide a copy."""
    starts = []
    for part, files in enumerate(parts):
        for split, file in {one.split: one for one in reversed(files.files) if not is_sidecar_name(one.path)}.items():
            side = part, is_held_out(split, files.layout)
            starts.append((side, FileSet([file], files.layout, files.workers, hashed=False)))
    # Either of two corpora may stand as the held-out one, as in a claim.
    pairs = [(one, other) for (side, one), (other_side, other) in combinations(starts, 2) if side != other_side]
    shared = sorted({layout.text for pair in pairs for layout, _ in comparable_layouts(*pair)[1:]})
    divided = [JOINED, CHOICES] if any(have_other_fields(*pair) for pair in pairs) else []
    renamed = [UNORDERED] if divided and any(have_renamed_fields(*pair) for pair in pairs) else []
    return [(), *shared, *divided, *renamed]


def _ways_of(files: FileSet) -> list[Way]:
    if files not in _known_ways:
        _known_ways[files] = _ways([files])
    return _known_ways[files]


def _text_prints(layout: Layout, way: Way = ()) -> TextPrints:
    if whole_row := {JOINED: JoinedPrints, CHOICES: ChoicePrints, UNORDERED: UnorderedPrints}.get(way):
        return whole_row(layout)
    return TextPrints(evolve(layout, text=way or layout.text))


def overlap_consumers(files: FileSet, always: bool = False) -> list[Consumer[Any]]:
    """Files that hold nothing out are only asked for a `split` column, unless `always` compared with others."""
    if not always and not held_out_splits([file.split for file in files.files], files.layout):
        return [SplitColumn()]
    ids = [IdKeys(files.layout.id)] if files.layout.id else []
    texts = [_text_prints(files.layout, way) for way in _ways_of(files)]
    return [*texts, InputPrints(files.layout), *ids, SplitColumn()]


@frozen
class SplitColumn(ArrayConsumer):
    """For each row, which of `SPLIT_WORDS` its field `split` names, counted from 1. It is 0 for any other row."""

    dtype = np.dtype(np.uint8)
    cost = 0

    @property
    def fields(self) -> tuple[str, ...]:
        return _SPLIT_FIELDS

    def visit(self, batch: Batch) -> NDArray[np.uint8]:
        numbers = np.zeros(len(batch), np.uint8)
        for values in map(batch.column, batch.keys.intersection(_SPLIT_FIELDS)):
            named = [_split_number(one) if type(one) is str else 0 for one in values]
            numbers = np.maximum(numbers, np.array(named, np.uint8))
        return numbers


def splits_by_column(numbers: NDArray[np.uint8]) -> dict[str, Mask]:
    """From what `SplitColumn` gives. Where some rows name a split, those that name none are for training."""
    found = {name: numbers == number for number, name in enumerate(SPLIT_WORDS, 1)} if numbers.any() else {}
    found |= {TRAIN: found[TRAIN] | (numbers == 0)} if found else {}
    return {name: rows for name, rows in found.items() if rows.any()}


def marked_for_evaluation(files: FileSet) -> dict[str, int]:
    """Where the files hold some rows out, the training rows whose field `split` names another split, by that one."""
    names = [file.split for file in files.files]
    if not held_out_splits(names, files.layout):
        return {}
    training = training_splits(names, files.layout)
    numbers = result(files, SplitColumn())[files.for_each_row([name in training for name in names])]
    meant = {TRAIN, *(word for name in training for word in splits_named_in(name))}
    return {name: int(rows.sum()) for name, rows in splits_by_column(numbers).items() if name not in meant}


@lru_cache(maxsize=256)
def _split_number(value: str) -> int:
    named = splits_named_in(value) if " " not in value.strip() else []
    return list(SPLIT_WORDS).index(named[0]) + 1 if named else 0


def _copies(prints: Prints, among: Prints) -> NDArray[np.intp]:
    """For each print, how often `among` has it, which is sorted in place. A row with no content has no copy."""
    among.sort()
    return np.where(prints, among.searchsorted(prints, "right") - among.searchsorted(prints), 0)


def is_among(prints: Prints, others: Prints) -> Mask:
    """Several times as fast as `np.isin`. A row with no content is among none."""
    order, found = np.argsort(prints), np.zeros(len(prints), bool)
    found[order] = _copies(prints[order], others.copy()) > 0
    return found


@frozen
class LongEnough(ArrayConsumer):
    """For each row, whether its training text, and whether its prompt, is too long to recur by chance."""

    layout: Layout
    dtype = np.dtype((bool, 2))
    cost = 10

    def visit(self, batch: Batch) -> Mask:
        return np.column_stack([_are_long(values(batch, self.layout)) for values in (training_values, input_values)])


@frozen
class AnswerPrints(ArrayConsumer):
    """For each row, a print of the last value of its training text, which is its answer. It is 0 for a short one."""

    layout: Layout
    dtype = np.dtype("<u8")
    cost = 10

    def visit(self, batch: Batch) -> Prints:
        last = [values[-1:] for values in training_values(batch, self.layout)]
        return np.asarray(keys_of([" ".join(map(str, one)).lower().split() for one in last])[:, 0] * _are_long(last))


def _are_long(rows: list[Any]) -> Mask:
    texts = [" ".join(map(str, values))[:LONG_CHARACTERS] for values in rows]
    return np.asarray((np.diff(tokenize(texts).bounds) >= GRAM_TOKENS) | [len(one) == LONG_CHARACTERS for one in texts])


class SplitOverlap:
    """Of some file sets, whose rows count as one list. Each mask has an item for each of the held-out `rows`.

    `splits` has each split's rows, where that is not what their files say, as in the middle of a build. Where
    those hold nothing out, a `split` column may. `layout` says which are trained on, if not the first part's.
    """

    def __init__(self, *parts: FileSet, splits: Mapping[str, Mask] | None = None, layout: Layout | None = None) -> None:
        self._parts, self._given = parts, splits
        self._starts = list(accumulate((files.row_count for files in parts), initial=0))
        names = list(splits or (file.split for files in parts for file in files.files))
        layout = layout or parts[0].layout
        if not held_out_splits(names, layout) and TRAIN in (by_column := self._column_splits(names)):
            self._given, names, layout = by_column, list(by_column), Layout()
        self._splits = held_out_splits(names, layout)
        self._training = self._in_splits(training_splits(names, layout))
        self.rows = np.flatnonzero(self._in_splits(self._splits))

    def _column_splits(self, among: Sequence[str]) -> dict[str, Mask]:
        named = splits_by_column(self._joined(lambda files: result(files, SplitColumn())))
        found = {name: rows & self._in_splits(among) for name, rows in named.items()}
        return {name: rows for name, rows in found.items() if rows.any()}

    def _joined(self, of_part: Callable[[FileSet], NDArray[Any]]) -> NDArray[Any]:
        return of_part(self._parts[0]) if len(self._parts) == 1 else np.concatenate(list(map(of_part, self._parts)))

    def _in_splits(self, names: Sequence[str]) -> Mask:
        if self._given is None:
            return self._joined(lambda files: files.for_each_row([file.split in names for file in files.files]))
        return reduce(or_, (self._given[name] for name in names), np.zeros(self._starts[-1], bool))

    def _texts(self, way: Way = ()) -> Prints:
        return self._joined(lambda files: result(files, _text_prints(files.layout, way)))

    def _prompts(self) -> Prints:
        return self._joined(lambda files: result(files, InputPrints(files.layout)))

    @cached_property
    def _ways(self) -> list[Way]:
        return _ways_of(self._parts[0]) if len(self._parts) == 1 else _ways(self._parts)

    @cached_property
    def _same_text(self) -> Mask:
        copies = (_copies(texts[self.rows], texts[self._training]) for texts in map(self._texts, self._ways))
        return np.asarray(sum(copies), bool)

    @cached_property
    def _prompt_copies(self) -> NDArray[np.intp]:
        prompts = self._prompts()
        return _copies(prompts[self.rows], prompts[self._training])

    @cached_property
    def in_training(self) -> Mask:
        return self._same_text | (self._prompt_copies > 0) if len(self.rows) else np.zeros(0, bool)

    @cached_property
    def _long(self) -> Mask:
        """`LongEnough`, for the rows that are in training, which are read again. Measuring every row would be slow."""
        found = np.zeros((len(self.rows), 2), bool)
        for files, (start, end) in zip(self._parts, pairwise(self._starts), strict=True):
            if (own := self.in_training & (self.rows >= start) & (self.rows < end)).any():
                rows, prints = self.rows[own] - start, TextPrints(files.layout)
                found[own], again = sweep_selected(files, rows, [LongEnough(files.layout), prints])
                for position in rows[again != result(files, prints)[rows]]:
                    raise no_longer_there(files.locate(position)[0])
        return found

    @cached_property
    def _leaked_prompt(self) -> Mask:
        most = max(STANDING_ROWS, STANDING_SHARE * np.count_nonzero(self._training))
        return np.asarray((self._prompt_copies > 0) & (self._prompt_copies <= most) & self._long[:, 1])

    @cached_property
    def _same_exchanges(self) -> tuple[Mask, Selection]:
        """The held-out rows, and the training rows, that share a short prompt and also a long answer.

        Their texts differ where one has a system turn, or has its prompt in one piece.
        """
        prompts, open_rows = self._prompts(), (self._prompt_copies > 0) & ~self._long[:, 1] & ~self._same_text
        found, ours = np.zeros(len(self.rows), bool), self.rows[open_rows]
        if not len(ours):
            return found, ours
        theirs = np.flatnonzero(self._training & is_among(prompts, prompts[ours]))
        answers = [(self._answers(rows), prompts[rows]) for rows in (ours, theirs)]
        held, trained = (np.where(answer, answer ^ prompt, 0) for answer, prompt in answers)
        found[open_rows] = _copies(held, trained.copy()) > 0
        return found, theirs[_copies(trained, held) > 0]

    def _answers(self, rows: Selection) -> Prints:
        parts = zip(self._parts, pairwise(self._starts), strict=True)
        own = [(files, rows[(rows >= start) & (rows < end)] - start) for files, (start, end) in parts]
        for files in (files for files, at in own if len(at)):
            require_stamped_bytes(files)
        return np.concatenate(
            [sweep_selected(files, at, [AnswerPrints(files.layout)])[0] for files, at in own if len(at)]
        )

    def _same_row(self) -> Mask:
        """Even a short text is no coincidence where its id is the same too."""
        if not all(files.layout.id for files in self._parts):
            return np.zeros(len(self.rows), bool)
        ids, texts = self._joined(lambda files: result(files, IdKeys(files.layout.id or ""))), self._texts()
        among = texts[self._training]
        among ^= ids[:, 1][self._training]
        return np.asarray(has_id(ids[self.rows]) & (_copies(texts[self.rows] ^ ids[self.rows, 1], among) > 0))

    @cached_property
    def leaked(self) -> Mask:
        if not self.in_training.any():
            return self.in_training
        by_text = self._same_text & (self._long[:, 0] | self._same_row())
        return np.asarray(by_text | self._leaked_prompt | self._same_exchanges[0])

    def training_copies(self) -> Selection:
        """The training rows that have a held-out row's text, or a prompt of one that has leaked."""
        if not self.in_training.any():
            return np.empty(0, np.intp)
        prompts = self._prompts()
        found = _copies(prompts, prompts[self.rows[self._leaked_prompt]]) > 0
        found[self._same_exchanges[1]] = True
        for texts in map(self._texts, self._ways):
            found |= _copies(texts, texts[self.rows]) > 0
        return np.flatnonzero(found & self._training)

    def rows_by_split(self) -> dict[str, Selection]:
        """The rows of each held-out split that are in training."""
        return {name: self.rows[self._in_splits([name])[self.rows] & self.in_training] for name in self._splits}

    def by_split(self) -> dict[str, HeldOut]:
        found = {}
        for name in self._splits:
            own = self._in_splits([name])[self.rows]
            shared = sum(_copies(one[self.rows[own]], one[self.rows[~own]]) for one in (self._texts(), self._prompts()))
            masks = own, self.in_training[own], self.leaked[own], shared
            found[name] = HeldOut(*(int(np.count_nonzero(mask)) for mask in masks))
        return found


def training_rows(files: FileSet) -> Mask:
    """Those that neither their file nor a `split` column holds out, or all if that leaves none."""
    trained_on = np.ones(files.row_count, bool)
    trained_on[SplitOverlap(files).rows] = False
    return trained_on if trained_on.any() else ~trained_on


def leaked_into(ours: FileSet, here: Mask, theirs: FileSet, there: Mask) -> int:
    """How many of the rows picked `there` would have leaked, if they were held out and those `here` were trained on."""
    splits = {TRAIN: np.append(here, np.zeros_like(there)), "other": np.append(np.zeros_like(here), there)}
    return int(np.count_nonzero(SplitOverlap(ours, theirs, splits=splits, layout=Layout()).leaked))


def leaked_in_mix(mix: Sequence[FileSet], earlier: Sequence[FileSet]) -> list[int]:
    """For each corpus of a mix, and then each `earlier` one, its held-out rows that the mix trains on.

    Beside other corpora, even a lone split such as `test` is held out.
    """

    def held_out(files: FileSet) -> Mask:
        mask = files.for_each_row([is_for_evaluation(file.split, files.layout) for file in files.files]).copy()
        mask[SplitOverlap(files).rows] = True
        return mask

    parts = [*mix, *earlier]
    held, ends = np.concatenate(list(map(held_out, parts))), np.cumsum([files.row_count for files in parts])
    training = ~held
    training[ends[len(mix) - 1] :] = False
    overlap = SplitOverlap(*parts, splits={TRAIN: training, "other": held}, layout=Layout())
    owners = ends.searchsorted(overlap.rows[overlap.leaked], "right")
    return [int(rows) for rows in np.bincount(owners, None, len(parts))]
