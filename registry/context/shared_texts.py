"""Which texts of other versions a corpus has: from their rows where those can be had, or else from a sample."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from attrs import evolve

from registry.analysis.row_tests import Mask
from registry.analysis.same_text import comparable_layouts, have_other_system_turns, have_renamed_fields
from registry.analysis.split_overlap import LongEnough, Prints, is_among, training_rows
from registry.analysis.text_sample import checksum, distinct, prints_in
from registry.context.command import Context
from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.model.limits import MIB
from registry.model.records.provenance import TextSample
from registry.model.records.url_names import is_url
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.content import DialoguePrints, InputPrints, TextPrints, UnorderedPrints
from registry.rows.file_set import FileSet
from registry.rows.selection import sweep_selected
from registry.rows.sweep import is_cached, result

# A search among other versions stops at these, so that it stays quick in a large workspace.
MOST_COMPARED_ROWS = 10_000_000
MOST_READ_BYTES = 64 * MIB
# Texts recur by chance. These many long ones do not. Where they are half of a corpus, or of a known origin, nor do
# these many short ones, or a single long one.
LEAST_LONG_TEXTS, LEAST_SHORT_TEXTS = 5, 20
MEASURED_TEXTS = 200


class SearchBudget:
    """How much of other versions a search among them has compared and read."""

    def __init__(self, context: Context, own_rows: int) -> None:
        self._context, self._own_rows, self._rows, self._bytes = context, own_rows, 0, 0

    def rows_of(self, other: Subject, consumer: Consumer[Prints]) -> FileSet:
        """Its rows as they were stamped. They are `Unavailable` if the consumer's result costs more than is left."""
        # Only to list remote files would ask their server.
        if self._rows >= MOST_COMPARED_ROWS or any(is_url(one.path) for one in self._context.files.stamped(other)):
            raise Unavailable(f"the rows of {other.name} are not compared")
        files = self._context.files.rows_as_stamped(other)
        self.pay_for(files, consumer)
        self._rows += self._own_rows + (other.size.rows or 0)
        return files

    def pay_for(self, files: FileSet, consumer: Consumer[Prints]) -> None:
        unread = 0 if is_cached(files, consumer) else sum(size or 0 for _, size in files.hashes)
        if self._bytes + unread > MOST_READ_BYTES:
            raise Unavailable("the files are too large to compare")
        self._bytes += unread


class Comparison(NamedTuple):
    """`ours` has a print for each row here, taken in this `way`. `held` says which of `theirs` are among those.

    `theirs` has one for each row of `files`. With no files, it is only the sample that their stamp recorded.
    With `whole`, all their training texts seem to be here. With `same`, the two have the same texts and no others.
    """

    way: TextPrints
    ours: Prints
    theirs: Prints
    held: Mask
    whole: bool
    same: bool
    files: FileSet | None = None

    def rows_with(self, picked: Mask, other: Subject) -> int:
        """How many rows here have the other's texts that are picked. From a sample, it is an estimate."""
        if self.files is None:
            return min(round(float(picked.mean()) * (other.size.rows or 0)), len(self.ours))
        return int(np.count_nonzero(is_among(self.ours, self.theirs[picked]))) if picked.any() else 0


class SharedTexts:
    """A row is not new for a column that only one side counts as text, for a column's name or for a system turn."""

    def __init__(self, context: Context, files: FileSet, fields: tuple[str, ...]) -> None:
        self._files, self._fields = files, fields
        self._budget, self._own_budget = (SearchBudget(context, files.row_count) for _ in range(2))
        self._ours = cache(self._our_prints)

    def by_sample(self, other: Subject) -> Comparison | None:
        """None if its stamp has no sample."""
        if not (other.manifest and other.manifest.provenance and (sample := other.manifest.provenance.sample)):
            return None
        layouts, text = [self._files.layout], other.manifest.layout.text
        if text and {name.partition(".")[0] for name in text} <= {*self._fields}:
            layouts.append(evolve(self._files.layout, text=text))
        return _best(self._with_sample(sample, layouts))

    def _with_sample(self, sample: TextSample, layouts: list[Layout]) -> Iterator[Comparison]:
        for layout in layouts:
            with suppress(Unavailable):
                (ours, texts), theirs = self._ours(TextPrints(layout)), prints_in(sample)
                held = _among(theirs, texts)
                same = checksum(texts) == sample.checksum
                # With no more texts than they have, only a checksum shows that none was dropped or edited.
                all_training = sample.training_checksum in (checksum(texts), checksum(theirs))
                whole = bool(held.all()) and (same or all_training or len(texts) > sample.texts)
                yield Comparison(TextPrints(layout), ours, theirs, held, whole, same and layout == self._files.layout)

    def by_rows(self, other: Subject) -> Comparison | None:
        """None if its rows cannot be had, or cost too much."""
        return _best(self._with_rows(other))

    def _with_rows(self, other: Subject) -> Iterator[Comparison]:
        with suppress(RegistryError):  # Another version's absent files do not stop this stamp.
            files = self._budget.rows_of(other, TextPrints(other.layout))
            yield self._compared(TextPrints(self._files.layout), files, TextPrints(other.layout))
            for ours, theirs in self._further_ways(other, files):
                self._budget.pay_for(files, theirs)
                found = self._compared(ours, files, theirs)
                # The other ways leave out some text, which may be all that one version adds to the other.
                yield found if isinstance(ours, UnorderedPrints) else found._replace(same=False)

    def by_cached_rows(self, files: FileSet) -> Comparison:
        """Of files that were written over. It raises unless the cache still has their texts' prints."""
        return self._compared(TextPrints(self._files.layout), files, TextPrints(files.layout))

    def by_prompts(self, compared: Comparison) -> Comparison | None:
        """Of the rows that were `compared`. It knows a row that has a new answer, or is in a chat or a template."""
        with suppress(RegistryError):
            if (files := compared.files) and not compared.whole:
                self._budget.pay_for(files, theirs := InputPrints(files.layout))
                return self._compared(InputPrints(self._files.layout), files, theirs)._replace(whole=False, same=False)
        return None

    def _further_ways(self, other: Subject, files: FileSet) -> Iterator[tuple[TextPrints, TextPrints]]:
        """They read the first rows of both, so each is looked into only where it may apply."""
        layouts = self._files.layout, other.layout
        if not other.layout.text or other.layout.text != self._files.layout.text:
            for ours, theirs in comparable_layouts(self._files, files)[1:]:
                yield TextPrints(ours), TextPrints(theirs)
            if have_renamed_fields(self._files, files):
                yield UnorderedPrints(layouts[0]), UnorderedPrints(layouts[1])
        profile = other.manifest.profile if other.manifest else None
        if profile and profile.chats and have_other_system_turns(self._files, files):
            yield DialoguePrints(layouts[0]), DialoguePrints(layouts[1])

    def _compared(self, way: TextPrints, files: FileSet, their_way: TextPrints) -> Comparison:
        (ours, texts), theirs = self._ours(way), result(files, their_way)
        held = _among(theirs, texts)
        whole = bool(held.any() and held[(theirs != 0) & training_rows(files)].all())
        return Comparison(way, ours, theirs, held, whole, whole and np.array_equal(distinct(theirs), texts), files)

    def _our_prints(self, consumer: TextPrints) -> tuple[Prints, Prints]:
        """Of each row, and the distinct ones."""
        if consumer != TextPrints(self._files.layout):
            self._own_budget.pay_for(self._files, consumer)
        prints = result(self._files, consumer)
        return prints, distinct(prints)

    def is_no_chance(self, compared: Comparison, shared: Mask, known_origin: bool = False) -> bool:
        """Whether those of their texts that `shared` picks are too many or too long to recur by chance.

        Fewer will do from a `known_origin`: an ancestor, or a version from which a copy is already on record.
        """
        texts, ours = distinct(compared.theirs[shared]), compared.ours
        likely = known_origin or 2 * len(texts) >= min(len(ours), len(compared.theirs))
        least_long = 1 if likely else LEAST_LONG_TEXTS
        if len(texts) < least_long or (likely and len(texts) >= LEAST_SHORT_TEXTS):
            return len(texts) >= least_long
        rows = np.flatnonzero(_among(ours, texts[:MEASURED_TEXTS]))
        firsts = np.sort(rows[np.unique(ours[rows], return_index=True)[1]])
        (long,) = sweep_selected(self._files, firsts, [LongEnough(compared.way.layout)])
        return int(np.count_nonzero(long[:, int(isinstance(compared.way, InputPrints))])) >= least_long


def _among(prints: Prints, ordered: Prints) -> Mask:
    if not len(ordered):
        return np.zeros(len(prints), bool)
    return np.asarray(ordered.take(ordered.searchsorted(prints), mode="clip") == prints)


def _best(ways: Iterator[Comparison]) -> Comparison | None:
    """The way that finds most. No further one is tried once one has found all."""
    found = []
    for one in ways:
        found.append(one)
        if one.whole:
            break
    return max(found, key=lambda one: np.count_nonzero(one.held), default=None)
