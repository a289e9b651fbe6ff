"""The withdrawals that bear on a subject: of its bytes under any name, of its ancestors, and of its relatives."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from registry.context.byte_graph import ByteGraph, Bytes
from registry.context.command import Context
from registry.model.canonical import digest, plain
from registry.model.entity import Ref
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.lineage.descent import adds_no_rows
from registry.model.lineage.graph import reachable
from registry.model.records.events import Withdrawal
from registry.model.records.remembered import RememberedWithdrawal
from registry.model.subject import Subject, recorded_change


class Withdrawals:
    def __init__(self, context: Context, graph: ByteGraph) -> None:
        self.context, self.graph = context, graph

    def held_whole(self, ref: Ref) -> list[RememberedWithdrawal]:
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
        return self._recorded_under(names)

    def held_in_part(self, ref: Ref) -> list[RememberedWithdrawal]:
        own = self.graph.of(ref)
        others = [one for one in own.overlapping if one.new_files & own.files]
        others += self.graph.copied_from(own.copies if ref.kind == "corpus" else ())
        found, release = self._standing_since_release(ref, others), self.context.ledger.release(ref)
        # One from before its release may have lain on another branch. Version 0.1.0 did not look for any.
        if release and release.sequence:
            earlier = self._recorded_under([name for one in others for name in one.released_as])
            read = [one for one in release.findings if one.status == "review"]
            found += [one for one in earlier if one.stands and one not in found and not self._was_read(one, read)]
        return found

    def of_relatives(self, ref: Ref) -> list[RememberedWithdrawal]:
        ledger = self.context.ledger
        refs = (one for one in ledger.event_paths if one.kind == ref.kind == "corpus" and ledger.paths(one, Withdrawal))
        stamps = (stamp for one in refs for stamp in self.graph.index.stamps_of(one) if stamp.release)
        withdrawn = dict.fromkeys(self.graph.at(one.ref, one.manifest.sha256) for one in stamps)
        found, grew = [], bool(withdrawn) and self._gained_rows_since_a_release(ref)
        for other in withdrawn:
            last = max((one.time for name in other.released_as for one in ledger.events(name, Withdrawal)), default="")
            if self._unreleased_supplies(self.graph.of(ref), since=None if grew else last) & self._unreleased_supplies(
                other
            ):
                found.append(other)
        return self._standing_since_release(ref, found)

    def _gained_rows_since_a_release(self, ref: Ref) -> bool:
        """The nearest releases above it never saw such rows."""
        bare = self.context.resolver.bare
        line = reachable([ref], lambda one: [above for above in bare(one).links if bare(above).status != "released"])
        return any(one.links and not adds_no_rows(one, map(bare, one.links)) for one in map(bare, line))

    def _unreleased_supplies(self, start: Bytes, since: str | None = "") -> set[tuple[Bytes, str]]:
        """Each source with the versions through which it came.

        The way up ends at a release that stands, which answers for them, if it was made after `since`. With None,
        no release does.
        """

        def is_released(here: Bytes) -> bool:
            releases = filter(None, map(self.context.ledger.release, here.released_as))
            return here is not start and since is not None and any(one.time > since for one in releases)

        sources = {origin.carrier for one in start.upstream(stop=is_released) for origin in one.origins}
        return {
            (one, source)
            for source in sources
            for one in start.upstream(source, is_released)
            if any(origin.carrier == source for origin in one.origins)
        }

    def _standing_since_release(self, ref: Ref, others: list[Bytes]) -> list[RememberedWithdrawal]:
        names, release = [name for one in others for name in one.released_as], self.context.ledger.release(ref)
        return [one for one in self._recorded_under(names, release.time if release else "") if one.stands]

    def _recorded_under(self, names: list[Ref], after: str = "") -> list[RememberedWithdrawal]:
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

    def unsettled(self, ref: Ref, below: tuple[Ref, ...] = ()) -> RememberedWithdrawal | None:
        """A withdrawal of these bytes, or of an ancestor whose every row they keep, with no release of them since.

        Their ancestors under any name count. `below` are the versions from which the search came.
        """
        ledger, bare = self.context.ledger, self.context.resolver.bare
        if not any(ledger.paths(one, Withdrawal) for one in ledger.event_paths):
            return None
        releases = list(filter(None, map(ledger.release, self.graph.of(ref).released_as)))
        settled = {id for release in releases for id in release.content.get("withdrawn_elsewhere", ())}
        read = [one for release in releases for one in release.findings if one.status == "review"]
        for one in self.held_whole(ref):
            if one.stands and (one.subject == ref or one.id not in settled):
                return one
        names = {one.ref: one for one in (bare(ref), *self.graph.of(ref).described) if ref.kind == "corpus"}
        for child in names.values():
            for parent in (one for one in child.links if one not in below and one != ref):
                above = self.unsettled(parent, (*below, ref))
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
                    yield from self._recorded_under([above])[:1]

    def settled_above(self, ref: Ref) -> set[Ref]:
        """The withdrawn ancestors that a release has signed off, on every way by which their rows could come here."""
        ledger, bare = self.context.ledger, self.context.resolver.bare
        withdrawn = [one for one in self.context.graph.ancestors(ref) if ledger.status(one) == "withdrawn"]

        @cache
        def descends(here: Ref, ancestor: Ref) -> bool:
            return here == ancestor or any(descends(one, ancestor) for one in bare(here).links)

        @cache
        def is_settled(here: Ref, ancestor: Ref) -> bool:
            if here == ancestor or not descends(here, ancestor):
                return False
            release = ledger.release(here) if here != ref else None
            read = [one for one in release.findings if one.status == "review"] if release else []
            if self._was_read(self._recorded_under([ancestor])[0], read):
                return True
            subject = bare(here)
            # A run's other corpora answer for themselves, while a further parent adds rows.
            links = [one for one in subject.links if here.kind == "corpus" or descends(one, ancestor)]
            return adds_no_rows(subject, map(bare, subject.links)) and all(is_settled(one, ancestor) for one in links)

        # From the top down, so that a long line does not recurse deeply.
        order = self.context.graph.order(ref) if withdrawn else []
        return {one for one in withdrawn if [is_settled(here, one) for here in (*order, ref)][-1]}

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
        return self._has_every_text(
            child, parent, by_sample=not (child.build or recorded_change(child.manifest, parent))
        )

    def _has_every_text(self, corpus: Subject, earlier: Subject, by_sample: bool = False) -> bool:
        """Of the earlier version's training rows. Without them it is false, unless judged `by_sample` in its stamp."""
        from registry.analysis.same_text import found_as_one_text, found_by_text
        from registry.analysis.split_overlap import training_rows

        with suppress(Unavailable):
            theirs, ours = map(self.context.files.rows_as_stamped, (earlier, corpus))
            found = found_by_text(theirs, ours) | found_as_one_text(theirs, ours)
            return bool(len(found) and found[training_rows(theirs)].all())
        if by_sample and corpus.manifest and corpus.manifest.census:
            from registry.context.shared_texts import SharedTexts

            texts = SharedTexts(self.context, self.context.files.rows_as_stamped(corpus), corpus.manifest.census.fields)
            return bool((compared := texts.by_sample(earlier)) and compared.whole)
        return False
