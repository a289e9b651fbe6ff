"""Counts over some rows of one file. Summaries add up to the same whole wherever the rows were cut."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define

from registry.data.values import ABSENT, blanks, column, label
from registry.model.configs import Layout
from registry.model.records.measures import UNSOURCED
from registry.model.rows import is_blank

FIELDS = 500
PLACES = 5
NAME_CHARACTERS = 200
UNCOUNTED = "\0tokens"


@define
class Summary:
    """`seen` holds the layout's fields that some row has. `missing` has, for a field, a count and the first lines.

    `supplies` lists each distinct set of sources that a row names, with its rows and tokens beside it.
    """

    rows: int = 0
    fields: list[str] = Factory(list)
    seen: list[str] = Factory(list)
    supplies: list[list[str]] = Factory(list)
    supply_rows: list[int] = Factory(list)
    supply_tokens: list[int] = Factory(list)
    facets: dict[str, dict[str, int]] = Factory(dict)
    missing: dict[str, list[int]] = Factory(dict)


class Counting:
    """Builds a summary, from rows or from the summaries of consecutive pieces."""

    def __init__(self) -> None:
        self.summary = Summary()
        self._codes: dict[tuple[str, ...], int] = {}

    def add_rows(self, values: list[Any], lines: Sequence[int], layout: Layout) -> list[int]:
        """Returns each row's position in `supplies`."""
        self.summary.rows += len(values)
        self._add_fields(set().union(*filter(dict.__instancecheck__, values)))
        for name in dict.fromkeys([*filter(None, [layout.id]), *layout.required]):
            lacking = blanks(column(values, name))
            self._add_missing(name, len(lacking), [lines[at] for at in lacking[:PLACES]])
        for name in dict.fromkeys(layout.facets):
            self._add_facet(name, _facet_counts(column(values, name)))
        return self._add_sources(values, layout)

    def add_unread(self, rows: int) -> None:
        """Rows that are not parsed, under a layout that names no source."""
        self.summary.rows += rows
        if rows:
            self._add_unsourced(rows)

    def _add_unsourced(self, rows: int) -> int:
        code = self._code((UNSOURCED,))
        self.summary.supply_rows[code] += rows
        return code

    def notice(self, values: list[Any], names: Sequence[str]) -> None:
        for name in names:
            if name not in self.summary.seen and column(values, name).count(ABSENT) < len(values):
                self.summary.seen.append(name)

    def add_tokens(self, codes: list[int], counts: Sequence[int | None], lines: Sequence[int]) -> None:
        for code, count, line in zip(codes, counts, lines, strict=True):
            if count is None:
                self._add_missing(UNCOUNTED, 1, [line])
            else:
                self.summary.supply_tokens[code] += count

    def add_summary(self, other: Summary, before: int) -> list[int]:
        """Returns the new position of each of the other's `supplies`."""
        mine = self.summary
        mine.rows += other.rows
        mine.seen = sorted({*mine.seen, *other.seen})
        self._add_fields(set(other.fields))
        for name, (count, *lines) in other.missing.items():
            self._add_missing(name, count, [line + before for line in lines])
        for name, counts in other.facets.items():
            self._add_facet(name, counts)
        codes = [self._code(tuple(names)) for names in other.supplies]
        for code, rows, tokens in zip(codes, other.supply_rows, other.supply_tokens, strict=True):
            mine.supply_rows[code] += rows
            mine.supply_tokens[code] += tokens
        return codes

    def _add_fields(self, names: set[str]) -> None:
        if not names.issubset(self.summary.fields):
            self.summary.fields = sorted({name[:NAME_CHARACTERS] for name in names} | {*self.summary.fields})[:FIELDS]

    def _add_missing(self, name: str, count: int, lines: list[int]) -> None:
        if count:
            before, *first = self.summary.missing.get(name, [0])
            self.summary.missing[name] = [before + count, *(first + lines)[:PLACES]]

    def _add_facet(self, name: str, counts: dict[str, int]) -> None:
        totals = self.summary.facets.setdefault(name, {})
        for value, count in counts.items():
            totals[value] = totals.get(value, 0) + count

    def _code(self, names: tuple[str, ...]) -> int:
        if names not in self._codes:
            self._codes[names] = len(self._codes)
            self.summary.supplies.append(list(names))
            self.summary.supply_rows.append(0)
            self.summary.supply_tokens.append(0)
        return self._codes[names]

    def _add_sources(self, values: list[Any], layout: Layout) -> list[int]:
        if not values:
            return []
        if not layout.source:
            return [self._add_unsourced(len(values))] * len(values)
        found = _first_present(values, layout.source)
        if set(map(type, found)) != {str}:
            found = [value if type(value) is str else _sources(value) for value in found]
        codes = {}
        for value, rows in Counter(found).items():
            codes[value] = self._code(_sources(value) if type(value) is str else value)
            self.summary.supply_rows[codes[value]] += rows
        return list(map(codes.__getitem__, found))


def _first_present(values: list[Any], names: Sequence[str]) -> list[Any]:
    found = column(values, names[0])
    if names[1:] and (lacking := blanks(found)):
        for at, value in zip(lacking, _first_present([values[at] for at in lacking], names[1:]), strict=True):
            found[at] = value
    return found


def _sources(value: Any) -> tuple[str, ...]:
    """A list names each of its items, so that no source can stand behind another."""
    if value is ABSENT or is_blank(value):
        return (UNSOURCED,)
    return (
        tuple(sorted({name for item in value for name in _sources(item)})) if type(value) is list else (label(value),)
    )


def _facet_counts(found: list[Any]) -> dict[str, int]:
    if set(map(type, found)) != {str}:
        found = [name for value in found for name in _sources(value)]
    counts: dict[str, int] = Counter()
    for value, count in Counter(found).items():
        counts[value[:NAME_CHARACTERS] if value.strip() else ""] += count
    return counts
