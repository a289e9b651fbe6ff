"""A few rows against benchmarks, with nothing recorded or cached."""

from collections.abc import Sequence

from registry.analysis.overlap.items import Items
from registry.analysis.overlap.search import index_of
from registry.model.configs import Layout
from registry.model.rows import Row
from registry.rows.batch import Batch
from registry.rows.text import RowText


def rows_with_overlap(rows: Sequence[Row], layout: Layout, benchmarks: Sequence[Items]) -> set[int]:
    """The positions of the rows that a scan would report at any grade, `partial` and `short` included."""
    index, batch = (
        index_of(tuple(items.packed for items in benchmarks)),
        Batch(range(len(rows)), [row.value for row in rows]),
    )
    texts = RowText(layout).everything(batch.values)
    return {at for *_, pairs in index.blocks(batch, layout, texts) for at in pairs.rows.tolist()}
