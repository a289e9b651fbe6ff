"""The same content under other column names, with other metadata, or in a part of an item, gets the same verdict."""

import json
import math

import numpy as np
import pytest
from samples import EMAIL, sentence

from registry.model.embedded import embedded_json

TEXTS = [sentence(seed) for seed in range(30)]
PUBLISH = {"license": "CC-BY-4.0", "documents": "README.md"}


def added(ws, files, name="v1"):
    for path, values in files.items():
        ws.jsonl(f"{name}/{path}", values)
    done = ws.cli("add", name, ws.root / name, "--license", "MIT")
    assert done.code == 0, done.err


def talk(*said, **more):
    return [{"role": ("user", "assistant")[at % 2], "content": one, **more} for at, one in enumerate(said)]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("Question", "Answer"),
        ("input", "output"),
        ("inputs", "targets"),
        ("text", "category"),
        ("article", "summary"),
        ("Prompt", "Complex_CoT"),
        ("instruction", "code"),
    ],
)
def test_a_held_out_input_has_leaked_whatever_stands_beside_it(ws, given, wanted):
    train = [{given: text, wanted: f"It is number {at}."} for at, text in enumerate(TEXTS)]
    added(ws, {"train.jsonl": train, "test.jsonl": [{given: text, wanted: "No such thing."} for text in TEXTS[:5]]})
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}


@pytest.mark.parametrize(("train", "held", "split"), [("trainset", "testset", "test"), ("train", "holdout", "holdout")])
def test_held_out_files_and_columns_go_by_their_usual_names(ws, train, held, split):
    values = [{"text": text} for text in TEXTS]
    added(ws, {f"{train}.jsonl": values, f"{held}.jsonl": values[:5]})
    column = [one | {"Split": train.title()} for one in values] + [one | {"Split": held.title()} for one in values[:5]]
    added(ws, {"all.jsonl": column}, "v2")
    assert ws.blocking("v1", only="splits") == ws.blocking("v2", only="splits") == {f"splits:{split}": "fail"}


def test_the_ids_and_times_of_turns_make_no_chat_new(ws):
    values = [{"messages": talk(text, "Yes.", id=f"m{at}", timestamp=at)} for at, text in enumerate(TEXTS * 2)]
    added(ws, {"all.jsonl": values})
    assert ws.blocking("v1", only="content") == {"content:duplicates": "review"}


@pytest.mark.parametrize(
    ("row", "found"),
    [
        ({"messages": talk("Hello", math.nan)}, {"content:invalid": "fail"}),
        ({"messages": None}, {"content:invalid": "fail"}),
        ({"text": "A plain document."}, {}),
        (
            {
                "messages": [
                    *talk("Add them."),
                    {"role": "assistant", "content": None, "function_calls": "add(a=1, b=2)"},
                    {"role": "environment", "content": "3"},
                ]
            },
            {},
        ),
    ],
)
def test_what_is_a_broken_chat_beside_good_ones(ws, row, found):
    ws.corpus("v1", [*({"messages": talk(text, "Yes.")} for text in TEXTS), row], rows={"chat": "messages"})
    assert ws.blocking("v1", only="content") == found


def test_rows_whose_text_is_in_a_field_that_the_layout_does_not_name_are_unknown(ws):
    values = [{"text": TEXTS[0]}, {"text": "", "note": "Left blank"}, {"body": TEXTS[1]}]
    ws.corpus("v1", values, rows={"text": "text"})
    (finding,) = (one for one in ws.api.check("v1", only="content", records_only=True).findings if one.blocks)
    assert (finding.id, finding.status) == ("content:text", "unknown") and "of 1 row is" in finding.message


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (lambda text: {"text": text}, lambda text: {"text": text.upper() + "\n"}),
        (lambda text: {"question": text, "answer": "Five."}, lambda text: {"question": text, "answer": "It is 5."}),
        (
            lambda text: {"messages": talk(text, "Five.")},
            lambda text: {"messages": [{"role": "system", "content": "Be kind."}, *talk(text, "Five.")]},
        ),
    ],
)
def test_disjoint_texts_with_the_same_prompts_need_a_reader(ws, theirs, ours):
    ws.corpus("evals", list(map(theirs, TEXTS[:5])), rows={})
    ws.corpus("v1", list(map(ours, TEXTS)), rows={}, claims=[{"disjoint_from": "evals"}])
    for records_only in (False, True):
        assert ws.blocking("v1", only="lineage", records_only=records_only) == {"lineage:claim:1": "review"}
    assert ws.api.build("v2", parent=["v1"], drop=["overlaps=evals"]).rows == 25


@pytest.mark.parametrize("item", [lambda *said: {"turns": list(said)}, lambda *said: {"messages": talk(*said)}])
def test_one_question_of_a_conversation_is_a_hit_unless_all_items_begin_with_it(ws, item):
    rest = " ".join(TEXTS[10:15])
    ws.jsonl("quiz.jsonl", [item(TEXTS[0], rest), item(TEXTS[1], f"{rest} Why?"), item(TEXTS[1], f"{rest} How?")])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.corpus("v1", [{"text": text} for text in TEXTS[:3]], rows={})
    found = ws.cli("scan", "v1", "--json").json["benchmarks"]["quiz"]
    assert (found["exact"], [row["line"] for row in found["blocking_rows"]]) == (1, [1])


@pytest.mark.parametrize("words", [6, 12])
def test_a_short_question_is_found_without_its_last_mark(ws, words):
    question = " ".join(f"word{number}" for number in range(words))
    ws.jsonl("quiz.jsonl", [{"q": f"{question}?"}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.corpus("v1", [{"text": f"{question}\nA. one B. two"}], rows={})
    ws.api.scan("v1")
    assert ws.blocking("v1", only="contamination") == {"contamination:quiz:short": "review"}


@pytest.mark.parametrize(
    ("terms", "license", "doubted"),
    [
        ("Non-commercial use only.", "CC-BY-4.0", True),
        ("It may not be used for commercial purposes.", "CC-BY-4.0", True),
        ("For research purposes only.", "CC-BY-4.0", True),
        ("Commercial use requires a separate licence.", "CC-BY-4.0", True),
        ("It may not be used to train other language models.", "CC-BY-4.0", True),
        ("No AI training.", "CC-BY-4.0", True),
        ("All rights reserved.", "CC-BY-4.0", True),
        ("AI training is prohibited.", "CC-BY-4.0", True),
        ("There are no restrictions on training.", "CC-BY-4.0", False),
        ("Do not redistribute.", "CC-BY-4.0", True),
        ("For internal use only.", "CC-BY-4.0", True),
        ("This data is confidential.", "CC-BY-4.0", True),
        ("Not for public release.", "CC-BY-4.0", True),
        ("It holds nothing confidential.", "CC-BY-4.0", False),
        ("Not for resale or for-profit use.", "CC-BY-4.0", True),
        ("You may use it to train any model.", "CC-BY-4.0", False),
        ("Non-commercial use only.", "CC-BY-NC-4.0", False),
        ("It is free for commercial and non-commercial use.", "CC-BY-4.0", False),
    ],
)
def test_a_ban_on_commercial_use_counts_in_plain_words(ws, terms, license, doubted):
    ws.source("books", terms=[terms])
    ws.corpus("v1", [{"text": TEXTS[0]}], rows={}, publish=PUBLISH | {"license": license})
    assert ws.blocking("v1", only="licenses") == ({"licenses:books": "unknown"} if doubted else {})


@pytest.mark.parametrize("column", ["", "index", "Unnamed: 0", "repo_name", "commit"])
def test_a_column_of_row_numbers_or_single_words_hides_no_leak(ws, column):
    def numbered(texts, start):
        word = "r{}" if column in ("repo_name", "commit") else "{}"
        return [{column: word.format(at), "text": one} for at, one in enumerate(texts, start)]

    added(ws, {"train.jsonl": numbered(TEXTS, 0), "test.jsonl": numbered(TEXTS[:5], 100)})
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}
    assert ws.cli("profile", ws.root / "v1", "--json").json["split_overlap"] == 5


FORMS = {
    "a bare list": lambda *said: talk(*said),
    "columns": lambda asked, answer: {"user": asked, "assistant": answer},
    "Python's spelling": lambda *said: {"messages": repr(talk(*said))},
    "numpy's spelling": lambda *said: {
        "messages": str(np.array([{**one, "tags": np.array(["a", "b"], object)} for one in talk(*said)]))
    },
    "a pair in Python's spelling": lambda *said: dict.fromkeys(("chosen", "rejected"), repr(talk(*said))),
    "OpenAI's pair": lambda asked, answer: {"input": {"messages": talk(asked)}, "preferred_output": answer},
    "after a greeting": lambda *said: {"messages": [{"role": "assistant", "content": "Hello."}, *talk(*said)]},
    "Gemini's": lambda asked, answer: {
        "contents": [{"role": "user", "parts": [{"text": asked}]}, {"role": "model", "parts": [{"text": answer}]}]
    },
    "with NaN or nothing": lambda asked, answer: {
        "instruction": asked,
        "input": float("nan") if "so" in answer else "",
        "output": answer,
    },
    "in a template or not": lambda asked, answer: {
        "prompt": f"<|im_start|>user\n{asked}<|im_end|>" if "so" in answer else asked,
        "completion": answer,
    },
    "a list of strings in CSV": lambda *said: {"data": repr(list(said))},
    "whole exchanges": lambda asked, answer: {"conversation": [{"input": asked, "output": answer}]},
    "a list of strings": lambda *said: {"data": list(said)},
    "beside its rendering": lambda asked, answer: {"instruction": asked, "output": answer, "text": f"{asked} {answer}"},
    "beside its rendering, renamed": lambda asked, answer: {
        "query": asked,
        "reply": answer,
        "text": f"{asked} {answer}",
    },
    "a document with a byline": lambda body, author: {"text": body, "author": author},
    "a pair of transcripts": lambda asked, answer: {
        side: f"\n\nHuman: {asked}\n\nAssistant: {answer} {side}" for side in ("chosen", "rejected")
    },
    "ChatML": lambda asked, answer: {"text": f"<|im_start|>user\n{asked}<|im_end|>\n<|im_start|>assistant\n{answer}"},
    "Llama 2": lambda asked, answer: {"text": f"<s>[INST] {asked} [/INST] {answer}</s>"},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("start", "found"), [(15, {"splits:test": "fail"}), (20, {})])
def test_a_prompt_is_found_however_the_conversation_is_written(ws, form, start, found):
    train, test = [FORMS[form](one, "It is so.") for one in TEXTS[:20]], [FORMS[form](one, "No way.") for one in TEXTS]
    added(ws, {"train.jsonl": train, "test.jsonl": test[start:]})
    assert ws.blocking("v1", only=["splits", "content"]) == found


@pytest.mark.parametrize("form", ["a bare list", "Python's spelling", "numpy's spelling"])
def test_an_empty_answer_is_found_however_the_turns_are_written(ws, form):
    added(ws, {"all.jsonl": [FORMS[form](TEXTS[0], "Yes."), FORMS[form](TEXTS[1], "")]})
    assert ws.blocking("v1", only="content") == {"content:invalid": "fail"}


def test_files_whose_rows_are_single_turns_are_unknown(ws):
    for at, text in enumerate(TEXTS[:3]):
        ws.write(f"chats/{at}.json", json.dumps(talk(text, f"It is {at}.")))
    ws.corpus("v1", [], files="chats", rows={})
    assert ws.blocking("v1", only="content") == {"content:turns": "unknown"}


@pytest.mark.parametrize("row", [lambda text: {"qa": {text: "Five."}}, lambda text: {text: "Five."}])
def test_an_item_that_is_a_key_is_a_hit_and_is_withheld(ws, row):
    ws.jsonl("quiz.jsonl", [{"q": TEXTS[0]}])
    ws.config("benchmark", "quiz", files="quiz.jsonl", private=True)
    ws.corpus("v1", [row(TEXTS[1])], rows={})
    ws.corpus("v2", [row(TEXTS[0])], parent="v1")
    assert not ws.api.scan("v2").ok and TEXTS[0][:20] not in ws.cli("diff", "v1", "v2").out


@pytest.mark.parametrize("key", ["timestamp", "id", "from"])
def test_numbers_that_tell_rows_apart_outside_a_chat_survive_dedupe(ws, key):
    ws.corpus("v1", [{"series": [{key: at, "value": 7}]} for at in range(20)], rows={})
    assert ws.cli("build", "v2", "--parent", "v1", "--dedupe", "text", "--json").json["rows"] == 20


@pytest.mark.parametrize("text", ["it's }\n {a", "say \"no\" \\ or 'yes'", "naïve 語 \x00\ud83d None array( nan)"])
def test_pythons_spelling_reads_as_the_values_that_were_written(text):
    value = [{"a": text, "b": [text, text], "c": None}, {"d": [{"e": True}, {"e": -1.5}]}]
    with_arrays = [one | {key: np.array(one[key], object) for key in "bd" if key in one} for one in value]
    assert embedded_json(repr(value)) == embedded_json(str(np.array(with_arrays))) == value
    assert embedded_json("{'a': b}") is None and embedded_json("[{'a': '\\d'}]") is None


def test_the_same_instruction_over_other_articles_is_no_leak(ws):
    asked = [{"instruction": TEXTS[0], "article": one, "summary": "It is so."} for one in TEXTS[1:]]
    added(ws, {"train.jsonl": asked[:10], "test.jsonl": asked[10:]})
    assert ws.blocking("v1", only="splits") == {}


def test_the_layout_can_say_which_fields_are_the_prompt(ws):
    asked = [{"instruction": TEXTS[0], "code": one, "output": f"It is {at}."} for at, one in enumerate(TEXTS[1:])]
    added(ws, {"train.jsonl": asked[:10], "test.jsonl": [*asked[10:], asked[0] | {"output": "No."}]})
    assert ws.api.profile("v1").split_overlap == len(asked) - 9
    assert "rows: {prompt:" in ws.cli("check", "v1", "--only", "splits").out
    ws.config("corpus", "v1", rows={"prompt": ["instruction", "cod"]})
    assert "no row has the field 'cod'" in ws.cli("stamp", "v1", "--replace").err
    ws.config("corpus", "v1", rows={"prompt": ["instruction", "code"]})
    ws.api.stamp("v1", replace=True)
    assert ws.cli("build", "v2", "--parent", "v1", "--convert").code == 0
    assert [ws.api.profile(name).split_overlap for name in ("v1", "v2")] == [1, 1]


@pytest.mark.parametrize("parents", [("v1", "v2"), ("v2", "v1")])
def test_a_made_up_id_never_repeats_one_that_was_made_up_before(ws, parents):
    added(ws, {"all.jsonl": [{"instruction": one, "output": "Yes."} for one in TEXTS[:3]]})
    assert ws.cli("build", "v2", "--parent", "v1", "--convert").code == 0
    assert ws.cli("build", "v3", "--parent", parents[0], "--parent", parents[1], "--convert").code == 0
    assert ws.blocking("v3", only="rows") == {}


@pytest.mark.parametrize(("license", "found"), [("llama3", {"licenses:generator:tuned": "fail"}), ("CC-BY-NC-4.0", {})])
def test_a_vendors_terms_bind_ones_own_model(ws, license, found):
    ws.source("tuned", license, own=True, type="model")
    ws.corpus("v1", [{"text": TEXTS[0]}], rows={}, generated_by="tuned")
    assert ws.blocking("v1", only="licenses") == found


@pytest.mark.parametrize(
    ("info", "found"),
    [
        ({"features": [{"name": "text"}], "splits": [{"name": "train"}, {"name": "test"}]}, {}),
        ({"splits": [{"name": "train"}]}, {"figures:splits": "fail"}),
        ({"features": [{"name": "instruction"}]}, {"figures:features": "fail"}),
    ],
)
def test_dataset_info_must_name_every_split_and_field(ws, info, found):
    added(ws, {"train.jsonl": [{"text": TEXTS[0]}], "test.jsonl": [{"text": TEXTS[1]}]})
    ws.api.card("v1")
    ws.replace("README.md", "\nconfigs:", f"\ndataset_info: {json.dumps(info)}\nconfigs:")
    assert ws.blocking("v1", only="figures") == found


def test_the_default_config_may_not_join_the_splits(ws):
    added(ws, {"train.jsonl": [{"text": TEXTS[0]}], "test.jsonl": [{"text": TEXTS[1]}]})
    ws.api.card("v1")
    ws.replace("README.md", "- config_name: default", "- {config_name: all, data_files: v1/*}\n- config_name: apart")
    assert ws.blocking("v1", only="figures") == {}
    ws.replace("README.md", "config_name: all,", "config_name: all, default: true,")
    assert ws.blocking("v1", only="figures") == {"figures:configs": "fail"}


@pytest.mark.parametrize(
    ("item", "text", "copies"),
    [
        (lambda *said: dict.fromkeys(("chosen", "rejected"), talk(*said)), ["chosen", "rejected"], 1),
        (lambda *said: {"messages": talk(*said)}, ["messages.content"], 1),
        (lambda *said: {"messages": talk(*said)}, [], 2),
        (lambda asked, more: {"question": {"stem": asked, "choices": [{"text": more}]}}, ["question"], 1),
        (lambda *said: {"turns": repr(list(said))}, [], 1),
        (lambda asked, answer: {"chosen": f"\n\nHuman: {asked}\n\nAssistant: {answer}"}, [], 1),
    ],
)
def test_a_benchmarks_question_is_looked_for_without_its_answer(ws, item, text, copies):
    ws.jsonl("quiz.jsonl", [item(one, sentence(100 + at, 80)) for at, one in enumerate(TEXTS[:10] * copies)])
    ws.config("benchmark", "quiz", files="quiz.jsonl", rows={"text": text})
    ws.corpus("v1", [{"text": f"{TEXTS[0]} Nobody knows."}], rows={})
    ws.api.scan("v1")
    assert ws.blocking("v1", only="contamination") == {"contamination:quiz": "fail"}


def test_a_build_with_splits_follows_a_parents_split_column(ws):
    added(ws, {"all.jsonl": [{"text": one, "split": "test" if at < 5 else "train"} for at, one in enumerate(TEXTS)]})
    built = ws.cli("build", "v2", "--parent", "v1", "--split", "val=0.2", "--json").json
    assert {one["split"]: one["rows"] for one in built["files"]} == {"test": 5, "train": 20, "val": 5}
    assert ws.blocking("v2", only="splits") == {}


def test_a_join_takes_over_its_parents_card_and_keeps_both_forms_of_chat(ws):
    ws.jsonl("open.jsonl", [{"messages": talk(TEXTS[0], "Yes.")}])
    ws.jsonl(
        "share.jsonl", [{"conversations": [{"from": "human", "value": TEXTS[1]}, {"from": "gpt", "value": "No."}]}]
    )
    for name in ("open", "share"):
        ws.cli("add", name, ws.root / f"{name}.jsonl", "--license", "MIT")
        ws.api.card(name)
    assert ws.cli("build", "both", "--parent", "open", "--parent", "share").code == 0
    ws.api.card("both")
    assert ws.blocking("both", only=["content", "figures"]) == {}


def test_prose_about_one_corpus_is_doubted_for_another_that_came_to_share_its_card(ws):
    for name, texts in (("pilot", TEXTS), ("final", [f"Write to {EMAIL}"] * 12)):
        ws.jsonl(f"{name}.jsonl", [{"text": one} for one in texts])
        ws.cli("add", name, ws.root / f"{name}.jsonl", "--license", "MIT")
    ws.api.card("pilot")
    ws.write("README.md", ws.read("README.md") + "\nThis dataset has 30 rows.\n\nIt has no personal data.\n")
    ws.api.card("final")
    assert [list(ws.blocking(name, only="figures").values()) for name in ("pilot", "final")] == [[], ["review"] * 2]


@pytest.mark.parametrize(("answers", "found"), [(TEXTS[:5], {"splits:test": "fail"}), (TEXTS[5:10], {})])
def test_a_short_prompt_has_leaked_if_its_long_answer_has_too(ws, answers, found):
    system = {"role": "system", "content": TEXTS[20]}
    train = [{"messages": [system, *talk(f"Explain\n\nitem {at}", one)]} for at, one in enumerate(TEXTS[:8])]
    test = [{"instruction": "Explain", "input": f"item {at}", "output": one} for at, one in enumerate(answers)]
    ws.jsonl("train.jsonl", train)
    ws.jsonl("test.jsonl", test)
    ws.corpus("v1", [], files={"train": "train.jsonl", "test": "test.jsonl"}, rows={})
    assert ws.blocking("v1", only="splits") == found
    assert ws.cli("build", "v2", "--parent", "v1", "--drop", "flagged=split_overlap").code == 0
    assert (ws.blocking("v2", only="splits"), ws.api.resolve("v2").rows) == ({}, 8 if found else 13)


def test_edits_to_rows_that_allow_no_derivatives_are_no_pass(ws):
    ws.source("books", "CC-BY-ND-4.0")
    publish = PUBLISH | {"license": "CC-BY-ND-4.0"}
    ws.corpus("v1", [{"id": 1, "text": TEXTS[0], "source": "books"}], publish=publish)
    ws.corpus("v2", [{"id": 1, "text": TEXTS[1], "source": "books"}], parent="v1", publish=publish)
    assert [ws.blocking(name, only="licenses") for name in ("v1", "v2")] == [{}, {"licenses:edited:books": "unknown"}]
    ws.corpus("again", [{"id": 1, "text": TEXTS[1], "source": "books"}], publish=publish)
    assert ws.blocking("again", only="licenses") == {"licenses:edited:books": "unknown"}


@pytest.mark.parametrize(
    ("step", "rows"), [(["--keep", "split=train"], 12), (["--keep", "split=test"], 4), (["--dedupe", "text"], 14)]
)
def test_a_split_column_counts_for_rows_that_lack_it_and_in_every_step(ws, step, rows):
    named = [{"text": one, "split": "test" if at < 4 else "train"} for at, one in enumerate(TEXTS[:14])]
    added(ws, {"all.jsonl": [{"text": TEXTS[0]}, {"text": TEXTS[1]}, *named]})
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}
    built = ws.cli("build", "v2", "--parent", "v1", *step, "--json").json
    held_out = ws.read(built["files"][0]["path"]).count('"test"')
    assert (built["rows"], held_out) == (rows, 0 if "split=train" in step else 4)


def test_a_held_out_row_is_found_with_its_fields_joined(ws):
    ws.jsonl("train.jsonl", [{"text": f"{TEXTS[0]}\n\nYes."}, {"text": TEXTS[1]}])
    ws.jsonl("test.jsonl", [{"instruction": TEXTS[0], "output": "Yes."}])
    ws.corpus("v1", [], files={"train": "train.jsonl", "test": "test.jsonl"}, rows={})
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}


def test_series_that_differ_in_where_nan_stands_survive_dedupe(ws):
    nan = float("nan")
    ws.corpus("v1", [{"series": one} for one in ([1, nan, 2], [nan, 1, 2], [1, 2, nan], [1, None, 2])], rows={})
    assert ws.cli("build", "v2", "--parent", "v1", "--dedupe", "text", "--json").json["rows"] == 4


def test_nan_is_no_value_of_a_required_field(ws):
    ws.corpus("v1", [{"output": "Yes."}, {"output": float("nan")}], rows={"required": ["output"]})
    assert list(ws.blocking("v1", only="rows").values()) == ["fail"]


def test_ids_that_a_table_turned_into_text_are_not_passed_as_disjoint(ws):
    ws.write("evals.csv", "id,text\n1,One more.\n7,Another.\n")
    ws.corpus("evals", [], files="evals.csv", rows={})
    values = [{"id": n, "text": one} for n, one in enumerate(TEXTS[:3])]
    ws.corpus("v1", values, rows={}, claims=[{"disjoint_from": "evals", "fields": ["id"]}])
    assert ws.blocking("v1", only="lineage") == {"lineage:claim:1": "review"}


def test_no_derivatives_also_reach_rows_with_no_ids_and_weights(ws):
    ws.source("books", "CC-BY-ND-4.0")
    publish = PUBLISH | {"license": "CC-BY-ND-4.0"}
    ws.corpus("v1", [{"text": TEXTS[0]}], rows={}, publish=publish)
    ws.corpus("v2", [{"text": TEXTS[1]}], parent="v1", publish=publish)
    ws.config("run", "r", corpus="v1", publish=publish)
    assert ws.blocking("v2", only="licenses") == {"licenses:edited:books": "unknown"}
    assert ws.blocking("r", only="licenses") == {"licenses:weights:books": "review"}


@pytest.mark.parametrize(("joined", "found"), [("OR", {"licenses:books": "unknown"}), ("AND", {})])
def test_a_ban_on_commerce_in_plain_words_holds_under_either_of_two_licences(ws, joined, found):
    ws.source("books", "MIT", terms=["Not for commercial use."])
    ws.corpus("v1", [{"text": TEXTS[0]}], rows={}, publish=PUBLISH | {"license": f"MIT {joined} CC-BY-NC-4.0"})
    assert ws.blocking("v1", only="licenses") == found


@pytest.mark.parametrize(("license", "found"), [("CC-BY-NC-4.0", {"sources:matched:web-nc": "review"}), ("MIT", {})])
def test_a_glob_does_not_take_in_a_source_on_other_terms(ws, license, found):
    ws.source("web", "MIT", match=["web-*"])
    ws.source("web-nc", license)
    ws.corpus("v1", [{"id": 1, "text": TEXTS[0], "source": "web-nc"}], sources=["web"])
    assert ws.blocking("v1", only="sources") == found


@pytest.mark.parametrize("names", [("premise", "hypothesis"), ("q", "a")])
def test_columns_whose_new_names_sort_otherwise_hide_no_row(ws, names):
    pairs = [(sentence(at), sentence(100 + at)) for at in range(10)]
    ws.jsonl("train.jsonl", [dict(zip(("sentence1", "sentence2"), pair, strict=True)) for pair in pairs])
    ws.jsonl("test.jsonl", renamed := [dict(zip(names, pair, strict=True)) for pair in pairs[:6]])
    ws.source("books", "CC-BY-NC-4.0")
    ws.source("mine", "MIT", own=True)
    ws.corpus("train", [], files="train.jsonl", rows={})
    ws.corpus("copy", renamed[::-1], rows={}, sources=["mine"], claims=[{"disjoint_from": "train"}])
    assert ws.blocking("copy", only=["lineage", "provenance"]) == {
        "lineage:claim:1": "fail",
        "provenance:books": "review",
    }
    ws.corpus("both", [], files={"train": "train.jsonl", "test": "test.jsonl"}, rows={})
    assert ws.blocking("both", only="splits") == {"splits:test": "fail"}


@pytest.mark.parametrize(
    ("item", "text", "found"),
    [
        (lambda texts: {"qas": [{"question": one, "answer": "Yes."} for one in texts]}, [], True),
        (lambda texts: {"qas": [{"question": one, "answer": "Yes."} for one in texts]}, ["qas.question"], True),
        (lambda texts: {"solutions": texts}, [], True),
        (lambda texts: {"translation": dict(zip("abcdefgh", texts, strict=True))}, [], True),
        (lambda texts: {"choices": texts}, [], False),
    ],
)
def test_an_entry_that_stands_alone_in_an_item_is_looked_for(ws, item, text, found):
    ws.jsonl("quiz.jsonl", [item(TEXTS[:8])])
    ws.config("benchmark", "quiz", files="quiz.jsonl", rows={"text": text})
    ws.corpus("v1", [{"text": TEXTS[3]}], rows={})
    assert ws.api.scan("v1").ok != found


def test_the_only_question_of_a_chat_is_looked_for_though_it_is_short(ws):
    ws.jsonl("quiz.jsonl", [{"messages": talk("Name the largest moon of Saturn.", TEXTS[0])}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.corpus("v1", [{"text": "Name the largest moon of Saturn. It is Titan."}], rows={})
    ws.api.scan("v1")
    assert ws.blocking("v1", only="contamination") == {"contamination:quiz:short": "review"}


def test_a_question_has_leaked_into_lines_of_q_and_a(ws):
    ws.jsonl("train.jsonl", [{"text": f"Q: {one}\nA: Nobody knows."} for one in TEXTS])
    ws.jsonl("test.jsonl", [{"question": TEXTS[0], "answer": "Yes."}])
    ws.corpus("v1", [], files={"train": "train.jsonl", "test": "test.jsonl"}, rows={})
    assert ws.blocking("v1", only="splits") == {"splits:test": "fail"}


@pytest.mark.parametrize(
    ("path", "text", "doubted"),
    [
        ("LICENSE", "MIT License\n\nPermission is granted.\n", True),
        ("SHEET.md", "---\nlicense: apache-2.0\n---\n# Sheet\n", True),
        ("LICENSE.txt", "Creative Commons Attribution 4.0 International\n", False),
        ("LICENSE-books", "MIT License\n", False),
    ],
)
def test_a_further_document_that_gives_another_licence_is_read(ws, path, text, doubted):
    ws.write(path, text)
    ws.corpus("v1", [{"text": TEXTS[0]}], rows={}, publish={"license": "CC-BY-4.0", "documents": ["README.md", path]})
    ws.api.card("v1")
    assert ws.blocking("v1", only="figures") == ({f"figures:license:{path}": "review"} if doubted else {})


@pytest.mark.parametrize(
    "value", [[[{"role": "user", "content": "it's"}], [{"role": "user", "content": "b"}]], [["a", "b'"], ["c", "d"]]]
)
def test_lists_of_lists_read_as_pandas_and_datasets_write_them(value):
    arrays = np.empty(len(value), object)
    arrays[:] = [np.array(one, object) for one in value]
    assert embedded_json(repr(value)) == embedded_json(str(arrays)) == value
    assert embedded_json(repr(["x'y", "z"])) == embedded_json(str(np.array(["x'y", "z"]))) == ["x'y", "z"]


def test_rows_with_an_empty_list_are_the_same_rows_in_csv(ws):
    values = [{"text": f"Task {at}", "tests": ["a's", "b"], "more": []} for at in range(20)]
    ws.corpus("lines", values, rows={})
    ws.write("t.csv", "text,tests,more\n" + "".join(f'Task {at},"[""a\'s"", \'b\']",[]\n' for at in range(20)))
    ws.corpus("table", [], files="t.csv", rows={})
    assert ws.api.build("both", parent=["lines", "table"], dedupe="text").rows == 20


ENTRIES = [sentence(f"entry {at}") for at in range(10)]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("solutions", {"language": [1] * 10, "solution": ENTRIES}),
        ("solutions", [{"language": "c", "solution": one} for one in ENTRIES]),
        ("qas", {"question": ENTRIES, "id": list("abcdefghij")}),
        ("questions.input_text", [{"input_text": one, "turn_id": 1} for one in ENTRIES]),
        (
            "contents",
            [
                {"role": role, "parts": [{"text": one}]}
                for role, one in zip(["user", "model"] * 5, ENTRIES, strict=True)
            ],
        ),
        ("log", [{"user": one, "assistant": "Yes."} for one in ENTRIES]),
        ("log", [{"speaker": role, "text": one} for role, one in zip(["user", "bot"] * 5, ENTRIES, strict=True)]),
        ("log", {"role": ["user", "assistant"] * 5, "content": ENTRIES}),
    ],
)
def test_one_question_or_solution_is_found_however_its_item_nests_it(ws, field, value):
    ws.jsonl("quiz.jsonl", [{field.partition(".")[0]: value}])
    ws.config("benchmark", "quiz", files="quiz.jsonl", rows={"text": field, "format": "jsonl"})
    ws.corpus("v1", [{"text": ENTRIES[4]}], rows={})
    assert ws.api.scan("v1").benchmarks["quiz"].exact == 1


def test_a_benchmark_is_not_taken_for_the_few_examples_beside_its_items(ws):
    items = {f"t{at}": {"question": one} for at, one in enumerate(ENTRIES)}
    ws.write("quiz.json", json.dumps({"fewshot": [{"question": sentence(at)} for at in range(3)], "test": items}))
    ws.config("benchmark", "quiz", files="quiz.json")
    ws.corpus("v1", [{"text": ENTRIES[4]}], rows={})
    assert "`rows.within`" in ws.cli("scan", "v1").err
    ws.config("benchmark", "quiz", rows={"within": ["fewshot", "tests"]})
    assert "no list of items is under tests" in ws.cli("scan", "v1").err
    ws.config("benchmark", "quiz", rows={"within": ["fewshot", "test"]})
    assert ws.api.scan("v1").benchmarks["quiz"].exact == 1


def test_a_private_item_is_kept_out_of_params_and_of_another_branchs_diff(ws):
    ws.corpus("v1", [{"text": one} for one in ENTRIES[:3]], rows={})
    start = ws.commit()
    ws.jsonl("../quiz.jsonl", [{"text": ENTRIES[0]}])
    (ws.root / "quiz.jsonl").symlink_to("../quiz.jsonl")
    ws.config("benchmark", "quiz", files="quiz.jsonl", private=True)
    ws.corpus("v2", [{"text": one} for one in ENTRIES[1:3]], parent="v1", params={"seed": ENTRIES[0]})
    ws.api.scan("v2")
    assert ws.blocking("v2", only="contamination") == {"contamination:quiz:quoted:conf/corpus/v2.yaml": "review"}
    ws.config("corpus", "v2", params={})
    branch = ws.commit()
    ws.git("switch", "-q", "--detach", start)
    ws.git("checkout", branch, "--", "quiz.jsonl", "data")
    shown = ws.cli("diff", "v1", f"v2@{branch}").out
    assert "private benchmark" in shown and ENTRIES[0][:20] not in shown


def test_an_export_names_no_field_that_is_an_address(ws):
    ws.corpus("v1", [{"text": "A vote.", "votes": {EMAIL: 1, "total": 1}}], rows={})
    text = ws.api.export("v1", to="croissant").text
    assert "total" in text and EMAIL not in text
