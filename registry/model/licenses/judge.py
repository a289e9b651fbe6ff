"""Whether material under one licence may go out under another, judged from the duties in the table."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, Literal

from attrs import frozen

from registry.model.configs import License
from registry.model.errors import RegistryError
from registry.model.licenses.names import name_key, names_terms_of_use
from registry.model.licenses.table import (
    AMBIGUOUS,
    CONFLICTS,
    DEDICATIONS,
    HUB_LABELS,
    HUB_SPELLINGS,
    LICENSES,
    UNSETTLED,
)

CustomLicenses = Mapping[str, License]
KnownLicense = tuple[str, License]
Ruling = Literal["pass", "fail", "unknown"]

_BEST_FIRST = ("pass", "unknown", "fail")


@frozen
class Judgement:
    """`chosen` holds the licences whose duties apply, and `unlisted` the names that are not in the table."""

    status: Ruling
    reason: str
    chosen: tuple[KnownLicense, ...] = ()
    unlisted: tuple[str, ...] = ()


@frozen
class _Compound:
    operator: Literal["AND", "OR", "WITH"]
    parts: "tuple[_Compound | str, ...]"


_Expression = _Compound | str


def _fold(text: str) -> str:
    return "-".join(text.casefold().split()).removeprefix("licenseref-")


_BUILT_IN = {
    _fold(spelling): id for id in LICENSES for spelling in (id, HUB_SPELLINGS.get(id, id), id.replace("-or-later", "+"))
}


def lookup(text: str, extra: CustomLicenses) -> KnownLicense | None:
    """The id and duties of one licence, given by its id, its Hub label or its name, in any letter case."""
    folded = _fold(text)
    if id := _BUILT_IN.get(folded):
        return id, LICENSES[id]
    if folded in AMBIGUOUS:
        return None
    if custom := next(((id, terms) for id, terms in extra.items() if _fold(id) == folded), None):
        return custom
    if (id := _built_in_by_name().get(name_key(text))) and (LICENSES[id].name or not names_terms_of_use(text)):
        return id, LICENSES[id]
    return next(((id, one) for id, one in extra.items() if one.name and _title(one.name) == _title(text)), None)


@cache
def _built_in_by_name() -> dict[str, str]:
    by_id = {name_key(spelling): id for spelling, id in _BUILT_IN.items()}
    return by_id | {name_key(terms.name): id for id, terms in LICENSES.items() if terms.name}


def _title(name: str) -> str:
    return _fold(name).removeprefix("the-").removesuffix(".")


def refuse_redefinition(extra: CustomLicenses) -> None:
    """Raises if a workspace's own licence takes an id that is built in, which could weaken that licence."""
    taken = {folded: f"the built-in licence {id}" for folded, id in _BUILT_IN.items()}
    taken |= dict.fromkeys(AMBIGUOUS, "a Hub label that stands for many licences")
    for id in extra:
        if _fold(id) in taken:
            message = f"`licenses.{id}` would redefine {taken[_fold(id)]}"
            raise RegistryError(message, "conf/registry.yaml", hint="Give it an id of its own.")
        taken[_fold(id)] = f"`licenses.{id}`"


def canonical(text: str, extra: CustomLicenses) -> str:
    """The licence or expression, with each known licence written as its id."""
    return _spell(_parse(text, extra), extra)


def hub_label(text: str, extra: CustomLicenses) -> str | None:
    """The Hugging Face Hub's label for the licence, if it has one."""
    id = canonical(text, extra)
    label = HUB_SPELLINGS.get(id) or re.sub(r"-(only|or-later)$", "", _fold(id))
    return label if label in HUB_LABELS else None


def judge(
    source_license: str | None, release_license: str | None, extra: CustomLicenses, *, changed: bool
) -> Judgement:
    """May material under the first licence be published in a release under the second?"""
    release = _parse(release_license, extra) if release_license and release_license.strip() else None

    def under_release(source: KnownLicense) -> Judgement:
        if release is None:
            return Judgement("unknown", "the release declares no licence")
        return _judge_release(source, release, extra, changed)

    return _judge_expression(source_license, extra, under_release)


def judge_outputs(model_license: str | None, extra: CustomLicenses) -> Judgement:
    """May what a model wrote be published as training data?"""
    return _judge_expression(model_license, extra, _judge_output_terms)


def _parse(text: str, extra: CustomLicenses) -> _Expression:
    """Text that is not a valid expression is taken as one name."""
    plain = lookup(text, extra) or not re.search(r"[\s()]", text)
    return text if plain else _parse_expression(text)


@lru_cache(maxsize=256)
def _parse_expression(text: str) -> _Expression:
    # Without the library's list of licences, which reads `gpl` as GPL-1.0-or-later.
    from license_expression import ExpressionError, LicenseWithExceptionSymbol, Licensing

    licensing = Licensing()

    def plain(node: Any) -> _Expression:
        if isinstance(node, LicenseWithExceptionSymbol):
            return _Compound("WITH", (node.license_symbol.key, node.exception_symbol.key))
        if node.isliteral:
            return str(node.key)
        return _Compound("AND" if isinstance(node, licensing.AND) else "OR", tuple(map(plain, node.args)))

    try:
        parsed = plain(licensing.parse(text))
    except (ExpressionError, AssertionError, AttributeError, IndexError, TypeError, RecursionError):
        return text
    # The library drops a dangling operator, as in `MIT OR ISC AND`.
    words = [re.findall(r"[^\s()]+", spelled.casefold()) for spelled in (text, _spell(parsed, {}, ids=False))]
    return parsed if words[0] == words[1] else text


def _spell(expression: _Expression, extra: CustomLicenses, ids: bool = True) -> str:
    if isinstance(expression, str):
        return known[0] if ids and (known := lookup(expression, extra)) else expression
    return f" {expression.operator} ".join(
        _spell(part, extra, ids)
        if isinstance(part, str) or part.operator == "WITH"
        else f"({_spell(part, extra, ids)})"
        for part in expression.parts
    )


def _judge_expression(text: str | None, extra: CustomLicenses, ask: Callable[[KnownLicense], Judgement]) -> Judgement:
    """Every side of an AND must be met, and one side of an OR."""

    def walk(expression: _Expression) -> Judgement:
        if isinstance(expression, str):
            if (known := lookup(expression, extra)) is None:
                return _unjudged(expression, extra)
            answer = ask(known)
            return Judgement(answer.status, answer.reason, (known,))
        if expression.operator == "WITH":
            return Judgement("unknown", _unjudged(expression, extra).reason, walk(expression.parts[0]).chosen)
        return (all_of if expression.operator == "AND" else best_of)(map(walk, expression.parts))

    return walk(_parse(text, extra)) if text and text.strip() else Judgement("unknown", "no licence is declared")


def _unjudged(expression: _Expression, extra: CustomLicenses) -> Judgement:
    if isinstance(expression, _Compound):
        return Judgement("unknown", f"the exception in `{_spell(expression, extra)}` cannot be judged")
    if _fold(expression) in AMBIGUOUS:
        return Judgement("unknown", f"`{expression}` names no single licence")
    return Judgement("unknown", f"`{expression}` is not a known licence or expression", unlisted=(expression,))


def all_of(judgements: Iterable[Judgement]) -> Judgement:
    """The worst status. Every objection is kept, so that whoever excuses a failure also reads the doubts beside it."""
    every = list(judgements)
    status = max((one.status for one in every), key=_BEST_FIRST.index)
    reasons = dict.fromkeys(one.reason for one in every if one.status != "pass" or status == "pass")
    chosen = dict(known for one in every for known in one.chosen)
    unlisted = dict.fromkeys(name for one in every for name in one.unlisted)
    return Judgement(status, "; ".join(reasons), tuple(chosen.items()), tuple(unlisted))


def best_of(judgements: Iterable[Judgement]) -> Judgement:
    return min(judgements, key=lambda one: (_BEST_FIRST.index(one.status), not one.chosen))


def _judge_release(source: KnownLicense, release: _Expression, extra: CustomLicenses, changed: bool) -> Judgement:
    if isinstance(release, str) and (known := lookup(release, extra)):
        objections = list(_objections(source, known, changed))
        return all_of(objections) if objections else Judgement("pass", f"{source[0]} allows a release under {known[0]}")
    if isinstance(release, str) or release.operator == "WITH":
        return Judgement("unknown", f"for the release, {_unjudged(release, extra).reason}")
    judged = [_judge_release(source, part, extra, changed) for part in release.parts]
    if release.operator == "OR":
        # Whoever takes the release picks the side.
        return all_of(judged)
    best = best_of(judged)
    others = [part for part, one in zip(release.parts, judged, strict=True) if one.status != "pass"]
    if best.status == "pass" and any(_may_clash(source[1], part, extra) for part in others):
        return Judgement("unknown", f"{source[0]} may conflict with the rest of `{_spell(release, extra)}`")
    return best


def _may_clash(source: License, beside: _Expression, extra: CustomLicenses) -> bool:
    """Share-alike bars added restrictions, and a licence that is not known may add anything."""
    if isinstance(beside, _Compound):
        return any(_may_clash(source, part, extra) for part in beside.parts)
    if (known := lookup(beside, extra)) is None:
        return True
    other = known[1]
    return source.share_alike and any((other.share_alike, other.non_commercial, other.no_derivatives, other.outputs))


def _objections(source: KnownLicense, release: KnownLicense, changed: bool) -> Iterator[Judgement]:
    (id, terms), (offer, offered) = source, release
    if terms.no_derivatives and changed:
        yield Judgement("fail", f"{id} allows no derivatives, and the material was changed")
    if id == offer:
        return
    if terms.no_derivatives:
        yield Judgement("unknown", f"{id} allows no derivatives, and a release under {offer} may be one")
    if terms.non_commercial and not offered.non_commercial:
        yield Judgement("fail", f"{id} is non-commercial, and {offer} allows commercial use")
    if reason := UNSETTLED.get((id, offer)):
        yield Judgement("unknown", f"{id} cannot be judged in a release under {offer}: {reason}")
    elif terms.share_alike and _fold(offer) not in {_fold(canonical(one, {})) for one in terms.compatible}:
        others = [one for one in dict.fromkeys(terms.compatible) if one != id]
        allowed = " or ".join((id, *others)) if len(others) < 4 else f"{id} or a compatible licence"
        yield Judgement("fail", f"{id} is share-alike: the release must be under {allowed}, not {offer}")
    if (terms.credit or terms.link) and offer in DEDICATIONS:
        yield Judgement("fail", f"{id} requires attribution, which {offer} waives")
    elif terms.credit and not offered.credit:
        yield Judgement("unknown", f"{id} requires credit, and {offer} does not ask its users to keep it")
    if (id, offer) in CONFLICTS:
        yield Judgement("fail", f"{id} sets conditions that {offer} does not allow")
    if terms.caveat:
        yield Judgement("unknown", f"{id} cannot be judged in a release under {offer}: {terms.caveat}")


def _judge_output_terms(model: KnownLicense) -> Judgement:
    id, terms = model
    if terms.no_training:
        return Judgement("fail", f"under {id}, {terms.outputs or 'its outputs may not be used to train other models'}")
    if terms.outputs:
        return Judgement("unknown", f"under {id}, {terms.outputs}")
    if terms.non_commercial or terms.no_derivatives:
        return Judgement("unknown", f"{id} restricts the model's use, which may reach its outputs")
    return Judgement("pass", f"{id} does not restrict a model's outputs")
