"""Every corpus and run at a glance."""

from attrs import frozen

from registry.context.command import RELEASABLE, Context
from registry.context.survey import distinct, readable
from registry.model.lineage.view import Node, view_of


@frozen
class Overview:
    """Parents come before their children. `problems` names each config that could not be read."""

    corpora: tuple[Node, ...]
    runs: tuple[Node, ...]
    problems: tuple[str, ...]


def overview(context: Context) -> Overview:
    subjects, problems = readable(context)
    nodes = view_of(subjects.values()).nodes
    corpora, runs = (tuple(node for node in nodes if node.kind == kind) for kind in RELEASABLE)
    return Overview(corpora, runs, distinct(problems))
