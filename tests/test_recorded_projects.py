"""This repository's own workspace: wollf, Know Your Sources and Wisp."""

import json
import re
import shutil
from pathlib import Path

import pytest
from builder import Builder, rows

from registry import Workspace

ROOT = Path(__file__).parents[1]
KYS = ["raw_diversity_oriented", "raw_disagreement_aware", "raw_random", "raw_rewire_inspired"]
STATED = {"starcoderdata-terms", "fineweb-edu-terms", "apache-scope", "tokenizer-sampling", "fim-per-chunk"}
NEVER = {"all-parsed", "permissive-only", "exact-examples"}


def names(kind, pattern="**/*.yaml"):
    folder = ROOT / "conf" / kind
    return sorted(path.relative_to(folder).as_posix().removesuffix(".yaml") for path in folder.glob(pattern))


@pytest.fixture
def here(tmp_path_factory, monkeypatch, isolated):
    """Read only, with one cache for all these tests."""
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "recorded"))
    return Workspace(ROOT)


@pytest.fixture
def copy(tmp_path, here):
    for folder in ("conf", "manifests", "validators"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return Builder(tmp_path)


def test_every_entity_resolves_as_declared(here):
    found = [here.resolve(f"{kind}={name}") for kind in ("corpus", "run", "source") for name in names(kind)]
    assert {(one.status, one.basis, one.problems) for one in found} == {("declared", "declared", ())}
    assert (len(names("corpus", "*.yaml")), len(names("run", "wollf-*.yaml"))) == (12, 22)


def test_v8_resolves_on_one_screen(copy):
    found = copy.api.resolve("corpus=v8")
    assert (found.sha256[:8], found.rows) == ("c7785647", 5697)
    assert found.lineage == ("v7-sr36-form", "v7-sr36", "v7", "v6", "v4", "v2")
    assert found.runs == ("wollf-v8a", "wollf-v8a2", "wollf-v8a3")
    assert (found.sources["codealpaca"].license, found.sources["magicoder"].state) == ("CC-BY-4.0", "unproven")
    assert "permission-wolffe-lang" in found.disclosures
    shown = copy.cli("resolve", "corpus=v8").out
    assert len(shown.splitlines()) <= 24
    assert "['" not in shown


def test_the_release_shares_its_runs_with_the_same_bytes(here):
    assert here.resolve("v7-sr36-form-release").runs == ("wollf-v7sf", "wollf-v7sf3")


def test_a_diff_from_declared_figures(here):
    found = here.diff("v7-sr36-form", "v8")
    assert (found.basis, found.order) == ("declared", "kept")
    assert found.rows == {"kept": 5166, "reformatted": 0, "edited": 0, "renamed": 0, "removed": 24, "added": 531}
    assert {name: one.new - one.old for name, one in found.sources.items()} == {"wolffe-lang": 507}
    # The other limitations are inherited, and have not changed.
    assert [key for key in found.config if key.startswith("limitations")] == [
        "limitations.held-out-wolf-rows.statement"
    ]


def test_only_the_two_wrong_sums_fail(here):
    found = [(name, one) for name in names("corpus") for one in here.check(name, only=["tallies"]).findings]
    assert {name: one.message.partition("” ")[2] for name, one in found if one.status != "pass"} == {
        "v7-sr36": "add up to 329, not 328",
        "v7-sr36-form": "add up to 2,288, not 2,289",
    }


def test_the_versions_with_magicoder_fail(here):
    found = [(name, one) for name in names("corpus") for one in here.check(name, only=["sources"]).findings]
    assert {name for name, one in found if one.status == "fail"} == {"v2", "v4", "rft-v1", "v6"}


def test_the_permission_is_what_allows_the_release_licence(copy):
    id = "licenses:wolffe-lang"
    assert id not in copy.blocking("v7-sr36-form-release", only=["licenses"])
    copy.config("source", "wolffe-lang", permission=None)
    assert copy.blocking("v7-sr36-form-release", only=["licenses"])[id] == "fail"


@pytest.mark.parametrize(
    ("name", "validator"),
    [
        ("v8", "answer_form"),
        ("kys/raw_random", "token_budget"),
        ("wisp/shards", "fill_in_the_middle"),
        ("wisp/run1", "fill_in_the_middle"),
    ],
)
def test_each_project_opts_into_its_validator(here, name, validator):
    assert [one.status for one in here.check(name, only=[validator]).findings] == ["unknown"]


@pytest.mark.parametrize("run", ["wisp/run1", "wisp/run2"])
def test_a_wisp_card_states_what_it_must(copy, run):
    copy.api.card(f"run={run}")
    found = {one.id.removeprefix("disclosures:"): one for one in copy.api.check(run, only=["disclosures"]).findings}
    assert {id: one.status for id, one in found.items() if one.status != "pass"} == dict.fromkeys(NEVER, "review")
    assert STATED | {"parsers-inactive", "tokenizer-rows"} <= set(found)
    assert ("normalised-text" in found) == (run == "wisp/run2")


def test_wisps_tokenizer_is_no_sign_of_synthetic_data(here):
    assert "rai:hasSyntheticData" not in here.export("wisp/shards", to="croissant").text


def test_wisp_shows_realised_shares_beside_weights(here):
    found = here.resolve("wisp/shards").sources["fineweb-edu"]
    assert (found.weight, round(100 * found.share, 6)) == (0.08, 7.993028)


def test_figures_for_one_split_are_held_to_that_split(ws):
    ws.jsonl("val.jsonl", rows([9]))
    ws.corpus("v1", rows([1, 2]), files={"train": ["data/v1.jsonl"], "val": ["val.jsonl"]})
    for number, tallies in ((2, {}), (3, {"tallies:rows-by-source": "fail"})):
        ws.config("corpus", "v1", sources={"books": {"rows": number, "split": "train"}})
        assert ws.blocking("v1", only=["tallies", "sources"]) == tallies | {"sources:rows:books": "unknown"}


def test_kys_is_as_published(here, shared):
    published = json.loads((shared / "cases/kys-manifest.json").read_text())["settings"]
    for name in KYS:
        found, setting = here.resolve(f"kys/{name}"), published[name]
        assert (found.rows, found.tokens) == (setting["final_merged_docs"], setting["expected_total_tokens"])
        listed = json.loads((ROOT / f"manifests/declared/corpus/kys/{name}.json").read_text())["files"]
        assert {file.pop("path").removeprefix(f"raw_text/{name}/"): file for file in listed} == setting["files"]


def recorded_text():
    return "".join(path.read_text() for path in (ROOT / "conf").rglob("*.yaml"))


def test_every_hash_is_a_published_one(shared):
    published = "".join(path.read_text() for path in (shared / "cases").iterdir())
    hashes = re.findall(r"\b[0-9a-f]{40,64}\b", recorded_text())
    assert len(hashes) > 30
    assert [one for one in hashes if one not in published] == []


def test_every_pin_and_figure_of_the_wisp_receipt_is_recorded(shared):
    receipt, recorded = (shared / "cases/wisp-receipt.json").read_text(), recorded_text()
    facts = re.findall(r"\b[0-9a-f]{40,64}\b|(?<=: )[0-9.]{2,}", receipt)
    assert len(facts) > 50
    assert [fact for fact in facts if fact not in recorded] == []
