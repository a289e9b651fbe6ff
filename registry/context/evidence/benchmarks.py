"""Overlap with the policy's benchmarks."""

from functools import cached_property
from typing import TYPE_CHECKING

from registry.context.recorded_scans import standings
from registry.model.records.overlap import Overlap
from registry.model.records.scans import Standing
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered
    from registry.context.scanner import Scanner


class GatheredBenchmarks:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context

    def recorded(self) -> list[Standing]:
        return standings(self.context, self.evidence.ref, self.evidence.rules)

    @cached_property
    def scanner(self) -> "Scanner":
        from registry.context.scanner import Scanner

        return Scanner(self.evidence.files.data().context, self.evidence.rules.benchmarks)

    def sha256(self, benchmark: str) -> str:
        return self.scanner.items(benchmark).sha256

    def overlap(self, corpus: Subject, benchmark: str) -> Overlap:
        return self.scanner.for_checks(corpus, benchmark)
