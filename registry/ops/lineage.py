"""The graph above and below a subject."""

from registry.context.command import Context
from registry.context.survey import distinct, readable
from registry.model.entity import Ref
from registry.model.lineage.graph import DESCENT, reachable
from registry.model.lineage.view import GraphView, view_of


def lineage(context: Context, text: str | None) -> GraphView:
    """A subject's ancestors and descendants or, with no subject, the whole workspace."""
    focus = None
    if text is not None:
        context, focus = context.at(text)
        context.resolver.bare(focus)
    subjects, problems = readable(context)
    below: dict[Ref, list[Ref]] = {}
    for subject in subjects.values():
        for link in context.graph.above(
            subject.ref, *DESCENT, *(["sources"] if focus and focus.kind == "source" else [])
        ):
            below.setdefault(link, []).append(subject.ref)
    if focus is None:
        shown = {ref for ref in subjects if ref.kind != "source" or ref in below}
    else:
        subjects.setdefault(focus, context.resolver.bare(focus))
        shown = {*context.graph.ancestors(focus), *reachable([focus], lambda ref: below.get(ref, ()))}
    return view_of((one for ref, one in subjects.items() if ref in shown), focus, distinct(problems))
