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


def test_one_document_serves_a_corpus_and_its_run(ws):
    publish = {"license": "CC-BY-4.0", "documents": ["README.md"]}
    ws.corpus("v1", rows(range(3)), publish=publish)
    ws.config("run", "r", corpus="v1", files=ws.write("weights", "1").name, publish=publish)
    ws.api.stamp("r")
    ws.ready("v1")
    assert ws.blocking("r")["figures:blocks"] == "fail"
    ws.ready("r")
    assert [ws.api.release(name).revision for name in ("v1", "r")] == [1, 1]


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
    ready.config("run", "r", files=ready.write("weights", "1").name)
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


def test_a_workspace_can_add_a_licence(ws):
    ws.source("books", license="LicenseRef-House")
    ws.write("conf/registry.yaml", "licenses:\n  LicenseRef-House: {statements: [House rules apply.]}")
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    assert ("House rules apply." in ws.read(CARD), ws.api.check("v1").ok) == (True, True)
    ws.write("conf/registry.yaml", "licenses:\n  LicenseRef-House: {non_commercial: true}")
    assert ws.blocking("v1", only="licenses") == {"licenses:books": "fail"}
    assert ws.api.check("v1", only="licenses", trust="HEAD").ok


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
    assert ready.cli("signoff", "v1", "--key", second, "--yes").code == 1
    ready.commit()
    ready.api.signoff("v1", key=second)
    assert ready.api.check("v1").ok
    assert ready.blocking("v1", trust="HEAD~") == {"signatures": "review"}
    record = ready.api.release("v1").record
    ready.write("conf/allowed_signers", signers)
    ready.commit()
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
    assert refused(ready, "v2") == {"lineage:withdrawn:v1": "review", "signatures": "review"}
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
        ("yield Finding('pass', 'so far'); return Finding('fail', 'no good')", 1, "no good"),
        ("return Finding('fail', 'no good')", 1, "no good"),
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
    assert ws.blocking("v1", records_only=True) == {"policies:unused:strict": "review"}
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


def test_no_record_holds_a_credential_a_query_or_a_local_path(ready):
    params = {"out": "/scratch/me/run", "api_key": "hunter2", "from": "https://example.org/a?sig=s3cret", "seed": 1}
    command = [sys.executable, "-c", "pass", "--password", "hunter2"]
    ready.config("corpus", "v1", params=params)
    ready.config("source", "books", params=params)
    ready.config("policy", "default", attestations={"runs": {"command": command}})
    ready.api.attest("v1", "runs")
    ready.commit()
    released = ready.api.release("v1")
    stored = "".join(path.read_text() for path in ready.root.glob("manifests/**/*.json"))
    assert [text for text in ("/scratch", "hunter2", "s3cret", sys.executable) if text in stored] == []
    assert ('"seed": 1' in stored, ready.api.verify().ok) == (True, True)
    ready.config("corpus", "v1", params=params | {"out": "/scratch/me/other"})
    assert ready.api.check("v1").digest != released.digest


@pytest.mark.parametrize("loosen", ["remove", "edit", "validator"])
def test_a_gate_is_not_loosened_in_the_work_tree_alone(ready, loosen):
    ready.write("validators/own.py", "from registry import Finding\ncheck = lambda *_: [Finding('fail', 'no')]")
    ready.config("policy", "default", validators=["own"])
    ready.commit()
    if loosen == "remove":
        (ready.root / "conf/policy/default.yaml").unlink()
    elif loosen == "edit":
        ready.config("policy", "default", validators=None)
    else:
        ready.replace("validators/own.py", "fail", "pass")
    assert (ready.blocking("v1"), ready.cli("release", "v1").code) == ({"git:committed": "fail"}, 1)


def test_a_revision_that_shows_no_policy_is_not_trusted(ready):
    ready.git("mv", "conf", "elsewhere")
    moved = ready.commit()
    ready.git("mv", "elsewhere", "conf")
    ready.write("shared/default.yaml", "signatures: 1")
    (ready.root / "conf/policy").symlink_to("../shared")
    linked = ready.commit()
    (ready.root / "conf/policy").unlink()
    ready.commit()
    for revision, words in [("", "names no revision"), (moved, "no policy to trust"), (linked, "is a link")]:
        done = ready.cli("check", "v1", "--trust", revision)
        assert (done.code, words in done.err) == (2, True)


@pytest.mark.parametrize("link", ["conf/policy", "conf/policy/default.yaml"])
def test_a_policy_behind_a_dangling_link_is_no_empty_policy(ready, link):
    (ready.root / link).parent.mkdir(exist_ok=True)
    (ready.root / link).symlink_to("not-checked-out")
    with pytest.raises(RegistryError, match="leads nowhere"):
        ready.api.check("v1")


def test_a_card_a_script_and_a_policy_may_be_links(ws):
    for link, target, text in [(CARD, "a.md", "# A\n"), ("s/b.py", "b.py", "1"), ("conf/policy/default.yaml", "p", "")]:
        (ws.root / link).parent.mkdir(parents=True, exist_ok=True)
        (ws.root / link).symlink_to(os.path.relpath(ws.write(target, text), (ws.root / link).parent))
    ws.commit()
    ws.write("b.py", "2")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="s/b.py")
    ws.ready("v1")
    assert (ws.blocking("v1"), ws.blocking("v1", trust="HEAD")) == ({}, {})
    append(ws, "More.")
    assert ws.blocking("v1") == {"git:committed": "fail"}


def test_an_attestation_is_of_the_trusted_script_and_a_run_cannot_outvote_its_corpus(ready):
    ready.write("test.py", "import os; raise SystemExit(os.environ['REGISTRY_SUBJECT'] == 'corpus=v1')")
    ready.config("policy", "default", attestations={"t": {"command": [sys.executable, "test.py"], "code": "test.py"}})
    ready.config("run", "r", corpus="v1")
    ready.api.stamp("r")
    trusted = ready.commit()
    assert [ready.api.attest(name, "t").ok for name in ("v1", "r")] == [False, True]
    assert ready.blocking("r", only="attestations") == {"attestations:t": "fail"}
    ready.write("test.py", "")
    ready.api.attest("v1", "t")
    ready.commit()
    assert (ready.blocking("v1"), ready.blocking("v1", trust=trusted)) == ({}, {"attestations:t": "fail"})


def test_a_finding_that_no_record_could_hold_is_a_crash(ready):
    ready.write(
        "validators/own.py", "from registry import Finding\ncheck = lambda *_: [Finding('pass', 'a', examined=3)]"
    )
    ready.config("policy", "default", validators=["own"])
    ready.commit()
    done = ready.cli("release", "v1")
    assert (done.code, "examined" in done.err, ready.api.resolve("v1").status) == (2, True, "stamped")


def test_no_record_holds_a_free_form_credential_or_path_and_an_edit_to_one_still_shows(ready):
    params = {"out": "/home/someone/out", "hf_token": "hunter2", "log": "https://example.org/a?sig=hunter2"}
    ready.config("corpus", "v1", params=params)
    ready.source("books", params=params)
    ready.config(
        "policy", "default", attestations={"t": {"command": [sys.executable, "-c", "0", "--password=hunter2"]}}
    )
    ready.api.attest("v1", "t")
    ready.commit()
    released = ready.api.release("v1")
    records = b"".join(content for path, content in ready.files().items() if "manifests" in path.parts).decode()
    assert [leak for leak in ("/home/someone", "hunter2", sys.executable) if leak in records] == []
    ready.replace("conf/corpus/v1.yaml", "sig=hunter2", "sig=other")
    assert ready.api.check("v1").digest != released.digest


@pytest.mark.parametrize("card", ["data/README.md", "data/v1.jsonl"])
def test_a_card_is_never_written_among_the_data(ws, card):
    ws.corpus("v1", rows(range(3)), files="data", publish={"documents": card})
    before = ws.files()
    assert (ws.cli("card", "v1").code, ws.files()) == (2, before)


def test_verify_says_what_was_not_signed_not_compared_or_withdrawn(ready):
    ready.key("a")
    assert not ready.api.verify("v1", signers=ready.root / "conf/allowed_signers").ok
    record = ready.root / ready.api.release("v1").record
    assert f"{CARD} is not here" in ready.cli("verify", "--record", record, "--data-root", ready.root / "data").out
    ready.api.withdraw("v1", "A slip.")
    assert "withdrawn: A slip." in ready.cli("verify").out


def test_a_run_that_expects_weights_and_lists_none_is_unknown(ready):
    ready.config("run", "r", corpus="v1", expect={"sha256": "a" * 64})
    ready.api.stamp("r")
    assert ready.blocking("r", only="bytes") == {"bytes:expect": "unknown"}


@pytest.mark.parametrize(
    ("splits", "found"),
    [("3", {}), ("[{name: [a], num_examples: 3}]", {}), ("{name: a, num_examples: 4}", {"figures:splits": "fail"})],
)
def test_front_matter_of_an_odd_shape(ready, splits, found):
    ready.replace(CARD, "pretty_name:", f"dataset_info: {{splits: {splits}}}\npretty_name:")
    assert ready.blocking("v1", only="figures") == found


def test_a_blank_name_signs_nothing_off(ready):
    assert ready.api.signoff("v1", name=" ").name == "tester"


def test_a_validator_for_corpora_judges_a_run_by_its_corpora(ready):
    body = (
        "from registry import Finding\nKINDS = ['corpus']\ncheck = lambda subject, _: [Finding('fail', subject.kind)]"
    )
    ready.write("validators/own.py", body)
    ready.config("policy", "default", validators=["own"])
    ready.config("run", "r", corpus="v1")
    assert [(one.id, one.status, one.message) for one in ready.api.check("r", only="own").findings] == [
        ("own:v1", "fail", "v1: corpus")
    ]


def test_a_second_key_of_one_person_is_no_second_signer(ready):
    ready.config("policy", "default", signatures=2)
    laptop, desktop, other = ready.key("laptop", "a"), ready.key("desktop", "a"), ready.key("b")
    ready.commit()
    ready.api.signoff("v1", key=laptop)
    with pytest.raises(Refused, match=r"a@example\.org has already signed"):
        ready.api.signoff("v1", key=desktop)
    assert refused(ready) == {"signatures": "review"}
    ready.api.signoff("v1", key=other)
    assert ready.api.release("v1").ok
