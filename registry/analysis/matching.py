"""The four passes that pair two versions' rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from registry.analysis.field_counts import CountFields, FieldCounts
from registry.analysis.pairing import UNPAIRED, partners
from registry.analysis.row_sources import row_sources
from registry.analysis.totals import totals_consumers
from registry.model.configs import Layout
from registry.model.errors import Unavailable
from registry.model.records.measures import COUNTS, RowCounts
from registry.rows.consumer import VERSION, Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import IdKeys, Keys, LineKeys, NamedValueKeys, ValueKeys, has_id
from registry.rows.pieces import format_of
from registry.rows.selection import Selection, sweep_selected
from registry.rows.sweep import Request, result, sweep
from registry.storage.cache import Cache
from registry.storage.hashing import GROUP_FILES
from registry.storage.reader import SMALL, changed

KEPT, REFORMATTED, EDITED, RENAMED, REMOVED, ADDED = range(len(COUNTS))
Mask = NDArray[np.bool_]


def index_consumers(layout: Layout) -> list[Consumer[Any]]:
    """All that pairing needs of one side."""
    return [LineKeys(), ValueKeys(layout.id), *([IdKeys(layout.id)] if layout.id else []), *totals_consumers(layout)]


def compared_values(layout: Layout, fields: tuple[str, ...]) -> Consumer[Keys]:
    """All of a row apart from its id, or only these fields."""
    return NamedValueKeys(fields) if fields else ValueKeys(layout.id)


def whole_row_keys(ids: Keys, values: Keys, id_field: str | None) -> Keys:
    """Equal for equal rows. The id counts together with the name of its field."""
    return ids * np.uint64(xxh3_64_intdigest(ascii(id_field).encode()) | 1) ^ values


class Unpaired(NamedTuple):
    """The rows of one side whose bytes found no partner, with their keys. `counts` are of at least those rows."""

    rows: Selection
    ids: Keys
    values: Keys
    counts: FieldCounts


def _is_parsed_on_demand(files: FileSet) -> bool:
    """In plain JSON Lines of which no field is counted, a row's value matters only if its bytes find no partner."""
    bare = not files.hashed and files.layout == Layout(id=files.layout.id, format=files.layout.format)
    bare = bare and not any(file.partition for file in files.files)
    # Many tiny files cost more to open a second time than to parse.
    tiny = len(files.files) > GROUP_FILES and sum(sum(unit.sizes) for unit in files.units) < SMALL * len(files.files)
    bare = bare and not tiny
    return bare and not files.results and format_of(files.files[0], files.layout) == "jsonl"


def _has_own_bytes(files: FileSet) -> Mask:
    """Of each row, whether a line of JSON Lines holds all of it."""
    pairs = zip(files.files, files.shapes, strict=True)
    return files.for_each_row([shape.format == "jsonl" and not file.partition for file, shape in pairs])


def _unpaired(files: FileSet, unpaired: Mask, on_demand: bool, fields: tuple[str, ...]) -> Unpaired:
    layout, rows = files.layout, np.flatnonzero(unpaired)
    no_ids = np.zeros((len(rows), 2), np.uint64)
    if on_demand and files.row_count:
        # Parsing each file's first and last row shows that it is JSON Lines, and that it is not cut off.
        parsed, starts = unpaired.copy(), np.unique(files.starts)
        parsed[starts[:-1]] = parsed[starts[1:] - 1] = True
        chosen, consumers = np.flatnonzero(parsed), index_consumers(layout)
        lines, values, *parsed_ids, counts = sweep_selected(files, chosen, consumers)
        for at in np.flatnonzero((lines != result(files, LineKeys()).take(chosen, axis=0)).any(axis=1))[:1]:
            raise changed(files.locate(chosen[at])[0].path)
        if not layout.id or layout.id in counts.seen:
            keep = unpaired[chosen]
            return Unpaired(rows, parsed_ids[0][keep] if parsed_ids else no_ids, values[keep], counts)
    sweep(Request(files, index_consumers(layout)))
    ids = result(files, IdKeys(layout.id)).take(rows, axis=0) if layout.id else no_ids
    return Unpaired(
        rows,
        ids,
        result(files, compared_values(layout, fields)).take(rows, axis=0),
        result(files, CountFields.of(layout)),
    )


def _line_partners(old: FileSet, new: FileSet) -> Selection:
    """They are cached for files that have an identity, so a child's stamp leaves them for each diff with its parent."""
    contents = [[unit.content for unit in side.units] for side in (old, new)]
    cache, key = old.workers.cache if old.hashed and new.hashed else Cache(), f"{VERSION} partners {contents}"
    if stored := cache.get(key):
        return np.frombuffer(stored, np.intp).copy()
    found = partners(result(old, LineKeys()), result(new, LineKeys()))
    cache.put(key, found.view(np.uint8).data)
    return found


class Matching:
    """For each new row, its `kind` and its `partner` on the old side; and which old rows are `removed`.

    Given `fields`, rows that differ only elsewhere are kept. The consumers in `also` share the pass over each side.
    """

    def __init__(self, old: FileSet, new: FileSet, fields: tuple[str, ...] = (), also: Sequence[Consumer[Any]] = ()):
        self.fields, also = fields, [*also, *([NamedValueKeys(fields)] if fields else [])]
        self.sides = self.old, self.new = old, new
        on_demand = [not also and _is_parsed_on_demand(side) for side in self.sides]
        wanted = [
            [LineKeys()] if lazy else [*index_consumers(side.layout), *also]
            for side, lazy in zip(self.sides, on_demand, strict=True)
        ]
        with old.workers.reusing_processes():
            sweep(*map(Request, self.sides, wanted))
            self._pair_lines()
            self.left = (
                _unpaired(old, self.removed, on_demand[0], fields),
                _unpaired(new, self.kind == ADDED, on_demand[1], fields),
            )
        self._in_order = True
        for ours, theirs in self._splits():
            self._pair_values(ours[self.left[0].rows], theirs[self.left[1].rows])
            paired = self.partner[theirs & (self.kind != ADDED)]
            self._in_order &= bool((paired[1:] > paired[:-1]).all())

    def _pair_lines(self) -> None:
        """The first pass, over the rows that have the same bytes."""
        old, new = self.sides
        if shards := next((side for side in self.sides if side.decoding), None):
            # Rows that pair with none would seem to show that nothing of the parent is left.
            raise Unavailable("is a token shard, which is not diffed by row", shards.files[0].path)
        old.require_rows()
        new.require_rows()
        self.kind, self.removed = np.full(new.row_count, ADDED, np.uint8), np.ones(old.row_count, bool)
        self._in_lines = list(map(_has_own_bytes, self.sides))
        splits = [(ours & self._in_lines[0], theirs & self._in_lines[1]) for ours, theirs in self._splits()]
        if len(splits) == 1 and all(rows.all() for rows in splits[0]):
            # The usual case needs no copy of the keys.
            self.partner = _line_partners(old, new)
            paired = self.partner != UNPAIRED
            self.kind[paired], self.removed[self.partner[paired]] = KEPT, False
            return
        self.partner = np.full(new.row_count, UNPAIRED, np.intp)
        old_keys, new_keys = (result(side, LineKeys()) for side in self.sides)
        for ours, theirs in splits:
            self._pair(KEPT, np.flatnonzero(ours), old_keys[ours], np.flatnonzero(theirs), new_keys[theirs])

    def _splits(self) -> Iterator[list[Mask]]:
        """The rows of each side that may pair: those of one split, if both sides have splits."""
        apart = all(any(file.split for file in side.files) for side in self.sides)
        for split in dict.fromkeys(file.split if apart else None for file in self.new.files):
            yield [side.for_each_row([split in (None, file.split) for file in side.files]) for side in self.sides]

    def _pair_values(self, ours: Mask, theirs: Mask) -> None:
        """The masks are over the rows that are `left`."""
        old, new = self.left

        def pair(kind: int, old_keys: Keys, new_keys: Keys, by_id: bool = False) -> None:
            olds = ours & self.removed[old.rows] & (has_id(old.ids) if by_id else True)
            news = theirs & (self.kind[new.rows] == ADDED) & (has_id(new.ids) if by_id else True)
            self._pair(kind, old.rows[olds], old_keys[olds], new.rows[news], new_keys[news])

        pair(
            REFORMATTED,
            whole_row_keys(old.ids, old.values, self.old.layout.id),
            whole_row_keys(new.ids, new.values, self.new.layout.id),
        )
        # Only JSON Lines has bytes of its own for each row, so in any other format an equal row is kept.
        equal = new.rows[self.kind[new.rows] == REFORMATTED]
        in_lines = self._in_lines[0][self.partner[equal]] & self._in_lines[1][equal]
        self.kind[equal if self.fields else equal[~in_lines]] = KEPT
        if self.old.layout.id is not None:
            pair(EDITED, old.ids, new.ids, by_id=True)
            pair(RENAMED, old.values, new.values)

    def _pair(self, kind: int, olds: Selection, old_keys: Keys, news: Selection, new_keys: Keys) -> None:
        found = partners(old_keys, new_keys)
        before, after = olds[found[found != UNPAIRED]], news[found != UNPAIRED]
        self.removed[before], self.kind[after], self.partner[after] = False, kind, before

    def counts(self) -> RowCounts:
        kept, reformatted, edited, renamed, _, added = (
            int(np.count_nonzero(self.kind == one)) for one in range(len(COUNTS))
        )
        carried = {name: rows for name, rows in row_sources(self.old).totals(~self.removed).items() if rows}
        removed = int(np.count_nonzero(self.removed))
        return RowCounts(
            kept, reformatted, edited, renamed, removed, added, "kept" if self._in_order else "changed", carried
        )
