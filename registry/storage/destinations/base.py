"""What publishing needs of a destination."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from registry.storage.destinations.outgoing import Outgoing
from registry.storage.files import DataFile
from registry.storage.hashing import blocks, hash_files
from registry.storage.reader import retried
from registry.storage.workers import Workers


class Destination(ABC):
    """Places are POSIX paths from the destination's top. `name` is what records and messages call it."""

    # How many times `change` reads each file, for the progress bar.
    READINGS = 1

    def __init__(self, name: str, workers: Workers) -> None:
        self.name, self._workers = name, workers

    @abstractmethod
    def listing(self) -> set[str]:
        """The place of every file that is there, hidden ones too. It is empty if the destination does not exist."""

    @abstractmethod
    def location(self, place: str) -> str:
        """The absolute path or the URL that a config would give for the file."""

    @abstractmethod
    def change(self, send: Sequence[Outgoing], delete: Sequence[str], message: str) -> None:
        """The last file to send is written after all the rest is done."""

    def file(self, place: str) -> DataFile:
        return DataFile(f"{self.name}/{place}", self.location(place))

    def content(self, place: str) -> bytes:
        return retried(lambda: b"".join(blocks(self.file(place))))

    def read_hashes(self, places: Iterable[str]) -> dict[str, str]:
        """The sha256 of each file, from its bytes."""
        listed = list(places)
        measures = hash_files([self.file(place) for place in listed], self._workers)
        return {place: measure.sha256 for place, measure in zip(listed, measures, strict=True)}

    def hashes(self, places: Iterable[str]) -> dict[str, str]:
        """The sha256 of each file, by the quickest way that the destination has."""
        return self.read_hashes(places)
