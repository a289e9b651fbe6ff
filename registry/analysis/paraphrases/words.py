"""Texts as sentences and as the stems of their words, and how much each stem tells of a benchmark's texts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, repeat

from registry.analysis.overlap.arrays import Array
from registry.analysis.overlap.tokens import tokenize

SENTENCE_CHARACTERS = 400
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。", "？", "！")
_CLAUSE = re.compile(r".{1,160}(?:\s|\Z)|.{1,160}", re.DOTALL)
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ing|es|ed|ly|(?<!s)s|e|y)$")
_STEM_LETTERS = 6
# A benchmark of a few texts cannot show which words are common.
_COMMON = """
a about after all also an and any are as at be because been before being between both but by can could did do does each
for from had has have he her here him his how i if in into is it its many may me more most much my no not of on or other
our out s she should so some such t than that the their them then there these they this those to up us was we were what
when where which while who whom whose why will with would you your
"""
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPECIAL = dict.fromkeys(_COMMON.split(), "") | {word: str(value) for value, word in enumerate(_NUMBERS.split())}


def sentences(text: str) -> list[str]:
    """Joined, they are the text. A line's end ends one too, and one that runs on comes in parts."""
    text = text.replace("\0", " ")
    for end in _SENTENCE_ENDS:
        text = text.replace(end, end + "\0")
    found = text.split("\0")
    if max(map(len, found)) <= SENTENCE_CHARACTERS:
        return found
    return [part for one in found for part in (_CLAUSE.findall(one) if len(one) > SENTENCE_CHARACTERS else [one])]


@lru_cache(maxsize=1 << 17)
def _stem(token: str) -> str:
    if token in _SPECIAL or token.isdigit():
        return _SPECIAL.get(token, token)
    return _ENDING.sub("", token)[:_STEM_LETTERS] if token[0].isalnum() else ""


def stem_stream(texts: Sequence[str]) -> tuple[list[str], Array]:
    """A stem for each token, which is empty for marks and common words, and the bounds between the texts."""
    tokens = tokenize([text.replace("_", " ") for text in texts])
    return list(map(_stem, tokens.words())), tokens.bounds


def stems_of(texts: Sequence[str]) -> list[list[str]]:
    stems, bounds = stem_stream(texts)
    return [stems[start:end] for start, end in pairwise(bounds.tolist())]


def token_pairs(texts: Sequence[str]) -> list[set[str]]:
    """Each two tokens that stand together. With their marks and common words, they show how a text is built."""
    tokens = tokenize(texts)
    words = tokens.words()
    return [set(map(" ".join, pairwise(words[start:end]))) for start, end in pairwise(tokens.bounds.tolist())]


class BenchmarkTerms:
    """The terms of each text of a benchmark. A term weighs more the fewer texts have it, whatever a corpus holds.

    Weights are whole numbers, so that their sums are the same in any order.
    """

    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        self.terms = [frozenset(filter(None, one)) for one in texts]
        self.texts_with = Counter(term for one in set(self.terms) for term in one)
        self._weights = {term: self._weight(number) for term, number in self.texts_with.items()}
        self._unseen = self._weight(1)

    def _weight(self, texts_with: int) -> int:
        return round(100 * math.log(1 + max(len(self.terms), 100) / texts_with))

    def weight(self, terms: Iterable[str]) -> int:
        return sum(map(self._weights.get, terms, repeat(self._unseen)))

    def share(self, text: int, held: Iterable[str]) -> float:
        """How much of that text's terms are among those held, by weight."""
        return self.weight(self.terms[text].intersection(held)) / max(self.weight(self.terms[text]), 1)
