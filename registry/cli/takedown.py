"""The `impact`, `takedown` and `retire` commands."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from registry.cli import screen
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.screen import bold, dim, tinted
from registry.model.entity import Ref
from registry.model.words import count, some

if TYPE_CHECKING:
    from registry.ops.impact import Impact
    from registry.ops.retire import Retired
    from registry.ops.takedown import Lifted, TakenDown

_REASON = click.option("--reason", required=True, metavar="R", help="Why. It is recorded, so it may not quote a row.")


def _naming_rows(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--corpus", metavar="NAME", help="Take the ids to mean this corpus's rows alone."),
        click.option("--domain", metavar="D", help="Rows with a field that is a URL on this domain or under it."),
        click.option("--text", metavar="WORDS", help="Rows that hold these words."),
        click.option("--ids", type=click.Path(), metavar="FILE", help="A file with one id to a line."),
        click.option("--row", metavar="ID", help="The id of a row."),
    ):
        function = option(function)
    return function


@command(
    "impact",
    ["impact source=magicoder", "impact --row general.glaive.015494", "impact --domain example.org"],
    workers=True,
)
@subject("source", kinds=("source",), required=False)
@_naming_rows
def impact(session: Session, source: str | None, **rows: Any) -> None:
    """Find every corpus, run and release that holds a source, or some rows' content."""
    session.answer(session.workspace.impact(source, **rows), _impact)


def _impact(found: "Impact") -> None:
    totals = [
        count(len(found.corpora), "corpus", "corpora"),
        count(len(found.runs), "run"),
        count(len(found.releases), "release"),
    ]
    screen.say(bold(found.query), f" reaches {', '.join(totals)}; {len(found.unknown):,} unknown")
    screen.say()
    groups: dict[tuple[str, str, str], list[str]] = {}
    for id, verdict in found.verdicts.items():
        kind, name = Ref.parse(id)
        label = f"{name} (released)" if name in found.releases else name
        groups.setdefault((verdict.answer, kind, verdict.reason), []).append(label)
    screen.table(
        [tinted(answer), dim(kind), f"{some(names, 8)}: {reason}"]
        for wanted in ("affected", "unknown")
        for (answer, kind, reason), names in sorted(groups.items(), key=lambda group: group[0][1])
        if answer == wanted
    )
    if found.unaffected:
        screen.say(tinted("unaffected", "not affected"), f"  {some(found.unaffected, 8)}")
    for note in found.notes:
        screen.say(note)


@command(
    "takedown",
    [
        "takedown --text 'the words to remove' --reason 'Request 41'",
        "takedown --ids ids.txt --reason 'Consent was withdrawn.'",
        "takedown --lift 3f9a1c0b77de --reason 'The request was taken back.'",
    ],
    workers=True,
)
@_naming_rows
@click.option("--lift", metavar="ID", help="End this takedown instead.")
@_REASON
def takedown(session: Session, lift: str | None, reason: str, **rows: Any) -> None:
    """Ban rows from every release, now and later. `impact` shows beforehand what it would reach."""
    session.answer(
        session.workspace.takedown(reason=reason, lift=lift, **rows), _taken_down if lift is None else _lifted
    )


def _lifted(found: "Lifted") -> None:
    screen.say(bold(f"takedown {found.id}"), " is lifted", dim(f"  {found.record}"))


def _taken_down(found: "TakenDown") -> None:
    screen.say(bold(f"takedown {found.id}"), " stands" if found.written else " already stood", dim(f"  {found.record}"))
    _impact(found)
    screen.say()
    screen.say("Commit manifests/" + (", and then:" if found.next_commands else "."))
    for step in found.next_commands:
        screen.say(f"  {step}")


@command("retire", ["retire corpus=v7 --reason 'It held rows that were taken down.'"])
@subject()
@no_previews
@_REASON
def retire(session: Session, subject: str, reason: str) -> None:
    """Record that a version's files are deleted on purpose, so that `verify` no longer misses them."""
    session.answer(session.workspace.retire(subject, reason), _retired)


def _retired(found: "Retired") -> None:
    screen.say(bold(found.subject), " is retired", dim(f"  {found.record}"))
    if found.left:
        screen.say(f"The registry deletes nothing. Delete these yourself: {some(found.left)}")
    if found.released:
        screen.say(f"Its release still stands. To end it: registry withdraw {found.subject} --reason REASON")
