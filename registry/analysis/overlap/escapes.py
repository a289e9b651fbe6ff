"""Undoes the escapes of JSON, Python and HTML, and removes invisible characters.

Nothing tells how often a piece of text was escaped. So any number of backslashes counts as one, and a text that
itself holds `\\n` comes out the same as its escaped copy does.
"""

import html
import re
from functools import lru_cache
from html.entities import html5

from registry.analysis.overlap.folding import INVISIBLE

# One escape can hold another, as `\u0026lt;` does. The bound keeps the work linear.
MOST_LAYERS = 5

_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")
# Each pattern opens with one literal backslash, which `re` can search for quickly.
_CODES = re.compile(
    r"""\\ (?<!\\\\) \\*+
    (?: u[0-9a-fA-F]{4} (?:\\++u[0-9a-fA-F]{4})*
      | x[0-9a-fA-F]{2} (?:\\++x[0-9a-fA-F]{2})*
      | U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4} )""",
    re.VERBOSE,
)
_MAY_BE_CODE = re.compile(r"\\[xuU]")
_ENCODINGS = {"u": "utf-16-be", "x": "utf-8", "U": "utf-32-be"}
_BACKSLASH = re.compile(r"\\([nrtf]?)")
_WHITE_SPACE = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "": ""}
# The first class is the quicker to search for.
_INVISIBLE = re.compile(rf"[^\0-\xac](?<=[{INVISIBLE}])")


def unescaped(text: str) -> str:
    for _ in range(MOST_LAYERS):
        before = text
        if not text.isascii():
            text = _INVISIBLE.sub("", text)
        if "&" in text:
            text = _ENTITY.sub(_entity, text)
        if "\\" in text and _MAY_BE_CODE.search(text):
            text = _CODES.sub(lambda found: _characters(found[0]), text)
        if text == before:
            break
    pieces = _BACKSLASH.split(text)
    pieces[1::2] = map(_WHITE_SPACE.__getitem__, pieces[1::2])
    return "".join(pieces)


def _entity(found: re.Match[str]) -> str:
    """A name is looked up whole, as `html.unescape` would take `&not` out of `&nothing;`."""
    entity = f"&{found[1]}"
    return html.unescape(entity) if found[1][0] == "#" else html5.get(found[1], entity)


@lru_cache(maxsize=4096)
def _characters(codes: str) -> str:
    """A run of `\\x` escapes is UTF-8 if it can be, as in the repr of bytes. Otherwise each is one character."""
    letters = codes.replace("\\", "")
    units = bytes.fromhex(letters.replace(letters[0], ""))
    try:
        return units.decode(_ENCODINGS[letters[0]], "surrogatepass")
    except UnicodeDecodeError:
        return units.decode("latin-1")
