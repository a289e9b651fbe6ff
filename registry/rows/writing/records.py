"""Rows as records on a local disk, which can be read in any order.

A record is a line of JSON Lines. On the way to Parquet it may be MessagePack instead, which can hold binary values.
Plain JSON Lines serves as it lies, and rows in any other form are spilled into a scratch folder first.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from registry.model.errors import RegistryError
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.file_set import FileSet
from registry.rows.formats import jsonl
from registry.rows.index import IdKeys, LineKeys, ValueKeys, row_keys
from registry.rows.selection import SelectedBatch, Selection, map_selected
from registry.rows.sweep import result
from registry.rows.values import hash_bytes
from registry.storage.files import DataFile
from registry.storage.reader import changed
from registry.storage.remote import is_url

# Where a record lies. `check` is the first half of a line's key, or 0 for a spilled record.
PLACE = np.dtype([("file", "<u4"), ("size", "<u4"), ("start", "<i8"), ("check", "<u8")])
# From a row's value, its bytes if it has some, and its note, the record. It raises `Unwritable`.
Encode = Callable[[Any, bytes | None, Any], bytes]
SPILL_COST = 4


class Unwritable(RegistryError):
    """What is wrong with one row. The caller adds its file and line."""


class StoredRows(NamedTuple):
    """`places` has an item for each record, whose `file` is a position in `files`."""

    files: Sequence[DataFile]
    places: NDArray[Any]

    @classmethod
    def joined(cls, parts: Sequence["StoredRows"]) -> "StoredRows":
        if len(parts) == 1:
            return parts[0]
        places = np.concatenate([part.places for part in parts])
        before = np.cumsum([0, *(len(part.files) for part in parts[:-1])], dtype=np.uint32)
        places["file"] += np.repeat(before, [len(part.places) for part in parts])
        return cls([file for part in parts for file in part.files], places)

    def taking(self, rows: Selection) -> "StoredRows":
        """With only the files that those records lie in."""
        places = self.places.take(rows)
        if len(self.files) == 1:
            return StoredRows(self.files, places)
        used, places["file"] = np.unique(places["file"], return_inverse=True)
        return StoredRows([self.files[at] for at in used.tolist()], places)

    def read(self) -> list[bytes]:
        """Each record. A line that is not what the sweep saw is an error."""
        order = np.lexsort((self.places["start"], self.places["file"]))
        places, found = self.places.take(order), np.empty(len(order), object)
        for begin, end in pairwise([0, *(np.flatnonzero(np.diff(places["file"])) + 1).tolist(), len(order)]):
            found[order[begin:end]] = np.array(_read(self.files[places["file"][begin]], places[begin:end]), object)
        records: list[bytes] = found.tolist()
        return records


def _read(file: DataFile, places: NDArray[Any]) -> list[bytes]:
    starts, sizes = places["start"], places["size"]
    try:
        with open(file.location, "rb", buffering=0) as stream:
            if (span := int(starts[-1] + sizes[-1] - starts[0])) < 2 * sizes.sum():
                content, starts = os.pread(stream.fileno(), span, int(starts[0])), starts - starts[0]
                found = list(map(content.__getitem__, map(slice, starts.tolist(), (starts + sizes).tolist())))
            else:
                found = list(map(os.pread, repeat(stream.fileno()), sizes.tolist(), starts.tolist()))
    except OSError as error:
        raise RegistryError(f"cannot be read: {error.strerror}", file.path) from error
    if places["check"][0] and not _are_as_swept(found, places):
        # A BOM, a CR and a missing line end belong to no row.
        found = list(jsonl.batch_of(range(len(found)), found, ()).raw or ())
        if not _are_as_swept(found, places):
            raise changed(file.path)
    return found


def _are_as_swept(lines: list[bytes], places: NDArray[Any]) -> bool:
    return np.array_equal(np.frombuffer(hash_bytes(lines), "<u8")[::2] | 1, places["check"])


def records_of(files: FileSet, selection: Selection, scratch: Path, encode: Encode) -> StoredRows:
    """The selected rows of files that have been indexed, in ascending order."""
    with_rows = [(file, shape) for file, shape in zip(files.files, files.shapes, strict=True) if shape.positions]
    # A line in a partition lacks the columns that its folder gives it.
    if not all(shape.line_sizes and not is_url(file.location) and not file.partition for file, shape in with_rows):
        return spill(files, selection, scratch, encode)
    places = np.empty(len(selection), PLACE)
    places["check"] = result(files, LineKeys())[selection, 0] | 1
    for at, (begin, end) in enumerate(pairwise(np.searchsorted(selection, files.starts).tolist())):
        if end > begin:
            shape, rows = files.shapes[at], selection[begin:end] - files.starts[at]
            lines = np.frombuffer(shape.lines, np.uint32)[rows] - 1 if shape.lines else rows
            sizes, own = np.frombuffer(shape.line_sizes, np.uint32), places[begin:end]
            own["file"], own["size"] = at, sizes[lines]
            own["start"] = np.cumsum(sizes, dtype=np.int64)[lines] - own["size"]
    return StoredRows(files.files, places)


def spill(
    files: FileSet, selection: Selection, scratch: Path, encode: Encode, notes: NDArray[Any] | None = None
) -> StoredRows:
    """Writes a record of each selected row, on the workers. Each file of the result holds consecutive rows."""
    keys = [ValueKeys(files.layout.id), *([IdKeys(files.layout.id)] if files.layout.id else [])]
    noted = np.zeros(len(selection), [("check", "<u8"), ("note", bool if notes is None else notes.dtype)])
    noted["check"] = row_keys(files)[selection, 1]
    noted["note"] = False if notes is None else notes
    spilled = map_selected(files, selection, partial(_spill, keys, scratch, encode), SPILL_COST, None, noted)
    return StoredRows.joined([records for _, records in spilled])


def _spill(
    keys: Sequence[ArrayConsumer], scratch: Path, encode: Encode, batches: Iterator[SelectedBatch]
) -> StoredRows:
    path, sizes = scratch / f"{os.urandom(8).hex()}.jsonl", list[int]()
    try:
        with path.open("xb") as stream:
            for file, batch, _, noted in batches:
                if (np.bitwise_xor.reduce([one.visit(batch)[:, 1] for one in keys]) != noted["check"]).any():
                    raise changed(file.path)
                records = list(_encoded(file, batch, noted["note"].tolist(), encode))
                stream.write(b"".join(records))
                sizes += map(len, records)
    except OSError as error:
        raise RegistryError(f"cannot be written: {error.strerror}", str(scratch)) from error
    places = np.zeros(len(sizes), PLACE)
    places["size"] = sizes
    places["start"] = np.cumsum(places["size"], dtype=np.int64) - places["size"]
    return StoredRows([DataFile(path.name, str(path))], places)


def _encoded(file: DataFile, batch: Batch, notes: list[Any], encode: Encode) -> Iterator[bytes]:
    for line, value, raw, note in zip(batch.lines, batch.values, batch.raw or repeat(None), notes, strict=False):
        try:
            yield encode(value, raw, note)
        except Unwritable as error:
            raise Unwritable(error.message, file.path, line, error.hint) from None


def _as_text(binary: bytes) -> str:
    """Parquet writers often store text as binary."""
    try:
        return binary.decode()
    except UnicodeDecodeError:
        raise Unwritable("the row has a binary value, which JSON cannot hold", hint="Write Parquet.") from None


# Unlike the faster encoders, Python's own writes NaN, and every float in the same way on any version.
_json = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode


def as_line(value: Any, raw: bytes | None = None, note: Any = None) -> bytes:
    try:
        return raw or f"{_json(value)}\n".encode()
    except UnicodeEncodeError:
        return f"{json.dumps(value, default=_as_text)}\n".encode()


def as_any_record(value: Any, raw: bytes | None = None, note: Any = None) -> bytes:
    with suppress(OverflowError, UnicodeEncodeError):
        if raw is None and type(value) is dict:
            return msgpack.encode(value)
    return as_line(value, raw)


def values_of(records: list[bytes]) -> Sequence[Any]:
    """No JSON begins with a byte beyond ASCII, and every object in MessagePack does."""
    lines = [record for record in records if record[0] < 0x80]
    parsed = iter(jsonl.batch_of(range(len(lines)), lines, None, any_end=False).values)
    return [next(parsed) if record[0] < 0x80 else msgpack.decode(record) for record in records]
