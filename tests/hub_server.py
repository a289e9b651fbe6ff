"""A Hugging Face Hub on loopback. Another endpoint is one line in `ROUTES` and one method of `Handler`."""

import json
import re
import sys
import threading
from base64 import b64decode
from contextlib import contextmanager
from fnmatch import fnmatch
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

TOKEN, READ_TOKEN = "hf_loopback", "hf_readonly"
# Files of this size and above go to Git LFS when they are uploaded.
LARGE_BYTES = 20_000
SIGNATURE = "response-content-disposition=inline%3B+filename%2A%3DUTF-8%27%27a&Signature=hunter2%2fb%7Ec"
_REPOSITORY = r"(?P<name>[^/]+/[^/]+)"
_API = rf"/api/(?P<kind>datasets|models)/{_REPOSITORY}"
# The name of the handler, the methods and the path. A `name` and a `revision` are looked up before it is called.
ROUTES = [
    ("revision", "GET", rf"{_API}(/revision/(?P<revision>[^/]+))?"),
    ("tree", "GET", rf"{_API}/tree/(?P<revision>[^/]+)(/(?P<path>.+))?"),
    ("paths_info", "POST", rf"{_API}/paths-info/(?P<revision>[^/]+)"),
    ("create", "POST", r"/api/repos/create"),
    ("validate", "POST", r"/api/validate-yaml"),
    ("preupload", "POST", rf"{_API}/preupload/(?P<revision>[^/]+)"),
    ("batch", "POST", rf"/((?P<kind>datasets)/)?{_REPOSITORY}\.git/info/lfs/objects/batch"),
    ("upload", "PUT", r"/upload/(?P<hashed>\w+)"),
    ("make_commit", "POST", rf"{_API}/commit/(?P<revision>[^/]+)"),
    ("tag", "POST", rf"{_API}/tag/(?P<revision>[^/]+)"),
    ("cdn", "GET HEAD", r"/cdn/(?P<hashed>\w+)"),
    ("resolve", "GET HEAD", rf"/((?P<kind>datasets)/)?{_REPOSITORY}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"),
]
WRITING = ("create", "preupload", "batch", "make_commit", "tag")


class Large(bytes):
    """Content in Git LFS: the Hub lists its sha256, and redirects to a signed URL for it."""


class XetOnly(Large):
    """Content of which the Hub lists only a Xet hash."""


def xet_hash(content):
    return sha256(b"xet" + content).hexdigest()


def blob_id(content):
    return sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Commit(NamedTuple):
    files: dict
    card_data: dict | None


class Repository:
    """Only the holder of `TOKEN` sees a private one, or gets the files and hashes of a gated one."""

    def __init__(self, name):
        self.name, self.commits, self.refs = name, {}, {}
        self.gated = self.private = False

    def push(self, files, card_data=None, ref="main", sha=None):
        """A commit of exactly these files."""
        sha = sha or sha1(repr((self.refs, files)).encode()).hexdigest()
        self.commits[sha], self.refs[ref] = Commit(dict(files), card_data), sha
        return sha

    def find(self, revision):
        revision = self.refs.get(revision, revision)
        return next((sha for sha in self.commits if sha.startswith(revision)), None)


class Hub(ThreadingHTTPServer):
    """`faults` maps a route to a status with its headers, or to a function to call first.

    A list of them is used up by one request each. None stands for the usual answer. `stored` gives what is kept of
    each committed file.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.repositories, self.large, self.faults, self.requests, self.page_size = {}, {}, {}, [], 2
        self.stored = lambda content: content

    def create(self, name, kind="datasets"):
        self.repositories[kind, name] = Repository(name)
        return self.repositories[kind, name]

    def handle_error(self, *arguments):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*arguments)


@contextmanager
def serving(home):
    """A Hub that the library asks. The library reads its environment when it is imported, so it is imported afresh."""
    with Hub() as hub, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ENDPOINT", hub.url)
        patch.setenv("HF_HOME", str(home))
        patch.setenv("no_proxy", "127.0.0.1")
        for name in ("HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN"):
            patch.delenv(name, raising=False)
        for name in ("TELEMETRY", "XET"):
            patch.setenv(f"HF_HUB_DISABLE_{name}", "1")
        for name in [name for name in sys.modules if name.partition(".")[0] == "huggingface_hub"]:
            patch.delitem(sys.modules, name)
        from huggingface_hub import constants

        assert hub.url == constants.ENDPOINT
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        self.url = urlsplit(self.path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.may_write = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        self.logged_in = self.may_write or self.headers.get("Authorization") == f"Bearer {READ_TOKEN}"
        for route, methods, pattern in ROUTES:
            if self.command in methods.split() and (found := re.fullmatch(pattern, self.url.path)):
                return self.answer(route, {key: unquote(value or "") for key, value in found.groupdict().items()})
        self.reply(404)

    do_HEAD = do_POST = do_PUT = do_GET

    def answer(self, route, parts):
        fault = self.server.faults.get(route)
        if isinstance(fault, list):
            fault = fault.pop(0) if fault else None
        if callable(fault):
            fault()
        elif fault:
            return self.reply(*fault)
        if route in WRITING and not self.may_write:
            return self.reply(403 if self.logged_in else 401)
        if "name" in parts:
            name = parts.pop("name")
            self.repository = self.server.repositories.get((parts.pop("kind") or "models", name))
            if self.repository is None or (self.repository.private and not self.logged_in):
                return self.refuse(404, "RepoNotFound") if self.logged_in else self.reply(401)
            if self.repository.name != name:
                return self.reply(307, {"Location": self.path.replace(name, self.repository.name, 1)})
            self.locked_out = self.repository.gated and not self.logged_in
        if "revision" in parts:
            if not (sha := self.repository.find(parts.pop("revision") or "main")):
                return self.refuse(404, "RevisionNotFound")
            self.sha, self.commit = sha, self.repository.commits[sha]
        getattr(self, route)(**parts)

    def revision(self):
        about = {"id": self.repository.name, "gated": self.repository.gated, "private": self.repository.private}
        self.reply_json(about | {"sha": self.sha, "cardData": self.commit.card_data})

    def tree(self, path):
        query, prefix = parse_qs(self.url.query.lower()), f"{path}/" if path else ""
        files = [name for name in self.commit.files if name.startswith(prefix)]
        if path and not files:
            return self.refuse(404, "EntryNotFound")
        folders = {name[: slash.start()] for name in files for slash in re.finditer("/", name)}
        names = [name for name in (*sorted(folders), *sorted(files)) if name.startswith(prefix)]
        if query.get("recursive") != ["true"]:
            names = [name for name in names if "/" not in name.removeprefix(prefix)]
        start = int(query.get("cursor", [0])[0])
        end = start + self.server.page_size
        following = f"{self.server.url}{self.url.path}?{self.url.query.partition('&cursor')[0]}&cursor={end}"
        link = {"Link": f'<{following}>; rel="next"'} if end < len(names) else {}
        self.reply_json([self.entry(name) for name in names[start:end]], link)

    def paths_info(self):
        paths = parse_qs(self.body.decode())["paths"]
        self.reply_json([self.entry(path) for path in paths if path in self.commit.files])

    def create(self):
        asked = json.loads(self.body)
        kind, name = f"{asked.get('type', 'model')}s", f"{asked['organization']}/{asked['name']}"
        answer = json.dumps({"url": f"{self.server.url}/{kind}/{name}".replace("/models/", "/")}).encode()
        if (kind, name) in self.server.repositories:
            return self.reply(409, {}, answer)
        repository = self.server.create(name, kind)
        repository.private = asked.get("visibility") == "private"
        repository.push({".gitattributes": b"*.parquet filter=lfs\n"})
        self.reply(200, {}, answer)

    def validate(self):
        self.reply_json({})

    def preupload(self):
        ignored = self.commit.files.get(".gitignore", b"").decode().split()
        files = [
            {
                "path": file["path"],
                "uploadMode": "lfs" if file["size"] >= LARGE_BYTES else "regular",
                "shouldIgnore": any(fnmatch(file["path"], pattern) for pattern in ignored),
            }
            for file in json.loads(self.body)["files"]
        ]
        self.reply_json({"files": files})

    def batch(self):
        objects = json.loads(self.body)["objects"]
        for one in (one for one in objects if one["oid"] not in self.server.large):
            one["actions"] = {"upload": {"href": f"{self.server.url}/upload/{one['oid']}?{SIGNATURE}"}}
        self.reply_json({"objects": objects})

    def upload(self, hashed):
        if len(self.body) == int(self.headers["Content-Length"]):
            self.server.large[hashed] = self.body
            self.reply(200)

    def make_commit(self):
        (_, header), *changes = ((line["key"], line["value"]) for line in map(json.loads, self.body.splitlines()))
        if header.get("parentCommit", self.sha) != self.sha:
            return self.reply(412)
        files = dict(self.commit.files)
        for key, change in changes:
            if key == "deletedFile":
                del files[change["path"]]
            else:
                content = Large(self.server.large[change["oid"]]) if key == "lfsFile" else b64decode(change["content"])
                files[change["path"]] = self.server.stored(content)
        sha = self.repository.push(files)
        self.reply_json({"commitOid": sha, "commitUrl": f"{self.server.url}/{self.repository.name}/commit/{sha}"})

    def tag(self):
        name = json.loads(self.body)["tag"]
        if name in self.repository.refs:
            return self.reply(409)
        self.repository.refs[name] = self.sha
        self.reply(200)

    def entry(self, path):
        if (content := self.commit.files.get(path)) is None:
            return {"type": "directory", "path": path, "size": 0, "oid": "0" * 40}
        entry = {"type": "file", "path": path, "size": len(content), "oid": blob_id(content)}
        if isinstance(content, Large):
            entry["xetHash"] = "*" * 64 if self.locked_out else xet_hash(content)
            if not isinstance(content, XetOnly):
                hashed = "*" * 64 if self.locked_out else sha256(content).hexdigest()
                entry["lfs"] = {"oid": hashed, "size": len(content), "pointerSize": 130}
        return entry

    def resolve(self, path):
        if self.locked_out:
            return self.refuse(401, "GatedRepo")
        headers = {"X-Repo-Commit": self.sha}
        if (content := self.commit.files.get(path)) is None:
            return self.reply(404, headers | {"X-Error-Code": "EntryNotFound"})
        if not isinstance(content, Large):
            return self.reply_file(content, headers | {"ETag": f'"{blob_id(content)}"'})
        self.server.large[hashed := sha256(content).hexdigest()] = content
        linked = {"X-Linked-Etag": f'"{hashed}"', "X-Linked-Size": len(content)}
        self.reply(302, headers | linked | {"Location": f"{self.server.url}/cdn/{hashed}?{SIGNATURE}"})

    def cdn(self, hashed):
        return self.reply_file(self.server.large[hashed], {}) if self.url.query == SIGNATURE else self.reply(403)

    def reply_file(self, content, headers):
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            return self.reply(200, headers, content)
        if not (part := content[int(asked[1]) : int(asked[2]) + 1]):
            return self.reply(416)
        given = f"bytes {asked[1]}-{int(asked[1]) + len(part) - 1}/{len(content)}"
        self.reply(206, headers | {"Content-Range": given}, part)

    def reply_json(self, value, headers=None):
        self.reply(200, {"Content-Type": "application/json", **(headers or {})}, json.dumps(value).encode())

    def refuse(self, status, code):
        self.reply(status, {"X-Error-Code": code})

    def reply(self, status, headers=None, body=b""):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)
