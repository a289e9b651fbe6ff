"""`stamp`."""

import click

from registry.cli import screen, source
from registry.cli.arguments import no_previews, subject
from registry.cli.command import Session, command
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.manifest import size_of
from registry.model.words import change_in_words, short, size_in_words, some
from registry.ops.context import SUBJECTS
from registry.ops.stamp import Stamp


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

    Stamping a run first verifies every byte of its corpora, so it guards a launch.
    Stamping a source records its Hugging Face repository as it stands.
    """
    found = session.workspace.stamp(subject, replace=replace)
    session.answer(found, render if isinstance(found, Stamp) else source.render)


def render(found: Stamp) -> None:
    outcome = f"wrote {found.manifest}" if found.written else "as already recorded"
    status = "stamped" if found.basis == "measured" else found.basis
    screen.say(bold(f"{found.kind} {found.name}"), "  ", tinted(status), dim(f"  {outcome}"))
    git = found.git
    commit = f"{git.commit or f'unavailable: {git.reason}'}{'  (dirty)' * git.dirty}"
    facts: list[tuple[str, Cell]] = [
        ("sha256", found.sha256),
        ("size", size_in_words(size_of(found.files))),
        ("commit", commit) if status == "stamped" else ("files", some((file.path for file in found.files), 2)),
        *(("change", f"from {parent}: {change_in_words(change)}") for parent, change in found.changes.items()),
        *(
            ("code", f"{pin.path}  {'not committed' if pin.dirty else f'commit {short(pin.commit)}'}")
            for pin in found.code
        ),
        *(("artifact", f"{pin.path}  {short(pin.sha256)}") for pin in found.artifacts.values()),
    ]
    screen.table([dim(label), value] for label, value in facts if value)
    for note in found.notes:
        screen.note(note)
