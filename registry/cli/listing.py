"""The `list` command."""

from collections.abc import Mapping, Sequence

import click

from registry.cli import screen
from registry.cli.command import Session, command
from registry.cli.failures import COULD_NOT_LOOK
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.entity import Ref
from registry.model.lineage.view import Node
from registry.model.words import count, short, some
from registry.ops.list import Overview

CORPUS_TITLES = ("corpus", "status", "sha256", "rows", "parent", "runs")
RUN_TITLES = ("run", "status", "sha256", "", "made from", "runs")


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
    tables = _tables(CORPUS_TITLES, found.corpora, trained)
    if each_run:
        tables += _tables(RUN_TITLES, found.runs, trained)
    for index, table in enumerate(tables):
        if index:
            screen.say()
        screen.table(table)


def _tables(titles: Sequence[str], nodes: Sequence[Node], trained: Mapping[str, list[str]]) -> list[list[list[Cell]]]:
    """One table, or where the terminal is too narrow for that, a tighter one for each folder of names."""
    named: dict[str, Cell] = {id: some(runs, 2) for id, runs in trained.items()}
    counted: dict[str, Cell] = {id: len(runs) for id, runs in trained.items()}
    if screen.fits(whole := _table(titles, nodes, named)):
        return [whole]
    folders: dict[str, list[Node]] = {}
    for node in nodes:
        folders.setdefault(node.name.rpartition("/")[0], []).append(node)
    tables = []
    for members in folders.values():
        tighter = (
            _table(titles, members, named),
            _table(titles, members, counted),
            _table(titles, members, counted, 1),
        )
        choices = [_without_empty_columns(table) for table in tighter]
        tables.append(next(filter(screen.fits, choices), choices[-1]))
    return tables


def _table(
    titles: Sequence[str], nodes: Sequence[Node], runs: Mapping[str, Cell], most_names: int | None = None
) -> list[list[Cell]]:
    """A node that was made from more than `most_names` others has them counted, and not named."""

    def row(node: Node) -> list[Cell]:
        sha256, names = node.sha256 and short(node.sha256), [Ref.parse(link).name for link in node.links]
        above = count(len(names), "version") if most_names and len(names) > most_names else ", ".join(names)
        return [bold(node.name), tinted(node.status), sha256, node.rows, above, runs.get(node.id)]

    return [[dim(title) for title in titles], *map(row, nodes)]


def _without_empty_columns(table: list[list[Cell]]) -> list[list[Cell]]:
    used = [index for index in range(len(table[0])) if any(row[index] not in (None, "") for row in table[1:])]
    return [[row[index] for index in used] for row in table]
