"""The values that rows hold, in reading order: for one row, and for a batch a column at a time."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, compress
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from registry.model.embedded import embedded_json
from registry.rows.chat import ANSWER_FIELDS, MATERIAL_FIELDS, QUESTION_FIELDS
from registry.rows.text import EMPTY_LIST, columns_of, not_plain_text, spoken_columns, spoken_items
from registry.rows.turn_table import owners_of

_FIRST = ("system", *QUESTION_FIELDS, *MATERIAL_FIELDS)
_NUMBERS = frozenset({int, float})
_NUMBER_BYTES = bytes(one if one in b"0123456789+-.e" else ord(" " if one == ord(",") else "?") for one in range(256))
# Fewer items than this are walked one by one.
_FEW = 16


@lru_cache(maxsize=1024)
def _in_reading_order(names: tuple[Any, ...]) -> list[Any]:
    """A question before its answer, and otherwise by name, so that the order of a row's keys does not matter."""

    def place(name: Any) -> tuple[int, str]:
        if name in ANSWER_FIELDS:
            return len(_FIRST) + 1 + ANSWER_FIELDS.index(name), ""
        return _FIRST.index(name) if name in _FIRST else len(_FIRST), str(name)

    return sorted(names, key=place)


def values_in(value: Any, into: list[str | bytes], listed: bool = False) -> list[str | bytes]:
    """Adds every value under this one that is not blank. A number is written as text, as CSV would hold it."""
    kind = type(value)
    if kind is str:
        if (inside := embedded_json(value)) is not None:
            values_in(inside, into, listed)
        elif value and not value.isspace() and value != EMPTY_LIST:
            into.append(value)
    elif kind is dict:
        items = spoken_items(value) if listed else value
        for name in _in_reading_order(tuple(items)):
            values_in(items[name], into)
    elif kind is list and (numbers := _as_one_text(value)):
        into.append(numbers)
    elif kind is list or kind is tuple:
        for item in value:
            values_in(item, into, True)
    elif kind is bytes:
        try:
            values_in(value.decode(), into)
        except UnicodeDecodeError:
            into.append(value)
    elif value is not None and (listed or value == value):  # NaN is an empty cell to pandas, and data in a list.
        into.append(str(int(value) if kind is float and value.is_integer() else value).lower())
    return into


def _as_one_text(items: list[Any]) -> str | None:
    """A list of finite numbers, with a space between them. Token ids are too many to be taken one by one."""
    if not items or type(items[0]) not in _NUMBERS:
        return None
    try:
        text = msgspec.json.encode(items)[1:-1].translate(_NUMBER_BYTES).decode()
    except (TypeError, ValueError):
        return None
    return None if "?" in text else f"{text} ".replace(".0 ", " ")[:-1] if "." in text else text


class RowValues(NamedTuple):
    """What `values_in` gives for each of some items, in one list. `owners` has the item that each value came from."""

    values: list[Any]
    owners: NDArray[np.intp]

    @classmethod
    def of(cls, items: Sequence[Any], listed: bool = False) -> "RowValues":
        """Items that are alike are taken a column at a time, which is several times as fast as walking each."""
        kind = type(items[0]) if len(items) >= _FEW else None
        if kind is dict and (columns := (spoken_columns if listed else columns_of)(items)) is not None:
            return cls.of_fields({name: cls.of(column) for name, column in columns.items()})
        if kind is list and set(map(type, items)) == {list} and not _any_numbers(items):
            return cls.of(list(chain.from_iterable(items)), True).within(owners_of(items))
        if kind in (str, NoneType):
            return cls.of_texts(items, not_plain_text(items), listed)
        return cls._walked(items, listed)

    @classmethod
    def of_fields(cls, fields: dict[str, "RowValues"]) -> "RowValues":
        return cls._interleaved([fields[name] for name in _in_reading_order(tuple(fields))])

    @classmethod
    def of_texts(cls, items: Sequence[Any], odd: list[int], listed: bool = False) -> "RowValues":
        """All the items but those at the `odd` positions are plain text."""
        if not odd:
            return cls(list(items), np.arange(len(items)))
        plain = np.ones(len(items), bool)
        plain[odd] = False
        walked = cls._walked([items[at] for at in odd], listed).within(np.array(odd))
        return cls._interleaved([cls(list(compress(items, plain.tolist())), np.flatnonzero(plain)), walked])

    @classmethod
    def _walked(cls, items: Sequence[Any], listed: bool) -> "RowValues":
        each = [values_in(item, [], listed) for item in items]
        return cls(list(chain.from_iterable(each)), owners_of(each))

    @classmethod
    def _interleaved(cls, parts: list["RowValues"]) -> "RowValues":
        parts = [part for part in parts if part.values]
        if len(parts) < 2:
            return parts[0] if parts else cls([], np.empty(0, np.intp))
        owners = np.concatenate([part.owners for part in parts])
        order = np.argsort(owners, kind="stable")
        values = list(chain.from_iterable(part.values for part in parts))
        return cls(list(map(values.__getitem__, order.tolist())), owners[order])

    def within(self, holders: NDArray[np.intp]) -> "RowValues":
        """The same values, as those of whatever holds each item."""
        return RowValues(self.values, holders[self.owners])

    def by_item(self, items: int) -> list[Sequence[Any]]:
        sizes = np.bincount(self.owners, minlength=items)
        if self.values and sizes.min() == sizes.max():
            return list(zip(*[iter(self.values)] * sizes[0], strict=True))
        ends = np.cumsum(sizes).tolist()
        return [self.values[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _any_numbers(lists: Sequence[list[Any]]) -> bool:
    return not _NUMBERS.isdisjoint(map(type, map(itemgetter(0), filter(None, lists))))
