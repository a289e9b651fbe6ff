"""Which fields the rows have, which rows lack a required one, and how often each value of a facet occurs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from attrs import Factory, define, frozen

from registry.model.configs import Layout
from registry.model.errors import RegistryError, did_you_mean
from registry.model.records.measures import Fault
from registry.model.rows import is_blank
from registry.model.sensitive.detector import without_sensitive
from registry.model.words import some
from registry.rows.batch import Batch
from registry.rows.chat import calls_of
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.values import ABSENT, blanks, names_in

MOST_FIELDS = 500
MOST_PLACES = 5
NAME_CHARACTERS = 200


@frozen
class Marked:
    """How many rows have some mark, and the positions of the first few."""

    count: int = 0
    first: tuple[int, ...] = ()

    @classmethod
    def of(cls, positions: Sequence[int] | Selection) -> "Marked":
        return cls(len(positions), tuple(map(int, positions[:MOST_PLACES])))

    @classmethod
    def merged(cls, parts: Iterable[tuple[int, "Marked"]]) -> "Marked":
        listed = [(start, one) for start, one in parts if one.count]
        first = [start + at for start, one in listed[:MOST_PLACES] for at in one.first]
        return cls(sum(one.count for _, one in listed), tuple(first[:MOST_PLACES]))

    def fault(self, files: FileSet) -> Fault | None:
        return Fault(self.count, tuple(map(files.place, self.first))) if self.count else None


@define
class FieldCounts:
    """`names` are the rows' own top-level fields. `seen` holds those of the layout's fields that some row has."""

    names: list[str] = Factory(list)
    seen: set[str] = Factory(set)
    blank: dict[str, Marked] = Factory(dict)
    facets: dict[str, dict[str, int]] = Factory(dict)

    def require(self, names: Iterable[str | None], path: str) -> None:
        """A mistyped field would otherwise make every rule about it pass."""
        for name in names:
            if name and name not in self.seen:
                raise no_such_field(name, self.names, path)


def no_such_field(name: str, fields: Sequence[str], path: str | None) -> RegistryError:
    fields = list(map(without_sensitive, fields))
    hint = f"The rows' fields are: {some(fields, 40) or 'none'}. {did_you_mean(name, fields) or ''}"
    return RegistryError(f"no row has the field {name!r}", path, hint=hint.strip())


@frozen
class CountFields(Consumer[FieldCounts]):
    named: tuple[str, ...]
    required: tuple[str, ...] = ()
    facets: tuple[str, ...] = ()
    part_type = FieldCounts

    @classmethod
    def of(cls, layout: Layout) -> "CountFields":
        named = [layout.id, layout.tokens and layout.tokens.column, *layout.source, *layout.text, *layout.facets]
        named += layout.prompt
        required = dict.fromkeys(filter(None, [layout.id, *layout.required]))
        return cls(tuple(name for name in named if name), tuple(required), tuple(dict.fromkeys(layout.facets)))

    @classmethod
    def values_of(cls, field: str) -> "CountFields":
        return cls((field,), facets=(field,))

    def visit(self, batch: Batch) -> FieldCounts:
        columns = {name: batch.column(name) for name in {*self.named, *self.required}}
        return FieldCounts(
            _first_names(batch.keys),
            {name for name in self.named if any(value is not ABSENT for value in columns[name])},
            {name: Marked.of(_lacking(batch.values, name, columns[name])) for name in self.required},
            {name: _facet_counts(columns[name]) for name in self.facets},
        )

    def copied(self, whole: FieldCounts, selection: Selection, opening: Batch) -> FieldCounts | None:
        """Later rows can add nothing once the first have shown every field, if no row lacks one and none is counted."""
        counted = self.facets or any(marked.count for marked in whole.blank.values())
        return whole if not counted and self.visit(opening) == whole else None

    def merge(self, parts: Sequence[tuple[int, FieldCounts]]) -> FieldCounts:
        facets: dict[str, Any] = {name: Counter() for name in self.facets if parts}
        for _, part in parts:
            for name, counts in part.facets.items():
                facets[name].update(counts)
        return FieldCounts(
            _first_names({name for _, part in parts for name in part.names}),
            {name for _, part in parts for name in part.seen},
            {
                name: Marked.merged((start, part.blank[name]) for start, part in parts if part.blank)
                for name in self.required
            },
            {name: dict(counts) for name, counts in facets.items()},
        )


@frozen
class FilledFields(Consumer[set[str]]):
    """Those of some fields that are not null or absent in every row."""

    named: tuple[str, ...]
    part_type = set[str]

    @property
    def fields(self) -> tuple[str, ...]:
        return self.named

    def visit(self, batch: Batch) -> set[str]:
        return {name for name in self.named if any(one is not ABSENT and one is not None for one in batch.column(name))}

    def merge(self, parts: Sequence[tuple[int, set[str]]]) -> set[str]:
        return {name for _, part in parts for name in part}


def _lacking(rows: Sequence[Any], name: str, found: list[Any]) -> list[int]:
    """The rows in which a field is blank. A name that reaches into a list must have a value in each of its items."""
    if "." not in name or list not in set(map(type, found)):
        return blanks(found)
    return [at for at, row in enumerate(rows) if _lacks(row, name)]


def _lacks(value: Any, name: str) -> bool:
    if type(value) is list:
        # A turn that only calls a tool has no content to give.
        return not value or any(_lacks(item, name) and not (name == "content" and calls_of(item)) for item in value)
    if type(value) is not dict or name in value:
        return type(value) is not dict or is_blank(value[name])
    head, dot, rest = name.partition(".")
    return not (dot and head in value) or _lacks(value[head], rest)


def _first_names(names: set[str]) -> list[str]:
    return sorted({name[:NAME_CHARACTERS] for name in names})[:MOST_FIELDS]


def _facet_counts(found: list[Any]) -> dict[str, int]:
    if set(map(type, found)) != {str}:
        found = [name for value in found for name in names_in(value)]
    counts: dict[str, int] = Counter()
    for value, count in Counter(found).items():
        counts[value[:NAME_CHARACTERS] if value.strip() else ""] += count
    return dict(counts)
