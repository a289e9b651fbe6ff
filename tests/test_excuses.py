"""A failure that is a team's to decide can be disclosed and signed off. No other can."""

import json

import pytest
from builder import rows

from registry import Blocked
from registry.ledger.record import decode, encode
from registry.model.records.events import Release
from registry.model.records.structs import amended

STATEMENT = "The rows were written by a model whose terms restrict their use."
CONFLICT = "licenses:generator:gpt"


def excuse(ws, *ids, kind="corpus", name="v1"):
    ws.config(kind, name, limitations={"terms": {"statement": STATEMENT, "excuses": list(ids)}})


@pytest.fixture
def alpaca(ws):
    ws.source("gpt", "openai", type="model")
    ws.source("books", generated_by=["gpt"])
    ws.corpus("v1", rows(range(3)))
    return ws


@pytest.fixture
def released(alpaca):
    excuse(alpaca, CONFLICT)
    alpaca.ready("v1")
    alpaca.api.signoff("v1")
    return alpaca.root / alpaca.api.release("v1").record


@pytest.mark.parametrize("id", [CONFLICT, "licenses:gpt"])
def test_an_excused_failure_needs_the_statement_in_the_card_and_a_sign_off(alpaca, id):
    alpaca.ready("v1")
    assert alpaca.blocking("v1") == {CONFLICT: "fail"}
    excuse(alpaca, id)
    alpaca.commit()
    assert alpaca.blocking("v1") == {CONFLICT: "review", "disclosures:terms": "fail"}
    with pytest.raises(Blocked):
        alpaca.api.signoff("v1")
    alpaca.ready("v1")
    with pytest.raises(Blocked):
        alpaca.api.release("v1")
    alpaca.api.signoff("v1")
    assert alpaca.cli("release", "v1").code == 0
    assert STATEMENT in alpaca.read("cards/v1.md")


def test_the_release_verifies_and_every_report_shows_the_excuse(alpaca, released, tmp_path):
    commands = [["verify", "v1"], ["verify", "--record", released]]
    commands += [["check", "v1", "--format", one] for one in ("text", "markdown", "github", "junit", "sarif")]
    for command in commands:
        done = alpaca.cli(*command)
        assert (done.code, "excused by the limitation terms" in done.out) == (0, True), command
    (stored,) = [one for one in json.loads(released.read_text())["findings"] if one["id"] == CONFLICT]
    assert (stored["status"], stored["excused_by"], stored["read_by"]) == ("review", "terms", ["tester"])
    assert alpaca.cli("export", "--to", "site", "--output", tmp_path / "site").code == 0
    assert any("excused by the limitation" in page.read_text() for page in (tmp_path / "site").glob("*.html"))


def test_a_record_whose_excuse_nobody_signed_does_not_verify(alpaca, released):
    unsigned = amended(decode(released.read_bytes(), "record", Release), signoffs=())
    released.write_bytes(encode("corpus=v1", unsigned)[1])
    assert not alpaca.api.verify(record=released).ok


def test_a_child_carries_the_statement_and_needs_its_own_excuse(alpaca, released):
    alpaca.corpus("v2", rows(range(4)), parent="v1")
    alpaca.ready("v2")
    assert alpaca.blocking("v2") == {CONFLICT: "fail"}
    assert STATEMENT in alpaca.read("cards/v2.md")
    excuse(alpaca, CONFLICT, name="v2")
    alpaca.ready("v2")
    assert alpaca.blocking("v2") == {CONFLICT: "review"}


def test_neither_a_source_nor_a_checks_name_nor_covers_excuses_anything(alpaca):
    excuse(alpaca, CONFLICT, kind="source", name="books")
    alpaca.config(
        "corpus", "v1", limitations={"l": {"statement": STATEMENT, "covers": CONFLICT, "excuses": "licenses"}}
    )
    assert alpaca.blocking("v1", only="licenses") == {CONFLICT: "fail"}
    assert f"Did you mean {CONFLICT}?" in alpaca.cli("check", "v1").out


def test_what_cannot_be_excused_still_blocks_and_says_so(ws):
    ws.source("books", None)
    ws.corpus(
        "v1",
        rows(range(3)),
        rows={"source": "source", "required": "answer"},
        tallies={"t": {"total": 2, "parts": {"a": 1}}},
    )
    ws.config("policy", "default", forbid_sources="books")
    ws.tamper("data/v1.jsonl", "r1", "r7")
    before = ws.blocking("v1")
    assert {"bytes:file:data/v1.jsonl", "sources:forbidden:books", "tallies:t", "licenses:books"} <= set(before)
    excuse(ws, *before)
    blocking = [one for one in ws.api.check("v1").findings if one.blocks]
    assert {one.id: one.status for one in blocking} == before
    assert all("names this finding under `excuses`, but" in one.mend for one in blocking)


def test_an_excuse_that_matches_nothing_says_so_and_blocks_nothing(ws):
    ws.corpus("v1", rows(range(3)))
    excuse(ws, "licenses:books")
    ws.ready("v1")
    done = ws.cli("release", "v1")
    assert (done.code, "excuses nothing with `licenses:books`" in done.out) == (0, True)
    assert "excuses" not in ws.cli("check", "v1", "--skip", "licenses").out
    assert ws.api.verify().ok


def test_whoever_signs_a_conflict_off_also_reads_the_doubt_beside_it(ws):
    ws.source("books", "CC-BY-NC-4.0", terms=["Qwen License"])
    ws.corpus("v1", rows(range(3)))
    excuse(ws, "licenses:books")
    (found,) = [one for one in ws.api.check("v1", only="licenses").findings if one.blocks]
    assert found.status == "review" and "non-commercial" in found.message and "Qwen License" in found.message
