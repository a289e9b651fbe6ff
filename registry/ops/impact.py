"""Which corpora, runs and releases hold a source or a row: affected, not affected, or unknown."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from attrs import frozen

from registry.context.command import Context
from registry.context.survey import readable
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.lineage.source_values import can_tell, rows_from
from registry.model.records.measures import UNSOURCED
from registry.model.subject import Subject, recorded_change
from registry.model.words import count

if TYPE_CHECKING:
    from registry.rows.file_set import FileSet

Answer = Literal["affected", "unknown", "unaffected"]
GRAVITY = ("affected", "unknown", "unaffected").index


@frozen
class Verdict:
    answer: Answer
    reason: str


@frozen
class Impact:
    """`corpora`, `runs` and `releases` are affected. `verdicts` has the answer and its reason for every subject."""

    query: str
    corpora: tuple[str, ...]
    runs: tuple[str, ...]
    releases: tuple[str, ...]
    unknown: tuple[str, ...]
    unaffected: tuple[str, ...]
    verdicts: dict[str, Verdict]


def impact(context: Context, source: str | None, row: str | None) -> Impact:
    if (source is None) == (row is None):
        raise RegistryError("name either a source or a row", hint="As in `impact source=NAME` or `impact --row ID`.")
    verdicts: dict[Ref, Verdict] = {}
    holds: Callable[[Subject], Verdict]
    if source is not None:
        context, target = context.at(source, ("source",))
        verdicts[target], query = Verdict("affected", "it is the source"), str(target)
        holds = partial(_holds_source, target.name, context.catalog.entity(target).config)
    else:
        holds, query = partial(_holds_row, context, {}, str(row)), f"row {row}"
    subjects, problems = readable(context)
    apart = Verdict("unaffected", "nothing that it rests on is affected")
    for ref, subject in subjects.items():
        if ref not in verdicts:
            own = holds(subject) if ref.kind == "corpus" else apart
            verdicts[ref] = min([own, *_inherited(context, subject, verdicts)], key=lambda one: GRAVITY(one.answer))
    verdicts |= {ref: Verdict("unknown", problem.partition("\n")[0]) for ref, problem in problems.items()}
    return _summed_up(query, {ref: one for ref, one in verdicts.items() if ref.kind != "source"}, subjects)


def _summed_up(query: str, verdicts: dict[Ref, Verdict], subjects: dict[Ref, Subject]) -> Impact:
    def answering(answer: Answer) -> list[Ref]:
        return [ref for ref, one in verdicts.items() if one.answer == answer]

    affected = answering("affected")
    return Impact(
        query=query,
        corpora=tuple(ref.name for ref in affected if ref.kind == "corpus"),
        runs=tuple(ref.name for ref in affected if ref.kind == "run"),
        releases=tuple(ref.name for ref in affected if subjects[ref].status == "released"),
        unknown=tuple(ref.name for ref in answering("unknown")),
        unaffected=tuple(ref.name for ref in answering("unaffected")),
        verdicts={str(ref): verdict for ref, verdict in verdicts.items()},
    )


def _inherited(context: Context, subject: Subject, verdicts: dict[Ref, Verdict]) -> list[Verdict]:
    """Through what a run was trained on and started from, and through the models that wrote a corpus's rows."""
    graph, ref = context.graph, subject.ref
    ways = [("it was trained on", one) for one in graph.above(ref, "corpus")]
    ways += [("it starts from", one) for one in graph.above(ref, "base")]
    ways += [("it holds output of", one) for one in subject.writers]
    found = [Verdict(verdicts[one].answer, f"{way} {one.name}") for way, one in ways]
    if ref.kind == "corpus":
        for name, holding in subject.sources.items():
            for writer in context.resolver.bare(Ref("source", name)).writers:
                answer = verdicts[writer].answer
                answer = "unknown" if answer == "affected" and holding.state == "unproven" else answer
                found.append(Verdict(answer, f"its source {name} holds output of {writer.name}"))
    return found


def _holds_source(name: str, source: Source, corpus: Subject) -> Verdict:
    holding = corpus.sources.get(name)
    census = corpus.source_census
    if census and (rows := rows_from(name, source, census.sources)):
        return Verdict("affected", f"it supplies {count(rows, 'row')}, as measured")
    if census and not can_tell(census, name, source):
        return Verdict("unknown", "its stamp grouped the rows by other sources, as they name too many to record")
    if holding and holding.state == "unproven":
        return Verdict("unknown", f"{holding.via} had it, and the rows that would show it gone are not here")
    if holding and holding.state == "carried":
        return Verdict("affected", f"it carries rows that {holding.via} had from it")
    if holding:
        amount = f" with {count(holding.supply.rows, 'row')}" if holding.supply.rows else ""
        return Verdict("affected", f"it lists the source{amount}, as declared")
    if not corpus.sources:
        return Verdict("unknown", "its config lists no sources")
    if census and census.sources.get(UNSOURCED):
        return Verdict("unknown", "not all of its rows name a source")
    return Verdict(
        "unaffected", "no row names it, as measured" if census else "it does not list the source, as declared"
    )


def _holds_row(context: Context, known: dict[Ref, set[str]], row: str, corpus: Subject) -> Verdict:
    """A row is followed through renames. `known` gathers the ids that it has had down to each corpus."""
    from registry.analysis.ids import holds_row
    from registry.context.operands import Operand

    ids = known[corpus.ref] = {row}.union(*(known[parent] for parent in corpus.links))
    try:
        side = Operand(corpus.name, context, corpus).rows()
        for parent in map(context.resolver.bare, corpus.links):
            change = recorded_change(corpus.manifest, parent)
            if (change is None or change.renamed) and not any(holds_row(side, one) for one in ids):
                ids |= _renamed(context, parent, side, ids)
        held = next((one for one in sorted(ids) if holds_row(side, one)), None)
    except Unavailable as error:
        return Verdict("unknown", error.message)
    if held is None:
        return Verdict("unaffected", "no row has that id, as measured")
    return Verdict("affected", "it holds the row" if held == row else f"it holds the row, renamed to {held}")


def _renamed(context: Context, parent: Subject, child: "FileSet", ids: set[str]) -> set[str]:
    """The ids in the child of the renamed rows that had these in the parent."""
    from registry.analysis.diff import changed_rows
    from registry.context.operands import Operand

    rows = changed_rows(Operand(parent.name, context, parent).rows(), child)
    found = set()
    for row in (one for one in rows if one.kind == "renamed"):
        if not (row.old and row.new):
            raise Unavailable(f"rows were renamed from {parent.name}, and cannot be read")
        if str(row.old.get(parent.layout.id or "")) in ids:
            found.add(str(row.new.get(child.layout.id or "")))
    return found
