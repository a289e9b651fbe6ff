"""Consumers that mark every row in which a search finds something. A scan itself lists only the first of them."""

from functools import cached_property, lru_cache

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.overlap.methods import Ids
from registry.analysis.overlap.search import SearchRows, index_of
from registry.model.configs import Layout
from registry.model.records.overlap import METHOD_VERSION
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.text import RowText


@frozen
class BlockingRows(ArrayConsumer):
    """The rows that a scan blocks on."""

    search: SearchRows
    dtype = np.dtype(bool)
    cost = SearchRows.cost

    @cached_property
    def key(self) -> str:
        return f"{type(self).__name__} {self.search.key}"

    def prepare(self) -> None:
        self.search.prepare()

    def visit(self, batch: Batch) -> NDArray[np.bool_]:
        # The limit on listed rows applies where batches are merged, so one batch's list is whole.
        marked = np.zeros(len(batch), bool)
        marked[[row.position for hits in self.search.visit(batch).hits for row in hits.rows]] = True
        return marked

    def dump(self, part: NDArray[np.bool_]) -> None:  # type: ignore[override]
        """Nothing is cached, since which rows hit a private benchmark tells of its items."""


@frozen
class ShortTextRows(BlockingRows):
    """The rows that hold a short text whole, which a scan leaves for a person to judge."""

    def visit(self, batch: Batch) -> NDArray[np.bool_]:
        marked = np.zeros(len(batch), bool)
        texts = RowText(self.search.layout).everything(batch.values)
        for method, _, pairs in index_of(self.search.packed).containment.blocks(texts):
            marked[pairs.rows] |= method == "whole"
        return marked


@lru_cache(maxsize=8)
def _finder(phrases: tuple[str, ...]) -> Ids:
    return Ids([phrases])


@frozen
class HoldsWords(ArrayConsumer):
    """Whether the tokens of one of the `phrases` stand together among all of a row's strings."""

    phrases: tuple[str, ...]
    layout: Layout
    method: int = METHOD_VERSION
    dtype = np.dtype(bool)
    cost = SearchRows.cost

    def visit(self, batch: Batch) -> NDArray[np.bool_]:
        marked = np.zeros(len(batch), bool)
        for _, pairs in _finder(self.phrases).blocks(RowText(self.layout).everything(batch.values)):
            marked[pairs.rows] = True
        return marked
