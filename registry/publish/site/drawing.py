"""The lineage graph in pixels: one drawing for each connected family, with parents above their children."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise, zip_longest
from textwrap import wrap
from unicodedata import east_asian_width

from attrs import frozen

from registry.model.entity import Ref
from registry.model.lineage.graph import reachable
from registry.model.lineage.view import GraphView, Node
from registry.publish.site.layout import place
from registry.publish.site.text import public

HEIGHT, GAP, LINE, NAME_LINE, MARGIN = 50, 20, 14, 16, 6
BEND, STEM = 30, 14
# Names are set in a monospaced font, in which a character is about this wide.
CHARACTER, PADDING = 7.9, 28
NARROWEST, WIDEST = 19, 28
SCREEN = 1150


@frozen
class Box:
    """`x` is its middle and `y` its top. `name` and `label`, the change that stands above it, are in lines."""

    node: Node
    x: int
    y: int
    width: int
    height: int
    name: tuple[str, ...]
    label: tuple[str, ...]


@frozen
class Arrow:
    path: str
    style: str
    to: Node


@frozen
class Drawing:
    """`boxes` are in reading order."""

    width: int
    height: int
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
    numbers = {Ref.parse(node.id): number for number, node in enumerate(drawn)}
    beside: dict[Ref, list[Ref]] = {ref: [] for ref in numbers}
    for parent, child, _ in GraphView(tuple(drawn)).edges():
        beside[Ref.parse(child.id)].append(Ref.parse(parent.id))
        beside[Ref.parse(parent.id)].append(Ref.parse(child.id))
    families: list[list[Node]] = []
    while beside:
        family = reachable([next(iter(beside))], beside.pop)
        families.append([drawn[number] for number in sorted(numbers[ref] for ref in family)])
    return [_draw(family) for family in sorted(families, key=len, reverse=True)]


def _draw(nodes: Sequence[Node]) -> Drawing:
    """`nodes` are one family, each after those that it links to."""
    names = [_lines(public(node.name)) for node in nodes]
    columns = [max(NARROWEST, *map(_columns, name)) for name in names]
    widths = [round(number * CHARACTER) + PADDING for number in columns]
    heights = [HEIGHT + NAME_LINE * (len(name) - 1) for name in names]
    labels = [tuple(wrap(public(node.change or ""), number + 7)) for node, number in zip(nodes, columns, strict=True)]
    numbers = {node.id: number for number, node in enumerate(nodes)}
    edges = [(numbers[parent.id], numbers[child.id]) for parent, child, _ in GraphView(tuple(nodes)).edges()]
    middles, ranks, routes = place(widths, edges, GAP)
    # Below each rank lies room for the edges to bend, and then for the next rank's tallest label.
    tallest, label_room = [0] * (max(ranks) + 1), [STEM] * (max(ranks) + 1)
    for rank, height, label in zip(ranks, heights, labels, strict=False):
        tallest[rank] = max(tallest[rank], height)
        label_room[rank] = max(label_room[rank], STEM + 4 + LINE * len(label))
    steps = (height + BEND + room for height, room in zip(tallest, label_room[1:], strict=False))
    tops = list(accumulate(steps, initial=MARGIN))
    spans = [(x - width / 2, x + width / 2) for x, width in zip_longest(middles, widths, fillvalue=0)]
    left = min(start for start, _ in spans) - MARGIN
    xs = [round(x - left) for x in middles]
    boxes = [Box(one, xs[n], tops[ranks[n]], widths[n], heights[n], names[n], labels[n]) for n, one in enumerate(nodes)]

    def arrow(route: list[int]) -> Arrow:
        """It bends only just below a rank, where no box or label stands."""
        parent, child = boxes[route[0]], boxes[route[-1]]
        path = f"M{parent.x} {parent.y + parent.height}"
        for upper, lower in pairwise(route):
            if (x := xs[upper]) != (to := xs[lower]):
                start = tops[ranks[upper]] + tallest[ranks[upper]]
                path += f"V{start}C{x} {start + BEND // 2 + 6} {to} {start + BEND // 2 - 6} {to} {start + BEND}"
        return Arrow(f"{path}V{child.y - 2}", _style(parent.node, child.node), child.node)

    return Drawing(
        round(max(end for _, end in spans) - left + MARGIN),
        tops[-1] + tallest[-1] + MARGIN,
        tuple(sorted(boxes, key=lambda box: (box.y, box.x))),
        tuple(map(arrow, routes)),
    )


def _style(parent: Node, child: Node) -> str:
    if child.kind == "run":
        return "trains"
    return "measured" if child.change_basis == "measured" and child.links[0] == parent.id else "declared"


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _lines(name: str) -> tuple[str, ...]:
    """The whole name, broken after its separators where it can be. Any cut could make two names look alike."""
    lines = [""]
    for word in re.split(r"(?<=[-_/ ])", name):
        for piece in [word] if _columns(word) <= WIDEST else word:
            if _columns(lines[-1] + piece) > WIDEST:
                lines.append("")
            lines[-1] += piece
    return tuple(lines)
