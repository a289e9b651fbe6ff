"""`check` and `verify`, and the checklist that they print."""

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
from registry.context.command import SUBJECTS
from registry.model.errors import RegistryError
from registry.model.findings import Finding, Report
from registry.publish.reports.table import FORMATS
from registry.publish.reports.wording import RECORDS_ONLY, outcome, remarks, tally

report_format = click.option(
    "--format", type=click.Choice(["text", *FORMATS]), default="text", help="How to print the findings."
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
    format: str,
    verbose: bool,
) -> None:
    """Run the sign-off checks, and show all findings at once.

    It exits 0 only if `release` would, over the checks run. It writes nothing.
    """
    look = partial(session.workspace.check, only=_names(only), skip=_names(skip), records_only=records_only)
    _answer(session, lambda: look(subject, trust=trust), format, verbose)


def _answer(session: Session, look: Callable[[], Report], format: str, verbose: bool) -> None:
    if session.json and format != "text":
        raise click.UsageError("Give --json or --format, not both.")

    def show(report: Report) -> None:
        if format == "text":
            checklist(report, verbose)
        else:
            screen.say(session.workspace.formatted(report, format))

    try:
        report = look()
    except RegistryError as error:
        if format != "text":  # CI would show an empty report as a clean one.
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
    format: str,
) -> None:
    """Read every byte again and compare, and check releases against their own records.

    With no subject, the whole workspace.
    """
    if subject and record:
        raise click.UsageError("A release record names its own subject. Give one or the other.")
    look = partial(session.workspace.verify, records_only=records_only, record=record, signers=signers)
    _answer(session, lambda: look(subject, upstream=upstream), format, verbose=True)


def checklist(report: Report, verbose: bool = False) -> None:
    policy = "" if report.policies is None else f"  policy: {', '.join(report.policies) or 'none'}"
    caveat = f"  {RECORDS_ONLY}" if report.records_only else ""
    screen.say(bold(report.subject or "workspace"), dim(policy + caveat))
    rows: list[list[Cell]] = []
    for _, grouped in groupby(report.findings, key=lambda finding: finding.check):
        findings = list(grouped)
        passed = [finding for finding in findings if finding.status == "pass"]
        others = [finding for finding in findings if finding.status != "pass"]
        if not verbose:
            passed = [] if any(one.blocks for one in others) else _summed_up(passed)
        rows += [row for finding in [*passed, *others] for row in lines(finding)]
    screen.table(rows, indent=2)
    word, counts = tally(report)
    screen.say(tinted("pass" if report.ok else "fail", word), f": {counts}")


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
