"""`init --demo`: the commands that a user would type, with their real results."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from registry.cli import diff, screen
from registry.cli.checklist import checklist
from registry.cli.command import Session
from registry.cli.release import render_release
from registry.cli.screen import bold, dim
from registry.model.findings import Blocked
from registry.ops.init import demo
from registry.workspace import Workspace


def tour(session: Session, folder: Path) -> None:
    workspace = Workspace(folder, data_root=folder)

    def show(story: str, typed: str, result: Any, render: Callable[[Any], None]) -> None:
        if not session.json:
            screen.say(dim(f"# {story}"))
            screen.say(bold(f"$ registry {typed}"))
            render(result)
            screen.say()

    demo.start(folder)
    workspace.init()
    _prepare(workspace, folder, "v1")
    workspace.stamp("v2")
    show("Two versions are stamped. What changed?", "diff v1 v2", workspace.diff("v1", "v2", examples=1), diff.render)
    _prepare(workspace, folder, "v2")
    try:
        workspace.release("v2")
    except Blocked as refusal:
        show("v2 has its card, and is committed.", "release v2", refusal.report, checklist)
    demo.mend(folder)
    _prepare(workspace, folder, "v3")
    released = workspace.release("v3")
    show("v3 drops those rows, and admits what cannot be proven.", "release v3", released, render_release)
    workspace.stamp("run=assistant")
    demo.commit(folder, "Release v3, and stamp a run on it")
    more = f"Next, in {folder}: registry list, registry resolve v3, registry impact source=chat-logs"
    session.answer(released, lambda _: screen.say(more))


def _prepare(workspace: Workspace, folder: Path, name: str) -> None:
    demo.commit(folder, f"Describe {name}")
    workspace.stamp(name)
    workspace.scan(name)
    workspace.card(name)
    demo.commit(folder, f"Stamp and scan {name}, and write its card")
