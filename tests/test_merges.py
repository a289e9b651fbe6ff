"""Two branches that each wrote records: the merge loses none, passes nothing unchecked, and has a way on."""

import subprocess
import time

import pytest
from builder import rows
from samples import sentence

from registry import Refused


def merged(ws, ours, theirs):
    """Takes each step on a branch of its own, merges them, and returns the files in conflict."""
    start, events = ws.commit(), set()
    for branch, step in (("theirs", theirs), ("ours", ours)):
        ws.git("switch", "-qc", branch, start)
        step()
        ws.commit()
        events |= set(ws.root.glob("manifests/events/**/*.json"))
    subprocess.run(["git", "merge", "-q", "--no-edit", "theirs"], cwd=ws.root, capture_output=True)
    assert events == set(ws.root.glob("manifests/events/**/*.json"))
    return ws.git("diff", "--name-only", "--diff-filter=U").split()


def released(ws, name, numbers=range(3), **keys):
    ws.corpus(name, rows(numbers), **keys)
    ws.ready(name)
    ws.api.signoff(name)
    return ws.api.release(name)


def corrected(ws, text):
    ws.write("cards/v1.md", f"{ws.read('cards/v1.md')}\n## More\n\n{text}\n")
    ws.commit()
    return ws.api.release("v1")


def test_different_subjects_merge_cleanly(ws):
    ws.source("books")
    assert merged(ws, lambda: released(ws, "a"), lambda: released(ws, "b", range(4))) == []
    assert [ws.api.release(name).written for name in "ab"] == [False, False]
    assert ws.api.verify().ok


def test_two_signatures_on_two_branches_add_up(ws):
    ws.config("policy", "default", signatures=2)
    first, second = ws.key("a"), ws.key("b")
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    assert merged(ws, lambda: ws.api.signoff("v1", key=first), lambda: ws.api.signoff("v1", key=second)) == []
    assert (ws.api.release("v1").revision, ws.api.verify().ok) == (1, True)


def test_the_same_release_on_both_branches_stands(ws):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")

    def release(name):
        return lambda: (ws.api.signoff("v1", name=name), ws.api.release("v1"))

    assert merged(ws, release("one"), release("two")) == []
    assert (ws.api.release("v1").written, ws.api.verify().ok) == (False, True)
    ws.api.withdraw("v1", "Both go.")
    assert ws.api.resolve("v1").status == "withdrawn"


@pytest.mark.parametrize(
    "other",
    [
        lambda ws: corrected(ws, "Write to the maintainers."),
        lambda ws: ws.api.withdraw("v1", "Another reason."),
        lambda ws: (ws.api.withdraw("v1", "Another reason."), ws.api.release("v1")),
    ],
)
def test_a_withdrawal_ends_a_release_that_did_not_know_of_it(ws, other):
    released(ws, "v1")
    assert merged(ws, lambda: other(ws), lambda: ws.api.withdraw("v1", "A licence changed.")) == []
    assert (ws.api.resolve("v1").status, ws.api.verify().ok) == ("withdrawn", True)
    assert (ws.api.release("v1").written, ws.api.resolve("v1").status, ws.api.verify().ok) == (True, "released", True)


def test_two_stamps_of_one_name_conflict_until_it_is_stamped_again(ws):
    ws.corpus("v1", rows(range(3)), stamp=False)

    def stamp(note):
        return lambda: (ws.write(note, ""), ws.commit(), ws.api.stamp("v1"))

    assert merged(ws, stamp("one"), stamp("two")) == ["manifests/corpus/v1.json"]
    for command, code in ((["verify"], 1), (["release", "v1"], 2), (["stamp", "v1"], 2)):
        result = ws.cli(*command)
        assert (result.code, "merge conflict" in result.out + result.err) == (code, True)
    ws.api.stamp("v1", replace=True)
    ws.ready("v1")
    assert (ws.api.release("v1").written, ws.api.verify().ok) == (True, True)


def test_two_releases_of_different_bytes_fail_until_they_are_withdrawn(ws):
    assert "manifests/corpus/v1.json" in merged(ws, lambda: released(ws, "v1"), lambda: released(ws, "v1", range(4)))
    ws.git("checkout", "--ours", ".")
    ws.commit()
    result = ws.cli("verify")
    assert (result.code, "registry withdraw" in result.out) == (1, True)
    ws.api.withdraw("v1", "Two branches released different rows.")
    assert (ws.api.release("v1").revision, ws.api.verify().ok) == (2, True)


@pytest.mark.parametrize(
    ("kind", "name", "keys"),
    [
        ("corpus", "v1", {"rows": {"id": "text"}}),
        ("corpus", "v1", {"parent": "v2"}),
        ("corpus", "v1", {"files": {"test": "data/v1.jsonl"}}),
        ("run", "r", {"corpus": "v2", "corrected": {"corpus=v1": "It was trained on v2."}}),
    ],
)
def test_a_stamp_replaced_on_another_branch_is_not_the_released_one(ws, kind, name, keys):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)))
    if kind == "run":
        ws.config("run", "r", corpus="v1", publish={"license": "CC-BY-4.0", "documents": "cards/r.md"})
        ws.config("run", "r", files=ws.write("weights", "1").name)
        ws.api.stamp("r")
    ws.ready(name)

    def replace():
        ws.config(kind, name, **keys)
        ws.api.stamp(name, replace=True)

    assert merged(ws, lambda: ws.api.release(name), replace) == []
    assert (ws.api.resolve(name).status, ws.api.verify(name).ok) == ("stamped", False)
    ws.api.withdraw(name, "It was stamped again meanwhile.")
    ws.api.card(name, front_matter=True)
    ws.commit()
    if "corrected" in keys:
        ws.api.signoff(name)
    assert (ws.api.release(name).revision, ws.api.resolve(name).status, ws.api.verify().ok) == (2, "released", True)


def test_a_released_stamp_stays_final_when_its_manifest_is_in_conflict(ws):
    released(ws, "v1")
    ws.write("manifests/corpus/v1.json", "<<<<<<< ours\n")
    ws.config("corpus", "v1", rows={"id": "text"})
    before = ws.files()
    assert (ws.cli("stamp", "v1", "--replace").code, ws.files()) == (1, before)
    ws.git("restore", "conf")
    assert (ws.api.stamp("v1", replace=True).written, ws.api.resolve("v1").status) == (True, "released")


def test_one_branchs_revision_does_not_replace_the_others_in_public(ws, tmp_path):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    start = ws.commit()
    for branch in ("first", "second"):
        ws.git("switch", "-qc", branch, start)
        ws.write("cards/v1.md", f"{ws.read('cards/v1.md')}\nA note of the {branch} branch.\n")
        ws.commit()
        ws.api.release("v1")
        if branch == "first":
            ws.api.publish("v1", to=tmp_path / "public")
        ws.commit()
    with pytest.raises(Refused, match="holds a revision 1 of corpus=v1 that this one does not follow"):
        ws.api.publish("v1", to=tmp_path / "public")


def test_a_card_that_a_merge_left_in_conflict_is_not_released(ws):
    ws.corpus("v1", rows(range(3)))
    ws.write("cards/v1.md", "# Facts\n\n<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> other\n")
    ws.ready("v1")
    assert ws.blocking("v1") == {"figures:conflict:cards/v1.md": "review"}


def test_a_draft_can_be_renamed_once_it_is_retired(ws):
    ws.corpus("draft", rows(range(3)))
    ws.ready("draft")
    ws.write("conf/corpus/v1.yaml", ws.read("conf/corpus/draft.yaml"))
    (config := ws.root / "conf/corpus/draft.yaml").rename(ws.root / "aside")
    assert "registry retire corpus=draft" in ws.cli("verify").out
    ws.api.card("v1")
    assert "corpus=draft" in ws.read("cards/draft.md")
    (ws.root / "aside").rename(config)
    ws.api.retire("draft", "It is now v1.")
    config.unlink()
    ws.api.stamp("v1")
    ws.ready("v1")
    assert ws.api.verify().ok and ws.blocking("v1") == {} and "corpus=draft" not in ws.read("cards/draft.md")


def test_each_key_must_have_signed_since_the_last_new_doubt(ws):
    ws.config("policy", "default", signatures=2)
    first, second = ws.key("a"), ws.key("b")
    ws.corpus("v1", rows(range(3)))
    ws.write("cards/v1.md", "# Notes\n\nWith thanks to the beekeepers.\n")
    ws.ready("v1")
    for key in (first, second):
        ws.api.signoff("v1", key=key)
    ws.api.takedown(text="the beekeepers", reason="A request.")
    ws.api.signoff("v1", key=first)
    assert ws.blocking("v1") == {"signatures": "review"}
    ws.api.signoff("v1", key=second)
    assert ws.blocking("v1") == {}


def test_two_revisions_with_one_number_are_not_published_until_their_merge_is_released(ws, tmp_path):
    released(ws, "v1")

    def warn():
        ws.replace("cards/v1.md", "# v1\n", "# v1\n\nSome rows are wrong.\n")
        ws.commit()
        ws.api.release("v1")

    assert merged(ws, warn, lambda: corrected(ws, "Write to us.")) == []
    with pytest.raises(Refused, match="two branches each released a revision 2"):
        ws.api.publish("v1", to=tmp_path / "out")
    ws.api.release("v1")
    assert ws.api.publish("v1", to=tmp_path / "out").revision == 3


def test_a_withdrawal_that_lay_on_another_branch_reaches_the_release_of_a_copy(ws):
    texts = [{"id": at, "source": "books", "text": sentence(at)} for at in range(20)]
    ws.corpus("v1", texts)
    ws.ready("v1")
    ws.api.release("v1")

    def copy():
        ws.corpus("copy", texts[:15])
        ws.ready("copy")
        assert ws.blocking("copy", trust="theirs") == {"git:unmerged": "unknown"}
        time.sleep(1)
        ws.api.release("copy")

    assert merged(ws, copy, lambda: ws.api.withdraw("v1", "No consent.")) == []
    assert ws.blocking("copy") == {"takedowns:withdrawn:v1": "review"}


@pytest.mark.parametrize(
    ("kind", "name", "keys", "behind"),
    [
        ("corpus", "v1", {"disclosures": {"advice": {"state": "Some rows are wrong."}}}, True),
        ("corpus", "v1", {"labels": ["draft"]}, False),
        ("source", "books", {"permission": {"license": "MIT", "statement": "The owner allows it."}}, True),
    ],
)
def test_a_branch_lacks_what_the_trusted_revision_changed_in_a_config(ws, kind, name, keys, behind):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    start = ws.commit()
    ws.config(kind, name, **keys)
    trusted = ws.commit()
    ws.git("switch", "-qc", "behind", start)
    assert ws.blocking("v1", trust=trusted) == ({"git:unmerged": "unknown"} if behind else {})
