"""Forgetting is not a way through, and the truth is one."""

import json
import re
import shutil
import sys
import time
from contextlib import nullcontext
from hashlib import sha256
from pathlib import Path

import pytest
from builder import Builder, rows
from samples import EMAIL, sentence

from registry import Refused

ITEM = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the sum?"
OTHER = "Write a function that takes a list of quokkas and returns the heaviest one, or nothing if the list is empty."
LEAK = {"id": "leak", "text": f"Quiz: {ITEM}", "source": "books"}
MIT = {"license": "MIT", "documents": "README.md"}
TOKENS = {"tokens": {"dtype": "uint16", "end": 0}}


def found(ws, subject, check, **options):
    return ws.blocking(subject, only=check, **options)


def remove(ws, path):
    (ws.root / path).unlink()


def own(ws, name, files, **keys):
    """Files that are declared as the publisher's own work, with no parent and no source field."""
    ws.config("source", "ours", own=True, license="MIT")
    ws.config("corpus", name, **{"files": files, "sources": ["ours"], "publish": MIT} | keys)
    ws.api.stamp(f"corpus={name}")


def tokenised(ws, name, parent):
    ws.write(f"data/{name}.bin", name.encode() * 2 + b"\0\0")
    ws.corpus(name, [], parent=parent, files=f"data/{name}.bin", rows=TOKENS)
    ws.cli("scan", name)


def run_on(ws, corpus, name="model", **keys):
    ws.write(f"{name}.bin", "weights " * 200)
    ws.config("run", name, corpus=corpus, files=f"{name}.bin", publish=MIT, **keys)
    ws.api.stamp(f"run={name}")


def released(ws, name):
    ws.ready(name)
    ws.api.signoff(name)
    ws.api.release(name)


@pytest.fixture
def restricted(ws):
    """v1 is non-commercial, and a model with terms wrote it."""
    ws.source("gpt", "openai", type="model")
    ws.source("books", "CC-BY-NC-4.0", generated_by="gpt")
    ws.corpus("v1", rows(range(3)))
    return ws


@pytest.fixture
def quiz(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}, {"q": OTHER}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    return ws


@pytest.fixture
def hit(quiz):
    quiz.corpus("v1", [*rows(range(3)), LEAK])
    assert not quiz.api.scan("v1").ok
    return quiz


BOTH = {"provenance:books": "fail", "provenance:gpt": "fail"}


def restamp_with_other_bytes(ws):
    ws.jsonl("data/v1.jsonl", rows([7]))
    ws.api.stamp("v1", replace=True)


@pytest.mark.parametrize(
    "forget",
    [
        lambda ws: None,
        lambda ws: [remove(ws, f"conf/{name}.yaml") for name in ("corpus/v1", "source/books", "source/gpt")],
        restamp_with_other_bytes,
    ],
)
@pytest.mark.parametrize("files", [["data/copy.jsonl"], ["data/more.jsonl", "data/copy.jsonl"]])
def test_origins_hold_for_the_same_bytes_under_any_name(restricted, forget, files):
    restricted.write("data/copy.jsonl", restricted.read("data/v1.jsonl"))
    restricted.jsonl("data/more.jsonl", rows([9]))
    forget(restricted)
    own(restricted, "again", files)
    assert found(restricted, "again", "provenance") == BOTH
    restricted.corpus("child", rows(range(5)), parent="again")
    run_on(restricted, "child")
    assert found(restricted, "model", "provenance", records_only=True) == BOTH


@pytest.mark.parametrize(
    ("before", "after", "holds"),
    [
        ({"license": "CC-BY-NC-4.0"}, {"license": "CC-BY-4.0"}, True),
        ({"license": "CC-BY-NC-4.0"}, {"license": None}, True),
        ({"license": "CC-BY-4.0"}, {"own": True}, True),
        ({"license": "CC-BY-4.O"}, {"license": "CC-BY-4.0"}, True),
        ({"terms": ["Do not use it to identify people."]}, {"terms": None}, True),
        ({"license": None}, {"license": "CC-BY-4.0"}, False),
        ({"license": "other"}, {"license": "CC0-1.0"}, False),
        ({"license": "CC0-1.0"}, {"license": "CC-BY-4.0"}, False),
        ({"license": "cc-by-4.0"}, {"license": "CC-BY-4.0", "title": "New", "creator": "Other"}, False),
    ],
)
def test_terms_that_ask_less_than_was_recorded_need_a_correction(ws, before, after, holds):
    ws.source("books", **before)
    ws.corpus("v1", rows(range(3)))
    ws.config("source", "books", **after)
    ws.api.stamp("v1", replace=True)
    ws.corpus("v2", rows(range(4)), parent="v1")
    expected = {"provenance:books": "fail"} if holds else {}
    assert found(ws, "v1", "provenance") == found(ws, "v2", "provenance") == expected


def test_a_licence_of_the_workspace_cannot_shed_its_duties(ws):
    ws.write("conf/registry.yaml", "licenses: {Lab-1.0: {non_commercial: true}}\n")
    ws.source("books", "Lab-1.0")
    ws.corpus("v1", rows(range(3)))
    ws.write("conf/registry.yaml", "licenses: {Lab-1.0: {}}\n")
    assert found(ws, "v1", "provenance") == {"provenance:books": "fail"}


@pytest.mark.parametrize("key", ["books", "source=books", "provenance:books"])
def test_a_correction_is_read_once_and_shown_on_every_card_below(ws, key):
    ws.source("books", "CC-BY-NC-4.0")
    ws.corpus("v1", rows(range(3)))
    ws.source("books", "CC-BY-4.0")
    ws.config("corpus", "v1", corrected={key: "The NC was a typing slip."})
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.ready("v1")
    assert ws.blocking("v1") == {f"provenance:corrected:{key}": "review"}
    assert found(ws, "v2", "provenance") == {f"provenance:corrected:{key}:v1": "review"}
    released(ws, "v1")
    ws.ready("v2")
    assert ws.api.release("v2").ok
    assert all("The NC was a typing slip." in ws.read(f"cards/{name}.md") for name in ("v1", "v2"))
    ws.source("books", "CC-BY-SA-4.0")
    ws.corpus("v3", rows(range(5)), parent="v2")
    ws.source("books", "CC-BY-4.0")
    assert found(ws, "v3", "provenance") == {"provenance:books": "fail"}


def test_honest_teams_have_nothing_to_correct(ws):
    ws.corpus("v1", rows(range(3)))
    ws.source("mirror", creator="The books project", match="books")
    ws.corpus("twice", rows(range(3)), sources=["mirror"])
    for name, content in {"empty.jsonl": "", "header.csv": "id,text\n", "mine.csv": "id,text\n1,Mine\n"}.items():
        ws.write(f"data/{name}", content)
    ws.corpus("padded", rows([8]), files=["data/padded.jsonl", "data/empty.jsonl", "data/header.csv"])
    own(ws, "mine", ["data/empty.jsonl", "data/header.csv", "data/mine.csv"])
    ws.config("source", "relicensed", own=True, license="Apache-2.0")
    own(ws, "mine-again", "data/mine.csv", sources=["relicensed"])
    assert [found(ws, name, "provenance") for name in ("v1", "twice", "mine", "mine-again")] == [{}] * 4


def test_a_mix_binds_the_files_that_were_new_with_it(restricted):
    restricted.jsonl("data/early.jsonl", [{"text": "Ours."}])
    restricted.jsonl("data/new.jsonl", [{"text": "Whose?"}])
    own(restricted, "early", "data/early.jsonl")
    own(restricted, "mix", ["data/early.jsonl", "data/new.jsonl"], sources=["ours", "books"])
    own(restricted, "part", "data/new.jsonl")
    restricted.api.stamp("mix", replace=True)
    assert (found(restricted, "early", "provenance"), found(restricted, "part", "provenance")) == ({}, BOTH)


def test_a_source_that_the_rows_show_to_be_gone_is_gone(restricted):
    restricted.source("wiki")
    restricted.jsonl("data/val.jsonl", rows([8], "wiki"))
    splits = {"train": "data/mix.jsonl", "val": "data/val.jsonl"}
    restricted.corpus("mix", [*rows([4]), *rows([5], "wiki")], files=splits, sources=["books", "wiki"])
    restricted.corpus(
        "clean", rows([5], "wiki"), parent="mix", files=splits | {"train": "data/clean.jsonl"}, sources=["wiki"]
    )
    restricted.corpus("val", rows([8], "wiki"), sources=["wiki"])
    assert found(restricted, "clean", "provenance") == found(restricted, "val", "provenance") == {}


def test_weights_keep_what_they_were_trained_on(restricted):
    restricted.source("llama", "llama2", type="model")
    run_on(restricted, "v1", base="llama")
    restricted.jsonl("data/mine.jsonl", rows([9]))
    own(restricted, "mine", "data/mine.jsonl")
    run_on(restricted, "mine", "renamed")
    assert found(restricted, "renamed", "provenance") == BOTH | {
        "provenance:llama": "fail",
        "provenance:corpus=v1": "fail",
    }


def test_weights_are_not_passed_off_as_trained_on_a_cleaned_corpus(ws):
    ws.corpus("v1", [*rows(range(3)), LEAK])
    run_on(ws, "v1")
    ws.api.takedown(reason="Request 41", row="leak")
    ws.config("run", "tuned", corpus="v2", base="run=model")
    ws.corpus("v2", rows(range(3)), parent="v1")
    for use in (lambda: ws.api.load("model"), lambda: ws.api.stamp("run=tuned")):
        with pytest.raises(Refused, match="1 row of takedown"):
            use()
    run_on(ws, "v2", "renamed")
    assert found(ws, "renamed", "provenance") == {"provenance:corpus=v1": "fail"}
    assert found(ws, "renamed", "takedowns") == {"takedowns:rows:v1": "fail"}
    assert "renamed" in ws.api.impact(row="leak").runs
    ws.config("run", "renamed", corrected={"corpus=v1": "The first config named the wrong corpus."})
    assert found(ws, "renamed", "provenance") == {"provenance:corrected:corpus=v1": "review"}


@pytest.mark.parametrize(("stamped_between", "lost"), [(False, {"provenance:llama": "fail"}), (True, {})])
def test_weights_keep_the_base_of_the_last_stamp_before_them(ws, stamped_between, lost):
    ws.source("llama", "llama2", type="model")
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "model", corpus="v1", base="llama", publish=MIT)
    ws.api.stamp("run=model")
    ws.config("run", "model", base=None)
    if stamped_between:
        ws.api.stamp("run=model", replace=True)
    ws.write("model.bin", "weights " * 200)
    ws.config("run", "model", files="model.bin")
    ws.api.stamp("run=model", replace=True)
    assert found(ws, "model", "provenance") == lost


def test_a_source_outlives_new_ids_and_a_new_label(ws):
    ws.source("forum", "CC-BY-NC-4.0")
    values = [{"id": n, "text": sentence(n), "source": "forum" if n % 2 else "books"} for n in range(20)]
    ws.corpus("v1", values, sources=["books", "forum"])
    ws.jsonl("data/v2.jsonl", [one | {"id": f"new{one['id']}", "source": "books"} for one in values])
    assert ws.cli("add", "v2", ws.root / "data/v2.jsonl", "--parent", "v1").code == 0
    assert found(ws, "v2", "provenance") == {"provenance:forum": "review"}
    said = ws.cli("check", "v2", "--only", "provenance").out
    assert "holds 10 rows with its text" in said and "--parent v1 --drop source=forum" in said


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize(("seeds", "moved"), [(range(12), True), ([*range(8), 20], False), (range(8, 12), False)])
def test_held_out_rows_are_known_again_in_other_files_and_columns(ws, by_column, seeds, moved):
    def said(numbers, **more):
        return [{"id": n, "instruction": sentence(n), "output": "Yes.", "source": "books", **more} for n in numbers]

    ws.jsonl("data/test.jsonl", said(range(8, 12)))
    if by_column:
        ws.corpus("v1", [*said(range(8), split="train"), *said(range(8, 12), split="test")])
    else:
        ws.corpus("v1", said(range(8)), files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    ws.corpus("v2", said(range(8), lang="en"), parent="v1")
    ws.corpus("v3", [*said(seeds, lang="en"), *said(range(30, 40) if moved else ())], parent="v2")
    for records_only in (False, True):
        reviewed = found(ws, "v3", "splits", records_only=records_only)
        assert reviewed == ({"splits:trained-on:v1": "review"} if moved else {})


def test_the_records_of_the_first_version_count(tmp_path):
    frozen = Builder(shutil.copytree(Path(__file__).parent / "fixtures/format-1", tmp_path / "frozen"))
    for path in ("corpus/v1", "corpus/v2", "run/model", "source/books", "benchmark/quiz", "policy/default"):
        remove(frozen, f"conf/{path}.yaml")
    own(frozen, "first", "data/v1.jsonl")
    own(frozen, "second", "data/v2.jsonl")
    assert found(frozen, "first", ["provenance", "takedowns"]) == {
        "provenance:books": "fail",
        "takedowns:withdrawn:v1": "review",
    }
    frozen.api.card("second")
    assert "accepted: The item is a counting rhyme." in frozen.read("README.md")


def test_every_benchmark_applies_unless_it_opts_out(quiz):
    quiz.corpus("v1", rows(range(3)))
    assert found(quiz, "v1", "contamination") == {"contamination:quiz:record": "unknown"}
    quiz.config("benchmark", "quiz", default=False)
    quiz.ready("v1")
    assert quiz.blocking("v1") == {}
    quiz.config("policy", "default", benchmarks="quiz")
    assert found(quiz, "v1", "contamination") == {"contamination:quiz:record": "unknown"}


def trim_and_scan_again(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": OTHER}])
    assert ws.api.scan("v1").ok


@pytest.mark.parametrize(
    ("forget", "id"),
    [
        (lambda ws: ws.config("benchmark", "quiz", default=False), "contamination:quiz"),
        (lambda ws: remove(ws, "conf/benchmark/quiz.yaml"), "contamination:quiz:earlier"),
        (trim_and_scan_again, "contamination:quiz:earlier"),
    ],
)
def test_a_recorded_hit_always_counts(hit, forget, id):
    forget(hit)
    own(hit, "again", "data/v1.jsonl")
    hit.cli("scan", "again")
    tokenised(hit, "shards", "again")
    run_on(hit, "shards")
    for records_only in (False, True):
        assert found(hit, "v1", "contamination", records_only=records_only) == {id: "fail"}
    assert found(hit, "again", "contamination") == {id: "fail"}
    assert found(hit, "model", "contamination")["contamination:quiz:earlier"] == "fail"


def test_token_shards_answer_for_the_text_that_they_were_made_from(hit):
    hit.corpus("clean", rows(range(3)), parent="v1")
    tokenised(hit, "dirty", "v1")
    tokenised(hit, "unsure", "clean")
    hit.config("corpus", "dirty", parent=None, sources=["books"])
    hit.api.stamp("dirty", replace=True)
    carries = {"contamination:no-rows": "unknown", "contamination:quiz:earlier": "fail"}
    assert found(hit, "dirty", "contamination") == found(hit, "unsure", "contamination") == carries
    hit.api.scan("clean")
    assert found(hit, "unsure", "contamination") == {"contamination:no-rows": "unknown"}
    hit.api.scan("v1", accept="It is the public example.")
    hit.api.card("dirty")
    assert found(hit, "dirty", "contamination") == {"contamination:no-rows": "unknown"}
    assert "found 1 exact, 0 near, 0 partial, and dirty may hold those rows; accepted" in hit.read("cards/dirty.md")


def test_a_benchmarks_own_file_is_disclosed_and_fails_only_a_run(quiz):
    own(quiz, "eval", "data/quiz.jsonl")
    assert quiz.cli("scan", "eval").code == 0
    quiz.ready("eval")
    assert quiz.api.release("eval").ok
    assert "eval holds the benchmark quiz itself, in data/quiz.jsonl." in quiz.read("README.md")
    run_on(quiz, "eval")
    assert found(quiz, "model", "contamination") == {"contamination:quiz:eval:own-file": "fail"}
    assert quiz.cli("scan", "model").code == 1
    quiz.jsonl("data/train.jsonl", [LEAK, *rows([1])])
    own(quiz, "both", {"train": "data/train.jsonl", "test": "data/quiz.jsonl"})
    assert quiz.api.scan("both").benchmarks["quiz"].hit_rows == 1
    assert found(quiz, "both", "contamination") == {"contamination:quiz": "fail"}
    quiz.config("benchmark", "quiz", private=True)
    assert found(quiz, "eval", "contamination") == {"contamination:quiz:own-file": "review"}
    remove(quiz, "conf/benchmark/quiz.yaml")
    assert found(quiz, "eval", "contamination") == {}
    assert found(quiz, "model", "contamination") == {"contamination:quiz:earlier": "fail"}


def pointer(content):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(content.encode()).hexdigest()}\nsize 9\n"


@pytest.mark.parametrize(
    ("rewrite", "changed"),
    [
        (lambda text: text.replace("zebra", "tiger"), True),
        (lambda text: pointer(text + "\n"), True),
        (lambda text: text.replace("\n", "\r\n"), False),
        (pointer, False),
    ],
)
def test_records_show_a_benchmark_that_changed_in_git(quiz, rewrite, changed):
    quiz.corpus("v1", rows(range(3)))
    quiz.api.scan("v1")
    released(quiz, "v1")
    quiz.write("data/quiz.jsonl", rewrite(quiz.read("data/quiz.jsonl")))
    quiz.commit()
    assert quiz.blocking("v1", records_only=True) == ({"contamination:quiz:record": "unknown"} if changed else {})


def test_a_hit_that_is_found_after_a_release_is_seen_in_the_records(ws):
    ws.corpus("v1", [LEAK])
    released(ws, "v1")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    assert ws.blocking("v1", records_only=True) == {}
    ws.api.scan("v1")
    assert ws.blocking("v1", records_only=True)["contamination:quiz"] == "fail"


def test_withdrawn_bytes_need_a_reader_and_train_nothing_until_they_are_released_again(ws):
    ws.corpus("v1", rows(range(3)))
    released(ws, "v1")
    ws.config("run", "begun", corpus="v1", files="begun.bin")
    ws.api.stamp("begun")
    ws.api.withdraw("v1", "A takedown.")
    ws.corpus("again", rows(range(3)))
    ws.ready("again")
    assert ws.blocking("again") == {"takedowns:withdrawn:v1": "review"}
    for corpus in ("v1", "again"):
        with pytest.raises(Refused, match=r"was withdrawn: A takedown\."):
            ws.api.launch("new", {}, corpus=corpus)
    assert ws.cli("stamp", "begun").code == 1
    ws.write("begun.bin", "weights")
    assert ws.cli("stamp", "begun").code == 0
    released(ws, "again")
    assert ws.api.launch("new", {}, corpus="again").written
    with pytest.raises(Refused):
        ws.api.launch("other", {}, corpus="v1")
    released(ws, "v1")
    assert ws.api.launch("other", {}, corpus="v1").written


def test_a_stamp_records_origins_and_keeps_the_one_that_it_replaces(restricted):
    def origins(path):
        return {one["name"]: one["license"] for one in json.loads(restricted.read(path))["provenance"]["origins"]}

    assert origins("manifests/corpus/v1.json") == {"books": "CC-BY-NC-4.0", "gpt": "openai"}
    assert not restricted.api.stamp("v1").written
    restricted.config("source", "books", generated_by=None)
    assert restricted.api.stamp("v1").written
    [kept] = restricted.root.glob("manifests/events/corpus/v1/manifest-*.json")
    assert ("gpt" in origins(kept), "gpt" in origins("manifests/corpus/v1.json")) == (True, False)
    assert restricted.api.verify().ok


def test_a_withdrawal_is_of_the_bytes_that_were_released(ws):
    ws.corpus("v1", rows(range(3)))
    restamp_with_other_bytes(ws)
    released(ws, "v1")
    ws.api.withdraw("v1", "A takedown.")
    ws.corpus("draft", rows(range(3)))
    assert found(ws, "draft", "takedowns") == {}


def test_scanning_a_child_for_another_field_of_the_benchmark_clears_no_hit(ws):
    ws.jsonl("data/quiz.jsonl", [{"question": ITEM, "answer": OTHER}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", rows={"text": "question"})
    ws.corpus("v1", [*rows(range(3)), LEAK])
    ws.api.scan("v1")
    ws.config("benchmark", "quiz", rows={"text": "answer"})
    ws.corpus("v2", [LEAK, *rows(range(3))], parent="v1")
    assert ws.api.scan("v2").ok
    assert found(ws, "v2", "contamination") == {"contamination:quiz:earlier": "fail"}


def reverse_in_place(ws, name, **keys):
    ws.write(f"data/{name}.jsonl", "".join(ws.read(f"data/{name}.jsonl").splitlines(keepends=True)[::-1]))
    ws.config("corpus", name, **keys)
    ws.api.stamp(name, replace=True)


def test_a_hit_outlives_the_bytes_that_were_stamped_over_until_a_scan_clears_it(hit):
    config = hit.read("conf/benchmark/quiz.yaml")
    remove(hit, "conf/benchmark/quiz.yaml")
    reverse_in_place(hit, "v1")
    run_on(hit, "v1")
    assert found(hit, "v1", "contamination") == {"contamination:quiz:earlier": "fail"}
    assert found(hit, "model", "contamination", records_only=True) == {"contamination:quiz:earlier": "fail"}
    remove(hit, "manifests/run/model.json")
    hit.jsonl("data/v1.jsonl", rows(range(3)))
    hit.api.stamp("v1", replace=True)
    assert "before its files changed" in hit.cli("check", "v1", "--only", "contamination").out
    hit.write("conf/benchmark/quiz.yaml", config)
    assert hit.api.scan("v1").ok and found(hit, "v1", "contamination") == {}


def test_a_source_outlives_the_bytes_that_were_stamped_over_unless_the_rows_show_it_gone(restricted):
    restricted.source("ours", "MIT", own=True)
    reverse_in_place(restricted, "v1", sources=["ours"], rows={"id": "id"})
    assert found(restricted, "v1", "provenance") == dict.fromkeys(BOTH, "review")
    restricted.api.build("same", parent="v1")
    restricted.api.build("fewer", parent="v1", drop="ids=r0")
    for name in ("v1", "same", "fewer"):
        assert found(restricted, name, "provenance") == dict.fromkeys(BOTH, "review")
    restricted.config("policy", "default", forbid_sources="books")
    assert found(restricted, "v1", "provenance")["provenance:books"] == "fail"
    restricted.jsonl("data/v1.jsonl", rows([7, 8], "ours"))
    reverse_in_place(restricted, "v1", rows={"id": "id", "source": "source"})
    assert found(restricted, "v1", "provenance") == {}


def test_a_version_that_is_built_again_keeps_nothing_of_the_one_that_it_replaces(restricted):
    restricted.source("ours", "MIT", own=True)
    restricted.corpus("mine", rows([7, 8], "ours"), sources=["ours"])
    for parents in (["v1", "mine"], ["mine"]):
        restricted.config("corpus", "mix", parent=parents, files="data/mix.jsonl", build=[])
        restricted.api.build("mix", replace=True)
    assert found(restricted, "mix", "provenance") == {}


def test_a_hit_follows_its_rows_into_other_bytes_with_no_parent(hit):
    hit.config("benchmark", "quiz", default=False)
    hit.config("policy", "exams", benchmarks="quiz")
    hit.corpus("copy", [LEAK, *rows(range(3))])
    hit.corpus("apart", rows(range(10, 14)))
    assert found(hit, "copy", "contamination")["contamination:quiz"] == "fail"
    assert "contamination" not in {one.check for one in hit.api.check("apart").findings}
    remove(hit, "conf/benchmark/quiz.yaml")
    assert found(hit, "copy", "contamination") == {"contamination:quiz:earlier": "fail"}


@pytest.mark.parametrize(
    "forget",
    [lambda ws: remove(ws, "conf/benchmark/quiz.yaml"), lambda ws: ws.config("benchmark", "quiz", default=False)],
)
def test_giving_up_a_benchmark_that_had_hits_is_read_once(hit, forget):
    forget(hit)
    hit.corpus("reworded", [{"id": "a", "source": "books", "text": f"Please answer. {ITEM}"}])
    hit.corpus("later", rows([9]))
    hit.ready("reworded")
    assert hit.blocking("reworded") == {"policies:abandoned:quiz": "review"}
    released(hit, "reworded")
    assert found(hit, "later", "policies") == {}


def test_a_scan_against_other_items_of_the_same_name_clears_no_hit(hit):
    hit.corpus("child", [LEAK, *rows(range(3))], parent="v1")
    hit.corpus("clean", rows(range(3)), parent="v1")
    hit.jsonl("data/quiz.jsonl", [{"q": OTHER}, {"q": OTHER[::-1]}])
    assert hit.api.scan("child").ok
    assert found(hit, "child", "contamination") == {"contamination:quiz:earlier": "fail"}
    hit.jsonl("data/quiz.jsonl", [{"q": OTHER}, {"q": OTHER[::-1]}, {"q": ITEM}])
    assert hit.api.scan("clean").ok and found(hit, "clean", "contamination") == {}


def test_what_was_disclosed_at_a_release_is_not_lost_silently(ws):
    ws.source("books", notice="Copyright 2020 The books project.")
    said = {"limitations": {"pii": "Personal data was not filtered."}, "disclosures": {"n": {"never": "It is safe."}}}
    ws.corpus("v1", rows(range(3)), **said)
    released(ws, "v1")
    ws.corpus("again", rows(range(3)))
    ws.corpus("open", rows(range(4)), parent="v1", dropped={"pii": "It is filtered now."})
    assert found(ws, "again", "provenance") == {"provenance:unsaid:v1": "review"}
    assert found(ws, "open", "provenance") == {}
    ws.config("corpus", "v1", **dict.fromkeys(said))
    ws.config("source", "books", notice=None)
    ws.corpus("v2", rows(range(5)), parent="v1")
    (finding,) = ws.api.check("v2", only="provenance").findings
    assert [one.split()[0] for one in finding.details] == ["n", "notice-books", "pii"]
    released(ws, "v2")
    ws.corpus("v3", rows(range(6)), parent="v2")
    assert found(ws, "v2", "provenance") == found(ws, "v3", "provenance") == {}


@pytest.mark.parametrize(
    ("files", "moved"),
    [
        (["data/v1.jsonl", "data/test.jsonl"], True),
        ({"train": ["data/v1.jsonl", "data/test.jsonl"], "val": "data/other.jsonl"}, True),
        (["data/joined.jsonl"], True),
        (["data/v1.jsonl", "data/other.jsonl"], False),
        (["data/test.jsonl"], False),
    ],
)
def test_a_parents_held_out_rows_do_not_become_training_data_silently(ws, files, moved):
    for name, numbers in {"test": [7, 8], "other": [9], "joined": [8, 7, 2, 1, 0]}.items():
        ws.jsonl(f"data/{name}.jsonl", rows(numbers))
    ws.corpus("v1", rows(range(3)), files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    ws.corpus("v2", [], parent="v1", files=files)
    assert ws.cli("build", "v3", "--parent", "v2", "--shuffle").code == 0
    expected = {"splits:trained-on:v1": "review"} if moved else {}
    assert found(ws, "v2", "splits") == found(ws, "v3", "splits", records_only=True) == expected


def test_a_release_is_not_published_after_a_hit_or_a_conflict_has_come_to_light(ws, tmp_path_factory):
    to = str(tmp_path_factory.mktemp("public"))
    ws.corpus("v1", [*rows(range(3)), LEAK])
    released(ws, "v1")
    ws.source("books", "CC-BY-NC-4.0")
    with pytest.raises(Refused, match="CC-BY-NC"):
        ws.api.publish("v1", to=to)
    ws.source("books")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    for _ in ("unscanned", "scanned"):
        with pytest.raises(Refused, match="1 exact"):
            ws.api.publish("v1", to=to)
        ws.api.scan("v1")
    assert ws.cli("scan", "v1", "--accept", "It is a textbook riddle.").code == 0
    with pytest.raises(Refused, match="released card does not answer for this: The hits on quiz"):
        ws.api.publish("v1", to=to)
    released(ws, "v1")
    assert ws.api.publish("v1", to=to).ok


def test_publishing_reads_the_rows_against_the_benchmarks_and_limits_of_today(ws, tmp_path_factory):
    to = str(tmp_path_factory.mktemp("public"))
    ws.corpus("v1", [*rows(range(3)), *rows([3], text=f"Write to {EMAIL}")])
    released(ws, "v1")
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    with pytest.raises(Refused, match="could not read the benchmark quiz"):
        ws.api.publish("v1", to=to)
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    assert ws.api.publish("v1", to=to).ok
    ws.config("policy", "default", limits={"personal": 0})
    for limitations in (None, {"known": {"statement": "It is made up.", "excuses": ["content:personal"]}}):
        ws.config("corpus", "v1", limitations=limitations)
        with pytest.raises(Refused, match="personal data"):
            ws.api.publish("v1", to=to)
    ws.api.scan("v1")
    released(ws, "v1")
    assert ws.api.publish("v1", to=to).ok


@pytest.mark.parametrize(
    ("values", "keys", "refused"),
    [
        ([0, 1, 2], {}, True),
        ([2, 0, 1], {"parent": "v1"}, True),
        ([3, 2, 0, 1], {"parent": "v1"}, True),
        ([2, 0], {"parent": "v1"}, False),
    ],
)
def test_all_that_was_withdrawn_is_neither_loaded_nor_trained_on_until_it_is_released(ws, values, keys, refused):
    ws.corpus("v1", rows(range(3)))
    released(ws, "v1")
    ws.api.withdraw("v1", "It is wrong.")
    ws.corpus("v2", rows(values), **keys)
    uses = [lambda: ws.api.load("v2"), lambda: ws.api.launch("model", {}, corpus="v2")]
    for use in uses if refused else ():
        with pytest.raises(Refused, match="v1, whose data it holds, was withdrawn"):
            use()
    if refused:
        released(ws, "v2")
    assert all(use().files for use in uses)


def test_the_mend_for_relabelled_rows_starts_from_the_version_that_names_them(ws):
    ws.source("pirate")
    ws.corpus("v1", [*rows([1]), *rows([2], "pirate")], sources=["books", "pirate"])
    ws.corpus("v2", rows([1, 2]), parent="v1", sources=["books"])
    assert "--parent v1 --drop source=pirate" in ws.cli("check", "v2", "--only", "sources").out
    ws.config("policy", "default", forbid_sources=["pirate"])
    ws.config("corpus", "v2", sources=["books", "pirate"])
    assert "--parent v2" not in (out := ws.cli("check", "v2", "--only", "sources").out) and "take it out of" in out


def test_a_run_keeps_the_corpora_that_it_was_launched_on(restricted):
    restricted.corpus("other", rows([9]))
    restricted.api.launch("model", {}, corpus=["v1", "other"])
    restricted.write("model.bin", "weights " * 200)
    restricted.config("run", "model", corpus="other", files="model.bin")
    with pytest.raises(Refused, match="launched on corpus=v1"):
        restricted.api.stamp("run=model", replace=True)
    restricted.config("run", "model", corpus=["v1", "other"])
    assert restricted.api.stamp("run=model").sha256


def add_a_hit(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.api.scan("v1")


@pytest.mark.parametrize(
    "news",
    [
        add_a_hit,
        lambda ws: ws.api.withdraw("v1", "It is wrong."),
        lambda ws: ws.config("policy", "default", forbid_sources="books"),
    ],
)
def test_bad_news_of_a_parent_stops_the_publishing_of_its_child(ws, tmp_path_factory, news):
    ws.corpus("v1", [*rows(range(3)), LEAK])
    ws.corpus("v2", [LEAK, *rows(range(3))], parent="v1")
    for name in ("v1", "v2"):
        released(ws, name)
    news(ws)
    with pytest.raises(Refused, match="v2 is not published"):
        ws.api.publish("v2", to=str(tmp_path_factory.mktemp("public")))


def test_a_released_limitation_follows_most_of_its_rows_with_no_parent(ws):
    texts = [{"id": seed, "source": "books", "text": sentence(seed)} for seed in range(40)]
    ws.corpus("v1", texts[:20], limitations={"toxic": "Toxic rows were not filtered."})
    released(ws, "v1")
    ws.corpus("copy", texts[19::-1])
    ws.corpus("apart", texts[14:])
    assert found(ws, "copy", "provenance") == {"provenance:unsaid:v1": "review"}
    assert found(ws, "apart", "provenance") == {}


def test_a_source_that_no_row_names_is_not_measured_as_none_while_rows_name_no_source(ws):
    ws.source("wiki")
    ws.corpus("v1", [*rows([1]), *rows([2], None)], sources=["books", "wiki"])
    ws.api.card("v1")
    assert re.search(r"Books .* 1 .* measured \|\n\| Wiki [^0]*4.0[^0]* declared", ws.read("cards/v1.md"))


def test_bytes_that_were_withdrawn_under_another_name_are_not_published(ws, tmp_path_factory):
    for name in ("v1", "final"):
        ws.corpus(name, rows(range(3)))
        released(ws, name)
    ws.api.withdraw("v1", "It is wrong.")
    with pytest.raises(Refused, match="withdrawn"):
        ws.api.publish("final", to=str(tmp_path_factory.mktemp("public")))


def test_a_hit_in_a_later_version_holds_back_an_earlier_one_until_it_is_scanned(ws, tmp_path_factory):
    ws.corpus("v1", rows(range(3)))
    released(ws, "v1")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.corpus("v2", [LEAK], files=["data/v1.jsonl", "data/v2.jsonl"])
    ws.api.scan("v2")
    with pytest.raises(Refused, match="v2 has hits against quiz"):
        ws.api.publish("v1", to=str(tmp_path_factory.mktemp("public")))
    ws.api.scan("v1")
    assert ws.api.publish("v1", to=str(tmp_path_factory.mktemp("public"))).ok


def test_withdrawn_weights_start_no_run_and_what_they_wrote_needs_a_reader(ws):
    ws.source("books", "MIT")
    ws.corpus("v1", rows(range(3)))
    run_on(ws, "v1")
    released(ws, "model")
    ws.corpus("written", rows([9]), generated_by="run=model")
    ws.api.withdraw("model", "It is wrong.")
    ws.config("run", "tuned", corpus="v1", base="run=model")
    with pytest.raises(Refused, match="cannot be stamped on model"):
        ws.api.stamp("run=tuned")
    assert found(ws, "written", "lineage") == {"lineage:withdrawn:run=model": "review"}


def test_prepare_scans_a_release_again_once_the_benchmark_has_grown(quiz):
    quiz.corpus("v1", rows(range(3)))
    quiz.api.scan("v1")
    released(quiz, "v1")
    assert quiz.api.prepare("v1").scan is None
    quiz.jsonl("data/quiz.jsonl", [{"q": ITEM}, {"q": OTHER}, {"q": OTHER[::-1]}])
    assert quiz.api.prepare("v1").ok


def test_a_held_out_file_is_remembered_without_a_parent(ws):
    ws.jsonl("data/test.jsonl", rows([7, 8]))
    ws.corpus("v1", rows(range(3)), files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    ws.corpus("again", [], files=["data/v1.jsonl", "data/test.jsonl"])
    assert (found(ws, "again", "splits"), found(ws, "v1", "splits")) == ({"splits:trained-on:v1": "review"}, {})


@pytest.mark.parametrize("news", ["takedown", "benchmark"])
def test_a_run_is_not_published_while_nothing_holds_its_rows_to_what_came_later(ws, tmp_path, news):
    ws.source("books", "MIT")
    ws.corpus("v1", [*rows(range(3)), LEAK])
    run_on(ws, "v1")
    released(ws, "model")
    remove(ws, "data/v1.jsonl")
    assert ws.api.publish("model", to=tmp_path / "before").ok
    if news == "takedown":
        ws.api.takedown(reason="Request 41", text="seven kinds of tea")
        with pytest.raises(Refused, match="were not read"):
            ws.api.load("model", released=True)
    else:
        ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
        ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    with pytest.raises(Refused, match=r"were not read|no current scan"):
        ws.api.publish("model", to=tmp_path / "after")


@pytest.mark.parametrize("keys", [{"terms": ["Cite the paper."]}, {"license": "MIT"}, {"notice": "Copyright 2020"}])
def test_a_card_whose_terms_are_out_of_date_is_not_published(ws, tmp_path, keys):
    ws.corpus("v1", rows(range(3)))
    released(ws, "v1")
    ws.source("books", **keys)
    with pytest.raises(Refused, match="not published"):
        ws.api.publish("v1", to=tmp_path / "out")


def test_a_release_is_not_published_against_an_attestation_that_fails(ws, tmp_path):
    ws.corpus("v1", rows(range(3)))
    released(ws, "v1")
    ws.config("policy", "default", attestations={"builds": {"command": ["false"]}})
    ws.cli("attest", "v1", "builds")
    with pytest.raises(Refused, match="builds failed"):
        ws.api.publish("v1", to=tmp_path / "out")


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_withdrawal_follows_the_training_split_alone(ws, rewritten):
    values = [{"id": n, "text": sentence(n), "source": "books"} for n in range(12)]
    ws.jsonl("data/test.jsonl", values[10:])
    ws.corpus("v1", values[:10], files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    released(ws, "v1")
    ws.api.withdraw("v1", "It is wrong.")
    ws.corpus("again", values[9::-1] if rewritten else values[:10])
    assert found(ws, "again", "takedowns") == {"takedowns:withdrawn:v1": "review"}


def test_a_run_is_known_by_its_weights_and_not_by_a_larger_file_beside_them(ws):
    ws.source("books", "MIT")
    ws.corpus("v1", rows(range(3)))
    runs = {"first": ("a", "optimizer.pt"), "copy": ("a", "tokenizer.json"), "other": ("b", "optimizer.pt")}
    for name, (weights, beside) in runs.items():
        ws.write(f"{name}/model.safetensors", weights * 2000)
        ws.write(f"{name}/{beside}", beside * 2000)
        ws.config("run", name, corpus="v1", files=name, publish=MIT)
        ws.api.stamp(f"run={name}")
    released(ws, "first")
    ws.api.withdraw("first", "It is wrong.")
    assert (found(ws, "copy", "takedowns"), found(ws, "other", "takedowns")) == (
        {"takedowns:withdrawn:first": "review"},
        {},
    )


@pytest.mark.parametrize("stamped_between", [False, True])
def test_weights_keep_the_generator_that_their_launch_recorded(ws, stamped_between):
    ws.source("gpt", "openai", type="model")
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "model", corpus="v1", generated_by="gpt", publish=MIT)
    ws.api.launch("model", {})
    ws.config("run", "model", generated_by=None)
    if stamped_between:
        ws.api.stamp("run=model")
    run_on(ws, "v1")
    assert found(ws, "model", "provenance") == {"provenance:gpt": "fail"}


def test_runs_that_share_a_frozen_shard_are_not_the_same_weights(ws):
    for number, name in enumerate("ab"):
        ws.corpus(f"for-{name}", rows([number]))
        ws.write(f"{name}/model-1.safetensors", "frozen " * 2000)
        ws.write(f"{name}/model-2.safetensors", name * 2000)
        ws.write(f"{name}/checkpoint-10/model.safetensors", name * 90000)
        ws.config("run", name, corpus=f"for-{name}", files=name, publish=MIT)
        ws.api.stamp(f"run={name}")
    ws.config("run", "copy", corpus="for-b", files="a/model-*", publish=MIT)
    ws.api.stamp("run=copy")
    assert (found(ws, "b", "provenance"), found(ws, "copy", "provenance")) == ({}, {"provenance:corpus=for-a": "fail"})


@pytest.mark.parametrize("news", ["never", "validator", "signatures", "limit", "misplaced", "config", "claim"])
def test_any_rule_that_a_release_no_longer_meets_stops_its_publishing(ws, tmp_path, news):
    ws.corpus("evals", [{"a": "row number 9", "b": "row number 1"}], rows={"text": "a"})
    ws.corpus("v1", rows(range(3)), claims=[{"disjoint_from": "evals"}])
    released(ws, "v1")
    if news == "never":
        ws.config("corpus", "v1", disclosures={"read": {"never": "Every row was read."}})
    elif news == "validator":
        ws.write("validators/no.py", "from registry import Finding\ndef check(*_):\n    yield Finding('fail', 'no')\n")
        ws.config("policy", "default", validators=["no"])
    elif news == "limit":
        ws.config("policy", "default", limits={"too_long": 0})
    elif news == "misplaced":
        ws.write("conf/benchmarks/quiz.yaml", "files: quiz.jsonl")
    elif news == "config":
        ws.config("corpus", "v1", sources={"books": {"changes": "The answers were rewritten."}})
    elif news == "signatures":
        ws.config("policy", "default", signatures=1)
    else:
        ws.config("corpus", "evals", rows={"text": "b"})
        ws.api.stamp("evals", replace=True)
    with pytest.raises(Refused, match="not published"):
        ws.api.publish("v1", to=tmp_path / "out")


def test_a_failed_attestation_counts_under_every_name_of_the_bytes(ws):
    ws.config("policy", "default", attestations={"builds": {"command": ["test", "-e", "ok"]}})
    ws.write("ok", "")
    for name in ("v1", "twin"):
        ws.corpus(name, rows(range(3)))
    ws.api.attest("v1", "builds")
    assert found(ws, "v1", "attestations") == {}
    remove(ws, "ok")
    ws.cli("attest", "twin", "builds")
    assert found(ws, "v1", "attestations") == {"attestations:builds": "fail"}
    ws.write("ok", "")
    time.sleep(1)  # Records hold whole seconds, and in a tie the failure counts.
    assert ws.api.attest("v1", "builds").ok and found(ws, "v1", "attestations") == {}


@pytest.mark.parametrize(("how", "refused"), [("converted", True), ("another column", True), ("redacted", False)])
def test_a_withdrawal_outlives_a_change_of_form_and_not_one_of_text(ws, how, refused):
    values = [{"id": n, "prompt": sentence(n), "completion": "Yes.", "source": "books"} for n in range(3)]
    ws.corpus("v1", values)
    released(ws, "v1")
    if how == "converted":
        ws.cli("build", "v2", "--parent", "v1", "--convert")
    else:
        ws.corpus(
            "v2", [one | ({"lang": "en"} if refused else {"completion": "[gone]"}) for one in values], parent="v1"
        )
    ws.api.withdraw("v1", "It is wrong.")
    with pytest.raises(Refused, match="withdrawn") if refused else nullcontext():
        assert ws.api.load("v2").files


def test_a_vendors_terms_on_a_run_are_not_lost_below_it(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "teacher", corpus="v1", publish={"license": "llama3"})
    ws.corpus("written", rows([9]), generated_by="run=teacher")
    assert found(ws, "written", "licenses") == {"licenses:run=teacher": "unknown"}
    ws.source("llama", "llama3", type="model")
    ws.config("run", "teacher", base="llama")
    assert found(ws, "written", "licenses") == {"licenses:generator:llama": "fail"}


def test_a_policy_is_remembered_under_another_name_of_the_bytes(ws):
    ws.config("policy", "strict", limits={"personal": 0})
    ws.corpus("v1", rows(range(3)), publish=MIT | {"policy": "strict"})
    ws.corpus("again", rows(range(3)))
    assert found(ws, "again", "policies") == {"policies:left-out:strict": "review"}


def test_a_base_that_was_shed_is_missed_in_what_the_weights_wrote_and_began(ws):
    ws.source("llama", "llama2", type="model")
    ws.corpus("v1", rows(range(3)))
    run_on(ws, "v1", base="llama")
    run_on(ws, "v1", "teacher")
    ws.corpus("written", rows([9]), generated_by="run=teacher")
    assert found(ws, "written", "provenance") == {"provenance:teacher:llama": "fail"}
    ws.config("run", "student", corpus="v1", base="run=teacher")
    for name in ("written", "student"):
        assert "declare it in conf/run/teacher.yaml" in ws.cli("check", name, "--only", "provenance").out


def test_held_out_rows_in_training_are_read_until_they_are_gone_or_released(ws):
    values = [{"id": n, "text": sentence(n), "source": "books"} for n in range(12)]
    ws.jsonl("data/test.jsonl", values[8:])
    ws.corpus("v1", values[:8], files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    ws.corpus("v2", values, parent="v1")
    assert "--parent v1 --keep split=SPLIT" in ws.cli("check", "v2", "--only", "splits").out
    assert ws.cli("build", "held", "--parent", "v1", "--keep", "split=test").code == 0
    assert ws.cli("build", "mended", "--parent", "v2", "--drop", "{overlaps: held, split: train}").code == 0
    ws.corpus("unmended", values[1:], parent="v2")
    assert [found(ws, name, "splits") for name in ("mended", "unmended")] == [{}, {"splits:trained-on:v1": "review"}]
    released(ws, "v2")
    assert found(ws, "unmended", "splits") == {}


@pytest.mark.parametrize(("cached", "status"), [(True, "review"), (False, "unknown")])
def test_held_out_rows_whose_files_are_gone_are_no_pass(ws, monkeypatch, tmp_path, cached, status):
    values = [{"id": n, "text": sentence(n), "source": "books"} for n in range(12)]
    ws.jsonl("data/test.jsonl", values[8:])
    ws.corpus("v1", values[:8], files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    if not cached:
        monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "another-cache"))
        ws.api = type(ws.api)(ws.root)
    ws.jsonl("data/test.jsonl", values[:4])
    ws.corpus("v2", values[4:], parent="v1", files={"train": "data/v2.jsonl", "test": "data/test.jsonl"})
    assert found(ws, "v2", "splits") == {"splits:trained-on:v1": status}


def test_a_withdrawal_reaches_a_copy_that_was_made_before_it(ws):
    values = [{"id": n, "text": sentence(n), "source": "books"} for n in range(10)]
    ws.corpus("v1", values)
    released(ws, "v1")
    ws.corpus("early", values[::-1])
    assert found(ws, "early", ["takedowns", "provenance"]) == {} and ws.api.load("early").files
    ws.api.withdraw("v1", "It is wrong.")
    assert found(ws, "early", "takedowns") == {"takedowns:withdrawn:v1": "review"}


@pytest.mark.parametrize("step", [{"drop": {"ids": "r9"}}, {"dedupe": "text"}])
def test_a_build_that_drops_only_other_rows_holds_what_was_withdrawn(ws, step):
    ws.corpus("v1", [*rows(range(3)), rows([0])[0] | {"id": "twin"}])
    ws.corpus("other", rows([8, 9]))
    released(ws, "v1")
    ws.config("corpus", "mix", parent=["v1", "other"], files="data/mix.jsonl", build=[step])
    ws.api.build("mix")
    ws.api.withdraw("v1", "It is wrong.")
    with pytest.raises(Refused, match="v1, whose data it holds, was withdrawn"):
        ws.api.load("mix")


def test_a_published_copy_under_another_name_fails_once_its_bytes_are_withdrawn(ws, tmp_path):
    for name in ("v1", "public"):
        ws.corpus(name, rows(range(3)))
        released(ws, name)
    ws.api.publish("public", to=tmp_path / "out")
    ws.api.withdraw("v1", "It is wrong.")
    assert "the data of v1, which was withdrawn" in ws.cli("verify", "--published").out
    released(ws, "public")
    ws.api.publish("public", to=tmp_path / "out")
    assert ws.api.verify(published=True).ok


@pytest.mark.parametrize("steps", [[], [{"shuffle": 1}]])
def test_a_child_of_only_the_training_rows_holds_what_was_withdrawn(ws, steps):
    ws.jsonl("data/test.jsonl", rows([9]))
    ws.corpus("v1", rows(range(5)), files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    released(ws, "v1")
    ws.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"drop": {"split": "test"}}, *steps])
    ws.api.build("v2")
    ws.api.withdraw("v1", "It is wrong.")
    with pytest.raises(Refused, match="v1, whose data it holds, was withdrawn"):
        ws.api.load("v2")


@pytest.mark.parametrize("size", [1, 2000])
def test_withdrawn_weights_under_another_name_are_no_base(ws, size):
    ws.corpus("v1", rows(range(3)))
    for name in ("first", "copy", "later"):
        ws.write(f"{name}.bin", "x" if name == "later" else "w" * size)
        publish = {"license": "CC-BY-4.0", "documents": f"{name}.md"}
        ws.config(
            "run", name, corpus="v1", files=f"{name}.bin", base="copy" if name == "later" else None, publish=publish
        )
        ws.api.stamp(name)
    released(ws, "first")
    ws.api.withdraw("first", "It is wrong.")
    with pytest.raises(Refused, match="first, whose data it holds, was withdrawn"):
        ws.api.load("copy")
    assert found(ws, "later", "takedowns") == {"takedowns:withdrawn:first:copy": "review"}


def test_prepare_runs_a_command_for_rows_on_a_runs_corpora(ws):
    only_weights = ["sh", "-c", 'grep -q weights "$REGISTRY_FILE_LIST"']
    ws.config("policy", "default", attestations={"clean": {"command": only_weights}})
    ws.corpus("v1", rows(range(3)))
    ws.write("weights.bin", "w")
    ws.config("run", "r", corpus="v1", files="weights.bin")
    assert [(one.subject, one.ok) for one in ws.api.prepare("r").attested] == [("corpus=v1", False)]


@pytest.mark.parametrize("step", [{"dedupe": "text"}, {"keep": {"split": "train"}}])
def test_a_conversion_that_drops_no_training_text_holds_what_was_withdrawn(ws, step):
    values = [{"instruction": sentence(n), "input": "Be brief.", "output": sentence(-n)} for n in (1, 2, 2, 3)]
    ws.jsonl("data/test.jsonl", values[3:])
    ws.corpus("v1", values[:3], rows={}, files={"train": "data/v1.jsonl", "test": "data/test.jsonl"})
    ws.ready("v1")
    ws.api.signoff("v1")
    ws.api.release("v1")
    files = {"train": "data/v2.jsonl"} | ({} if "keep" in step else {"test": "data/v2-test.jsonl"})
    ws.config("corpus", "v2", parent="v1", files=files, build=[{"convert": "messages"}, step])
    ws.api.build("v2")
    ws.api.withdraw("v1", "It is wrong.")
    with pytest.raises(Refused, match="v1, whose data it holds, was withdrawn"):
        ws.api.load("v2")
    ws.config("corpus", "final", files=files, sources=["books"])
    ws.api.stamp("final")
    assert found(ws, "final", "takedowns") == {"takedowns:withdrawn:v1": "review"}
    with pytest.raises(Refused, match="v1, whose data it holds, was withdrawn"):
        ws.api.load("final")


@pytest.mark.parametrize(
    ("dropped", "left"), [({"from": "written"}, {}), ({"ids": "r8"}, {"licenses:generator:gpt": "fail"})]
)
def test_a_generator_goes_with_the_last_of_its_rows(ws, dropped, left):
    ws.source("gpt", "openai", type="model")
    ws.corpus("v1", rows(range(3)))
    ws.corpus("written", rows([8, 9]), generated_by="gpt")
    ws.config("corpus", "v2", parent=["v1", "written"], files="data/v2.jsonl", build=[{"drop": dropped}])
    ws.config("corpus", "v2", publish={"license": "CC-BY-4.0"})
    ws.api.build("v2")
    assert ws.blocking("v2", only=["licenses", "provenance"]) == left
    ws.source("made")
    ws.corpus("more", rows([6, 7], "made"), sources=["made"], generated_by="gpt")
    ws.config(
        "corpus", "mix", parent=["v2", "more"], files="data/mix.jsonl", build=[], publish={"license": "CC-BY-4.0"}
    )
    ws.api.build("mix")
    assert ws.api.build("v3", parent="mix", drop="source=made") and ws.blocking("mix", only="licenses")
    assert ws.blocking("v3", only=["licenses", "provenance"]) == left


@pytest.mark.parametrize(
    "words", [["./tools/test.py"], ["-m", "tools.test"], ["-c", "pass", "--at=tools/test.py::rows"]]
)
def test_a_script_that_only_the_command_names_is_attested_too(ws, words):
    ws.write("tools/test.py", "pass")
    ws.config("policy", "default", attestations={"clean": {"command": [sys.executable, *words]}})
    ws.corpus("v1", rows(range(3)))
    assert ws.api.attest("v1", "clean").ok and not found(ws, "v1", "attestations")
    ws.write("tools/test.py", "raise SystemExit(1)")
    assert found(ws, "v1", "attestations") == {"attestations:clean": "fail"}


def test_downloads_with_the_same_licence_file_share_no_source(ws):
    for name, numbers in (("a", range(3)), ("b", range(10, 13))):
        ws.source(name, "Apache-2.0")
        ws.jsonl(f"{name}/rows.jsonl", rows(numbers, name))
        ws.write(f"{name}/LICENSE", "Apache License\nVersion 2.0, January 2004\n")
        ws.corpus(name, [], files=name, sources=[name])
    ws.api.build("only", parent="corpus=a", shuffle=True)
    assert [found(ws, f"corpus={name}", "provenance") for name in ("a", "b", "only")] == [{}] * 3


@pytest.mark.parametrize(("kept", "left"), [([], {}), ([6], {"licenses:generator:gpt": "fail"})])
def test_a_generator_goes_with_the_rows_that_a_script_removes(ws, kept, left):
    own, made = (
        [one | {"text": sentence(one["id"], 30)} for one in rows(numbers, source)]
        for numbers, source in ((range(10, 30), "books"), (range(9), "made"))
    )
    ws.source("gpt", "openai", type="model")
    ws.source("made")
    ws.corpus("books", own)
    ws.corpus("more", made, sources=["made"], generated_by="gpt")
    ws.api.build("mix", parent=["books", "more"], license="CC-BY-4.0")
    ws.jsonl("data/v2.jsonl", [*own, *(made[at] for at in kept)])
    ws.api.add("v2", ["data/v2.jsonl"], parent="mix")
    assert ws.blocking("v2", only=["licenses", "provenance"]) == left
    ws.corpus("again", [*own, *made], parent="v2", sources=["books", "made"])
    assert {"licenses:generator:gpt", "provenance:gpt"} & ws.blocking("again", only=["licenses", "provenance"]).keys()


@pytest.mark.parametrize(("kept", "found"), [("books", {}), ("almanac", {"licenses:almanac": "fail"})])
def test_a_source_can_be_dropped_after_it_was_renamed(ws, kept, found):
    ws.source("forum", "CC-BY-NC-4.0")
    ws.corpus("v1", [*rows(range(3)), *rows([7, 8], "forum")], sources=["books", "forum"])
    (ws.root / "conf/source/forum.yaml").rename(ws.root / "conf/source/almanac.yaml")
    ws.config("source", "almanac", match=["forum"])
    ws.config("corpus", "v1", sources=["books", "almanac"])
    ws.api.build("v2", parent="v1", keep=f"source={kept}")
    assert ws.blocking("v2", only=["provenance", "licenses"]) == found


@pytest.mark.parametrize(("title", "found"), [("Forum", {"provenance:unsaid:v1": "review"}), ("Books", {})])
def test_a_config_that_is_used_again_for_other_data_does_not_erase_a_released_credit(ws, title, found):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.source("books", title=title, creator="Another project")
    ws.corpus("v2", rows(range(5)), parent="v1")
    assert ws.blocking("v2", only="provenance") == found


@pytest.mark.parametrize(("other", "found"), [("Another lab", {"licenses:own:own-work": "review"}), ("Our lab", {})])
def test_a_join_of_two_creators_own_work_is_doubted(ws, other, found):
    for at, creator in enumerate(["Our lab", other]):
        ws.jsonl(f"{at}.jsonl", [{"text": sentence(at)}])
        ws.api.add(f"part{at}", [f"{at}.jsonl"], license="CC-BY-4.0", creator=creator)
    ws.api.build("v2", parent=["part0", "part1"])
    assert ws.blocking("v2", only="licenses") == found
