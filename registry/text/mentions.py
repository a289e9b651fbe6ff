"""Each hash and number in an author's prose, with the words around it and what it counts."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from attrs import frozen

from registry.text.quantities import NUMBER, Quantity, quantity, without_hedge
from registry.text.sentences import Document, Sentence

# Words that mean rows in any corpus, and words that mean rows in some: a conversation may hold several questions.
_ROWS = r"rows?|examples|samples|(?<=-)(?:example|sample)|records|instances|entries|data ?points|items"
_MAYBE_ROWS = (
    r"documents|docs|lines(?! of)|conversations|dialog(?:ue)?s|chats|pairs|problems|questions|prompts|instructions"
    r"|tasks|texts|articles|passages|sentences|demonstrations"
)
_UNIT = rf"(?P<rows>{_ROWS}|{_MAYBE_ROWS})|(?P<bytes>bytes?|(?-i:B))|(?P<tokens>tokens?)"
_NOT_AN_ADJECTIVE = (
    r"(?:of|in|on|for|from|to|by|with|per|and|or|the|a|an|is|are|was|were|has|have|that|which|[a-z]+s)\b"
)
_UNIT_AFTER = re.compile(
    rf"(?:-|\s+(?P<adjectives>(?:(?!{_NOT_AN_ADJECTIVE})[^\W\d][\w+#/–-]*,? ){{0,4}}))(?:{_UNIT})\b", re.IGNORECASE
)
_LABEL_START = r"\W*(?:(?:the|its|total|number|num|no\.|n|of|size|in|data ?set|corpus)[ _(]+)*"
_LABEL_END = r"(?:[ _(]+(?:count|total|in total))?(?: (?:in|of) (?:(?:the|this) \w+|split))?(?: is)?\W*"
_UNIT_LABEL = re.compile(
    rf"{_LABEL_START}(?P<adjectives>(?:train|test|val|dev)[a-z]* )?(?:{_UNIT}){_LABEL_END}", re.IGNORECASE
)
_SIZE_LABEL = re.compile(rf"{_LABEL_START}(?:size|count|total|number|n|#){_LABEL_END}", re.IGNORECASE)
_OTHER_THINGS = re.compile(r"-[a-z]| (?!in total)(?:[A-Za-z-]+ )?(?!across|this)[a-z-]{3,}s\b")
_NEXT_IN_LIST = re.compile(rf"(?:[^.;:(,\d]*?|,)(?: and| plus| \+|,)(?: about| another| some)? {NUMBER}", re.IGNORECASE)
_FIGURE = re.compile(
    r"(?<!\w)(?P<hash>(?=[\da-f]*[a-f]|\d+(?:…|\.\.\.)|\d{20})[\da-f]{7,})(?:(?:…|\.\.\.)(?P<tail>[\da-f]{4,}))?(?!\w)"
    rf"|{NUMBER}",
    re.IGNORECASE,
)
# How many characters around a figure are read.
_CONTEXT = 200


@frozen(slots=False, eq=False)
class Mention:
    """One hash or number. `previous` is the end of the paragraph before its own, in the same section."""

    sentence: Sentence
    found: re.Match[str]
    line: int
    previous: str

    @cached_property
    def _text_before(self) -> str:
        """As far back as the last line, since the lines of a table in plain text run together as one sentence."""
        lines = self.sentence.raw[max(self.found.start() - _CONTEXT, 0) : self.found.start()].split("\n")
        return re.sub(r"\s+", " ", " ".join(lines[-2:]))

    @cached_property
    def before(self) -> str:
        return without_hedge(self._text_before)

    @cached_property
    def after(self) -> str:
        lines = self.sentence.raw[self.found.end() : self.found.end() + _CONTEXT].split("\n")
        return re.sub(r"\s+", " ", " ".join(lines[:2]))

    @cached_property
    def quantity(self) -> Quantity:
        return quantity(self.found, self._text_before)

    @cached_property
    def label(self) -> str:
        """What names the figure: the start of its line, as in `Rows: 12`, or the first cell of its table row."""
        row, passage = self.sentence.passage.row, self.sentence.passage
        line = re.split(r"[\n\u2028|•·]", self.sentence.raw[max(self.found.start() - _CONTEXT, 0) : self.found.start()])
        start = without_hedge(re.sub(r"\s+", " ", line[-1]))
        return start or (self.sentence.place.cells[0] if row and row[0] is not passage else "")

    @cached_property
    def column(self) -> str:
        passage, header = self.sentence.passage, self.sentence.place.header
        if not passage.row or self.is_in_header:
            return ""
        # An empty cell is no passage, and the first of a header often is empty.
        index = passage.row.index(passage) - len(passage.row) + len(header)
        return header[index] if len(passage.row) - len(header) in (0, 1) and index >= 0 else ""

    @cached_property
    def _unit_words(self) -> re.Match[str] | None:
        labels = (_UNIT_LABEL.fullmatch(label) for label in (self.label, self.column) if self.may_be_a_count)
        return _UNIT_AFTER.match(self.after) or next(filter(None, labels), None)

    @property
    def is_in_header(self) -> bool:
        """A list of facts is often a table whose first row is a fact like the others."""
        return any(group.rows and group.rows[0] is self.sentence.passage.row for group in self.sentence.passage.groups)

    @property
    def may_be_a_count(self) -> bool:
        """Whether a number with no unit could count rows: it is whole, and no other thing is named after it."""
        whole = not self.found["decimals"] or self.found["scale"]
        return bool(whole) and not _OTHER_THINGS.match(self.found.string, self.found.end())

    @property
    def is_one_of_several(self) -> bool:
        """As the first is in `20 rows of Python and 30 of C`, but not in `20 rows and 300 tokens`."""
        if not (other := _NEXT_IN_LIST.match(self.rest)):
            return False
        unit = _UNIT_AFTER.match(self.rest, other.end())
        return (
            unit.lastgroup == self.unit
            if unit
            else not _OTHER_THINGS.match(self.rest, other.end()) and not other["bytes"]
        )

    @property
    def unit(self) -> str | None:
        """`rows`, `bytes` or `tokens`."""
        return "bytes" if self.found["bytes"] else self._unit_words.lastgroup if self._unit_words else None

    @property
    def noun(self) -> str:
        """The author's own word for the unit."""
        return self._unit_words[self._unit_words.lastgroup or 0].lower() if self._unit_words else ""

    @property
    def surely_means_rows(self) -> bool:
        return bool(re.fullmatch(f"{_ROWS}|", self.noun))

    @property
    def adjectives(self) -> str:
        """The words between the number and its unit."""
        return (self._unit_words["adjectives"] or "").lower() if self._unit_words else ""

    @property
    def rest(self) -> str:
        """What follows the number and its unit."""
        found = _UNIT_AFTER.match(self.after)
        return self.after[found.end() if found else 0 :]


def names_a_size(label: str) -> bool:
    """Whether a label or a column's title is such as `Rows`, `Number of tokens` or `Size`."""
    return bool(_UNIT_LABEL.fullmatch(label) or _SIZE_LABEL.fullmatch(label))


def mentions(document: Document) -> Iterator[Mention]:
    """Those outside marked blocks."""
    previous = {
        passage: before.text[-10 * _CONTEXT :]
        for before, passage in pairwise(document.passages)
        if not (before.level or before.groups or passage.level)
    }
    for sentence in document.sentences:
        line, position = sentence.line, 0
        for found in () if sentence.place.block else _FIGURE.finditer(sentence.raw):
            line, position = line + sentence.raw.count("\n", position, found.start()), found.start()
            yield Mention(sentence, found, line, previous.get(sentence.passage, ""))
