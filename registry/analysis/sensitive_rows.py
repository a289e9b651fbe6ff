"""Which rows hold a credential or personal data. Nothing here keeps a value."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.model.sensitive.detector import PERSONAL_KINDS, SECRET_KINDS, databases, hints, kinds_in
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import result

_BITS = {kind: 1 << at for at, kind in enumerate([*SECRET_KINDS, *PERSONAL_KINDS])}
# A stored row may give a key twice, and both values are published.
_every_pair = json.JSONDecoder(object_pairs_hook=list, parse_int=len, parse_float=len, strict=False).decode


def _add_strings(value: Any, into: list[str]) -> list[str]:
    kind = type(value)
    if kind is str:
        into.append(value)
    elif kind in (dict, list, tuple):
        for item in value.items() if kind is dict else value:
            _add_strings(item, into)
    elif kind is bytes:
        with suppress(UnicodeDecodeError):
            into.append(value.decode())
    return into


def kinds_in_values(values: Sequence[Any]) -> dict[int, set[str]]:
    """For each value with a credential or personal data in any string, keys too, the kinds that it holds."""
    return kinds_in(["\n".join(_add_strings(value, [])) for value in values])


@frozen
class SensitiveRows(ArrayConsumer):
    """Only the rows that hold something, each with a bit for every kind that it holds."""

    dtype = np.dtype([("position", "<i8"), ("kinds", "<u8")])
    cost = 0.5

    def prepare(self) -> None:
        databases()

    def visit(self, batch: Batch) -> NDArray[Any]:
        rows: Sequence[int] = range(len(batch))
        values = batch.values
        if batch.raw is not None:
            # The stored bytes rule out nearly every row, with no walk of its values.
            rows = sorted(hints(batch.raw))
            values = [_every_pair(batch.raw[at].decode()) for at in rows]
        found = kinds_in_values(values) if rows else {}
        return np.array([(rows[at], sum(_BITS[kind] for kind in kinds)) for at, kinds in found.items()], self.dtype)

    def merge(self, parts: Sequence[tuple[int, NDArray[Any]]]) -> NDArray[Any]:
        whole = np.concatenate([np.empty(0, self.dtype), *(part for _, part in parts)])
        whole["position"] += np.repeat(np.array([at for at, _ in parts], int), [len(part) for _, part in parts])
        return whole

    def copied(self, whole: NDArray[Any], selection: Selection, opening: Batch) -> NDArray[Any]:
        held = np.flatnonzero(np.isin(selection, whole["position"]))
        part = whole[np.argsort(whole["position"])][np.sort(whole["position"]).searchsorted(selection[held])]
        part["position"] = held
        return part


def holding(files: FileSet, kinds: Sequence[str]) -> dict[str, Selection]:
    """The rows that hold each of these kinds, for those that any row holds."""
    found = result(files, SensitiveRows())
    each = {kind: found["position"][found["kinds"] & _BITS[kind] > 0].astype(np.intp) for kind in kinds}
    return {kind: rows for kind, rows in each.items() if len(rows)}
