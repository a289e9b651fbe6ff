"""How much of each corpus a run sees."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from registry.model.subject import Subject


@frozen
class Exposure:
    """A corpus in a run. `epochs` is the run's scheduled tokens, by this corpus's weight, over its training tokens."""

    sha256: str | None
    rows: int | None
    tokens: int | None
    weight: float | None
    epochs: float | None


def training(run: Subject, above: Iterable[Subject]) -> dict[str, Exposure]:
    if run.kind != "run":
        return {}
    corpora = {one.name: one for one in above if one.kind == "corpus" and one.ref in run.links}
    tokens = {name: one.splits.get("train", one.size).tokens for name, one in corpora.items()}
    weights = {name: share.weight for name, share in run.run.corpus.items()}
    # With no weights, each corpus is drawn in proportion to its size.
    drawn: dict[str, Any] = weights if any(weight is not None for weight in weights.values()) else tokens
    total = None if None in drawn.values() else sum(drawn.values())

    def epochs(name: str) -> float | None:
        amount = tokens[name]
        return run.run.tokens * drawn[name] / total / amount if run.run.tokens and total and amount else None

    return {
        name: Exposure(one.sha256, one.size.rows, tokens[name], weights[name], epochs(name))
        for name, one in corpora.items()
    }
