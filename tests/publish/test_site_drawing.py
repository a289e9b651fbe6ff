import random
import re
from itertools import combinations, pairwise

import pytest
from attrs import evolve

from registry.model.lineage.view import Node
from registry.publish.site.drawing import LINE, views
from registry.publish.site.layout import place


def node(number, parents, kind="corpus"):
    links = tuple(f"corpus=v{parent}" for parent in dict.fromkeys(parents))
    change = "1,000 edited, 2,000 removed, 3,000 added" if links and kind == "corpus" else None
    name = f"v{number}" + "-and-a-long-ending" * (number % 5 == 4) * (number % 7)
    return Node(f"{kind}=v{number}", name, kind, "stamped", "measured", None, 1, None, links, change, None, ())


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
        assert all(box.width / 2 <= box.x <= family.width - box.width / 2 for box in boxes)
        for one, other in pairwise(boxes):
            apart = other.y - LINE * len(other.label) > one.y + one.height
            assert other.x - one.x > (one.width + other.width) / 2 if one.y == other.y else apart
        at = {(box.x, box.y): box.node.id for box in boxes}
        under = {(box.x, box.y + box.height): box.node.id for box in boxes}
        for arrow in family.arrows:
            x, y = map(int, re.match(r"M(\d+) (\d+)", arrow.path).groups())
            to, end = map(int, re.search(r"(\d+) \d+V(\d+)$", arrow.path).groups())
            joined.append((under[x, y], at[to, end + 2]))
            assert end > y
    assert sorted(joined) == sorted((link, one.id) for one in nodes for link in one.links)
    assert sum(len(family.boxes) for family in view.families) == len(nodes)


@pytest.mark.parametrize(("runs", "shown"), [(2, [False, True]), (20, [True, False])])
def test_runs_are_shown_at_first_only_where_they_fit(runs, shown):
    found = views([node(0, []), *(node(n, [0], "run") for n in range(runs))])
    assert [view.shown for view in found] == shown
    assert [len(view.families[0].boxes) for view in found] == [1, 1 + runs]


def test_a_name_is_never_cut_and_breaks_between_its_words():
    names = [f"sft/instruction-mix-{kind}-long_context-multilingual-final" for kind in ("raw", "deduped")]
    [view] = views([evolve(node(n, []), name=name) for n, name in enumerate([*names, "語" * 40, "W" * 90])])
    lines = [family.boxes[0].name for family in view.families]
    assert ["".join(one) for one in lines] == [*names, "語" * 40, "W" * 90]
    assert lines[0] == ("sft/instruction-mix-raw-", "long_context-multilingual-", "final")
    assert all(family.width < 300 for family in view.families)


def test_the_edges_of_a_tree_do_not_cross():
    chance = random.Random(1)
    edges = [(chance.randrange(max(0, n - 20), n), n) for n in range(1, 300)]
    x, rank, _ = place([100] * 300, edges, 20)
    level = [(one, other) for one, other in combinations(edges, 2) if rank[one[0]] == rank[other[0]]]
    assert level and all((x[a] - x[c]) * (x[b] - x[d]) >= 0 for (a, b), (c, d) in level)
