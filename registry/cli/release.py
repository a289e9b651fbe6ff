"""The commands around a release: `attest`, `card`, `signoff`, `release` and `withdraw`."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import click
from attrs import evolve

from registry.cli import screen
from registry.cli.arguments import no_previews, records_only, subject, trust
from registry.cli.checklist import checklist, lines
from registry.cli.command import Session, command
from registry.cli.failures import NO
from registry.cli.screen import bold, dim, tinted
from registry.model.errors import RegistryError
from registry.model.findings import Report
from registry.model.words import count, short
from registry.ops.attest import Attested
from registry.ops.card import Card
from registry.ops.release import Released
from registry.ops.signoff import Brief, Signed
from registry.ops.withdraw import Withdrawn


@command("attest", ["attest corpus=v8 standalone-compile"], workers=True)
@subject()
@click.argument("name")
@no_previews
def attest(session: Session, subject: str, name: str) -> None:
    """Run one of the policy's commands or validators on the data, and record how it ended.

    The data is hashed before and after. The command finds the files' paths in the file $REGISTRY_FILE_LIST.
    A validator's recorded findings serve `check --records-only`.
    """
    found = session.workspace.attest(subject, name)
    session.answer(found, _attested, 0 if found.ok else NO)


def _attested(found: Attested) -> None:
    for finding in found.findings:
        screen.say(tinted(finding.status), "  ", finding.message)
    failure = "did not pass" if found.findings else f"failed with exit code {found.exit_code}"
    outcome = tinted("pass", "passed") if found.ok else tinted("fail", failure)
    screen.say(bold(found.name), " ", outcome, f" on {found.subject}", dim(f"  {found.record}"))


@command("card", ["card corpus=v8", "card v8 --front-matter"])
@subject()
@no_previews
@click.option(
    "--front-matter", is_flag=True, help="Also add the Hub's keys that the card lacks, and put `configs` right."
)
def card(session: Session, subject: str, front_matter: bool) -> None:
    """Create the card, or bring what the registry wrote in it up to date."""
    session.answer(session.workspace.card(subject, front_matter=front_matter), _card)


def _card(found: Card) -> None:
    verb = "Created" if found.created else "Refreshed" if found.written else "No change to"
    screen.say(f"{verb} ", bold(found.path), f": {', '.join(found.blocks)}")
    if found.replaced:
        screen.note(f"It no longer describes {', '.join(found.replaced)}.")
    for line in found.removed:
        screen.note(f"Taken out of a block: {line}")
    if found.shared_with:
        screen.note(f"It also describes {', '.join(found.shared_with)}.")
    if not found.front_matter:
        screen.note("It has no front matter for the Hugging Face Hub. --front-matter adds it.")


@command(
    "signoff",
    ["signoff corpus=v8", "signoff v8 --key ~/.ssh/id_ed25519", "signoff v8 --records-only --yes"],
    workers=True,
)
@subject()
@no_previews
@click.option("--key", type=click.Path(path_type=Path), metavar="FILE", help="Sign with this SSH key.")
@click.option("--name", metavar="NAME", help="Your name. Git's user.name by default.")
@click.option("--yes", is_flag=True, help="You have read what needs reading: do not ask.")
@records_only
def signoff(session: Session, subject: str, key: Path | None, name: str | None, yes: bool, records_only: bool) -> None:
    """Read what needs reading, and put your name or SSH signature to this exact release."""
    confirm = None if yes else partial(_ask, session)
    session.answer(
        session.workspace.signoff(subject, key=key, name=name, records_only=records_only, confirm=confirm),
        render_signoff,
    )


def _ask(session: Session, brief: Brief) -> bool:
    if not sys.stdin.isatty():
        raise RegistryError(
            "a sign-off asks a person, and this is no terminal", hint="Read `registry check`, then add --yes."
        )
    session.close()
    with redirect_stdout(sys.stderr):
        screen.say(bold(brief.subject), dim(f"  digest {short(brief.digest)}"))
        if brief.since:
            screen.say(
                f"Changed since your sign-off of {brief.since}: ",
                ", ".join([*brief.changed, *brief.documents]) or "nothing",
            )
        for path, text in brief.documents.items():
            screen.heading(path)
            for line in text.expandtabs().splitlines():
                screen.say("  ", tinted({"+": "added", "-": "removed"}.get(line[:1], "") if brief.since else "", line))
        if brief.findings:
            screen.heading("Only a person can settle these")
            screen.table((row for finding in brief.findings for row in lines(evolve(finding, mend=None))), indent=2)
    return click.confirm("\nHave you read all this, and does it hold?", err=True)


def render_signoff(found: Signed) -> None:
    screen.say(
        bold(found.subject), f" signed off by {found.name}", f", {found.fingerprint}" if found.fingerprint else ""
    )
    screen.say(dim(f"digest {short(found.digest)}, {count(found.read, 'finding')} read; {found.record}"))


@command("release", ["release corpus=v8", "release v8 --trust origin/main"], workers=True)
@subject()
@no_previews
@trust
def release(session: Session, subject: str, trust: str | None) -> None:
    """Run every check on the bytes, and record the release. There is no force and no skip."""
    session.answer(session.workspace.release(subject, trust=trust), render_release)


def render_release(found: Released) -> None:
    checklist(Report(found.subject, True, found.findings))
    state = "released" if found.written else "already released"
    screen.say(
        bold(found.subject),
        " ",
        tinted("released", state),
        f", revision {found.revision}, digest {short(found.digest)}",
    )
    screen.say(dim(f"The record is {found.record}. Commit it."))


@command("withdraw", ["withdraw corpus=v8 --reason 'A source changed its licence.'"])
@subject()
@no_previews
@click.option("--reason", required=True, metavar="R", help="Why. It is recorded.")
def withdraw(session: Session, subject: str, reason: str) -> None:
    """End a release. Its record stays, and its sign-offs are void."""
    session.answer(session.workspace.withdraw(subject, reason), _withdrawn)


def _withdrawn(found: Withdrawn) -> None:
    screen.say(bold(found.subject), " ", tinted("withdrawn"), dim(f"  {found.record}"))
    if found.copies:
        screen.say("Copies remain, and readers there are not told. Remove them, or publish a corrected version:")
        screen.table(([copy.destination, copy.in_words] for copy in found.copies), indent=2)
