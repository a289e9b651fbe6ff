"""Which policies bind a subject, from the work tree or from a trusted revision."""

from attrs import evolve

from registry.model.entity import Ref
from registry.model.lineage import refer
from registry.model.policy import Rules, combine
from registry.ops.context import Context


def rules_for(context: Context, authority: Context, ref: Ref) -> Rules:
    """`authority` supplies the policies. One that it applied to this subject cannot be opted out of."""
    catalog = authority.catalog
    refs = [one for one in catalog.refs("policy") if one.name.lower() == "default"]
    for view in (authority, context):
        if ref.name in view.catalog.names(ref.kind):
            entity = view.catalog.entity(ref)
            for index, name in enumerate(entity.config.publish.policy):
                refs.append(refer(catalog, entity, name, ("policy",), "publish", "policy", index))
    rules = combine([catalog.entity(one) for one in dict.fromkeys(refs)], catalog)
    here = [name for name in rules.forbidden if name in context.catalog.names("source")]
    spellings = {name: context.catalog.entity(Ref("source", name)).config.match for name in here}
    forbidden = {
        name: evolve(source, match=tuple(dict.fromkeys([*source.match, *spellings.get(name, ())])))
        for name, source in rules.forbidden.items()
    }
    return evolve(rules, forbidden=forbidden)
