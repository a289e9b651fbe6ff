"""Which row of which parent each of a corpus's rows is."""

from collections.abc import Sequence

import numpy as np

from registry.analysis.diff import by_one_id
from registry.analysis.matching import index_consumers
from registry.analysis.pairing import UNPAIRED, first_among, partners
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, ValueKeys, has_id
from registry.rows.selection import Selection
from registry.rows.sweep import Request, result, sweep


def origins(child: FileSet, parents: Sequence[FileSet]) -> Selection:
    """For each row, its position among all the parents' rows, one parent after another; or `UNPAIRED`.

    Equal values decide, whatever the ids and splits. Parents that are joined often number their rows alike, so an id
    counts only for a row that no parent holds, and only where more rows agree in both id and value.
    """
    pairs = [by_one_id(parent, child) for parent in parents]
    sweep(*(Request(side, index_consumers(side.layout)) for pair in pairs for side in pair))
    found = np.full(child.row_count, UNPAIRED, np.intp)
    starts = np.cumsum([0, *(old.row_count for old, _ in pairs)])
    values = [[result(side, ValueKeys(side.layout.id)) for side in pair] for pair in pairs]
    # Copies pair one for one at first, so that a row which two parents hold counts once under each.
    for pair_up in (partners, first_among):
        for start, (old, new) in zip(starts, values, strict=False):
            if len(left := np.flatnonzero(found == UNPAIRED)):
                there = pair_up(old, new[left])
                found[left] = np.where(there == UNPAIRED, UNPAIRED, start + there)
    for start, pair, (old, new) in zip(starts, pairs, values, strict=False):
        if (found == UNPAIRED).any() and all(side.layout.id for side in pair):
            old_ids, new_ids = (result(side, IdKeys(side.layout.id or "")) for side in pair)
            there = first_among(old_ids, new_ids)
            namesakes = np.flatnonzero((there != UNPAIRED) & has_id(new_ids))
            edited = namesakes[found[namesakes] == UNPAIRED]
            if len(edited) < np.count_nonzero((old[there[namesakes]] == new[namesakes]).all(axis=1)):
                found[edited] = start + there[edited]
    return found
