"""The lineage graph in pixels: one drawing for each connected family, with parents above their children."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from textwrap import wrap
from unicodedata import east_asian_width

from attrs import frozen
from fast_sugiyama import from_edges

from registry.model.entity import Ref
from registry.model.lineage.graph import reachable
from registry.model.lineage.view import GraphView, Node
from registry.publish.site.text import public

HEIGHT, GAP, LINE, MARGIN = 50, 20, 14, 6
BEND, STEM = 30, 14
# Names are set in a monospaced font, in which a character is about this wide.
CHARACTER, PADDING = 7.9, 28
NARROWEST, WIDEST = 19, 34
SCREEN = 1150
Point = tuple[float, float]


@frozen
class Box:
    """`x` is its middle and `y` its top. `label` is the change from its first parent, in lines, and stands above it."""

    node: Node
    x: int
    y: int
    name: str
    label: tuple[str, ...]


@frozen
class Arrow:
    path: str
    style: str


@frozen
class Drawing:
    width: int
    height: int
    box_width: int
    boxes: tuple[Box, ...]
    arrows: tuple[Arrow, ...]


@frozen
class View:
    families: list[Drawing]
    shown: bool


def views(nodes: Sequence[Node]) -> list[View]:
    """Runs soon crowd out the corpora, so where there are both, there is a view without them and one with them."""
    corpora = [node for node in nodes if node.kind == "corpus"]
    whole = _drawings(nodes)
    if len(corpora) in (0, len(nodes)):
        return [View(whole, True)]
    fits = max(family.width for family in whole) <= SCREEN
    return [View(_drawings(corpora), not fits), View(whole, fits)]


def _drawings(drawn: Sequence[Node]) -> list[Drawing]:
    """One drawing for each connected family, the largest first."""
    nodes = {Ref.parse(node.id): node for node in drawn}
    beside: dict[Ref, list[Ref]] = {ref: [] for ref in nodes}
    for parent, child, _ in GraphView(tuple(drawn)).edges():
        beside[Ref.parse(child.id)].append(Ref.parse(parent.id))
        beside[Ref.parse(parent.id)].append(Ref.parse(child.id))
    families: list[list[Node]] = []
    while beside:
        family = reachable([next(iter(beside))], beside.pop)
        families.append([nodes[ref] for ref in family])
    return [_draw(family) for family in sorted(families, key=len, reverse=True)]


def _draw(nodes: Sequence[Node]) -> Drawing:
    columns = min(WIDEST, max(NARROWEST, *(sum(map(_columns, public(node.name))) for node in nodes)))
    width = round(columns * CHARACTER) + PADDING
    numbers = {node.id: number for number, node in enumerate(nodes)}
    edges = [(numbers[parent.id], numbers[child.id]) for parent, child, _ in GraphView(tuple(nodes)).edges()]
    places, routes = _layout(edges, len(nodes), width + GAP)
    labels = [tuple(wrap(public(node.change or ""), columns + 7)) for node in nodes]
    # Above each rank lies room for the edges to bend, and then for its tallest label.
    room = dict.fromkeys(sorted({rank for _, rank in places.values()}), STEM)
    for number, label in enumerate(labels):
        room[places[number][1]] = max(room[places[number][1]], STEM + 4 + LINE * len(label))
    steps = [HEIGHT + BEND + space for space in room.values()][1:]
    tops = dict(zip(room, accumulate(steps, initial=MARGIN), strict=True))
    left = min(x for x, _ in places.values()) - width / 2 - MARGIN
    at = {number: (round(x - left), tops[rank]) for number, (x, rank) in places.items()}
    return Drawing(
        round(max(x for x, _ in at.values()) + width / 2 + MARGIN),
        max(tops.values()) + HEIGHT + MARGIN,
        width,
        tuple(Box(node, *at[n], _fitted(public(node.name), columns), labels[n]) for n, node in enumerate(nodes)),
        tuple(Arrow(_path([at[n] for n in route]), _style(nodes[route[0]], nodes[route[-1]])) for route in routes),
    )


def _layout(edges: list[tuple[int, int]], size: int, spacing: int) -> tuple[Mapping[int, Point], list[list[int]]]:
    """Each vertex's x and rank, and each edge's vertices. Those from `size` on are the bends of long edges."""
    if not edges:
        return {0: (0, 0)}, []
    # Transposing saves few crossings, and takes minutes on a wide graph.
    [(positions, _, _, pieces)] = from_edges(
        edges, vertex_spacing=spacing, dummy_vertices=True, dummy_size=0.1, transpose=False, check_layout=False
    )
    steps = sorted((int(start), int(end)) for start, end in pieces or ())
    onward = dict(steps)
    routes = [[start, end] for start, end in steps if start < size]
    for route in routes:
        while route[-1] >= size:
            route.append(onward[route[-1]])
    places = {int(number): (x, -round(y / spacing)) for number, (x, y) in positions}
    return places, sorted(routes, key=lambda route: (route[0], route[-1]))


def _path(points: Sequence[tuple[int, int]]) -> str:
    """An arrow as an SVG path. It bends only just below a rank, where no box or label stands."""
    path = f"M{points[0][0]} {points[0][1] + HEIGHT}"
    for (x, top), (to, _) in pairwise(points):
        if x != to:
            start, middle = top + HEIGHT, top + HEIGHT + BEND // 2
            path += f"V{start}C{x} {middle + 6} {to} {middle - 6} {to} {start + BEND}"
    return f"{path}V{points[-1][1] - 2}"


def _style(parent: Node, child: Node) -> str:
    if child.kind == "run":
        return "trains"
    return "measured" if child.change_basis == "measured" and child.links[0] == parent.id else "declared"


def _columns(character: str) -> int:
    return 2 if east_asian_width(character) in "WF" else 1


def _fitted(name: str, columns: int) -> str:
    """The name, cut to fit. The cut is near its start, since versions' names differ at the end."""
    if sum(map(_columns, name)) <= columns:
        return name
    kept = (columns - 1) // max(map(_columns, name))
    return f"{name[:4]}…{name[4 - kept :]}"
