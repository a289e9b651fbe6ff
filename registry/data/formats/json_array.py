"""One JSON array, read an item at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from registry.data.formats.batch import BATCH_BYTES, BadRow, Batch, batched, checked, too_deep, too_long
from registry.model import limits

_SPACE = re.compile(r"[ \t\r\n]*")
_decode = json.JSONDecoder().raw_decode
_HINT = "The file must be one whole JSON array. If each line is a row, set `rows.format: jsonl`."
# A number that the window cuts, as in `1.5e-`, still parses; no such stub is longer than this.
_STUB = 3


class _Window:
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

    def item(self) -> tuple[int, Any, int]:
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
                raise BadRow(self.line, f"the row is cut off or is not JSON ({error.msg})", _HINT) from None
            except ValueError:
                raise BadRow(self.line, "a number is too long") from None
            if end + _STUB < len(self._text) or not self._widen():
                found = (self.line, value, end - self._at)
                self._move(end)
                return found


def _items(window: _Window) -> Iterator[tuple[int, Any, int]]:
    if not window.take("["):
        raise BadRow(window.line, "the file does not begin with [", _HINT)
    if not window.take("]"):
        yield window.item()
        while window.take(","):
            yield window.item()
        if not window.take("]"):
            raise BadRow(window.line, "the array is cut off, or a comma is missing", _HINT)
    if window.peek():
        raise BadRow(window.line, "there is more after the array's end", _HINT)


def read(stream: TextIO) -> Iterator[Batch]:
    return map(checked, batched(_items(_Window(stream))))
