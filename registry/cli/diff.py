"""The `diff` command."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path

import click

from registry.cli import screen
from registry.cli.arguments import check_reveal, subject
from registry.cli.command import Session, command
from registry.cli.failures import NO
from registry.cli.screen import Cell, bold, dim, tinted
from registry.model.errors import RegistryError
from registry.model.lineage.differences import Diff
from registry.model.rows import ChangedRow
from registry.publish import mix_table
from registry.publish.diff_report import as_markdown, caption, example, remarks, sections

MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


@command(
    "diff",
    [
        "diff v7 v8",
        "diff v8@HEAD~1 v8 --format markdown",
        "diff old.jsonl new.parquet --id task_id",
        "diff v7 v8 --fields messages --by source",
        "diff v7 v8 --format jsonl > changed.jsonl",
        "diff run=a run=b",
    ],
    workers=True,
)
@subject("old")
@subject("new")
@click.option("--id", metavar="F", help="The field that identifies a row.")
@click.option("--fields", multiple=True, metavar="F,F", help="Compare only these fields.")
@click.option("--by", metavar="FIELD", help="Count the changes for each value of this field.")
@click.option("--count-edits", is_flag=True, help="Count edits by field in every edited row, and not in the first few.")
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "jsonl"]),
    default="text",
    help="Markdown is for a pull request. JSON Lines streams every changed row.",
)
@click.option("--examples", type=click.IntRange(min=0), default=2, metavar="N", help="Rows to show of each kind.")
@click.option("--exit-code", is_flag=True, help="Exit 1 on a difference.")
@click.option(
    "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write the changed rows to this new file."
)
@click.option("--reveal", is_flag=True, help="Show the rows that are withheld, at a terminal or in --output.")
def diff(
    session: Session,
    old: str,
    new: str,
    id: str | None,
    fields: tuple[str, ...],
    by: str | None,
    count_edits: bool,
    format: str,
    examples: int,
    exit_code: bool,
    output: Path | None,
    reveal: bool,
) -> None:
    """Compare two versions, two runs, or two plain files with no workspace."""
    check_reveal(reveal, output)
    fields = tuple(name.strip() for names in fields for name in names.split(","))
    if format == "jsonl" or output:
        if session.json or format == "markdown":
            raise click.UsageError("Changed rows are a stream of JSON Lines, with no --json and no Markdown.")
        if by is not None or count_edits:
            raise click.UsageError("--by and --count-edits give counts, and a stream of changed rows has none.")
        _stream(session.workspace.changed_rows(old, new, id=id, reveal=reveal, fields=fields), output)
        if exit_code and session.workspace.diff(old, new, id=id, examples=0, fields=fields).differs:
            raise SystemExit(NO)
        return
    found = session.workspace.diff(
        old, new, id=id, examples=examples, reveal=reveal, fields=fields, by=by, count_edits=count_edits
    )
    show = render if format == "text" else lambda found: screen.document(as_markdown(found))
    session.answer(found, show, NO if exit_code and found.differs else 0)


def _stream(rows: Iterator[ChangedRow], output: Path | None) -> None:
    if output and output.exists():
        raise RegistryError("already exists, and is not replaced", str(output))
    first = list(islice(rows, 1))  # A diff that cannot be made leaves no file.
    with output.open("x") if output else nullcontext(sys.stdout) as stream:
        stream.writelines(f"{screen.as_json(row, indent=False)}\n" for row in chain(first, rows))
        stream.flush()  # A write that fails must fail here, where it still decides the exit code.


def render(found: Diff) -> None:
    screen.table(
        [[dim(label), bold(one.name), caption(one)] for label, one in (("old", found.old), ("new", found.new))]
    )
    screen.say()
    if found.basis != "unknown":
        _counts(found)
    for remark in remarks(found):
        screen.say(remark)
    if mix := mix_table.rows(found):
        screen.say()
        titles = [dim(title) if any(row[at] for row in mix) else "" for at, title in enumerate(mix_table.HEADER)]
        screen.table([titles, *mix])
    if listed := sections(found):
        screen.say()
        screen.table(
            [dim("" if index else name), *line] for name, lines in listed.items() for index, line in enumerate(lines)
        )
    if found.examples:
        screen.say()
    for title, fields in map(example, found.examples):
        screen.say(tinted(title.partition(" ")[0], title))
        for name, pieces in fields.items():
            marked = [tinted(kind, MARKS[kind].format(text)) for kind, text in pieces]
            screen.say(dim(f"  {name}: " if name else "  "), *marked)


def _counts(found: Diff) -> None:
    counts: list[Cell] = []
    for key, number in found.rows.items():
        counts += [tinted(key, f"{number:,} {key}") if number else dim(f"{'?' if number is None else 0} {key}"), "  "]
    screen.say(*counts, f"order {found.order or 'unstated'}  ", tinted(found.basis, f"({found.basis})"))
