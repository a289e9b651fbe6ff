"""The evidence that checks ask for, fetched from one context."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

from registry.checks.evidence import Seen
from registry.context import screening
from registry.context.command import Context
from registry.context.evidence.attestations import GatheredAttestations
from registry.context.evidence.benchmarks import GatheredBenchmarks
from registry.context.evidence.documents import GatheredDocuments
from registry.context.evidence.files import GatheredFiles
from registry.context.evidence.history import GatheredHistory
from registry.context.evidence.profiles import GatheredProfiles
from registry.context.evidence.relations import GatheredRelations
from registry.context.evidence.takedowns import GatheredTakedowns
from registry.context.evidence.workspace import GatheredWorkspace
from registry.context.policies import rules_for
from registry.context.recorded_scans import with_scan_statements
from registry.model.configs import License
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.events import Release
from registry.model.records.measures import Census, FileMeasure, RowCounts
from registry.model.release.policy import Rules
from registry.model.subject import Subject
from registry.storage.files import DataFile

if TYPE_CHECKING:
    from registry.model.rows import Row
    from registry.rows.consumer import Consumer


class Gathered:
    """Implements `checks.evidence.Evidence` for the release of `ref`. `authority` is where the policy comes from.

    Given a `release`, it is held to the rules of that one: see `rules_for`. `rows`, `tokens` and `lengths` set
    `asked_for_rows`, by which a validator that caught their refusal is known.
    """

    def __init__(
        self,
        context: Context,
        ref: Ref,
        records_only: bool = False,
        count: bool = True,
        authority: Context | None = None,
        release: Release | None = None,
    ) -> None:
        self.context, self.ref, self.records_only = context, ref, records_only
        self.authority, self.release = authority or context, release
        self.asked_for_rows = False
        self._subject = cache(self._resolve)
        self.files = GatheredFiles(self, count)
        self.relations = GatheredRelations(self)
        self.documents = GatheredDocuments(self)
        self.attestations = GatheredAttestations(self)
        self.benchmarks = GatheredBenchmarks(self)
        self.profiles = GatheredProfiles(self)
        self.takedowns = GatheredTakedowns(self)
        self.workspace = GatheredWorkspace(self)
        self.history = GatheredHistory(self)

    @cached_property
    def rules(self) -> Rules:
        return rules_for(self.context, self.authority, self.ref, self.release)

    @property
    def licenses(self) -> Mapping[str, License]:
        return self.authority.licenses

    def subject(self, ref: Ref) -> Subject:
        return self._subject(ref)

    def _resolve(self, ref: Ref) -> Subject:
        resolver = self.context.resolver
        self.context.catalog.find(str(ref), (ref.kind,))  # A validator may ask for a name that a user mistyped.
        return resolver.subject(ref, self.licenses) if ref == self.ref else resolver.bare(ref)

    def subject_with_scan_statements(self) -> Subject:
        """The subject of the release, with the statements that its policy's scans add."""
        return with_scan_statements(self.context, self.ref, self.rules, self.licenses, self.release)

    def census(self, subject: Subject) -> Seen[Census]:
        manifest = subject.manifest
        try:
            self.files.data().verified(subject)
            if (reading := self.files.now(subject)).refusal:
                raise reading.refusal
            census, now = reading.census, True
        except Unavailable:
            if manifest is None or manifest.layout != subject.layout:
                raise
            census, now = manifest.census, False
        if census is None:
            raise Unavailable(f"the files of {subject.name} have no rows with fields")
        return Seen(census, now)

    def _verified(self, subject: Subject) -> Iterator[tuple[DataFile, FileMeasure]]:
        self.asked_for_rows = True
        return zip(self.files.data().rows(subject).files, self.files.now(subject).files, strict=True)

    def rows(self, subject: Subject) -> Iterator["Row"]:
        from registry.rows.stream import read_rows

        return (row for file, now in self._verified(subject) for row in read_rows(file, subject.layout, now.sha256))

    def tokens(self, subject: Subject) -> Iterator[tuple[FileMeasure, Iterator[Any]]]:
        from registry.rows.stream import read_tokens

        return ((now, read_tokens(file, subject.layout, now.sha256)) for file, now in self._verified(subject))

    def lengths(self, subject: Subject) -> Iterator[tuple["Row", int | None]]:
        """Each row with its tokens, counted as `rows.tokens` says. None where its column holds no count."""
        from registry.analysis.token_counts import UNCOUNTED, TokensByTokenizer
        from registry.rows.sweep import result

        self.asked_for_rows = True
        files = self.files.data().rows(subject)
        if (counter := self.files.data().token_counter(subject)) is None:
            hint = "Name a column, or a tokenizer that is here, under `rows.tokens`."
            raise Unavailable(f"the tokens of {subject.name}'s rows cannot be counted", hint=hint)
        stamped = subject.manifest.tokenizer if subject.manifest else None
        pins = {pin.sha256 for pin in (subject.layout.tokenizer, stamped) if pin and pin.sha256}
        if isinstance(counter, TokensByTokenizer) and pins - {counter.sha256}:
            raise Unavailable(f"the tokenizer of {subject.name} is not the pinned one")
        counts = (None if one == UNCOUNTED else int(one) for one in result(files, counter))
        return zip(self.rows(subject), counts, strict=True)

    def plan(self, checks: Collection[str]) -> None:
        """Says which checks will run, so that all that they need of a corpus's rows is gathered in one pass."""
        self.context.files.plan = partial(self.consumers, checks)

    def consumers(self, checks: Collection[str], corpus: Subject) -> list["Consumer[Any]"]:
        from registry.context import plans

        subject, found = self.subject(self.ref), []
        if corpus.ref in subject.corpora:
            found += plans.for_census(self.context, corpus)
            found += self.benchmarks.scanner.consumers(corpus) if "contamination" in checks else []
            found += screening.consumers(self.takedowns.standing, corpus) if "takedowns" in checks else []
        if "corpora" in checks and corpus.ref in (one.ref for one in self.relations.mix_to_compare(subject)):
            found += plans.for_mix(self.context, corpus)
        if corpus.ref == self.ref and not {"secrets", "splits", "content"}.isdisjoint(checks):
            found += self.profiles.profiler(corpus).consumers()
        if corpus.ref == self.ref and "licenses" in checks:
            found += plans.for_licenses(corpus)
        if corpus.ref == self.ref and "splits" in checks:
            found += plans.for_splits(corpus)
        return found + (plans.for_relations(self.context, subject, corpus) if "lineage" in checks else [])

    def change(self, subject: Subject, parent: Subject) -> Seen[RowCounts]:
        return self.relations.change(subject, parent)

    def text(self, path: str) -> str | None:
        # What lies beside the validators is part of the gate.
        return (self.authority if path.startswith("validators/") else self.context).snapshot.text(path)
