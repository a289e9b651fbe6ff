"""A row's shingles: the 64-bit hash of each run of five words in its training text.

A word is what stands between white space, after NFKC and lower case. In scripts written without spaces, each character
is a word. A row of fewer than five words is one shingle, and a row with no values has none.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from registry.analysis.overlap.arrays import Array
from registry.analysis.overlap.folding import SOLID, UNSPACED, fold, to_text
from registry.model.configs import Layout
from registry.rows.content import values_in
from registry.rows.text import RowText

WORDS = 5
# Small enough for the arrays of this much text to stay in the processor's cache.
CHUNK_CHARS = 1 << 16
_PART = re.compile(rf".{{0,{CHUNK_CHARS}}}\s|.{{1,{CHUNK_CHARS}}}", re.DOTALL)
_BASE = 0x9E3779B97F4A7C15


class Shingles(NamedTuple):
    """Several rows' shingles, one row after another, and how many each row has. A row may repeat one."""

    hashes: Array
    counts: Array

    @property
    def starts(self) -> Array:
        starts: Array = np.cumsum(self.counts) - self.counts
        return starts


def mixed(numbers: Array) -> Array:
    """Scrambles 64-bit numbers in place. No two become equal."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        numbers ^= numbers >> np.uint64(32)
        numbers *= np.uint64(factor)
    numbers ^= numbers >> np.uint64(32)
    return numbers


def shingles_of(rows: Sequence[Any], layout: Layout) -> Shingles:
    training = RowText(layout).training_part
    words, counts = _words([_joined(values_in(training(row), [])) for row in rows])
    padding = np.where(counts > 0, np.maximum(WORDS - counts, 0), 0)
    words = np.insert(words, np.repeat(np.cumsum(counts), padding), 0) if padding.any() else words
    counts += padding
    hashes = words.copy()
    for step in range(1, WORDS):
        hashes *= np.uint64(_BASE)
        hashes[:-step] += words[step:]
    # The runs that begin in a row's last four words reach into the next row.
    whole = np.ones(len(words), bool)
    whole[np.cumsum(counts)[counts > 0, None] - np.arange(1, WORDS)] = False
    return Shingles(mixed(hashes[whole]), np.maximum(counts - (WORDS - 1), 0))


def _joined(values: list[Any]) -> str:
    """Bytes that are not text, such as an image, are one word."""
    try:
        return " ".join(values)
    except TypeError:
        return " ".join(xxh3_128_hexdigest(value) if type(value) is bytes else value for value in values)


def _words(texts: Sequence[str]) -> tuple[Array, Array]:
    """The hash of each word, and the number of words in each text."""
    hashes, counts = [np.empty(0, np.uint64)], np.zeros(len(texts), np.intp)
    for parts, owners in _chunks(texts):
        # Folding changes lengths, so a character that is white space marks where each part ends.
        codes, kinds = fold("\x1e".join(["", *(part.replace("\x1e", " ") for part in parts), ""]))
        starts, ends = _word_bounds(codes, (kinds & SOLID) > 0)
        # A word's hash is a polynomial of its characters: a difference of two running sums, moved back to place zero.
        powers, inverses = _powers(max(len(codes), 2 * CHUNK_CHARS).bit_length())
        sums = np.multiply(codes, powers[: len(codes)])
        np.cumsum(sums, out=sums)
        hashes.append(mixed((sums.take(ends) - sums.take(starts)) * inverses.take(starts)))
        np.add.at(counts, owners, np.diff(np.searchsorted(starts, np.flatnonzero(codes == 0x1E))))
    return np.concatenate(hashes), counts


def _word_bounds(codes: Array, solid: Array) -> tuple[Array, Array]:
    """The place before each word's first character, and that of its last. The text begins and ends with white space."""
    if codes.max() < ord(UNSPACED[0]):
        edges = np.flatnonzero(solid[1:] != solid[:-1])
        return edges[::2], edges[1::2]
    joins = solid & ~_unspaced().take(codes, mode="clip")
    parted = ~(joins[1:] & joins[:-1])
    return np.flatnonzero(solid[1:] & parted), np.flatnonzero(solid[:-1] & parted)


def _chunks(texts: Sequence[str]) -> Iterator[tuple[list[str], list[int]]]:
    """A bounded amount of text at a time, with the number of the text that each part is from."""
    parts: list[str] = []
    owners: list[int] = []
    size = 0
    for number, text in enumerate(texts):
        for part in (text,) if len(text) <= CHUNK_CHARS else _PART.findall(text):
            parts.append(part)
            owners.append(number)
            size += len(part)
            if size >= CHUNK_CHARS:
                yield parts, owners
                parts, owners, size = [], [], 0
    if parts:
        yield parts, owners


@lru_cache(maxsize=2)
def _powers(bits: int) -> list[Array]:
    """The first `2 ** bits` powers of the base, and of its inverse, modulo `2 ** 64`."""
    return [np.cumprod(np.full(1 << bits, base, np.uint64)) for base in (_BASE, pow(_BASE, -1, 1 << 64))]


@cache
def _unspaced() -> Array:
    """Whether each code point is in a script without spaces. The last cell stands for all that lie beyond it."""
    table = np.zeros(ord(UNSPACED[-1]) + 2, bool)
    for run in re.finditer(f"[{UNSPACED}]+", to_text(np.arange(len(table)))):
        table[run.start() : run.end()] = True
    return table
