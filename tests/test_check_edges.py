"""Each check's refusals, one fault at a time. Values are wrong in both directions of their order."""

import json
import sys
from hashlib import sha256

import pytest
from builder import rows

from registry.model.canonical import digest
from registry.model.errors import Unavailable

LOW, HIGH = "0" * 64, "f" * 64
CARD = "cards/v1.md"

UNREAD = {"sources:rows": "unknown", "sources:unread": "review"}


def covering(*checks):
    return {"all": {"statement": "Who knows.", "covers": list(checks)}}


def forge(ws, edit, path="manifests/corpus/v1.json"):
    """Edits a manifest, and gives it a true seal."""
    values = json.loads(ws.read(path))
    del values["seal"]
    edit(values)
    ws.write(path, json.dumps(values | {"seal": digest(values)}))


@pytest.mark.parametrize(
    ("keys", "finding"),
    [
        ({"expect": {"rows": 4}}, "expect"),
        ({"rows": {"id": "text"}}, "rows"),
        ({"artifacts": None}, "artifacts"),
        ({"artifacts": {"log": "log.txt", "more": "log.txt"}}, "artifacts"),
        ({"artifacts": {"log": {"path": "log.txt", "sha256": LOW}}}, "artifacts"),
    ],
)
def test_a_config_that_left_its_stamp(ws, keys, finding):
    ws.write("log.txt", "Built.")
    ws.corpus("v1", rows(range(3)), artifacts={"log": "log.txt"})
    ws.config("corpus", "v1", **keys)
    assert ws.blocking("v1", only="bytes") == {f"bytes:{finding}": "fail"}


@pytest.mark.parametrize("number", [2, 4])
@pytest.mark.parametrize("parts", [["size"], ["census"], ["size", "file"]])
def test_counts_that_the_files_do_not_bear_out(ws, number, parts):
    def edit(values):
        for part in parts:
            (values["files"][0] if part == "file" else values[part])["rows"] = number

    ws.corpus("v1", rows(range(3)))
    forge(ws, edit)
    assert ws.blocking("v1", only="bytes") == {"bytes:manifest": "fail"}


@pytest.mark.parametrize("other", [LOW, HIGH])
def test_an_identity_that_does_not_follow_from_the_files(ws, other):
    ws.corpus("v1", rows(range(3)))
    forge(ws, lambda values: values.update(sha256=other))
    assert ws.blocking("v1", only="bytes") == {"bytes:manifest": "fail"}


def test_an_artifact_is_read_again_and_a_declared_one_is_unknown(ws):
    ws.write("log.txt", "Built.")
    ws.corpus("v1", rows(range(3)), artifacts={"log": "log.txt", "lost": {"path": "lost.txt", "sha256": LOW}})
    declared = {"bytes:artifact:lost": "unknown"}
    assert ws.blocking("v1", only="bytes") == declared
    for text in "012345":
        ws.write("log.txt", text)
        assert ws.blocking("v1", only="bytes") == declared | {"bytes:artifact:log": "fail"}
    (ws.root / "log.txt").unlink()
    assert ws.blocking("v1", only="bytes") == declared | {"bytes:artifact:log": "fail"}
    assert ws.blocking("v1", only="bytes", records_only=True) == declared


def test_nothing_covers_weights_or_a_card_that_are_not_there(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "r", corpus="v1", files="weights.bin", limitations=covering("bytes", "figures"))
    ws.api.stamp("r")
    assert ws.blocking("r", only=["bytes", "figures"]) == {"bytes:files": "unknown", "figures:documents": "unknown"}


def test_nothing_covers_files_that_cannot_be_looked_at(ws, monkeypatch):
    ws.corpus("v1", rows(range(3)), limitations=covering("bytes"))
    ws.config("run", "r", corpus="v1", limitations=covering("bytes"))
    ws.api.stamp("r")

    def unreachable(*_):
        raise Unavailable("is not there")

    monkeypatch.setattr("registry.context.subject_files.locate", unreachable)
    assert ws.blocking("v1", only="bytes") == {"bytes:files": "unknown"}
    assert ws.blocking("r", only="bytes") == {"bytes:corpus:v1": "unknown"}


def test_a_run_is_bound_to_the_corpora_that_it_was_stamped_on(ws):
    ws.corpus("a", rows(range(3)))
    ws.corpus("b", rows(range(4)))
    ws.config("run", "r", corpus="a", files=ws.write("weights", "1").name)
    ws.api.stamp("r")
    ws.config("run", "r", corpus=["a", "b"])
    moved = {"bytes:corpus": "fail", "lineage:parents": "fail"}
    assert ws.blocking("r", only=["bytes", "lineage"]) == moved
    ws.config("run", "r", corpus="a")
    for other in (LOW, HIGH):
        forge(ws, lambda values, other=other: values["links"]["corpus=a"].update(sha256=other), "manifests/run/r.json")
        assert ws.blocking("r", only="bytes") == {"bytes:corpus:a": "fail"}


@pytest.mark.parametrize(
    ("change", "status"),
    [
        *(({"blob": blob[:40]}, "fail") for blob in (LOW, HIGH)),
        ({"sha256": LOW}, "fail"),
        ({"basis": "declared"}, "unknown"),
        ({"commit": None}, "unknown"),
    ],
)
def test_code_that_is_not_what_its_commit_holds(ws, change, status):
    ws.write("build.py", "pass\n")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py")
    forge(ws, lambda values: values["code"][0].update(change))
    ws.commit()
    assert ws.blocking("v1", only="git") == {"git:code:build.py": status}


def test_a_parent_binds_only_once_both_are_stamped_in_order(ws):
    ws.corpus("v0", rows(range(2)), stamp=False)
    ws.corpus("v1", rows(range(3)), stamp=False, parent="v0")
    steps = [({"lineage:parents": "unknown"}, "v1"), *(({"lineage:parent:v0": "unknown"}, one) for one in ("v0", "v1"))]
    for blocking, name in steps:
        assert ws.blocking("v1", only="lineage") == blocking
        ws.api.stamp(name)
    assert ws.blocking("v1", only="lineage") == {}
    forge(ws, lambda values: values["links"]["corpus=v0"]["change"].update(kept=0))
    assert ws.blocking("v1", only="lineage") == {"lineage:proof:v0": "fail"}


@pytest.mark.parametrize(
    ("values", "layout", "finding"),
    [
        ([], {}, "empty"),
        (rows([1, 1]), {"id": "id"}, "duplicate-ids"),
        (rows([1], note=""), {"required": "note"}, "missing:note"),
    ],
)
def test_each_rule_about_rows_holds_alone(ws, values, layout, finding):
    ws.corpus("v1", values, rows=layout)
    assert ws.blocking("v1", only="rows") == {f"rows:{finding}": "fail"}


@pytest.mark.parametrize("forbidden", [[], ["bad"]])
def test_rows_that_cannot_be_read_are_unknown_and_may_hide_a_forbidden_source(ws, forbidden):
    ws.source("bad")
    ws.config("policy", "default", forbid_sources=forbidden)
    ws.write("blob.bin", b"\0\1\2")
    ws.corpus("v1", rows(range(3)), files=["data/v1.jsonl", "blob.bin"], limitations=covering("sources"))
    ws.config("corpus", "v2", parent="v1", files="absent.jsonl", limitations=covering("sources"))
    assert ws.blocking("v1", only="rows") == {"rows:opaque": "unknown"}
    assert ws.blocking("v1", only="sources") == ({"sources:opaque": "unknown"} if forbidden else {})
    assert ws.blocking("v2", only="sources") == ({"sources:rows": "unknown"} if forbidden else {})


@pytest.mark.parametrize(
    ("sources", "forbidden", "stamp", "status", "blocks"),
    [
        (["books"], [], True, "pass", False),
        (["books"], ["bad"], True, "unknown", False),
        (["books", "maps"], [], True, "unknown", False),
        (["books", "maps"], ["bad"], True, "unknown", True),
        (["books", "maps"], ["bad"], False, "unknown", True),
    ],
)
def test_rows_that_name_no_source(ws, sources, forbidden, stamp, status, blocks):
    ws.source("bad")
    ws.source("maps")
    ws.config("policy", "default", forbid_sources=forbidden)
    values = [{"id": n, "text": f"row number {n}"} for n in range(3)]
    ws.corpus("v1", values, stamp, rows={"id": "id"}, sources=sources, limitations=covering("sources"))
    assert [(one.status, one.blocks) for one in ws.api.check("v1", only="sources").findings] == [(status, blocks)]


@pytest.mark.parametrize(
    ("keys", "blocking"),
    [
        ({"sources": {"books": 2}, "rows": {"id": "id"}}, {"sources:count:books": "fail", "sources:unread": "review"}),
        ({"sources": {"books": 2}}, {"sources:rows:books": "fail"}),
        ({"sources": {"books": {"tokens": 2}}}, {"sources:tokens:books": "unknown"}),
        ({"sources": {"books": {"rows": 3, "split": "train"}}}, {"sources:rows:books": "unknown"}),
        ({"sources": ["books", "twin"]}, {"sources:ambiguous:books": "fail"}),
        ({"sources": [], "rows": {"id": "id"}}, {"sources:none": "fail"}),
        ({"generated_by": "bad"}, {"sources:forbidden:bad": "fail"}),
    ],
)
def test_sources_that_are_not_as_declared(ws, keys, blocking):
    ws.source("twin", match="books")
    ws.source("bad", type="model")
    ws.config("policy", "default", forbid_sources=["bad"] * ("generated_by" in keys))
    ws.corpus("v1", rows(range(3)), **keys)
    assert ws.blocking("v1", only="sources") == blocking


def test_a_run_cannot_start_from_a_forbidden_model(ws):
    ws.source("bad", type="model")
    ws.config("policy", "default", forbid_sources="bad")
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "r", corpus="v1", base="bad")
    assert ws.blocking("r", only="sources") == {"sources:forbidden:bad": "fail"}


@pytest.mark.parametrize(("sources", "state"), [(["bad"], "carried"), (["bad", "books"], "unproven")])
def test_rows_that_named_no_source_in_the_parent_do_not_shed_it(ws, sources, state):
    ws.source("bad")
    ws.corpus("v0", rows(range(3)), rows={"id": "id"}, sources=sources)
    ws.corpus("v1", rows(range(3)), parent="v0", rows={"id": "id", "source": "source"}, sources=["books"])
    assert ws.api.resolve("v1").sources["bad"].state == state
    assert ws.blocking("v1", only="sources") == {f"sources:{state}:bad": "fail" if state == "carried" else "unknown"}


def test_a_proof_that_a_source_is_gone_lapses_with_the_parents_bytes(ws):
    ws.source("maps")
    ws.corpus("v0", rows([0]) + rows([1], "maps"), sources=["books", "maps"])
    ws.corpus("v1", rows([0, 2]), parent="v0", sources=["books"])
    assert ws.blocking("v1", only="sources") == {}
    ws.jsonl("data/v0.jsonl", rows([0]) + rows([2], "maps"))
    ws.api.stamp("v0", replace=True)
    assert ws.blocking("v1", only="sources") == {"sources:unproven:maps": "unknown"}


def test_a_credit_needs_someone_to_credit_and_a_release_a_known_licence(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("source", "books", creator=None)
    assert ws.blocking("v1", only="licenses") == {"licenses:credit:books": "unknown"}
    ws.config("source", "books", url="https://example.org/books")
    assert ws.blocking("v1", only="licenses") == {}
    for license, status in (("other", "unknown"), (None, "fail")):
        ws.config("corpus", "v1", publish={"license": license} if license else None)
        assert ws.blocking("v1", only="licenses")["licenses:release"] == status


@pytest.mark.parametrize(
    ("old", "new", "blocking"),
    [
        *(("| rows | 3 |", f"| rows | {number} |", {"figures:block:identity corpus=v1": "fail"}) for number in (2, 4)),
        *(("license: cc-by-4.0", f"license: {other}", {"figures:license": "fail"}) for other in ("apache-2.0", "mit")),
        *(
            ("license:", f"dataset_info: {{splits: [{{name: train, num_examples: {number}}}]}}\nlicense:", blocking)
            for number, blocking in ((3, {}), (4, {"figures:splits": "fail"}))
        ),
    ],
)
def test_a_figure_in_the_card_that_is_not_the_records(ws, old, new, blocking):
    ws.corpus("v1", rows(range(3)))
    ws.api.card("v1")
    ws.replace(CARD, old, new)
    assert ws.blocking("v1", only="figures") == blocking


def test_a_card_with_no_blocks_is_held_to_the_splits_and_its_prose_is_read(ws):
    ws.corpus("v1", rows(range(3)), files={"train": "data/v1.jsonl"})
    hashed = sha256(ws.read("data/v1.jsonl").encode()).hexdigest()
    front = "---\ndataset_info: {splits: [{name: test, num_examples: 1}]}\n---\n"
    ws.write(CARD, f"{front}Its sha256 is {hashed[:-1]}{'1' if hashed[-1] == '0' else '0'}.\n")
    assert ws.blocking("v1", only="figures") == {"figures:splits": "fail", f"figures:prose:{CARD}:4": "review"}


def test_an_attestation_is_for_its_own_subject_bytes_and_code(ws):
    ws.write("code", "")
    ws.config("policy", "default", attestations={"ok": {"command": [sys.executable, "-SIc", "pass"], "code": "code"}})
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "r", corpus="v1")
    ws.config("run", "alone", description="It names no corpus.")
    ws.api.stamp("r")
    stale = {"attestations:ok": "fail"}
    assert [ws.blocking(name, only="attestations") for name in ("v1", "r", "alone")] == [stale] * 3
    ws.api.attest("r", "ok")
    unseen = {"attestations:ok:v1": "review"}
    assert [ws.blocking(name, only="attestations") for name in ("v1", "r")] == [stale, unseen]
    ws.corpus("v2", rows(range(3)))
    ws.config("run", "s", corpus="v2")
    for number in range(6):
        ws.api.attest("v2", "ok")
        assert ws.blocking("s", only="attestations") == {}
        ws.write("code", str(number))
        assert ws.blocking("v2", only="attestations") == stale
        ws.api.attest("v2", "ok")
        ws.jsonl("data/v2.jsonl", rows([number]))
        ws.api.stamp("v2", replace=True)
        assert ws.blocking("v2", only="attestations") == stale


def test_nothing_covers_rows_that_named_a_forbidden_source_further_up(ws):
    ws.source("bad")
    ws.config("policy", "default", forbid_sources="bad")
    ws.corpus("v0", rows([0]) + rows([8, 9], "bad"))
    ws.corpus("v1", rows([0, 9]), parent="v0")
    ws.corpus("v2", rows([0, 9]), parent="v1", limitations=covering("sources"))
    ws.corpus("clean", rows([5]), parent="v1")
    assert ws.blocking("clean", only="sources") == {}
    assert ws.blocking("v1", only="sources") == {"sources:forbidden:bad": "fail"}
    assert ws.blocking("v2", only="sources") == {"sources:forbidden:bad": "unknown"}


@pytest.mark.parametrize(("tokens", "covered"), [({"dtype": "uint16"}, True), ({"column": "n"}, False)])
def test_only_token_shards_are_excused_from_naming_sources(ws, tokens, covered):
    for name in ("bad", "maps"):
        ws.source(name)
    ws.config("policy", "default", forbid_sources="bad")
    ws.corpus("v1", [], False, rows={"tokens": tokens}, sources=["books", "maps"], limitations=covering("sources"))
    assert ws.api.check("v1", only="sources").ok == covered


@pytest.mark.parametrize(
    ("keys", "blocking"),
    [
        ({"sources": {"books": 2}, "expect": {"rows": 3}}, {"rows-by-source": "fail"}),
        ({"sources": {"books": 2}}, {"rows-by-source": "unknown"}),
        ({"sources": {"books": {"rows": 3, "split": "a"}}, "expect": {"rows": 3}}, {"rows-by-source": "unknown"}),
        ({"expect": {"rows": 3, "splits": {"a": {"rows": 1}, "b": {"rows": 1}}}}, {"rows-by-split": "fail"}),
        ({"expect": {"rows": 3, "splits": {"a": {"rows": 1}}}}, {}),
        ({"expect": {"rows": 3, "splits": {"a": {"rows": 3}}}}, {}),
    ],
)
def test_parts_may_fall_short_only_where_one_is_unstated(ws, keys, blocking):
    ws.corpus("v1", [], False, files={"a": "a.jsonl", "b": "b.jsonl"}, **keys)
    assert ws.blocking("v1", only="tallies") == {f"tallies:{id}": status for id, status in blocking.items()}


@pytest.mark.parametrize(("license", "status"), [("other", "unknown"), ("MIT", None), ("CC-BY-NC-4.0", "review")])
def test_for_a_run_only_a_known_conflict_is_left_to_a_reader(ws, license, status):
    ws.source("books", license)
    ws.corpus("v1", [], False)
    ws.config("run", "r", corpus="v1", publish={"license": "MIT"})
    assert ws.blocking("r", only="licenses").get("licenses:books") == status


def test_a_scan_lapses_with_the_benchmarks_bytes(ws):
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.config("policy", "default", benchmarks="quiz")
    ws.corpus("v1", rows(range(3)))
    for number in range(7):
        ws.jsonl("quiz.jsonl", [{"text": f"Which of the {number} moons that circle the planet Saturn is the largest?"}])
        assert ws.blocking("v1", only="contamination") == {"contamination:quiz:record": "unknown"}
        ws.api.scan("v1")
        assert ws.blocking("v1", only="contamination") == {}


def test_an_optional_fragment_that_is_gone_only_from_the_work_tree_is_not_committed(ws):
    ws.write("conf/extra/terms.yaml", "terms: The upstream terms still apply.")
    ws.corpus("v1", rows(range(3)), defaults=[{"optional /extra@disclosures": "terms"}, "_self_"])
    ws.commit()
    (ws.root / "conf/extra/terms.yaml").unlink()
    assert ws.blocking("v1", only="git") == {"git:committed": "fail"}


def test_every_config_that_flows_into_a_release_must_be_committed(ws):
    ws.source("web")
    ws.corpus("v1", rows(range(3)) + rows([9], source="web"), sources=["books", "web"])
    ws.corpus("seed", rows([5]))
    ws.config("run", "teacher", corpus="seed", disclosures={"bias": "The teacher was not audited."})
    ws.corpus("v2", rows(range(3)), parent="v1", sources=["books"], generated_by=["teacher"])
    ws.ready("v2")
    for kind, name in [("run", "teacher"), ("corpus", "seed"), ("source", "web")]:
        assert ws.blocking("v2", only="git") == {}
        ws.config(kind, name, disclosures=None, description="Edited in the work tree alone.")
        assert ws.blocking("v2", only="git") == {"git:committed": "fail"}
        ws.commit()


@pytest.mark.parametrize(("text", "found"), [("text", UNREAD), (["source", "text"], {})])
def test_a_source_column_that_the_layout_leaves_out_is_not_covered(ws, text, found):
    ws.source("bad")
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.corpus("v1", rows(range(3), "bad"), rows={"text": text}, limitations=covering("sources"))
    assert ws.blocking("v1", only="sources") == found


@pytest.mark.parametrize(
    "address",
    [{"hub": "lab/chats"}, {"hub": "Lab/Chats:en"}, {"url": "https://huggingface.co/datasets/lab/chats/tree/main"}],
)
def test_a_forbidden_source_under_another_name_needs_a_reader(ws, address):
    ws.source("bad", url="https://huggingface.co/datasets/lab/chats")
    ws.source("books", **address)
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.corpus("v1", rows(range(3)))
    assert ws.blocking("v1", only="sources") == {"sources:address:books": "review"}


def test_a_run_is_not_told_to_stamp_a_released_corpus_anew(ws):
    ws.corpus("v1", rows(range(3)), rows={"id": "id"})
    ws.ready("v1")
    ws.api.release("v1")
    ws.source("bad")
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.config("run", "r", corpus="v1")
    (found,) = ws.api.check("r", only="sources").findings
    assert "a new version of v1" in found.mend and "--replace" not in found.mend


def test_rows_that_name_a_forbidden_source_by_its_address_fail_until_they_are_dropped(ws):
    ws.source("bad", hub="lab/Chats")
    ws.source("books", match=["lab/*"])
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.corpus("v1", rows([1], "lab/chats") + rows([2], "lab/poems"))
    (found,) = ws.api.check("v1", only="sources").findings
    assert found.status == "fail" and "--drop source=lab/chats" in found.mend
    assert ws.api.build("v2", parent="v1", drop="source=lab/chats").rows == 1 and not ws.blocking("v2", only="sources")


def test_a_name_in_a_config_may_have_its_kind(ws):
    ws.corpus("evals", rows([9]))
    ws.corpus("v1", rows([1]), sources=["source=books"], claims=[{"disjoint_from": "corpus=evals"}])
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "r", corpus="corpus=v1", epochs=1)
    assert ws.api.launch("r", {}).written
    assert not ws.blocking("v1", only=["lineage", "sources"]) | ws.blocking("r", only=["lineage", "epochs"])


def test_a_notice_that_forbids_commerce_is_a_doubt(ws):
    ws.source("books", notice="For non-commercial use only.")
    ws.corpus("v1", rows([1]))
    assert ws.blocking("v1", only="licenses") == {"licenses:books": "unknown"}


@pytest.mark.parametrize(("value", "found"), [("poems", {"sources:unread": "review"}), ("a web page", {})])
def test_a_forgotten_source_column_that_names_a_source_on_other_terms_needs_a_reader(ws, value, found):
    ws.source("poems", "CC-BY-NC-4.0")
    ws.corpus("v1", rows([1]) + rows([2], value), rows={"text": "text"})
    assert ws.blocking("v1", only="sources") == found


@pytest.mark.parametrize("named", [{"source": "Poems"}, {"source": ["books", "poems"]}, {"meta": {"source": "poems"}}])
def test_a_forgotten_source_column_is_read_as_a_declared_one_would_be(ws, named):
    ws.source("poems", "CC-BY-NC-4.0")
    ws.corpus("v1", [{"id": 1, "text": "A line.", **named}], rows={"id": "id", "text": "text"})
    assert ws.blocking("v1", only="sources") == {"sources:unread": "review"}


@pytest.mark.parametrize(("named", "found"), [("bad", UNREAD), ("a web page", {})])
def test_a_forbidden_source_that_rows_name_under_meta_is_not_covered(ws, named, found):
    ws.source("bad")
    ws.config("policy", "default", forbid_sources=["bad"])
    values = [{"text": "A line.", "meta": {"source": named}}]
    ws.corpus("v1", values, rows={"text": "text"}, limitations=covering("sources"))
    assert ws.blocking("v1", only="sources") == found


@pytest.mark.parametrize(
    ("license", "found"), [("CC-BY-NC-4.0", {"sources:relabelled:poems": "review"}), ("CC-BY-4.0", {})]
)
def test_rows_that_were_given_to_a_source_on_other_terms_are_noticed_further_down(ws, license, found):
    ws.source("poems", license)
    ws.corpus("v1", rows(range(4)) + rows([4, 5], "poems"), sources=["books", "poems"])
    cleaned = [row | {"text": row["text"] + "."} for row in rows(range(6))]
    ws.corpus("v2", cleaned, parent="v1")
    ws.corpus("v3", cleaned[1:], parent="v2", sources=["books"])
    ws.api.build("v4", parent="v2", drop="source=poems")
    assert [ws.blocking(name, only="sources") for name in ("v2", "v3", "v4")] == [found] * 3
    ws.api.build("v5", parent="v1", drop="source=poems")
    assert ws.blocking("v5", only="sources") == {}


@pytest.mark.parametrize("field", ["source", "source_dataset", "origin", "src"])
@pytest.mark.parametrize(("creator", "found"), [("Others", {"sources:unread": "review"}), ("The books project", {})])
def test_rows_that_name_a_source_with_the_same_licence_owe_it_credit(ws, field, creator, found):
    ws.source("wiki", creator=creator)
    ws.corpus("v1", [{"text": "A line.", field: "wiki"}], rows={"text": "text"})
    assert ws.blocking("v1", only="sources") == found
