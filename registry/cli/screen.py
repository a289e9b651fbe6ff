"""Printing. Everything passes through here, so that no text from a file can drive the terminal or forge a line.

Each call of `say` prints one line, and a line break in a cell is shown as `\\n`. Only `document` prints several.
"""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import click

from registry.model.canonical import indented, plain
from registry.model.words import figure
from registry.text.escape import one_line, terminal

LEAST_ROOM = 20
COLOURS = {
    **dict.fromkeys(["pass", "released", "added", "unaffected", "measured"], "green"),
    **dict.fromkeys(["fail", "withdrawn", "removed", "affected", "carried"], "red"),
    **dict.fromkeys(["unknown", "declared", "unproven"], "yellow"),
    **dict.fromkeys(["review", "stamped", "covered", "read"], "cyan"),
}


class Styled(NamedTuple):
    text: str
    style: dict[str, Any]


Cell = str | int | Styled | None


def bold(text: str) -> Styled:
    return Styled(text, {"bold": True})


def dim(text: str) -> Styled:
    return Styled(text, {"dim": True})


def tinted(word: str, text: str | None = None) -> Styled:
    """`text`, or else `word` itself, in the colour of the status that `word` names."""
    return Styled(word if text is None else text, {"fg": COLOURS.get(word)})


def _span(cell: Cell) -> Styled:
    text, style = cell if isinstance(cell, Styled) else ("" if cell is None else figure(cell), {})
    return Styled(one_line(text), style)


def say(*cells: Cell, err: bool = False) -> None:
    line = "".join(click.style(text, **style) if style else text for text, style in map(_span, cells))
    if re.match(r"\s*::", click.unstyle(line)):  # GitHub Actions would obey the line as a command.
        line = line.replace(":", "\\x3a", 1)
    click.echo(line.rstrip(" "), err=err)


def document(text: str) -> None:
    """Prints a text whose writer has already kept users' line breaks out of it, such as a Markdown report."""
    click.echo(terminal(text))


def heading(text: str) -> None:
    say()
    say(bold(text))


def note(text: str) -> None:
    say(dim(text), err=True)


def facts(labelled: Iterable[tuple[str, Cell]]) -> None:
    """Prints a table of labels and values, without the labels that have no value."""
    table([dim(label), value] for label, value in labelled if value)


def _edge() -> int:
    """The width to print within, which has no limit unless the output is a terminal."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def fits(rows: Sequence[Sequence[Cell]]) -> bool:
    """Whether `table` can give each of these rows, which have the same columns, one line."""
    widths = [max(len(_span(cell).text) for cell in column) for column in zip(*rows, strict=True)]
    return sum(width + 2 for width in widths if width) - 2 <= _edge()


def table(rows: Iterable[Sequence[Cell]], indent: int = 0) -> None:
    """Aligned columns, numbers to the right. At a terminal text wraps under itself, and no word is cut."""
    listed = [list(row) for row in rows]
    for row in listed:
        while len(row) > 1 and row[-1] in (None, ""):
            row.pop()
    # Text that ends a row may run on under the columns after it.
    aligned = [row if isinstance(row[-1], int) else row[:-1] for row in listed]
    columns = [
        [_span(row[index]).text for row in aligned if index < len(row)]
        for index in range(max(map(len, listed), default=0))
    ]
    edge = _edge()
    tails = [_span(row[-1]).text for row in listed if len(row) == len(columns) and not isinstance(row[-1], int)]
    tail = min(max(map(len, tails), default=0), LEAST_ROOM)
    widths = _narrowed(columns, edge - indent - tail)
    ends = list(accumulate((width + 2 * bool(width) for width in widths), initial=indent))
    needs = [max(width, tail) if index == len(widths) - 1 else width for index, width in enumerate(widths)]
    # The columns that still do not fit go on a second line.
    fold = next((index for index, need in enumerate(needs) if index and ends[index] + need > edge), len(widths))
    for row in listed:
        if len(row) <= fold or any(row[:fold]):
            _row(row[:fold], widths[:fold], indent, edge)
        if row[fold:]:
            _row(row[fold:], widths[fold:], indent + 4, edge)


def _narrowed(columns: list[list[str]], room: int) -> list[int]:
    """The columns' widths. To fit `room` the widest is narrowed, unless that would cut one of its words."""
    widths = [max(map(len, texts), default=0) for texts in columns]
    if (excess := sum(width + 2 for width in widths if width) - room) > 0 and widths:
        widest = widths.index(max(widths))
        if all(len(word) <= widths[widest] - excess for text in columns[widest] for word in text.split()):
            widths[widest] -= excess
    return widths


def _row(cells: list[Cell], widths: list[int], indent: int, edge: int) -> None:
    stacks, margin = [], indent
    for index, (cell, width) in enumerate(zip(cells, widths, strict=False)):
        text, style = _span(cell)
        if index == len(cells) - 1 and not isinstance(cell, int):
            stacks.append(("", [Styled(line, style) for line in _wrap(text, edge - margin)]))
        elif width:
            lines = [text.rjust(width)] if isinstance(cell, int) else _wrap(text, width)
            stacks.append((" " * (width + 2), [Styled(line.ljust(width + 2), style) for line in lines]))
            margin += width + 2
    for depth in range(max((len(lines) for _, lines in stacks), default=1)):
        say(" " * indent, *(lines[depth] if depth < len(lines) else blank for blank, lines in stacks))


def _wrap(text: str, room: int) -> list[str]:
    if len(text) <= room or room < 1:
        return [text]
    return textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False) or [""]


def as_json(record: Any, indent: bool = True) -> str:
    """ASCII only, so that it is safe on a terminal and survives lone surrogates."""
    compact = json.dumps(plain(record, defaults=True), default=repr)
    return indented(compact) if indent else compact


def problems(found: Sequence[str]) -> None:
    """Names the configs that a command had to leave out. Each error's hint follows it on the same line."""
    for problem in found:
        say(tinted("fail", "cannot be read: "), problem.replace("\n", "  "), err=True)
