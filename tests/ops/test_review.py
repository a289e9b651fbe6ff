"""A pull request's comment: what changed, what needs a person, and no row that `diff` would withhold."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from builder import Builder, rows

from registry import Refused

QUESTION = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. How much?"


@pytest.fixture
def ws(ws):
    """On a branch, from a main with one release and one version that has nothing to do with it."""
    ws.source("poems")
    ws.corpus("apart", rows([50], "poems"), sources=["poems"])
    ws.corpus("v1", rows(range(4)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.commit()
    ws.git("switch", "-qc", "change")
    return ws


def propose(ws, values, **keys):
    ws.corpus("v2", values, parent="v1", **keys)
    ws.ready("v2")


def on_main(ws, change):
    ws.commit()
    ws.git("switch", "-q", "main")
    change()
    ws.commit()
    ws.git("switch", "-q", "change")


def findings(ws, **options):
    return {one.subject: [found.id for found in one.findings] for one in ws.api.review("main", **options).subjects}


def test_a_new_version_shows_its_diff_and_only_what_blocks(ws):
    assert "No version changed" in ws.cli("review", "--base", "main").out
    propose(ws, [*rows(range(3)), {"id": "new", "text": "Ask @octocat <b>now</b>", "source": "books"}])
    done, before = ws.cli("review", "--base", "main", "--exit-code"), ws.files()
    assert (done.code, findings(ws), ws.files()) == (0, {"corpus=v2": []}, before)
    assert "### v1 → v2" in done.out and "| 3 | 0 | 0 | 0 | 1 | 1 |" in done.out and "No finding needs" in done.out
    assert r"Ask @<!-- -->octocat \<b>now" in done.out and "apart" not in done.out
    from_records = ws.cli("review", "--base", "main", "--records-only").out
    assert "| 3 | 0 | 0 | 0 | 1 | 1 |" in from_records and "octocat" not in from_records
    ws.config("corpus", "v2", change={"removed": 2})
    ws.commit()
    assert "lineage:change" in findings(ws)["corpus=v2"]
    assert [ws.cli("review", "--base", "main", *more).code for more in ([], ["--exit-code"])] == [0, 1]


def test_a_version_that_changed_in_place_is_compared_with_its_former_self(ws):
    ws.jsonl("data/apart.jsonl", rows([50, 51], "poems"))
    ws.api.stamp("apart", replace=True)
    ws.commit()
    (one,) = ws.api.review("main").subjects
    assert (one.state, one.diff.rows["added"], one.diff.old.name[:6]) == ("changed", 1, "apart@")


def test_a_source_reaches_the_versions_that_hold_it_and_a_comment_changes_none(ws):
    ws.write("conf/source/books.yaml", "# A remark.\n" + ws.read("conf/source/books.yaml"))
    assert findings(ws) == {}
    ws.source("books", "CC-BY-NC-4.0")
    ws.commit()
    found = findings(ws, records_only=True)
    assert list(found) == ["corpus=v1"] and "licenses:books" in found["corpus=v1"]


def test_the_policy_is_the_bases_and_its_later_changes_are_not_this_branchs(ws):
    propose(ws, rows(range(3)))
    ws.write("validators/mine.py", "raise SystemExit('This ran.')\n")
    ws.config("policy", "default", validators=["mine"])
    on_main(ws, lambda: (ws.config("policy", "default", forbid_sources=["books"]), ws.corpus("later", rows([9]))))
    review = ws.api.review("main")
    assert [(one.subject, {found.check for found in one.findings}) for one in review.subjects] == [
        ("corpus=v2", {"sources"})
    ]
    assert review.gate == ("conf/policy/default.yaml", "validators/mine.py") and "mine.py" in review.markdown


def test_what_was_removed_or_cannot_be_read_is_named_beside_the_rest(ws):
    propose(ws, rows(range(3)))
    ws.git("rm", "-rq", "conf/corpus/apart.yaml", "manifests/events/corpus/v1")
    ws.write("conf/corpus/broken.yaml", "files: [")
    ws.commit()
    done = ws.cli("review", "--base", "main")
    assert done.code == 2 and "conf/corpus/broken.yaml" in done.out and "### v1 → v2" in done.out
    assert "| corpus=apart | removed |" in done.out and "| corpus=v1 | changed | released → stamped |" in done.out
    assert "**Records were removed:** manifests/events/corpus/v1/release-" in done.out
    assert [ws.cli("review", "--base", base).code for base in ("", "nowhere")] == [2, 2]


def test_a_version_with_no_card_is_not_asked_for_what_only_a_release_needs(ws):
    ws.config("corpus", "planned", sources=["books"])
    ws.corpus("twins", rows([7, 7]), publish=None)
    ws.commit()
    found = findings(ws)
    assert found["corpus=planned"] == [] and "rows:duplicate-ids" in found["corpus=twins"]
    assert not any(id.startswith(("disclosures", "figures")) for id in found["corpus=twins"])


@pytest.mark.parametrize("hiding", ["change", "benchmark", "benchmark on the base", "none"])
def test_no_row_is_shown_that_is_private(ws, hiding):
    def benchmark():
        ws.jsonl("../held.jsonl", [{"text": QUESTION}])
        ws.config("benchmark", "held", files="../held.jsonl", private=True)

    added = {"id": "new", "text": QUESTION, "source": "books"}
    propose(ws, [*rows(range(4)), added], change={"added": 1, "private": hiding == "change"})
    if hiding.startswith("benchmark"):
        on_main(ws, benchmark) if "base" in hiding else benchmark()
    shown = ws.cli("review", "--base", "main").out + ws.cli("review", "--base", "main", "--json").out
    assert ("zebra" in shown) == (hiding == "none") and "| 4 | 0 | 0 | 0 | 0 | 1 |" in shown


def test_the_change_that_starts_a_workspace_is_reviewed_without_running_its_code(tmp_path):
    ws = Builder(tmp_path / "first")
    ws.git("commit", "-qm", "Start", "--allow-empty")
    ws.git("switch", "-qc", "change")
    ws.write("validators/mine.py", "raise SystemExit('This ran.')\n")
    ws.config("policy", "default", validators=["mine"])
    ws.corpus("v1", rows([1]))
    ws.ready("v1")
    review = ws.api.review("main")
    assert (review.ok, [one.state for one in review.subjects]) == (True, ["new"]) and "No validator" in review.markdown


def test_a_long_review_fits_a_comment(ws):
    tallies = {f"{'long ' * 120}{number}": {"total": 2, "parts": {"a": 1}} for number in range(25)}
    for number in range(6):
        ws.config("corpus", f"c{number}", sources=["books"], tallies=tallies)
    text = ws.api.review("main", records_only=True).markdown
    assert len(text) < 65_536 and "not shown in full" in text and "| corpus=c5 | new |" in text


@pytest.mark.parametrize("system", ["GitHub", "GitLab"])
def test_the_documented_job_holds_a_fork_to_the_targets_policy(ws, tmp_path, system):
    """The fork's own main has no policy, and the target's forbids the source."""
    propose(ws, rows(range(3)))
    target, job = tmp_path / "target.git", tmp_path / "job"
    ws.git("clone", "-qb", "main", ".", target)
    Builder(target, git=False).config("policy", "default", forbid_sources=["books"])
    Builder(target, git=False).commit()
    page = (Path(__file__).parents[2] / "docs/ci.md").read_text()
    example = yaml.safe_load(re.search(rf"(?s)## {system}.*?```yaml\n(.*?)```", page)[1])
    if system == "GitHub":
        ws.git("clone", "-q", target, job)
        ws.git("-C", job, "pull", "-q", "--no-rebase", "--no-edit", ws.root, "change")
        commands = [step["run"] for step in example["jobs"]["review"]["steps"] if "run" in step]
    else:
        ws.git("clone", "-qb", "change", ".", job)
        commands = example["review"]["script"]
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "RUNNER_TEMP": str(job),
        "CI_MERGE_REQUEST_PROJECT_URL": str(tmp_path / "target"),
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    script = "\n".join(one for one in commands if one.startswith(("registry ", "git ")))
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=job, env=os.environ | variables)
    assert done.returncode == 1 and "**fail** sources at" in (job / "review.md").read_text()


def test_a_branch_that_edits_only_a_versions_data_is_not_passed(ws):
    ws.tamper("data/v1.jsonl", "row number 1", "row number 7")
    assert findings(ws) == {"corpus=v1": ["bytes:file:data/v1.jsonl"]}
    ws.commit()
    assert findings(ws) == {"corpus=v1": ["bytes:file:data/v1.jsonl"]}


def test_an_edited_benchmark_is_named_and_ends_the_scans_of_what_awaits_release(ws):
    def scan_a_version():
        ws.jsonl("data/quiz.jsonl", [{"q": QUESTION}])
        ws.config("benchmark", "quiz", files="data/quiz.jsonl")
        ws.corpus("v2", rows(range(5)), parent="v1")
        ws.api.scan("v2")
        ws.api.card("v2")

    on_main(ws, scan_a_version)
    ws.git("merge", "-q", "--no-edit", "main")
    ws.jsonl("data/quiz.jsonl", [{"q": QUESTION}, {"q": "Name the largest moon of Saturn."}])
    ws.commit()
    assert findings(ws, records_only=True) == {"corpus=v2": ["contamination:quiz:record"]}
    assert ws.api.review("main", records_only=True).notes[0].endswith("held only to the new ones: data/quiz.jsonl.")


def test_a_release_whose_card_goes_on_to_its_child_needs_nobody(ws):
    propose(ws, rows(range(5)), publish={"license": "CC-BY-4.0", "documents": ["cards/v1.md"]})
    assert findings(ws) == {"corpus=v2": []}


@pytest.mark.parametrize("path", ["data/v2/b.jsonl", "log.txt", "ids.txt"])
def test_any_tracked_file_that_a_version_rests_on_brings_it_under_review(ws, path):
    def describe():
        ws.jsonl("data/v2/a.jsonl", rows([7]))
        ws.write("log.txt", "done")
        ws.write("ids.txt", "r1")
        ws.corpus("v2", [], files="data/v2", artifacts={"log": "log.txt"})
        ws.config("corpus", "v3", parent="v1", files="data/v3.jsonl", build=[{"drop": {"ids_file": "ids.txt"}}])
        ws.api.build("v3")

    on_main(ws, describe)
    ws.git("merge", "-q", "main")
    assert not findings(ws)
    ws.jsonl(path, rows([8]))
    ws.commit()
    (subject,) = ws.api.review("main").subjects
    assert subject.subject == ("corpus=v3" if path == "ids.txt" else "corpus=v2")
    assert "fail" in [one.status for one in subject.findings if one.check in ("bytes", "lineage")]


def test_a_claim_is_reviewed_when_its_other_side_changes_and_is_final_once_released(ws):
    on_main(ws, lambda: propose(ws, rows(range(5)), claims=[{"disjoint_from": "apart"}]))
    ws.git("merge", "-q", "main")
    ws.jsonl("data/apart.jsonl", rows([50, 4], "poems"))
    ws.api.stamp("apart", replace=True)
    ws.commit()
    assert "lineage:claim:1" in findings(ws)["corpus=v2"]
    assert "lineage:claim:1" in findings(ws, records_only=True)["corpus=v2"]
    ws.git("switch", "-q", "main")
    ws.api.release("v2")
    ws.jsonl("data/apart.jsonl", rows([50, 4], "poems"))
    with pytest.raises(Refused, match="a claim in the release of v2 rests on apart"):
        ws.api.stamp("apart", replace=True)


def test_a_policys_fragment_and_its_attested_code_are_part_of_the_gate(ws):
    def describe():
        ws.write("conf/rules/strict.yaml", "limits: {duplicates: 0}")
        ws.write("test.py", "pass")
        attested = {"ok": {"command": [sys.executable, "test.py"], "code": ["test.py"]}}
        ws.config("policy", "default", defaults=["/rules/strict@_here_"], attestations=attested)

    on_main(ws, describe)
    ws.git("merge", "-q", "main")
    ws.write("conf/rules/strict.yaml", "limits: {duplicates: 1}")
    ws.write("test.py", "pass  # changed")
    propose(ws, rows(range(5)))
    ws.api.attest("v2", "ok")
    ws.commit()
    review = ws.api.review("main")
    assert review.gate == ("conf/rules/strict.yaml", "test.py")
    assert ["merge that first" in one.mend for one in review.subjects[0].findings] == [True]


def test_a_policy_that_only_the_branch_has_is_to_be_merged_first(ws):
    ws.config("policy", "strict", signatures=0)
    propose(ws, rows(range(5)), publish={"license": "MIT", "documents": "cards/v2.md", "policy": "strict"})
    assert "Merge that policy first" in ws.cli("review", "--base", "main").out


def scanned_on_main(ws):
    def scan():
        ws.jsonl("quiz/a.jsonl", [{"q": QUESTION}])
        ws.jsonl("quiz/b.jsonl", [{"q": QUESTION[::-1]}])
        ws.config("benchmark", "quiz", files="quiz")
        propose(ws, rows(range(5)))
        ws.api.scan("v2")
        ws.api.card("v2")

    on_main(ws, scan)
    ws.git("merge", "-q", "main")


@pytest.mark.parametrize("committed", [False, True])
def test_a_benchmark_that_lost_a_tracked_file_has_changed(ws, committed):
    scanned_on_main(ws)
    (ws.root / "quiz/b.jsonl").unlink()
    if committed:
        ws.commit()
    assert findings(ws, records_only=True) == {"corpus=v2": ["contamination:quiz:record"]}


@pytest.mark.parametrize("news", ["withdrawal", "items"])
def test_a_branch_is_not_passed_without_what_main_has_since_learnt(ws, news):
    scanned_on_main(ws)
    ws.corpus("v3", rows(range(6)), parent="v2")
    ws.api.scan("v3")
    ws.api.card("v3")
    on_main(ws, lambda: ws.corpus("unrelated", rows([70])))
    assert findings(ws) == {"corpus=v3": []}
    if news == "withdrawal":
        on_main(ws, lambda: ws.api.withdraw("v1", "It is wrong."))
    else:
        on_main(ws, lambda: ws.jsonl("quiz/c.jsonl", [{"q": "Name the largest moon of Saturn."}]))
    assert findings(ws) == findings(ws, records_only=True) == {"corpus=v3": ["git:unmerged"]}
    ws.git("merge", "-q", "--no-edit", "main")
    assert "git:unmerged" not in findings(ws)["corpus=v3"]


def test_a_benchmark_that_the_branch_configures_otherwise_is_to_be_merged_first(ws):
    scanned_on_main(ws)
    ws.config("benchmark", "quiz", near_duplicates=True)
    ws.api.scan("v2")
    ws.ready("v2")
    assert "The trusted revision has another quiz" in ws.cli("review", "--base", "main").out


@pytest.mark.parametrize("way", ["renamed", "linked", "beside"])
def test_a_benchmarks_new_items_are_noticed_however_its_file_is_reached(tmp_path, way):
    ws = Builder(tmp_path / "repository/ws", git=False)
    ws.git("init", "-q", "-b", "main", "..")
    path = "../evals/quiz.jsonl" if way == "beside" else "evals/quiz.jsonl"
    ws.jsonl(path, [{"q": QUESTION}])
    (ws.root / "link.jsonl").symlink_to(path)
    ws.config("benchmark", "quiz", files=path if way == "renamed" else "link.jsonl")
    ws.corpus("v1", rows(range(3)))
    ws.api.scan("v1")
    ws.ready("v1")
    ws.git("switch", "-qc", "change")
    ws.jsonl(path, [{"q": QUESTION}, {"q": QUESTION[::-1]}])
    if way == "renamed":
        ws.git("mv", "conf/benchmark/quiz.yaml", "conf/benchmark/exam.yaml")
    ws.commit()
    assert "contamination:quiz:record" in findings(ws, records_only=True)["corpus=v1"]


def test_what_main_recorded_of_the_same_bytes_under_another_name_is_merged_first(ws):
    ws.corpus("mine", rows([30, 31]))
    ws.ready("mine")
    assert findings(ws) == {"corpus=mine": []}
    on_main(ws, lambda: ws.corpus("theirs", rows([30, 31])))
    assert findings(ws) == {"corpus=mine": ["git:unmerged"]}


def test_a_branch_cannot_revert_a_withdrawal(ws):
    on_main(ws, lambda: ws.api.withdraw("v1", "It is wrong."))
    assert ws.blocking("v1", trust="main", records_only=True) == {"git:unmerged": "unknown"}
    ws.git("merge", "-q", "--no-edit", "main")
    ws.git("revert", "--no-edit", "main")
    assert findings(ws, records_only=True) == {"corpus=v1": ["git:unmerged"]}


def test_a_source_that_main_has_since_restricted_is_merged_first(ws):
    propose(ws, rows(range(5)))
    on_main(ws, lambda: ws.config("source", "books", description="Some books."))
    assert findings(ws) == {"corpus=v2": []}
    on_main(ws, lambda: ws.config("corpus", "v1", disclosures={"old": "The books are old."}))
    assert findings(ws) == {"corpus=v2": ["git:unmerged"]}
    on_main(ws, lambda: ws.config("corpus", "v1", disclosures=None))
    on_main(ws, lambda: ws.source("books", "CC-BY-NC-4.0"))
    assert findings(ws) == {"corpus=v2": ["git:unmerged"]}


def test_a_branch_that_shares_no_history_with_the_trusted_revision_is_not_passed(ws):
    ws.git("checkout", "-q", "--orphan", "alone")
    ws.commit()
    assert ws.blocking("v1", trust="main", only="git") == {"git:unmerged": "unknown"}


def test_a_branch_cannot_erase_a_release(ws):
    ws.git("rm", "-rq", "manifests/events/corpus/v1")
    ws.commit()
    assert "git:erased" in findings(ws, records_only=True)["corpus=v1"]
    ws.git("rm", "-q", "conf/corpus/v1.yaml", "manifests/corpus/v1.json")
    ws.commit()
    done = ws.cli("review", "--base", "main", "--exit-code")
    assert (done.code, "a record of its release was removed" in done.out) == (1, True)


def test_the_branch_that_mends_a_releases_hit_is_not_stopped_by_it(ws):
    shared = {"license": "CC-BY-4.0", "documents": ["README.md"]}
    ws.corpus("v5", [*rows([7], text=QUESTION), *rows([8])], publish=shared)
    ws.ready("v5")
    ws.api.release("v5")
    ws.jsonl("data/quiz.jsonl", [{"q": QUESTION}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.api.scan("v5")
    on_main(ws, lambda: ws.git("merge", "-q", "change"))
    ws.api.build("v6", parent="v5", drop="hits=quiz")
    ws.api.prepare("v6")
    ws.commit()
    assert findings(ws, records_only=True) == {"corpus=v6": []}
    ws.api.withdraw("v5", "It holds a question of the quiz.")
    assert findings(ws, records_only=True)["corpus=v5"] == []


def test_a_version_with_no_card_needs_its_scan_all_the_same(ws):
    ws.jsonl("evals/tea.jsonl", [{"question": QUESTION}])
    ws.config("benchmark", "tea", files="evals/tea.jsonl")
    ws.corpus("v2", rows([9]), publish=None)
    ws.commit()
    assert findings(ws, records_only=True)["corpus=v2"] == ["contamination:tea:record"]
    ws.api.scan("v2")
    ws.commit()
    assert findings(ws, records_only=True)["corpus=v2"] == []


@pytest.mark.parametrize("path", ["conf/corpus/v1.yaml", "manifests/corpus/v1.json"])
def test_a_release_may_lose_neither_its_config_nor_its_stamp(ws, path):
    (ws.root / path).unlink()
    ws.commit()
    assert "git:erased" in findings(ws, records_only=True)["corpus=v1"]


def test_a_branch_may_neither_break_a_policy_nor_lose_a_takedown(ws):
    made = []
    on_main(ws, lambda: made.append(ws.api.takedown(text="words that no row has", reason="Request 41")))
    ws.git("merge", "-q", "main")
    shutil.rmtree(ws.root / "manifests/takedowns")
    ws.write("conf/policy/default.yaml", "max_epoch: 4")
    ws.commit()
    found = ws.api.review("main", records_only=True)
    assert {one.subject for one in found.subjects if one.findings} >= {"policy=default", f"takedown={made[0].id}"}
    assert not found.complete and "manifests/takedowns" in found.lost[0]


def test_an_unreleased_run_does_not_keep_a_takedown_from_merging(ws):
    ws.api.launch("old", {"lr": 1}, corpus="v1")
    ws.commit()
    ws.git("branch", "-f", "main")
    ws.api.launch("new", {"lr": 2}, corpus="v1")
    ws.api.takedown(row="r1", reason="Request 41")
    ws.api.withdraw("v1", "Request 41")
    ws.commit()
    found = findings(ws, records_only=True)
    assert found["run=old"] == [] and found["run=new"] == ["lineage:withdrawn:v1", "takedowns:rows:v1"]
    assert ws.blocking("run=old")["takedowns:rows:v1"] == "fail"


@pytest.mark.parametrize("news", ["source", "release", "child"])
def test_a_branch_is_not_passed_over_what_main_did_to_the_same_versions(ws, news):
    def release(name):
        ws.ready(name)
        ws.api.release(name)

    def build_and_release():
        ws.corpus("later", rows([50], "poems"), parent="apart", files="data/apart.jsonl")
        release("later")

    if news == "source":
        ws.corpus("v2", rows([50, 51], "poems"), parent="apart")
        ws.api.card("v2")
        on_main(ws, lambda: ws.config("corpus", "apart", sources=["poems", "books"]))
    else:
        ws.jsonl("data/apart.jsonl", rows([50, 51], "poems"))
        ws.api.stamp("apart", replace=True)
        ws.api.card("apart")
        on_main(ws, build_and_release if news == "child" else lambda: release("apart"))
    assert list(findings(ws, records_only=True).values()) == [["git:unmerged"]]


def test_a_draft_that_a_later_version_mends_does_not_stop_the_branch(ws):
    ws.source("robots", "CC-BY-NC-4.0")
    ws.corpus("raw", rows([7, 8]) + rows([9], "robots"), sources=["books", "robots"])
    ws.ready("raw")
    assert findings(ws)["corpus=raw"] == ["licenses:robots"]
    ws.api.build("clean", parent="raw", drop="source=robots")
    ws.ready("clean")
    assert findings(ws) == {"corpus=clean": [], "corpus=raw": []}
    assert ws.blocking("raw") == {"licenses:robots": "fail"}


def test_a_merge_may_not_lose_the_stamp_of_other_bytes(ws):
    (ws.root / "manifests/corpus/apart.json").unlink()
    ws.corpus("apart", rows([60], "poems"), sources=["poems"])
    ws.ready("apart")
    assert findings(ws, records_only=True) == {"corpus=apart": ["git:overwritten"]}
    ws.git("checkout", "main", "--", "manifests/corpus/apart.json")
    ws.api.stamp("apart", replace=True)
    ws.ready("apart")
    assert findings(ws, records_only=True) == {"corpus=apart": []}
