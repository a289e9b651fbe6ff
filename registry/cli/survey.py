"""`list`, `lineage`, `which` and `impact`."""

from collections.abc import Iterator

import click

from registry.cli import screen
from registry.cli.command import COULD_NOT_LOOK, NO, Session, command, subject
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.entity import Ref
from registry.model.graph_view import GraphView, Node
from registry.model.words import count, short, size_in_words, some
from registry.ops.context import SUBJECTS
from registry.ops.impact import Impact
from registry.ops.survey import Identified, Overview
from registry.publish import diagrams


@command("list", ["list", "list --runs", "list --json"])
@click.option("--runs", is_flag=True, help="One line for each run, too.")
def list_(session: Session, runs: bool) -> None:
    """Show all versions at a glance.

    A config that cannot be read is named, the rest are shown, and the exit code is 2.
    """
    found = session.workspace.list()
    screen.problems(found.problems)
    session.answer(found, lambda found: _overview(found, runs), COULD_NOT_LOOK if found.problems else 0)


def _overview(found: Overview, each_run: bool) -> None:
    if not found.corpora and not found.runs:
        screen.say("There is no corpus yet. `registry add NAME FILE` adds one.")
        return
    trained: dict[str, list[str]] = {}
    for run in found.runs:
        for link in run.links:
            trained.setdefault(link, []).append(run.name)

    def row(node: Node) -> list[Cell]:
        above = ", ".join(Ref.parse(link).name for link in node.links)
        figures: list[Cell] = [node.sha256 and short(node.sha256), node.rows]
        return [bold(node.name), tinted(node.status), *figures, above, some(trained.get(node.id, ()), 2)]

    screen.table(
        [[dim(title) for title in ("corpus", "status", "sha256", "rows", "parent", "runs")], *map(row, found.corpora)]
    )
    if each_run:
        screen.say()
        screen.table(
            [[dim(title) for title in ("run", "status", "sha256", "", "made from", "runs")], *map(row, found.runs)]
        )


@command(
    "lineage", ["lineage corpus=v8", "lineage --format mermaid", "lineage v8 --format dot | dot -Tsvg > lineage.svg"]
)
@subject(kinds=SUBJECTS, required=False)
@click.option("--format", "form", type=click.Choice(["tree", "mermaid", "dot"]), default="tree", help="How to draw it.")
def lineage(session: Session, subject: str | None, form: str) -> None:
    """Draw a subject's ancestors and descendants, or the whole graph."""
    view = session.workspace.lineage(subject)
    screen.problems(view.problems)
    session.answer(view, _tree if form == "tree" else lambda view: screen.say(getattr(diagrams, form)(view)))


def _tree(view: GraphView) -> None:
    screen.table(_branches(view))


def _branches(view: GraphView) -> Iterator[list[Cell]]:
    """Each node stands under its first parent. The line that goes on keeps its column, so long chains stay narrow."""
    shown = {node.id for node in view.nodes}
    under = {node.id: next((link for link in node.links if link in shown), None) for node in view.nodes}
    below: dict[str | None, list[Node]] = {}
    weight = dict.fromkeys(shown, 0)
    for node in reversed(view.nodes):
        below.setdefault(under[node.id], []).insert(0, node)
        if (parent := under[node.id]) and node.kind == "corpus":
            weight[parent] += weight[node.id] + 1
    stack = [(node, "", "") for node in reversed(below.get(None, []))]
    while stack:
        node, lead, margin = stack.pop()
        children = sorted(below.get(node.id, []), key=lambda one: (one.kind == "corpus", weight[one.id]))
        if children and children[-1].kind == "corpus":
            stack.append((children.pop(), margin, margin))
            stack += [(child, f"{margin}├─", f"{margin}│ ") for child in reversed(children)]
        elif children:
            stack.append((children.pop(), f"{margin}└─", f"{margin}  "))
            stack += [(child, f"{margin}├─", f"{margin}│ ") for child in reversed(children)]
        name = f"{lead}{'● ' if node.kind == 'corpus' else f'○ {node.kind} '}{node.name}"
        others = [Ref.parse(link).name for link in node.links if link != under[node.id] and node.kind == "corpus"]
        remarks = [size_in_words(node), node.change, others and f"also from {some(others)}"]
        yield [
            bold(name) if node.id == view.subject else name,
            tinted(node.status),
            dim("; ".join(map(str, filter(None, remarks)))),
        ]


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


@command("impact", ["impact source=magicoder", "impact --row general.glaive.015494"], workers=True)
@subject("source", kinds=("source",), required=False)
@click.option("--row", metavar="ID", help="The id of a row.")
def impact(session: Session, source: str | None, row: str | None) -> None:
    """Find every corpus, run and release that holds a source or a row."""
    session.answer(session.workspace.impact(source, row=row), _impact)


def _impact(found: Impact) -> None:
    totals = [
        count(len(found.corpora), "corpus", "corpora"),
        count(len(found.runs), "run"),
        count(len(found.releases), "release"),
    ]
    screen.say(bold(found.query), f" reaches {', '.join(totals)}; {len(found.unknown):,} unknown\n")
    groups: dict[tuple[str, str, str], list[str]] = {}
    for id, verdict in found.verdicts.items():
        kind, name = Ref.parse(id)
        groups.setdefault((verdict.answer, kind, verdict.reason), []).append(
            name + " (released)" * (name in found.releases)
        )
    screen.table(
        [tinted(answer), dim(kind), f"{some(names, 8)}: {reason}"]
        for wanted in ("affected", "unknown")
        for (answer, kind, reason), names in sorted(groups.items(), key=lambda group: group[0][1])
        if answer == wanted
    )
    if found.unaffected:
        screen.say(tinted("unaffected", "not affected"), f"  {some(found.unaffected, 8)}")
