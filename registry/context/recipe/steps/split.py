"""`split: {shares, seed}`"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.chance import draws
from registry.analysis.groups import joined, same_content
from registry.context.recipe.assembly import Assembly, ParentRows
from registry.context.recipe.step import BuildStep
from registry.model.configs import Splitting
from registry.model.words import count, some
from registry.rows.consumer import Consumer
from registry.rows.content import InputPrints, TextKeys, as_keys, has_content
from registry.rows.selection import Selection


class SplitStep(BuildStep[Splitting]):
    def __init__(self, assembly: Assembly, number: int) -> None:
        super().__init__(assembly, number)
        if training := some(name for name in self.settings.shares if assembly.is_training(name)):
            raise self.error(
                f"moves rows out of the training splits, and {training} is one", "Leave it out of `shares`."
            )
        assembly.add_splits(list(self.settings.shares))

    def consumers(self, pool: ParentRows) -> Sequence[Consumer[Any]]:
        return [TextKeys(pool.files.layout), InputPrints(pool.files.layout)]

    def apply(self) -> None:
        assembly, training = self.assembly, np.flatnonzero(self.assembly.in_training())
        if not len(training):
            raise self.error("has no rows to move, since no split is one for training")
        group, waiting = self._groups(training)
        sizes = np.bincount(group)
        # By name, since the order of a mapping's keys is not recorded.
        for name, share in sorted(self.settings.shares.items()):
            wanted = max(round(share * len(training)), 1)
            if not len(taken := _filling(sizes[waiting], wanted)):
                hint = "Raise its share, or remove copies with `dedupe` first."
                raise self.error(f"leaves no row in {name}: no group of like rows fits in {count(wanted, 'row')}", hint)
            moved = assembly.rows[training[np.isin(group, waiting[taken])]]
            assembly.split[moved], waiting = assembly.split_names.index(name), np.delete(waiting, taken)
            assembly.fate[assembly.in_parents(moved)] = self.number
        if not len(waiting):
            raise self.error("leaves no row for training")

    def _groups(self, rows: Selection) -> tuple[Selection, Selection]:
        """Each row's group, and the groups in the order in which they are drawn. That rests on what they say alone."""
        texts = self.assembly.of_rows(lambda pool: TextKeys(pool.files.layout))[rows]
        # These are what the `splits` check compares, so that it passes what this step made.
        prompts = as_keys(self.assembly.of_rows(lambda pool: InputPrints(pool.files.layout))[rows])
        group = joined([same_content(texts), same_content(prompts)])
        said = np.where(has_content(texts), texts[:, 1], self.assembly.row_keys()[rows, 1])
        least = said.copy()
        np.minimum.at(least, group, said)
        firsts = np.flatnonzero(group == np.arange(len(group)))
        return group, firsts[np.argsort(draws(self.salt(self.settings.seed), least[firsts]), kind="stable")]


def _filling(sizes: NDArray[Any], room: int) -> Selection:
    """The groups to take in turn, passing over each that no longer fits."""
    taken, left = [np.empty(0, np.intp)], np.arange(len(sizes))
    while len(left := left[sizes[left] <= room]):
        fitting = int(np.searchsorted(np.cumsum(sizes[left]), room, "right"))
        taken.append(left[:fitting])
        room, left = room - int(sizes[taken[-1]].sum()), left[fitting:]
    return np.concatenate(taken)


STEP = SplitStep
