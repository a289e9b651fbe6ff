"""Sentences anywhere in a document that say the opposite of a statement, in much the same words."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from attrs import frozen

from registry.text import cues
from registry.text.sentences import Document, Sentence
from registry.text.wording import key, topics

# "The data contains X" and "There is no X in this corpus" differ in these words, and are about the same thing.
_HOLDER = topics("data dataset set corpus release version mix row example sample text file here there now current")
_HOLDING = topics("contain include hold holding present found exist remain left appear has have")
_EMPHASIS = topics("all any every each some still also may might can since longer never none nor at fully ever")
_CLAUSE_END = re.compile(r"; |, (?:and|but|so|because|as) | (?:because|but|since(?! been)) ")
_ABBREVIATIONS = {" pii ": " personal information ", " personally identifiable ": " personal "}
_SHARE_REPEATED = 0.75
_MOST_OTHER_WORDS = 2


@frozen
class _Clause:
    """`about` is what it speaks of. It is `negative` if it says that this is not so, or is gone."""

    sentence: Sentence
    about: frozenset[str]
    negative: bool
    of_holding: bool


def denials(document: Document, statement: Sentence) -> Iterator[Sentence]:
    by_topic = _clauses_by_topic(document)
    for own in _clauses(statement, statement.text):
        # A clause that repeats most of the topics has one of any few, so only the rarest are looked up.
        rarest = sorted(own.about, key=lambda topic: (len(by_topic.get(topic, ())), topic))
        for topic in rarest[: 1 + int(len(rarest) * (1 - _SHARE_REPEATED))]:
            yield from (other.sentence for other in by_topic.get(topic, ()) if _are_opposed(own, other))


def _are_opposed(own: _Clause, other: _Clause) -> bool:
    shared, added = len(own.about & other.about), len(other.about - own.about)
    both_of_holding = own.of_holding and other.of_holding
    allowed = max(len(own.about) // 2, _MOST_OTHER_WORDS) if both_of_holding else len(own.about) // 2
    enough = shared >= max(_SHARE_REPEATED * len(own.about), 1 if both_of_holding and not added else 2)
    return (
        own.negative != other.negative and enough and added <= allowed and (both_of_holding or shared > 2 or not added)
    )


@lru_cache(maxsize=4)
def _clauses_by_topic(document: Document) -> dict[str, list[_Clause]]:
    found: dict[str, list[_Clause]] = {}
    for before, sentence in pairwise((None, *document.sentences)):
        if sentence is None or sentence.place.block or sentence.text.endswith("?"):
            continue
        # A bare "None." denies the heading, the question or the cell that it answers.
        answers = before is not None and cues.bare_denial(sentence.text)
        text = f"{before.text} has none" if before and answers else sentence.text
        for clause in _clauses(sentence, text):
            # A heading or a cell that only names the matter asserts nothing.
            if clause.negative or (sentence.is_prose and not sentence.text.endswith(":")):
                for topic in clause.about:
                    found.setdefault(topic, []).append(clause)
    return found


def _clauses(sentence: Sentence, text: str) -> Iterator[_Clause]:
    for clause in _CLAUSE_END.split(text):
        words = f" {key(clause)}"
        for short, long in _ABBREVIATIONS.items():
            words = words.replace(short, long)
        negation, removal = cues.negation(words), cues.removal(words)
        named = topics(words) - topics(f"{negation or ''} {removal or ''}")
        negative = bool(negation) != bool(removal)
        of_holding = bool(removal or named & _HOLDING or re.search(r" (?:there (?:is|are)|has|have) (?!been)", words))
        yield _Clause(sentence, named - _HOLDER - _HOLDING - _EMPHASIS, negative, of_holding)
