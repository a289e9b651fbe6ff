"""NFKC and lower case, by one table look-up a character.

A cell holds a folded character and what kind it is. Only the clusters that one look-up cannot settle (a ligature,
a letter with a combining accent) go through `unicodedata`, which is many times slower.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from registry.data.scan.arrays import Array, firsts, spread

CODE = (1 << 21) - 1
SOLID, WORD, ATTACHES, UNSETTLED, KNOWN = (1 << bit for bit in range(5))
KIND_SHIFT = 24
_BETWEEN_CLUSTERS = 0x1F

# Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese, Javanese, kana, Bopomofo, Yi and Han.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\u3005-\u312f\u31a0-\u31ff\u3400-\u9fff"
    "\ua000-\ua4cf\ua980-\ua9ff\uaa60-\uaadf\uf900-\ufaff\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
_WORD = re.compile(rf"[^\W{UNSPACED}]")

# Filled as characters are met: describing all of Unicode would cost seconds in every process.
_CELLS = np.zeros(0x110000, np.uint32)


def fold(text: str) -> tuple[Array, Array]:
    """The folded text's code points, and the kind of each."""
    codes = to_codes(text)
    cells = _look_up(codes)
    kinds = (cells >> KIND_SHIFT).astype(np.uint8)
    if np.bitwise_or.reduce(kinds) & (ATTACHES | UNSETTLED):
        cells = _settle(codes, cells, kinds)
        kinds = (cells >> KIND_SHIFT).astype(np.uint8)
    return cells & CODE, kinds


def to_codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def to_text(codes: Array) -> str:
    return codes.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def _look_up(codes: Array) -> Array:
    cells: Array = _CELLS.take(codes)
    if not cells.all():
        for code in set(codes[cells == 0].tolist()):
            _CELLS[code] = _describe(chr(code))
        cells = _CELLS.take(codes)
    return cells


def _describe(char: str) -> int:
    # Lower case writes a sigma by its place in the word, so both forms count as one letter.
    folded = unicodedata.normalize("NFKC", char).lower().replace("ς", "σ")
    parts = unicodedata.normalize("NFKD", char)
    composes = parts[0] in _second_halves()
    attaches = composes or unicodedata.combining(parts[0]) > 0
    kind = (
        KNOWN
        | SOLID * (not folded.isspace())
        | WORD * bool(_WORD.match(folded))
        | ATTACHES * attaches
        | UNSETTLED * (len(folded) > 1 or composes or (attaches and parts != char))
    )
    return kind << KIND_SHIFT | ord(folded[0])


@cache
def _second_halves() -> frozenset[str]:
    """The characters that can compose with one before them. All lie in the first two planes."""
    mappings = map(str.split, filter(None, map(unicodedata.decomposition, to_text(_NO_SURROGATES))))
    seconds = {int(parts[1], 16) for parts in mappings if len(parts) == 2 and not parts[0].startswith("<")}
    hangul_vowels_and_finals = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]
    return frozenset(map(chr, [*seconds, *hangul_vowels_and_finals]))


_NO_SURROGATES = np.r_[0:0xD800, 0xE000:0x20000]


def _settle(codes: Array, cells: Array, kinds: Array) -> Array:
    """Normalises each doubtful cluster: a character with all that attach to it. No cluster affects another."""
    attaches = (kinds & ATTACHES) > 0
    doubtful = (kinds & UNSETTLED) > 0
    doubtful[1:] |= attaches[1:] & attaches[:-1]
    if not doubtful.any():
        return cells
    attaches[0] = False
    heads = np.flatnonzero(np.append(~attaches, True))
    clusters = np.searchsorted(heads, np.flatnonzero(doubtful), "right") - 1
    clusters = clusters[firsts(clusters)]
    starts, lengths = heads[clusters], heads[clusters + 1] - heads[clusters]
    old = spread(starts, lengths)
    new, new_lengths = _normalize_each(codes[old], lengths)
    gaps = starts - (np.cumsum(lengths) - lengths)
    return np.insert(np.delete(cells, old), np.repeat(gaps, new_lengths), _look_up(new))


def _normalize_each(codes: Array, lengths: Array) -> tuple[Array, Array]:
    # The separator is white space, so a space can stand for it where the text itself holds one.
    codes[codes == _BETWEEN_CLUSTERS] = ord(" ")
    joined = to_text(np.insert(codes, np.cumsum(lengths), _BETWEEN_CLUSTERS))
    folded = to_codes(unicodedata.normalize("NFKC", joined).lower())
    between = folded == _BETWEEN_CLUSTERS
    return folded[~between], np.diff(np.flatnonzero(between), prepend=-1) - 1
