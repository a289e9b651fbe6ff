"""Which policies bind a subject, from the work tree or from a trusted revision."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from attrs import evolve, frozen

from registry.context.command import Context
from registry.context.memory import memory_of
from registry.forms.table import forms
from registry.model.configs import Benchmark, Policy
from registry.model.entity import Entity, Ref, address
from registry.model.errors import RegistryError, did_you_mean
from registry.model.lineage.graph import Entities, refer
from registry.model.records.events import Release
from registry.model.release.policy import Rules, combine


@frozen
class _Offered:
    """The workspace's policies and the bundled ones. Where both have a name, both apply."""

    catalog: Entities

    def names(self, kind: str) -> list[str]:
        return [*self.catalog.names(kind), *forms()]

    def entity(self, ref: Ref) -> Entity[Any]:
        return self.catalog.entity(ref)


def rules_for(context: Context, authority: Context, ref: Ref, release: Release | None = None) -> Rules:
    """The policies added up, with the benchmarks that apply by default or because of a recorded hit.

    Given a `release`, what applies without the subject's naming it applies only if it did at that release.
    """
    rules = policy_rules(context, authority, ref, release)
    hit = [one.scan.benchmark for one in memory_of(context).hits(ref) if one.scan.counts_against(release)]
    unnamed = {
        name: entity
        for name, entity in known_benchmarks(context, authority).items()
        if name in hit or (entity.config.default and (release is None or name in release.benchmarks))
        if name not in rules.benchmarks
    }
    return evolve(
        rules,
        benchmarks=rules.benchmarks | unnamed,
        places=rules.places | {f"benchmarks:{name}": entity.at() for name, entity in unnamed.items()},
        unnamed=tuple(unnamed),
        scanned=bool(rules.benchmarks or unnamed or hit),
    )


def known_benchmarks(context: Context, authority: Context) -> dict[str, Entity[Benchmark]]:
    """Where both have one, it is the trusted revision's."""
    views = {ref: view for view in (context, authority) for ref in view.catalog.refs("benchmark")}
    return {ref.name: view.catalog.entity(ref) for ref, view in views.items()}


def policy_rules(context: Context, authority: Context, ref: Ref, release: Release | None = None) -> Rules:
    """`authority` supplies the policies. One that it applied to this subject cannot be opted out of.

    A run is also bound by its corpora's. Their validators and attestations hold for the corpora that name them.
    """
    policies, scopes = [*_default(authority), *_named_by(context, authority, ref)], dict[str, tuple[Ref, ...]]()
    own = _procedures(policies)
    for corpus in context.resolver.bare(ref).corpora if ref.kind == "run" else ():
        named = _named_by(context, authority, corpus)
        theirs = [one for one in named if release is None or one.ref.name in release.policy.get("names", ())]
        policies += [one for one in theirs if one not in policies]
        scopes |= {key: (*scopes.get(key, ()), corpus) for key in _procedures(theirs) - own}
    rules = combine(policies, authority.catalog)
    for name in rules.forms:
        if name not in forms():
            hint = did_you_mean(name, forms()) or f"The forms are {', '.join(forms())}."
            raise RegistryError(
                f"`forms` names {name}, and there is no such form", *rules.places[f"forms:{name}"], hint
            )
    here = [name for name in rules.forbidden if name in context.catalog.names("source")]
    spellings = {name: context.catalog.entity(Ref("source", name)).config.match for name in here}
    forbidden = {
        name: evolve(source, match=tuple(dict.fromkeys([*source.match, *spellings.get(name, ())])))
        for name, source in rules.forbidden.items()
    }
    for_rows = _attestations_for_rows(context, policies) if ref.kind == "run" and rules.attestations else ()
    return evolve(rules, forbidden=forbidden, scopes=scopes, for_rows=for_rows)


def _attestations_for_rows(context: Context, policies: Iterable[Entity[Policy]]) -> tuple[str, ...]:
    named = {"default"}
    for corpus in context.catalog.refs("corpus"):
        with suppress(RegistryError):  # Another version's broken config does not stop this one.
            named.update(one.removeprefix("policy=") for one in context.catalog.entity(corpus).config.publish.policy)
    of_corpora = (one for one in policies if not named.isdisjoint([one.ref.name, one.ref.name.lower()]))
    return tuple(name for one in of_corpora for name in one.config.attestations)


def _default(authority: Context) -> list[Entity[Policy]]:
    return [authority.catalog.entity(one) for one in authority.catalog.refs("policy") if one.name.lower() == "default"]


def _named_by(context: Context, authority: Context, ref: Ref) -> list[Entity[Policy]]:
    catalog, refs = authority.catalog, []
    bundled: dict[str, Entity[Policy]] = {}
    for view in (authority, context):
        if ref.name in view.catalog.names(ref.kind):
            entity = view.catalog.entity(ref)
            for index, name in enumerate(entity.config.publish.policy):
                if name not in _Offered(catalog).names("policy") and name in context.catalog.names("policy"):
                    message, hint = f"the trusted revision has no policy {name}", "Merge that policy first, on its own."
                    raise entity.error(message, "publish", "policy", index, hint=hint)
                one = refer(_Offered(catalog), entity, name, ("policy",), "publish", "policy", index)
                if one.name in catalog.names("policy"):
                    refs.append(one)
                if one.name in forms():
                    place = {address(): entity.at("publish", "policy", index)}
                    bundled[one.name] = Entity(one, Policy(forms=(one.name,)), {}, place, {})
    return [*map(catalog.entity, dict.fromkeys(refs)), *bundled.values()]


def _procedures(policies: list[Entity[Policy]]) -> set[str]:
    keys = ("validators", "attestations")
    return {f"{key}:{name}" for one in policies for key in keys for name in getattr(one.config, key)}
