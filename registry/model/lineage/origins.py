"""A subject's origins as its configs declare them, and whether those still say all that a record says."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from attrs import asdict

from registry.model.configs import License, Source
from registry.model.entity import Ref
from registry.model.licenses.duties import is_free_to_license, judge_generator, judge_use, named_terms
from registry.model.licenses.judge import CustomLicenses, Judgement, all_of, lookup
from registry.model.licenses.table import AMBIGUOUS
from registry.model.lineage.resolver import Resolver
from registry.model.lineage.source_values import rows_from, rules_out
from registry.model.records.manifest import Manifest
from registry.model.records.provenance import Origin, Provenance
from registry.model.records.structs import amended
from registry.model.subject import Holding, Subject

_SEVERITY = ("pass", "unknown", "fail").index


def declared_origins(resolver: Resolver, subject: Subject, licenses: CustomLicenses) -> Iterator[Origin]:
    for name, holding in subject.sources.items():
        yield Origin.of(name, "source", holding.source, licenses)
        for model, source in resolver.generators(Ref("source", name)).items():
            yield amended(Origin.of(model, "generator", source, licenses), through=name)
    yield from (Origin.of(name, "generator", one, licenses) for name, one in resolver.generators(subject.ref).items())
    yield from (Origin.of(name, "base", one, licenses) for name, one in subject.bases.items())


def provenance_of(resolver: Resolver, subject: Subject, licenses: CustomLicenses) -> Provenance:
    """What a stamp made now would record. A source that is not shown to supply a row is left to the parents' stamps."""
    census = subject.source_census
    left_out = {
        name
        for name, one in subject.sources.items()
        if subject.kind == "run"
        or one.state == "unproven"
        or (one.state == "listed" and rules_out(census, name, one.source))
    }

    def placed(origin: Origin) -> Origin:
        named = origin.role == "source" and census and rows_from(origin.name, as_source(origin), census.sources)
        return amended(origin, named_in=subject.layout.source) if named else origin

    origins = declared_origins(resolver, subject, licenses)
    kept = [one for one in origins if (one.name if one.role == "source" else one.through) not in left_out]
    inherited = {name for link in subject.links for name in resolver.bare(link).sources}
    inherited |= {name for link in subject.links for name in resolver.generators(link)} - subject.generators.keys()
    return Provenance(tuple(map(placed, kept)), tuple(sorted(inherited - subject.sources.keys())))


def released_provenance(content: Mapping[str, Any], manifest: Manifest) -> Provenance:
    """What a release's content says. Its sources may have been described anew since the stamp."""
    licenses = msgspec.convert(content.get("licenses", {}), dict[str, License])
    held = msgspec.convert(content.get("sources", {}), dict[str, Holding])
    census = manifest.census if manifest.layout.source else None
    origins = [
        amended(Origin.of(name, "source", one.source, licenses), named_in=manifest.layout.source if census else ())
        for name, one in held.items()
        if one.state != "unproven" and not rules_out(census, name, one.source)
    ]
    for name, base in msgspec.convert(content.get("bases", {}), dict[str, Source]).items():
        origins.append(Origin.of(name, "base", base, licenses))
    for name, model in msgspec.convert(content.get("generators", {}), dict[str, Source]).items():
        wrote = [source for source, one in held.items() if {name, f"source={name}"} & set(one.source.generated_by)]
        origin = Origin.of(name, "generator", model, licenses)
        origins += [amended(origin, through=one) for one in wrote] or [origin]
    return Provenance(tuple(origins))


def as_source(origin: Origin) -> Source:
    return Source(license=origin.license, terms=origin.terms, own=origin.own, match=origin.match)


def is_free_to_leave_out(origin: Origin) -> bool:
    """The publisher may offer its own work anew, under any name and licence."""
    return origin.role == "source" and is_free_to_license(as_source(origin)) and not origin.terms


def successor(recorded: Origin, declared: Sequence[Origin]) -> Origin | None:
    """The origin that stands for a recorded one now: under its name, or else at its address or by its creator."""
    alike = [one for one in declared if one.role == recorded.role]
    renamed = (
        one
        for one in alike
        if (one.url == recorded.url if recorded.url else recorded.creator and one.creator == recorded.creator)
        and (one.license, one.terms, one.own) == (recorded.license, recorded.terms, recorded.own)
    )
    return next((one for one in alike if one.name == recorded.name), None) or next(renamed, None)


def asks_more(recorded: Origin, now: Origin, release: str | None, licenses: CustomLicenses) -> bool:
    """Whether the recorded terms would stop this release, or ask something of it, where today's do not.

    A licence that was left out, or given as `other`, said nothing, so filling it in takes nothing back.
    """
    if not recorded.license or recorded.license.casefold() in AMBIGUOUS:
        recorded = amended(recorded, license=now.license, own=recorded.own or now.own)
    before, after = _judged(recorded, release, {**licenses, **dict(recorded.defined)}), _judged(now, release, licenses)
    named = named_terms(as_source(recorded), licenses)
    dropped = [
        term for term in recorded.terms if term not in now.terms and not (term in named and lookup(term, licenses))
    ]
    if dropped or _SEVERITY(before.status) > _SEVERITY(after.status):
        return True
    return after.status == "pass" and recorded.role != "generator" and not _duties(before) <= _duties(after)


def _judged(origin: Origin, release: str | None, licenses: CustomLicenses) -> Judgement:
    source = as_source(origin)
    is_generator = origin.role == "generator"
    found = (
        judge_generator(source, release, licenses) if is_generator else judge_use(Holding(source), release, licenses)
    )
    return all_of(found) if found else Judgement("pass", "")


def _duties(judged: Judgement) -> set[str]:
    flags = {key for _, terms in judged.chosen for key, value in asdict(terms).items() if value is True}
    return flags | {statement for _, terms in judged.chosen for statement in terms.statements}
