"""How much of each corpus a run sees."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import frozen

from registry.model.configs import Run, Share, Size
from registry.model.subject import Subject


@frozen
class Exposure:
    """A corpus in a run. `epochs` is how often the run goes over it, where the figures tell.

    `unit` says what `weight` counts, and `share` is its part of all the weights, where they can be added up.
    """

    sha256: str | None
    rows: int | None
    tokens: int | None
    weight: float | None
    epochs: float | None
    unit: str | None = None
    share: float | None = None


def _train_or_whole(corpus: Subject) -> Size:
    return corpus.splits.get("train", corpus.size)


def training(
    run: Subject, above: Iterable[Subject], size_of: Callable[[Subject], Size] = _train_or_whole
) -> dict[str, Exposure]:
    """`size_of` gives the part of a corpus that is trained on."""
    if run.kind != "run":
        return {}
    corpora = {one.name: one for one in above if one.kind == "corpus" and one.ref in run.links}
    sizes, mix = {name: size_of(one) for name, one in corpora.items()}, run.run.corpus
    shares = shares_of(mix)
    return {
        name: Exposure(
            one.sha256,
            one.size.rows,
            sizes[name].tokens,
            mix[name].weight,
            _epochs(name, run.run, sizes),
            mix[name].unit,
            shares.get(name),
        )
        for name, one in corpora.items()
    }


def shares_of(mix: Mapping[str, Share]) -> dict[str, float]:
    """Fractions of different corpora cannot be added up, nor can weights of different units."""
    weights, units = [one.weight for one in mix.values()], {one.unit for one in mix.values()}
    total = 0 if None in weights or units not in ({None}, {"rows"}) else sum(filter(None, weights))
    return {name: (one.weight or 0) / total for name, one in mix.items()} if total else {}


def _epochs(name: str, run: Run, sizes: Mapping[str, Size]) -> float | None:
    share, size = run.corpus[name], sizes[name]
    if share.unit:
        whole = size.rows if share.unit == "rows" else 1
        return run.epochs * share.weight / whole if run.epochs and whole and share.weight is not None else None
    weights = {corpus: one.weight for corpus, one in run.corpus.items()}
    weighted = any(weight is not None for weight in weights.values())
    if not run.tokens and (not weighted or len(weights) == 1):
        return run.epochs
    # With no weights, each corpus is drawn in proportion to its size.
    drawn: dict[str, Any] = weights if weighted else {corpus: one.tokens for corpus, one in sizes.items()}
    total = None if None in drawn.values() or any(one.unit for one in run.corpus.values()) else sum(drawn.values())
    return run.tokens * drawn[name] / total / size.tokens if run.tokens and total and size.tokens else None
