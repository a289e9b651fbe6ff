"""What each source gives to a subject: measured where rows name or are traced to their sources, else as declared."""

from collections import Counter

from attrs import evolve, frozen

from registry.model.lineage.source_values import SourceValues
from registry.model.records.measures import UNSOURCED
from registry.model.subject import Holding, Subject


@frozen
class Part:
    """`share` is the realised one, of tokens where they are known and otherwise of rows. `weight` is configured."""

    name: str
    title: str
    license: str | None
    state: str
    via: str | None
    basis: str
    rows: int | None
    tokens: int | None
    weight: float | None
    share: float | None = None
    permission: str | None = None


def composition(subject: Subject) -> list[Part]:
    census = None if subject.mislabelled else subject.source_census
    values = SourceValues({name: holding.source.match for name, holding in subject.sources.items()})
    rows = values.totals(census.sources) if census else None
    tokens = values.totals(census.source_tokens) if census and census.source_tokens else None
    # A source that no row names may have supplied those that name none.
    unsourced = census is not None and bool(census.sources.get(UNSOURCED))
    parts = [
        _part(name, holding, None if rows is not None and unsourced and not rows[name] else rows, tokens)
        for name, holding in subject.sources.items()
    ]
    listed = [part for part in parts if part.state == "listed"]
    by_tokens = all(part.tokens is not None for part in listed)
    total = sum(part.tokens or 0 for part in listed) if by_tokens else subject.size.rows
    weights = sum(part.weight or 0 for part in parts)

    def shared(part: Part) -> Part:
        amount = part.tokens if by_tokens else part.rows
        share = amount / total if amount is not None and total else None
        return evolve(part, share=share, weight=part.weight / weights if part.weight else part.weight)

    return [shared(part) for part in parts]


def _part(name: str, holding: Holding, rows: Counter[str] | None, tokens: Counter[str] | None) -> Part:
    source, supply = holding.source, holding.supply
    return Part(
        name,
        source.title or name,
        source.license,
        holding.state,
        holding.via,
        basis="declared" if rows is None else "measured",
        rows=supply.rows if rows is None else rows[name],
        tokens=supply.tokens if rows is None else None if tokens is None else tokens[name],
        weight=supply.weight,
        permission=source.permission.license if source.permission else None,
    )
