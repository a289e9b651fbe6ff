"""The `scan` command."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from registry.cli import screen
from registry.cli.arguments import check_reveal, subject
from registry.cli.command import Session, command
from registry.cli.failures import NO
from registry.cli.screen import Cell, Styled, bold, dim, tinted
from registry.model.errors import RegistryError
from registry.model.records.overlap import Hit
from registry.model.records.paraphrases import Rewording
from registry.model.records.scans import method_in_words, shorts_in_words
from registry.model.words import count, some

if TYPE_CHECKING:
    from registry.ops.scan import Against, Scanned

SHOWN, SHOWN_PARAPHRASES = 5, 25
TERMINAL = "-"


def _only_benchmarks(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in () if context.resilient_parsing else names:
        if "=" in name and not name.startswith("benchmark="):
            raise click.UsageError(f"{name} is not a benchmark. Overrides are previews, which only `resolve` takes.")
    return names


@command(
    "scan",
    [
        "scan corpus=v8",
        "scan v8 benchmark=humaneval --accept 'A common idiom, and no solution.'",
        "scan v9 --accept-from v8",
        "scan v8 benchmark=heldout --reveal ~/hits.json",
    ],
    workers=True,
)
@subject()
@subject("benchmarks", ("benchmark",), nargs=-1, callback=_only_benchmarks, metavar="[benchmark=B]...")
@click.option("--accept", metavar="REASON", help="Accept the hits in these very bytes. The card must then say so.")
@click.option("--accept-from", metavar="PARENT", help="Take over its acceptance, unless a pair is new or has grown.")
@click.option(
    "--reveal",
    is_flag=False,
    flag_value=TERMINAL,
    metavar="[FILE]",
    help="Show private benchmarks' hits: at a terminal, or as JSON in a new file.",
)
def scan(
    session: Session,
    subject: str,
    benchmarks: tuple[str, ...],
    accept: str | None,
    accept_from: str | None,
    reveal: str | None,
) -> None:
    """Measure the overlap with the named benchmarks, or else all that apply, and record it."""
    output = None if reveal in (None, TERMINAL) else Path(reveal or "")
    check_reveal(reveal is not None, output)
    if output and (os.path.lexists(output) or str(output).startswith("benchmark=")):
        raise RegistryError("--reveal takes a file that does not exist yet", str(output), hint="Put --reveal last.")
    found = session.workspace.scan(
        subject, benchmarks, accept=accept, accept_from=accept_from, reveal=reveal is not None
    )
    if output:
        with open(output, "x", encoding="ascii", opener=partial(os.open, mode=0o600)) as stream:
            stream.write(screen.as_json(found) + "\n")
        found = found.concealed()
    session.answer(found, render, 0 if found.ok else NO)


def render(found: "Scanned") -> None:
    examined = sum(one.examined for one in found.corpora.values())
    texts = sum(one.texts for one in found.benchmarks.values())
    screen.say(bold(found.subject), f"  {count(examined, 'row')} examined against {count(texts, 'text')}")
    screen.say()
    screen.table(_table(found))
    for name, coverage in found.corpora.items():
        for fault, noun, lack in ((coverage.textless, "row", "text"), (coverage.rowless, "file", "rows")):
            if fault:
                left_out = f"{count(fault.count, noun)} of {name} with no {lack}: {some(fault.places)}"
                screen.say()
                screen.say(tinted("unknown", "Not examined: "), left_out)
        if coverage.misfit:
            screen.say(tinted("unknown", "Wrong tokenizer: "), coverage.misfit)
    for name, against in found.benchmarks.items():
        _benchmark(name, against)
    screen.say()
    by_meaning = any(one.paraphrase_searches for one in found.benchmarks.values())
    for line in method_in_words(list(found.benchmarks.values()), by_meaning):
        screen.say(dim(line))
    for drop in found.without_paraphrases:
        screen.note(f"Drop the likely paraphrases: {drop}")
    for drop in found.without_hits:
        screen.note(f"Drop the rows: {drop}")
    if blocking := [name for name, one in found.benchmarks.items() if one.blocks]:
        named = " ".join(f"benchmark={name}" for name in blocking)
        screen.note(f"Or accept the hits: registry scan {found.subject} {named} --accept REASON")
    if found.written:
        screen.note(f"Recorded in {some(found.written, 2)}.")


def _table(found: "Scanned") -> Iterator[list[Cell]]:
    titles = {name: name for name in ("texts", "exact", "near", "partial", "short")}
    guards = {"near_duplicates": "near duplicates", "ids": "ids", "paraphrased": "paraphrased"}
    titles |= {
        key: title
        for key, title in guards.items()
        if any(getattr(one, key) is not None for one in found.benchmarks.values())
    }
    yield [dim(title) for title in ("benchmark", *titles.values(), "")]
    for name, one in found.benchmarks.items():
        yield [name, *(getattr(one, key) for key in titles), _verdict(one)]


def _verdict(against: "Against") -> Styled:
    if not against.blocking and against.not_searched:
        return tinted("unknown", "not searched for paraphrases")
    if not against.blocking and against.paraphrased:
        return tinted("review", "likely paraphrases need review")
    if not against.blocking:
        return tinted("review", "short texts need review" if against.short_found else "")
    hits = f"hits in {count(against.hit_rows, 'row')}"
    return tinted("fail", f"{hits} block a release") if against.blocks else tinted("covered", f"{hits}, accepted")


def _benchmark(name: str, against: "Against") -> None:
    notes = [f"Accepted: {reason}" for reason in against.accepted]
    if against.own_files:
        notes.append(f"Left out as the benchmark itself, on which no run may train: {some(against.own_files)}")
    if against.short:
        notes.append(shorts_in_words(against))
    if against.not_searched:
        notes.append(f"Not searched for paraphrases: {against.not_searched}")
    for corpus, search in against.paraphrase_searches.items():
        notes.append(f"{corpus}: {search.found_in_words}, by {search.method_in_words}")
    if not against.private and len({one.row for one in against.paraphrases}) < (against.paraphrase_rows or 0):
        notes.append("Some pairs may be private, and are left out. --reveal shows them.")
    has_found = against.blocking or against.partial or against.short_found or against.paraphrased
    if against.private and has_found and not (against.worst or against.paraphrases):
        notes.append("It is private, so only counts are shown. --reveal shows the hits.")
    if notes or against.worst:
        screen.heading(name)
    for note in notes:
        screen.say(f"  {note}")
    for hit in against.worst[:SHOWN]:
        _hit(hit)
    if len(against.worst) > SHOWN or len(against.blocking_rows) > 1:
        screen.say(dim("  --json has more, with every row that blocks."))
    for pair in against.paraphrases[:SHOWN_PARAPHRASES]:
        _paraphrase(pair)
    if len(against.paraphrases) > SHOWN_PARAPHRASES:
        screen.say(dim(f"  --json has all {len(against.paraphrases):,} pairs."))


def _paraphrase(pair: Rewording) -> None:
    item = f"  {pair.item} {pair.field}".rstrip()
    screen.say("  ", tinted("review", f"paraphrase {pair.score:.2f}"), item, dim(" in "), pair.row)
    sides = {"item": pair.text, "row": pair.passage}
    screen.table(([dim(label), " ".join(text.split())] for label, text in sides.items()), indent=4)


def _hit(hit: Hit) -> None:
    status = {"partial": "unknown", "short": "review"}.get(hit.grade, "fail")
    row = hit.row + (f" (id {hit.row_id})" if hit.row_id else "")
    screen.say(
        "  ", tinted(status, f"{hit.grade} {hit.score:.2f}"), f"  {hit.item} {hit.field}".rstrip(), dim(" in "), row
    )
    # The brackets keep the marking where there is no colour.
    screen.say(
        "    ", *(Styled(f"⟦{text}⟧", {"fg": "yellow"}) if shared else dim(text) for text, shared in hit.passage)
    )
