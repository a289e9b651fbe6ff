"""What git knows of a workspace. Every way in which git can be absent is one `Unavailable`, with git's reason."""

import re
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from registry.model.errors import RegistryError, Unavailable
from registry.system.snapshot import Snapshot

_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def checkout_hashes(content: bytes) -> set[str]:
    """The sha256s that a committed file can have in a work tree, where git may have converted its line ends."""
    return {sha256(one).hexdigest() for one in (content, re.sub(rb"\r?\n", b"\r\n", content))}


class Git:
    """Paths are relative to the workspace, which may be any folder of a repository or of a linked worktree."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _program(self) -> Any:
        try:
            import git
        except ImportError as error:
            raise Unavailable("the git program was not found") from error
        return git.Git(self.root)

    def run(self, *arguments: str) -> bytes:
        program = self._program
        from git import GitCommandNotFound

        try:
            status, output, errors = program.execute(
                [program.GIT_PYTHON_GIT_EXECUTABLE or "git", *arguments],
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
                strip_newline_in_stdout=False,
                env=_ENVIRONMENT,
            )
        except GitCommandNotFound as error:
            raise Unavailable("the git program was not found") from error
        if status:
            reason = (errors.splitlines() or [f"git {arguments[0]} failed"])[0].removeprefix("fatal: ")
            # The reason is recorded, and no record holds a local path.
            raise Unavailable(re.sub(r" (at|in) '?(/|[A-Za-z]:).*| /\S*(?=\))", "", reason))
        return bytes(output)

    def ask(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="surrogateescape").strip()

    @cached_property
    def head(self) -> str:
        self.ask("rev-parse", "--git-dir")
        if (commit := self.commit("HEAD")) is None:
            raise Unavailable("the repository has no commit yet")
        return commit

    @cached_property
    def prefix(self) -> str:
        return self.ask("rev-parse", "--show-prefix")

    @cached_property
    def shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def _object(self, name: str) -> str | None:
        try:
            return self.ask("rev-parse", "--verify", "--end-of-options", name)
        except Unavailable:
            return None

    def commit(self, revision: str) -> str | None:
        return self._object(f"{revision}^{{commit}}")

    def blob(self, commit: str, path: str) -> str | None:
        return self._object(f"{commit}:./{path}")

    def content(self, blob: str) -> bytes:
        return self.run("cat-file", "blob", blob)

    def blob_now(self, path: str) -> str:
        """The id that the work tree's file would be committed under, after git's own line-end conversion."""
        return self.ask("hash-object", "--", path)

    def history(self, path: str, most: int) -> list[str]:
        """The commits that changed the file, newest first."""
        return self.ask("rev-list", f"--max-count={most}", self.head, "--", path).split()

    def is_cut_off(self, commit: str) -> bool:
        """At the edge of a shallow clone every file seems new, so history there names the wrong commit."""
        return self.shallow and self.commit(f"{commit}^") is None

    def uncommitted(self, paths: Iterable[str]) -> list[str]:
        """By content: git's index trusts sizes and times, and can be told to overlook a file."""
        listed = sorted(set(paths))
        self.ask("rev-parse", "--git-dir")
        committed = self._tree(self.head, *listed) if self.commit("HEAD") else {}
        present = [path for path in listed if (self.root / path).is_file()]
        now = dict(zip(present, self.ask("hash-object", "--", *present).split(), strict=True))
        return [path for path in listed if path not in now or now[path] != committed.get(path)]

    def modified(self) -> list[str]:
        """Tracked files below the workspace that differ from HEAD. `git diff` would lock and rewrite the index."""
        entries = self.run("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--", ".")
        return [
            one[3:].removeprefix(self.prefix) for one in entries.decode(errors="surrogateescape").split("\0") if one
        ]

    def _tree(self, commit: str, *paths: str) -> dict[str, str]:
        entries = [
            entry.split("\t", 1) for entry in self.ask("ls-tree", "-rz", commit, "--", *paths).split("\0") if entry
        ]
        return {path: head.split()[2] for head, path in entries if head.split()[1] == "blob"}

    def snapshot(self, revision: str) -> Snapshot:
        try:
            commit = self.head and self.commit(revision)
        except Unavailable as error:
            raise RegistryError(f"revision {revision} cannot be read: {error.message}") from error
        if not commit:
            more = " This is a shallow clone: `git fetch --unshallow` brings the rest." if self.shallow else ""
            raise RegistryError(f"git has no revision {revision}.{more}")
        blobs = self._tree(commit)

        def read(path: str) -> bytes | None:
            return bytes(self._program.get_object_data(blobs[path])[3]) if path in blobs else None

        return Snapshot(read, lambda folder: [path for path in blobs if path.startswith(f"{folder}/")], commit)
