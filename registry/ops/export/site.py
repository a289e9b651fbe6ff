"""Write the site from what the records say of each version and source. No data is read and no validator is loaded."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from attrs import evolve, frozen

from registry.checks import runner
from registry.context.as_released import from_records
from registry.context.candidate import Candidate
from registry.context.command import RELEASABLE, Context
from registry.context.profiles import recorded_profile
from registry.context.redact import public_params
from registry.context.signoffs import signoffs_of
from registry.context.survey import readable
from registry.model.canonical import flat
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.differences import Diff, shifts
from registry.model.lineage.exposure import training
from registry.model.records.events import Release, Signoff, Withdrawal
from registry.model.records.measures import FileMeasure
from registry.model.release.gate import SIGNATURES, settle
from registry.model.subject import Subject
from registry.ops.diff import recorded
from registry.ops.impact import impact_of_source
from registry.ops.resolve import inputs_of, known_as
from registry.ops.which import hashes_of
from registry.publish.site.folder import SiteFolder
from registry.publish.site.records import Checks, SourcePage, VersionPage
from registry.publish.site.render import pages

# The others need the bytes, git or the documents. A new check is "not run" until it is listed here.
FROM_RECORDS = (
    "lineage",
    "tallies",
    "rows",
    "splits",
    "content",
    "sources",
    "provenance",
    "licenses",
    "contamination",
    "takedowns",
    "attestations",
    "epochs",
)
Part = TypeVar("Part")


@frozen
class Site:
    """`pages` are file names in `folder`, the front page first. `problems` names what could not be read."""

    folder: str
    pages: tuple[str, ...]
    problems: tuple[str, ...]


def site(context: Context, output: Path) -> Site:
    folder = SiteFolder(output)
    subjects, unread = readable(context)
    runs: dict[Ref | str, list[Ref]] = {}
    withdrawn: dict[Ref, tuple[Ref, ...]] = {}
    for ref, subject in subjects.items():
        for key in inputs_of(context, ref) if ref.kind == "run" else ():
            runs.setdefault(key, []).append(ref)
        direct = [link for link in subject.links if subjects[link].status == "withdrawn"]
        withdrawn[ref] = tuple(dict.fromkeys([*direct, *(one for link in subject.links for one in withdrawn[link])]))
    versions = [_version(context, one, runs, withdrawn[ref]) for ref, one in subjects.items() if ref.kind in RELEASABLE]
    sources = []
    for ref in context.catalog.refs("source"):
        try:
            sources.append(_source(context, ref, subjects))
            subjects |= {one: context.resolver.bare(one) for one in context.graph.order(ref, subjects)}
        except RegistryError as error:
            unread[ref] = str(error)
    written = pages(versions, sources, subjects, unread)
    folder.replace(written)
    problems = [*unread.values(), *(problem for version in versions for problem in version.problems)]
    return Site(str(output), tuple(written), tuple(dict.fromkeys(problems)))


def _source(context: Context, ref: Ref, subjects: dict[Ref, Subject]) -> SourcePage:
    subject, verdicts = context.resolver.bare(ref), impact_of_source(context, ref, subjects, {}).verdicts
    holders, unproven = (
        {Ref.parse(name): one.reason for name, one in verdicts.items() if one.answer == answer}
        for answer in ("affected", "unknown")
    )
    return SourcePage(subject, context.ledger.upstream(ref), holders, unproven)


def _version(
    context: Context, subject: Subject, runs: Mapping[Ref | str, list[Ref]], withdrawn: tuple[Ref, ...]
) -> VersionPage:
    ref, problems = subject.ref, []

    def part(read: Callable[[], Part]) -> Part | None:
        try:
            return read()
        except RegistryError as error:
            problems.append(str(error))
            return None

    candidate, release = part(lambda: from_records(context, ref)), context.ledger.release(ref)
    parent = context.resolver.bare(subject.links[0]) if ref.kind == "corpus" and subject.links else None
    checks: Checks | None
    if release:
        outdated = part(lambda: candidate.digest if candidate else None) != release.digest
        takedowns = part(lambda: candidate.run("takedowns") if candidate else None) or ()
        failed = tuple(one.message for one in takedowns if one.status == "fail")
        checks = Checks(release.findings, release, outdated, taken_down=failed)
    else:
        checks = part(lambda: _from_records(candidate) if candidate else None)
    return VersionPage(
        subject,
        with_duties=candidate.subject if candidate else part(lambda: context.resolver.subject(ref, context.licenses)),
        files=part(lambda: _files(context, subject)),
        diff=part(lambda: _diff(context, parent, subject) if parent else None),
        checks=checks,
        signoffs=part(lambda: signoffs_of(context, ref)),
        ancestors=tuple(context.graph.ancestors(ref)),
        hashes=part(lambda: _hashes(context, subject, release)) or (),
        runs=tuple(sorted({run for key in known_as(subject) for run in runs.get(key, ())})),
        withdrawals=tuple(sorted(context.ledger.events(ref, Withdrawal), key=lambda one: one.time)),
        withdrawn_ancestors=withdrawn,
        epochs={name: one.epochs for name, one in training(subject, map(context.resolver.bare, subject.links)).items()},
        copies=part(lambda: context.ledger.copies(ref)) or (),
        profile=part(lambda: recorded_profile(context.ledger, subject)),
        problems=tuple(dict.fromkeys(problems)),
        params=public_params(subject),
    )


def _diff(context: Context, parent: Subject, subject: Subject) -> Diff:
    found = recorded(context, parent, subject)
    others = {key: shift for key, shift in found.config.items() if key.partition(".")[0] != "params"}
    params = shifts(
        *(dict(flat(shown, "params")) if (shown := public_params(one)) else {} for one in (parent, subject))
    )
    return evolve(found, config=others | params)


def _files(context: Context, subject: Subject) -> tuple[FileMeasure, ...]:
    """From records only: a config's spelling of its files may hold a local path or a URL's credentials."""
    return context.ledger.recorded_files(subject.ref)


def _hashes(context: Context, subject: Subject, release: Release | None) -> tuple[tuple[str, str], ...]:
    """All that `which` finds, and the other hashes that its page prints."""
    found = [(one.role, one.sha256) for one in hashes_of(context, subject)]
    commits = [one.commit for one in (subject.manifest or subject.releasable).code]
    found += [("commit", one) for one in (*commits, subject.manifest.git.commit if subject.manifest else None) if one]
    return tuple(dict.fromkeys([*found, *([("release", release.digest)] if release else [])]))


def _from_records(candidate: Candidate) -> Checks:
    rules, signoffs = candidate.rules, candidate.context.ledger.paths(candidate.ref, Signoff)
    due = runner.required(candidate.ref.kind, rules)
    found = runner.run(
        {name: runner.built_in(name) for name in due if name in FROM_RECORDS}, candidate.subject, candidate.evidence
    )
    valid = candidate.approvals if signoffs else []
    not_run = [*(name for name in due if name not in FROM_RECORDS), *rules.validators]
    if rules.signatures:
        not_run.append(SIGNATURES)
    return Checks(
        tuple(settle(runner.unread_once(found), candidate.subject.config.limitations, valid, rules.signatures)),
        not_run=tuple(not_run),
    )
