"""Rows inside one JSON object, and arrays on each line."""

import json

import pytest

from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.rows.stream import read_rows

ROWS = [{"id": n, "text": f"row {n}"} for n in range(3)]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello", "tool_calls": [{"name": "f"}]}]
BY_COLUMN = {name: {str(row["id"]): row[name] for row in ROWS} for name in ROWS[0]}
LABELLED = [{"index": f"q{row['id']}", **row} for row in ROWS]
SPLIT = {"columns": ["id", "text"], "data": [list(row.values()) for row in ROWS]}
each_spacing = pytest.mark.parametrize("indent", [None, 2])


def values(file, **keys):
    return [row.value for row in read_rows(file, Layout(**keys))]


@each_spacing
@pytest.mark.parametrize(
    "document",
    [
        {"canary": "c", "keywords": ["a", "b"], "examples": ROWS},
        {"id": "v1", "data": ROWS},
        {"result": {"count": 3, "problems": ROWS}},
        {"padding": " " * 600_000, "data": ROWS},
        BY_COLUMN,
        {str(row["id"]): row for row in ROWS},
        SPLIT,
        SPLIT | {"index": [7, 8, 9]},
        {"schema": {"fields": [{"name": "id"}, {"name": "text"}]}, "data": ROWS},
    ],
)
def test_the_only_candidate_gives_the_rows(put, document, indent):
    assert values(put("a.json", json.dumps(document, indent=indent))) == ROWS


@each_spacing
@pytest.mark.parametrize(
    ("document", "keys", "rows"),
    [
        ({"train": ROWS[:2], "test": ROWS[2:]}, {"within": ("train", "test")}, ROWS),
        ({"data": [{"paragraphs": [{"qas": [row]} for row in ROWS]}]}, {"within": ("data.paragraphs.qas",)}, ROWS),
        ({"data": ["a", "b"], "text": "c"}, {"within": ("data",)}, ["a", "b"]),
        ({"text": "A whole document.", "items": ROWS}, {"within": ("items",)}, ROWS),
        ({"n": 3, "all": {f"q{row['id']}": row for row in ROWS}}, {"within": ("all",)}, LABELLED),
        ({f"q{row['id']}": row for row in ROWS}, {"orient": "index"}, LABELLED),
        ({name: {f"q{row['id']}": row[name] for row in ROWS} for name in ROWS[0]}, {"orient": "columns"}, LABELLED),
        ({name: [row[name] for row in ROWS] for name in ROWS[0]}, {"orient": "columns"}, ROWS),
        ({"id": 1, "spans": ROWS}, {"orient": "single"}, [{"id": 1, "spans": ROWS}]),
    ],
)
def test_an_unclear_object_is_refused_until_a_key_settles_it(put, document, keys, rows, indent):
    file = put("a.json", json.dumps(document, indent=indent))
    with pytest.raises(RegistryError, match=f"not clear where its rows are(?s:.*)rows.{next(iter(keys))}"):
        values(file)
    assert values(file, **keys) == rows


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "row", [{"messages": CHAT, "tools": ROWS}, {"id": 1, "text": "a", "spans": ROWS}, {"id": 1, "tags": ["a", "b"]}]
)
def test_a_file_of_one_row_is_not_unwrapped(put, name, row):
    assert values(put(name, [row])) == [row]


def test_a_table_under_the_name_of_json_lines_is_not_one_row(put):
    assert values(put("a.jsonl", [BY_COLUMN])) == values(put("b.jsonl", [{"examples": ROWS}])) == ROWS
    assert values(put("b.jsonl", [{"examples": ROWS}]), format="jsonl") == [{"examples": ROWS}]


def test_long_lines_under_a_json_name_stay_rows(put):
    rows = [{"data": ROWS, "padding": " " * 600_000}] * 2
    assert values(put("a.json", rows)) == rows


def test_within_unwraps_each_line_that_has_the_list_and_must_name_one(put):
    assert values(put("pages.jsonl", [{"data": ROWS[:1]}, {"data": ROWS[1:]}]), within=("data",)) == ROWS
    assert values(put("child.jsonl", ROWS), within=("data",)) == ROWS
    with pytest.raises(RegistryError, match=r"no list of rows is under date\. The fields are data"):
        values(put("a.json", [{"data": ROWS}]), within=("date",))


@each_spacing
@pytest.mark.parametrize("keys", [{}, {"within": ("data",)}])
def test_a_cut_off_wrapper_is_an_error(put, indent, keys):
    with pytest.raises(RegistryError, match="cut off"):
        values(put("a.json", json.dumps({"data": ROWS}, indent=indent)[:-1]), **keys)


def test_an_array_of_objects_on_each_line_is_a_chat_or_needs_a_format(put):
    assert values(put("chats.jsonl", [CHAT, CHAT])) == [CHAT, CHAT]
    file = put("a.json", [ROWS[:2], ROWS[2:]])
    with pytest.raises(RegistryError, match=r"one row or many\n.*rows.format"):
        values(file)
    assert (values(file, format="json"), values(file, format="jsonl")) == (ROWS, [ROWS[:2], ROWS[2:]])


def test_a_wrapped_benchmark_is_found(ws):
    items = [{"input": " ".join(f"w{n}x{at}" for at in range(25))} for n in range(20)]
    ws.write("data/b.json", json.dumps({"canary": "c", "examples": items}))
    ws.config("benchmark", "b", files="data/b.json")
    ws.corpus("v1", [{"id": 1, "source": "books", "text": items[7]["input"]}])
    assert ws.cli("scan", "v1", "benchmark=b").code == 1
