"""Overlap with the benchmarks that apply."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from registry.context.recorded_scans import earlier_hits, standings
from registry.model.configs import Layout
from registry.model.records.overlap import Overlap
from registry.model.records.paraphrases import Paraphrases
from registry.model.records.remembered import RememberedHit
from registry.model.records.scans import Scan, Standing
from registry.model.rows import Row
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered
    from registry.context.scanner import Scanner


class GatheredBenchmarks:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context

    def recorded(self) -> list[Standing]:
        return standings(self.context, self.evidence.ref, self.evidence.rules)

    def earlier(self) -> list[RememberedHit]:
        return earlier_hits(self.context, self.evidence.ref, self.recorded(), self.evidence.release)

    def is_untrusted(self, benchmark: str) -> bool:
        """Whether `scan` would lack it, or read it otherwise than the trusted revision does."""
        catalog, trusted = self.context.catalog, self.evidence.rules.benchmarks[benchmark]
        return benchmark not in catalog.names("benchmark") or catalog.entity(trusted.ref).config != trusted.config

    def changed_in_git(self, scan: Scan) -> bool:
        from registry.context.tracked_benchmarks import changed_in_git

        if self.evidence.release and not scan.benchmark_files:  # It may have changed before the upgrade.
            return False
        return changed_in_git(self.context, self.evidence.rules.benchmarks[scan.benchmark], scan)

    @cached_property
    def scanner(self) -> "Scanner":
        from registry.context.scanner import Scanner

        return Scanner(self.evidence.files.data().context, self.evidence.rules.benchmarks)

    def sha256(self, benchmark: str) -> str:
        return self.scanner.items(benchmark).sha256

    def overlap(self, corpus: Subject, benchmark: str) -> Overlap:
        return self.scanner.for_checks(corpus, benchmark)

    def overlapping(self, benchmark: str, texts: Sequence[str]) -> set[int]:
        from registry.analysis.overlap.screening import rows_with_overlap

        return rows_with_overlap(
            [Row("", 0, {"text": one}) for one in texts], Layout(), [self.scanner.items(benchmark)]
        )

    def paraphrases(self, corpus: Subject, benchmark: str) -> Paraphrases:
        return self.scanner.paraphrases(corpus.ref, benchmark).concealed()
