"""The `check` and `verify` commands."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click

from registry.cli import screen
from registry.cli.arguments import no_previews, records_only, subject, trust
from registry.cli.checklist import checklist
from registry.cli.command import Session, command
from registry.cli.failures import COULD_NOT_LOOK, NO
from registry.context.command import SUBJECTS
from registry.model.errors import RegistryError
from registry.model.findings import CouldNotLook, Report
from registry.publish.reports.table import FORMATS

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
    """Run a release's checks, and show all findings at once.

    It exits 0 only if `release` would, over the checks run. It writes nothing.
    """
    make_report = partial(session.workspace.check, only=_names(only), skip=_names(skip), records_only=records_only)
    _answer(session, lambda: make_report(subject, trust=trust), format, verbose)


def _answer(session: Session, make_report: Callable[[], Report], format: str, verbose: bool) -> None:
    if session.json and format != "text":
        raise click.UsageError("Give --json or --format, not both.")

    def show(report: Report) -> None:
        if format == "text":
            checklist(report, verbose)
        else:
            screen.document(session.workspace.formatted(report, format))

    try:
        report = make_report()
    except RegistryError as error:
        if format != "text":  # CI would show an empty report as a clean one.
            show(Report(None, False, (CouldNotLook.because(error, check="registry"),)))
        raise
    session.answer(report, show, 0 if report.ok else NO if report.complete else COULD_NOT_LOOK)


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
@click.option("--published", is_flag=True, help="Read the copies that `publish` made.")
@report_format
def verify(
    session: Session,
    subject: str | None,
    records_only: bool,
    record: Path | None,
    signers: Path | None,
    upstream: bool,
    published: bool,
    format: str,
) -> None:
    """Read every byte again and compare, and check releases against their own records.

    With no subject, the whole workspace.
    """
    make_report = partial(session.workspace.verify, records_only=records_only, record=record, signers=signers)
    _answer(session, lambda: make_report(subject, upstream=upstream, published=published), format, verbose=True)
