"""The gate: each fault alone stops a release, and a release stays verifiable."""

import json
import os
import pty
import shutil
import subprocess
import sys

import pytest
from builder import rows

from registry import Blocked, Refused, RegistryError, Workspace
from registry.model.canonical import digest

CARD = "cards/v1.md"
STATED = "The upstream terms still apply."
NEVER = "Every row was checked by hand."


@pytest.fixture
def ready(ws):
    ws.corpus("v1", rows(range(3)), disclosures={"terms": STATED})
    ws.ready("v1")
    assert ws.api.check("v1").ok
    return ws


def refused(ws, subject="v1"):
    ws.commit()
    before = ws.files()
    with pytest.raises(Blocked) as error:
        ws.api.release(subject)
    assert (ws.files(), ws.api.resolve(subject).status != "released") == (before, True)
    found = {one.id: one.status for one in error.value.report.findings if one.blocks}
    assert found == ws.blocking(subject)
    return found


def append(ws, text):
    ws.write(CARD, f"{ws.read(CARD)}\n{text}\n")


def reseal(ws, path, edit):
    """Edits a record as someone would who knows how the seal is made."""
    values = json.loads(ws.read(path))
    edit(values)
    del values["seal"]
    ws.write(path, json.dumps(values | {"seal": digest(values)}))


def test_a_newcomer_gets_from_a_file_to_a_release(ws):
    ws.jsonl("rows.jsonl", rows(range(3)))
    ws.write("README.md", b"\xef\xbb\xbf# Mine\r\n\r\nMy own words.")
    for command in (["init"], ["add", "v1", "rows.jsonl", "--license", "cc-by-4.0"], ["card", "v1"]):
        assert ws.cli(*command).code == 0
    assert ws.read("README.md").startswith("\ufeff# Mine\r\n\r\nMy own words.")
    assert ws.blocking("v1") == {"git:committed": "fail"}
    ws.commit()
    assert ws.cli("release", "v1").code == 0
    ws.commit()
    before = ws.files()
    for command in (["stamp", "v1"], ["card", "v1"], ["release", "v1"], ["check", "v1"], ["verify"], ["init"]):
        assert ws.cli(*command).code == 0
    assert (ws.api.resolve("v1").status, ws.files()) == ("released", before)


def test_one_document_serves_several_subjects(ws):
    publish = {"license": "CC-BY-4.0", "documents": ["README.md"]}
    ws.corpus("v1", rows(range(3)), publish=publish)
    ws.corpus("v2", rows(range(4)), parent="v1", publish=publish)
    ws.config("run", "r", corpus="v2", publish=publish)
    ws.api.stamp("r")
    ws.ready("v1")
    assert ws.blocking("v2") == {"figures:blocks": "fail"}
    ws.ready("v2")
    ws.ready("r")
    assert [ws.api.release(name).revision for name in ("v1", "v2", "r")] == [1, 1, 1]


def test_a_removed_credit(ready):
    ready.replace(CARD, "- This release uses Books by The books project.\n", "")
    assert refused(ready)["disclosures:credit-books"] == "fail"


def test_a_disclosure_hidden_in_a_comment(ready):
    text = ready.read(CARD)
    ready.write(CARD, text[: text.index("<!-- registry:begin statements")] + f"<!-- {STATED} -->\n")
    assert refused(ready) == {"disclosures:terms": "fail"}
    append(ready, "Upstream's terms go on applying.")
    ready.config("corpus", "v1", disclosures={"terms": {"state": STATED, "accept": "Upstream's terms go on applying."}})
    ready.commit()
    assert ready.api.release("v1").written


def test_a_derived_disclosure_accepts_the_authors_wording(ready):
    ready.write(CARD, f"Thanks to the books project, under CC BY. {STATED}")
    wording = {"accept": "Thanks to the books project, under CC BY."}
    ids = ("credit-books", "license-books", "changes-books")
    ready.config("corpus", "v1", disclosures={"terms": STATED} | dict.fromkeys((*ids, "credit-book"), wording))
    assert refused(ready) == {"disclosures:credit-book": "fail"}


def test_a_non_commercial_source_fails_a_corpus_and_is_review_for_a_run(ready):
    ready.source("books", license="cc-by-nc-4.0")
    ready.ready("v1")
    assert refused(ready) == {"licenses:books": "fail"}
    ready.config("run", "r", corpus="v1", publish={"license": "apache-2.0", "documents": "cards/r.md"})
    ready.api.stamp("r")
    ready.ready("r")
    assert refused(ready, "r") == {"licenses:books": "review"}
    ready.config("source", "books", permission={"license": "CC-BY-4.0", "statement": "Its owner lets us use CC BY."})
    ready.ready("v1")
    assert "Its owner lets us use CC BY." in ready.read(CARD)
    assert ready.api.release("v1").written


def test_a_teachers_terms_can_stop_a_release(ready):
    ready.source("teacher", license="llama2", type="model")
    ready.config("source", "books", generated_by="teacher")
    ready.ready("v1")
    assert refused(ready) == {"licenses:generator:teacher": "fail"}


def test_an_unknown_blocks_until_the_card_admits_it(ready):
    ready.source("books", license="other")
    ready.ready("v1")
    assert refused(ready) == {"licenses:books": "unknown"}
    ready.config(
        "corpus", "v1", limitations={"l": {"statement": "One licence is unclear.", "covers": "licenses:other"}}
    )
    assert refused(ready)["licenses:books"] == "unknown"
    ready.config(
        "corpus", "v1", limitations={"l": {"statement": "One licence is unclear.", "covers": "licenses:books"}}
    )
    assert refused(ready) == {"disclosures:l": "fail"}
    ready.ready("v1")
    assert ready.api.release("v1").written
    ready.corpus("v2", rows(range(4)), parent="v1")
    ready.ready("v2")
    assert refused(ready, "v2") == {"licenses:books": "unknown"}


def test_a_workspace_can_add_a_licence(ready):
    ready.source("books", license="LicenseRef-House")
    ready.write("conf/registry.yaml", "licenses:\n  LicenseRef-House: {statements: [House rules apply.]}")
    ready.ready("v1")
    assert ("House rules apply." in ready.read(CARD), ready.api.check("v1").ok) == (True, True)
    ready.write("conf/registry.yaml", "licenses:\n  LicenseRef-House: {non_commercial: true}")
    assert ready.blocking("v1", only="licenses") == {"licenses:books": "fail"}
    assert ready.api.check("v1", only="licenses", trust="HEAD").ok


def test_nothing_covers_a_fail_absent_files_or_no_card(ready):
    everything = ["bytes", "disclosures", "figures", "rows", "sources"]
    ready.config("corpus", "v1", limitations={"all": {"statement": "Who knows.", "covers": everything}})
    ready.ready("v1")
    (ready.root / "data/v1.jsonl").rename(ready.root / "aside")
    assert refused(ready) == {"bytes:file:data/v1.jsonl": "fail"}
    assert ready.api.check("v1", records_only=True).ok
    (ready.root / "aside").rename(ready.root / "data/v1.jsonl")
    (ready.root / CARD).unlink()
    assert refused(ready)[f"disclosures:document:{CARD}"] == "fail"
    ready.config("corpus", "v1", publish={"license": "CC-BY-4.0"})
    assert refused(ready)["disclosures:card"] == "fail"


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("| rows | 3 |", "| rows | 4 |", "figures:block:identity corpus=v1"),
        ("license: cc-by-4.0", "license: mit", "figures:license"),
        ("n<1K", "1K<n<10K", "figures:size"),
        (
            "# v1\n",
            "# v1\n<!-- registry:begin identity corpus=v9 -->\n9 rows\n<!-- registry:end identity corpus=v9 -->\n",
            "figures:block:identity corpus=v9",
        ),
    ],
)
def test_a_card_that_disagrees_with_the_record(ready, old, new, finding):
    ready.replace(CARD, old, new)
    assert refused(ready) == {finding: "fail"}


def test_unbalanced_markers_are_refused_and_nothing_is_lost(ready):
    ready.replace(CARD, "<!-- registry:end identity corpus=v1 -->", "")
    before, result = ready.files(), ready.cli("card", "v1")
    assert (result.code, f"{CARD}:" in result.err, ready.files()) == (2, True, before)


def test_a_card_is_never_written_outside_the_workspace(ws, tmp_path):
    ws.corpus("v1", rows(range(3)))
    (ws.root / "cards").symlink_to(tmp_path)
    assert (ws.cli("card", "v1").code, (tmp_path / "v1.md").exists()) == (2, False)


def test_a_never_rule_needs_a_reader_and_any_edit_voids_the_sign_off(ready):
    ready.config("corpus", "v1", disclosures={"terms": STATED, "hand": {"never": NEVER}})
    assert refused(ready) == {"disclosures:hand": "review"}
    assert ready.cli("signoff", "v1").code == 2
    assert ready.cli("signoff", "v1", "--yes").code == 0
    assert "read by tester" in ready.cli("check", "v1").out
    append(ready, "One more line.")
    assert refused(ready) == {"disclosures:hand": "review"}
    briefs = []
    with pytest.raises(Refused):
        ready.api.signoff("v1", confirm=briefs.append)
    assert [line for line in briefs[0].documents[CARD].splitlines() if line[0] in "+-"] == ["+", "+One more line."]
    append(ready, NEVER)
    assert refused(ready) == {"disclosures:hand": "fail"}
    assert ready.cli("signoff", "v1", "--yes").code == 1


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1)])
def test_at_a_terminal_signoff_shows_the_card_and_asks(ready, answer, code):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "registry", "signoff", "v1"]
    done = subprocess.run(command, cwd=ready.root, stdin=theirs, capture_output=True, text=True, timeout=60)
    assert (done.returncode, STATED in done.stderr) == (code, True)
    assert len(list(ready.root.glob("manifests/events/**/signoff-*"))) == 1 - code


def test_distinct_keys_are_counted(ready):
    ready.config("policy", "default", signatures=2)
    first = ready.key("a", "alias")
    ready.key("a")
    assert ready.cli("signoff", "v1", "--yes").code == 2
    for name in ("one", "two"):
        ready.api.signoff("v1", key=first, name=name)
    assert refused(ready) == {"signatures": "review"}
    signers = ready.read("conf/allowed_signers")
    second = ready.key("b")
    ready.api.signoff("v1", key=second)
    assert ready.api.check("v1").ok
    assert ready.blocking("v1", trust="HEAD") == {"signatures": "review"}
    record = ready.api.release("v1").record
    ready.write("conf/allowed_signers", signers)
    with pytest.raises(Refused, match="ssh-ed25519"):
        ready.api.signoff("v1", key=second)
    ready.config("policy", "default", signatures=5, forbid_sources=["books"])
    assert ready.api.verify().ok
    assert not ready.api.verify(signers=ready.root / "conf/allowed_signers").ok

    def reword(values):
        values["content"]["documents"][CARD] += "More."
        values["digest"] = digest(values["content"])
        for signoff in values["signoffs"]:
            signoff["statement"]["digest"] = values["digest"]

    reseal(ready, record, reword)
    assert not ready.api.verify(record=ready.root / record).ok


def test_a_withdrawal_voids_sign_offs_and_reaches_descendants(ready):
    ready.config("policy", "default", signatures=1)
    key = ready.key("a")
    ready.corpus("v2", rows(range(4)), parent="v1")
    ready.ready("v2")
    assert ready.cli("withdraw", "v1", "--reason", "Early.").code == 1
    for name in ("v1", "v2"):
        ready.api.signoff(name, key=key)
    ready.api.release("v1")
    ready.api.withdraw("v1", "A licence changed.")
    assert (ready.api.resolve("v1").status, ready.api.resolve("v1").withdrawn) == ("withdrawn", ("A licence changed.",))
    assert refused(ready) == {"signatures": "review"}
    assert refused(ready, "v2") == {"lineage:withdrawn:v1": "review"}
    ready.api.signoff("v1", key=key)
    assert (ready.api.release("v1").revision, ready.api.resolve("v1").status) == (2, "released")
    next(ready.root.glob("manifests/events/**/withdrawal-*")).unlink()
    assert not ready.api.verify().ok


def test_corrected_documents_make_a_new_revision_and_the_old_one_stays(ready):
    first = ready.api.release("v1")
    append(ready, "## Contact\n\nWrite to the maintainers.")
    ready.commit()
    assert "not the released text" in ready.cli("verify").out
    assert ready.api.release("v1").revision == 2
    assert ((ready.root / first.record).exists(), ready.api.verify().ok) == (True, True)


def test_an_attestation_goes_stale(ready):
    script = "import os, sys\nsys.exit('r9' in open(open(os.environ['REGISTRY_FILE_LIST']).read().strip()).read())\n"
    ready.write("verify.py", script)
    version = ".".join(map(str, sys.version_info[:3]))
    procedure = {"command": [sys.executable, "verify.py"], "code": "verify.py", "tools": {sys.executable: version}}
    ready.config("policy", "default", attestations={"clean": procedure})
    stale = {"attestations:clean": "fail"}
    assert refused(ready) == stale
    assert ready.api.attest("v1", "clean").record == ready.api.attest("v1", "clean").record
    assert ready.api.check("v1").ok
    ready.write("verify.py", script + "\n")
    assert refused(ready) == stale
    ready.write("verify.py", script)
    ready.config("policy", "default", attestations={"clean": procedure | {"tools": {sys.executable: version + "1"}}})
    assert (refused(ready), ready.cli("attest", "v1", "clean").code) == (stale, 1)
    ready.config("policy", "default", attestations={"clean": procedure})
    ready.jsonl("data/v1.jsonl", rows([9]))
    ready.api.stamp("v1", replace=True)
    ready.ready("v1")
    assert (refused(ready), ready.cli("attest", "v1", "clean").code, refused(ready)) == (stale, 1, stale)


def test_a_command_that_changes_the_data_attests_nothing(ready):
    command = [sys.executable, "-c", "open('data/v1.jsonl', 'a').write(chr(10))"]
    ready.config("policy", "default", attestations={"fix": {"command": command}})
    assert (ready.cli("attest", "v1", "fix").code, list(ready.root.glob("manifests/events/**/*.json"))) == (1, [])


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ("yield Finding('pass', f'{len(list(evidence.rows(subject)))} seen')", 0, "3 seen"),
        ("yield Finding('fail', 'no good')", 1, "no good"),
        ("yield Finding('review', 'look', read_by=('me',))", 1, "look"),
        ("yield Finding('unknown', 'eh', covered_by='me')", 1, "eh"),
        ("return []", 1, "reported nothing"),
        ("yield Finding('ok', 'fine')", 2, "validators/own.py"),
        ("raise SystemExit(0)", 2, "validators/own.py:3"),
        ("1 / 0", 2, "validators/own.py:3"),
        ("def", 2, "validators/own.py:3"),
    ],
)
def test_validators(ready, body, code, words):
    ready.write("validators/own.py", f"from registry import Finding\ndef check(subject, evidence):\n    {body}\n")
    ready.write("validators/unnamed.py", "raise RuntimeError")
    ready.config("policy", "default", validators=["own"])
    result = ready.cli("check", "v1")
    assert (result.code, words in result.out + result.err) == (code, True)
    assert ready.cli("release", "v1").code == code


def test_only_commands_that_gate_load_a_validator(ready):
    ready.write("validators/own.py", "raise RuntimeError")
    ready.config("policy", "default", validators=["own"])
    for command in (["resolve", "v1"], ["list"], ["stamp", "v1"], ["card", "v1"], ["verify"], ["diff", "v1", "v1"]):
        assert ready.cli(*command).code == 0


@pytest.mark.parametrize("key", ["forbid_sources", "benchmarks", "validators"])
def test_every_name_in_a_policy_must_resolve(ready, key):
    ready.config("policy", "default", **{key: ["nope"]})
    with pytest.raises(RegistryError, match=r"conf/policy/default.yaml:2"):
        ready.api.check("v1")


def test_a_pull_request_cannot_loosen_its_own_gate(ws):
    ws.source("bad", match=["org/bad"])
    ws.write("validators/own.py", "from registry import Finding\ncheck = lambda *_: [Finding('fail', 'no')]")
    ws.config("policy", "strict", forbid_sources=["bad"], validators=["own"])
    publish = {"license": "CC-BY-4.0", "documents": [CARD]}
    ws.corpus("v1", rows(range(3), "org/bad"), publish=publish | {"policy": "strict"})
    ws.commit()
    ws.git("switch", "-qc", "request")
    ws.config("source", "bad", match=None)
    ws.config("source", "books", match=["org/bad"])
    ws.config("corpus", "v1", publish=publish)
    ws.replace("validators/own.py", "fail", "pass")
    ws.ready("v1")
    assert ws.blocking("v1", records_only=True) == {}
    assert ws.blocking("v1", records_only=True, trust="main") == {"sources:forbidden-rows:bad": "fail", "own": "fail"}


def test_choosing_no_check_is_no_pass(ready):
    assert [ready.cli("check", "v1", "--only", name).code for name in ("attestations", "byte", "bytes,git")] == [
        2,
        2,
        0,
    ]


def test_a_manifest_with_a_forged_census_does_not_release(ws):
    ws.corpus("v1", rows(range(2)) + rows([5], "bad"))
    reseal(ws, "manifests/corpus/v1.json", lambda values: values["census"].update(sources={"books": 3}))
    ws.ready("v1")
    assert refused(ws) == {"bytes:manifest": "fail", "sources:undeclared": "fail"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace('"revision": 1', '"revision": 2'),
        lambda text: text.replace("upstream terms", "upstream rules"),
        lambda text: text.replace('  "revision": 1,', '  "revision": 2,\n  "revision": 1,'),
        lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n",
        lambda text: text[:-20],
    ],
)
def test_an_edited_or_badly_merged_release_fails_verify(ready, edit):
    record = ready.api.release("v1").record
    ready.write(record, edit(ready.read(record)))
    for options in ([], ["v1"], ["--records-only"], ["--record", ready.root / record]):
        assert ready.cli("verify", *options).code == 1


def test_a_release_cannot_be_copied_to_another_name(ready):
    ready.corpus("v2", rows(range(3)))
    record = ready.api.release("v1").record
    ready.write(record.replace("/v1/", "/v2/"), ready.read(record))
    assert (ready.cli("verify", "v2").code, ready.cli("resolve", "v2").code) == (1, 2)


def test_a_download_is_verified_with_the_record_alone(ready, tmp_path):
    record, download = ready.root / ready.api.release("v1").record, tmp_path / "download"
    download.mkdir()
    reader = Workspace(download)
    assert not reader.verify(record=record).ok
    shutil.copy(ready.root / "data/v1.jsonl", download)
    assert reader.verify(record=record).ok
    shutil.copytree(ready.root / "cards", download / "cards")
    assert reader.verify(record=record).ok
    (download / CARD).write_text("Other words.")
    assert [one.check for one in reader.verify(record=record).findings if one.blocks] == ["documents"]
    (download / "v1.jsonl").write_text("{}")
    assert [one.check for one in reader.verify(record=record).findings if one.blocks] == ["bytes", "documents"]


def test_a_checkout_that_converts_line_ends_still_verifies(ws, tmp_path):
    ws.write(".gitattributes", "data/** -text\n")
    ws.write("build.py", "one\ntwo\n")
    ws.config("policy", "default", signatures=1)
    key = ws.key("a")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py", description="One\nand two.")
    ws.ready("v1")
    ws.api.signoff("v1", key=key)
    ws.api.release("v1")
    ws.commit()
    ws.git("clone", "-q", "--config", "core.autocrlf=true", ".", str(tmp_path / "windows"))
    clone = Workspace(tmp_path / "windows")
    assert b"\r\n" in (tmp_path / "windows/manifests/corpus/v1.json").read_bytes()
    assert clone.verify().ok
    assert not any(step("v1").written for step in (clone.stamp, clone.card, clone.release))
