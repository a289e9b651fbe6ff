"""A benchmark's texts, read once and bound to the hash of the bytes that they came from."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from attrs import field, frozen

from registry.data.hashing import digests
from registry.data.rows import Piece, read_piece
from registry.data.scan.texts import id_label, ids_of, no_such_field, strings_in, without_id
from registry.data.values import ABSENT
from registry.model.configs import Benchmark, Layout
from registry.model.errors import RegistryError
from registry.model.records.measures import FileMeasure, identity
from registry.model.rows import Row, reach
from registry.storage.files import DataFile
from registry.storage.reader import Seals, changed, retried
from registry.storage.workers import Workers


class Text(NamedTuple):
    """`item` is the item's id, or else where it is."""

    item: str
    field: str
    text: str


@frozen(eq=False)
class Items:
    """Nothing here but the config and the files is for showing: the benchmark may be private."""

    config: Benchmark
    files: tuple[FileMeasure, ...]
    texts: tuple[Text, ...] = field(repr=False)
    ids: tuple[str, ...] = field(repr=False)

    @property
    def sha256(self) -> str:
        return identity(file.sha256 for file in self.files)

    @cached_property
    def packed(self) -> bytes:
        """What a worker needs, in a form that costs nothing to send again."""
        return json.dumps([[one.text for one in self.texts], self.ids, self.config.near_duplicates]).encode()

    @cached_property
    def secret(self) -> bytes:
        """A key that only someone with the items can derive. The files' sha256 will not do, as records hold it."""
        return hashlib.sha256(b"items\0" + self.packed).digest()


def confirm(file: DataFile, hashed: Seals | None, read: Seals) -> None:
    """Raises unless every block that was parsed is a block that was hashed."""
    if not read.items() <= (hashed or {}).items():
        raise changed(file)


def read_items(files: Sequence[DataFile], config: Benchmark, workers: Workers) -> Items:
    """For a private benchmark, no error holds anything that was read from its files."""
    layout, measures = config.rows, []
    rows: list[Row] = []
    for file, (sha256, size, seals) in zip(files, list(digests(files, workers, sealed=True)), strict=True):
        rows += retried(partial(_rows, file, config, seals))
        measures.append(FileMeasure(file.path, sha256, size, split=file.split))
    for name in filter(None, [layout.id, *layout.text] if rows else ()):
        if all(row.get(name, ABSENT) is ABSENT for row in rows):
            if config.private:
                hint = "Check its spelling and letter case. A private benchmark's fields are not listed."
                raise RegistryError(f"no row has the field {name}", files[0].path, hint=hint)
            fields = {key for row in rows if type(row.value) is dict for key in row.value}
            raise no_such_field(name, fields, files[0].path)
    for row in rows if layout.text else ():
        if all(row.get(name, ABSENT) is ABSENT for name in layout.text):
            message = "this item has none of the fields in `rows.text`, so it would not be looked for"
            raise RegistryError(message, row.path, row.line, "Add the field that holds its text to `rows.text`.")
    ids = list(map(id_label, ids_of([row.value for row in rows], layout)))
    texts = [
        Text(id or f"{row.path}:{row.line}", name, text)
        for row, id in zip(rows, ids, strict=True)
        for name, value in _fields(row.value, layout)
        if (text := "\n".join(strings_in(value, [])))
    ]
    if not texts:
        raise RegistryError("the benchmark has no texts", files[0].path, hint="Check its `files` and `rows.text`.")
    if empty := sorted(set(layout.text) - {one.field for one in texts}):
        raise RegistryError(f"no item has text in the field {empty[0]}", files[0].path, hint="Check `rows.text`.")
    sought = tuple(dict.fromkeys(filter(None, ids))) if config.search_ids else ()
    if config.search_ids and not sought:
        raise RegistryError("`search_ids` is set, and no item has an id", files[0].path, hint="Set `rows.id`.")
    return Items(config, tuple(measures), tuple(texts), sought)


def _rows(file: DataFile, config: Benchmark, hashed: Seals | None) -> list[Row]:
    seals: Seals = {}
    batches = read_piece(Piece(file, 0), config.rows, seals)
    try:
        rows = [Row(file.path, *row) for batch in batches for row in zip(batch.lines, batch.values, strict=True)]
    except RegistryError as error:
        if not config.private or type(error) is not RegistryError:
            raise
        message = "cannot be read as rows. The parser's reason is left out, as the benchmark is private"
        raise RegistryError(message, error.file, error.line, error.hint) from None
    confirm(file, hashed, seals)
    return rows


def _fields(value: Any, layout: Layout) -> Iterator[tuple[str, Any]]:
    if layout.text:
        return ((name, reach(value, name)) for name in dict.fromkeys(layout.text))
    value = without_id(value, layout)
    return iter(value.items() if type(value) is dict else [("", value)])
