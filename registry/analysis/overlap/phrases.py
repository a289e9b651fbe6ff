"""Finds fixed runs of symbols in a stream, exactly.

Rolling hashes and bitmaps turn away nearly every place. What is left is compared symbol by symbol, so a hash only
ever suggests.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random

import numpy as np

from registry.analysis.overlap.arrays import Array, firsts
from registry.analysis.overlap.tokens import Characters, Stream, Vocabulary, chunks

_BASE = 0x2545F491
_SCRAMBLERS = (0x9E3779B1, 0x7FEB352D)


def rolling(prints: Array, width: int) -> Array:
    """The polynomial hash of every window of this width, built by doubling."""
    hashes, reached = prints, 1
    for bit in f"{width:b}"[1:]:
        hashes = hashes[:-reached] * pow(_BASE, reached, 1 << 32) + hashes[reached:]
        reached *= 2
        if bit == "1":
            hashes = hashes[:-1] * _BASE + prints[reached:]
            reached += 1
    return hashes


class Sieve:
    """A Bloom filter: it passes every hash that it was given, and about one in a thousand others."""

    def __init__(self, hashes: Array):
        bits = min(max(len(hashes).bit_length() + 5, 16), 27)
        self.shift = 32 - bits
        self.bitmaps = []
        for scrambler in _SCRAMBLERS:
            marked = np.zeros(1 << bits, bool)
            marked[hashes * scrambler >> self.shift] = True
            self.bitmaps.append(np.packbits(marked, bitorder="little"))

    def passing(self, hashes: Array) -> Array:
        at = np.flatnonzero(self._marked(hashes, 0))
        passed: Array = at[self._marked(hashes[at], 1)]
        return passed

    def _marked(self, hashes: Array, level: int) -> Array:
        slots = hashes * _SCRAMBLERS[level] >> self.shift
        marked: Array = self.bitmaps[level].take(slots >> 3) >> (slots.astype(np.uint8) & 7) & 1
        return marked.view(bool)


class Known:
    """The texts that are looked for, as one stream with every symbol numbered."""

    def __init__(self, prints: Array, symbols: Array, bounds: Array, vocabulary: Vocabulary):
        self.prints, self.symbols, self.bounds, self.vocabulary = prints, symbols, bounds, vocabulary
        self.lengths = np.diff(bounds)

    @classmethod
    def of(cls, texts: Sequence[str], *, characters: bool = False) -> "Known":
        numbers: Vocabulary = defaultdict(count(1).__next__)
        prints, symbols, lengths = [], [], []
        for tokens, _ in chunks(texts, overlap=None):
            stream: Stream = Characters(tokens) if characters else tokens
            prints.append(stream.prints)
            lengths.append(np.diff(stream.bounds))
            symbols.append(
                stream.prints if characters else np.fromiter(map(numbers.__getitem__, tokens.words()), np.uint32)
            )
        bounds = np.cumsum(np.concatenate([[0], *lengths]))
        return cls(np.concatenate(prints), np.concatenate(symbols), bounds, dict(numbers))


class Table:
    """Phrases of one width. Equal phrases get one number: the place of one of them among the known symbols."""

    def __init__(self, symbols: Array, starts: Array, width: int):
        self.symbols, self.width = symbols, width
        self.numbers = np.empty_like(starts)
        # Two phrases that share a key would hide one another, so keys are drawn again until none do.
        for self.seed in count():
            keys = _keys(symbols, starts, width, self.seed)
            order = np.argsort(keys)
            keys.sort()
            ordered = starts[order]
            first = firsts(keys)
            self.keys, self.places = keys[first], ordered[first]
            numbers = self.places[np.cumsum(first, dtype=np.int32) - 1]
            if self._equal(symbols, ordered[~first], numbers[~first]).all():
                self.numbers[order] = numbers
                break

    def look_up(self, symbols: Array, starts: Array) -> tuple[Array, Array]:
        """Those of the starts at which a phrase stands, and its number."""
        keys = _keys(symbols, starts, self.width, self.seed)
        # A search for keys in order is several times faster.
        order, places = np.argsort(keys), np.empty_like(starts)
        places[order] = self.places.take(np.searchsorted(self.keys, keys[order]), mode="clip")
        equal = self._equal(symbols, starts, places)
        return starts[equal], places[equal]

    def _equal(self, symbols: Array, starts: Array, places: Array) -> Array:
        equal = np.ones(len(starts), bool)
        for step in range(self.width):
            equal &= symbols[step:].take(starts) == self.symbols[step:].take(places)
        return equal


def _keys(symbols: Array, starts: Array, width: int, seed: int) -> Array:
    random, keys = Random(seed), np.zeros(len(starts), np.uint64)
    for step in range(width):
        keys += symbols[step:].take(starts) * np.uint64(random.getrandbits(64))
    return keys


class Phrases:
    """The runs of `widths` symbols from `starts` in the known texts. `numbers` tells which of them are equal."""

    def __init__(self, known: Known, starts: Array, widths: Array):
        self.vocabulary = known.vocabulary
        self.numbers = np.empty_like(starts)
        self.tables: dict[int, Table] = {}
        self.sieves: dict[int, Sieve] = {}
        for width in np.flatnonzero(np.bincount(widths)).tolist():
            mine = widths == width
            self.tables[width] = Table(known.symbols, starts[mine], width)
            self.numbers[mine] = self.tables[width].numbers
            # The narrowest sieve is the only one that every place meets, so it holds the wider phrases' openings too.
            self.sieves[width] = Sieve(rolling(known.prints, width)[starts[mine] if self.sieves else starts])

    def find(self, stream: Stream) -> tuple[Array, Array]:
        """Every place in the stream at which a phrase begins, and that phrase's number."""
        suggested = list(self._suggest(stream))
        if not suggested:
            return np.empty(0, int), np.empty(0, int)
        covered, symbols = np.zeros(len(stream.prints), bool), np.zeros(len(stream.prints), np.uint32)
        for width, at in suggested:
            for step in range(width):
                covered[step:][at] = True
        symbols[covered] = stream.symbols(np.flatnonzero(covered), self.vocabulary)
        found = [self.tables[width].look_up(symbols, at) for width, at in suggested]
        return np.concatenate([at for at, _ in found]), np.concatenate([numbers for _, numbers in found])

    def _suggest(self, stream: Stream) -> Iterator[tuple[int, Array]]:
        """For each width, the places at which a phrase may begin. None is missed, and none crosses two texts."""
        if not self.tables:
            return
        narrowest = min(self.tables)
        hashes = rolling(stream.prints, narrowest)
        at = self.sieves[narrowest].passing(hashes)
        hashes, room = hashes[at], stream.bounds[np.searchsorted(stream.bounds, at, "right")] - at
        for width in range(narrowest, max(self.tables) + 1):
            fits = room >= width
            at, hashes, room = at[fits], hashes[fits], room[fits]
            if not len(at):
                return
            if width == narrowest:
                yield width, at
                continue
            hashes = hashes * _BASE + stream.prints[width - 1 :].take(at)
            if width in self.tables and len(passed := self.sieves[width].passing(hashes)):
                yield width, at[passed]
