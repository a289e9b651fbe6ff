"""A Hugging Face Hub on loopback, with the routes that the client needs."""

import json
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

FIRST, SECOND = "a1" * 20, "b2" * 32


class Hub(ThreadingHTTPServer):
    """One repository. `faults` maps a route to a status with its headers, or to an event to hang on."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        self.commits, self.refs, self.faults, self.requests = {}, {}, {}, []
        self.repo, self.info = "datasets/owner/books", {"id": "owner/books", "gated": False}
        features = [{"name": "text", "dtype": "string"}, {"name": "id", "dtype": "string"}]
        self.push(FIRST, license="cc-by-4.0", dataset_info={"features": features})

    def push(self, commit, card=b"# Books\r\n", lfs="c" * 64, **metadata):
        self.commits[commit], self.refs["main"] = {"card": card, "lfs": lfs, "metadata": metadata or None}, commit


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        hub.requests.append(self.path)
        starts = [f"/api/{hub.repo}/", f"/{hub.repo.removeprefix('models/')}/"]
        if not (start := next((one for one in starts if url.path.startswith(one)), None)):
            return self.reply(404, {"X-Error-Code": "RepoNotFound"})
        route, revision, *_ = url.path.removeprefix(start).split("/")
        if fault := hub.faults.get(route):
            return self.reply(*fault) if isinstance(fault, tuple) else fault.wait()
        revision = hub.refs.get(unquote(revision), revision)
        if not (sha := next((one for one in hub.commits if one.startswith(revision)), None)):
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        getattr(self, route)(sha, url, **hub.commits[sha])

    do_HEAD = do_GET

    def revision(self, sha, url, metadata, **rest):
        self.reply(200, {}, json.dumps({"sha": sha, "cardData": metadata, **self.server.info}).encode())

    def resolve(self, sha, url, card, **rest):
        if card is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha})
        self.reply(200, {"X-Repo-Commit": sha, "ETag": f'"{sha1(card).hexdigest()}"'}, card)

    def tree(self, sha, url, lfs, **rest):
        if "cursor" in url.query:
            large = {"type": "file", "path": "data/0.parquet", "size": 9, "oid": sha1(lfs.encode()).hexdigest()}
            return self.reply(200, {}, json.dumps([large | {"lfs": {"oid": lfs, "size": 9}}]).encode())
        page = [{"type": "directory", "path": "data"}, {"type": "file", "path": "x.py", "size": 1, "oid": "d" * 40}]
        self.reply(200, {"Link": f'<{self.server.url}{url.path}?cursor=1>; rel="next"'}, json.dumps(page).encode())

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)
