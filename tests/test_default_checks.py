"""What every release is checked for with no policy: secrets, overlapping splits, and content."""

import json
import os
import tracemalloc
from pathlib import Path

import pyarrow as pa
import pytest
from attrs import evolve
from builder import rows
from pyarrow import feather, parquet
from samples import EMAIL, GITHUB, chat, sentence

from registry.analysis.profile import MarkedRows
from registry.ledger.record import encode
from registry.model.configs import Layout
from registry.model.records.structs import amended
from registry.rows.file_set import FileSet
from registry.storage.cache import Cache
from registry.storage.workers import Workers

CHECKS = ["secrets", "splits", "content"]


def texts(seeds, prefix="r", **more):
    return [{"id": f"{prefix}{seed}", "source": "books", "text": sentence(seed), **more} for seed in seeds]


def numbered(values, prefix="r"):
    return [{"id": f"{prefix}{at}", "source": "books", **row} for at, row in enumerate(values)]


def split_corpus(ws, layout=None, **splits):
    files = {name: str(ws.jsonl(f"data/{name}.jsonl", values).relative_to(ws.root)) for name, values in splits.items()}
    ws.corpus("v1", [], files=files, rows={"id": "id", "source": "source", **(layout or {})})


def objections(ws):
    """They are the same from the records as from the bytes, word for word, so that one sign-off serves both."""
    reports = [ws.api.check("v1", only=CHECKS, records_only=records_only) for records_only in (False, True)]
    now, recorded = ([evolve(one, examined=None, mend=None) for one in report.findings] for report in reports)
    assert now == recorded
    return {one.id: one.status for one in now if one.blocks}


def test_a_secret_stops_a_release_until_it_is_excused_and_no_record_holds_it_or_its_place(ws):
    values = texts(range(200))
    values[122]["note"] = f"export TOKEN={GITHUB} for {EMAIL}"
    ws.corpus("v1", values)
    ws.ready("v1")
    refused = ws.cli("release", "v1")
    assert refused.code == 1 and objections(ws) == {"secrets:rows": "fail"}
    ws.config("corpus", "v1", limitations={"key": {"statement": "One key is revoked.", "excuses": ["secrets:rows"]}})
    shown = ws.cli("profile", "v1").out
    ws.ready("v1")
    ws.api.signoff("v1")
    assert ws.api.release("v1").written and "data/v1.jsonl:123" in shown
    written = [*ws.root.glob("manifests/**/*.json"), ws.root / "cards/v1.md"]
    kept = "".join(path.read_text() for path in written) + refused.out + refused.err
    cached = b"".join(path.read_bytes() for path in Path(os.environ["REGISTRY_CACHE_DIR"]).glob("entries/*"))
    assert not any(value in kept + shown + str(cached) for value in (GITHUB[4:], EMAIL))
    assert "jsonl:123" not in kept and "r122" not in kept


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("a.json", json.dumps({"config": {"token": GITHUB}, "data": rows(range(3))}), {}),
        ("a.json", json.dumps({"columns": ["a"], "data": [["b"]], "token": GITHUB}), {"orient": "split"}),
        ("a.csv", f"# fetched with {GITHUB}\nid,text\n1,some words\n", {"columns": ["id", "text"]}),
        ("README.md", f"Fetch it with {GITHUB}\n", {}),
        ("dataset_info.json", json.dumps({"download_checksums": {f"https://example.org/?t={GITHUB}": {}}}), {}),
    ],
)
def test_a_secret_outside_the_rows_stops_a_release(ws, name, content, layout):
    ws.write(f"data/{name}", content)
    ws.corpus("v1", rows([9]), files="data", rows=layout)
    assert objections(ws) == {"secrets:outside": "fail"}
    shown = ws.cli("profile", "v1").out
    assert f"outside the rows: data/{name}" in shown and GITHUB[4:] not in shown + ws.read("manifests/corpus/v1.json")


@pytest.mark.parametrize(
    ("beside", "within", "found"),
    [
        ({"version": 2, "description": sentence(1)}, ["train"], {}),
        ({"fewshot": [sentence(1)]}, [], {"content:outside": "unknown"}),
        ({"held": texts([8, 9])}, ["train"], {"content:outside": "unknown"}),
        ({"held": texts([8, 9])}, ["train", "held"], {}),
    ],
)
def test_text_that_a_wrapper_holds_outside_its_rows_is_not_passed(ws, beside, within, found):
    ws.write("data/a.json", json.dumps({"train": texts(range(3)), **beside}))
    ws.corpus("v1", [], files="data/a.json", rows={"within": within})
    assert objections(ws) == found


def test_a_secret_in_a_document_cannot_be_excused_and_is_not_quoted(ws):
    excuse = {"statement": "It is revoked.", "excuses": ["secrets:document:cards/v1.md"]}
    ws.corpus("v1", rows(range(3)), limitations={"key": excuse}, disclosures={"a": {"never": "The token is fresh."}})
    ws.write("cards/v1.md", f"# Data\n\nThe token {GITHUB} is fresh.\n")
    ws.ready("v1")
    done = [ws.cli(*words) for words in (["release", "v1"], ["signoff", "v1", "--yes"], ["check", "v1", "--json"])]
    assert [one.code for one in done] == [1, 1, 1] and "cards/v1.md:3" in done[0].out
    assert GITHUB[4:] not in str(done) and not list(ws.root.glob("manifests/events/**/*.json"))


def asked(seed, answer):
    return chat(sentence(seed), answer)


SHORT = [{"text": f"Fine, {n}."} for n in range(30)]
TASK = [{"instruction": sentence(0), "review": sentence(n), "answer": "good"} for n in range(1, 40)]


@pytest.mark.parametrize(
    ("train", "held_out", "status"),
    [
        (texts(range(50)), texts(range(50, 150)), None),
        (texts(range(50)), texts(range(49, 149), "v"), "review"),
        (texts(range(50)), texts(range(48, 148), "v"), "fail"),
        (texts(range(50), score=1), texts(range(45, 55), "v"), "fail"),
        (numbered(asked(n, "So.") for n in range(9)), numbered([asked(3, "Otherwise.")], "v"), "fail"),
        (numbered([chat("Hello!", sentence(1))]), numbered([chat("Hello!", sentence(2))]), None),
        (numbered(SHORT), numbered(SHORT[:5], "v"), None),
        (numbered(SHORT), numbered(SHORT[:5]), "fail"),
        (numbered(TASK[:30]), numbered(TASK[30:], "v"), None),
        (numbered([{"ids": list(range(13))}]), numbered([{"ids": list(range(13))}], "v"), "fail"),
        (texts(range(50), label=0), texts(range(45, 55), "v", label=-1), "fail"),
        (texts(range(50)), numbered([{"text": sentence(3).upper().replace(" ", "  ") + "\n"}], "v"), "fail"),
        (numbered([chat(sentence(1), "So.")]), numbered([chat(sentence(1).title(), "No.")], "v"), "fail"),
        (
            numbered([{"text": sentence(1), "image": "a.png"}]),
            numbered([{"text": sentence(1), "image": "b.png"}]),
            None,
        ),
        (numbered([asked(1, "A.") | {"image": "a.png"}]), numbered([asked(1, "B.") | {"image": "b.png"}]), None),
        (numbered([asked(1, "A.") | {"image": "a.png"}]), numbered([asked(1, "B.") | {"image": "a.png"}]), "fail"),
        (numbered([{"text": "长" * 13}]), numbered([{"text": "长" * 13}], "v"), "fail"),
    ],
)
def test_held_out_rows_in_training(ws, train, held_out, status):
    split_corpus(ws, train=train, val=held_out)
    assert objections(ws).get("splits:val") == status


def test_overlap_with_a_split_that_may_be_trained_on_is_no_pass(ws):
    split_corpus(ws, sft=numbered([asked(1, "So.")]), test=numbered([asked(1, "No.")], "v"))
    assert objections(ws) == {"splits:test": "review"}
    assert '`rows: {train: ["sft"]}`' in ws.api.check("v1", only="splits").findings[-1].mend
    ws.config("corpus", "v1", rows={"id": "id", "source": "source", "train": ["sft"]})
    ws.api.stamp("v1", replace=True)
    assert objections(ws) == {"splits:test": "fail"}


def test_rows_train_names_the_training_splits_and_overlap_among_the_others_is_reported(ws):
    split_corpus(ws, {"train": ["sft"]}, sft=texts([1]), train_eval=texts([1]), a=texts([2]), b=texts([2]))
    found = {one.id: one for one in ws.api.check("v1", only="splits").findings}
    assert [one.status for one in found.values()] == ["pass", "pass", "fail"]
    assert "1 row shares a text or a prompt with another held-out split" in found["splits:a"].message


@pytest.mark.parametrize(
    ("copies", "limit", "status"), [(1, None, None), (2, None, "review"), (2, 0.02, None), (1, 0, "fail")]
)
def test_duplicates(ws, copies, limit, status):
    ws.config("policy", "default", limits={} if limit is None else {"duplicates": limit})
    ws.corpus("v1", texts(range(100 - copies)) + texts(range(copies), "again"))
    assert objections(ws).get("content:duplicates") == status


def test_the_strictest_limit_holds_and_what_a_stamp_does_not_count_needs_a_profile(ws):
    ws.config("policy", "default", limits={"personal": 0, "too_long": 0.1, "near_duplicates": 0})
    ws.config("policy", "lax", limits={"personal": 1})
    values = [{"text": sentence(1, 100)}, {"text": sentence(1, 101)}, {"text": EMAIL}]
    publish = {"license": "CC-BY-4.0", "documents": "README.md", "policy": "lax"}
    ws.corpus("v1", numbered(values), rows={"max_length": 500}, publish=publish)
    failures = dict.fromkeys(["content:personal", "content:too_long", "content:near_duplicates"], "fail")
    assert ws.blocking("v1", only=CHECKS) == failures
    ws.api.profile("v1", max_length=5000)
    assert ws.blocking("v1", only=CHECKS, records_only=True) == failures | {"content:too_long": "unknown"}
    ws.api.profile("v1")
    assert objections(ws) == failures


def test_a_limit_is_a_share(ws):
    ws.config("policy", "default", limits={"duplicates": 5})
    ws.corpus("v1", rows([1]))
    assert "1 or less" in ws.cli("check", "v1").err


@pytest.mark.parametrize(
    "make",
    [
        lambda n: {"prompt": sentence(n // 4), "chosen": sentence(n + 100), "rejected": sentence(n + 200)},
        lambda n: asked(n // 8, sentence(n + 100)),
        lambda n: {"text": sentence(n), "label": n % 2},
        lambda n: {"input_ids": [n, *range(40)], "attention_mask": [1] * 41},
        lambda n: {"messages": [{"role": "user", "content": sentence(n)}]},
    ],
    ids=["preference pairs", "several answers", "classification", "token ids", "prompts"],
)
def test_sound_sets_release_with_nothing_to_sign(ws, make):
    split_corpus(ws, train=numbered(map(make, range(32))), test=numbered(map(make, range(32, 48))))
    ws.ready("v1")
    assert {one.status for one in ws.api.release("v1").findings} == {"pass"}


@pytest.mark.parametrize("train", [b"\x00\x01", b'{"text": "a"}\n'])
def test_files_with_no_rows_give_one_unknown_that_a_limitation_covers(ws, train):
    ws.write("data/a.bin", train)
    ws.write("data/b.bin", b"\x00\x02")
    ws.corpus("v1", [], files={"train": "data/a.bin", "val": "data/b.bin"}, rows={})
    assert [one.id for one in ws.api.check("v1", only=CHECKS).findings if one.blocks] == ["content:unread"]
    assert ws.blocking("v1", only="secrets") == objections(ws) == {"content:unread": "unknown"}
    assert not any(one.status == "pass" for one in ws.api.check("v1", only="splits").findings)
    ws.config("corpus", "v1", limitations={"bytes": {"statement": "It is binary.", "covers": ["content:unread"]}})
    assert objections(ws) == {}


def rewrite_profile(ws, profile):
    with ws.api._context() as context:
        manifest = context.ledger.manifest(context.find("v1"))
    ws.write("manifests/corpus/v1.json", encode("corpus=v1", amended(manifest, profile=profile(manifest.profile)))[1])


def test_a_recorded_profile_is_held_to_the_rows(ws):
    ws.corpus("v1", numbered([{"text": EMAIL}]))
    rewrite_profile(ws, lambda profile: amended(profile, personal={}, flagged={}))
    assert ws.blocking("v1", only=CHECKS) == {"content:record": "fail"}
    assert ws.api.stamp("v1").written and objections(ws) == {}


def test_a_stamp_with_no_profile_is_unknown_from_records_until_one_is_made(ws):
    ws.corpus("v1", numbered([{"text": GITHUB}]))
    rewrite_profile(ws, lambda _: None)
    assert ws.blocking("v1", only=CHECKS, records_only=True) == {"content:unread": "unknown"}
    ws.api.profile("v1")
    assert objections(ws) == {"secrets:rows": "fail"}


def test_the_checks_take_at_most_40_bytes_a_row(put):
    def peak(count):
        line = json.dumps(chat("q%d"))
        files = [
            put(f"{name}.jsonl", "\n".join(line % n for n in numbers), name)
            for name, numbers in (("train", range(count)), ("val", range(-count // 20, 0)))
        ]
        with Workers(Cache(), jobs=1) as workers:
            marked = MarkedRows(FileSet(files, Layout(), workers))
        held = sum(result.nbytes for result in marked.files.results.values())
        tracemalloc.start()
        marked.counted()
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        # While the parts are joined, the results are held twice.
        return max(2 * held, held + used) / marked.files.row_count

    assert peak(20_000) <= 40


def test_a_value_that_is_a_rows_id_source_facet_or_key_is_shown_and_stored_nowhere(ws):
    item = f"{sentence(1)} {EMAIL} {GITHUB} {sentence(2)}"
    ws.jsonl("data/quiz.jsonl", [{"q": item}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks="quiz")
    odd = [{"id": id, "source": EMAIL, "text": item, "key": GITHUB, EMAIL: 1} for id in (EMAIL, GITHUB)]
    ws.corpus("v1", texts(range(3, 5), key=GITHUB) + odd, rows={"id": "id", "source": "source", "facets": "key"})
    ws.corpus("v2", [*texts([3], key=GITHUB), *odd[:1], *texts([9])], parent="v1")
    files = [ws.root / f"data/{name}.jsonl" for name in ("v1", "v2")]
    commands = [["diff", "v1", "v2"], ["diff", *files], ["profile", "v2", "--by", "id"], ["profile", "v2", "--by", "a"]]
    commands += [[verb, "v2"] for verb in ("stamp", "scan", "card", "check", "resolve")]
    printed = [ws.cli(*words, *more) for words in commands for more in ([], ["--json"])]
    printed.append(ws.cli("diff", "v1", "v2", "--format", "jsonl"))
    assert sentence(9)[:30] in printed[0].out and "credential or personal data" in printed[0].out
    assert sentence(1)[:30] in ws.cli("scan", "v2").out
    stored = [*ws.root.glob("manifests/**/*.json"), *ws.root.glob("cards/*")]
    stored += Path(os.environ["REGISTRY_CACHE_DIR"]).glob("entries/*")
    for text in [*map(str, printed), *(f"{path}: {path.read_bytes()}" for path in stored)]:
        assert EMAIL not in text and GITHUB[4:].lower() not in text.lower()


def test_a_split_column_holds_rows_out_and_the_mend_drops_the_training_copy(ws):
    train, test = texts(range(5), split="train"), texts([4, 8], "t", split="Test")
    ws.corpus("v1", train + test)
    assert ws.blocking("v1", only="splits") == ws.blocking("v1", only="splits", records_only=True)
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}
    assert ws.api.build("v2", parent="v1", drop="flagged=split_overlap").rows == 6
    assert ws.blocking("v2", only="splits") == {}
    ws.corpus("unmarked", texts(range(5)) + test)
    assert ws.blocking("unmarked", only="splits") == {"splits:test": "fail"}
    ws.corpus("v3", texts(range(20, 25), split="train") + texts([24], "t", split="train"))
    assert ws.blocking("v3", only="splits") == {}


def test_what_the_split_step_makes_passes_though_a_text_has_two_labels(ws):
    labelled = [{"text": sentence(seed), "label": label} for seed in range(20) for label in ("good", "bad")]
    ws.corpus("v1", labelled, rows={})
    ws.api.build("v2", parent="v1", split="val=0.5")
    assert ws.blocking("v2", only="splits") == {}


def test_a_run_answers_for_what_its_corpora_hold_until_their_release_excuses_it(ws):
    ws.config("policy", "private", limits={"personal": 0})
    ws.jsonl("data/val.jsonl", rows([1]))
    values = [*rows([1]), *rows([2], text=f"Log in with {GITHUB}"), *rows([3], text=f"Write to {EMAIL}")]
    publish = {"license": "CC-BY-4.0", "documents": "README.md", "policy": "private"}
    ws.corpus("v1", values, files={"train": "data/v1.jsonl", "val": "data/val.jsonl"}, publish=publish)
    ws.config("run", "model", corpus="v1")
    ws.api.stamp("run=model")
    ids = ["secrets:rows", "splits:val", "content:personal"]
    assert ws.blocking("model", only="corpora", records_only=True) == {f"corpora:v1:{id}": "fail" for id in ids}
    ws.config("corpus", "v1", limitations={"known": {"statement": "All of it is made up.", "excuses": ids}})
    ws.ready("v1")
    ws.api.signoff("v1")
    ws.api.release("v1")
    assert ws.blocking("model", only="corpora") == {}


@pytest.mark.parametrize(("seeds", "found"), [(range(8, 30), {"corpora:v1:held-out": "review"}), (range(12, 30), {})])
def test_a_run_is_read_if_one_corpus_trains_on_what_another_holds_out(ws, seeds, found):
    ws.jsonl("data/val.jsonl", texts(range(6, 12), "v"))
    ws.corpus("v1", texts(range(6)), files={"train": "data/v1.jsonl", "val": "data/val.jsonl"})
    ws.corpus("more", texts([0, *seeds], "m"))
    ws.config("run", "model", corpus=["more", "v1"])
    ws.api.stamp("run=model")
    assert ws.blocking("model", only="corpora") == found


def test_a_run_on_rows_with_no_recorded_profile_is_unknown_until_they_are_profiled(ws):
    ws.corpus("v1", rows([1], text=GITHUB))
    rewrite_profile(ws, lambda profile: None)
    ws.config("run", "model", corpus="v1")
    ws.api.stamp("run=model")
    assert ws.blocking("model", only="corpora") == {"corpora:v1:unread": "unknown"}
    ws.api.profile("v1")
    assert ws.blocking("model", only="corpora") == {"corpora:v1:secrets:rows": "fail"}


def test_a_run_is_not_passed_for_rows_that_nothing_has_looked_at(ws):
    ws.write("data/opaque.bin", b"\0\1")
    ws.corpus("opaque", [], files="data/opaque.bin", rows=None)
    ws.jsonl("data/val.jsonl", texts(range(6, 12), "v"))
    ws.corpus("v1", texts(range(6)), files={"train": "data/v1.jsonl", "val": "data/val.jsonl"})
    ws.corpus("more", texts(range(12, 20), "m"))
    ws.config("run", "model", corpus=["opaque", "more", "v1"])
    ws.api.stamp("run=model")
    assert ws.blocking("model", only="corpora") == {"corpora:opaque:unread": "unknown"}
    (ws.root / "data/more.jsonl").unlink()
    assert ws.blocking("model", only="corpora") == {"corpora:opaque:unread": "unknown", "corpora:held-out": "unknown"}


@pytest.mark.parametrize(("same", "found"), [(True, {"splits:val": "fail"}), (False, {})])
def test_a_stock_question_has_leaked_only_with_what_it_is_about(ws, same, found):
    def asked(seeds, prefix):
        return numbered([{"question": sentence(0), "schema": sentence(n), "answer": prefix} for n in seeds], prefix)

    split_corpus(ws, train=asked(range(1, 6), "t"), val=asked([5 if same else 6], "v"))
    assert objections(ws) == found


@pytest.mark.parametrize(("text", "status"), [(f"Write to {EMAIL}", "review"), ("Write to us.", None)])
def test_a_card_that_denies_what_the_profile_found_is_read(ws, text, status):
    ws.corpus("v1", [*texts(range(3)), *rows([9], text=text)])
    ws.write("cards/v1.md", "# Poems\n\nIt contains no personal data.\n")
    ws.ready("v1")
    assert list(ws.blocking("v1").values()) == ([status] if status else [])


@pytest.mark.parametrize(
    "template",
    [
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\nSo.",
        "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|><|start_header_id|>assistant",
        "<bos><start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\nSo.",
        "<｜begin▁of▁sentence｜>Be brief.<｜User｜>{}<｜Assistant｜>So.<｜end▁of▁sentence｜>",
        "<|start|>system<|message|>Be brief.<|end|><|start|>user<|message|>{}<|end|><|start|>assistant<|message|>So.",
        "<|begin_of_text|><|header_start|>user<|header_end|>\n\n{}<|eot|><|header_start|>assistant<|header_end|>So.",
        "<|start_of_role|>user<|end_of_role|>{}<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>So.",
        "<BOS_TOKEN><|START_OF_TURN_TOKEN|><|USER_TOKEN|>{}<|END_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>So.",
        "[gMASK]<sop><|system|>\nBe brief.<|user|>\n{}<|assistant|>\nSo.",
        "<human>: {}\n<bot>: So.",
        "<|user|>\n{}</s>\n<|assistant|>\nSo.",
        "A chat between a user and an assistant. USER: {} ASSISTANT: So.",
        "Question: {}\nAnswer: So.",
        "You are brief. USER: {} ASSISTANT: So.</s>",
        "You are brief.\n\nHuman: {}\n\nAssistant: So.",
        "SYSTEM: Be brief.\nUSER: {}\nASSISTANT: So.",
    ],
)
def test_a_rendered_training_split_is_compared_with_chats_that_are_not(ws, template):
    rendered = numbered([{"text": template.format(sentence(n))} for n in range(5)])
    split_corpus(ws, train=rendered, val=numbered([chat(sentence(4)), chat(sentence(5))], "v"))
    assert objections(ws) == {"splits:val": "fail"}
    assert ws.api.profile("v1").split_overlap == 1


@pytest.mark.parametrize("name", ["a.parquet", "a.feather"])
@pytest.mark.parametrize(
    ("unused", "note", "found"),
    [
        ("very negative", "", {}),
        (GITHUB, "", {"secrets:outside": "fail"}),
        ("neutral", GITHUB, {"secrets:outside": "fail"}),
        (sentence(9), "", {"content:outside": "unknown"}),
    ],
)
def test_what_a_table_holds_beside_its_rows_is_searched(ws, name, unused, note, found):
    column = pa.array([sentence(1), sentence(2), unused]).dictionary_encode()[:2]
    table = pa.table({"text": column}, metadata={"note": note})
    (parquet.write_table if name == "a.parquet" else feather.write_feather)(table, ws.root / name)
    ws.corpus("v1", [], files=name, rows={})
    assert objections(ws) == found


def test_a_mix_is_held_to_the_rows_that_a_split_column_holds_out(ws):
    ws.corpus("v1", texts(range(5), split="train") + texts([8], split="test"))
    ws.corpus("more", texts([8, 9], "m"))
    ws.config("run", "model", corpus=["v1", "more"])
    assert ws.blocking("model", only="corpora") == {"corpora:v1:held-out": "review"}
    ws.config("run", "model", corpus="v1")
    ws.config("run", "later", corpus="more", base="model")
    assert ws.blocking("later", only="corpora") == {"corpora:v1:held-out": "review"}


@pytest.mark.parametrize(
    ("layout", "marked", "found"),
    [
        ({}, "test", {"splits:marked:test": "review"}),
        ({}, "train", {}),
        ({"train": ["train", "dev"]}, "validation", {}),
    ],
)
def test_rows_that_a_column_holds_out_are_noticed_in_a_training_file(ws, layout, marked, found):
    train = texts(range(5), split="train") + texts([8], split=marked)
    split_corpus(ws, layout, train=train, dev=texts([20]), test=texts([21], split="test"))
    assert objections(ws) == found
    ws.config("run", "model", corpus="v1")
    assert ws.blocking("model", only="corpora") == {f"corpora:v1:{id}": status for id, status in found.items()}
    ws.api.build("v2", parent="v1", drop=f"{{split: train, where: {{split: {marked}}}}}")
    assert ws.blocking("v2", only="splits") == {}


@pytest.mark.parametrize(("seed", "leaks"), [(8, True), (9, False)])
def test_a_mix_is_held_to_a_lone_test_split_and_to_the_one_that_its_corpus_left_behind(ws, seed, leaks):
    split_corpus(ws, train=texts(range(5)), test=texts([8]))
    ws.api.build("trained", parent="v1", keep="split=train")
    ws.corpus("exam", texts([8, 30]), files={"test": "data/exam.jsonl"})
    ws.corpus("more", texts([seed, 10], "m"))
    for name, holder in {"trained": "v1", "exam": "exam"}.items():
        ws.config("run", "model", corpus=[name, "more"])
        assert ws.blocking("model", only="corpora") == ({f"corpora:{holder}:held-out": "review"} if leaks else {})


@pytest.mark.parametrize("listed", [list, lambda options: {"text": options, "label": list("ABC")}])
@pytest.mark.parametrize(("line", "first", "found"), [("{}. {}", 1, True), ("({}) {}", 1, True), ("{}. {}", 4, False)])
def test_a_question_with_its_choices_has_leaked_into_a_chat_that_letters_them(ws, listed, line, first, found):
    lines = [line.format(letter, f"option {first + at}") for at, letter in enumerate("ABC")]
    asked = {"question": sentence(0), "choices": listed([f"option {n}" for n in (1, 2, 3)]), "answer": 1}
    train = [chat("\n".join([sentence(0), *lines, "Answer:"])), chat(sentence(1))]
    split_corpus(ws, train=numbered(train), test=numbered([asked], "v"))
    assert objections(ws) == ({"splits:test": "fail"} if found else {})
    ws.api.build("v2", parent="v1", drop="flagged=split_overlap")
    assert ws.blocking("v2", only="splits") == {}


@pytest.mark.parametrize(
    ("paths", "files", "doubted"),
    [
        (["d/train.jsonl", "d/test.jsonl"], "d", True),
        (["d/train/0.jsonl", "d/val/0.jsonl"], "d", True),
        (["test/0.jsonl", "test/1.jsonl"], "test", False),
        (["d/chats.jsonl", "d/test_generation.jsonl"], "d", False),
        (["d/train.jsonl", "d/test.jsonl"], {"train": "d"}, False),
        (["a.jsonl", "b.jsonl"], {"train": "a.jsonl", "train_holdout": "b.jsonl"}, True),
    ],
)
def test_what_is_named_for_evaluation_is_not_trained_on_by_default(ws, paths, files, doubted):
    for at, path in enumerate(paths):
        ws.jsonl(path, rows([at]))
    ws.corpus("v1", [], files=files)
    assert ws.blocking("v1", only="splits") == ({"splits:named": "review"} if doubted else {})
    ws.config("run", "model", corpus="v1")
    assert ws.blocking("model", only="corpora") == ({"corpora:v1:splits:named": "review"} if doubted else {})
    ws.api.build("v2", parent="v1", shuffle=True)
    assert ws.blocking("v2", only="splits") == ({"splits:named": "review"} if doubted else {})


def test_overlap_with_a_split_that_has_train_later_in_its_name_is_no_pass(ws):
    for name, seed in (("train", 1), ("sft_train", 2), ("test", 2)):
        ws.jsonl(f"{name}.jsonl", rows([name], text=sentence(seed)))
    ws.corpus("v1", [], files={name: f"{name}.jsonl" for name in ("train", "sft_train", "test")})
    assert ws.blocking("v1", only="splits") == {"splits:test": "review"}


def test_rows_that_were_joined_into_one_text_are_not_passed_as_disjoint(ws):
    pairs = [(sentence(at), sentence(100 + at)) for at in range(5)]
    ws.corpus("evals", [{"question": asked, "answer": answer} for asked, answer in pairs], rows={})
    ws.corpus("v1", [{"text": "\n".join(pair)} for pair in pairs], rows={}, claims=[{"disjoint_from": "evals"}])
    assert ws.blocking("v1", only="lineage") == {"lineage:claim:1": "review"}


@pytest.mark.parametrize(
    ("license", "found"), [("cc-by-nc-4.0", {"figures:license:d/README.md": "review"}), ("mit", {})]
)
def test_a_readme_among_the_data_is_held_to_the_licence_and_to_what_may_not_be_claimed(ws, license, found):
    ws.source("books", "MIT")
    ws.jsonl("d/rows.jsonl", rows(range(3)))
    ws.write("d/README.md", f"---\nlicense: {license}\n---\nExperts checked every row.\n")
    ws.corpus("v1", [], files="d", disclosures={"experts": {"never": "Experts checked every row."}})
    ws.api.card("v1")
    claimed = {"disclosures:experts": "review", "disclosures:experts:d/README.md": "fail"}
    assert ws.blocking("v1", only=["figures", "disclosures"]) == found | claimed


def test_items_that_no_benchmark_lists_are_noticed(ws):
    ws.corpus("v1", rows(range(3)))
    ws.jsonl("conf/benchmark/quiz.jsonl", [{"q": sentence(1)}])
    assert ws.blocking("v1", only="policies") == {"policies:misplaced:conf/benchmark/quiz.jsonl": "review"}
    ws.config("benchmark", "quiz", files="conf/benchmark/quiz.jsonl")
    assert ws.blocking("v1", only="policies") == {}


@pytest.mark.parametrize(("creator", "found"), [("This Lab", {"licenses:own:own-work": "review"}), ("That Lab", {})])
def test_rows_that_passed_for_own_work_are_not_relicensed_by_another_creator(ws, creator, found):
    path = ws.jsonl("books.jsonl", [{"text": sentence(at)} for at in range(3)])
    assert "your own work" in ws.cli("add", "v1", path, "--license", "CC-BY-NC-4.0", "--creator", "That Lab").err
    ws.api.build("v2", parent="v1", shuffle=True)
    ws.config("corpus", "v2", publish={"license": "MIT", "creator": creator})
    assert ws.blocking("v2", only="licenses") == found


@pytest.mark.parametrize(
    "cell",
    [
        {"meta": {"license": "cc-by-nc"}},
        {"meta": '{"license": "cc-by-nc"}'},
        {"metadata": "{'year': None, 'license': 'cc-by-nc'}"},
        {"meta.license": "CC BY-NC"},
        {"META": {"license": "cc-by-nc"}},
        {"license": "CC BY NC 4.0"},
        {"licenses": ["MIT", "https://creativecommons.org/licenses/by-nc/4.0/"]},
    ],
)
def test_a_licence_in_rows_may_be_nested_listed_or_an_address(ws, cell):
    ws.corpus("v1", rows(range(3), **cell))
    assert ws.blocking("v1", only="licenses") == {"licenses:column:CC-BY-NC-4.0": "review"}


@pytest.mark.parametrize("cell", ["gpl", "GPL v2", "GNU AGPL"])
def test_a_gnu_licence_in_rows_needs_no_version(ws, cell):
    ws.corpus("v1", rows(range(3), license=cell))
    assert list(ws.blocking("v1", only="licenses").values()) == ["review"]


@pytest.mark.parametrize("keys", [{"parent": "v1"}, {}], ids=["child", "copy"])
@pytest.mark.parametrize(("kept", "found"), [(range(5, 30), 1), (range(10, 30), 0)])
def test_a_licence_in_rows_outlives_its_column(ws, keys, kept, found):
    bare = [{"id": f"r{n}", "source": "books", "text": sentence(n)} for n in range(30)]
    values = [row | {"license": "cc-by-nc-4.0" if at < 10 else "cc0-1.0"} for at, row in enumerate(bare)]
    ws.corpus("v1", values, rows={"id": "id", "source": "source", "text": "text"})
    ws.corpus("v2", [bare[at] for at in kept], **keys)
    assert ws.blocking("v2", only="licenses") == dict([("licenses:column:CC-BY-NC-4.0", "review")] * found)


def test_rows_that_name_a_stricter_licence_are_read_until_they_are_dropped(ws):
    values = [*rows(range(3), license="cc0-1.0"), *rows([7, 8], license="cc-by-nc-4.0"), *rows([9], license="See Sam")]
    ws.corpus("v1", values)
    assert ws.blocking("v1", only="licenses") == {"licenses:column:CC-BY-NC-4.0": "review"}
    ws.api.build("v2", parent="v1", drop="where.license=cc-by-nc-4.0")
    assert ws.blocking("v2", only="licenses") == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("LICENSE", "Attribution-NonCommercial 4.0 International\n\n=====\n"),
        ("dataset_info.json", '{"description": "", "license": "cc-by-nc-4.0", "features": {}}'),
        ("README.md", "# Books\n\nThis dataset is licensed under CC BY-NC 4.0.\n"),
    ],
)
def test_a_sidecar_gives_its_licence_in_any_usual_way(ws, name, text):
    ws.jsonl("d/rows.jsonl", rows(range(3)))
    ws.write(f"d/{name}", text)
    ws.corpus("v1", [], files="d")
    ws.api.card("v1")
    assert ws.blocking("v1", only="figures") == {f"figures:license:d/{name}": "review"}


def test_a_size_in_a_disclosure_is_doubted_once_it_is_no_longer_true(ws):
    ws.corpus("v1", rows(range(120)), disclosures={"size": {"state": "This dataset has 120 rows."}})
    ws.corpus("v2", rows(range(90)), parent="v1")
    ws.corpus("v3", rows(range(91)), parent="v1", dropped={"size": "It has fewer now."})
    for name, found in (("v1", {}), ("v2", {"figures:disclosure:size": "review"}), ("v3", {})):
        ws.api.card(name)
        assert ws.blocking(name, only="figures") == found


def test_a_split_whose_text_is_in_other_fields_is_not_passed(ws):
    ws.jsonl("test.jsonl", [{"q": sentence(1)}])
    files = {"train": "data/v1.jsonl", "test": "test.jsonl"}
    ws.corpus("v1", [{"text": sentence(2)}], files=files, rows={"text": "text"})
    assert ws.blocking("v1", only="splits") == {"splits:test:text": "unknown"}


def test_dropping_hits_keeps_a_test_split_that_is_the_benchmark(ws):
    ws.jsonl("test.jsonl", [row | {"text": sentence(at)} for at, row in enumerate(rows(range(10, 15)))])
    ws.config("benchmark", "quiz", files="test.jsonl", rows={"text": "text"})
    ws.corpus(
        "v1", [*rows(range(3)), *rows([7], text=sentence(1))], files={"train": "data/v1.jsonl", "test": "test.jsonl"}
    )
    built = ws.api.build("v2", parent="v1", drop="hits=quiz")
    assert {one.split: one.rows for one in built.files} == {"train": 3, "test": 5} and ws.api.scan("v2").ok


@pytest.mark.parametrize(
    ("keys", "found"),
    [
        ({"build": [{"shuffle": 1, "why": "This dataset has no personal data."}]}, "why:1"),
        ({"build": [], "sources": {"books": {"changes": "This dataset has 5,000 rows."}}}, "changes:books"),
        ({"build": [{"shuffle": 1, "why": "The first 50 rows were all short."}]}, None),
    ],
)
def test_an_authors_words_in_the_cards_blocks_are_read_as_prose(ws, keys, found):
    ws.corpus("v1", [*rows(range(120)), *rows([200], text="Write to jane.roe@gmail.com today.")])
    ws.config("corpus", "v2", parent="v1", files="data/v2.jsonl", publish={"documents": ["v2.md"]}, **keys)
    ws.api.build("v2")
    ws.api.card("v2")
    assert ws.blocking("v2", only="figures") == ({f"figures:{found}": "review"} if found else {})


@pytest.mark.parametrize(
    "sentence",
    [
        "This dataset has 1,000 rows and is under the MIT license.",
        "This dataset contains short stories and is licensed under MIT.",
        "This dataset is free to use under the MIT license.",
        "This dataset can be used for any purpose, also a commercial one, under the terms of the MIT license.",
    ],
)
def test_a_licence_in_a_second_clause_is_read(ws, sentence):
    ws.corpus("v1", rows(range(1000)))
    ws.write("cards/v1.md", f"# Stories\n\n{sentence}\n")
    assert ws.blocking("v1", only="figures") == {"figures:prose:cards/v1.md:3": "review"}


@pytest.mark.parametrize("cell", ["All rights reserved", "Proprietary", "research use only"])
def test_rows_that_say_in_words_that_they_are_not_open_are_doubted(ws, cell):
    ws.corpus("v1", rows(range(3), license=cell))
    assert ws.blocking("v1", only="licenses") == {"licenses:column:restricted": "review"}


@pytest.mark.parametrize(
    ("parts", "found"), [({"books": 1, "forum": 2}, {"tallies:rows by source": "fail"}), ({"books": 3}, {})]
)
def test_a_tally_by_source_is_held_to_a_lone_declared_source(ws, parts, found):
    ws.corpus("v1", rows(range(3)), rows={"id": "id"}, tallies={"rows by source": {"total": 3, "parts": parts}})
    assert ws.blocking("v1", only="tallies") == found


@pytest.mark.parametrize("names", [("question", "answer"), ("prompt", "completion")])
def test_rows_that_are_disjoint_by_some_fields_are_doubted_if_they_would_have_leaked(ws, names):
    asked = [(sentence(n), sentence(100 + n)) for n in range(5)]
    ws.corpus("evals", [{"question": q, "answer": a} for q, a in asked], rows={})
    copies = [dict(zip(names, (f"{q}\n", a), strict=True)) for q, a in asked]
    own = [{"question": sentence(50), "answer": sentence(51)}]
    ws.corpus("v1", own + copies, rows={}, claims=[{"disjoint_from": "evals", "fields": ["question"]}])
    assert ws.blocking("v1", only="lineage") == {"lineage:claim:1": "review"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("jdbc:postgresql://db.acme.io/x?user=app&password=Zk3vQ9wLp2Xa", True),
        ("jdbc:sqlserver://db.acme.io;user=app;password=Zk3vQ9wLp2Xa;", True),
        ("jdbc:mysql://localhost/test?user=root&password=root", False),
        ("https://acme.io/login?password={password}", False),
        ("'https://acme.io/login?password=' + typed", False),
        ("connect(password=Zk3vQ9wLp2Xa)", False),
    ],
)
def test_a_password_among_a_urls_parameters_is_a_credential(ws, text, found):
    ws.corpus("v1", rows([1], text=text))
    assert ws.blocking("v1", only="secrets") == ({"secrets:rows": "fail"} if found else {})


def test_a_licence_in_rows_reaches_a_run_and_files_without_rows(ws):
    ws.corpus("v1", rows(range(3), license="cc-by-nc-4.0"))
    publish = {"license": "CC-BY-4.0"}
    ws.config("corpus", "packed", parent="v1", files=ws.write("packed.bin", b"\0\1" * 90).name, publish=publish)
    ws.api.stamp("packed")
    ws.config("run", "model", corpus="packed", publish=publish)
    for subject in ("packed", "model"):
        assert ws.blocking(subject, only="licenses") == {"licenses:column:CC-BY-NC-4.0": "review"}


def test_a_release_is_not_exported_under_another_licence(ws):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.config("corpus", "v1", publish={"license": "MIT"})
    refused = ws.cli("export", "v1", "--to", "croissant")
    assert (refused.code, refused.out) == (1, "") and "was released under CC-BY-4.0" in refused.err


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "int32"])
def test_int64_tokens_are_not_read_in_halves(ws, dtype):
    ws.write("shard.bin", b"".join(n.to_bytes(8, "little") for n in range(100, 400)))
    ws.config("corpus", "shards", files="shard.bin", rows={"tokens": {"dtype": dtype, "end": 150}})
    refused = ws.cli("stamp", "shards")
    assert refused.code and "int64 tokens" in refused.err


def test_a_file_of_rows_that_datasets_would_skip_is_doubted(ws):
    for at, name in enumerate(("train.jsonl", "train.jsonl.1", "test.jsonl")):
        ws.jsonl(f"d/{name}", rows([at]))
    ws.corpus("v1", [], files={"train": "d/train*", "test": "d/test.jsonl"})
    ws.api.card("v1")
    assert ws.blocking("v1", only="figures") == {"figures:unloaded": "review"}


def test_features_must_have_every_field_though_the_card_has_no_configs(ws):
    ws.corpus("v1", rows(range(3)))
    ws.write("cards/v1.md", "---\ndataset_info: {features: [{name: id}, {name: text}]}\n---\n# Set\n")
    assert ws.blocking("v1", only="figures") == {"figures:features": "fail"}


@pytest.mark.parametrize(("creator", "found"), [(None, {"licenses:own:books": "review"}), ("The books project", {})])
def test_own_work_that_credits_someone_else_is_not_offered_on_easier_terms_unasked(ws, creator, found):
    ws.source("books", "CC-BY-NC-4.0", own=True)
    ws.corpus("v1", rows(range(3)), publish={"license": "MIT", "creator": creator})
    assert ws.blocking("v1", only="licenses") == found


@pytest.mark.parametrize("keys", [{}, {"creator": "That Lab", "title": "Theirs"}])
def test_a_download_that_passed_for_own_work_is_not_relicensed_in_a_mix(ws, keys):
    for at, name in enumerate(("ours", "theirs")):
        ws.jsonl(f"{name}.jsonl", [{"text": sentence(at)}])
    ws.api.add("ours", "ours.jsonl", license="MIT")
    ws.api.add("theirs", "theirs.jsonl", license="CC-BY-NC-4.0", **keys)
    ws.api.build("mix", parent=["ours", "theirs"], license="MIT")
    assert "That Lab" not in ws.read("conf/corpus/mix.yaml") and "Theirs" not in ws.read("conf/corpus/mix.yaml")
    assert ws.blocking("mix", only="licenses") == {"licenses:own:own-work-cc-by-nc-4.0": "review"}
    ws.config("source", "own-work-cc-by-nc-4.0", creator="That Lab")
    ws.config("corpus", "mix", publish={"license": "MIT", "creator": "That Lab"})
    assert ws.blocking("mix", only="licenses") == {}


@pytest.mark.parametrize("blank", ["", " ", None])
def test_an_export_that_lost_all_its_text_is_no_pass(ws, blank):
    ws.corpus("v1", numbered([{"text": blank}] * 3))
    assert objections(ws) == {"content:text": "unknown"}


def test_words_that_were_copied_with_the_config_are_held_to_the_rows(ws):
    publish = {"documents": ["card.md"], "answers": {"sensitive_information": "It contains no personal data."}}
    ws.corpus(
        "v1", numbered([{"text": EMAIL}, {"text": "a"}]), description="This dataset has 1,200 rows.", publish=publish
    )
    ws.write("card.md", "# Letters\n")
    ws.api.card("v1")
    found = {"figures:description": "review", "figures:answer:sensitive_information": "review"}
    assert ws.blocking("v1", only="figures") == found


@pytest.mark.parametrize(
    ("license", "found"), [("cc-by-nc-4.0", {"figures:license:d/README.md": "review"}), ("cc-by-4.0", {})]
)
def test_a_downloads_readme_is_held_against_what_is_made_from_it(ws, license, found):
    ws.jsonl("d/rows.jsonl", rows(range(3)))
    ws.write("d/README.md", f"---\nlicense: {license}\n---\n# Books\n")
    ws.corpus("v1", [], files="d")
    ws.api.build("v2", parent="v1", shuffle=True, license="CC-BY-NC-4.0")
    ws.config("run", "model", corpus="v2", publish={"license": "MIT", "documents": ["model.md"]})
    for subject in ("v2", "model"):
        ws.api.card(subject)
        assert ws.blocking(subject, only="figures") == found


@pytest.mark.parametrize(
    ("marked", "found"),
    [
        (lambda n: {"data_split": "Train" if n else "Test"}, {"splits:field:data_split": "review"}),
        (lambda n: {"meta": {"split": "train" if n else "dev"}}, {"splits:field:meta.split": "review"}),
        (lambda n: {"subset": "algebra" if n else "test"}, {}),
    ],
)
def test_a_split_column_under_another_name_is_doubted(ws, marked, found):
    ws.corpus("marked", [row | marked(n) for n, row in enumerate(rows(range(5)))])
    assert ws.blocking("marked", only="splits") == found


@pytest.mark.parametrize("name", ["testdata", "train_holdout"])
def test_a_file_that_is_named_for_evaluation_is_doubted_in_training(ws, name):
    ws.jsonl(f"data/{name}.jsonl", rows([9]))
    ws.corpus("traindata", rows(range(3)), files=["data/traindata.jsonl", f"data/{name}.jsonl"])
    assert ws.blocking("traindata", only="splits") == {"splits:named": "review"}


@pytest.mark.parametrize(
    ("license", "said", "doubted"),
    [
        ("CC-BY-NC-4.0", "This dataset is free for commercial use.", True),
        ("CC-BY-NC-4.0", "This dataset can be used for research and commercial purposes.", True),
        ("CC-BY-NC-4.0", "This dataset is free for non-commercial use.", False),
        ("CC-BY-NC-4.0", "This dataset may be used commercially only with our permission.", False),
        ("CC-BY-4.0", "This dataset is free for commercial use.", False),
        ("CC-BY-NC-4.0", "This dataset is free for commercial and non-commercial use.", True),
        ("CC-BY-NC-4.0", "Commercial use is allowed.", True),
        ("CC-BY-NC-4.0", "You may use this dataset commercially.", True),
        ("CC-BY-NC-4.0", "Free for research and commercial use.", True),
        ("CC-BY-NC-4.0", "Free for non-commercial use. Not suitable for commercial use.", False),
        ("CC-BY-NC-4.0", "This dataset can be used for any purpose.", True),
        ("CC-BY-NC-4.0", "This dataset can be used for any purpose except a commercial one.", False),
        ("CC-BY-NC-4.0", "Non-commercial use is allowed. No commercial use is allowed.", False),
    ],
)
def test_a_card_does_not_offer_commercial_use_against_its_licence(ws, license, said, doubted):
    ws.write("README.md", f"# Notes\n\n{said}\n")
    ws.corpus("notes", rows(range(3)), publish={"license": license, "documents": ["README.md"]})
    ws.api.card("notes")
    assert list(ws.blocking("notes", only="figures").values()) == ["review"] * doubted


@pytest.mark.parametrize(("field", "check"), [("license", "licenses"), ("subset", "sources")])
@pytest.mark.parametrize("released", [None, "raw", "v1"])
def test_a_parents_field_that_could_not_be_read_is_unknown_until_a_release_has_read_it(ws, field, check, released):
    ws.source("forum", "CC-BY-NC-4.0")
    texts = [{"text": sentence(at)} for at in range(5)]
    ws.corpus("raw", [one | {field: "MIT"} for one in texts], rows={"text": "text"})
    ws.corpus("v1", texts[1:], parent="raw")
    if released:
        ws.ready(released)
        ws.api.release(released)
    (ws.root / "data/raw.jsonl").unlink()
    assert ws.blocking("v1", only=check) == ({} if released else {f"{check}:gone:raw": "unknown"})


@pytest.mark.parametrize(("field", "check"), [("source", "sources"), ("split", "splits")])
@pytest.mark.parametrize(("values", "doubted"), [([0, 1], True), (["0", "1"], True), (["train", "train"], False)])
def test_a_class_label_in_place_of_a_source_or_a_split_is_doubted(ws, field, check, values, doubted):
    ws.source("forum", "CC-BY-NC-4.0")
    ws.corpus("v1", [{"text": sentence(at), field: values[at % 2]} for at in range(6)], rows={"text": "text"})
    assert ws.blocking("v1", only=check) == ({f"{check}:codes:{field}": "review"} if doubted else {})


@pytest.mark.parametrize(("call", "found"), [('{"name": "f", "arguments": {"a": "O', True), ("f(a=1)", False)])
def test_a_sharegpt_call_that_was_cut_off_is_an_invalid_chat(ws, call, found):
    turns = [[{"from": "human", "value": sentence(at)}, {"from": "function_call", "value": call}] for at in range(20)]
    ws.corpus("v1", [{"conversations": one} for one in turns], rows={})
    ws.api.build("v2", parent="v1", convert=True)
    for name in ("v1", "v2"):
        assert ws.blocking(name, only="content") == ({"content:invalid": "fail"} if found else {})


def test_a_prompt_is_known_in_turns_under_context(ws):
    rows_of = [{"context": chat(sentence(at % 5))["messages"][:1], "response1": sentence(at + 9)} for at in range(6)]
    split_corpus(ws, train=numbered(rows_of[:5]), val=numbered(rows_of[5:], "v"))
    assert objections(ws) == {"splits:val": "fail"}


def test_a_meta_that_a_version_still_has_raises_no_doubt_about_a_parent_that_is_gone(ws):
    ws.source("forum", "CC-BY-NC-4.0")
    ws.corpus("raw", [{"prompt": sentence(1), "completion": "So.", "meta": {"lang": "en"}}], rows={})
    ws.api.build("v1", parent="raw", convert=True, license="CC-BY-4.0")
    (ws.root / "data/raw.jsonl").unlink()
    assert ws.blocking("v1", only=["sources", "licenses"]) == {}
