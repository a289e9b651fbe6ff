"""Rows' ids: which field holds them, which of them repeat, and which rows have certain ones."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.field_counts import CountFields
from registry.analysis.pairing import repeats
from registry.analysis.same_text import found_in
from registry.model.rows import ID_NAME, is_blank
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.content import keys_of
from registry.rows.file_set import FileSet
from registry.rows.index import KEY, IdKeys, Keys, ValueKeys, has_id
from registry.rows.selection import Selection
from registry.rows.stream import first_rows
from registry.rows.sweep import Request, result, sweep
from registry.rows.values import encode, id_label

SAMPLED_ROWS = 1000


@frozen
class IdValues(ArrayConsumer):
    """Each row's id if it is text or a whole number, and otherwise None. Ids are never cached."""

    id: str | None
    dtype = np.dtype(object)

    def visit(self, batch: Batch) -> NDArray[Any]:
        ids = batch.column(self.id) if self.id else [None] * len(batch)
        return np.array([id if type(id) in (str, int) else None for id in ids], object)

    def dump(self, part: NDArray[Any]) -> None:  # type: ignore[override]
        return None


@frozen
class IdTextKeys(ArrayConsumer):
    """Each row's id as text, in which `7` and `"7"` are the same. A row with no id has no content."""

    id: str
    dtype = KEY

    def visit(self, batch: Batch) -> Keys:
        return keys_of(list(map(id_label, batch.column(self.id))))


def repeated_ids(files: FileSet, field: str) -> Selection:
    """The rows whose id an earlier row of the same split has."""
    ids = result(files, IdKeys(field))
    return _repeats_in_splits(files, ids, has_id(ids))


def _repeats_in_splits(files: FileSet, keys: Keys, among: NDArray[np.bool_]) -> Selection:
    found = []
    for split in dict.fromkeys(file.split for file in files.files):
        chosen = among & files.for_each_row([file.split == split for file in files.files])
        found.append(repeats(keys) if chosen.all() else np.flatnonzero(chosen)[repeats(keys[chosen])])
    return np.sort(np.concatenate(found))


def id_candidates(files: FileSet) -> list[str]:
    """The fields that are named like an id, and that the first rows do not rule out. The likeliest comes first."""
    rows = list({encode(row.value): row for row in first_rows(files, SAMPLED_ROWS)}.values())
    repeated = {}
    for name in filter(ID_NAME.fullmatch, rows[0].value if rows and type(rows[0].value) is dict else ()):
        values = [row.get(name) for row in rows]
        if all(type(value) in (str, int) and not is_blank(value) for value in values):
            repeated[name] = len(values) - len(set(values))
    found = [name for name, number in repeated.items() if _may_be_id(name, number, len(rows))]
    return sorted(found, key=lambda name: (repeated[name] > 0, name != "id"))


def _may_be_id(name: str, repeated: int, rows: int) -> bool:
    """Of rows that all differ. A field that is called `id` is meant as one, unless most of its values repeat."""
    return not repeated or (name == "id" and 2 * repeated <= rows)


def id_among(files: FileSet, candidates: list[str]) -> str | None:
    """`id`, or else the only candidate, of those that every row has a value in.

    One that no split repeats is preferred. But an id that repeats is a fault to be reported, and no reason to have no
    id: a file that was written twice over must not pass for that very reason.
    """
    sweep(Request(files, list(map(IdKeys, candidates))))
    repeated = {one: len(repeated_ids(files, one)) for one in candidates if has_id(result(files, IdKeys(one))).all()}
    found = [one for one, number in repeated.items() if not number]
    if repeated and not found:
        id, everywhere = files.layout.id, np.ones(files.row_count, bool)
        whole = result(files, ValueKeys(id)) ^ (result(files, IdKeys(id)) if id else np.uint64(0))
        copies = len(_repeats_in_splits(files, whole, everywhere))
        found = [one for one in repeated if _may_be_id(one, repeated[one] - copies, files.row_count - copies)]
        found = found if "id" in found or not copies else found[:1]
    return "id" if "id" in found else found[0] if len(found) == 1 else None


def rows_with_ids(files: FileSet, row_ids: Collection[str]) -> NDArray[np.bool_]:
    """Ids are as typed, so `7` finds both the text and the number. A cached index serves without the files."""
    field, typed = files.layout.id or "", list[Any](row_ids)
    for one in row_ids:
        with suppress(ValueError, RecursionError):
            typed.append(json.loads(one))
    ids = result(files, IdKeys(field))
    if len(ids) and not ids.any():
        result(files, CountFields.of(files.layout)).require([field], files.files[0].path)
    return found_in(ids, IdKeys("id").visit(Batch(range(len(typed)), [{"id": value} for value in typed])))
