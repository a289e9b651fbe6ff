"""Which corpora, runs and releases hold a source or some content: affected, not affected, or unknown."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Literal

from attrs import evolve, frozen

from registry.context import lost_addresses
from registry.context.command import Context
from registry.context.memory import memory_of
from registry.context.survey import readable
from registry.ledger import takedowns
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.model.lineage.graph import reachable
from registry.model.lineage.source_values import can_tell, rows_from
from registry.model.records.measures import UNSOURCED
from registry.model.records.remembered import whereabouts
from registry.model.subject import Subject
from registry.model.wanted import SoughtRows
from registry.model.words import count, some

if TYPE_CHECKING:
    from registry.context.sought import Sought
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
    notes: tuple[str, ...] = ()


def impact(context: Context, source: str | None, wanted: SoughtRows) -> Impact:
    if wanted.given + (source is not None) != 1:
        hint = "As in `impact source=NAME`, or with one of --row, --ids, --text and --domain."
        raise RegistryError("name either a source or some rows", hint=hint)
    if source is None:
        from registry.context.sought import sought

        subjects, problems = readable(context)
        found = sought(context, wanted, subjects.values(), takedowns.salt(context.ledger) or "")
        return impact_of(context, wanted, found, subjects, problems)
    context, target = context.at(source, ("source",))
    return impact_of_source(context, target, *readable(context))


def impact_of_source(context: Context, target: Ref, subjects: dict[Ref, Subject], problems: dict[Ref, str]) -> Impact:
    source, own = context.catalog.entity(target).config, {target: Verdict("affected", "it is the source")}

    def reach(doubted: Collection[Ref]) -> Impact:
        holds = partial(_holds_source_or_copies, context, target.name, source, doubted)
        return _reach(context, str(target), holds, dict(own), subjects, problems)

    found = reach(())
    doubted = _with_the_same_texts([Ref("corpus", name) for name in found.corpora], subjects)
    return reach(doubted) if doubted else found


def _with_the_same_texts(affected: Collection[Ref], subjects: dict[Ref, Subject]) -> set[Ref]:
    """Other corpora with the bytes or the texts of these, and their descendants. Only the records tell for those."""

    def identities(corpus: Subject) -> set[str]:
        provenance = corpus.manifest.provenance if corpus.manifest else None
        texts = provenance.sample.checksum if provenance and provenance.sample else None
        return set(filter(None, [corpus.sha256, texts]))

    known = {one for ref in affected for one in identities(subjects[ref])}
    found = [ref for ref in subjects.keys() - affected if ref.kind == "corpus" and known & identities(subjects[ref])]
    children = defaultdict[Ref, list[Ref]](list)
    for ref, subject in subjects.items() if found else ():
        for link in subject.links:
            children[link].append(ref)
    return set(reachable(found, children.__getitem__))


def impact_of(
    context: Context, wanted: SoughtRows, sought: "Sought", subjects: dict[Ref, Subject], problems: dict[Ref, str]
) -> Impact:
    holds = _holds_content_or_had_address(context, wanted, sought)
    unread = [f"No row was read for {count(len(sought.missing), 'id')}: {some(sought.missing)}."]
    notes = (*sought.notes, *(unread if sought.missing else ()))
    return evolve(_reach(context, sought.query, holds, {}, subjects, problems), notes=notes)


def _reach(
    context: Context,
    query: str,
    holds: Callable[[Subject], Verdict],
    verdicts: dict[Ref, Verdict],
    subjects: dict[Ref, Subject],
    problems: dict[Ref, str],
) -> Impact:
    """Adds a verdict for every subject to those that are given."""
    apart = Verdict("unaffected", "nothing that it rests on is affected")
    for ref, subject in subjects.items():
        if ref not in verdicts:
            own = holds(subject) if ref.kind == "corpus" else apart
            verdicts[ref] = min([own, *_inherited(context, subject, verdicts)], key=lambda one: GRAVITY(one.answer))
    for ref in (ref for ref in subjects if ref.kind == "run" and verdicts[ref].answer != "affected"):
        for fact in memory_of(context).unnamed_training(ref):
            if fact.about in verdicts and verdicts[fact.about].answer == "affected":
                verdicts[ref] = Verdict("affected", f"it has weights of which the record says: {fact}")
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


def _holds_source_or_copies(
    context: Context, name: str, source: Source, doubted: Collection[Ref], corpus: Subject
) -> Verdict:
    verdict = _holds_source(name, source, corpus)
    provenance = corpus.manifest.provenance if corpus.manifest else None
    if verdict.answer != "affected" and (corpus.ref in doubted or (provenance and provenance.copies)):
        for one in (one for one in memory_of(context).origins(corpus.ref) if one.origin.name == name):
            if one.copied:
                rows = count(one.copied, "row")
                return Verdict("affected", f"it holds {rows} with the text of {one.subject.name}, which has the source")
            if corpus.ref in doubted and verdict.answer == "unaffected" and one.subject != corpus.ref:
                return Verdict("affected", f"{one}{whereabouts(one, corpus.ref)}")
    return verdict


def _holds_source(name: str, source: Source, corpus: Subject) -> Verdict:
    holding = corpus.sources.get(name)
    census = corpus.source_census
    if census and (rows := rows_from(name, source, census.sources)):
        return Verdict("affected", f"it supplies {count(rows, 'row')}, as measured")
    if census and not can_tell(census, name, source):
        return Verdict("unknown", "its stamp grouped the rows by other sources, as they name too many to record")
    if holding and holding.state == "unproven":
        return Verdict("unknown", f"{holding.via} had it, and no rows have shown that it is gone")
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


def _holds_content(context: Context, wanted: SoughtRows, sought: "Sought", corpus: Subject) -> Verdict:
    from registry.analysis.bans.search import BannedRows
    from registry.context.row_pool import rows_of
    from registry.rows.sweep import result

    if corpus.ref in sought.holders:
        return Verdict("affected", "it holds the row" if wanted.row else "it holds rows with those ids")
    try:
        files = rows_of(context, corpus)
        rows = sorted(set(result(files, BannedRows((sought.ban,), corpus.layout))["row"].tolist()))
        if rows and wanted.row:
            return Verdict("affected", f"it holds the row, {_renamed_to(files, rows[0], wanted.row)}")
        if rows:
            return Verdict("affected", f"it holds {count(len(rows), 'such row')}, the first at {files.place(rows[0])}")
        files.require_rows()
    except RegistryError as error:
        return _as_screened(context, sought, corpus) or Verdict(
            "unknown", f"{error.file or ''} {error.message}".lstrip()
        )
    for text in map(context.resolver.bare, corpus.links) if files.decoding else ():
        if _holds_content(context, wanted, sought, text).answer == "affected":
            return Verdict("unknown", f"it was made of {text.name}, and tokenising may have cut or changed the row")
    if sought.missing:
        return Verdict("unknown", "a row with that id was read nowhere, so its content was not looked for")
    return Verdict("unaffected", f"the content was looked for in {count(files.row_count, 'row')}")


def _holds_content_or_had_address(
    context: Context, wanted: SoughtRows, sought: "Sought"
) -> Callable[[Subject], Verdict]:
    """A row stays a domain's in a later version that has lost its URL."""
    same = [id for id, one in takedowns.ever_made(context.ledger).items() if one.ban == sought.ban]

    @cache
    def by_content(ref: Ref) -> Verdict:
        return _holds_content(context, wanted, sought, context.resolver.bare(ref))

    def by_address(corpus: Subject, earlier: Subject) -> Verdict:
        try:
            rows: int | None = lost_addresses.rows_from(context, earlier, corpus, sought.ban)
        except Unavailable:
            rows = lost_addresses.by_the_records(context, earlier, corpus, same[-1] if same else "")
        if rows is None:
            had = "had" if by_content(earlier.ref).answer == "affected" else "may have had"
            return Verdict("unknown", f"{earlier.name} {had} such rows, and is not here to compare")
        held = Verdict("affected", f"it holds {count(rows, 'row')} whose address in {earlier.name} is on it")
        return held if rows else by_content(corpus.ref)

    def holds(corpus: Subject) -> Verdict:
        own = by_content(corpus.ref)
        versions = memory_of(context).had_its_rows(corpus) if sought.ban.domain and own.answer != "affected" else ()
        found = (
            by_address(corpus, one)
            for one in versions
            if (answer := by_content(one.ref).answer) == "affected"
            or (answer == "unknown" and lost_addresses.may_have_lost_addresses(context, one, corpus))
        )
        recorded = [
            Verdict("affected", f"it was found to hold {count(rows, 'row')} whose address in {ref.name} was on it")
            if rows
            else Verdict("unknown", "it had such rows before it lost their addresses")
            for ref, rows in (lost_addresses.on_record(context, corpus, same) if sought.ban.domain else {}).items()
        ]
        return min([own, *found, *recorded], key=lambda one: GRAVITY(one.answer))

    return holds


def _as_screened(context: Context, sought: "Sought", corpus: Subject) -> Verdict | None:
    """What a takedown of the very same content found while the files were here."""
    found = takedowns.recorded_screening(context.ledger, corpus.ref, corpus.sha256)
    same = [id for id, one in takedowns.ever_made(context.ledger).items() if one.ban == sought.ban]
    if found and (held := found.in_words(same)):
        return Verdict("affected", f"it was found to hold {held}")
    if found and not (found.unread or sought.missing or found.banned.keys().isdisjoint(same)):
        return Verdict("unaffected", f"a takedown looked for the content in {count(found.rows, 'row')}")
    return None


def _renamed_to(files: "FileSet", position: int, asked: object) -> str:
    """An id that is prose may be the very text."""
    import numpy as np

    from registry.rows.index import fetch
    from registry.rows.text import is_prose

    with suppress(Unavailable):
        id = next(fetch(files, np.array([position]))).get(files.layout.id) if files.layout.id else None
        if id is not None and str(id) != str(asked) and not is_prose(id):
            return f"renamed to {id}"
    return f"at {files.place(position)}"
