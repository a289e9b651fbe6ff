"""Two versions, row by row."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from attrs import evolve

from registry.analysis.field_counts import CountFields, no_such_field
from registry.analysis.field_edits import edits_by_field
from registry.analysis.group_changes import changes_by
from registry.analysis.matching import ADDED, KEPT, REMOVED, Matching, index_consumers
from registry.analysis.row_sources import NameSources
from registry.analysis.totals import require_fields, totals
from registry.model.errors import RegistryError
from registry.model.records.measures import COUNTS, UNSOURCED, Census, RowCounts
from registry.model.rows import ChangedRow, DiffDetail, RemovingStep, Row, RowDiff
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import fetch, still_there
from registry.rows.sweep import Request, result, sweep
from registry.storage.hashing import hash_files

# From the position of a removed row, the step of a build that removed it.
RemovedBy = Callable[[int], RemovingStep | None] | None


def diff_rows(
    old: FileSet, new: FileSet, examples: int = 3, removed_by: RemovedBy = None, detail: DiffDetail | None = None
) -> RowDiff:
    """`examples` is how many rows of each kind to show, as far as their files are here.

    Edits are counted by field only if a `detail` is given.
    """
    fields, by = (detail.fields, detail.by) if detail else ((), None)
    if not (fields or by) and (rows := _same_shards(old, new)) is not None:
        sources = {UNSOURCED: rows} if rows else {}
        counted = Census(rows, sources=sources)
        return RowDiff(RowCounts(rows, 0, 0, 0, 0, 0, "kept", sources), (), counted, counted)
    matching = _matching(old, new, fields, by)
    shown = tuple(_examples(matching, examples, removed_by)) if examples else ()
    found = RowDiff(matching.counts(), shown, totals(matching.old), totals(matching.new))
    if detail is None:
        return found
    # The cache serves all else without the files.
    with nullcontext() if detail.count_edits else suppress(RegistryError):
        edits, examined = edits_by_field(matching, every=detail != DiffDetail())
        found = evolve(found, edits=edits, edits_counted=examined)
    return evolve(found, groups=tuple(changes_by(matching, by)) if by else ())


def changed_rows(
    old: FileSet, new: FileSet, removed_by: RemovedBy = None, fields: tuple[str, ...] = ()
) -> Iterator[ChangedRow]:
    """The removed rows in the old order, then the others in the new. It needs every file that holds one."""
    from tempfile import TemporaryFile

    if _same_shards(old, new) is not None:
        return
    matching = _matching(old, new, fields)
    changed = np.flatnonzero(matching.kind != KEPT)
    wanted = matching.removed.copy()
    wanted[matching.partner[changed[matching.kind[changed] != ADDED]]] = True
    olds, offsets = np.flatnonzero(wanted), np.zeros(old.row_count, np.int64)
    # Old rows are needed in the new order, so they wait on disk, and each side is read only once.
    with TemporaryFile() as waiting:
        for at, row in zip(olds, fetch(matching.old, olds), strict=True):
            if matching.removed[at]:
                yield _changed(matching, REMOVED, row, None, removed_by(int(at)) if removed_by else None)
            else:
                offsets[at] = waiting.tell()
                pickle.dump((row.path, row.line, row.value), waiting)
        for at, row in zip(changed, fetch(matching.new, changed), strict=True):
            partner = None
            if matching.kind[at] != ADDED:
                waiting.seek(offsets[matching.partner[at]])
                partner = Row(*pickle.load(waiting))
            yield _changed(matching, matching.kind[at], partner, row)


def _matching(old: FileSet, new: FileSet, fields: tuple[str, ...], by: str | None = None) -> Matching:
    """A field that is asked for need be on only one side."""
    asked = CountFields((*fields, *filter(None, [by])))
    also: list[Consumer[Any]] = [*([asked] if asked.named else []), *([NameSources((by,))] if by else [])]
    old_by_id, new_by_id = by_one_id(old, new)
    matching = Matching(old_by_id, new_by_id, fields, also)
    counts = [result(side, asked) for side in matching.sides if asked.named and side.row_count]
    for name in (name for name in asked.named if counts and not any(name in one.seen for one in counts)):
        raise no_such_field(name, sorted({name for one in counts for name in one.names}), None)
    for given, side, left in zip((old, new), matching.sides, matching.left, strict=True):
        # A side need not have an id field that it only borrowed from the other.
        require_fields(
            side, left.counts, given.layout if side.layout == given.layout else evolve(given.layout, id=None)
        )
    return matching


def by_one_id(old: FileSet, new: FileSet) -> list[FileSet]:
    """Both sides by one id field where their rows allow it, the new side's for preference."""
    sides = [_by(old, old.layout.id or new.layout.id), _by(new, new.layout.id or old.layout.id)]
    if sides[0].layout.id != sides[1].layout.id:
        sweep(*(Request(side, index_consumers(side.layout)) for side in sides))
        for at, (side, other) in enumerate(
            zip(sides, [sides[1].layout.id or "", sides[0].layout.id or ""], strict=True)
        ):
            counts, borrowing = result(side, CountFields.of(side.layout)), _by(side, other)
            if {other, other.partition(".")[0]}.intersection(counts.names):
                sweep(Request(borrowing, index_consumers(borrowing.layout)))
                if other in result(borrowing, CountFields.of(borrowing.layout)).seen:
                    require_fields(side, counts, side.layout)
                    sides[at] = borrowing
                    break
    return sides


def _by(files: FileSet, id_field: str | None) -> FileSet:
    return files.with_layout(evolve(files.layout, id=id_field))


def _same_shards(old: FileSet, new: FileSet) -> int | None:
    """The number of documents, if both sides are the very same token shards."""
    if not all(map(_may_count_documents, (old, new))):
        return None
    sweep(Request(old, ()), Request(new, ()))
    ours, theirs = (
        [(file.split, shape.format, shape.rows) for file, shape in zip(side.files, side.shapes, strict=True)]
        for side in (old, new)
    )
    if ours != theirs or any(format != "sidecar" and (format != "tokens" or rows is None) for _, format, rows in ours):
        return None
    hashes = [
        side.hashes or [(one.sha256, one.bytes or 0) for one in hash_files(side.files, side.workers)]
        for side in (old, new)
    ]
    return sum(rows or 0 for _, _, rows in ours) if hashes[0] == hashes[1] else None


def _may_count_documents(files: FileSet) -> bool:
    tokens = files.layout.tokens
    return (tokens is not None and tokens.end is not None) or any(file.surroundings.shard_index for file in files.files)


def _examples(matching: Matching, most: int, removed_by: RemovedBy) -> Iterator[ChangedRow]:
    picks: list[tuple[int, int, int]] = []
    for kind in range(KEPT + 1, len(COUNTS)):
        if kind == REMOVED:
            picks += [(kind, at, -1) for at in np.flatnonzero(matching.removed)[:most]]
        else:
            picks += [(kind, matching.partner[at], at) for at in np.flatnonzero(matching.kind == kind)[:most]]
    olds = still_there(matching.old, np.array([at for _, at, _ in picks], np.intp))
    news = still_there(matching.new, np.array([at for _, _, at in picks], np.intp))
    for kind, before, after in picks:
        if before in olds or after in news:
            step = removed_by(before) if removed_by and kind == REMOVED else None
            yield _changed(matching, kind, olds.get(before), news.get(after), step)


def _changed(
    matching: Matching, kind: int, old: Row | None, new: Row | None, step: RemovingStep | None = None
) -> ChangedRow:
    row, field = (new, matching.new.layout.id) if new else (old, matching.old.layout.id)
    return ChangedRow(COUNTS[kind], row.get(field) if row and field else None, old, new, removed_by=step)
