"""Two versions, row by row."""

import pickle
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from attrs import evolve

from registry.data.hashing import hash_files
from registry.data.index import Recipe
from registry.data.matching import ADDED, KEPT, REMOVED, Matching
from registry.data.pairing import Positions
from registry.data.side import Side, Table, tables
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.records.measures import COUNTS, UNSOURCED, Census, RowCounts
from registry.model.rows import ChangedRow, Row, RowDiff
from registry.storage.workers import Workers

__all__ = ["Side", "changed_rows", "diff_rows"]


def diff_rows(old: Side, new: Side, workers: Workers, examples: int = 3) -> RowDiff:
    """`examples` is how many rows of each kind to show, as far as their files are here."""
    before, after = _tables(old, new, workers)
    if (rows := _same_shards(old, new, before, after, workers)) is not None:
        sources = {UNSOURCED: rows} if rows else {}
        counted = Census(rows, sources=sources)
        return RowDiff(RowCounts(rows, 0, 0, 0, 0, 0, "kept", sources), (), counted, counted)
    matching = _matching(old, new, before, after, workers)
    return RowDiff(matching.counts(), tuple(_examples(matching, examples)), before.totals(), after.totals())


def changed_rows(old: Side, new: Side, workers: Workers) -> Iterator[ChangedRow]:
    """The removed rows in the old order, then the others in the new. It needs every file that holds one."""
    from tempfile import TemporaryFile

    before, after = _tables(old, new, workers)
    if _same_shards(old, new, before, after, workers) is not None:
        return
    matching = _matching(old, new, before, after, workers)
    changed = np.flatnonzero(matching.kind != KEPT)
    wanted = matching.removed.copy()
    wanted[matching.partner[changed[matching.kind[changed] != ADDED]]] = True
    olds, offsets = np.flatnonzero(wanted), np.zeros(len(before), np.int64)
    # Old rows are needed in the new order, so they wait on disk, and each side is read only once.
    with TemporaryFile() as waiting:
        for at, row in zip(olds, before.fetch(olds), strict=True):
            if matching.removed[at]:
                yield _changed(matching, REMOVED, row, None)
            else:
                offsets[at] = waiting.tell()
                pickle.dump((row.path, row.line, row.value), waiting)
        for at, row in zip(changed, after.fetch(changed), strict=True):
            partner = None
            if matching.kind[at] != ADDED:
                waiting.seek(offsets[matching.partner[at]])
                partner = Row(*pickle.load(waiting))
            yield _changed(matching, matching.kind[at], partner, row)


def _tables(old: Side, new: Side, workers: Workers) -> list[Table]:
    """Both sides by one id field where their rows allow it, the new side's for preference."""
    ours, theirs = old.layout.id or new.layout.id, new.layout.id or old.layout.id
    # Where no field is counted, a row's value matters only if its bytes find no partner.
    skim = ours == theirs and _is_bare(new)
    found = tables([_by(old, ours, skim=skim and _is_bare(old)), _by(new, theirs, skim=skim)], workers)
    if ours != theirs:
        for at, side, other in ((0, old, theirs), (1, new, ours)):
            if other and any(
                other.partition(".")[0] in one.fields or other in one.fields for one in found[at].summaries
            ):
                [again] = tables([_by(side, other)], workers)
                if again.has(other):
                    found[at].require_fields(side.layout)
                    found[at] = again
                    break
    return found


def _is_bare(side: Side) -> bool:
    return side.hashes is None and side.layout == Layout(id=side.layout.id, format=side.layout.format)


def _by(side: Side, id_field: str | None, *, skim: bool = False) -> tuple[Side, Recipe]:
    return side, Recipe(evolve(side.layout, id=id_field), skim=skim)


def _matching(old: Side, new: Side, before: Table, after: Table, workers: Workers) -> Matching:
    before.require_rows()
    after.require_rows()
    matching = Matching(before, after, workers)
    for table, side in ((before, old), (after, new)):
        table.require_fields(side.layout if table.layout == side.layout else evolve(side.layout, id=None))
    return matching


def _same_shards(old: Side, new: Side, before: Table, after: Table, workers: Workers) -> int | None:
    """The number of documents, if both sides are the very same token shards."""
    if not before.indexes or any(index.format != "tokens" for index in (*before.indexes, *after.indexes)):
        return None
    ours, theirs = ([index.rows(table.layout) for index in table.indexes] for table in (before, after))
    if None in ours or ours != theirs or [file.split for file in old.files] != [file.split for file in new.files]:
        return None
    hashes = [side.hashes or tuple(one.sha256 for one in hash_files(side.files, workers)) for side in (old, new)]
    return sum(filter(None, ours)) if hashes[0] == hashes[1] else None


def _examples(matching: Matching, most: int) -> Iterator[ChangedRow]:
    picks: list[tuple[int, int, int]] = []
    for kind in range(KEPT + 1, len(COUNTS)):
        if kind == REMOVED:
            picks += [(kind, at, -1) for at in np.flatnonzero(matching.removed)[:most]]
        else:
            picks += [(kind, matching.partner[at], at) for at in np.flatnonzero(matching.kind == kind)[:most]]
    olds = _still_there(matching.old, np.array([at for _, at, _ in picks], np.intp))
    news = _still_there(matching.new, np.array([at for _, _, at in picks], np.intp))
    for kind, before, after in picks:
        if before in olds or after in news:
            yield _changed(matching, kind, olds.get(before), news.get(after))


def _still_there(table: Table, positions: Positions) -> dict[int, Row]:
    positions = np.sort(positions[positions >= 0])
    rows: dict[int, Row] = {}
    with suppress(RegistryError):
        for at, row in zip(positions.tolist(), table.fetch(positions), strict=True):
            rows[at] = row
    return rows


def _changed(matching: Matching, kind: int, old: Row | None, new: Row | None) -> ChangedRow:
    row, field = (new, matching.new.layout.id) if new else (old, matching.old.layout.id)
    return ChangedRow(COUNTS[kind], row.get(field) if row and field else None, old, new)
