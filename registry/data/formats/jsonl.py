"""JSON Lines. A row ends at LF or CRLF only; blank lines and a BOM belong to no row."""

import json
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from operator import itemgetter
from typing import Any

import msgspec

from registry.data.formats.batch import BadRow, Batch, checked, not_utf8, too_deep, too_long
from registry.model import limits
from registry.storage.reader import BLOCK, Stored

_decode = msgspec.json.Decoder().decode
_ONE_VALUE = "Each line must hold one whole JSON value. For a file that has no rows, set `rows.format: bytes`."
_LONE_RETURN = "The line holds a lone CR, which ends no row. Save the file with LF or CRLF line endings."
_REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)
_first = itemgetter(0)
_NO_ROW_START = b" \t\n\r\v\f" + BOM_UTF8[:1]

# Some lines' numbers and bytes, with LF for any ending, and how many lines the piece has had so far.
Lines = tuple[Sequence[int], list[bytes], int]


def between(stored: Stored, start: int, end: int) -> Iterator[bytes]:
    """The bytes after the first LF from block `start` on, through the first LF from block `end` on."""
    number, begun = start, start == 0
    while True:
        whole = block = stored.block(number)
        if number >= end:
            cut = block.find(b"\n") + 1
            if begun:
                yield block[: cut or None]
            if cut or not begun:
                return
        else:
            if not begun:
                _, newline, block = block.partition(b"\n")
                begun = bool(newline)
            yield block
        if len(whole) < BLOCK:
            return
        number += 1


def lines_before(stored: Stored, start: int) -> int:
    return sum(stored.block(number).count(b"\n") for number in range(start)) + (start > 0)


def read(blocks: Iterable[bytes], only: Sequence[int] | None) -> Iterator[Batch]:
    """Given `only`, which is sorted, other lines are counted and not parsed."""
    for numbers, lines, last in _numbered(blocks, only):
        try:
            batch = Batch(numbers, list(map(_decode, lines)), last, lines)
        except _REFUSALS:
            numbers, lines = _rows(numbers, lines)
            batch = Batch(numbers, list(map(_parse, numbers, lines)), last, lines)
        yield checked(batch)


def skim(blocks: Iterable[bytes]) -> Iterator[Lines]:
    """The rows' bytes, which may or may not be JSON."""
    for numbers, lines, last in _numbered(blocks, None):
        yield *_rows(numbers, lines), last


def _numbered(blocks: Iterable[bytes], only: Sequence[int] | None) -> Iterator[Lines]:
    last = 0
    for lines, returns in _lines(blocks):
        done, last = last, last + len(lines)
        numbers: Sequence[int] = range(done + 1, last + 1)
        if only is not None:
            numbers = only[bisect_right(only, done) : bisect_right(only, last)]
            lines = [lines[number - done - 1] for number in numbers]
        yield numbers, list(map(_with_lf, lines)) if returns else lines, last


def _with_lf(line: bytes) -> bytes:
    return line[:-2] + b"\n" if line.endswith(b"\r\n") else line


def _lines(blocks: Iterable[bytes]) -> Iterator[tuple[list[bytes], bool]]:
    """Lines that each end in LF, and whether any may hold a CR."""
    begun: list[bytes] = []
    held = done = 0
    for block in blocks:
        # Unlike bytes.split, readlines searches with memchr.
        lines = BytesIO(block).readlines()
        if lines and held + len(lines[0]) > limits.ROW_BYTES:
            raise too_long(done + 1)
        rest = b"" if not lines or lines[-1].endswith(b"\n") else lines.pop()
        if lines:
            lines[0] = b"".join([*begun, lines[0]])
            begun, held, done = [], 0, done + len(lines)
            yield lines, b"\r" in block or b"\r" in lines[0]
        begun.append(rest)
        held += len(rest)
    if held:
        yield [b"".join([*begun, b"\n"])], True


def _rows(numbers: Sequence[int], lines: list[bytes]) -> tuple[Sequence[int], list[bytes]]:
    """Without blank lines and BOMs."""
    if set(map(_first, lines)).isdisjoint(_NO_ROW_START):
        return numbers, lines
    bare = (line.removeprefix(BOM_UTF8) for line in lines)
    rows = {number: line for number, line in zip(numbers, bare, strict=True) if not line.isspace()}
    return list(rows), list(rows.values())


def _parse(number: int, line: bytes) -> Any:
    try:
        return _decode(line)
    except _REFUSALS:
        pass
    # Python's json module writes NaN and lone surrogates, which only it reads.
    try:
        return json.loads(line[:-1].decode())
    except UnicodeDecodeError:
        raise not_utf8(number) from None
    except RecursionError:
        raise too_deep(number) from None
    except ValueError as error:
        reason = (
            f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "a number is too long"
        )
        hint = _LONE_RETURN if b"\r" in line else _ONE_VALUE
        raise BadRow(number, f"the row is cut off or is not JSON ({reason})", hint) from None
