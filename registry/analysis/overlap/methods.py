"""The four ways of looking. Each takes a batch of rows and yields scored pairs for every benchmark that it serves."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from registry.analysis.overlap.arrays import Array, distinct_pairs, firsts, spread
from registry.analysis.overlap.counting import PhraseCounter, PhrasesFound, WholeTextSearch
from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.folding import to_text
from registry.analysis.overlap.phrases import SoughtTexts, rolling
from registry.analysis.overlap.postings import ScoredPairs
from registry.analysis.overlap.readings import KINDS, UNESCAPED, across_margins, readings, spellings
from registry.analysis.overlap.tokens import CharacterStream, chunks
from registry.model.records.overlap import (
    GRAM_TOKENS,
    JACCARD,
    PARTIAL,
    SHINGLE_CHARACTERS,
    SHORT_BYTES,
    SHORT_TOKENS,
    Method,
)

LAST_MARKS = ".?!:。"


class BenchmarkTexts:
    """Several benchmarks' texts in one list, so that one pass over the rows serves them all."""

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        self.bounds = np.cumsum([0, *map(len, benchmarks)])
        self.texts = [text for one in benchmarks for text in one]

    def split(self, rows: Array, texts: Array, scores: Array, crossed: bool) -> Iterator[tuple[int, ScoredPairs]]:
        """Each benchmark's pairs, with its own numbers for texts. A pair that is given twice keeps its best score."""
        if crossed:
            rows, order = np.flatnonzero(np.bincount(rows)), np.lexsort((-scores, texts))
            order = order[firsts(texts[order])]
        else:
            order = np.lexsort((-scores, rows, texts))
            order = order[firsts(texts[order]) | firsts(rows[order])]
        for benchmark, (begin, end) in enumerate(pairwise(texts[order].searchsorted(self.bounds))):
            if len(own := order[begin:end]):
                own_texts = texts[own] - self.bounds[benchmark]
                yield benchmark, ScoredPairs(rows if crossed else rows[own], own_texts, scores[own], crossed)

    def count(self, mask: Array) -> list[int]:
        """How many of each benchmark's texts a mask picks."""
        return [int(part.sum()) for part in np.split(mask, self.bounds[1:-1])]


class Containment:
    """The share of a text's distinct 13-grams that a row holds. A text too short to have one is looked for whole.

    For each benchmark, `shorts` has the number of short texts, and of those that are too short to look for.
    """

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        self.benchmarks = BenchmarkTexts(benchmarks)
        texts = self.benchmarks.texts
        sought, long, whole = _readings_by_length(texts)
        self.grams = PhraseCounter(sought, GRAM_TOKENS, PARTIAL)
        # A question is often copied without its last mark, which would hide a text of one 13-gram too.
        marked = sought.ending_in(LAST_MARKS) & (sought.lengths > SHORT_TOKENS + 1)
        one_gram = marked & (sought.lengths == GRAM_TOKENS)
        self.wholes = WholeTextSearch(sought.only(whole | one_gram, without_last=marked))
        has_long, has_whole = (
            np.bincount(sought.owners[one] // KINDS, minlength=len(texts)) > 0 for one in (long, whole)
        )
        self.shorts = list(
            zip(
                self.benchmarks.count(has_whole | ~has_long), self.benchmarks.count(~has_whole & ~has_long), strict=True
            )
        )

    def blocks(self, rows: Sequence[str]) -> Iterator[tuple[Method, int, ScoredPairs]]:
        found: dict[Method, PhrasesFound] = {"grams": PhrasesFound(), "whole": PhrasesFound()}
        for chunk in spellings(rows, GRAM_TOKENS):
            tokens, owners, cut = across_margins(chunk, GRAM_TOKENS)
            found["grams"].confirm(self.grams, tokens, owners, self.grams.suggest(tokens, owners, cut))
            for counter, suggested in self.wholes.suggest(tokens):
                found["whole"].confirm(counter, tokens, owners, suggested)
        for method, phrases in found.items():
            for row_readings, text_readings, shares, crossed in phrases.shares():
                for benchmark, pairs in self.benchmarks.split(
                    row_readings // KINDS, text_readings // KINDS, shares, crossed
                ):
                    yield method, benchmark, pairs


def long_enough_to_seek(texts: Sequence[str]) -> list[str]:
    sought, long, whole = _readings_by_length(texts)
    return [texts[at] for at in np.unique(sought.owners[long | whole] // KINDS).tolist()]


def _readings_by_length(texts: Sequence[str]) -> tuple[SoughtTexts, Array, Array]:
    """The texts' readings, which of them have a 13-gram, and which others are long enough to be looked for whole."""
    sought = SoughtTexts.of(readings(texts, overlap=None))
    long = sought.lengths >= GRAM_TOKENS
    whole = ~long & (sought.lengths >= SHORT_TOKENS)
    whole[whole] = [_solid_bytes(texts, reading) >= SHORT_BYTES for reading in sought.owners[whole].tolist()]
    return sought, long, whole


def _solid_bytes(texts: Sequence[str], reading: int) -> int:
    """The bytes of a reading's text in UTF-8, white space aside."""
    text = unescaped(texts[reading // KINDS]) if reading & UNESCAPED else texts[reading // KINDS]
    return len("".join(unicodedata.normalize("NFKC", text).lower().split()).encode(errors="surrogatepass"))


class Ids:
    """An id counts where its tokens stand together. An underscore parts tokens here, as it does in most ids."""

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        self.benchmarks = BenchmarkTexts(benchmarks)
        sought = SoughtTexts.of(chunks(parted(self.benchmarks.texts), overlap=None))
        self.search = WholeTextSearch(sought.only(sought.lengths > 0))
        self.longest = int(sought.lengths.max())

    def blocks(self, rows: Sequence[str]) -> Iterator[tuple[int, ScoredPairs]]:
        plain = {number: text for number, row in enumerate(rows) if (text := unescaped(row)) != row}
        row_of, found = np.array([*range(len(rows)), *plain], int), PhrasesFound()
        for tokens, owners, _ in chunks(parted([*rows, *plain.values()]), self.longest):
            for counter, suggested in self.search.suggest(tokens):
                found.confirm(counter, tokens, row_of[owners], suggested)
        for pairs in found.shares():
            yield from self.benchmarks.split(*pairs)


def parted(texts: Iterable[str]) -> list[str]:
    return [text.replace("_", " _ ") for text in texts]


class NearDuplicateGuard:
    """The Jaccard index of 12-character shingles, against each string of a row and against all of them joined.

    Rows are read in every way. Texts are only read as written, since each further reading would cost as much memory.
    """

    def __init__(self, benchmarks: Sequence[Sequence[str]]):
        self.benchmarks = BenchmarkTexts(benchmarks)
        sought = SoughtTexts.of(chunks(self.benchmarks.texts, overlap=None), characters=True)
        self.counter = PhraseCounter(sought, SHINGLE_CHARACTERS, JACCARD)
        self.most_shingles = int(self.counter.index.sizes.max())

    def blocks(self, rows: Sequence[Sequence[str]]) -> Iterator[tuple[int, ScoredPairs]]:
        owned = [
            (number, string)
            for number, strings in enumerate(rows)
            for string in ([*strings, "\n".join(strings)] if len(strings) > 1 else strings)
        ]
        owned = [owned[one] for one in self._plausible([string for _, string in owned])]
        row_of = np.repeat(np.array([number for number, _ in owned], int), KINDS)
        found, sizes = self._measure([string for _, string in owned])
        for pairs, text_sizes in found.counts():
            # Crossed rows score alike only when they are of one size.
            for alike in _by_size(pairs.rows, sizes) if pairs.crossed else [pairs.rows]:
                scores = pairs.figures / (text_sizes + sizes[alike[0] if pairs.crossed else alike] - pairs.figures)
                if (hit := scores >= JACCARD).any():
                    hit_rows, texts = row_of[alike if pairs.crossed else alike[hit]], pairs.texts[hit]
                    yield from self.benchmarks.split(hit_rows, texts, scores[hit], pairs.crossed)

    def _plausible(self, strings: Sequence[str]) -> list[int]:
        """The strings that may be near duplicates in some reading.

        Such a reading has no more shingles of its own than it shares, and no more than the longest text has.
        Hashes can only undercount the first and overcount the second, so none is lost here.
        """
        shared, own = np.zeros((2, len(strings) * KINDS), int)
        for tokens, owners, _ in readings(strings, SHINGLE_CHARACTERS):
            stream = CharacterStream(tokens)
            windows = np.maximum(np.diff(stream.bounds) - SHINGLE_CHARACTERS + 1, 0)
            hashes = rolling(stream.prints, SHINGLE_CHARACTERS)[spread(stream.bounds[:-1], windows)]
            parts = np.repeat(np.arange(len(owners), dtype=np.uint32), windows)
            passed, _ = self.counter.sieve.passing(hashes)
            np.add.at(shared, owners, np.bincount(parts[passed], minlength=len(owners)))
            unshared, _ = distinct_pairs(np.delete(parts, passed), np.delete(hashes, passed))
            np.maximum.at(own, owners, np.bincount(unshared, minlength=len(owners)))
        possible = (shared > 0) & (own <= np.minimum(shared, self.most_shingles) * (1 / JACCARD - 1))
        plausible: list[int] = np.flatnonzero(possible.reshape(-1, KINDS).any(axis=1)).tolist()
        return plausible

    def _measure(self, strings: Sequence[str]) -> tuple[PhrasesFound, Array]:
        """The sought shingles in each reading of the strings, and how many distinct shingles it has in all."""
        found, sizes = PhrasesFound(), np.zeros(len(strings) * KINDS, int)
        # The parts of one reading follow each other, but those of another kind may come between them.
        latest = [(-1, set[str]())] * KINDS
        for tokens, owners, cut in readings(strings, SHINGLE_CHARACTERS):
            stream = CharacterStream(tokens)
            found.confirm(self.counter, stream, owners, self.counter.suggest(stream, owners, cut))
            text = to_text(stream.prints)
            for owner, (begin, end) in zip(owners.tolist(), pairwise(stream.bounds.tolist()), strict=True):
                if latest[owner % KINDS][0] != owner:
                    latest[owner % KINDS] = owner, set()
                shingles = latest[owner % KINDS][1]
                shingles.update(text[at : at + SHINGLE_CHARACTERS] for at in range(begin, end - SHINGLE_CHARACTERS + 1))
                sizes[owner] = len(shingles)
        return found, sizes


def _by_size(rows: Array, sizes: Array) -> list[Array]:
    ordered = rows[np.argsort(sizes[rows], kind="stable")]
    return np.split(ordered, np.flatnonzero(firsts(sizes[ordered]))[1:])
