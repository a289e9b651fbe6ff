"""A benchmark's texts, read once and bound to the hash of the bytes that they came from."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, field, frozen

from registry.analysis.field_counts import no_such_field
from registry.analysis.overlap.methods import long_enough_to_seek
from registry.analysis.overlap.tokens import tokenize
from registry.model.configs import Benchmark, Layout
from registry.model.embedded import embedded_json
from registry.model.errors import RegistryError
from registry.model.records.measures import FileMeasure, identity
from registry.model.records.overlap import GRAM_TOKENS
from registry.model.rows import Row, is_blank, reach
from registry.model.splits import STANDING_ROWS, STANDING_SHARE
from registry.rows.batch import BadRow, Batch
from registry.rows.chat import QUESTION_FIELDS, as_turns, content_of, role_of
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.stream import first_rows
from registry.rows.sweep import result
from registry.rows.text import is_sentence, strings_in, without_id
from registry.rows.transcripts import prompt_in_transcript
from registry.rows.values import ABSENT, id_label
from registry.storage.files import DataFile
from registry.storage.workers import Workers

# Lists and objects whose entries stand alone. Those of others, such as options or tests, make sense only together.
_SEPARATE_ENTRIES = re.compile(
    r"(.*[_.])?(turns|messages|conversations?|dialog(ue)?|(question|prompt|solution|translation|reference)s?)", re.I
)
_NO_ITEMS = "Correct `rows.within`. If the whole object is one item, write `rows: {orient: single}`."
_ASKING_KEYS = ("stem", "user", "human", *QUESTION_FIELDS)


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
    # A key that only someone with the items can derive. The files' sha256 will not do, as records hold it.
    secret: bytes = field(repr=False)

    @property
    def sha256(self) -> str:
        return identity(file.sha256 for file in self.files)

    @cached_property
    def packed(self) -> bytes:
        """What a worker needs, in a form that costs nothing to send again."""
        return json.dumps([[one.text for one in self.texts], self.ids, self.config.near_duplicates]).encode()


@frozen
class AllRows(Consumer[list[Any]]):
    """The rows themselves, which are never cached."""

    def visit(self, batch: Batch) -> list[Any]:
        return list(batch.values)

    def merge(self, parts: Sequence[tuple[int, list[Any]]]) -> list[Any]:
        return [row for _, part in parts for row in part]


def read_items(listed: Sequence[DataFile], config: Benchmark, workers: Workers) -> Items:
    """For a private benchmark, no error holds anything that was read from its files."""
    layout, files, path = config.rows, FileSet(listed, config.rows, workers), listed[0].path
    rows = _rows(files, config)
    _require_fields(rows, config, path)
    ids = [id_label(row.get(layout.id)) if layout.id else None for row in rows]
    texts, written, parts = [], [], list[Text]()
    for row, id in zip(rows, ids, strict=True):
        for name, value in _fields(row.value, layout):
            if text := "\n".join(strings_in(value, [])):
                texts.append(Text(id or f"{row.path}:{row.line}", name, _sought_text(value, text)))
                written.append(text)
                # A name such as `messages.content` has left the roles behind.
                chat = as_turns(reach(row.value, name.rpartition(".")[0])) if "." in name else None
                parts += [texts[-1]._replace(text=one) for one in _parts(name, chat or value) if one != text]
    for cell in () if layout.text or layout.columns else _header_texts(files, rows):
        texts.append(cell)
        written.append(cell.text)
    if not texts:
        raise RegistryError("the benchmark has no texts", path, hint="Check its `files` and `rows.text`.")
    if empty := sorted(set(layout.text) - {one.field for one in texts}):
        raise RegistryError(f"no item has text in the field {empty[0]}", path, hint="Check `rows.text`.")
    sought = tuple(dict.fromkeys(filter(None, ids))) if config.search_ids else ()
    if config.search_ids and not sought:
        raise RegistryError("`search_ids` is set, and no item has an id", path, hint="Set `rows.id`.")
    secret = hashlib.sha256(b"items\0" + json.dumps([written, sought, config.near_duplicates]).encode()).digest()
    return Items(config, files.measures(), (*texts, *_telling(parts, len(rows))), sought, secret)


def _rows(files: FileSet, config: Benchmark) -> list[Row]:
    try:
        values = result(files, AllRows())
    except BadRow as error:
        if not config.private:
            raise
        message = "cannot be read as rows. The parser's reason is left out, as the benchmark is private"
        raise RegistryError(message, error.file, error.line, error.hint) from None
    files.require_rows()
    for file, shape in zip(files.files, files.shapes, strict=True):
        if shape.format == "json_object" and shape.outside and shape.outside.has_text and not config.rows.within:
            message = "has text beside the list that was taken for its items, which would not be looked for"
            raise RegistryError(message, file.path, hint="Name each field that holds items in `rows.within`.")
    for name in config.rows.within if len(config.rows.within) > 1 else ():
        if not any(_has_rows_within(file, name, files) for file in files.files):
            raise RegistryError(f"no list of items is under {name}", files.files[0].path, hint=_NO_ITEMS)
    return [Row(file.path, line, value) for at, value in enumerate(values) for file, line in [files.locate(at)]]


def _has_rows_within(file: DataFile, name: str, files: FileSet) -> bool:
    with suppress(BadRow):
        return bool(first_rows(FileSet([file], evolve(files.layout, within=(name,)), files.workers), 1))
    return False


def _header_texts(files: FileSet, rows: Sequence[Row]) -> list[Text]:
    """A first item that passed for a table's header is still looked for, in each cell that is long enough."""
    pairs = zip(files.shapes, files.starts, strict=False)
    firsts = [rows[start] for shape, start in pairs if shape.format in ("csv", "tsv") and shape.rows]
    return [Text(f"{row.path}:1", "header", cell) for row in firsts for cell in long_enough_to_seek(list(row.value))]


def _require_fields(rows: Sequence[Row], config: Benchmark, path: str) -> None:
    layout = config.rows
    for name in filter(None, [layout.id, *layout.text] if rows else ()):
        if all(row.get(name, ABSENT) is ABSENT for row in rows):
            if config.private:
                hint = "Check its spelling and letter case. A private benchmark's fields are not listed."
                raise RegistryError(f"no row has the field {name!r}", path, hint=hint)
            raise no_such_field(
                name, sorted({key for row in rows if type(row.value) is dict for key in row.value}), path
            )
    for row in rows if layout.text else ():
        if all(row.get(name, ABSENT) is ABSENT for name in layout.text):
            message = "this item has none of the fields in `rows.text`, so it would not be looked for"
            raise RegistryError(message, row.path, row.line, "Add the field that holds its text to `rows.text`.")
    for name in layout.text:
        _refuse_other_name(rows, name, config)


def _refuse_other_name(rows: Sequence[Row], name: str, config: Benchmark) -> None:
    """Files from several places may call one field differently, and its text would go unsought in some of them."""
    objects = [row for row in rows if type(row.value) is dict]
    lacking = [row for row in objects if not strings_in(row.get(name), [])]
    if len(lacking) in (0, len(objects)):
        return
    having = (row for row in objects if strings_in(row.get(name), []))
    known = {key for row in having for key, value in row.value.items() if not is_blank(value)}
    known |= {one.partition(".")[0] for one in config.rows.text}
    for row in lacking:
        for key in (key for key in row.value if key not in known):
            if any(map(is_sentence, strings_in(row.value[key], []))):
                other = "another field" if config.private else repr(key)
                message = f"this item has no {name!r} but has {other}, which would not be looked for"
                raise RegistryError(message, row.path, row.line, "Add that field to `rows.text`.")


def _parts(name: str, value: Any) -> list[str]:
    """What a row may hold without the rest of the field: a user's turn, a question at any depth, or one solution."""
    if type(value) is str and (rendered := prompt_in_transcript(value)):
        return rendered
    value = embedded_json(value) if type(value) is str else value
    if type(value) is list and len(value) == 1 and type(value[0]) is list:
        value = value[0]
    if (turns := _turns_in(value)) and any(map(role_of, turns)):
        said = (content_of(one) or one.get("parts") or one.get("text") for one in turns if role_of(one) == "user")
        return ["\n".join(strings_in(one, [])) for one in said]
    entries = list(value.values()) if type(value) is dict else value if type(value) is list else []
    separate = any(map(_SEPARATE_ENTRIES.fullmatch, name.split(".")))
    if separate and all(type(one) is str for one in entries):
        return strings_in(entries, [])
    return list(_questions_in(value)) or (list(filter(is_sentence, strings_in(entries, []))) if separate else [])


def _turns_in(value: Any) -> list[dict[str, Any]]:
    """Also where `datasets` has a list for each key of the turns, or where `speaker` stands for the role."""
    if type(value) is dict and all(type(one) is list for one in value.values()):
        value = [dict(zip(value, items, strict=True)) for items in zip(*value.values(), strict=False)]
    return [{"role": turn.get("speaker")} | turn for turn in as_turns(value) or ()]


def _questions_in(value: Any) -> Iterator[str]:
    for key, item in value.items() if type(value) is dict else enumerate(value) if type(value) is list else ():
        listed = item if type(item) is list else [item]
        yield from listed if key in _ASKING_KEYS and all(type(one) is str for one in listed) else _questions_in(item)


def _telling(parts: Sequence[Text], items: int) -> list[Text]:
    """Each once, the parts that name an item: in too few items to be a template, and long or its only one."""
    holders = Counter(text for text, _ in {(one.text, one.item) for one in parts})
    most = max(1, min(STANDING_ROWS, STANDING_SHARE * items))
    firsts = {one.text: one for one in reversed(parts)}
    own = [firsts[text] for text in dict.fromkeys(one.text for one in parts) if holders[text] <= most]
    if not own:
        return []
    in_field, long = (
        Counter(one[:2] for one in parts),
        np.diff(tokenize([one.text for one in own]).bounds) >= GRAM_TOKENS,
    )
    lone = [one.text for one in compress(own, ~long) if in_field[one[:2]] == 1]
    short = set(long_enough_to_seek(lone) if lone else ())
    return [one for one, is_long in zip(own, long, strict=True) if is_long or one.text in short]


def _sought_text(value: Any, written: str) -> str:
    """JSON in a string counts as its values where they make up most of it. Otherwise its structure is the item."""
    inside = "\n".join(strings_in(value, [], []))
    return inside if 2 * len(inside) > len(written) else written


def _fields(value: Any, layout: Layout) -> Iterator[tuple[str, Any]]:
    """The fields that each give one text."""
    if layout.text:
        return ((name, reach(value, name)) for name in dict.fromkeys([*layout.text, *layout.prompt]))
    value = without_id(value, layout)
    return iter(value.items() if type(value) is dict else [("", value)])
