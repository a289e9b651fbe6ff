"""Which row of a table names its columns. It is told from data by how its cells differ from those below them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from registry.rows.batch import bad_row
from registry.rows.formats.json_shapes import is_sentence

NAME_COLUMNS = "Name the columns in its config, as in `rows: {columns: [id, text]}`."
HEADER_FIRST = f"{NAME_COLUMNS} Or remove any title or note above the header."
_IF_DATA = "Remove it. If it is data, give the header's names in `rows.columns`."
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
_UNIT = re.compile(r"-|%|[(\[].{1,12}[)\]]|[^\W\d]{1,3}(/[^\W\d]{1,3})?")
# With this many rows of numbers under it, a name shows a header whatever the other cells say.
_CONVINCING_ROWS = 5
_MOST_NOTES = 8
_KINDS = {
    "number": r"[-+−$€£]?(\d[\d,. ]*|\.\d+)([eE][-+]?\d+)?%?",
    "date": r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ][\d:.+Z -]+)?",
    "truth": r"(?i:true|false)",
    "address": r"\w+://\S+|\S+@\S+\.\w+",
    "hash": r"[0-9a-fA-F-]{16,}",
    "json": r"(?s:\{.*\}|\[['\"\d{].*\])",
}
_KIND = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _KINDS.items()))
_MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "-", "?", "unknown"})
_NAME = re.compile(r"[^\W\d][\w./()-]*( [\w./()-]+){0,2}")
Cells = list[str]


class Record(NamedTuple):
    """`after_gap` is whether an empty row lies above it."""

    line: int
    cells: Cells
    length: int
    after_gap: bool = False


def header_at(first: Sequence[Record], columns: Sequence[str]) -> int | None:
    """Which of a table's first records is its header, or None if the declared `columns` stand in for one."""
    rows = [[cell.strip() for cell in record.cells] for record in first]
    if columns:
        return _declared_header(first, rows, columns)
    body = [row for row in rows[1:] if row != rows[0]]
    if _is_note(rows, [record.after_gap for record in first]):
        raise bad_row(first[0].line, "the first row looks like a title or a note, and not like a header", HEADER_FIRST)
    if _is_data(rows[0], body):
        hint = f"{NAME_COLUMNS} If the first row is the header, give its own names."
        raise bad_row(first[0].line, "the first row looks like data, and not like a header", hint)
    if body and _are_units(body[0], body[1:]):
        raise bad_row(first[1].line, "the row under the header looks like units, and not like data", _IF_DATA)
    return 0


def refuse_totals(last: Record, first: Cells) -> None:
    """A spreadsheet's row of totals has a label, some sums, and nothing else. `first` is the table's first row."""
    label, *sums = list(filter(None, map(str.strip, last.cells))) or [""]
    stands_out = len(sums) + 1 < sum(map(bool, first)) or _kind(first[0])
    if _TOTAL.fullmatch(label) and sums and all(map(_kind, sums)) and stands_out:
        raise bad_row(last.line, "the last row looks like totals, and not like data", _IF_DATA)


def spells(cells: Sequence[str], columns: Sequence[str]) -> bool:
    return [cell.strip().casefold() for cell in cells if cell.strip()] == [name.casefold() for name in columns if name]


def _declared_header(first: Sequence[Record], rows: list[Cells], columns: Sequence[str]) -> int | None:
    at = next((at for at, row in enumerate(rows) if spells(row, columns)), None)
    if at is None and len(rows) > 2 and _heads(rows[0], rows[1:]):
        hint = "Give its own names in `rows.columns`. If it is data, add a header to the file."
        raise bad_row(first[0].line, "the first row looks like a header, with other names than `rows.columns`", hint)
    # What is as wide as the table and runs on into its header may be rows, which must not be passed over.
    wide = [row for row in rows[: at or 0] if sum(map(bool, row)) >= len(columns) and not _is_marked(row)]
    if (
        at
        and wide
        and (len(wide) > 3 or not first[at].after_gap)
        and (len(wide) > 1 or _is_data(wide[0], rows[at + 1 :]))
    ):
        hint = "Remove the header, or move it to the top."
        raise bad_row(first[at].line, "the rows above this header look like data", hint)
    return at


def _kind(cell: str) -> str | None:
    found = _KIND.fullmatch(cell)
    return found and found.lastgroup


def _columns(row: Cells, body: list[Cells]) -> list[tuple[str, Cells]]:
    """Each cell of a row, with the values below it."""
    return [
        (cell, [one[at] for one in body if at < len(one) and one[at].lower() not in _MISSING])
        for at, cell in enumerate(row)
    ]


def _names_values(cell: str, below: Cells) -> bool:
    """Whether a word stands above nothing but numbers, dates or the like."""
    return bool(below) and cell.lower() not in _MISSING and not _kind(cell) and all(map(_kind, below))


def _are_names(row: Cells) -> bool:
    cells = list(filter(None, row))
    return len(set(cells)) == len(cells) and all(map(_NAME.fullmatch, cells))


def _heads(row: Cells, body: list[Cells]) -> bool:
    return _are_names(row) and any(_names_values(*column) for column in _columns(row, body))


def _are_units(row: Cells, body: list[Cells]) -> bool:
    """As in `,kg,m/s`: it has no value of any column's kind, and marks only those of numbers."""
    marked = [(cell, below) for cell, below in _columns(row, body) if cell]
    are_units = all(_UNIT.fullmatch(cell) and below and all(map(_kind, below)) for cell, below in marked)
    return bool(marked) and len(row) > 1 and are_units and not all(cell.lower() in _MISSING - {"-"} for cell in row)


def _is_marked(row: Cells) -> bool:
    """As in `Exported:,2024-03-04` and `# a note, with a comma`."""
    first, *others = list(filter(None, row)) or [""]
    return first.startswith("# ") or (
        first.endswith(":") and bool(others) and not any(one.endswith(":") for one in others)
    )


def _is_note(rows: list[Cells], gaps: list[bool]) -> bool:
    """Whether the real header seems to follow the first row: at once, or after a few notes and an empty row."""
    for at, row in enumerate(rows[1:_MOST_NOTES], 1):
        if row != rows[0] and _are_names(row) and sum(map(bool, row)) >= sum(map(bool, rows[0])):
            body, apart = rows[at + 1 :], gaps[at : at + 2] == [True, False]
            prose = any(below and all(map(is_sentence, below)) for _, below in _columns(row, body))
            shown = len(body) > 1 and _heads(row, body) and (at == 1 or apart or not _are_names(rows[0]))
            if _is_marked(rows[0]) or shown or (apart and prose):
                return True
    return False


def _is_data(row: Cells, body: list[Cells]) -> bool:
    columns = [(cell, below) for cell, below in _columns(row, body) if cell]
    named = [len(below) for cell, below in columns if _names_values(cell, below) and not is_sentence(cell)]
    # A data frame with no names numbers its columns, and leaves the cell above its index empty.
    cells = [cell for cell, _ in columns]
    numbered = cells == list(map(str, range(len(cells)))) and (len(cells) > 1 or not row[0])
    if max(named, default=0) >= _CONVINCING_ROWS or (
        numbered and not all(one.isdigit() for row in body for one in row)
    ):
        return False
    if any(_reads_like(cell, below) for cell, below in columns):
        return True
    wordy = bool(body) and all(len(cell.split()) > 2 for cell in cells)
    return not named and (wordy or any(_is_like(cell, below) for cell, below in columns))


def _reads_like(cell: str, below: Cells) -> bool:
    """Whether a sentence stands above text, and not above a survey's short answers."""
    sentence = (
        is_sentence(cell) or len(cell) > 80 or (len(cell.split()) > 2 and cell[-1] in ".?!") or cell[-1] in "。？！"
    )
    return sentence and (not below or 3 * max(map(len, below)) >= len(cell))


def _is_like(cell: str, below: Cells) -> bool:
    """Whether it is a value of the kind below it, or one of them, or numbered as they are, as `q1` is above `q2`."""
    if kind := _kind(cell):
        return not below or kind in map(_kind, below)
    pattern = re.sub(r"\d+", "0", cell)
    letter = len(cell) == 1 and bool(below) and all(len(one) == 1 and one.isupper() for one in [cell, *below])
    return letter or any(pattern == re.sub(r"\d+", "0", one) for one in below)
