"""Licences and terms as people write them, such as "Gemma Terms of Use" or "Creative Commons Attribution 4.0"."""

import re
from collections.abc import Iterator
from functools import lru_cache

# Each phrase stands for that part of an id. They are replaced in this order.
_ABBREVIATIONS = {
    "creative commons": "cc",
    "cc zero|cc0( 1)?( universal)?": "cc0",
    "open data commons attribution": "odc by",
    "(open data commons )?open database": "odbl",
    "attribution": "by",
    "non ?commercial": "nc",
    "share ?alike": "sa",
    "no ?deriv(ative)?s|no derivative works": "nd",
    "general public": "gpl",
    "lesser gpl": "lgpl",
    "affero gpl": "agpl",
    "mozilla public": "mpl",
    "eclipse public": "epl",
    "european union public": "eupl",
    "computational use of data|c uda": "c-uda",  # With its hyphen, or it would be CUDA.
    "community data": "cdla",
}
_KINDS_OF_TERMS = r"licen[cs]e|agreement|terms|tos|policy|policies|eula"
_FILLER = re.compile(
    rf"\b({_KINDS_OF_TERMS}|the|of|use|usage|acceptable|prohibited|services?|and conditions|business|api|community"
    r"|software|public|international|unported|generic|version|v|gnu|meta|google|s)\b"
)
_NON_COMMERCIAL = re.compile(
    r"(?<!commercial and )(?<!commercial or )\bnon[- ]?commercial(?! (and|or) commercial)"
    r"|\b(no|not|never)\b( [\w-]+){0,5} commercial"
    r"|\bcommercial( [\w-]+){0,4} (prohibited|forbidden|not|requires|needs)\b"
    r"|\b(no|not|never)\b( [\w-]+){0,5} (resale|for-profit|(re)?sold|(re)?sell)"
    r"|\b(research|academic|personal|educational)( [\w-]+){0,3}[- ]only\b"
    r"|\b(only|solely)( [\w-]+){0,3} (research|academic)\b",
    re.IGNORECASE,
)
_BANNED_USE = (
    r"(train(ing)?|fine-?tun(e|ing)|distil\w*|(re-?)?(distribut|publish|shar)(e|ed|ing|ion)?"
    r"|(develop|improve)( [\w-]+){0,5} models?)"
)
_NO_TRAINING_OR_SHARING = re.compile(
    rf"(\b(no|not|never|cannot|prohibit\w*|forbid\w*)(?! (restrict|limit))|n['’]t)( [\w/-]+){{0,7}} {_BANNED_USE}\b"
    rf"|\b{_BANNED_USE}( [\w-]+){{0,6}} (prohibited|forbidden|not (allowed|permitted))"
    r"|\b(evaluation|testing)( [\w-]+){0,2} only\b|\ball rights reserved\b"
    r"|\binternal( [\w-]+){0,3} only\b|\b(only|solely)( [\w-]+){0,2} internal|\b(is|are|strictly) confidential\b"
    r"|\bnot (for (public|external)|(to )?be (released|made public))\b",
    re.IGNORECASE,
)
_LONGEST_NAME = 10  # In words.


@lru_cache(maxsize=4096)
def name_key(text: str) -> str:
    """What an id and the names for it have in common: `CC-BY-4.0` and "Creative Commons Attribution 4" give `ccby4`."""
    text = re.sub(r"\(?https?://\S+", " ", text.casefold())
    if (restated := re.fullmatch(r"([^()]+)\(([^()]+)\)\W*", text)) and name_key(restated[1]) == name_key(restated[2]):
        return name_key(restated[1])
    words = " ".join(re.findall(r"\d+(?:\.\d+)*|[^\W_]+?(?=v\d)|[^\W\d_]+0?|[+()]", text))
    words = re.sub(r"\.0\b", "", words)
    for phrase, abbreviation in _ABBREVIATIONS.items():
        words = re.sub(rf"\b({phrase})\b", abbreviation, words)
    return _FILLER.sub("", words).replace(" ", "")


def names_terms_of_use(text: str) -> bool:
    """An institution's terms of use are not the licence that bears its name: "MIT terms of use" is not MIT."""
    return bool(re.search(r"\b(terms|tos|policy|policies|eula)\b", text, re.IGNORECASE))


def reads_as_name(text: str) -> bool:
    """Whether text is the title of some terms, such as "Qwen License Agreement", and not a sentence."""
    if re.fullmatch(r"ccby(nc|sa|nd)*[\d.]*", name_key(text)):
        return True
    title = rf"((?:\S+ ){{1,4}}?)(({_KINDS_OF_TERMS}|of use|of service|and conditions|v?[\d.]+)\b ?)+(\.?)"
    found = re.fullmatch(title, text.strip(), re.IGNORECASE)
    if found is None or not re.search(_KINDS_OF_TERMS, text, re.IGNORECASE):
        return False
    return not found[4] or not any(word.islower() for word in found[1].split())


def forbids_commercial_use(sentence: str) -> bool:
    """Whether it reads so, as "Non-commercial use only" and "For research purposes only" do."""
    return bool(_NON_COMMERCIAL.search(sentence))


def forbids_training_or_sharing(sentence: str) -> bool:
    """Whether it reads so, as "Outputs may not be used to train other models" and "Do not redistribute" do."""
    return bool(_NO_TRAINING_OR_SHARING.search(sentence))


def possible_names(sentence: str) -> Iterator[str]:
    """The runs of words in a sentence that may name a licence: those with a version, or a word such as "terms"."""
    words = re.sub(r"[()]", " ", sentence).split()
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
            if re.search(rf"\d|{_KINDS_OF_TERMS}", run := " ".join(words[start:end]), re.IGNORECASE):
                yield run
