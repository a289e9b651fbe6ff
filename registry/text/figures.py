"""Hashes and totals in prose that seem stale or mistyped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from registry.text.sentences import Document, Sentence

_UNITS = {
    "rows": r"rows?|examples|samples|records|documents|instances|entries|lines|conversations|pairs|problems",
    "bytes": r"bytes?|(?-i:B)",
    "tokens": r"tokens?",
}
_UNIT = "|".join(f"(?P<{measure}>{words})" for measure, words in _UNITS.items())
_UNIT_AFTER = re.compile(rf"[\s-]+(?:(?:training|total|unique)\s+)?(?:{_UNIT})\b", re.IGNORECASE)
_UNIT_LABEL = re.compile(rf"\W*(?:(?:total|number of|num)[ _])?(?:{_UNIT})(?: count)?\s*[:=]?\s*", re.IGNORECASE)
_FIGURE = re.compile(
    r"(?<!\w)(?P<hash>(?=[\da-f]*[a-f]|\d+(?:…|\.\.\.)|\d{20})[\da-f]{7,})(?:(?:…|\.\.\.)(?P<tail>[\da-f]{4,}))?(?!\w)"
    r"|(?<![\w.#])(?<!\w[-,])(?P<number>\d{1,3}(?:[,_\u00a0\u2009\u202f]\d{3}){1,6}|\d{1,19})(?![\w%]|[-.,]\d)",
    re.IGNORECASE,
)
_SELF = r"(?:this|the|our) (?:released? )?(?:data ?set|corpus|release|version|mix)|this file"
_HAS = r"(?:,[^,]*,)? (?:has|holds|contains|comprises|consists of|totals|is)(?: (?:a total of|exactly))? $"
_ITS_HASH = r"(?:['’]s| has(?: the)?)? (?:sha-?256|hash|checksum)(?: is|:)? $"
_PART = re.compile(r"\S* \w+ (?:from|that|which|with|whose|per|each|in (?!total|all)|of|for|more|fewer|less)\b")
_ELSEWHERE = re.compile(r"\b(?:parent|previous(?:ly)?|earlier|predecessor|former(?:ly)?|upstream|(?:up|down) from)\b")
_CONTEXT = 200


@frozen
class Figures:
    """`hashes[0]` is the identity, or empty if unknown. `numbers` are other counts that are known to be right."""

    name: str
    hashes: tuple[str, ...]
    rows: int | None
    bytes: int | None
    tokens: int | None
    numbers: tuple[int, ...] = ()

    @property
    def totals(self) -> dict[str, int]:
        return {measure: total for measure in _UNITS if (total := getattr(self, measure)) is not None}


@frozen
class Doubt:
    message: str
    line: int


@frozen
class _Mention:
    sentence: Sentence
    found: re.Match[str]
    line: int
    # The end of the paragraph before its own, in the same section.
    previous: str

    @property
    def before(self) -> str:
        """As far back as the last line, since the lines of a table in plain text run together as one sentence."""
        lines = self.sentence.raw[max(self.found.start() - _CONTEXT, 0) : self.found.start()].split("\n")
        return re.sub(r"\s+", " ", " ".join(lines[-2:]))

    @property
    def after(self) -> str:
        lines = self.sentence.raw[self.found.end() : self.found.end() + _CONTEXT].split("\n")
        return re.sub(r"\s+", " ", " ".join(lines[:2]))

    @property
    def label(self) -> str:
        """What names the figure in `Rows: 12`, or in a table of two columns."""
        cells = self.sentence.place.cells
        return self.before or (cells[0] if len(cells) == 1 else "")

    @property
    def unit(self) -> str | None:
        found = _UNIT_AFTER.match(self.after) or _UNIT_LABEL.fullmatch(self.label) or _UNIT_LABEL.fullmatch(self.column)
        return found.lastgroup if found else None

    @property
    def column(self) -> str:
        passage, header = self.sentence.passage, self.sentence.place.header
        return header[passage.row.index(passage)] if passage.row and len(passage.row) == len(header) else ""

    def credits(self, owners: Sequence[Figures], subject: Figures) -> bool:
        """Whether the text says that the figure is another's: beside it, or in a heading that is about that one."""
        place = self.sentence.place
        beside = " ".join([self.before, self.after, *place.cells, *place.header, *place.lead_ins[-1:]]).casefold()
        if _ELSEWHERE.search(beside) or any(_is_named(owner, beside) for owner in owners):
            return True
        # A figure that the last paragraph gave to another is still that one's.
        if self.found[0] in self.previous and any(_is_named(owner, self.previous) for owner in owners):
            return True
        heading = next((one for one in reversed(place.headings) if any(_is_named(o, one) for o in owners)), None)
        # A title that was copied from the last card names the last version.
        return heading is not None and not _is_named(subject, heading) and heading != place.headings[0]

    def is_claimed(self, subject: Figures, verb: str) -> bool:
        """Whether the sentence says outright that the figure is the subject's."""
        own = rf"(?:^|[,;:] )(?:{_SELF}|{re.escape(subject.name)}){verb}"
        return bool(re.search(own, self.before, re.IGNORECASE))


def examined(document: Document) -> int:
    return sum(1 for _ in _mentions(document))


def doubts(document: Document, subject: Figures, others: Sequence[Figures]) -> list[Doubt]:
    by_number: dict[int, list[Figures]] = {}
    for other in others:
        for number in {*other.totals.values(), *other.numbers}:
            by_number.setdefault(number, []).append(other)
    found = (
        Doubt(message, one.line)
        for one in _mentions(document)
        if (message := _hash(one, subject, others) if one.found["hash"] else _total(one, subject, by_number))
    )
    return list(dict.fromkeys(found))


def _mentions(document: Document) -> Iterator[_Mention]:
    previous = {
        passage: before.text[-10 * _CONTEXT :]
        for before, passage in pairwise(document.passages)
        if not (before.level or before.groups or passage.level)
    }
    for sentence in document.sentences:
        line, position = sentence.line, 0
        for found in () if sentence.place.block else _FIGURE.finditer(sentence.raw):
            line, position = line + sentence.raw.count("\n", position, found.start()), found.start()
            yield _Mention(sentence, found, line, previous.get(sentence.passage, ""))


def _is_named(owner: Figures, text: str) -> bool:
    name = owner.name.casefold()
    return name in text.casefold() and bool(re.search(rf"(?<!\w){re.escape(name)}(?![-.]?\w)", text.casefold()))


def _hash(mention: _Mention, subject: Figures, others: Sequence[Figures]) -> str | None:
    head, tail = mention.found["hash"].lower(), (mention.found["tail"] or "").lower()

    def fits(hashes: Sequence[str]) -> bool:
        return any(one.startswith(head) and one.endswith(tail) for one in hashes)

    if not any(subject.hashes[:1]) or fits(subject.hashes):
        return None
    written, truth = mention.found[0], f"{subject.name} has {subject.hashes[0]}"
    claimed = mention.is_claimed(subject, _ITS_HASH)
    if owners := [other for other in others if fits(other.hashes)]:
        stale = [owner for owner in owners if fits(owner.hashes[:1])]
        if claimed or (stale and not mention.credits(owners, subject)):
            return f"{written} is a hash of {(stale or owners)[0].name}, and {truth}"
        return None
    for own in subject.hashes:
        lengths = (len(head) - 1, len(head), len(head) + 1)
        if head[:8] == own[: min(len(head), 8)] or any(_one_slip(head, own[:n]) for n in lengths if n > 6):
            return f"{written} seems mistyped: {subject.name} has {own}"
    labelled = len(head) == 64 and re.fullmatch(r"\W*(sha-?256|checksum)\W*", mention.label, re.IGNORECASE)
    return f"{written} is no known hash, and {truth}" if claimed or labelled else None


def _total(mention: _Mention, subject: Figures, by_number: dict[int, list[Figures]]) -> str | None:
    written = mention.found["number"]
    digits, unit = re.sub(r"\D", "", written), mention.unit
    number = int(digits)
    owners = by_number.get(number, [])
    for measure, total in () if number in (*subject.totals.values(), *subject.numbers) else subject.totals.items():
        if unit not in (None, measure):
            continue
        truth = f"{subject.name} has {total:,} {measure}"
        stale = [owner.name for owner in owners if owner.totals.get(measure) == number]
        claimed = unit and mention.is_claimed(subject, _HAS) and not _PART.match(mention.after)
        # Without a unit, only a long figure is unlikely to be alike by chance: a year is not long enough.
        telling = total >= 10 if unit else len(written) > 4 and total >= 1000
        slipped = telling and _one_slip(digits, str(total)) and (len(digits) == len(str(total)) or total > 9999)
        if not claimed and owners and mention.credits(owners, subject):
            continue
        if stale and (claimed or slipped or (unit and telling)):
            return f"{written} is the number of {measure} in {stale[0]}, and {truth}"
        if claimed or slipped:
            return f"{written} seems {'mistyped' if slipped else 'stale'}: {truth}"
    return None


def _one_slip(typed: str, right: str) -> bool:
    """One character changed, added or left out, or two neighbours swapped."""
    same = next((index for index, (a, b) in enumerate(zip(f"{typed}<", f"{right}>", strict=False)) if a != b), 0)
    one, other = typed[same:], right[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return typed != right and (one[1:] in (other[1:], other) or one == other[1:] or swapped)
