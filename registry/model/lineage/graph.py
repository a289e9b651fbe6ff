"""The graph of corpora, runs and sources."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

from registry.model.configs import Corpus, Run
from registry.model.entity import Entity, Ref
from registry.model.errors import did_you_mean

Node = TypeVar("Node")


class Entities(Protocol):
    def names(self, kind: str) -> Collection[str]: ...
    def entity(self, ref: Ref) -> Entity[Any]: ...


class Edge(NamedTuple):
    """`key` is the config key that makes the edge, and `entry` the one under it."""

    key: str
    entry: str | int
    to: Ref


DESCENT = ("parent", "claims", "corpus", "base")


def refer(catalog: Entities, entity: Entity[Any], name: str, kinds: tuple[str, ...], *keys: str | int) -> Ref:
    """The entity that a name in a config means. `KIND=NAME` settles a name that two kinds share."""
    if (explicit := Ref.parse(name)).kind in kinds and explicit.name:
        kinds, name = (explicit.kind,), explicit.name
    found = [Ref(kind, name) for kind in kinds if name in catalog.names(kind)]
    if len(found) > 1:
        raise entity.error(f"{name} is ambiguous", *keys, hint=f"Write {found[0]} or {found[1]}.")
    if not found:
        hint = did_you_mean(name, [known for kind in kinds for known in catalog.names(kind)])
        message = f"`{keys[0]}` names {name}, and there is no such {' or '.join(kinds)}"
        raise entity.error(message, *keys, hint=hint or f"Describe it in conf/{kinds[0]}/{name}.yaml.")
    return found[0]


class Graph:
    """Only what a question reaches is loaded, so a broken config stops no work on unrelated ones."""

    def __init__(self, catalog: Entities) -> None:
        self.catalog = catalog
        self._edges: dict[Ref, tuple[Edge, ...]] = {}

    def edges(self, ref: Ref) -> tuple[Edge, ...]:
        if ref not in self._edges:
            entity = self.catalog.entity(ref)
            self._edges[ref] = tuple(
                Edge(key, index, refer(self.catalog, entity, name, kinds, key, index))
                for key, index, name, kinds in _mentions(entity.config)
            )
        return self._edges[ref]

    def above(self, ref: Ref, *keys: str) -> list[Ref]:
        return [edge.to for edge in self.edges(ref) if edge.key in keys]

    def ancestors(self, ref: Ref) -> list[Ref]:
        """Parents, or a run's corpora and base, and theirs: nearest first."""
        return reachable([ref], lambda one: self.above(one, *DESCENT))[1:]

    def order(self, ref: Ref, done: Collection[Ref] = ()) -> list[Ref]:
        """All that `ref` rests on and is not done, each after what it rests on. Chains of any depth work."""
        finished: dict[Ref, None] = {}
        path = {} if ref in done else {ref: iter(self.edges(ref))}
        while path:
            current = next(reversed(path))
            edge = next(path[current], None)
            if edge is None:
                del path[current]
                finished[current] = None
            elif edge.to in path:
                cycle = [*list(path)[list(path).index(edge.to) :], edge.to]
                message = f"the lineage has a cycle: {' → '.join(one.name for one in cycle)}"
                raise self.catalog.entity(current).error(message, edge.key, edge.entry)
            elif edge.to not in finished and edge.to not in done:
                path[edge.to] = iter(self.edges(edge.to))
        return list(finished)


def reachable(start: Iterable[Node], step: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Breadth first, each once."""
    queue = list(dict.fromkeys(start))
    seen = set(queue)
    for ref in queue:
        for found in step(ref):
            if found not in seen:
                seen.add(found)
                queue.append(found)
    return queue


def _mentions(config: Any) -> Iterator[tuple[str, str | int, str, tuple[str, ...]]]:
    models = ("source", "run")
    if isinstance(config, Corpus):
        yield from (("parent", index, name, ("corpus",)) for index, name in enumerate(config.parent))
        yield from (("sources", name, name, ("source",)) for name in config.sources or ())
        # Any other claim may name a sibling that names this one back, so it is no edge.
        texts = {claim.tokenized_from: index for index, claim in enumerate(config.claims)}
        yield from (
            ("claims", at, name, ("corpus",)) for name, at in texts.items() if name and name not in config.parent
        )
    if isinstance(config, Run):
        yield from (("corpus", name, name, ("corpus",)) for name in config.corpus)
        if config.base is not None:
            yield "base", 0, config.base, models
    yield from (("generated_by", index, name, models) for index, name in enumerate(config.generated_by))
