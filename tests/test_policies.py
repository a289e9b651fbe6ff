"""Which policies bind a release, and what happens when they lie unused or are loosened."""

import sys

import pytest
from builder import Builder, rows
from samples import sentence

from registry import RegistryError

PUBLISH = {"license": "CC-BY-4.0", "documents": "README.md"}
VALIDATOR = """from registry import Finding
def check(subject, evidence):
    yield Finding("fail", f"{len(list(evidence.rows(subject)))} rows are too few")
"""


def policies(ws, subject):
    return {one.id: one.details for one in ws.api.check(subject, only="policies").findings if one.blocks}


def test_init_writes_a_default_policy_once(tmp_path):
    ws = Builder(tmp_path)
    (tmp_path / "conf/registry.yaml").unlink()
    assert ws.cli("init").code == 0
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    report = ws.api.check("v1")
    assert (report.ok, report.policies) == (True, ("default",))
    (tmp_path / "conf/policy/default.yaml").unlink()
    assert (ws.cli("init").code, (tmp_path / "conf/policy/default.yaml").exists()) == (0, False)


def test_a_policy_that_nothing_uses_needs_a_reader(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("policy", "strict", signatures=1)
    assert set(policies(ws, "v1")) == {"policies:unused:strict"}
    ws.corpus("v2", rows(range(4)), publish={"policy": "strict"})
    assert policies(ws, "v1") == {}


@pytest.mark.parametrize(
    ("loosen", "lost"),
    [
        (lambda ws: ws.config("policy", "default", forbid_sources=None), "pirate is no longer forbidden"),
        (lambda ws: (ws.root / "conf/policy/default.yaml").unlink(), "pirate is no longer forbidden"),
        (lambda ws: ws.config("source", "pirate", match=None), "the forbidden source pirate matches fewer values"),
        (lambda ws: ws.config("benchmark", "quiz", default=False), "the benchmark quiz no longer applies"),
        (lambda ws: (ws.root / "conf/benchmark/quiz.yaml").unlink(), "the benchmark quiz no longer applies"),
        (lambda ws: ws.config("benchmark", "quiz", near_duplicates=None), "the benchmark quiz has fewer"),
        (lambda ws: ws.config("policy", "default", limits={"personal": 0.5}), "the limit `personal` went from 0 to"),
        (lambda ws: ws.config("policy", "default", max_epochs=None), "the limit `max_epochs` went from 4 to none"),
    ],
)
def test_looser_rules_are_read_once(ws, loosen, lost):
    ws.source("pirate", match="arr")
    ws.config("policy", "default", forbid_sources="pirate", limits={"personal": 0}, max_epochs=4)
    ws.jsonl("data/quiz.jsonl", [{"q": "Name the largest moon of Saturn."}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", near_duplicates=True)
    for number in (1, 2, 3):
        ws.corpus(f"v{number}", rows(range(number)))
    ws.api.scan("v1")
    ws.ready("v1")
    ws.api.release("v1")
    assert policies(ws, "v2") == {}
    loosen(ws)
    assert policies(ws, "v2")["policies:looser"][0].startswith(lost)
    ws.cli("scan", "v2")
    ws.ready("v2")
    ws.api.signoff("v2")
    assert ws.api.release("v2").ok
    assert policies(ws, "v3") == {}


def test_a_loosened_policy_is_seen_past_releases_that_it_did_not_bind(ws):
    ws.source("pirate")
    ws.config("policy", "strict", forbid_sources="pirate")
    ws.corpus("v1", rows([1]), publish=PUBLISH | {"policy": "strict"})
    ws.corpus("other", rows([2]))
    for name in ("v1", "other"):
        ws.ready(name)
        ws.api.release(name)
    ws.corpus("v2", rows([3]), publish={"policy": "strict"})
    ws.config("corpus", "v1", publish=PUBLISH)
    assert (set(policies(ws, "v1")), policies(ws, "v2")) == ({"policies:looser"}, {})
    ws.config("policy", "strict", forbid_sources=None)
    assert set(policies(ws, "v2")) == {"policies:looser"}


def test_a_run_is_bound_by_its_corporas_policies_each_where_it_belongs(ws):
    ws.write("validators/enough.py", VALIDATOR)
    works = {"works": {"command": [sys.executable, "-S", "-c", "pass"]}}
    ws.config("policy", "strict", forbid_sources="books", validators="enough", attestations=works)
    ws.corpus("v1", rows([1]), publish={"policy": "strict"})
    ws.source("wiki")
    ws.corpus("free", rows([2], "wiki"), sources=["wiki"])
    ws.config("run", "model", corpus=["v1", "free"])
    ws.api.stamp("model")
    ws.api.attest("v1", "works")
    assert set(ws.blocking("model", only=["sources", "enough", "attestations"])) == {
        "sources:v1:forbidden:books",
        "sources:v1:forbidden-rows:books",
        "enough:v1",
    }


def test_a_policy_that_a_parent_or_an_earlier_stamp_named_cannot_be_left_out_silently(ws):
    ws.config("policy", "strict", limits={"personal": 0})
    for name in ("v1", "other"):
        ws.corpus(name, rows(range(len(name))), publish=PUBLISH | {"policy": "strict"})
    ws.corpus("v2", rows(range(3)), parent="v1")
    ws.corpus("v3", rows(range(4)), parent="v2")
    assert set(policies(ws, "v2")) == set(policies(ws, "v3")) == {"policies:left-out:strict"}
    ws.config("corpus", "v1", publish=PUBLISH)
    ws.api.stamp("v1", replace=True)
    assert set(policies(ws, "v1")) == set(policies(ws, "v3")) == {"policies:left-out:strict"}
    ws.ready("v2")
    ws.api.signoff("v2")
    ws.api.release("v2")
    assert policies(ws, "v2") == policies(ws, "v3") == {}


@pytest.mark.parametrize("named", [False, True])
def test_a_benchmark_under_a_new_name_is_no_looser_rule(ws, named):
    ws.jsonl("data/quiz.jsonl", [{"q": "Name the largest moon of Saturn."}])
    for version, name in (("v1", "quiz"), ("v2", "exam")):
        (ws.root / "conf/benchmark/quiz.yaml").unlink(missing_ok=True)
        ws.config("benchmark", name, files="data/quiz.jsonl")
        ws.config("policy", "default", benchmarks=[name] * named)
        ws.corpus(version, rows([version]))
        ws.api.scan(version)
        ws.ready(version)
        assert ws.api.release(version).ok


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("conf/benchmarks/quiz.yaml", "files: quiz.jsonl", True),
        ("conf/benchmark/quiz", "files: quiz.jsonl", True),
        ("conf/benchmark/quiz.json", '{"files": "quiz.jsonl"}', True),
        ("conf/policy.yaml", "limits: {personal: 0}", True),
        ("conf/policy/default.yaml.txt", "signatures: 2", True),
        ("conf/policy.yaml", "clip_range: 0.2", False),
        ("conf/quiz.yaml", "files: quiz.jsonl\nrows:\n  text: q", True),
        ("conf/default.yaml", "forbid_sources: [books]", True),
        ("conf/trainer.yaml", "max_epochs: 3", False),
        ("conf/trainer.yaml", "files: a.jsonl\nrate: 1", False),
    ],
)
def test_rules_that_lie_where_none_are_read_are_pointed_out(ws, path, text, found):
    ws.corpus("v1", rows(range(3)))
    ws.write(path, text)
    assert ws.blocking("v1", only="policies") == ({f"policies:misplaced:{path}": "review"} if found else {})


@pytest.mark.parametrize(
    ("share", "keys"),
    [({"weight": 1, "unit": "fraction"}, {"tokens": 500}), ({"weight": 25, "unit": "rows"}, {})],
)
def test_epochs_count_the_scheduled_tokens_and_only_the_training_rows(ws, share, keys):
    ws.config("policy", "default", max_epochs=4)
    values = rows(range(5), n=10, split="train") + rows(range(5, 10), n=10, split="test")
    ws.corpus("v1", values, rows={"tokens": {"column": "n"}})
    ws.config("run", "r", corpus={"v1": share}, epochs=1, **keys)
    assert ws.blocking("r", only="epochs") == {"epochs:v1": "fail"}


@pytest.mark.parametrize("code", [0, 1])
def test_a_failure_outlives_the_policy_that_asked_for_it(ws, code):
    ws.corpus("v1", rows(range(3)))
    ws.write("validators/few.py", VALIDATOR if code else VALIDATOR.replace("fail", "pass"))
    command = {"command": [sys.executable, "-c", f"raise SystemExit({code})"]}
    ws.config("policy", "default", attestations={"runs": command}, validators=["few"])
    for name in ("runs", "few"):
        ws.api.attest("v1", name)
    (ws.root / "conf/policy/default.yaml").unlink()
    ws.corpus("twin", rows(range(3)))
    ws.config("run", "model", corpus="twin")
    ws.api.build("child", parent="v1", drop="ids=r0")
    for name in ("v1", "twin", "model", "child"):
        assert set(policies(ws, name)) == ({"policies:failed:runs", "policies:failed:few"} if code else set())


def test_verify_reads_the_names_in_a_policy(ws):
    ws.source("books")
    ws.config("policy", "default", forbid_sources=["boks"])
    done = ws.cli("verify", "--records-only")
    assert (done.code, "Did you mean books?" in done.out) == (2, True)


def test_rules_that_a_policy_takes_in_by_its_defaults_are_in_their_place(ws):
    ws.write("conf/limits.yaml", "limits: {personal: 0}")
    ws.write("conf/policy/default.yaml", "defaults: [/limits@_here_, _self_]")
    ws.corpus("v1", rows(range(3)))
    assert ws.blocking("v1", only="policies") == {}


def test_verify_finds_a_policy_that_names_no_validator(ws):
    ws.config("policy", "default", validators=["longst"])
    assert "validators/longst.py does not exist" in ws.cli("verify", "--records-only").out


def test_a_list_beside_a_validator_is_the_trusted_revisions(ws):
    code = """from registry import Finding
def check(subject, evidence):
    yield Finding("fail" if subject.name in evidence.text("validators/barred.txt") else "pass", "barred or not")
"""
    ws.write("validators/barred.py", code)
    ws.write("validators/barred.txt", "v1")
    ws.config("policy", "default", validators=["barred"])
    ws.corpus("v1", rows(range(3)))
    main = ws.commit()
    ws.write("validators/barred.txt", "none")
    assert (ws.blocking("v1", only="barred"), ws.blocking("v1", only="barred", trust=main)) == ({}, {"barred": "fail"})


@pytest.mark.parametrize(
    ("kind", "name", "keys"),
    [("corpus", "v1", {"publish": {"policy": ["strict"]}}), ("source", "books", {"answers": {"category": "crawled"}})],
)
def test_a_branch_must_merge_a_parents_policy_and_a_sources_answers(ws, kind, name, keys):
    ws.config("policy", "strict", signatures=1)
    ws.corpus("v1", rows(range(3)))
    before = ws.commit()
    ws.config(kind, name, **keys)
    ws.commit()
    ws.git("checkout", "-q", "-b", "older", before)
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.ready("v2")
    assert f"lacks: conf/{kind}/{name}.yaml" in ws.cli("check", "v2", "--trust", "main").out


def test_a_branch_with_other_rules_is_told_that_its_sign_off_would_not_count(ws):
    ws.config("policy", "default", signatures=1)
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    assert "merge first" not in ws.cli("check", "v1", "--trust", "main").out
    ws.config("policy", "default", signatures=2)
    assert "merge first" in ws.cli("check", "v1", "--trust", "main").out


def test_an_attestation_that_failed_on_the_text_fails_its_shards(ws):
    ws.config(
        "policy", "default", attestations={"sound": {"command": ["sh", "-c", "! grep -q jsonl $REGISTRY_FILE_LIST"]}}
    )
    ws.corpus("v1", rows(range(3)))
    ws.config("corpus", "shards", files=ws.write("a.bin", b"\0\1" * 90).name, parent="v1")
    ws.api.stamp("shards")
    ws.config("corpus", "shards", claims=[{"tokenized_from": "v1"}])
    ws.api.attest("shards", "sound")
    assert ws.blocking("shards", only="attestations") == {"attestations:sound:v1": "review"}
    ws.api.attest("v1", "sound")
    assert ws.blocking("shards", only="attestations") == {"attestations:sound": "fail"}


def test_a_benchmark_that_lost_items_is_looser_and_its_prompt_is_sought(ws):
    questions = [{"q": sentence(at), "a": sentence(at + 50)} for at in range(4)]
    ws.jsonl("quiz.jsonl", questions)
    ws.config("benchmark", "quiz", files="quiz.jsonl", rows={"prompt": ["q"], "text": ["a"]})
    ws.corpus("v1", rows(range(3)))
    ws.api.scan("v1")
    ws.ready("v1")
    ws.api.release("v1")
    ws.jsonl("quiz.jsonl", questions[:2])
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.api.scan("v2")
    (found,) = ws.api.check("v2", only="policies").findings
    assert (found.status, found.details) == ("review", ("the benchmark quiz went from 8 texts to 4",))
    ws.jsonl("quiz.jsonl", [*questions[:3], {"q": sentence(8), "a": sentence(9)}])
    ws.api.scan("v2")
    (found,) = ws.api.check("v2", only="policies").findings
    assert found.status == "review" and "has other bytes" in found.details[0]


def test_a_failed_attestation_reaches_a_run_on_shards_that_are_only_declared(ws):
    ws.config(
        "policy", "default", attestations={"sound": {"command": ["sh", "-c", "! grep -q jsonl $REGISTRY_FILE_LIST"]}}
    )
    ws.corpus("v1", rows(range(3)))
    ws.api.attest("v1", "sound")
    ws.config("corpus", "shards", claims=[{"tokenized_from": "v1"}])
    ws.config("run", "model", corpus="shards")
    found = ws.api.check("model", only="attestations").findings
    assert "sound failed with exit code 1 for v1" in [one.message for one in found]


@pytest.mark.parametrize("own", ["[wiki]", "wiki"])
def test_a_policys_list_adds_to_its_fragments(ws, own):
    ws.source("wiki")
    ws.corpus("v1", rows(range(3)))
    ws.write("conf/template/legal.yaml", "forbid_sources: [books]\n")
    ws.write("conf/policy/default.yaml", f"defaults: [/template/legal@_here_]\nforbid_sources: {own}\n")
    assert "fail" in ws.blocking("v1", only="sources").values()
    ws.replace("conf/policy/default.yaml", "wiki", "wikki")
    with pytest.raises(RegistryError, match=r"conf/policy/default.yaml:2: .*wikki"):
        ws.api.check("v1")


def test_rules_in_a_submodule_that_is_not_checked_out_are_not_taken_for_none(ws):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    (ws.root / "conf/benchmark").mkdir(exist_ok=True)
    ws.git("update-index", "--add", "--cacheinfo", f"160000,{ws.commit()},conf/benchmark")
    assert ws.blocking("v1") == {"git:submodule": "unknown"}
    ws.write("conf/benchmark/README.md", "Checked out.")
    assert ws.blocking("v1") == {}
