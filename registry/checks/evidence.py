"""What a check may ask for. Everything is fetched lazily, and what is not here raises `Unavailable`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from attrs import evolve

from registry.model.canonical import flat, plain
from registry.model.configs import Claim, License, Procedure, Source
from registry.model.entity import Place, Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.source_values import Spellings
from registry.model.records.events import Attestation, Release
from registry.model.records.manifest import Manifest
from registry.model.records.measures import Census, ClaimResult, FileMeasure, RowCounts, TracedSources
from registry.model.records.overlap import Overlap
from registry.model.records.paraphrases import Paraphrases
from registry.model.records.profiles import RowProfile
from registry.model.records.provenance import Origin
from registry.model.records.remembered import (
    RememberedHit,
    RememberedOrigin,
    RememberedTraining,
    RememberedWithdrawal,
    Retractable,
)
from registry.model.records.scans import Scan, Standing
from registry.model.records.takedowns import Retirement, Screening, Takedowns
from registry.model.records.upstream import Upstream
from registry.model.release.policy import LapsedRules, Rules
from registry.model.subject import Subject
from registry.system.git import Git

if TYPE_CHECKING:
    from registry.model.rows import Row
    from registry.text.figures import Figures
    from registry.text.sentences import Document

Fact = TypeVar("Fact")
SILENT = Finding("unknown", "the check reported nothing")


class Seen(NamedTuple, Generic[Fact]):
    """A measured fact, from the bytes just now or from the stamp."""

    fact: Fact
    now: bool

    @property
    def how(self) -> str:
        return "read now" if self.now else "as recorded at the stamp"


class Reading(NamedTuple):
    """A subject's files as they are now. Unless `counted`, they were only hashed.

    `refusal` says why the stamped bytes, which an earlier version of the registry read, cannot be counted.
    """

    files: tuple[FileMeasure, ...]
    missing: tuple[str, ...]
    census: Census | None = None
    counted: bool = False
    refusal: Unavailable | None = None


class CardSubjects(NamedTuple):
    """Whose marked blocks a card holds: the subject's, those of its kind that share it, and other versions'.

    `of_other_kind` are the runs in a corpus's card, or the corpora in a run's.
    """

    itself: bool
    sharing: list[Subject]
    outdated: list[Subject]
    of_other_kind: list[Subject]


class FileEvidence(Protocol):
    """A subject's files, as recorded and as they are now."""

    def stamped(self, subject: Subject) -> tuple[FileMeasure, ...]: ...
    def declared(self, subject: Subject) -> tuple[FileMeasure, ...]: ...
    def now(self, subject: Subject) -> Reading: ...
    def only_line_endings_differ(self, subject: Subject, file: FileMeasure) -> bool: ...
    def texts_beside_data(self, subject: Subject) -> dict[str, str]:
        """By path, a corpus's sidecars and text files, or the settings, scripts and logs under a run's `files`."""

    def texts_of_sidecars(self, subject: Subject) -> dict[str, str]:
        """By path, the descriptions that are published among a corpus's files. Nothing where those are not read."""

    def weights_cut_short(self, run: Subject) -> list[str]:
        """The paths of those that end before their own format says they do."""

    def values_of(self, corpus: Subject, field: str) -> dict[str, int]:
        """How many rows have each value in that field."""

    def holds_codes(self, corpus: Subject, field: str) -> bool:
        """Whether the first rows have only small whole numbers there, as a `ClassLabel` of `datasets` is saved."""

    def rows_naming(self, corpus: Subject, field: str, sources: Spellings) -> int:
        """How many rows name one of the sources in that field."""

    def artifact(self, path: str) -> FileMeasure | None: ...
    def retirement(self, subject: Subject) -> Retirement | None: ...
    def paths_in_use(self, retired: Subject) -> set[str]: ...


class RelationEvidence(Protocol):
    """How the rows of two corpora relate."""

    def examples(self, subject: Subject, parent: Subject, kinds: Sequence[str]) -> list[str]: ...
    def trace(self, corpus: Subject) -> TracedSources | None: ...
    def claim(self, subject: Subject, claim: Claim) -> Seen[ClaimResult]: ...
    def mix_to_compare(self, run: Subject) -> list[Subject]: ...
    def leaked_in_mix(self, run: Subject) -> dict[Ref, int]:
        """For the run's corpora and their parents, where the files are here, the held-out rows that it trains on."""

    def rows_that_had(self, corpus: Subject, earlier: Subject, field: str, values: Sequence[str]) -> int:
        """How many rows have a text that the earlier version has only beside one of these values."""

    def rows_that_named(self, corpus: Subject, earlier: Subject, field: str, sources: Spellings) -> int:
        """As `rows_that_had`, for the values that mean one of these sources."""

    def changed_inputs(self, pins: Mapping[str, str]) -> Iterable[str]: ...


class DocumentEvidence(Protocol):
    """What the published documents say, and what the records would have them say."""

    def text(self, path: str) -> str | None: ...
    def parsed(self, path: str) -> "Document": ...
    def described(self, subject: Subject, text: str, path: str) -> CardSubjects: ...
    def files(self, subject: Subject) -> tuple[FileMeasure, ...]: ...
    def blocks(self, subject: Subject) -> dict[str, str]: ...
    def figures(self) -> dict[str, "Figures"]: ...
    def released_findings(self, check: str) -> list[Finding] | None:
        """What a check found when these very documents were released. None if they were not."""


class AttestationEvidence(Protocol):
    """The recorded runs of the policy's commands, and what a run made now would record."""

    def latest(self, subject: Subject, name: str) -> Attestation | None: ...
    def as_recorded(self, procedure: Procedure) -> Procedure: ...
    def code_hashes(self, procedure: Procedure) -> dict[str, str]: ...
    def is_untrusted(self, name: str) -> bool: ...


class BenchmarkEvidence(Protocol):
    """Overlap with the benchmarks that apply, as recorded and as scanned now."""

    def recorded(self) -> list[Standing]: ...
    def earlier(self) -> list[RememberedHit]: ...
    def is_untrusted(self, benchmark: str) -> bool: ...
    def changed_in_git(self, scan: Scan) -> bool: ...
    def sha256(self, benchmark: str) -> str: ...
    def overlapping(self, benchmark: str, texts: Sequence[str]) -> set[int]:
        """The positions of the texts that a scan would report at any grade."""

    def overlap(self, corpus: Subject, benchmark: str) -> Overlap: ...
    def paraphrases(self, corpus: Subject, benchmark: str) -> Paraphrases: ...


class ProfileEvidence(Protocol):
    """What a corpus's rows hold: measured now if they are here, or else as recorded. None where there is neither."""

    def seen(self, corpus: Subject) -> Seen[RowProfile] | None: ...
    def recorded(self, corpus: Subject) -> RowProfile | None: ...
    def released_findings(self, corpus: Subject) -> tuple[Finding, ...]:
        """Those of its release, if one stands."""


class TakedownEvidence(Protocol):
    """The takedowns that stand, and what they ban in a corpus: measured now if its rows are here, or as recorded."""

    @property
    def standing(self) -> Takedowns: ...
    def screening(self, corpus: Subject) -> Seen[Screening]: ...
    def without_address(self, corpus: Subject) -> dict[Ref, int | None]:
        """By earlier version, the rows here that are from a banned domain there, and have since lost a field.

        None stands for rows that could not be compared.
        """

    def quoted_in(self, text: str) -> list[str]: ...
    def lost(self, subject: Subject) -> list[str]: ...


class WorkspaceEvidence(Protocol):
    """The repository, and the configs and records around the subject."""

    @property
    def git(self) -> Git: ...
    def ancestors(self, subject: Subject) -> list[Subject]: ...
    def sources(self) -> dict[str, Source]: ...
    def source_place(self, name: str, *keys: str) -> Place: ...
    def upstream(self, name: str) -> Upstream | None: ...
    def gate_files(self) -> set[str]: ...
    def unmerged(self) -> list[str]: ...


class Correction(NamedTuple):
    """An entry under `corrected` in the config of `author`, which has been `released` with it or not."""

    author: Ref
    key: str
    retracted: tuple[Retractable, ...]
    released: bool


class HistoryEvidence(Protocol):
    """What earlier records hold of a subject's bytes under any name, and of the workspace's policies."""

    def declared_origins(self, subject: Subject) -> list[Origin]: ...
    def origins(self, subject: Subject) -> list[RememberedOrigin]: ...
    def unnamed_training(self, subject: Subject) -> list[RememberedTraining]: ...
    def withdrawals(self, subject: Subject) -> list[RememberedWithdrawal]: ...
    def withdrawn_in_part(self, subject: Subject) -> list[RememberedWithdrawal]:
        """Those that stand, of versions that had some of its files or rows first. None from before its release."""

    def withdrawn_relatives(self, subject: Subject) -> list[RememberedWithdrawal]:
        """Likewise, of versions that have a source from the same unreleased version as it has, which may be itself."""

    def settled_withdrawals(self, subject: Subject) -> set[Ref]:
        """The withdrawn ancestors that a release between has signed off, if no rows were added since."""

    def unsettled_withdrawal(self, subject: Subject) -> RememberedWithdrawal | None: ...
    def nearest_releases(self, subject: Subject) -> list[Release]: ...
    def stamps_of_weights(self, run: Subject) -> list[Manifest]:
        """The run's own first, then those of its weights under other names or under an earlier launch."""

    def outside_lineage(self, run: Subject, paths: Iterable[str]) -> dict[str, Ref]:
        """Of these files, folders, globs and names, those with the data of a subject that the run is not from."""

    def stamped_with(self, weights: frozenset[str]) -> list[tuple[Ref, Manifest]]:
        """Every stamp of a run that has all of these hashes among its files."""

    def stamped_at(self, paths: Collection[str]) -> list[tuple[Ref, Manifest, dict[str, str]]]:
        """The runs whose stamps have a file at one of these paths, each with the sha256 that it has there."""

    def corpus_files_among(self, run: Subject) -> dict[str, Ref]:
        """By path, those of a run's files that a corpus was stamped with as its rows."""

    def launches(self) -> dict[str, Manifest]: ...

    def had_its_rows(self, corpus: Subject) -> list[Subject]:
        """Its ancestors, and the versions that it copied rows from. None if it is not a stamped corpus of rows."""

    def sharing_files(self, subject: Subject) -> list[Subject]:
        """The stamped corpora of which it has all the files, or one that was new with them."""

    def held_whole(self, subject: Subject) -> list[Subject]:
        """The other corpora all of whose files it has."""

    def corrections(self, subject: Subject) -> list[Correction]: ...
    def is_described(self, ref: Ref) -> bool: ...
    def lapsed_rules(self) -> LapsedRules: ...


class Evidence(Protocol):
    """What every check is given. Its methods are for validators too; its parts serve the built-in checks."""

    records_only: bool

    def subject(self, ref: Ref) -> Subject: ...
    def rows(self, subject: Subject) -> Iterator["Row"]: ...
    def lengths(self, subject: Subject) -> Iterator[tuple["Row", int | None]]: ...
    def tokens(self, subject: Subject) -> Iterator[tuple[FileMeasure, Iterator[Any]]]: ...
    def census(self, subject: Subject) -> Seen[Census]: ...
    def change(self, subject: Subject, parent: Subject) -> Seen[RowCounts]: ...
    def text(self, path: str) -> str | None: ...

    @property
    def rules(self) -> Rules: ...
    @property
    def licenses(self) -> Mapping[str, License]: ...
    @property
    def files(self) -> FileEvidence: ...
    @property
    def relations(self) -> RelationEvidence: ...
    @property
    def documents(self) -> DocumentEvidence: ...
    @property
    def attestations(self) -> AttestationEvidence: ...
    @property
    def benchmarks(self) -> BenchmarkEvidence: ...
    @property
    def profiles(self) -> ProfileEvidence: ...
    @property
    def takedowns(self) -> TakedownEvidence: ...
    @property
    def workspace(self) -> WorkspaceEvidence: ...
    @property
    def history(self) -> HistoryEvidence: ...


def attempt(part: Callable[[], Iterable[Finding]], id: str = "", coverable: bool = True) -> Iterator[Finding]:
    """The one place where absent evidence becomes `unknown`.

    A check wraps each of its independent parts, so that a covered `unknown` can never hide a later part's `fail`.
    """
    try:
        yield from part()
    except Unavailable as error:
        message = f"could not look: {f'{error.file}: ' if error.file else ''}{error.message}"
        yield Finding("unknown", message, id, mend=error.hint, coverable=coverable)


def on_corpora(
    check: Callable[[Subject, Evidence], Iterable[Finding]], subject: Subject, evidence: Evidence
) -> Iterator[Finding]:
    """A check of a corpus, run on the subject if that is one, and otherwise on each corpus that it was trained on."""
    if subject.kind == "corpus":
        yield from check(subject, evidence)
        return
    for corpus in map(evidence.subject, subject.corpora):
        for found in list(attempt(partial(check, corpus, evidence))) or [SILENT]:
            id = ":".join(filter(None, [corpus.name, found.id]))
            found = evolve(found, message=f"{corpus.name}: {found.message}", id=id)
            yield found if found.file else found.at(corpus.entity.at())


def published_words(subject: Subject, evidence: Evidence) -> dict[str, str]:
    """By path, its documents, and its config's values, which the record of a release publishes."""
    config = "\n".join(str(one) for _, one in flat(plain(evolve(subject.releasable, files={}))))
    documents = {path: evidence.documents.text(path) or "" for path in subject.releasable.publish.documents}
    return documents | {subject.entity.at()[0]: config}
