"""Stamps and `verify`: files, pins and git."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest
from builder import Builder, rows

from registry import Refused, RegistryError, Workspace


def sha256(ws, path):
    return hashlib.sha256((ws.root / path).read_bytes()).hexdigest()


def failures(report):
    return [finding.message for finding in report.findings if finding.blocks]


def test_mbpp_stamps_to_its_published_checksums(ws, shared):
    head = ws.commit()
    for name, file, start in (("v1", "v1_2021.jsonl", "0b7004a7"), ("v2", "v2_2022.jsonl", "ccf64cea")):
        shutil.copyfile(shared / "data/mbpp" / file, ws.root / file)
        found = ws.cli("add", name, file, "--json").json
        assert (found["sha256"][:8], found["rows"], found["git"]["commit"]) == (start, 974, head)
    assert "id: task_id" in ws.read("conf/corpus/v1.yaml")


def test_several_files_have_the_identity_that_sha256sum_gives(ws):
    for name in ("b", "a", "B", ".hidden"):
        ws.jsonl(f"data/{name}.jsonl", rows([name]))
    ws.config("corpus", "v1", files="data")
    shell = "sha256sum data/B.jsonl data/a.jsonl data/b.jsonl | cut -c1-64 | sha256sum"
    assert ws.api.stamp("v1").sha256 == subprocess.check_output(shell, shell=True, cwd=ws.root, text=True)[:64]


def test_stamping_again_changes_no_file_even_after_a_commit_or_a_move(ws, tmp_path):
    ws.write("build.py", "pass\n")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py")
    ws.commit()
    (tmp_path / "elsewhere").mkdir()
    shutil.move(ws.root / "data", tmp_path / "elsewhere")
    before = ws.files()
    assert not Workspace(ws.root, data_root=tmp_path / "elsewhere").stamp("v1").written
    assert ws.files() == before
    assert str(tmp_path) not in ws.read("manifests/corpus/v1.json")


def test_the_data_root_comes_from_the_option_then_the_environment_then_the_config(ws, monkeypatch):
    for number, folder in enumerate(("config", "environment", "option"), 1):
        ws.jsonl(f"{folder}/a.jsonl", rows(range(number)))
    ws.write("conf/registry.yaml", "data_root: config")
    ws.config("corpus", "v1", files="a.jsonl")
    assert ws.api.stamp("v1").rows == 1
    monkeypatch.setenv("REGISTRY_DATA_ROOT", str(ws.root / "environment"))
    assert ws.api.stamp("v1", replace=True).rows == 2
    assert ws.cli("stamp", "v1", "--replace", "--data-root", ws.root / "option", "--json").json["rows"] == 3


@pytest.mark.parametrize("new", ["row number 7", 'row number"1'])
def test_one_changed_byte_fails_though_size_and_mtime_are_kept(ws, new):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    ws.tamper("data/v1.jsonl", "row number 1", new)
    for verb in (["verify"], ["verify", "v1"], ["check", "v1"], ["release", "v1"]):
        result = ws.cli(*verb)
        assert (result.code, "data/v1.jsonl has sha256" in result.out) == (1, True)
    assert ws.cli("verify", "--records-only").code == 0


def test_added_missing_and_converted_files_are_named(ws):
    ws.jsonl("data/a.jsonl", rows([1]))
    ws.jsonl("data/b.jsonl", rows([2]))
    ws.config("corpus", "v1", files="data/*.jsonl")
    ws.api.stamp("v1")
    ws.replace("data/a.jsonl", "\n", "\r\n")
    (ws.root / "data/b.jsonl").rename(ws.root / "data/c.jsonl")
    assert failures(ws.api.verify("v1")) == [
        "data/a.jsonl differs from its stamp only in its line endings",
        "data/b.jsonl is missing",
        "data/c.jsonl was added",
    ]
    shutil.rmtree(ws.root / "data")
    assert ws.cli("verify").code == 1


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"expect": {"rows": 4}}, 1),
        ({"expect": {"sha256": "a" * 64}}, 1),
        ({"expect": {"tokens": 4}}, 1),
        ({"expect": {"splits": {"val": {"rows": 3}}}}, 1),
        ({"files": [{"path": "data/v1.jsonl", "sha256": "a" * 64}]}, 1),
        ({"files": [{"path": "data", "sha256": "a" * 64}]}, 1),
        ({"artifacts": {"log": {"path": "data/v1.jsonl", "sha256": "a" * 64}}}, 1),
        ({"files": "data/*.csv"}, 2),
        ({"files": None}, 2),
        ({"code": "nope.py"}, 2),
        ({"artifacts": {"log": "nope.log"}}, 2),
        ({"rows": {"text": "texte"}}, 2),
    ],
)
def test_a_stamp_that_is_refused_writes_nothing(ws, keys, code):
    ws.corpus("v1", rows(range(3)), stamp=False, **keys)
    before = ws.files()
    assert ws.cli("stamp", "v1").code == code
    assert ws.files() == before


def test_a_true_pin_is_accepted(ws):
    ws.corpus("v1", rows(range(3)), stamp=False)
    hashed = sha256(ws, "data/v1.jsonl")
    ws.config("corpus", "v1", files={"train": [{"path": "./data/v1.jsonl", "sha256": hashed}]})
    ws.config("corpus", "v1", expect={"sha256": hashed, "splits": {"train": {"rows": 3}}})
    assert ws.api.stamp("v1").sha256 == hashed


@pytest.mark.parametrize("what", ["bytes", "code", "layout", "parent"])
def test_a_difference_needs_replace(ws, what):
    ws.write("build.py", "pass\n")
    ws.corpus("v0", rows(range(2)))
    ws.corpus("v1", rows(range(3)), code="build.py")
    edits = {
        "bytes": lambda: ws.jsonl("data/v1.jsonl", rows(range(4))),
        "code": lambda: ws.write("build.py", "print()\n"),
        "layout": lambda: ws.config("corpus", "v1", rows={"id": "text"}),
        "parent": lambda: ws.config("corpus", "v1", parent="v0"),
    }
    edits[what]()
    before, result = ws.files(), ws.cli("stamp", "v1")
    assert (result.code, "--replace" in result.err, ws.files()) == (1, True, before)
    assert ws.api.stamp("v1", replace=True).written
    assert not ws.api.stamp("v1").written


def test_new_bytes_are_refused_under_a_release_or_a_run(ws):
    for name, keys in (("v0", {}), ("v1", {"parent": "v0"}), ("w0", {}), ("w1", {"parent": "w0"})):
        ws.corpus(name, rows(range(3)), **keys)
    ws.config("run", "r", corpus="w1")
    ws.api.stamp("r")
    ws.ready("v1")
    ws.api.release("v1")
    ws.api.withdraw("v1", "A mistake.")
    for name in ("v0", "v1", "w0", "w1"):
        ws.jsonl(f"data/{name}.jsonl", rows(range(4)))
        with pytest.raises(Refused, match="new version"):
            ws.api.stamp(name, replace=True)
        manifest = ws.root / f"manifests/corpus/{name}.json"
        kept = manifest.read_bytes()
        manifest.unlink()
        with pytest.raises(Refused, match="new version"):
            ws.api.stamp(name)
        manifest.write_bytes(kept)
        ws.jsonl(f"data/{name}.jsonl", rows(range(3)))


def test_stamping_a_run_guards_its_launch(ws):
    ws.corpus("v1", rows(range(3)), stamp=False)
    ws.config("run", "r", corpus="v1", files="weights")
    assert ws.cli("stamp", "run=r").code == 1
    ws.api.stamp("v1")
    assert ws.api.stamp("run=r").sha256 is None
    ws.write("weights/model.json", "{not rows")
    assert ws.api.stamp("run=r").sha256 == sha256(ws, "weights/model.json")
    ws.tamper("data/v1.jsonl", "r1", "r7")
    result = ws.cli("stamp", "run=r")
    assert (result.code, "data/v1.jsonl" in result.err) == (1, True)
    assert not ws.api.verify("run=r").ok
    (ws.root / "data/v1.jsonl").unlink()
    assert (ws.cli("stamp", "run=r").code, ws.api.verify("run=r").ok) == (1, True)


def test_a_long_file_list_is_stored_apart(ws):
    for number in range(120):
        ws.jsonl(f"data/{number}.jsonl", rows([number]))
    ws.config("corpus", "v1", files="data")
    assert len(ws.api.stamp("v1").files) == 120
    assert "files" not in json.loads(ws.read("manifests/corpus/v1.json"))
    assert ws.api.verify().ok
    assert ws.api.which(ws.root / "data/7.jsonl").matches[0].path == "data/7.jsonl"
    shutil.rmtree(ws.root / "manifests/files")
    assert (ws.api.resolve("v1").rows, ws.api.verify().ok) == (120, False)


def test_a_file_list_cannot_be_swapped_for_another_that_is_whole(ws):
    for number in range(120):
        ws.jsonl(f"data/{number}.jsonl", rows([number]))
    ws.config("corpus", "v1", files="data")
    ws.api.stamp("v1")
    (first,) = (ws.root / "manifests/files").iterdir()
    (ws.root / "data/7.jsonl").rename(ws.root / "data/7a.jsonl")
    ws.config("corpus", "v2", files="data")
    ws.api.stamp("v2")
    (second,) = set((ws.root / "manifests/files").iterdir()) - {first}
    first.write_bytes(second.read_bytes())
    (finding,) = [one for one in ws.api.verify("v1").findings if one.blocks]
    assert (finding.status, "missing or replaced" in finding.message) == ("fail", True)


def test_a_damaged_manifest_fails_and_replace_mends_it(ws):
    ws.corpus("v1", rows(range(3)))
    ws.replace("manifests/corpus/v1.json", '"rows": 3', '"rows": 4')
    assert [ws.cli(*verb).code for verb in (["verify"], ["resolve", "v1"], ["stamp", "v1"])] == [1, 2, 2]
    assert ws.api.stamp("v1", replace=True).rows == 3
    assert ws.api.verify().ok


def test_code_is_pinned_to_its_commit_and_checked_there(ws):
    ws.write("build.py", "pass\n")
    written = ws.commit()
    head = ws.commit()
    found = ws.corpus("v1", rows(range(3)), code="build.py")
    assert (found.git.commit, found.git.dirty) == (head, False)
    assert (found.code[0].commit, found.code[0].blob) == (written, ws.git("rev-parse", "HEAD:build.py"))
    ws.commit()
    ws.write("build.py", "changed\n")
    assert ws.blocking("v1", only="git") == {}


@pytest.mark.parametrize("tracked", [True, False])
def test_dirty_code_fails_until_it_is_committed_and_stamped(ws, tracked):
    if tracked:
        ws.write("build.py", "pass\n")
    ws.commit()
    if tracked:
        ws.git("update-index", "--assume-unchanged", "build.py")
    ws.write("build.py", "edit\n")
    assert ws.corpus("v1", rows(range(3)), code="build.py").git.dirty
    if tracked:
        ws.git("update-index", "--no-assume-unchanged", "build.py")
    ws.commit()
    assert ws.blocking("v1", only="git") == {"git:code:build.py": "fail"}
    assert not ws.api.stamp("v1").git.dirty
    assert ws.blocking("v1", only="git") == {}


def test_a_script_is_recorded_after_the_fact(ws):
    ws.write("build.py", "old\n")
    old, hashed = ws.commit(), sha256(ws, "build.py")
    ws.write("build.py", "new\n")
    ws.commit()
    code = [
        {"path": "build.py", "sha256": hashed},
        {"path": "build.py", "commit": old[:10]},
        {"path": "tool.py", "repo": "https://example.org/tools", "commit": "4f9f968"},
    ]
    found = ws.corpus("v1", rows(range(3)), code=code)
    assert [(pin.commit, pin.basis) for pin in found.code] == [
        (old, "measured"),
        (old, "measured"),
        ("4f9f968", "declared"),
    ]
    ws.commit()
    assert ws.blocking("v1", only="git") == {"git:code:tool.py": "unknown"}
    with pytest.raises(Refused):
        ws.corpus("v2", rows(range(3)), code=[{"path": "build.py", "commit": old, "sha256": "a" * 64}])


def test_a_shallow_clone_is_unknown(ws, tmp_path):
    ws.write("build.py", "pass\n")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py")
    ws.corpus("v2", rows(range(3)), code="build.py", stamp=False)
    ws.commit()
    ws.git("clone", "-q", "--depth=1", ws.root.as_uri(), str(tmp_path / "shallow"))
    clone = Workspace(tmp_path / "shallow")
    assert not clone.stamp("v1").written
    assert clone.stamp("v2").code[0].commit is None
    for name in ("v1", "v2"):
        finding = clone.check(name, only="git").findings[0]
        assert (finding.status, "shallow clone" in finding.message) == ("unknown", True)


def test_a_subfolder_of_a_detached_linked_worktree(ws, tmp_path):
    inner = Builder(ws.root / "sub folder", git=False)
    inner.write("build.py", "pass\n")
    inner.corpus("v1", rows(range(3)), code="build.py", stamp=False)
    first = ws.commit()
    ws.commit()
    ws.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"), first)
    linked = Workspace(tmp_path / "linked/sub folder/data")
    found = linked.stamp("v1")
    assert (found.git.commit, found.code[0].commit) == (first, first)
    assert linked.check("v1", only="git").ok
    assert linked.resolve("v1@HEAD").status == "declared"


def test_with_no_commit_or_no_repository_the_reason_is_recorded(ws, tmp_path):
    assert "no commit" in ws.corpus("v1", rows(range(3))).git.reason
    bare = Builder(tmp_path / "bare", git=False)
    assert "not a git repository" in bare.corpus("v1", rows(range(3))).git.reason
    assert bare.blocking("v1", only="git") == {"git:committed": "unknown"}
    with pytest.raises(RegistryError, match="not a git repository"):
        bare.api.resolve("v1@HEAD")


@pytest.mark.parametrize(
    ("environment", "reason"),
    [({"PATH": ""}, "not found"), ({"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, "dubious ownership")],
)
def test_without_a_usable_git(ws, environment, reason):
    ws.write("build.py", "pass\n")
    ws.corpus("v1", rows(range(3)), code="build.py", stamp=False)
    ws.commit()
    command = [sys.executable, "-m", "registry", "stamp", "v1", "--json"]
    done = subprocess.run(command, cwd=ws.root, env=os.environ | environment, capture_output=True, check=True)
    git = json.loads(done.stdout)["git"]
    assert (git["commit"], reason in git["reason"]) == (None, True)
    assert str(ws.root) not in ws.read("manifests/corpus/v1.json")


@pytest.mark.parametrize(
    ("files", "ok"),
    [
        ("data", True),
        ("**/*.jsonl", True),
        (["data/**/a.jsonl", "data/v?.jsonl"], True),
        ("data/a.jsonl", False),
        (["data", "more.jsonl"], False),
        (["data", "s3://bucket/more.jsonl"], False),
        (["data/v1.jsonl", "data/a.jsonl"], False),
        ({"val": "data"}, False),
    ],
)
def test_the_records_alone_show_that_files_left_its_stamp(ws, files, ok):
    ws.jsonl("data/a.jsonl", rows([7]))
    ws.corpus("v1", rows(range(3)), files="data")
    ws.config("corpus", "v1", files=files)
    assert ws.api.verify("v1", records_only=True).ok is ok


def test_a_corpus_cannot_hold_its_own_workspace(ws):
    ws.jsonl("a.jsonl", rows([7]))
    before = ws.files()
    assert (ws.cli("add", "v1", ws.root).code, ws.files()) == (2, before)


def test_code_whose_commit_was_amended_away_or_that_left_the_config(ws):
    ws.write("build.py", "1")
    ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py")
    ws.write("build.py", "2")
    ws.git("add", "-A")
    ws.git("commit", "-q", "--amend", "-m", "Another")
    assert ws.blocking("v1", only="git") == {"git:code:build.py": "unknown"}
    ws.api.stamp("v1", replace=True)
    assert ws.blocking("v1", only="git") == {}
    ws.config("corpus", "v1", code=None)
    ws.commit()
    assert ws.blocking("v1", only="git") == {"git:code:build.py": "fail"}


@pytest.mark.parametrize(
    "keys",
    [
        {"code": {"path": "a.py", "repo": "https://hunter2@example.org/r.git", "commit": "abcdef1"}},
        {"artifacts": {"log": {"path": "s3://bucket/log?sig=hunter2", "sha256": "a" * 64}}},
        {"publish": {"url": "https://me:hunter2@example.org/"}},
        {"publish": {"url": "https://example.org/a?access_token=hunter2"}},
        {"code": {"path": "a.py", "repo": "/home/hunter2/tools", "commit": "abcdef1"}},
    ],
)
def test_a_url_that_would_put_a_credential_on_record_is_refused(ws, keys):
    ws.corpus("v1", rows(range(3)), stamp=False, **keys)
    done = ws.cli("stamp", "v1")
    assert (done.code, "would be recorded" in done.err, "hunter2" in done.err) == (2, True, False)


def test_the_workspace_verifies_while_a_run_trains(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "r", corpus="v1", files="out")
    ws.api.stamp("r")
    done = ws.cli("verify", "--records-only")
    assert (done.code, "1 run with no weights stamped yet" in done.out, ws.api.verify("r").ok) == (0, True, False)
    ws.write("out/weights", "1")
    ws.api.stamp("r")
    (ws.root / "out/weights").unlink()
    assert ws.cli("verify").code == 1


def test_verify_reads_the_workspaces_own_config_too(ws):
    ws.write("conf/registry.yaml", "data_rot: .")
    done = ws.cli("verify", "--records-only")
    assert (done.code, "conf/registry.yaml:1" in done.out) == (2, True)
