"""Rows that a new corpus shares with versions stamped before it, where their records say what its config does not.

A file's hash changes with its format, its shards and its ids, so the rows are compared by their training text.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter

import numpy as np

from registry.analysis.row_sources import RowSources
from registry.analysis.row_tests import Mask
from registry.analysis.split_overlap import LongEnough, Prints, is_among, training_rows
from registry.context.command import Context
from registry.context.drafts import with_lost_configs
from registry.context.memory import memory_of
from registry.context.source_tracer import SourceTracer, by_name
from registry.model.errors import RegistryError, Unavailable
from registry.model.limits import MIB
from registry.model.lineage.origins import is_free_to_leave_out, successor
from registry.model.records.events import Release, Withdrawal
from registry.model.records.measures import UNSOURCED
from registry.model.records.provenance import CopiedRows, Origin
from registry.model.records.url_names import is_url
from registry.model.release.content import left_unsaid
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.content import TextPrints
from registry.rows.file_set import FileSet
from registry.rows.selection import sweep_selected
from registry.rows.sweep import is_cached, result

# A search among other versions stops at these, so that it stays quick in a large workspace.
MOST_COMPARED_ROWS = 10_000_000
MOST_READ_BYTES = 64 * MIB
# Texts recur by chance. These many long ones do not. Where they are half of a corpus, nor do these many short ones, or
# a single long one.
LEAST_LONG_TEXTS, LEAST_SHORT_TEXTS = 5, 20
MEASURED_TEXTS = 200


class SearchBudget:
    """How much of other versions a search among them has compared and read."""

    def __init__(self, context: Context, own_rows: int) -> None:
        self._context, self._own_rows, self._rows, self._bytes = context, own_rows, 0, 0

    def rows_of(self, other: Subject, consumer: Consumer[Prints]) -> FileSet:
        """Its rows as they were stamped. They are `Unavailable` if the consumer's result costs more than is left."""
        # Only to list remote files would ask their server.
        if self._rows >= MOST_COMPARED_ROWS or any(is_url(one.path) for one in self._context.files.stamped(other)):
            raise Unavailable(f"the rows of {other.name} are not compared")
        files = self._context.files.rows_as_stamped(other)
        unread = 0 if is_cached(files, consumer) else other.size.bytes or 0
        if self._bytes + unread > MOST_READ_BYTES:
            raise Unavailable(f"the files of {other.name} are too large to compare")
        self._rows, self._bytes = self._rows + self._own_rows + (other.size.rows or 0), self._bytes + unread
        return files


_terms_of = attrgetter("license", "terms", "own", "defined")


class CopySearch:
    def __init__(self, context: Context, corpus: Subject, declared: Sequence[Origin]) -> None:
        self._files = context.files.rows_now(corpus)
        context = with_lost_configs(context, (ref for ref in context.ledger.stamped("corpus") if ref != corpus.ref))
        self._context, self._corpus, self._declared = context, corpus, declared
        self._budget = SearchBudget(context, self._files.row_count)
        self._parents = list(map(context.resolver.bare, corpus.links))
        self._ancestors = context.graph.ancestors(corpus.ref)
        self._memory = memory_of(context)
        self._inherited = {one.corpus: one for ref in corpus.links for one in self._memory.graph.of(ref).copies}

    def found(self) -> Iterator[CopiedRows]:
        """What a parent had copied stays in force where the rows cannot be compared again."""
        uncompared = dict(self._inherited)
        for other in self._others():
            with suppress(RegistryError):  # Another version's absent files do not stop this stamp.
                copied = self._copied_from(other)
                uncompared.pop(other.name, None)
                yield from filter(None, [copied])
        yield from uncompared.values()

    def _others(self) -> list[Subject]:
        """The nearest in size first.

        A build knows which of its ancestors' rows it took. But where it removes one parent's copies of another's
        rows, their text stays.
        """
        steps = self._corpus.corpus.build
        merges = len(self._parents) > 1 and any(step.kind == "dedupe" for step in steps or ())
        known = self._ancestors if steps is not None and not merges else ()
        found = []
        for ref in sorted(self._context.ledger.stamped("corpus")):
            if ref != self._corpus.ref and (ref not in known or ref.name in self._inherited):
                with suppress(RegistryError):
                    other = self._context.resolver.bare(self._context.catalog.find(str(ref), ("corpus",)))
                    found += [other] if other.manifest and other.manifest.has_rows else []
        return sorted(found, key=lambda one: abs((one.size.rows or 0) - self._files.row_count))

    def _copied_from(self, other: Subject) -> CopiedRows | None:
        recorded = self._memory.graph.of(other.ref).origins
        left_out = [one for one in recorded if not (self._is_declared(one) or is_free_to_leave_out(one))]
        unrelated = other.ref not in self._ancestors
        # A release may be withdrawn later, when nothing compares the rows any more.
        may_hold_all = 2 * self._files.row_count >= (other.size.rows or 0)
        released = unrelated and self._context.ledger.paths(other.ref, Release if may_hold_all else Withdrawal)
        hit = unrelated and any(one.acceptance is None for one in self._memory.hits(other.ref))
        releases = self._memory.nearest_releases(other.ref) if unrelated else ()
        unsaid = any(any(left_unsaid(release, self._with_duties)) for release in releases)
        if not (left_out or released or hit or unsaid):
            return None
        files = self._budget.rows_of(other, TextPrints(other.layout))
        theirs = result(files, TextPrints(other.layout))
        held = is_among(theirs, self._prints)
        whole = bool(released and held.any() and held[(theirs != 0) & training_rows(files)].all())
        whole = whole and self._is_no_chance(theirs, held)
        rebuilt = (
            CopiedRows(other.name, int(np.count_nonzero(is_among(self._prints, theirs))), (), True) if whole else None
        )
        # A row that a parent has came from there, unless the parent had it from the other version.
        if held.any() and unrelated and other.name not in self._inherited:
            held &= ~is_among(theirs, self._parents_prints)
        if not self._is_no_chance(theirs, held):
            return rebuilt
        sources = self._sources(other, files)
        # A text that they also have from a source that is declared here is accounted for.
        missing = {one.carrier for one in left_out}
        declared = sources.having([UNSOURCED not in names and missing.isdisjoint(names) for names in sources.names])
        unexplained = held & ~is_among(theirs, theirs[declared])

        def supplied(origin: Origin) -> Mask:
            possible = sources.having([bool({origin.carrier, UNSOURCED} & {*names}) for names in sources.names])
            # What is no source is a model, which may have written any row.
            return np.asarray(unexplained & possible if origin.carrier in other.sources else held)

        retracted = self._retracted(other)
        origins = tuple(one for one in left_out if one not in retracted and self._is_no_chance(theirs, supplied(one)))
        sha256 = other.sha256 if hit or (unsaid and 2 * np.count_nonzero(held) >= len(held)) else None
        counted = np.any([supplied(one) for one in origins], axis=0) if origins else held
        rows = int(np.count_nonzero(is_among(self._prints, theirs[counted])))
        return CopiedRows(other.name, rows, origins, whole, sha256) if origins or whole or sha256 else None

    def _is_declared(self, recorded: Origin) -> bool:
        """On other terms it is not, since those may ask less."""
        now = successor(recorded, self._declared)
        return now is not None and _terms_of(now) == _terms_of(recorded)

    @cached_property
    def _with_duties(self) -> Subject:
        return self._context.resolver.subject(self._corpus.ref, self._context.licenses)

    @cached_property
    def _prints(self) -> Prints:
        return result(self._files, TextPrints(self._files.layout))

    @cached_property
    def _parents_prints(self) -> Prints:
        found = [np.empty(0, np.uint64)]
        for parent in self._parents:
            with suppress(RegistryError):
                found.append(result(self._context.files.rows_as_stamped(parent), TextPrints(parent.layout)))
        return np.concatenate(found)

    def _retracted(self, other: Subject) -> set[Origin]:
        return {one.origin for one in {*self._memory.all_origins(other.ref)} - {*self._memory.origins(other.ref)}}

    def _sources(self, other: Subject, files: FileSet) -> RowSources:
        tracer = SourceTracer(self._context, self._context.files.rows_as_stamped)
        return by_name(tracer.of_each_row(other, files), other)

    def _is_no_chance(self, theirs: Prints, shared: Mask) -> bool:
        texts = np.unique(theirs[shared], return_counts=True)[0]  # With counts it sorts, which is the quicker way.
        half = 2 * len(texts) >= min(len(self._prints), len(theirs))
        least_long = 1 if half else LEAST_LONG_TEXTS
        if len(texts) < least_long or (half and len(texts) >= LEAST_SHORT_TEXTS):
            return len(texts) >= least_long
        rows = np.flatnonzero(is_among(self._prints, texts[:MEASURED_TEXTS]))
        firsts = np.sort(rows[np.unique(self._prints[rows], return_index=True)[1]])
        (long,) = sweep_selected(self._files, firsts, [LongEnough(self._files.layout)])
        return int(np.count_nonzero(long[:, 0])) >= least_long
