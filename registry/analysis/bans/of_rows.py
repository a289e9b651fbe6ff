"""The ban on some rows' content."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from registry.analysis.bans.hashes import RowPieces, banned_passage, salted
from registry.analysis.bans.search import BannedRows, Matches
from registry.model.records.takedowns import Ban
from registry.rows.content import TextKeys
from registry.rows.file_set import FileSet
from registry.rows.sweep import Request, result, sweep

# A prompt that more distinct rows share is a standing instruction, and no row's own.
MOST_SHARING = 20
Mark = tuple[str, ...]


class RowBan(NamedTuple):
    """`skipped_prompts` were left out because too many rows share them. `empty` rows have no content to ban."""

    ban: Ban
    skipped_prompts: int
    empty: int


def ban_on_rows(salt: str, named: Sequence[tuple[FileSet, Sequence[Any]]]) -> RowBan:
    """From corpora, each with the rows that were named in it. Their other rows show what is not those rows' own."""

    def mark(pieces: Iterable[bytes]) -> Mark:
        return tuple(salted(salt, piece) for piece in sorted(pieces, key=lambda piece: (-len(piece), piece)))

    found = [marks for files, rows in named for marks in map(RowPieces(files.layout).marks, rows)]
    whole = {mark(pieces) for one in found for pieces in one.whole}
    prompts, bulks = {mark(one.prompt) for one in found} - {()}, {mark(one.bulk) for one in found} - {()}
    passages = {
        text: banned_passage(salt, text) for one in found for text in (*one.passages, *one.long_prompt, *one.singles)
    }
    long_values = [tuple(sorted({passages[text].hash for text in one.passages})) for one in found]
    quoted_prompts = {tuple(sorted({passages[text].hash for text in one.long_prompt})) for one in found} - {()}
    # An answer may be a stock one, but beside the row's id it is that row's, whatever became of its prompt.
    bulks |= {values + mark(one.id) for one, values in zip(found, long_values, strict=True) if values and one.id}

    bulks |= {(passages[text].hash,) for one in found for text in one.singles}

    def ban(marks: set[Mark]) -> Ban:
        hashes = {one for mark in marks for one in mark}
        needed = {one.hash: one for one in passages.values() if one.hash in hashes}
        return Ban(salt, tuple(sorted(marks)), passages=tuple(needed[one] for one in sorted(needed)))

    tried = ban(whole | prompts | quoted_prompts | bulks | set(long_values) - {()})
    widely_shared, shared_bulks = set[Mark](), set[Mark]()
    for files, _ in named if len(tried.rows) > len(whole) or prompts else ():
        search, texts = BannedRows((tried,), files.layout), TextKeys(files.layout)
        sweep(Request(files, [search, texts]))
        matches = result(files, search)
        sharing = _distinct_rows(matches, result(files, texts), len(tried.rows))
        widely_shared |= {tried.rows[at] for at in np.flatnonzero(sharing > MOST_SHARING).tolist()}
        is_whole = np.array([one in whole for one in tried.rows])
        of_others = ~np.isin(matches["row"], matches["row"][is_whole[matches["mark"]]])
        shared_bulks |= {tried.rows[at] for at in np.unique(matches["mark"][of_others]).tolist()}
    shared_prompts = prompts & widely_shared
    # Where a row's prompt tells nothing, its answer is all that a template leaves to know it by.
    pairs = zip(found, long_values, strict=True)
    bulks |= {values for one, values in pairs if values and (one.own or mark(one.prompt) in shared_prompts)}
    kept = whole | ((prompts | quoted_prompts) - widely_shared) | (bulks - shared_bulks)
    empty = sum(not (one.whole or one.prompt) for one in found)
    return RowBan(ban(kept), len(shared_prompts - whole), empty)


def _distinct_rows(matches: Matches, texts: Matches, marks: int) -> Matches:
    """For each mark, the number of different training texts that have it."""
    pairs = np.column_stack([matches["mark"].astype(np.uint64), texts[matches["row"]]])
    return np.bincount(np.unique(pairs, axis=0)[:, 0].astype(np.intp), minlength=marks)
