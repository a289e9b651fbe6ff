"""Finds the rows that bans ban."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from registry.analysis.bans.hashes import RowPieces, domains_above, middle_of, salted, sieves, wide_sieves, words_hash
from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.methods import parted
from registry.analysis.overlap.tokens import TokenStream, chunks
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.records.overlap import GRAM_TOKENS
from registry.model.records.takedowns import Ban
from registry.rows.batch import Batch
from registry.rows.consumer import VERSION, ArrayConsumer
from registry.rows.row_strings import strings_by_row
from registry.rows.row_values import RowValues

# A row's position, the number of the ban, and which of that ban's `rows` it has.
MATCH = np.dtype([("row", "<i8"), ("ban", "<i4"), ("mark", "<i4")])
Matches = NDArray[Any]
Match = tuple[int, int, int]
_LONG_NUMBER = re.compile("[0-9]{7,}")
_EMPHASIS = re.compile(r"[*`]+|</?(?:b|i|u|em|strong|mark|code)>")

# Korean joins its particles and titles to a name. Some syllables may be either, so each way of parting is tried.
_PARTICLE = (
    "은|는|이|가|을|를|의|에게|에서|에|께서|께|한테|와|과|랑|도|만|으로|로|부터|까지|씨|님|입니다|이다|이고|라고|라는"
)
_JOINED_PARTICLES = [re.compile(rf"(?<=[가-힣]{{2}})(?:{_PARTICLE}){{{count}}}\b") for count in (1, 2, 3)]


def _without_additions(text: str) -> set[str]:
    """The other spellings of a text: without marks of emphasis, and with particles apart from their words."""
    bare = _EMPHASIS.sub("", text)
    apart = () if bare.isascii() else (one.sub(r" \g<0>", bare) for one in _JOINED_PARTICLES)
    return {bare, *apart} - {text}


class Sieving(NamedTuple):
    """Banned words are sieved whole, and a row's passages by `width` tokens from their middle."""

    salt: str
    width: int
    of_passages: bool

    def runs(self, tokens: TokenStream, sought: dict[int, set[int]]) -> Iterator[tuple[int, slice]]:
        """Each run of tokens that has one of these sieves and its length, with the number of its text."""
        if self.width > len(tokens.starts):
            return
        cheap = (wide_sieves if self.of_passages else sieves)(self.salt, tokens, self.width)
        likely = np.zeros(1 << 16, bool)
        likely[np.fromiter(sought, np.uint32) & 0xFFFF] = True
        places = np.flatnonzero(likely[cheap & 0xFFFF])
        for at in places[np.isin(cheap[places], list(sought))].tolist():
            text = int(np.searchsorted(tokens.bounds, at, "right")) - 1
            for length in sought[int(cheap[at])]:
                start = at - middle_of(length) if self.of_passages else at
                if tokens.bounds[text] <= start and start + length <= tokens.bounds[text + 1]:
                    yield text, slice(start, start + length)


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
        _ = self._marks, self._sieves

    def visit(self, batch: Batch) -> Matches:
        in_text = any(ban.words or ban.domain or ban.passages for ban in self.bans)
        strings = [training + others for training, others in strings_by_row(batch, self.layout)] if in_text else []
        if any(ban.words and ban.words.tokens == 1 for ban in self.bans):
            # A table's reader turns a phone or an account number into an integer.
            for own, values in zip(strings, RowValues.of(batch.values).by_item(len(batch)), strict=True):
                own += [one for one in values if type(one) is str and _LONG_NUMBER.fullmatch(one)]
        words = self._words_in(strings)
        found = {*self._by_content(batch, words), *self._by_domain(strings)}
        banned = [(number, ban.words.hash) for number, ban in enumerate(self.bans) if ban.words]
        found |= {(row, number, 0) for row, held in words.items() for number, hash in banned if hash in held}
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

    def _by_content(self, batch: Batch, words: dict[int, set[str]]) -> Iterator[Match]:
        for position, pieces in enumerate(RowPieces(self.layout).held_by(batch) if self._marks else ()):
            for salt, marks in self._marks.items():
                held = {salted(salt, piece) for piece in pieces}.union(words.get(position, ()))
                for number, at in (one for first in held for one in marks.get(first, ())):
                    if held.issuperset(self.bans[number].rows[at]):
                        yield position, number, at

    @cached_property
    def _sieves(self) -> dict[Sieving, dict[int, set[int]]]:
        """For each way of sieving, the lengths in tokens of the words that have each sieve."""
        found: dict[Sieving, dict[int, set[int]]] = {}
        for ban in self.bans:
            ways = [(Sieving(ban.salt, GRAM_TOKENS, True), one) for one in ban.passages]
            for way, one in [*ways, (Sieving(ban.salt, ban.words.tokens, False), ban.words)] if ban.words else ways:
                found.setdefault(way, {}).setdefault(one.sieve, set()).add(one.tokens)
        return found

    def _words_in(self, strings: list[list[str]]) -> dict[int, set[str]]:
        """For each row, the hashes of those runs of its tokens that pass a sieve."""
        found = defaultdict[int, set[str]](set)
        if not self._sieves:
            return found
        texts = list(map("\n".join, strings))
        undone = {number: text for number, written in enumerate(texts) if (text := unescaped(written)) != written}
        marked = enumerate(texts) if any(ban.words for ban in self.bans) else ()
        bare = [(number, text) for number, written in marked for text in _without_additions(written)]
        row_of = [*range(len(texts)), *undone, *(number for number, _ in bare)]
        longest = max(max(lengths) for sought in self._sieves.values() for lengths in sought.values())
        for tokens, owners, _ in chunks(parted([*texts, *undone.values(), *(text for _, text in bare)]), longest):
            for way, sought in self._sieves.items():
                for number, run in way.runs(tokens, sought):
                    found[row_of[owners[number]]].add(words_hash(way.salt, tokens.words(run)))
        return found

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
