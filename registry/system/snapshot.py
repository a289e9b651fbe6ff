"""One unchanging view of a workspace's configs, records and documents, which a whole command shares."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from registry.model.errors import RegistryError

MARKER = "conf/registry.yaml"
ALLOWED_SIGNERS = "conf/allowed_signers"


class Snapshot:
    """Paths are POSIX and relative to the workspace. Each file is read at most once."""

    def __init__(
        self, read: Callable[[str], bytes | None], under: Callable[[str], list[str]], revision: str | None = None
    ) -> None:
        self._read, self._under, self.revision = read, under, revision
        self._contents: dict[str, bytes | None] = {}
        self._listings: dict[str, list[str]] = {}

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def text(self, path: str) -> str | None:
        """With no BOM and LF line ends, so that it is the same on every checkout."""
        content = self.read(path)
        return None if content is None else decode(content, path).removeprefix("\ufeff").replace("\r\n", "\n")

    def under(self, folder: str) -> list[str]:
        """Every file below the folder that is not hidden, sorted."""
        if folder not in self._listings:
            self._listings[folder] = sorted(path for path in self._under(folder) if "/." not in path)
        return self._listings[folder]

    def adding(self, files: Mapping[str, bytes | None]) -> "Snapshot":
        """The view as it would be with these files written, or for None removed."""

        def under(folder: str) -> list[str]:
            paths = {*self.under(folder), *(path for path in files if path.startswith(f"{folder}/"))}
            return [path for path in paths if files.get(path, b"") is not None]

        return Snapshot(lambda path: files[path] if path in files else self.read(path), under, self.revision)


def work_tree(root: Path) -> Snapshot:
    def refuse_dangling(path: str) -> None:
        """Or a shared policy that is not checked out would count as an empty one."""
        if os.path.islink(f"{root}/{path}") and not os.path.exists(f"{root}/{path}"):
            raise RegistryError("is a link that leads nowhere", path, hint="Restore its target, or remove it.")

    def read(path: str) -> bytes | None:
        try:
            with open(f"{root}/{path}", "rb") as stream:
                return stream.read()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            refuse_dangling(path)
            return None
        except OSError as error:
            raise RegistryError(f"cannot be read: {error.strerror}", path) from error

    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise RegistryError(f"cannot be listed: {error.strerror}", os.path.relpath(error.filename, root))

    def under(folder: str) -> list[str]:
        top = f"{root}/{folder}"
        refuse_dangling(folder)
        walk = os.walk(top, onerror=unreadable, followlinks=True)
        return [f"{folder}{base[len(top) :]}/{name}".replace(os.sep, "/") for base, _, names in walk for name in names]

    return Snapshot(read, under)


def decode(content: bytes, path: str) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RegistryError("is not UTF-8 text", path, line, "Save it as UTF-8.") from error


def find_root(start: Path) -> Path:
    start = start.resolve()
    if not start.is_dir():
        raise RegistryError("there is no such folder", str(start))
    for folder in (start, *start.parents):
        if (folder / MARKER).is_file():
            return folder
    raise RegistryError(
        f"no workspace is here: no folder from {start} upward has {MARKER}", hint="Run `registry init`."
    )


def inside(root: Path, path: str) -> Path:
    """Where to write a path that a name or a config gave, if that is within the workspace, links followed."""
    target = (root / path).resolve()
    if not target.is_relative_to(root) or ".git" in PurePosixPath(path.lower()).parts:
        raise RegistryError("lies outside the workspace, so it is not written", path)
    return target
