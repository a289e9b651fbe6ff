"""Whatever happens to a command that writes, no record is lost or half-written, and the next command works.

REGISTRY_TEST_KILLS sets how many times each command is killed.
"""

import os
import random
import shutil
import signal
import sys

import pytest
from builder import Builder, rows
from faults import PROCESSES, Child, files_limited_to, killed_at, unprivileged, waiting_for

from registry.ledger.record import checked_values

KILLS = int(os.environ.get("REGISTRY_TEST_KILLS", "2"))
QUESTION = "Which of the many moons that circle the planet Saturn is the largest one, and who first saw it?"
# In the order of work: each runs on what those before it left.
COMMANDS = {
    "init": ["init"],
    "add": ["add", "v0", "data/v0.jsonl", "--license", "MIT"],
    "stamp": ["stamp", "v1"],
    "scan": ["scan", "v1", "--accept", "The question is common knowledge."],
    "attest": ["attest", "v1", "clean"],
    "card": ["card", "v1"],
    "signoff": ["signoff", "v1", "--yes"],
    "release": ["release", "v1"],
    "withdraw": ["withdraw", "v1", "--reason", "A licence changed."],
}
each_command = pytest.mark.parametrize("name", COMMANDS)


def copy(source, target):
    """The cache comes along, so that a command makes the same writes in every copy."""
    ws = Builder(target, git=False)
    (target / "conf/registry.yaml").unlink()
    shutil.copytree(source, target, dirs_exist_ok=True)
    os.environ["REGISTRY_CACHE_DIR"] = str(target / ".git/cache")
    return ws


def contents(ws):
    return {str(path.relative_to(ws.root)): one for path, one in ws.files().items() if path.name[0] != "."}


def verdict(ws):
    if not (ws.root / "conf/registry.yaml").exists():
        return None
    return ws.api.resolve("v1").status, ws.blocking("v1", skip="git"), ws.api.verify().ok


def timeless(files):
    """An event's name holds its time, so only its type counts."""
    events = sorted(path.rpartition("-")[0] for path in files if "/events/" in path)
    return events, {path: one for path, one in files.items() if "/events/" not in path}


class Stage:
    """A workspace that is ready for one command, and what the command makes of it when nothing goes wrong."""

    def __init__(self, ws, command, folder):
        self.before, self.verdicts = contents(ws), [verdict(ws)]
        self.command, self.root = command, shutil.copytree(ws.root, folder)
        child = Child(ws, command, killed_at, None)
        assert child.result().code == 0
        self.moments, self.after = child.seen, contents(ws)
        self.verdicts.append(verdict(ws))
        assert self.after != self.before

    def recovers(self, ws):
        left = contents(ws)
        assert self.before.keys() <= left.keys()
        for path, content in left.items():
            if path.startswith("manifests/"):
                checked_values(content, path)
            if path in self.before or "/events/" not in path:
                assert content in (self.before.get(path), self.after[path]), path
        finished, half = timeless(left) == timeless(self.after), left != self.before
        # A scan that is recorded without its acceptance blocks, as it should.
        assert verdict(ws) in self.verdicts or (half and not finished and not ws.api.check("v1").ok)
        again = ws.cli(*self.command)
        assert again.code == 0 or (finished and again.code == 1 and "already" in again.err), again
        assert (timeless(contents(ws)), verdict(ws)) == (timeless(self.after), self.verdicts[1])


@pytest.fixture(scope="module")
def built():
    return {}


@pytest.fixture
def stages(built, tmp_path_factory, monkeypatch):
    if not built:
        folder = tmp_path_factory.mktemp("stages")
        monkeypatch.setenv("REGISTRY_CACHE_DIR", str(folder / "workspace/.git/cache"))
        ws = Builder(folder / "workspace")
        ws.jsonl("data/v0.jsonl", rows(range(3)))
        ws.jsonl("quiz.jsonl", [{"text": QUESTION}])
        ws.config("benchmark", "quiz", files="quiz.jsonl")
        clean = {"command": [sys.executable, "-SIc", "pass"]}
        ws.config("policy", "default", benchmarks=["quiz"], attestations={"clean": clean})
        ws.corpus(
            "v1", rows(range(3)) + rows([3], text=QUESTION), False, disclosures={"hand": {"never": "It is flawless."}}
        )
        ws.write("cards/v1.md", "# Mine\n\nThese words are the author's own.\n")
        (ws.root / "conf/registry.yaml").unlink()
        made = {}
        for name, command in COMMANDS.items():
            ws.commit()
            made[name] = Stage(ws, command, folder / name)
        built.update(made)
    return built


@each_command
def test_a_killed_command_loses_nothing_and_can_be_run_again(stages, name, tmp_path):
    stage = stages[name]
    renames = [moment for moment, call in enumerate(stage.moments) if call == "replace"]
    others = [moment for moment in range(len(stage.moments)) if moment != renames[-2]]
    # Just before the last file lands, a command is at its most unfinished.
    moments = [renames[-2], *random.Random(name).sample(others, min(KILLS - 1, len(others)))]
    for moment in moments:
        ws = copy(stage.root, tmp_path / str(moment))
        assert Child(ws, stage.command, killed_at, moment).result().code == -signal.SIGKILL
        stage.recovers(ws)


def test_an_unfinished_add_is_finished_only_by_the_same_add(ws):
    ws.jsonl("a.jsonl", rows(range(3)))
    ws.jsonl("b.jsonl", rows(range(4)))
    manifest = ws.root / ws.api.add("v1", "a.jsonl").manifest
    whole = ws.files()
    manifest.unlink()
    before = ws.files()
    for other in (["v1", "b.jsonl"], ["V1", "a.jsonl"], ["v1", "a.jsonl", "--license", "MIT"]):
        assert (ws.cli("add", *other).code, ws.files()) == (1, before)
    assert (ws.cli("add", "v1", "a.jsonl").code, ws.files()) == (0, whole)


@each_command
def test_a_full_disk_is_named_and_loses_nothing(stages, name, tmp_path):
    stage, ws = stages[name], copy(stages[name].root, tmp_path / "copy")
    largest = max(len(one) for path, one in stage.after.items() if one != stage.before.get(path))
    result = Child(ws, stage.command, files_limited_to, largest - 1).result()
    assert (result.code, "File too large" in result.err, list(ws.root.rglob("*.tmp"))) == (2, True, [])
    stage.recovers(ws)


def test_a_stamp_leaves_gits_index_alone(ws):
    ws.corpus("v1", rows(range(3)), stamp=False)
    head = ws.commit()
    os.utime(ws.root / "data/v1.jsonl", (1, 1))
    index = (ws.root / ".git/index").read_bytes()
    state = ws.api.stamp("v1").git
    assert (state.commit, state.dirty, (ws.root / ".git/index").read_bytes()) == (head, False, index)


@each_command
def test_a_read_only_workspace_is_named_and_unchanged(stages, name, tmp_path):
    stage, ws = stages[name], copy(stages[name].root, tmp_path / "copy")
    result = read_only(ws, stage.command, ws.root)
    assert (result.code, "cannot be written: Permission denied" in result.err) == (2, True)
    assert contents(ws) == stage.before


def read_only(ws, command, *tops):
    folders = [path for top in tops for path in (top, *top.rglob("*")) if path.is_dir()]
    try:
        for folder in folders:
            folder.chmod(0o555)
        return Child(ws, command, unprivileged).result()
    finally:
        for folder in folders:
            folder.chmod(0o755)


@pytest.mark.parametrize("command", [["check", "v1"], ["verify"], ["stamp", "v1"], ["card", "v1"]])
def test_what_has_nothing_to_write_works_where_nothing_can_be_written(stages, command, tmp_path, monkeypatch):
    ws = copy(stages["withdraw"].root, tmp_path / "copy")
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root / "cache"))
    assert read_only(ws, command, ws.root).code == 0


def at_once(ws, commands):
    barrier = PROCESSES.Barrier(len(commands))
    return [child.result() for child in [Child(ws, command, waiting_for, barrier) for command in commands]]


@pytest.mark.parametrize("name", COMMANDS if KILLS > 2 else ["add", "release", "withdraw"])
def test_eight_writers_of_one_thing_write_it_once(stages, name, tmp_path):
    stage, ws = stages[name], copy(stages[name].root, tmp_path / "copy")
    codes = sorted(result.code for result in at_once(ws, [stage.command] * 8))
    assert codes == [0] + [name in ("add", "withdraw")] * 7
    assert (timeless(contents(ws)), verdict(ws)) == (timeless(stage.after), stage.verdicts[1])


def test_of_eight_writers_that_disagree_one_wins(ws):
    for number in range(8):
        ws.jsonl(f"{number}.jsonl", rows([number]))
    results = at_once(ws, [["add", "v1", f"{number}.jsonl", "--json"] for number in range(8)])
    (winner,) = [result.json for result in results if result.code == 0]
    assert (ws.api.resolve("v1").sha256, ws.api.verify().ok) == (winner["sha256"], True)


def test_eight_writers_share_a_new_source_and_a_card(ws):
    names = [f"v{number}" for number in range(8)]
    for number, name in enumerate(names):
        ws.jsonl(f"{name}.jsonl", rows([number]))
    adds = [["add", name, f"{name}.jsonl", "--license", "MIT"] for name in names]
    for commands in (adds, [["card", name] for name in names]):
        assert [result.code for result in at_once(ws, commands)] == [0] * 8
    assert [ws.blocking(name, skip="git") for name in names] == [{}] * 8


def test_a_source_that_another_writer_describes_otherwise_is_not_taken_for_ones_own(ws):
    licenses = ["MIT", "CC-BY-NC-4.0"] * 4
    ws.jsonl("a.jsonl", rows(range(3)))
    adds = [["add", f"v{number}", "a.jsonl", "--license", one] for number, one in enumerate(licenses)]
    for add, result in zip(adds, at_once(ws, adds), strict=True):
        assert result.code == 0 or ws.cli(*add).code == 0
        (source,) = ws.api.resolve(add[1]).sources
        assert f"license: {add[-1]}\n" in ws.read(f"conf/source/{source}.yaml")


DAMAGE = {
    "flipped": lambda own, other: own[: len(own) // 2] + bytes([own[len(own) // 2] ^ 1]) + own[len(own) // 2 + 1 :],
    "cut short": lambda own, other: own[: len(own) // 2],
    "emptied": lambda own, other: b"",
    "swapped": lambda own, other: other,
}


def test_no_answer_depends_on_the_cache(stages, tmp_path, monkeypatch):
    ws, cache = copy(stages["withdraw"].root, tmp_path / "copy"), tmp_path / "cache"
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(cache))

    def answers():
        commands = (["check", "v1"], ["diff", "v0", "v1"], ["scan", "v1"])
        return [ws.cli(*command, "--json").json for command in commands]

    first = answers()
    entries = {path: path.read_bytes() for path in sorted(cache.rglob("*")) if path.is_file()}
    assert len(entries) > 5
    for damage in DAMAGE.values():
        for (path, own), other in zip(entries.items(), [*entries.values()][1:] + [*entries.values()][:1], strict=True):
            path.write_bytes(damage(own, other))
        assert answers() == first
    shutil.rmtree(cache)
    cache.write_text("A file where the folder was.")
    assert answers() == first


@pytest.mark.parametrize("line", ["shards/", "*.json", "corpus"])
def test_a_line_of_gitignore_that_is_meant_for_data_hides_no_record(ws, line):
    ws.write(".gitignore", f"{line}\n")
    ws.write("manifests/.gitignore", ".gitignore\n.lock\n")
    ws.corpus("shards", rows(range(3)))
    ws.api.profile("shards")
    ws.commit()
    records = {str(one.relative_to(ws.root)) for one in ws.root.glob("manifests/**/*.json")}
    assert len(records) > 1 and set(ws.git("ls-files", "manifests").split()) == records
