"""Marked blocks: the parts of a document that the registry writes."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from attrs import frozen

from registry.model.errors import RegistryError
from registry.text.source import BOM, lines_of, newline_of, tokens_of

if TYPE_CHECKING:
    from markdown_it.token import Token

_ATTEMPT = re.compile(rf"{BOM}?[ \t]*<!--\s*registry:")
_MARKER = re.compile(r"(begin|end) ((?:(?!-->).)+)-->\s*")
_FIGURE = re.compile(r"\b[0-9a-f]{7,}\b|\d[\d,.]*")
_MEND = "Each block needs one `<!-- registry:begin ID -->` and one `<!-- registry:end ID -->`, on lines of their own."


@frozen
class MarkedBlock:
    """The text between two markers, which stand on the lines `line` and `end`. `id` is `SECTION KIND=NAME`."""

    id: str
    body: str
    line: int
    end: int

    @property
    def section(self) -> str:
        return self.id.partition(" ")[0]

    @property
    def owner(self) -> str:
        """The corpus or run that the block describes, as `KIND=NAME`."""
        return self.id.partition(" ")[2]


def read_blocks(text: str, file: str) -> dict[str, MarkedBlock]:
    return blocks_among(text, tokens_of(text, file, inline=False), file) if "registry:" in text else {}


def blocks_among(text: str, tokens: "list[Token]", file: str) -> dict[str, MarkedBlock]:
    lines = lines_of(text)
    blocks: dict[str, MarkedBlock] = {}
    inside, start = None, 0
    for line, kind, id in _markers(lines, tokens, file):
        if kind == "end" and id == inside:
            blocks[id], inside = MarkedBlock(id, _plain("".join(lines[start : line - 1])), start, line), None
        elif inside is not None:
            raise RegistryError(f"`{id}` {kind}s inside the block `{inside}` of line {start}", file, line, _MEND)
        elif kind == "end":
            raise RegistryError(f"the block `{id}` ends without having begun", file, line, _MEND)
        elif id in blocks:
            raise RegistryError(f"the block `{id}` is repeated from line {blocks[id].line}", file, line, _MEND)
        else:
            inside, start = id, line
    if inside is not None:
        raise RegistryError(f"the block `{inside}` never ends", file, start, _MEND)
    return blocks


def write_blocks(text: str, blocks: Mapping[str, str], file: str) -> str:
    """Refreshes the blocks that are present and appends the others. Every other byte stays."""
    present, newline, lines = read_blocks(text, file), newline_of(text), lines_of(text)
    bodies = {id: _plain(body) for id, body in blocks.items()}
    for block in reversed(present.values()):
        if bodies.get(block.id, block.body) != block.body:
            lines[block.line : block.end - 1] = [_padded(bodies[block.id]).replace("\n", newline)]
    written = "".join(lines)
    if absent := [id for id in bodies if id not in present]:
        written = _after_blank_line(written, newline)
        _refuse_open_end(written, file)
        marked = (f"<!-- registry:begin {id} -->\n{_padded(bodies[id])}<!-- registry:end {id} -->\n" for id in absent)
        written += "\n".join(marked).replace("\n", newline)
    found = {id: block.body for id, block in read_blocks(written, file).items()}
    if unread := [id for id, body in bodies.items() if found.get(id) != body]:
        raise RegistryError(f"the block `{unread[0]}` would not read back as it was written", file)
    return written


def hand_over_blocks(text: str, written: Mapping[str, str], owner: str, heirs: Collection[str], file: str) -> str:
    """Takes out the blocks of `owner`. Where one of the ids in `heirs` is absent, it takes the place of its section.

    `written` holds the bodies that the registry would write for `owner`. Lines that an author added to one stay behind.
    """
    present, newline, lines = read_blocks(text, file), newline_of(text), lines_of(text)
    for block in (one for one in reversed(present.values()) if one.owner == owner):
        absent = [id for id in heirs if id.partition(" ")[0] == block.section and id not in present]
        markers = [f"<!-- registry:begin {id} -->\n<!-- registry:end {id} -->\n" for id in absent]
        added = _added_lines(block.body, written.get(block.id, ""))
        left = "\n".join([*markers, *(["".join(f"{line}\n" for line in added)] if added else [])])
        # The blank line after a block goes with it.
        end = block.end + (not left and lines[block.end : block.end + 1] == [newline])
        lines[block.line - 1 : end] = [BOM * lines[block.line - 1].startswith(BOM) + left.replace("\n", newline)]
    return "".join(lines)


def lost_lines(old: str, new: str, generated: Iterable[str], file: str) -> list[str]:
    """Lines of the old text's blocks that the new text lacks, and that an author may have typed.

    Those are left out that differ from a line of the new text, or of the `generated` bodies, only in their figures.
    """
    known = {_FIGURE.sub("", line) for text in (new, *generated) for line in _plain(text).splitlines()}
    lines = (line for block in read_blocks(old, file).values() for line in block.body.splitlines())
    return [line for line in lines if line.strip() and not line.startswith("|") and _FIGURE.sub("", line) not in known]


def _added_lines(body: str, written: str) -> list[str]:
    """Nothing, if the body also lacks lines: it is then out of date, and its other lines are old ones of ours."""
    lines, ours = body.splitlines(), set(written.splitlines()) - {""}
    if not ours or not ours.issubset(lines):
        return []
    return [line for line in lines if line.strip() and line not in ours and not line.startswith("|")]


def _markers(lines: list[str], tokens: "list[Token]", file: str) -> Iterator[tuple[int, str, str]]:
    for token in tokens:
        for index in range(*token.map) if token.type == "html_block" and token.map else ():
            if attempt := _ATTEMPT.match(lines[index]):
                if not (marker := _MARKER.fullmatch(lines[index], attempt.end())):
                    raise RegistryError("this marker cannot be read", file, index + 1, _MEND)
                yield index + 1, marker[1], marker[2].strip()


def _plain(body: str) -> str:
    return re.sub(r"\r\n?", "\n", body).strip()


def _padded(body: str) -> str:
    return f"\n{body}\n\n" if body else ""


def _after_blank_line(text: str, newline: str) -> str:
    if not text.removeprefix(BOM):
        return text
    ended = text if text.endswith(("\n", "\r")) else text + newline
    return ended + newline if lines_of(ended)[-1].strip() else ended


def _refuse_open_end(text: str, file: str) -> None:
    last = tokens_of(f"{text}<!-- -->", file, inline=False)[-1]
    if last.map and last.map[0] < len(lines_of(text.removeprefix(BOM))):
        what = "code fence" if last.type == "fence" else "comment or HTML element"
        raise RegistryError(
            f"this {what} is never closed, and would hide new blocks", file, last.map[0] + 1, "Close it."
        )
