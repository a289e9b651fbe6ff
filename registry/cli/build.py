"""The `build` command."""

from typing import TYPE_CHECKING, Any

import click
from attrs import evolve

from registry.cli import screen, stamp
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.facts import Facts
from registry.cli.failures import NO
from registry.cli.screen import bold, dim, tinted
from registry.model.records.builds import converts
from registry.model.selector_words import funnel_table
from registry.model.words import figure, size_in_words

if TYPE_CHECKING:
    from registry.ops.build.verb import Built

_TRIALS = {
    "dry run": ("declared", "nothing was written"),
    "verified": ("pass", "its rows are those that its recipe gives"),
    "differs": ("fail", "its rows are not those that its recipe gives"),
}


@command(
    "build",
    [
        "build corpus=v9",
        "build corpus=v9 --verify",
        "build v9 --parent v8 --drop source=magicoder --drop hits=true --dedupe text",
        "build mix --parent alpaca --parent chats --convert --split val=0.02 --shuffle",
    ],
    workers=True,
)
@subject(kinds=("corpus",))
@no_previews
@click.option("--dry-run", is_flag=True, help="Print the counts, and write nothing.")
@click.option("--verify", is_flag=True, help="Build again, write nothing, and exit 1 if the rows differ.")
@click.option("--replace", is_flag=True, help="Overwrite the version's files and its stamp, unless it was released.")
@click.option("--parent", multiple=True, metavar="P", help="Write the config of a new version, built from P.")
@click.option("--to", type=click.Path(), metavar="FILE", help="Where it writes. The extension picks the format.")
@click.option("--license", metavar="L", help="Its licence. When left out, the parents', if they agree.")
@click.option("--drop", multiple=True, metavar="KEY=VALUE", help="Remove the rows that this selector picks.")
@click.option("--keep", multiple=True, metavar="KEY=VALUE", help="Remove the rows that this selector does not pick.")
@click.option("--convert", is_flag=True, help="Turn the rows into `messages`, each with an id and its source.")
@click.option("--dedupe", metavar="BY", help="Remove duplicates by `text`, by `prompt`, or by FIELD,FIELD.")
@click.option("--near", type=float, metavar="J", help="Also remove rows with a Jaccard similarity of J or more.")
@click.option("--sample", type=float, metavar="N", help="Keep N rows, or that share of them if N is below 1.")
@click.option("--split", multiple=True, metavar="NAME=SHARE", help="Move that share of the training rows to a split.")
@click.option("--shuffle", is_flag=True, help="Reorder each split.")
@click.option("--shard", type=int, metavar="N", help="Write N files for each split.")
@click.option("--seed", type=int, metavar="N", help="The seed of --sample, --split and --shuffle. 0 by default.")
def build(session: Session, subject: str, **options: Any) -> None:
    """Make a version's files from its parents' rows, as its config says, and stamp them.

    With --parent, the options also write that config. Its steps are in the order of the options below.
    """
    found = session.workspace.build(subject, **options)
    session.answer(found, render, 0 if found.ok else NO)
    if options["parent"] and found.written:
        screen.note(f"Wrote conf/corpus/{found.name}.yaml.")


def render(found: "Built", more: Facts = ()) -> None:
    if found.steps:
        header, rows = funnel_table(found.steps)
        # A title that ends its line does not widen its column, so the figures under it are set by hand.
        rows = [(*row[:-1], figure(row[-1]).rjust(len(header[-1]))) if type(row[-1]) is int else row for row in rows]
        screen.table([[dim(title.lower()) for title in header], *rows])
        screen.say()
    if found.outcome not in _TRIALS:
        stamp.render(evolve(found, changes={}) if converts(found.steps) else found, more)
        return
    colour, meaning = _TRIALS[found.outcome]
    screen.say(bold(f"corpus {found.name}"), "  ", tinted(colour, found.outcome), dim(f"  {meaning}"))
    screen.facts([("size", size_in_words(found))])
    for note in found.notes:
        screen.note(note)
