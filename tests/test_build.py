"""`registry build`: its steps, its records, and what it promises of the files."""

import gzip
import hashlib
import json
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from builder import rows
from samples import EMAIL, GITHUB

from registry import Refused, RegistryError, Workspace

ROOT = Path(__file__).parents[1]
ITEM = "Which of these rivers is the longest one in the whole of southern Europe today, and why is that so?"


def build(ws, *steps, name="v2", replace=False, **keys):
    ws.config("corpus", name, **{"parent": "v1", "files": f"data/{name}.jsonl", "build": list(steps)} | keys)
    return ws.api.build(name, replace=replace)


def read(ws, path="data/v2.jsonl", field="id"):
    values = [json.loads(line) for line in ws.read(path).splitlines()]
    return [row[field] for row in values] if field else values


def chat(question, answer="So.", **more):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}], **more}


@pytest.fixture
def v1(ws):
    ws.source("wiki")
    layout = {"id": "id", "source": "source", "tokens": {"column": "n"}}
    ws.corpus("v1", rows(range(12), n=3) + rows(range(12, 20), "wiki", n=5), sources=["books", "wiki"], rows=layout)
    return ws


def test_the_funnel_is_in_the_result_the_manifest_the_card_the_site_and_the_diff(v1):
    steps = [{"drop": {"source": "wiki"}, "why": "Its <terms> are unclear."}, {"keep": {"ids": ["r1", "r2", "r15"]}}]
    v1.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=steps, publish={"documents": "README.md"})
    before = v1.files()
    dry = v1.cli("build", "v2", "--dry-run", "--json").json
    assert v1.files() == before and (dry["rows"], dry["tokens"], dry["written"]) == (2, 6, False)
    done = v1.cli("build", "corpus=v2", "--json").json
    funnel = [[one[key] for key in ("step", "rows_in", "rows_out", "tokens_in", "tokens_out")] for one in done["steps"]]
    assert funnel == [["drop", 20, 12, 76, 36], ["keep", 12, 2, 36, 6]] and dry["steps"] == done["steps"]
    assert done["sha256"] == hashlib.sha256(v1.read("data/v2.jsonl").encode()).hexdigest()
    assert json.loads(v1.read("manifests/corpus/v2.json"))["build"]["steps"][0]["rows_out"] == 12
    v1.api.card("v2")
    assert "| 1 drop source: wiki | 20 | 12 | 76 | 36 | Its \\<terms> are unclear. |" in v1.read("README.md")
    v1.api.site(v1.root / "site")
    assert "Its &lt;terms&gt; are unclear." in v1.read("site/corpus-v2.html")
    assert "by step 2 (keep)" in v1.cli("diff", "v1", "v2").out


@pytest.mark.parametrize("cached", [True, False])
def test_a_diff_says_which_step_removed_each_row_and_shows_none_that_was_dropped_unnamed(ws, monkeypatch, cached):
    ws.corpus("v1", [*rows(range(5)), *rows([0]), {"id": "x", "source": "books", "text": "Call Zanzibar."}])
    build(ws, {"drop": {"where": {"id": "r3"}}}, {"drop": {"contains": "zanzibar"}}, {"dedupe": {}, "why": "Copies."})
    build(ws, name="v3", parent="v2")
    if not cached:
        monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root.parent / "empty"))
    removed = [(one.id, one.removed_by.number, one.removed_by.why) for one in ws.api.changed_rows("v1", "v2")]
    assert removed == [("r3", 1, None), ("r0", 3, "Copies."), (None, 2, None)]
    shown = [ws.cli("diff", "v1", new, "--format", form).out for new in ("v2", "v3") for form in ("jsonl", "markdown")]
    assert "zanzibar" not in "".join([*shown, ws.read("manifests/corpus/v2.json")]).lower()
    assert "x" in [one.id for one in ws.api.changed_rows("v1", "v2", reveal=True)]


def test_rows_keep_their_bytes_and_the_stamp_is_the_one_that_reading_them_gives(ws, monkeypatch):
    lines = [b'{"id":1,  "t":"\\u00e9"}', b'{"t": NaN, "id": 2}', b'{"id": 3, "t": "\\ud83d", "x": 1e2}', b'{"id":4}']
    ws.corpus("v1", [], stamp=False, rows={"id": "id"})
    ws.write("data/v1.jsonl", b"\xef\xbb\xbf" + lines[0] + b"\r\n\r\n" + b"\n".join(lines[1:]))
    ws.api.stamp("v1")
    build(ws)
    assert (ws.root / "data/v2.jsonl").read_bytes() == b"\n".join(lines) + b"\n"
    build(ws, {"drop": {"ids": 3}}, {"shuffle": 1}, name="v3", files="data/v3.jsonl.gz")
    assert sorted(gzip.decompress((ws.root / "data/v3.jsonl.gz").read_bytes()).split(b"\n")) == sorted(
        [b"", *lines[:2], lines[3]]
    )
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root.parent / "empty"))
    assert not ws.api.stamp("v2").written and not ws.api.stamp("v3").written


def test_a_build_from_stamped_lines_sweeps_no_row_and_still_counts_what_they_hold(ws, monkeypatch):
    ws.corpus("v1", [*rows([-1, -2], key=GITHUB), *rows([*range(20), 0]), *rows([-3], note=EMAIL)])
    with monkeypatch.context() as patch:
        patch.setattr("registry.rows.sweep.read_units", lambda *_: pytest.fail("a file was parsed"))
        assert build(ws, {"dedupe": {}}, {"shuffle": 1}).rows == 23
    marked = {"secrets.github": GITHUB, "personal.email": EMAIL}
    lines = list(enumerate(ws.read("data/v2.jsonl").splitlines(), 1))
    places = {mark: [f"data/v2.jsonl:{at}" for at, line in lines if value in line] for mark, value in marked.items()}
    assert {mark: ws.api.profile("v2").places[mark] for mark in marked} == places


def test_chance_is_the_same_everywhere_and_independent_between_steps(v1):
    build(v1, {"sample": {"rows": 10, "seed": 1}}, {"shuffle": {"seed": 1}})
    assert " ".join(read(v1)) == "r8 r16 r14 r12 r17 r19 r4 r18 r9 r13"
    build(v1, {"shuffle": {"seed": 42, "buckets": 16}}, replace=True)
    assert " ".join(read(v1)).replace("r", "") == "0 9 6 17 8 4 19 3 16 10 2 12 14 7 1 13 15 5 18 11"
    v1.corpus("many", rows(range(500)) * 2)
    build(v1, {"sample": {"share": 0.5}}, {"sample": {"share": 0.5}}, parent="many", replace=True)
    copies = Counter(Counter(read(v1)).values())
    assert copies[1] + 2 * copies[2] == 250 and 15 < copies[2] < 50


def test_a_sample_keeps_the_other_rows_and_the_order(v1):
    build(v1, {"sample": {"rows": 3, "only": {"source": "books"}}})
    kept = [int(id[1:]) for id in read(v1)]
    assert kept == sorted(kept) and kept[3:] == list(range(12, 20))
    assert build(v1, {"sample": {"tokens": 11, "only": {"source": "wiki"}}}, replace=True).tokens == 36 + 15


def test_dedupe_keeps_the_first_or_the_held_out_copy(ws):
    long = " ".join(f"word{n}" for n in range(60))
    train = [chat("a", id=1), chat("a", "No.", id=2), chat("b", id=3, k=1), chat("a", id=4), {"id": 5}, {"id": 6}]
    ws.jsonl("data/val.jsonl", [chat("b", id=7), chat(f"{long} end", id=9, k="1")])
    splits = {"train": "data/v1.jsonl", "val": "data/val.jsonl"}
    ws.corpus("v1", [*train, chat(long, id=8)], rows={"id": "id", "text": "messages"}, files=splits)
    for settings, expected in [
        ({}, [1, 2, 5, 6, 8]),
        ("prompt", [1, 5, 6, 8]),
        ({"by": ["k"]}, [1, 2, 4, 5, 6, 8]),
        ({"near": 0.8}, [1, 2, 5, 6]),
    ]:
        build(ws, {"dedupe": settings}, files={"train": "t.jsonl", "val": "v.jsonl"}, replace=True)
        assert (read(ws, "t.jsonl"), read(ws, "v.jsonl")) == (expected, [7, 9]), settings


def test_split_keeps_like_rows_together_and_later_steps_see_the_splits(ws):
    values = [chat(f"q{n // 2}", f"a{n}", id=n) for n in range(100)] + [
        chat("same", f"{n}", id=n) for n in range(100, 200)
    ]
    ws.corpus("v1", values, rows={"id": "id"})
    files = {name: f"{name}.jsonl" for name in ("train", "val", "test")}
    steps = (
        {"split": {"shares": {"val": 0.1, "test": 0.05}, "seed": 3}},
        {"sample": {"rows": 3, "only": {"split": "test"}}},
    )
    build(ws, *steps, files=files)
    prompts = {name: [turns[0]["content"] for turns in read(ws, path, "messages")] for name, path in files.items()}
    assert [len(one) for one in prompts.values()] == [170, 20, 3]
    assert sum(len(set(one)) for one in prompts.values()) == len({one for each in prompts.values() for one in each})
    with pytest.raises(RegistryError, match="the rows are in train, val, test, and `files` has no path"):
        build(ws, name="v3", parent="v2")


def test_rows_train_says_which_copy_stays_and_which_rows_move(ws):
    ws.jsonl("data/val.jsonl", [chat("q0", id="held")])
    files = {"sft": "data/v1.jsonl", "val": "data/val.jsonl"}
    ws.corpus("v1", [chat(f"q{n}", id=n) for n in range(11)], files=files, rows={"id": "id", "train": "sft"})
    ws.api.build("v2", parent="v1", convert=True, dedupe="text", split={"test": 0.2})
    assert {name: size.rows for name, size in ws.api.resolve("v2").splits.items()} == {"sft": 8, "val": 1, "test": 2}
    assert read(ws, "data/v2/val.jsonl") == ["held"] and ws.blocking("v2", only="splits") == {}
    ws.jsonl("data/more.jsonl", [chat(f"q{n}", id=n) for n in range(1, 12)])
    ws.api.add("v3", "data/more.jsonl", parent="v1")
    assert list(ws.api.resolve("v3").splits) == ["sft"]


def test_split_overlap_is_judged_across_parents_on_the_rows_as_they_stand(ws):
    asked = [f"{n} {ITEM}" for n in range(4)]
    ws.write("a.json", json.dumps({"data": [{"instruction": one, "output": "Po."} for one in asked]}))
    ws.corpus("a", [], files="a.json", rows={"within": "data"})
    held_out = [chat(asked[0], id=0), chat(asked[1], id=1), chat("Other.", id=2)]
    ws.corpus("b", held_out, files={"val": "data/b.jsonl"}, rows={"id": "id"})
    keys = {"parent": ["a", "b"], "files": {"train": "t.jsonl", "val": "v.jsonl"}, "replace": True}
    overlap, convert = {"drop": {"flagged": "split_overlap"}}, {"convert": "messages"}
    for steps, left in [
        ([overlap, convert], ["a-3", "a-4"]),
        ([convert, overlap], ["a-3", "a-4"]),
        ([{"drop": {"ids": 1}}, overlap, convert], ["a-2", "a-3", "a-4"]),
    ]:
        build(ws, *steps, **keys)
        assert read(ws, "t.jsonl") == left and ws.blocking("v2", only="splits") == {}


def test_shards_and_fewer_of_them(v1):
    assert [(one.path, one.rows) for one in build(v1, {"shard": 3}, files="s/p-*.jsonl.zst").files] == [
        (f"s/p-0000{at}.jsonl.zst", size) for at, size in enumerate([7, 7, 6])
    ]
    build(v1, {"shard": 2}, files="s/p-*.jsonl.zst", replace=True)
    assert len(list((v1.root / "s").iterdir())) == 2 and v1.api.verify("v2").ok
    assert not v1.api.diff("v1", "v2").differs
    v1.write("s/p-mine.jsonl.zst", "")
    with pytest.raises(Refused, match="no file of this build"):
        v1.api.build("v2", replace=True)


def test_what_cannot_be_built_is_an_error_that_names_its_step_and_writes_nothing(v1):
    v1.corpus("folder", rows([1]), files="data/f*.jsonl")
    v1.corpus("plain", rows([1], n=1) + rows([2]) + [{"id": 3, "source": "books"}])
    (v1.root / "link.jsonl").symlink_to("data/v1.jsonl")
    for steps, keys, message in [
        ([{"shuffle": 1}, {"drop": {"source": ["books", "wiki"]}}], {}, r"step 2 \(drop\) leaves no row"),
        ([{"sample": 21}], {}, r"step 1 \(sample\) asks for 21 rows, and its pool has 20"),
        ([{"sample": {"tokens": 77}}], {}, "asks for 77 tokens, and its pool has 76"),
        ([{"sample": {"tokens": 1}}], {"parent": "plain"}, "needs each row's tokens"),
        ([{"sample": {"rows": 1, "order": "numpy"}}], {"parent": "plain"}, "plain.jsonl:3: .* cannot be sorted"),
        ([{"sample": {"rows": 1, "share": 0.5}}], {}, "exactly one of rows"),
        ([{"sample": {"share": 10}}], {}, "at most 1"),
        ([{"dedupe": ["texte"]}], {}, "no row has the field 'texte'"),
        ([{"drop": {"from": "v0"}}], {}, "The parents are: v1"),
        ([{"drop": {"ids": 1}, "shard": 2}], {}, "a step needs exactly one of"),
        ([{"convert": "messages"}], {}, "data/v1.jsonl:1: `convert` cannot read the row: its fields are id, text"),
        ([{"split": {"shares": {"val": 0.1}}}], {}, "`files` has no path for train, val"),
        ([{"split": {"shares": {"train": 0.8}}}], {}, "train is one"),
        ([], {"files": {"train": "t.jsonl", "val": "v.jsonl"}}, "leaves no row in val"),
        (["dedupe"], {}, "a step needs a colon"),
        ([{"shard": 2}], {}, "needs a `[*]`"),
        ([], {"files": "data/v2.csv"}, "name gives its format"),
        ([], {"files": "../v2.jsonl"}, "under the data root"),
        ([], {"files": "data/v1.jsonl"}, "also among the files of v1"),
        ([], {"files": "link.jsonl"}, "also among the files of v1"),
        ([], {"files": "data/f2.jsonl"}, "also among the files of folder"),
        ([], {"files": "data/plain.jsonl"}, "also among the files of plain"),
        ([], {"parent": None}, "`build` needs `parent`"),
    ]:
        v1.config("corpus", "v2", **{"parent": "v1", "files": "data/v2.jsonl", "build": steps} | keys)
        before = v1.files()
        with pytest.raises(RegistryError, match=message):
            v1.api.build("v2", replace=True)
        assert v1.files() == before, message


def test_a_step_that_matches_no_row_says_so(v1):
    assert build(v1, {"drop": {"hits": True}}, {"drop": {"ids": "r1"}}).notes == ("step 1 (drop) matches no row",)


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize("changed", ["number 19", "number 10"], ids=["a dropped row", "a kept row"])
def test_a_changed_parent_stops_the_build(v1, monkeypatch, cached, changed):
    if not cached:
        monkeypatch.setenv("REGISTRY_CACHE_DIR", os.devnull)
    v1.tamper("data/v1.jsonl", changed, "number 91")
    v1.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"drop": {"source": "wiki"}}])
    before = v1.files()
    for dry_run in (True, False):
        with pytest.raises(Refused, match="the files of v1 are not the stamped ones"):
            v1.api.build("v2", dry_run=dry_run)
    assert v1.files() == before


@pytest.mark.parametrize("output", ["v2.jsonl", "v2.parquet"])
def test_a_parent_that_changes_after_it_was_verified_stops_the_build(v1, monkeypatch, output):
    monkeypatch.setenv("REGISTRY_CACHE_DIR", os.devnull)

    def tamper(label, done, total):
        if done == total and "number 19" in v1.read("data/v1.jsonl"):
            v1.tamper("data/v1.jsonl", "number 19", "number 91")

    v1.config("corpus", "v2", parent="v1", files=output, build=[])
    with pytest.raises(RegistryError, match="jsonl: changed while it was read"):
        Workspace(v1.root, progress=tamper).build("v2")
    assert not (v1.root / output).exists()


def test_it_overwrites_nothing_without_replace_and_nothing_released(v1):
    v1.write("data/v2.jsonl", '{"mine": 1}\n')
    publish = {"license": "CC-BY-4.0", "documents": "README.md"}
    with pytest.raises(Refused, match="is there already"):
        build(v1, {"drop": {"source": "wiki"}}, publish=publish)
    first = v1.api.build("v2", replace=True)
    assert (v1.api.build("v2").outcome, v1.api.stamp("v2").written) == ("unchanged", False)
    with pytest.raises(Refused, match="another recipe"):
        build(v1, {"keep": {"source": "books"}})
    assert v1.blocking("v2", only="lineage", records_only=True) == {"lineage:build": "fail"}
    assert build(v1, {"keep": {"source": "books"}}, replace=True).sha256 == first.sha256
    v1.config("corpus", "v2", build=[{"keep": {"source": "books"}, "why": "A reason needs no new build."}])
    v1.ready("v2")
    v1.api.release("v2")
    v1.tamper("data/v2.jsonl", "number 1", "number 7")
    assert v1.cli("build", "v2", "--verify").code == v1.cli("build", "v2").code == 1
    assert not v1.api.build("v2", replace=True).written and v1.api.verify().ok
    with pytest.raises(Refused, match="another recipe") as refused:
        build(v1, replace=True)
    assert "It was released" in refused.value.hint


def test_what_a_step_read_is_pinned_and_a_rebuild_uses_the_same_benchmarks(ws):
    ws.corpus(
        "v1", [*rows(range(3)), *({"id": n, "source": "books", "text": f"{n} {ITEM}"[:: 1 - 2 * n]} for n in (0, 1))]
    )
    for name, item in (("quiz", ITEM), ("later", ITEM[::-1])):
        ws.jsonl(f"data/{name}.jsonl", [{"q": item}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks="quiz")
    ws.write("ids.txt", "r0")
    first = build(ws, {"drop": [{"hits": True}, {"ids_file": "ids.txt"}]})
    pins = json.loads(ws.read("manifests/corpus/v2.json"))["build"]["inputs"]
    assert first.rows == 3 and set(pins) == {"benchmark=quiz", "file=ids.txt"}
    ws.config("benchmark", "later", files="data/later.jsonl")
    ws.config("policy", "default", benchmarks=["quiz", "later"])
    (ws.root / "data/v2.jsonl").unlink()
    before = ws.files()
    assert ws.api.build("v2", verify=True).ok and ws.files() == before
    assert ws.api.build("v2").sha256 == first.sha256
    assert "later did not apply" in ws.api.build("v2").notes[0]
    ws.write("ids.txt", "r1")
    assert "file=ids.txt has changed since the build" in ws.api.build("v2", verify=True).notes
    (ws.root / "data/v2.jsonl").unlink()
    with pytest.raises(Refused, match="differs from its stamp"):
        ws.api.build("v2")
    assert not (ws.root / "data/v2.jsonl").exists() and ws.api.build("v2", replace=True).rows == 2


def test_files_from_another_writer_are_stamped_as_they_are_if_they_hold_the_rows(v1):
    v1.write("data/v2.jsonl", v1.read("data/v1.jsonl").replace(": ", ":"))
    assert "stamped as they are" in build(v1).notes[0] and '": ' not in v1.read("data/v2.jsonl")
    assert v1.blocking("v2", only=["bytes", "lineage"]) == {}


def test_a_source_goes_with_its_last_row_and_no_sooner(ws):
    for name in ("banned", "teacher"):
        ws.source(name)
    ws.config("policy", "default", forbid_sources="banned")
    ws.corpus("a", [{"id": 1, "text": "both"}, {"id": 2, "text": "a"}], rows={"id": "id"})
    ws.corpus("b", [{"id": 1, "text": "both"}, {"id": 2, "text": "b"}], rows={"id": "id"}, sources=["banned"])
    ws.corpus("c", rows([7]) + rows([8], "banned"), sources=["books", "banned", "teacher"])

    def held(name, *steps, **keys):
        build(ws, *steps, name=name, **keys)
        return {name: part.rows for name, part in ws.api.resolve(name).sources.items()}

    assert held("all", parent=["a", "b"]) == {"books": 2, "banned": 2}
    assert held("some", {"dedupe": {}}, parent=["a", "b"]) == {"books": 2, "banned": 1}
    assert held("none", {"drop": {"source": "banned"}}, parent=["a", "b", "c"]) == {"books": 3, "teacher": 0}
    assert held("later", {"drop": {"source": "banned"}}, parent="all") == {"books": 2}
    assert [ws.blocking(name, only="sources") for name in ("none", "later")] == [{}, {}]
    assert ws.blocking("some", only="sources")["sources:forbidden:banned"] == "fail"
    ws.config("corpus", "some", sources=["books"])
    assert ws.blocking("some", only="sources")["sources:forbidden:banned"] == "fail"
    ws.config("corpus", "a", sources=["banned"])
    assert "sources:forbidden:banned" in ws.blocking("none", only="sources")


def test_options_write_the_config(v1):
    options = "--drop source=wiki --keep range.n.min=2 --dedupe text --sample 10 --split val=0.2 --shuffle --shard 2"
    done = v1.cli(
        "build", "v2", "--parent", "v1", *options.split(), "--drop", "{where: {id: r1}}", "--seed", 5, "--json"
    )
    config = v1.api.resolve("v2").config
    assert config["files"] == {"train": "data/v2/train-*.jsonl", "val": "data/v2/val-*.jsonl"}
    assert config["build"] == [
        {"drop": {"source": "wiki"}},
        {"drop": {"where": {"id": "r1"}}},
        {"keep": {"range": {"n": {"min": 2}}}},
        {"dedupe": {"by": "text"}},
        {"sample": {"rows": 10, "seed": 5}},
        {"split": {"shares": {"val": 0.2}, "seed": 5}},
        {"shuffle": {"seed": 5}},
        {"shard": 2},
    ]
    assert [one["rows"] for one in done.json["files"]] == [4, 4, 1, 1] and v1.api.build("v2", verify=True).ok
    assert [one.path for one in v1.api.build("v3", parent="v2", drop={"split": "val"}).files] == ["data/v3/train.jsonl"]
    before = v1.files()
    assert v1.cli("build", "v2", "--parent", "v1").code == 1
    assert v1.cli("build", "v4", "--parent", "v1", "--sample", 99).code == v1.cli("build", "v2", "--shuffle").code == 2
    assert v1.files() == before


def test_three_forms_become_one_released_corpus_with_no_script(ws):
    alpaca = [{"instruction": f"Name prime {n}.", "input": "Be brief." * (n % 2), "output": f"{n}"} for n in range(20)]
    turns = [[{"from": "human", "value": f"Hi {n}"}, {"from": "gpt", "value": "Hello."}] for n in range(20)]
    ws.write("data/alpaca.json", json.dumps(alpaca, indent=1))
    ws.jsonl("data/sharegpt.jsonl", [{"id": n, "conversations": one} for n, one in enumerate(turns)])
    ws.jsonl("data/openai.jsonl", [chat(f"Hi {n}", "Hello.", id=n) for n in range(15, 35)])
    for file in ("alpaca.json", "sharegpt.jsonl", "openai.jsonl"):
        ws.source(name := file.partition(".")[0], "MIT")
        assert ws.cli("add", name, f"data/{file}", "--source", name).code == 0
    options = "--parent alpaca --parent sharegpt --parent openai --convert --dedupe text --split val=0.2 --license MIT"
    shown = ws.cli("build", "mix", *options.split()).out
    assert ws.cli("prepare", "mix").code == 0 and "train 44, val 11" in shown
    assert "removed" not in shown + ws.read("README.md")
    ws.commit()
    assert ws.cli("release", "mix").code == 0
    found = ws.api.resolve("mix")
    assert {name: part.rows for name, part in found.sources.items()} == {"alpaca": 20, "sharegpt": 20, "openai": 15}
    assert {name: size.rows for name, size in found.splits.items()} == {"train": 44, "val": 11}
    values = read(ws, "data/mix/train.jsonl", None) + read(ws, "data/mix/val.jsonl", None)
    assert {tuple(row) for row in values} == {("id", "source", "messages")}
    assert chat("Name prime 1.\n\nBe brief.", "1", id="alpaca-2", source="alpaca") in values


def test_gpteacher_is_built_without_its_hits_released_deleted_and_rebuilt(ws, shared):
    for name in ("gpteacher-codegen.json", "HumanEval.jsonl.gz", "mbpp/v2_2022.jsonl"):
        ws.write(f"data/{name}", (shared / "data" / name).read_bytes())
    ws.write(".gitignore", "data/")
    ws.source("gpteacher", "MIT")
    ws.config("benchmark", "humaneval", files="data/HumanEval.jsonl.gz", rows={"text": "canonical_solution"})
    ws.config("benchmark", "mbpp", files="data/mbpp/v2_2022.jsonl", rows={"text": "code"})
    ws.config("policy", "default", benchmarks=["humaneval", "mbpp"])
    ws.api.add("raw", "data/gpteacher-codegen.json", source="gpteacher", license="MIT")
    hit = {row.line for one in ws.api.scan("raw").benchmarks.values() for row in one.blocking_rows}
    built = ws.cli("build", "clean", "--parent", "raw", "--drop", "hits=true", "--shuffle", "--jobs", 1, "--json").json
    assert len(hit) >= 3 and built["rows"] == 4535 - len(hit) and ws.api.prepare("clean").scan.ok
    ws.commit()
    ws.api.signoff("clean", name="tester")
    ws.api.release("clean")
    (ws.root / "data/clean.jsonl").unlink()
    assert ws.cli("build", "clean", "--jobs", 2, "--json").json["sha256"] == built["sha256"]
    assert ws.api.verify().ok and ws.api.resolve("clean").status == "released"


def test_the_know_your_sources_recipe(ws):
    generator = np.random.default_rng(0)
    ids, lengths = generator.permutation(5000)[:700], generator.integers(1, 200, 5000)
    halves = {"anchor": ids[:200], "arm-originals": ids[200:]}
    layout = {"id": "orig_doc_id", "text": "text", "tokens": {"column": "n", "per_document": 1}}
    for name, own in halves.items():
        values = [{"orig_doc_id": id, "text": f"Document {id}.", "n": int(lengths[id])} for id in own.tolist()]
        ws.corpus(f"kys/upstream/{name}", values, rows=layout)
    shutil.copytree(ROOT / "conf/recipe", ws.root / "conf/recipe")
    params = {"setting": "raw", "counterpart": "arm", "token_budget": {"budget": 20_000}}
    ws.config("corpus", "raw", defaults=["/recipe/kys@_here_", "_self_"], params=params)
    built = ws.api.build("raw")

    drawn = np.random.default_rng(42).permutation(np.sort(ids[200:]))
    strategy = drawn[: np.argmax(np.cumsum(lengths[drawn] + 1) >= 20_000) + 1]
    merged = np.concatenate([ids[:200], ids[200:][np.isin(ids[200:], strategy)]])
    bucket = np.random.default_rng(42).integers(0, 16, len(merged))
    expected = np.concatenate([np.random.default_rng([42, b]).permutation(merged[bucket == b]) for b in range(16)])

    assert [one.path for one in built.files] == [f"raw_text/raw/part-{n:05}.parquet" for n in range(16)]
    found = [id for one in built.files for id in pq.read_table(ws.root / one.path)["orig_doc_id"].to_pylist()]
    assert found == expected.tolist() and built.tokens == (lengths[expected] + 1).sum()


def test_the_mends_of_a_version_with_a_recipe_build_it(v1):
    def mends():
        return [one.mend for one in v1.api.check("v2", only="bytes").findings if one.blocks]

    v1.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"sample": 5}])
    assert mends() == ["registry build corpus=v2"]
    v1.api.build("v2")
    v1.api.build("v3", parent="v2")
    (v1.root / "data/v2.jsonl").unlink()
    assert mends() == ["Restore the stamped files, or build them again: registry build corpus=v2"]
    assert "registry build corpus=v2" in v1.cli("build", "v3", "--verify").err
    v1.api.retire("v2", "To free the disk.")
    assert "it is retired: To free the disk." in v1.cli("build", "v3", "--verify").err


def test_the_mend_of_a_name_that_is_taken_works(v1):
    v1.api.build("v2", parent="v1", sample=5)
    assert "`registry prepare corpus=v2 --replace`" in v1.cli("build", "v2", "--parent", "v1", "--sample", 7).err
    v1.config("corpus", "v2", build=[{"sample": 7}])
    assert v1.api.prepare("corpus=v2", replace=True).stamp.rows == 7
    assert "registry stamp" not in v1.cli("add", "source=wiki", "--license", "MIT").err


def test_an_option_takes_a_list_in_brackets_unless_they_may_be_text(ws):
    ws.corpus("v1", [{"id": id, "text": f"see [{id}]", "source": "books"} for id in ("007", "7", "a,b", "c")])
    for drop, left in [("ids=[007, c]", 2), ("ids=a,b", 3), ("contains=[c]", 3), ("where.id=[c]", 4)]:
        assert ws.api.build("v2", parent="v1", drop=drop, dry_run=True).rows == left, drop
    with pytest.raises(RegistryError, match="no row has the id that --drop names"):
        ws.api.build("v2", parent="v1", drop="ids=7,c")
    ws.api.build("v2", parent="v1", drop="ids=[007, c]")
    assert read(ws) == ["7", "a,b"]


def test_a_card_that_is_named_after_the_parent_is_named_after_the_new_version(ws):
    documents = ["cards/v1.md", "v1/NOTES.md", "cards/v10.md", "old-v1.md", "LICENSE.md"]
    ws.corpus("v1", rows(range(3)), publish={"license": "CC-BY-4.0", "documents": documents})
    ws.api.build("next", parent="v1", shuffle=True)
    assert ws.api.resolve("next").config["publish"]["documents"] == ["cards/next.md", "next/NOTES.md", *documents[2:]]


def test_the_site_does_not_count_converted_rows_as_removed_and_added(ws):
    ws.corpus("v1", [{"prompt": f"Say {n}.", "completion": str(n)} for n in range(3)], rows={"text": "prompt"})
    ws.api.build("v2", parent="v1", convert=True)
    ws.api.site(ws.root / "site")
    front, page = ws.read("site/index.html"), ws.read("site/corpus-v2.html")
    assert "converted to messages" in front and "3 removed" not in front + page
    assert "Its build converted every row." in page and 'class="counts"' not in page


def test_ids_that_a_join_repeats_are_mended_in_the_recipe(ws):
    for name in ("a", "b"):
        ws.corpus(name, [chat(f"Who is {name}?", id="1", source="books")])
    ws.api.build("v2", parent=["a", "b"])
    (found,) = [one for one in ws.api.check("v2", only="rows").findings if one.blocks]
    assert "registry build corpus=v2 --replace" in found.mend and "`convert: messages`" in found.mend
    build(ws, {"convert": "messages"}, parent=["a", "b"], replace=True)
    assert read(ws) == ["1", "b:1"] and ws.blocking("v2", only=["rows", "lineage"]) == {}


def test_a_spelling_of_a_source_that_no_row_has_leaves_a_build_in_force(ws):
    ws.source("books", match=["novels"])
    ws.corpus("first", [*rows([1]), *rows([2], "novels")])
    assert ws.cli("build", "second", "--parent", "first", "--shuffle").code == 0
    ws.source("books", match=["novels", "novels-2027"])
    assert ws.blocking("second", only="lineage") == {}
    ws.source("books", match=["novels-2027"])
    assert ws.blocking("second", only="lineage") == {"lineage:build": "fail"}


@pytest.mark.parametrize(("edited", "left"), [(False, []), (True, ["gpt"])])
def test_a_model_goes_with_the_only_rows_that_its_version_added(ws, edited, left):
    ws.source("gpt", "openai")
    ws.source("written")
    ws.corpus("v1", rows(range(3)))
    old = [*rows(range(2)), *rows([2], **{"text": "reworded"} if edited else {})]
    ws.corpus("v2", old + rows([7], "written"), parent="v1", sources=["books", "written"], generated_by="gpt")
    ws.api.build("v3", parent="v2", drop="source=written")
    ws.api.build("v4", parent="v2", drop="source=books")
    assert [list(ws.api.resolve(one).generators) for one in ("v3", "v4")] == [left, ["gpt"]]
    assert ws.blocking("v1", only="provenance") == {}


def test_a_value_that_one_parent_has_in_another_form_is_not_passed_over(ws):
    ws.corpus("lines", [*rows([1], toxic=True), *rows([2], toxic=False)])
    ws.write("data/table.csv", "id,text,source,toxic\nr3,A third row.,books,True\nr4,A fourth row.,books,False\n")
    ws.corpus("table", [], files="data/table.csv")
    with pytest.raises(RegistryError, match="no row of table has exactly"):
        ws.api.build("mix", parent=["lines", "table"], drop="{where: {toxic: true}}")
    both = [{"drop": [{"where": {"toxic": True}}, {"where": {"toxic": "True"}}]}]
    ws.config("corpus", "mix", parent=["lines", "table"], files="data/mix.jsonl", build=both)
    assert ws.api.build("mix").steps[0].rows_out == 2


def test_a_mix_is_not_credited_to_one_download_nor_free_of_its_licence(ws):
    ws.source("books", "MIT")
    ws.corpus("theirs", rows([1]), publish={"title": "Theirs", "creator": "Other Lab", "license": "CC-BY-NC-4.0"})
    ws.corpus("ours", rows([2]))
    ws.api.build("mix", parent=["theirs", "ours"], license="MIT")
    assert "Other Lab" not in ws.read("conf/corpus/mix.yaml")
    assert ws.blocking("mix", only="licenses") == {"licenses:offered:theirs": "review"}
    ws.source("collection", "CC-BY-NC-4.0")
    ws.config("corpus", "theirs", sources=["books", "collection"])
    ws.api.build("mix", replace=True)
    assert ws.blocking("mix", only="licenses") == {"licenses:collection": "fail"}


@pytest.mark.parametrize("named", [{}, {"chat": "completion"}])
@pytest.mark.parametrize("spell", [list, repr])
def test_a_prompt_and_a_completion_that_are_lists_of_turns_become_one_chat(ws, named, spell):
    turns = [{"role": "user", "content": "Who?"}, {"role": "assistant", "content": "She."}]
    ws.corpus("v1", [{"prompt": spell(turns[:1]), "completion": spell(turns[1:])}], rows=named)
    ws.api.build("v2", parent="v1", convert=True)
    assert json.loads(ws.read("data/v2.jsonl")) == {"id": "v1-1", "source": "books", "messages": turns}


@pytest.mark.parametrize("question", ["prompt", "Question"])
def test_dedupe_by_prompt_takes_a_question_whatever_its_answer_is_called(ws, question):
    ws.corpus("v1", [{question: f"Why {at % 2}?", "canonical": f"So {at}."} for at in range(6)], rows={})
    assert ws.api.build("v2", parent="v1", dedupe="prompt").rows == 2


def test_a_file_that_no_stamp_accounts_for_is_not_offered_for_overwriting_alone(v1):
    v1.write("data/v2.jsonl", '{"text": "A colleague made this."}\n')
    with pytest.raises(RegistryError, match="may be a colleague's"):
        v1.api.build("v2", parent="v1", keep="ids=r1")


def said(*contents):
    return [{"role": ("user", "assistant")[at % 2], "content": one} for at, one in enumerate(contents)]


@pytest.mark.parametrize(
    ("row", "layout", "contents"),
    [
        ({"instruction": "Be kind.", "question": "Why?", "answer": "So."}, {}, ["Be kind.\n\nWhy?", "So."]),
        ({"instruction": "Why?", "text": "Why? So.", "output": "So."}, {}, ["Why?", "So."]),
        ({"instruction": "Be.", "question": "Why?", "query": "Why?", "answer": "So."}, {}, ["Be.\n\nWhy?", "So."]),
        ({"instruction": "Chat.", "output": json.dumps(said("Hi."))}, {}, ["Chat.", json.dumps(said("Hi."))]),
        ({"question": "Why?", "schema": "t(a)", "answer": "So."}, {}, ["Why?\n\nt(a)", "So."]),
        ({"question": "Why?", "document": "d7", "answer": "So."}, {"text": ["question", "answer"]}, ["Why?", "So."]),
        ({"instruction": "Why?", "prompt": "Why?", "text": "Q: Why?\nA: So.", "output": "So."}, {}, ["Why?", "So."]),
        (
            {"history": said("Hi.", "Yes?"), "prompt": "Why?", "response": "So."},
            {"chat": "history"},
            ["Hi.", "Yes?", "Why?", "So."],
        ),
    ],
)
def test_convert_leaves_no_part_of_a_prompt_outside_the_chat(ws, row, layout, contents):
    ws.corpus("v1", [row], rows=layout)
    ws.api.build("v2", parent="v1", convert=True)
    assert json.loads(ws.read("data/v2.jsonl"))["messages"] == said(*contents)


@pytest.mark.parametrize(
    "more", [{"A": "x", "B": "y"}, {"option_a": "x", "option_b": "y"}, {"rejected_response": "No"}]
)
def test_convert_refuses_options_and_rejected_answers_under_other_names(ws, more):
    ws.corpus("v1", [{"question": "Why?", "answer": "A"} | more], rows={})
    with pytest.raises(RegistryError, match="a conversation would lose"):
        ws.api.build("v2", parent="v1", convert=True)


@pytest.mark.parametrize(
    ("field", "by", "kept"),
    [("image", "text", 6), ("image", "prompt", 6), ("tools", "text", 6), ("reasoning", "text", 6), ("note", "text", 1)],
)
def test_what_a_model_is_given_beside_the_chat_still_tells_converted_rows_apart(ws, field, by, kept):
    ws.corpus("v1", [{"prompt": "Is it red?", "completion": "Yes.", field: f"item {at}"} for at in range(6)], rows={})
    ws.corpus("plain", [{"prompt": "Why?", "completion": "So."}], rows={})
    assert ws.api.build("v2", parent=["v1", "plain"], convert=True, dedupe=by).rows == kept + 1
    assert ws.api.build("v3", parent="v2", keep="ids=plain-1").rows == 1


def test_a_version_that_was_stamped_with_only_its_chat_as_text_keeps_that_layout(ws):
    ws.corpus("v1", [{"prompt": "Is it red?", "completion": "Yes.", "image": "a.png"}], rows={})
    layout = {"id": "id", "source": "source", "text": "messages", "chat": "messages"}
    recipe = {"parent": "v1", "files": "data/v2.jsonl", "build": [{"convert": "messages"}]}
    ws.config("corpus", "v2", rows=layout, **recipe)
    ws.api.build("v2")
    (ws.root / "conf/corpus/v2.yaml").unlink()
    ws.config("corpus", "v2", **recipe)
    assert ws.blocking("v2", only=["bytes", "lineage"]) == {}


@pytest.mark.parametrize("more", [{"options": {"temperature": 0.7}}, {"rejected": False}, {"A": 3}])
def test_convert_takes_settings_and_flags_for_no_options(ws, more):
    ws.corpus("v1", [{"prompt": "Why?", "response": "So."} | more], rows={})
    ws.api.build("v2", parent="v1", convert=True)
    assert json.loads(ws.read("data/v2.jsonl")).items() >= ({"messages": said("Why?", "So.")} | more).items()


@pytest.mark.parametrize("columns", [("A", "B"), ("opa", "opb"), ("answer_a", "answer_b")])
def test_dedupe_by_prompt_tells_items_apart_by_their_columns_of_options(ws, columns):
    items = [{"question": "Which?", "answer": "A"} | dict.fromkeys(columns, f"It is {at % 3}.") for at in range(6)]
    ws.corpus("v1", items, rows={})
    assert ws.api.build("v2", parent="v1", dedupe="prompt").rows == 3
