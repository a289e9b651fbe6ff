"""Rows that earlier versions held out, and that a new one trains on."""

from contextlib import suppress

from registry.context.command import Context
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.lineage.graph import reachable
from registry.model.splits import held_out_splits, is_held_out
from registry.model.subject import Subject


def nearest_holding_out(context: Context, corpus: Subject) -> list[Subject]:
    """On each way up its lineage, the first version that holds rows out, and any whose rows that one trained on."""
    bare = context.resolver.bare
    ways = reachable(corpus.links, lambda ref: () if _holds_out(bare(ref)) else bare(ref).links)
    mixed_up = [Ref("corpus", name) for name in _of_parents(context, corpus) if name in context.catalog.names("corpus")]
    return [one for one in map(bare, dict.fromkeys([*ways, *mixed_up])) if _holds_out(one)]


def _of_parents(context: Context, corpus: Subject) -> dict[str, int]:
    return {name: rows for ref in corpus.links for name, rows in context.resolver.bare(ref).trained_on.items()}


def _holds_out(corpus: Subject) -> bool:
    return bool(held_out_splits(corpus.splits, corpus.layout) or held_out_by_column(corpus))


def held_out_by_column(corpus: Subject) -> list[str]:
    """The splits that only a `split` column holds out."""
    profile = corpus.manifest.profile if corpus.manifest else None
    return list(profile.held_out) if profile and not held_out_splits(corpus.splits, corpus.layout) else []


def trained_on(context: Context, corpus: Subject, recorded: dict[str, int]) -> dict[str, int]:
    """By ancestor. Where an ancestor's rows cannot be had, what was `recorded` here or of a parent stays."""
    from registry.analysis.split_overlap import newly_trained_on, overlap_consumers
    from registry.rows.sweep import Request, sweep

    files, found = context.files.rows_now(corpus), {}
    if all(is_held_out(file.split, corpus.layout) for file in files.files):
        return {}
    for earlier in nearest_holding_out(context, corpus):
        found[earlier.name] = (_of_parents(context, corpus) | recorded).get(earlier.name, 0)
        with suppress(Unavailable):
            theirs = context.files.rows_as_stamped(earlier)
            sweep(Request(theirs, overlap_consumers(theirs, always=True)))
            found[earlier.name] = newly_trained_on(files, theirs)
    return {name: rows for name, rows in found.items() if rows}
