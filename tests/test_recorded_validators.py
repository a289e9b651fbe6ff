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
