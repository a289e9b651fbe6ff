"""What every format yields, and the limits that they share."""

import gc
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from typing import Any

from attrs import frozen

from registry.model import limits
from registry.model.errors import RegistryError

BATCH_BYTES = 512 * 1024


@frozen
class Batch:
    """Some rows. Lines count from the start of the piece, and `last` is how many the piece has had so far."""

    lines: Sequence[int]
    values: list[Any]
    last: int
    raw: list[bytes] | None = None

    def taking(self, positions: Sequence[int]) -> "Batch":
        raw = None if self.raw is None else [self.raw[at] for at in positions]
        return Batch([self.lines[at] for at in positions], [self.values[at] for at in positions], self.last, raw)

    def on_lines(self, lines: Sequence[int]) -> "Batch":
        """The rows that start on any of these lines, which are sorted."""
        due = lines[bisect_left(lines, self.lines[0]) : bisect_right(lines, self.last)] if self.lines else []
        if list(self.lines) == due:
            return self
        wanted = set(due)
        return self.taking(list(compress(count(), map(wanted.__contains__, self.lines))))


class BadRow(Exception):
    """Its arguments are the line within the piece, the message, and the way out."""

    def __init__(self, line: int | None, message: str, hint: str | None = None):
        self.line, self.message, self.hint = line, message, hint

    def placed(self, path: str, before: int) -> RegistryError:
        return RegistryError(self.message, path, self.line and self.line + before, self.hint)


def too_long(line: int) -> BadRow:
    return BadRow(line, f"a row is longer than the limit of {limits.ROW_BYTES // limits.MIB} MiB")


def too_deep(line: int) -> BadRow:
    return BadRow(line, f"a row is nested deeper than the limit of {limits.ROW_DEPTH} levels")


def not_utf8(line: int | None) -> BadRow:
    return BadRow(line, "the text is not UTF-8", "Save the file in the UTF-8 encoding.")


def is_too_deep(values: list[Any]) -> bool:
    for _ in range(limits.ROW_DEPTH):
        # The collector lists the items of many lists and dicts at once, far faster than a loop can.
        if not (values := gc.get_referents(*values)):
            return False
    return any(type(value) in (dict, list) for value in values)


def checked(batch: Batch) -> Batch:
    if is_too_deep(batch.values):
        raise too_deep(next(line for line, row in zip(batch.lines, batch.values, strict=True) if is_too_deep([row])))
    return batch


def batched(rows: Iterable[tuple[int, Any, int]]) -> Iterator[Batch]:
    """From each row's line, value and length."""
    lines: list[int] = []
    values: list[Any] = []
    held = 0
    for line, value, length in rows:
        lines.append(line)
        values.append(value)
        held += length
        if held >= BATCH_BYTES:
            yield Batch(lines, values, line)
            lines, values, held = [], [], 0
    if lines:
        yield Batch(lines, values, lines[-1])
