"""Tallies against the stamp's counts, and which of those counts may be recorded and shown."""

import pytest
from builder import rows

from registry.ledger.store import manifest_path, writing
from registry.model.entity import Ref
from registry.model.records.structs import amended


@pytest.mark.parametrize(
    ("name", "parts", "status"),
    [
        ("rows by leg", {"a": 3, "b": 2}, "pass"),
        ("rows by leg", {"A": 3, "other": 2}, "pass"),
        ("rows by leg", {"a": 2, "b": 3}, "fail"),
        ("rows by leg", {"a": 3}, "fail"),
        ("Legs", {"a": 400, "b": 500}, "fail"),
        ("any name", {"a": 4, "b": 1}, "fail"),
        ("any name", {"a": 400, "b": 500}, "review"),
        ("new rows by leg", {"a": 1, "b": 1}, "pass"),
        ("removed rows", {"books": 40}, "pass"),
        ("rows by twin", {"a": 2, "b": 3}, "pass"),
        ("rows by teacher", {"x": 3, "y": 3}, "fail"),
        ("rows by tags", {"p": 5, "q": 3}, "pass"),
        ("rows by source", {"books": 2, "wiki": 3}, "fail"),
        ("tokens by source", {"books": 30, "wiki": 20}, "pass"),
        ("tokens by source", {"books": 3, "wiki": 2}, "fail"),
        ("rows by split", {"train": 4, "val": 1}, "fail"),
        ("rows by source", {"Old books": 3, "The wiki": 2}, "pass"),
        ("rows by source", {"forums": 1, "news": 4}, "review"),
        ("rows-by-source", {"books": 9}, "fail"),
        ("prompts asked", {"kept": 5, "lost": 9}, "pass"),
    ],
)
def test_a_tally_is_held_to_the_counts_that_it_names(ws, name, parts, status):
    ws.source("wiki")
    values = rows(range(3), leg="a", twin="b", tags=["p", "q"], n=10) + rows([3, 4], "wiki", leg="b", tags=["p"], n=10)
    layout = {"source": "source", "facets": ["leg", "tags"], "tokens": {"column": "n"}}
    tallies = {name: {"total": sum(parts.values()), "parts": parts}}
    ws.corpus("v1", values, files={"train": ["data/v1.jsonl"]}, rows=layout, sources=["books", "wiki"], tallies=tallies)
    assert [one.status for one in ws.api.check("v1", only="tallies", records_only=True).findings] == [status]


def people(numbers):
    return [
        row | {"mail": f"sealed{n}@example.org", "page": f"sealed-{n}", "leg": "open"}
        for n in numbers
        for row in rows([n])
    ]


LAYOUT = {"id": "id", "source": "source", "text": "text", "facets": ["id", "mail", "page", "leg"]}


def published(ws, *paths):
    return "".join(file.read_text() for path in paths for file in (ws.root / path).rglob("*") if file.is_file())


def test_a_facet_that_would_publish_rows_is_in_no_record_card_or_diff(ws):
    assert len(ws.corpus("v1", people(range(3)), rows=LAYOUT).notes) == 3
    ws.corpus("v2", people(range(4)), parent="v1")
    ws.ready("v2")
    ws.api.release("v2")
    assert list(ws.api.diff("v1", "v2").facets) == list(ws.api.diff("v1", ws.root / "data/v2.jsonl").facets) == ["leg"]
    assert "sealed" not in published(ws, "manifests", "cards") and "| open | 4 |" in ws.read("cards/v2.md")


def test_a_stored_stamp_with_such_a_facet_stays_valid_and_shows_none_of_it(ws):
    ws.corpus("v1", people(range(3)), rows=LAYOUT)
    ref = Ref("corpus", "v1")
    with writing(ws.root) as writer:
        clean = writer.manifest(ref)
        facets = clean.census.facets | {"mail": {f"sealed{n}@example.org": 1 for n in range(3)}}
        writer.put_manifest(manifest_path(ref), ref, amended(clean, census=amended(clean.census, facets=facets)))
    ws.ready("v1")
    assert ws.api.release("v1").written and ws.api.verify().ok
    ws.api.site(ws.root / "site")
    assert "sealed" not in published(ws, "manifests/events", "cards", "site") + ws.cli("resolve", "v1", "--json").out
    assert ws.api.stamp("v1").written and "sealed" not in published(ws, "manifests")
    assert not ws.api.release("v1").written


def test_a_tally_does_not_invent_splits(ws):
    ws.corpus("v1", rows(range(5)), tallies={"rows by split": {"total": 5, "parts": {"train": 4, "test": 1}}})
    assert list(ws.blocking("v1", only="tallies").values()) == ["fail"]
