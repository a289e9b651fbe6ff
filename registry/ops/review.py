"""What a pull request changes: each changed version's diff, and the findings that need a person."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain

from attrs import evolve

from registry.checks.takedowns import lost_record
from registry.context.as_released import Unchanged, from_records
from registry.context.candidate import Candidate
from registry.context.command import RELEASABLE, Context
from registry.context.evidence.gathered import Gathered
from registry.context.tracked_benchmarks import listed_among, reached_by
from registry.ledger import takedowns
from registry.ledger.store import EVENTS, manifest_path
from registry.model.canonical import digest, plain
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.findings import CouldNotLook, Finding
from registry.model.lineage.differences import Diff
from registry.model.records.events import Release
from registry.model.records.manifest import Manifest
from registry.model.records.scans import Scan
from registry.model.release.gate import SIGNATURES
from registry.model.release.policy import code_of
from registry.model.review import Review, ReviewedSubject
from registry.model.rows import DiffDetail
from registry.model.subject import Subject
from registry.model.words import short, size_in_words, some
from registry.ops.diff import diff, recorded
from registry.publish.diff_report import sections
from registry.publish.review import as_markdown
from registry.system.snapshot import ALLOWED_SIGNERS, MARKER, Snapshot

GATE_FOLDERS = ("conf/policy", "conf/benchmark", "validators", takedowns.TAKEDOWNS)
# What these find in a version that names no card is only that it has none.
DOCUMENT_CHECKS = ("disclosures", "figures", "forms", SIGNATURES)
# To withdraw or retire a version is the mend of these.
ENDED_FOR = ("takedowns:rows", "bytes:retired", "contamination:")
# Bad news from above. No edit mends it in a version that is already made, and it must not keep the news from merging.
WITHDRAWN_ABOVE = ("lineage:withdrawn:", "takedowns:withdrawn:")
TRAINED_ON_A_BAN = ("takedowns:rows:", "takedowns:address:", "takedowns:writer:")
# A draft that a later version mends will never be released, so only these still matter in it.
WRONG_IN_ANY_VERSION = ("bytes", "git", "lineage:change", "lineage:claim", "secrets", "takedowns:rows", "registry")
EXAMPLES = 2


def review(context: Context, base: str, records_only: bool) -> Review:
    """Changes count from where the branch left `base`. The policy is that of `base` as it is now."""
    if not base.strip():
        raise RegistryError("--base names no revision")
    tip = context.git.snapshot(base)
    past = context.over(context.git.snapshot(_fork_point(context, base, tip)))
    trust = tip.revision if tip.read(MARKER) is not None else None
    trusted = context.over(tip) if trust else context
    before = past.catalog.refs(*RELEASABLE) if past.snapshot.read(MARKER) is not None else []
    now = context.catalog.refs(*RELEASABLE)
    edited = context.git.changed_since(past.snapshot.revision or "")
    benchmarks = _edited_benchmarks(context, trusted, edited)
    changed = [
        ref
        for ref in now
        if ref not in before
        or _fingerprint(past, ref) != _fingerprint(context, ref)
        or _has_file(context, ref, set() if records_only else edited)
        or _awaits_release_on(context, ref, benchmarks)
    ]
    examples = None if records_only else _examples(context, trusted) if trust else EXAMPLES
    subjects = [_reviewed(context, past if ref in before else None, ref, examples, trust, edited) for ref in changed]
    subjects += [ReviewedSubject(str(ref), "removed", None, _status(past, ref)) for ref in before if ref not in now]
    subjects = [evolve(one, findings=(*_erased(context, past, one), *one.findings)) for one in subjects]
    subjects += _damaged_gate(past, context)
    findings = [finding for one in subjects for finding in one.findings]
    records = (path for folder in (EVENTS, takedowns.TAKEDOWNS) for path in past.snapshot.under(folder))
    lost = [path for path in records if context.snapshot.read(path) is None]
    notes = [] if trust else [f"{base} has no workspace, so this branch's own policy applies. No validator was run."]
    if benchmarks and trust:
        files = some(sorted(set().union(*benchmarks.values())), 20)
        notes.append(f"This branch changes a benchmark's items, and is held only to the new ones: {files}.")
    found = Review(
        base=base,
        commit=past.snapshot.revision or "",
        records_only=records_only,
        subjects=tuple(subjects),
        gate=tuple(_gate_changes(past, context)) if trust else (),
        lost=tuple(lost),
        notes=tuple(notes),
        ok=not findings,
        complete=not any(isinstance(one, CouldNotLook) for one in findings),
    )
    return evolve(found, markdown=as_markdown(found))


def _erased(context: Context, past: Context, subject: ReviewedSubject) -> Iterator[Finding]:
    """Without its release's record, a name could be stamped anew on other bytes."""
    ref = Ref.parse(subject.subject)
    releases = past.ledger.paths(ref, Release)
    needed = dict.fromkeys(releases, "a record of its release")
    needed |= {manifest_path(ref): "the stamp of its release"} if releases else {}
    if subject.state == "removed" and subject.former_status == "released":
        needed[past.catalog.names(ref.kind)[ref.name][0]] = "the config of its release"
    mend = f"Restore it from git's history. To end a release: registry withdraw {ref} --reason REASON"
    for path, what in needed.items():
        if context.snapshot.read(path) is None and past.snapshot.read(path) is not None:
            yield Finding("fail", f"{what} was removed", "git:erased", mend=mend, check="git").at((path, 1))
    with suppress(RegistryError):  # A damaged record is reported with the version's findings.
        old, new = past.ledger.manifest(ref), context.ledger.manifest(ref)
        kept = {one.sha256 for one in (new, *context.ledger.events(ref, Manifest)) if one}
        if old and new and old.sha256 not in (None, *kept):
            message = f"its stamp of {short(old.sha256)} was overwritten, with all that it recorded of those bytes"
            mend = f"Take {manifest_path(ref)} from the base, then: registry stamp {ref} --replace"
            yield Finding("fail", message, "git:overwritten", mend=mend, check="git").at((manifest_path(ref), 1))


def _damaged_gate(past: Context, context: Context) -> Iterator[ReviewedSubject]:
    """The versions are held to the base's gate, which shows nothing of what this branch would leave of it."""
    for ref in context.catalog.refs("policy", "benchmark"):
        try:
            context.catalog.entity(ref)
        except RegistryError as error:
            if error.file and past.snapshot.read(error.file) != context.snapshot.read(error.file):
                yield ReviewedSubject(str(ref), "changed", findings=(CouldNotLook.because(error, "registry"),))
    for id in sorted(takedowns.standing(past.ledger).keys() - takedowns.ever_made(context.ledger).keys()):
        lost = evolve(lost_record(id), check="takedowns").at((takedowns.TAKEDOWNS, 1))
        yield ReviewedSubject(f"takedown={id}", "removed", findings=(lost,))


def _fork_point(context: Context, base: str, tip: Snapshot) -> str:
    try:
        return context.git.ask("merge-base", tip.revision or "", context.git.head)
    except Unavailable as error:
        hint = "Fetch the whole history: `git fetch --unshallow`." if context.git.shallow else None
        raise RegistryError(f"git finds no commit that {base} and HEAD share", hint=hint) from error


def _fingerprint(view: Context, ref: Ref) -> str:
    """Of all that flows into the subject, with its records and its documents. No line number is part of it."""
    try:
        subject = view.resolver.bare(ref)
        above = [view.resolver.bare(one) for one in view.graph.ancestors(ref)]
        held_against = [one for one in _inputs(subject) if one.kind in ("corpus", "source")]
        parts = [
            (subject.config, subject.manifest, subject.sha256, view.ledger.event_paths.get(ref)),
            (subject.sources, subject.bases, subject.generators),
            [(id, one.state, one.never, one.accept) for id, one in subject.disclosures.items()],
            [(one.name, one.sha256, one.size, one.status == "withdrawn") for one in above],
            [(one.config, view.ledger.manifest(one.ref)) for one in map(view.catalog.entity, held_against)],
            # A release whose card goes on to the next version is not changed by that.
            list(map(Gathered(view, ref, records_only=True).documents.text, subject.releasable.publish.documents)),
        ]
    except RegistryError as error:
        return f"{error.file} {error.message}"
    return digest(plain(parts))


def _inputs(subject: Subject) -> list[Ref]:
    """What its claims and its recipe were held against, beside its lineage. A file has the kind `file`."""
    manifest = subject.manifest or Manifest()
    pins = [name for one in (manifest.build, *manifest.claims) if one for name in one.inputs]
    claims = subject.corpus.claims if subject.kind == "corpus" else ()
    return [*map(Ref.parse, pins), *(Ref("corpus", claim.other) for claim in claims)]


def _has_file(context: Context, ref: Ref, paths: set[str]) -> bool:
    """Whether the subject's checks read one of these paths in the workspace, or would take it among its files."""
    with suppress(RegistryError):
        subject = context.resolver.bare(ref)
        config, tokenizer = subject.releasable, subject.layout.tokenizer
        pins = [*chain(*config.files.values()), *config.artifacts.values(), *filter(None, [tokenizer])]
        entries = [*(pin.path for pin in pins), *(one.name for one in _inputs(subject) if one.kind == "file")]
        return bool(reached_by(context, entries, paths))
    return False


def _edited_benchmarks(context: Context, trusted: Context, edited: set[str]) -> dict[str, set[str]]:
    """Each benchmark that has some of these paths among its files, as the checks will read it, with those paths."""
    found = {}
    for view in (context, trusted) if edited else ():
        for ref in view.catalog.refs("benchmark"):
            with suppress(RegistryError):
                found[ref.name] = listed_among(context, view.catalog.entity(ref), edited)
    return {name: paths for name, paths in found.items() if paths}


def _awaits_release_on(context: Context, ref: Ref, benchmarks: Collection[str]) -> bool:
    """Whether the subject is not yet released, and rests on a scan against one of these."""
    with suppress(RegistryError):
        corpora = context.resolver.bare(ref).corpora if benchmarks and _status(context, ref) == "stamped" else ()
        return any(scan.benchmark in benchmarks for one in corpora for scan in context.ledger.events(one, Scan))
    return False


def _gate_changes(past: Context, now: Context) -> list[str]:
    paths = [MARKER, ALLOWED_SIGNERS, *sorted({path for view in (past, now) for path in _gate_files(view)})]
    return [path for path in dict.fromkeys(paths) if past.snapshot.text(path) != now.snapshot.text(path)]


def _gate_files(view: Context) -> Iterator[str]:
    """With the fragments that its configs take in, and the code that its policies attest."""
    yield from (path for folder in GATE_FOLDERS for path in view.snapshot.under(folder) if "__pycache__" not in path)
    for ref in view.catalog.refs("policy", "benchmark") if view.snapshot.read(MARKER) is not None else ():
        with suppress(RegistryError):
            entity = view.catalog.entity(ref)
            yield from entity.inputs
            yield from (path for one in getattr(entity.config, "attestations", {}).values() for path in code_of(one))


def _status(view: Context, ref: Ref) -> str | None:
    with suppress(RegistryError):
        return view.ledger.status(ref)
    return None


def _reviewed(
    context: Context, past: Context | None, ref: Ref, examples: int | None, trust: str | None, edited: set[str]
) -> ReviewedSubject:
    """`past` is given if the subject was there. One that cannot be read does not keep the others from the comment.

    `examples` is the number of rows to show of each kind, or None to read only records. `edited` are the paths that
    the branch changes.
    """
    found = ReviewedSubject(
        str(ref), "changed" if past else "new", _status(context, ref), _status(past, ref) if past else None
    )
    try:
        subject = context.resolver.bare(ref)
        summary = ", ".join(filter(None, [subject.sha256 and short(subject.sha256), size_in_words(subject.size)]))
        found = evolve(found, summary=summary, diff=_diff(context, past, subject, examples))
        candidate = from_records(context, ref, trust)
        # A release with the same files stands as it is, though its card may have gone on to a later version.
        stands = isinstance(candidate, Unchanged) and not _has_file(context, ref, edited)
        candidate = candidate if examples is None or stands else Candidate(context, ref, False, trust)
        report = candidate.report(candidate.findings(skip=() if trust else candidate.rules.validators))
    except RegistryError as error:
        return evolve(found, findings=(CouldNotLook.because(error, "registry"),))
    blocking = [one if examples else one.as_recorded() for one in report.findings if one.blocks]
    retired = takedowns.retirement(context.ledger, ref, subject.sha256) and subject.status != "released"
    if retired or subject.status == "withdrawn":
        shown = [one for one in blocking if _matters_now(one, subject) and not one.id.startswith(ENDED_FOR)]
    else:
        shown = [one for one in blocking if subject.releasable.publish.documents or _matters_now(one, subject)]
    if subject.status == "stamped" and (retired or _has_later_version(context, ref)):
        shown = [one for one in shown if one.id.startswith(WRONG_IN_ANY_VERSION) or isinstance(one, CouldNotLook)]
    if past and subject.status != "released" and _is_as_it_was(past, subject):
        news = WITHDRAWN_ABOVE + TRAINED_ON_A_BAN * (subject.kind == "run")
        shown = [one for one in shown if not one.id.startswith(news)]
    return evolve(found, findings=tuple(shown), checked=len(report.findings), for_release=len(blocking) - len(shown))


def _has_later_version(context: Context, ref: Ref) -> bool:
    """One that is stamped and names a card, so that it is held to all that it inherits."""
    for other in context.catalog.refs("corpus") if ref.kind == "corpus" else ():
        with suppress(RegistryError):
            later = context.resolver.bare(other)
            if later.manifest and later.corpus.publish.documents and ref in context.graph.ancestors(other):
                return True
    return False


def _is_as_it_was(past: Context, subject: Subject) -> bool:
    with suppress(RegistryError):
        former = past.resolver.bare(subject.ref)
        return (former.config, former.manifest) == (subject.config, subject.manifest)
    return False


def _matters_now(finding: Finding, subject: Subject) -> bool:
    """In a version that is on no way to a release, something is wrong, and not merely yet to be done or proven."""
    unstamped = finding.check in ("bytes", "git") and subject.manifest is None
    if finding.check == "contamination" and finding.id.endswith(":record"):
        return subject.manifest is not None  # With the rows, a hit would show here. Without them, only a scan shows it.
    if finding.id == "git:unmerged":
        return True
    unlicensed = finding.id == "licenses:release" and subject.releasable.publish.license is None
    return not (finding.status == "unknown" or finding.check in DOCUMENT_CHECKS or unstamped or unlicensed)


def _examples(context: Context, trusted: Context) -> int:
    """The comment is public. What is private or taken down on the base must be so here too, for `diff` to know."""
    names = context.catalog.names("benchmark")
    try:
        private = [one for one in map(trusted.catalog.entity, trusted.catalog.refs("benchmark")) if one.config.private]
        kept = all(one.ref.name in names and context.catalog.entity(one.ref).config == one.config for one in private)
        kept = kept and takedowns.standing(trusted.ledger).keys() <= takedowns.standing(context.ledger).keys()
    except RegistryError:
        return 0
    return EXAMPLES if kept else 0


def _diff(context: Context, past: Context | None, subject: Subject, examples: int | None) -> Diff | None:
    """From its former self, or else from its parent. With `examples` None, no row is read."""
    former = None
    with suppress(RegistryError):  # It may be the broken config that this change mends.
        former = past.resolver.bare(subject.ref) if past else None
    if past and former and (former.sha256 or former.kind == "run" or not subject.links):
        revision = (past.snapshot.revision or "")[:12]
        if examples is not None and former.sha256 != subject.sha256:
            found = diff(context, f"{subject.ref}@{revision}", str(subject.ref), None, examples, False, DiffDetail())
        else:
            found = recorded(context, former, subject, past)
        if former.sha256 == subject.sha256 and not sections(found):
            return None
        return evolve(found, old=evolve(found.old, name=f"{subject.name}@{revision}"))
    if subject.kind == "run" or not subject.links:
        return None
    if examples is None:
        return recorded(context, context.resolver.bare(subject.links[0]), subject)
    return diff(context, str(subject.links[0]), str(subject.ref), None, examples, False, DiffDetail())
