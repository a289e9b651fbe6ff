"""A config that needs no composing is what Hydra would have made of it."""

import json
import random

import pytest

from registry.config.compose import compose
from registry.config.single_file import as_written
from registry.system.snapshot import work_tree

WORDS = ["a", "a.b", "", "_self_", "_target_", "hydra", "$", "{x}", "\\", "??", "1.10", "no", "é", "0", "a b", "a[0]"]
FILE = "conf/corpus/v1.yaml"


def made_up(chance, depth):
    kind = chance.randrange(3) if depth else 0
    if kind == 0:
        return chance.choice([*WORDS, None, True, 7, -0.5])
    items = [made_up(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if kind == 1 else {chance.choice(WORDS): one for one in items}


@pytest.mark.parametrize("seed", range(30))
def test_it_equals_what_hydra_composes(ws, seed):
    chance = random.Random(seed)
    ws.write(FILE, json.dumps({word: made_up(chance, 3) for word in chance.sample(WORDS, 4)}, indent=1))
    assert as_written(work_tree(ws.root), FILE) == compose(work_tree(ws.root), FILE)


@pytest.mark.parametrize("text", ["defaults: []", "a: ${b}\nb: 1", "a: '\\${b}'", "a: ???"])
def test_all_else_is_left_to_hydra(ws, text):
    ws.write(FILE, text)
    assert as_written(work_tree(ws.root), FILE) is None
