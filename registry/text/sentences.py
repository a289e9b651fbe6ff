"""A Markdown document as visible sentences, each with the text that frames it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from attrs import field, frozen

from registry.model.errors import RegistryError
from registry.text.blocks import blocks_among
from registry.text.source import tokens_of
from registry.text.visible import QUOTED, Passage, passages_of
from registry.text.wording import key, split, topics

_MOST_CELLS = 64
_LEAST_WORDS_IN_A_CELL = 4


@frozen
class Setting:
    """What a reader takes in before, or beside, a passage."""

    # How many headings come before it.
    section: int
    headings: tuple[str, ...]
    lead_ins: tuple[str, ...]
    # The cells of its table row and of the table's first row.
    cells: tuple[str, ...]
    header: tuple[str, ...]
    # The marked block that holds it.
    block: str | None


@frozen
class Sentence:
    """A visible sentence, a heading or a table cell.

    `raw` is `text` with its line breaks. A link is its target and its text. `veils` are the reasons why a reader may
    not take it for a plain statement, such as that it is quoted.
    """

    text: str
    file: str
    line: int
    raw: str = field(repr=False)
    # Where it begins in its passage's text.
    offset: int = field(repr=False)
    links: tuple[tuple[str, str], ...] = field(repr=False)
    veils: frozenset[str] = field(repr=False)
    place: Setting = field(repr=False, eq=False)
    passage: Passage = field(repr=False, eq=False)

    @property
    def is_prose(self) -> bool:
        """Whether it reads as a sentence, unlike a heading, a bare number or most table cells."""
        if self.passage.level or not any(map(str.isalpha, self.text)):
            return False
        return not self.passage.row or (not self.place.block and len(self.text.split()) >= _LEAST_WORDS_IN_A_CELL)


@frozen
class Heading:
    title: str
    level: int
    line: int


@frozen(eq=False, slots=False)
class Document:
    """What a reader sees of one file. `unclosed` is the tag and line of an element that hides everything after it."""

    file: str
    sentences: tuple[Sentence, ...]
    headings: tuple[Heading, ...]
    passages: tuple[Passage, ...]
    unclosed: tuple[str, int] | None

    @cached_property
    def stream(self) -> tuple[str, list[int]]:
        """Every sentence's key with a stop after it, and where each begins, with the end as the last."""
        keys = [f"{key(sentence.text)}. " for sentence in self.sentences]
        return "".join(keys), [0, *accumulate(map(len, keys))]

    @cached_property
    def by_topic(self) -> dict[str, list[int]]:
        """The indexes of the sentences that hold each word stem, so that no search need read them all."""
        found: dict[str, list[int]] = {}
        for index, sentence in enumerate(self.sentences):
            for topic in topics(sentence.text):
                found.setdefault(topic, []).append(index)
        return found

    @cached_property
    def link_texts(self) -> dict[str, list[str]]:
        """The texts of the links to each target, by the target's key."""
        found: dict[str, list[str]] = {}
        for target, text in (link for sentence in self.sentences for link in sentence.links):
            found.setdefault(key(target), []).append(text)
        return found

    def rarest_first(self, stems: Iterable[str]) -> list[list[int]]:
        """For each word stem, the indexes of the sentences that hold it."""
        return sorted((self.by_topic.get(stem, []) for stem in sorted(stems)), key=len)


def parse(text: str, file: str) -> Document:
    tokens = tokens_of(text, file, inline=True)
    passages, unclosed = passages_of(tokens)
    try:
        blocks = blocks_among(text, tokens, file).values()
    except RegistryError:
        # Broken markers mark nothing, so all of the text is read as the author's.
        blocks = {}.values()
    marked = {line: block.id for block in blocks for line in range(block.line, block.end)}
    placed = zip(passages, _places(passages, marked), strict=True)
    sentences = tuple(sentence for passage, place in placed for sentence in _sentences(passage, place, file))
    return Document(file, sentences, tuple(_headings(passages)), tuple(passages), unclosed)


def _flat(text: str) -> str:
    return " ".join(text.split())


def _headings(passages: list[Passage]) -> Iterator[Heading]:
    return (Heading(_flat(one.text), one.level, one.line) for one in passages if one.level)


def _places(passages: list[Passage], marked: dict[int, str]) -> Iterator[Setting]:
    texts = {passage: _flat(passage.text) for passage in passages}
    section = 0
    headings: dict[int, tuple[str, ...]] = {}
    standing: tuple[str, ...] = ()
    for index, passage in enumerate(passages):
        before = passages[index - 1] if index else None
        if level := passage.level:
            section, standing = section + 1, ()
            headings = {above: titles for above, titles in headings.items() if above < level}
            # A heading or a lead-in with nothing under it speaks of what follows.
            if before and not before.before_code and ((before.level or 0) >= level or texts[before].endswith(":")):
                headings[level] = (texts[before],)
        lead_ins = [*standing, *(text for one in _lead_ins(passages, index) for text in _closing(texts[one]))]
        table = next((group for group in reversed(passage.groups) if group.rows), None)
        cells = tuple(texts[one] for one in (passage.row or [])[:_MOST_CELLS] if one is not passage)
        header = tuple(texts[one] for one in (table.rows[0] if table else [])[:_MOST_CELLS] if one is not passage)
        above = tuple(title for titles in headings.values() for title in titles)
        yield Setting(section, above, tuple(lead_ins), cells, header, marked.get(passage.line))
        if level:
            headings[level] = (*headings.get(level, ()), texts[passage])
        elif not (passage.groups or passage.before_code) and _stands_as_heading(passage, texts[passage]):
            standing = (*standing[-1:], *_closing(texts[passage]))


def _stands_as_heading(passage: Passage, text: str) -> bool:
    return text.endswith(":") or (len(text) < 80 and (not passage.plain or text[-1:].isalnum()))


def _closing(text: str) -> list[str]:
    return [sentence for _, sentence in split(text[-400:])][-1:]


def _lead_ins(passages: list[Passage], index: int) -> Iterator[Passage]:
    """What stands just before each list, table or quotation that holds the passage, and its caption or term."""
    for group in passages[index].groups:
        if group.start and not passages[group.start - 1].level:
            yield passages[group.start - 1]
        if group.start < index and passages[group.start].tag in ("summary", "caption"):
            yield passages[group.start]
    for before in passages[max(index - 1, 0) : index]:
        if before.tag == "dt" or (before.text.rstrip().endswith(":") and not before.before_code):
            yield before


def _sentences(passage: Passage, place: Setting, file: str) -> Iterator[Sentence]:
    line, position, straight, curly = passage.line, 0, 0, 0
    offsets = [offset for offset, _, _ in passage.links]
    for start, raw in split(passage.text):
        passed, position = passage.text[position:start], start
        line += passed.count("\n")
        straight += passed.count('"')
        curly += sum(map(passed.count, "“«")) - sum(map(passed.count, "”»"))
        inside = passage.links[bisect_right(offsets, start - 1) : bisect_right(offsets, start + len(raw) - 1)]
        veils = frozenset(passage.veils | ({QUOTED} if straight % 2 or curly > 0 else set()))
        yield Sentence(_flat(raw), file, line, raw, start, tuple(link[1:] for link in inside), veils, place, passage)
