"""A folder on this machine."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from registry.model.canonical import digest
from registry.model.errors import RegistryError
from registry.storage.destinations.base import Destination
from registry.storage.destinations.outgoing import Outgoing
from registry.storage.workers import Workers
from registry.system.atomic import UNFINISHED, write_atomic


class Folder(Destination):
    """A link to a folder is listed as a file and never entered, so nothing is written outside the destination."""

    def __init__(self, path: Path, workspace: Path, workers: Workers) -> None:
        self.path = path.resolve()
        super().__init__(Path(os.path.relpath(self.path, workspace)).as_posix(), workers)

    @property
    def whereabouts(self) -> str:
        """Stands for its absolute path, which no record may hold."""
        return digest(str(self.path))[:8]

    def listing(self) -> set[str]:
        return {place for place in self._walk("") if not UNFINISHED.fullmatch(place.rpartition("/")[2])}

    def _walk(self, prefix: str) -> Iterator[str]:
        try:
            entries = list(os.scandir(self.path / prefix))
        except FileNotFoundError:
            return
        except OSError as error:
            raise RegistryError(f"cannot be listed: {error.strerror}", str(self.path / prefix)) from error
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name
            elif entry.name != ".git":
                yield from self._walk(f"{prefix}{entry.name}/")

    def location(self, place: str) -> str:
        return str(self.path / place)

    def read_hashes(self, places: Iterable[str]) -> dict[str, str]:
        return super().read_hashes(place for place in places if (self.path / place).is_file())

    def change(self, send: Sequence[Outgoing], delete: Sequence[str], message: str) -> None:
        unfinished = {place for place in self._walk("") if UNFINISHED.fullmatch(place.rpartition("/")[2])}
        # Deletions come first, since a file may stand where a folder is needed.
        for place in (*unfinished, *delete):
            self._delete(place)
        for outgoing in send:
            write_atomic(self.path / outgoing.place, outgoing.chunks())

    def _delete(self, place: str) -> None:
        try:
            (self.path / place).unlink(missing_ok=True)
        except OSError as error:
            raise RegistryError(f"cannot be removed: {error.strerror}", self.location(place)) from error
        with suppress(OSError):
            for emptied in Path(place).parents[:-1]:
                (self.path / emptied).rmdir()
