"""A diff by field: which fields were edited, comparing only some, and the counts for each value of one."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows
from samples import EMAIL

from registry.analysis import field_edits

OLD = [{"id": n, "text": f"row {n}", "lang": "en" if n < 4 else "fr", "meta": {"n": n}} for n in range(6)]
NEW = [
    *(row | {"score": 1} for row in reversed(OLD[:3])),
    OLD[3] | {"text": "reworded", "score": 1},
    {"id": 4, "text": "row 4", "lang": "fr", "score": 1},
    {"id": 6, "text": "row 6", "lang": "de", "score": 1},
]


def nonzero(counts):
    return {name: number for name, number in counts.items() if number}


@pytest.fixture
def diff(ws):
    files = [ws.jsonl("old.jsonl", OLD), ws.jsonl("new.jsonl", NEW)]
    return lambda *options: ws.cli("diff", *files, "--id", "id", *options)


def test_edits_are_counted_by_field(diff):
    found = diff("--json").json
    assert {name: nonzero(one) for name, one in found["edits"].items()} == {
        "score": {"added": 5},
        "text": {"changed": 1},
        "meta": {"removed": 1},
    }
    assert found["edits_counted"] == 5 and "edits score 5 added" in " ".join(diff().out.split())


def test_a_partial_count_says_so(diff, monkeypatch):
    monkeypatch.setattr(field_edits, "FEW_EDITS", 2)
    assert "in 2 of 5 edited rows" in diff().out and "in 2 of 5 edited rows" in diff("--format", "markdown").out
    assert diff("--count-edits", "--json").json["edits"]["score"]["added"] == 5


def test_only_the_named_fields_are_compared(diff):
    found = diff("--fields", "text,lang", "--json").json
    assert nonzero(found["rows"]) == {"kept": 4, "edited": 1, "removed": 1, "added": 1}
    assert list(found["edits"]) == ["text"]
    assert found["examples"][0]["new"]["value"] == {"text": "reworded", "lang": "en"}
    assert diff("--fields", "meta.n", "--json").json["edits"] == {"meta.n": {"changed": 0, "added": 0, "removed": 1}}
    streamed = map(json.loads, diff("--fields", "text", "--format", "jsonl").out.splitlines())
    assert [(one["kind"], one["id"]) for one in streamed] == [("removed", 5), ("edited", 3), ("added", 6)]


def test_fields_need_no_ids_and_no_one_format(ws):
    old = ws.write("old.jsonl.gz", gzip.compress("".join(f"{json.dumps(row)}\n" for row in OLD).encode()))
    pq.write_table(pa.Table.from_pylist([{"text": row["text"], "n": 0} for row in OLD]), new := ws.root / "new.parquet")
    assert ws.cli("diff", old, new, "--exit-code").code == 1
    assert ws.cli("diff", old, new, "--exit-code", "--fields", "text").code == 0


def test_changes_are_counted_by_value(diff):
    groups = diff("--by", "lang", "--fields", "text", "--json").json["groups"]
    assert {value: nonzero(one) for value, one in groups.items()} == {
        "en": {"kept": 3, "edited": 1},
        "fr": {"kept": 1, "removed": 1},
        "de": {"added": 1},
    }
    assert "(none) 1 removed" in " ".join(diff("--by", "score").out.split())


@pytest.mark.parametrize("option", ["--fields", "--by"])
def test_a_mistyped_field_lists_the_real_ones(diff, option):
    done = diff(option, "texte")
    assert done.code == 2 and "id, lang, meta, score, text" in done.err


def test_no_count_names_what_is_withheld(ws):
    gone = [{"id": f"x{n}", "text": f"page {n}", "source": "books", "site": "bad.example"} for n in range(2)]
    private = {"id": "p", "text": f"write to {EMAIL}", "source": "books", "site": "good.example"}
    ws.corpus("v1", [private, *rows(range(3), site="good.example"), *gone], rows={"id": "id", "facets": ["site"]})
    ws.api.takedown(domain="bad.example", reason="Request 41")
    ws.api.build("v2", parent="v1", drop="flagged=taken_down")
    for by in ([], ["--by", "site"], ["--by", "text"]):
        out = ws.cli("diff", "v1", "v2", "--json", *by).out
        assert "bad.example" not in out and "page 0" not in out and EMAIL not in out
    assert [one["removed"] for one in ws.api.diff("v1", "v2", by="site").groups.values()] == [2, 0]
    assert list(ws.api.diff("v1", "v2", by="site", reveal=True).groups) == ["bad.example", "good.example"]


def test_the_change_in_tokens_is_shown_where_they_are_counted_alike(ws):
    ws.corpus("v1", rows(range(3), n=10, m=1), rows={"id": "id", "tokens": {"column": "n"}})
    ws.corpus("v2", rows(range(2), n=10, m=1), parent="v1")
    ws.corpus("v3", rows(range(2), n=10, m=1), rows={"id": "id", "tokens": {"column": "m"}})
    assert "tokens total 30 → 20 (-10)" in " ".join(ws.cli("diff", "v1", "v2").out.split())
    assert ws.api.diff("v1", "v3").tokens is None
