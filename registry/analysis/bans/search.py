"""Finds the rows that bans ban."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.bans.hashes import RowPieces, domains_above, salted, sieves, words_hash
from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.methods import parted
from registry.analysis.overlap.tokens import chunks
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.records.takedowns import Ban
from registry.rows.batch import Batch
from registry.rows.consumer import VERSION, ArrayConsumer
from registry.rows.row_strings import strings_by_row

# A row's position, the number of the ban, and which of that ban's `rows` it has.
MATCH = np.dtype([("row", "<i8"), ("ban", "<i4"), ("mark", "<i4")])
Matches = NDArray[Any]
Match = tuple[int, int, int]


@frozen
class BannedRows(ArrayConsumer):
    """Every match, in the order of the rows."""

    bans: tuple[Ban, ...]
    layout: Layout
    dtype = MATCH
    cost = 5

    @cached_property
    def key(self) -> str:
        return f"{VERSION} BannedRows {digest(plain([self.bans, self.layout]))}"

    def prepare(self) -> None:
        _ = self._marks

    def visit(self, batch: Batch) -> Matches:
        found = set(self._by_content(batch))
        if any(ban.words or ban.domain for ban in self.bans):
            strings = [training + others for training, others in strings_by_row(batch, self.layout)]
            found |= {*self._by_words(strings), *self._by_domain(strings)}
        return np.array(sorted(found), MATCH)

    def among(self, rows: Sequence[Any]) -> Matches:
        return self.visit(Batch(range(len(rows)), rows))

    def merge(self, parts: Sequence[tuple[int, Matches]]) -> Matches:
        moved = [(start, part.copy()) for start, part in parts]
        for start, part in moved:
            part["row"] += start
        return super().merge(moved)

    @cached_property
    def _marks(self) -> dict[str, dict[str, list[tuple[int, int]]]]:
        """For each salt, the bans' `rows` under their first hash."""
        marks: dict[str, dict[str, list[tuple[int, int]]]] = {}
        for number, ban in enumerate(self.bans):
            for at, hashes in enumerate(ban.rows):
                marks.setdefault(ban.salt, {}).setdefault(hashes[0], []).append((number, at))
        return marks

    def _by_content(self, batch: Batch) -> Iterator[Match]:
        for position, pieces in enumerate(RowPieces(self.layout).held_by(batch) if self._marks else ()):
            for salt, marks in self._marks.items():
                held = {salted(salt, piece) for piece in pieces}
                for number, at in (one for first in held for one in marks.get(first, ())):
                    if held.issuperset(self.bans[number].rows[at]):
                        yield position, number, at

    def _by_words(self, strings: list[list[str]]) -> Iterator[Match]:
        alike = defaultdict[tuple[str, int], list[tuple[int, int, str]]](list)
        for number, ban in enumerate(self.bans):
            if ban.words:
                alike[ban.salt, ban.words.tokens].append((number, ban.words.sieve, ban.words.hash))
        if not alike:
            return
        texts = list(map("\n".join, strings))
        undone = {number: text for number, written in enumerate(texts) if (text := unescaped(written)) != written}
        row_of = [*range(len(texts)), *undone]
        for tokens, owners, _ in chunks(parted([*texts, *undone.values()]), max(width for _, width in alike)):
            for (salt, width), sought in alike.items():
                cheap = sieves(salt, tokens, width) if width <= len(tokens.starts) else np.empty(0)
                for number, sieve, hash in sought:
                    for at in np.flatnonzero(cheap == sieve).tolist():
                        end = int(np.searchsorted(tokens.bounds, at, "right"))
                        within = at + width <= tokens.bounds[end]
                        if within and words_hash(salt, tokens.words(slice(at, at + width))) == hash:
                            yield row_of[owners[end - 1]], number, 0

    def _by_domain(self, strings: list[list[str]]) -> Iterator[Match]:
        sought: dict[str, dict[str, list[int]]] = {}
        for number, ban in enumerate(self.bans):
            if ban.domain:
                sought.setdefault(ban.salt, {}).setdefault(ban.domain, []).append(number)
        for position, own in enumerate(strings if sought else ()):
            for domain in (one for value in own for one in domains_above(value)):
                for salt, numbers in sought.items():
                    yield from ((position, number, 0) for number in numbers.get(salted(salt, domain), ()))


def rows_by_ban(matches: Matches, bans: int) -> list[int]:
    """How many rows each ban bans."""
    return [len(np.unique(matches["row"][matches["ban"] == number])) for number in range(bans)]
