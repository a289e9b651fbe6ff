"""The text that a reader of the rendered page sees, as passages that know their place in it.

Markdown becomes HTML first, and one pass reads that: an element opened in one block may hide the next.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from html.parser import HTMLParser
from typing import TYPE_CHECKING

from attrs import Factory, define

if TYPE_CHECKING:
    from markdown_it.token import Token

# Stands where a label may end without a colon: at `<br>`, and after bold text that ends its line.
BREAK = "\u2028"


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_HIDING = _tags(
    "del s strike pre script style template head title textarea noscript noembed noframes iframe object select "
    "datalist dialog audio video canvas svg math rp xmp plaintext listing"
)
_VOID = _tags("area base br col embed hr img input link meta source track wbr")
_GROUPS = _tags("ul ol dl table blockquote details")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BREAKING = _GROUPS.union(
    _HEADINGS,
    _tags(
        "p div li dt dd tr td th caption summary hr pre section article aside header footer center figure figcaption"
    ),
)
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*(hidden|collapse)|line-through|(?<![-\w])color\s*:\s*transparent"
    r"|(?<![-\w])(opacity|font-size|(max-)?(height|width))\s*:\s*(0+\.?0*|\.0+)(?![\d.])"
)
_HIDING_CLASS = _tags("hidden hide invisible sr-only visually-hidden d-none line-through")
_PLAIN_STYLE = re.compile(
    r"\s*((text-align|vertical-align|font-weight|font-style|font-family|(padding|border)[-\w]*)\s*:.*"
    r"|(margin[-\w]*|(max-)?width)\s*:[^-]*)?",
    re.DOTALL,
)

HIDDEN, STYLED, FOLDED, QUOTED = "hidden", "its style may hide it", "it is folded away in <details>", "it is quoted"


@define(eq=False)
class PassageGroup:
    """A list, a table, a quotation or `<details>`, which spans the passages `start` to `end - 1`."""

    tag: str
    start: int
    end: int | None = None
    rows: "list[list[Passage]]" = Factory(list)


@define(eq=False)
class Passage:
    """A paragraph, a heading, a list item or a cell. `text` keeps the source's line breaks."""

    tag: str
    line: int
    groups: tuple[PassageGroup, ...]
    row: "list[Passage] | None"
    text: str = ""
    # Each link's offset in `text`, its target and its own text.
    links: list[tuple[int, str, str]] = Factory(list)
    # Why the text may not be read as a plain statement.
    veils: set[str] = Factory(set)
    # Whether any of its words are not bold, and whether a code block follows it.
    plain: bool = False
    before_code: bool = False

    @property
    def level(self) -> int | None:
        return _HEADINGS.get(self.tag)


def passages_of(tokens: "list[Token]") -> tuple[list[Passage], tuple[str, int] | None]:
    """Also gives the tag and line of the first hiding element that is never closed."""
    reader = _VisibleTextParser()
    # Never closed: like a browser, it then shows nothing of an unfinished tag or comment.
    reader.feed("".join(_aligned(tokens)) + "<hr>")
    reader.end_passage("p")
    for passage in reader.passages if reader.hiding_sheet else ():
        passage.veils.add(STYLED)
    unclosed = [(tag, line) for tag, opened in reader.opened.items() for veil, (line, _) in opened if veil == HIDDEN]
    return reader.passages, min(unclosed, key=lambda one: one[1], default=None)


def _aligned(tokens: "list[Token]") -> Iterator[str]:
    """HTML in which everything stands on the line of its source."""
    line = 0
    for token in tokens:
        gap = max(token.map[0] - line, 0) if token.map else 0
        html = "\n" * gap + "".join(_html(token.children or [token]))
        line += html.count("\n")
        yield html


def _html(tokens: "Iterable[Token]") -> Iterator[str]:
    for token in tokens:
        if token.type in ("html_block", "html_inline"):
            # html.parser would end a comment at `-- >`, and raise at `<![x`. A browser does neither.
            yield re.sub(r"--(\s+)>", r"--\1&gt;", token.content).replace("<![", "<!-[")
        elif token.type in ("text", "code_inline"):
            yield escape(token.content, quote=False).replace("\n", " ")
        elif token.type == "link_open":
            yield f'<a href="{escape(str(token.attrs["href"]))}">'
        elif token.type == "softbreak":
            yield "\n"
        elif token.type == "hardbreak":
            yield "<br>\n"
        elif token.nesting:
            yield f"<{'/' if token.nesting < 0 else ''}{token.tag}>"
        elif token.block and token.type != "inline":
            yield f"<{token.tag}>" if token.type == "hr" else "<pre></pre>"


def _veil(tag: str, attributes: dict[str, str]) -> str | None:
    style, classes = attributes.get("style", "").lower(), attributes.get("class", "").lower().split()
    marked = "hidden" in attributes or "popover" in attributes or attributes.get("aria-hidden") == "true"
    if tag in _HIDING or marked or _HIDING_STYLE.search(style) or _HIDING_CLASS.intersection(classes):
        return HIDDEN
    if (tag == "font" and attributes) or not all(map(_PLAIN_STYLE.fullmatch, style.split(";"))):
        return STYLED
    return FOLDED if tag == "details" and "open" not in attributes else QUOTED if tag == "q" else None


class _VisibleTextParser(HTMLParser):
    """An element lasts until its own end tag. Where a browser would end it sooner, this errs towards hidden."""

    DEEPEST = 32

    def __init__(self) -> None:
        super().__init__()
        self.passages: list[Passage] = []
        self.opened: dict[str, list[tuple[str | None, tuple[int, int]]]] = defaultdict(list)
        self.hiding_sheet = False
        self.veils: Counter[str | None] = Counter()
        self.groups: list[PassageGroup] = []
        self.current: Passage | None = None
        self.pieces: list[str] = []
        self.length = self.line = 0
        self.tag = "p"
        self.link: tuple[int, int, str] | None = None
        self.after_bold = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Of two attributes with one name, the first counts.
        attributes = {name: value or "" for name, value in reversed(attrs)}
        if tag not in _VOID:
            veil = _veil(tag, attributes)
            self.opened[tag].append((veil, self.getpos()))
            self.veils[veil] += 1
        if tag in _BREAKING:
            self.end_passage(tag)
        elif tag == "br":
            self.handle_data(BREAK)
        elif tag == "a":
            self.link = len(self.pieces), self.length, attributes.get("href", "")
        if tag == "pre" and self.passages:
            self.passages[-1].before_code = True
        if tag in _GROUPS:
            self.groups.append(PassageGroup(tag, len(self.passages)))
        elif tag == "tr" and self.groups:
            self.groups[-1].rows.append([])

    # A browser reads `<div hidden/>` as a start tag.
    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        if not self.opened[tag] or self._is_held_open(tag):
            return
        self.veils[self.opened[tag].pop()[0]] -= 1
        self.after_bold = tag in ("strong", "b")
        if tag in _BREAKING:
            self.end_passage("p")
        if tag in _GROUPS:
            self.groups.pop().end = len(self.passages)
        if tag == "a" and self.link and self.current:
            piece, offset, target = self.link
            if text := "".join(self.pieces[piece:]).strip():
                self.current.links.append((offset, target, text))
            self.link = None

    def _is_held_open(self, tag: str) -> bool:
        """A browser ignores an end tag that would cut through a table, or from inline text through a block."""
        veil, place = self.opened[tag][-1]
        holders = ("table",) if tag in _BREAKING else ("table", "div")
        return veil == HIDDEN and any(start > place for holder in holders for _, start in self.opened[holder][-1:])

    def handle_data(self, data: str) -> None:
        self.hiding_sheet |= bool(self.opened["style"] and _HIDING_STYLE.search(data.lower()))
        line = self.getpos()[0]
        if self.veils[HIDDEN] or not (self.current or data.strip()):
            return
        if self.current is None:
            line += data.count("\n", 0, len(data) - len(data.lstrip()))
            self.current, self.line, data = self._begin(line), line, data.lstrip()
        if data.strip():
            self.current.veils.update(veil for veil in (STYLED, FOLDED, QUOTED) if self.veils[veil])
            self.current.plain |= not (self.opened["strong"] or self.opened["b"]) and any(map(str.isalnum, data))
        # Line breaks in what was hidden still count.
        data = (BREAK if self.after_bold and data.startswith("\n") else "") + "\n" * (line - self.line) + data
        self.pieces.append(data)
        self.length, self.line, self.after_bold = self.length + len(data), self.line + data.count("\n"), False

    def _begin(self, line: int) -> Passage:
        groups = tuple(self.groups[-self.DEEPEST :])
        row = next((group.rows[-1] for group in reversed(groups) if group.rows), None)
        passage = Passage(self.tag, line, groups, row)
        if row is not None:
            row.append(passage)
        return passage

    def end_passage(self, tag: str) -> None:
        if self.current:
            self.current.text = "".join(self.pieces)
            if self.current.tag == "summary" and len(self.opened["details"]) == 1:
                self.current.veils.discard(FOLDED)
            self.passages.append(self.current)
        self.current, self.link, self.pieces, self.length, self.tag = None, None, [], 0, tag
