"""How the rows of two corpora relate."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from registry.checks.evidence import Seen
from registry.context.claims import ClaimProver, standing_proof
from registry.context.held_out import holds_out, nearest_holding_out
from registry.context.privacy import SPARE_EXAMPLES, Privacy
from registry.context.selector_inputs import changed_inputs
from registry.context.subject_files import OtherBytes
from registry.model.configs import Claim
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.lineage.descent import keeps_texts, since_a_release
from registry.model.lineage.source_values import Spellings, grouped_change
from registry.model.records.manifest import ClaimProof
from registry.model.records.measures import ClaimResult, RowCounts, TracedSources
from registry.model.splits import is_for_evaluation
from registry.model.subject import Subject, recorded_change

if TYPE_CHECKING:
    from registry.analysis.row_tests import FieldTest
    from registry.context.evidence.gathered import Gathered
    from registry.model.rows import RowDiff
    from registry.rows.file_set import FileSet

EXAMPLES = 3


class GatheredRelations:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context
        self._diff = cache(self._compare)

    def _rows(self, ref: Ref) -> "FileSet":
        """Verified now, so that a proof never rests on a cached index that outlived its files."""
        return self.evidence.files.data().rows(self.evidence.subject(ref))

    def _compare(self, child: Ref, parent: Ref, examples: int) -> "RowDiff":
        from registry.analysis.diff import diff_rows

        new = self._rows(child)
        return diff_rows(self._rows(parent), new, examples)

    def change(self, subject: Subject, parent: Subject) -> Seen[RowCounts]:
        try:
            return Seen(grouped_change(self._diff(subject.ref, parent.ref, 0).counts, parent.source_grouping), True)
        except Unavailable:
            manifest = subject.manifest
            if manifest and manifest.layout == subject.layout and (recorded := recorded_change(manifest, parent)):
                return Seen(recorded, False)
            raise

    def trace(self, corpus: Subject) -> TracedSources | None:
        from registry.context.source_tracer import SourceTracer

        return SourceTracer(self.context, lambda one: self._rows(one.ref)).trace(corpus, self._rows(corpus.ref))

    def examples(self, subject: Subject, parent: Subject, kinds: Sequence[str]) -> list[str]:
        fetched = self._diff(subject.ref, parent.ref, EXAMPLES + SPARE_EXAMPLES).examples
        privacy = Privacy(self.context, [(self.context, subject.ref), (self.context, parent.ref)])
        changed, _ = privacy.examples([one for one in fetched if one.kind in kinds], EXAMPLES)
        rows = [(one, row) for one in changed if (row := one.new or one.old)]
        return [f"{one.kind}: {row.path}:{row.line}{'' if one.id is None else f' (id {one.id})'}" for one, row in rows]

    def claim(self, subject: Subject, claim: Claim) -> Seen[ClaimResult]:
        try:
            files = self._rows(subject.ref), self._rows(Ref("corpus", claim.other))
            return Seen(ClaimProver(self.context, subject, claim, files).prove().result, True)
        except OtherBytes:
            raise  # The proof is of rows that one of the two no longer has.
        except Unavailable:
            if proof := standing_proof(self.context, subject, claim, read_data=not self.evidence.records_only):
                return Seen(proof.result, False)
            raise

    def mix_to_compare(self, run: Subject) -> list[Subject]:
        """The corpora of rows of a run and its base runs, if there are several and some rows are held out."""
        corpora = [self.evidence.subject(ref) for ref in run.corpora if run.kind == "run"]
        mix = [one for one in corpora if one.manifest and one.manifest.census]
        evaluates = any(is_for_evaluation(split, one.layout) for one in mix for split in one.splits)
        return mix if len(mix) > 1 and (evaluates or any(map(holds_out, mix)) or self._left_behind(mix)) else []

    def _left_behind(self, mix: Sequence[Subject]) -> list[Subject]:
        """The earlier versions whose held-out rows a corpus of the mix was made without."""
        found = {one.ref: one for own in mix if not holds_out(own) for one in nearest_holding_out(self.context, own)}
        return [one for ref, one in found.items() if ref not in {own.ref for own in mix}]

    def leaked_in_mix(self, run: Subject) -> dict[Ref, int]:
        from registry.analysis.split_overlap import leaked_in_mix, overlap_consumers
        from registry.rows.sweep import Request, sweep

        corpora = self.mix_to_compare(run)
        mix, earlier = self._rows_here(corpora), self._rows_here(self._left_behind(corpora))
        if len(mix) < 2:
            return {}
        sweep(*(Request(files, overlap_consumers(files, always=True)) for files in (mix | earlier).values()))
        return dict(zip(mix | earlier, leaked_in_mix([*mix.values()], [*earlier.values()]), strict=True))

    def rows_that_had(self, corpus: Subject, earlier: Subject, field: str, values: Sequence[str]) -> int:
        from registry.analysis.row_tests import NearlyHasValue

        return self._rows_from_those(corpus, earlier, NearlyHasValue(field, tuple(values)))

    def rows_that_named(self, corpus: Subject, earlier: Subject, field: str, sources: Spellings) -> int:
        from registry.analysis.row_tests import NamesSource

        return self._rows_from_those(corpus, earlier, NamesSource(field, tuple(sorted(sources.items()))))

    def _rows_from_those(self, corpus: Subject, earlier: Subject, test: "FieldTest") -> int:
        from registry.analysis.edited_copies import edited_copies_of
        from registry.analysis.same_text import found_only_among
        from registry.rows.sweep import result

        ours, theirs = self.evidence.files.data().rows(corpus), self.evidence.files.data().rows_as_stamped(earlier)
        if not (marked := result(theirs, test)).any():
            return 0
        # The search for edited rows is slow, so a release answers for what came before it.
        line = (one for one in since_a_release(corpus, self.evidence.subject) if not one.build)
        edited = any(not keeps_texts(one, map(self.evidence.subject, one.links)) for one in line if one.links)
        return found_only_among(ours, theirs, marked) or (edited_copies_of(theirs, marked, ours) if edited else 0)

    def _rows_here(self, corpora: Sequence[Subject]) -> dict[Ref, "FileSet"]:
        """A run outlives its corpora's files."""
        here = {}
        for corpus in corpora:
            with suppress(Unavailable):
                here[corpus.ref] = self._rows(corpus.ref)
        return here

    def changed_inputs(self, pins: Mapping[str, str]) -> Iterable[str]:
        return changed_inputs(self.context, pins, read_data=not self.evidence.records_only)

    def proofs(self, subject: Subject) -> list[ClaimProof]:
        """Of the config's claims, as far as the records alone show. A release keeps those that it was made with."""
        claims = subject.corpus.claims if subject.kind == "corpus" else ()
        if subject.manifest and subject.status == "released":
            return [proof for claim in claims for proof in subject.manifest.claims if proof.is_of(claim)]
        return list(filter(None, (standing_proof(self.context, subject, claim, read_data=False) for claim in claims)))
