import numpy as np
import pytest

from registry.data.index import RECORD, Index, set_aside
from registry.data.summary import Summary


@pytest.mark.parametrize("rows", [0, 3, 50_000])
def test_a_piece_that_is_set_aside_keeps_its_rows_and_can_be_renumbered(rows):
    records = np.frombuffer(np.random.default_rng(1).bytes(rows * RECORD.itemsize), RECORD)
    held = set_aside(Index("jsonl", Summary(), [], records)).records
    assert (held.tobytes(), held.flags.writeable) == (records.tobytes(), True)
