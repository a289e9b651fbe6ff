"""For a released version, reading only records applies the checks of that release."""

import pytest
from attrs import evolve
from builder import rows

from registry.context.candidate import Candidate
from registry.context.command import Context, Options
from registry.ledger.store import writing
from registry.model.canonical import digest
from registry.model.entity import Ref
from registry.model.records.events import Release
from registry.storage.cache import Cache

V1 = Ref("corpus", "v1")


def released_by_an_older_registry(ws, keeps=lambda finding: True):
    """One that had other checks, let the licence pass, and worded its credits otherwise."""
    ws.source("books", "CC-BY-NC-4.0")
    ws.corpus("v1", rows([1, 1]))
    ws.ready("v1")
    with Context(Options(ws.root), Cache(None)) as context:
        candidate = Candidate(context, V1)
        content, findings = candidate.content, candidate.findings()
    content["disclosures"]["credit-books"]["state"] = "Thanks to Books."
    passed = tuple(evolve(one, status="pass") for one in findings if keeps(one))
    with writing(ws.root) as writer:
        writer.add(V1, Release(str(V1), 1, "2020-01-01T00:00:00Z", digest(content), content, passed))
    return digest(content)


def test_an_unchanged_version_keeps_its_verdicts_and_its_digest(ws):
    released = released_by_an_older_registry(ws, lambda finding: finding.check != "rows")
    report = ws.api.check("v1", records_only=True)
    assert (report.ok, report.digest) == (True, released)
    assert "rows" not in {one.check for one in report.findings}
    assert ws.blocking("v1", records_only=True, only="rows") == {"rows:duplicate-ids": "fail"}
    todays = {"rows:duplicate-ids": "fail", "content:duplicates": "review", "licenses:books": "fail"}
    assert ws.blocking("v1") == todays


@pytest.mark.parametrize(
    "edit",
    [
        lambda ws: ws.config("corpus", "v1", description="New."),
        lambda ws: ws.config("corpus", "v1", files="data/other.jsonl"),
        lambda ws: ws.config("source", "books", url="https://example.org"),
        lambda ws: ws.config("policy", "default", signatures=1),
        lambda ws: ws.write("cards/v1.md", ws.read("cards/v1.md") + "\nMore.\n"),
    ],
)
def test_an_edited_version_is_judged_afresh_by_the_checks_that_it_was_released_under(ws, edit):
    released_by_an_older_registry(ws, lambda finding: finding.check != "rows")
    edit(ws)
    ws.commit()
    found = ws.blocking("v1", records_only=True)
    assert (found["licenses:books"], "rows:duplicate-ids" in found) == ("fail", False)


def test_a_release_that_the_trusted_revision_lacks_is_not_believed(ws):
    released_by_an_older_registry(ws)
    ws.commit()
    assert ws.blocking("v1", records_only=True, trust="HEAD") == {}
    assert ws.blocking("v1", records_only=True, trust="HEAD~1")["licenses:books"] == "fail"


def test_what_happens_after_a_release_is_still_seen(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)), parent="v1")
    for name in ("v1", "v2"):
        ws.ready(name)
        ws.api.release(name)
    ws.api.withdraw("v1", "A slip.")
    ws.write("conf/corpus/v2.yaml", ws.read("conf/corpus/v2.yaml") + "# A comment.\n")
    assert ws.blocking("v2", records_only=True) == {"lineage:withdrawn:v1": "review", "git:committed": "fail"}
