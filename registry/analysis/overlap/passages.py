"""A text with the stretches marked that a row holds too."""

import unicodedata
from itertools import pairwise

import numpy as np

from registry.analysis.overlap.arrays import Array, firsts, spread
from registry.analysis.overlap.counting import PhraseCounter
from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.folding import to_text
from registry.analysis.overlap.phrases import SoughtTexts
from registry.analysis.overlap.readings import readings, with_and_without_margins
from registry.analysis.overlap.tokens import CharacterStream, TokenChunk, TokenStream, chunks
from registry.model.records.overlap import GRAM_TOKENS, SHINGLE_CHARACTERS, Method

STRETCH_CHARACTERS = 240
STRETCHES = 9


def passage(method: Method, text: str, row: str) -> tuple[tuple[str, bool], ...]:
    """The text in stretches, each with whether the row holds it.

    Its escapes are undone if more is shared that way. White space is tidied, and long stretches are cut in the middle.
    """
    if method in ("whole", "ids"):
        return ((_shortened(" ".join(text.split())), True),)
    marked = [_marked(spelling, row, method == "shingles") for spelling in dict.fromkeys([text, unescaped(text)])]
    shown, shared = max(marked, key=lambda one: one[1].sum() / max(len(one[1]), 1))
    edges = [*np.flatnonzero(firsts(shared)).tolist(), len(shown)]
    stretches = [(_shortened(shown[begin:end]), bool(shared[begin])) for begin, end in pairwise(edges)]
    return (*stretches[:STRETCHES], *[(" …", False)] * (len(stretches) > STRETCHES))


def _marked(text: str, row: str, by_character: bool) -> tuple[str, Array]:
    """The tidied text, and a mask of its characters that lie in a phrase which the row holds."""
    [chunk] = chunks([text], overlap=None)
    shared = np.zeros(len(chunk.tokens.codes), bool)
    for reading in with_and_without_margins(chunk):
        starts, lasts = _shared_phrases(reading, row, by_character)
        shared[spread(starts, lasts + 1 - starts)] = True
    folded = CharacterStream(chunk.tokens)
    tidy = " ".join(unicodedata.normalize("NFKC", text).split())
    # Folding changes the length of very few texts. The others are shown as they were written.
    return tidy if len(tidy) == len(folded.prints) else to_text(folded.prints), shared[folded.places]


def _shared_phrases(text: TokenChunk[TokenStream], row: str, by_character: bool) -> tuple[Array, Array]:
    """The first and the last character of each of the text's phrases that the row holds in some reading."""
    width = SHINGLE_CHARACTERS if by_character else GRAM_TOKENS
    counter = PhraseCounter(SoughtTexts.of([text], characters=by_character), width, least=0)

    def phrases_in(chunk: TokenChunk[TokenStream]) -> tuple[Array, Array]:
        stream = CharacterStream(chunk.tokens) if by_character else chunk.tokens
        suggested = counter.suggest(stream, chunk.owners, chunk.cut)
        return counter.index.find(stream, suggested)[:2] if len(suggested) else (suggested, suggested)

    held = np.zeros(len(counter.index.entries), bool)
    for chunk in readings([row], width):
        held[phrases_in(chunk)[1]] = True
    at, phrases = phrases_in(text)
    at = at[held[phrases]]
    starts, lasts = (
        [CharacterStream(text.tokens).places] * 2 if by_character else (text.tokens.starts, text.tokens.lasts)
    )
    return starts[at], lasts[at + width - 1]


def _shortened(text: str) -> str:
    half = STRETCH_CHARACTERS // 2
    return text if len(text) <= STRETCH_CHARACTERS else f"{text[:half]} … {text[-half:]}"
