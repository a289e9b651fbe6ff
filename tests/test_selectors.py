"""The selector language, and the claims that use it."""

import json
import os
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import pytest
from builder import rows
from samples import EMAIL, GITHUB, chat, sentence

from registry import RegistryError
from registry.context.row_pool import RowPool
from registry.context.selector_inputs import SelectorInputs
from registry.context.selectors import Picker
from registry.ledger.record import encode
from registry.model import limits
from registry.model.entity import Ref
from registry.model.records.manifest import Manifest

ITEM = "Which of these rivers is the longest one in the whole of southern Europe today, and why is that so?"
ROWS = [
    {"id": 0, "source": "books", "n": 1, "url": "https://example.org/a", "text": "The Black\n cat sat."},
    {"id": "1", "source": "WEB-2", "n": 1.0, "url": "http://u@Docs.Example.org.:80?x", "text": "A black category."},
    {"id": "c", "source": "web-1", "n": "2.5", "url": "https://notexample.org/example.org", "text": f"So: {ITEM}"},
    {"id": "d", "source": "books", "n": True, "url": "example.org.evil.test", "text": "d", "note": '["black cat"]'},
    {"id": "e", "source": "", "n": 2**53 + 1, "url": ["x", "www.bücher.test/b"], "text": "held out"},
]


def picked(ws, selector, name="v1"):
    """The positions that a selector picks, when it is written in a config."""
    ws.config("corpus", "asking", claims=[{"same_as": name, "there": selector}])
    with ws.api._context() as context:
        corpus, owner = context.resolver.bare(Ref("corpus", name)), context.resolver.bare(Ref("corpus", "asking"))
        pool = RowPool(context, corpus, context.files.rows(corpus))
        picker = Picker(SelectorInputs(context, owner.ref), [pool], owner.corpus.claims[0].there, owner.entity.at())
        return np.flatnonzero(picker.picked()).tolist()


@pytest.fixture
def v1(ws):
    ws.source("web", match=["web-*"])
    ws.jsonl("data/val.jsonl", ROWS[3:])
    ws.corpus("v1", ROWS[:3], sources=["books", "web"], files={"train": "data/v1.jsonl", "val": "data/val.jsonl"})
    ws.corpus("heldout", [{"key": 9, "text": "held out"}], rows={"id": "key"})
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks=["quiz"])
    ws.write("ids.txt", '\ufeff0\r\n\r\n "c" \r\nzz')
    ws.write("ids.json", '[1,\n"d"]')
    return ws


def test_each_key_picks_its_rows(v1):
    for selector, expected in [
        ({"source": "web"}, [1, 2]),
        ({"source": ["books", "web-1"]}, [0, 2, 3]),
        ({"split": "val"}, [3, 4]),
        ({"ids": [0, 1, "e"]}, [0, 1, 4]),
        ({"ids_file": "ids.txt"}, [0, 2]),
        ({"ids_file": "ids.json"}, [1, 3]),
        ({"where": {"n": 1}}, [0]),
        ({"where": {"n": True, "text": "d"}}, [3]),
        ({"range": {"n": {"min": 1, "max": 2.5}}}, [0, 1, 2]),
        ({"range": {"n": {"min": 2**53 + 1}}}, [4]),
        ({"range": {"n": {"min": 2**53 + 2}}}, []),
        ({"contains": "black CAT"}, [0, 3]),
        ({"contains": ["held", "category"]}, [1, 4]),
        ({"domains": {"url": "example.org"}}, [0, 1]),
        ({"domains": {"url": ["https://xn--bcher-kva.test/", "*.docs.example.org"]}}, [1, 4]),
        ({"hits": "quiz"}, [2]),
        ({"hits": True}, [2]),
        ({"source": "books", "split": "train"}, [0]),
        ([{"hits": True}, {"source": "books", "split": "train"}], [0, 2]),
    ]:
        assert picked(v1, selector) == expected, selector


def test_overlaps_is_by_text_or_by_prompt(ws):
    asked = [{"role": "user", "content": "Add these. 1 2"}, {"role": "assistant", "content": "Three."}]
    ws.corpus("heldout", [{"messages": asked}, {"messages": [{"role": "assistant", "content": "Hi"}]}], rows={})
    ours = [{"instruction": "Add these.", "input": number, "output": "3"} for number in ("1 2", "0 3")]
    ws.corpus("v1", [*ours, {"id": 5, "output": "Hi"}], rows={})
    assert picked(ws, {"overlaps": "heldout"}) == [0, 2]


def test_rows_with_no_source_field_have_that_of_their_parent(ws):
    ws.source("web")
    ws.corpus("a", [{"text": "one"}, {"text": "both"}], rows={})
    ws.corpus("b", [{"text": "both"}, {"text": "two"}], rows={}, sources=["web"])
    ws.corpus("ab", [{"text": text} for text in ("two", "both", "one", "both", "new")], parent=["a", "b"])
    assert picked(ws, {"source": "books"}, "a") == [0, 1]
    assert [picked(ws, {"source": name}, "ab") for name in ("books", "web")] == [[1, 2], [0, 3]]
    assert picked(ws, {"from": "b"}, "ab") == [0, 1, 3]
    ws.corpus("mix", [{"text": "one"}], rows={}, sources=["books", "web"])
    with pytest.raises(RegistryError, match="no row is known to be from"):
        picked(ws, {"source": "web"}, "mix")


def test_hits_go_beyond_those_that_a_scan_lists(v1):
    many = limits.LISTED_HITS + 5
    v1.jsonl("data/quiz.jsonl", [{"q": " ".join("abcdefghijklm")}])
    v1.write("data/many.jsonl", '{"t":"a b c d e f g h i j k l m"}\n' * many + '{"t":"x"}\n')
    v1.config("corpus", "many", files="data/many.jsonl")
    assert picked(v1, {"hits": "quiz"}, "many") == list(range(many))


def test_what_does_not_exist_is_an_error_that_lists_what_does(v1):
    for selector, message in [
        ({"where": {"texte": "a"}}, "no row has the field 'texte'.*\n.*id, n, note, source, text, url"),
        ({"range": {"m": {"min": 0}}}, "no row has the field 'm'"),
        ({"domains": {"link": "a.test"}}, "no row has the field 'link'"),
        ({"source": "bocks"}, "no source 'bocks'\nThe sources are: books, web"),
        ({"split": "test"}, "no split 'test'\nThe splits are: train, val"),
        ({"from": "v0"}, "no parent 'v0'"),
        ({"hits": "quis"}, "no benchmark quis\nDid you mean quiz"),
        ({"overlaps": "nothing"}, "no corpus nothing"),
        ({"ids_file": "gone.txt"}, "gone.txt is not here"),
        ({"domains": {"url": "example.org/a"}}, "not a domain"),
        ({"contains": " "}, "no words"),
        ({"ids": [], "source": "web"}, "one value or more"),
        ({"ids": None, "source": "web"}, "must be a list, not nothing"),
        ({"where": {}, "source": "web"}, "one key or more"),
        ({"hits": False, "source": "web"}, "true or a list"),
        ({}, "one key or more"),
        ({"colour": "red"}, "unknown key"),
    ]:
        with pytest.raises(RegistryError, match=message) as raised:
            picked(v1, selector)
        assert raised.value.file == "conf/corpus/asking.yaml", selector


def test_disjoint_from_compares_what_rows_say(ws):
    ws.corpus("eval", rows(range(3)))
    renamed = [row | {"id": f"train-{row['id']}", "score": 1} for row in rows(range(2, 6))]
    claims = [{"disjoint_from": "eval"}, {"disjoint_from": "eval", "fields": "id"}]
    ws.corpus("v1", renamed, claims=claims)
    found = {one.id: one for one in ws.api.check("v1", only="lineage").findings}
    assert (found["lineage:claim:1"].status, found["lineage:claim:2"].status) == ("fail", "pass")
    assert found["lineage:claim:1"].message.endswith(
        "1 row in both, 3 only here, 2 only in eval, by training text (score, text against text; text)"
    )
    ws.corpus("ids", [{"id": "x", "source": "books"}], claims=claims[:1])
    assert ws.blocking("ids", only="lineage") == {"lineage:claim:1": "fail"}


def test_each_side_of_a_claim_has_its_selector_and_all_share_one_pass(v1, monkeypatch):
    claims = [
        {"disjoint_from": "v1", "there": {"split": "train"}, "here": {"contains": "held out"}},
        {"same_as": "v1", "there": {"split": "val"}, "here": {"range": {"n": {"min": 5}}}},
        {"subset_of": "v1", "here": {"hits": True, "source": "books"}},
    ]
    v1.corpus("v2", ROWS[2:], claims=claims, sources=["books", "web"])
    expected = {"lineage:claim:2": "fail", "lineage:claim:3": "fail"}
    assert v1.blocking("v2", only="lineage", records_only=True) == expected
    v1.config("corpus", "v2", claims=claims[1:])
    monkeypatch.setenv("REGISTRY_CACHE_DIR", os.devnull)
    opened, real_open = Counter(), os.open
    monkeypatch.setattr(os, "open", lambda path, *more: opened.update([Path(path).name]) or real_open(path, *more))
    assert v1.blocking("v2", only="lineage") == {"lineage:claim:1": "fail", "lineage:claim:2": "fail"}
    assert (opened["v1.jsonl"], opened["v2.jsonl"]) == (1, 1)


@pytest.mark.parametrize("change", ["layout", "splits", "ids", "nothing"])
def test_a_proof_does_not_outlive_what_it_rests_on(v1, change):
    v1.corpus("v2", rows(range(2)), claims=[{"disjoint_from": "v1", "there": {"ids_file": "ids.txt"}}])
    if change == "ids":
        v1.write("ids.txt", "e")
    swapped = {"val": "data/v1.jsonl", "train": "data/val.jsonl"}
    v1.config("corpus", "v1", **{"layout": {"rows": {"id": "id"}}, "splits": {"files": swapped}}.get(change, {}))
    v1.api.stamp("v1", replace=True)
    (v1.root / "data/v1.jsonl").unlink()
    assert v1.blocking("v2", only="lineage") == ({} if change == "nothing" else {"lineage:claim:1": "unknown"})


@pytest.mark.parametrize("released", [False, True])
def test_an_old_proof_by_whole_rows_counts_only_for_a_release(ws, released):
    ws.corpus("eval", rows(range(3)))
    ws.corpus("v1", rows(range(3, 6)), claims=[{"disjoint_from": "eval"}])
    manifest = json.loads(ws.read("manifests/corpus/v1.json"))
    del manifest["claims"][0]["layout"], manifest["claims"][0]["result"]["compared"], manifest["seal"]
    ws.write("manifests/corpus/v1.json", encode("corpus=v1", msgspec.convert(manifest, Manifest))[1])
    ws.ready("v1")
    assert "Proved claims" not in ws.read("cards/v1.md")
    if released:
        ws.api.release("v1")
    blocking = ws.blocking("v1", only=["lineage", "figures"], records_only=True)
    assert blocking == ({} if released else {"lineage:claim:1": "unknown"})
    assert ws.api.stamp("v1").written != released
    assert ws.blocking("v1", only="lineage", records_only=True) == {}


def test_only_digests_of_words_ids_and_domains_leave_the_config(ws, tmp_path):
    ws.corpus("v1", rows(range(3), url="https://a.test"))
    private = [{"contains": "Zanzibar"}, {"ids": ["zanzibar-1", "r5"]}, {"domains": {"url": "zanzibar.test"}}]
    claims = [{"disjoint_from": "v1", "here": private}, {"subset_of": "v1", "here": {"from": "v1"}}]
    ws.corpus("v2", rows([0, 5], url="https://a.test"), parent="v1", claims=claims)
    ws.ready("v2")
    ws.api.release("v2")
    ws.api.site(ws.root / "site")
    commands = [["resolve", "v2"], ["diff", "v1", "v2"], ["check", "v2"], ["export", "v2", "--to", "intoto"]]
    printed = [ws.cli(*command, *more).out for command in commands for more in ([], ["--json"])]
    written = [content.decode() for path, content in ws.files().items() if path.name != "v2.yaml"]
    assert not [text for text in printed + written if "zanzibar" in text.lower()]
    recorded = json.loads(ws.read("manifests/corpus/v2.json"))["claims"]
    assert recorded[1]["claim"]["here"] == [{"from": ["v1"]}]
    digest = recorded[0]["claim"]["here"][0]["contains"]
    assert ws.api.resolve("v2").config["claims"][0]["here"][0] == {"contains": digest}
    assert f"| disjoint_from v1 (here contains: {digest[:15]}…, or ids: " in ws.read("cards/v2.md")
    ws.replace("conf/corpus/v2.yaml", "Zanzibar", "Pemba")
    assert ws.blocking("v2", only="lineage", records_only=True) == {"lineage:claim:1": "unknown"}


def test_flagged_picks_the_rows_with_a_mark(ws):
    train = [chat(GITHUB), chat(EMAIL), chat("a", ""), chat("a" * 500), chat(sentence(1)), chat("Hi!"), chat("b")]
    ws.jsonl("data/val.jsonl", [chat(sentence(1), "Another."), chat("Hi!", "Another."), chat("b")])
    ws.corpus("v1", train, rows={}, files={"train": "data/v1.jsonl", "val": "data/val.jsonl"})
    with pytest.raises(RegistryError, match="max_length"):
        picked(ws, {"flagged": "too_long"})
    ws.config("corpus", "v1", rows={"max_length": 400})
    marks = ["secrets", "personal", "invalid", "too_long", "split_overlap"]
    assert [picked(ws, {"flagged": mark}) for mark in marks] == [[0], [1], [2], [3], [4, 6]]
    assert picked(ws, {"flagged": marks[:2]}) == [0, 1]


@pytest.mark.parametrize("where", [{"toxic": True}, {"score": 1}, {"lang": ["de", "en"]}, {"lang": "DE"}])
def test_a_value_that_the_rows_have_only_in_another_form_is_an_error(v1, where):
    v1.write("data/table.csv", "text,toxic,score,lang\nA first row.,True,1.0,de\nA second row.,False,0.5,fr\n")
    v1.config("corpus", "table", files="data/table.csv")
    with pytest.raises(RegistryError, match="some have it in another form"):
        picked(v1, {"where": where}, "table")
    assert [picked(v1, {"where": one}, "table") for one in ({"toxic": "True"}, {"lang": "it"})] == [[0], []]
