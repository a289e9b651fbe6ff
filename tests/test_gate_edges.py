"""The gate, the digest and the records, one fact at a time. Hashes are wrong in both directions of their order."""

import json
import sys

import pytest
from attrs import evolve
from builder import rows

from registry import Finding, Refused, RegistryError, Workspace
from registry.ledger.approvals import approvals
from registry.ledger.record import Damaged, decode, encode
from registry.model.canonical import digest
from registry.model.configs import Limitation
from registry.model.records.events import Release, Signoff, Statement, Withdrawal
from registry.model.records.manifest import Manifest
from registry.model.records.structs import amended
from registry.model.release.gate import Approval, count_signatures, passes, reading_key, settle
from registry.model.release.status import status_of, withdrawal_ids
from registry.ops.verify.release import against_itself

LOW, MIDDLE, HIGH = "0" * 64, "8" * 64, "f" * 64
SUBJECT = "corpus=v1"
DOUBT = Finding("review", "Look.", "rows:one", check="rows")


def signoff(digest=MIDDLE, subject=SUBJECT, signature=None):
    return Signoff(Statement(subject, digest, "tester", "2026-01-01T00:00:00Z", (reading_key(DOUBT),)), signature)


def release(sha256=MIDDLE, findings=(Finding("pass", "Fine."),), signoffs=(), **parts):  # noqa: B008
    content = {"subject": SUBJECT, "manifest": {"sha256": sha256}} | parts
    return Release(SUBJECT, 1, "2026-01-01T00:00:00Z", digest(content), content, findings, signoffs)


@pytest.mark.parametrize("status", ["fail", "review", "unknown"])
@pytest.mark.parametrize("coverable", [True, False])
@pytest.mark.parametrize("covers", ["rows", "rows:one", "rows:other", "git"])
def test_a_limitation_covers_only_an_unknown_that_it_names(status, coverable, covers):
    finding = evolve(DOUBT, status=status, coverable=coverable)
    (settled,) = settle([finding], {"l": Limitation("Who knows.", (covers,))}, [], 0)
    covered = status == "unknown" and coverable and covers in ("rows", "rows:one")
    assert (passes([settled]), settled.covered_by) == (covered, "l" if covered else None)


@pytest.mark.parametrize(
    ("change", "fingerprint", "needed", "read"),
    [
        ({}, None, 0, True),
        ({}, "SHA256:a", 1, True),
        ({}, None, 1, False),
        ({"status": "fail"}, None, 0, False),
        ({"status": "unknown"}, None, 0, False),
        ({"message": "Look again."}, None, 0, False),
        ({"details": ("More.",)}, None, 0, False),
        ({"id": "rows:other"}, None, 0, False),
    ],
)
def test_a_sign_off_settles_only_the_review_that_was_shown(change, fingerprint, needed, read):
    (settled,) = settle([evolve(DOUBT, **change)], {}, [Approval(signoff(), "tester", fingerprint)], needed)
    assert (passes([settled]), bool(settled.read_by)) == (read, read)


def test_no_findings_and_too_few_keys_are_no_pass():
    signed = [Approval(signoff(), name, key) for name, key in zip("abcd", ["one", "one", "two", None], strict=True)]
    assert [count_signatures(SUBJECT, signed, needed).blocks for needed in (1, 2, 3)] == [False, False, True]
    assert not passes([])


@pytest.mark.parametrize("signers", [None, "# Nobody.\n"])
def test_a_sign_off_counts_only_for_its_own_subject_and_digest(signers):
    others = [signoff(LOW), signoff(HIGH), signoff(subject="corpus=a"), signoff(subject="run=v1")]
    found = approvals([*others, signoff(signature="forged"), signoff()], SUBJECT, MIDDLE, signers)
    assert [one.signoff for one in found] == [signoff()]


@pytest.mark.parametrize("other", [LOW, HIGH])
def test_a_release_stands_only_for_its_own_bytes_and_content(other):
    manifest, withdrawal = Manifest(MIDDLE), Withdrawal("Wrong.", "", ())
    assert status_of(manifest, [release()], []) == "released"
    assert status_of(manifest, [release(other), release(None), amended(release(), digest=other)], []) == "stamped"
    assert status_of(None, [release()], []) == "declared"
    assert status_of(manifest, [release(withdrawals=[other])], [withdrawal]) == "withdrawn"
    assert status_of(manifest, [release(withdrawals=withdrawal_ids([withdrawal]))], [withdrawal]) == "released"


@pytest.mark.parametrize(
    "forged",
    [
        amended(release(), digest=LOW),
        amended(release(), digest=HIGH),
        amended(release(), subject="corpus=a"),
        amended(release(), subject="run=v1"),
        release(findings=()),
        release(findings=(Finding("pass", "Signed.", check="signatures"),)),
        release(policy={"signatures": 1}, signoffs=(signoff(release(policy={"signatures": 1}).digest),)),
        *(
            release(findings=(Finding("pass", "Fine.", check=check), evolve(wrong, check=check)))
            for check in ("bytes", "tallies")
            for wrong in (
                Finding("fail", "No."),
                Finding("unknown", "?", covered_by="l"),
                evolve(DOUBT, read_by=("x",)),
            )
        ),
    ],
)
def test_a_release_record_is_put_through_the_gate_again(forged):
    assert passes(list(against_itself(release(), None)))
    assert [one.status for one in against_itself(forged, None)] == ["fail"]


def test_whoever_gives_signers_asks_for_a_signature():
    assert [one.status for one in against_itself(release(), "# Nobody.\n")] == ["fail"]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        *(({"seal": seal}, Damaged) for seal in (LOW, HIGH, None)),
        *(({"type": type}, Damaged) for type in ("attestation", "zebra")),
        *(({"format": format}, RegistryError) for format in (0, 2)),
        ({"subject": "corpus=other"}, Damaged),
        ({"reason": 7}, Damaged),
    ],
)
def test_a_record_is_read_only_as_what_it_was_written(change, error):
    withdrawal = Withdrawal("Wrong.", "", ())
    values = json.loads(encode(SUBJECT, withdrawal)[1])
    assert decode(json.dumps(values).encode(), "file", Withdrawal, SUBJECT) == withdrawal
    del values["seal"]
    with pytest.raises(error):
        decode(json.dumps(values | {"seal": digest(values | change)} | change).encode(), "file", Withdrawal, SUBJECT)


def test_the_digest_covers_all_that_flows_in_and_no_place(ws):
    def attest():
        ws.config("policy", "default", attestations={"ok": {"command": [sys.executable, "-SIc", "pass"], "code": "a"}})
        ws.write("a", "One.")

    ws.source("teacher", type="model")
    ws.source("other")
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.jsonl("quiz.jsonl", [{"text": "Which of the many moons that circle the planet Saturn is the largest of all?"}])
    ws.corpus("v0", rows(range(2)), disclosures={"old": "It is old."})
    ws.corpus("v1", rows(range(3)), parent="v0")
    ws.write("validators/own.py", "")
    edits = [
        lambda: ws.write("cards/v1.md", "Words."),
        lambda: ws.config("corpus", "v1", params={"seed": 1}),
        lambda: ws.config("source", "books", revision="abc"),
        lambda: ws.config("corpus", "v0", generated_by="teacher"),
        lambda: ws.config("corpus", "v0", disclosures={"old": "It is older."}),
        lambda: ws.config("corpus", "v0", disclosures={"old": {"state": "It is older.", "accept": "It is aged."}}),
        lambda: ws.config("corpus", "v0", disclosures={"no": {"never": "It is new."}}),
        lambda: ws.config("corpus", "v0", disclosures={"no": {"never": "It is newer."}}),
        lambda: ws.write("conf/registry.yaml", "licenses: {LicenseRef-House: {credit: true}}"),
        lambda: ws.config("policy", "default", signatures=1),
        lambda: ws.config("policy", "default", forbid_sources="other"),
        lambda: ws.config("policy", "default", validators="own"),
        lambda: ws.write("validators/own.py", "# Another text."),
        lambda: ws.config("policy", "default", benchmarks="quiz"),
        lambda: ws.config("benchmark", "quiz", near_duplicates=True),
        lambda: ws.api.scan("v1"),
        attest,
        lambda: ws.api.attest("v1", "ok"),
        lambda: (ws.jsonl("data/v0.jsonl", rows([7])), ws.api.stamp("v0", replace=True)),
        lambda: (ws.jsonl("data/v1.jsonl", rows([8])), ws.api.stamp("v1", replace=True)),
    ]
    digests = [ws.api.check("v1", only="rows").digest]
    for number, edit in enumerate(edits):
        edit()
        digests.append(ws.api.check("v1", only="rows").digest)
        assert len(set(digests)) == len(digests), number
    for path in ("conf/corpus/v0.yaml", "conf/policy/default.yaml"):
        ws.write(path, f"# Every line moves down.\n{ws.read(path)}")
    assert ws.api.check("v1", only="rows").digest == digests[-1]


@pytest.fixture
def ready(ws):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    return ws


@pytest.mark.parametrize(
    ("path", "text"), [("data/v1.jsonl", " "), *(("cards/v1.md", f"Edit {number}.") for number in range(6))]
)
def test_what_changes_while_it_is_being_checked_is_not_released(ready, path, text):
    write = f"open({str(ready.root / path)!r}, 'a').write({text!r})"
    ready.write(
        "validators/own.py", f"from registry import Finding\ncheck = lambda *_: [Finding('pass', str({write}))]"
    )
    ready.config("policy", "default", validators="own")
    ready.commit()
    with pytest.raises(RegistryError, match=r"changed while|not the stamped"):
        ready.api.release("v1")
    assert ready.api.resolve("v1").status == "stamped"


def test_each_correction_is_a_revision_and_a_withdrawal_ends_them_all(ready):
    for revision in range(1, 7):
        ready.write("cards/v1.md", f"{ready.read('cards/v1.md')}\nMore words.\n")
        ready.commit()
        assert ready.api.release("v1").revision == revision
    assert ready.cli("withdraw", "v1", "--reason", " ").code == 2
    assert len(json.loads(ready.read(ready.api.withdraw("v1", "Wrong.").record))["digests"]) == 6
    with pytest.raises(Refused, match="already"):
        ready.api.withdraw("v1", "Again.")


def test_signatures_are_checked_unless_they_are_left_out(ready):
    ready.config("policy", "default", signatures=1)
    ready.commit()
    chosen = [{}, {"only": "signatures"}, {"skip": "git"}, {"only": "git"}, {"skip": "signatures"}]
    assert [ready.api.check("v1", **one).ok for one in chosen] == [False, False, False, True, True]
    assert ready.cli("release", "v1").code == 1
    assert ready.cli("check", "v1", "--only", "git,byte").code == 2


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("bytes", ("run",)), ("signatures", ("corpus",)), ("own", ("corpora",)), ("own", ()), ("own", "run")],
)
def test_a_validator_cannot_replace_a_check_or_be_switched_off_by_a_slip(ready, name, kinds):
    code = f"from registry import Finding\nKINDS = {kinds!r}\ncheck = lambda *_: [Finding('pass', 'Fine.')]"
    ready.write(f"validators/{name}.py", code)
    ready.config("policy", "default", validators=name)
    assert ready.cli("check", "v1").code == 2


def test_a_download_fails_on_any_other_bytes_or_text(ready):
    record, reader = ready.root / ready.api.release("v1").record, Workspace(ready.root)
    for path in ("data/v1.jsonl", "cards/v1.md"):
        original = ready.read(path)
        for other in (f"{start}{original}" for start in " \n~#09az"):
            ready.write(path, other)
            assert not reader.verify(record=record).ok
        ready.write(path, original)
    assert reader.verify(record=record).ok


def test_signers_that_are_not_there_are_not_taken_for_none(ready):
    record = ready.root / ready.api.release("v1").record
    ready.write("signers", "# Nobody.\n")
    codes = [ready.cli("verify", "--record", record, "--signers", ready.root / one).code for one in ("signers", "nope")]
    assert codes == [1, 2]


def test_a_release_reads_the_bytes_and_keeps_the_signers_that_it_needs(ready):
    ready.config("policy", "default", signatures=1)
    key = ready.key("a")
    ready.commit()
    ready.api.signoff("v1", key=key)
    ready.tamper("data/v1.jsonl", "number 1", "number 7")
    assert ready.cli("release", "v1").code == 1
    ready.tamper("data/v1.jsonl", "number 7", "number 1")
    first = ready.api.release("v1")
    assert (ready.api.verify().ok, ready.api.release("v1").record) == (True, first.record)


def test_a_digest_is_versioned_and_leaves_defaults_out(ready):
    content = json.loads(ready.read(ready.api.release("v1").record))["content"]
    assert (content["version"], set(content["config"])) == (1, {"rows", "sources", "publish"})
