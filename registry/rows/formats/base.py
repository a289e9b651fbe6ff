"""What a format is given, and what it must provide."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader, TextIOWrapper
from typing import Any, NamedTuple, TextIO, TypeVar

from registry.model.configs import Layout
from registry.model.limits import MIB, ROW_BYTES
from registry.rows.batch import Batch, not_utf8
from registry.rows.compression import content_of
from registry.rows.outside import Outside
from registry.storage.reader import BlockReader

SPAN_BYTES = 16 * MIB
T = TypeVar("T")


class Span(NamedTuple):
    """A part of a file that a worker can read alone, in the format's own units. `size` is its share of the bytes."""

    start: int = 0
    end: int | None = None
    size: int = 0


class Wanted(NamedTuple):
    """What to read of a file. A format may yield more fields, and more lines of its span, than were asked for.

    `fields` is None for all of them. `lines` is sorted, and None for all of them. `outside` is told what
    the format passes over, and `loader` gains the settings that `datasets` needs to read the same rows.
    """

    fields: tuple[str, ...] | None = None
    span: Span = Span()
    lines: Sequence[int] | None = None
    outside: Outside | None = None
    loader: dict[str, Any] | None = None


class OpenFile(NamedTuple):
    """`format` is a row format's name, `tokens` for a shard, `sidecar`, or `bytes` for any other file."""

    reader: BlockReader
    layout: Layout
    format: str
    compression: str | None = None

    def content(self) -> BufferedReader:
        return content_of(self.reader, self.compression)

    def read_text(self, read: Callable[[TextIO], Iterable[T]]) -> Iterator[T]:
        """What `read` makes of the content as UTF-8 text."""
        try:
            yield from read(TextIOWrapper(self.content(), "utf-8-sig", newline=""))
        except UnicodeDecodeError:
            lines = enumerate(iter(partial(self.content().readline, ROW_BYTES), b""), 1)
            raise not_utf8(
                next((at for at, line in lines if line.decode(errors="ignore").encode() != line), None)
            ) from None


class Format(NamedTuple):
    """A file is of the first format that `recognises` its first bytes, given the format that its name suggests.

    Failing that, its extension decides, unless the format is not known `by_name`. `cut` divides a large local file
    that is not compressed. `cost` is the time that a stored byte takes, where a byte of JSON Lines takes 1.
    """

    media_type: str
    extensions: tuple[str, ...]
    read: Callable[[OpenFile, Wanted], Iterator[Batch]]
    recognises: Callable[[bytes, str | None], bool] | None = None
    cut: Callable[[OpenFile, int], list[Span]] | None = None
    cost: float = 1
    by_name: bool = True
