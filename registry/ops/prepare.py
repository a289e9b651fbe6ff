"""Do all that comes before the commit, and say what would still block the release."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import frozen

from registry.checks import attestations, runner, validators
from registry.checks.git import awaits_commit
from registry.context.candidate import Candidate
from registry.context.command import Context
from registry.context.evidence.gathered import Gathered
from registry.context.profiler import row_lengths
from registry.context.profiles import profile_runs, recorded_profile
from registry.context.stamping import Stamp
from registry.context.tokenizers import tokenizer_of
from registry.ledger.takedowns import retirement
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.records.events import Withdrawal
from registry.model.records.scans import Standing
from registry.model.subject import Subject
from registry.ops.attest import Attested, attest
from registry.ops.build.options import RecipeOptions
from registry.ops.build.verb import Built, build
from registry.ops.card import Card, card
from registry.ops.profile import Profiled, profile
from registry.ops.scan import Scanned, scan
from registry.ops.stamp.files import stamp
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.system.snapshot import work_tree


@frozen
class Prepared:
    """What each verb returned, or None where it had nothing to do. `ok` holds when only the commit is left.

    `findings` are those of `check`, without the one that the files are not committed. `withdrawn_for` has the reasons
    of the withdrawals that a release would end.
    """

    subject: str
    ok: bool
    stamp: Stamp
    scan: Scanned | None
    profile: Profiled | None
    attested: tuple[Attested, ...]
    card: Card | None
    findings: tuple[Finding, ...]
    withdrawn_for: tuple[str, ...] = ()


def prepare(context: Context, text: str, replace: bool) -> Prepared:
    """What a step cannot look at is left to the checks, whose findings say what mends it."""
    ref = context.find(text)
    subject = context.resolver.bare(ref)
    context.needed_later = _consumers
    if ref.kind == "corpus" and subject.corpus.build is not None:
        stamped: Stamp = build(context, str(ref), RecipeOptions(), replace, dry_run=False, verify=False)
    else:
        stamped = stamp(context, str(ref), replace)
    view = partial(_view, context, _just_hashed(_view(context, {}), ref, stamped))
    scanned, profiled = _scan(view(), ref), _profile(view(), ref)
    attested = [attest(view(), str(one), name) for one, name in _due_attestations(view(), ref)]
    carded = card(view(), str(ref)) if subject.releasable.publish.documents else None
    # A validator may read the card. Its record serves those who check without the data.
    validated = {name: attest(view(), str(ref), name) for name in _validators(view(), ref)}
    findings = _findings(Candidate(view(), ref), validated)
    ok = not any(one.blocks for one in findings)
    withdrawals = context.ledger.events(ref, Withdrawal) if context.ledger.status(ref) == "withdrawn" else ()
    steps = stamped, scanned, profiled, (*attested, *validated.values()), carded
    return Prepared(str(ref), ok, *steps, findings, tuple(one.reason for one in withdrawals))


def _consumers(view: Context, corpus: Subject) -> list[Consumer[Any]]:
    """All that the later steps need of the rows, for the pass that stamps them."""
    evidence = Gathered(view, corpus.ref)
    found = evidence.consumers(runner.required("corpus", evidence.rules), corpus)
    with suppress(Unavailable):
        found.append(row_lengths(view.files.rows_now(corpus), tokenizer_of(view, corpus), corpus.layout.max_length))
    return found


def _view(context: Context, hashed: dict[Ref, FileSet]) -> Context:
    """The workspace with what the earlier steps wrote. Files that this command has `hashed` are not hashed again."""
    view = context.over(work_tree(context.root))
    for ref, files in hashed.items():
        view.files.stand_in(view.resolver.bare(ref), files)
    return view


def _just_hashed(view: Context, ref: Ref, stamped: Stamp) -> dict[Ref, FileSet]:
    """The subject's files, and those of the corpora that its build or its stamp has verified."""
    subject = view.resolver.bare(ref)
    verified = ref.kind == "run" or (isinstance(stamped, Built) and stamped.outcome == "built")
    above = [view.resolver.bare(one) for one in subject.links if verified and one.kind == "corpus"]
    # A run is stamped without reading a retired corpus, in whose place other bytes may lie.
    above = [one for one in above if not retirement(view.ledger, one.ref, one.sha256)]
    known = [(one, view.files.stamped(one)) for one in (subject, *above)]
    return {
        one.ref: view.files.rows_now(one, files)
        for one, files in known
        if files and [file.path for file in files] == [file.path for file in view.files.listing(one).files]
    }


def _scan(view: Context, ref: Ref) -> Scanned | None:
    """A release keeps the scans that it was made with, as long as the benchmark has the same bytes."""
    benchmarks, released = Gathered(view, ref).benchmarks, view.resolver.bare(ref).status == "released"

    def is_due(one: Standing) -> bool:
        return not (released and one.scan and one.scan.basis.benchmark_sha256 == benchmarks.sha256(one.benchmark))

    with suppress(Unavailable):
        for corpus in map(view.resolver.bare, view.resolver.bare(ref).corpora if benchmarks.recorded() else ()):
            if retirement(view.ledger, corpus.ref, corpus.sha256):
                view.files.verified(corpus)
        readable = list(benchmarks.scanner.readable())
        due = {one.benchmark for one in benchmarks.recorded() if one.benchmark in readable and is_due(one)}
        if names := [name for name in readable if name in due]:
            return scan(view, str(ref), names, accept=None, accept_from=None, reveal=False)
    return None


def _profile(view: Context, ref: Ref) -> Profiled | None:
    """An earlier profile stands, unless it lacks what the policy limits. So does the card of a release."""
    subject, limits = view.resolver.bare(ref), Gathered(view, ref).rules.limits
    if ref.kind != "corpus" or not subject.manifest or not subject.manifest.census:
        return None
    known = recorded_profile(view.ledger, subject, by_config=True)
    near = "near_duplicates" in limits or bool(known and known.duplicates.near is not None)
    lacking = not known or (near and known.duplicates.near is None) or ("too_long" in limits and not known.length)
    with suppress(Unavailable):
        if lacking or not (subject.status == "released" or profile_runs(view.ledger, subject)):
            return profile(view, str(ref), by=None, tokenizer=None, max_length=None, near=near)
    return None


def _due_attestations(view: Context, ref: Ref) -> Iterator[tuple[Ref, str]]:
    """A command that binds a run's corpora is for their rows, unless someone has run it on the weights."""

    def due(evidence: Gathered) -> set[str]:
        return {one.id for one in attestations.check(evidence.subject(evidence.ref), evidence) if one.blocks}

    evidence = Gathered(view, ref)
    subject = evidence.subject(ref)
    for name in sorted(due(evidence)):
        corpora = (
            [] if evidence.attestations.latest(subject, name) else [Gathered(view, one) for one in subject.corpora]
        )
        bound = [one for one in corpora if name in one.rules.attestations]
        is_for_rows = corpora and name in evidence.rules.for_rows
        yield from [(one.ref, name) for one in bound if name in due(one)] if is_for_rows else [(ref, name)]


def _validators(view: Context, ref: Ref) -> Iterator[str]:
    """A run's are left to the checks, since each may apply to only some of its corpora."""
    candidate = Candidate(view, ref)
    for name, code in candidate.validators.items() if ref.kind == "corpus" else ():
        if name not in candidate.rules.attestations and validators.load(name, code, ref.kind, lambda check: check):
            yield name


def _findings(candidate: Candidate, validated: dict[str, Attested]) -> tuple[Finding, ...]:
    """The validators that have just run do not run again."""
    replayed = {name: partial(_replayed, one.findings) for name, one in validated.items()}
    found = [*candidate.findings(skip=list(validated)), *runner.run(replayed, candidate.subject, candidate.evidence)]
    return tuple(one for one in candidate.report(found).findings if not awaits_commit(one))


def _replayed(findings: Sequence[Finding], *_: object) -> Sequence[Finding]:
    return findings
