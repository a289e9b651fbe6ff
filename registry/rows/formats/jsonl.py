"""JSON Lines. A row ends at LF or CRLF only; blank lines and a BOM belong to no row."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from operator import itemgetter
from struct import pack
from typing import Any

import msgspec

from registry.model import limits
from registry.rows.batch import Batch, bad_row, not_utf8, too_deep, too_long, within_depth
from registry.rows.formats.base import SPAN_BYTES, Format, OpenFile, Span, Wanted
from registry.rows.formats.json import is_array_on_each_line, is_text
from registry.storage.reader import BLOCK

SAMPLE_LINES = 50
_decode = msgspec.json.Decoder().decode
_ONE_VALUE = "Each line must hold one whole JSON value. For a file that has no rows, set `rows.format: bytes`."
# By the shape of a line that is not JSON, its likely cause.
_HINTS = {
    rb"\r": "The line holds a lone CR, which ends no row. Save the file with LF or CRLF line endings.",
    rb"^\s*```": "The line is a Markdown code fence. Take it out.",
    rb"^\s*(#|//)": "The line is a comment, which JSON Lines does not have. Take it out.",
    rb"[]}],\s*$": "The line ends in a comma. In JSON Lines nothing stands between the rows.",
}
_REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)
_first = itemgetter(0)
_NO_ROW_START = b" \t\n\r\v\f" + BOM_UTF8[:1]
_OBJECT_LINE = re.compile(rb'\{[ \t]*["}]')


def _recognises(head: bytes, named: str | None) -> bool:
    text = head.removeprefix(BOM_UTF8).lstrip()
    if is_text(text) and text.startswith((b"{", b"[")):
        return _mostly_objects(text) if _OBJECT_LINE.match(text) else is_array_on_each_line(text, named)
    # Anything else under this name is meant as rows, and reading it will say what is wrong.
    return named == "json" and not text.startswith(b"PAR1")


def _mostly_objects(text: bytes) -> bool:
    """A log or a template may begin as JSON Lines does."""
    starts = [line.removeprefix(BOM_UTF8).lstrip()[:1] for line in text.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    return 2 * starts.count(b"{") >= len(starts) - starts.count(b"")


def _cut(file: OpenFile, size: int) -> list[Span]:
    """Spans of blocks."""
    starts = range(0, size, SPAN_BYTES)
    ends = [*(at // BLOCK for at in starts[1:]), None]
    return [Span(at // BLOCK, end, min(SPAN_BYTES, size - at)) for at, end in zip(starts, ends, strict=True)]


def blocks_of(file: OpenFile, span: Span) -> Iterator[bytes]:
    """The content after the first LF from block `span.start` on, through the first LF from block `span.end` on."""
    if file.compression:
        yield from iter(partial(file.content().read, BLOCK), b"")
        return
    begun = span.start == 0
    for number, block in enumerate(file.reader.blocks(span.start), span.start):
        if span.end is not None and number >= span.end:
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


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    return read_blocks(blocks_of(file, wanted.span), wanted.fields)


def read_blocks(blocks: Iterable[bytes], fields: tuple[str, ...] | None) -> Iterator[Batch]:
    """The rows in some content that starts at the start of a line."""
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
            yield batch_of(range(done - len(lines) + 1, done + 1), lines, fields, b"\r" in block or b"\r" in lines[0])
        begun.append(rest)
        held += len(rest)
    if held:
        yield batch_of([done + 1], [b"".join(begun)], fields)


def batch_of(
    numbers: Sequence[int], stored: list[bytes], fields: tuple[str, ...] | None, any_end: bool = True
) -> Batch:
    """From lines as they are stored. Without `any_end`, each is known to end in a bare LF."""
    sizes, lines = pack(f"{len(stored)}I", *map(len, stored)), list(map(_with_lf, stored)) if any_end else stored
    if fields == ():
        numbers, lines = _without_blanks(numbers, lines)
        return Batch(numbers, (), lines, sizes)
    try:
        values = list(map(_decode, lines))
    except _REFUSALS:
        numbers, lines = _without_blanks(numbers, lines)
        values = list(map(_parse, numbers, lines))
    return within_depth(Batch(numbers, values, lines, sizes))


def _with_lf(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r") + b"\n"


def _without_blanks(numbers: Sequence[int], lines: list[bytes]) -> tuple[Sequence[int], list[bytes]]:
    """The lines that are rows, each without a BOM."""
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
        hint = next((hint for shape, hint in _HINTS.items() if re.search(shape, line)), _ONE_VALUE)
        raise bad_row(number, f"the row is cut off or is not JSON ({reason})", hint) from None


FORMAT = Format("application/jsonlines", ("jsonl", "ndjson"), _read, _recognises, _cut)
