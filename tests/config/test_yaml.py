"""Configs as people type them, and the ways in which YAML and Hydra change their meaning."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema
import pytest
import yaml

from registry import RegistryError
from registry.config.schema import editor_schemas
from registry.config.yaml_text import dump

ROOT = Path(__file__).parents[2]
HASH = "ab" * 32


def composed(ws, text, *overrides):
    ws.write("conf/corpus/v1.yaml", text)
    return ws.api.resolve("corpus=v1", overrides)


@pytest.mark.parametrize("typed", ["12e4567", "0123456", "1.10", "no", "1234e56", "2026-09-30", "1:30", "0x1F", ".inf"])
def test_scalars_that_yaml_would_change_keep_their_text(ws, typed):
    assert composed(ws, f"params:\n  value: {typed}\n").config["params"]["value"] == typed


def test_numbers_stay_numbers(ws):
    found = composed(ws, "params: {a: 1, b: 0.5, c: 1e-4, d: 5_000, e: true, f: '1', g: 5.0e-06, h: null}")
    assert json.dumps(found.config["params"]) == json.dumps(
        {"a": 1, "b": 0.5, "c": 1e-4, "d": 5000, "e": True, "f": "1", "g": 5e-6, "h": None}
    )


def test_a_key_takes_the_type_that_it_asks_for(ws):
    ws.write("conf/corpus/1e5.yaml", "")
    ws.source("books")
    found = composed(
        ws, f"parent: 1e5\nexpect:\n  rows: 5,190\n  sha256: {HASH.upper()}\nsources: {{books: {{weight: 0.10}}}}"
    )
    assert (found.lineage, found.rows, found.sha256, found.sources["books"].weight) == (("1e5",), 5190, HASH, 1.0)


@pytest.mark.parametrize("typed", ["1e10", "5_000", "5.0e-06", "true"])
def test_a_key_that_holds_text_shows_it_as_typed(ws, typed):
    ws.write("conf/template/base.yaml", f"title: {typed}")
    config = composed(ws, f"defaults: [{{/template@publish: base}}]\ndescription: {typed}\nlabels: [{typed}]").config
    assert config == {"description": typed, "labels": [typed], "publish": {"title": typed}}


def test_a_quoted_number_is_a_number_where_the_key_asks_for_one(ws):
    ws.source("a")
    ws.source("b")
    found = composed(ws, """expect: {rows: "1200"}\nsources: {a: {weight: "3"}, b: {weight: '1.0'}}""")
    assert (found.rows, found.sources["a"].weight) == (1200, 0.75)


def test_a_no_break_space_in_text_is_text(ws):
    text = "description: Note:\xa0five\xa0rows\nlabels:\n  - five\xa0rows\n  - '\xa0a'\nparams:\n  a\xa0b: |\n    \xa0c"
    config = {
        "description": "Note:\xa0five\xa0rows",
        "labels": ["five\xa0rows", "\xa0a"],
        "params": {"a\xa0b": "\xa0c"},
    }
    assert composed(ws, text).config == config


@pytest.mark.parametrize("name", ["1.10", "8", "né", "a/b.c", "true", "a b", "[a,b]", "v1.yaml"])
def test_any_name_is_found(ws, name):
    ws.write(f"conf/corpus/{name}.yaml", "expect: {rows: 7}")
    assert ws.api.resolve(f"corpus={name}").rows == ws.api.resolve(name).rows == 7


BOMB = "params:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))
ECHO = "params:\n  a0: xx\n" + "".join(f"  a{n}: ${{params.a{n - 1}}}${{params.a{n - 1}}}\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("description: x\nparnet: v0", 2, "Did you mean parent"),
        ("rows:\n  id: id\n  sorce: s", 3, "rows.sorce"),
        ("description: x\nstatus: released", 2, "cannot be typed"),
        ("description: x\nparent: v00", 2, "Did you mean v0"),
        ("description: x\nparent: v1", 2, "cycle"),
        ("description: x\nsources: [nope]", 2, "no such source"),
        ("expect: {rows: 5,190}", 1, "comma"),
        ("expect:\n  sha256: TODO", 2, "64 hex digits"),
        ("expect:\n  sha256: bb542fdf", 2, "64 hex digits"),
        ("expect:\n  rows: -1", 2, "0 or more"),
        ("expect:\n  rows: true", 2, "whole number"),
        ("expect:\n  rows: 1.5", 2, "whole number"),
        ("expect:\n  sha256: ???", 2, "???"),
        ("labels: a\nlabels: b", 2, "twice"),
        ("parent: [v0, v0]", 1, "twice"),
        ("labels: a\ndefaults: [v0]", 2, "`parent`"),
        ("defaults:\n  - /corpus@_here_: v0", 2, "`parent`"),
        ("defaults:\n  - /layout@rows: nope", 2, "does not exist"),
        ("defaults:\n  - /layout@_global_: chat", 2, "outside"),
        ("defaults:\n  - ../../secret", 2, "outside"),
        ("labels: a\ndescription: in ${HOME}", 2, "\\${"),
        ("labels: a\ndescription: use ${{ x }}", 2, "\\${"),
        ("params:\n  key: ${oc.env:SECRET}", 2, "plain data"),
        ('params:\n  key: "\\x24{oc.env:SECRET}"', 2, "plain data"),
        ("params:\n  r: oc.env\n  key: ${${params.r}:SECRET}", 3, "plain data"),
        ("params:\n  a: ${params.b}\n  b: ${params.a}", None, "circle"),
        ("hydra:\n  searchpath: [pkg://this]", 1, "unknown key"),
        ("labels: !!python/object/apply:os.getpid []", 1, "plain data"),
        ("labels: a\n\tdescription: b", 2, "with a tab"),
        ("rows:\n\tid: id", 2, "with a tab"),
        ("labels: a\ndescription: a: b", 2, "not valid YAML"),
        ("```yaml\nlabels: a\n```", 1, "code fence"),
        ("description:\xa0x\n\nfiles: [a]", 1, "no-break"),
        ("labels: a\ndescription:\xa0x\nfiles: [a]", 2, "no-break"),
        ("labels: a\ndescription:\xa0x", 2, "no-break"),
        ("description:\xa0x", 1, "no-break"),
        ("description\xa0: x", 1, "no-break"),
        ("params:\n\xa0\xa0seed: 1", 2, "no-break"),
        ("params:\n  \u200bseed: 1", 2, "invisible"),
        ("params:\n  seed:\xa01", 2, "no-break"),
        ("labels:\n  -\xa0draft", 2, "no-break"),
        ("labels: [a,\xa0b]", 1, "no-break"),
        ("rows: {id:\xa0id}", 1, "no-break"),
        ("expect:\n  rows: '12 rows'", 2, "whole number"),
        ("- a\n- b", 1, "key: value"),
        ("publish:\n  documents: [../README.md]", 2, "`..`"),
        ("change: {added: 1}", 1, "parent"),
        ("code:\n  - {path: a.py, repo: 'https://me:hunter2@example.org/r'}", 2, "credential"),
        ("claims:\n  - {where: {a: 1}}", 2, "same_as"),
        ("claims:\n  - {same_as: nope}", 2, "no such corpus"),
        ("disclosures:\n  a: {state: x, never: y}", 2, "either"),
        ("dropped:\n  nope: why", 2, "inherited"),
        pytest.param(BOMB, None, "limit", id="aliases"),
        pytest.param(ECHO, None, "limit", id="references"),
        pytest.param("params: " + "[" * 5000 + "]" * 5000, 1, "limit", id="depth"),
        pytest.param("params: &a {b: *a}", 1, "limit", id="loop"),
        pytest.param("# " + "x" * 2**20, 1, "limit", id="size"),
        (b"labels: a\ndescription: caf\xe9", 2, "UTF-8"),
    ],
)
def test_a_bad_config_exits_2_with_its_file_and_line(ws, monkeypatch, text, line, words):
    monkeypatch.setenv("SECRET", "hunter2")
    ws.write("conf/corpus/v0.yaml", "")
    ws.write("conf/layout/chat.yaml", "id: id")
    ws.write("conf/corpus/v1.yaml", text)
    result = ws.cli("resolve", "corpus=v1")
    assert result.code == 2
    assert f"conf/corpus/v1.yaml:{line or ''}" in result.err
    assert words in result.err
    assert "hunter2" not in result.out + result.err
    assert ws.cli("resolve", "corpus=v0").code == 0


def test_fragments_references_anchors_and_escapes(ws):
    ws.write("conf/layout/chat.yml", "id: id\nfacets: [leg]")
    ws.write("conf/template/base.yaml", "params: {seed: 1, kept: yes}\nlabels: ['seed ${params.seed}']")
    text = """
defaults: [{/layout@rows: chat}, /template/base@_here_]
description: costs \\${price}
params: {seed: 2, a: &a {x: 1, y: 2}, b: {<<: *a, y: 3}, "1.1": one, "1.10": ten}
"""
    config = composed(ws, text).config
    assert config["rows"] == {"id": "id", "facets": ["leg"]}
    assert (config["labels"], config["description"]) == (["seed 2"], "costs ${price}")
    assert config["params"] == {
        "seed": 2,
        "kept": "yes",
        "a": {"x": 1, "y": 2},
        "b": {"x": 1, "y": 3},
        "1.1": "one",
        "1.10": "ten",
    }


def test_an_error_in_a_fragment_names_the_fragment_and_an_edit_to_it_is_seen(ws):
    ws.write("conf/layout/chat.yaml", "id: id")
    assert composed(ws, "defaults: [{/layout@rows: chat}]").config["rows"] == {"id": "id"}
    ws.write("conf/layout/chat.yaml", "id: id\nfacet: leg")
    with pytest.raises(RegistryError, match=r"conf/layout/chat.yaml:2"):
        ws.api.resolve("v1")
    ws.write("conf/layout/chat.yaml", "# @package _global_\nid: id")
    with pytest.raises(RegistryError, match="outside its entity"):
        ws.api.resolve("v1")
    ws.write("conf/layout/chat.yaml", "defaults: [chat]")
    with pytest.raises(RegistryError, match="circle"):
        ws.api.resolve("v1")


def test_yml_is_read_and_two_files_for_one_name_are_refused(ws):
    ws.write("conf/corpus/v1.YML", b"\xef\xbb\xbfexpect:\r\n  rows: 3\r\n")
    assert ws.api.resolve("v1").rows == 3
    with pytest.raises(RegistryError, match="also described"):
        composed(ws, "")


def test_overrides_are_previews(ws):
    ws.write("conf/layout/chat.yaml", "id: id")
    ws.write("conf/layout/other.yaml", "id: key")
    text = "defaults: [{/layout@rows: chat}]\nparams: {seed: 1, old: 2}\ndescription: seed ${params.seed}"
    found = composed(
        ws, text, "corpus.params.seed=5", "+corpus.params.v=1.10", "~corpus.params.old", "layout@corpus.rows=other"
    )
    assert found.config == {"rows": {"id": "key"}, "params": {"seed": 5, "v": "1.10"}, "description": "seed 5"}
    assert ws.api.resolve("v1").config["params"] == {"seed": 1, "old": 2}
    for bad in (
        "corpus.status=released",
        "corpus.params.a=${oc.env:HOME}",
        "corpus.params.a=1,2",
        "hydra.searchpath=[x]",
    ):
        assert ws.cli("resolve", "v1", bad).code == 2
    for verb in ("stamp", "check", "release", "card", "signoff", "verify"):
        result = ws.cli(verb, "v1", "corpus.params.seed=5")
        assert (result.code, "previews" in result.err) == (2, True)


def test_what_is_written_reads_back_the_same(ws):
    params = {"a": "1.10", "b": "no", "c": "12e4567", "d": "${x} \\${y}", "e": 1.5, "f": "5", "g": "é: #", "h": "1e5"}
    assert composed(ws, dump({"params": params})).config["params"] == params


def test_threads_and_a_host_hydra_are_left_alone(ws):
    import hydra
    from hydra.core.global_hydra import GlobalHydra

    ws.write("conf/config.yaml", "rate: ${oc.env:NOPE,1}")
    for number in range(8):
        ws.write(f"conf/corpus/v{number}.yaml", f"expect: {{rows: {number}}}")
    found = {}
    threads = [threading.Thread(target=lambda n=n: found.update({n: ws.api.resolve(f"v{n}").rows})) for n in range(8)]
    older = {"version_base": "1.3"} if hydra.__version__ < "1.4" else {}
    with hydra.initialize_config_dir(str(ws.root / "conf"), **older):
        host = GlobalHydra.instance().hydra
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert GlobalHydra.instance().hydra is host
        assert hydra.compose("config").rate == "1"
    assert found == {number: number for number in range(8)}


def test_a_warm_resolve_imports_nothing_heavy(ws):
    composed(ws, "expect: {rows: 1}")
    program = """
import sys
from registry.cli.app import registry
registry(["resolve", "v1"], standalone_mode=False)
print("loaded:", sorted({"hydra", "omegaconf", "yaml", "jsonschema", "git", "numpy", "rich"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ws.root, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("loaded: []\n")


def test_the_published_schemas_are_current_and_check_typed_files():
    schemas = editor_schemas()
    assert {path: (ROOT / path).read_text() for path in schemas} == schemas, "run `registry init`"
    for kind in ("corpus", "run", "source", "policy"):
        validator = jsonschema.Draft7Validator(json.loads(schemas[f"conf/schema/{kind}.json"]))
        for file in (ROOT / "conf" / kind).rglob("*.yaml"):
            validator.validate(json.loads(json.dumps(yaml.safe_load(file.read_text()), default=str)))
        assert not validator.is_valid({"status": "released"})
