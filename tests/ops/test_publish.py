"""From a release to its readers, through a folder and through S3 and a Hub on loopback."""

import json
import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
import yaml
from builder import rows
from hub_server import READ_TOKEN, TOKEN, Large, XetOnly, serving
from loopback import loopback_only
from s3_server import serving_s3

from registry import Refused, RegistryError, Workspace

HUB = "hf://datasets/team/books"
TRAIN, TEST = "data/train.jsonl", "data/test.jsonl"
PLACES = {TRAIN, TEST, "README.md", "NOTES.md", "release.json"}
PUBLISH = {"license": "CC-BY-4.0", "documents": ["cards/v1.md", "cards/NOTES.md"]}
LOADER = """
import json, sys
from loopback import loopback_only
with loopback_only():
    import datasets
    print(json.dumps([{name: len(rows) for name, rows in datasets.load_dataset(one).items()} for one in sys.argv[1:]]))
"""


@pytest.fixture(scope="module", autouse=True)
def servers(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with loopback_only(), serving(home) as hub, serving_s3(home) as s3:
        yield hub, s3


@pytest.fixture(autouse=True)
def hub(servers, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.chdir(tmp_path)
    servers[0].reset()
    return servers[0]


class InFolder:
    """A destination as someone else sees and changes it."""

    def __init__(self, path):
        self.path, self.to = path, str(path)

    def files(self):
        paths = (path for path in self.path.rglob("*") if path.is_file())
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}

    def put(self, place, content):
        (self.path / place).parent.mkdir(parents=True, exist_ok=True)
        (self.path / place).write_bytes(content)


class InBucket:
    def __init__(self, s3):
        self.bucket, self.to = s3.create_bucket(Bucket="published"), "s3://published/books"
        self.bucket.objects.delete()

    def files(self):
        return {one.key.removeprefix("books/"): one.get()["Body"].read() for one in self.bucket.objects.all()}

    def put(self, place, content):
        self.bucket.put_object(Key=f"books/{place}", Body=content)


class OnHub:
    def __init__(self, hub):
        self.hub, self.to = hub, HUB

    @property
    def repository(self):
        return self.hub.repositories.get(("datasets", "team/books")) or self.hub.create("team/books")

    def files(self, ref="main"):
        commit = self.repository.commits.get(self.repository.refs.get(ref))
        return {path: content for path, content in (commit.files if commit else {}).items() if path != ".gitattributes"}

    def put(self, place, content):
        self.repository.push(self.files() | {place: content})


@pytest.fixture(params=["folder", "s3", "hub"])
def there(request, servers, tmp_path):
    made = {"folder": lambda: InFolder(tmp_path / "out"), "s3": lambda: InBucket(servers[1])}
    return made.get(request.param, lambda: OnHub(servers[0]))()


def release(ws, name):
    ws.ready(name)
    return ws.api.release(name)


@pytest.fixture
def v1(ws):
    """Two splits, of which one is large enough for Git LFS, beside a file that is no part of them."""
    ws.jsonl(TRAIN, rows(range(500)))
    ws.jsonl(TEST, rows(range(500, 503)))
    ws.write("cards/NOTES.md", "\ufeffSome notes.\r\n")
    ws.corpus("v1", rows([9]), files={"train": TRAIN, "test": TEST}, publish=PUBLISH)
    return release(ws, "v1")


def next_version(ws):
    """It changes one file, and drops the other."""
    ws.jsonl("data/more.jsonl", rows(range(4)))
    ws.corpus("v2", [], files="data/more.jsonl", parent="v1")
    ws.config("corpus", "v2", change={"kept": 4, "removed": 499})
    return release(ws, "v2")


def publications(ws):
    return sorted(ws.root.glob("manifests/events/**/publication-*.json"))


def loaded(*datasets):
    """Each one's rows by split. In a process of its own, since the Hub's library reads its settings when imported."""
    settings = {"PYTHONPATH": str(Path(__file__).parents[1]), "HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HOME": "hf"}
    assert os.environ["HF_ENDPOINT"].startswith("http://127.0.0.1:")
    command = [sys.executable, "-c", LOADER, *map(str, datasets)]
    return json.loads(subprocess.check_output(command, env=os.environ | settings))


def reader_finds(folder):
    """What someone with no workspace is told is wrong."""
    report = Workspace(folder.parent).verify(record=folder / "release.json")
    assert not any("not compared" in detail for one in report.findings for detail in one.details)
    return [one.message for one in report.findings if one.blocks]


def test_a_release_reaches_its_readers_and_one_changed_byte_is_found(ws, v1, hub, tmp_path):
    folder, on_hub, download = InFolder(tmp_path / "out"), OnHub(hub), InFolder(tmp_path / "download")
    for to in ("out", HUB):
        assert ws.cli("publish", "v1", "--to", to).code == 0
    assert loaded(folder.path, "team/books") == [{"train": 500, "test": 3}] * 2
    for place, content in on_hub.files("v1").items():
        download.put(place, content)
    assert (reader_finds(folder.path), reader_finds(download.path)) == ([], [])
    assert ws.cli("verify", "v1", "--published").code == 0
    for place in (TEST, "README.md"):
        good = folder.files()[place]
        folder.put(place, good[:-2] + b"!\n")
        (message,) = reader_finds(folder.path)
        assert message.startswith(place)
        # The workspace's own files have the same names, and must not stand in for the published ones.
        assert ws.cli("verify", "--record", "out/release.json").code == 1
        folder.put(place, good)


def test_a_card_that_was_copied_by_hand_under_its_own_name_is_still_compared(ws, v1, tmp_path):
    ws.api.publish("v1", to="out")
    card = (tmp_path / "out/README.md").rename(tmp_path / "out/v1.md")
    assert reader_finds(card.parent) == []
    card.write_text("Another text.")
    assert reader_finds(card.parent) == ["cards/v1.md, found at v1.md, is not the released text"]


def test_only_the_release_goes_and_its_documents_are_the_signed_ones(ws, v1, there):
    signed = ws.read("cards/v1.md")
    ws.write("cards/v1.md", signed + "\nAn afterthought.\n")
    done = ws.api.publish("v1", to=there.to)
    files = there.files()
    assert set(files) == set(done.files) == set(done.sent) == PLACES
    assert (files["README.md"].decode(), files["NOTES.md"]) == (signed, b"Some notes.\n")
    assert (files["release.json"].decode(), files[TRAIN].decode()) == (ws.read(v1.record), ws.read(TRAIN))
    again = ws.api.publish("v1", to=there.to)
    assert (again.sent, again.commit, publications(ws)) == ((), done.commit, [ws.root / done.record])
    assert ws.api.verify().ok and ws.api.resolve("v1").status == "released"


def test_a_changed_copy_is_found_and_the_printed_mend_restores_it(ws, v1, there):
    ws.api.publish("v1", to=there.to)
    good = there.files()
    there.put(TRAIN, good[TRAIN].replace(b"number 7", b"number 8", 1))
    there.put(".huggingface.yaml", b"configs: []\n")
    (found,) = [one for one in ws.api.verify(published=True).findings if one.blocks]
    assert found.status == "fail" and f"{TRAIN} has sha256" in found.message and "yaml was added" in found.message
    with pytest.raises(Refused, match="not as `publish` left them"):
        ws.api.publish("v1", to=there.to)
    assert ws.cli(*found.mend.split()[1:]).code == 0
    assert there.files() == good and ws.api.verify("v1", published=True).ok


def test_the_next_version_replaces_only_what_was_published(ws, v1, there):
    there.put("data/theirs.txt", b"Someone else's.")
    ws.api.publish("v1", to=there.to)
    next_version(ws)
    done = ws.api.publish("v2", to=there.to)
    assert (set(done.deleted), done.left[-1]) == ({TRAIN, TEST, "NOTES.md"}, "data/theirs.txt")
    assert set(there.files()) == {"data/more.jsonl", "README.md", "release.json", "data/theirs.txt"}
    assert ws.api.verify(published=True).ok
    (copy,) = ws.api.resolve("v1").published
    assert (copy.followed_by, copy.remains) == ("v2", isinstance(there, OnHub))
    with pytest.raises(Refused, match="which was made from corpus=v1"):
        ws.api.publish("v1", to=there.to)
    assert bool(ws.api.withdraw("v1", "A mistake.").copies) == isinstance(there, OnHub)


def test_someone_elses_file_in_the_way_stays_unless_told(ws, v1, there):
    there.put("README.md", b"Theirs.")
    refused = ws.cli("publish", "v1", "--to", there.to)
    assert (refused.code, there.files(), publications(ws)) == (1, {"README.md": b"Theirs."}, [])
    assert "README.md" in refused.err and "--replace" in refused.err
    assert ws.cli("publish", "v1", "--to", there.to, "--replace").code == 0
    assert there.files()["README.md"].decode() == ws.read("cards/v1.md")


def test_an_interrupted_publication_is_finished_by_the_next(ws, v1, there):
    def interrupt(label, done, total):
        if label == "sending" and done > 0.999 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Workspace(ws.root, progress=interrupt).publish("v1", to=there.to)
    assert "release.json" not in there.files() and not publications(ws)
    done = ws.api.publish("v1", to=there.to)
    assert set(there.files()) == PLACES and (isinstance(there, OnHub) or done.sent == ("release.json",))


def test_a_file_that_changes_after_it_was_verified_never_arrives(ws, v1, there):
    def change(label, done, total):
        if label == "sending" and "number 501" in ws.read(TEST):
            ws.tamper(TEST, "number 501", "number 777")

    with pytest.raises(Refused, match=f"{TEST} changed while it was being published"):
        Workspace(ws.root, progress=change).publish("v1", to=there.to)
    assert set(there.files()) <= {TRAIN} and not publications(ws)


def test_nothing_goes_but_a_standing_release_of_these_bytes(ws, v1, hub):
    ws.corpus("draft", rows([1]))
    ws.tamper(TEST, "number 501", "number 777")
    for name, code, reason in (("draft", 1, "is stamped"), ("v1", 2, "not the stamped ones")):
        refused = ws.cli("publish", name, "--to", HUB)
        assert refused.code == code and reason in refused.err
    ws.tamper(TEST, "number 777", "number 501")
    ws.api.withdraw("v1", "A mistake.")
    assert "is withdrawn" in ws.cli("publish", "v1", "--to", HUB).err
    assert hub.requests == []


@pytest.mark.parametrize(
    "to",
    [
        "s3://key:hunter2@published/books",
        "s3://published/books?X-Amz-Signature=hunter2",
        "s3:/published",
        "s3://",
        "hf://datasets/books",
        "hf://datasets/team/books/data",
        "hf://datasets/team/books@dev",
        "hf://team/books",
        "https://user:hunter2@127.0.0.1/books",
        "",
    ],
)
def test_what_is_no_destination_is_refused_without_its_credentials(ws, v1, hub, to, tmp_path):
    refused = ws.cli("publish", "v1", "--to", to)
    assert refused.code == 2 and "hf://datasets/" in refused.err and "hunter2" not in refused.err
    assert (hub.requests, os.listdir(tmp_path)) == ([], ["workspace"])


def test_the_workspaces_own_files_are_never_changed(ws, v1, tmp_path):
    ws.jsonl("shards/a.jsonl", rows([1]))
    ws.corpus("folder", [], files="shards")
    ws.jsonl("other/data/train.jsonl", rows([2]))
    ws.corpus("other", [], files="other/data/train.jsonl")
    (tmp_path / "link").symlink_to(ws.root)
    before = ws.files()
    for to in (".", "manifests/v1", "shards/v1", "other", "../link"):
        with pytest.raises(Refused, match=r"own files|is among the files of"):
            ws.api.publish("v1", to=ws.root / to, replace=True)
    assert ws.files() == before


def test_a_link_in_the_destination_is_not_written_through(ws, v1, tmp_path):
    elsewhere = InFolder(tmp_path / "elsewhere")
    elsewhere.put("train.jsonl", b"Theirs.")
    InFolder(tmp_path / "out").put(".0123456789abcdef.tmp", b"Left by a killed process.")
    (tmp_path / "out/data").symlink_to(elsewhere.path)
    with pytest.raises(Refused, match=r"left them: data\b"):
        ws.api.publish("v1", to="out")
    ws.api.publish("v1", to="out", replace=True)
    assert (elsewhere.files(), set(InFolder(tmp_path / "out").files())) == ({"train.jsonl": b"Theirs."}, PLACES)


def test_resolve_the_site_and_withdraw_say_where_it_went(ws, v1, tmp_path):
    commit = ws.api.publish("v1", to=HUB).commit
    ws.api.publish("v1", to=tmp_path / "alice/out")
    assert not any(secret in path.read_text() for path in publications(ws) for secret in (str(tmp_path), TOKEN))
    page = Path(ws.api.site(tmp_path / "site").folder, "corpus-v1.html").read_text()
    assert HUB in page and "the folder out" in page and "alice" not in page
    for shown in (ws.cli("resolve", "v1").out, ws.cli("withdraw", "v1", "--reason", "A mistake.").out):
        assert HUB in shown and f"tag v1, commit {commit[:12]}" in shown and "../alice/out" in shown
    assert [one.status for one in ws.api.verify(published=True).findings] == ["fail", "fail"]
    shutil.rmtree(tmp_path / "alice")
    assert [one.status for one in ws.api.verify(published=True).findings] == ["pass", "fail"]


def test_with_nothing_published_there_is_nothing_to_pass(ws, v1):
    assert (ws.cli("verify", "--published").code, ws.cli("verify", "v1", "--published").code) == (2, 2)


def test_every_corpus_loads_with_its_own_splits_and_no_document(ws, servers, tmp_path):
    """Files at URLs or above the data root, a card with no `configs`, and a glob that the record would match."""
    bucket = InBucket(servers[1])
    lines = [json.dumps(row).encode() + b"\n" for row in rows(range(30))]
    bucket.put("a/part.jsonl", b"".join(lines[:3]))
    (tmp_path / "held.jsonl").write_bytes(b"".join(lines[3:5]))
    for number, line in enumerate(lines[:22]):
        ws.write(f"{number:02}.json", line)
    ws.write("release.json", lines[0] + lines[1])
    ws.write("cards/plain.md", "# Plain\n")
    corpora = {
        "outside": {"train": f"{bucket.to}/a", "val": "../held.jsonl"},
        "plain": "00.json",
        "shards": "[0-9]*.json",
        "namesake": "release.json",
    }
    for name, files in corpora.items():
        ws.corpus(name, [], files=files, stamp=name != "shards")
    for name in corpora:
        if name == "shards":
            (ws.root / "release.json").unlink()
            ws.api.stamp(name)
        release(ws, name)
        ws.api.publish(name, to=name)
        ws.write("release.json", lines[0] + lines[1])
        assert reader_finds(tmp_path / name) == []
    assert loaded(*corpora) == [{"train": 3, "val": 2}, {"train": 1}, {"train": 22}, {"train": 2}]
    (tmp_path / "outside/.huggingface.yaml").write_text("configs: []\n")
    assert reader_finds(tmp_path / "outside") == [".huggingface.yaml is not the released text"]


def test_a_stray_shard_that_the_cards_glob_would_load_is_in_the_way(ws, tmp_path):
    for number in range(22):
        ws.jsonl(f"data/part-{number:02}.jsonl", rows([number]))
    ws.corpus("v1", [], files="data/part-*.jsonl")
    release(ws, "v1")
    folder = InFolder(tmp_path / "out")
    folder.put("data/part-99.jsonl", b"{}\n")
    with pytest.raises(Refused, match="part-99"):
        ws.api.publish("v1", to="out")
    assert ws.api.publish("v1", to="out", replace=True).deleted == ("data/part-99.jsonl",)
    folder.put("data/part-98.jsonl", b"{}\n")
    assert reader_finds(folder.path) == [
        "data/part-98.jsonl is no part of the release, and changes what `datasets` loads"
    ]


def test_corpora_that_share_a_card_share_a_destination(ws, tmp_path):
    for name, numbers in (("prose", [1]), ("verse", [2, 3])):
        ws.corpus(name, rows(numbers), publish={"license": "CC-BY-4.0", "documents": ["README.md"]})
        ws.ready(name)
    for name in ("prose", "verse"):
        ws.api.release(name)
    for name, folder in (("verse", "alone"), ("prose", "out")):
        assert ws.api.publish(name, to=folder).unmatched == ()
        (config,) = yaml.safe_load((tmp_path / folder / ".huggingface.yaml").read_text())["configs"]
        assert config["data_files"] == [{"split": "train", "path": f"data/{name}.jsonl"}]
        assert reader_finds(tmp_path / folder) == []
    for name in ("verse", "prose"):
        done = ws.api.publish(name, to="out")
        assert (done.deleted, done.unmatched) == ((".huggingface.yaml",) if name == "verse" else (), ())
    assert [one.status for one in ws.api.verify(published=True).findings] == ["pass"] * 3
    assert reader_finds(tmp_path / "out") == []
    assert sorted(copy.kept for copy in ws.api.withdraw("verse", "A mistake.").copies) == [False, True]


def test_a_runs_weights_lie_at_the_top_of_a_model_repository(ws, v1, hub, tmp_path):
    for name in ("config.json", "README.md", "adapter/weights.bin"):
        ws.write(f"runs/ft/{name}", name)
    publish = {"license": "CC-BY-4.0", "documents": ["cards/ft.md"]}
    ws.config("run", "ft", corpus="v1", files="runs/ft", publish=publish)
    ws.api.stamp("run=ft")
    release(ws, "run=ft")
    done = ws.api.publish("run=ft", to="hf://team/ft", public=True)
    assert set(done.files) == {"config.json", "other/README.md", "adapter/weights.bin", "README.md", "release.json"}
    assert (hub.repositories["models", "team/ft"].private, done.private) == (False, False)
    ws.api.publish("run=ft", to="out")
    assert ws.api.verify("run=ft", published=True).ok and reader_finds(tmp_path / "out") == []


def test_a_missing_bucket_is_named_and_not_created(ws, v1, servers):
    failed = ws.cli("publish", "v1", "--to", "s3://absent/books")
    assert (failed.code, publications(ws)) == (2, []) and "no such bucket" in failed.err
    assert "absent" not in [bucket.name for bucket in servers[1].buckets.all()]


def test_the_hub_gets_one_tagged_commit_in_a_private_repository(ws, v1, hub):
    hub.stored = lambda content: XetOnly(content) if b"number 501" in content else content
    done = ws.api.publish("v1", to=HUB)
    repository = OnHub(hub).repository
    assert (repository.private, len(repository.commits)) == (True, 2)
    assert repository.refs == {"main": done.commit, "v1": done.commit}
    assert isinstance(OnHub(hub).files()[TRAIN], Large)
    # Only the file for which the Hub gives neither a sha256 nor a blob id of its bytes is read back.
    assert {path.partition(f"{done.commit}/")[2] for path in hub.requests if "/resolve/" in path} == {TEST}
    assert "stays private" in ws.cli("publish", "v1", "--to", HUB, "--public").err and repository.private


def test_corrected_documents_get_a_tag_of_their_own(ws, v1, hub):
    ws.api.publish("v1", to=HUB)
    ws.write("cards/NOTES.md", "Better notes.\n")
    release(ws, "v1")
    done = ws.api.publish("v1", to=HUB)
    assert (done.tag, done.sent) == ("v1-r2", ("NOTES.md", "release.json"))
    assert [one.status for one in ws.api.verify(published=True).findings] == ["pass"] * 3
    OnHub(hub).repository.refs["v1"] = done.commit
    (found,) = [one for one in ws.api.verify(published=True).findings if one.blocks]
    assert f"the tag v1 of {HUB} was moved" in found.message


@pytest.mark.parametrize(
    ("token", "says"), [(None, "needs a token"), (READ_TOKEN, "may not write"), ("hf_expired", "may not write")]
)
@pytest.mark.parametrize("exists", [False, True])
def test_a_token_that_cannot_write_is_explained_and_never_shown(ws, v1, hub, monkeypatch, token, says, exists):
    if exists:
        OnHub(hub).put("LICENSE", b"")
    monkeypatch.setenv("HF_TOKEN", token) if token else monkeypatch.delenv("HF_TOKEN")
    failed = ws.cli("publish", "v1", "--to", HUB)
    assert (failed.code, publications(ws)) == (2, []) and says in failed.err and "hf_" not in failed.err


def test_a_repository_that_moves_meanwhile_gets_no_commit(ws, v1, hub):
    on_hub = OnHub(hub)
    hub.faults["make_commit"] = [lambda: on_hub.put("LICENSE", b"Theirs.")]
    with pytest.raises(Refused, match="moved on from commit"):
        ws.api.publish("v1", to=HUB)
    assert (set(on_hub.files()), publications(ws)) == ({"LICENSE"}, [])
    assert ws.api.publish("v1", to=HUB).left == ("LICENSE",)
    on_hub.repository.name = "team/renamed"
    hub.repositories["datasets", "team/renamed"] = on_hub.repository
    with pytest.raises(Refused, match="is now called team/renamed"):
        ws.api.publish("v1", to=HUB)


@pytest.mark.parametrize("kind", [bytes, Large, XetOnly])
def test_a_hash_that_differs_after_the_upload_is_neither_tagged_nor_recorded(ws, v1, hub, kind):
    hub.stored = lambda content: kind(content.replace(b"501", b"777")) if b"number 501" in content else content
    with pytest.raises(Refused, match=f"does not hold the released bytes of {TEST}"):
        ws.api.publish("v1", to=HUB)
    assert (list(OnHub(hub).repository.refs), publications(ws)) == (["main"], [])
    hub.stored = lambda content: content
    assert ws.api.publish("v1", to=HUB, replace=True).sent == (TEST,)


def test_a_tag_is_never_moved_and_an_ignored_file_stops_the_commit(ws, v1, hub):
    on_hub = OnHub(hub)
    on_hub.put(".gitignore", b"*/test.jsonl\n")
    theirs = on_hub.repository.refs["v1"] = on_hub.repository.refs["main"]
    with pytest.raises(Refused, match="does not hold this release"):
        ws.api.publish("v1", to=HUB, replace=True)
    with pytest.raises(Refused, match=f"would leave out {TEST}"):
        ws.api.publish("v1", to=HUB, tag="first")
    assert on_hub.repository.refs == {"main": theirs, "v1": theirs}
    on_hub.put(".gitignore", b"")
    hub.faults["tag"] = [lambda: on_hub.repository.refs.update(first=theirs)]
    with pytest.raises(Refused, match="does not name the new commit"):
        ws.api.publish("v1", to=HUB, tag="first")
    assert not publications(ws)
    assert ws.api.publish("v1", to=HUB, tag="second").sent == ()


def test_a_failed_upload_shows_no_signed_url_and_is_not_sent_twice(ws, v1, hub, caplog, capfd):
    hub.faults["upload"] = [(503, {"Retry-After": "0"}), (400,)]
    failed = ws.cli("publish", "v1", "--to", HUB)
    assert failed.code == 2 and "hunter2" not in failed.err + caplog.text + capfd.readouterr().err
    hub.faults["make_commit"] = [(500,)]
    with pytest.raises(RegistryError, match="HTTP 500"):
        ws.api.publish("v1", to=HUB)
    hub.requests.clear()
    ws.api.publish("v1", to=HUB)
    assert not any(path.startswith("/upload/") for path in hub.requests)
    assert sha256(OnHub(hub).files()[TRAIN]).hexdigest() in hub.large


def test_a_file_that_changes_between_its_hash_and_its_upload_is_not_committed(ws, v1, hub):
    hub.faults["batch"] = [lambda: ws.tamper(TRAIN, 'number 7"', 'number 8"')]
    with pytest.raises(RegistryError, match="changed while it was read"):
        ws.api.publish("v1", to=HUB)
    assert (OnHub(hub).files(), hub.large) == ({}, {})


def test_a_card_that_the_hub_refuses_is_explained(ws, v1, hub):
    answer = json.dumps({"errors": [{"message": '"language[0]" is not valid'}]}).encode()
    hub.faults["validate"] = (400, {"Content-Type": "application/json"}, answer)
    assert '"language[0]" is not valid' in ws.cli("publish", "v1", "--to", HUB).err


def test_datasets_is_told_how_to_find_the_same_rows(ws, tmp_path):
    columns = {"columns": ["id", "text"]}
    cases = {
        "wrapped.json": (json.dumps({"version": 1, "data": rows(range(3))}), {}),
        "bare.csv": ("1,red\n2,green\n3,blue\n", columns),
        "titled.csv": ("Export\n\nid;text\n1;a, b, c\n2;d\n3;e\n", columns),
        "quotes.tsv": ('id\ttext\n1\t"a\n2\tb"\n3\tc\n', {"quoted": False}),
    }
    for at, (name, (content, layout)) in enumerate(cases.items()):
        ws.write(f"data/{name}", content)
        ws.corpus(f"v{at}", [], files=f"data/{name}", rows=layout)
        ws.api.card(f"v{at}", front_matter=at % 2 == 0)
        release(ws, f"v{at}")
        ws.api.publish(f"v{at}", to=str(tmp_path / f"out{at}"))
        assert reader_finds(tmp_path / f"out{at}") == []
    assert loaded(*(tmp_path / f"out{at}" for at in range(len(cases)))) == [{"train": 3}] * len(cases)


def test_something_else_does_not_take_a_releases_place_unasked(ws, v1, tmp_path):
    ws.api.publish("v1", to="out")
    ws.corpus("poems", rows([50]))
    release(ws, "poems")
    with pytest.raises(Refused, match="holds corpus=v1, of which corpus=poems is no later version"):
        ws.api.publish("poems", to="out")
    assert reader_finds(tmp_path / "out") == []
    assert TRAIN in ws.api.publish("poems", to="out", replace=True).deleted


def test_a_corpus_that_left_a_shared_card_does_not_delete_the_other_unasked(ws):
    for name, numbers in (("prose", [1]), ("verse", [2, 3])):
        ws.corpus(name, rows(numbers), publish={"license": "CC-BY-4.0", "documents": ["README.md"]})
        ws.ready(name)
    ws.api.release("prose")
    ws.api.publish("prose", to="out")
    ws.config("corpus", "verse", publish={"license": "CC-BY-4.0", "documents": ["verse.md"]})
    release(ws, "verse")
    with pytest.raises(Refused, match="holds corpus=prose"):
        ws.api.publish("verse", to="out")


def released_alone(ws, name, values, card=""):
    ws.corpus(name, values)
    ws.api.card(name)
    ws.write(f"cards/{name}.md", ws.read(f"cards/{name}.md") + card)
    ws.commit()
    ws.api.release(name)


def of_copies(ws):
    return [(one.status, one.message) for one in ws.api.verify(published=True).findings if one.blocks]


def test_a_released_card_that_quotes_a_later_ban_is_not_published_until_it_is_released_without(ws, tmp_path):
    example = "\nOne row says that a purple heron sells lanterns.\n"
    released_alone(ws, "solo", rows([70]), example)
    ws.api.publish("solo", to=str(tmp_path / "out"))
    ws.api.takedown(text="purple heron sells lanterns", reason="Asked.")
    ws.replace("cards/solo.md", example, "")
    ws.commit()
    [(status, message)] = of_copies(ws)
    assert status == "fail" and "the released cards/solo.md holds the text" in message
    with pytest.raises(Refused, match="the released cards/solo"):
        ws.api.publish("solo", to=str(tmp_path / "again"))
    ws.api.release("solo")
    ws.api.publish("solo", to=str(tmp_path / "out"))
    assert of_copies(ws) == []


def test_a_copy_whose_rows_were_never_held_to_a_ban_is_not_passed(ws, tmp_path):
    released_alone(ws, "solo", rows([70], text="A purple heron sells lanterns."))
    ws.api.publish("solo", to=str(tmp_path / "out"))
    (ws.root / "data/solo.jsonl").rename(tmp_path / "away")
    ws.api.takedown(text="purple heron sells lanterns", reason="Asked.")
    assert [status for status, _ in of_copies(ws)] == ["unknown"]
    (tmp_path / "away").rename(ws.root / "data/solo.jsonl")
    assert [status for status, _ in of_copies(ws)] == ["fail"]


def test_a_copy_is_withdrawn_with_its_bytes_though_their_config_was_renamed(ws, tmp_path):
    released_alone(ws, "solo", rows([70]))
    ws.api.publish("solo", to=str(tmp_path / "out"))
    (ws.root / "conf/corpus/solo.yaml").unlink()
    released_alone(ws, "renamed", rows([70]))
    assert [one.destination for one in ws.api.withdraw("renamed", "It is wrong.").copies] == ["../out"]
    [(status, message)] = of_copies(ws)
    assert status == "fail" and "renamed, which was withdrawn" in message
    ws.api.withdraw("solo", "It is wrong.")
    shutil.rmtree(tmp_path / "out")
    assert of_copies(ws) == []


def test_a_release_that_turns_out_to_be_a_benchmark_is_not_published_without_saying_so(ws, tmp_path):
    released_alone(ws, "solo", rows([70], text="A purple heron sells lanterns at the gate, and each costs two coins."))
    ws.config("benchmark", "quiz", files="data/solo.jsonl", rows={"text": "text"})
    with pytest.raises(Refused, match="holds the benchmark quiz itself"):
        ws.api.publish("solo", to=str(tmp_path / "out"))


@pytest.mark.parametrize("kept", [1, 0], ids=["a further text", "another text"])
def test_a_sign_off_on_short_hits_does_not_cover_those_of_a_later_benchmark(ws, tmp_path, kept):
    questions = ["Who sells the purple lanterns?", "Where does the old heron sleep?"]
    ws.jsonl("data/quiz.jsonl", [{"q": questions[0]}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", rows={"text": "q"})
    ws.corpus("solo", [*rows([1], text=questions[0]), *rows([2], text=questions[1])])
    ws.api.prepare("solo")
    ws.commit()
    ws.api.signoff("solo")
    ws.api.release("solo")
    ws.api.publish("solo", to=str(tmp_path / "out"))
    ws.jsonl("data/quiz.jsonl", [{"q": one} for one in questions[1 - kept :]])
    ws.commit()
    with pytest.raises(Refused, match="short text"):
        ws.api.publish("solo", to=str(tmp_path / "again"))


def test_a_copy_that_lost_its_data_does_not_pass_by_the_workspaces_files(ws, tmp_path):
    released_alone(ws, "solo", rows([70]))
    ws.api.publish("solo", to=str(tmp_path / "out"))
    assert ws.cli("verify", "--record", tmp_path / "out/release.json").code == 0
    (tmp_path / "out/data/solo.jsonl").unlink()
    assert ws.cli("verify", "--record", tmp_path / "out/release.json").code == 1


def test_a_release_whose_parent_is_withdrawn_later_is_signed_off_and_released_again(ws, there):
    released_alone(ws, "first", rows(range(9)))
    ws.corpus("second", rows(range(8, -1, -1)), parent="first")
    release(ws, "second")
    ws.api.publish("second", to=there.to)
    ws.api.withdraw("first", "Its card was wrong.")
    ws.commit()
    with pytest.raises(Refused, match="was withdrawn"):
        ws.api.load("second")
    ws.api.signoff("second")
    assert [(one.revision, one.written) for one in map(ws.api.release, ["second"] * 2)] == [(2, True), (2, False)]
    assert ws.api.load("second", released=True).files
    assert ws.api.publish("second", to=there.to).revision == 2
    assert ws.api.verify(published=True).ok and ws.api.verify().ok


def test_a_file_that_was_there_first_is_not_deleted_though_it_has_the_published_bytes(ws, tmp_path):
    ws.corpus("v1", rows(range(5)))
    ws.corpus("v2", rows(range(3)), parent="v1")
    (own := tmp_path / "nas/data/v1.jsonl").parent.mkdir(parents=True)
    own.write_text(ws.read("data/v1.jsonl"))
    for name in ("v1", "v2"):
        ws.ready(name)
        ws.api.release(name)
    for _ in range(2):
        ws.api.publish("v1", to=tmp_path / "nas")
    with pytest.raises(Refused, match=r"were there first.*data/v1.jsonl"):
        ws.api.publish("v2", to=tmp_path / "nas")
    assert own.exists() and ws.api.publish("v2", to=tmp_path / "nas", replace=True).deleted == ("data/v1.jsonl",)
