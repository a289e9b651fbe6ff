"""`init --demo`: the commands that a user would type, with their real results."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from registry.cli import diff, prepare, screen
from registry.cli.command import Session
from registry.cli.release import render_release, render_signoff
from registry.cli.screen import bold, dim
from registry.ops.init import demo
from registry.workspace import Workspace


def tour(session: Session, folder: Path) -> None:
    workspace = Workspace(folder, data_root=folder)

    def show(story: str, typed: str, result: Any, render: Callable[[Any], None]) -> None:
        if not session.json:
            screen.say(dim(f"# {story}"))
            screen.say(bold(f"$ {typed}"))
            render(result)
            screen.say()

    demo.start(folder)
    workspace.init()
    demo.commit(folder, "Describe v1 and v2")
    workspace.prepare("v1")
    blocked = workspace.prepare("v2")
    demo.commit(folder, "Prepare v1 and v2")
    changes = workspace.diff("v1", "v2", examples=1)
    show("A script made two versions. What changed?", "registry diff v1 v2", changes, diff.render)
    show("Can v2 be released?", "registry prepare v2", blocked, prepare.render)
    demo.mend(folder)
    show("v3 needs no script: its config is the recipe.", f"cat {demo.RECIPE_FILE}", demo.RECIPE, _print_lines)
    show("One command builds it and writes its card.", "registry prepare v3", workspace.prepare("v3"), prepare.render)
    demo.commit(folder, "Prepare v3")
    signed = workspace.signoff("v3", name=demo.AUTHOR)
    show("After a commit, a person reads the card. The demo stands in.", "registry signoff v3", signed, render_signoff)
    released = workspace.release("v3")
    show("Every check runs again, on the bytes.", "registry release v3", released, render_release)
    workspace.stamp("run=assistant")
    demo.commit(folder, "Release v3, and stamp a run on it")
    more = f"Next, in {folder}: registry list, registry diff v2 v3, registry impact source=chat-logs"
    session.answer(released, lambda _: screen.say(more))


def _print_lines(text: str) -> None:
    for line in text.splitlines():
        screen.say(line)
