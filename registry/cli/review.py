"""The `review` command."""

import click

from registry.cli import screen
from registry.cli.arguments import records_only
from registry.cli.command import Session, command
from registry.cli.failures import COULD_NOT_LOOK, NO


@command("review", ["review --base origin/main", "review --base origin/main --records-only --exit-code"], workers=True)
@click.option("--base", required=True, metavar="REV", help="The branch to merge into. Its policy applies.")
@records_only
@click.option("--exit-code", is_flag=True, help="Exit 1 if a finding needs a person.")
def review(session: Session, base: str, records_only: bool, exit_code: bool) -> None:
    """Print one Markdown comment for a pull request: each changed version's diff, and what needs a person."""
    found = session.workspace.review(base, records_only=records_only)
    code = COULD_NOT_LOOK if not found.complete else NO if exit_code and not found.ok else 0
    session.answer(found, lambda found: screen.document(found.markdown), code)
