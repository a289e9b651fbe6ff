"""What a run rests on, and what it must have to be released."""

import numpy as np
import pytest
from builder import rows

from registry import Refused
from registry.ledger.store import manifest_path, writing
from registry.model.entity import Ref

HELD_OUT = {"train": ["a.jsonl"], "val": ["b.jsonl"]}


@pytest.fixture
def split(ws):
    ws.jsonl("a.jsonl", rows(range(3)))
    ws.jsonl("b.jsonl", rows([5]))
    ws.corpus("v1", [], files=HELD_OUT)
    return ws


def trained(ws):
    ws.config("run", "r", corpus="v1")
    ws.api.stamp("r")


def released_child(ws):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.ready("v2")
    ws.api.release("v2")


@pytest.mark.parametrize("rely", [trained, released_child])
@pytest.mark.parametrize("files", [["a.jsonl", "b.jsonl"], {"val": ["a.jsonl"], "train": ["b.jsonl"]}])
def test_splits_cannot_change_under_what_rests_on_them(split, rely, files):
    rely(split)
    split.config("corpus", "v1", files=files)
    with pytest.raises(Refused, match="rests on v1 with other splits"):
        split.api.stamp("v1", replace=True)


def test_a_run_knows_its_splits_though_the_manifest_is_deleted_or_merged_over(split):
    ref = Ref("corpus", "v1")
    split.corpus("joined", [], files=["a.jsonl", "b.jsonl"])
    trained(split)
    split.config("corpus", "v1", files=["a.jsonl", "b.jsonl"])
    (split.root / manifest_path(ref)).unlink()
    with pytest.raises(Refused, match="other splits"):
        split.api.stamp("v1")
    with writing(split.root) as writer:
        writer.put_manifest(manifest_path(ref), ref, writer.manifest(Ref("corpus", "joined")))
    assert [one.id for one in split.api.verify("r").findings if one.blocks] == ["bytes:corpus:v1"]


def test_a_run_with_no_weights_verifies_and_is_released_only_with_a_limitation(split):
    split.config("run", "r", publish={"license": "CC-BY-4.0", "documents": "model.md"})
    trained(split)
    split.ready("r")
    assert split.api.verify("r").ok and split.blocking("r") == {"bytes:weights": "unknown"}
    split.config("run", "r", limitations={"a": {"statement": "The weights were lost.", "covers": "bytes:weights"}})
    split.ready("r")
    assert split.api.release("r").written


@pytest.mark.parametrize(("second", "blocking"), [("1", {}), ("2", {"lineage:tokenizers": "review"})])
def test_shards_of_two_tokenizers_need_a_person(ws, second, blocking):
    for name, content in (("a", "1"), ("b", second)):
        ws.write(f"{name}.json", content)
        ws.write(f"{name}.bin", np.array([5, ord(name)], "<u2").tobytes())
        ws.config(
            "corpus", name, files=f"{name}.bin", rows={"tokens": {"dtype": "uint16", "tokenizer": f"{name}.json"}}
        )
        ws.api.stamp(name)
    ws.config("run", "first", corpus="a")
    ws.config("run", "mixed", corpus=["a", "b"])
    ws.config("run", "later", corpus="b", base="first")
    for run in ("first", "mixed", "later"):
        ws.api.stamp(run)
    assert ws.blocking("mixed", only="lineage") == ws.blocking("later", only="lineage") == blocking


def test_a_diff_of_runs_shows_their_artifacts(split):
    for name, content in (("one", "1"), ("same", "1"), ("other", "2")):
        split.write(f"{name}.log", content)
        split.config("run", name, corpus="v1", artifacts={"settings": f"{name}.log"})
        split.api.stamp(name)
    same, other = (split.cli("diff", "one", name, "--exit-code") for name in ("same", "other"))
    assert (same.code, "settings" in same.out, other.code, "settings" in other.out) == (0, False, 1, True)
