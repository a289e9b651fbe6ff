"""What reads rows in a sweep."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import attrs
import msgspec
import numpy as np
from numpy.typing import NDArray

from registry.model.canonical import plain
from registry.model.sensitive.detector import kinds_in
from registry.rows.batch import BATCH_BYTES, Batch

Part = TypeVar("Part")
# Raise it whenever a format or a consumer changes what it makes of the same bytes. The cache then starts afresh.
VERSION = 39


class Consumer(ABC, Generic[Part]):
    """Makes a part of each batch, and adds parts up. A subclass is an attrs class of all that decides its result.

    A consumer knows nothing of files, lines, workers or the cache. It names a row by its position, counted from the
    first row of the part, and `FileSet.place` turns a position in the final result into a file and a line.
    """

    # The time that a byte takes beyond parsing it, where parsing a byte of JSON takes 1.
    cost: ClassVar[float] = 0.2
    # How many bytes of rows it is best shown at a time.
    batch_bytes: ClassVar[int] = BATCH_BYTES
    # The type of a part, which is cached as JSON. With neither this nor `dump`, nothing is cached.
    part_type: ClassVar[Any] = None

    @property
    def fields(self) -> tuple[str, ...] | None:
        """The fields that `visit` reads, or None for all of them."""
        return None

    @cached_property
    def key(self) -> str:
        """What a result is kept under: the class, and the fields by which its instances are compared."""
        settings = [getattr(self, one.name) for one in attrs.fields(type(self)) if one.eq]  # type: ignore[arg-type]
        return f"{VERSION} {type(self).__name__} {plain(settings)!a}"

    def prepare(self) -> None:
        """Builds whatever `visit` needs and would otherwise build in each worker. Forked workers inherit it."""

    def glance(self, batch: Batch) -> None:
        """Is shown each batch that waits to be joined with others, while its rows are in the processor's cache.

        What it puts into the batch's `memo`, a visit finds in the `parts` of the joined one.
        """

    @abstractmethod
    def visit(self, batch: Batch) -> Part: ...

    @abstractmethod
    def merge(self, parts: Sequence[tuple[int, Part]]) -> Part:
        """From consecutive parts, each with the position of its first row. Any grouping must give the same result."""

    def copied(self, whole: Part, selection: NDArray[np.intp], opening: Batch) -> Part | None:
        """The part of a copy of some rows, in that order, if it follows from the part of them all. Otherwise None.

        `opening` has the first rows of the copy.
        """
        return None

    def dump(self, part: Part) -> bytes | memoryview | None:
        """A part that has a credential or a personal value among its strings is not cached."""
        text = None if self.part_type is None else json.dumps(msgspec.to_builtins(part))
        return None if text is None or kinds_in([text]) else text.encode()

    def load(self, content: memoryview) -> Part:
        part: Part = msgspec.convert(json.loads(bytes(content)), self.part_type)
        return part


class ArrayConsumer(Consumer[NDArray[Any]]):
    """A consumer whose part is an array of `dtype`, to which each batch adds its items."""

    dtype: ClassVar[np.dtype[Any]]

    def merge(self, parts: Sequence[tuple[int, NDArray[Any]]]) -> NDArray[Any]:
        arrays = [part for _, part in parts] or [np.empty(0, self.dtype)]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def copied(self, whole: NDArray[Any], selection: NDArray[np.intp], opening: Batch) -> NDArray[Any] | None:
        # One that has no item for each row holds positions, and needs a `merge` of its own to count them on.
        return whole.take(selection, axis=0) if type(self).merge is ArrayConsumer.merge else None

    def dump(self, part: NDArray[Any]) -> memoryview:
        return np.ascontiguousarray(part).reshape(-1).view(np.uint8).data

    def load(self, content: memoryview) -> NDArray[Any]:
        return np.frombuffer(content, self.dtype)
