"""CSV. A header or `rows.columns` names the fields, and every value is text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

from registry.model import limits
from registry.model.configs import Layout
from registry.model.words import count
from registry.rows.batch import BadRow, Batch, bad_row, batched, too_long
from registry.rows.formats.base import Format, OpenFile, Wanted
from registry.rows.formats.csv_header import HEADER_FIRST, Record, header_at, refuse_totals, spells
from registry.rows.outside import Outside

SAMPLE_LINES = 30
_QUOTES = "If quotes are plain text in this file, set `rows.quoted: false`."


class Dialect(NamedTuple):
    """`stated` is whether the first line only names the separator. `spaced` is whether a space belongs to it."""

    separator: str
    stated: bool
    spaced: bool
    quoted: bool = True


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


def read_table(separators: str, file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    """The header decides among `separators`, and the first of them wins a tie."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_BYTES))
    layout = file.layout
    [dialect] = file.read_text(
        lambda stream: [_dialect(list(islice(_Lines(stream), SAMPLE_LINES)), separators, layout)]
    )
    if layout.quoted is not None:
        dialect = dialect._replace(quoted=layout.quoted)
    elif dialect.separator == "\t" and _quotes_are_text(file, dialect):
        dialect = dialect._replace(quoted=False)
    loader = {} if wanted.loader is None else wanted.loader
    loader |= {"sep": dialect.separator} if dialect.separator != separators[0] else {}
    loader |= {"skipinitialspace": True} if dialect.spaced else {}
    loader |= {} if dialect.quoted else {"quoting": csv.QUOTE_NONE}
    yield from file.read_text(
        lambda stream: batched(_rows(_records(stream, dialect), layout.columns, wanted.outside, loader))
    )


FORMAT = Format("text/csv", ("csv",), partial(read_table, ",;\t|"), cost=4)


def _dialect(sample: list[str], separators: str, layout: Layout) -> Dialect:
    stated = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', sample[0] if sample else "")
    text = "".join(sample[bool(stated) :])
    # Only a quote at the start of a cell hides separators.
    unquoted = text if layout.quoted is False else re.sub(r'(?<![^\r\n,;\t| ])("[^"]*("|\Z))+', "x", text)
    lines = [line for line in re.split(r"[\r\n]", unquoted) if line.strip()] or [""]
    if stated:
        separator = stated[1]
    elif layout.columns:
        separator = _separator_of_columns(lines, separators, layout.columns)
    else:
        separator = _separator(lines, separators, text.startswith('"'))
    # Where the header has a space after every separator, that space is part of the separator.
    named = (line for line in lines if layout.columns and spells(line.split(separator), layout.columns))
    header = next(named, "" if layout.columns else lines[0])
    return Dialect(separator, bool(stated), header.count(separator) == header.count(f"{separator} ") > 0)


def _separator_of_columns(lines: list[str], separators: str, columns: Sequence[str]) -> str:
    fitting = [one for one in separators if any(line.count(one) == len(columns) - 1 for line in lines)]
    best = max(fitting or separators, key=lambda one: sum(line.count(one) >= len(columns) - 1 for line in lines))
    return separators[0] if len(columns) == 1 else best


def _separator(lines: list[str], separators: str, name_is_quoted: bool) -> str:
    header, *rest = lines
    best = "\t" if separators[0] == "\t" and "\t" in header else max(separators, key=header.count)
    if separators[0] == "\t" and best != "\t" and any("\t" in line for line in rest):
        best = "\t"
    if best not in header and len(rest) > 1 and not name_is_quoted:
        # Under a title, the real header and rows are split alike. Reading them as one column would hide that.
        tail = rest[len(rest) // 2 - 1 :]
        for separator in separators:
            # In one column of TSV, commas are text.
            is_text = separators[0] == "\t" != separator and " " not in header.strip()
            if separator in tail[0] and len({line.count(separator) for line in tail}) == 1 and not is_text:
                hint = f"{HEADER_FIRST} If the file has one column, put its name in quotes."
                raise bad_row(1, f"the first row has one cell, and later rows are split by {separator!r}", hint)
    return best


def _quotes_are_text(file: OpenFile, dialect: Dialect) -> bool:
    """Much TSV is written with no quoting. It is, if its lines all have one width and its quotes do not pair up.

    They may pair up by chance across lines. That reading would swallow rows, and the other would cut a cell in two.
    """

    def is_grid(stream: TextIO) -> Iterator[bool]:
        widths, has_quote = set[int](), False
        for line, cells, _, _ in _records(stream, dialect._replace(quoted=False)):
            if file.layout.columns and line <= SAMPLE_LINES and spells(cells, file.layout.columns):
                widths.clear()
            widths.add(len(cells))
            has_quote = has_quote or '\t"' in "\t".join(["", *cells])
            if len(widths) > 1 and line > SAMPLE_LINES:
                break
        yield has_quote and len(widths) == 1

    def verdicts(stream: TextIO) -> Iterator[bool]:
        """For each quoted cell that spans lines, whether they look like rows. Where quoting fails, they are."""
        with suppress(WronglyQuoted):
            for record in _records(stream, dialect):
                if len(record.cells) > 1 and any("\n" in cell for cell in record.cells):
                    yield _holds_rows(record)
            return
        yield True

    return all(file.read_text(is_grid)) and any(file.read_text(verdicts))


def _holds_rows(record: Record) -> bool:
    """A quoted cell whose lines have a tab in the right place may be indented code, unless they begin as rows do."""
    starts = [re.sub(r"\d+", "0", line.partition("\t")[0]) for line in "\t".join(record.cells).split("\n")]
    if len(set(starts)) > 1 or not starts[0]:
        hint = "If they are rows, set `rows.quoted: false`. If they are one cell, set `rows.quoted: true`."
        raise bad_row(record.line, "a quoted cell spans lines that each look like a whole row", hint)
    return True


class WronglyQuoted(BadRow):
    """The text cannot be read with quoting."""


def _records(stream: TextIO, dialect: Dialect) -> Iterator[Record]:
    source = _Lines(stream)
    lines = iter(source)
    if dialect.stated:
        next(lines)
        lines = chain(["\n"], lines)
    quoting: Any = csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=dialect.separator, skipinitialspace=dialect.spaced, quoting=quoting, strict=True
    )
    width, after_gap = 0, False
    try:
        for cells in reader:
            # In a table of one column, an empty value is written "", to tell it from a blank line.
            if is_row := any(map(str.strip, cells)) or (width == 1 and cells == [""]):
                width = width or len(cells)
                yield Record(source.start, cells, source.length, after_gap)
            source.start, source.length, after_gap = reader.line_num + 1, 0, not is_row
    except csv.Error as error:
        hint = f'A cell that begins with a quote must end with one, and a quote inside it is written "". {_QUOTES}'
        raise WronglyQuoted(f"the row is cut off or wrongly quoted ({error})", None, source.start, hint) from None


def _rows(
    records: Iterator[Record], columns: Sequence[str], outside: Outside | None, loader: dict[str, Any]
) -> Iterator[tuple[int, Any, int]]:
    if not (first := list(islice(records, SAMPLE_LINES))):
        return
    at = header_at(first, columns)
    if above := first[at or 0].line - 1:
        loader["skiprows"] = above
    if at is None:
        loader["column_names"] = list(columns)
        yield from _named(chain(first, records), list(columns), "`rows.columns`")
        return
    if outside and at:
        outside.add_note("\n".join(cell for note in first[:at] for cell in note.cells))
    declared = iter(filter(None, columns))
    names = [name and next(declared, name) for name in map(str.strip, first[at].cells)]
    body = chain(first[at + 1 :], records)
    yield from _named(
        body if columns else _no_totals(body), names, f"the header on line {first[at].line}", first[at].line
    )


def _no_totals(records: Iterator[Record]) -> Iterator[Record]:
    for first in records:
        yield (last := first)
        for last in records:
            yield last
        refuse_totals(last, first.cells)


def _named(
    records: Iterable[Record], names: list[str], header: str, top: int | None = None
) -> Iterator[tuple[int, Any, int]]:
    # A data frame's index is saved as a first column with no name. Other unnamed columns are a spreadsheet's margin.
    named = {name: column for column, name in enumerate(names) if name or column == 0}
    margin = [column for column, name in enumerate(names) if column and not name]
    if len(named) + len(margin) < len(names):
        twice = next(column for column, name in enumerate(names) if name and named[name] != column)
        message = f"columns {twice + 1} and {named[names[twice]] + 1} have the same name"
        raise bad_row(top, message, "Give each column a name of its own, in the header or in `rows.columns`.")
    needed = max(named.values(), default=0) + 1
    for line, cells, length, _ in records:
        if len(cells) < needed or any(cells[len(names) :]):
            hint = HEADER_FIRST if len(named) == 1 or line < SAMPLE_LINES else ""
            message = f"the row has {count(len(cells), 'cell')}, and {header} has {len(names)}"
            raise bad_row(line, message, f"Complete the row, or quote cells that hold the separator. {hint}".strip())
        if margin and (stray := [column for column in margin if column < len(cells) and cells[column]]):
            raise bad_row(line, f"column {stray[0] + 1} holds a value, and has no name in {header}", HEADER_FIRST)
        yield line, {name: cells[column] for name, column in named.items() if name or cells[column]}, length
