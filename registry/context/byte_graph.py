"""The lineage as the records give it: between bytes, whatever their names are and whatever the configs now say."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter

from registry.context.command import Context
from registry.ledger.hash_index import HashIndex, StoredStamp
from registry.model.configs import Source
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.lineage.graph import reachable
from registry.model.lineage.origins import as_source, provenance_of, released_provenance
from registry.model.lineage.source_values import rows_from, rules_out
from registry.model.records.measures import FileMeasure
from registry.model.records.provenance import CopiedRows, Origin, Provenance
from registry.model.records.structs import amended
from registry.model.records.weights import may_be_weights, telling_weights
from registry.model.splits import is_held_out
from registry.model.subject import Subject


def telling_files(kind: str, files: Sequence[FileMeasure]) -> frozenset[str]:
    """The hashes that no two subjects share by chance: of a run's weights, or of files that are not empty.

    A sidecar may well be the stock text of a licence.
    """
    data = telling_weights(files) if kind == "run" else [one for one in files if not one.sidecar]
    return frozenset(one.sha256 for one in data if one.bytes != 0 and one.rows != 0)


def _copies(stamp: StoredStamp) -> tuple[CopiedRows, ...]:
    return stamp.manifest.provenance.copies if stamp.manifest.provenance else ()


class Bytes:
    """One identity, with every stamp of it. `ref` is one of its names."""

    def __init__(self, graph: "ByteGraph", ref: Ref, sha256: str | None, stamps: list[StoredStamp]) -> None:
        self.graph, self.ref, self.sha256, self.stamps = graph, ref, sha256, stamps

    @cached_property
    def names(self) -> list[Ref]:
        return list(dict.fromkeys(one.ref for one in self.stamps)) or [self.ref]

    @property
    def released_as(self) -> list[Ref]:
        return list(dict.fromkeys(one.ref for one in self.stamps if one.release))

    @cached_property
    def files(self) -> frozenset[str]:
        if not self.stamps:
            return frozenset(filter(None, [self.sha256]))
        return frozenset().union(*map(self.graph.files_of, self.stamps))

    @cached_property
    def described(self) -> list[Subject]:
        """The configs that describe these bytes now."""
        found = []
        for ref in dict.fromkeys([*self.names, *self.graph.declared.get(self.sha256, ())]):
            with suppress(RegistryError):
                if ref.name in self.graph.context.catalog.names(ref.kind):
                    found.append(self.graph.context.resolver.bare(ref))
        return [one for one in found if one.sha256 == self.sha256]

    @cached_property
    def origins(self) -> dict[Origin, Ref]:
        """Each with the name that it was first found under."""
        found: dict[Origin, Ref] = {}
        for ref, provenance in self._provenances:
            found = dict.fromkeys(provenance.origins, ref) | found
        return found

    @cached_property
    def _with_its_rows(self) -> list["Bytes"]:
        """Each stamp of rows looks for copies itself. Weights and token shards answer for what they were made from."""
        queue: list[Bytes] = [self]
        for here in queue:
            if not any(stamp.manifest.census for stamp in here.stamps):
                queue += [parent for parent in here.parents if parent not in queue]
        return queue

    @cached_property
    def copies(self) -> list[CopiedRows]:
        return list(
            dict.fromkeys(one for here in self._with_its_rows for stamp in here.stamps for one in _copies(stamp))
        )

    @cached_property
    def twins(self) -> list["Bytes"]:
        """Other bytes with the very same texts. Whichever of the two was stamped later has that on record."""
        found = [self.graph.at(Ref("corpus", one.corpus), one.whole_sha256) for one in self.copies if one.twin]
        for sha256 in filter(None, (here.sha256 for here in self._with_its_rows)):
            for stamp in self.graph.mentioning(sha256):
                if any(one.twin and one.whole_sha256 == sha256 for one in _copies(stamp)):
                    found.append(self.graph.at(stamp.ref, stamp.manifest.sha256))
        return [one for one in dict.fromkeys(found) if one not in self._with_its_rows]

    @cached_property
    def restated(self) -> list["Bytes"]:
        """The relatives that only shuffle or relabel the same rows. What one of them declares is true of them all."""
        found = reachable(self._with_its_rows, attrgetter("_restated_next"))
        return [one for one in found if one not in self._with_its_rows]

    @cached_property
    def _restated_next(self) -> list["Bytes"]:
        """Its parents and children with the same training texts, and with no other fields but an id and a source."""
        if self._content is None:
            return []
        stamps = self.graph.mentioning(self.sha256 or "")
        below = (one for one in stamps if any(link.sha256 == self.sha256 for link in one.manifest.links.values()))
        relatives = [*self.parents, *(self.graph.at(one.ref, one.manifest.sha256) for one in below)]
        return [one for one in relatives if one._content == self._content]

    @cached_property
    def _content(self) -> tuple[str, frozenset[str]] | None:
        for manifest in (one.manifest for one in self.stamps):
            if manifest.census and manifest.provenance and (sample := manifest.provenance.sample):
                labels = {manifest.layout.id, *manifest.layout.source}
                return sample.checksum, frozenset(manifest.census.fields) - labels
        return None

    @cached_property
    def ended(self) -> frozenset[str]:
        return frozenset(name for _, provenance in self._provenances for name in provenance.ended)

    @cached_property
    def _provenances(self) -> list[tuple[Ref, Provenance]]:
        context = self.graph.context
        found = [(one.ref, self._recorded(one)) for one in self.stamps]
        return found + [(one.ref, provenance_of(context.resolver, one, context.licenses)) for one in self.described]

    def _recorded(self, stamp: StoredStamp) -> Provenance:
        """A stamp with no provenance still holds the values by which its rows name their sources."""
        manifest, context = stamp.manifest, self.graph.context
        if stamp.release:
            return released_provenance(stamp.release.content, manifest)
        if manifest.provenance or not manifest.census or not manifest.layout.source:
            return manifest.provenance or Provenance()
        if any(one.ref == stamp.ref and one.manifest == manifest for one in self.described if one.sources):
            return Provenance()
        origins = [
            amended(Origin.of(name, "source", source, context.licenses), named_in=manifest.layout.source)
            for name, source in self.graph.sources.items()
            if rows_from(name, source, manifest.census.sources)
        ]
        return Provenance(tuple(origins))

    @cached_property
    def parents(self) -> list["Bytes"]:
        """All that any stamp or config says that these bytes were made from."""
        bare = self.graph.context.resolver.bare
        links = [(Ref.parse(name), link.sha256) for one in self.stamps for name, link in one.manifest.links.items()]
        links = [link for link in links if link[1]]
        links += [(ref, bare(ref).sha256) for one in self.described for ref in one.links]
        return list(dict.fromkeys(self.graph.at(ref, sha256) for ref, sha256 in links if ref.kind != "source"))

    @cached_property
    def replaced(self) -> list["Bytes"]:
        """Other bytes that a corpus had under one of these names. Files that were edited in place may keep their rows.

        A build knows where each of its rows came from, so it keeps nothing of what it replaced under its own name.
        """
        built = {stamp.ref for stamp in self.stamps if stamp.manifest.build}
        found = (
            self.graph.at(ref, sha256)
            for ref in dict.fromkeys(stamp.ref for stamp in self.stamps if stamp.ref.kind == "corpus")
            if ref not in built
            for sha256 in self.graph.index.replaced_under(ref)
        )
        return [one for one in dict.fromkeys(found) if one is not self]

    @cached_property
    def copied(self) -> list["Bytes"]:
        """Its twins, and versions with a hit or a disclosure on record, of whose rows a stamp found some here."""
        return [
            *self.twins,
            *(self.graph.at(Ref("corpus", one.corpus), one.sha256) for one in self.copies if one.sha256),
        ]

    @cached_property
    def _own_files(self) -> frozenset[str]:
        """Those that it did not take from a parent, whose records speak for the others."""
        return self.files.difference(*(parent.files for parent in self.parents if parent is not self))

    @cached_property
    def new_files(self) -> frozenset[str]:
        """Those that no stamp had recorded before its own."""
        new: set[str] = set()
        for stamp in self.stamps:
            files, provenance = self.graph.context.ledger.files(stamp.manifest), stamp.manifest.provenance
            if stamp.release is None or all(one.release for one in self.stamps):
                known = {one.sha256 for a, b in (provenance.known if provenance else ()) for one in files[a:b]}
                new |= self._own_files - known
        return frozenset(new)

    @cached_property
    def overlapping(self) -> list["Bytes"]:
        """Other identities whose records bear on these files: it holds all of theirs, or one that was new with them.

        Runs that share only some files share frozen layers, so those do not count.
        """
        found: dict[Bytes, None] = {}
        for file in sorted(self.files):
            for other in self.graph.speaking_for(file):
                in_part = other.ref.kind != "run" and file in self._own_files and other.new_files
                if other not in found and (in_part or self.holds(other)):
                    found[other] = None
        return [other for other in found | dict.fromkeys(self._sharing_a_checkpoint) if other is not self]

    @cached_property
    def _sharing_a_checkpoint(self) -> list["Bytes"]:
        """The runs whose weights are among its files, and those that have its weights, unless they start from it."""
        if self.ref.kind != "run" or not self.files:
            return []
        stamps = (
            one for file in sorted(self._all_files) for one in self.graph.mentioning(file) if one.ref.kind == "run"
        )
        others = dict.fromkeys(self.graph.at(one.ref, one.manifest.sha256) for one in stamps)
        return [
            other
            for other in others
            if frozenset() < other.files <= self._all_files
            or (self.files <= other._all_files and self not in reachable([other], attrgetter("parents")))
        ]

    @cached_property
    def _all_files(self) -> frozenset[str]:
        """A run's `files` are only its topmost weights. These are those of every checkpoint."""
        files = (file for one in self.stamps for file in self.graph.context.ledger.files(one.manifest))
        return frozenset(file.sha256 for file in files if may_be_weights(file))

    @property
    def held(self) -> list["Bytes"]:
        """These bytes, and the others all of whose files they have."""
        return [self, *filter(self.holds, self.overlapping)]

    @property
    def held_for_training(self) -> list["Bytes"]:
        """As `held`, though the others' held-out files and sidecars may be missing."""
        return [
            *self.held,
            *(one for one in self.overlapping if one.training_files and one.training_files <= self.files),
        ]

    @cached_property
    def training_files(self) -> frozenset[str]:
        return self.files.intersection(
            file.sha256
            for stamp in self.stamps
            for file in self.graph.context.ledger.files(stamp.manifest)
            if not (file.sidecar or is_held_out(file.split, stamp.manifest.layout))
        )

    def holds(self, other: "Bytes") -> bool:
        return other is self or (bool(other.files) and other.files <= self.files) or other in self._sharing_a_checkpoint

    def lacks(self, other: "Bytes", source: str) -> bool:
        """Whether the rows show that a source of `other` is in none of the files that the two share."""
        if self.holds(other):
            return False
        named = [one for one in other.origins if one.name == source and one.named_in]
        return source in self.ended or any(
            stamp.manifest.layout.source == one.named_in and rules_out(stamp.manifest.census, source, as_source(one))
            for one in named
            for stamp in self.stamps
        )

    def upstream(
        self,
        source: str | None = None,
        stop: Callable[["Bytes"], bool] = lambda _: False,
        also: Callable[["Bytes"], Iterable["Bytes"]] = lambda _: (),
    ) -> Iterator["Bytes"]:
        """These bytes, and all whose rows they may hold, nearest first. The way ends where `source` is shown to be
        gone, and before any bytes at which to `stop`. `also` gives further bytes that count as parents.

        Two identities that share a file with a third need share nothing, so no such step follows another.
        """
        queue = [(self, True)]
        seen = set(queue)
        for here, sideways in queue:
            if stop(here):
                continue
            yield here
            steps = [(parent, True) for parent in here.parents if source not in here.ended]
            steps += [(one, True) for one in also(here)]
            if sideways:
                steps += [(one, False) for one in here.overlapping if not (source and here.lacks(one, source))]
            for step in steps:
                if step not in seen and (step[0], True) not in seen:
                    seen.add(step)
                    queue.append(step)


class ByteGraph:
    """Only what a question reaches is decoded."""

    def __init__(self, context: Context) -> None:
        self.context, self.index = context, HashIndex(context.ledger)
        self._found: dict[tuple[Ref | None, str | None], Bytes] = {}
        self.at, self.speaking_for = cache(self._at), cache(self._speaking_for)
        self._files: dict[int, frozenset[str]] = {}

    def of(self, ref: Ref) -> Bytes:
        return self.at(ref, self.context.resolver.bare(ref).sha256)

    def _at(self, ref: Ref, sha256: str | None) -> Bytes:
        """Bytes that tell nothing, as an empty file does, go by their name."""
        stamps = [one for one in self.index.stamps_of(ref) if one.manifest.sha256 == sha256]
        if sha256 is None or not all(map(self.files_of, stamps)):
            return self._found.setdefault((ref, sha256), Bytes(self, ref, sha256, stamps))
        if (None, sha256) not in self._found:
            stamps = [one for one in self.mentioning(sha256) if one.manifest.sha256 == sha256 and self.files_of(one)]
            self._found[None, sha256] = Bytes(self, ref, sha256, stamps)
        found = self._found[None, sha256]
        if ref not in found.names:  # It is only declared to be these bytes.
            found.names.append(ref)
        return found

    def copied_from(self, copies: Iterable[CopiedRows]) -> list[Bytes]:
        """The bytes that had some of a corpus's rows before it, though they are outside its lineage."""
        return [self.at(Ref("corpus", one.corpus), one.part_sha256) for one in copies if one.part_sha256]

    def mentioning(self, sha256: str) -> Iterator[StoredStamp]:
        return (stamp for ref in self.index.mentioning(sha256) for stamp in self.index.stamps_of(ref))

    def files_of(self, stamp: StoredStamp) -> frozenset[str]:
        if id(stamp) not in self._files:
            self._files[id(stamp)] = telling_files(stamp.ref.kind, self.context.ledger.files(stamp.manifest))
        return self._files[id(stamp)]

    def _speaking_for(self, file: str) -> list[Bytes]:
        """The identities with which this file was new, and those that have it and no new file at all."""
        stamps = (one for one in self.mentioning(file) if file in self.files_of(one))
        holders = dict.fromkeys(self.at(one.ref, one.manifest.sha256) for one in stamps)
        found = [one for one in holders if file in one.new_files or not one.new_files]
        # A scan outlives a stamp that was replaced without a trace.
        scanned = self.index.scans_on(file) if file in self.index.with_hits else []
        return [*found, *(self.at(ref, file) for ref, _ in scanned[:1])]

    @cached_property
    def declared(self) -> dict[str | None, list[Ref]]:
        """By the sha256 that their config or their list of files gives, the corpora that have no stamp."""
        found: dict[str | None, list[Ref]] = {}
        stamped = set(self.context.ledger.stamped("corpus"))
        for ref in (one for one in self.context.catalog.refs("corpus") if one not in stamped):
            with suppress(RegistryError):
                if sha256 := self.context.resolver.bare(ref).sha256:
                    found.setdefault(sha256, []).append(ref)
        return found

    @cached_property
    def sources(self) -> dict[str, Source]:
        found = {}
        for ref in self.context.catalog.refs("source"):
            with suppress(RegistryError):
                found[ref.name] = self.context.catalog.entity(ref).config
        return found

    def known_ranges(self, files: Sequence[FileMeasure], provenance: Provenance) -> tuple[tuple[int, int], ...]:
        """For a new stamp: where its files are that other stamps account for. See `Provenance.known`.

        A stamp that has all of them accounts for none in particular, and nor does one that lacks its only source.
        """
        hashes = telling_files("corpus", files)
        sources = {one.name for one in provenance.origins if one.role == "source"}
        known: set[str] = set()
        for ref in (
            dict.fromkeys(ref for file in hashes for ref in self.index.mentioning(file)) if len(hashes) > 1 else ()
        ):
            with suppress(RegistryError):
                for stamp in self.index.stamps_of(ref):
                    theirs = self.files_of(stamp)
                    if hashes <= theirs or hashes & theirs <= known:
                        continue
                    origins = self.at(ref, stamp.manifest.sha256).origins
                    if len(sources) != 1 or sources <= {one.name for one in origins}:
                        known |= hashes & theirs
        runs = [
            list(run) for is_known, run in groupby(range(len(files)), lambda at: files[at].sha256 in known) if is_known
        ]
        return tuple((run[0], run[-1] + 1) for run in runs)
