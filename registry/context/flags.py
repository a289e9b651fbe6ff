"""The rows that the selector key `flagged` picks."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from registry.analysis.chat_problems import ChatMarks, invalid_rows
from registry.analysis.profile import union
from registry.analysis.sensitive_rows import SensitiveRows, holding
from registry.analysis.split_overlap import SplitOverlap, overlap_consumers
from registry.context.profiler import row_lengths
from registry.context.row_pool import RowPool
from registry.context.screening import search_for
from registry.context.selector_inputs import SelectorInputs
from registry.context.tokenizers import tokenizer_of
from registry.model.errors import RegistryError
from registry.model.sensitive.detector import PERSONAL_KINDS, SECRET_KINDS
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.selection import Selection
from registry.rows.sweep import result


class Flagged(NamedTuple):
    """`rows` is called once the pool has been swept with the `consumers`."""

    rows: Callable[[], Selection]
    consumers: Sequence[Consumer[Any]] = ()


def flagged(mark: str, pool: RowPool, pools: Sequence[RowPool], owner: Subject, inputs: SelectorInputs) -> Flagged:
    """The rows of one of the pools. `owner` has the selector, and its maximum length and training splits come first."""
    files = pool.files
    if mark in ("secrets", "personal"):
        kinds = SECRET_KINDS if mark == "secrets" else PERSONAL_KINDS
        return Flagged(lambda: union(holding(files, kinds)), [SensitiveRows()])
    if mark == "invalid":
        return Flagged(lambda: union(invalid_rows(files)), [ChatMarks(files.layout)])
    if mark == "taken_down":
        search = search_for(inputs.takedowns(), files.layout)
        return Flagged(lambda: np.unique(result(files, search)["row"]), [search])
    if mark == "too_long":
        return _too_long(pool, owner if owner.layout.max_length else pool.corpus)
    return _training_copies(pool, pools, owner.layout.train or files.layout.train)


def _too_long(pool: RowPool, corpus: Subject) -> Flagged:
    if (most := corpus.layout.max_length) is None:
        raise RegistryError("no row is `too_long` without a maximum", hint="Give it under `rows.max_length`.")
    lengths = row_lengths(pool.files, tokenizer_of(pool.context, corpus), most)
    return Flagged(lambda: np.flatnonzero(result(pool.files, lengths).lengths > most), [lengths])


def _training_copies(pool: RowPool, pools: Sequence[RowPool], train: tuple[str, ...]) -> Flagged:
    """One pool's training rows may be another's held-out rows, and earlier steps may have moved or removed either."""
    parts, at = [one.files.with_layout(evolve(one.files.layout, train=train)) for one in pools], pools.index(pool)

    def rows() -> Selection:
        splits = {name: np.concatenate([one.in_split(name) for one in pools]) for name in pool.split_names}
        copies = SplitOverlap(*parts, splits=splits).training_copies() - sum(one.row_count for one in parts[:at])
        return np.asarray(copies[(copies >= 0) & (copies < pool.files.row_count)])

    return Flagged(rows, overlap_consumers(parts[at], always=True))
