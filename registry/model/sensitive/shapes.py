"""Values that give themselves away by how they are written, such as a token or an IBAN."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

# Text often holds JSON, code or Markdown, which may in turn be escaped any number of times.
_ESCAPE = re.compile(r'\\\\*+(?:u00([2-7][0-9a-fA-F])|([nrt])|(["/_]))?')
# Stored JSON in which this occurs may hold a shape without its hint. No hint has `"`, `&`, `'`, `<` or `>`.
HIDING_ESCAPE = r"\\u00(?:2[013-589a-fA-F]|3[0-9abdfABDF]|[4-7][0-9a-fA-F])|\\_"


class Shape(NamedTuple):
    """`pattern` finds a candidate, and `holds` says whether it is a real one.

    `hint` is a pattern for Hyperscan. It must occur in every text that has the shape, also when that is stored as JSON.
    """

    kind: str
    hint: str
    pattern: str
    holds: Callable[[re.Match[str]], bool]

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        search, at = re.compile(self.pattern, re.ASCII).search, 0
        while found := search(text, at):
            real = self.holds(found)
            at = found.end() if real else found.start() + 1
            if real:
                yield found


def unescaped(text: str) -> str:
    """The text with its backslash escapes undone. An escaped line break becomes a tab, so lines keep their numbers."""

    def plain(found: re.Match[str]) -> str:
        return chr(int(found[1], 16)) if found[1] else "\t" if found[2] else found[3] or found[0]

    return _ESCAPE.sub(plain, text) if "\\" in text else text


def before(found: re.Match[str], characters: int) -> str:
    return found.string[max(0, found.start() - characters) : found.start()]


def value_span(found: re.Match[str]) -> tuple[int, int]:
    """What must not be shown. A token's prefix may stay, and an email address is matched only from its `@`."""
    name = re.search(r"[\w.%+'-]*\Z", before(found, 100)) if found[0].startswith("@") else None
    return found.start("body" if "body" in found.re.groupindex else 0) - len(name[0] if name else ""), found.end()
