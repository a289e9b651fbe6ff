"""Hive partitions: a folder such as `lang=de` gives a column to every row under it."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from attrs import evolve

from registry.rows.batch import Batch, bad_row
from registry.storage.files import DataFile

NULL = "__HIVE_DEFAULT_PARTITION__"
Columns = tuple[tuple[str, str | int | None, str], ...]


def columns_of(files: Sequence[DataFile]) -> dict[str, Columns]:
    """By path. The folders of one split have the same columns, each of one type."""
    partitioned, columns = [file for file in files if file.partition], {}
    for split in {file.split for file in partitioned}:
        folders = {one: _spelled(one) for one in {file.partition for file in partitioned if file.split == split}}
        names = sorted({name for spelled in folders.values() for name in spelled})
        values = {name: _typed({spelled.get(name, NULL) for spelled in folders.values()}) for name in names}
        for partition, spelled in folders.items():
            texts = {name: spelled.get(name, NULL) for name in names}
            columns[split, partition] = tuple((name, values[name].get(text), text) for name, text in texts.items())
    return {file.path: columns[file.split, file.partition] for file in partitioned}


def _spelled(partition: str) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in partition.split("/"))
    return {unquote(name): unquote(text) for name, _, text in pairs}


def _typed(texts: set[str]) -> dict[str, str | int]:
    """As in pyarrow, a column holds integers if every value is an int32, and otherwise text."""
    import pyarrow as pa

    given = list(texts - {NULL})
    try:
        return dict(zip(given, pa.array(given, pa.string()).cast(pa.int32()).to_pylist(), strict=True))
    except ValueError:
        return {text: text for text in given}


def with_columns(batch: Batch, columns: Columns) -> Batch:
    """The rows with these columns. Their stored bytes no longer say all that they hold, and are left out."""
    added = {name: value for name, value, _ in columns}
    for line, row in zip(batch.lines, batch.values, strict=True):
        if type(row) is dict and not added.keys().isdisjoint(row):
            _require_agreement(row, columns, line)
    return evolve(batch, values=[added | row if type(row) is dict else row for row in batch.values], raw=None)


def _require_agreement(row: dict[str, Any], columns: Columns, line: int) -> None:
    """polars writes the column in the files too. Where the two differ, either choice would hide the other."""
    for name, value, text in columns:
        own = row.get(name)
        # A folder spells a time or a decimal with all its zeros.
        spellings = (text, value, text.rstrip("0").rstrip(".") if "." in text else text)
        if type(own) in (str, int) and value is not None and own not in spellings and str(own) != text:
            hint = "Rename the folder. If it is no partition, list that folder itself under `files`."
            raise bad_row(line, f"the row's {name!r} is not what its folder {name}={text} says", hint)
