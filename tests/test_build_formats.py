"""What `build` reads and writes: conversations, Parquet, large files, and faults on the way."""

import datetime
import decimal
import gzip
import json
import lzma
import os
import resource
import signal
import subprocess
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows
from pyarrow import feather
from sweeps import LARGE, padded

from registry import RegistryError, Workspace

USER, ANSWER = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}


def built(ws, values, *steps, output="out.jsonl", parent="data/v1.jsonl"):
    ws.corpus("v1", values, stamp=False, rows={}, files=parent)
    ws.api.stamp("v1", replace=True)
    ws.config("corpus", "v2", parent="v1", files=output, build=list(steps))
    return ws.api.build("v2", replace=True)


def lines(ws, path="out.jsonl"):
    return [json.loads(line) for line in ws.read(path).splitlines()]


def test_convert_reads_each_form_and_loses_nothing(ws):
    call = {"type": "function", "function": {"name": "f", "arguments": '{"x": 1}'}}
    calling = {"role": "assistant", "content": None, "tool_calls": [call]}
    shared = [{"from": "Human", "value": "Q"}, {"from": "gpt", "value": "A", "weight": 1}]
    tools = [shared[0], {"from": "function_call", "value": '{"name": "f", "arguments": {"x": 1}}'}]
    cases = [
        ({"instruction": "Q", "input": float("nan"), "output": "A", "topic": "t"}, [USER, ANSWER], {"topic": "t"}),
        ({"prompt": "Q", "completion": "A", "source": "web"}, [USER, ANSWER], {"original_source": "web"}),
        ({"prompt": [USER], "completion": [ANSWER], "id": 7}, [USER, ANSWER], {"id": "7"}),
        ({"input": "Q", "output": 42, "id": "7"}, [USER, ANSWER | {"content": "42"}], {"id": "v1:7:4"}),
        ({"question": "Q", "solution": "A", "answer": "1"}, [USER, ANSWER], {"answer": "1"}),
        ({"instruction": "Q", "response": "A", "history": [["Q", "A"]]}, [USER, ANSWER] * 2, {}),
        (
            {"conversations": shared, "system": "S"},
            [{"role": "system", "content": "S"}, USER, ANSWER | {"weight": 1}],
            {},
        ),
        (
            {"conversations": [*tools, {"from": "observation", "value": "1"}]},
            [USER, calling, {"role": "tool", "content": "1"}],
            {},
        ),
        ({"messages": json.dumps([USER, calling]), "tools": ["f"]}, [USER, calling], {"tools": ["f"]}),
    ]
    values = [row for row, _, _ in cases]
    built(ws, [*values, {"text": "No chat."}], {"drop": {"contains": "no chat"}}, {"convert": "messages"})
    expected = [
        {"id": f"v1-{n}", "source": "books", "messages": turns} | more for n, (_, turns, more) in enumerate(cases, 1)
    ]
    assert lines(ws) == expected
    built(ws, values, {"shuffle": 1}, {"convert": "messages"}, {"keep": {"ids": ["v1-2", "7"]}}, {"dedupe": {}})
    assert [row["id"] in ("v1-2", "7") for row in lines(ws)] == [True]
    for row in ({"prompt": "Q", "chosen": "A", "rejected": "B"}, {"messages": [{"role": "cat", "content": "?"}]}, [1]):
        with pytest.raises(RegistryError, match=r"data/v1\.jsonl:2: `convert` cannot read"):
            built(ws, [values[0], row], {"convert": "messages"})


def test_parquet_holds_every_value_as_it_was(ws):
    values = [
        {"a": 2**63 - 1, "b": -0.0, "t": "é", "m": [{"r": "x", "calls": [[1], []]}], "e": [], "n": None, "f": True},
        {"a": None, "b": float("inf"), "t": "", "m": [{"r": "y", "calls": None}, None], "e": [], "n": None, "f": False},
    ]
    assert built(ws, values, output="out.parquet").notes == ()
    assert json.dumps(pq.read_table(ws.root / "out.parquet").to_pylist()) == json.dumps(values)
    [note] = built(ws, [{"m": [{"r": 1}, {}]}], output="out.parquet").notes
    assert note == "in Parquet, `m.r` is null where it was absent: 1 place"


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (1.5, 1, "`v` is an integer here and a float in data/v1.jsonl:1"),
        ([{"k": "1"}], [{"k": 1}], "`v.k` is an integer here and text"),
        (1, True, "true or false here"),
        (None, 2**63, "an integer beyond 64 bits"),
        (None, "\ud83d", "a lone surrogate"),
        (None, {}, "always an empty object"),
    ],
)
def test_a_value_that_parquet_would_change_is_refused(ws, first, second, message):
    with pytest.raises(RegistryError, match=f"data/v1.jsonl:2: .*{message}"):
        built(ws, [{"v": first}, {"v": second}], output="out.parquet")
    assert not (ws.root / "out.parquet").exists()


def test_parquet_from_parquet_or_arrow_keeps_its_types(ws):
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5, 600, datetime.UTC)
    columns = {
        "i": pa.array([1, 2], pa.uint8()),
        "f": pa.array([0.1, None], pa.float32()),
        "at": pa.array([moment, None], pa.timestamp("us", "UTC")),
        "day": pa.array([moment.date(), None]),
        "clock": pa.array([moment.time(), None]),
        "span": pa.array([datetime.timedelta(seconds=3), None], pa.duration("ms")),
        "price": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(6, 2)),
        "image": pa.array(
            [{"bytes": b"\xff\x00", "path": None}, None], pa.struct({"bytes": pa.binary(), "path": pa.string()})
        ),
        "label": pa.array(["a", "b"]).dictionary_encode(),
        "counts": pa.array([[(1, "x")], []], pa.map_(pa.int32(), pa.string())),
        "times": pa.array([[moment], None], pa.list_(pa.timestamp("ns", "UTC"))),
        "tools": pa.array(['{"a": [1, "é"]}', '"text"'], pa.json_()),
        "key": pa.array([bytes(range(16)), None], pa.uuid()),
    }
    pq.write_table(pa.table(columns), ws.root / "in.parquet")
    feather.write_feather(pa.table(columns), ws.root / "in.arrow")
    for parent in ("in.arrow", "in.parquet"):
        assert built(ws, [], output="out.parquet", parent=parent).notes == ()
        assert pq.read_table(ws.root / "out.parquet").equals(pq.read_table(ws.root / "in.parquet"))
    with pytest.raises(RegistryError, match=r"in\.parquet:1: the row has a binary value"):
        built(ws, [], parent="in.parquet")


TABLE = [{"id": n, "text": f"Row {n}.", "lang": "de" if n < 2 else "en"} for n in range(4)]


def as_arrow(values):
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, (table := pa.Table.from_pylist(values)).schema) as writer:
        writer.write_table(table)
    return stream.getvalue().to_pybytes()


def as_parquet(values):
    pq.write_table(pa.Table.from_pylist(values), stream := pa.BufferOutputStream())
    return stream.getvalue().to_pybytes()


def as_lines(values):
    return "".join(json.dumps(row) + "\n" for row in values)


def partitioned(extension, encode):
    bare = [{"id": row["id"], "text": row["text"]} for row in TABLE]
    files = {f"lang=de/0.{extension}": encode(bare[:2]), f"lang=en/0.{extension}": encode(bare[2:])}
    return files | {"_SUCCESS": ""}


SAVED = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}], "_fingerprint": "0a", "_split": None}
PARENTS = {
    "save_to_disk": ({"data-00000-of-00001.arrow": as_arrow(TABLE), "state.json": json.dumps(SAVED)}, {}),
    "partitions of lines": (partitioned("jsonl", as_lines), {}),
    "partitions of Parquet": (partitioned("parquet", as_parquet), {}),
    "lines beside a card": ({"README.md": "# Rows\n", "rows.jsonl": as_lines(TABLE)}, {}),
    "a wrapper": ({"a.json": json.dumps({"version": 1, "data": TABLE}, indent=1)}, {"within": "data"}),
    "pandas": ({"a.json": json.dumps(dict(enumerate(TABLE)))}, {"orient": "index"}),
    "xz": ({"a.jsonl.xz": lzma.compress(as_lines(TABLE).encode())}, {}),
}


@pytest.mark.parametrize("kind", PARENTS)
def test_every_kind_of_parent_gives_its_whole_rows(ws, monkeypatch, kind):
    files, layout = PARENTS[kind]
    for path, content in files.items():
        ws.write(f"in/{path}", content)
    ws.corpus("v1", [], files="in", rows={"id": "id", **layout})
    for name, read in (("a.jsonl", lambda path: lines(ws, path)), ("b.parquet", lambda path: parquet_rows(ws, path))):
        ws.config("corpus", name[0], parent="v1", files=name, build=[{"drop": {"where": {"lang": "de", "id": 1}}}])
        change = ws.api.build(name[0]).changes["v1"]
        assert read(name) == [TABLE[0], *TABLE[2:]] and (change.removed, change.edited, change.added) == (1, 0, 0)
    ws.config("corpus", "one", parent="v1", files="one.jsonl", build=[{"keep": {"ids": 3}}])
    assert ws.api.build("one").rows == 1
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root.parent / "empty"))
    assert not ws.api.stamp("a").written


def parquet_rows(ws, path):
    return pq.read_table(ws.root / path).to_pylist()


@pytest.fixture
def large(ws):
    """Parents in three formats, which are divided among workers and among chunks."""
    text = "\n".join(padded([{"prompt": f"p{n % 390}", "completion": "c"} for n in range(400)], LARGE)) + "\n"
    ws.source("books")
    ws.write("a.jsonl", text)
    ws.write("b.jsonl.gz", gzip.compress(text.replace('"p', '"q').replace('"qrompt', '"prompt').encode(), 1))
    ws.write("c.csv", "prompt,completion\nr1,c\nr2,c\n")
    for name in ("a.jsonl", "b.jsonl.gz", "c.csv"):
        ws.api.add(name[0], name, source="books")
    ws.config("corpus", "v2", parent=["a", "b", "c"], files="out.jsonl", build=[{"dedupe": {}}, {"shuffle": 1}])
    return ws


@pytest.mark.parametrize(("output", "more"), [("out.jsonl.gz", []), ("out.parquet", [{"convert": "messages"}])])
def test_any_number_of_workers_and_a_cluster_give_the_same_bytes(large, monkeypatch, output, more):
    distributed = pytest.importorskip("distributed")
    marked = {"drop": {"flagged": ["secrets", "invalid", "split_overlap"]}}
    large.config("corpus", "v2", files=output, build=[*more, marked, {"dedupe": {}}, {"shuffle": 1}])
    monkeypatch.setenv("REGISTRY_CACHE_DIR", os.devnull)
    with distributed.LocalCluster(
        1, 2, processes=False, dashboard_address=None, protocol="tcp", host="127.0.0.1"
    ) as cluster:
        ways = [{"jobs": 1}, {"jobs": 2}, {"scheduler": cluster.scheduler_address}]
        found = [Workspace(large.root, **way).build("v2", replace=True) for way in ways]
    assert len({one.sha256 for one in found}) == 1 and found[0].rows == 782


@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_fault_leaves_no_partial_file_and_the_next_build_finishes(large, fault):
    def limited():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGE * 3 // 2,) * 2)

    words = [sys.executable, "-m", "registry", "-C", large.root, "build", "v2"]
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, preexec_fn=limited if fault == "full disk" else None
    ) as process:
        while fault == "kill" and process.poll() is None and not any(large.root.glob(".build-*/rows/*")):
            time.sleep(0.002)
        if fault == "kill":
            process.kill()
        else:
            assert process.wait() == 2 and b"out.jsonl: cannot be written" in process.stderr.read()
    assert not (large.root / "out.jsonl").exists() and large.api.resolve("v2").status == "declared"
    assert large.api.build("v2").rows == 782 and large.api.verify("v2").ok
    assert not list(large.root.glob(".build-*"))


def test_a_build_that_was_cut_short_after_its_first_file_finishes(ws):
    first = built(ws, rows(range(4)), {"shard": 2}, output="out-*.jsonl")
    for path in ("out-00001.jsonl", "manifests/corpus/v2.json"):
        (ws.root / path).unlink()
    assert ws.api.build("v2").sha256 == first.sha256
