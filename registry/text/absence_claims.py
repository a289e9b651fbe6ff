"""Sentences that say that the release is free of something that the registry counts, such as personal data."""

import re
from collections.abc import Iterator

from registry.text.sentences import Document, Sentence
from registry.text.topic import Topic

_SPLIT = r"(?:the |its |our )?(?:train(?:ing)?|test|val(?:idation)?|dev|held-out)\b"
# The words for each thing that is counted.
_THINGS = {
    "personal": r"PII|personal(?:ly)? (?:identif\w+ |or sensitive |and sensitive )?(?:data|information|details)",
    "email": r"e-?mail address(?:es)?",
    "phone": r"(?:tele)?phone numbers?",
    "ip": r"IP address(?:es)?",
    "secrets": r"secrets|credentials|API (?:keys|tokens)",
    "duplicates": r"(?:exact )?duplicat(?:es|ion|ed? (?:rows|examples|samples|entries|records|documents))",
    "near_duplicates": r"near[- ]duplicat(?:es|ion|ed? (?:rows|examples|samples|entries|records|documents))",
    "split_overlap": rf"(?:overlap|leak(?:age|s)?) (?:between|across|among) (?:(?:the |its )?splits|{_SPLIT})"
    r"|(?:train|split)[\w/–-]* (?:overlap|leak(?:age|s)?)",
    "hits": r"(?:benchmark |test.set )?contamination|benchmark (?:overlap|leak(?:age|s)?|items|data)"
    r"|overlap with(?= (?:any |the |our )?(?:[\w-]+ )?(?:benchmark|eval)| (?-i:[A-Z]))",
}
# Words that say by themselves that a thing is absent.
_RID_OF = {
    "duplicates": r"de-?duplicated|(?:all|every) (?:rows?|examples?|samples?) (?:is|are) unique",
    "near_duplicates": r"(?:near|fuzzy|fuzzily|minhash)[- ]de-?duplicated",
    "split_overlap": r"(?:splits|sets) (?:are disjoint|do not overlap)",
    "hits": r"(?:de|un)contaminated",
}
_LISTED = r"(?:[\w-]+(?: [\w-]+){0,2}(?:,? (?:or|and|nor)|,) ){0,4}"
_NONE_OF = (
    r"\b(?:(?:no|0|zero|none of the) (?:(?:rows?|examples?|samples?|records?) (?:with|contain\w*|ha\w+|hold\w*) )?"
    r"|without |free (?:of|from) |(?:not|n['’]t) (?:contain|include|have|hold) |(?:removed|scrubbed|redacted) all )"
)
_GONE = r"(?: (?:is|are|was|were|ha(?:s|ve) been))(?: \w+ly)? (?:removed|scrubbed|redacted)"
_CLAIMS = {
    thing: re.compile(
        rf"{_NONE_OF}(?:any )?{_LISTED}(?:{words})\b(?! (?:filter|remov|scrub|detect|check|scan|search|analys))"
        rf"|\b(?:{words})(?:-free\b|: (?:none|0)\b(?![.,]\d))|(?:^|\ball {_LISTED})(?:{words}){_GONE}"
        + (rf"|(?<!not )(?<!n't )(?<!near-)\b(?:{_RID_OF[thing]})\b" if thing in _RID_OF else ""),
        re.IGNORECASE,
    )
    for thing, words in _THINGS.items()
}
_NO_CLAIM = re.compile(
    r"\b(?:(?:not|n['’]t|cannot|no|never) (?:\w+ )?(?:guarantee|claim|promise|verif|mean|been|fully)\w*"
    r"|tried|attempt\w*|if|whether|should|must|may|might|except|apart from|other than|but for"
    r"|upstream|parent|previous\w*)\b|\?$",
    re.IGNORECASE,
)
# The one marked block whose sentences the author wrote.
_OWN_BLOCK = "statements"


def absence_claims(document: Document, topic: Topic, things: list[str]) -> Iterator[tuple[Sentence, str, str]]:
    """Those about these things, each with its sentence, the words that make it, and its thing."""
    for sentence in document.sentences if things else ():
        if sentence.passage.level or not (sentence.place.block or _OWN_BLOCK).startswith(_OWN_BLOCK):
            continue
        for thing in things:
            found = _CLAIMS[thing].search(sentence.text)
            if found and not _NO_CLAIM.search(sentence.text) and not _is_of_another(sentence, found, topic):
                yield sentence, found[0], thing


def _is_of_another(sentence: Sentence, found: re.Match[str], topic: Topic) -> bool:
    before = " ".join([*sentence.place.cells, sentence.text[: found.start()]])
    return topic.is_under_another(sentence) or topic.is_about_another(before)
