"""No text from a row or a file's name can start a line of what a command prints."""

import json

import pytest
from builder import rows

from registry.model.findings import Finding, Report
from registry.publish.reports.table import render

ODD = "x\nFORGED\rFORGED\x0bFORGED\x85FORGED\u2028FORGED\t\x1b[2J"


def assert_nothing_is_forged(printed):
    assert "FORGED" in printed, "the text was not shown at all, so nothing was tested"
    # GitHub turns %0A into a line break within an annotation.
    lines = printed.replace("%0A", "\n").splitlines()
    assert not [line for line in lines if line.lstrip().startswith("FORGED")]
    assert printed.replace("\n", "").isprintable()


@pytest.fixture
def odd(ws):
    def row(id, value):
        return {"id": ODD + id, "text": "some words", "source": ODD + value, "kind": ODD + value, ODD: value}

    layout = {"id": "id", "source": "source", "text": "text", "facets": "kind"}
    ws.corpus("v1", [row("a", "1"), row("b", "1"), row("b", "1")], rows=layout)
    ws.jsonl(f"data/v2/{ODD}.jsonl", [row("a", "2"), row("c", "2")])
    ws.config("corpus", "v2", parent="v1", files="data/v2", change={"added": 5}, dropped={})
    ws.api.stamp("v2")
    ws.corpus("typo", [row("a", "1")], stamp=False, rows={"id": "nope"})
    ws.write(f"data/bad/{ODD}.jsonl", '{"id": 1}\n{"id"')
    ws.config("corpus", "bad", files="data/bad")
    ws.config("corpus", ODD)
    return ws


def test_no_command_prints_a_forged_line(odd):
    file = odd.root / f"data/v2/{ODD}.jsonl"
    commands = [
        *(["diff", "v1", "v2", "--format", format] for format in ("text", "markdown")),
        *(["check", "v2", "--format", format] for format in ("text", "markdown", "github", "junit")),
        *(["verify", "--format", format] for format in ("text", "markdown", "github")),
        ["diff", odd.root / "data/v1.jsonl", file, "--id", "id"],
        ["which", file],
        ["impact", "--row", f"{ODD}a"],
        ["list"],
        ["lineage"],
        ["stamp", "typo"],
        ["stamp", "bad"],
        ["check", ODD],
        ["stamp", "v1", file],
        [ODD],
    ]
    for command in commands:
        done = odd.cli(*command)
        assert_nothing_is_forged(done.out + done.err)


@pytest.mark.parametrize("format", ["markdown", "github", "junit"])
def test_a_mend_keeps_its_own_lines_and_no_others(format):
    def printed(finding):
        return render(Report("corpus=v1", False, (finding,)), format, "").replace("%0A", "\n")

    assert_nothing_is_forged(printed(Finding("unknown", "open", ODD, mend=f"covers: [{ODD}]")))
    assert "rows:\n  " in printed(Finding("fail", "no id", mend="rows:\n  id: FIELD"))


def test_a_key_is_no_command_to_github(ws):
    old, new = (ws.jsonl(f"{number}.jsonl", rows([1], **{"::error::key": number})) for number in (1, 2))
    assert ws.cli("diff", old, new, "--id", "id").out.splitlines()[-1] == r"  \x3a:error::key: [-1-]{+2+}"


def test_json_keeps_the_text(odd):
    assert json.dumps(ODD)[1:-1] in odd.cli("diff", "v1", "v2", "--json").out
