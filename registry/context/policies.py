"""Which policies bind a subject, from the work tree or from a trusted revision."""

from typing import Any

from attrs import evolve, frozen

from registry.context.command import Context
from registry.forms.table import forms
from registry.model.configs import Policy
from registry.model.entity import Entity, Ref, address
from registry.model.errors import RegistryError, did_you_mean
from registry.model.lineage.graph import Entities, refer
from registry.model.release.policy import Rules, combine


@frozen
class _Offered:
    """The workspace's policies and the bundled ones. Where both have a name, both apply."""

    catalog: Entities

    def names(self, kind: str) -> list[str]:
        return [*self.catalog.names(kind), *forms()]

    def entity(self, ref: Ref) -> Entity[Any]:
        return self.catalog.entity(ref)


def rules_for(context: Context, authority: Context, ref: Ref) -> Rules:
    """`authority` supplies the policies. One that it applied to this subject cannot be opted out of."""
    catalog = authority.catalog
    refs = [one for one in catalog.refs("policy") if one.name.lower() == "default"]
    bundled: dict[str, Entity[Policy]] = {}
    for view in (authority, context):
        if ref.name in view.catalog.names(ref.kind):
            entity = view.catalog.entity(ref)
            for index, name in enumerate(entity.config.publish.policy):
                one = refer(_Offered(catalog), entity, name, ("policy",), "publish", "policy", index)
                if one.name in catalog.names("policy"):
                    refs.append(one)
                if one.name in forms():
                    place = {address(): entity.at("publish", "policy", index)}
                    bundled[one.name] = Entity(one, Policy(forms=(one.name,)), {}, place, {})
    rules = combine([*map(catalog.entity, dict.fromkeys(refs)), *bundled.values()], catalog)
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
    return evolve(rules, forbidden=forbidden)
