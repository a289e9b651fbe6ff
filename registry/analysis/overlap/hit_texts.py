"""Prints of the texts that hit, by which a later scan knows whether a changed benchmark still has them."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from itertools import pairwise

from registry.analysis.overlap.items import Items
from registry.model.canonical import digest, plain
from registry.model.records.overlap import Overlap
from registry.model.records.scans import HitTexts

MOST_PRINTS = 1000


def hit_texts(items: Items, overlap: Overlap) -> HitTexts | None:
    """None where the hits are too many, are not all texts, or leave a private benchmark no key."""
    hit = {at for grade in ("exact", "near", "near-duplicate") for at in overlap.found.get(grade, ())}
    if not 0 < len(hit) <= MOST_PRINTS or overlap.own_files or overlap.found.get("id"):
        return None
    key = _unmet_key(items, overlap) if items.config.private else ""
    if key is None:
        return None
    return HitTexts(tuple(sorted({_print(key, items.texts[at].text) for at in hit})), key and _print(key, ""))


def still_sought(items: Items, earlier: Iterable[HitTexts]) -> tuple[str, ...]:
    """The digests of those whose every text is among the items."""

    @cache
    def prints_under(key_print: str) -> set[str]:
        key = next((key for key in _private_keys(items) if _print(key, "") == key_print), "") if key_print else ""
        return {_print(key, one.text) for one in items.texts}

    return tuple(sorted({digest(plain(one)) for one in earlier if prints_under(one.key).issuperset(one.prints)}))


def _unmet_key(items: Items, overlap: Overlap) -> str | None:
    met = {at for numbers in overlap.found.values() for at in numbers}
    unmet = (key for at, key in enumerate(_private_keys(items)) if met.isdisjoint([at, at + 1]))
    return max(unmet, key=len, default=None)


def _private_keys(items: Items) -> list[str]:
    """With a plain hash, anyone could tell which row is the item. Two texts that the corpus lacks keep that secret."""
    return [f"{first.text}\0{second.text}" for first, second in pairwise(items.texts)]


def _print(key: str, text: str) -> str:
    return sha256(f"hit\0{key}\0{text}".encode(errors="surrogatepass")).hexdigest()[:16]
