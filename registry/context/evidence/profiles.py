"""What a corpus's rows hold, measured now or as recorded."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from registry.checks.evidence import Seen
from registry.context.profiles import recorded_profile
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.records.profiles import RowProfile
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.context.evidence.gathered import Gathered
    from registry.context.profiler import Profiler


class GatheredProfiles:
    def __init__(self, evidence: "Gathered") -> None:
        self.evidence, self.context = evidence, evidence.context
        self._seen = cache(self._look)

    def profiler(self, corpus: Subject) -> "Profiler":
        """It measures near duplicates and lengths only where the policy limits them."""
        from registry.context.profiler import Profiler, row_lengths

        files, limits, lengths = self.context.files.rows_now(corpus), self.evidence.rules.limits, None
        if "too_long" in limits and corpus.layout.max_length:
            from registry.context.tokenizers import tokenizer_of

            # Without its tokenizer there are no lengths, and `content` says so.
            with suppress(Unavailable):
                lengths = row_lengths(files, tokenizer_of(self.context, corpus), corpus.layout.max_length)
        return Profiler(files, "near_duplicates" in limits, lengths)

    def seen(self, corpus: Subject) -> Seen[RowProfile] | None:
        return self._seen(corpus.ref)

    def recorded(self, corpus: Subject) -> RowProfile | None:
        return recorded_profile(self.context.ledger, corpus, by_config=True)

    def released_findings(self, corpus: Subject) -> tuple[Finding, ...]:
        release = self.context.ledger.release(corpus.ref)
        return release.findings if release else ()

    def _look(self, ref: Ref) -> Seen[RowProfile] | None:
        corpus = self.evidence.subject(ref)
        try:
            self.evidence.files.data().rows(corpus)
        except Unavailable:
            recorded = self.recorded(corpus)
            return Seen(recorded, now=False) if recorded else None
        return Seen(self.profiler(corpus).profile(), now=True)
