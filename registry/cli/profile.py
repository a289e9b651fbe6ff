"""The `profile` command."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING

import click

from registry.cli import screen
from registry.cli.arguments import subject
from registry.cli.command import Session, command
from registry.cli.screen import Cell, Styled, bold, dim, tinted
from registry.model.records.profiles import MARKS, LengthSummary, marked_rows
from registry.model.words import clipped, count, figure, share, some

if TYPE_CHECKING:
    from registry.ops.profile import Profiled

BAR_WIDTH = 36
MOST_GROUPS = 8
MOST_KINDS = 5
# The marks that stop a release by default are red, and the others yellow.
STOPPING = ("secrets", "invalid", "split_overlap")


@command(
    "profile",
    [
        "profile data/train.jsonl",
        "profile v8 --by language",
        "profile v8 --tokenizer HuggingFaceTB/SmolLM2-135M-Instruct --max-length 2048",
    ],
    workers=True,
)
@subject(kinds=("corpus",), metavar="SUBJECT_OR_FILE")
@click.option("--by", metavar="FIELD", help="Group the rows by this field, and not by source.")
@click.option("--tokenizer", metavar="NAME_OR_FOLDER", help="Count tokens, under its chat template if it has one.")
@click.option("--max-length", type=click.IntRange(min=1), metavar="N", help="Count the rows that are longer.")
def profile(session: Session, subject: str, by: str | None, tokenizer: str | None, max_length: int | None) -> None:
    """Say what the rows of a version, or of a plain file with no workspace, hold."""
    session.answer(session.workspace.profile(subject, by=by, tokenizer=tokenizer, max_length=max_length), render)


def render(found: "Profiled") -> None:
    chats = "" if not found.chats else ", all chats" if found.chats == found.rows else f", {count(found.chats, 'chat')}"
    text = f"  text in {some(found.fields)}" if found.fields else ""
    screen.say(bold(found.subject), f"  {count(found.rows, 'row')}{chats}", dim(text))
    if found.unread:
        screen.say(tinted("unknown", "Not examined: "), f"{count(found.unread, 'file')} with no rows")
    if paths := found.files_outside.get("text"):
        screen.say(tinted("unknown", "Not examined: "), f"the text outside the rows of {some(paths)}")
    if paths := found.files_outside.get("secrets"):
        screen.say(tinted("fail", "A credential is outside the rows: "), some(paths))
    screen.say()
    _aligned([["", dim("rows"), dim("share"), dim("first at" if found.places else "")], *_marks(found)])
    if found.length:
        _lengths(found.length)
    if found.groups:
        screen.say()
        _aligned(list(_groups(found)), last_is_text=False)
    if found.written:
        screen.say(err=True)
        screen.note(f"Recorded in {found.written}. `registry card {found.subject}` puts it in the card.")


def _aligned(rows: list[list[Cell]], last_is_text: bool = True) -> None:
    """A table whose figures stand to the right, also where they are coloured or are shares."""
    spans = [[cell if isinstance(cell, Styled) else Styled(figure(cell), {}) for cell in row] for row in rows]
    for column in range(1, len(spans[0]) - last_is_text):
        width = max(len(row[column].text) for row in spans)
        for row in spans:
            row[column] = row[column]._replace(text=row[column].text.rjust(width))
    screen.table([span if span.text.strip() else None for span in row] for row in spans)


def _marks(found: "Profiled") -> Iterator[list[Cell]]:
    kinds = {"secrets": found.secrets, "personal": found.personal, "invalid": found.invalid}
    kinds["split_overlap"] = {name: one.in_training for name, one in found.held_out.items() if one.in_training}
    for mark, rows in marked_rows(found).items():
        if not rows:
            yield [MARKS[mark], tinted("pass", "0"), "", ""]
            continue
        total = tinted("fail" if mark in STOPPING else "unknown", f"{rows:,}")
        yield [MARKS[mark], total, share(rows, found.rows), _places(found, mark)]
        ranked = sorted(kinds.get(mark, {}).items(), key=lambda item: -item[1])
        for kind, number in ranked[:MOST_KINDS]:
            name = kind if mark == "split_overlap" else kind.replace("_", " ")
            yield [dim(f"  {name}"), dim(f"{number:,}"), "", _places(found, f"{mark}.{kind}")]
        if rest := [kind for kind, _ in ranked[MOST_KINDS:]]:
            yield [dim(f"  {count(len(rest), 'more kind')}"), "", "", dim(some(rest))]


def _places(found: "Profiled", mark: str) -> Styled:
    """A file is named once for its lines."""
    places = (place.rpartition(":") for place in found.places.get(mark, ()))
    by_file = groupby(places, key=lambda place: place[0])
    return dim("  ".join(f"{path}:{', '.join(line for *_, line in own)}" for path, own in by_file))


def _lengths(length: LengthSummary) -> None:
    figures = {"median": length.p50, "p99": length.p99, "max": length.max, "total": length.total}
    screen.say()
    screen.say(
        bold(f"Length in {length.unit}"), *(cell for one in figures.items() for cell in (dim(f"  {one[0]} "), one[1]))
    )
    tallest, width = max(bar.rows for bar in length.histogram), len(f"{length.histogram[-1].end - 1:,}")
    for bar in length.histogram:
        eighths = -(-8 * BAR_WIDTH * bar.rows // tallest)
        drawn = "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
        over = length.max_length is not None and bar.end - 1 > length.max_length
        label = f"  {bar.start:>{width},} – {bar.end - 1:>{width},}  "
        screen.say(
            dim(label), Styled(drawn, {"fg": "yellow" if over else "cyan"}), f" {bar.rows:,}" if bar.rows else ""
        )
    notes = [f"the maximum is {length.max_length:,}"] if length.max_length else []
    notes += [f"counted by {length.tokenizer}"] if length.tokenizer else []
    notes += ["--tokenizer counts tokens"] if length.unit == "characters" else []
    if length.refused:
        notes.append(f"its chat template refuses {count(length.refused, 'row')}, whose bare text was counted")
    if notes:
        screen.say(dim(f"  {'; '.join(notes)}"))


def _groups(found: "Profiled") -> Iterator[list[Cell]]:
    unit = found.length.unit if found.length else "length"
    yield [bold(some(found.by)), *map(dim, ("rows", "share", "median", unit))]
    for name, group in islice(found.groups.items(), MOST_GROUPS):
        yield [clipped(name, 40) or dim("(none)"), group.rows, share(group.rows, found.rows), group.p50, group.length]
    if len(found.groups) > MOST_GROUPS:
        rest = list(found.groups.values())[MOST_GROUPS:]
        rows = sum(one.rows for one in rest)
        yield [dim("all others"), rows, share(rows, found.rows), "", sum(one.length for one in rest)]
