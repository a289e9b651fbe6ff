import gzip
import io
import json
import random
import re
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sweeps import Side, diff_rows, measure

from registry import Workspace
from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.structs import amended
from registry.storage.cache import Cache
from registry.storage.files import DataFile, locate
from registry.storage.hashing import hash_files
from registry.storage.remote import public_name
from registry.storage.workers import Workers

LAYOUT = Layout(id="id")
ROWS = [{"id": number, "t": random.Random(number).randbytes(2000).hex()} for number in range(400)]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
pq.write_table(pa.Table.from_pylist(ROWS), TABLE := io.BytesIO(), row_group_size=100)
FILES = {"a.jsonl": LINES, "a.jsonl.gz": gzip.compress(LINES, 1), "a.parquet": TABLE.getvalue(), "empty.jsonl": b""}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = FILES.get(self.path[1:].partition("?")[0])
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")) if self.server.ranges else None
        self.send_response(self.server.status or (404 if content is None else 206 if asked else 200))
        content = (content[int(asked[1]) : int(asked[2]) + 1] if asked else content) or b""
        if self.server.lengths:
            self.send_header("Content-Length", str(len(content)))
        for header in self.server.headers:
            self.send_header(*header)
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        self.server.drops -= 1
        self.wfile.write(content[: len(content) // 2] if self.server.drops >= 0 else content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.ranges, server.lengths, server.drops, server.status = True, True, 0, None
        server.headers = []
        server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def s3(monkeypatch, tmp_path):
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    for name, value in {
        "ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": str(tmp_path / "none"),
        "SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    yield s3fs.S3FileSystem()
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def unnamed(file):
    with Workers(Cache()) as workers:
        measured = measure([file], LAYOUT, workers)
    return amended(measured.files[0], path=""), measured.census


@pytest.mark.parametrize("name", FILES)
def test_a_url_measures_as_its_local_copy(web, put, tmp_path, name):
    web.ranges = name.endswith("parquet")
    [file] = locate({"": [f"{web.url}/{name}?signature=secret"]}, tmp_path).files
    assert file.path == f"{web.url}/{name}"
    assert unnamed(file) == unnamed(put(name, FILES[name]))


def test_s3_folders_globs_and_files(s3, put, workers, tmp_path):
    s3.mkdir("bucket")
    for name, content in {**FILES, ".hidden": b"x", "sub/b[1].jsonl": b"{}"}.items():
        s3.pipe(f"bucket/v1/{name}", content)

    def listed(entry):
        listing = locate({"": [f"s3://bucket/{entry}"]}, tmp_path)
        return [file.path.removeprefix("s3://bucket/v1/") for file in listing.files] or listing.missing

    assert listed("v1") == listed("v1/") == listed("v1/*") == listed("") == [*FILES, "sub/b[1].jsonl"]
    assert listed("v1/a.j*") == listed("*/a.j*") == ["a.jsonl", "a.jsonl.gz"]
    assert listed("v1/sub/b[1].jsonl") == ["sub/b[1].jsonl"]
    assert listed("v2") == ("s3://bucket/v2",)
    files = locate({"": ["s3://bucket/v1"]}, tmp_path).files
    assert [file.listed_size for file in files] == [*map(len, FILES.values()), 2]
    for file, name in zip(files, FILES, strict=False):
        assert unnamed(file) == unnamed(put(name, FILES[name]))
    diff = diff_rows(Side(files[2:3], LAYOUT), Side((put("new.jsonl", ROWS[:-1]),), LAYOUT), workers)
    assert (diff.counts.kept, diff.examples[0].old.value) == (399, ROWS[-1])


def test_a_dropped_connection_is_tried_again_and_never_hashed(web, put, workers):
    file = DataFile("a.jsonl", f"{web.url}/a.jsonl")
    web.drops = 1
    assert hash_files([file], workers) == hash_files([put("a.jsonl", LINES)], workers)
    web.drops = 100
    with pytest.raises(RegistryError, match="cannot be read"):
        hash_files([file], workers)
    web.lengths = False
    with pytest.raises(RegistryError, match="gives no length"):
        hash_files([file], workers)


def test_a_url_is_fetched_once_for_each_measure_and_its_new_content_is_noticed(web, workers, monkeypatch):
    file = DataFile("a.jsonl", f"{web.url}/a.jsonl")
    assert measure([file], LAYOUT, workers) == measure([file], LAYOUT, workers)
    assert -web.drops == 2
    monkeypatch.setitem(FILES, "a.jsonl", LINES.replace(b'"id": 1,', b'"id": 2,'))
    assert measure([file], LAYOUT, workers).census.duplicate_ids.count == 1


@pytest.mark.parametrize(
    ("header", "message"),
    [(("Content-Type", "text/html; charset=utf-8"), "is a web page"), (("Content-Encoding", "gzip"), "on the way")],
)
def test_a_response_that_is_not_the_stored_file_is_refused(web, workers, header, message):
    web.headers = [header]
    with pytest.raises(RegistryError, match=message):
        hash_files([DataFile("a.jsonl", f"{web.url}/a.jsonl")], workers)


def test_a_stored_gzip_may_be_served_with_its_encoding(web, put):
    web.headers, name = [("Content-Encoding", "gzip")], "a.jsonl.gz"
    assert unnamed(DataFile(name, f"{web.url}/{name}")) == unnamed(put(name, FILES[name]))


def test_parquet_needs_a_server_with_ranges(web):
    web.ranges = False
    with pytest.raises(RegistryError, match="ranges"):
        unnamed(DataFile("a.parquet", f"{web.url}/a.parquet"))


@pytest.mark.parametrize("status", [403, 404, 500])
def test_no_error_shows_a_credential(web, workers, tmp_path, status):
    url = web.url.replace("://", "://user:hunter2@") + "/a.jsonl?token=hunter2"
    [file] = locate({"": [url]}, tmp_path).files
    web.status, web.headers = status, [("Retry-After", "86400")]
    with pytest.raises(RegistryError, match="is not there" if status == 404 else f"HTTP {status}") as raised:
        hash_files([file], workers)
    assert isinstance(raised.value, Unavailable) == (status == 404)
    assert "hunter2" not in "".join([*traceback.format_exception(raised.value), repr(file)])


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("s3://key:se/cr+et@bucket/a", "s3://bucket/a"),
        ("https://token@host:8080/a@b?c=d@e", "https://host:8080/a@b"),
        ("https://host/a#secret", "https://host/a"),
        ("hf://datasets/owner/name@main/a#1.jsonl", "hf://datasets/owner/name@main/a#1.jsonl"),
        ("abfs://box@account.example/a", "abfs://box@account.example/a"),
    ],
)
def test_recorded_names(url, name):
    assert public_name(url) == name


def test_a_diff_names_remote_files_as_it_does_local_ones(web, put, tmp_path):
    put("conf/registry.yaml", "{}")
    put("conf/corpus/far.yaml", f"files: {web.url}/a.jsonl")
    put("conf/corpus/near.yaml", f"files: {put('data/a.jsonl', LINES).path}")
    workspace = Workspace(tmp_path)
    for name in ("far", "near"):
        workspace.stamp(name)
    found = workspace.diff("far", "near")
    assert (found.files, found.rows["kept"]) == ({}, len(ROWS))
    with pytest.raises(RegistryError, match=r"a\.jsonl: a URL cannot be compared as a plain file"):
        workspace.diff(f"{web.url}/a.jsonl?token=hunter2", "near")
