"""Which row of which parent each of a corpus's rows is."""

from collections.abc import Sequence

import numpy as np

from registry.analysis.diff import by_one_id
from registry.analysis.matching import index_consumers
from registry.analysis.pairing import UNPAIRED, first_among, partners
from registry.analysis.row_tests import Mask
from registry.rows.content import TextPrints, as_keys, has_content
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, Keys, ValueKeys, has_id
from registry.rows.selection import Selection
from registry.rows.sweep import Request, result, sweep


def origins(child: FileSet, parents: Sequence[FileSet], offered: Sequence[Mask]) -> Selection:
    """For each row, its position among all the parents' rows, one parent after another; or `UNPAIRED`.

    Only the rows that are `offered` count. Equal values decide, whatever the ids and splits, and then equal training
    text. Parents that are joined often number their rows alike, so an id counts only for a row that no parent holds,
    and only where more rows agree in both id and value.
    """
    pairs = [by_one_id(parent, child) for parent in parents]
    sweep(*(Request(side, index_consumers(side.layout)) for pair in pairs for side in pair))
    found = np.full(child.row_count, UNPAIRED, np.intp)
    starts = np.cumsum([0, *(old.row_count for old, _ in pairs)])
    values = [[result(side, ValueKeys(side.layout.id)) for side in pair] for pair in pairs]

    def pair_by(keys: Sequence[Sequence[Keys]], among: Sequence[Mask]) -> None:
        # Copies pair one for one at first, so that a row which two parents hold counts once under each.
        for pair_up in (partners, first_among):
            for start, (old, new), rows in zip(starts, keys, map(np.flatnonzero, among), strict=False):
                if len(left := np.flatnonzero(found == UNPAIRED)):
                    there = pair_up(old[rows], new[left])
                    found[left[there != UNPAIRED]] = start + rows[there[there != UNPAIRED]]

    pair_by(values, offered)
    if (found == UNPAIRED).any():
        texts = [[as_keys(result(side, TextPrints(side.layout))) for side in (parent, child)] for parent in parents]
        pair_by(texts, [rows & has_content(old) for rows, (old, _) in zip(offered, texts, strict=True)])
    for start, pair, (old, new) in zip(starts, pairs, values, strict=False):
        if (found == UNPAIRED).any() and all(side.layout.id for side in pair):
            old_ids, new_ids = (result(side, IdKeys(side.layout.id or "")) for side in pair)
            there = first_among(old_ids, new_ids)
            namesakes = np.flatnonzero((there != UNPAIRED) & has_id(new_ids))
            edited = namesakes[found[namesakes] == UNPAIRED]
            if len(edited) < np.count_nonzero((old[there[namesakes]] == new[namesakes]).all(axis=1)):
                found[edited] = start + there[edited]
    return found
