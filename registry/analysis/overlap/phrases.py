"""An index of phrases, which are runs of a fixed number of symbols. It is exact, and takes about 9 bytes a phrase.

A hash only ever suggests a phrase. The symbols are then compared one by one.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, pairwise, repeat
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from registry.analysis.overlap.arrays import Array, GrowingArray, firsts, gaps, look_up, spread, windows_at
from registry.analysis.overlap.folding import one_kind_of_quote
from registry.analysis.overlap.tokens import UNKNOWN_WORD, CharacterStream, SymbolStream, TokenChunk, TokenStream

_BASE = 0x9E3779B97F4A7C15
# The top bits of an entry stay clear, so that a key can be raised.
_KEY_BITS = 62
# Long arrays are worked on in slices of these lengths, so that no temporary one is as large as the index.
_SLICE = 1 << 16
_COMPARED = 1 << 12


def rolling(symbols: Array, width: int) -> Array:
    """The polynomial hash of every window of this width, built by doubling. It is as wide as the symbols' type."""
    hashes, reached = symbols, 1
    for bit in f"{width:b}"[1:]:
        hashes = joined(hashes[:-reached], hashes[reached:], reached)
        reached *= 2
        if bit == "1":
            hashes = joined(hashes[:-1], symbols[reached:], 1)
            reached += 1
    return hashes


def joined(left: Array, right: Array, right_width: int) -> Array:
    """The hashes of longer windows, from those of their two halves."""
    hashes: Array = left * pow(_BASE, right_width, 1 << 8 * left.itemsize)
    hashes += right
    return hashes


@frozen(eq=False)
class SoughtTexts:
    """The texts that are looked for, as one run of symbols. Text `n` runs from `bounds[n]` to `bounds[n + 1]`.

    `owners` says what each text comes from, and `vocabulary` has the number of each word.
    """

    symbols: Array
    prints: Array
    bounds: Array
    owners: Array
    vocabulary: dict[str, int]

    @classmethod
    def of(cls, chunks: Iterable[TokenChunk[TokenStream]], *, characters: bool = False) -> "SoughtTexts":
        vocabulary: dict[str, int] = defaultdict(count(UNKNOWN_WORD + 1).__next__)
        symbols, prints, lengths, owners = GrowingArray(), GrowingArray(), [], []
        for tokens, chunk_owners, _ in chunks:
            stream: SymbolStream = CharacterStream(tokens) if characters else tokens
            symbols.extend(stream.symbols(np.arange(len(stream.prints)), partial(map, vocabulary.__getitem__)))
            if not characters:
                prints.extend(stream.prints)
            lengths.append(np.diff(stream.bounds))
            owners.append(chunk_owners)
        # A character is its own print.
        whole_prints, bounds = (symbols if characters else prints).array(), np.concatenate([[0], *lengths]).cumsum()
        return cls(symbols.array(), whole_prints, bounds, np.concatenate(owners), dict(vocabulary))

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    def ending_in(self, marks: str) -> Array:
        """A mask of the texts whose last symbol is one of these characters."""
        found = self.lengths > 0
        found[found] = np.isin(self.symbols[self.bounds[1:][found] - 1], list(map(ord, marks)))
        return found

    def only(self, texts: Array, without_last: Array | bool = False) -> "SoughtTexts":
        """Those of the texts that a mask picks, each less its last symbol where a second mask says so."""
        lengths = (self.lengths - without_last)[texts]
        at, bounds = spread(self.bounds[:-1][texts], lengths), np.append(0, lengths.cumsum())
        return evolve(self, symbols=self.symbols[at], prints=self.prints[at], bounds=bounds, owners=self.owners[texts])

    def windows(self, width: int) -> Iterator[tuple[slice, Array]]:
        """Slices of the symbols, of whole texts, each with the places in it where a phrase of this width begins."""
        counts = np.maximum(self.lengths - width + 1, 0)
        edges = [*np.flatnonzero(firsts(self.bounds[:-1] // _SLICE)).tolist(), len(counts)]
        for first, end in pairwise(edges):
            starts = self.bounds[first:end]
            yield slice(starts[0], self.bounds[end]), spread(starts - starts[0], counts[first:end])

    def hashes(self, width: int, part: slice = slice(None)) -> Array:
        """The rolling hashes of the prints, as a stream with the same symbols would have them."""
        return rolling(self.prints[part].astype(np.uint32, copy=False), width)


class Matches(NamedTuple):
    """Places in a stream, the number of a phrase that begins at each, and whether it has the same quotes there."""

    at: Array
    phrases: Array
    same_quotes: Array


class PhraseIndex:
    """Every phrase of `width` symbols in the sought texts, with the texts that hold it.

    An entry is a phrase's key, and below it the place where the phrase stands in a text. The entries are sorted, so
    those of one phrase lie together, one for each text. The position of the first is the phrase's number.
    Phrases with one hash, such as those that differ only in their quotes, have keys that follow each other.
    """

    def __init__(self, sought: SoughtTexts, width: int):
        self.symbols, self.vocabulary, self.width = sought.symbols, sought.vocabulary, width
        self.place_bits = len(sought.symbols).bit_length()
        self.key_step = 1 << self.place_bits
        # A phrase holds the last symbol of the stretch of `width` symbols in which it begins, so that tells its text.
        self.text_of_stretch = np.repeat(np.arange(len(sought.owners), dtype=np.int32), np.diff(sought.bounds // width))
        self.entries: Array = np.empty(np.maximum(sought.lengths - width + 1, 0).sum(), np.int64)
        filled = 0
        for part, starts in sought.windows(width):
            self.entries[filled : filled + len(starts)] = self._keys(self.symbols[part], starts) + starts + part.start
            filled += len(starts)
        self.entries.sort()
        self._part_phrases_that_share_a_key()
        # How many distinct phrases each text has.
        self.sizes = np.zeros(len(sought.owners), np.int64)
        self._keep_one_entry_for_each_text()
        # At a phrase's first entry, how many it has, or 0 where that must be searched for.
        self.small_counts = np.zeros(len(self.entries), np.uint8)
        # For the top bits of a key, the last phrase that has them, which mostly spares a search.
        self.shortcut_shift = _KEY_BITS - min(len(self.entries).bit_length() + 1, 22)
        self.shortcuts = np.zeros((1 << _KEY_BITS - self.shortcut_shift) + 1, np.int32)
        self._fill_shortcuts()

    def find(self, stream: SymbolStream, at: Array) -> Matches:
        """The phrases that begin at these places, of which there are some, in ascending order."""
        lengths = np.minimum(gaps(at, at[-1] + self.width), self.width)
        symbols, starts = stream.symbols(spread(at, lengths), self._number_words), lengths.cumsum() - lengths
        keys = self._keys(symbols, starts)
        due, positions, suggested = np.arange(len(at)), self._positions(keys), []
        while len(due):
            keyed = np.flatnonzero(self.entries.take(positions, mode="clip") ^ keys < self.key_step)
            due, keys, positions = due[keyed], keys[keyed], positions[keyed]
            suggested.append((due, positions))
            keys, positions = keys + self.key_step, positions + self.holder_counts(positions)
        which, phrases = map(np.concatenate, zip(*suggested, strict=True))
        ours, theirs = windows_at(symbols, starts[which], self.width), self._symbols_of(phrases)
        same = _equal_rows(ours, theirs)
        alike, others = same.copy(), np.flatnonzero(~same)
        alike[others] = _equal_rows(one_kind_of_quote(ours[others]), one_kind_of_quote(theirs[others]))
        return Matches(at[which[alike]], phrases[alike], same[alike])

    def holder_counts(self, phrases: Array) -> Array:
        """How many texts hold each of these phrases."""
        counts = look_up(self.small_counts, phrases).astype(int)
        if len(many := np.flatnonzero(counts == 0)):
            counts[many] = self._entries_with_key(phrases[many])
        return counts

    def holders(self, entries: Array | slice) -> Array:
        """The text of each of these entries."""
        return self.texts_at(self._places(entries))

    def texts_at(self, places: Array) -> Array:
        """The text of the phrase that begins at each of these places among the sought symbols."""
        return look_up(self.text_of_stretch, places // self.width)

    def _number_words(self, words: list[str]) -> Iterable[int]:
        return map(self.vocabulary.get, words, repeat(UNKNOWN_WORD))

    def _places(self, entries: Array | slice) -> Array:
        places: Array = self.entries[entries] & self.key_step - 1
        return places

    def _positions(self, keys: Array) -> Array:
        """The first entry with each key, or any entry if there is none."""
        positions = look_up(self.shortcuts, keys >> self.shortcut_shift).astype(int)
        missed = np.flatnonzero((positions > 0) & (look_up(self.entries, positions) ^ keys >= self.key_step))
        # A search for keys in order is several times faster.
        missed = missed[keys[missed].argsort()]
        positions[missed] = self.entries.searchsorted(keys[missed])
        return positions

    def _entries_with_key(self, heads: Array) -> Array:
        counts: Array = self.entries.searchsorted(self.entries[heads] | self.key_step - 1, "right") - heads
        return counts

    def _keys(self, symbols: Array, starts: Array) -> Array:
        wide = one_kind_of_quote(symbols).astype(np.uint64, copy=False)
        # A product carries only upwards, so the last letters of a short word are brought down first.
        hashes = look_up(rolling(wide ^ wide >> 32, self.width), starts) * _BASE
        keys: Array = (hashes >> 64 - _KEY_BITS).view(np.int64) & -self.key_step
        return keys

    def _symbols_of(self, entries: Array) -> Array:
        return windows_at(self.symbols, self._places(entries), self.width)

    def _differ(self, entries: Array, others: Array) -> Array:
        """A mask of the entries whose phrase is not that of the other entry."""
        differ = np.empty(len(entries), bool)
        for start in range(0, len(entries), _COMPARED):
            part = slice(start, start + _COMPARED)
            differ[part] = ~_equal_rows(self._symbols_of(entries[part]), self._symbols_of(others[part]))
        return differ

    def _repeating_a_key(self) -> Iterator[Array]:
        """The positions of the entries that have the key of the one before them, a slice at a time."""
        for start in range(0, len(self.entries), _SLICE):
            entries = self.entries[start : start + _SLICE + 1]
            yield np.flatnonzero(entries[1:] ^ entries[:-1] < self.key_step) + start + 1

    def _part_phrases_that_share_a_key(self) -> None:
        """One of the phrases with a key keeps it, and the others move to the keys after it, where `find` looks next."""
        doubtful = [self.entries[at[self._differ(at, at - 1)]] for at in self._repeating_a_key()]
        while doubtful:
            keys = np.sort(np.concatenate(doubtful) & -self.key_step)
            heads = self.entries.searchsorted(keys[firsts(keys)])
            movers, doubtful = spread(heads, self._entries_with_key(heads)), []
            while len(movers):
                first = np.flatnonzero(firsts(self.entries[movers] >> self.place_bits))
                movers = movers[self._differ(movers, np.repeat(movers[first], gaps(first, len(movers))))]
                self.entries[movers] += self.key_step
                # The key that they move to may be taken.
                doubtful += [self.entries[movers]] if len(movers) else []
            # Nearly all are in order, which is what this kind of sort is quick at.
            self.entries.sort(kind="stable")

    def _keep_one_entry_for_each_text(self) -> None:
        wanted = np.ones(len(self.entries), bool)
        for at in self._repeating_a_key():
            wanted[at] = self.holders(at) != self.holders(at - 1)
        filled = 0
        for start in range(0, len(wanted), _SLICE):
            kept = self.entries[start : start + _SLICE][wanted[start : start + _SLICE]]
            self.entries[filled : filled + len(kept)] = kept
            np.add.at(self.sizes, self.holders(slice(filled, filled + len(kept))), 1)
            filled += len(kept)
        self.entries = self.entries[:filled]

    def _fill_shortcuts(self) -> None:
        for start in range(0, len(self.entries), _SLICE):
            entries = self.entries[start : start + _SLICE + 1]
            heads = np.flatnonzero(entries[1:] ^ entries[:-1] >= self.key_step) + start + 1
            self.shortcuts[self.entries[heads] >> self.shortcut_shift] = heads
            counts = heads[1:] - heads[:-1]
            self.small_counts[heads[:-1]] = counts * (counts < 256)


def _equal_rows(left: Array, right: Array) -> Array:
    equal = np.ones(len(left), bool)
    equal[np.flatnonzero(left != right) // left.shape[1]] = False
    return equal
