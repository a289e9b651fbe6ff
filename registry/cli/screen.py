"""Printing. Everything passes through here, so that no text from a file can drive the terminal."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import click

from registry.model.canonical import plain
from registry.model.words import figure
from registry.text.escape import terminal

COLOURS = {
    **dict.fromkeys(["pass", "released", "added", "unaffected", "measured"], "green"),
    **dict.fromkeys(["fail", "withdrawn", "removed", "affected", "carried"], "red"),
    **dict.fromkeys(["unknown", "declared", "unproven"], "yellow"),
    **dict.fromkeys(["review", "stamped", "covered", "read"], "cyan"),
}


class Span(NamedTuple):
    text: str
    style: dict[str, Any]


Cell = str | int | Span | None


def bold(text: str) -> Span:
    return Span(text, {"bold": True})


def dim(text: str) -> Span:
    return Span(text, {"dim": True})


def tinted(word: str, text: str | None = None) -> Span:
    """In the colour of a status."""
    return Span(word if text is None else text, {"fg": COLOURS.get(word)})


def _span(cell: Cell) -> Span:
    return cell if isinstance(cell, Span) else Span("" if cell is None else figure(cell), {})


def say(*cells: Cell, err: bool = False) -> None:
    spans = [Span(terminal(text), style) for text, style in map(_span, cells)]
    click.echo("".join(click.style(text, **style) if style else text for text, style in spans).rstrip(" "), err=err)


def note(text: str) -> None:
    say(dim(text), err=True)


def table(rows: Iterable[Sequence[Cell]], indent: int = 0) -> None:
    """Aligned columns, numbers to the right. At a terminal the last column wraps under itself."""
    listed = [list(row) for row in rows]
    columns = max(map(len, listed), default=0)
    for row in listed:
        while len(row) > 1 and row[-1] in (None, ""):
            row.pop()
    padded = [
        [cell if isinstance(cell, int) or index < len(row) - 1 else "" for index, cell in enumerate(row)]
        for row in listed
    ]
    widths = [max(len(_span(row[index]).text) if index < len(row) else 0 for row in padded) for index in range(columns)]
    for *cells, last in listed:
        line: list[Cell] = [" " * indent]
        for cell, width in zip([*cells, last] if isinstance(last, int) else cells, widths, strict=False):
            text, style = _span(cell)
            text = text.replace("\n", " ")
            line += [Span(text.rjust(width) if isinstance(cell, int) else text.ljust(width), style), "  " * bool(width)]
        text, style = _span(None if isinstance(last, int) else last)
        say(*line, Span(_wrapped(text, sum(len(_span(cell).text) for cell in line)), style))


def _wrapped(text: str, margin: int) -> str:
    room = shutil.get_terminal_size().columns - margin if sys.stdout.isatty() else 0
    lines = text.split("\n")
    if room >= 30:
        lines = [
            part for line in lines for part in textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False)
        ]
    return f"\n{' ' * margin}".join(lines)


def as_json(record: Any, indent: int | None = 2) -> str:
    """ASCII only, so that it is safe on a terminal and survives lone surrogates."""
    return json.dumps(plain(record, defaults=True), indent=indent, default=repr)


def problems(found: Sequence[str]) -> None:
    for problem in found:
        say(tinted("fail", "cannot be read: "), problem, err=True)
