"""Sidecars, partitions, and folders that `datasets` saved."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows
from sweeps import padded

from registry.model.errors import Refused, RegistryError

QUESTION = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. How much?"
TABLE = pa.Table.from_pylist(rows(range(3)))
SIDECARS = {
    "_SUCCESS": "",
    "_committed_81": '{"added": ["part-0.parquet"], "removed": []}',
    "README.md": "# Books\n\nThree rows, from one source.\n",
    "LICENSE": "Anyone may use this.\n",
    "SHA256SUMS": f"{'ab' * 32}  part-0.parquet\n",
    "dataset_info.json": json.dumps({"description": QUESTION, "features": {"text": {"dtype": "string"}}}, indent=1),
    "manifest.json": json.dumps({"input": "raw/a.jsonl", "files": [{"path": "part-0.parquet"}, {"path": "b"}]}),
    "config.yaml": "seed: 1\n",
}


def folder(ws, name="v1", **keys):
    ws.corpus(name, [], stamp=False, **{"files": f"data/{name}"} | keys)
    (path := ws.root / "data" / name).mkdir()
    return path


def quiz(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": QUESTION}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks="quiz")


def test_sidecars_are_hashed_and_stop_nothing(ws):
    path, written = folder(ws), []
    pq.write_to_dataset(TABLE, path, metadata_collector=written)
    pq.write_metadata(TABLE.schema, path / "_common_metadata")
    pq.write_metadata(TABLE.schema, path / "_metadata", metadata_collector=written)
    for name, content in SIDECARS.items():
        ws.write(path / name, content)
    stamp = ws.api.stamp("v1")
    assert (stamp.rows, sum(file.sidecar for file in stamp.files)) == (3, len(SIDECARS) + 2)
    assert ws.corpus("v2", rows(range(4)), parent="v1").changes["v1"].kept == 3
    quiz(ws)
    ws.config("policy", "default", validators="counted")
    ws.write(
        "validators/counted.py",
        "from registry import Finding\n"
        "def check(subject, evidence):\n"
        "    yield Finding('pass' if len(list(evidence.rows(subject))) == 3 else 'fail', 'counted', examined='rows')\n",
    )
    ws.api.scan("v1")
    ws.ready("v1")
    assert ws.api.release("v1").written
    assert ws.cli("export", "v1", "--to", "croissant").code == 0
    ws.tamper(path / "README.md", "Three", "Seven")
    assert not ws.api.verify("v1").ok


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", json.dumps({"text": QUESTION})),
        ("_SUCCESS", json.dumps({"text": QUESTION}) + "\n" + json.dumps({"text": "b"})),
        ("_part.jsonl", json.dumps({"text": QUESTION})),
        ("metadata.json", json.dumps([{"q": QUESTION}])),
        ("dataset_info.json", json.dumps({"data": [{"q": QUESTION}]}, indent=1)),
        ("state.json", json.dumps({"text": QUESTION})),
        ("_metadata", None),
    ],
)
def test_rows_under_a_sidecars_name_are_read(ws, name, content):
    path = folder(ws)
    pq.write_table(TABLE, path / "a.parquet")
    ws.write(path / name, content) if content else pq.write_table(pa.table({"text": [QUESTION]}), path / name)
    quiz(ws)
    assert ws.api.stamp("v1").rows > 3
    assert not ws.api.scan("v1").ok


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.txt", QUESTION),
        ("README.txt", f"{QUESTION}\t1\nb\t2\nc\t3\n"),
        ("README.md", QUESTION * 6000),
        ("other/README.md", QUESTION),
        ("_SUCCESS", QUESTION),
        ("config.yaml", f"items:\n  - {QUESTION}\n"),
        ("state.json", json.dumps({"pairs": [{"description": QUESTION}]})),
        ("manifest.json", json.dumps([{"path": "a.parquet"}])),
        ("counts.json", json.dumps({"shards": [{"n": 1}, {"n": 2}]})),
        ("_delta_log/0.json", '{"add": {}}\n{"remove": {}}\n'),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_might_hold_rows_is_no_sidecar(ws, name, content):
    path = folder(ws)
    pq.write_table(TABLE, path / "a.parquet")
    ws.write(path / name, content)
    quiz(ws)
    stamp = ws.api.stamp("v1")
    assert stamp.rows is None and name in stamp.notes[0]
    ws.api.scan("v1")
    assert {"rows:opaque", "sources:opaque", "contamination:no-rows"} <= set(ws.blocking("v1"))


def test_add_and_stamp_say_when_files_were_only_hashed(ws):
    ws.write("data/shard.00000.mds", b"\3\0\0\0")
    ws.write("data/index.json", json.dumps({"shards": [{"samples": 3}], "version": 2}))
    for command in (("add", "v1", ws.root / "data"), ("stamp", "v1")):
        done = ws.cli(*command)
        assert "no rows were read" in done.out + done.err and "only hashed data/shard.00000.mds" in done.out + done.err


def test_a_saved_dataset_has_the_rows_that_its_state_lists(ws):
    path = folder(ws)
    with pa.ipc.new_stream(path / "data-00000-of-00001.arrow", TABLE.schema) as out:
        out.write_table(TABLE)
    ws.write(path / "state.json", json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}, indent=2))
    assert ws.api.stamp("v1").rows == 3
    shutil.copy(path / "data-00000-of-00001.arrow", path / "cache-0123456789abcdef.arrow")
    stamp = ws.api.stamp("v1", replace=True)
    assert stamp.rows is None and "cache-0123456789abcdef.arrow" in stamp.notes[0]


@pytest.mark.parametrize("values", [["7", "-1", None], ["7", "x"], ["3000000000"], ["1.5", "a b/c=é"]])
def test_partition_columns_are_those_of_pyarrow(ws, values):
    path = folder(ws, rows={"id": "id"})
    table = pa.table({"id": range(len(values)), "part": values, "year": [2024] * len(values)})
    pq.write_to_dataset(table, path, partition_cols=["part", "year"])
    import pyarrow.dataset

    expected = pyarrow.dataset.dataset(path, partitioning="hive").to_table().to_pylist()
    ws.api.stamp("v1")
    ws.corpus("flat", expected, rows={"id": "id"})
    assert ws.api.diff("v1", "flat").rows["kept"] == len(values)


@pytest.mark.parametrize(
    ("files", "column"),
    [("data/run=1", True), ("data/run=1/*/*.jsonl", True), ("data/run=1/lang=*", True), ("data/run=1/lang=de", False)],
)
def test_only_folders_under_what_was_listed_are_partitions(ws, files, column):
    ws.jsonl("data/run=1/lang=de/a.jsonl", [{"id": 1}])
    ws.config("corpus", "v1", files=files)
    ws.api.stamp("v1")
    assert json.loads(ws.read("manifests/corpus/v1.json"))["census"]["fields"] == ["id", "lang"][: 1 + column]


@pytest.mark.parametrize("size", [100, 6 << 20])
def test_the_same_lines_in_another_partition_are_edited(ws, size):
    for name, lang in (("a", "de"), ("b", "en")):
        ws.write(f"data/{name}/lang={lang}/0.jsonl", "\n".join(padded(rows(range(3)), size)))
        ws.config("corpus", name, files=f"data/{name}", rows={"id": "id"})
        ws.api.stamp(name)
    plain = ws.api.diff(str(ws.root / "data/a"), str(ws.root / "data/b"), id="id")
    assert plain.rows["edited"] == 3 and plain.examples[0].new.get("lang") == "en"
    shutil.rmtree(ws.root / "data")
    assert ws.api.diff("a", "b").rows["edited"] == 3


def test_a_released_partition_cannot_be_relabelled(ws):
    path = folder(ws)
    ws.jsonl(path / "source=books/0.jsonl", [{"id": 1}])
    ws.api.stamp("v1")
    ws.ready("v1")
    ws.api.release("v1")
    (path / "source=books").rename(path / "source=wiki")
    with pytest.raises(Refused, match="stamp is final"):
        ws.api.stamp("v1", replace=True)


def test_a_row_may_repeat_its_partition_and_not_contradict_it(ws):
    path = folder(ws)
    ws.jsonl(path / "source=books/score=1.5/0.jsonl", rows([1], score=1.5))
    assert ws.api.stamp("v1").rows == 1
    ws.jsonl(path / "source=books/score=1.5/1.jsonl", rows([2], source="wiki"))
    with pytest.raises(RegistryError, match=r"1\.jsonl:1: the row's 'source' is not what its folder"):
        ws.api.stamp("v1", replace=True)
