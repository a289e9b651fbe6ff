"""A diff's six counts for each value of a field."""

from collections import defaultdict

import numpy as np

from registry.analysis.matching import KEPT, REMOVED, Matching
from registry.analysis.row_sources import NameSources, RowSources
from registry.model.records.measures import COUNTS
from registry.model.rows import ChangedGroup
from registry.rows.index import still_there
from registry.rows.sweep import result

MOST_GROUPS = 100
WITNESSES = 5


def changes_by(matching: Matching, field: str) -> list[ChangedGroup]:
    """The most changed first, and then all the others as one. A row counts under its new value, unless it was removed.

    A row whose field is a list counts under each item.
    """
    old, new = (result(side, NameSources((field,))) for side in matching.sides)
    removed = np.flatnonzero(matching.removed)
    values = RowSources.joined([new, old._replace(codes=old.codes[removed])])
    kinds = np.append(matching.kind, np.full(len(removed), REMOVED))
    cells = values.codes.astype(np.intp) * len(COUNTS) + kinds
    table = np.bincount(cells, minlength=len(values.names) * len(COUNTS)).reshape(-1, len(COUNTS))
    rows, changed = table.sum(axis=1).tolist(), table[:, KEPT + 1 :].sum(axis=1).tolist()
    codes = defaultdict[str, list[int]](list)
    for code, names in enumerate(values.names):
        for name in names if rows[code] else ():
            codes[name].append(code)
    ranked = sorted(codes, key=lambda name: (-sum(changed[code] for code in codes[name]), name))
    first = {name: np.flatnonzero(np.isin(values.codes, codes[name]))[:WITNESSES] for name in ranked[:MOST_GROUPS]}
    wanted, start = np.unique(np.concatenate([removed[:0], *first.values()])), len(new.codes)
    olds = still_there(matching.old, removed[wanted[wanted >= start] - start])
    read = still_there(matching.new, wanted[wanted < start])
    read |= {start + int(np.searchsorted(removed, at)): row for at, row in olds.items()}

    def counts(own: list[int]) -> dict[str, int]:
        return dict(zip(COUNTS, table[own].sum(axis=0).tolist(), strict=True))

    groups = [
        ChangedGroup(name, counts(codes[name]), tuple(read[at] for at in places.tolist() if at in read))
        for name, places in first.items()
    ]
    others = list({code for name in ranked[MOST_GROUPS:] for code in codes[name]})
    return groups + ([ChangedGroup(None, counts(others))] if others else [])
