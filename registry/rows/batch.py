"""What every format yields, and the limits on a row that they share."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from attrs import field, frozen

from registry.model import limits
from registry.model.embedded import is_too_deep
from registry.model.errors import RegistryError, Unavailable
from registry.rows.values import column

BATCH_BYTES = 512 * 1024


@frozen
class Batch:
    """Some rows. Every consumer of a sweep is given the same batch, so none may change it or its values.

    `values` is empty if no consumer asked for a field. `raw` has each row's bytes, in JSON Lines only, and `tokens`
    the number of its tokens, in token shards only. The rest is for the sweep: the line on which each row starts,
    counted within the piece, and the stored size of every line passed.
    """

    lines: Sequence[int]
    values: Sequence[Any]
    raw: Sequence[bytes] | None = None
    line_sizes: bytes = b""
    # The share of a full batch that these rows fill, in a format whose stored size says little of that.
    fullness: float = 0
    tokens: Sequence[int] = ()
    # The batches that it was joined from.
    parts: Sequence["Batch"] = ()
    # What one consumer has worked out of the values, for the others.
    memo: dict[Any, Any] = field(factory=dict, init=False, eq=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def keys(self) -> set[Any]:
        """The top-level keys that any of the rows has."""
        if self.parts:
            return set().union(*(one.keys for one in self.parts))
        return set().union(*filter(dict.__instancecheck__, self.values))

    def column(self, name: str) -> list[Any]:
        """Each row's value of a field, or `ABSENT`."""
        if name not in self.memo:
            self.memo[name] = column(self.values, name)
        found: list[Any] = self.memo[name]
        return found

    def taking(self, rows: Sequence[int]) -> "Batch":
        raw = None if self.raw is None else [self.raw[at] for at in rows]
        values, tokens = (
            self.values and [self.values[at] for at in rows],
            self.tokens and [self.tokens[at] for at in rows],
        )
        return Batch([self.lines[at] for at in rows], values, raw, tokens=tokens)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        """One batch from several, which either all have `raw` or all lack it."""
        if len(batches) == 1:
            return batches[0]
        raw = None if batches[0].raw is None else [line for one in batches for line in one.raw or ()]
        values, tokens = [value for one in batches for value in one.values], [n for one in batches for n in one.tokens]
        return cls(range(sum(map(len, batches))), values, raw, tokens=tokens, parts=batches)


class BadRow(RegistryError):
    """What a format raises. It knows neither the file nor the lines before its piece, which the sweep fills in."""


class NoLongerRead(BadRow, Unavailable):
    """A bad row in files that were stamped with this layout, by a version of the registry that read them otherwise."""


def bad_row(line: int | None, message: str, hint: str | None = None) -> BadRow:
    return BadRow(message, None, line, hint)


def too_long(line: int) -> BadRow:
    return bad_row(line, f"a row is longer than the limit of {limits.ROW_BYTES // limits.MIB} MiB")


def too_deep(line: int) -> BadRow:
    return bad_row(line, f"a row is nested deeper than the limit of {limits.ROW_DEPTH} levels")


def not_utf8(line: int | None) -> BadRow:
    return bad_row(line, "the text is not UTF-8", "Save the file in the UTF-8 encoding.")


def within_depth(batch: Batch) -> Batch:
    if is_too_deep(batch.values):
        raise too_deep(next(line for line, row in zip(batch.lines, batch.values, strict=True) if is_too_deep([row])))
    return batch


def batched(rows: Iterable[tuple[int, Any, int]]) -> Iterator[Batch]:
    """Batches of about `BATCH_BYTES`, from each row's line, value and length."""
    lines: list[int] = []
    values: list[Any] = []
    held = 0
    for line, value, length in rows:
        lines.append(line)
        values.append(value)
        held += length
        if held >= BATCH_BYTES:
            yield Batch(lines, values)
            lines, values, held = [], [], 0
    if lines:
        yield Batch(lines, values)
