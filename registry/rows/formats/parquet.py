"""Parquet, a few pages at a time. A row's number is its line."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import Any

from registry.rows.batch import BATCH_BYTES, Batch, bad_row, within_depth
from registry.rows.formats.base import SPAN_BYTES, Format, OpenFile, Span, Wanted
from registry.storage.reader import BLOCK

BATCH_ROWS = 1024


def _recognises(head: bytes, named: str | None) -> bool:
    return head.startswith(b"PAR1") and named not in ("csv", "tsv") and b"\0" in head


@contextmanager
def _opened(file: OpenFile) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    if file.compression:
        raise bad_row(None, f"a Parquet file inside {file.compression} cannot be read", "Unpack it first.")
    try:
        stream = BufferedReader(file.reader)
        yield ParquetFile(stream, buffer_size=2 * BLOCK, pre_buffer=False, page_checksum_verification=True)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        reason = str(error).partition("\n")[0] if isinstance(error, pa.ArrowException | OSError) else "a bad value"
        raise bad_row(None, f"the Parquet file is cut off or damaged ({reason})") from None


def _cut(file: OpenFile, size: int) -> list[Span]:
    """Spans of row groups."""
    with _opened(file) as parquet:
        sizes = [parquet.metadata.row_group(group).total_byte_size for group in range(parquet.num_row_groups)]
    spans, start, held, total = [], 0, 0, sum(sizes) + 1
    for end, group_size in enumerate(sizes, 1):
        held += group_size
        if held >= SPAN_BYTES or end == len(sizes):
            spans.append(Span(start, end, size * held // total))
            start, held = end, 0
    return spans


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    from registry.rows.formats.arrow_values import plain_rows

    with _opened(file) as parquet:
        schema, span, lines, done = parquet.schema_arrow, wanted.span, wanted.lines, 0
        asked = [name for name in schema.names if any(f"{one}.".startswith(f"{name}.") for one in wanted.fields or ())]
        rows_of = plain_rows(schema.empty_table().select(asked).schema if asked else schema)
        for group in range(span.start, parquet.num_row_groups if span.end is None else span.end):
            about = parquet.metadata.row_group(group)
            if lines is not None and bisect_right(lines, done) == bisect_right(lines, done + about.num_rows):
                done += about.num_rows
                continue
            most = min(BATCH_ROWS, about.num_rows * 4 * BATCH_BYTES // (about.total_byte_size + 1) + 1)
            for batch in parquet.iter_batches(most, [group], asked or None, use_threads=False):
                yield within_depth(Batch(range(done + 1, done + len(batch) + 1), rows_of(batch)))
                done += len(batch)


FORMAT = Format("application/x-parquet", ("parquet",), _read, _recognises, _cut, cost=8)
