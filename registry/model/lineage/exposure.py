"""How much of each corpus a run sees."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import frozen

from registry.model.configs import Run, Share, Size
from registry.model.splits import held_out_splits, is_training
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


def _trained(corpus: Subject) -> Size:
    """Held-out splits would make a corpus seem larger, and so less often repeated."""
    sizes = [size for name, size in corpus.splits.items() if is_training(name, corpus.layout)] or [corpus.size]
    rows, tokens = ([getattr(size, unit) for size in sizes] for unit in ("rows", "tokens"))
    profile = corpus.manifest.profile if corpus.manifest and not held_out_splits(corpus.splits, corpus.layout) else None
    by_column = sum(one.rows for one in profile.held_out.values()) if profile else 0
    return Size(rows=None if None in rows else sum(rows) - by_column, tokens=None if None in tokens else sum(tokens))


def training(run: Subject, above: Iterable[Subject]) -> dict[str, Exposure]:
    if run.kind != "run":
        return {}
    corpora = {one.name: one for one in above if one.kind == "corpus" and one.ref in run.links}
    sizes, mix = {name: _trained(one) for name, one in corpora.items()}, run.run.corpus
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
        part, passes = _part(share, size), _passes(run, sizes)
        return part * passes if part is not None and passes else None
    weights = {corpus: one.weight for corpus, one in run.corpus.items()}
    weighted = any(weight is not None for weight in weights.values())
    if not run.tokens and (not weighted or len(weights) == 1):
        return run.epochs
    # With no weights, each corpus is drawn in proportion to its size.
    drawn: dict[str, Any] = weights if weighted else {corpus: one.tokens for corpus, one in sizes.items()}
    total = None if None in drawn.values() or any(one.unit for one in run.corpus.values()) else sum(drawn.values())
    return run.tokens * drawn[name] / total / size.tokens if run.tokens and total and size.tokens else None


def _part(share: Share, size: Size) -> float | None:
    """How much of a corpus one pass over the mix takes, for a weight that has a unit."""
    whole = {"rows": size.rows, "fraction": 1}.get(share.unit or "")
    return share.weight / whole if whole and share.weight is not None else None


def _passes(run: Run, sizes: Mapping[str, Size]) -> float | None:
    """How often the run goes over such a mix. Where both `tokens` and `epochs` say, the larger counts."""
    parts = [(_part(share, sizes[name]), sizes[name].tokens) for name, share in run.corpus.items()]
    amounts = [part * tokens for part, tokens in parts if part is not None and tokens is not None]
    one_pass = sum(amounts) if len(amounts) == len(parts) else 0
    return max(run.tokens / one_pass if run.tokens and one_pass else 0, run.epochs or 0) or None
