"""Places the vertices of a connected graph in ranks, with parents above their children (Sugiyama's method)."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import fmean, median
from typing import NamedTuple

SWEEPS = 6
Neighbours = Mapping[int, list[int]]


class Placed(NamedTuple):
    """Each vertex's middle and rank, and the vertices of each edge's route. Those past the given ones are bends."""

    x: list[float]
    rank: list[int]
    routes: list[list[int]]


def place(widths: Sequence[float], edges: Sequence[tuple[int, int]], gap: float) -> Placed:
    """Vertices are numbered so that an edge goes from a lower number to a higher one."""
    rank, routes = _ranks(len(widths), edges), []
    for parent, child in edges:
        crossed = range(rank[parent] + 1, rank[child])
        routes.append([parent, *range(len(rank), len(rank) + len(crossed)), child])
        rank += crossed
    room = [width + gap for width in widths] + [gap / 2] * (len(rank) - len(widths))
    above: Neighbours = {vertex: [] for vertex in range(len(rank))}
    below: Neighbours = {vertex: [] for vertex in range(len(rank))}
    for upper, lower in (step for route in routes for step in pairwise(route)):
        above[lower].append(upper)
        below[upper].append(lower)
    layers: list[list[int]] = [[] for _ in range(max(rank) + 1)]
    for vertex, number in enumerate(rank):
        layers[number].append(vertex)
    x = [0.0] * len(rank)
    for layer in layers:
        _spread(layer, x, room)
    for sweep in range(SWEEPS):
        # Each vertex moves towards its neighbours in the rank just placed. Sorting by that uncrosses edges.
        ordered, towards = (layers[::-1], below) if sweep % 2 else (layers, above)
        for layer in ordered:
            for vertex in layer:
                x[vertex] = median(x[one] for one in towards[vertex]) if towards[vertex] else x[vertex]
            if sweep < SWEEPS - 1:  # The last sweep only centres parents over their children.
                layer.sort(key=x.__getitem__)
            _spread(layer, x, room)
    return Placed(x, rank, routes)


def _ranks(size: int, edges: Sequence[tuple[int, int]]) -> list[int]:
    """A child is one rank below its lowest parent, and a vertex with no parent just above its highest child."""
    rank = [0] * size
    for parent, child in sorted(edges):
        rank[child] = max(rank[child], rank[parent] + 1)
    lowered: dict[int, int] = {}
    for parent, child in edges:
        if not rank[parent]:
            lowered[parent] = min(lowered.get(parent, size), rank[child] - 1)
    return [lowered.get(vertex, number) for vertex, number in enumerate(rank)]


def _spread(layer: Sequence[int], x: list[float], room: Sequence[float]) -> None:
    """Moves a rank's vertices as little as keeps them apart and in order: those that collide move as one block."""
    packed = list(accumulate(((room[left] + room[right]) / 2 for left, right in pairwise(layer)), initial=0.0))
    blocks: list[tuple[float, int]] = []
    for vertex, offset in zip(layer, packed, strict=True):
        shift, size = x[vertex] - offset, 1
        while blocks and blocks[-1][0] > shift:
            other, other_size = blocks.pop()
            shift, size = fmean([shift, other], [size, other_size]), size + other_size
        blocks.append((shift, size))
    shifts = (shift for shift, size in blocks for _ in range(size))
    for vertex, offset, shift in zip(layer, packed, shifts, strict=True):
        x[vertex] = offset + shift
