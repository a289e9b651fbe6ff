"""Scores shortlisted passages with a model.

A pair's score rests on the passage and the benchmark alone. So rewordings of one text cannot hide each other, and a few
rows can be judged without their corpus.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from registry.analysis.overlap.arrays import Array
from registry.analysis.overlap.tokens import tokenize
from registry.analysis.paraphrases.model import Embedder
from registry.analysis.paraphrases.shortlist import KEPT, Shortlist, Shortlists, best_first, index_of, listed
from registry.analysis.paraphrases.words import BenchmarkTerms, sentences, stems_of, token_pairs
from registry.model.configs import Layout
from registry.model.records.overlap import GRAM_TOKENS
from registry.model.rows import Row
from registry.rows.text import RowText

# The weights of the score's parts, in the order of `Judge._parts`.
WEIGHTS = np.array([0.75, 0.25, -0.15, -0.3])
# A passage is near many texts of a narrow benchmark. Its crowding is its mean cosine with the next nearest ones.
NEIGHBOURS, LEAST_CROWDING, MOST_CROWDING = 9, 0.35, 0.7
# A text's passages are judged, best first, until so many have failed. Short ones cost less, and look alike more often.
FEWEST_FAILURES, MOST_FAILURES, FAILED_TOKENS = 4, 16, 256
# If the closest sentences miss the threshold by less than this, their whole passage is tried too.
NARROW_MISS = 0.1
_PAIRS_AT_ONCE = 1024


class ScoredPassage(NamedTuple):
    """`excerpt` is the part of the listed `passage` that got the score."""

    text: int
    passage: str
    excerpt: str
    score: float


class Judged(NamedTuple):
    """`cut_off` counts the texts whose list was full, and ended while it still gave matches."""

    matches: list[ScoredPassage]
    cut_off: int


class Judge:
    def __init__(self, packed: bytes, model: Embedder, threshold: float) -> None:
        self.packed, self.model, self.threshold, self.index = packed, model, threshold, index_of(packed)

    @cached_property
    def _vectors(self) -> Array:
        return self.model.vectors(self.index.texts)

    @cached_property
    def _pairs(self) -> BenchmarkTerms:
        return BenchmarkTerms(token_pairs(self.index.texts))

    def judged(self, shortlists: Shortlists) -> Judged:
        """Each match lets one more passage fail, so the model follows a text for as long as it finds rewordings.

        A sentence that recurs in many passages fails only once.
        """
        waiting = {text: self._likeliest_first(text, passages) for text, passages in sorted(shortlists.items())}
        failures_left = {
            text: min(max(FAILED_TOKENS // self.index.lengths[text], FEWEST_FAILURES), MOST_FAILURES)
            for text in waiting
        }
        matches: list[ScoredPassage] = []
        failed: set[tuple[int, str]] = set()
        while due := [(text, one) for text, left in failures_left.items() for one in waiting[text][:left]]:
            for text, left in failures_left.items():
                del waiting[text][:left]
            for match in self._scored(due):
                if match.score >= self.threshold:
                    matches.append(match)
                    failures_left[match.text] += 1
                elif (match.text, match.excerpt) not in failed:
                    failed.add((match.text, match.excerpt))
                    failures_left[match.text] -= 1
        still_giving = [text for text, left in failures_left.items() if left > MOST_FAILURES]
        cut_off = sum(len(shortlists[text]) >= KEPT for text in still_giving)
        return Judged([one for one in matches if not self._is_copy(one)], cut_off)

    def _likeliest_first(self, text: int, passages: Shortlist) -> list[str]:
        """Token pairs tell a rewording from a passage on the same topic, but cost too much for a whole corpus."""
        ranked = best_first(passages)
        pairs = dict(zip(ranked, token_pairs(ranked), strict=True))
        return sorted(ranked, key=lambda one: -passages[one][0] - self._pairs.share(text, pairs[one]))

    def rows_with_match(self, rows: Sequence[Row], layouts: Iterable[Layout]) -> set[int]:
        """Every passage of these few rows is judged, so this finds all that a search of any corpus would."""
        values = [row.value for row in rows]
        found = listed(self.packed, [text for layout in layouts for text in RowText(layout).everything(values)])
        scored = self._scored([(text, one) for text, passages in found.items() for one in passages])
        matches = [one for one in scored if one.score >= self.threshold]
        return {at % len(rows) for one in matches for at in found[one.text][one.passage][1]}

    def _is_copy(self, match: ScoredPassage) -> bool:
        """A copy is an exact hit, which the scan reports as that."""
        text, passage = (tokenize([one]).words() for one in (self.index.texts[match.text], match.passage))
        return len(text) >= GRAM_TOKENS and f" {' '.join(text)} " in f" {' '.join(passage)} "

    def _scored(self, pairs: Sequence[tuple[int, str]]) -> Iterator[ScoredPassage]:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            some = pairs[start : start + _PAIRS_AT_ONCE]
            closest = self._with_scores([ScoredPassage(text, one, self._closest(text, one), 0) for text, one in some])
            again = {
                at: one._replace(excerpt=one.passage.strip())
                for at, one in enumerate(closest)
                if 0 < self.threshold - one.score < NARROW_MISS and one.excerpt != one.passage.strip()
            }
            for at, whole in zip(again, self._with_scores(list(again.values())), strict=True):
                closest[at] = max(closest[at], whole, key=lambda one: one.score)
            yield from closest

    def _closest(self, text: int, passage: str) -> str:
        """The run of sentences that holds most of the text's stems, and few others."""
        vocabulary, parts = self.index.vocabulary, sentences(passage)
        stems, sought = [set(one) - {""} for one in stems_of(parts)], vocabulary.terms[text]
        whole, best = vocabulary.weight(sought), (0.0, 0, len(parts))
        for start in (at for at, one in enumerate(stems) if one & sought):
            seen: set[str] = set()
            shared = held = 0
            for end in range(start, len(parts)):
                new = stems[end] - seen
                seen |= new
                shared, held = shared + vocabulary.weight(new & sought), held + vocabulary.weight(new)
                if (fit := shared / (4 * whole + held)) > best[0]:
                    best = fit, start, end + 1
        return "".join(parts[best[1] : best[2]]).strip()

    def _with_scores(self, matches: Sequence[ScoredPassage]) -> list[ScoredPassage]:
        excerpts = list(dict.fromkeys(one.excerpt for one in matches))
        vectors = dict(zip(excerpts, self.model.vectors(excerpts), strict=True))
        scores = [WEIGHTS @ self._parts(one.text, one.excerpt, vectors[one.excerpt]) for one in matches]
        return [one._replace(score=round(float(score), 3)) for one, score in zip(matches, scores, strict=True)]

    def _parts(self, text: int, excerpt: str, vector: Array) -> list[float]:
        """The cosine, the share of the text's token pairs held, the share of its numbers lost, and crowding."""
        cosines, stems = np.einsum("ij,j->i", self._vectors, vector), stems_of([excerpt])[0]
        nearest = np.sort(np.append(np.delete(cosines, text), np.zeros(NEIGHBOURS)))[-NEIGHBOURS:]
        numbers = {one for one in self.index.vocabulary.terms[text] if one.isdigit()}
        return [
            cosines[text],
            self._pairs.share(text, token_pairs([excerpt])[0]),
            len(numbers.difference(stems)) / (len(numbers) + 1),
            min(max(nearest.mean(), LEAST_CROWDING), MOST_CROWDING) - LEAST_CROWDING,
        ]
