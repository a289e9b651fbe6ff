"""All the policies that bind a release, added up."""

from collections.abc import Sequence

from attrs import Factory, frozen

from registry.model.canonical import plain
from registry.model.configs import Benchmark, Policy, Procedure, Source
from registry.model.entity import Entity, Place, Ref
from registry.model.lineage.graph import Entities, refer


@frozen
class Rules:
    """`places` says where each rule was written, by `KEY:NAME`."""

    names: tuple[str, ...]
    forbidden: dict[str, Source]
    benchmarks: dict[str, Entity[Benchmark]]
    validators: tuple[str, ...]
    attestations: dict[str, Procedure]
    forms: tuple[str, ...]
    signatures: int
    places: dict[str, Place]
    limits: dict[str, float] = Factory(dict)


def combine(policies: Sequence[Entity[Policy]], catalog: Entities) -> Rules:
    """A policy can only add. Every name in one must resolve, so that a typing slip cannot switch a rule off."""
    places: dict[str, Place] = {}
    attestations: dict[str, Procedure] = {}
    limits: dict[str, float] = {}
    for policy in policies:
        limits |= {name: min(most, limits.get(name, 1)) for name, most in plain(policy.config.limits).items()}
        for key in ("forbid_sources", "benchmarks", "validators", "forms"):
            places |= {f"{key}:{name}": policy.at(key, index) for index, name in enumerate(getattr(policy.config, key))}
        for name, procedure in policy.config.attestations.items():
            if attestations.setdefault(name, procedure) != procedure:
                raise policy.error(f"another policy defines the attestation {name} differently", "attestations", name)
            places[f"attestations:{name}"] = policy.at("attestations", name)

    def named(key: str, kind: str) -> list[Ref]:
        return [
            refer(catalog, policy, name, (kind,), key, index)
            for policy in policies
            for index, name in enumerate(getattr(policy.config, key))
        ]

    return Rules(
        names=tuple(dict.fromkeys(policy.ref.name for policy in policies)),
        forbidden={ref.name: catalog.entity(ref).config for ref in named("forbid_sources", "source")},
        benchmarks={ref.name: catalog.entity(ref) for ref in named("benchmarks", "benchmark")},
        validators=tuple(dict.fromkeys(name for policy in policies for name in policy.config.validators)),
        attestations=attestations,
        forms=tuple(dict.fromkeys(name for policy in policies for name in policy.config.forms)),
        signatures=max((policy.config.signatures for policy in policies), default=0),
        places=places,
        limits=limits,
    )
