"""NFKC and lower case, by one table look-up a character.

A cell holds a folded character and what kind it is. Only the clusters that one look-up cannot settle (a ligature,
a letter with a combining accent) go through `unicodedata`, which is many times slower.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from registry.analysis.overlap.arrays import Array, firsts, spread

CODE = (1 << 21) - 1
SOLID, WORD, ATTACHES, UNSETTLED, KNOWN = (1 << bit for bit in range(5))
KIND_SHIFT = 24
_BETWEEN_CLUSTERS = 0x1F

# Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese, Javanese, kana, Bopomofo, Yi and Han.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\u3005-\u312f\u31a0-\u31ff\u3400-\u9fff"
    "\ua000-\ua4cf\ua980-\ua9ff\uaa60-\uaadf\uf900-\ufaff\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
VARIATION_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ALONE = re.compile(f"[{UNSPACED}{VARIATION_SELECTORS}]")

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
        | WORD * _is_word(folded[0])
        | ATTACHES * attaches
        | UNSETTLED * (len(folded) > 1 or composes or (attaches and parts != char))
    )
    return kind << KIND_SHIFT | ord(folded[0])


def _is_word(char: str) -> bool:
    """Marks count, as Unicode says. Python's `\\w` would break a Hindi or Tamil word at every vowel."""
    return (char.isalnum() or char == "_" or unicodedata.category(char) in ("Mn", "Mc")) and not _ALONE.match(char)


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
    # A character's cluster is its place, less the characters up to there that attach.
    clusters = np.flatnonzero(doubtful)
    clusters -= np.cumsum(attaches, dtype=np.int32).take(clusters)
    clusters = clusters[firsts(clusters)]
    starts, lengths = heads[clusters], heads[clusters + 1] - heads[clusters]
    samples, like = _samples(codes, starts, lengths)
    new, new_lengths = _normalize_each(codes[spread(starts[samples], lengths[samples])], lengths[samples])
    new_starts = len(cells) + np.cumsum(new_lengths) - new_lengths
    # Stretches of the old cells take turns with the new clusters, which lie behind them.
    sources, sizes = np.zeros((2, 2 * len(starts) + 1), int)
    sources[1::2], sizes[1::2], sources[2::2] = new_starts[like], new_lengths[like], starts + lengths
    sizes[::2] = np.append(starts, len(cells)) - sources[::2]
    return np.append(cells, _look_up(new)).take(spread(sources, sizes))


def _samples(codes: Array, starts: Array, lengths: Array) -> tuple[Array, Array]:
    """One cluster of each spelling, and for every cluster which of those it is. Three characters fit in a key."""
    keys = np.zeros(len(starts), np.int64)
    for step in range(3):
        keys = keys << 21 | codes.take(starts + step, mode="clip") * (lengths > step)
    keys[lengths > 3] = ~starts[lengths > 3]
    distinct, like = np.unique(keys, return_inverse=True)
    samples = np.empty(len(distinct), int)
    samples[like] = np.arange(len(keys))
    return samples, like


def _normalize_each(codes: Array, lengths: Array) -> tuple[Array, Array]:
    # The separator is white space, so a space can stand for it where the text itself holds one.
    codes[codes == _BETWEEN_CLUSTERS] = ord(" ")
    joined = to_text(np.insert(codes, np.cumsum(lengths), _BETWEEN_CLUSTERS))
    folded = to_codes(unicodedata.normalize("NFKC", joined).lower())
    between = folded == _BETWEEN_CLUSTERS
    return folded[~between], np.diff(np.flatnonzero(between), prepend=-1) - 1
