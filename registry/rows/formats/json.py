"""One JSON array, read an item at a time."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from registry.model import limits
from registry.rows.batch import BATCH_BYTES, Batch, bad_row, batched, too_deep, too_long, within_depth
from registry.rows.formats.base import Format, OpenFile, Wanted
from registry.rows.formats.json_shapes import is_chat

_SPACE = re.compile(r"[ \t\r\n]*")
_ARRAY_OF_OBJECTS = re.compile(rb'\[\s*\{\s*"')
_ARRAY_LINES = re.compile(rb"\[[^\n]*\][ \t\r]*\n\s*[\[{]")
_decode = json.JSONDecoder().raw_decode
_HINT = "The file must be one whole JSON value. If each line is a row, set `rows.format: jsonl`."
LINES_OR_ITEMS = (
    "In its config, set `rows.format` to jsonl if each line is a row, or to json if each item of an array is."
)
# A value with its line and its length.
Item = tuple[int, Any, int]
# A number that the window cuts, as in `1.5e-`, still parses; no such stub is longer than this.
_STUB = 3


def is_text(head: bytes) -> bool:
    return b"\0" not in head[:64]


def _recognises(head: bytes, named: str | None) -> bool:
    text = head.removeprefix(BOM_UTF8).lstrip()
    return is_text(text) and bool(_ARRAY_OF_OBJECTS.match(text) or (text[:1] == b"[" and named in ("json", "jsonl")))


def is_array_on_each_line(text: bytes, named: str | None) -> bool:
    """An array of objects on each line is refused, unless it is a chat: it may as well be a batch of rows."""
    if not (_recognises(text, named) and _ARRAY_LINES.match(text)):
        return False
    if _ARRAY_OF_OBJECTS.match(text):
        with suppress(ValueError, RecursionError):
            if not is_chat(json.loads(text.partition(b"\n")[0])):
                raise bad_row(1, "each line holds an array of objects, which may be one row or many", LINES_OR_ITEMS)
    return True


class Window:
    """The part of the text that is being parsed, which widens until it holds a whole item."""

    def __init__(self, stream: TextIO):
        self._stream, self._text, self._at = stream, "", 0
        self.line = 1

    def _widen(self) -> bool:
        held = len(self._text) - self._at
        if held > limits.ROW_BYTES:
            raise too_long(self.line)
        more = self._stream.read(max(BATCH_BYTES, min(held, limits.ROW_BYTES + 1 - held)))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._widen():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def item(self) -> Item:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except RecursionError:
                raise too_deep(self.line) from None
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + len("-Infinity") >= len(self._text)
                if cut and self._widen():
                    continue
                self._move(error.pos)
                raise bad_row(self.line, f"the row is cut off or is not JSON ({error.msg})", _HINT) from None
            except ValueError:
                raise bad_row(self.line, "a number is too long") from None
            if end + _STUB < len(self._text) or not self._widen():
                found = (self.line, value, end - self._at)
                self._move(end)
                return found

    def elements(self, marks: str = "[]") -> Iterator[None]:
        """Stops before each element of the array that comes next. The caller reads it."""
        if not self.take(marks[0]):
            raise bad_row(self.line, f"the value does not begin with {marks[0]}", _HINT)
        if not self.take(marks[1]):
            yield
            while self.take(","):
                yield
            if not self.take(marks[1]):
                kind = "array" if marks == "[]" else "object"
                raise bad_row(self.line, f"the {kind} is cut off, or a comma is missing", _HINT)

    def fields(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller reads its value."""
        for _ in self.elements("{}"):
            key = self.item()[1]
            if type(key) is not str or not self.take(":"):
                raise bad_row(self.line, "the object is cut off or is not JSON", _HINT)
            yield key


def _items(window: Window, several: bool) -> Iterator[Item]:
    yield from (window.item() for _ in window.elements())
    while several and window.peek() == "[":
        yield from (window.item() for _ in window.elements())
    if after := window.peek():
        raise bad_row(window.line, "there is more after the array's end", LINES_OR_ITEMS if after == "[" else _HINT)


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    several = file.layout.format == "json"
    return file.read_text(lambda stream: map(within_depth, batched(_items(Window(stream), several))))


# One indented object may be a document, such as a model's settings, so the name alone does not make rows.
FORMAT = Format("application/json", ("json",), _read, _recognises, cost=4, by_name=False)
