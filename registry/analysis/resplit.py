"""Rows that an earlier version held out, and that a later one has among its training data."""

from itertools import compress

import numpy as np

from registry.analysis.edited_copies import best_shares, count_copies, sought_texts
from registry.analysis.split_overlap import Mask, SplitOverlap, is_among, leaked_into
from registry.model.splits import is_held_out
from registry.rows.content import InputPrints, TextPrints
from registry.rows.file_set import FileSet
from registry.rows.sweep import cached_result, result

# A held-out row with this much of a text is taken to be its copy, which spares a search of the training data.
MOSTLY = 0.8


def newly_trained_on(child: FileSet, earlier: FileSet) -> int:
    """How many of the rows that an earlier version held out are in the child's training data."""
    now, before = SplitOverlap(child), SplitOverlap(earlier)
    training, kept_apart = np.ones(child.row_count, bool), np.zeros(earlier.row_count, bool)
    # A leaked row may rightly have left the held-out side, but to drop that whole side mends no leak.
    training[now.rows], kept_apart[before.rows[~before.in_training] if len(now.rows) else before.rows] = False, True
    moved = leaked_into(child, training, earlier, kept_apart)
    if not moved:
        return _edited_and_trained_on(child, training, earlier, kept_apart)
    # What the child holds out too is its own leak.
    return moved if moved >= child.row_count else max(moved - int(np.count_nonzero(now.leaked)), 0)


def _edited_and_trained_on(child: FileSet, training: Mask, earlier: FileSet, kept_apart: Mask) -> int:
    """At least this many held-out rows are gone from the child's held-out splits, and in its training data reworded."""
    ours, theirs = (result(files, TextPrints(files.layout)) for files in (child, earlier))
    lost, new = np.flatnonzero(kept_apart & ~is_among(theirs, ours)), ~is_among(ours, theirs)
    # No more rows than were held out may well be a set to evaluate on.
    if not len(lost) or not (new & training).any() or child.row_count <= np.count_nonzero(kept_apart):
        return 0
    texts = sought_texts(earlier, lost)
    still_held_out = best_shares(texts, child, np.flatnonzero(new & ~training))
    texts = tuple(compress(texts, still_held_out < MOSTLY))
    shares = best_shares(texts, child, np.flatnonzero(new & training))
    shares[shares <= still_held_out[still_held_out < MOSTLY]] = 0
    return count_copies(texts, shares, earlier, np.flatnonzero(~kept_apart))


def same_texts_trained_on(child: FileSet, earlier: FileSet) -> int | None:
    """As `newly_trained_on`, by exact text alone. The cache has those prints even when the earlier files are gone.

    None where that finds no row, though some have left the held-out splits and may be among new training rows.
    """
    ours, theirs = (result(files, TextPrints(files.layout)) for files in (child, earlier))
    held = earlier.for_each_row([is_held_out(file.split, earlier.layout) for file in earlier.files])
    kept_apart = SplitOverlap(child).rows
    training = np.delete(ours, kept_apart)
    if moved := np.count_nonzero(is_among(theirs[held], training) & ~is_among(theirs[held], theirs[~held])):
        return int(moved)
    lost, prompts = ~is_among(theirs[held], ours), cached_result(earlier, InputPrints(earlier.layout))
    if lost.any() and prompts is not None:
        asked = result(child, InputPrints(child.layout))
        lost &= ~is_among(prompts[held], asked[kept_apart]) | is_among(prompts[held], np.delete(asked, kept_apart))
    return None if lost.any() and not is_among(training, theirs).all() else 0
