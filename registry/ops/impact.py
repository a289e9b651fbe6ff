"""Which corpora, runs and releases hold a source or a row: affected, not affected, or unknown."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from attrs import frozen

from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.holdings import rows_from
from registry.model.measures import UNSOURCED
from registry.model.subject import Subject
from registry.model.words import count
from registry.ops.context import Context
from registry.ops.survey import readable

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
    for ref, subject in subjects.items():
        if ref not in verdicts:
            own = (
                holds(subject)
                if ref.kind == "corpus"
                else Verdict("unaffected", "nothing that it rests on is affected")
            )
            verdicts[ref] = min([own, *_inherited(context, subject, verdicts)], key=lambda one: GRAVITY(one.answer))
    verdicts |= {ref: Verdict("unknown", problem.partition("\n")[0]) for ref, problem in problems.items()}
    verdicts = {ref: verdict for ref, verdict in verdicts.items() if ref.kind != "source"}

    def named(answer: Answer, *kinds: str) -> tuple[str, ...]:
        return tuple(ref.name for ref, one in verdicts.items() if one.answer == answer and ref.kind in (kinds or ref))

    affected = [subjects[ref] for ref, one in verdicts.items() if one.answer == "affected"]
    releases = tuple(one.name for one in affected if one.status == "released")
    by_subject = {str(ref): verdict for ref, verdict in verdicts.items()}
    return Impact(
        query,
        named("affected", "corpus"),
        named("affected", "run"),
        releases,
        named("unknown"),
        named("unaffected"),
        by_subject,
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
    census = corpus.manifest.census if corpus.manifest and corpus.manifest.layout.source else None
    if census and (rows := rows_from(name, source, census.sources)):
        return Verdict("affected", f"it supplies {count(rows, 'row')}, as measured")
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
    from registry.data.diff import changed_rows
    from registry.data.lookup import holds_row
    from registry.ops.operands import Operand

    ids = known[corpus.ref] = {row}.union(*(known[parent] for parent in corpus.links))
    try:
        side = Operand(corpus.name, context, corpus).side(corpus.layout)
        for parent in map(context.resolver.bare, corpus.links):
            link = corpus.manifest.links.get(str(parent.ref)) if corpus.manifest else None
            if not any(holds_row(side, one, context.engine) for one in ids) and not (
                link and link.change and not link.change.renamed
            ):
                rows = changed_rows(Operand(parent.name, context, parent).side(parent.layout), side, context.engine)
                renamed = [(one.old, one.new) for one in rows if one.kind == "renamed"]
                if not all(old and new for old, new in renamed):
                    raise Unavailable(f"rows were renamed from {parent.name}, and cannot be read")
                old_id, new_id = parent.layout.id or "", corpus.layout.id or ""
                ids |= {str(new.get(new_id)) for old, new in renamed if old and new and str(old.get(old_id)) in ids}
        held = next((one for one in sorted(ids) if holds_row(side, one, context.engine)), None)
    except Unavailable as error:
        return Verdict("unknown", error.message)
    if held is None:
        return Verdict("unaffected", "no row has that id, as measured")
    return Verdict("affected", "it holds the row" + f", renamed to {held}" * (held != row))
