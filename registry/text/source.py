"""A document's lines and Markdown tokens, numbered alike for every reader of it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from registry.model import limits
from registry.model.errors import RegistryError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore
    from markdown_it.token import Token

BOM = "\ufeff"


def lines_of(text: str) -> list[str]:
    """With their endings, so that joining them gives the text back."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def newline_of(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"


def front_matter_span(lines: list[str]) -> tuple[int, int] | None:
    """The indexes of the two `---` lines."""
    filled = ((index, bare) for index, line in enumerate(lines) if (bare := line.lstrip(BOM).rstrip()))
    start, first = next(filled, (0, ""))
    return next(((start, end) for end, line in filled if line == "---"), None) if first == "---" else None


def refuse_size(text: str, file: str) -> None:
    if len(text.encode("utf-8", "surrogatepass")) > limits.DOCUMENT_BYTES:
        raise RegistryError(f"is larger than the limit for a document, {limits.DOCUMENT_BYTES:,} bytes", file, 1)


def tokens_of(text: str, file: str, *, inline: bool) -> "list[Token]":
    refuse_size(text, file)
    lines = lines_of(text)
    skipped = span[1] + 1 if (span := front_matter_span(lines)) else 0
    return _parser(inline).parse("\n" * skipped + "".join(lines[skipped:]).removeprefix(BOM), {"file": file})


@cache
def _parser(inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            # A link that a site disarms is still a link, and its title is still not shown.
            return True

        def normalizeLink(self, url: str) -> str:
            return url

        def normalizeLinkText(self, link: str) -> str:
            return link

    parser = Parser("commonmark", {"strikethrough_single_tilde": True}).enable(["table", "strikethrough"])
    if not inline:
        return parser.disable("inline")
    parser.core.ruler.before("inline", "lookahead", _refuse_lookahead)
    return parser


def _refuse_lookahead(state: "StateCore") -> None:
    """From each `<!` and `<?` the parser may search to the end of the paragraph, so many of them take square time."""
    spent = 0
    for token in state.tokens:
        if token.type == "inline" and token.map:
            spent += len(token.content) * sum(map(token.content.count, ("<!", "<?")))
            if spent > limits.DOCUMENT_LOOKAHEAD:
                message = "is past the limit for comments in long paragraphs"
                raise RegistryError(message, state.env["file"], token.map[0] + 1, "Divide them with blank lines.")
