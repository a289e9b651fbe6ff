"""What flows down the lineage."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from attrs import evolve

from registry.model.configs import Corpus, Layout, License, Releasable, Size, Source, Supply
from registry.model.entity import Entity, Ref
from registry.model.errors import did_you_mean
from registry.model.licenses.duties import duties
from registry.model.lineage.built import build_in_force, built_layout, mislabelled
from registry.model.lineage.graph import DESCENT, Graph, refer
from registry.model.lineage.holdings import holdings, merged, with_new_rows
from registry.model.lineage.source_values import rules_out
from registry.model.lineage.traced_sources import census_by_source, trace_in_force
from registry.model.records.builds import converts
from registry.model.records.events import Status
from registry.model.records.facets import with_publishable_facets
from registry.model.records.manifest import Manifest
from registry.model.records.measures import identity
from registry.model.subject import Obligation, Subject, recorded_change
from registry.model.words import sentence

Obligations = dict[str, Obligation]


class Records(Protocol):
    def manifest(self, ref: Ref) -> Manifest | None: ...
    def hash_list(self, ref: Ref) -> Manifest | None: ...
    def status(self, ref: Ref) -> Status: ...


class Flow(NamedTuple):
    """What a subject hands down: its disclosures apart from its sources' duties, and generators likewise.

    `written` has, for each generator, the sources whose rows it may have written.
    """

    disclosures: Obligations
    generators: dict[str, Source]
    accepted: dict[str, tuple[str, ...]]
    written: dict[str, set[str]]


class Resolver:
    def __init__(self, graph: Graph, records: Records) -> None:
        self.graph, self.records = graph, records
        self._bare: dict[Ref, Subject] = {}
        self._flows: dict[Ref, Flow] = {}

    def bare(self, ref: Ref) -> Subject:
        """The subject without its sources' duties, which only cards and gates need."""
        for one in self.graph.order(ref, self._bare):
            self._bare[one] = self._fold(one, self.records.manifest(one))
        return self._bare[ref]

    def with_manifest(self, ref: Ref, manifest: Manifest) -> "Resolver":
        """For a stamp that is not written yet. It resolves that subject, and whatever the subject rests on."""
        self.bare(ref)
        other = Resolver(self.graph, self.records)
        other._bare, other._flows = dict(self._bare), dict(self._flows)
        other._bare[ref] = other._fold(ref, manifest)
        return other

    def subject(self, ref: Ref, licenses: Mapping[str, License], *recorded: Obligations) -> Subject:
        subject = self.bare(ref)
        owed = [subject.disclosures, *(self._flows[Ref("source", name)].disclosures for name in subject.sources)]
        found = _added_up([duties(subject, self.graph.catalog, licenses), *recorded, *owed])
        for id, wordings in self._flows[ref].accepted.items():
            if id in found:
                found[id] = evolve(found[id], accept=tuple(dict.fromkeys([*found[id].accept, *wordings])))
        return evolve(subject, disclosures=found)

    def generators(self, ref: Ref) -> dict[str, Source]:
        """The models that it or an ancestor names under `generated_by`, leaving out those of its sources."""
        self.bare(ref)
        return self._flows[ref].generators

    def written(self, ref: Ref) -> dict[str, set[str]]:
        """For each of its `generators`, the sources whose rows that model may have written."""
        self.bare(ref)
        return self._flows[ref].written

    def figures(self, ref: Ref) -> tuple[str | None, Size]:
        """The identity and the size: measured if it is stamped, and otherwise as declared."""
        config = self.graph.catalog.entity(ref).config
        if manifest := self.records.manifest(ref):
            return manifest.sha256, manifest.size
        if not isinstance(config, Releasable):
            return None, Size()
        listed = self.records.hash_list(ref) or Manifest()
        pinned = [pin.sha256 or "" for pins in config.files.values() for pin in pins]
        sha256 = config.expect.sha256 or listed.sha256 or (identity(pinned) if pinned and all(pinned) else None)
        stated = {name: getattr(config.expect, name) for name in ("rows", "bytes", "files", "tokens")}
        return sha256, evolve(listed.size, **{name: value for name, value in stated.items() if value is not None})

    def trained_on(self, run: Ref, corpus: Ref) -> str | None:
        """The corpus's sha256 at the run's stamp or, with none, as it is now."""
        manifest = self.records.manifest(run)
        link = manifest.links.get(str(corpus)) if manifest else None
        return link.sha256 if link else self.figures(corpus)[0]

    def _fold(self, ref: Ref, manifest: Manifest | None) -> Subject:
        entity = self.graph.catalog.entity(ref)
        config = entity.config
        links = [self._bare[one] for one in self.graph.above(ref, *DESCENT)]
        if isinstance(config, Corpus):
            self._refuse_unknown_claims(entity)
            listed, built = self._listed(config), build_in_force(config, manifest, links)
            traced = trace_in_force(manifest, links, {name: source for name, (source, _) in (listed or {}).items()})
            sources = holdings(listed, links, manifest, traced, built)
            layout, corpora = config.rows or _inherited_layout(config, links, manifest), [ref]
        else:
            sources, traced, built = merged(link.sources for link in links), None, None
            layout, corpora = Layout(format="bytes"), [one for link in links for one in link.corpora]
        used = [link for link in links if not (built and link.name in built.emptied)]
        census = census_by_source(manifest, traced) if manifest and (manifest.layout.source or traced) else None
        grown = set(sources) if built else with_new_rows(sources, links, manifest, census)
        # A model that was named only after the stamp may be a correction about any of the rows.
        stamped = {one.name for one in manifest.provenance.origins} if manifest and manifest.provenance else None
        named = (one.name for one in self.graph.above(ref, "generated_by") if one.kind == "source")
        grown = grown if stamped is None or stamped.issuperset(named) else set(sources)
        selection = manifest if built or self._only_removes(ref, manifest, links) else None
        idle = (name for name, one in sources.items() if one.state == "listed" and rules_out(census, name, one.source))
        supplying = set(sources).difference(idle if selection and not built else ())
        flow = self._flows[ref] = self._flow(entity, [link.ref for link in used], supplying, grown, selection)
        inherited = (one for link in used for one in link.writers if one.kind == "run" or one.name in flow.generators)
        writers = [*self.graph.above(ref, "generated_by"), *inherited]
        pairs = links and not (built and converts(built.steps))
        sha256, size = self.figures(ref)
        return Subject(
            entity=entity,
            manifest=manifest and with_publishable_facets(manifest, layout),
            status=self.records.status(ref),
            sha256=sha256,
            size=size,
            layout=layout,
            links=tuple(link.ref for link in links),
            change=(recorded_change(manifest, links[0]) or getattr(config, "change", None)) if pairs else None,
            corpora=tuple(dict.fromkeys(corpora)),
            sources=sources,
            bases=_union(self._models(base) for base in self.graph.above(ref, "base")),
            generators=_union([flow.generators, *(self._flows[Ref("source", name)].generators for name in sources)]),
            writers=tuple(dict.fromkeys(writers)),
            disclosures=flow.disclosures,
            dropped=_union([*(link.dropped for link in links), getattr(config, "dropped", {})]),
            traced=traced,
            source_census=census,
            build=built,
            mislabelled={name: one for name, one in mislabelled(ref, manifest, used).items() if name in sources},
        )

    def _only_removes(self, ref: Ref, manifest: Manifest | None, parents: Sequence[Subject]) -> bool:
        """Not of a release whose stamp has no provenance, which keeps the generators that it was released with."""
        changes = (recorded_change(manifest, parent) for parent in parents)
        removes = manifest is not None and any(one and not (one.added or one.edited) for one in changes)
        return removes and (
            bool(manifest and manifest.provenance) or self.records.status(ref) in ("declared", "stamped")
        )

    def _refuse_unknown_claims(self, entity: Entity[Corpus]) -> None:
        for index, claim in enumerate(entity.config.claims):
            refer(self.graph.catalog, entity, claim.other, ("corpus",), "claims", index, claim.relation)

    def _listed(self, config: Corpus) -> dict[str, tuple[Source, Supply]] | None:
        if config.sources is None:
            return None
        return {name: (self._bare[Ref("source", name)].source, supply) for name, supply in config.sources.items()}

    def _models(self, ref: Ref) -> dict[str, Source]:
        """The published models whose terms bind this one: itself, or what a run was started from."""
        model = self._bare[ref]
        return {ref.name: model.source} if ref.kind == "source" else model.bases

    def _flow(
        self, entity: Entity[Any], used: Sequence[Ref], sources: set[str], grown: set[str], selection: Manifest | None
    ) -> Flow:
        """`used` are its links, less the parents of which a build kept no row.

        `selection` is its stamp, if that shows every row to be a parent's. A model that it names wrote rows only of the
        `grown` among its `sources`.
        """
        config, graph = entity.config, self.graph
        above = [self._flows[one] for one in graph.above(entity.ref, *DESCENT, "generated_by")]
        inherited = _added_up([flow.disclosures for flow in above])
        for id in getattr(config, "dropped", ()):
            if inherited.pop(id, None) is None:
                hint = did_you_mean(id, inherited) or "A source's duties end only when its rows are gone."
                raise entity.error(f"no disclosure or limitation {id} is inherited", "dropped", id, hint=hint)
        own = _union(self._models(one) for one in graph.above(entity.ref, "generated_by"))
        generators = _union([*(self._flows[one].generators for one in used), own])
        written = dict.fromkeys(generators, sources)
        inherited_models = {name for one in used for name in self._flows[one].generators}
        written |= dict.fromkeys(own.keys() - inherited_models, grown)
        recorded = {one.name for one in selection.provenance.origins} if selection and selection.provenance else ()
        # Only a selection shows that it took none of the rows that a model wrote. What its stamp recorded stays.
        for name in generators.keys() - own.keys() if selection else ():
            before = [self._flows[one].written[name] for one in used if name in self._flows[one].written]
            written[name] = set().union(*before) & sources if all(before) else sources
            if all(before) and not written[name] and name not in recorded:
                del generators[name], written[name]
        wordings = {id: one.accept for id, one in config.disclosures.items() if not one.state and not one.never}
        accepted = _union([*(flow.accepted for flow in above), wordings])
        return Flow(_added_up([inherited, *_declared(entity)]), generators, accepted, written)


def _inherited_layout(config: Corpus, parents: Sequence[Subject], stamp: Manifest | None) -> Layout:
    if config.build is not None:
        return built_layout(config.build, parents, stamp)
    return parents[0].layout if parents else Layout()


def _declared(entity: Entity[Any]) -> list[Obligations]:
    origin, config = str(entity.ref), entity.config
    limitations = {
        id: Obligation(origin, entity.at("limitations", id), one.statement, section="limitations")
        for id, one in config.limitations.items()
    }
    disclosures = {
        id: Obligation(origin, entity.at("disclosures", id), one.state, one.never, one.accept)
        for id, one in config.disclosures.items()
        if one.state or one.never
    }
    corrections = {
        f"corrected-{fact}": Obligation(
            origin,
            entity.at("corrected", fact),
            sentence(
                f"What was recorded of {Ref.parse(fact).name or fact} for {entity.ref.name} is retracted: {reason}"
            ),
            section="limitations",
        )
        for fact, reason in getattr(config, "corrected", {}).items()
    }
    return [limitations, disclosures, corrections]


def _added_up(groups: Sequence[Obligations]) -> Obligations:
    """Reusing an id replaces nothing: the later sentence stands beside the earlier, as `ID@ORIGIN`."""
    found = dict(groups[0]) if groups else {}
    for group in groups[1:]:
        for id, new in group.items():
            while id in found and (found[id].state, found[id].never) != (new.state, new.never):
                id = f"{id}@{Ref.parse(new.origin).name}"
            old = found.get(id, new)
            found[id] = old if old is new else evolve(old, accept=tuple(dict.fromkeys(old.accept + new.accept)))
    return found


def _union(groups: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: value for group in groups for name, value in group.items()}
