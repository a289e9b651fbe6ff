"""One JSON object with rows in it: a wrapper such as `{"examples": [...]}`, or a table as pandas writes one."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from io import TextIOWrapper
from typing import Any, TextIO

import msgspec
from attrs import evolve

from registry.model.configs import Layout
from registry.model.embedded import is_too_deep
from registry.model.words import some
from registry.rows.batch import BadRow, Batch, bad_row, batched, within_depth
from registry.rows.formats import json_shapes
from registry.rows.formats.base import Format, OpenFile, Wanted
from registry.rows.formats.json import Item, Window, is_text
from registry.rows.outside import Outside
from registry.storage.reader import BLOCK

NAME = "json_object"
_decode = msgspec.json.Decoder().decode
_UNREAD = "If it is whole and large, name its rows' list in `rows.within`. If it has none, set `rows.format: bytes`."
# What a row of a table is taken to weigh, since it has no stretch of text of its own.
_ROW_BYTES = 512


def settled(file: OpenFile, head: bytes, named: str | None) -> OpenFile:
    """Takes a file in its likely format. If it is one JSON object, gives it the format and the layout that read it."""
    text, layout = head.removeprefix(BOM_UTF8).lstrip(), file.layout
    if text[:1] != b"{" or not is_text(text):
        return file
    end = text.find(b"\n")
    in_lines = end > 0 and b"}" in text[max(end - 3, 0) : end] and text[end + 1 : end + 9].lstrip()[:1] == b"{"
    beside_data = file.reader.file.surroundings.role is not None
    if layout.within:
        # Each of several lines may be a wrapper. A child in JSON Lines inherits the key, and has no use for it.
        wraps = any(
            f'"{name.partition(".")[0]}"'.encode() in text[: end if end > 0 else None] for name in layout.within
        )
        if wraps or not (in_lines or named == "jsonl" or beside_data):
            return file._replace(format=NAME)
    if in_lines and not layout.format:
        return file
    if layout.orient and named != "jsonl" and not beside_data:
        return file._replace(format=NAME)
    try:
        document = _only_object(file, head)
    except BadRow as error:
        if named == "jsonl" or (beside_data and not layout.format):
            return file
        raise bad_row(error.line, error.message, _UNREAD) from None
    return file if document is None else _by_shape(file, document, named)


def _only_object(file: OpenFile, head: bytes) -> dict[str, Any] | None:
    document: dict[str, Any] | None = None
    if len(head) < BLOCK:
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            document = _decode(head)
    if document is None:
        window = Window(TextIOWrapper(file.content(), "utf-8-sig", "replace", newline=""))
        document = window.item()[1]
        if window.peek():
            return None
    return document


def _by_shape(file: OpenFile, document: dict[str, Any], named: str | None) -> OpenFile:
    """Among other data, what cannot be told from metadata is only hashed: no key could be set for that file alone."""
    declared, indented, opaque = file.layout.format, file.format != "jsonl", file._replace(format="bytes")
    role = None if declared else file.reader.file.surroundings.role
    if (named == "jsonl" and not indented and json_shapes.is_one_of_many(document)) or is_too_deep([document]):
        return file
    if role == "sidecar" and not json_shapes.is_plainly_data(document):
        return opaque
    if file.layout.orient:
        return file._replace(format=NAME)
    if role and "id" not in document and not json_shapes.might_hold_rows(document):
        return opaque
    try:
        found = json_shapes.layout_of(document)
    except BadRow:
        if role or (indented and not declared and not json_shapes.might_hold_rows(document)):
            return opaque
        raise
    if found is None and not declared:
        return file
    found = found or Layout(orient="single")
    return file._replace(format=NAME, layout=evolve(file.layout, within=found.within, orient=found.orient))


def _labelled(label: Any, row: Any) -> Any:
    """A row's number is no part of it. Any other label becomes the field `index`, as in pandas' `table` orient."""
    if json_shapes.is_number(label):
        return row
    return {"index": label} | row if type(row) is dict and "index" not in row else {"index": label, "value": row}


def _members(window: Window) -> Iterator[Item]:
    """The rows in the list or the object that comes next."""
    if window.peek() == "[":
        yield from (window.item() for _ in window.elements())
        return
    for label in window.fields():
        line, row, length = window.item()
        yield line, _labelled(label, row), length


def _pass_over(name: str, value: Any, outside: Outside | None) -> None:
    if outside:
        outside.add_field(name, value)


def _within(
    window: Window, names: tuple[str, ...], above: str, seen: dict[str, bool], outside: Outside | None
) -> Iterator[Item]:
    """`seen` gains each field that is passed, with whether it held rows."""
    if window.peek() == "[":
        for _ in window.elements():
            yield from _within(window, names, above, seen, outside)
    elif window.peek() != "{":
        _pass_over(above.removesuffix("."), window.item()[1], outside)
    else:
        for name in (above + key for key in window.fields()):
            holds = name in names and window.peek() in ("[", "{")
            seen[name] = holds or seen.get(name, False)
            if holds:
                yield from _members(window)
            elif any(one.startswith(f"{name}.") for one in names):
                yield from _within(window, names, f"{name}.", seen, outside)
            else:
                _pass_over(name, window.item()[1], outside)


def _by_columns(document: dict[str, Any]) -> list[Any]:
    columns = {name: dict(enumerate(one)) if type(one) is list else one for name, one in document.items()}
    if any(type(column) is not dict for column in columns.values()):
        raise bad_row(None, "a field holds one value, and so is no column", "Correct `rows.orient`.")
    labels = dict.fromkeys(label for column in columns.values() for label in column)
    return [_labelled(at, {name: column[at] for name, column in columns.items() if at in column}) for at in labels]


def _split(document: dict[str, Any]) -> list[Any]:
    try:
        names, data = list(map(str, document["columns"])), document["data"]
        if len(set(names)) < len(names):
            raise bad_row(None, "two columns have the same name", "Give each column a name of its own.")
        pairs = zip(document.get("index", range(len(data))), data, strict=True)
        return [_labelled(label, dict(zip(names, cells, strict=True))) for label, cells in pairs]
    except (KeyError, TypeError, ValueError):
        raise bad_row(None, "`columns`, `index` and `data` do not make a table", "Correct `rows.orient`.") from None


def _rows(stream: TextIO, layout: Layout, outside: Outside | None) -> Iterator[Item]:
    window, seen, done = Window(stream), dict[str, bool](), 0
    while window.peek():
        if window.peek() != "{":
            raise bad_row(window.line, "there is something here other than a JSON object", "Correct `rows.format`.")
        if layout.within:
            yield from _within(window, layout.within, "", seen, outside)
        elif layout.orient == "index":
            yield from _members(window)
        elif layout.orient in ("columns", "split"):
            # The whole table is held at once, and a row's number is its line.
            table = {name: window.item()[1] for name in window.fields()}
            for name in table.keys() - {"columns", "index", "data"} if layout.orient == "split" else ():
                _pass_over(name, table[name], outside)
            for row in (_by_columns if layout.orient == "columns" else _split)(table):
                yield (done := done + 1), row, _ROW_BYTES
        else:
            yield window.item()
    # The files of one corpus may each have their own of the lists.
    if layout.within and not any(seen.values()):
        message = f"no list of rows is under {some(layout.within)}. The fields are {some(seen, 20)}"
        raise bad_row(None, message, "Correct `rows.within`.")


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    if wanted.loader is not None and len(within := file.layout.within) == 1 and "." not in within[0]:
        wanted.loader["field"] = within[0]
    return file.read_text(lambda stream: map(within_depth, batched(_rows(stream, file.layout, wanted.outside))))


FORMAT = Format("application/json", (), _read, cost=4)
