import io
import json
import os

import numpy as np
import pytest
from sweeps import Side, diff_rows, measure

from registry import Workspace
from registry.analysis.ids import id_among, id_candidates
from registry.model.configs import Layout, Tokens
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.measures import UNSOURCED, Census, Fault
from registry.rows.file_set import FileSet
from registry.rows.stream import read_tokens


def test_census(put, workers):
    files = [
        put(
            "a.jsonl",
            [{"id": 1, "meta": {"s": "x", "l": "mit"}, "leg": "p"}, {"id": "1", "repo": "y", "leg": 3}],
            "train",
        ),
        put(
            "b.jsonl", [{"meta": {"s": None, "l": " "}, "repo": "y"}, {"id": 1, "meta": {"l": 0}, "leg": "p"}], "train"
        ),
        put("c.jsonl", [{"id": 1, "meta": {"s": "x", "l": False, "replaces": "z"}, "repo": "y"}], "val"),
    ]
    layout = Layout(id="id", source=("meta.s", "repo", "never"), facets=("leg",), required=("meta.l",))
    assert measure(files, layout, workers).census == Census(
        rows=5,
        fields=("id", "leg", "meta", "repo"),
        sources={UNSOURCED: 1, "x": 2, "y": 2},
        facets={"leg": {"": 2, "p": 2, "3": 1}},
        missing={"id": Fault(1, ("b.jsonl:1",)), "meta.l": Fault(2, ("a.jsonl:2", "b.jsonl:1"))},
        duplicate_ids=Fault(1, ("b.jsonl:2",)),
    )


def test_no_shape_of_source_field_hides_a_source(put, workers):
    rows = [{"s": ["ok", "bad", "ok"]}, {"s": [["bad"], None]}, {"s": 7}, {"s": {"name": "bad"}}, {"s": []}, "text"]
    found = measure([put("a.jsonl", rows)], Layout(source=("s",)), workers).census.sources
    assert found == {UNSOURCED: 3, "7": 1, "bad": 2, "ok": 1, '{"name":"bad"}': 1}
    turns = put("b.jsonl", [{"turns": [{"s": "ok"}, {"s": "bad"}]}])
    assert measure([turns], Layout(source=("turns.s",)), workers).census.sources == {"bad": 1, "ok": 1}


def test_sources_are_all_kept_and_facets_and_fields_are_bounded(put, workers):
    rows = [{"s": f"s{number}", f"f{number}": 1} for number in [*range(600), *[599] * 700]]
    census = measure([put("a.jsonl", rows)], Layout(source=("s",), facets=("s",)), workers).census
    assert (len(census.sources), len(census.facets["s"]), len(census.fields)) == (600, 100, 500)
    assert next(iter(census.facets["s"].items())) == ("s599", 701)


@pytest.mark.parametrize(
    "layout",
    [
        Layout(id="texte"),
        Layout(text=("text", "texte")),
        Layout(source=("texte",)),
        Layout(facets=("texte",)),
        Layout(tokens=Tokens(column="texte")),
    ],
)
def test_a_field_that_no_row_has_lists_the_real_ones(put, workers, layout):
    for _ in ("parsed", "cached"):
        with pytest.raises(RegistryError, match=r"no row has the field 'texte'\nThe rows' fields are: n, text\."):
            measure([put("a.jsonl", [{"text": "a", "n": 1}])], layout, workers)


def test_the_cache_tells_names_and_layouts_apart_and_survives_damage(put, workers):
    assert [measure([put(name, "a\n1\n")], Layout(), workers).files[0].rows for name in ("a.csv", "a.txt")] == [1, None]
    file = put("a.jsonl", [{"a": "x", "b": "y"}])
    assert [measure([file], Layout(source=(name,)), workers).census.sources for name in "ab"] == [{"x": 1}, {"y": 1}]
    for entry in (workers.cache.folder / "entries").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b'"x"', b'"z"'))
    assert measure([file], Layout(source=("a",)), workers).census.sources == {"x": 1}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([{"task_id": 1, "text": "a"}, {"task_id": 2, "text": "b"}], "task_id"),
        ([{"uid": 1, "id": 1}, {"uid": 2, "id": 2}], "id"),
        ([{"docId": 1, "id": 1}, {"docId": 2, "id": 1}], "docId"),
        ([{"a_id": 1, "b_id": 1}, {"a_id": 2, "b_id": 2}], None),
        ([{"valid": 1}, {"valid": 2}], None),
        ([{"id": number} for number in [*range(1500), 0]], "id"),
        ([{"task_id": number % 5} for number in range(15)], "task_id"),
        ([{"group_id": number % 5, "n": number} for number in range(10)], None),
        ([{"id": number % 2, "n": number} for number in range(10)], None),
        ([*({"id": number} for number in range(1500)), {}], None),
        ([], None),
    ],
)
def test_guess_id(put, workers, rows, expected):
    files = FileSet([put("a.jsonl", rows)], Layout(), workers)
    assert id_among(files, id_candidates(files)) == expected


def npy(array):
    sink = io.BytesIO()
    np.save(sink, array)
    return sink.getvalue()


@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_shards_count_tokens_and_documents(put, workers, dtype):
    # The first two tokens spell gzip's magic number in uint16.
    tokens = np.array([0x8B1F, 8, 0, 5, 0, 7] * 100_000, dtype)
    files = (put("a.bin", tokens.tobytes()), put("b.npy", npy(tokens.reshape(-1, 6))))
    layout = Layout(tokens=Tokens(dtype=dtype, end=0))
    measured = measure(files, layout, workers)
    assert [(file.tokens, file.rows) for file in measured.files] == [(600_000, 200_000)] * 2
    assert measured.census is None
    assert all(np.array_equal(np.concatenate(list(read_tokens(file, layout))), tokens) for file in files)
    [bare] = measure(files[1:], Layout(), workers).files
    assert (bare.tokens, bare.rows) == (600_000, None)
    assert diff_rows(Side(files, layout), Side(files, layout), workers).counts.kept == 400_000
    with pytest.raises(Unavailable, match="token shard"):
        diff_rows(Side(files[:1], layout), Side(files[1:], layout), workers)


@pytest.mark.parametrize(
    ("content", "end", "message"),
    [
        (b"abc", 0, "middle of a uint16"),
        (b"ab", 70_000, "does not fit"),
        (npy(np.zeros(4, "uint16"))[:-2], 0, "holds 3 tokens, and its header says 4"),
        (npy(np.zeros(4, "uint32")), 0, "holds uint32, not uint16"),
        (npy(np.zeros(4, "uint16"))[:20], 0, "header is cut off"),
    ],
)
def test_a_bad_shard_is_refused(put, workers, content, end, message):
    with pytest.raises(RegistryError, match=message):
        measure([put("a.bin", content)], Layout(tokens=Tokens(dtype="uint16", end=end)), workers)


def test_tokens_from_a_column(put, workers):
    layout = Layout(source=("s",), tokens=Tokens(column="n", per_document=1))
    files = [put("a.jsonl", [{"s": "x", "n": 10}, {"s": "y", "n": [4, 5]}]), put("b.csv", "s,n\nx,5\n")]
    measured = measure(files, layout, workers)
    assert ([file.tokens for file in measured.files], measured.census.source_tokens) == ([14, 6], {"x": 17, "y": 3})
    for bad in (None, -1, 1.5, True, "many", float("nan")):
        with pytest.raises(RegistryError, match=r"c\.jsonl:2: 'n' holds no token count"):
            measure([put("c.jsonl", [{"s": "x", "n": 1}, {"s": "x", "n": bad}])], layout, workers)


def tokenizer(splitter):
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    cut = {"direction": "Right", "max_length": 1, "strategy": "LongestFirst", "stride": 0}
    return json.dumps(
        {"version": "1.0", "added_tokens": [], "truncation": cut, "pre_tokenizer": {"type": splitter}, "model": model}
    )


def test_tokens_from_a_tokenizer_follow_its_bytes(put, workers):
    file = put("a.jsonl", [{"id": "a b", "s": "x", "t": ["one, two", "\ud83d"]}, {"id": "c", "s": "y"}])
    layout = Layout(id="id", source=("s",), text=("t",), tokens=Tokens(per_document=1))
    for splitter, expected in (("Whitespace", 5), ("WhitespaceSplit", 4)):
        measured = measure([file], layout, workers, put("tokenizer.json", tokenizer(splitter)))
        assert (measured.files[0].tokens, measured.census.source_tokens) == (expected + 1, {"x": expected, "y": 1})
    assert measure([file], layout, workers).files[0].tokens is None
    assert (
        measure([file], Layout(id="id"), workers, put("tokenizer.json", tokenizer("Whitespace"))).files[0].tokens == 6
    )
    with pytest.raises(RegistryError, match=r"not a tokenizer\.json"):
        measure([file], layout, workers, put("tokenizer.json", "{}"))


def test_what_lies_beside_shards_is_not_counted_as_tokens(put, workers):
    names = ["a.bin", "meta.json", "a.ds.index", "README.md", "b"]
    files = [put(name, b"ab\0\0") for name in names]
    found = measure(files, Layout(tokens=Tokens(dtype="uint16", end=0)), workers).files
    assert [file.tokens for file in found] == [2, None, None, None, 2]
    stated = measure(files, Layout(format="tokens", tokens=Tokens(dtype="uint16")), workers).files
    assert [file.tokens for file in stated] == [2] * 5


def test_an_opaque_file_is_named_and_does_not_hide_the_indexed_rows_beside_it(put, tmp_path):
    put("conf/registry.yaml", "{}")
    put("conf/corpus/v1.yaml", "files: data\nrows: {id: id}")
    files = [put("data/a.jsonl", [{"id": 7}]), put("data/more.txt", "# Notes")]
    assert "no rows or tokens are read in data/more.txt" in Workspace(tmp_path).stamp("v1").notes[0]
    for file in files:
        os.remove(file.location)
    assert Workspace(tmp_path).impact(row="7").corpora == ("v1",)
