"""Whether the text around a sentence may take it back."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import chain, groupby, islice

from attrs import frozen

from registry.model.words import clipped
from registry.text import cues
from registry.text.denials import denials
from registry.text.sentences import Document, Sentence
from registry.text.wording import key, topics

# How many sentences on each side count as neighbours.
_REACH = 3
# Lengths of sentences, in words.
_SHORT, _LONG = 4, 12
_EXCERPT = 80


@frozen
class FoundWording:
    """A wording found in the sentences `first` to `last`, with the `label` before it and the `trail` after it."""

    document: Document
    first: int
    last: int
    label: str
    trail: str

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return self.document.sentences[self.first : self.last + 1]


def retractions(occurrence: FoundWording, trusted: Set[str]) -> Iterator[str]:
    """Reasons to doubt that the occurrence is asserted. `trusted` holds the keys of sentences that give none."""
    for what, text in frames(occurrence):
        if key(text) not in trusted and (
            cue := _casts_doubt(occurrence, what, _without_subject_name(text, occurrence.document))
        ):
            yield f"its {what} “{clipped(text, _EXCERPT)}” may retract it (“{cue}”)"
    for neighbour, doubtful in (*_neighbours(occurrence), *_distant(occurrence)):
        if doubtful and key(neighbour.text) not in trusted:
            yield f"line {neighbour.line}, “{clipped(neighbour.text, _EXCERPT)}”, may retract it"


def is_denied(occurrence: FoundWording) -> bool:
    """Whether the occurrence is set out as something that is not so. A bare negation nearby is not enough."""
    after = occurrence.document.sentences[occurrence.last + 1 : occurrence.last + 2]
    answered = any(cues.invalidity(one.text) and (cues.pointer(one.text) or _word_count(one.text) < 3) for one in after)
    return answered or any(cues.denial(text) for _, text in frames(occurrence))


def frames(occurrence: FoundWording) -> Iterator[tuple[str, str]]:
    """Each text under which a reader meets the occurrence, such as a heading, with what kind of text it is."""
    yield from (("label", text) for text in (occurrence.label, occurrence.trail) if text)
    for place in dict.fromkeys(sentence.place for sentence in occurrence.sentences):
        yield from (("heading", text) for text in place.headings)
        yield from (("lead-in", text) for text in place.lead_ins)
        yield from (("table header", text) for text in place.header)
        yield from (("neighbouring cell", text) for text in place.cells)


def _casts_doubt(occurrence: FoundWording, what: str, text: str) -> str | None:
    if what == "heading" and occurrence.sentences[0].place.block and text == _title(occurrence.document):
        return cues.disowning(text)
    if what == "neighbouring cell" and _word_count(text) > 2 * _SHORT:
        return _doubt_after(text, occurrence, near=True)
    if what == "lead-in" and text.endswith(".") and _word_count(text) > _SHORT and not cues.pointer(text):
        return cues.falsity(text) or cues.reported(text) or cues.denial(text)
    # A question is a common heading, and its answer stands under it.
    asks = what in ("heading", "lead-in") and not cues.pointer(text)
    return cues.framing(text.rstrip("?") if asks else text)


def _neighbours(occurrence: FoundWording) -> Iterator[tuple[Sentence, object]]:
    """Each nearby sentence, with a true value if it may take the occurrence back."""
    sentences, first, last = occurrence.document.sentences, occurrence.sentences[0], occurrence.sentences[-1]
    for one in sentences[max(occurrence.first - _REACH, 0) : occurrence.first]:
        if _is_beside(one, first):
            yield one, _doubt_before(one.text, near=one.passage is first.passage)
    following = sentences[occurrence.last + 1 : occurrence.last + 1 + _REACH]
    for distance, one in enumerate(following):
        if _is_beside(one, last):
            yield one, _doubt_after(one.text, occurrence, near=one.passage is last.passage, first=distance == 0)
        elif one.passage.level and not one.place.block:
            yield one, cues.retraction(one.text)
    # What follows a list or a table may speak of all of it.
    for group in last.passage.groups:
        for one in _document_cues(occurrence.document).openings.get(group.end, ()):
            yield one, _is_beside(one, last) and _doubt_after(one.text, occurrence, near=False)


def _is_beside(other: Sentence, own: Sentence) -> bool:
    """Other rows of a table, and other items of a marked block, are about other things."""
    if other.place.section != own.place.section or other.passage.level:
        return False
    apart = (other.passage.row and own.passage.row) or (own.place.block and other.place.block)
    return other.passage is own.passage or not apart


def _doubt_before(text: str, near: bool) -> str | None:
    """The words with which a sentence casts doubt on one that follows it. `near` is within the paragraph."""
    if near:
        # A long sentence that calls something wrong, and points at no other, is about its own subject.
        wrong = cues.falsity(text) if _word_count(text) <= _LONG or cues.pointer(text) else cues.retraction(text)
        return wrong or cues.reported(text) or (cues.framing(text) if _leans_on_neighbour(text) else None)
    return cues.retraction(text) or (cues.framing(text) if cues.reference(text) else None)


def _leans_on_neighbour(text: str) -> bool:
    """Whether a sentence says little by itself, and so must be about its neighbour."""
    return (_word_count(text) <= _SHORT and not text.endswith("?")) or bool(cues.reference(text))


def _doubt_after(text: str, occurrence: FoundWording, near: bool, first: bool = True) -> str | None:
    """The words with which a later sentence takes the occurrence back.

    `near` is within the paragraph, where a sentence needs no pointer to be about the one before it.
    """
    if (
        cue := cues.retraction(text)
        or cues.echo(text)
        or (near and cues.falsity(text))
        or (first and cues.contrast(text))
    ):
        return cue
    own = topics(text)
    shared = len(own & _topics(occurrence))
    about_it = cues.pointer(text) or _word_count(text) < _SHORT or (shared >= 2 and 2 * shared >= len(own))
    return (cues.undoing(text) or (cues.turn(text) if cues.pointer(text) else None)) if about_it else None


def _distant(occurrence: FoundWording) -> Iterator[tuple[Sentence, object]]:
    """Further off: a sentence that voids others, or that says the same with the opposite sign."""
    index = _document_cues(occurrence.document)
    dismissing = index.dismissing.get(occurrence.sentences[0].place.section, ())
    denying = (one for own in occurrence.sentences for one in denials(occurrence.document, own))
    for one in chain(index.voiding, dismissing, denying):
        yield one, one not in occurrence.sentences


def _topics(occurrence: FoundWording) -> frozenset[str]:
    return frozenset().union(*(topics(one.text) for one in occurrence.sentences))


class _DocumentCues:
    """What every occurrence in a document needs, found once."""

    def __init__(self, document: Document) -> None:
        prose = [one for one in document.sentences if not one.place.block]
        self.voiding = [one for one in prose if cues.voiding(one.text)]
        self.dismissing: dict[int, list[Sentence]] = {}
        for one in prose:
            if cues.dismissal(one.text):
                self.dismissing.setdefault(one.place.section, []).append(one)
        # The first sentences of each passage, by its number.
        passages = groupby(document.sentences, lambda one: one.passage)
        self.openings: dict[int | None, list[Sentence]] = {
            number: list(islice(sentences, _REACH)) for number, (_, sentences) in enumerate(passages)
        }
        names = {one.place.block.partition("=")[2] for one in document.sentences if one.place.block} - {""}
        self.names = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, names)) or '(?!)'})$")


_document_cues = lru_cache(maxsize=4)(_DocumentCues)


def _without_subject_name(text: str, document: Document) -> str:
    """A heading ends with its subject's name, which may be `draft` or `v1-no-code`."""
    return _document_cues(document).names.sub("", text)


def _title(document: Document) -> str | None:
    return next((_without_subject_name(one.title, document) for one in document.headings[:1] if one.level == 1), None)


def _word_count(text: str) -> int:
    return sum(token[0].isalnum() for token in key(text).split())
