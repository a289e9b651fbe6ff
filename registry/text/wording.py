"""Where sentences end, and what is left of one when its typography is taken away."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from registry.text.escape import terminal

_CLOSERS = "\"'”’»)\\]」*_`"
_STOP = re.compile(rf"(?<![.!?])[.!?]++(?:\[\^?\w{{1,20}}\])?[{_CLOSERS}]*+\s+|[。！？][{_CLOSERS}]*\s*")
_RUNS_ON = re.compile(r"(\b(e\.g|i\.e|cf|vs|viz|approx|incl|excl|dr|mr|mrs|ms|prof)|\.\.)\.$", re.IGNORECASE)
_MAY_RUN_ON = re.compile(r"\b(etc|al|inc|ltd|co|corp|no|fig|sec|art|ver|vol|[a-z])\.$", re.IGNORECASE)

_CJK = "\u3040-\u30ff\u3400-\u9fff"
_URL = r"https?://(?:[^\s<>()`]|\([^\s<>()]*\))*(?:[^\s<>().,;:!?*`\]。]|\([^\s<>()]*\))"
_TOKEN = re.compile(rf"{_URL}|[^\W_{_CJK}]+(?:[.,]\d+)*|[^\s_*`\\]")
_LINK = re.compile(rf"\[([^\[\]]*)\]\(({_URL})\)")
_NOTE_MARK = re.compile(r"\[\^\w{1,20}\]|(?<=\.)\[\d{1,3}\]")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\"'‘’‚‛“”„‟«»‹›ʼ\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f")
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "...", "。": ".", "！": "!", "？": "?"}
)
_FILLERS = """
    a an the of to in on for by with and or is are was were be been it its this that these those as at from we our
    their has have had do does did not no
"""
_FILLER = frozenset(_FILLERS.split())


def split(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence with its offset."""
    start = 0
    for stop in _STOP.finditer(text):
        before, after = text[max(stop.start() - 8, 0) : stop.end()].rstrip(), text[stop.end() : stop.end() + 1]
        if not (_RUNS_ON.search(before) or (_MAY_RUN_ON.search(before) and not after.isupper())):
            yield start, text[start : stop.end()].rstrip()
            start = stop.end()
    if text[start:].strip():
        yield start, text[start:].rstrip()


@lru_cache(maxsize=8192)
def key(text: str) -> str:
    """Its words and signs, each followed by a space, without case, quotes, emphasis or a final stop."""
    plain = unicodedata.normalize("NFC", terminal(" ".join(text.split()))).casefold().translate(_TYPOGRAPHY)
    plain = _LINK.sub(r"\1 (\2)", _NOTE_MARK.sub("", plain))
    tokens = [_address(token) if is_url(token) else token for token in _TOKEN.findall(re.sub("--+", "-", plain))]
    tokens = ["." if token == "!" else token for token in tokens]
    # An ellipsis is no stop: the sentence goes on.
    if tokens[-1:] == ["."] and tokens[-3:] != ["."] * 3:
        tokens.pop()
    return "".join(f"{token} " for token in tokens)


def is_url(token: str) -> bool:
    return token.startswith(("http://", "https://"))


def _address(url: str) -> str:
    return re.sub(r"\s", "%20", unquote(url).casefold()).rstrip("/")


@lru_cache(maxsize=8192)
def topics(text: str) -> frozenset[str]:
    """Rough stems of the words that carry its meaning. Numbers, URLs and names with digits stay whole."""
    return frozenset(
        word.removesuffix("s")[:5] if word.isalpha() else word
        for word in key(text).split()
        if word[0].isalnum() and word not in _FILLER
    )
