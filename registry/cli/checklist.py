"""`check` and `verify`, and the checklist that they print."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import click
from attrs import evolve

from registry.cli import screen
from registry.cli.arguments import no_previews, records_only, subject, trust
from registry.cli.command import COULD_NOT_LOOK, NO, Session, command
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.model.words import count
from registry.ops.context import SUBJECTS
from registry.publish.reports.table import FORMATS
from registry.publish.reports.wording import outcome, remarks

report_format = click.option(
    "--format", "form", type=click.Choice(["text", *FORMATS]), default="text", help="How to print the findings."
)


@command(
    "check",
    ["check corpus=v8", "check v8 --only tallies,lineage", "check v8 --records-only --trust origin/main"],
    workers=True,
)
@subject()
@no_previews
@click.option("--only", metavar="C,C", multiple=True, help="Run just these checks.")
@click.option("--skip", metavar="C,C", multiple=True, help="Leave these checks out.")
@records_only
@trust
@report_format
@click.option("-v", "--verbose", is_flag=True, help="Show every finding that passes, too.")
def check(
    session: Session,
    subject: str,
    only: Sequence[str],
    skip: Sequence[str],
    records_only: bool,
    trust: str | None,
    form: str,
    verbose: bool,
) -> None:
    """Run the sign-off checks, and show all findings at once.

    It exits 0 only if `release` would, over the checks run. It writes nothing.
    """
    look = partial(session.workspace.check, only=_names(only), skip=_names(skip), records_only=records_only)
    _answer(session, lambda: look(subject, trust=trust), form, verbose)


def _answer(session: Session, look: Callable[[], Report], form: str, verbose: bool) -> None:
    if session.json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")

    def show(report: Report) -> None:
        if form == "text":
            checklist(report, verbose)
        else:
            screen.say(session.workspace.formatted(report, form))

    try:
        report = look()
    except RegistryError as error:
        if form != "text":  # CI would show an empty report as a clean one.
            found = Finding("unknown", f"could not look: {error.message}", mend=error.hint, check="registry")
            show(Report(None, False, (found.at((error.file or "", error.line)),)))
        raise
    unread = any((finding.check, finding.status) == ("records", "unknown") for finding in report.findings)
    session.answer(report, show, 0 if report.ok else COULD_NOT_LOOK if unread else NO)


def _names(options: Sequence[str]) -> list[str]:
    return [name.strip() for option in options for name in option.split(",")]


@command(
    "verify",
    ["verify", "verify corpus=v8", "verify --records-only", "verify --record release-3f9a.json --data-root downloads/"],
    workers=True,
)
@subject(kinds=SUBJECTS, required=False)
@no_previews
@records_only
@click.option("--record", type=click.Path(path_type=Path), metavar="FILE", help="A release record, with no workspace.")
@click.option("--signers", type=click.Path(path_type=Path), metavar="FILE", help="Require signatures by these keys.")
@click.option("--upstream", is_flag=True, help="Ask the Hub what has changed since sources were stamped.")
@report_format
def verify(
    session: Session,
    subject: str | None,
    records_only: bool,
    record: Path | None,
    signers: Path | None,
    upstream: bool,
    form: str,
) -> None:
    """Read every byte again and compare, and check releases against their own records.

    With no subject, the whole workspace.
    """
    if subject and record:
        raise click.UsageError("A release record names its own subject. Give one or the other.")
    look = partial(session.workspace.verify, records_only=records_only, record=record, signers=signers)
    _answer(session, lambda: look(subject, upstream=upstream), form, verbose=True)


def checklist(report: Report, verbose: bool = False) -> None:
    policy = "" if report.policies is None else f"  policy: {', '.join(report.policies) or 'none'}"
    screen.say(
        bold(report.subject or "workspace"), dim(policy + "  records only: no data was read" * report.records_only)
    )
    rows: list[list[Cell]] = []
    for _, grouped in groupby(report.findings, key=lambda finding: finding.check):
        findings = list(grouped)
        passed = [finding for finding in findings if finding.status == "pass"]
        others = [finding for finding in findings if finding.status != "pass"]
        if not verbose:
            passed = [] if any(one.blocks for one in others) else _summed_up(passed)
        rows += [row for finding in [*passed, *others] for row in lines(finding)]
    screen.table(rows, indent=2)
    blocking = Counter(finding.status for finding in report.findings if finding.blocks)
    if report.ok:
        screen.say(tinted("pass", "ok"), f": {count(len(report.findings), 'finding')}, and none blocks")
    else:
        screen.say(
            tinted("fail", "not ok"), ": ", ", ".join(f"{number} {status}" for status, number in blocking.items())
        )


def _summed_up(passed: list[Finding]) -> list[Finding]:
    """One line for a check that passes. What was dropped is always shown."""
    dropped = [finding for finding in passed[1:] if ":dropped:" in finding.id]
    more = len(passed) - len(dropped) - 1
    return [evolve(passed[0], message=f"{passed[0].message} (+{more} more)"), *dropped] if more > 0 else passed


def lines(finding: Finding) -> Iterator[list[Cell]]:
    examined = f"  [{finding.examined}]" if finding.examined else ""
    yield [tinted(outcome(finding)), bold(finding.check), finding.message + examined]
    yield from map(_aside, remarks(finding))
    if finding.blocks and finding.file:
        yield _aside(f"at {finding.file}:{finding.line}")
    if finding.blocks and finding.mend:
        yield ["", "", tinted("review", f"mend: {finding.mend}")]


def _aside(text: str) -> list[Cell]:
    return ["", "", dim(text)]
