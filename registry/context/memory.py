"""What the records say of a subject's bytes under any name, and of the rows that it may carry from other bytes.

No config can erase any of it. Only `corrected` retracts a fact, for its subject and all below it.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

from registry.context.byte_graph import ByteGraph, Bytes
from registry.context.command import Context
from registry.context.withdrawals import Withdrawals
from registry.ledger.hash_index import StoredStamp
from registry.ledger.scans import acceptance_of
from registry.model.entity import Ref
from registry.model.records.events import Release
from registry.model.records.provenance import CopiedRows, Origin
from registry.model.records.remembered import (
    RememberedHit,
    RememberedOrigin,
    RememberedTraining,
    names_fact,
)
from registry.model.records.scans import Scan, answers
from registry.model.subject import Subject

Fact = TypeVar("Fact", RememberedOrigin, RememberedHit, RememberedTraining)


class Memory:
    def __init__(self, context: Context) -> None:
        self.context, self.graph = context, ByteGraph(context)
        self.withdrawals = Withdrawals(context, self.graph)
        self.all_origins, self.all_hits = cache(self._origins), cache(self._hits)
        self.all_unnamed_training = cache(self._unnamed_training)

    def origins(self, ref: Ref) -> list[RememberedOrigin]:
        return self._unretracted(ref, self.all_origins)

    def retracted_origins(self, ref: Ref) -> set[Origin]:
        return {one.origin for one in {*self.all_origins(ref)} - {*self.origins(ref)}}

    def hits(self, ref: Ref) -> list[RememberedHit]:
        return self._unretracted(ref, self.all_hits)

    def unnamed_training(self, ref: Ref) -> list[RememberedTraining]:
        """The corpora and runs that a run's weights were stamped on, and that its config no longer leads to."""
        return self._unretracted(ref, self.all_unnamed_training)

    def _unnamed_training(self, ref: Ref) -> list[RememberedTraining]:
        """A corpus's child does not stand for it, since that may lack the very rows that matter."""
        bare = self.context.resolver.bare
        runs = [one for one in (ref, *self.context.graph.ancestors(ref)) if one.kind == "run"]
        named = {bare(link).sha256 for one in runs for link in bare(one).links}
        weights = (held for one in runs for held in self.graph.of(one).held)
        found = {
            link.sha256: RememberedTraining(Ref.parse(name), link.sha256, stamp.ref)
            for held in weights
            for stamp in held.stamps
            for name, link in stamp.manifest.links.items()
            if link.sha256 and link.sha256 not in named and Ref.parse(name).kind != "source"
        }
        return list(found.values())

    def corrections(self, ref: Ref) -> Iterator[tuple[Ref, str]]:
        """Each key under `corrected` in the subject and its ancestors, with where it is written."""
        for one in (ref, *self.context.graph.ancestors(ref)):
            yield from ((one, key) for key in getattr(self.context.catalog.entity(one).config, "corrected", ()))

    def _unretracted(self, ref: Ref, recall: Callable[[Ref], list[Fact]]) -> list[Fact]:
        """A correction retracts what reached the version that made it, and no other record of that name."""
        facts = recall(ref)
        corrections = self.corrections(ref) if facts else ()
        retracted = {one.said for author, key in corrections for one in recall(author) if names_fact(key, one)}
        return [one for one in facts if one.said not in retracted]

    def _origins(self, ref: Ref) -> list[RememberedOrigin]:
        start = self.graph.of(ref)
        carriers = dict.fromkeys(origin.carrier for one in start.upstream(also=_replaced) for origin in one.origins)
        found = {}
        for carrier in carriers:
            certain = dict.fromkeys(start.upstream(carrier))
            for one in certain | dict.fromkeys(start.upstream(carrier, also=partial(_replaced, source=carrier))):
                for origin, name in one.origins.items():
                    if origin.carrier == carrier and origin not in found:
                        found[origin] = RememberedOrigin(origin, name, start.holds(one), replaced=one not in certain)
        for copy in start.copies:
            names = {one.name for one in copy.origins}
            since = [one for other in self.graph.copied_from([copy]) for one in other.origins if one.name in names]
            for origin in dict.fromkeys([*copy.origins, *since]):
                if origin not in found or found[origin].replaced:
                    found[origin] = RememberedOrigin(origin, Ref("corpus", copy.corpus), False, copy.rows)
        # Otherwise the lineage itself tells what relatives have from where.
        upstream = {*start.upstream()} if start.twins or start.restated else set()
        unrelated = (one for one in start.twins if upstream.isdisjoint(one.upstream()))
        for twin in (*unrelated, *(one for one in start.restated if one not in upstream)):
            rows = max((one.manifest.size.rows or 0 for one in twin.stamps), default=0)
            corrected = [key for one in twin.described for _, key in self.corrections(one.ref)]
            for fact in (RememberedOrigin(one, name, False, rows or 1) for one, name in twin.origins.items()):
                if fact.origin not in found and not any(names_fact(key, fact) for key in corrected):
                    found[fact.origin] = fact
        return list(found.values())

    def _hits(self, ref: Ref) -> list[RememberedHit]:
        """A hit goes on down until a scan that could have found it again has read all the rows."""
        index = self.graph.index
        if not index.with_hits:
            return []
        start, found = self.graph.of(ref), []
        holders = (one for one in start.upstream(also=_unnamed_parents) if one.sha256 in index.with_hits)
        for holder in dict.fromkeys(holders):
            for name, hit in self._latest_hits(holder.sha256):

                def answered(here: Bytes, holder: Bytes = holder, hit: Scan = hit) -> bool:
                    scans = () if here is holder else index.scans_on(here.sha256)
                    return any(answers(scan, hit, here.holds(holder)) for _, scan in scans)

                way = list(start.upstream(stop=answered, also=_unnamed_parents))
                if holder in way:
                    names = dict.fromkeys(one for one, _ in index.scans_on(holder.sha256))
                    accepted = next(filter(None, (acceptance_of(self.context.ledger, one, hit) for one in names)), None)
                    found.append(RememberedHit(hit, name, start.holds(holder), accepted, _to_scan(way, holder)))
        return found

    def standing_hits(self) -> Iterator[tuple[Ref, Scan]]:
        """Of any bytes in the workspace."""
        return (hit for sha256 in sorted(self.graph.index.with_hits) for hit in self._latest_hits(sha256))

    def _latest_hits(self, sha256: str | None) -> Iterator[tuple[Ref, Scan]]:
        """The scans with hits on these very bytes, apart from those that a later one stands for."""
        scans = self.graph.index.scans_on(sha256)
        scans.sort(key=lambda one: (one[1].basis.method, one[1].time, one[1].sequence, one[1].counts.blocking))
        for at, (name, scan) in enumerate(scans):
            if scan.has_hits and not any(answers(later, scan, True) for _, later in scans[at + 1 :]):
                yield name, scan

    def nearest_releases(self, ref: Ref) -> list[Release]:
        """The subject's own latest release, or else those of the nearest bytes that it holds, copies or comes from."""
        found, queue = list[Release](), [self.graph.of(ref)]
        for here in queue:
            latest = {one.ref: one.release for one in sorted(here.stamps, key=_revision) if one.release}
            if ref in latest:
                return [latest[ref]]
            found += latest.values()
            above = () if latest else [*here.parents, *here.copied, *here.held]
            queue += [one for one in dict.fromkeys(above) if one not in queue]
        return found

    def had_its_rows(self, corpus: Subject) -> list[Subject]:
        if not (corpus.manifest and corpus.manifest.has_rows):
            return []
        ancestors = map(self.context.resolver.bare, self.context.graph.ancestors(corpus.ref))
        return [*ancestors, *self.still_described(self.graph.of(corpus.ref).copies)]

    def still_described(self, copies: Iterable[CopiedRows]) -> list[Subject]:
        """The versions that rows were copied from, where a config still describes those bytes."""
        return [subject for one in self.graph.copied_from(copies) for subject in one.described[:1] if subject.manifest]


def _revision(stamp: StoredStamp) -> int:
    return stamp.release.revision if stamp.release else 0


def _replaced(here: Bytes, source: str | None = None) -> list[Bytes]:
    """None of them counts for a source that the rows show to be gone."""
    return [] if source and any(here.lacks(one, source) for one in here.replaced) else here.replaced


def _unnamed_parents(here: Bytes) -> list[Bytes]:
    """Where a hit may have come from, though no config says so. A scan settles the doubt."""
    return [*here.replaced, *here.copied]


def _to_scan(way: list[Bytes], holder: Bytes) -> Ref | None:
    """The nearest version on the way whose rows a scan can read, and so clear."""
    for one in way:
        readable = any(stamp.manifest.census and stamp.manifest.size.rows for stamp in one.stamps)
        readable &= not any(scan.coverage.is_mostly_textless for _, scan in one.graph.index.scans_on(one.sha256))
        if readable and one is not holder and not one.holds(holder) and holder in one.upstream(also=_unnamed_parents):
            return one.ref
    return None


def memory_of(context: Context) -> Memory:
    """One for each view of the workspace."""
    if context.memory is None:
        context.memory = Memory(context)
    return context.memory
