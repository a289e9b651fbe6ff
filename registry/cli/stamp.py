"""The `stamp` command."""

from typing import TYPE_CHECKING

import click

from registry.cli import screen
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.facts import Facts, commit_in_words, upstream_facts
from registry.cli.screen import bold, dim, tinted
from registry.context.command import SUBJECTS
from registry.context.stamping import Stamp
from registry.model.records.manifest import size_of, splits_of
from registry.model.words import change_in_words, figure, short, size_in_words, some

if TYPE_CHECKING:
    from registry.ops.stamp.source import SourceStamp


@command(
    "stamp",
    ["stamp corpus=v8", "stamp corpus=v8 --replace", "stamp source=mbpp", "stamp run=x && python train.py"],
    workers=True,
)
@subject(kinds=SUBJECTS)
@no_previews
@click.option("--replace", is_flag=True, help="Record new bytes, code, layout or parents under the same name.")
def stamp(session: Session, subject: str, replace: bool) -> None:
    """Measure a corpus or a run, and write its manifest.

    Stamping a run first verifies every byte of its corpora, so no training starts on changed data.
    Stamping a source records its Hugging Face repository as it stands.
    """
    session.answer(session.workspace.stamp(subject, replace=replace), render)


def render(found: "Stamp | SourceStamp", more: Facts = ()) -> None:
    if isinstance(found, Stamp):
        status, facts = "stamped" if found.basis == "measured" else found.basis, _facts(found)
    else:
        status, facts = "stamped", upstream_facts(found.upstream)
    written = f"wrote {found.manifest}" if found.written else "as already recorded"
    screen.say(bold(f"{found.kind} {found.name}"), "  ", tinted(status), dim(f"  {written}"))
    screen.facts([*facts, *more])
    for note in found.notes:
        screen.note(note)


def _facts(found: Stamp) -> Facts:
    yield "sha256", found.sha256
    yield "size", size_in_words(size_of(found.files))
    if len(splits := splits_of(found.files)) > 1 and found.rows is not None:
        yield "splits", ", ".join(f"{name} {figure(size.rows or 0)}" for name, size in splits.items())
    if found.basis == "measured":
        yield "commit", commit_in_words(found.git)
    else:
        yield "files", some((file.path for file in found.files), 2)
    for parent, change in found.changes.items():
        yield "change", f"from {parent}: {change_in_words(change)}"
    for pin in found.code:
        yield "code", f"{pin.path}  not committed" if pin.dirty else f"{pin.path}  commit {short(pin.commit)}"
    for pin in found.artifacts.values():
        yield "artifact", f"{pin.path}  {short(pin.sha256)}"
