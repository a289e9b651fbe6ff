"""Whose rows are not shown without --reveal."""

from registry.context.command import Context
from registry.model.entity import Ref
from registry.model.records.scans import Scan


def hides_rows(context: Context, ref: Ref) -> bool:
    """A private row can show up in a diff of anything further down, so ancestors count, then and now."""
    views = [view for view in {context, context.origin} if ref.name in view.catalog.names(ref.kind)]
    return any(
        _changed_privately(view, above) or _holds_private_text(view, above)
        for view in views
        for above in (ref, *view.graph.ancestors(ref))
    )


def _changed_privately(view: Context, ref: Ref) -> bool:
    change = getattr(view.catalog.entity(ref).config, "change", None)
    return bool(change and change.private)


def _holds_private_text(view: Context, ref: Ref) -> bool:
    """Dropping a hit is the usual mend, and its diff would print the item. A benchmark that is gone may be private."""
    scans = view.ledger.events(ref, Scan)
    hit = {one.benchmark for one in scans if one.counts.blocking or one.counts.partial or one.counts.short_found}
    return any(
        name not in view.catalog.names("benchmark") or view.catalog.entity(Ref("benchmark", name)).config.private
        for name in hit
    )
