import bz2
import datetime
import decimal
import gzip
import io
import json
import lzma

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from attrs import frozen
from sweeps import Side, changed_rows, diff_rows, measure

from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.rows.batch import BATCH_BYTES
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.pieces import format_of
from registry.rows.stream import read_rows
from registry.rows.sweep import result

ROWS = [{"id": "1", "t": "a,b;\nc"}, {"id": "2", "t": "é\u2028\u0085"}]
ONE, TWO = (json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in ROWS)
CSV = 'id,t\n1,"a,b;\nc"\n2,é\u2028\u0085\n'
BOM = b"\xef\xbb\xbf"


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def arrow(table, writer=pa.ipc.new_stream):
    sink = io.BytesIO()
    with writer(sink, table.schema) as out:
        out.write_table(table)
    return sink.getvalue()


def values(file):
    return [row.value for row in read_rows(file, Layout())]


SAME_ROWS = {
    "a.jsonl": ONE + TWO,
    "windows.jsonl": BOM + b"\r\n" + ONE[:-1] + b"\r\n \t\n\n" + TWO[:-1],
    "joined.jsonl": BOM + ONE + BOM + TWO,
    "lines.json": ONE + TWO,
    "lines.csv": ONE + TWO,
    "no-suffix": ONE + TWO,
    "array.json": BOM + json.dumps(ROWS, indent=2).encode(),
    "array.jsonl": json.dumps(ROWS),
    "members.jsonl.gz": gzip.compress(ONE) + gzip.compress(TWO),
    "frames.jsonl.zst": zstd(ONE) + zstd(TWO),
    "unmarked.jsonl": gzip.compress(ONE + TWO),
    "unpacked.jsonl.gz": ONE + TWO,
    "skippable.jsonl.zst": b"\x5e\x2a\x4d\x18\0\0\0\0" + zstd(ONE + TWO),
    "a.jsonl.xz": lzma.compress(ONE + TWO),
    "a.jsonl.bz2": bz2.compress(ONE + TWO, 1),
    "padded.jsonl.xz": lzma.compress(ONE) + bytes(200_000) + lzma.compress(b"") + lzma.compress(TWO) + bytes(4),
    "padded.jsonl.gz": gzip.compress(b"") + gzip.compress(ONE) + bytes(4) + gzip.compress(TWO) + bytes(512),
    "empty-first.jsonl.bz2": bz2.compress(b"") + bz2.compress(ONE) + bytes(4) + bz2.compress(TWO) + bytes(512),
    "empty-first.jsonl.zst": zstd(b"") + zstd(ONE) + zstd(b"") + zstd(TWO),
    # A frame with a window of 2 GiB, as from `zstd --long=31`, and one block that is stored as it is.
    "long.jsonl.zst": b"\x28\xb5\x2f\xfd\0\xa8" + (len(ONE + TWO) << 3 | 1).to_bytes(3, "little") + ONE + TWO,
    "a.json.gz": gzip.compress(json.dumps(ROWS).encode()),
    "A.CSV": CSV,
    "a.csv.zst": zstd(CSV.encode()),
    "excel.csv": '\ufeffid;t\r\n;\r\n1;"a,b;\nc"\r\n\r\n2;é\u2028\u0085\r\n;',
    "stated.csv": 'sep=;\nid;t\n1;"a,b;\nc"\n2;é\u2028\u0085\n',
    "margin.csv": ',,,\n,id, t,\n,1,"a,b;\nc",\n,2,é\u2028\u0085\n',
    "spaced.csv": 'id, t\n1, "a,b;\nc"\n2, é\u2028\u0085\n',
    "a.tsv": 'id\tt\n1\t"a,b;\nc"\n2\té\u2028\u0085',
    "commas.tsv": CSV,
    "semicolons.tsv": 'id;t\n1;"a,b;\nc"\n2;é\u2028\u0085\n',
    "a.parquet": parquet(pa.Table.from_pylist(ROWS)),
    "stream.arrow": arrow(pa.Table.from_pylist(ROWS)),
    "stream": arrow(pa.Table.from_pylist(ROWS)),
    "joined.arrow.gz": gzip.compress(b"".join(arrow(pa.Table.from_pylist([row])) for row in ROWS)),
    "a.feather": arrow(pa.Table.from_pylist(ROWS), pa.ipc.new_file),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_a_file_is_read_as_what_it_is(put, name):
    assert values(put(name, SAME_ROWS[name])) == ROWS


BAD = {
    "cut.jsonl": (ONE + b"\n" + TWO[:12], ":3: the row is cut off"),
    "cut-first.json": (ONE[:12], ":1: the row is cut off"),
    "two.jsonl": (ONE[:-1] + TWO, ":1: the row is cut off or is not JSON"),
    "return.jsonl": (ONE[:-1] + b"\r" + TWO, "holds a lone CR"),
    "cut.jsonl.gz": (gzip.compress(ONE + TWO)[:-8], ":3: the gzip stream is cut off"),
    "cut.jsonl.zst": (zstd(ONE + TWO)[:-3], "the zstd stream is cut off"),
    "cut.json": (json.dumps(ROWS, indent=1)[:-1], "the array is cut off"),
    "more.json": (json.dumps(ROWS, indent=1) + "[]", "more after the array"),
    "comma.json": ('[\n{"a": 1},\n]', ":3: the row is cut off or is not JSON"),
    "cut.parquet": (SAME_ROWS["a.parquet"][:-5], "Parquet file is cut off"),
    "cut.arrow": (SAME_ROWS["stream.arrow"][:-20], "Arrow file is cut off"),
    "cut.feather": (SAME_ROWS["a.feather"][:-5], "Arrow file is cut off"),
    "old.feather": (b"FEA1" + bytes(20) + b"FEA1", "version 1 cannot be read"),
    "latin.jsonl": (ONE + b'{"t": "\xe9"}', ":2: the text is not UTF-8"),
    "wide.json": (json.dumps(ROWS).encode("utf-16"), "not UTF-8"),
    "latin.csv": (b"id,t\n1,\xe9\n", ":2: the text is not UTF-8"),
    "wide.csv": (CSV.encode("utf-16"), "not UTF-8"),
    "title.csv": ("Export\n\n" + CSV, "remove any title"),
    "padded-title.csv": ("Export,\n" + CSV, "remove any title"),
    "semicolon-title.csv": ("Export\nid;t\n1;a\n", "remove any title"),
    "twice.csv": ("id,t,id\n1,a,2\n", ":1: columns 1 and 3 have the same name"),
    "long.csv": ("id,t\n1,a,b\n", ":2: the row has 3 cells"),
    "short.csv": ("id,t\n1,a\n2", ":3: the row has 1 cell"),
    "quote.csv": ('id,t\n1,a\n2,"b\n3,c\n', ":3: the row is cut off or wrongly quoted"),
    "stray.tsv": ('id\tt\n1\t"if a:\n\tb"\n', ":2: a quoted cell spans lines that each look like a whole row"),
    "deep.jsonl": (ONE + b'{"a":' + b"[" * 200 + b"]" * 200 + b"}", ":2: a row is nested deeper than the limit of 200"),
    "deeper.jsonl": ('{"a":' * 100_000, ":1: a row is nested deeper"),
    "deeper.json": ("[" * 100_000, ":1: a row is nested deeper"),
    "number.jsonl": ('{"a":' + "1" * 5000 + "}", ":1: .*a number is too long"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_names_its_place_and_the_cause(put, workers, name):
    content, message = BAD[name]
    with pytest.raises(RegistryError, match=message) as raised:
        measure([put(name, content)], Layout(), workers)
    assert raised.value.file == name
    assert not isinstance(raised.value, Unavailable)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, zstd])
@pytest.mark.parametrize("harm", [lambda one: b"\x01" + one[1:], lambda one: one[:-3], lambda one: one[:2]])
def test_a_damaged_later_member_is_an_error(put, compress, harm):
    with pytest.raises(RegistryError, match="stream is cut off or damaged"):
        values(put("a.jsonl", compress(ONE) + harm(compress(TWO))))


def test_the_deepest_row_allowed_is_read(put, workers):
    assert measure([put("a.jsonl", '{"a":' * 200 + "1" + "}" * 200)], Layout(), workers).files[0].rows == 1


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [
        ("a.jsonl", '{"t":"', "a"),
        ("a.json", '[{"t":"', "a"),
        ("a.csv", "t\n", "a"),
        ("a.csv", 't\n"', "a" * 9999 + "\n"),
    ],
)
def test_a_row_that_unpacks_beyond_the_limit_is_refused(put, name, start, filling):
    bomb = gzip.compress(start.encode()) + gzip.compress(filling.encode() * ((1 << 20) // len(filling))) * 1000
    with pytest.raises(RegistryError, match="longer than the limit of 256 MiB"):
        values(put(f"{name}.gz", bomb))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("README.md", "[a link](b)"),
        ("info.json", '{\n "a": 1\n}'),
        ("w.safetensors", b'{"\0\0\0\0\0\0{"a"'),
        ("a.txt", "a,b"),
    ],
)
def test_other_files_are_opaque(put, workers, name, content):
    file = put(name, content)
    measured = measure([file], Layout(id="id"), workers)
    assert (format_of(file, Layout()), measured.files[0].rows, measured.census) == ("bytes", None, None)
    with pytest.raises(Unavailable):
        values(file)


def test_rows_need_not_be_objects(put):
    assert values(put("a.jsonl", '[1]\n[2]\n"x"\n')) == [[1], [2], "x"]


def test_an_array_is_the_same_wherever_a_read_ends(put):
    rows = [1.5e-10, -12345, 'a\\"\U0001f600\n', {"a": [True, None, float("-inf")]}, []]
    text = json.dumps(rows, indent=1)
    for before in range(len(text)):
        file = put("a.json", "[" + " " * (BATCH_BYTES - before) + text[1:])
        found = [(row.line, row.value) for row in read_rows(file, Layout())]
        assert found == list(zip([2, 3, 4, 5, 12], rows, strict=True))


def test_parquet_values_are_plain(put):
    table = pa.table(
        {
            "at": pa.array([[1]], pa.list_(pa.timestamp("ns"))),
            "meta": [{"day": datetime.date(2020, 1, 2), "price": decimal.Decimal("1.50")}],
            "map": pa.array([[("source", "x")]], pa.map_(pa.string(), pa.string())),
            "blob": [b"\xff"],
        }
    )
    [row] = read_rows(put("a.parquet", parquet(table)), Layout())
    found = [row.get(name) for name in ("at", "meta.day", "meta.price", "map.source", "blob")]
    assert found == [["1970-01-01 00:00:00.000000001"], "2020-01-02", "1.5", "x", b"\xff"]


@pytest.mark.parametrize("write", [parquet, arrow])
def test_every_column_type_gives_its_values(put, write):
    texts = pa.array(['{"t": "a\\nb"}', "NaN!"], pa.json_())
    columns = {
        "json": (texts[:1], {"t": "a\nb"}),
        "turns": (pa.ListArray.from_arrays([0, 2], texts), [{"t": "a\nb"}, "NaN!"]),
        "inner": (pa.StructArray.from_arrays([texts[:1]], ["k"]), {"k": {"t": "a\nb"}}),
        "pairs": (pa.array([[("a", 1), ("a", 2)]], pa.map_(pa.string(), pa.int8())), [["a", 1], ["a", 2]]),
        "seconds": (pa.array([50], pa.duration("s")), "50"),
        "nanoseconds": (pa.array([50 * 10**9], pa.duration("ns")), "50"),
        "uuid": (pa.array([bytes(16)], pa.uuid()), "00000000-0000-0000-0000-000000000000"),
        "coded": (pa.array([0], pa.timestamp("ms")).dictionary_encode(), "1970-01-01 00:00:00"),
        "view": (pa.array([[0, 1]], pa.list_view(pa.date32())), ["1970-01-01", "1970-01-02"]),
    }
    if write is parquet and pa.__version__.startswith("20."):
        del columns["view"]  # It cannot write one.
    table = pa.table({name: column for name, (column, _) in columns.items()})
    assert values(put("a", write(table))) == [{name: value for name, (_, value) in columns.items()}]


def test_a_categorical_column_as_polars_writes_it_is_read(put):
    coded = pa.DictionaryArray.from_arrays([1, None], pa.array(["de", "en"], pa.string_view()))
    table = pa.table({"lang": coded, "all": pa.ListArray.from_arrays([0, 2, 2], coded), "at": [datetime.date.min] * 2})
    found = values(put("a.arrow", arrow(table)))
    assert [(row["lang"], row["all"]) for row in found] == [("en", ["en", None]), (None, [])]


def test_json_is_known_by_its_parquet_type_alone(put):
    """As DuckDB and Spark write it, with no Arrow schema in the file."""
    text, wanted = pa.array(['{"a": 1}'], pa.json_()), {"a": 1}
    columns = {
        "list": (pa.ListArray.from_arrays([0, 1], text), [wanted]),
        "struct": (pa.StructArray.from_arrays([text.storage, text], ["s", "j"]), {"s": '{"a": 1}', "j": wanted}),
        "map": (pa.MapArray.from_arrays([0, 1], ["k"], text), {"k": wanted}),
        "json": (text, wanted),
    }
    content = parquet(pa.table({name: column for name, (column, _) in columns.items()}), store_schema=False)
    assert values(put("a", content)) == [{name: value for name, (_, value) in columns.items()}]


LONG = pa.DictionaryArray.from_arrays([0] * 100 + [1] * 100, ["short", "word " * 200_000])


@pytest.mark.parametrize(
    "content",
    [
        lambda: parquet(pa.table({"c": LONG}), store_schema=False),
        lambda: parquet(pa.table({"c": pa.ListArray.from_arrays(range(201), LONG)}), store_schema=False),
        lambda: arrow(pa.table({"c": LONG})),
    ],
)
def test_a_long_value_that_every_row_repeats_is_unpacked_a_few_rows_at_a_time(put, workers, content):
    @frozen
    class LargestBatch(Consumer):
        def visit(self, batch):
            return len(batch)

        def merge(self, parts):
            return max(rows for _, rows in parts)

    assert 1 < result(FileSet([put("a", content())], Layout(), workers), LargestBatch()) < 20


def test_rows_that_share_a_line_are_found_again(put, workers):
    old, new = (
        Side((put(f"{last}.json", json.dumps([{"id": 1}, {"id": 2, "t": last}, {"id": 3}])),), Layout(id="id"))
        for last in "ab"
    )
    assert [(one.old.get("t"), one.new.get("t")) for one in changed_rows(old, new, workers)] == [("a", "b")]


def test_an_empty_value_in_a_table_of_one_column_is_a_row(put):
    assert values(put("a.csv", '""\nt\na\n""\n\nb\n')) == [{"t": "a"}, {"t": ""}, {"t": "b"}]


def by_column():
    sink = io.BytesIO()
    np.save(sink, np.arange(6).reshape(2, 3).T)
    return sink.getvalue()


NOT_ROWS = {
    "train.log": '{"lr": 0.1}\nstep 1\nstep 2\n',
    "prompt.jinja": '{"role": "user",\n {% if x %}\n "a": 1,\n "b": 2,\n "c": 3}\n',
    "config.json": '{"a": 1,\n "b": 2,\n "c": 3}\n',
    "genes.txt": "PAR1 is a region.\n",
    "table.npy": by_column(),
}


@pytest.mark.parametrize("name", NOT_ROWS)
def test_a_file_that_only_begins_like_rows_is_opaque(put, workers, name):
    [file] = measure([put(name, NOT_ROWS[name])], Layout(), workers).files
    assert (file.rows, file.tokens) == (None, None)


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt"])
def test_damaged_rows_are_not_taken_for_a_log(put, workers, name):
    with pytest.raises(RegistryError, match=":2: the row is cut off or is not JSON"):
        measure([put(name, ONE + b"oops\n" * (9 if name == "a.jsonl" else 1) + TWO)], Layout(), workers)


def test_parquet_values_do_not_depend_on_their_writer(put, workers):
    def side(unit, scale, nan):
        kinds = [("at", pa.timestamp(unit)), ("cost", pa.decimal128(9, scale)), ("x", pa.list_(pa.float64()))]
        rows = [
            {"at": datetime.datetime(2020, 1, 10, 0, 0, 0, 500_000), "cost": decimal.Decimal(100), "x": [nan, None]},
            {"at": datetime.datetime(2020, 1, 10), "cost": decimal.Decimal("1.5"), "x": None},
        ]
        schema = pa.schema([*kinds, ("m", pa.map_(pa.string(), pa.struct(kinds)))])
        table = pa.Table.from_pylist([{**row, "m": [("k", row)]} for row in rows], schema)
        return Side((put(f"{unit}.parquet", parquet(table)),), Layout())

    old, new = side("ms", 1, float("nan")), side("ns", 4, -float("nan"))
    assert diff_rows(old, new, workers).counts.kept == 2
    found = [(row["at"], row["cost"]) for row in values(new.files[0])]
    assert found == [("2020-01-10 00:00:00.5", "100"), ("2020-01-10 00:00:00", "1.5")]


@pytest.mark.parametrize(("line", "cause"), [("```json", "code fence"), ("# rows", "comment"), ('{"a": 1},', "comma")])
def test_a_line_that_is_not_json_is_refused_with_its_likely_cause(ws, line, cause):
    ws.write("rows.jsonl", f'{{"a": 0}}\n{line}\n')
    refused = ws.cli("profile", ws.root / "rows.jsonl")
    assert refused.code == 2 and cause in refused.err
