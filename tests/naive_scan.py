"""The scan's definitions written in the plainest way, for the fast code to agree with."""

import re
import unicodedata

from registry.analysis.overlap.folding import UNSPACED, VARIATION_SELECTORS

MARKS = "".join(char for char in map(chr, range(0x20000)) if unicodedata.category(char) in ("Mn", "Mc"))
TOKEN = re.compile(rf"(?:(?![{UNSPACED}{VARIATION_SELECTORS}])[\w{MARKS}])+|\S")


def folded(text):
    return unicodedata.normalize("NFKC", text).lower().replace("ς", "σ")


def naive_tokens(text):
    return TOKEN.findall(folded(text))


def runs(items, width):
    return {tuple(items[at : at + width]) for at in range(len(items) - width + 1)}


def shingles(text):
    return runs(" ".join(folded(text).split()), 12)


def naive_scores(rows, texts):
    """For rows that are lists of strings: (method, text, row) to every score that earns a grade."""
    scores = {}
    for row, strings in enumerate(rows):
        held = naive_tokens("\n".join(strings))
        units = [shingles(unit) for unit in [*strings, "\n".join(strings)]]
        for number, text in enumerate(texts):
            words, own = naive_tokens(text), shingles(text)
            if grams := runs(words, 13):
                if (share := len(grams & runs(held, 13)) / len(grams)) >= 0.2:
                    scores["grams", number, row] = share
            elif len(words) >= 4 and len("".join(words).encode()) >= 16 and tuple(words) in runs(held, len(words)):
                scores["whole", number, row] = 1
            if own and (jaccard := max(len(own & unit) / len(own | unit) for unit in units)) >= 0.5:
                scores["shingles", number, row] = jaccard
    return scores
