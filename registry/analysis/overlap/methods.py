"""The four ways of looking. Each takes a batch of rows and yields scored blocks for every benchmark that it serves."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from registry.analysis.overlap.arrays import Array, distinct_pairs, firsts, spread
from registry.analysis.overlap.folding import to_text
from registry.analysis.overlap.phrases import Known, Phrases, rolling
from registry.analysis.overlap.postings import Block, Postings
from registry.analysis.overlap.tokens import Characters, Stream, chunks
from registry.model.records.overlap import (
    GRAM_TOKENS,
    JACCARD,
    PARTIAL,
    SHINGLE_CHARACTERS,
    SHORT_BYTES,
    SHORT_TOKENS,
    Method,
)

Found = tuple[Array, Array]


class Search:
    """Phrases from several benchmarks' texts, found in one pass. `sizes` says how many texts each benchmark has."""

    def __init__(self, known: Known, sizes: Sequence[int], texts: Array, starts: Array, widths: Array, least: float):
        self.phrases = Phrases(known, starts, widths)
        self.postings = []
        for size, first in zip(sizes, np.cumsum([0, *sizes]), strict=False):
            mine = slice(*np.searchsorted(texts, [first, first + size]))
            self.postings.append(
                Postings(
                    self.phrases.numbers[mine],
                    texts[mine] - first,
                    phrase_count=len(known.symbols),
                    text_count=size,
                    least=least,
                )
            )

    @classmethod
    def of_windows(cls, known: Known, sizes: Sequence[int], width: int, least: float) -> "Search":
        windows = np.maximum(known.lengths - width + 1, 0)
        texts = np.repeat(np.arange(len(windows), dtype=np.int32), windows)
        starts = spread(known.bounds[:-1], windows).astype(np.int32)
        return cls(known, sizes, texts, starts, np.broadcast_to(width, len(texts)), least)

    @classmethod
    def of_wholes(cls, known: Known, sizes: Sequence[int], wanted: Array) -> "Search":
        texts = np.flatnonzero(wanted)
        return cls(known, sizes, texts, known.bounds[texts], known.lengths[texts], 1)

    def find(self, stream: Stream, owners: Array) -> Found:
        """The distinct pairs of an owner and a phrase in its part of the stream."""
        at, numbers = self.phrases.find(stream)
        return distinct_pairs(owners[np.searchsorted(stream.bounds, at, "right") - 1], numbers)

    def shared(self, found: Iterable[Found]) -> Iterator[tuple[int, Block]]:
        rows, phrases = _distinct(found)
        for benchmark, postings in enumerate(self.postings):
            for block in postings.shared(rows, phrases):
                yield benchmark, block

    def contained(self, found: Iterable[Found]) -> Iterator[tuple[int, Block]]:
        for benchmark, block in self.shared(found):
            yield benchmark, block._replace(figures=block.figures / self.postings[benchmark].sizes[block.texts])


def _distinct(found: Iterable[Found]) -> Found:
    sides = [np.concatenate(side) for side in zip((np.empty(0, int), np.empty(0, int)), *found, strict=True)]
    return distinct_pairs(*sides)


class Containment:
    """The share of a text's distinct 13-grams that a row holds. A text too short to have one is looked for whole."""

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        texts, sizes = [text for one in benchmarks for text in one], [len(one) for one in benchmarks]
        known = Known.of(texts)
        short = known.lengths < GRAM_TOKENS
        sought = short & (known.lengths >= SHORT_TOKENS)
        word_bytes = np.array([0, *(len(word.encode(errors="surrogatepass")) for word in known.vocabulary)])
        sought[sought] = _sums(word_bytes, known, np.flatnonzero(sought)) >= SHORT_BYTES
        self.grams = Search.of_windows(known, sizes, GRAM_TOKENS, PARTIAL)
        self.wholes = Search.of_wholes(known, sizes, sought)
        edges = np.cumsum(sizes)[:-1]
        both = zip(np.split(short, edges), np.split(short & ~sought, edges), strict=True)
        self.shorts = [(int(counted.sum()), int(left_out.sum())) for counted, left_out in both]

    def blocks(self, rows: Sequence[str]) -> Iterator[tuple[Method, int, Block]]:
        searches: dict[Method, Search] = {"grams": self.grams, "whole": self.wholes}
        found = [{method: one.find(*chunk) for method, one in searches.items()} for chunk in chunks(rows, GRAM_TOKENS)]
        for method, search in searches.items():
            for benchmark, block in search.contained(one[method] for one in found):
                yield method, benchmark, block


def _sums(word_bytes: Array, known: Known, texts: Array) -> Array:
    lengths = known.lengths[texts]
    running = np.cumsum(word_bytes[known.symbols[spread(known.bounds[texts], lengths)]])
    sums: Array = np.diff(running[np.cumsum(lengths) - 1], prepend=0)
    return sums


class Ids:
    """An id counts where its tokens stand together. An underscore parts tokens here, as it does in most ids."""

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        known = Known.of([self.parted(id) for one in benchmarks for id in one])
        self.search = Search.of_wholes(known, [len(one) for one in benchmarks], known.lengths > 0)
        self.longest = int(known.lengths.max())

    @staticmethod
    def parted(text: str) -> str:
        return text.replace("_", " _ ")

    def blocks(self, rows: Sequence[str]) -> Iterator[tuple[int, Block]]:
        parted = [self.parted(row) for row in rows]
        return self.search.contained(self.search.find(*chunk) for chunk in chunks(parted, self.longest))


class Shingles:
    """The Jaccard index of 12-character shingles, against each string of a row and against all of them joined."""

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        known = Known.of([text for one in benchmarks for text in one], characters=True)
        self.search = Search.of_windows(known, [len(one) for one in benchmarks], SHINGLE_CHARACTERS, JACCARD)
        self.most = max(int(postings.sizes.max()) for postings in self.search.postings)

    def blocks(self, rows: Sequence[Sequence[str]]) -> Iterator[tuple[int, Block]]:
        owned = [
            (number, unit)
            for number, strings in enumerate(rows)
            for unit in ([*strings, "\n".join(strings)] if len(strings) > 1 else strings)
        ]
        owned = [owned[one] for one in self._plausible([unit for _, unit in owned])]
        row_of = np.array([number for number, _ in owned], int)
        found, sizes = self._measure([unit for _, unit in owned])
        for benchmark, block in self.search.shared(found):
            for units, texts, shared, crossed in _by_size(block, sizes):
                theirs = sizes[units[0] if crossed else units]
                scores = shared / (self.search.postings[benchmark].sizes[texts] + theirs - shared)
                if (hit := scores >= JACCARD).any():
                    hit_rows = np.unique(row_of[units]) if crossed else row_of[units[hit]]
                    yield benchmark, Block(hit_rows, texts[hit], scores[hit], crossed)

    def _plausible(self, units: Sequence[str]) -> list[int]:
        """A near duplicate has no more shingles of its own than it shares, and no more than the longest text has.

        Hashes can only overcount the first and undercount the second, so none is lost here.
        """
        shared, own = np.zeros(len(units), int), np.zeros(len(units), int)
        sieve = self.search.phrases.sieves.get(SHINGLE_CHARACTERS)
        if sieve is None:
            return []
        for tokens, owners in chunks(units, SHINGLE_CHARACTERS):
            stream = Characters(tokens)
            windows = np.maximum(np.diff(stream.bounds) - SHINGLE_CHARACTERS + 1, 0)
            hashes = rolling(stream.prints, SHINGLE_CHARACTERS)[spread(stream.bounds[:-1], windows)]
            parts = np.repeat(np.arange(len(owners), dtype=np.uint32), windows)
            passed = sieve.passing(hashes)
            np.add.at(shared, owners, np.bincount(parts[passed], minlength=len(owners)))
            strangers, _ = distinct_pairs(np.delete(parts, passed), np.delete(hashes, passed))
            np.maximum.at(own, owners, np.bincount(strangers, minlength=len(owners)))
        spare = 1 / JACCARD - 1
        plausible: list[int] = np.flatnonzero((shared > 0) & (own <= np.minimum(shared, self.most) * spare)).tolist()
        return plausible

    def _measure(self, units: Sequence[str]) -> tuple[list[Found], Array]:
        """The known shingles in each unit, and how many distinct shingles it has in all."""
        found, sizes = [], np.zeros(len(units), int)
        current, shingles = -1, set[str]()
        for tokens, owners in chunks(units, SHINGLE_CHARACTERS):
            stream = Characters(tokens)
            found.append(self.search.find(stream, owners))
            text = to_text(stream.prints)
            for owner, (begin, end) in zip(owners.tolist(), pairwise(stream.bounds.tolist()), strict=True):
                if owner != current:
                    current, shingles = owner, set()
                shingles.update(text[at : at + SHINGLE_CHARACTERS] for at in range(begin, end - SHINGLE_CHARACTERS + 1))
                sizes[owner] = len(shingles)
        return found, sizes


def _by_size(block: Block, sizes: Array) -> Iterator[Block]:
    """Crossed rows score alike only when they are of one size."""
    if not block.crossed:
        yield block
        return
    units = block.rows[np.argsort(sizes[block.rows], kind="stable")]
    for alike in np.split(units, np.flatnonzero(firsts(sizes[units]))[1:]):
        yield block._replace(rows=alike)
