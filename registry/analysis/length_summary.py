"""From each row's length to the figures of a profile."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.lengths import RowLengths
from registry.analysis.row_sources import RowSources
from registry.model.records.profiles import Bar, Group, LengthSummary
from registry.model.sensitive.detector import WITHHELD, kinds_in
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import result

MOST_BARS = 10
MOST_GROUPS = 50
LONGEST_NAME = 100
OTHERS = "<others>"


def _percentile(lengths: NDArray[Any], percent: int) -> int:
    """The least length that this share of the rows do not exceed."""
    return int(np.percentile(lengths, percent, method="inverted_cdf"))


def summary(files: FileSet, consumer: RowLengths) -> LengthSummary | None:
    found, most, tokenizer = result(files, consumer), consumer.max_length, consumer.tokenizer
    if not len(lengths := found.lengths):
        return None
    return LengthSummary(
        found.unit,
        _percentile(lengths, 50),
        _percentile(lengths, 99),
        int(lengths.max()),
        int(lengths.sum(dtype=np.int64)),
        histogram(lengths),
        most,
        over=None if most is None else int(np.count_nonzero(lengths > most)),
        answer_cut=None if most is None else int(np.count_nonzero(found.answer_cut)),
        tokenizer=tokenizer.name if tokenizer else None,
        pins=dict(tokenizer.pins) if tokenizer else {},
        refused=int(np.count_nonzero(found.refused)),
    )


def histogram(lengths: NDArray[Any]) -> tuple[Bar, ...]:
    """Bars of one round width cover 99% of the rows, and a last one takes the rest."""
    least, most, nearly_all = int(lengths.min()), int(lengths.max()), _percentile(lengths, 99)
    widths = (int(step * 10**power) for power in range(11) for step in (1, 2, 2.5, 5))
    width = next(one for one in widths if nearly_all // one - least // one < MOST_BARS - 1)
    edges = list(range(least // width * width, nearly_all + width + 1, width))
    edges += [most + 1] if most >= edges[-1] else []
    rows = np.histogram(lengths, edges)[0].tolist()
    return tuple(Bar(start, end, number) for (start, end), number in zip(pairwise(edges), rows, strict=True))


def groups(
    sources: RowSources, lengths: NDArray[Any], are_withheld: Callable[[Selection], bool] = lambda _: False
) -> dict[str, Group]:
    """The largest groups, and then all the others as one.

    A value is not named if it is a secret or personal, or if the rows that have it `are_withheld`.
    """
    names = list(sources.totals())
    hidden = {names[at] for at in kinds_in(names)}
    codes: dict[str, list[int]] = defaultdict(list)
    for code, values in enumerate(sources.names):
        for name in {WITHHELD if name in hidden else name[:LONGEST_NAME] for name in values}:
            codes[name].append(code)
    sizes = np.bincount(sources.codes, minlength=len(sources.names)).tolist()
    ranked = sorted(codes, key=lambda name: (-sum(sizes[code] for code in codes[name]), name))
    kept: dict[str, list[int]] = defaultdict(list)
    for name in ranked[:MOST_GROUPS]:
        withheld = are_withheld(np.flatnonzero(np.isin(sources.codes, codes[name])))
        kept[WITHHELD if withheld else name] += codes[name]
    if others := [code for name in ranked[MOST_GROUPS:] for code in codes[name]]:
        kept[OTHERS] = others
    found = {name: lengths[np.isin(sources.codes, chosen)] for name, chosen in kept.items()}
    return {name: Group(len(own), int(own.sum(dtype=np.int64)), _percentile(own, 50)) for name, own in found.items()}
