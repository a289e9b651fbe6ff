"""Whether a document states a sentence, or claims one. Matching can convict, and cannot acquit."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Literal

from attrs import frozen

from registry.text import cues
from registry.text.retraction import FoundWording, is_denied, retractions
from registry.text.sentences import Document, Sentence
from registry.text.visible import BREAK, QUOTED
from registry.text.wording import is_url, key, split, topics

NEAREST = 5
# How many sentences are weighed, in each document, to find those nearest to a wording.
_CANDIDATES = 100
_LABEL_WORDS = 5
_LABEL_END = re.compile(rf"[:\]){BREAK}]|[—–]|\s-+\s")
_QUOTATION = re.compile(r"""^["“«][^"”»]*(["”»]\W*)?$|^['‘].*['’]\W*$""")


@frozen
class Match:
    """The verdict on one disclosure. `sentences` are those that hold its wording, or else the ones most like it."""

    status: Literal["pass", "fail", "review"]
    reason: str
    sentences: tuple[Sentence, ...]


def states(document: Document, wordings: Sequence[str], trusted: Collection[str] = ()) -> Match:
    """`trusted` holds the other required wordings, which never count as retracting this one."""
    required = frozenset(trusted)
    known = _sentence_keys(required if required.issuperset(wordings) else required.union(wordings))
    found = [(wording, *one) for wording in wordings for one in _occurrences(document, wording)]
    whole = [(occurrence, next(_veils(occurrence, wording), None)) for wording, occurrence, stands in found if stands]
    if not whole:
        return Match("fail", _miss(document, bool(found)), _nearest([document], wordings, 1))
    # A card that says a thing in one place and takes it back in another has not plainly said it.
    for _, occurrence, stands in found:
        if reason := next(retractions(occurrence, known), None) if stands else _contradiction(occurrence, known):
            return Match("review", reason, occurrence.sentences)
    occurrence, veil = min(whole, key=lambda one: one[1] is not None)
    return Match("review" if veil else "pass", veil or "it is stated", occurrence.sentences)


def never(documents: Sequence[Document], claim: str) -> Match:
    occurrences = [
        occurrence for document in documents for occurrence, stands in _occurrences(document, claim) if stands
    ]
    for occurrence in occurrences:
        if "?" not in occurrence.trail and not is_denied(occurrence):
            return Match("fail", "it stands as a whole sentence", occurrence.sentences)
    reason = "it stands where it seems to be denied" if occurrences else "it is not there word for word"
    return Match("review", f"{reason}, and only a reader can rule it out", _nearest(documents, [claim], NEAREST))


@lru_cache(maxsize=4)
def _sentence_keys(wordings: frozenset[str]) -> frozenset[str]:
    return frozenset(key(sentence) for wording in wordings for _, sentence in split(wording))


def _occurrences(document: Document, wording: str) -> Iterator[tuple[FoundWording, bool]]:
    """Each place that holds the wording, and whether it stands whole there."""
    wanted = ". ".join(key(sentence) for _, sentence in split(wording))
    if not any(map(str.isalnum, wanted)):
        return
    stream, starts = document.stream
    urls = [token for token in wanted.split() if is_url(token)]
    for start, end in _spans(document, wanted, urls):
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        before, after = stream[starts[first] : start], stream[end : starts[last + 1] - 2]
        targets = {key(target).strip() for one in document.sentences[first : last + 1] for target, _ in one.links}
        if set(urls) <= targets.union(stream[start:end].split()):
            label = _label(document.sentences[first], before)
            ends = not any(map(str.isalnum, after)) and after.strip(". )")[:1] not in (",", ";", ":", "-")
            yield (
                FoundWording(document, first, last, before if label is None else label, after),
                ends and label is not None,
            )


def _spans(document: Document, wanted: str, urls: list[str]) -> Iterator[tuple[int, int]]:
    """A URL may be the target of a link instead: that link's text stands for it, or its brackets are left out."""
    pattern = re.escape(wanted)
    for url in dict.fromkeys(urls):
        texts = [key(text) for text in document.link_texts.get(f"{url} ", ()) if not cues.undoing(text)]
        either = f"(?:{'|'.join(map(re.escape, dict.fromkeys([f'{url} ', *texts])))})"
        opening, closing = re.escape("( "), re.escape(") ")
        pattern = pattern.replace(re.escape(f"{url} "), either)
        pattern = pattern.replace(opening + either + closing, f"(?:{opening}{either}{closing})?")
    stream, search = document.stream[0], re.compile(pattern).finditer
    found = (one for start, end in _stretches(document, wanted) for one in search(stream, start, end))
    return (one.span() for one in found if one[0] and stream[one.start() - 1] == " ")


def _stretches(document: Document, wanted: str) -> list[tuple[int, int]]:
    """The parts of the document's stream that could hold the wording: those around its rarest word."""
    stream, starts = document.stream
    rarest = document.rarest_first(topic for topic in topics(wanted) if not is_url(topic))
    if not rarest:
        return [(0, len(stream))]
    reach = 1 + wanted.count(". ")
    found: list[tuple[int, int]] = []
    for index in rarest[0]:
        start, end = starts[max(index - reach, 0)], starts[min(index + reach + 1, len(starts) - 1)]
        found.append((found.pop()[0] if found and start <= found[-1][1] else start, end))
    return found


def _label(sentence: Sentence, before: str) -> str | None:
    """What precedes the wording in its sentence, if that is only a label such as `Note:`, or a sign."""
    if not any(map(str.isalnum, before)):
        return before
    labels = (sentence.raw[: found.end()] for found in _LABEL_END.finditer(sentence.raw[:400]))
    return next((" ".join(label.split()) for label in labels if key(label) == before), None)


def _veils(occurrence: FoundWording, wording: str) -> Iterator[str]:
    """Why an occurrence is not a plain statement, though it takes nothing back."""
    first = occurrence.sentences[0]
    yield from sorted(first.veils.union(*(one.veils - {QUOTED} for one in occurrence.sentences)))
    if _QUOTATION.match(first.text.removeprefix(occurrence.label).strip()) and not re.match(
        "[\"'“‘«]", wording.lstrip()
    ):
        yield QUOTED
    if "?" in occurrence.trail or occurrence.trail.count(".") > 1:
        yield "it is asked, or trails off"
    if len(occurrence.label.split()) > _LABEL_WORDS:
        yield f"it is introduced by “{occurrence.label}”"
    if first.passage.text.startswith("[^"):
        yield "it is in a footnote, which is shown only if something refers to it"
    for target, text in (link for one in occurrence.sentences for link in one.links):
        if is_url(text) and key(text) != key(target):
            yield f"the link {text} leads to {target}"


def _contradiction(occurrence: FoundWording, known: Collection[str]) -> str | None:
    """For a wording inside a longer sentence, as in `It is not true that ...`."""
    rest = f"{occurrence.label} {occurrence.trail}"
    doubtful = cues.invalidity(rest) or cues.denial(rest) or cues.undoing(occurrence.label)
    mine = all(key(one.text) in known or one.place.block for one in occurrence.sentences)
    return f"line {occurrence.sentences[0].line} repeats it and may retract it" if doubtful and not mine else None


def _miss(document: Document, embedded: bool) -> str:
    if embedded:
        return "it is only a part of a longer sentence"
    cause = ": <{}> on line {} is never closed, and hides what follows".format(*document.unclosed or ("", ""))
    return f"it is not in the visible text{cause if document.unclosed else ''}"


def _nearest(documents: Sequence[Document], wordings: Sequence[str], most: int) -> tuple[Sentence, ...]:
    """Prose, the author's before a marked block's. A heading or a cell counts only if it has most of the words."""
    wanted = [topics(wording) for wording in wordings]

    def likeness(sentence: Sentence) -> float:
        own = topics(sentence.text)
        return max((len(own & one) ** 2 / (len(own) * len(one)) for one in wanted if own and one), default=0)

    def candidates(document: Document) -> Iterator[Sentence]:
        sharing = islice(chain.from_iterable(document.rarest_first(frozenset().union(*wanted))), _CANDIDATES)
        alike = (document.sentences[index] for index in sorted(set(sharing)))
        yield from (one for one in alike if one.is_prose or likeness(one) >= 0.5)
        yield from islice((one for one in document.sentences[:_CANDIDATES] if one.is_prose), most)

    found = dict.fromkeys(one for document in documents for one in candidates(document))
    return tuple(heapq.nlargest(most, found, key=lambda one: (likeness(one), not one.place.block)))
