"""The `lineage` and `which` commands, which look across the whole workspace."""

from collections.abc import Iterator

import click

from registry.cli import screen
from registry.cli.arguments import subject
from registry.cli.command import Session, command
from registry.cli.failures import NO
from registry.cli.screen import Cell, bold, dim, tinted
from registry.context.command import SUBJECTS
from registry.model.entity import Ref
from registry.model.lineage.view import GraphView, Node
from registry.model.words import size_in_words, some
from registry.ops.which import Identified
from registry.publish import diagrams


@command(
    "lineage", ["lineage corpus=v8", "lineage --format mermaid", "lineage v8 --format dot | dot -Tsvg > lineage.svg"]
)
@subject(kinds=SUBJECTS, required=False)
@click.option("--format", type=click.Choice(["tree", "mermaid", "dot"]), default="tree", help="How to draw it.")
def lineage(session: Session, subject: str | None, format: str) -> None:
    """Draw a subject's ancestors and descendants, or the whole graph."""
    view = session.workspace.lineage(subject)
    screen.problems(view.problems)
    session.answer(view, _tree if format == "tree" else lambda view: screen.document(getattr(diagrams, format)(view)))


def _tree(view: GraphView) -> None:
    screen.table(_branches(view))


def _branches(view: GraphView) -> Iterator[list[Cell]]:
    """Each node stands under its first parent. The line that goes on keeps its column, so long chains stay narrow."""
    shown = {node.id for node in view.nodes}
    under = {node.id: next((link for link in node.links if link in shown), None) for node in view.nodes}
    below: dict[str | None, list[Node]] = {}
    descendants = dict.fromkeys(shown, 0)
    for node in reversed(view.nodes):
        below.setdefault(under[node.id], []).insert(0, node)
        if (parent := under[node.id]) and node.kind == "corpus":
            descendants[parent] += descendants[node.id] + 1
    stack = [(node, "", "") for node in reversed(below.get(None, []))]
    while stack:
        node, lead, margin = stack.pop()
        children = sorted(below.get(node.id, []), key=lambda one: (one.kind == "corpus", descendants[one.id]))
        if children:
            last = children.pop()
            stack.append((last, margin, margin) if last.kind == "corpus" else (last, f"{margin}└─", f"{margin}  "))
            stack += [(child, f"{margin}├─", f"{margin}│ ") for child in reversed(children)]
        name = f"{lead}● {node.name}" if node.kind == "corpus" else f"{lead}○ {node.kind} {node.name}"
        yield [bold(name) if node.id == view.subject else name, tinted(node.status), dim(_about(node, under[node.id]))]


def _about(node: Node, under: str | None) -> str:
    others = [Ref.parse(link).name for link in node.links if link != under and node.kind == "corpus"]
    return "; ".join(filter(None, [size_in_words(node), node.change, f"also from {some(others)}" if others else ""]))


@command("which", ["which downloads/train.jsonl", "which bb542fdf"], workers=True)
@click.argument("file_or_hash", type=click.Path())
def which(session: Session, file_or_hash: str) -> None:
    """Say what a file or a sha256 is. Exits 1 if nothing here has it."""
    found = session.workspace.which(file_or_hash)
    screen.problems(found.problems)
    session.answer(found, _identified, 0 if found.matches else NO)


def _identified(found: Identified) -> None:
    if not found.matches:
        screen.say(f"Nothing in this workspace has sha256 {found.sha256}{'' if found.exact else '…'}")
    screen.table(
        [bold(one.subject), tinted(one.status), one.path and f"{one.role} {one.path}", f"{one.sha256}  ({one.basis})"]
        for one in found.matches
    )
    if found.matches and not found.exact:
        screen.note("A prefix finds a version. It verifies nothing.")
