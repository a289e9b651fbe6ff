"""Consumers that say yes or no of each row, by its own values."""

import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.model.canonical import digest
from registry.model.configs import Bounds
from registry.model.lineage.source_values import SourceValues
from registry.model.rows import strings
from registry.rows.batch import Batch
from registry.rows.consumer import VERSION, ArrayConsumer
from registry.rows.values import ABSENT, encode, id_label, label

Mask = NDArray[np.bool_]
_NUMBER = re.compile(r"\s*[-+]?(\d{1,400}|(?P<fraction>(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))\s*", re.ASCII)
_DOMAIN = re.compile(r"\s*(?:[a-z]+://)?(?:\*?\.)?([^\s/*@?#,]+)/?\s*", re.IGNORECASE)
_HOST = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*://|//)?(?:[^/\\?#]*@)?(\[[^]]*\]|[^/\\?#:\s]*)", re.IGNORECASE)


@frozen
class FieldTest(ArrayConsumer):
    """Whether each row's value of one field `passes`."""

    field: str
    dtype = np.dtype(bool)

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.field,)

    def passes(self, value: Any) -> bool:
        raise NotImplementedError

    def visit(self, batch: Batch) -> Mask:
        return np.fromiter(map(self.passes, batch.column(self.field)), bool, len(batch))


@frozen
class HasValue(FieldTest):
    """Nothing is coerced."""

    wanted: Any

    @cached_property
    def _encoded(self) -> bytes:
        return encode(self.wanted)

    def passes(self, value: Any) -> bool:
        return value is not ABSENT and encode(value) == self._encoded


@frozen
class NearlyHasValue(HasValue):
    """In any type or letter case. A list that is wanted stands for each of its items."""

    @cached_property
    def _spellings(self) -> set[float | str]:
        return set(map(_loosely, self.wanted if type(self.wanted) in (list, tuple) else [self.wanted]))

    def passes(self, value: Any) -> bool:
        return value is not ABSENT and _loosely(value) in self._spellings


def _loosely(value: Any) -> float | str:
    text = label(value).strip().casefold()
    text = {"true": "1", "false": "0"}.get(text, text)
    return float(text) if _NUMBER.fullmatch(text) else text


@frozen
class HasId(FieldTest):
    """Ids are as typed, so `7` is both the text and the number."""

    ids: frozenset[str]

    @cached_property
    def key(self) -> str:
        return f"{VERSION} HasId {digest([self.field, sorted(self.ids)])}"

    def passes(self, value: Any) -> bool:
        return id_label(value) in self.ids


@frozen
class NamesSource(FieldTest):
    """Whether the field, or an item of its list, means one of the sources. Each comes with its `match`."""

    spellings: tuple[tuple[str, tuple[str, ...]], ...]

    def visit(self, batch: Batch) -> Mask:
        meant_by = cache(SourceValues(dict(self.spellings)).meant_by)
        return np.fromiter((any(map(meant_by, strings(one))) for one in batch.column(self.field)), bool, len(batch))


@frozen
class InRange(FieldTest):
    """A number that is written as text counts, since CSV has no other kind."""

    bounds: Bounds

    def passes(self, value: Any) -> bool:
        if type(value) is str and (written := _NUMBER.fullmatch(value)):
            value = float(value) if written["fraction"] else int(value)
        low, high = self.bounds.min, self.bounds.max
        return type(value) in (int, float) and (low is None or value >= low) and (high is None or value <= high)


@frozen
class OnDomain(FieldTest):
    """Whether the field holds a URL on one of the `domains` or under it. They are spelt as `host_of` gives them."""

    domains: Sequence[str]

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.domains)

    def passes(self, value: Any) -> bool:
        for url in strings(value):
            host = host_of(url)
            while host:
                if host in self._listed:
                    return True
                host = host.partition(".")[2]
        return False


def domain_of(typed: str) -> str | None:
    """A domain as someone wrote it, spelt as `host_of` gives it. None if it has a path, or is no domain."""
    found = _DOMAIN.fullmatch(typed)
    return (host_of(found[1]) or None) if found else None


def host_of(url: str) -> str:
    """In lower case and in ASCII. The scheme may be left out."""
    found = _HOST.match(url)
    host = found[1].lower() if found else ""
    return (host if host.isascii() else _in_ascii(host)).rstrip(".")


@lru_cache(maxsize=4096)
def _in_ascii(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host
