"""Measuring a corpus or a run into a manifest, for every verb that stamps."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve, frozen

from registry.context import held_out, pins, screening
from registry.context.claims import ClaimProver, other_side
from registry.context.command import Context
from registry.context.guards import guard_inputs
from registry.context.new_provenance import provenance_for
from registry.context.subject_files import SubjectFiles
from registry.ledger import takedowns
from registry.ledger.store import manifest_path
from registry.model.entity import Ref
from registry.model.errors import Refused, Unavailable
from registry.model.lineage.source_values import grouped_census, grouped_change, must_be_grouped, spellings_of
from registry.model.records.builds import BuildRecord
from registry.model.records.facets import why_withheld
from registry.model.records.file_lists import contradictions, same_bytes, split_hashes
from registry.model.records.manifest import ClaimProof, GitState, Link, Manifest, Pinned, size_of, splits_of
from registry.model.records.measures import Census, FileMeasure, Measure, RowCounts, TracedSources, identity
from registry.model.records.profiles import RowProfile
from registry.model.records.structs import amended
from registry.model.release.commands import without_taken_down
from registry.model.subject import Subject
from registry.model.words import some
from registry.system.snapshot import MARKER, work_tree

if TYPE_CHECKING:
    from registry.analysis.row_sources import RowSources
    from registry.rows.consumer import Consumer
    from registry.rows.sweep import Request


@frozen
class Stamp:
    """`written` is false when the manifest already said all of this. A list that was taken in is `declared`."""

    name: str
    kind: str
    sha256: str | None
    rows: int | None
    bytes: int | None
    tokens: int | None
    files: tuple[FileMeasure, ...]
    git: GitState
    code: tuple[Pinned, ...]
    artifacts: dict[str, Pinned]
    changes: dict[str, RowCounts]
    manifest: str
    written: bool
    notes: tuple[str, ...]
    basis: str = "measured"


class JustBuilt(NamedTuple):
    """What the build that has just made a version's files knows: its record, and each row's sources."""

    record: BuildRecord
    sources: "RowSources"


def measure(
    context: Context, ref: Ref, trainer: dict[str, Any] | None = None, built: JustBuilt | None = None
) -> Manifest:
    subject, subject_files = context.resolver.bare(ref), context.files
    config, at = subject.releasable, subject.entity.at
    if subject.kind == "run":
        guard_inputs(context, subject, launching=trainer is not None)
    code = tuple(pins.pin_code(context, pin, at("code", index)) for index, pin in enumerate(config.code))
    tokenizer = subject.layout.tokenizer
    pinned = Manifest(
        layout=subject.layout,
        tokenizer=pins.pin_artifact(subject_files, tokenizer, at("rows", "tokens", "tokenizer")) if tokenizer else None,
        code=code,
        artifacts={
            name: pins.pin_artifact(subject_files, pin, at("artifacts", name)) for name, pin in config.artifacts.items()
        },
        trainer=trainer,
        git=pins.git_state(context.git, subject, code),
    )
    # What a launch finds under `files` are the checkpoints that it resumes from, and not yet the weights.
    resumed = subject_files.stamped(subject) if trainer is not None and subject_files.listing(subject).files else ()
    measured = _files(subject_files, subject) if trainer is None else Measure(resumed)
    files = measured.files
    standing = subject.build if subject.build and same_bytes(subject_files.stamped(subject), files) else None
    decoded = subject.kind == "corpus" and subject_files.rows_now(subject).decoding is not None
    has_parents_and_rows = subject.links and (decoded or (measured.census and size_of(files).rows))
    manifest = amended(
        pinned,
        build=built.record if built else standing,
        sha256=identity(file.sha256 for file in files) if files else None,
        size=size_of(files),
        splits=splits_of(files),
        files=files,
        census=measured.census and _recordable(context, subject, measured.census),
        profile=_profile(context, subject) if measured.census or decoded else None,
        links={str(ref): _link(context, subject, files, context.resolver.bare(ref)) for ref in subject.links},
        claims=tuple(_claims(context, subject)),
        traced=_traced(context, subject, built, standing is not None) if has_parents_and_rows else None,
    )
    return amended(manifest, provenance=provenance_for(context, ref, manifest))


def _traced(context: Context, corpus: Subject, built: JustBuilt | None, as_built: bool) -> TracedSources | None:
    """Only the build can tell which of two parents' equal rows it took, so a later stamp keeps what it found."""
    from registry.context.source_tracer import SourceTracer

    if as_built and not built and corpus.traced and corpus.manifest and corpus.manifest.layout == corpus.layout:
        return corpus.traced
    with suppress(Unavailable):
        tracer = SourceTracer(context, context.files.rows_as_stamped)
        return tracer.trace(corpus, context.files.rows_now(corpus), built.sources if built else None)
    return None


def _profile(context: Context, corpus: Subject) -> RowProfile:
    from registry.analysis.profile import MarkedRows

    return MarkedRows(context.files.rows_now(corpus)).counted()


def _recordable(context: Context, corpus: Subject, census: Census) -> Census:
    """A source field with a value for each row, such as a URL, is recorded by source. The record goes into git."""
    if not must_be_grouped(census) or (corpus.status == "released" and corpus.source_grouping is None):
        return census
    from registry.context.policies import policy_rules

    lineage = [corpus, *map(context.resolver.bare, corpus.links)]
    sources = {name: holding.source for one in lineage for name, holding in one.sources.items()}
    return grouped_census(census, spellings_of(sources | policy_rules(context, context, corpus.ref).forbidden))


def _files(subject_files: SubjectFiles, subject: Subject) -> Measure:
    listing = subject_files.listing(subject)
    if subject.kind == "run" and not listing.files:
        return Measure(())  # A run is first stamped before it has weights.
    if listing.missing or not listing.files:
        problem = f"no file is at {some(listing.missing)}" if listing.missing else "`files` is not given"
        hint = "Paths are relative to the data root: the workspace, `data_root` in conf/registry.yaml, or --data-root."
        if subject.kind == "corpus" and subject.corpus.build is not None:
            hint = f"Its config has a recipe: registry build {subject.ref}"
        raise subject.entity.error(f"{subject.name} cannot be stamped: {problem}", "files", hint=hint)
    if str(subject_files.context.root / MARKER) in (file.location for file in listing.files):
        message = f"{subject.name} cannot be stamped: `files` takes in the workspace, which the stamp itself changes"
        raise subject.entity.error(message, "files", hint="Name the data's own folder, or a glob such as '*.jsonl'.")
    if subject.kind == "run":
        measured = Measure(subject_files.hashed(subject))
    else:
        sweep_for_stamp(subject_files.context, subject)
        measured = subject_files.measure(subject)
    if wrong := list(contradictions(subject.releasable, subject_files.declared(subject), measured.files)):
        message = f"{subject.name} is not what was declared: {'; '.join(one.message for one in wrong[:5])}"
        raise Refused(message, *subject.entity.at(*wrong[0].keys), "Nothing was written.")
    return measured


def stamp_request(context: Context, subject: Subject, also: Sequence["Consumer[Any]"] = ()) -> "Request":
    """All that a corpus's stamp needs of its rows, and its index for later diffs."""
    from registry.analysis.matching import index_consumers
    from registry.analysis.profile import profile_consumers
    from registry.context import plans
    from registry.rows.sweep import Request

    consumers = [*plans.for_census(context, subject), *plans.for_relations(context, subject, subject), *also]
    consumers += profile_consumers(context.files.rows_now(subject))
    consumers += plans.for_mix(context, subject) if held_out.nearest_holding_out(context, subject) else []
    consumers += screening.consumers(takedowns.standing(context.ledger), subject)
    later = [*index_consumers(subject.layout), *context.origin.needed_later(context, subject)]
    return Request(context.files.rows_now(subject), consumers, for_later=later)


def sweep_for_stamp(context: Context, subject: Subject, also: Sequence["Consumer[Any]"] = ()) -> None:
    from registry.rows.sweep import sweep

    sweep(stamp_request(context, subject, also))


def _link(context: Context, subject: Subject, files: tuple[FileMeasure, ...], other: Subject) -> Link:
    if other.manifest is None:
        return Link()
    if subject.kind == "run":
        return Link(other.sha256, splits=split_hashes(context.files.stamped(other)) if other.kind == "corpus" else {})
    from registry.analysis.diff import diff_rows

    # The parent may be large, so it is not read for a child that has no rows to pair.
    if size_of(files).rows is not None and not any(
        claim.tokenized_from == other.name for claim in subject.corpus.claims
    ):
        with suppress(Unavailable):
            change = diff_rows(context.files.rows_as_stamped(other), context.files.rows_now(subject), examples=0)
            return Link(other.sha256, other.layout, grouped_change(change.counts, other.source_grouping))
    return Link(other.sha256, other.layout)


def _claims(context: Context, subject: Subject) -> Iterator[ClaimProof]:
    for claim in subject.corpus.claims if subject.kind == "corpus" else ():
        other = other_side(context, claim)
        if other.manifest and other.sha256:
            with suppress(Unavailable):
                files = context.files.rows_now(subject), context.files.rows_as_stamped(other)
                yield ClaimProver(context, subject, claim, files).prove()


def screened(context: Context, stamp: Stamp) -> Stamp:
    """Records what the takedowns ban in the files that `context` has just measured for this stamp."""
    subject = context.resolver.bare(Ref(stamp.kind, stamp.name))
    if subject.kind != "corpus" or not (standing := takedowns.standing(context.ledger)):
        return stamp
    found = screening.screen(standing, subject, context.files.rows_now(subject))
    # What it has from earlier versions follows from the stamp, which `context` was opened without.
    stamped = context.over(work_tree(context.root)) if any(one.ban.domain for one in standing.values()) else context
    screening.record(stamped, stamped.resolver.bare(subject.ref), found, standing)
    if held := found.in_words(standing):
        note = f"it holds {held}, so it cannot be released or trained on: {without_taken_down(subject)}"
        return evolve(stamp, notes=(*stamp.notes, note))
    return stamp


def describe(context: Context, ref: Ref, manifest: Manifest, written: bool) -> Stamp:
    changes = {Ref.parse(name).name: link.change for name, link in manifest.links.items() if link.change}
    return Stamp(
        name=ref.name,
        kind=ref.kind,
        sha256=manifest.sha256,
        rows=manifest.size.rows,
        bytes=manifest.size.bytes,
        tokens=manifest.size.tokens,
        files=manifest.files,
        git=manifest.git,
        code=manifest.code,
        artifacts=manifest.artifacts,
        changes=changes,
        manifest=manifest_path(ref),
        written=written,
        notes=tuple(_notes(context.resolver.bare(ref), manifest, changes)),
    )


def _only_hashed(files: Sequence[FileMeasure]) -> Iterator[str]:
    opaque, sidecars = [file.path for file in files if file.is_opaque], [file.path for file in files if file.sidecar]
    if len(opaque) + len(sidecars) == len(files) and opaque:
        yield f"no rows were read, so nothing is counted, diffed or scanned: only hashed {some(opaque, 3)}"
    elif opaque:
        yield f"there are no totals, since no rows or tokens are read in {some(opaque, 3)}: only hashed"
    if sidecars:
        yield f"hashed as sidecars, which hold no rows: {some(sidecars, 3)}"


def _notes(subject: Subject, manifest: Manifest, changes: dict[str, RowCounts]) -> Iterator[str]:
    yield from (f"{pin.path} has no commit: {pin.reason}" for pin in manifest.code if pin.reason)
    yield from (f"{pin.path} is declared: {pin.reason}" for pin in manifest.artifacts.values() if pin.reason)
    if subject.kind == "corpus":
        texts = {claim.tokenized_from for claim in subject.corpus.claims}
        for parent in (one for one in subject.links if one.name not in changes and one.name not in texts):
            yield f"the change from {parent.name} was not measured: its rows are absent, or one side has none to pair"
        yield from _only_hashed(manifest.files)
        if manifest.profile and manifest.profile.misfit:
            yield f"its documents were not read: {manifest.profile.misfit}"
        for name in subject.layout.facets:
            if manifest.census and name not in manifest.census.facets:
                why = why_withheld(name, subject.layout) or "its values are long, mostly distinct, or addresses"
                yield f"the facet {name} is not recorded, since that could publish rows: {why}"
    elif subject.releasable.files and not manifest.files:
        yield "its files are not here yet: stamp it again when they are"
