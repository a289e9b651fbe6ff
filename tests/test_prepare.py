"""`registry prepare`: one config, `prepare`, a commit and `release`."""

import json
import sys
from collections import Counter

import pytest
from builder import rows
from samples import GITHUB

from registry import Workspace
from registry.storage.reader import BlockReader

ITEM = "Which of these rivers is the longest one in the whole of southern Europe today, and why is that so?"
PUBLISH = {"license": "CC-BY-4.0", "documents": "cards/v2.md"}
COUNTING = """
from pathlib import Path
from registry.model.findings import Finding

def check(subject, evidence):
    with (Path({log!r})).open("a") as log:
        log.write("validator ")
    yield Finding("pass" if "books" in evidence.text("cards/v2.md").lower() else "fail", "the card is there")
"""


@pytest.fixture
def quiz(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    return ws


def test_a_clean_version_is_one_config_prepare_a_commit_and_release(quiz):
    quiz.corpus("v1", rows(range(5)) + rows([5], text=ITEM))
    quiz.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"drop": {"hits": True}}], publish=PUBLISH)
    done = quiz.cli("prepare", "v2")
    assert done.code == 0 and "1 drop hits: true" in " ".join(done.out.split()) and "registry release" in done.out
    quiz.commit()
    assert {one.status for one in quiz.api.release("v2").findings} == {"pass"}
    before = quiz.files()
    again = quiz.cli("prepare", "v2", "--json").json
    assert (again["ok"], again["stamp"]["steps"][0]["rows_out"], quiz.files()) == (True, 5, before)


def test_it_shows_just_what_release_would_refuse_after_the_commit(quiz):
    quiz.jsonl("data/gone.jsonl", [{"q": ITEM}])
    quiz.config("benchmark", "gone", files="data/nowhere.jsonl")
    quiz.corpus("v1", rows([1], text=ITEM) + rows([2], key=GITHUB), stamp=False)
    done = quiz.cli("prepare", "v1", "--json")
    blocking = {one.id: one.status for one in quiz.api.prepare("v1").findings if one.blocks}
    assert done.code == 1 and GITHUB not in done.out
    assert set(blocking) == {"contamination:quiz", "contamination:gone:unreadable", "secrets:rows"}
    quiz.commit()
    assert quiz.blocking("v1") == blocking


def test_other_bytes_need_replace_and_a_version_needs_no_card_or_rows(ws):
    ws.corpus("v1", rows(range(3)), publish=None)
    ws.jsonl("data/v1.jsonl", rows(range(4)))
    assert "--replace" in ws.cli("prepare", "v1").err
    done = ws.api.prepare("v1", replace=True)
    assert (done.stamp.rows, done.card, done.ok) == (4, None, False)
    ws.write("shard.bin", b"\1\0\0\0")
    ws.corpus("shards", [], stamp=False, files="shard.bin", rows={"tokens": {"dtype": "uint16"}})
    assert {one.id for one in ws.api.prepare("shards").findings if one.blocks} == {"content:unread"}


def test_it_records_what_the_policy_asks_for_once_so_that_ci_needs_no_data(ws):
    log = ws.write("../log", "")
    command = [sys.executable, "-S", "-c", f"open({str(log)!r}, 'a').write('command ')"]
    ws.write("validators/carded.py", COUNTING.format(log=str(log)))
    ws.corpus("v2", rows(range(3)), stamp=False, rows={"id": "id", "source": "source", "max_length": 99})
    assert ws.api.prepare("v2").profile.duplicates.near is None
    asked = {"attestations": {"works": {"command": command}}, "limits": {"near_duplicates": 0, "too_long": 0}}
    ws.config("policy", "default", validators="carded", **asked)
    assert ws.api.prepare("v2").ok and log.read_text() == "command validator "
    before = ws.files()
    assert ws.api.prepare("v2").ok and log.read_text().count("command") == 1 and ws.files() == before
    ws.commit()
    assert ws.blocking("v2", records_only=True) == {}


def test_a_run(quiz):
    quiz.corpus("v1", rows(range(3)))
    quiz.write("weights.bin", "1")
    quiz.config("run", "r", corpus="v1", files="weights.bin", publish={"license": "MIT", "documents": "model.md"})
    assert quiz.api.prepare("run=r").ok
    quiz.commit()
    assert quiz.api.release("run=r").written


@pytest.mark.parametrize("output", [None, "v2.jsonl", "v2.jsonl.gz"])
def test_each_file_is_parsed_at_most_once(quiz, monkeypatch, output):
    values = [row | {"text": f"{row['text']} {'pad ' * 200}"} for row in rows(range(3000))]
    quiz.corpus("v1", values[:1] + values if output else values, stamp=bool(output))
    if output:
        quiz.config("corpus", "v2", parent="v1", files=output, build=[{"dedupe": {}}], publish=PUBLISH)
    parsed, hashed, finish = Counter(), Counter(), BlockReader.finish
    monkeypatch.setattr(
        "registry.rows.formats.jsonl._decode", lambda line: parsed.update([bytes(line).strip()]) or json.loads(line)
    )
    monkeypatch.setattr(BlockReader, "finish", lambda self: hashed.update([self.file.path]) or finish(self))
    assert Workspace(quiz.root, jobs=1).prepare("v2" if output else "v1").ok
    del hashed["data/quiz.jsonl"]
    assert (parsed[json.dumps(values[-1]).encode()], set(hashed.values())) == (1, {1})


def test_a_build_outlives_its_retired_parent_and_may_take_its_path(ws):
    ws.jsonl("quiz.jsonl", [{"q": "Which river runs through the old town of Prague?"}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.corpus("raw", rows(range(5)))
    ws.api.build("clean", parent="raw", drop="hits=true")
    ws.jsonl("quiz.jsonl", [{"q": "Which river runs through the old town of Krakow?"}])
    assert ws.blocking("clean", only="lineage") == {"lineage:build": "fail"}
    ws.api.retire("raw", reason="The disk is full.")
    (ws.root / "data/raw.jsonl").unlink()
    assert ws.api.prepare("clean").ok
    ws.corpus("other", rows([9]))
    ws.config("corpus", "later", parent="other", build=[], files="data/raw.jsonl")
    assert ws.api.build("later").outcome == "built"


def test_prepare_does_not_take_other_bytes_for_a_runs_retired_corpus(ws):
    ws.jsonl("quiz.jsonl", [{"q": "Which river runs through the old town of Prague?"}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.corpus("v1", rows(range(5)))
    ws.api.scan("v1")
    ws.api.launch("model", {}, corpus="v1")
    ws.write("out/model.safetensors", "w" * 2000)
    ws.config("run", "model", files="out", publish={"license": "CC-BY-4.0", "documents": ["model.md"]})
    ws.jsonl("data/v1.jsonl", rows(range(9)))
    ws.api.retire("v1", reason="It was written over.")
    prepared = {one.id for one in ws.api.prepare("run=model").findings if one.blocks}
    ws.commit()
    assert prepared == set(ws.blocking("run=model")) == {"contamination:rescan:v1", "bytes:file:data/v1.jsonl"}
