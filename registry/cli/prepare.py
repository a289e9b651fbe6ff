"""The `prepare` command."""

from typing import TYPE_CHECKING

import click

from registry.cli import build, screen, stamp
from registry.cli.arguments import no_previews, subject
from registry.cli.checklist import checklist
from registry.cli.command import Session, command
from registry.cli.facts import Facts
from registry.cli.failures import NO
from registry.model.findings import Report
from registry.model.records.scans import hits_in_words
from registry.model.words import count

if TYPE_CHECKING:
    from registry.ops.prepare import Prepared


@command("prepare", ["prepare corpus=v9", "prepare v9 --replace"], workers=True)
@subject()
@no_previews
@click.option("--replace", is_flag=True, help="Build or stamp anew under the same name, unless it was released.")
def prepare(session: Session, subject: str, replace: bool) -> None:
    """Do all that comes before the commit: build or stamp, scan, profile, attest, and refresh the card.

    It then shows what would still block a release, apart from the commit, and exits 1 if anything would.
    """
    found = session.workspace.prepare(subject, replace=replace)
    session.answer(found, render, 0 if found.ok else NO)


def render(found: "Prepared") -> None:
    from registry.ops.build.verb import Built

    if isinstance(found.stamp, Built):
        build.render(found.stamp, _facts(found))
    else:
        stamp.render(found.stamp, _facts(found))
    screen.say()
    for reason in found.withdrawn_for:
        screen.say(f"It was withdrawn, which a release would undo: {reason}")
    if found.ok:
        screen.say(f"Nothing blocks a release. Commit, then: registry release {found.subject}")
        return
    blocking = tuple(one for one in found.findings if one.blocks)
    checklist(Report(found.subject, False, blocking))
    if all(one.status == "review" for one in blocking):
        screen.say("Only a sign-off is left, which comes after the commit.")


def _facts(found: "Prepared") -> Facts:
    for name, against in found.scan.benchmarks.items() if found.scan else ():
        yield "scan", f"{name}: {hits_in_words(against)}"
    if found.profile:
        personal = count(found.profile.flagged.get("personal", 0), "row")
        yield "profile", f"{count(found.profile.duplicates.exact, 'duplicate')}, {personal} with personal data"
    for one in found.attested:
        where = " on the weights" if one.subject.startswith("run=") else ""
        yield "attest", f"{one.name} {'passed' if one.ok else 'did not pass'}{where}"
    if card := found.card:
        yield "card", f"{card.path} {'created' if card.created else 'refreshed' if card.written else 'is current'}"
        yield from (("card", f"taken out of a block: {line}") for line in card.removed)
        if card.replaced:
            yield "card", f"it no longer describes {', '.join(card.replaced)}"
