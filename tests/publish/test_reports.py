import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from builder import Builder, rows
from markdown_it import MarkdownIt

from registry.model.findings import Finding, Report
from registry.publish.reports.table import FORMATS, render

ODD = "100%0A\r\n::error::x <b>&</b> ]]> [a](1) {0} | ``` \x00\x1b[2J\ud83d\uffff é"
REPORT = Report(
    "corpus=v1",
    False,
    (
        Finding("fail", ODD, "a", ODD, f"mend\n```\n{ODD}", (ODD,), "conf/a, b: c%.yaml", 3, check="rows"),
        Finding("unknown", "open", "a", check="rows"),
        Finding("review", "unread", "b", check="figures"),
        Finding("unknown", ODD, "c", check="sources", covered_by="gap"),
        Finding("review", "seen", "d", check="figures", read_by=("tester",)),
        Finding("pass", "fine", "e", check="bytes"),
    ),
)


def test_github_has_one_command_a_finding():
    *commands, last = render(REPORT, "github", "sub/").splitlines()
    assert [line.split()[0] for line in commands] == ["::error"] * 3 + ["::notice"] * 2
    assert commands[0].startswith("::error file=sub/conf/a%2C b%3A c%25.yaml,line=3,title=rows (fail)::100%250A\\r\\n")
    assert last == "not ok: 1 fail, 1 unknown, 1 review"


def test_junit_is_well_formed_and_fails_only_what_blocks():
    suite = ElementTree.fromstring(render(REPORT, "junit", ""))[0]
    cases = suite.findall("testcase")
    assert [case[0].tag for case in cases] == ["failure"] * 3 + ["skipped", "system-out", "system-out"]
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["6", "3", "1"]
    assert len({case.get("name") for case in cases}) == 6
    assert "<b>&</b> ]]>" in cases[0][0].text and "\\ud83d\\uffff é" in cases[0][0].text


def test_markdown_keeps_text_as_text():
    html = MarkdownIt("commonmark").enable("table").render(render(REPORT, "markdown", ""))
    tags = {"h3", "p", "strong", "ul", "li", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) == tags
    assert re.findall(r"<strong>(\w+)</strong>", html) == ["fail", "unknown", "review"]
    assert (html.count("<pre>"), html.count("<td>")) == (1, 9)


def test_sarif_places_each_result_and_fails_only_what_blocks():
    results = json.loads(render(REPORT, "sarif", "sub/"))["runs"][0]["results"]
    assert [(one["kind"], one["level"]) for one in results] == [("fail", "error")] * 3 + [("informational", "none")] * 2
    uris = [one["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for one in results]
    assert uris[:2] == ["sub/conf/a%2C%20b%3A%20c%25.yaml", "sub/conf/registry.yaml"]
    assert r"\[a\](1) {{0}}" in results[0]["message"]["text"]


def test_sarif_meets_its_schema(shared):
    schema = json.loads((shared / "data/sarif-schema-2.1.0.json").read_bytes())
    jsonschema.Draft4Validator(schema).validate(json.loads(render(REPORT, "sarif", "")))


@pytest.mark.parametrize("format", FORMATS)
def test_exit_codes_and_paths_from_a_subfolder(ws, format):
    inner = Builder(ws.root / "ml/data", git=False)
    inner.corpus("v1", rows(range(3)))
    assert inner.cli("verify", "--format", format).code == 0
    inner.tamper("data/v1.jsonl", "number 1", "number 7")
    for command in ("verify", "check"):
        done = inner.cli(command, "v1", "--format", format)
        assert done.code == 1 and "ml/data/conf/corpus/v1.yaml" in done.out
    inner.write("conf/corpus/v1.yaml", "files: [")
    done = inner.cli("check", "v1", "--format", format)
    assert done.code == 2 and "ml/data/conf/corpus/v1.yaml" in done.out and "could not look" in done.out
    assert inner.cli("verify", "--format", format, "--json").code == 2


def test_paths_without_git(tmp_path):
    ws = Builder(tmp_path, git=False)
    ws.corpus("v1", rows(range(3)), stamp=False)
    assert ws.cli("verify", "v1", "--format", "github").out.startswith("::error file=conf/corpus/v1.yaml,line=1,")


def test_the_hook_needs_no_data_and_stops_an_edited_record(ws):
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    arguments = shlex.split(hook["entry"])[1:]
    ws.corpus("v1", rows(range(3)))
    (ws.root / "data/v1.jsonl").unlink()
    assert ws.cli(*arguments).code == 0
    ws.replace("manifests/corpus/v1.json", '"rows": 3', '"rows": 4')
    assert ws.cli(*arguments).code == 1
