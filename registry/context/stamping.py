"""Measuring a corpus or a run into a manifest, for every verb that stamps."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve, frozen

from registry.checks import runner
from registry.context import pins
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.context.subject_files import SubjectFiles
from registry.ledger.store import manifest_path
from registry.model.entity import Ref
from registry.model.errors import Refused, Unavailable
from registry.model.records.file_lists import contradictions
from registry.model.records.manifest import ClaimProof, GitState, Link, Manifest, Pinned, size_of, splits_of
from registry.model.records.measures import FileMeasure, Measure, RowCounts, identity
from registry.model.subject import Subject
from registry.model.words import some
from registry.system.snapshot import MARKER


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


def measure(context: Context, ref: Ref, trainer: dict[str, Any] | None = None) -> Manifest:
    subject, readings = context.resolver.bare(ref), SubjectFiles(context)
    config, at = subject.releasable, subject.entity.at
    if subject.kind == "run":
        _guard(context, subject)
    code = tuple(pins.pin_code(context, pin, at("code", index)) for index, pin in enumerate(config.code))
    tokenizer = subject.layout.tokenizer
    pinned = Manifest(
        layout=subject.layout,
        tokenizer=pins.pin_artifact(readings, tokenizer, at("rows", "tokens", "tokenizer")) if tokenizer else None,
        code=code,
        artifacts={
            name: pins.pin_artifact(readings, pin, at("artifacts", name)) for name, pin in config.artifacts.items()
        },
        trainer=trainer,
        git=pins.git_state(context.git, subject, code),
    )
    # What a launch finds under `files` are the checkpoints that it resumes from, and not yet the weights.
    measured = Measure(()) if trainer is not None and not readings.stamped(subject) else _files(readings, subject)
    files = measured.files
    return evolve(
        pinned,
        sha256=identity(file.sha256 for file in files) if files else None,
        size=size_of(files),
        splits=splits_of(files),
        files=files,
        census=measured.census,
        links={str(ref): _link(readings, subject, files, context.resolver.bare(ref)) for ref in subject.links},
        claims=tuple(_claims(readings, subject, files)),
    )


def _guard(context: Context, run: Subject) -> None:
    """A run is stamped only on corpora whose every byte has just been verified."""
    evidence = Gathered(context, run.ref, count=False)
    for corpus in (evidence.subject(ref) for ref in run.links if ref.kind == "corpus"):
        findings = runner.run({"bytes": runner.built_in("bytes")}, corpus, evidence)
        if wrong := [one for one in findings if one.blocks and not one.id.startswith("bytes:artifact:")]:
            message = f"{run.name} cannot be stamped on {corpus.name}: {some((one.message for one in wrong), 3)}"
            raise Refused(message, wrong[0].file, wrong[0].line, wrong[0].mend)


def _files(readings: SubjectFiles, subject: Subject) -> Measure:
    listing = readings.listing(subject)
    if subject.kind == "run" and not listing.files:
        return Measure(())  # A run is first stamped before it has weights.
    if listing.missing or not listing.files:
        problem = f"no file is at {some(listing.missing)}" if listing.missing else "`files` is not given"
        hint = "Paths are relative to the data root: the workspace, `data_root` in conf/registry.yaml, or --data-root."
        raise subject.entity.error(f"{subject.name} cannot be stamped: {problem}", "files", hint=hint)
    if str(readings.context.root / MARKER) in (file.location for file in listing.files):
        message = f"{subject.name} cannot be stamped: `files` takes in the workspace, which the stamp itself changes"
        raise subject.entity.error(message, "files", hint="Name the data's own folder, or a glob such as '*.jsonl'.")
    measured = readings.measure(subject)
    if wrong := list(contradictions(subject.releasable, readings.listed(subject), measured.files)):
        message = f"{subject.name} is not what was declared: {'; '.join(one.message for one in wrong[:5])}"
        raise Refused(message, *subject.entity.at(*wrong[0].keys), "Nothing was written.")
    return measured


def _link(readings: SubjectFiles, subject: Subject, files: tuple[FileMeasure, ...], other: Subject) -> Link:
    if other.manifest is None:
        return Link()
    if subject.kind == "run":
        return Link(other.sha256)
    from registry.context import proofs

    with suppress(Unavailable):
        counts = proofs.change(readings, *proofs.stamping_sides(readings, subject, files, other)).counts
        return Link(other.sha256, other.layout, counts)
    return Link(other.sha256, other.layout)


def _claims(readings: SubjectFiles, subject: Subject, files: tuple[FileMeasure, ...]) -> Iterator[ClaimProof]:
    for claim in subject.corpus.claims if subject.kind == "corpus" else ():
        from registry.context import proofs

        other = readings.context.resolver.bare(Ref("corpus", claim.other))
        if other.manifest and other.sha256:
            with suppress(Unavailable):
                result = proofs.claim(readings, claim, *proofs.stamping_sides(readings, subject, files, other))
                yield ClaimProof(claim, other.sha256, result)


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


def _notes(subject: Subject, manifest: Manifest, changes: dict[str, RowCounts]) -> Iterator[str]:
    yield from (f"{pin.path} has no commit: {pin.reason}" for pin in manifest.code if pin.reason)
    yield from (f"{pin.path} is declared: {pin.reason}" for pin in manifest.artifacts.values() if pin.reason)
    if subject.kind == "corpus":
        for parent in (one for one in subject.links if one.name not in changes):
            yield f"the change from {parent.name} was not measured: its rows are absent or unreadable"
        opaque = [file.path for file in manifest.files if file.rows is None and file.tokens is None]
        if opaque and (manifest.census or any(file.tokens for file in manifest.files)):
            yield f"there are no totals, since no rows or tokens are read in {some(opaque, 3)}"
    elif subject.releasable.files and not manifest.files:
        yield "its files are not here yet: stamp it again when they are"
