"""Sentences that say under which licence the release itself is offered."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from registry.text.sentences import Document, Sentence
from registry.text.topic import Topic, is_general

_GAP = r"[\s_‐‑–-]*"
# Each family of licences, by its spellings. Creative Commons has a family for each set of conditions.
_FAMILIES = {
    "cc0": r"CC_?0|CC_Zero|Creative_Commons_Zero",
    "cc": r"(?:CC|Creative_Commons)(?P<conditions>(?:[,\s]*_(?:BY|Attribution|NC|Non_Commercial|SA|Share_Alike|ND"
    r"|No_Deriv(?:ative)?s?(?:_Works)?)(?![a-z]))+)",
    "mit": r"(?-i:MIT|mit)",
    "apache": r"Apache(?!_(?:Arrow|Parquet|Spark|Beam))",
    "bsd": r"BSD(?:_\d_Clause)?",
    "agpl": r"AGPL|Affero_(?:General_Public|GPL)",
    "lgpl": r"LGPL|Lesser_(?:General_Public|GPL)",
    "gpl": r"GPL|General_Public",
    "mpl": r"MPL|Mozilla_Public",
    "epl": r"EPL|Eclipse_Public",
    "eupl": r"EUPL|European_Union_Public",
    "odc_by": r"ODC_By|Open_Data_Commons_Attribution",
    "odbl": r"ODbL|Open_Database",
    "pddl": r"PDDL",
    "cdla_sharing": r"CDLA_Sharing",
    "cdla_permissive": r"CDLA_Permissive",
    "c_uda": r"C_UDA",
    "openrail": r"(?:\w+_)?Open_RAIL(?:\+\+)?(?:_M)?",
    "llama": r"Llama(?=_[\d.]+(?:_Community|_Licen|$))",
    "gemma": r"Gemma(?=_(?:Terms|Licen|$))",
    "unlicense": r"Unlicense",
    "isc": r"(?-i:ISC|isc)",
    "wtfpl": r"WTFPL",
    "public_domain": r"Public_Domain(?!_Dedication)",
}
_NAME = re.compile(
    r"(?<![\w/])(?:"
    + "|".join(
        f"(?P<{family}>{spellings.replace('_?', '_').replace('_', _GAP)})" for family, spellings in _FAMILIES.items()
    )
    + rf")(?:(?:{_GAP}Licen[cs]e)?,?{_GAP}\(?(?:v|version )?(?P<version>\d(?:\.\d)?)(?!\d))?(?![a-z])",
    re.IGNORECASE,
)
_DEDICATIONS = {"public_domain", "cc0", "pddl", "unlicense", "wtfpl"}
_CONDITIONS = {"nc": r"\bnc|non", "sa": r"\bsa|share", "nd": r"\bnd|deriv"}
_ARTICLE = r"(?:(?:the|an?|either|both|permissive|open|GNU|terms of|version [\d.]+ of|following licen[cs]e:) )*"
_OFFERED = r"(?:(?:dual-)?licen[cs]ed|released|distributed|(?:made )?available|provided|published|shared|offered)"
_UNDER = (
    rf"(?:{_OFFERED}(?: [^,;:]{{0,40}}?)?(?: and {_OFFERED})? under|licen[cs]ed (?:as|with)|subject to"
    r"|(?:governed|covered) by|(?:(?:released|placed|dedicated) )?(?:in|into|to)(?= the $))"
)
# What follows the release's name, and what precedes it, in a sentence that gives its licence.
_IS_UNDER = (
    r"(?:,[^,]*,| \([^()]*\)| itself| as a whole| and [\w ]{1,30})? "
    r"(?:(?:is|are|was|has been)(?: (?!previously|formerly|originally|initially)\w+ly)?"
    rf"(?:(?: [^,;:]{{1,60}} and(?: is)?)? {_UNDER}| under)?|{_UNDER}"
    rf"|(?:[^,;:]|,\d){{1,80}} and (?:is|are) (?:{_UNDER}|under)"
    r"|(?:can|may) be (?:freely )?(?:used|shared|redistributed)(?: [^;:]{1,80}?)?,? under"
    r"|(?:is|are) free to use under|(?:comes|falls) under|uses|has|carries|follows)"
)
_WE_OFFER = (
    r"\b(?:we (?:are |\w+ly )?(?:releas|licen[cs]|distribut|publish|provid|shar|offer|mak)(?:e|ed|ing)?"
    r"|you (?:may|can) use)"
)
_JOINED = re.compile(
    rf"(?: (?:licen[cs]e|international|public))*(?:,? or|,? and|,| ?/| ?\(|\)|\) or) ?{_ARTICLE}", re.I
)
_FILLER = re.compile(r"(?:\W|https?://\S+|licen[cs]e|international|public|universal|unported|the|see)*+", re.IGNORECASE)
# As in `MIT-licensed code` and `Apache-2.0 tools`.
_OF_A_NOUN = re.compile(
    r"(?:[\s-]+licen[cs]ed)? (?:code|data|text|software|material|(?!licen|terms|unless|plus)[a-z]{3,}s)\b"
)
_COMMERCIAL = (
    r"(?:(?:is|are) (?:free|available|licensed|suitable|cleared)(?: to use)?|(?:can|may) be (?:freely )?used)"
    r" (?:commercially|for (?:both )?(?:\w+ (?:and|or) )?commercial|for any purpose)"
)
_COMMERCIAL_USE_IS_FREE = (
    r"(?:commercial use (?:of {0} )?is (?:also )?(?:allowed|permitted|fine|welcome)"
    r"|(?:you (?:may|can) use (?:{0}|it)|free|suitable) (?:commercially|for (?:\w+ (?:and|or) )?commercial))"
)
_MAY_OFFER = re.compile("commercial|any purpose", re.IGNORECASE)
_UNCONDITIONALLY = r"\b(?!.*\b(?:only|if|with|upon|on request|except|but|other than|that is non-?commercial)\b)"
_LICENSE_LABEL = r"\W*(?:data(?: ?set)? |model )?licen[cs](?:e|es|ing)(?: information| terms)?\W*"


class NamedLicense(NamedTuple):
    """A licence as prose names it, which may leave out the version."""

    family: str
    version: str | None

    def may_be(self, other: "NamedLicense") -> bool:
        if "public_domain" in (self.family, other.family):
            return {self.family, other.family} <= _DEDICATIONS
        return self.family == other.family and (self.version == other.version or None in (self.version, other.version))


def licenses_named(text: str) -> list[NamedLicense]:
    return [_named(found) for found in _NAME.finditer(text)]


def license_claims(document: Document, topic: Topic) -> Iterator[tuple[Sentence, str, NamedLicense]]:
    """Each with its sentence and the words that name it. A source's licence and the code's are no claims."""
    naming = [one for one in document.sentences if not one.place.block and _NAME.search(one.text)]
    if not naming:
        return
    certain, probable, unnamed = (
        re.compile(rf"(?:{words}) ?{_ARTICLE}$", re.IGNORECASE)
        for words in (
            _saying(topic.itself),
            _saying(topic.probably_itself),
            _saying("(?:it|everything|all data|(?:the )?(?:rows|files|contents?|code and (?:the )?data(?:set)?))")
            + rf"|^\W*{_UNDER}|^{_LICENSE_LABEL}|^(?:the|its) licen[cs]e is",
        )
    )
    for sentence in naming:
        claimed, end = False, 0
        for found in _NAME.finditer(sentence.text):
            before = sentence.text[max(found.start() - 300, 0) : found.start()]
            listed = claimed and _JOINED.fullmatch(sentence.text, end, found.start()) and _ends(sentence, found)
            claimed = bool(
                listed
                or (certain.search(before) and not topic.is_under_another(sentence))
                or (probable.search(before) and not topic.may_be_of_others(sentence))
                or ((unnamed.search(before) or _is_the_answer(sentence, found)) and _is_unattributed(sentence, topic))
            )
            end = found.end()
            if claimed and not _OF_A_NOUN.match(sentence.text, end):
                yield sentence, found[0], _named(found)


def offers_of_commercial_use(document: Document, topic: Topic) -> Iterator[Sentence]:
    """The sentences which say that the release itself may be used commercially."""
    offer = rf"(?:(?:^\W*|[,;:] ){topic.itself} {_COMMERCIAL}|^\W*{_COMMERCIAL_USE_IS_FREE.format(topic.itself)})"
    for sentence in (one for one in document.sentences if not one.place.block and _MAY_OFFER.search(one.text)):
        if re.search(offer + _UNCONDITIONALLY, sentence.text, re.IGNORECASE):
            yield from () if topic.is_under_another(sentence) else [sentence]


def _saying(itself: str) -> str:
    """A pattern for the words that lead up to the licence of whatever the pattern `itself` matches."""
    return (
        rf"(?:^\W*|[,;:] |\b(?:and|but|while|that) )(?:(?:all|use) (?:of )?)?{itself}{_IS_UNDER}"
        rf"|{_WE_OFFER} {itself}(?: \w+)? under"
        rf"|licen[cs]e (?:of|for) {itself}(?: is|:)|{itself}(?:['’]s)? licen[cs]e is"
    )


def _named(found: re.Match[str]) -> NamedLicense:
    family = next(name for name in _FAMILIES if found[name])
    conditions = [name for name, words in _CONDITIONS.items() if re.search(words, found["conditions"] or "", re.I)]
    return NamedLicense("-".join([family, *conditions]), found["version"] and found["version"].removesuffix(".0"))


def _ends(sentence: Sentence, found: re.Match[str]) -> bool:
    """Whether the name closes a list of licences, and does not begin a clause about something else."""
    return not re.match(r"(?i)(?: licen[cs]e)? (?:for|is|applies|covers)\b", sentence.text[found.end() :])


def _is_unattributed(sentence: Sentence, topic: Topic) -> bool:
    """Whether nothing around the sentence names another thing that a licence could be of."""
    beside = (*sentence.place.cells, *sentence.place.header)
    about_it = (
        sentence.offset == 0
        or bool(re.search(rf"(?im)^{_LICENSE_LABEL}:", sentence.text))
        or topic.follows_itself(sentence)
    )
    return topic.is_of_the_whole(sentence) and about_it and all(map(is_general, beside))


def _is_the_answer(sentence: Sentence, found: re.Match[str]) -> bool:
    """Whether the sentence is only a licence's name, under a heading or beside a cell that asks for the licence."""
    asking = (*sentence.place.headings[-1:], *sentence.place.lead_ins[-1:], *sentence.place.cells)
    bare = _FILLER.fullmatch(sentence.text, 0, found.start()) and _FILLER.fullmatch(
        _NAME.sub("", sentence.text[found.end() :])
    )
    return bool(bare) and any(re.fullmatch(_LICENSE_LABEL, text, re.IGNORECASE) for text in asking)
