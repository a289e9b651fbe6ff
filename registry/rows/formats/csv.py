"""CSV. The first row names the fields, and every value is text."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

from registry.model import limits
from registry.model.words import count
from registry.rows.batch import Batch, bad_row, batched, too_long
from registry.rows.formats.base import Format, OpenFile, Wanted

SAMPLE_LINES = 20
_HEADER_FIRST = "The header must be the first row: remove any title or comment above it."


def read_table(separators: str, file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    """The header decides among `separators`, and the first of them wins a tie."""
    return file.read_text(lambda stream: batched(_rows(_records(stream, separators))))


FORMAT = Format("text/csv", ("csv",), partial(read_table, ",;\t|"), cost=4)


class _Lines:
    """Counts the length of the record being read, which quoted line breaks spread over many lines."""

    def __init__(self, stream: TextIO):
        self._stream = stream
        self.start, self.length = 1, 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(limits.ROW_BYTES + 1):
            self.length += len(line)
            if self.length > limits.ROW_BYTES:
                raise too_long(self.start)
            yield line


def _separator(sample: list[str], separators: str) -> str:
    unquoted = re.sub(r'"[^"]*("|\Z)', "x", "".join(sample))
    header, *rest = [line for line in re.split(r"[\r\n]", unquoted) if line.strip()] or [""]
    best = max(separators, key=header.count)
    if best not in header and len(rest) > 1 and not sample[0].startswith('"'):
        # Under a title, the real header and rows are split alike. Reading them as one column would hide that.
        tail = rest[len(rest) // 2 - 1 :]
        for separator in separators:
            if separator in tail[0] and len({line.count(separator) for line in tail}) == 1:
                hint = f"{_HEADER_FIRST} If the file has one column, put its name in quotes."
                raise bad_row(1, f"the first row has one cell, and later rows are split by {separator!r}", hint)
    return best


def _records(stream: TextIO, separators: str) -> Iterator[tuple[int, list[str], int]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))
    source = _Lines(stream)
    lines = iter(source)
    sample = list(islice(lines, SAMPLE_LINES))
    if stated := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0] if sample else ""):
        sample[0] = "\n"
    separator = stated[1] if stated else _separator(sample, separators)
    # Where the header has a space after every separator, that space is part of the separator.
    header = next(filter(str.strip, sample), "")
    spaced = header.count(separator) == header.count(f"{separator} ") > 0
    reader = csv.reader(chain(sample, lines), delimiter=separator, skipinitialspace=spaced, strict=True)
    width = 0
    try:
        for cells in reader:
            # In a table of one column, an empty value is written "", to tell it from a blank line.
            if any(map(str.strip, cells)) or (width == 1 and cells == [""]):
                width = width or len(cells)
                if separator == "\t" and reader.line_num > source.start:
                    _refuse_joined_rows(cells, width, source.start)
                yield source.start, cells, source.length
            source.start, source.length = reader.line_num + 1, 0
    except csv.Error as error:
        hint = 'A cell that begins with a quote must end with one, and a quote inside it is written "".'
        raise bad_row(source.start, f"the row is cut off or wrongly quoted ({error})", hint) from None


def _refuse_joined_rows(cells: list[str], width: int, line: int) -> None:
    """Much TSV is written with no quoting, and there two stray quotes would swallow the rows between them."""
    if width > 1 and all(text.count("\t") == width - 1 for text in "\t".join(cells).split("\n")):
        hint = "If they are rows, save the file with quoting. If they are one cell, save it as CSV or JSON Lines."
        raise bad_row(line, "a quoted cell spans lines that each look like a whole row", hint)


def _rows(records: Iterable[tuple[int, list[str], int]]) -> Iterator[tuple[int, Any, int]]:
    records = iter(records)
    top, header, _ = next(records, (1, [], 0))
    names = [name.strip() for name in header]
    # A data frame's index is saved as a first column with no name. Other unnamed columns are a spreadsheet's margin.
    named = {name: column for column, name in enumerate(names) if name or column == 0}
    margin = [column for column, name in enumerate(names) if column and not name]
    if len(named) + len(margin) < len(names):
        twice = next(column for column, name in enumerate(names) if name and named[name] != column)
        message = f"columns {twice + 1} and {named[names[twice]] + 1} have the same name"
        raise bad_row(top, message, "The first row must give each column a name of its own.")
    needed = max(named.values(), default=0) + 1
    for line, cells, length in records:
        if len(cells) < needed or any(cells[len(names) :]):
            hint = _HEADER_FIRST if len(named) == 1 else "Complete the row, or quote cells that hold the separator."
            message = f"the row has {count(len(cells), 'cell')}, and the header on line {top} has {len(names)}"
            raise bad_row(line, message, hint)
        if margin and (stray := [column for column in margin if column < len(cells) and cells[column]]):
            raise bad_row(line, f"column {stray[0] + 1} holds a value, and has no name on line {top}", _HEADER_FIRST)
        yield line, {name: cells[column] for name, column in named.items() if name or cells[column]}, length
