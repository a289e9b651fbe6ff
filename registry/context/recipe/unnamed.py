"""Which rows hold the words, ids or domains that a build drops by, and that no record names."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from registry.analysis.overlap.marks import HoldsWords
from registry.analysis.row_tests import HasId
from registry.context.command import Context
from registry.context.selector_inputs import SelectorInputs
from registry.context.selectors import domain_tests
from registry.model.configs import Layout, Selector
from registry.model.entity import Ref
from registry.model.rows import Row
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer


def holding_withheld_values(dropping: Sequence[tuple[Context, Ref, Selector]]) -> Callable[[Sequence[Row]], set[int]]:
    """From the selectors of some versions' `drop` steps. An ids file that is not here raises `Unavailable`."""
    tests = [test for one in dropping for test in _tests(*one)]

    def holding(rows: Sequence[Row]) -> set[int]:
        batch = Batch(range(len(rows)), [row.value for row in rows])
        return {at for test in tests for at in np.flatnonzero(test.visit(batch)).tolist()}

    return holding


def _tests(context: Context, ref: Ref, selector: Selector) -> Iterator[ArrayConsumer]:
    layouts = [context.resolver.bare(one).layout for one in (ref, *context.graph.above(ref, "parent"))]
    if selector.contains:
        yield from (HoldsWords(selector.contains, layout) for layout in {Layout(), *layouts})
    ids = frozenset([*selector.ids, *(SelectorInputs(context).ids(selector.ids_file) if selector.ids_file else ())])
    yield from (HasId(field, ids) for field in {layout.id for layout in layouts} if field and ids)
    yield from domain_tests(selector.domains)
