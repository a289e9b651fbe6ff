"""One small builder of real workspaces, in real git repositories."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from click.testing import CliRunner

from registry import Workspace
from registry.cli.app import registry


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def rows(numbers, source="books", **more):
    return [{"id": f"r{n}", "text": f"row number {n}", "source": source, **more} for n in numbers]


def need_ssh_keygen():
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")


class Builder:
    def __init__(self, root, git=True):
        self.root = Path(root)
        self.write("conf/registry.yaml", "")
        self.api = Workspace(self.root)
        if git:
            self.git("init", "-q", "-b", "main")

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def replace(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def tamper(self, path, old, new):
        """Other bytes, with the size and the times kept."""
        before = (self.root / path).stat()
        assert len(old) == len(new)
        self.replace(path, old, new)
        os.utime(self.root / path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def jsonl(self, path, values):
        return self.write(path, "".join(json.dumps(value) + "\n" for value in values))

    def config(self, kind, name, /, **keys):
        """Writes a config, or sets keys in the one that is there. None removes a key."""
        file = self.root / f"conf/{kind}/{name}.yaml"
        values = (yaml.safe_load(file.read_text()) or {} if file.exists() else {}) | keys
        self.write(file, yaml.safe_dump({k: v for k, v in values.items() if v is not None}, sort_keys=False))

    def source(self, name, license="CC-BY-4.0", **keys):
        self.config(
            "source", name, **{"title": name.title(), "creator": f"The {name} project", "license": license} | keys
        )

    def corpus(self, name, values, stamp=True, **keys):
        """A corpus that lacks only a card and a commit to be released."""
        if not (self.root / "conf/source/books.yaml").exists():
            self.source("books")
        self.jsonl(f"data/{name}.jsonl", values)
        defaults = {
            "files": f"data/{name}.jsonl",
            "publish": {"license": "CC-BY-4.0", "documents": [f"cards/{name}.md"]},
        }
        first = {} if "parent" in keys else {"rows": {"id": "id", "source": "source"}, "sources": ["books"]}
        self.config("corpus", name, **defaults | first | keys)
        return self.api.stamp(f"corpus={name}") if stamp else None

    def ready(self, subject):
        self.api.card(subject)
        self.commit()

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Step")
        return self.git("rev-parse", "HEAD")

    def key(self, name, listed_as=None):
        """A real SSH key beside the workspace, listed in conf/allowed_signers."""
        need_ssh_keygen()
        file = self.root.parent / f"key-{name}"
        if not file.exists():
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file], check=True)
        with (self.root / "conf/allowed_signers").open("a") as signers:
            signers.write(f"{listed_as or name}@example.org {Path(f'{file}.pub').read_text().strip()}\n")
        return file

    def cli(self, *arguments):
        done = CliRunner().invoke(registry, ["-C", str(self.root), *map(str, arguments)], catch_exceptions=False)
        return Result(done.exit_code, done.stdout, done.stderr)

    def blocking(self, subject, **options):
        """The status of each finding that blocks, by its id."""
        return {one.id: one.status for one in self.api.check(subject, **options).findings if one.blocks}

    def files(self):
        """Every file but git's own, to show that a command wrote nothing."""
        paths = [path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts]
        return {path: path.read_bytes() for path in paths}
