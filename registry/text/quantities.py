"""Numbers as people write them: `4,020`, `4 020`, `57k`, `about 1.2 million`, `10B`, `14 MB`."""

import math
import re

from attrs import frozen

NUMBER = (
    r"(?<![\w.#$€£/])(?<!\w[-,])"
    r"(?P<number>\d{1,3}(?P<separator>[,_.'’\u00a0\u2009\u202f ])\d{3}(?:(?P=separator)\d{3}){0,5}|\d{1,19})"
    r"(?P<decimals>[.,]\d{1,2}|\.\d{3})?"
    r"(?:(?P<scale>(?-i:[kKmMBT]|bn)|\s?(?-i:[kKM]|[BT](?= tokens))|[\s-]?(?a:thousand|million|billion|trillion))"
    r"|\s?(?P<bytes>(?a:[kmgt]i?b)))?"
    r"(?P<plus>\+)?(?![\w%]|[-–.,/]\d)"
)
HEDGE = (
    r"(?P<about>~|≈|about|around|roughly|approximately|approx\.?|some|nearly|almost|close to|circa|ca\.)"
    r"|(?P<least>>|≥|(?:just |well |a little |slightly )?(?:over|more than)|at least|upwards of)"
    r"|(?P<most><|≤|(?:just |a little |slightly )?(?:under|less than|fewer than)|at most|up to)"
)
_HEDGE_BEFORE = re.compile(rf"(?<!\w)(?:{HEDGE}|exactly|precisely|only|just) ?$", re.IGNORECASE)
_POWERS = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "g": 9, "t": 12, "trillion": 12}
# How far off a figure may be that is written with a scale, or with a word such as "about".
_ROUNDED, _ABOUT = 0.05, 0.15


@frozen
class Quantity:
    """A written number, which is true of any count from `least` to `most`."""

    least: float
    most: float

    def fits(self, count: int) -> bool:
        return self.least <= count <= self.most

    @property
    def exact(self) -> int | None:
        return int(self.least) if self.least == self.most else None


def without_hedge(before: str) -> str:
    """The text before a number, less a closing word such as "about"."""
    return _HEDGE_BEFORE.sub("", before)


def quantity(found: re.Match[str], before: str) -> Quantity:
    """Reads a match of `NUMBER`. A rounded number may have been rounded down, or to the nearest."""
    scale = (found["scale"] or found["bytes"] or "").replace("-", "").strip().lower()
    whole, decimals = re.sub(r"\D", "", found["number"]), (found["decimals"] or "")[1:]
    if scale and found["separator"] == "." and not decimals:
        whole, decimals = whole[:-3], whole[-3:]
    power = _POWERS[scale[0] if found["bytes"] else scale] if scale else 0
    step = 10.0 ** (power - len(decimals))
    least = most = int(whole + decimals) * step if scale or decimals else int(whole)
    if scale or decimals:
        slack = _ROUNDED * least if (whole + decimals).endswith("0") else 0
        least, most = least - max(step / 2, slack), most + max(step, slack) - 1
    if found["bytes"]:
        # People write MB for 1000² bytes and for 1024².
        most *= 1.024 ** (power // 3)
    hedge = said.lastgroup if (said := _HEDGE_BEFORE.search(before)) else None
    if hedge == "about":
        return Quantity(least * (1 - _ABOUT), most * (1 + _ABOUT))
    return Quantity(0 if hedge == "most" else least, math.inf if hedge == "least" or found["plus"] else most)
