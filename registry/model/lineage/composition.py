"""What each source gives to a subject: measured where the rows name their sources, and otherwise as declared."""

from attrs import evolve, frozen

from registry.model.lineage.holdings import rows_from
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
    parts = [_part(subject, name, holding) for name, holding in subject.sources.items()]
    listed = [part for part in parts if part.state == "listed"]
    by_tokens = all(part.tokens is not None for part in listed)
    total = sum(part.tokens or 0 for part in listed) if by_tokens else subject.size.rows
    weights = sum(part.weight or 0 for part in parts)

    def shared(part: Part) -> Part:
        amount = part.tokens if by_tokens else part.rows
        share = amount / total if amount is not None and total else None
        return evolve(part, share=share, weight=part.weight / weights if part.weight else part.weight)

    return [shared(part) for part in parts]


def _part(subject: Subject, name: str, holding: Holding) -> Part:
    source, supply = holding.source, holding.supply
    census = subject.source_census
    tokens = rows_from(name, source, census.source_tokens) if census and census.source_tokens else None
    return Part(
        name,
        source.title or name,
        source.license,
        holding.state,
        holding.via,
        basis="measured" if census else "declared",
        rows=rows_from(name, source, census.sources) if census else supply.rows,
        tokens=tokens if census else supply.tokens,
        weight=supply.weight,
        permission=source.permission.license if source.permission else None,
    )
