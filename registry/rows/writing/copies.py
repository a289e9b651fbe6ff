"""What is known of some rows holds for a copy of their lines, so the copy need not be parsed."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Any

from registry.rows.batch import Batch
from registry.rows.compression import COMPRESSED_NAME
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.pieces import FileShape, format_of
from registry.rows.selection import Selection
from registry.rows.stream import read_rows
from registry.rows.sweep import Request, cached_result, remember

OPENING_ROWS = 200


def carry_over(originals: Sequence[FileSet], rows: Selection, record_sizes: Sequence[bytes], request: Request) -> None:
    """Caches the results that follow from those of the `originals`. The request's sweep then reads only for the rest.

    Its files hold these `rows` of the originals, one file after another, in lines that have the `record_sizes`.
    """
    copy, consumers = request.files, {one.key: one for one in [*request.consumers, *request.for_later]}.values()
    formats = {shape.format for files in originals for shape in files.shapes if shape.positions}
    partitioned = any(file.partition for files in originals for file in files.files)
    if partitioned or formats | {format_of(file, copy.layout) for file in copy.files} != {"jsonl"}:
        return
    wholes = [(one, whole) for one in consumers if (whole := _of_all(originals, one)) is not None]
    sizes, done = iter(record_sizes), 0
    for unit in copy.units:
        shapes = [_shape(file.path, own) for file, own in zip(unit.files, sizes, strict=False)]
        own, done = rows[done : (end := done + sum(shape.positions for shape in shapes))], end
        values = [row.value for row in islice(read_rows(unit.files[0], copy.layout), OPENING_ROWS)]
        remember(copy, unit, shapes, _copied(wholes, own, Batch(range(len(values)), values)))


def _of_all(originals: Sequence[FileSet], consumer: Consumer[Any]) -> Any:
    parts = [cached_result(files, consumer) for files in originals]
    if any(part is None for part in parts):
        return None
    starts = accumulate((files.row_count for files in originals), initial=0)
    return parts[0] if len(parts) == 1 else consumer.merge(list(zip(starts, parts, strict=False)))


def _copied(
    wholes: Sequence[tuple[Consumer[Any], Any]], rows: Selection, opening: Batch
) -> Iterator[tuple[Consumer[Any], Any]]:
    for consumer, whole in wholes:
        if (part := consumer.copied(whole, rows, opening)) is not None:
            yield consumer, part


def _shape(path: str, sizes: bytes) -> FileShape:
    lines = len(memoryview(sizes).cast("I"))
    return FileShape("jsonl", lines, None, lines, b"", b"" if COMPRESSED_NAME.search(path.lower()) else sizes)
