"""`add`, `diff`, the views, and the manners that all commands share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml
from builder import Builder, rows

from registry import Workspace
from registry.cli import screen
from registry.cli.app import COMMANDS, main, registry
from registry.model.errors import RegistryError

NOTHING = dict.fromkeys(["kept", "reformatted", "edited", "renamed", "removed", "added"], 0)


def test_add_writes_the_measured_change_and_keeps_the_parents_sources(ws):
    ws.jsonl("a.jsonl", rows(range(4)))
    ws.jsonl("données 2.jsonl", rows([1, 2]) + rows([3], note="x") + rows([7, 8]))
    ws.api.add("1.0", "a.jsonl", source="books", license="mit")
    ws.api.add("1.10", "données 2.jsonl", parent="1.0", license="mit")
    config = yaml.safe_load(ws.read("conf/corpus/1.10.yaml"))
    assert config["change"] == {"kept": 2, "edited": 1, "removed": 1, "added": 2, "order": "kept"}
    assert (config["parent"], list(ws.api.resolve("1.10").sources)) == ("1.0", ["books"])
    assert ws.blocking("1.10", only=["bytes", "lineage", "tallies", "rows"]) == {}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["v1", "a.jsonl"], 1),
        (["V1", "a.jsonl"], 1),
        (["../v2", "a.jsonl"], 2),
        (["/v2", "a.jsonl"], 2),
        (["v2", "nope.jsonl"], 2),
        (["v2", "../outside.jsonl"], 2),
        (["v2", "cut.jsonl", "--license", "MIT"], 2),
        (["v2", "a.jsonl", "--id", "key"], 2),
        (["v2", "a.jsonl", "--parent", "v0"], 2),
        (["v2", "a.jsonl", "--source", "../../x"], 2),
    ],
)
def test_an_add_that_fails_writes_nothing(ws, arguments, code):
    ws.jsonl("a.jsonl", rows(range(4)))
    ws.jsonl("../outside.jsonl", rows(range(4)))
    ws.write("cut.jsonl", '{"a": 1}\n{"a"')
    ws.api.add("v1", "a.jsonl")
    before = ws.files()
    assert (ws.cli("add", *arguments).code, ws.files()) == (code, before)


def test_plain_files_need_no_workspace(tmp_path):
    folder = Builder(tmp_path / "files", git=False)
    (folder.root / "conf/registry.yaml").unlink()
    old = folder.jsonl("old.jsonl", rows(range(3)))
    new = folder.jsonl(
        "new.jsonl", [*rows([0, 1]), {"id": "r2", "text": "row \x1b[31mname 2\ud83d", "source": "books"}]
    )
    assert folder.cli("diff", old, new, "--json").json["rows"] == NOTHING | {"kept": 2, "removed": 1, "added": 1}
    shown = folder.cli("diff", old, new, "--id", "id")
    assert (shown.code, "[-number-]" in shown.out, "\x1b" in shown.out) == (0, True, False)
    assert [folder.cli("diff", old, other, "--exit-code").code for other in (old, new, "nope.jsonl")] == [0, 1, 2]
    (row,) = map(json.loads, folder.cli("diff", old, new, "--id", "id", "--format", "jsonl").out.splitlines())
    assert (row["kind"], row["id"], row["old"]["value"]["text"], row["new"]["line"]) == (
        "edited",
        "r2",
        "row number 2",
        3,
    )


def test_siblings_show_their_shifts_and_their_ancestor(ws):
    ws.source("web", license="MIT")
    layout = {"id": "id", "source": "source", "facets": ["leg"]}
    ws.corpus("v1", rows(range(3), leg="a"), rows=layout)
    ws.corpus("left", rows(range(2), leg="a"), parent="v1", params={"seed": 1})
    ws.corpus(
        "right",
        rows(range(3), leg="a") + rows([9], "web", leg="<b>|"),
        parent="v1",
        sources=["books", "web"],
        params={"seed": 2},
    )
    found = ws.cli("diff", "left", "right", "--json").json
    assert (found["rows"], found["order"], found["ancestor"]) == (NOTHING | {"kept": 2, "added": 2}, "kept", "v1")
    assert found["sources"]["web"] == {"state": "added", "old": 0, "new": 1, "old_license": None, "new_license": "MIT"}
    assert (found["facets"]["leg"]["a"], found["config"]["params.seed"]) == ({"old": 2, "new": 3}, {"old": 1, "new": 2})
    from markdown_it import MarkdownIt

    page = MarkdownIt().enable("table").render(ws.cli("diff", "left", "right", "--format", "markdown").out)
    assert ("<td>&lt;b&gt;|</td>" in page, "<b>" in page) == (True, False)


def test_a_version_against_its_older_self(ws, monkeypatch, tmp_path):
    ws.corpus("v1", rows(range(3)), stamp=False)
    ws.commit()
    ws.api.stamp("v1")
    ws.commit()
    ws.jsonl("data/v1.jsonl", rows(range(5)))
    ws.api.stamp("v1", replace=True)
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "empty"))
    for revision in ("HEAD", "HEAD~1"):
        assert ws.api.diff(f"corpus=v1@{revision}", "v1").rows == NOTHING | {"kept": 3, "added": 2}
    assert (ws.api.resolve("v1@HEAD").rows, ws.api.resolve("v1").rows) == (3, 5)
    assert [ws.cli(*verb).code for verb in (["stamp", "v1@HEAD"], ["release", "v1@HEAD"], ["resolve", "v1@nope"])] == [
        2,
        2,
        2,
    ]


def test_with_no_rows_a_diff_gives_recorded_or_declared_figures(ws, monkeypatch, tmp_path):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(5)), parent="v1")
    ws.config("corpus", "v3", parent="v2", change={"removed": 1, "added": 4}, expect={"rows": 8})
    (ws.root / "data/v1.jsonl").unlink()
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "empty"))
    found = [ws.api.diff(*pair) for pair in (("v1", "v2"), ("v2", "v3"), ("v3", "v2"), ("v1", "v3"))]
    assert [(one.basis, one.rows["kept"], one.rows["removed"], one.rows["added"]) for one in found] == [
        ("measured", 3, 0, 2),
        ("declared", 4, 1, 4),
        ("declared", 4, 4, 1),
        ("unknown", None, None, None),
    ]


def test_two_runs_that_differ_in_one_variable(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("copy", rows(range(3)))
    ws.config("run", "a", corpus="v1", params={"seed": 1, "rate": 1}, description="One.")
    ws.config("run", "b", corpus="copy", params={"seed": 2, "rate": 1}, description="Two.")
    assert "Exactly one variable differs: params.seed." in ws.cli("diff", "run=a", "run=b").out
    ws.config("run", "b", params={"seed": 2, "rate": True})
    assert list(ws.api.diff("a", "b").variables) == ["params.seed", "params.rate"]


def test_which_finds_files_hashes_and_prefixes(ws):
    hashed = ws.corpus("v1", rows(range(3))).sha256
    for query, exact in ((ws.root / "data/v1.jsonl", True), (hashed.upper(), True), (hashed[:8] + "…", False)):
        found = ws.api.which(query)
        assert ([one.subject for one in found.matches], found.exact) == (["corpus=v1"], exact)
    assert [ws.cli("which", query).code for query in ("0" * 64, "nope")] == [1, 2]


def test_a_broken_config_is_named_and_the_rest_are_shown(ws):
    ws.corpus("good", rows(range(3)))
    ws.write("conf/corpus/bad.yaml", "parent: [")
    ws.write("conf/run/worse.yaml", "corpus: nope")
    listed = ws.cli("list")
    assert (listed.code, "good" in listed.out, "conf/corpus/bad.yaml:" in listed.err) == (2, True, True)
    assert [ws.cli(verb, "good").code for verb in ("resolve", "stamp", "verify", "lineage", "card")] == [0] * 5
    assert ws.api.impact("books").unknown == ("bad", "worse")
    assert (ws.api.verify().ok, ws.cli("verify").code) == (False, 2)


def test_slips_get_a_suggestion_and_json_stays_json(ws):
    ws.config("corpus", "v7-sr36")
    ws.config("corpus", "twin")
    ws.config("run", "twin")
    assert "Did you mean v7-sr36?" in ws.cli("resolve", "v7-sr63").err
    assert "Did you mean resolve" in ws.cli("reslove").err
    assert "corpus=twin or run=twin" in ws.cli("resolve", "twin").err
    assert ws.cli("resolve", "nope", "--json").json["ok"] is False


def test_control_characters_do_not_reach_the_terminal(ws):
    ws.corpus("v1", rows([1], "\x1b]0;x\x07"), description="\x1b[2J", params={"a": "\x9b"})
    printed = "".join(
        "".join(ws.cli(*verb)[1:]) for verb in (["resolve", "v1"], ["check", "v1"], ["check", "v1", "--json"])
    )
    assert not {"\x1b", "\x07", "\x9b"} & set(printed)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_json(ws, name):
    shown = ws.cli(name, "--help").out
    assert (f"Examples:\n    registry {name}" in shown, "--json" in shown) == (True, True)


@pytest.mark.parametrize(("typed", "offered"), [("v", "v1"), ("corpus=v", "corpus=v1")])
def test_the_shell_completes_names(ws, typed, offered):
    ws.config("corpus", "v1")
    shell = {"_REGISTRY_COMPLETE": "zsh_complete", "COMP_WORDS": f"registry resolve {typed}", "COMP_CWORD": "2"}
    done = subprocess.run(
        [sys.executable, "-m", "registry"], cwd=ws.root, env=os.environ | shell, capture_output=True, text=True
    )
    assert done.stdout.split() == ["plain", offered, "_"]


def test_init_makes_the_folders_for_configs_but_not_among_a_trainers_own(tmp_path):
    Workspace(tmp_path / "new").init()
    assert {"corpus", "source", "benchmark", "run", "policy"} < {one.name for one in (tmp_path / "new/conf").iterdir()}
    (tmp_path / "trainer/conf").mkdir(parents=True)
    (tmp_path / "trainer/conf/config.yaml").write_text("run: first\n")
    Workspace(tmp_path / "trainer").init()
    assert not (tmp_path / "trainer/conf/run").exists()


def test_init_keeps_what_is_there(tmp_path):
    (tmp_path / "conf/schema").mkdir(parents=True)
    for path in ("conf/registry.yaml", "conf/schema/run.json"):
        (tmp_path / path).write_text("{}")
    assert "conf/schema/corpus.json" in Workspace(tmp_path).init().written
    assert [(tmp_path / path).read_text() for path in ("conf/registry.yaml", "conf/schema/run.json")] == ["{}", "{}"]


def test_the_demo_shows_a_refusal_and_ends_in_a_release(ws, tmp_path):
    shown = ws.cli("init", tmp_path / "demo", "--demo")
    refusal = shown.out[shown.out.index("prepare v2") : shown.out.index("prepare v3")]
    assert (shown.code, "chat-logs, which the policy forbids" in refusal, "fail  contamination" in refusal) == (
        0,
        True,
        True,
    )
    assert "read by registry demo" in shown.out[shown.out.index("$ registry release v3") :]
    demo = Workspace(tmp_path / "demo")
    assert [(one.name, one.status) for one in demo.list().corpora] == [
        ("v1", "stamped"),
        ("v2", "stamped"),
        ("v3", "released"),
    ]
    assert (demo.verify().ok, demo.resolve("v3").runs) == (True, ("assistant",))
    assert ws.cli("init", tmp_path / "demo", "--demo").code == 1


@pytest.mark.parametrize(
    ("words", "offered"), [("corpus\n=\nv", "v1"), ("corpus\n=", "v1"), ("corpus=v", "corpus=v1"), ("v", "v1")]
)
def test_bash_completes_across_the_equals_sign(ws, words, offered):
    ws.config("corpus", "v1")
    typed = {"COMP_WORDS": f"registry\nresolve\n{words}", "COMP_CWORD": str(2 + words.count("\n"))}
    environment = os.environ | typed | {"_REGISTRY_COMPLETE": "bash_complete"}
    done = subprocess.run([sys.executable, "-m", "registry"], cwd=ws.root, env=environment, capture_output=True)
    assert done.stdout.decode().split() == [f"plain,{offered}"]


@pytest.mark.parametrize("wide", ["one long licence that can be wrapped at its spaces", "a-name-" * 7])
def test_a_table_fits_the_terminal_and_cuts_no_word(monkeypatch, capsys, wide):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    table = [["name", wide, 1234567, "declared", "unproven: v6 had it"], ["b", "MIT", 1, "declared", "gone"]]
    screen.table(table)
    printed = click.unstyle(capsys.readouterr().out)
    assert max(map(len, printed.splitlines())) <= 80
    assert sorted(printed.replace(",", "").split()) == sorted(" ".join(map(str, table[0] + table[1])).split())


def test_a_slip_in_an_override_is_not_blamed_on_the_file(ws):
    ws.config("corpus", "v1")
    assert "the command line: unknown key `parms`" in ws.cli("resolve", "v1", "corpus.parms.seed=1").err


def test_text_that_holds_references_is_limited(ws):
    ws.config("corpus", "v1", params={"a": 1, "b": "${params.a}" + "x" * 100_000})
    assert "limit, 100,000 bytes" in ws.cli("resolve", "v1").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["resolve", "--json"], "Missing argument"),
        (["list", "--nope", "--json"], "--nope"),
        (["lsit", "--json"], "no command lsit"),
        (["--json", "list"], "--json"),
        (["stamp", "v1", "a=b", "--json"], "one argument too many"),
        (["check", "v1", "--json", "--format", "sarif"], "not both"),
    ],
)
def test_a_usage_error_is_one_json_object_too(ws, arguments, cause):
    done = ws.cli(*arguments)
    assert (done.code, done.json["ok"], cause in done.json["error"]["message"]) == (2, False, True)
    assert done.json["error"].keys() == ws.cli("resolve", "nope", "--json").json["error"].keys()
    assert ws.cli("resolve").out == ""


def test_this_repositorys_list_has_one_line_a_version_at_80_columns(monkeypatch, capsys):
    root = Path(__file__).parent.parent
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    registry(["-C", str(root), "list"], standalone_mode=False)
    lines = list(filter(None, click.unstyle(capsys.readouterr().out).splitlines()))
    assert max(map(len, lines)) <= 80
    shown = [line.split(" ")[0] for line in lines if not line.startswith("corpus ")]
    assert sorted(shown) == sorted(node.name for node in Workspace(root).list().corpora)


def test_impact_follows_a_rename_that_a_stale_proof_does_not_show(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(3)), parent="v1")
    ws.jsonl("data/v1.jsonl", [row | {"id": f"old-{row['id']}"} for row in rows(range(3))])
    ws.api.stamp("v1", replace=True)
    found = ws.api.impact(row="old-r1")
    assert found.corpora == ("v1", "v2")
    assert found.verdicts["corpus=v2"].reason == "it holds the row, renamed to r1"


def test_a_record_of_one_subject_does_not_verify_another(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)))
    ws.ready("v1")
    record = ws.root / ws.api.release("v1").record
    assert ws.api.verify(record=record).ok
    with pytest.raises(RegistryError, match="names its own subject"):
        ws.api.verify("v2", record=record)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_crash_could_not_look_and_says_so_in_json_too(ws, monkeypatch, capsys, options):
    monkeypatch.delenv("REGISTRY_DEBUG", raising=False)
    monkeypatch.setattr(Workspace, "list", lambda self: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["registry", "-C", str(ws.root), "list", *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    out, err = capsys.readouterr()
    message = "the registry failed: ZeroDivisionError: division by zero"
    assert message in err
    if options:
        error = {"message": message, "file": None, "line": None, "hint": "This is a bug. REGISTRY_DEBUG=1 shows where."}
        assert json.loads(out) == {"ok": False, "error": error}
    else:
        assert not out
