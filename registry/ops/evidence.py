"""The evidence that checks ask for, fetched from one context."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING, Any

from attrs import evolve

from registry.checks.evidence import Reading, Seen
from registry.data.files import DataFile
from registry.data.hashing import only_line_endings_differ
from registry.model.configs import Claim, License, Procedure
from registry.model.entity import Place, Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.events import Attestation
from registry.model.measures import Census, ClaimResult, FileMeasure, RowCounts
from registry.model.policy import Rules
from registry.model.scan_records import Standing
from registry.model.scans import Overlap
from registry.model.subject import Subject, recorded_change
from registry.model.upstream import Upstream
from registry.ops.context import RELEASABLE, Context
from registry.ops.privacy import hides_rows
from registry.ops.readings import Readings
from registry.ops.rules import rules_for
from registry.ops.scan_records import owing, standings
from registry.system.git import Git
from registry.system.snapshot import ALLOWED_SIGNERS, MARKER

if TYPE_CHECKING:
    from registry.data.diff import Side
    from registry.model.rows import Row, RowDiff
    from registry.ops.scanner import Scanner
    from registry.text.figures import Figures
    from registry.text.sentences import Document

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
        self.readings = Readings(context, count)
        self._subject, self._document, self._diff = cache(self._resolve), cache(self._parse), cache(self._compare)

    @property
    def git(self) -> Git:
        return self.context.git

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

    def owing(self) -> Subject:
        """The subject of the release, with the statements that its policy's scans add."""
        return owing(self.context, self.ref, self.rules, self.licenses)

    def ancestors(self, subject: Subject) -> list[Subject]:
        return [self.subject(ref) for ref in self.context.graph.ancestors(subject.ref)]

    def source_place(self, name: str, *keys: str) -> Place:
        return self.context.catalog.entity(Ref("source", name)).at(*keys)

    def upstream(self, name: str) -> Upstream | None:
        return self.context.ledger.upstream(Ref("source", name))

    def stamped_files(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.readings.stamped(subject)

    def listed_files(self, subject: Subject) -> tuple[FileMeasure, ...]:
        return self.readings.listed(subject)

    def _data(self) -> Readings:
        if self.records_only:
            raise Unavailable("only records were read, and they do not show this", hint="Check it where the data is.")
        return self.readings

    def reading(self, subject: Subject) -> Reading:
        return self._data().reading(subject)

    def only_line_endings_differ(self, subject: Subject, file: FileMeasure) -> bool:
        return any(
            only_line_endings_differ(one, file.sha256)
            for one in self._data().listing(subject).files
            if one.path == file.path
        )

    def artifact(self, path: str) -> FileMeasure | None:
        return self._data().hashed(path)

    def census(self, subject: Subject) -> Seen[Census]:
        manifest = subject.manifest
        try:
            self._data().current(subject)
            census, now = self.reading(subject).census, True
        except Unavailable:
            if manifest is None or manifest.layout != subject.layout:
                raise
            census, now = manifest.census, False
        if census is None:
            raise Unavailable(f"the files of {subject.name} have no rows with fields")
        return Seen(census, now)

    def _side(self, subject: Subject) -> "Side":
        from registry.ops.proofs import current_side

        return current_side(self._data(), subject)

    def _compare(self, child: Ref, parent: Ref, examples: int) -> "RowDiff":
        from registry.ops.proofs import change

        return change(self._data(), self._side(self.subject(child)), self._side(self.subject(parent)), examples)

    def change(self, subject: Subject, parent: Subject) -> Seen[RowCounts]:
        try:
            return Seen(self._diff(subject.ref, parent.ref, 0).counts, True)
        except Unavailable:
            manifest = subject.manifest
            if manifest and manifest.layout == subject.layout and (recorded := recorded_change(manifest, parent)):
                return Seen(recorded, False)
            raise

    def examples(self, subject: Subject, parent: Subject, kinds: Sequence[str]) -> list[str]:
        if hides_rows(self.context, subject.ref):
            return []
        changed = [one for one in self._diff(subject.ref, parent.ref, 3).examples if one.kind in kinds]
        rows = [(one, row) for one in changed if (row := one.new or one.old)]
        return [f"{one.kind}: {row.path}:{row.line}{'' if one.id is None else f' (id {one.id})'}" for one, row in rows]

    def claim(self, subject: Subject, claim: Claim) -> Seen[ClaimResult]:
        from registry.ops import proofs

        other = self.subject(Ref("corpus", claim.other))
        try:
            return Seen(proofs.claim(self._data(), claim, self._side(subject), self._side(other)), True)
        except Unavailable:
            for proof in subject.manifest.claims if subject.manifest else ():
                if (proof.claim, proof.sha256) == (claim, other.sha256):
                    return Seen(proof.result, False)
            raise

    def files(self, subject: Subject) -> tuple[DataFile, ...]:
        return self._data().current(subject)

    def rows(self, subject: Subject) -> Iterator["Row"]:
        from registry.data.rows import read_rows

        return (row for file in self.files(subject) for row in read_rows(file, subject.layout))

    def lengths(self, subject: Subject) -> Iterator[tuple["Row", int | None]]:
        """Each row with its tokens, counted as `rows.tokens` says. None where its column holds no count."""
        from registry.data import counting
        from registry.data.measure import pinned_tokenizer

        rows, layout = self.rows(subject), subject.layout
        file = self._data().file(layout.tokenizer.path) if layout.tokenizer else None
        tokenizer = pinned_tokenizer(file, layout, self.context.engine)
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

        pairs = zip(self.files(subject), self.reading(subject).files, strict=True)
        return ((measured, read_tokens(file, subject.layout)) for file, measured in pairs)

    def text(self, path: str) -> str | None:
        return self.context.snapshot.text(path)

    def document(self, path: str) -> "Document":
        return self._document(path)

    def _parse(self, path: str) -> "Document":
        from registry.text.sentences import parse

        return parse(self.text(path) or "", path)

    def blocks(self, subject: Subject) -> dict[str, str]:
        from registry.forms import summary
        from registry.forms.training import Training
        from registry.publish.card import blocks

        summaries = summary.blocks(Training(subject, self.subject, self.upstream), self.rules.forms)
        return blocks(subject, self.ancestors(subject), self.licenses) | summaries

    def figures(self) -> dict[str, "Figures"]:
        return self._figures

    @cached_property
    def _figures(self) -> dict[str, "Figures"]:
        from registry.ops.figures import figures_of

        found = {}
        for ref in self.context.catalog.refs(*RELEASABLE):
            try:
                found[str(ref)] = figures_of(self.context.resolver.bare(ref))
            except RegistryError:
                if ref == self.ref:  # Another subject's broken config does not stop this release.
                    raise
        return found

    def gate_files(self) -> set[str]:
        """The work tree's files that say what a release must meet, there or not. A trusted revision has its own."""
        if self.authority is not self.context:
            return set()
        catalog, rules = self.context.catalog, self.rules
        named = {"policy": rules.names, "source": rules.forbidden, "benchmark": rules.benchmarks}
        refs = [Ref(kind, name) for kind, names in named.items() for name in names if name in catalog.names(kind)]
        return {
            MARKER,
            ALLOWED_SIGNERS,
            "conf/policy/default.yaml",
            "conf/policy/default.yml",
            *(path for ref in refs for path in catalog.entity(ref).inputs),
            *(f"validators/{name}.py" for name in rules.validators),
            *(path for procedure in rules.attestations.values() for path in procedure.code),
        }

    def recorded(self, procedure: Procedure) -> Procedure:
        """As an attestation holds it."""
        from registry.ops.redact import recordable

        return evolve(procedure, command=tuple(recordable(list(procedure.command))))

    def code_hashes(self, paths: Iterable[str]) -> dict[str, str]:
        """Of the files that exist, whatever their line ends in this checkout."""
        contents = {path: self.authority.snapshot.read(path) for path in paths}
        return {
            path: sha256(one.replace(b"\r\n", b"\n")).hexdigest() for path, one in contents.items() if one is not None
        }

    def scans(self) -> list[Standing]:
        return standings(self.context, self.ref, self.rules)

    @cached_property
    def _scanner(self) -> "Scanner":
        from registry.ops.scanner import Scanner

        return Scanner(self._data().context, self.rules.benchmarks)

    def benchmark_sha256(self, name: str) -> str:
        return self._scanner.items(name).sha256

    def overlap(self, corpus: Subject, benchmark: str) -> Overlap:
        return self._scanner.told(corpus, benchmark)

    def attestation(self, subject: Subject, name: str) -> Attestation | None:
        """The latest. Where two branches each ran it, a failure counts."""
        runs = [one for one in self.context.ledger.events(subject.ref, Attestation) if one.name == name]
        return max(runs, key=lambda one: (one.sequence, one.exit_code != 0, one.time), default=None)
