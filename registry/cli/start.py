"""The `init` and `add` commands, which start a workspace and a corpus."""

from pathlib import Path
from typing import Any

import click

from registry.cli import mix, screen, stamp
from registry.cli.command import Session, command
from registry.context.stamping import Stamp
from registry.model.words import some
from registry.ops.add.from_mix import AddedMix
from registry.ops.init.workspace import Started


@command("init", ["init", "init demo --demo"])
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".", metavar="[DIR]")
@click.option("--demo", is_flag=True, help="Build a small complete workspace, and take it through to a release.")
def init(session: Session, folder: Path, demo: bool) -> None:
    """Start a workspace. Run again, it refreshes the schemas that editors read."""
    folder = (session.options.get("directory") or Path()) / folder
    if demo:
        from registry.cli.demo import tour

        tour(session, folder)
    else:
        session.answer(session.workspace_at(folder).init(), _started)


def _started(found: Started) -> None:
    screen.say(f"The workspace is ready in {found.root}")
    screen.note("Next: registry add NAME FILE --license CC-BY-4.0")


@command(
    "add",
    [
        "add v1 data/v1.jsonl --license CC-BY-4.0",
        "add v2 data/v2/ --parent v1",
        "add mix 'shards/*.parquet' --source fineweb --source code --source-field meta.origin",
        "add v3 --split train=data/a.jsonl --split validation=data/b.jsonl",
        "add source=almanac --title 'The Open Almanac' --creator 'the Almanac project' --license CC-BY-4.0",
        "add v1 --from SHA256SUMS",
        "add random shards/random/ --from manifest.json#settings.random",
        "add run=sft --from configs/sft.yaml",
    ],
    workers=True,
)
@click.argument("name")
@click.argument("files", nargs=-1, type=click.Path(), metavar="FILE...")
@click.option("--parent", multiple=True, metavar="P", help="The version that this one was made from.")
@click.option("--split", multiple=True, metavar="NAME=PATH", help="A split's files, where their names do not tell.")
@click.option("--id", metavar="F", help="The field that identifies a row. Found for you where it is unambiguous.")
@click.option("--source", multiple=True, metavar="S", help="A source. One that is new gets a config.")
@click.option("--source-field", metavar="F", help="The field in which each row names its source.")
@click.option("--license", metavar="L", help="The licence. With no other source, this declares your own work.")
@click.option("--title", metavar="T", help="The public name.")
@click.option("--creator", metavar="C", help="Who made it.")
@click.option("--url", metavar="U", help="Where it is published.")
@click.option("--from", "from_", metavar="MANIFEST[#PART]", help="Take in a list of hashes, or a mix, as declared.")
def add(session: Session, name: str, files: tuple[str, ...], split: tuple[str, ...], **described: Any) -> None:
    """Write a corpus's config from what its files hold, and stamp it. `add source=NAME` writes a source's config.

    With --from, no data is read: the hashes come from a sha256sum listing, a dataset_infos.json or a JSON manifest.
    FILE is then optional. It selects some of the listed files, or names the folder that holds them.
    `add run=NAME --from MIX` takes in a trainer's data mix as corpora, sources and weights.
    """
    splits: dict[str, list[str]] = {}
    for split_name, _, path in (one.partition("=") for one in split):
        splits.setdefault(split_name, []).append(path)
    known = session.workspace.names("source")
    new_sources = [one for one in described["source"] if f"source={one.removeprefix('source=')}" not in known]
    found = session.workspace.add(name, files, split=splits, **described)
    if isinstance(found, AddedMix):
        session.answer(found, mix.render)
        return
    if not isinstance(found, Stamp):
        session.answer(found, lambda source: screen.say(f"Wrote {source.config}"))
        if lacking := [f"`{key}`" for key in ("license", "creator") if not described[key]]:
            screen.note(f"A release will need its {' and '.join(lacking)}.")
        return
    session.answer(found, stamp.render)
    if new_sources and described["license"]:
        screen.note(f"Declared {some(new_sources)} as {described['license']}: correct the source if that is wrong.")
    advice = ": keep or correct its `change`" if found.changes else ""
    screen.note(f"Wrote conf/corpus/{found.name}.yaml{advice}.")
