"""A text with the stretches marked that a row holds too."""

import unicodedata
from itertools import pairwise

import numpy as np

from registry.analysis.overlap.arrays import firsts, spread
from registry.analysis.overlap.folding import to_text
from registry.analysis.overlap.methods import Search
from registry.analysis.overlap.phrases import Known
from registry.analysis.overlap.tokens import Characters, Tokens, chunks
from registry.model.records.overlap import GRAM_TOKENS, SHINGLE_CHARACTERS, Method

STRETCH_CHARACTERS = 240
STRETCHES = 9


def passage(method: Method, text: str, row: str) -> tuple[tuple[str, bool], ...]:
    """White space is tidied, and long stretches are cut in the middle."""
    if method in ("whole", "ids"):
        return ((_shortened(" ".join(text.split())), True),)
    by_character = method == "shingles"
    width = SHINGLE_CHARACTERS if by_character else GRAM_TOKENS
    search = Search.of_windows(Known.of([text], characters=by_character), [1], width, 1)
    held = np.zeros(len(search.phrases.numbers), bool)
    for tokens, _ in chunks([row], width):
        held[search.phrases.find(Characters(tokens) if by_character else tokens)[1]] = True
    starts = np.flatnonzero(held[search.phrases.numbers])
    lengths = np.full(len(starts), width)
    tidy = " ".join(unicodedata.normalize("NFKC", text).split())
    tokens = Tokens([tidy])
    folded = to_text(Characters(tokens).prints)
    if not by_character:
        offset = tokens.starts[0]
        starts, lengths = tokens.starts[starts] - offset, tokens.lasts[starts + width - 1] + 1 - tokens.starts[starts]
    shared = np.zeros(len(folded), bool)
    shared[spread(starts, lengths)] = True
    # Lower case changes the length of very few texts. The others are shown as they were written.
    shown = tidy if len(tidy) == len(folded) else folded
    edges = [*np.flatnonzero(firsts(shared)).tolist(), len(shown)]
    stretches = [(_shortened(shown[begin:end]), bool(shared[begin])) for begin, end in pairwise(edges)]
    return (*stretches[:STRETCHES], *[(" …", False)] * (len(stretches) > STRETCHES))


def _shortened(text: str) -> str:
    half = STRETCH_CHARACTERS // 2
    return text if len(text) <= STRETCH_CHARACTERS else f"{text[:half]} … {text[-half:]}"
