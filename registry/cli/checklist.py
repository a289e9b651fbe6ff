"""`check` and `verify`, and the checklist that they print."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from registry.cli import screen
from registry.cli.command import NO, Session, command, no_previews, records_only, subject, trust
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.findings import Finding, Report
from registry.model.words import count

MOST_PASSES = 2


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
@click.option("-v", "--verbose", is_flag=True, help="Show every finding that passes, too.")
def check(
    session: Session,
    subject: str,
    only: Sequence[str],
    skip: Sequence[str],
    records_only: bool,
    trust: str | None,
    verbose: bool,
) -> None:
    """Run the sign-off checks, and show all findings at once.

    It exits 0 only if `release` would, over the checks run. It writes nothing.
    """
    report = session.workspace.check(
        subject, only=_names(only), skip=_names(skip), records_only=records_only, trust=trust
    )
    session.answer(report, lambda report: checklist(report, verbose), 0 if report.ok else NO)


def _names(options: Sequence[str]) -> list[str]:
    return [name.strip() for option in options for name in option.split(",")]


@command(
    "verify",
    ["verify", "verify corpus=v8", "verify --records-only", "verify --record release-3f9a.json --data-root downloads/"],
    workers=True,
)
@subject(required=False)
@no_previews
@records_only
@click.option("--record", type=click.Path(path_type=Path), metavar="FILE", help="A release record, with no workspace.")
@click.option("--signers", type=click.Path(path_type=Path), metavar="FILE", help="Require signatures by these keys.")
def verify(
    session: Session, subject: str | None, records_only: bool, record: Path | None, signers: Path | None
) -> None:
    """Read every byte again and compare, and check releases against their own records.

    With no subject, the whole workspace.
    """
    if subject and record:
        raise click.UsageError("A release record names its own subject. Give one or the other.")
    report = session.workspace.verify(subject, records_only=records_only, record=record, signers=signers)
    session.answer(report, lambda report: checklist(report, verbose=True), 0 if report.ok else NO)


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
        shown = passed if verbose else [] if any(one.blocks for one in others) else passed[:MOST_PASSES]
        rows += [row for finding in shown for row in lines(finding)]
        rows += [_aside(f"and {len(passed) - len(shown)} more")] if 0 < len(shown) < len(passed) else []
        rows += [row for finding in others for row in lines(finding)]
    screen.table(rows, indent=2)
    blocking = Counter(finding.status for finding in report.findings if finding.blocks)
    if report.ok:
        screen.say(tinted("pass", "ok"), f": {count(len(report.findings), 'finding')}, and none blocks")
    else:
        screen.say(
            tinted("fail", "not ok"), ": ", ", ".join(f"{number} {status}" for status, number in blocking.items())
        )


def lines(finding: Finding) -> Iterator[list[Cell]]:
    examined = f"  [{finding.examined}]" if finding.examined else ""
    settled = "covered" if finding.covered_by else "read" if finding.read_by else finding.status
    yield [tinted(settled), bold(finding.check), finding.message + examined]
    if finding.covered_by:
        yield _aside(f"unknown, and disclosed by the limitation {finding.covered_by}")
    elif finding.read_by:
        yield _aside(f"read by {', '.join(finding.read_by)}")
    else:
        yield from map(_aside, finding.details)
    if finding.blocks and finding.file:
        yield _aside(f"at {finding.file}:{finding.line}")
    if finding.blocks and finding.mend:
        yield ["", "", tinted("review", f"mend: {finding.mend}")]


def _aside(text: str) -> list[Cell]:
    return ["", "", dim(text)]
