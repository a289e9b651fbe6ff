"""What `add` finds out for itself: splits, the layout, sources, and what a parent hands down."""

import json
from collections import Counter

import pytest
import yaml
from builder import rows

from registry import RegistryError


def written(ws, name, kind="corpus"):
    return yaml.safe_load(ws.read(f"conf/{kind}/{name}.yaml"))


def plain_rows(numbers):
    return [{"id": f"r{n}", "text": f"row number {n}"} for n in numbers]


def folder(ws, *names, root="d"):
    for at, name in enumerate(names):
        ws.jsonl(f"{root}/{name}", plain_rows(range(10 * at, 10 * at + 3)))


def splits(stamp):
    return {file.path.partition("/")[2]: file.split for file in stamp.files}


@pytest.mark.parametrize(
    "expected",
    [
        {"train.jsonl": "train", "dev.jsonl": "validation", "my_eval2.jsonl": "test"},
        {"training/part-test.jsonl": "train", "x-val/a.jsonl": "validation", "testing/b/c.jsonl": "test"},
        {"training_data/train.jsonl": "train", "training_data/test.jsonl": "test"},
        {"sftTrain.jsonl": "train", "sftTest.jsonl": "test"},
        {"en/train.jsonl": "train", "de/train.jsonl": "train", "en/test.jsonl": "test"},
        {"data/train_sft-00000-of-00001.jsonl": "train_sft", "data/held-00000-of-00001-ab.jsonl": "held"},
        {"data/part-00000-of-00002.jsonl": "", "data/part-00001-of-00002.jsonl": ""},
        {"contest.jsonl": "", "interval.jsonl": "", "train.jsonl": ""},
        {"split=train/a.jsonl": "train", "split=dev/a.jsonl": "validation", "split=held/a.jsonl": "held"},
        {f"l={lang}/split={split}/a.jsonl": split for lang in ("de", "en") for split in ("train", "test")},
        {"split=0/a.jsonl": "", "split=1/a.jsonl": ""},
        {"unit_test_gen.jsonl": ""},
        {"test-00000-of-00001.jsonl": "test"},
    ],
)
def test_splits_are_found_by_the_names_that_the_hub_knows(ws, expected):
    folder(ws, *expected, root="test")
    assert splits(ws.api.add("v1", "test")) == expected
    assert ws.api.verify("v1").ok and ws.api.verify("v1", records_only=True).ok


def test_a_saved_dataset_dict_keeps_splits_of_any_name(ws):
    expected = {"train_sft/a.jsonl": "train_sft", "train_gen/a.jsonl": "train_gen", "heldout/a.jsonl": "heldout"}
    folder(ws, *expected)
    ws.write("d/dataset_dict.json", json.dumps({"splits": list(expected.values())}))
    assert expected.items() < splits(ws.api.add("v1", "d")).items()


def test_many_shards_become_globs_and_sidecars_stay_hashed(ws):
    folder(ws, *(f"{split}-{n:05}-of-00003.jsonl" for split in ("train", "test") for n in range(3)))
    ws.write("d/README.md", "# Notes")
    ws.api.add("v1", "d")
    assert written(ws, "v1")["files"] == {"test": ["d/README.md", "d/test-*.jsonl"], "train": ["d/train-*.jsonl"]}


@pytest.mark.parametrize("names", [("test.jsonl", "rest.jsonl"), ("test.jsonl", "train_test.jsonl")])
def test_a_file_of_no_clear_split_is_refused_until_it_is_given_one(ws, names):
    folder(ws, *names)
    done = ws.cli("add", "v1", "d")
    assert (done.code, names[1] in done.err, "--split" in done.err) == (2, True, True)
    assert ws.cli("add", "v1", "d", "--split", f"train=d/{names[1]}").code == 0
    assert ws.cli("add", "v2", "--split", "train=d").code == 0
    assert written(ws, "v1")["files"] == {
        split: [f"d/{name}"] for split, name in zip(("test", "train"), names, strict=True)
    }
    assert written(ws, "v2")["files"] == {"train": ["d"]}


@pytest.mark.parametrize("given", [["d/a.jsonl"], ["=d/a.jsonl"], ["a b=d"], ["a=nope"], ["a=d", "b=d/a.jsonl"]])
def test_a_bad_split_writes_nothing(ws, given):
    folder(ws, "a.jsonl")
    before = ws.files()
    assert (ws.cli("add", "v1", *(f"--split={one}" for one in given)).code, ws.files()) == (2, before)


@pytest.fixture
def parent(ws):
    ws.jsonl("v1/a.jsonl", plain_rows(range(10)))
    ws.jsonl("v1/b.jsonl", plain_rows([20, 21]))
    ws.config("policy", "strict", signatures=1)
    ws.api.add("v1", split={"train": "v1/a.jsonl", "val": "v1/b.jsonl"}, license="MIT", title="Facts", creator="Lab")
    ws.config("corpus", "v1", publish=written(ws, "v1")["publish"] | {"policy": "strict", "version": "1.0"})
    return ws


@pytest.mark.parametrize(
    "names", [("a.jsonl", "b.jsonl"), ("train.jsonl", "validation.jsonl"), ("train/1.jsonl", "val/1.jsonl")]
)
def test_a_child_keeps_its_parents_splits_and_terms(parent, names):
    parent.jsonl(f"v2/{names[0]}", plain_rows(range(11)))
    parent.jsonl(f"v2/{names[1]}", plain_rows([20, 21]))
    assert splits(parent.api.add("v2", "v2", parent="v1")) == dict(zip(names, ("train", "val"), strict=True))
    kept = {"title": "Facts", "creator": "Lab", "license": "MIT", "policy": ["strict"], "documents": ["README.md"]}
    assert written(parent, "v2")["publish"] == kept


def test_held_out_rows_never_become_training_data_unremarked(parent):
    parent.jsonl("all.jsonl", plain_rows([*range(10), 20]))
    parent.jsonl("reworded.jsonl", [row | {"text": row["text"].upper()} for row in plain_rows([*range(10), 20])])
    parent.jsonl("fewer.jsonl", plain_rows(range(8)))
    for file in ("all.jsonl", "reworded.jsonl"):
        with pytest.raises(RegistryError, match="nothing says which split"):
            parent.api.add("v2", file, parent="v1")
    assert "1 row that v1 holds out" in str(parent.api.add("v2", split={"train": "all.jsonl"}, parent="v1").notes)
    fewer = parent.api.add("v3", "fewer.jsonl", parent="v1")
    assert (fewer.files[0].split, "no file is in val" in str(fewer.notes)) == ("train", True)


def test_a_folder_of_unrelated_files_shows_what_to_choose(ws):
    for n in range(3):
        ws.jsonl(f"d/documents/{n}.jsonl", [{"id": n, "source": "web", "text": "some words"}])
        ws.jsonl(f"d/attributes/quality/{n}.jsonl", [{"id": n, "source": "web", "attributes": {"q": [[0, 5, 0.3]]}}])
    with pytest.raises(RegistryError, match="unrelated fields") as error:
        ws.api.add("v1", "d")
    assert "d/attributes (with attributes); or d/documents (with text)" in error.value.hint
    assert ws.api.add("v1", "d/documents").rows == 3
    assert "unrelated" in str(ws.api.add("both", ["d/documents", "d/attributes"]).notes)


def test_the_likeliest_parent_is_suggested_and_the_advice_works(ws, tmp_path, monkeypatch):
    for name, numbers in {"far": range(8, 40), "near": range(9), "none": range(50, 60)}.items():
        ws.jsonl(f"{name}.jsonl", plain_rows(numbers))
        assert not ws.api.add(name, f"{name}.jsonl").notes
    ws.jsonl("new.jsonl", [{"uid": n, "text": row["text"]} for n, row in enumerate(plain_rows(range(10)))])
    ws.write("conf/corpus/none.yaml", "files: [")
    (ws.root / "near.jsonl").rename(ws.root / "away")
    assert "near has 9 of its 10 rows" in ws.api.add("v2", "new.jsonl").notes[0]
    (ws.root / "away").rename(ws.root / "near.jsonl")
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "cold"))
    assert "near has 9" in ws.api.add("v3", "near.jsonl").notes[0]
    ws.config("corpus", "v3", parent="near")
    assert ws.api.stamp("v3", replace=True).changes["near"].kept == 9


def test_sources_come_from_the_rows_and_no_licence_is_invented(ws):
    ws.source("books", match="org/Books*")
    ws.jsonl("a.jsonl", rows([1], "org/books-2") + rows([2], "The Wiki") + rows([3], "own-work"))
    ws.api.add("v1", "a.jsonl", source_field="source", license="MIT")
    assert {name: one.rows for name, one in ws.api.resolve("v1").sources.items()} == dict.fromkeys(
        ["books", "the-wiki", "own-work"], 1
    )
    assert written(ws, "the-wiki", "source") == {"title": "The Wiki", "match": ["The Wiki"]}
    assert ws.blocking("v1", only=["sources", "licenses"])["licenses:the-wiki"] == "unknown"
    assert ws.blocking("v1", only="sources") == {}


@pytest.mark.parametrize(("value", "named"), [("https://example.org/a", []), ("org/Web", ["web"])])
def test_addresses_and_other_spellings_make_no_source(ws, value, named):
    ws.jsonl("a.jsonl", rows([1], value))
    assert "`match`" in str(ws.api.add("v1", "a.jsonl", source_field="source", source=named).notes)
    assert ws.api.names("source") == tuple(f"source={name}" for name in named)


@pytest.mark.parametrize(
    ("values", "left"),
    [
        (rows([1], "ok"), ["ok"]),
        (rows([1, 2], "ok"), ["ok", "nc"]),
        (rows([1], "ok") + rows([5], None), ["ok", "nc"]),
    ],
    ids=["gone", "relabelled", "unnamed"],
)
def test_a_source_is_dropped_only_where_the_rows_prove_it_gone(ws, values, left):
    ws.jsonl("a.jsonl", rows([1], "ok") + rows([2], "nc"))
    ws.jsonl("b.jsonl", values)
    ws.api.add("v1", "a.jsonl", source=["ok", "nc", "unused"], source_field="source")
    ws.api.add("v2", "b.jsonl", parent="v1", license="MIT")
    assert {name: one.state for name, one in ws.api.resolve("v2").sources.items()} == dict.fromkeys(left, "listed")
    assert ws.api.names("source") == ("source=nc", "source=ok")


def test_a_file_written_twice_over_fails_the_rows_check(ws):
    ws.jsonl("a.jsonl", plain_rows(range(5)) * 2)
    ws.api.add("v1", "a.jsonl")
    assert ws.blocking("v1", only="rows") == {"rows:duplicate-ids": "fail"}


@pytest.mark.parametrize(
    ("row", "text"),
    [
        (lambda n: {"id": n, "text": "a b", "url": f"https://example.org/{n}", "score": n, "leg": "x"}, ["text"]),
        (
            lambda n: {"instruction": "a b", "input": "", "output": "7", "created": "2024-01-01 10:00"},
            ["instruction", "input", "output"],
        ),
        (
            lambda n: {"question": "a b", "answerKey": "A", "label": 1, "smiles": f"C{n}"},
            ["question", "answerKey", "label", "smiles"],
        ),
        (
            lambda n: {"source": "ein Satz", "target": "a sentence", "meta": {"title": "a b"}},
            ["source", "target"],
        ),
        (lambda n: {"label": 1, "meta": {"title": "a b"}}, ["label", "meta"]),
        (lambda n: {"text": "a b", "usage": {"prompt_tokens": n}, "info": {"index": n, "split": "train"}}, ["text"]),
        (lambda n: {"text": "a b", "grading": {"ground_truth": n}, "box": {"xs": [n]}}, ["text", "grading", "box"]),
        (lambda n: {"text": "a b", "usage": str({"prompt_tokens": n, "total_tokens": 9})}, ["text"]),
        (lambda n: {"text": "a b", "score": str(n / 7), "usage": {"prompt_tokens": str(n)}}, ["text"]),
        (lambda n: {"text": "a b", "answer": str(n), "formula": f"{n}+1"}, ["text", "answer", "formula"]),
        (lambda n: {"chosen": "a b", "rejected": 1, "score_chosen": n}, ["chosen", "rejected"]),
        (lambda n: {"messages": [{"role": "user", "content": "a b"}], "source": "web"}, ["messages"]),
        (lambda n: {"text": "a b", "note": "late words" if n == 299 else "none"}, None),
        (lambda n: {"text": "a b"} | ({"answer": "42"} if n == 299 else {}), None),
        (lambda n: {"input_ids": [n, 2]}, None),
    ],
)
def test_the_text_fields_are_filled_in_and_none_with_text_is_left_out(ws, row, text):
    ws.jsonl("a.jsonl", map(row, range(300)))
    ws.api.add("v1", "a.jsonl")
    assert written(ws, "v1").get("rows", {}).get("text") == text


def test_the_one_field_of_conversations_is_named_and_followed(ws):
    turns = [{"from": "human", "value": "a b"}, {"from": "gpt", "value": "c d"}]
    versions = {"v1": ["dialog"], "v2": ["talk"], "v3": ["chosen", "rejected"]}
    for name, fields in versions.items():
        ws.jsonl(f"{name}.jsonl", [dict.fromkeys(fields, turns)])
        ws.api.add(name, f"{name}.jsonl", parent=() if name == "v1" else "v1")
    assert [written(ws, name)["rows"].get("chat") for name in versions] == ["dialog", "talk", None]


def test_a_childs_text_follows_its_fields_and_keeps_the_parents_choice(ws):
    ws.corpus("v1", rows(range(4), why="left out", tag="x"), rows={"id": "id", "text": "text"})
    ws.jsonl("more.jsonl", rows(range(4), why="left out", tag="now prose", answer="a b"))
    ws.jsonl("renamed.jsonl", [{"id": 1, "body": "a b"}])
    for name, text in (("more", ["text", "tag", "answer"]), ("renamed", ["body"])):
        ws.api.add(name, f"{name}.jsonl", parent="v1")
        assert written(ws, name)["rows"]["text"] == text


@pytest.mark.parametrize("text", [{}, {"text": "text"}])
def test_a_childs_tokens_are_counted_as_its_parents_are(ws, text):
    model = {"type": "WordLevel", "vocab": {"w": 0}, "unk_token": "w"}
    ws.write("t.json", json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}))
    old = ws.corpus("v1", rows(range(3), more="a b"), rows={"id": "id", "tokens": {"tokenizer": "t.json"}} | text)
    assert ws.api.add("v2", "data/v1.jsonl", parent="v1").tokens == old.tokens > 0


@pytest.mark.parametrize("late", [{}, {"extra": "more words"}])
@pytest.mark.parametrize("parent", [(), "v1"])
def test_beyond_its_first_rows_a_corpus_is_parsed_once(ws, monkeypatch, late, parent):
    values = [row | {"text": f"{row['text']} {'pad' * 200}"} for row in rows(range(4000))]
    ws.jsonl("a.jsonl", values[:3000])
    ws.api.add("v1", "a.jsonl", source_field="source")
    last = ws.jsonl("b.jsonl", [*values, rows([4000])[0] | late]).read_bytes().splitlines()[-1]
    parsed = Counter()
    monkeypatch.setattr(
        "registry.rows.formats.jsonl._decode", lambda line: parsed.update([bytes(line).strip()]) or json.loads(line)
    )
    assert (
        ws.cli("add", "v2", "b.jsonl", "--source-field=source", "--jobs=1", *(["--parent=v1"] if parent else [])).code
        == 0
    )
    # Text in a field that the first rows lacked changes the layout, and duplicates are then counted under the new one.
    assert parsed[last] == (2 if late else 1)


def test_a_source_is_written_and_never_replaced(ws):
    done = ws.cli("add", "source=almanac", "--creator", "A: B", "--license", "cc-by-4.0", "--json")
    assert done.json["config"] == "conf/source/almanac.yaml"
    assert written(ws, "almanac", "source") == {"title": "almanac", "creator": "A: B", "license": "CC-BY-4.0"}
    before = ws.files()
    codes = [ws.cli("add", *words).code for words in (["source=almanac"], ["source=b", "x.jsonl"], ["source=../c"])]
    assert (codes, ws.files()) == ([1, 2, 2], before)


def test_a_list_of_hashes_keeps_splits_and_urls_that_differ_in_their_query(ws):
    urls = [f"https://example.org/rows.jsonl?page={n}" for n in (1, 2)]
    ws.write("URLS", "".join(f"{str(n) * 64}  {url}\n" for n, url in enumerate(urls)))
    names = [file.path for file in ws.api.add("web", from_="URLS").files]
    assert names == ["https://example.org/rows.jsonl", "https://example.org/rows#2.jsonl"]
    ws.config("corpus", "pinned", files=[{"path": url, "sha256": str(n + 1) * 64} for n, url in enumerate(urls)])
    assert "rows#2.jsonl" in ws.api.export("pinned", to="sha256sums").text
    ws.write("SUMS", f"{'a' * 64}  d/train.jsonl\n{'b' * 64}  d/val.jsonl\n")
    assert splits(ws.api.add("v1", from_="SUMS")) == {"train.jsonl": "train", "val.jsonl": "validation"}
    told = ws.api.add("v2", from_="SUMS", split={"held": "d/val.jsonl", "train": "d/train.jsonl"})
    assert splits(told) == {"train.jsonl": "train", "val.jsonl": "held"}


def test_a_refusal_that_names_a_key_says_where_to_write_it(ws):
    ws.write("a.csv", "1,red\n2,green\n")
    done = ws.cli("add", "v1", "a.csv")
    assert done.code == 2 and "write conf/corpus/v1.yaml with `files` and `rows`, then: registry stamp v1" in done.err


def test_a_parents_id_and_source_field_stay_if_only_the_last_rows_have_them(ws):
    ws.corpus("v1", rows(range(3)))
    ws.jsonl("data/v2.jsonl", [*({"text": f"new row {n}"} for n in range(5000)), *rows(range(3))])
    assert ws.cli("add", "v2", "data/v2.jsonl", "--parent", "v1").code == 0
    assert {"id": "id", "source": ["source"]}.items() <= json.loads(ws.read("manifests/corpus/v2.json"))[
        "layout"
    ].items()


def test_add_says_what_it_left_as_it_was(ws):
    ws.source("books")
    ws.jsonl("data/v1.jsonl", rows(range(3)))
    notes = " ".join(ws.api.add("v1", str(ws.root / "data/v1.jsonl"), source="books", license="CC-BY-NC-4.0").notes)
    assert "conf/source/books.yaml keeps CC-BY-4.0" in notes and "the field `source` is not read" in notes


def test_a_child_takes_its_parents_documents(ws):
    ws.corpus("v1", rows(range(3)), publish={"license": "CC-BY-4.0", "documents": ["cards/v1.md", "NOTICE.md"]})
    ws.api.add("v2", str(ws.jsonl("data/v2.jsonl", rows(range(4)))), parent="v1")
    assert written(ws, "v2")["publish"]["documents"] == ["cards/v2.md", "NOTICE.md"]


@pytest.mark.parametrize("keys", [{"source_field": "source"}, {"parent": "v0"}])
def test_a_source_that_was_named_is_not_shed_for_the_labels_in_the_rows(ws, keys):
    ws.corpus("v0", rows([0]))
    ws.source("vendor", "CC-BY-NC-4.0")
    ws.jsonl("a.jsonl", rows(range(3)))
    before = ws.files()
    with pytest.raises(RegistryError, match="--source names vendor, and each row's `source` names another"):
        ws.api.add("v1", "a.jsonl", source=["vendor"], **keys)
    assert ws.files() == before
    ws.api.add("v1", "a.jsonl", source=["vendor"])
    assert list(ws.api.resolve("v1").sources) == ["vendor"]


def test_a_childs_notes_hide_no_duplicates_and_its_title_names_it(ws):
    ws.corpus("v1", rows(range(2)), rows={"id": "id", "text": "text"}, publish={"title": "Answers v1 (v1.1 soon)"})
    ws.jsonl(
        "b.jsonl", [row | {"id": at, "meta": {"note": f"seen on day {at}"}} for at, row in enumerate(rows([0, 1, 1]))]
    )
    ws.api.add("v2", "b.jsonl", parent="v1")
    assert ws.blocking("v2", only="content") == {"content:duplicates": "review"}
    assert written(ws, "v2")["publish"]["title"] == "Answers v2 (v1.1 soon)"


def test_a_parents_source_stays_if_it_is_named_again(ws):
    ws.source("model")
    ws.corpus("v1", rows(range(3)))
    ws.jsonl("a.jsonl", rows(range(5, 8), "model"))
    ws.api.add("v2", "a.jsonl", parent="v1", source=["books", "model"])
    assert list(ws.api.resolve("v2").sources) == ["books", "model"]
