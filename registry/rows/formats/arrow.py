"""Arrow IPC, as a stream (which `datasets` writes) or as a file (Feather). A row's number is its line."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from registry.rows.batch import Batch, bad_row, within_depth
from registry.rows.formats.base import Format, OpenFile, Wanted

_FILE = b"ARROW1\0\0"


def _recognises(head: bytes, named: str | None) -> bool:
    # A stream has no magic number. It opens with a mark, a length, and the offset of its first table.
    return head.startswith(_FILE) or (head.startswith(b"\xff\xff\xff\xff") and head[8:12] == b"\x10\0\0\0")


def _record_batches(file: OpenFile) -> Iterator[Any]:
    from pyarrow import ipc

    options = ipc.IpcReadOptions(use_threads=False)
    if (start := file.content().read(len(_FILE))).startswith(b"FEA1"):
        raise bad_row(None, "Feather's version 1 cannot be read", "Write the file again as version 2, or as Parquet.")
    if start != _FILE:
        content = file.content()
        while content.peek(1):
            yield from ipc.open_stream(content, options=options)
    elif file.compression:
        raise bad_row(None, f"a Feather file inside {file.compression} cannot be read", "Unpack it first.")
    else:
        feather = ipc.open_file(BufferedReader(file.reader), options=options)
        yield from map(feather.get_batch, range(feather.num_record_batches))


def schema_of(file: OpenFile) -> Any:
    """Of a file that has rows."""
    return next(_record_batches(file)).schema


def _read(file: OpenFile, wanted: Wanted) -> Iterator[Batch]:
    import pyarrow as pa

    from registry.rows.formats.arrow_outside import UnusedCategories, note_metadata
    from registry.rows.formats.arrow_values import columns_of, damage_named, leaves, longest, plain_rows, rows_at_once

    done, unused = 0, UnusedCategories()
    with damage_named("Arrow"):
        for whole in _record_batches(file):
            asked = columns_of(whole.schema, wanted.fields)
            stored = whole.select(asked) if asked else whole
            # Arrow trusts the offsets in a file, and would read outside its buffers.
            stored.validate(full=True)
            if wanted.outside:
                unused.add(whole)
                if not done:
                    note_metadata(whole.schema, wanted.outside)
            coded = [leaf for column in stored.columns for leaf in leaves(column) if pa.types.is_dictionary(leaf.type)]
            repeated = sum(longest(leaf) * len(leaf) for leaf in coded) / (len(stored) + 1)
            rows_of, most = (
                plain_rows(stored.schema),
                rows_at_once(len(stored), stored.get_total_buffer_size(), repeated),
            )
            for start in range(0, len(stored), most):
                rows = rows_of(stored.slice(start, most))
                yield within_depth(Batch(range(done + 1, done + len(rows) + 1), rows, fullness=len(rows) / most))
                done += len(rows)
    if wanted.outside:
        unused.note(wanted.outside)


FORMAT = Format(
    "application/vnd.apache.arrow.stream", ("arrow", "arrows", "feather", "ipc"), _read, _recognises, cost=4
)
