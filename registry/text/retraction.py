"""Whether the text around a sentence may take it back."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import groupby, islice

from attrs import frozen

from registry.model.words import clipped
from registry.text import cues
from registry.text.sentences import Document, Sentence
from registry.text.wording import key, topics

_REACH = 3
_SHORT = 4
_ALIKE = 0.7
_EXCERPT = 80


@frozen
class Hit:
    """A wording that fills the sentences `first` to `last`, but for a label before it and signs after it."""

    document: Document
    first: int
    last: int
    label: str
    trail: str

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return self.document.sentences[self.first : self.last + 1]


def retractions(hit: Hit, trusted: Set[str]) -> Iterator[str]:
    """Reasons to doubt that the hit is asserted. `trusted` holds the keys of sentences that give none."""
    for what, text in frames(hit):
        if key(text) not in trusted and (cue := _casts_doubt(hit, what, _unnamed(text, hit.document))):
            yield f"its {what} “{clipped(text, _EXCERPT)}” may retract it (“{cue}”)"
    for neighbour, doubtful in (*_neighbours(hit), *_distant(hit)):
        if doubtful and key(neighbour.text) not in trusted:
            yield f"line {neighbour.line}, “{clipped(neighbour.text, _EXCERPT)}”, may retract it"


def is_denied(hit: Hit) -> bool:
    """Whether the hit is set out as something that is not so. A bare negation nearby is not enough."""
    after = hit.document.sentences[hit.last + 1 : hit.last + 2]
    answered = any(cues.invalidity(one.text) and (cues.pointer(one.text) or _words(one.text) < 3) for one in after)
    return answered or any(cues.denial(text) for _, text in frames(hit))


def frames(hit: Hit) -> Iterator[tuple[str, str]]:
    yield from (("label", text) for text in (hit.label, hit.trail) if text)
    for place in dict.fromkeys(sentence.place for sentence in hit.sentences):
        yield from (("heading", text) for text in place.headings)
        yield from (("lead-in", text) for text in place.lead_ins)
        yield from (("table header", text) for text in place.header)
        yield from (("neighbouring cell", text) for text in place.cells)


def _casts_doubt(hit: Hit, what: str, text: str) -> str | None:
    if what == "heading" and hit.sentences[0].place.block and text == _title(hit.document):
        return cues.disowning(text)
    if what == "neighbouring cell" and _words(text) > 2 * _SHORT:
        return _answers(text, hit, near=True)
    if what == "lead-in" and text.endswith(".") and _words(text) > _SHORT and not cues.pointer(text):
        return cues.falsity(text) or cues.reported(text) or cues.denial(text)
    # A question is a common heading, and its answer stands under it.
    return cues.framing(text.rstrip("?") if what in ("heading", "lead-in") and not cues.pointer(text) else text)


def _neighbours(hit: Hit) -> Iterator[tuple[Sentence, object]]:
    sentences, first, last = hit.document.sentences, hit.sentences[0], hit.sentences[-1]
    for one in sentences[max(hit.first - _REACH, 0) : hit.first]:
        if _beside(one, first):
            yield one, _introduces(one.text, near=one.passage is first.passage)
    following = sentences[hit.last + 1 : hit.last + 1 + _REACH]
    for distance, one in enumerate(following):
        if _beside(one, last):
            yield one, _answers(one.text, hit, near=one.passage is last.passage, first=distance == 0)
        elif one.passage.level and not one.place.block:
            yield one, cues.retraction(one.text)
    # What follows a list or a table may speak of all of it.
    for group in last.passage.groups:
        for one in _index(hit.document).openings.get(group.end, ()):
            yield one, _beside(one, last) and _answers(one.text, hit, near=False)


def _beside(other: Sentence, own: Sentence) -> bool:
    """Other rows of a table, and other items of a marked block, are about other things."""
    if other.place.section != own.place.section or other.passage.level:
        return False
    apart = (other.passage.row and own.passage.row) or (own.place.block and other.place.block)
    return other.passage is own.passage or not apart


def _introduces(text: str, near: bool) -> str | None:
    if near:
        return cues.falsity(text) or cues.reported(text) or (cues.framing(text) if _leans(text) else None)
    return cues.retraction(text) or (cues.framing(text) if cues.reference(text) else None)


def _leans(text: str) -> bool:
    return (_words(text) <= _SHORT and not text.endswith("?")) or bool(cues.reference(text))


def _answers(text: str, hit: Hit, near: bool, first: bool = True) -> str | None:
    """`near` is within the paragraph, where a sentence needs no pointer to be about the one before it."""
    if (
        cue := cues.retraction(text)
        or cues.echo(text)
        or (near and cues.falsity(text))
        or (first and cues.contrast(text))
    ):
        return cue
    own = topics(text)
    shared = len(own & _topics(hit))
    about_it = cues.pointer(text) or _words(text) < _SHORT or (shared >= 2 and 2 * shared >= len(own))
    return (cues.undoing(text) or (cues.turn(text) if cues.pointer(text) else None)) if about_it else None


def _distant(hit: Hit) -> Iterator[tuple[Sentence, object]]:
    """Further off: a sentence that voids others, or that says the same with the opposite sign."""
    index, negated = _index(hit.document), any(cues.negation(one.text) for one in hit.sentences)
    dismissing = index.dismissing.get(hit.sentences[0].place.section, ())
    for one in (*index.voiding, *dismissing, *_opposites(hit.document, _topics(hit), negated)):
        yield one, one not in hit.sentences


def _topics(hit: Hit) -> frozenset[str]:
    return frozenset().union(*(topics(one.text) for one in hit.sentences))


@lru_cache(maxsize=16)
def _opposites(document: Document, own: frozenset[str], negated: bool) -> list[Sentence]:
    prose = _index(document).prose if len(own) > 2 else []
    alike = (one for one, other in prose if len(own & other) >= _ALIKE * len(own | other))
    return [one for one in alike if bool(cues.negation(one.text)) != negated]


class _Index:
    """What every hit in a document needs, found once."""

    def __init__(self, document: Document) -> None:
        self.prose = [(one, topics(one.text)) for one in document.sentences if not one.place.block]
        self.voiding = [one for one, _ in self.prose if cues.voiding(one.text)]
        self.dismissing: dict[int, list[Sentence]] = {}
        for one, _ in self.prose:
            if cues.dismissal(one.text):
                self.dismissing.setdefault(one.place.section, []).append(one)
        # The first sentences of each passage, by its number.
        passages = groupby(document.sentences, lambda one: one.passage)
        self.openings: dict[int | None, list[Sentence]] = {
            number: list(islice(sentences, _REACH)) for number, (_, sentences) in enumerate(passages)
        }
        names = {one.place.block.partition("=")[2] for one in document.sentences if one.place.block} - {""}
        self.names = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, names)) or '(?!)'})$")


_index = lru_cache(maxsize=4)(_Index)


def _unnamed(text: str, document: Document) -> str:
    """A heading ends with its subject's name, which may be `draft` or `v1-no-code`."""
    return _index(document).names.sub("", text)


def _title(document: Document) -> str | None:
    return next((_unnamed(one.title, document) for one in document.sections[:1] if one.level == 1), None)


def _words(text: str) -> int:
    return sum(token[0].isalnum() for token in key(text).split())
