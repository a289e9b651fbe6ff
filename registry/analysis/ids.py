"""Rows' ids: which field holds them, which of them repeat, and whether a corpus has one."""

import json
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from registry.analysis.field_counts import CountFields
from registry.analysis.pairing import repeats
from registry.model.errors import Unavailable
from registry.model.rows import ID_NAME, is_blank
from registry.rows.batch import Batch
from registry.rows.file_set import FileSet
from registry.rows.formats.table import FORMATS
from registry.rows.index import IdKeys, has_id
from registry.rows.selection import Selection
from registry.rows.stream import format_of, read_rows
from registry.rows.sweep import Request, result, sweep

SAMPLED_ROWS = 1000


def repeated_ids(files: FileSet, field: str) -> Selection:
    """The rows whose id an earlier row of the same split has."""
    ids, found = result(files, IdKeys(field)), []
    named = has_id(ids)
    for split in dict.fromkeys(file.split for file in files.files):
        chosen = named & files.for_each_row([file.split == split for file in files.files])
        found.append(repeats(ids) if chosen.all() else np.flatnonzero(chosen)[repeats(ids[chosen])])
    return np.sort(np.concatenate(found))


def id_candidates(files: FileSet) -> list[str]:
    """The fields that are named like an id, and that the first rows do not rule out. `id` itself comes first."""
    for file in (file for file in files.files if format_of(file, files.layout) in FORMATS):
        if rows := list(islice(read_rows(file, files.layout), SAMPLED_ROWS)):
            names = filter(ID_NAME.fullmatch, rows[0].value if type(rows[0].value) is dict else ())
            found = [name for name in names if _are_ids([row.get(name) for row in rows])]
            return sorted(found, key=lambda name: name != "id")
    return []


def _are_ids(values: list[object]) -> bool:
    plain = all(type(value) in (str, int) and not is_blank(value) for value in values)
    return plain and len(set(values)) == len(values)


def id_among(files: FileSet, candidates: list[str]) -> str | None:
    """`id`, or else the only candidate, of those that every row has a value in and that no split repeats."""
    sweep(Request(files, list(map(IdKeys, candidates))))
    found = [
        one for one in candidates if has_id(result(files, IdKeys(one))).all() and not len(repeated_ids(files, one))
    ]
    return "id" if "id" in found else found[0] if len(found) == 1 else None


def holds_row(files: FileSet, row_id: str) -> bool:
    """The id is as typed, so `7` finds both the text and the number."""
    if (field := files.layout.id) is None:
        raise Unavailable("the rows have no id field", hint="Name it under `rows.id`.")
    typed: list[Any] = [row_id]
    with suppress(ValueError, RecursionError):
        typed.append(json.loads(row_id))
    ids = result(files, IdKeys(field))
    sought = IdKeys("id").visit(Batch(range(len(typed)), [{"id": value} for value in typed]))
    if any((ids == key).all(axis=1).any() for key in sought):
        return True
    files.require_rows()
    if len(ids) and not ids.any():
        result(files, CountFields.of(files.layout)).require([field], files.files[0].path)
    return False
