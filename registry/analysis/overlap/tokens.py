"""Texts as streams of symbols: tokens for 13-grams, characters for shingles.

A token is a run of word characters, or one other character that is not white space. In scripts written without
spaces, each character is a token.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import Protocol

import numpy as np

from registry.analysis.overlap.arrays import Array, spread
from registry.analysis.overlap.folding import SOLID, WORD, fold, to_text

# Small enough for a chunk's arrays to stay in the processor's cache.
CHUNK_CHARS = 1 << 18
_BETWEEN_TEXTS = "\x1e"
# Places where a token begins, and where nothing before can change how the rest is folded.
_CUT = re.compile(r"(?<=\s)\S|[!-/:-@\[-^{-~\u0e01-\u0e2e\u3041-\u3096\u4e00-\u9fff]")

Vocabulary = dict[str, int]


class Stream(Protocol):
    """Several texts' symbols in a row. Text `n` runs from `bounds[n]` to `bounds[n + 1]`."""

    @property
    def bounds(self) -> Array: ...

    @property
    def prints(self) -> Array:
        """A cheap 32-bit print of each symbol. Equal symbols have equal prints, and unequal ones may."""

    def symbols(self, at: Array, vocabulary: Vocabulary) -> Array:
        """The exact numbers of these symbols. A word outside the vocabulary is 0."""


class Tokens:
    def __init__(self, texts: Sequence[str]):
        joined = "".join([text.replace(_BETWEEN_TEXTS, " ") + _BETWEEN_TEXTS for text in texts])
        self.codes, kinds = fold(_BETWEEN_TEXTS + joined)
        solid, word = (kinds & SOLID) > 0, (kinds & WORD) > 0
        parted = ~(word[1:] & word[:-1])
        self.starts = np.flatnonzero(solid[1:] & parted) + 1
        self.lasts = np.flatnonzero(solid[:-1] & parted)
        self.bounds = np.searchsorted(self.starts, np.flatnonzero(self.codes == ord(_BETWEEN_TEXTS)))

    @cached_property
    def lengths(self) -> Array:
        lengths: Array = self.lasts - self.starts + 1
        return lengths

    @cached_property
    def prints(self) -> Array:
        first, last = self.codes.take(self.starts), self.codes.take(self.lasts)
        mixed: Array = first * 0x9E3779B1 + last * 0x85EBCA77 + self.lengths.astype(np.uint32) * 0xC2B2AE3D
        mixed ^= mixed >> 15
        return mixed

    def words(self, at: Array | slice = slice(None)) -> list[str]:
        lengths = self.lengths[at] + 1
        spaced = self.codes.take(spread(self.starts[at], lengths))
        spaced[np.cumsum(lengths) - 1] = ord(" ")
        return to_text(spaced).split()

    def symbols(self, at: Array, vocabulary: Vocabulary) -> Array:
        return np.fromiter(map(vocabulary.get, self.words(at), repeat(0)), np.uint32, len(at))


class Characters:
    """The folded texts, trimmed, with one space for each stretch of white space."""

    def __init__(self, tokens: Tokens):
        spaced = np.append(tokens.starts[1:] > tokens.lasts[:-1] + 1, False)[: len(tokens.starts)]
        spaced[tokens.bounds[tokens.bounds > 0] - 1] = False
        lengths = tokens.lengths + spaced
        ends = np.cumsum(lengths)
        self.prints: Array = tokens.codes.take(spread(tokens.starts, lengths))
        self.prints[ends[spaced] - 1] = ord(" ")
        self.bounds: Array = np.append(0, ends)[tokens.bounds]

    def symbols(self, at: Array, vocabulary: Vocabulary) -> Array:
        return self.prints.take(at)


def chunks(texts: Sequence[str], overlap: int | None) -> Iterator[tuple[Tokens, Array]]:
    """Tokens, a bounded amount at a time, each with the numbers of the texts that its parts come from.

    A long text comes in parts, unless `overlap` is None. Every run of that many tokens lies whole in one of them.
    """
    parts: list[str] = []
    owners: list[int] = []
    size = 0
    for number, text in enumerate(texts):
        for part in (text,) if overlap is None or len(text) <= CHUNK_CHARS else _parts(text, overlap):
            parts.append(part)
            owners.append(number)
            size += len(part)
            if size >= CHUNK_CHARS:
                yield Tokens(parts), np.array(owners)
                parts, owners, size = [], [], 0
    if parts:
        yield Tokens(parts), np.array(owners)


def _parts(text: str, overlap: int) -> Iterator[str]:
    start = 0
    while len(cuts := [cut.start() for cut in islice(_CUT.finditer(text, start + CHUNK_CHARS), overlap + 1)]) > overlap:
        yield text[start : cuts[-1]]
        start = cuts[0]
    yield text[start:]
