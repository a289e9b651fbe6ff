"""Folds text to NFKC, lower case, and ASCII's quotes and dash, by one table look-up a character.

A cell holds a folded character and what kind it is. Only the clusters that one look-up cannot settle (a ligature,
a letter with a combining accent) go through `unicodedata`, which is many times slower.
"""

import re
import unicodedata
from functools import cache

import numpy as np

from registry.analysis.overlap.arrays import Array, gaps, gather_ranges, look_up, spread

# The bits of a kind. SOLID: not white space. WORD: joins its like in one token. ENDS_LINE: a line feed, or
# BETWEEN_TEXTS. MAY_HIDE: invisible, or the start of an escape. ATTACHES: may combine with the character before.
# UNSETTLED: one cell cannot hold its folded form.
SOLID, WORD, ENDS_LINE, MAY_HIDE, ATTACHES, UNSETTLED, DESCRIBED = (1 << bit for bit in range(7))
BETWEEN_TEXTS = "\x1e"
_KIND_BITS = 8
_BETWEEN_CLUSTERS = 0x1F

# Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese, Javanese, kana, Bopomofo, Yi and Han.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\u3005-\u312f\u31a0-\u31ff\u3400-\u9fff"
    "\ua000-\ua4cf\ua980-\ua9ff\uaa60-\uaadf\uf900-\ufaff\U0001aff0-\U0001b16f\U00020000-\U0003ffff"
)
VARIATION_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_ALONE = re.compile(f"[{UNSPACED}{VARIATION_SELECTORS}]")

# Soft hyphens, joiners, zero-width spaces, marks of direction, byte-order marks and tags.
INVISIBLE = (
    "\xad\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff\U000e0000-\U000e007f"
    + VARIATION_SELECTORS
)
_MAY_HIDE = re.compile(rf"[\\&{INVISIBLE}]")

SINGLE_QUOTES, DOUBLE_QUOTES, DASHES = "´ʹʻʼ‘’‚‛′‵‹›❛❜", "ʺ“”„‟″‶«»❝❞「」『』〝〞〟", "‐‒–—―⁃−⸺⸻"
_TO_ASCII = str.maketrans(
    dict.fromkeys(SINGLE_QUOTES, "'") | dict.fromkeys(DOUBLE_QUOTES, '"') | dict.fromkeys(DASHES, "-")
)

# Filled as characters are met: describing all of Unicode would cost seconds in every process.
_CELLS = np.zeros(0x110000, np.uint32)


def fold(text: str) -> tuple[Array, Array]:
    """The folded text's code points, and the kind of each. Those of ASCII are one byte wide."""
    if text.isascii():
        written = bytearray(text, "ascii")
        kinds, codes = np.frombuffer(written.translate(_ascii_kinds()), np.uint8), np.frombuffer(written, np.uint8)
        codes |= (codes - ord("A") < 26).view(np.uint8) * np.uint8(ord("a") - ord("A"))
        return codes, kinds
    codes = to_codes(text)
    cells = _cells_of(codes)
    kinds = cells.astype(np.uint8)
    if np.bitwise_or.reduce(kinds) & (ATTACHES | UNSETTLED):
        cells = _settle(codes, cells, kinds)
        kinds = cells.astype(np.uint8)
    cells >>= _KIND_BITS
    return cells, kinds


@cache
def _ascii_kinds() -> bytes:
    """For `translate`, which is quickest on a bytearray."""
    return _cells_of(np.arange(256) % 128).astype(np.uint8).tobytes()


def one_kind_of_quote(symbols: Array) -> Array:
    """The symbols, with `'` for each double quote and backtick."""
    same: Array = symbols + ((symbols == ord('"')) | (symbols == ord("`"))) * (ord("'") - symbols)
    return same


def to_codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def to_text(codes: Array) -> str:
    """numpy's own conversion takes lone surrogates at full speed. It drops NULs from the end, so a 1 guards them."""
    text: str = np.append(codes, np.uint32(1)).astype(np.uint32, copy=False).view(f"U{len(codes) + 1}").item()
    return text[:-1]


def _cells_of(codes: Array) -> Array:
    """The cells of these characters. Those that were never met are described first."""
    cells = look_up(_CELLS, codes)
    if not cells.min():
        for code in set(codes[cells == 0].tolist()):
            _CELLS[code] = _describe(chr(code))
        cells = look_up(_CELLS, codes)
    return cells


def _normalized(text: str) -> str:
    """Quotes are replaced before NFKC, which would take `´` apart, and after it, since it makes some."""
    folded = unicodedata.normalize("NFKC", text.translate(_TO_ASCII)).translate(_TO_ASCII)
    # Lower case writes a sigma by its place in the word, so both forms count as one letter.
    return folded.lower().replace("ς", "σ")


def _describe(char: str) -> int:
    folded = _normalized(char)
    parts = unicodedata.normalize("NFKD", char)
    # Only a mark or a letter without case can compose, so most texts never need the costly list.
    composes = unicodedata.category(parts[0]) in ("Mn", "Mc", "Lo") and parts[0] in _second_halves()
    attaches = composes or unicodedata.combining(parts[0]) > 0
    kind = (
        DESCRIBED
        | SOLID * (not folded.isspace())
        | WORD * _is_word(folded[0])
        | ENDS_LINE * (char in ("\n", BETWEEN_TEXTS))
        | MAY_HIDE * bool(_MAY_HIDE.match(char))
        | ATTACHES * attaches
        | UNSETTLED * (len(folded) > 1 or composes or (attaches and parts != char))
    )
    return ord(folded[0]) << _KIND_BITS | kind


def _is_word(char: str) -> bool:
    """Marks count, as Unicode says. Python's `\\w` would break a Hindi or Tamil word at every vowel."""
    return (char.isalnum() or char == "_" or unicodedata.category(char) in ("Mn", "Mc")) and not _ALONE.match(char)


@cache
def _second_halves() -> frozenset[str]:
    """The characters that can compose with one before them. All lie in the first two planes."""
    apart = np.repeat(np.r_[1:0xD800, 0xE000:0x20000], 2)
    apart[::2] = 0
    parts = to_codes(unicodedata.normalize("NFD", to_text(apart)))
    return frozenset(map(chr, set(parts[1:][(parts[:-1] > 0) & (parts[1:] > 0)].tolist())))


def _settle(codes: Array, cells: Array, kinds: Array) -> Array:
    """Normalises each doubtful cluster: a character with all that attach to it. No cluster affects another."""
    attaches = (kinds & ATTACHES) > 0
    doubtful = (kinds & UNSETTLED) > 0
    doubtful[1:] |= attaches[1:] & attaches[:-1]
    if not doubtful.any():
        return cells
    # Only the characters that attach or are unsettled, and those that they attach to, need be looked at.
    members = np.flatnonzero(doubtful | attaches | np.append(attaches[1:], False))
    attaches[0] = False
    heads = np.flatnonzero(~attaches[members])
    wanted = np.logical_or.reduceat(doubtful[members], heads)
    starts, lengths = members[heads[wanted]], gaps(heads, len(members))[wanted]
    samples, like = _distinct_clusters(codes, starts, lengths)
    new, new_lengths = _normalize_each(codes[spread(starts[samples], lengths[samples])], lengths[samples])
    new_starts = len(cells) + np.cumsum(new_lengths) - new_lengths
    # Stretches of the old cells take turns with the new clusters, which lie behind them.
    sources, sizes = np.zeros((2, 2 * len(starts) + 1), int)
    sources[1::2], sizes[1::2], sources[2::2] = new_starts[like], new_lengths[like], starts + lengths
    sizes[::2] = np.append(starts, len(cells)) - sources[::2]
    return gather_ranges(np.append(cells, _cells_of(new)), sources, sizes)


def _distinct_clusters(codes: Array, starts: Array, lengths: Array) -> tuple[Array, Array]:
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
    folded = to_codes(_normalized(joined))
    between = folded == _BETWEEN_CLUSTERS
    return folded[~between], np.diff(np.flatnonzero(between), prepend=-1) - 1
