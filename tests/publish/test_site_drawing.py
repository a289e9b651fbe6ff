import random
import re
from itertools import pairwise

import pytest

from registry.model.lineage.view import Node
from registry.publish.site.drawing import HEIGHT, LINE, views


def node(number, parents, kind="corpus"):
    links = tuple(f"corpus=v{parent}" for parent in dict.fromkeys(parents))
    change = "1,000 edited, 2,000 removed, 3,000 added" if links and kind == "corpus" else None
    return Node(f"{kind}=v{number}", f"v{number}", kind, "stamped", "measured", None, 1, None, links, change, None, ())


def tangle(seed):
    chance = random.Random(seed)
    return [
        node(n, [chance.randrange(n) for _ in range(chance.choice([0, 1, 1, 1, 2, 3]) if n else 0)]) for n in range(80)
    ]


GRAPHS = [*map(tangle, range(20)), [node(n, [n - 1] if n % 200 else []) for n in range(1000)]]


@pytest.mark.parametrize("nodes", GRAPHS)
def test_no_boxes_overlap_and_each_edge_joins_its_own_two(nodes):
    [view] = views(nodes)
    assert views(nodes) == [view]
    joined = []
    for family in view.families:
        boxes = sorted(family.boxes, key=lambda box: (box.y, box.x))
        assert all(family.box_width / 2 <= box.x <= family.width - family.box_width / 2 for box in boxes)
        for one, other in pairwise(boxes):
            apart = other.y - LINE * len(other.label) > one.y + HEIGHT
            assert other.x - one.x > family.box_width if one.y == other.y else apart
        at = {(box.x, box.y): box.node.id for box in boxes}
        for arrow in family.arrows:
            x, y = map(int, re.match(r"M(\d+) (\d+)", arrow.path).groups())
            to, end = map(int, re.search(r"(\d+) \d+V(\d+)$", arrow.path).groups())
            joined.append((at[x, y - HEIGHT], at[to, end + 2]))
            assert end > y
    assert sorted(joined) == sorted((link, one.id) for one in nodes for link in one.links)
    assert sum(len(family.boxes) for family in view.families) == len(nodes)


@pytest.mark.parametrize(("runs", "shown"), [(2, [False, True]), (20, [True, False])])
def test_runs_are_shown_at_first_only_where_they_fit(runs, shown):
    found = views([node(0, []), *(node(n, [0], "run") for n in range(runs))])
    assert [view.shown for view in found] == shown
    assert [len(view.families[0].boxes) for view in found] == [1, 1 + runs]
