"""A source field with a value for each row, and the globs that name its sources."""

import pytest


def pages(numbers, host="example.org"):
    return [{"id": f"{host}-{n}", "text": f"page {n}", "source": f"https://{host}/page/{n}"} for n in numbers]


@pytest.fixture
def web(ws):
    ws.source("web", match=["HTTPS://*"])
    ws.corpus("v1", [*pages(range(5000)), *pages(range(3), "bad.example")], sources=["web"])
    return ws


def test_the_record_is_small_and_still_proves_the_sources(web):
    web.corpus("v2", pages(range(1000, 5000)), parent="v1", change={"removed": 1003})
    assert all(len(web.read(f"manifests/corpus/{name}.json")) < 3000 for name in ("v1", "v2"))
    assert web.api.resolve("v2").sources["web"].rows == 4000
    web.ready("v2")
    assert web.blocking("v2") == web.blocking("v2", records_only=True) == {}


def test_a_source_that_is_forbidden_later_is_found_in_the_rows_and_never_passes_on_the_record(web):
    web.source("bad", match=["https://bad.example/*"])
    web.config("policy", "default", forbid_sources=["bad"])
    assert web.blocking("v1", only="sources") == {"sources:forbidden-rows:bad": "fail"}
    assert web.blocking("v1", only="sources", records_only=True) == {"sources:grouped": "unknown"}
    assert web.api.impact("bad").unknown == ("v1",)
    web.api.stamp("v1")
    assert web.blocking("v1", only="sources", records_only=True) == {"sources:forbidden-rows:bad": "fail"}
    assert web.api.impact("bad").corpora == ("v1",)


def test_values_that_no_source_matches_fail_with_or_without_the_data(ws):
    ws.corpus("v1", pages(range(5000)))
    assert len(ws.read("manifests/corpus/v1.json")) < 3000
    for records_only in (False, True):
        assert ws.blocking("v1", only="sources", records_only=records_only) == {"sources:undeclared": "fail"}
