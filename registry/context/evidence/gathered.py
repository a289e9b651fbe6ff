"""The evidence that checks ask for, fetched from one context."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from registry.checks.evidence import Seen
from registry.context.command import Context
from registry.context.evidence.attestations import GatheredAttestations
from registry.context.evidence.benchmarks import GatheredBenchmarks
from registry.context.evidence.documents import GatheredDocuments
from registry.context.evidence.files import GatheredFiles
from registry.context.evidence.relations import GatheredRelations
from registry.context.evidence.workspace import GatheredWorkspace
from registry.context.policies import rules_for
from registry.context.recorded_scans import with_scan_statements
from registry.model.configs import License
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.records.measures import Census, FileMeasure, RowCounts
from registry.model.release.policy import Rules
from registry.model.subject import Subject

if TYPE_CHECKING:
    from registry.model.rows import Row

ROWS_COUNTED_AT_ONCE = 1000


class Gathered:
    """Implements `checks.evidence.Evidence` for the release of `ref`. `authority` is where the policy comes from."""

    def __init__(
        self,
        context: Context,
        ref: Ref,
        records_only: bool = False,
        count: bool = True,
        authority: Context | None = None,
    ) -> None:
        self.context, self.ref, self.records_only = context, ref, records_only
        self.authority = authority or context
        self._subject = cache(self._resolve)
        self.files = GatheredFiles(self, count)
        self.relations = GatheredRelations(self)
        self.documents = GatheredDocuments(self)
        self.attestations = GatheredAttestations(self)
        self.benchmarks = GatheredBenchmarks(self)
        self.workspace = GatheredWorkspace(self)

    @cached_property
    def rules(self) -> Rules:
        return rules_for(self.context, self.authority, self.ref)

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
        return with_scan_statements(self.context, self.ref, self.rules, self.licenses)

    def census(self, subject: Subject) -> Seen[Census]:
        manifest = subject.manifest
        try:
            self.files.data().current(subject)
            census, now = self.files.now(subject).census, True
        except Unavailable:
            if manifest is None or manifest.layout != subject.layout:
                raise
            census, now = manifest.census, False
        if census is None:
            raise Unavailable(f"the files of {subject.name} have no rows with fields")
        return Seen(census, now)

    def rows(self, subject: Subject) -> Iterator["Row"]:
        from registry.data.rows import read_rows

        return (row for file in self.files.verified(subject) for row in read_rows(file, subject.layout))

    def lengths(self, subject: Subject) -> Iterator[tuple["Row", int | None]]:
        """Each row with its tokens, counted as `rows.tokens` says. None where its column holds no count."""
        from registry.data import counting
        from registry.data.measure import pinned_tokenizer

        rows, layout = self.rows(subject), subject.layout
        file = self.files.data().file(layout.tokenizer.path) if layout.tokenizer else None
        tokenizer = pinned_tokenizer(file, layout, self.context.workers)
        if not counting.is_asked(layout, tokenizer):
            hint = "Name a column, or a tokenizer that is here, under `rows.tokens`."
            raise Unavailable(f"the tokens of {subject.name}'s rows cannot be counted", hint=hint)
        stamped = subject.manifest.tokenizer if subject.manifest else None
        pins = {pin.sha256 for pin in (layout.tokenizer, stamped) if pin and pin.sha256}
        if tokenizer and pins - {tokenizer.sha256}:
            raise Unavailable(f"the tokenizer of {subject.name} is not the pinned one")
        while batch := list(islice(rows, ROWS_COUNTED_AT_ONCE)):
            yield from zip(batch, counting.in_rows([row.value for row in batch], layout, tokenizer), strict=True)

    def tokens(self, subject: Subject) -> Iterator[tuple[FileMeasure, Iterator[Any]]]:
        from registry.data.rows import read_tokens

        pairs = zip(self.files.verified(subject), self.files.now(subject).files, strict=True)
        return ((measured, read_tokens(file, subject.layout)) for file, measured in pairs)

    def change(self, subject: Subject, parent: Subject) -> Seen[RowCounts]:
        return self.relations.change(subject, parent)

    def text(self, path: str) -> str | None:
        return self.context.snapshot.text(path)
