"""A report's findings as a table for the terminal."""

from collections.abc import Iterator
from itertools import groupby

from attrs import evolve

from registry.cli import screen
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.findings import Finding, Report
from registry.publish.reports.wording import RECORDS_ONLY, mend_lines, outcome, remarks, tally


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
    """One line for a check that passes, and then the findings that are always shown."""
    shown = [finding for finding in passed[1:] if finding.always_shown]
    more = len(passed) - len(shown) - 1
    return [evolve(passed[0], message=f"{passed[0].message} (+{more} more)"), *shown] if more > 0 else passed


def lines(finding: Finding) -> Iterator[list[Cell]]:
    examined = f"  [{finding.examined}]" if finding.examined else ""
    yield [tinted(outcome(finding)), bold(finding.check), finding.message + examined]
    yield from map(_aside, remarks(finding))
    if finding.blocks and finding.file:
        yield _aside(f"at {finding.file}:{finding.line}")
    for line in mend_lines(finding):
        yield ["", "", tinted("review", line)]


def _aside(text: str) -> list[Cell]:
    return ["", "", dim(text)]
