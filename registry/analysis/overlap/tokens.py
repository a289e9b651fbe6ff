"""Texts as streams of symbols: tokens for 13-grams, characters for shingles.

A token is a run of word characters, or one other character that is not white space. In scripts written without
spaces, each character is a token.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from attrs import frozen

from registry.analysis.overlap.arrays import Array, look_up, spread
from registry.analysis.overlap.folding import (
    BETWEEN_TEXTS,
    ENDS_LINE,
    MAY_HIDE,
    SOLID,
    WORD,
    fold,
    one_kind_of_quote,
    to_text,
)

# Large enough for the calls into numpy to cost little beside their work.
CHUNK_CHARS = 1 << 20
# The parts of a long text share this much, so that each sees the lines around a place where they meet.
SHARED_CHARS = 1 << 12
# Places where a token begins, and where nothing before can change how the rest is folded.
_CUT = re.compile(r"(?<=\s)\S|[!-/:-@\[-^{-~\u0e01-\u0e2e\u3041-\u3096\u4e00-\u9fff]")

# A token of one character is numbered by its code point, and a short ASCII word by its bytes with the top bit set.
# Other words need a vocabulary, whose numbers follow this one.
UNKNOWN_WORD = sys.maxunicode + 1
_SHORT_WORD = 8
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_SHORT_WORD + 1)], np.uint64)
NumberWords = Callable[[list[str]], Iterable[int]]
_Stream = TypeVar("_Stream", bound="SymbolStream", covariant=True)


class SymbolStream(Protocol):
    """Several texts' symbols in a row. Text `n` runs from `bounds[n]` to `bounds[n + 1]`."""

    @property
    def bounds(self) -> Array: ...

    @property
    def prints(self) -> Array:
        """A cheap 32-bit fingerprint of each symbol. Equal symbols have equal prints, and unequal ones may."""

    def symbols(self, at: Array, number_words: NumberWords) -> Array:
        """Numbers for the symbols at these places, which are equal only for equal symbols."""


@frozen(eq=False)
class TokenStream:
    """Token `n` runs from `starts[n]` to `lasts[n]`, inclusive, in `codes`: the code points of the folded texts."""

    codes: Array
    starts: Array
    lasts: Array
    prints: Array
    bounds: Array

    def picking(self, at: Array, bounds: Array) -> "TokenStream":
        """A stream of the tokens at these places, parted into texts by new bounds."""
        starts, lasts, prints = (look_up(one, at) for one in (self.starts, self.lasts, self.prints))
        return TokenStream(self.codes, starts, lasts, prints, bounds)

    def words(self, at: Array | slice = slice(None)) -> list[str]:
        starts = self.starts[at]
        lengths = self.lasts[at] - starts + 2
        spaced = look_up(self.codes, spread(starts, lengths))
        spaced[np.cumsum(lengths) - 1] = ord(" ")
        return to_text(spaced).split()

    def symbols(self, at: Array, number_words: NumberWords) -> Array:
        starts = look_up(self.starts, at)
        symbols, lengths = look_up(self.codes, starts).astype(np.uint64), look_up(self.lasts, at) + 1 - starts
        short = np.flatnonzero((lengths > 1) & (lengths <= _SHORT_WORD) & (symbols < 128))
        letters = self.codes.take(starts[short, None] + np.arange(_SHORT_WORD), mode="clip")
        packed = np.minimum(letters, 128).astype(np.uint8).view("<u8").ravel() & _FIRST_BYTES[lengths[short]]
        symbols[short] = packed | 1 << 63
        due = lengths > 1
        due[short] = packed & 0x8080808080808080 > 0
        others = np.flatnonzero(due)
        symbols[others] = np.fromiter(number_words(self.words(at[others])), np.uint64, len(others))
        return symbols


class WithExcerpts:
    """The texts of a stream, and then further ones that are made of its tokens at the `picked` places."""

    def __init__(self, tokens: TokenStream, picked: Array, lengths: Array):
        self._tokens, self._picked = tokens, picked
        self.prints: Array = np.concatenate([tokens.prints, look_up(tokens.prints, picked)])
        self.bounds: Array = np.concatenate([tokens.bounds, lengths.cumsum() + len(tokens.prints)])

    def symbols(self, at: Array, number_words: NumberWords) -> Array:
        places, in_excerpts = at.copy(), np.flatnonzero(at >= len(self._tokens.prints))
        places[in_excerpts] = self._picked[at[in_excerpts] - len(self._tokens.prints)]
        return self._tokens.symbols(places, number_words)


@frozen(eq=False)
class WrittenTokens(TokenStream):
    """All the tokens of some texts, with what else the pass over their characters showed.

    `line_bounds` are to lines what `bounds` are to texts. `may_hide` has the numbers of the texts that hold an
    invisible character, or one that can begin an escape.
    """

    first_codes: Array
    last_codes: Array
    line_bounds: Array
    may_hide: Array


def tokenize(texts: Sequence[str]) -> WrittenTokens:
    codes, kinds = fold(BETWEEN_TEXTS.join(["", *[text.replace(BETWEEN_TEXTS, " ") for text in texts], ""]))
    word = (kinds & WORD) > 0
    parted = np.concatenate([[True], ~(word[1:] & word[:-1]), [True]])
    lasts = np.flatnonzero(((kinds & SOLID) > 0) & parted[1:])
    # The ends of lines are found along with the starts of tokens, as that tells how many tokens lie before each.
    found = np.flatnonzero(((kinds & (SOLID | ENDS_LINE)) > 0) & parted[:-1])
    ends_line = (look_up(kinds, found) & ENDS_LINE) > 0
    starts, breaks = found.compress(~ends_line), np.flatnonzero(ends_line)
    line_ends, line_bounds = look_up(found, breaks), breaks - np.arange(len(breaks))
    between = np.flatnonzero(look_up(codes, line_ends) == ord(BETWEEN_TEXTS))
    may_hide = np.flatnonzero(np.bitwise_or.reduceat(kinds, line_ends[between[:-1]]) & MAY_HIDE)
    first, last = codes.take(starts), codes.take(lasts)
    # A print is of a token's length and its two ends. All quotes have the same one. Recorded bans rest on these values.
    prints = np.subtract(lasts, starts, dtype=np.uint32, casting="unsafe") * 0xC2B2AE3D
    prints += one_kind_of_quote(first) * np.uint32(0x9E3779B1)
    prints += np.subtract(last, first, dtype=np.uint32) * 0x85EBCA77
    prints ^= prints >> 15
    return WrittenTokens(codes, starts, lasts, prints, line_bounds[between], first, last, line_bounds, may_hide)


class CharacterStream:
    """The folded texts, trimmed, with one space for each stretch of white space. `places` point into `tokens.codes`."""

    def __init__(self, tokens: TokenStream):
        spaced = np.append(tokens.starts[1:] > tokens.lasts[:-1] + 1, False)[: len(tokens.starts)]
        spaced[tokens.bounds[tokens.bounds > 0] - 1] = False
        lengths = tokens.lasts - tokens.starts + 1 + spaced
        ends = np.cumsum(lengths)
        self.places = spread(tokens.starts, lengths)
        self.prints = look_up(tokens.codes, self.places).astype(np.uint32, copy=False)
        self.prints[ends[spaced] - 1] = ord(" ")
        self.bounds: Array = np.append(0, ends)[tokens.bounds]

    def symbols(self, at: Array, number_words: NumberWords) -> Array:
        return look_up(self.prints, at)


class TokenChunk(NamedTuple, Generic[_Stream]):
    """For each text in `tokens`, `owners` has the number of what it comes from, and `cut` whether it is only a part."""

    tokens: _Stream
    owners: Array
    cut: Array


def chunks(texts: Sequence[str], overlap: int | None) -> Iterator[TokenChunk[WrittenTokens]]:
    """Tokens, a bounded amount at a time.

    A long text comes in parts, unless `overlap` is None. Every run of that many tokens lies whole in one of them.
    """
    sizes, owners = np.fromiter(map(len, texts), int, len(texts)), np.arange(len(texts))
    cut = (sizes > CHUNK_CHARS) & (overlap is not None)
    if cut.any():
        parts = [list(_parts(text, overlap or 0)) if long else [text] for text, long in zip(texts, cut, strict=True)]
        texts, owners = list(chain.from_iterable(parts)), owners.repeat(list(map(len, parts)))
        sizes = np.fromiter(map(len, texts), int, len(texts))
    start, ends = 0, sizes.cumsum()
    while start < len(texts):
        end = int(ends.searchsorted(ends[start] - sizes[start] + CHUNK_CHARS)) + 1
        yield TokenChunk(tokenize(texts[start:end]), owners[start:end], cut[owners[start:end]])
        start = end


def _parts(text: str, overlap: int) -> Iterator[str]:
    start = 0
    while (following := _CUT.search(text, start + CHUNK_CHARS)) and (
        end := next(islice(_CUT.finditer(text, following.start() + SHARED_CHARS), overlap, None), None)
    ):
        yield text[start : end.start()]
        start = following.start()
    yield text[start:]
