"""Whether a document states a sentence, or claims one. Matching can convict, and cannot acquit."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from attrs import frozen

from registry.text import cues
from registry.text.retraction import Hit, is_denied, retractions
from registry.text.sentences import Document, Sentence
from registry.text.visible import BREAK, QUOTED
from registry.text.wording import is_url, key, split, topics

NEAREST = 5
_LABEL_WORDS = 5
_LABEL_END = re.compile(rf"[:\]){BREAK}]|[—–]|\s-+\s")
_QUOTATION = re.compile(r"""^["“«][^"”»]*(["”»]\W*)?$|^['‘].*['’]\W*$""")


@frozen
class Match:
    """`sentences` are the hit, or the nearest ones."""

    status: Literal["pass", "fail", "review"]
    reason: str
    sentences: tuple[Sentence, ...]


def states(document: Document, wordings: Sequence[str], trusted: Collection[str] = ()) -> Match:
    """`trusted` holds the other required wordings, which never count as retracting this one."""
    known = {key(sentence) for wording in (*wordings, *trusted) for _, sentence in split(wording)}
    found = [(wording, *one) for wording in wordings for one in _occurrences(document, wording)]
    whole = [(hit, next(_veils(hit, wording), None)) for wording, hit, stands in found if stands]
    if not whole:
        return Match("fail", _miss(document, bool(found)), _nearest([document], wordings, 1))
    # A card that says a thing in one place and takes it back in another has not plainly said it.
    for _, hit, stands in found:
        if reason := next(retractions(hit, known), None) if stands else _contradiction(hit, known):
            return Match("review", reason, hit.sentences)
    hit, veil = min(whole, key=lambda one: one[1] is not None)
    return Match("review" if veil else "pass", veil or "it is stated", hit.sentences)


def never(documents: Sequence[Document], claim: str) -> Match:
    hits = [hit for document in documents for hit, stands in _occurrences(document, claim) if stands]
    for hit in hits:
        if "?" not in hit.trail and not is_denied(hit):
            return Match("fail", "it stands as a whole sentence", hit.sentences)
    reason = "it stands where it seems to be denied" if hits else "it is not there word for word"
    return Match("review", f"{reason}, and only a reader can rule it out", _nearest(documents, [claim], NEAREST))


def _occurrences(document: Document, wording: str) -> Iterator[tuple[Hit, bool]]:
    """Each place that holds the wording, and whether it stands whole there."""
    wanted = ". ".join(key(sentence) for _, sentence in split(wording))
    if not any(map(str.isalnum, wanted)):
        return
    stream, starts = document.stream
    urls = [token for token in wanted.split() if is_url(token)]
    for start, end in _spans(stream, wanted, urls, document):
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        before, after = stream[starts[first] : start], stream[end : starts[last + 1] - 2]
        targets = {key(target).strip() for one in document.sentences[first : last + 1] for target, _ in one.links}
        if set(urls) <= targets.union(stream[start:end].split()):
            label = _label(document.sentences[first], before)
            ends = not any(map(str.isalnum, after)) and after.strip(". )")[:1] not in (",", ";", ":", "-")
            yield Hit(document, first, last, before if label is None else label, after), ends and label is not None


def _spans(stream: str, wanted: str, urls: list[str], document: Document) -> Iterator[tuple[int, int]]:
    """A URL may be the target of a link instead: that link's text stands for it, or its brackets are left out."""
    pattern = re.escape(wanted)
    links = [link for one in document.sentences for link in one.links] if urls else []
    for url in dict.fromkeys(urls):
        texts = [key(text) for target, text in links if key(target) == f"{url} " and not cues.undoing(text)]
        either = f"(?:{'|'.join(map(re.escape, dict.fromkeys([f'{url} ', *texts])))})"
        opening, closing = re.escape("( "), re.escape(") ")
        pattern = pattern.replace(re.escape(f"{url} "), either)
        pattern = pattern.replace(opening + either + closing, f"(?:{opening}{either}{closing})?")
    for found in re.finditer(pattern, stream):
        if found[0] and stream[found.start() - 1] == " ":
            yield found.span()


def _label(sentence: Sentence, before: str) -> str | None:
    """What precedes the wording in its sentence, if that is only a label such as `Note:`, or a sign."""
    if not any(map(str.isalnum, before)):
        return before
    labels = (sentence.raw[: found.end()] for found in _LABEL_END.finditer(sentence.raw[:400]))
    return next((" ".join(label.split()) for label in labels if key(label) == before), None)


def _veils(hit: Hit, wording: str) -> Iterator[str]:
    """Why an occurrence is not a plain statement, though it takes nothing back."""
    first = hit.sentences[0]
    yield from sorted(first.veils.union(*(one.veils - {QUOTED} for one in hit.sentences)))
    if _QUOTATION.match(first.text.removeprefix(hit.label).strip()) and not re.match("[\"'“‘«]", wording.lstrip()):
        yield QUOTED
    if "?" in hit.trail or hit.trail.count(".") > 1:
        yield "it is asked, or trails off"
    if len(hit.label.split()) > _LABEL_WORDS:
        yield f"it is introduced by “{hit.label}”"
    if first.passage.text.startswith("[^"):
        yield "it is in a footnote, which is shown only if something refers to it"
    for target, text in (link for one in hit.sentences for link in one.links):
        if is_url(text) and key(text) != key(target):
            yield f"the link {text} leads to {target}"


def _contradiction(hit: Hit, known: Collection[str]) -> str | None:
    """For a wording inside a longer sentence, as in `It is not true that ...`."""
    rest = f"{hit.label} {hit.trail}"
    doubtful = cues.invalidity(rest) or cues.denial(rest) or cues.undoing(hit.label)
    mine = all(key(one.text) in known or one.place.block for one in hit.sentences)
    return f"line {hit.sentences[0].line} repeats it and may retract it" if doubtful and not mine else None


def _miss(document: Document, embedded: bool) -> str:
    if embedded:
        return "it is only a part of a longer sentence"
    cause = ": <{}> on line {} is never closed, and hides what follows".format(*document.unclosed or ("", ""))
    return f"it is not in the visible text{cause if document.unclosed else ''}"


def _nearest(documents: Sequence[Document], wordings: Sequence[str], most: int) -> tuple[Sentence, ...]:
    wanted = [topics(wording) for wording in wordings]

    def likeness(sentence: Sentence) -> float:
        own = topics(sentence.text)
        return max((len(own & one) ** 2 / (len(own) * len(one)) for one in wanted if own and one), default=0)

    return tuple(heapq.nlargest(most, (one for document in documents for one in document.sentences), key=likeness))
