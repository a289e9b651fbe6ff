"""Users' text, made safe to write into Markdown or to a terminal."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(
    r"""
      (?P<url> https?://[^\s<>|\\`“”]* [^\s<>|\\`“”.,;:!?)\]'"*] )
    | [\\`*~|$\[]
    | (?<![^\W_])_ | _(?![^\W_])
    | <(?=[^\s])
    | &(?=\#?\w+;)
    | (?<!\S)\#(?=\#*$)
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(?=>|\#+(?: |$)|[-+](?: |$)|[-=: ]+$)|^\d+(?=[.)](?: |$))")
_SAFE_URL = re.compile(r"(?:[^\W_]|[-./:?=%#+@,]|(?<=[^\W_])_(?=[^\W_])|&(?!#?\w+(?:;|$)))*")


def terminal(text: str) -> str:
    """Control characters, bidirectional overrides and lone surrogates become escapes. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """As `terminal`, with newlines and tabs escaped too, so that the text cannot start a line of its own."""
    return terminal(text).replace("\n", "\\n").replace("\t", "\\t")


def markdown(text: str) -> str:
    """One line that reads as `text` in a paragraph, a heading, a list item or a table cell."""
    escaped = _MARKUP.sub(_escape, terminal(" ".join(text.split())))
    return _BLOCK_START.sub(lambda found: f"{found[0]}\\", escaped, count=1)


def _escape(found: re.Match[str]) -> str:
    if not found["url"]:
        return f"\\{found[0]}"
    # A backslash would become part of a bare URL, and an autolink needs none.
    bare = _SAFE_URL.fullmatch(found[0]) and not _MARKUP.match(found.string, found.end())
    return found[0] if bare else f"<{found[0]}>"
