"""Headers, titles and quotes in CSV and TSV."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.rows.stream import read_rows
from registry.storage.files import DataFile

QUESTION = "A farmer has thirty sheep and sells ten of them at the autumn market, so how many are left?"


def values(file, **keys):
    return [row.value for row in read_rows(file, Layout(**keys))]


@pytest.mark.parametrize("separator", [",", "\t", ";"])
@pytest.mark.parametrize(
    "rows",
    [
        [["1", "red"], ["2", "green"]],
        [["Who wrote the first dictionary of the English language", "Cawdrey"], ["Who wrote Emma in 1815", "Austen"]],
        [["q1", "red"], ["q2", "green"]],
        [["good", "fine film"], ["bad", "dull"], ["good", "a joy"]],
        [["Sky", "A"], ["Grass", "C"]],
        [["the red house", "la maison rouge"], ["a small dog", "un petit chien"]],
        [["https://example.org/a", "red"], ["https://example.org/b", "green"]],
        [["中国的首都是哪里？", "北京"], ["日本的首都是哪里？", "东京"]],
        [["7", "7"]],
    ],
)
def test_a_table_with_no_header_is_refused_until_its_columns_are_named(put, rows, separator):
    file = put("a.tsv", "".join(separator.join(row) + "\n" for row in rows))
    with pytest.raises(RegistryError, match=r":1: the first row looks like data.*\n.*columns"):
        values(file)
    assert values(file, columns=("a", "b")) == [{"a": a, "b": b} for a, b in rows]


@pytest.mark.parametrize(
    "title",
    [
        "Survey export, March 2024\n",
        "Exported:,2024-03-04\n\n",
        "Export\n",
        "Export,\n,\n",
        "# by a tool, today\n",
        "Author,Jane\nVersion,two\n\n",
    ],
)
def test_a_title_is_refused_until_the_header_is_named(put, title):
    file = put("a.csv", f"{title}ID,text\n1,a\n2,b\n")
    with pytest.raises(RegistryError, match="columns"):
        values(file)
    assert values(file, columns=("id", "text")) == [{"id": "1", "text": "a"}, {"id": "2", "text": "b"}]


@pytest.mark.parametrize(
    "table",
    [
        "id,text\n1,text\n2,b\n",
        "id,2020,2021\n1,5,6\n2,7,8\n",
        ",0,1\n0,a,b\n1,c,d\n",
        "0,1\na,b\nc,d\n",
        "sentence1,sentence2\nA cat sat.,A dog ran.\nHi,Ho\n",
        "Name:,Age:\nAl,3\nBo,4\n",
        "name,score\nbob,NA\nal,3\n",
        "Which of these colours do you like best?,Name\nred,Al\nblue,Bo\n",
        "word,count\nsome,3\ntotal,5\n",
    ],
)
def test_an_odd_header_is_still_a_header(put, table):
    assert len(values(put("a.csv", table))) == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [("id,n\n1,5\n2,6\nTotal,11\n", ":4: the last row looks like totals"), ("id,n\n,kg\n1,5\n2,6\n", ":2: .* units")],
)
def test_a_row_of_totals_or_units_is_data_only_if_the_config_says_so(put, table, message):
    with pytest.raises(RegistryError, match=message):
        values(put("a.csv", table))
    assert len(values(put("a.csv", table), columns=("id", "n"))) == 3


@pytest.mark.parametrize(
    ("table", "message"),
    [("key,body\n1,a\n2,b\n", "looks like a header"), ("1,a\n2,b\nid,text\n3,c\n", "above this header look like data")],
)
def test_named_columns_neither_count_a_header_nor_pass_over_rows(put, table, message):
    with pytest.raises(RegistryError, match=message):
        values(put("a.csv", table), columns=("id", "text"))


@pytest.mark.parametrize("texts", [['"Stop," he said.', '"Go"', '"It never closes'], ['"a', "b", 'c"']])
def test_quotes_in_tsv_are_text_where_every_line_then_has_one_width(put, texts):
    rows = [*["plain"] * 50, *texts]
    file = put("a.tsv", "id\tt\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(rows)))
    assert [row["t"] for row in values(file)] == rows


def test_quoted_settles_what_the_lines_do_not(put):
    file = put("a.tsv", 'id\tt\n1\t"if a:\n\tb"\n')
    assert values(file, quoted=True) == [{"id": "1", "t": "if a:\n\tb"}]
    assert values(file, quoted=False) == [{"id": "1", "t": '"if a:'}, {"id": "", "t": 'b"'}]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text('a "\t\n,;', max_size=6), min_size=1, max_size=4), st.sampled_from(",\t"))
def test_what_a_csv_writer_wrote_is_read_back_or_refused(tmp_path_factory, texts, separator):
    rows, sink = [{"id": str(n), "text": text} for n, text in enumerate(texts)], io.StringIO()
    csv.writer(sink, delimiter=separator).writerows([["id", "text"], *(row.values() for row in rows)])
    (path := tmp_path_factory.getbasetemp() / "table").write_bytes(sink.getvalue().encode())
    file = DataFile("a.tsv" if separator == "\t" else "a.csv", str(path))
    try:
        assert values(file) == rows
    except RegistryError as error:
        assert "rows.quoted: true" in error.hint and values(file, quoted=True) == rows


@pytest.mark.parametrize(
    ("table", "keys", "text", "found"),
    [
        (f"{QUESTION}\t20\nWhat is two and two, all told?\t4\n", {"rows": {"columns": ["q", "a"]}}, QUESTION, "exact"),
        ("Name the largest moon of Saturn\tTitan\nGold\tAu\n", {}, "Name the largest moon of Saturn", "short_found"),
    ],
)
def test_a_benchmarks_first_row_is_looked_for(ws, table, keys, text, found):
    ws.write("data/b.tsv", table)
    ws.config("benchmark", "b", files="data/b.tsv", **keys)
    ws.corpus("v1", [{"id": 1, "source": "books", "text": text}])
    assert ws.cli("scan", "v1", "benchmark=b", "--json").json["benchmarks"]["b"][found] == 1
