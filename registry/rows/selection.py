"""Selections: rows named by their positions in a file set, and read again without the rows between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.model.errors import Unavailable
from registry.rows.batch import BATCH_BYTES, BadRow, Batch, NoLongerRead
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.formats import jsonl
from registry.rows.formats.base import Wanted
from registry.rows.formats.table import batches_of, has_rows
from registry.rows.pieces import Visit, merged, opened
from registry.storage.files import DataFile
from registry.storage.hashing import GROUP_BYTES, groups
from registry.storage.reader import retried
from registry.storage.remote import is_url
from registry.storage.workers import FILE_WEIGHT

# Positions of rows. Whatever reads a selection needs it in ascending order.
Selection = NDArray[np.intp]
# One read costs as much as copying this many bytes.
READ_BYTES = 8192
# Where work is divided into fewer tasks than this, a worker would be left waiting for the last.
LEAST_TASKS = 12
T = TypeVar("T")


class Extract(NamedTuple):
    """The selected lines of one file, or some of them. Where it is known, `ranges` has each one's start and end.

    Rows of JSON can share a line, so without `ranges` they are found by their `numbers`, which count from 1.
    `parsed` says that a stamp has read every row.
    """

    file: DataFile
    lines: NDArray[Any]
    size: int
    ranges: NDArray[Any] | None = None
    numbers: NDArray[Any] | None = None
    parsed: bool = False


class SelectedBatch(NamedTuple):
    """Some selected rows of one `file`, with their `notes`. `size` is about how many bytes were read for them."""

    file: DataFile
    batch: Batch
    size: int
    notes: Any = None


def _extracts(files: FileSet, selection: Selection) -> Iterator[Extract]:
    cuts, sizes = np.searchsorted(selection, files.starts), [size for unit in files.units for size in unit.sizes]
    parsed = files.stamped and files.bad_row is NoLongerRead
    for at in np.flatnonzero(np.diff(cuts)).tolist():
        file, shape, rows = files.files[at], files.shapes[at], selection[cuts[at] : cuts[at + 1]] - files.starts[at]
        lines = np.frombuffer(shape.lines, np.uint32)[rows] if shape.lines else rows + 1
        if not shape.line_sizes or sizes[at] < READ_BYTES or is_url(file.location) or file.partition:
            yield Extract(file, lines, sizes[at], numbers=rows + 1 if shape.lines else None, parsed=parsed)
            continue
        line_sizes = np.frombuffer(shape.line_sizes, np.uint32)[: lines[-1]]
        # The sums of the stretches between the selected lines cost less than a running sum of every line.
        stretches = np.add.reduceat(line_sizes, np.concatenate([[0], lines[:-1]]), dtype=np.int64)
        ends = np.cumsum(stretches)
        ranges = np.column_stack([ends - line_sizes[lines - 1], ends])
        batch_of_row = np.cumsum(line_sizes[lines - 1], dtype=np.int64) // BATCH_BYTES
        for start, end in pairwise([0, *(np.flatnonzero(np.diff(batch_of_row)) + 1).tolist(), len(lines)]):
            size = int(np.diff(ranges[start:end]).sum())
            yield Extract(file, lines[start:end], size, ranges[start:end], parsed=parsed)


def _read(extract: Extract, layout: Layout, fields: tuple[str, ...] | None) -> Iterator[Batch]:
    """Exactly the extract's rows. `Unavailable` if the file no longer has rows there."""
    lines, found, passed = (extract.lines if extract.numbers is None else extract.numbers).tolist(), 0, 0
    with _rows_were_sound(extract), opened(extract.file, layout) as file:
        if extract.ranges is not None:
            batches: Any = [jsonl.batch_of(lines, _stored_lines(file.reader.read_at, extract.ranges.tolist()), fields)]
        else:
            batches = batches_of(file, Wanted(fields, lines=lines)) if has_rows(file) else ()
        for batch in filter(len, batches):
            here = batch.lines if extract.numbers is None else range(passed + 1, passed + len(batch) + 1)
            passed += len(batch)
            due = lines[bisect_left(lines, here[0]) : bisect_right(lines, here[-1])]
            if list(here) != due:
                wanted = set(due)
                batch = batch.taking([at for at, line in enumerate(here) if line in wanted])
            found += len(batch)
            yield batch
            if found >= len(lines):
                break
    if found != len(lines):
        raise no_longer_there(extract.file)


@contextmanager
def _rows_were_sound(extract: Extract) -> Iterator[None]:
    """In a stamped file that was since written over, the old places of rows may lie within new ones."""
    try:
        yield
    except BadRow:
        if extract.parsed:
            raise no_longer_there(extract.file) from None
        raise


def no_longer_there(file: DataFile) -> Unavailable:
    return Unavailable("no longer holds the rows that were indexed", file.path)


def _stored_lines(read_at: Any, ranges: list[list[int]]) -> list[bytes]:
    first, last = ranges[0][0], ranges[-1][1]
    if last - first > READ_BYTES * len(ranges):
        return [read_at(start, end - start) for start, end in ranges]
    content = read_at(first, last - first)
    return [content[start - first : end - first] for start, end in ranges]


def selected_batches(files: FileSet, selection: Selection) -> Iterator[tuple[DataFile, Batch]]:
    """The selected rows as the files hold them now. They are not hashed: compare their keys with the index."""
    for extract in _extracts(files, selection):
        for batch in _read(extract, files.layout, None):
            yield extract.file, batch


def selected_values(files: FileSet, selection: Selection) -> Iterator[list[Any]]:
    """The values of `selected_batches`, with those of small files gathered into lists of about a batch's size."""
    values, held = list[Any](), 0
    for extract in _extracts(files, selection):
        for batch in _read(extract, files.layout, None):
            values += batch.values
            held += max(extract.size, int(batch.fullness * BATCH_BYTES))
            if held >= BATCH_BYTES:
                yield values
                values, held = [], 0
    if values:
        yield values


def sweep_selected(files: FileSet, selection: Selection, consumers: Sequence[Consumer[Any]]) -> list[Any]:
    """Each consumer's result for the selected rows alone, read as `selected_batches` reads them, on the workers."""
    asked = Visit(consumers).fields
    found = map_selected(files, selection, partial(_visit, consumers), sum(one.cost for one in consumers), asked)
    return merged(consumers, found)


def _visit(consumers: Sequence[Consumer[Any]], batches: Iterator[SelectedBatch]) -> list[Any]:
    visit = Visit(consumers)
    for one in batches:
        visit.add(one.batch, one.size)
    return visit.parts()


def map_selected(
    files: FileSet,
    selection: Selection,
    work: Callable[[Iterator[SelectedBatch]], T],
    cost: float,
    fields: tuple[str, ...] | None = None,
    notes: NDArray[Any] | None = None,
) -> list[tuple[int, T]]:
    """What `work` makes of each stretch of the selected rows, on the workers, with the number of rows before it.

    `notes` has an item for each selected row, which goes to the worker with the row.
    """
    extracts, workers = list(_extracts(files, selection)), files.workers
    weights = [one.size for one in extracts]
    most_bytes = min(sum(weights) // LEAST_TASKS, GROUP_BYTES) if sum(weights) > GROUP_BYTES else GROUP_BYTES
    runs = [extracts[run] for run in groups([one.file for one in extracts], weights, most_bytes)]
    starts = list(accumulate((sum(len(one.lines) for one in run) for run in runs), initial=0))
    tasks = [(run, None if notes is None else notes[a:b]) for run, (a, b) in zip(runs, pairwise(starts), strict=True)]
    sizes = [sum(one.size for one in run) for run in runs]
    venue = workers.venue(sum(sizes) * (1 + cost) + FILE_WEIGHT * len(extracts))
    found = workers.map(partial(_work_on, work, files.layout, fields), tasks, sizes, "reading rows", venue)
    return list(zip(starts, found, strict=False))


def _work_on(
    work: Callable[[Iterator[SelectedBatch]], T],
    layout: Layout,
    fields: tuple[str, ...] | None,
    task: tuple[Sequence[Extract], NDArray[Any] | None],
) -> T:
    def batches(extracts: Sequence[Extract], notes: NDArray[Any] | None) -> Iterator[SelectedBatch]:
        done = 0
        for extract in extracts:
            for batch in _read(extract, layout, fields):
                own = None if notes is None else notes[done : done + len(batch)]
                yield SelectedBatch(extract.file, batch, extract.size, own)
                done += len(batch)

    return retried(lambda: work(batches(*task)))
