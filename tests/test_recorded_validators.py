"""A validator's result, recorded where the data is, serves checks that have only the records."""

import pytest
from builder import rows

from registry import Refused

CODE = """
from registry import Finding
from registry.model.configs import Corpus
from registry.model.entity import Ref

KINDS = ("corpus",)

def check(subject, evidence):
    texts = [row.get("text") for row in evidence.rows(subject)]
    assert isinstance(subject.config, Corpus)
    others = list(evidence.rows(evidence.subject(Ref("corpus", "pool"))))
    most = subject.config.params["most"] + len(evidence.text("allowance.txt") or "")
    status = "fail" if len(texts) > most else subject.config.params.get("status", "pass")
    found = Finding(status, f"{len(texts)} rows beside {len(others)}", "size", details=tuple(texts))
    yield found.at(subject.entity.at())
"""


@pytest.fixture
def judged(ws):
    ws.write("validators/small.py", CODE)
    ws.config("policy", "default", validators=["small"])
    ws.corpus("pool", rows([9]))
    ws.corpus("v1", rows(range(3)), params={"most": 3})
    return ws


def without_data(ws, subject="v1"):
    return ws.blocking(subject, only="small", records_only=True)


def restamp(ws, name):
    ws.jsonl(f"data/{name}.jsonl", rows([7]))
    ws.api.stamp(name, replace=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda ws: ws.write("validators/small.py", CODE + "\n"), "validators/small.py"),
        (lambda ws: ws.config("corpus", "v1", params={"most": 2}), "`params` of v1"),
        (lambda ws: ws.config("corpus", "pool", rows={"format": "csv"}), "`layout` of pool"),
        (lambda ws: ws.write("allowance.txt", "x"), "allowance.txt"),
        (lambda ws: restamp(ws, "v1"), "the stamp of v1"),
        (lambda ws: restamp(ws, "pool"), "the stamp of pool"),
        (lambda ws: (ws.root / "conf/corpus/pool.yaml").unlink(), "the stamp of pool"),
    ],
)
def test_a_result_holds_until_something_that_it_read_changes(judged, change, words):
    [finding] = judged.api.check("v1", only="small", records_only=True).findings
    assert finding.status == "unknown" and judged.cli(*finding.mend.split("registry ")[1].split()).code == 0
    judged.config("corpus", "v1", description="It did not read this.", limitations={"a": "Nor this."})
    assert without_data(judged) == {}
    change(judged)
    [finding] = judged.api.check("v1", only="small", records_only=True).findings
    assert (finding.status, words in finding.message) == ("unknown", True)


def test_a_failure_is_recorded_without_rows_and_a_repeat_writes_nothing(judged):
    judged.config("corpus", "v1", params={"most": 2})
    first = judged.api.attest("v1", "small")
    assert (first.ok, without_data(judged)) == (False, {"small:size": "fail"})
    assert "row number" not in judged.read(first.record) and judged.api.attest("v1", "small").record == first.record
    assert judged.api.verify().ok


def test_a_sign_off_without_the_data_settles_the_release(judged):
    judged.config("corpus", "v1", params={"most": 3, "status": "review"})
    judged.api.attest("v1", "small")
    judged.ready("v1")
    judged.api.signoff("v1", records_only=True)
    assert judged.api.release("v1").written


def test_a_release_serves_as_a_record_and_a_run_takes_its_corpuss(judged):
    judged.ready("v1")
    judged.api.release("v1")
    assert without_data(judged) == {}
    judged.config("run", "r", corpus="v1")
    judged.config("corpus", "v1", params={"most": 4})
    assert (without_data(judged), without_data(judged, "r")) == ({"small": "unknown"}, {"small:v1": "unknown"})
    judged.api.attest("v1", "small")
    assert without_data(judged, "r") == {}


def test_nothing_is_recorded_of_bytes_that_no_stamp_holds(judged):
    judged.tamper("data/v1.jsonl", "r1", "r7")
    with pytest.raises(Refused, match="not the stamped ones"):
        judged.api.attest("v1", "small")
    judged.tamper("data/v1.jsonl", "r7", "r1")
    (judged.root / "manifests/corpus/pool.json").unlink()
    with pytest.raises(Refused, match="pool, which is not stamped"):
        judged.api.attest("v1", "small")


@pytest.mark.parametrize("kinds", ['("corpus",)', '("corpus", "run")'])
def test_a_run_answers_for_a_recorded_failure_that_it_cannot_see_again(judged, kinds):
    code = CODE.replace('("corpus",)', kinds).replace(
        "    texts =", '    if subject.kind == "run":\n        return Finding("pass", "weights")\n    texts ='
    )
    judged.write("validators/small.py", code)
    judged.config("corpus", "v1", params={"most": 2})
    judged.api.attest("v1", "small")
    judged.config("run", "model", corpus="v1")
    judged.api.stamp("run=model")
    assert judged.blocking("run=model", only="small") == {"small:v1:size": "fail"}
    (judged.root / "data/v1.jsonl").unlink()
    assert judged.blocking("run=model", only="small")["small:v1:size"] == "fail"
    judged.config("corpus", "v1", params={"most": 3})
    assert "small:v1:size" not in judged.blocking("run=model", only="small")


def test_a_released_run_shows_a_later_failure_on_its_corpus(judged):
    judged.write("out/model.safetensors", "w" * 2000)
    judged.config("run", "model", corpus="v1", files="out", publish={"license": "CC-BY-4.0", "documents": ["model.md"]})
    judged.api.stamp("run=model")
    judged.ready("run=model")
    judged.api.release("run=model")
    judged.config("corpus", "v1", params={"most": 2})
    judged.api.attest("v1", "small")
    assert without_data(judged, "run=model") == {"small:v1:size": "fail"}


@pytest.mark.parametrize(("policy", "found"), [("default", {"attestations:clean:v1": "review"}), ("weights", {})])
def test_attesting_the_weights_does_not_stand_for_a_corpus_under_the_same_rule(ws, policy, found):
    ws.config("policy", policy, attestations={"clean": {"command": ["git", "--version"]}})
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "model", corpus="v1", publish={"policy": [] if found else [policy]})
    ws.api.stamp("run=model")
    ws.api.attest("run=model", "clean")
    assert ws.blocking("run=model", only="attestations") == found


def test_prepare_does_not_give_the_weights_to_a_command_that_corpora_are_under(ws):
    ws.config("policy", "strict", attestations={"clean": {"command": ["git", "--version"]}})
    ws.corpus("v1", rows(range(3)), publish={"policy": "strict"})
    ws.corpus("v2", rows([7]))
    ws.config("run", "model", corpus=["v1", "v2"], publish={"policy": "strict"})
    prepared = ws.api.prepare("run=model")
    assert [one.subject for one in prepared.attested] == ["corpus=v1"]
    assert [one.message for one in prepared.findings if one.check == "attestations" and one.blocks] == [
        "clean has not been run for v2"
    ]
