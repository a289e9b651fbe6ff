"""The composed record of one subject."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from registry.context.command import Context
from registry.context.signoffs import signoffs_of
from registry.ledger.takedowns import retirement
from registry.model.configs import Change, Size
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.composition import Part, composition
from registry.model.lineage.exposure import Exposure, training
from registry.model.records.events import Withdrawal
from registry.model.records.manifest import GitState
from registry.model.records.measures import RowCounts
from registry.model.records.scans import Scan
from registry.model.records.upstream import Upstream
from registry.model.release.copies import PublishedCopy
from registry.model.release.signoffs import Signoffs
from registry.model.subject import Obligation, Subject


@frozen
class Resolution:
    """`problems` names the configs of runs that could not be read, and that `runs` may therefore lack.

    `signoffs` is None if they could not be verified, and `unverified` then says why.
    """

    name: str
    kind: str
    status: str
    basis: str
    sha256: str | None
    rows: int | None
    bytes: int | None
    files: int | None
    tokens: int | None
    splits: dict[str, Size]
    git: GitState | None
    lineage: tuple[str, ...]
    change: RowCounts | Change | None
    corpora: dict[str, Exposure]
    runs: tuple[str, ...]
    sources: dict[str, Part]
    generators: tuple[str, ...]
    disclosures: dict[str, Obligation]
    dropped: dict[str, str]
    revision: int | None
    withdrawn: tuple[str, ...]
    config: dict[str, Any]
    preview: bool
    problems: tuple[str, ...]
    upstream: Upstream | None = None
    published: tuple[PublishedCopy, ...] = ()
    retired: str | None = None
    signoffs: Signoffs | None = None
    unverified: str | None = None


def resolve(context: Context, text: str, overrides: Sequence[str] = ()) -> Resolution:
    context, ref = context.at(text)
    if overrides:
        context = context.over(context.snapshot, {ref: [_relative(override, ref) for override in overrides]})
    return _resolution(context, _subject(context, ref), preview=bool(overrides))


def _resolution(context: Context, subject: Subject, preview: bool) -> Resolution:
    ref = subject.ref
    manifest, size, release = subject.manifest, subject.size, context.ledger.release(ref)
    runs, problems = runs_of(context, subject)
    withdrawals = context.ledger.events(ref, Withdrawal) if subject.status == "withdrawn" else []
    try:
        signoffs, unverified = signoffs_of(context, ref), None
    except RegistryError as error:
        signoffs, unverified = None, error.message
    return Resolution(
        name=subject.name,
        kind=subject.kind,
        status=subject.status,
        basis=subject.basis,
        sha256=subject.sha256,
        rows=size.rows,
        bytes=size.bytes,
        files=size.files,
        tokens=size.tokens,
        splits=subject.splits,
        git=manifest.git if manifest else None,
        lineage=tuple(one.name for one in context.graph.ancestors(ref)),
        change=subject.change,
        corpora=training(subject, map(context.resolver.bare, subject.links)),
        runs=tuple(runs),
        sources={part.name: part for part in composition(subject)},
        generators=tuple(subject.generators),
        disclosures=subject.disclosures,
        dropped=subject.dropped,
        revision=release.revision if release else None,
        withdrawn=tuple(one.reason for one in withdrawals),
        config=subject.entity.composed,
        preview=preview,
        problems=tuple(problems),
        upstream=context.ledger.upstream(ref),
        published=context.ledger.copies(ref),
        retired=retired.reason if (retired := retirement(context.ledger, ref, subject.sha256)) else None,
        signoffs=signoffs,
        unverified=unverified,
    )


def _subject(context: Context, ref: Ref) -> Subject:
    """The policies are read, and their modules loaded, only where a scan adds to what the card must state."""
    subject = context.resolver.subject(ref, context.licenses)
    if subject.corpora and any(context.ledger.paths(one, Scan) for one in context.ledger.event_paths):
        from registry.context.memory import memory_of
        from registry.context.policies import rules_for
        from registry.context.recorded_scans import with_scan_statements

        if any(context.ledger.paths(one, Scan) for one in subject.corpora) or memory_of(context).hits(ref):
            return with_scan_statements(context, ref, rules_for(context, context, ref), context.licenses)
    return subject


def _relative(override: str, ref: Ref) -> str:
    """From `corpus.params.seed=1` and `layout@corpus.rows=chat` to keys within the entity."""
    key, equals, value = override.partition("=")
    signs = key[: len(key) - len(key.lstrip("+~"))]
    group, at, path = key.removeprefix(signs).rpartition("@")
    if not path.startswith(f"{ref.kind}."):
        hint = f"An override names a key of the subject, as in {ref.kind}.params.seed=1."
        raise RegistryError(f"{override} is not an override of {ref}", hint=hint)
    return f"{signs}{group}{at}{path.removeprefix(f'{ref.kind}.')}{equals}{value}"


def runs_of(context: Context, subject: Subject) -> tuple[list[str], list[str]]:
    """The runs that start from it or were trained on its bytes, under whatever name, and those that cannot be read."""
    runs, problems = [], []
    for run in context.catalog.refs("run"):
        try:
            if inputs_of(context, run) & known_as(subject):
                runs.append(run.name)
        except RegistryError as error:
            problems.append(str(error).partition("\n")[0])
    return runs, list(dict.fromkeys(problems))


def inputs_of(context: Context, run: Ref) -> set[Ref | str]:
    """What a run names, and the sha256 of each corpus as it was trained on."""
    hashes = [context.resolver.trained_on(run, corpus) for corpus in context.graph.above(run, "corpus")]
    return {*context.graph.above(run, "corpus", "base"), *filter(None, hashes)}


def known_as(subject: Subject) -> set[Ref | str]:
    """How it appears among a run's inputs."""
    return {subject.ref, subject.sha256} if subject.kind == "corpus" and subject.sha256 else {subject.ref}
