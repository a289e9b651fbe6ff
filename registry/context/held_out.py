"""Rows that earlier versions held out, and that a new one trains on."""

from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from registry.context.command import Context
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.lineage.graph import reachable
from registry.model.records.provenance import Provenance
from registry.model.splits import held_out_splits, is_held_out
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.rows.file_set import FileSet

Counts = dict[str, int | None]
# Each may cost a pass over its rows.
MOST_RELATIVES = 8


class TrainedOn(NamedTuple):
    """`Provenance.trained_on` and `Provenance.held_out_by`."""

    rows: Counts
    held_out_by: tuple[str, ...]


def nearest_holding_out(context: Context, corpus: Subject) -> list[Subject]:
    """On each way up its lineage, the first version that holds rows out, and any whose rows that one trained on."""
    bare = context.resolver.bare
    ways = reachable(corpus.links, lambda ref: () if holds_out(bare(ref)) else bare(ref).links)
    mixed_up = [Ref("corpus", name) for name in _of_parents(context, corpus) if name in context.catalog.names("corpus")]
    return [one for one in map(bare, dict.fromkeys([*ways, *mixed_up])) if holds_out(one)]


def _of_parents(context: Context, corpus: Subject) -> Counts:
    parents = map(context.resolver.bare, corpus.links)
    return {name: rows for parent in parents for name, rows in parent.trained_on.items() if rows}


def holds_out(corpus: Subject) -> bool:
    return bool(held_out_splits(corpus.splits, corpus.layout) or corpus.held_out_by_column)


def trained_on(context: Context, corpus: Subject, before: Provenance, copied: Sequence[Subject]) -> TrainedOn:
    """Where a version's rows cannot be had, what was recorded `before` of these bytes or of a parent stays.

    The versions that it has `copied` rows from count as its parents. So do released relatives whose rows are here.
    """
    files = context.files.rows_now(corpus)
    if all(is_held_out(file.split, corpus.layout) for file in files.files):
        return TrainedOn({}, ())
    known, found, holders = _of_parents(context, corpus) | before.trained_on, Counts(), []
    own = {one.sha256 for one in files.measures() if is_held_out(one.split, corpus.layout)}
    ancestors = nearest_holding_out(context, corpus)
    certain = {one.ref: one for one in (*ancestors, *filter(holds_out, copied))}
    relatives = {one.ref: one for one in _released_relatives(context, corpus, before.trained_on)}
    for earlier in (certain | relatives).values():
        theirs = {one.sha256 for one in context.files.stamped(earlier) if is_held_out(one.split, earlier.layout)}
        if theirs and theirs <= own:
            # It holds out the same files, so its own splits tell, whatever a parent trained on.
            found |= {earlier.name: 0} if earlier.name in known else {}
            continue
        rows = _count(context, files, earlier)
        if rows >= files.row_count if rows else rows is None and earlier.name in before.held_out_by:
            holders.append(earlier.name)
            rows = 0
        if earlier.ref not in certain and not rows and (rows == 0 or earlier.name not in known):
            continue
        # A copy with held-out rows of its own is taken to have kept the splits, unless the rows show otherwise.
        if rows is not None or earlier.name in known or earlier in ancestors or not holds_out(corpus):
            found[earlier.name] = known.get(earlier.name) if rows is None else rows
    return TrainedOn(found, tuple(holders))


def _released_relatives(context: Context, corpus: Subject, recorded: Counts) -> list[Subject]:
    """The last releases that hold rows out and have an ancestor in common with it, without being above or below it.

    Those that were `recorded` stay.
    """
    ours, found = set(context.graph.ancestors(corpus.ref)), []
    for ref in (one for one in context.ledger.event_paths if ours and one.kind == "corpus" and one not in ours):
        with suppress(RegistryError):  # Another version's broken records do not stop this stamp.
            if ref != corpus.ref and (release := context.ledger.release(ref)):
                theirs, other = context.graph.ancestors(ref), context.resolver.bare(ref)
                if holds_out(other) and corpus.ref not in theirs and not ours.isdisjoint(theirs):
                    found.append(((ref.name in recorded, release.time), other))
    return [one for _, one in sorted(found, key=itemgetter(0))[-MOST_RELATIVES:]]


def _count(context: Context, files: "FileSet", earlier: Subject) -> int | None:
    from registry.analysis.resplit import newly_trained_on, same_texts_trained_on
    from registry.analysis.split_overlap import overlap_consumers
    from registry.rows.sweep import Request, sweep

    theirs = context.files.rows_as_stamped(earlier)
    with suppress(Unavailable):
        sweep(Request(theirs, overlap_consumers(theirs, always=True)))
        return newly_trained_on(files, theirs)
    with suppress(Unavailable):
        return None if earlier.held_out_by_column else same_texts_trained_on(files, theirs)
    return None
