"""Groups of rows. A grouping gives, for each row, the position of another row of its group, or else its own."""

from collections.abc import Sequence

import numpy as np

from registry.analysis.pairing import first_equal
from registry.rows.content import has_content
from registry.rows.index import Keys
from registry.rows.selection import Selection


def same_content(keys: Keys) -> Selection:
    """A row with no content is alone."""
    return np.where(has_content(keys), first_equal(keys), np.arange(len(keys)))


def joined(groupings: Sequence[Selection]) -> Selection:
    """For each row, the first of all the rows that some chain of the groupings leads to."""
    first = np.arange(len(groupings[0]))
    while True:
        before = first.copy()
        for other in groupings:
            ours, theirs = first, first[other]
            apart = np.flatnonzero(ours != theirs)
            ours, theirs = ours[apart], theirs[apart]
            np.minimum.at(first, np.maximum(ours, theirs), np.minimum(ours, theirs))
            while not np.array_equal(further := first[first], first):
                first = further
        if np.array_equal(first, before):
            return first
