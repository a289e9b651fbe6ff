"""Whether material under one licence may go out under another, judged from the duties in the table."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from attrs import frozen

from registry.model.configs import License
from registry.model.errors import RegistryError
from registry.model.licenses.table import AMBIGUOUS, CONFLICTS, DEDICATIONS, HUB_LABELS, HUB_SPELLINGS, LICENSES

Extra = Mapping[str, License]
Known = tuple[str, License]
Ruling = Literal["pass", "fail", "unknown"]

_BEST_FIRST = ("pass", "unknown", "fail")


@frozen
class Judgement:
    """`chosen` holds the licences whose duties apply."""

    status: Ruling
    reason: str
    chosen: tuple[Known, ...] = ()


@frozen
class _Joined:
    operator: Literal["AND", "OR", "WITH"]
    parts: "tuple[_Joined | str, ...]"


_Expression = _Joined | str


def _fold(text: str) -> str:
    return "-".join(text.casefold().split()).removeprefix("licenseref-")


_BUILT_IN = {
    _fold(spelling): id for id in LICENSES for spelling in (id, HUB_SPELLINGS.get(id, id), id.replace("-or-later", "+"))
}


def lookup(text: str, extra: Extra) -> Known | None:
    """One id or Hub label, in any letter case."""
    folded = _fold(text)
    if id := _BUILT_IN.get(folded):
        return id, LICENSES[id]
    if folded in AMBIGUOUS:
        return None
    return next(((id, terms) for id, terms in extra.items() if _fold(id) == folded), None)


def refuse_redefinition(extra: Extra) -> None:
    taken = {folded: f"the built-in licence {id}" for folded, id in _BUILT_IN.items()}
    taken |= dict.fromkeys(AMBIGUOUS, "a Hub label that stands for many licences")
    for id in extra:
        if _fold(id) in taken:
            message = f"`licenses.{id}` would redefine {taken[_fold(id)]}"
            raise RegistryError(message, "conf/registry.yaml", hint="Give it an id of its own.")
        taken[_fold(id)] = f"`licenses.{id}`"


def canonical(text: str, extra: Extra) -> str:
    return _spell(_parse(text, extra), extra)


def hub_label(text: str, extra: Extra) -> str | None:
    id = canonical(text, extra)
    label = HUB_SPELLINGS.get(id) or re.sub(r"-(only|or-later)$", "", _fold(id))
    return label if label in HUB_LABELS else None


def judge(source_license: str | None, release_license: str | None, extra: Extra, *, changed: bool) -> Judgement:
    """May material under the first licence be published in a release under the second?"""
    release = _parse(release_license, extra) if release_license and release_license.strip() else None

    def under_release(source: Known) -> Judgement:
        if release is None:
            return Judgement("unknown", "the release declares no licence")
        return _offered(source, release, extra, changed)

    return _over(source_license, extra, under_release)


def judge_outputs(model_license: str | None, extra: Extra) -> Judgement:
    """May what a model wrote be published as training data?"""
    return _over(model_license, extra, _outputs)


def _parse(text: str, extra: Extra) -> _Expression:
    """Text that is no expression stands as one name, which nothing will know."""
    plain = lookup(text, extra) or not re.search(r"[\s()]", text)
    return text if plain else _parse_expression(text)


@lru_cache(maxsize=256)
def _parse_expression(text: str) -> _Expression:
    # Without the library's list of licences, which reads `gpl` as GPL-1.0-or-later.
    from license_expression import ExpressionError, LicenseWithExceptionSymbol, Licensing

    licensing = Licensing()

    def plain(node: Any) -> _Expression:
        if isinstance(node, LicenseWithExceptionSymbol):
            return _Joined("WITH", (node.license_symbol.key, node.exception_symbol.key))
        if node.isliteral:
            return str(node.key)
        return _Joined("AND" if isinstance(node, licensing.AND) else "OR", tuple(map(plain, node.args)))

    try:
        parsed = plain(licensing.parse(text))
    except (ExpressionError, AssertionError, AttributeError, IndexError, TypeError, RecursionError):
        return text
    # The library drops a dangling operator, as in `MIT OR ISC AND`.
    words = [re.findall(r"[^\s()]+", spelled.casefold()) for spelled in (text, _spell(parsed, {}, ids=False))]
    return parsed if words[0] == words[1] else text


def _spell(expression: _Expression, extra: Extra, ids: bool = True) -> str:
    if isinstance(expression, str):
        return known[0] if ids and (known := lookup(expression, extra)) else expression
    return f" {expression.operator} ".join(
        _spell(part, extra, ids)
        if isinstance(part, str) or part.operator == "WITH"
        else f"({_spell(part, extra, ids)})"
        for part in expression.parts
    )


def _over(text: str | None, extra: Extra, ask: Callable[[Known], Judgement]) -> Judgement:
    """Every side of an AND must be met, and one side of an OR."""

    def walk(expression: _Expression) -> Judgement:
        if isinstance(expression, str):
            if (known := lookup(expression, extra)) is None:
                return _unjudged(expression, extra)
            answer = ask(known)
            return Judgement(answer.status, answer.reason, (known,))
        if expression.operator == "WITH":
            return Judgement("unknown", _unjudged(expression, extra).reason, walk(expression.parts[0]).chosen)
        return (_all if expression.operator == "AND" else _best)(map(walk, expression.parts))

    return walk(_parse(text, extra)) if text and text.strip() else Judgement("unknown", "no licence is declared")


def _unjudged(expression: _Expression, extra: Extra) -> Judgement:
    if isinstance(expression, _Joined):
        return Judgement("unknown", f"the exception in `{_spell(expression, extra)}` cannot be judged")
    if _fold(expression) in AMBIGUOUS:
        return Judgement("unknown", f"`{expression}` names no single licence")
    return Judgement("unknown", f"`{expression}` is not a known licence or expression")


def _all(judgements: Iterable[Judgement]) -> Judgement:
    every = list(judgements)
    status = max((one.status for one in every), key=_BEST_FIRST.index)
    reasons = dict.fromkeys(one.reason for one in every if one.status == status)
    return Judgement(status, "; ".join(reasons), tuple(dict(known for one in every for known in one.chosen).items()))


def _best(judgements: Iterable[Judgement]) -> Judgement:
    return min(judgements, key=lambda one: (_BEST_FIRST.index(one.status), not one.chosen))


def _offered(source: Known, release: _Expression, extra: Extra, changed: bool) -> Judgement:
    if isinstance(release, str) and (known := lookup(release, extra)):
        objections = list(_objections(source, known, changed))
        return _all(objections) if objections else Judgement("pass", f"{source[0]} allows a release under {known[0]}")
    if isinstance(release, str) or release.operator == "WITH":
        return Judgement("unknown", f"for the release, {_unjudged(release, extra).reason}")
    judged = [_offered(source, part, extra, changed) for part in release.parts]
    if release.operator == "OR":
        # Whoever takes the release picks the side.
        return _all(judged)
    best = _best(judged)
    others = [part for part, one in zip(release.parts, judged, strict=True) if one.status != "pass"]
    if best.status == "pass" and any(_may_clash(source[1], part, extra) for part in others):
        return Judgement("unknown", f"{source[0]} may conflict with the rest of `{_spell(release, extra)}`")
    return best


def _may_clash(source: License, beside: _Expression, extra: Extra) -> bool:
    """Share-alike bars added restrictions, and a licence that is not known may add anything."""
    if isinstance(beside, _Joined):
        return any(_may_clash(source, part, extra) for part in beside.parts)
    if (known := lookup(beside, extra)) is None:
        return True
    return source.share_alike and (known[1].share_alike or known[1].non_commercial or known[1].no_derivatives)


def _objections(source: Known, release: Known, changed: bool) -> Iterator[Judgement]:
    (id, terms), (offer, offered) = source, release
    if terms.no_derivatives and changed:
        yield Judgement("fail", f"{id} allows no derivatives, and the material was changed")
    if id == offer:
        return
    if terms.no_derivatives:
        yield Judgement("unknown", f"{id} allows no derivatives, and a release under {offer} may be one")
    if terms.non_commercial and not offered.non_commercial:
        yield Judgement("fail", f"{id} is non-commercial, and {offer} allows commercial use")
    if terms.share_alike and _fold(offer) not in {_fold(canonical(one, {})) for one in terms.compatible}:
        allowed = " or ".join(dict.fromkeys((id, *terms.compatible)))
        yield Judgement("fail", f"{id} is share-alike: the release must be under {allowed}, not {offer}")
    if (terms.credit or terms.link) and offer in DEDICATIONS:
        yield Judgement("fail", f"{id} requires attribution, which {offer} waives")
    elif terms.credit and not offered.credit:
        yield Judgement("unknown", f"{id} requires credit, and {offer} does not ask its users to keep it")
    if (id, offer) in CONFLICTS:
        yield Judgement("fail", f"{id} sets conditions that {offer} does not allow")
    if terms.caveat:
        yield Judgement("unknown", f"{id} cannot be judged in a release under {offer}: {terms.caveat}")


def _outputs(model: Known) -> Judgement:
    id, terms = model
    if terms.no_training:
        return Judgement("fail", f"under {id}, {terms.outputs or 'its outputs may not be used to train other models'}")
    if terms.outputs:
        return Judgement("unknown", f"under {id}, {terms.outputs}")
    if terms.non_commercial or terms.no_derivatives:
        return Judgement("unknown", f"{id} restricts the model's use, which may reach its outputs")
    return Judgement("pass", f"{id} does not restrict a model's outputs")
