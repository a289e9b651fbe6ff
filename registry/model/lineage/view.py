"""A part of the lineage as plain nodes and edges, for drawing."""

from collections.abc import Iterable

from attrs import frozen

from registry.model.entity import Ref
from registry.model.subject import Subject
from registry.model.words import change_basis, change_in_words


@frozen
class Node:
    """`id` is `KIND=NAME`, and `links` are ids too. `change` is from the first of them, on `change_basis`."""

    id: str
    name: str
    kind: str
    status: str
    basis: str
    sha256: str | None
    rows: int | None
    tokens: int | None
    links: tuple[str, ...]
    change: str | None
    change_basis: str | None
    labels: tuple[str, ...]


@frozen
class GraphView:
    """Each node comes after those that it links to."""

    nodes: tuple[Node, ...]
    subject: str | None = None
    problems: tuple[str, ...] = ()

    def edges(self) -> list[tuple[Node, Node, str | None]]:
        """Each as parent, child and label."""
        by_id = {node.id: node for node in self.nodes}
        return [
            (by_id[link], node, None if index else node.change)
            for node in self.nodes
            for index, link in enumerate(node.links)
            if link in by_id
        ]


def view_of(subjects: Iterable[Subject], focus: Ref | None = None, problems: tuple[str, ...] = ()) -> GraphView:
    return GraphView(tuple(map(_node, subjects)), str(focus) if focus else None, problems)


def _node(subject: Subject) -> Node:
    change, size = subject.change, subject.size
    return Node(
        id=str(subject.ref),
        name=subject.name,
        kind=subject.kind,
        status=subject.status,
        basis=subject.basis,
        sha256=subject.sha256,
        rows=size.rows,
        tokens=size.tokens,
        links=tuple(map(str, subject.links)),
        change=change_in_words(change) if change else None,
        change_basis=None if change is None else change_basis(change),
        labels=subject.config.labels,
    )
