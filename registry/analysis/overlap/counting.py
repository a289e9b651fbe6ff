"""The two searches that the methods are built from: for every window of the sought texts, and for each text whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from registry.analysis.overlap.arrays import Array, distinct_pairs, look_up, range_of
from registry.analysis.overlap.phrases import PhraseIndex, SoughtTexts, joined, rolling
from registry.analysis.overlap.postings import Postings, ScoredPairs
from registry.analysis.overlap.sieve import Sieve
from registry.analysis.overlap.tokens import SymbolStream
from registry.model.records.overlap import NEAR


class PhraseCounter:
    """Counts the phrases of one width that rows share with texts, where they make up the share `least` of a text's."""

    def __init__(self, sought: SoughtTexts, width: int, least: float):
        self.width, self.owners, self.index = width, sought.owners, PhraseIndex(sought, width)
        self.postings = Postings(self.index, least)
        self.sieve = Sieve(len(self.index.entries), self._hashes_and_needs(sought))

    def _hashes_and_needs(self, sought: SoughtTexts) -> Iterator[tuple[Array, Array]]:
        for part, starts in sought.windows(self.width):
            hashes = sought.hashes(self.width, part)
            yield look_up(hashes, starts), look_up(self.postings.needed, self.index.texts_at(starts + part.start))

    def suggest(self, stream: SymbolStream, owners: Array, cut: Array) -> Array:
        """The places at which a phrase may begin, in rows that have enough such places to reach a text that holds it.

        That spares most of the work on code, where nearly every row shares an idiom or two with some text.
        A row that was `cut` may have more places in its other parts, so all of its places are kept.
        """
        at, needs = self.sieve.passing(rolling(stream.prints, self.width))
        texts = range_of(stream.bounds, at)
        fits = np.flatnonzero(at + self.width <= stream.bounds[texts + 1])
        at, rows, needs = at[fits], owners[texts[fits]], needs[fits] * ~cut[texts[fits]]
        # Each place that goes may leave too few for others. Three rounds do nearly all that more would.
        for _ in range(3):
            enough = np.flatnonzero(np.bincount(rows)[rows] >= needs)
            at, rows, needs = at[enough], rows[enough], needs[enough]
        return at


class PhrasesFound:
    """The phrases that one batch of rows holds, gathered from its chunks."""

    def __init__(self) -> None:
        # Each part has owners, and twice the number of a phrase, plus one if the quotes differ.
        self.parts: dict[PhraseCounter, list[tuple[Array, Array]]] = defaultdict(list)

    def confirm(self, counter: PhraseCounter, stream: SymbolStream, owners: Array, suggested: Array) -> None:
        """Adds the phrases that do begin at the suggested places."""
        if len(suggested):
            at, phrases, same_quotes = counter.index.find(stream, suggested)
            self.parts[counter].append(distinct_pairs(owners[range_of(stream.bounds, at)], 2 * phrases + ~same_quotes))

    def counts(self, *, other_quotes: bool = False) -> Iterator[tuple[ScoredPairs, Array]]:
        """How many phrases the owners of rows share with the owners of texts, and how many each of those texts has.

        With `other_quotes`, any quote stands for any other, and only the rows that gain by it are counted.
        """
        for counter, parts in self.parts.items():
            rows, phrases = map(np.concatenate, zip(*parts, strict=True))
            differs = (phrases & 1) > 0
            wanted = np.isin(rows, rows[differs], kind="table") if other_quotes else ~differs
            if wanted.any():
                for pairs in counter.postings.shared(*distinct_pairs(rows[wanted], phrases[wanted] >> 1)):
                    yield pairs._replace(texts=counter.owners[pairs.texts]), counter.index.sizes[pairs.texts]

    def shares(self) -> Iterator[ScoredPairs]:
        """The share of each text's phrases that a row holds.

        Other quotes count only where they make a near copy. Less is mostly an idiom, such as a list of vowels.
        """
        for other_quotes, least in ((False, 0), (True, NEAR)):
            for (rows, texts, counts, crossed), sizes in self.counts(other_quotes=other_quotes):
                if (enough := (shares := counts / sizes) >= least).any():
                    yield ScoredPairs(rows if crossed else rows[enough], texts[enough], shares[enough], crossed)


class WholeTextSearch:
    """Looks for short texts whole. Those of each length have a counter, in which each is one phrase."""

    def __init__(self, sought: SoughtTexts):
        lengths = sought.lengths
        widths: Sequence[int] = np.flatnonzero(np.bincount(lengths)).tolist()
        self.counters = {width: PhraseCounter(sought.only(lengths == width), width, 1) for width in widths}
        # Only the sieve of the shortest openings meets every place. Longer hashes are built where it lets one pass.
        self.openings = {
            width: Sieve(len(lengths), [(sought.hashes(width)[sought.bounds[:-1][lengths >= width]], 1)])
            for width in widths[:1]
        }

    def suggest(self, stream: SymbolStream) -> Iterator[tuple[PhraseCounter, Array]]:
        """For each length, the places at which a text may begin. None is missed, and none crosses two rows."""
        if not self.counters:
            return
        narrowest = min(self.counters)
        hashes = rolling(stream.prints, narrowest)
        at, _ = self.openings[narrowest].passing(hashes)
        hashes = hashes[at]
        for width in range(narrowest, max(self.counters) + 1):
            if not len(at):
                return
            if width > narrowest:
                hashes = joined(hashes, stream.prints.take(at + (width - 1), mode="clip"), 1)
            if width in self.counters and len(passed := at[self.counters[width].sieve.passing(hashes)[0]]):
                yield self.counters[width], passed[passed + width <= stream.bounds[range_of(stream.bounds, passed) + 1]]
