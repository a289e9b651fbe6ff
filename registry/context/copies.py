"""Rows that a new corpus shares with versions stamped before it, where their records say what its config does not.

A file's hash changes with its format, its shards and its ids, so the rows are compared by their training text.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from operator import attrgetter

import numpy as np

from registry.analysis.row_tests import Mask
from registry.analysis.split_overlap import Prints, is_among
from registry.context.command import Context
from registry.context.drafts import with_lost_configs
from registry.context.memory import memory_of
from registry.context.replaced_rows import ReplacedRows
from registry.context.shared_texts import Comparison, SharedTexts
from registry.context.source_tracer import SourceTracer, by_name
from registry.model.errors import RegistryError, Unavailable
from registry.model.lineage.composition import composition
from registry.model.lineage.origins import is_free_to_leave_out, successor
from registry.model.records.events import Release, Withdrawal
from registry.model.records.measures import UNSOURCED, identity
from registry.model.records.provenance import CopiedRows, Origin
from registry.model.records.structs import amended
from registry.model.release.content import left_unsaid
from registry.model.subject import Subject
from registry.rows.content import InputPrints, TextPrints
from registry.rows.sweep import result

# With only a sample, a source's rows are taken to be here if this much more of it is than other sources could supply.
UNEXPLAINED_SHARE = 0.25
_terms_of = attrgetter("license", "terms", "own", "defined")


class CopySearch:
    def __init__(self, context: Context, corpus: Subject, fields: tuple[str, ...], declared: Sequence[Origin]) -> None:
        self._files = context.files.rows_now(corpus)
        context = with_lost_configs(context, (ref for ref in context.ledger.stamped("corpus") if ref != corpus.ref))
        self._context, self._corpus, self._declared = context, corpus, declared
        self._texts = SharedTexts(context, self._files, fields)
        self._parents = list(map(context.resolver.bare, corpus.links))
        self._ancestors = context.graph.ancestors(corpus.ref)
        self._memory = memory_of(context)
        parents = list(map(self._memory.graph.of, corpus.links))
        self._copied_by_parents = {copy.corpus for one in parents for copy in one.copies}
        self._copied_by_parents |= {twin.ref.name for one in parents for twin in one.twins}
        # Files that were edited in place may keep what the stamp before them had copied. A build knows what it took.
        before = corpus.manifest.provenance if corpus.manifest and corpus.corpus.build is None else None
        self._known = [*(copy for one in parents for copy in one.copies), *(before.copies if before else ())]
        self._inherited = {one.corpus for one in self._known}
        self._compared_by_rows: set[tuple[str, str | None]] = set()
        earlier = [one.manifest.layout for one in (corpus, *self._parents) if one.manifest]
        self._is_reshaped = any(one.text != corpus.layout.text for one in earlier)

    def found(self) -> Iterator[CopiedRows]:
        """Copies on record stay in force where the bytes that they came from cannot be compared again.

        That holds for those of its parents, of the stamp before it, and of a version of which it has half.
        """
        found, known = list[CopiedRows](), list(self._known)
        for other in self._others():
            with suppress(RegistryError):  # Another version's broken records do not stop this stamp.
                if copied := self._copied_from(other):
                    found.append(copied)
                    has_half = copied.part_sha256 and 2 * copied.rows >= (other.size.rows or 0)
                    known += self._memory.graph.of(other.ref).copies if has_half else ()
        compared = self._compared_by_rows | {(name, None) for name, _ in self._compared_by_rows}
        uncompared = (one for one in known if (one.corpus, one.part_sha256) not in compared)
        replaced = ReplacedRows(self._context, self._corpus, self._texts)
        carried = [amended(one, twin=False) for one in uncompared]
        left = carried if self._is_reshaped else map(replaced.still_here, carried)
        yield from dict.fromkeys(filter(None, [*found, *left, replaced.relabelled(self._declared)]))

    def _others(self) -> list[Subject]:
        """The nearest in size first.

        A build knows which of its ancestors' rows it took. But where it removes one parent's copies of another's
        rows, their text stays. So may that of a source which it drops, in the rows of another.
        """
        steps = self._corpus.corpus.build
        merges = len(self._parents) > 1 and any(step.kind == "dedupe" for step in steps or ())
        declared = {one.carrier for one in self._declared}
        drops = any(name not in declared for parent in self._parents for name in parent.sources)
        known = self._ancestors if steps is not None and not (merges or drops) else ()
        found = []
        for ref in sorted(self._context.ledger.stamped("corpus")):
            if ref != self._corpus.ref and (ref not in known or ref.name in self._inherited):
                with suppress(RegistryError):
                    other = self._context.resolver.bare(self._context.catalog.find(str(ref), ("corpus",)))
                    found += [other] if other.manifest and other.manifest.has_rows else []
        return sorted(found, key=lambda one: abs((one.size.rows or 0) - self._files.row_count))

    def _copied_from(self, other: Subject) -> CopiedRows | None:
        unrelated = other.ref not in self._ancestors
        recorded = [*self._memory.graph.of(other.ref).origins]
        if unrelated and self._memory.graph.of(other.ref).replaced:
            owed = self._memory.origins(other.ref)
            recorded += [one.origin for one in owed if one.replaced or one.copied == other.size.rows]
        left_out = [one for one in recorded if not (self._is_declared(one) or is_free_to_leave_out(one))]
        if not unrelated and self._corpus.corpus.build is not None:  # It knows whose rows a model may have written.
            left_out = [one for one in left_out if one.carrier in other.sources]
        # A release may be withdrawn later, when nothing compares the rows any more.
        may_hold_all = 2 * self._files.row_count >= (other.size.rows or 0)
        released = unrelated and self._context.ledger.paths(other.ref, Release if may_hold_all else Withdrawal)
        hit = unrelated and any(one.acceptance is None for one in self._memory.hits(other.ref))
        releases = self._memory.nearest_releases(other.ref) if unrelated else ()
        unsaid = any(any(left_unsaid(release, self._with_duties)) for release in releases)
        sampled = self._texts.by_sample(other) if unrelated else None
        in_part = sampled and (sampled.whole or self._not_from_parents(other, sampled).any())
        if not (left_out or released or hit or unsaid or in_part or other.name in self._inherited):
            return None
        # A sample cannot show that what a parent had copied is gone.
        compared = self._texts.by_rows(other) or (None if other.name in self._inherited else sampled)
        if compared is None:
            raise Unavailable(f"the rows of {other.name} are not compared")
        # In another shape, only their prompts would show the rows.
        if compared.files and (not self._is_reshaped or compared.whole or self._texts.by_prompts(compared)):
            self._compared_by_rows.add((other.name, other.sha256))
        judge = partial(self._judged, other, left_out, hit, unsaid)
        if (found := judge(compared)) and (found.origins or not left_out):
            return found
        by_prompts = self._texts.by_prompts(compared)
        asked = judge(by_prompts) if by_prompts else None
        return asked if asked and (asked.origins or not found) else found

    def _judged(
        self, other: Subject, left_out: list[Origin], hit: bool, unsaid: bool, compared: Comparison
    ) -> CopiedRows | None:
        """`hit` says that the other has a hit, and `unsaid` that its release has a disclosure that is lacking here."""
        unrelated = other.ref not in self._ancestors
        found = CopiedRows(other.name, compared.rows_with(compared.held, other))
        if unrelated and compared.whole and self._texts.is_no_chance(compared, compared.held):
            twin = compared.same and other.sha256 != identity(sha256 for sha256, _ in self._files.hashes)
            found = amended(found, withdrawn=True, whole_sha256=other.sha256, twin=twin)
        held = self._not_from_parents(other, compared) if unrelated else compared.held
        is_known = not unrelated or any(one.origins for one in self._known if one.corpus == other.name)
        is_no_chance = partial(self._texts.is_no_chance, compared, known_origin=is_known)
        # What a release says of its rows, and of the model that wrote them, is true though a parent has them too.
        if unsaid and 2 * np.count_nonzero(compared.held) >= len(held) and is_no_chance(compared.held):
            found = amended(found, sha256=other.sha256)
        retracted = self._memory.retracted_origins(other.ref) if left_out else set()
        if found.whole_sha256:
            models = (one for one in left_out if one.role == "generator" and not one.through and one not in retracted)
            found = amended(found, origins=tuple(models))
        if is_no_chance(held):
            supplied = self._supplied(other, compared._replace(held=held), left_out)
            supplied = {one: rows for one, rows in supplied.items() if one not in retracted}
            origins = tuple(one for one, rows in supplied.items() if is_no_chance(rows))
            counted = np.any([supplied[one] for one in origins], axis=0) if origins else held
            origins, sha256 = tuple(dict.fromkeys([*origins, *found.origins])), other.sha256 if hit else found.sha256
            found = amended(found, rows=compared.rows_with(counted, other), origins=origins, sha256=sha256)
            found = amended(found, part_sha256=other.sha256 if unrelated else None)
        return found if found.origins or found.withdrawn or found.part_sha256 or found.sha256 else None

    def _not_from_parents(self, other: Subject, compared: Comparison) -> Mask:
        """A row that a parent has came from there, unless the parent had it from the other version."""
        if not compared.held.any() or other.name in self._copied_by_parents:
            return compared.held
        if compared.files is None and not {*self._ancestors}.isdisjoint(self._context.graph.ancestors(other.ref)):
            return np.zeros_like(compared.held)  # Their common ancestor's rows may be out of reach too.
        # A prompt that the other had from its own parents owes nothing to the answers that it added.
        theirs = map(self._context.resolver.bare, other.links if isinstance(compared.way, InputPrints) else ())
        return compared.held & ~is_among(compared.theirs, self._prints_of([*self._parents, *theirs], compared))

    def _supplied(self, other: Subject, compared: Comparison, left_out: list[Origin]) -> dict[Origin, Mask]:
        """For each origin, the held texts that may be its. One that a declared source also supplies is accounted for.

        What is no source is a model, which may have written any row of the sources that it had a hand in.
        """
        theirs, held, missing = compared.theirs, compared.held, {one.carrier for one in left_out}
        if compared.files is None:
            parts = [one for one in composition(other) if one.name not in missing]
            explained = sum((other.size.rows or 0) if one.rows is None else one.rows for one in parts)
            shown = compared.same or held.mean() - explained / (other.size.rows or 1) >= UNEXPLAINED_SHARE
            return dict.fromkeys(left_out if shown else (), held)
        tracer = SourceTracer(self._context, self._context.files.rows_as_stamped)
        sources = by_name(tracer.of_each_row(other, compared.files), other)
        declared = sources.having([UNSOURCED not in names and missing.isdisjoint(names) for names in sources.names])
        unexplained = held & ~is_among(theirs, theirs[declared])
        written = self._context.resolver.written(other.ref)

        def naming(wanted: set[str]) -> Mask:
            return sources.having([bool({*wanted, UNSOURCED} & {*names}) for names in sources.names])

        def rows_of(one: Origin) -> Mask:
            if one.carrier in other.sources:
                return unexplained & naming({one.carrier})
            wrote = written.get(one.name, set())
            return held & naming(wrote) if set() < wrote < other.sources.keys() else held

        return {one: rows_of(one) for one in left_out}

    def _is_declared(self, recorded: Origin) -> bool:
        """On other terms it is not, since those may ask less."""
        now = successor(recorded, self._declared)
        return now is not None and _terms_of(now) == _terms_of(recorded)

    @cached_property
    def _with_duties(self) -> Subject:
        return self._context.resolver.subject(self._corpus.ref, self._context.licenses)

    def _prints_of(self, parents: Sequence[Subject], compared: Comparison) -> Prints:
        """In the way of the comparison, where that is not simply by this corpus's own layout."""
        found = [np.empty(0, np.uint64)]
        by_own_layout = compared.way in (TextPrints(self._files.layout), InputPrints(self._files.layout))
        for parent in parents:
            way = type(compared.way)(parent.layout) if by_own_layout else compared.way
            with suppress(RegistryError):
                found.append(result(self._context.files.rows_as_stamped(parent), way))
        return np.concatenate(found)
