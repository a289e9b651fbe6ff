"""A run of small files of plain JSON Lines, read as one batch. To open and recognise each costs more than its rows."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from itertools import accumulate, chain
from typing import NamedTuple

from registry.model.configs import Layout
from registry.rows.batch import BadRow, Batch
from registry.rows.formats import json_shapes, jsonl
from registry.rows.formats.table import reading_layout
from registry.storage.files import ALONE, DataFile
from registry.storage.reader import read_small


class SmallFiles(NamedTuple):
    """Each file's `contents` and its number of `rows`, and one batch of all the rows."""

    contents: list[bytes]
    rows: list[int]
    batch: Batch


def read_together(files: Sequence[DataFile], layout: Layout) -> SmallFiles | None:
    """None unless every line is plainly a row. Anything else, and every error, is left to the usual reading."""
    if len(files) < 2 or reading_layout(layout) != Layout():
        return None
    contents = []
    for file in files:
        is_plain = file.path.endswith(".jsonl") and file.surroundings == ALONE and not file.partition
        if not (content := is_plain and read_small(file.location)):
            return None
        contents.append(content)
    lines = [BytesIO(content).readlines() for content in contents]
    rows, stored = list(map(len, lines)), list(chain.from_iterable(lines))
    if all(line.startswith(b'{"') for line in stored):
        with suppress(BadRow):
            batch = jsonl.batch_of(range(1, len(stored) + 1), stored, None)
            # A file of one line may be an object that holds the rows.
            alone = (batch.values[end - 1] for end, count in zip(accumulate(rows), rows, strict=True) if count == 1)
            return SmallFiles(contents, rows, batch) if all(map(json_shapes.is_one_of_many, alone)) else None
    return None
