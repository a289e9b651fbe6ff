import io
import logging
import traceback
from hashlib import sha256

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows
from hub_server import TOKEN, Large, serving

from registry.model.errors import RegistryError
from registry.model.limits import REQUEST_BYTES
from registry.storage.files import locate
from registry.storage.remote import Remote

ROOT = "hf://datasets/owner/books"
LINE = b'{"id": 1}\n'
FILES = {
    ".gitattributes": b"",
    "README.md": b"# Books",
    "data/.hidden/c.jsonl": LINE,
    "data/a.jsonl": LINE,
    "data/b [1]#ü%20.jsonl": Large(LINE * 2),
    "data/sub/c.jsonl": LINE * 3,
    "data/sub/empty.jsonl": b"",
    "database.jsonl": LINE,
}
DATA = list(FILES)[3:7]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("hf")) as hub:
        yield hub


@pytest.fixture
def books(server, ws):
    server.reset()
    repository = server.create("owner/books")
    repository.push(FILES)
    ws.config("corpus", "v1", files=f"{ROOT}/data")
    return repository


def listed(entry):
    return [file.path for file in locate({"": [entry]}, ".").files]


@pytest.mark.parametrize(
    ("entry", "paths"),
    [
        ("", ["README.md", *DATA, "database.jsonl"]),
        ("/data", DATA),
        ("/data/", DATA),
        ("/data/*", DATA),
        ("/data/**", DATA),
        ("/data/*.jsonl", DATA[:2]),
        ("/**/*.jsonl", [*DATA, "database.jsonl"]),
        ("/*/s?b/[a-c].jsonl", ["data/sub/c.jsonl"]),
        ("/data/b [1]#ü%20.jsonl", [DATA[1]]),
        ("/data/.hidden", ["data/.hidden/c.jsonl"]),
        ("/dat", []),
        ("/other/*", []),
        ("@nowhere/data", []),
    ],
)
def test_files_folders_and_globs_over_several_pages(books, entry, paths):
    assert listed(ROOT + entry) == [f"{ROOT}/{path}" for path in paths]


@pytest.mark.parametrize("revision", ["v1", "refs/convert/parquet", "refs%2Fconvert%2Fparquet", "a1" * 20])
def test_a_revision_is_read_and_named_as_it_was_written(ws, books, revision):
    books.refs["v1"] = books.push({"data/old.jsonl": LINE * 5}, ref="refs/convert/parquet", sha="a1" * 20)
    ws.config("corpus", "v1", files=f"{ROOT}@{revision}/data")
    assert [(file.path, file.rows) for file in ws.api.stamp("v1").files] == [(f"{ROOT}@{revision}/data/old.jsonl", 5)]


@pytest.mark.parametrize("pattern", ["data/**", "*/*.jsonl", "**/c.jsonl", "data/sub/[c-e]*"])
def test_the_librarys_own_file_system_finds_the_same_names(books, pattern):
    from huggingface_hub import HfFileSystem

    found = HfFileSystem(skip_instance_cache=True).glob(f"{ROOT}@main/{pattern}", detail=True)
    names = [f"hf://{name}" for name, about in found.items() if about["type"] == "file" and "/." not in name]
    assert listed(f"{ROOT}@main/{pattern}") == names != []


def test_a_renamed_repository_and_a_model(ws, server, books):
    server.repositories["datasets", "owner/old"] = server.repositories["models", "owner/books"] = books
    for root in ("hf://datasets/owner/old", "hf://owner/books"):
        ws.config("corpus", "v1", files=f"{root}/data")
        stamp = ws.api.stamp("v1", replace=True)
        assert [file.sha256 for file in stamp.files] == [sha256(FILES[path]).hexdigest() for path in DATA]


def test_parquet_is_read_by_ranges(ws, books):
    pq.write_table(pa.Table.from_pylist(rows(range(40_000))), table := io.BytesIO(), compression="none")
    books.push({"data/0.parquet": Large(table.getvalue())})
    stamp = ws.api.stamp("v1")
    assert (stamp.rows, stamp.sha256) == (40_000, sha256(table.getvalue()).hexdigest())


@pytest.mark.parametrize(
    "files",
    [
        FILES | {"data/a.jsonl": LINE * 2},
        FILES | {"data/a.jsonl": LINE.replace(b"1", b"2")},
        FILES | {"data/sub/empty.jsonl": LINE},
        FILES | {"data/sub/new.jsonl": LINE},
        {path: content for path, content in FILES.items() if path != "data/a.jsonl"},
    ],
)
def test_one_process_sees_a_change(ws, books, files):
    ws.api.stamp("v1")
    assert ws.api.verify("v1").ok
    books.push(files)
    assert not ws.api.verify("v1").ok
    books.push(FILES)
    assert ws.api.verify("v1").ok


def test_a_push_during_a_listing_or_a_read_mixes_no_two_commits(server, books):
    server.faults["tree"] = [None, lambda: books.push({"data/big": b"a" * (REQUEST_BYTES + 1)})]
    assert listed(f"{ROOT}/data") == [f"{ROOT}/{path}" for path in DATA]
    file = Remote(f"{ROOT}/data/big", "big")
    assert file.read(0, 1) == b"a"
    books.push({"data/big": b"b" * (REQUEST_BYTES + 1)})
    assert file.read(REQUEST_BYTES, 9) == b"a"


@pytest.mark.parametrize(("access", "message"), [("gated", "is gated"), ("private", "or is private")])
def test_a_login_is_asked_for_and_then_works(ws, books, monkeypatch, access, message):
    ws.api.stamp("v1")
    setattr(books, access, True)
    done = ws.cli("verify", "v1")
    assert done.code == 2 and message in done.err and "HF_TOKEN" in done.err
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert ws.api.verify("v1").ok


def test_a_busy_hub_is_asked_again_unless_it_asks_for_too_long(ws, server, books):
    server.faults |= {"resolve": [(429, {})], "cdn": [(503, {})]}
    assert ws.api.stamp("v1").rows == 6 and not any(server.faults.values())
    server.faults["tree"] = (429, {"RateLimit": '"api";r=0;t=3600'})
    with pytest.raises(RegistryError, match="HTTP 429, and the server asks for a wait of at least 3,600 seconds"):
        ws.api.verify("v1")


def test_the_signature_of_a_redirect_reaches_no_error_and_no_log(ws, server, books, caplog):
    caplog.set_level(logging.DEBUG)
    server.faults["cdn"] = (403, {})
    with pytest.raises(RegistryError, match="HTTP 403") as raised:
        ws.api.stamp("v1")
    assert "hunter2" not in "".join([*traceback.format_exception(raised.value), caplog.text])


@pytest.mark.parametrize("entry", ["hf://datasets/books", "hf://datasets/owner/bo oks/data", "hf://"])
def test_a_malformed_place_says_how_to_write_one(books, entry):
    with pytest.raises(RegistryError, match="OWNER/NAME"):
        listed(entry)
