import logging
import os
import subprocess
import sys
import threading
import time
from base64 import b64encode
from email.utils import formatdate
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from registry.model.errors import RegistryError
from registry.model.records.url_names import recorded_names
from registry.storage.remote import Dropped, Remote

LINE = b'{"id": 1}\n'
SIGNED = "/a%7e%2Fb.jsonl?as=inline%3B+name%2A%3DUTF-8%27%27a&se=00%3a00Z&tags[]=a|b&Signature=hunter2%2fb%7Ec~"


class Handler(BaseHTTPRequestHandler):
    """`answers` are given first, one each. Then a path in `files` is served, whatever follows `&hmac`."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        web = self.server
        web.requests.append(self)
        web.times.append(time.monotonic())
        content = web.files.get(self.path.partition("&hmac")[0]) if self.command in web.methods else None
        status, headers = web.answers.pop(0) if web.answers else (403 if content is None else 200, {})
        if self.path in web.redirects:
            status, headers = 302, {"Location": web.redirects[self.path]}
        body = content if status in (200, 206) else b""
        self.send_response(status)
        for header in {**headers, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.redirects, server.methods = {"/a.jsonl": LINE}, {}, ["GET", "HEAD"]
        server.answers, server.requests, server.times = [], [], []
        server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(web):
    return Remote(f"{web.url}/a.jsonl", "a.jsonl").read(0, 99)


@pytest.mark.parametrize("path", [SIGNED, "/absolute.jsonl", "/relative.jsonl"])
def test_a_signed_url_is_sent_as_written_and_kept_nowhere(ws, web, caplog, path):
    caplog.set_level(logging.DEBUG)
    web.files, web.methods = {SIGNED: LINE}, ["GET"]
    web.redirects = {"/absolute.jsonl": web.url + SIGNED, "/relative.jsonl": SIGNED}
    ws.config("corpus", "v1", files=web.url + path)
    done = ws.cli("stamp", "v1", "--json")
    assert done.json["rows"] == 1
    web.files.clear()
    expired = ws.cli("verify", "v1")
    assert expired.code == 2 and "HTTP 403" in expired.err
    assert "hunter2" not in done.out + expired.err + caplog.text + ws.read("manifests/corpus/v1.json")


def test_spaces_and_accents_are_escaped(ws, web):
    web.files = {"/caf%C3%A9%20rows.jsonl": LINE}
    ws.config("corpus", "v1", files=f"{web.url}/café rows.jsonl")
    assert ws.api.stamp("v1").files[0].path == f"{web.url}/café rows.jsonl"


def test_a_login_comes_from_the_url_or_from_netrc(web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login kept password one")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    fetch(web)
    Remote(web.url.replace("//", "//given:two@") + "/a.jsonl", "a.jsonl").read(0, 99)
    assert web.requests[-1].headers["Authorization"] == f"Basic {b64encode(b'given:two').decode()}"
    fetch(web)
    assert web.requests[-1].headers["Authorization"] == f"Basic {b64encode(b'kept:one').decode()}"


def test_urls_that_differ_in_their_query_are_two_files_however_they_are_signed(ws, web):
    web.files = {"/get.csv?id=1": b"a,b\n1,2\n", "/get.csv?id=2": b"a,b\n3,4\n5,6\n"}

    def declare(paths, signature):
        hashes = [sha256(web.files[path]).hexdigest() for path in paths]
        urls = [f"{web.url}{path}&hmac={signature}{number}" for number, path in enumerate(paths)]
        ws.config("corpus", "v1", files=[{"path": url, "sha256": one} for url, one in zip(urls, hashes, strict=True)])

    declare(list(web.files), "hunter2")
    files = ws.api.stamp("v1").files
    assert [(file.path, file.rows) for file in files] == [(f"{web.url}/get.csv", 1), (f"{web.url}/get#2.csv", 2)]
    declare(list(web.files), "other")
    assert ws.api.verify("v1").ok and not ws.api.stamp("v1").written
    declare(list(web.files)[::-1], "other")
    assert not ws.api.verify("v1").ok


@pytest.mark.parametrize(
    ("urls", "names"),
    [
        (["h/a?id=1", "h/b?id=2"], ["h/a", "h/b"]),
        (["h.org/v1.0/a.jsonl.gz?1", "h.org/v1.0/a.jsonl.gz?2"], ["h.org/v1.0/a.jsonl.gz", "h.org/v1.0/a#2.jsonl.gz"]),
        (["h.org?token=a", "h.org?token=b", "h.org"], ["h.org", "h.org#2", "h.org#3"]),
        (["h/a?st=CA", "h/a?st=NY"], ["h/a", "h/a#2"]),
        (["h/a?id=1&sig=x", "h/a?id=2&sig=y"], ["h/a", "h/a#2"]),
        (["h/a?X-Amz-Date=1&X-Amz-Signature=x", "h/a?X-Amz-Date=2&X-Amz-Signature=y"], ["h/a", "h/a"]),
        (["h/a?id=1&se=1&sig=x", "me:pw@h/a?id=1#top"], ["h/a", "h/a"]),
    ],
)
def test_only_another_file_gets_another_name(urls, names):
    assert list(recorded_names(f"https://{url}" for url in urls).values()) == [f"https://{name}" for name in names]


def test_one_file_signed_twice_is_listed_twice(ws, web):
    web.files = {f"/a.jsonl?Signature={one}": LINE for one in "xy"}
    ws.config("corpus", "v1", files=[web.url + path for path in web.files])
    assert "is listed twice" in ws.cli("stamp", "v1").err


def test_a_busy_server_is_waited_for(web):
    web.answers = [(429, {"Retry-After": "1"}), (502, {"Retry-After": "soon"})]
    assert fetch(web) == LINE
    first, second, third = web.times
    assert second - first >= 1 and third - second >= 1


@pytest.mark.parametrize("wait", ["86400", formatdate(time.time() + 86400, usegmt=True)], ids=["seconds", "date"])
def test_too_long_a_wait_ends_the_command_at_once(ws, web, wait):
    web.answers = [(503, {"Retry-After": wait})]
    ws.config("corpus", "v1", files=f"{web.url}/a.jsonl")
    done = ws.cli("stamp", "v1")
    assert (done.code, len(web.requests)) == (2, 1) and "HTTP 503, and the server asks for a wait" in done.err


def test_a_server_that_stays_down_is_given_up(web, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    web.answers = [(500, {})] * 99
    with pytest.raises(RegistryError, match="HTTP 500") as raised:
        fetch(web)
    assert waits == [0, 1, 2, 4, 8] and not isinstance(raised.value, Dropped)


@pytest.mark.parametrize("status", [202, 206])
def test_only_a_whole_answer_is_the_file(web, status):
    web.answers = [(status, {})]
    with pytest.raises(RegistryError, match="not with the whole file"):
        fetch(web)


def test_a_range_of_a_file_that_has_grown_is_not_used(web):
    file = Remote(f"{web.url}/a.jsonl", "a.jsonl")
    web.files["/a.jsonl"], web.answers = LINE[2:], [(206, {"Content-Range": "bytes 2-9/20"})]
    with pytest.raises(Dropped, match="changed while it was read"):
        file.read(2, 8)


FORK = """
import os, sys, threading
from registry.storage.remote import Remote

def fetch():
    assert Remote(sys.argv[1], "a.jsonl").read(0, 99)

fetch()
assert threading.active_count() == 1
if not os.fork():
    fetch()
    os._exit(0)
assert os.wait()[1] == 0
fetch()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_process_has_its_own_connection(web):
    subprocess.run([sys.executable, "-c", FORK, f"{web.url}/a.jsonl"], check=True, timeout=60)
    before, forked, after = (request.client_address for request in web.requests)
    assert before == after != forked


@pytest.mark.parametrize(
    ("query", "current"), [("v=2&Expires=1&Signature=a", False), ("v=1&Expires=9&Signature=b", True)]
)
def test_records_show_that_a_benchmarks_query_changed_unless_it_was_only_signed_again(ws, web, query, current):
    web.files["/quiz.jsonl?v=1&Expires=1&Signature=a"] = b'{"q": "Name the largest moon of Saturn."}\n'
    ws.config("benchmark", "quiz", files=f"{web.url}/quiz.jsonl?v=1&Expires=1&Signature=a")
    ws.corpus("v1", [{"id": 1, "source": "books", "text": "Plain."}])
    ws.api.scan("v1")
    ws.config("benchmark", "quiz", files=f"{web.url}/quiz.jsonl?{query}")
    assert ws.api.check("v1", only="contamination", records_only=True).ok == current
