"""Which sources the values of a row's source field mean."""

import re
from collections import Counter
from collections.abc import Mapping
from fnmatch import translate

from registry.model import limits
from registry.model.configs import Source
from registry.model.records.measures import UNSOURCED, Census, RowCounts
from registry.model.records.structs import amended
from registry.model.sensitive.detector import kinds_in

# Each source's `match`, by its name.
Spellings = Mapping[str, tuple[str, ...]]
OTHER_VALUES = "(other values)"
STRAYS_KEPT = 20


def spellings_of(sources: Mapping[str, Source]) -> dict[str, tuple[str, ...]]:
    return {name: source.match for name, source in sources.items()}


class SourceValues:
    """A value means a source if it is its name or fits its `match`, in any letter case. `*` and `?` are wildcards."""

    def __init__(self, spellings: Spellings) -> None:
        self._exact: dict[str, list[str]] = {}
        self._globs: list[tuple[str, re.Pattern[str]]] = []
        for name, match in spellings.items():
            for spelling in dict.fromkeys(map(_folded, (name, *match))):
                self._exact.setdefault(spelling, []).append(name)
                if "*" in spelling or "?" in spelling:
                    self._globs.append((name, re.compile(translate(spelling.replace("[", "[[]")))))

    def meant_by(self, value: str) -> list[str]:
        folded = _folded(value)
        fitting = [name for name, glob in self._globs if value not in (UNSOURCED, OTHER_VALUES) and glob.match(folded)]
        return list(dict.fromkeys([*self._exact.get(folded, ()), *fitting]))

    def totals(self, counts: Mapping[str, int]) -> Counter[str]:
        """From counts by value, counts by source."""
        totals: Counter[str] = Counter()
        for value, number in counts.items():
            for name in self.meant_by(value):
                totals[name] += number
        return totals


def _folded(text: str) -> str:
    return text.strip().casefold()


def rows_from(name: str, source: Source, counts: Mapping[str, int]) -> int:
    """How many of the rows, counted by the value of their source field, name this source."""
    return SourceValues({name: source.match}).totals(counts)[name]


def must_be_grouped(census: Census) -> bool:
    """Whether the values are too many for a record, or one of them holds a credential or personal data."""
    return len(census.sources) > limits.SOURCE_VALUES or bool(kinds_in(list(census.sources)))


def grouped(counts: Mapping[str, int], spellings: Spellings | None) -> dict[str, int]:
    """Counts by value as a record keeps them: by source if there are `spellings`, with few of the other values."""
    if spellings is None:
        return dict(counts)
    values = SourceValues(spellings)
    strays = Counter({value: number for value, number in counts.items() if not values.meant_by(value)})
    unsourced = Counter({UNSOURCED: strays.pop(UNSOURCED, 0)})
    named = Counter({value: number for value, number in strays.most_common(STRAYS_KEPT) if not kinds_in([value])})
    others = Counter({OTHER_VALUES: strays.total() - named.total()})
    return dict(sorted((values.totals(counts) + unsourced + named + others).items()))


def grouped_census(census: Census, spellings: Spellings | None) -> Census:
    sources, tokens = grouped(census.sources, spellings), grouped(census.source_tokens, spellings)
    return amended(
        census, sources=sources, source_tokens=tokens, grouped_by=None if spellings is None else dict(spellings)
    )


def grouped_change(change: RowCounts, spellings: Spellings | None) -> RowCounts:
    """`spellings` are the parent's, whose values the carried rows are counted by."""
    return amended(change, carried=grouped(change.carried, spellings))


def can_tell(census: Census, name: str, source: Source) -> bool:
    """Whether the census shows this source. One that was grouped knows only the sources that it was grouped by."""
    return census.grouped_by is None or census.grouped_by.get(name) == source.match


def rules_out(census: Census | None, name: str, source: Source) -> bool:
    """Whether every row names its source, and none names this one."""
    if census is None or not census.sources or UNSOURCED in census.sources:
        return False
    return can_tell(census, name, source) and not rows_from(name, source, census.sources)
