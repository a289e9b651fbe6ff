"""What a new corpus's rows have in common with those of stamped versions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from registry.analysis.diff import by_one_id
from registry.analysis.pairing import UNPAIRED, first_among, partners
from registry.context.command import Context
from registry.context.shared_texts import SearchBudget
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.manifest import Manifest
from registry.model.records.measures import Census
from registry.model.splits import is_held_out
from registry.model.subject import Subject
from registry.model.words import count
from registry.ops.add.splits import unnamed_error
from registry.rows.file_set import FileSet
from registry.rows.index import Keys, ValueKeys
from registry.rows.sweep import result


def held_out_notes(
    context: Context, files: FileSet, parents: Sequence[Subject], assumed: Sequence[str]
) -> Iterator[str]:
    """Says which held-out rows become training data. Files that were only `assumed` to be that must prove it."""
    proved = False
    for parent in (one for one in parents if any(is_held_out(split, one.layout) for split in one.splits)):
        with suppress(Unavailable):
            old, new = by_one_id(context.files.rows_as_stamped(parent), files)
            (training, held_out), (now_training, _) = _by_role(old), _by_role(new)
            fresh = now_training[first_among(training, now_training) == UNPAIRED]
            moved = np.count_nonzero(first_among(held_out, fresh) != UNPAIRED)
            words = f"{count(int(moved), 'row')} that {parent.name} holds out"
            if moved and assumed:
                raise unnamed_error(assumed, f"{words} would become training data")
            if moved:
                yield f"its training data has {words}"
            # Rows in another form pair with nothing, so finding no held-out row shows little unless most are found.
            proved |= 2 * len(fresh) < len(now_training)
    if assumed and not proved:
        raise unnamed_error(assumed, "its parent holds some rows out")


def _by_role(files: FileSet) -> tuple[Keys, Keys]:
    """The values of the training rows, and those of the held-out ones."""
    keys = result(files, ValueKeys(files.layout.id))
    held_out = files.for_each_row([is_held_out(file.split, files.layout) for file in files.files])
    return keys[~held_out], keys[held_out]


class Relative(NamedTuple):
    shared: int
    closeness: int
    name: str


def parent_notes(context: Context, files: FileSet, name: str, manifest: Manifest) -> Iterator[str]:
    """Suggests the stamped version that has the most of these rows, if they are over half of either's."""
    if manifest.census is None or not (rows := manifest.size.rows):
        return
    found, budget = [], SearchBudget(context, rows)
    for other in _nearest_in_size(context, manifest.census):
        stamped, there = context.files.stamped(other), other.size.rows or 0
        hashes = {file.sha256 for file in stamped}
        shared = sum(file.rows or 0 for file in manifest.files if file.sha256 in hashes)
        with suppress(RegistryError):
            theirs = budget.rows_of(other, keys := ValueKeys(other.layout.id))
            paired = partners(result(theirs, keys), result(files, ValueKeys(files.layout.id)))
            shared = max(shared, int(np.count_nonzero(paired != UNPAIRED)))
        if 2 * shared > min(rows, there):
            found.append(Relative(shared, -abs(there - rows), other.name))
    if best := max(found, default=None):
        yield (
            f"{best.name} has {best.shared:,} of its {count(rows, 'row')}. If it was made from that, write"
            f" `parent: {best.name}` in its config, then: registry stamp corpus={name} --replace"
        )


def _nearest_in_size(context: Context, census: Census) -> list[Subject]:
    """The stamped versions that have some of the same fields."""
    found = []
    for ref in context.ledger.stamped("corpus"):
        with suppress(RegistryError):  # Another version's broken config or record does not stop this one.
            manifest = context.ledger.manifest(ref)
            if manifest and manifest.census and not set(manifest.census.fields).isdisjoint(census.fields):
                context.ledger.files(manifest)
                found.append(context.resolver.bare(context.catalog.find(str(ref), ("corpus",))))
    return sorted(found, key=lambda one: abs((one.size.rows or 0) - census.rows))
