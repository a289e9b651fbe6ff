"""Which kinds of value each field of some rows holds, at any depth."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from attrs import Factory, define, frozen

from registry.model import limits
from registry.model.errors import RegistryError
from registry.rows.batch import Batch
from registry.rows.consumer import Consumer

# The keys that lead to a field. `ITEMS` steps into a list.
FieldPath = tuple[Any, ...]
ITEMS = None
_KINDS = {
    str: "text",
    int: "an integer",
    float: "a float",
    bool: "true or false",
    bytes: "binary",
    list: "a list",
    dict: "an object",
}


@define
class KindsSeen:
    """For each path, in order of appearance: how many values it has, null too, and how many of them are objects.

    `first` has the first row with each kind of value, apart from null.
    """

    counts: Counter[FieldPath] = Factory(Counter)
    objects: Counter[FieldPath] = Factory(Counter)
    first: dict[FieldPath, dict[str, int]] = Factory(dict)


@frozen
class ValueKinds(Consumer[KindsSeen]):
    """It does not look inside the `known` top-level fields."""

    known: tuple[str, ...]
    cost = 2

    def visit(self, batch: Batch) -> KindsSeen:
        seen = KindsSeen()
        for row, value in enumerate(batch.values):
            self._add(seen, (), value, row)
        return seen

    def _add(self, seen: KindsSeen, path: FieldPath, value: Any, row: int) -> None:
        seen.counts[path] += 1
        if (value is None and path) or (len(path) == 1 and path[0] in self.known):
            return
        seen.first.setdefault(path, {}).setdefault(_kind_of(value), row)
        if type(value) is dict:
            seen.objects[path] += 1
            for key, item in value.items():
                self._add(seen, (*path, key), item, row)
        elif type(value) is list:
            for item in value:
                self._add(seen, (*path, ITEMS), item, row)

    def merge(self, parts: Sequence[tuple[int, KindsSeen]]) -> KindsSeen:
        whole = KindsSeen()
        for start, part in parts:
            whole.counts.update(part.counts)
            whole.objects.update(part.objects)
            for path, kinds in part.first.items():
                for kind, row in kinds.items():
                    whole.first.setdefault(path, {}).setdefault(kind, start + row)
        if len(whole.counts) > limits.PARQUET_FIELDS:
            message = f"the rows have more than {limits.PARQUET_FIELDS:,} different fields, the limit for Parquet"
            raise RegistryError(message, hint="Write JSON Lines.")
        return whole


def _kind_of(value: Any) -> str:
    if type(value) is int and not -(2**63) <= value < 2**63:
        return "an integer beyond 64 bits"
    if type(value) is str and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return "text with a lone surrogate"
    return _KINDS.get(type(value), "null")
