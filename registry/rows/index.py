"""The row index: three 128-bit keys for each row, by which rows are compared without being held."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.model.errors import RegistryError
from registry.model.rows import Row
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection, no_longer_there, selected_batches
from registry.rows.sweep import result
from registry.rows.values import ABSENT, blanks, hash_bytes, hash_values, without

KEY = np.dtype(("<u8", 2))
# A row of two 64-bit halves for each key.
Keys = NDArray[np.uint64]


def value_keys(values: Sequence[Any]) -> Keys:
    return np.frombuffer(hash_values(values), KEY)


@frozen
class LineKeys(ArrayConsumer):
    """The bytes of each row of JSON Lines, which need no parsing. A row of any other format has zero."""

    dtype = KEY

    @property
    def fields(self) -> tuple[str, ...]:
        return ()

    def visit(self, batch: Batch) -> Keys:
        return np.zeros(len(batch), KEY) if batch.raw is None else np.frombuffer(hash_bytes(batch.raw), KEY)


@frozen
class IdKeys(ArrayConsumer):
    """Each row's id. The lowest bit is set where it is not blank, and the key is zero where the field is absent."""

    id: str
    dtype = KEY

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.id,)

    def visit(self, batch: Batch) -> Keys:
        ids = batch.column(self.id)
        keys = value_keys(ids).copy()
        keys[:, 0] |= 1
        if blank := blanks(ids):
            keys[blank, 0] ^= 1
        return keys


def has_id(ids: Keys) -> NDArray[np.bool_]:
    return np.asarray(ids[:, 0] & 1, bool)


@frozen
class ValueKeys(ArrayConsumer):
    """Each row's value, apart from its id."""

    id: str | None
    dtype = KEY
    cost = 0.5

    def visit(self, batch: Batch) -> Keys:
        return value_keys(without(batch.values, self.id) if self.id else batch.values)


@frozen
class NamedValueKeys(ArrayConsumer):
    """Each row's values of some fields."""

    named: tuple[str, ...]
    dtype = KEY
    cost = 0.5

    @property
    def fields(self) -> tuple[str, ...]:
        return self.named

    def visit(self, batch: Batch) -> Keys:
        rows = zip(*map(batch.column, self.named), strict=True)
        return value_keys([[[] if value is ABSENT else [value] for value in row] for row in rows])


def row_keys(files: FileSet) -> Keys:
    """Each row's whole value, from the index."""
    values = result(files, ValueKeys(files.layout.id))
    return values ^ result(files, IdKeys(files.layout.id)) if files.layout.id else values


def fetch(files: FileSet, selection: Selection) -> Iterator[Row]:
    """The selected rows of files that have been indexed, read again. `Unavailable` if one is no longer the same."""
    done, id = 0, files.layout.id
    for file, batch in selected_batches(files, selection):
        by_value = [ValueKeys(id), *([IdKeys(id)] if id else [])]
        for keys in by_value if batch.raw is None else [LineKeys()]:
            if not np.array_equal(keys.visit(batch), result(files, keys)[selection[done : done + len(batch)]]):
                raise no_longer_there(file)
        done += len(batch)
        yield from (Row(file.path, *row) for row in zip(batch.lines, batch.values, strict=True))


def still_there(files: FileSet, positions: Selection) -> dict[int, Row]:
    """The rows that can still be read, by position. A negative position stands for no row."""
    positions = np.sort(positions[positions >= 0])
    rows: dict[int, Row] = {}
    with suppress(RegistryError):
        for at, row in zip(positions.tolist(), fetch(files, positions), strict=True):
            rows[at] = row
    return rows
