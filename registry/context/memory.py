"""What the records say of a subject's bytes under any name, and of the rows that it may carry from other bytes.

No config can erase any of it. Only `corrected` retracts a fact, for its subject and all below it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar

from registry.context.byte_graph import ByteGraph, Bytes
from registry.context.command import Context
from registry.ledger.hash_index import StoredStamp
from registry.ledger.scans import acceptance_of
from registry.model.canonical import digest, plain
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.descent import adds_no_rows
from registry.model.records.events import Release, Withdrawal
from registry.model.records.provenance import CopiedRows, Origin
from registry.model.records.remembered import (
    RememberedHit,
    RememberedOrigin,
    RememberedTraining,
    RememberedWithdrawal,
    names_fact,
)
from registry.model.records.scans import Scan, answers
from registry.model.subject import Subject, recorded_change

Fact = TypeVar("Fact", RememberedOrigin, RememberedHit, RememberedTraining)


class Memory:
    def __init__(self, context: Context) -> None:
        self.context, self.graph = context, ByteGraph(context)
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
        # The lineage itself tells what relatives have from where.
        for twin in (one for one in start.twins if {*start.upstream()}.isdisjoint(one.upstream())):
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

    def withdrawals(self, ref: Ref) -> list[RememberedWithdrawal]:
        """Of the subject, and of any other whose training files or texts it holds in full."""
        ledger = self.context.ledger
        if not any(ledger.paths(one, Withdrawal) for one in ledger.event_paths):
            return []
        start = self.graph.of(ref)
        names = [name for one in start.held_for_training for name in one.released_as]
        names += self._released_small_weights(start)
        if ref.kind == "corpus":
            names += [name for twin in start.twins for name in twin.released_as]
            for copy in (one for one in start.copies if one.withdrawn):
                name = Ref("corpus", copy.corpus)
                names += self.graph.at(name, copy.whole_sha256).released_as if copy.whole_sha256 else [name]
        return self._withdrawals_of(names)

    def withdrawn_in_part(self, ref: Ref) -> list[RememberedWithdrawal]:
        own = self.graph.of(ref)
        others = [one for one in own.overlapping if one.new_files & own.files]
        return self._standing_since_release(
            ref, others + self.graph.copied_from(own.copies if ref.kind == "corpus" else ())
        )

    def withdrawn_relatives(self, ref: Ref) -> list[RememberedWithdrawal]:
        ledger = self.context.ledger
        refs = (one for one in ledger.event_paths if one.kind == ref.kind == "corpus" and ledger.paths(one, Withdrawal))
        stamps = (stamp for one in refs for stamp in self.graph.index.stamps_of(one) if stamp.release)
        withdrawn = dict.fromkeys(self.graph.at(one.ref, one.manifest.sha256) for one in stamps)
        found = []
        for other in withdrawn:
            last = max((one.time for name in other.released_as for one in ledger.events(name, Withdrawal)), default="")
            if self._unreleased_supplies(self.graph.of(ref), since=last) & self._unreleased_supplies(other):
                found.append(other)
        return self._standing_since_release(ref, found)

    def _unreleased_supplies(self, start: Bytes, since: str = "") -> set[tuple[Bytes, str]]:
        """Each source with the versions through which it came.

        The way up ends at a release that stands, which answers for them, if it was made after `since`.
        """

        def is_released(here: Bytes) -> bool:
            releases = filter(None, map(self.context.ledger.release, here.released_as))
            return here is not start and any(one.time > since for one in releases)

        sources = {origin.carrier for one in start.upstream(stop=is_released) for origin in one.origins}
        return {
            (one, source)
            for source in sources
            for one in start.upstream(source, is_released)
            if any(origin.carrier == source for origin in one.origins)
        }

    def _standing_since_release(self, ref: Ref, others: list[Bytes]) -> list[RememberedWithdrawal]:
        names, release = [name for one in others for name in one.released_as], self.context.ledger.release(ref)
        return [one for one in self._withdrawals_of(names, release.time if release else "") if one.stands]

    def had_its_rows(self, corpus: Subject) -> list[Subject]:
        if not (corpus.manifest and corpus.manifest.census):
            return []
        ancestors = map(self.context.resolver.bare, self.context.graph.ancestors(corpus.ref))
        return [*ancestors, *self.still_described(self.graph.of(corpus.ref).copies)]

    def still_described(self, copies: Iterable[CopiedRows]) -> list[Subject]:
        """The versions that rows were copied from, where a config still describes those bytes."""
        return [subject for one in self.graph.copied_from(copies) for subject in one.described[:1] if subject.manifest]

    def _withdrawals_of(self, names: list[Ref], after: str = "") -> list[RememberedWithdrawal]:
        ledger = self.context.ledger
        return [
            RememberedWithdrawal(name, digest(plain(one)), one.reason, ledger.status(name) == "withdrawn")
            for name in dict.fromkeys(names)
            for one in ledger.events(name, Withdrawal)
            if one.time >= after
        ]

    def _released_small_weights(self, start: Bytes) -> list[Ref]:
        """Weights that are too small to tell a lineage go by their name, but a withdrawal is of their bytes."""
        if start.files or not (start.sha256 and any(one.manifest.size.bytes for one in start.stamps)):
            return []
        index = self.graph.index
        stamps = (stamp for name in index.mentioning(start.sha256) for stamp in index.stamps_of(name))
        return [one.ref for one in stamps if one.release and one.manifest.sha256 == start.sha256]

    def unsettled_withdrawal(self, ref: Ref, below: tuple[Ref, ...] = ()) -> RememberedWithdrawal | None:
        """A withdrawal of these bytes, or of an ancestor whose every row they keep, with no release of them since.

        Their ancestors under any name count. `below` are the versions from which the search came.
        """
        ledger, bare = self.context.ledger, self.context.resolver.bare
        if not any(ledger.paths(one, Withdrawal) for one in ledger.event_paths):
            return None
        releases = list(filter(None, map(ledger.release, self.graph.of(ref).released_as)))
        settled = {id for release in releases for id in release.content.get("withdrawn_elsewhere", ())}
        read = [one for release in releases for one in release.findings if one.status == "review"]
        for one in self.withdrawals(ref):
            if one.stands and (one.subject == ref or one.id not in settled):
                return one
        names = {one.ref: one for one in (bare(ref), *self.graph.of(ref).described) if ref.kind == "corpus"}
        for child in names.values():
            for parent in (one for one in child.links if one not in below and one != ref):
                above = self.unsettled_withdrawal(parent, (*below, ref))
                if above and not self._was_read(above, read) and self._keeps_every_row(child, bare(parent)):
                    return above
        return next((one for one in self._put_together_again(ref) if not self._was_read(one, read)), None)

    def _put_together_again(self, ref: Ref) -> Iterator[RememberedWithdrawal]:
        """Of ancestors all of whose training rows a corpus has, though none of its parents has."""
        subject = self.context.resolver.bare(ref)
        parents = list(map(self.context.resolver.bare, subject.links))
        for above in self.context.graph.ancestors(ref) if ref.kind == "corpus" else ():
            if above not in subject.links and self.context.ledger.status(above) == "withdrawn":
                earlier = self.context.resolver.bare(above)
                if self._has_every_text(subject, earlier) and not any(
                    self._has_every_text(one, earlier) for one in parents
                ):
                    yield from self._withdrawals_of([above])[:1]

    def settled_above(self, ref: Ref) -> set[Ref]:
        """The withdrawn ancestors that a release has signed off, on every way by which their rows could come here."""
        ledger, bare = self.context.ledger, self.context.resolver.bare
        withdrawn = [one for one in self.context.graph.ancestors(ref) if ledger.status(one) == "withdrawn"]

        def descends(here: Ref, ancestor: Ref) -> bool:
            return here == ancestor or ancestor in self.context.graph.ancestors(here)

        @cache
        def is_settled(here: Ref, ancestor: Ref) -> bool:
            if here == ancestor or not descends(here, ancestor):
                return False
            release = ledger.release(here) if here != ref else None
            read = [one for one in release.findings if one.status == "review"] if release else []
            if self._was_read(self._withdrawals_of([ancestor])[0], read):
                return True
            subject = bare(here)
            # A run's other corpora answer for themselves, while a further parent adds rows.
            links = [one for one in subject.links if here.kind == "corpus" or descends(one, ancestor)]
            return adds_no_rows(subject, map(bare, subject.links)) and all(is_settled(one, ancestor) for one in links)

        return {one for one in withdrawn if is_settled(ref, one)}

    def _was_read(self, withdrawal: RememberedWithdrawal, read: list[Finding]) -> bool:
        """A finding that is about several withdrawals of a version has a detail for each."""
        ids = [f"{check}:withdrawn:{withdrawal.subject.name}" for check in ("lineage", "takedowns")]
        times = len(self.context.ledger.paths(withdrawal.subject, Withdrawal))
        return any(one.id in ids and max(len(one.details), 1) >= times for one in read)

    def _keeps_every_row(self, child: Subject, parent: Subject) -> bool:
        """Every training row: in any order, format or form of chat, beside other columns, or as tokens."""
        if child.build:
            kept = sum(sum(one.kept.values()) for one in child.build.parents if one.name == parent.name)
            unchanged = all(step.rows_in == step.rows_out for step in child.build.steps)
            unchanged |= kept == parent.size.rows and len(parent.sources) <= 1
        elif change := recorded_change(child.manifest, parent):
            unchanged = not (change.removed or change.edited)
        else:
            unchanged = any(claim.tokenized_from == parent.name for claim in child.corpus.claims)
        if unchanged or set() < self.graph.of(parent.ref).training_files <= self.graph.of(child.ref).files:
            return True
        return self._has_every_text(child, parent)

    def _has_every_text(self, corpus: Subject, earlier: Subject) -> bool:
        """Of the earlier version's training rows. It is false where the rows are not here."""
        from registry.analysis.same_text import found_as_one_text, found_by_text
        from registry.analysis.split_overlap import training_rows

        with suppress(Unavailable):
            theirs, ours = map(self.context.files.rows_as_stamped, (earlier, corpus))
            found = found_by_text(theirs, ours) | found_as_one_text(theirs, ours)
            return bool(len(found) and found[training_rows(theirs)].all())
        return False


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
