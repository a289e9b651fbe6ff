"""What git knows of a workspace. Every way in which git can be absent is one `Unavailable`, with git's reason."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from registry.model.errors import RegistryError, Unavailable
from registry.system.snapshot import Snapshot

_ENVIRONMENT = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# Git sets these for a hook, to name the repository that runs it. With GIT_DIR set, git takes whatever folder it is
# started in for the top of that repository's work tree.
_HOOK_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
)
HISTORY_SEARCHED = 200
_NAMES = ("-z", "--name-only", "--no-renames")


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

        class OutsideHooks(git.Git):
            """GitPython can set a variable and cannot remove one, so `env` does that."""

            def execute(self, command: Any, *arguments: Any, **options: Any) -> Any:
                unset = [word for name in _HOOK_VARIABLES if name in os.environ for word in ("-u", name)]
                return super().execute(["env", *unset, *command] if unset else command, *arguments, **options)

        return OutsideHooks(self.root)

    def run(self, *arguments: str, stdin: IO[bytes] | None = None) -> bytes:
        program = self._program
        from git import GitCommandNotFound

        try:
            status, output, errors = program.execute(
                [program.GIT_PYTHON_GIT_EXECUTABLE or "git", *arguments],
                istream=stdin,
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
        """Runs git, and returns its output as text."""
        return self.run(*arguments).decode(errors="surrogateescape").strip()

    @cached_property
    def head(self) -> str:
        self.ask("rev-parse", "--git-dir")
        if (commit := self.commit("HEAD")) is None:
            raise Unavailable("the repository has no commit yet")
        return commit

    @cached_property
    def prefix(self) -> str:
        """The path from the top of the repository to the workspace."""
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
        return self._blobs(commit, [path]).get(path)

    def _blobs(self, commit: str, paths: list[str]) -> dict[str, str]:
        """The blob id of each path that is a file in the commit. Links are followed, as they are in the work tree."""
        with TemporaryFile() as asked:
            asked.writelines(os.fsencode(f"{commit}:{self.prefix}{path}\n") for path in paths)
            asked.seek(0)
            replies = self.run(
                "cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks", stdin=asked
            )
        # A link that leads to no file is answered in two lines.
        lines = re.sub(rb"(?m)^(symlink|dangling|loop|notdir) \d+\n", b"none ", replies).split(b"\n")
        return {path: line[5:].decode() for path, line in zip(paths, lines, strict=False) if line.startswith(b"blob ")}

    def is_reachable(self, commit: str) -> bool:
        """Whether HEAD, a branch or a tag leads to it. A rewritten commit lingers here, but no clone gets it."""
        return not self.ask("rev-list", "--max-count=1", commit, "--not", "HEAD", "--branches", "--tags", "--remotes")

    def content(self, blob: str) -> bytes:
        return self.run("cat-file", "blob", blob)

    def work_tree_blob(self, path: str) -> str:
        """The id that the work tree's file would be committed under, after git's own line-end conversion."""
        return self.ask("hash-object", "--", path)

    def history(self, path: str, most: int) -> list[str]:
        """The commits that changed the file, newest first."""
        target = os.path.relpath((self.root / path).resolve(), self.root)
        return self.ask("rev-list", f"--max-count={most}", self.head, "--", path, target).split()

    def commit_holding(self, path: str, sha256: str) -> str | None:
        """The newest commit in HEAD's history that gave the file this content."""
        for commit in self.history(path, HISTORY_SEARCHED):
            blob = self.blob(commit, path)
            if blob and sha256 in checkout_hashes(self.content(blob)) and not self.is_shallow_edge(commit):
                return commit
        return None

    def is_shallow_edge(self, commit: str) -> bool:
        """At the edge of a shallow clone every file seems new, so history there names the wrong commit."""
        return self.shallow and self.commit(f"{commit}^") is None

    def uncommitted(self, paths: Iterable[str], if_committed: Iterable[str] = ()) -> list[str]:
        """The paths whose content differs from HEAD's.

        Git's index is not asked, since it trusts sizes and times, and can be told to overlook a file.
        A path in `if_committed` counts only where HEAD has it, and it has been edited or removed.
        """
        needed = set(paths)
        listed = sorted({*needed, *if_committed})
        self.ask("rev-parse", "--git-dir")
        committed = self._blobs(self.head, listed) if self.commit("HEAD") else {}
        listed = [path for path in listed if path in needed or path in committed]
        present = [path for path in listed if (self.root / path).is_file()]
        now = dict(zip(present, self.ask("hash-object", "--", *present).split(), strict=True))
        return [path for path in listed if path not in now or now[path] != committed.get(path)]

    def tracked(self, paths: Iterable[str]) -> set[str]:
        """The files at or under these paths that HEAD holds. A path outside the repository holds none."""
        inside = [path for path in paths if not os.path.normpath(f"{self.prefix}{path}").startswith("..")]
        return set(self._listed("ls-tree", "-rz", "--name-only", self.head, "--", *inside)) if inside else set()

    def absent_submodules(self, under: Sequence[str]) -> list[str]:
        """Those that a clone left as empty folders."""
        entries = (one.split("\t", 1) for one in self._listed("ls-files", "-z", "--stage", "--", *under))
        return [path for mode, path in entries if mode.startswith("160000") and not any((self.root / path).glob("*"))]

    def changed_since(self, commit: str) -> set[str]:
        """The tracked files, anywhere in the repository, that later commits changed or that differ from HEAD."""
        return {*self._changed(commit, self.head), *self.modified(under=())}

    def changed_only_in(self, commit: str) -> set[str]:
        """The files that it changed after HEAD's history left it, and that HEAD does not have alike."""
        return self._changed(self.ask("merge-base", commit, self.head), commit) & self._changed(self.head, commit)

    def deleted_since(self, time: str) -> set[str]:
        """The files that a commit from then on removed or renamed, or that only the work tree lacks."""
        listed = self._listed("log", f"--since={time}", "--diff-filter=D", "--format=", "--no-relative", *_NAMES)
        paths = {*map(self._from_workspace, listed), *self.modified(under=())}
        return {path for path in paths if not os.path.lexists(self.root / path)}

    def modified(self, under: Sequence[str] = (".",)) -> list[str]:
        """Tracked files that differ from HEAD. `git diff` would lock and rewrite the index."""
        entries = self._listed("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--", *under)
        return [self._from_workspace(one[3:]) for one in entries]

    def _changed(self, old: str, new: str) -> set[str]:
        return set(map(self._from_workspace, self._listed("diff-tree", "-r", *_NAMES, old, new)))

    def _listed(self, *arguments: str) -> list[str]:
        return list(filter(None, self.run(*arguments).decode(errors="surrogateescape").split("\0")))

    def _from_workspace(self, path: str) -> str:
        """For a path from the top of the repository."""
        return (
            path.removeprefix(self.prefix)
            if path.startswith(self.prefix)
            else posixpath.relpath(f"/{path}", f"/{self.prefix}")
        )

    def _tree(self, commit: str) -> tuple[dict[str, str], set[str]]:
        """Each entry's id, and which of the entries are links or submodules."""
        entries = [entry.split("\t", 1) for entry in self.ask("ls-tree", "-rz", commit).split("\0") if entry]
        links = {path for head, path in entries if head.startswith(("120000", "160000"))}
        return {path: head.split()[2] for head, path in entries}, links

    def snapshot(self, revision: str) -> Snapshot:
        try:
            commit = self.head and self.commit(revision)
        except Unavailable as error:
            raise RegistryError(f"revision {revision} cannot be read: {error.message}") from error
        if not commit:
            more = " This is a shallow clone: `git fetch --unshallow` brings the rest." if self.shallow else ""
            raise RegistryError(f"git has no revision {revision}.{more}")
        blobs, links = self._tree(commit)

        def refuse_link(path: str) -> None:
            """A revision does not hold what lies behind a link or submodule, and that must not pass for no file."""
            for link in links.intersection([path, *map(str, PurePosixPath(path).parents)]):
                raise RegistryError(f"is a link or a submodule, and cannot be read at revision {revision}", link)

        def read(path: str) -> bytes | None:
            if path in blobs and path not in links:
                return bytes(self._program.get_object_data(blobs[path])[3])
            if links and (blob := self.blob(commit, path)):
                return self.content(blob)
            refuse_link(path)
            return None

        def under(folder: str) -> list[str]:
            refuse_link(folder)
            return [path for path in blobs if path.startswith(f"{folder}/")]

        return Snapshot(read, under, commit)
