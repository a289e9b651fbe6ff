"""A store keyed by content: bounded in size, outside every workspace, and safe to delete or to damage."""

import mmap
import os
from contextlib import suppress
from pathlib import Path

from attrs import frozen
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from registry.model.limits import CACHE_BYTES, MIB

CHECKSUM_BYTES = 16
# An entry counts as a whole number of these, which bounds how many entries there are.
UNIT_BYTES = 64 * 1024
# Listing every entry is slow, so it waits until this share of the limit has been written.
TRIM_AFTER = 1 / 16


@frozen
class Cache:
    """With no folder it holds nothing, which is how a release avoids taking a cache's word."""

    folder: Path | None = None

    @classmethod
    def of_user(cls) -> "Cache":
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return cls(Path(os.environ.get("REGISTRY_CACHE_DIR") or Path(home, "corpus-registry")))

    def get(self, key: str) -> memoryview | None:
        """What was put under this key, or None if it is absent or damaged."""
        if self.folder is None:
            return None
        try:
            with open(self._path(key), "rb") as stream:
                large = os.fstat(stream.fileno()).st_size > MIB
                stored = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if large else stream.read())
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path(key))
        content = stored[:-CHECKSUM_BYTES]
        return content if stored[-CHECKSUM_BYTES:] == _checksum(key, content) else None

    def put(self, key: str, content: bytes | memoryview) -> None:
        """A cache that cannot be written only costs time, so this never fails."""
        if self.folder is None:
            return
        # A half-written entry fails its checksum. An old one may be mapped, so it is removed and never overwritten.
        with suppress(OSError):
            os.makedirs(f"{self.folder}/entries", exist_ok=True)
            Path(self._path(key)).unlink(missing_ok=True)
            with open(self._path(key), "xb") as stream:
                stream.writelines([content, _checksum(key, content)])
            with open(os.open(f"{self.folder}/written", os.O_WRONLY | os.O_APPEND), "wb") as tally:
                tally.write(bytes(_units(len(content))))

    def trim(self, limit: int = CACHE_BYTES) -> None:
        """Deletes the entries used longest ago until the rest fit. The file `written` has a byte for each new unit."""
        if self.folder is None:
            return
        room, tally = limit / UNIT_BYTES, self.folder / "written"
        with suppress(OSError):
            if tally.exists() and tally.stat().st_size < room * TRIM_AFTER:
                return
            tally.write_bytes(b"")
            entries = [(entry.stat(), entry.path) for entry in os.scandir(self.folder / "entries")]
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                room -= _units(status.st_size)
                if room < 0:
                    os.unlink(path)

    def _path(self, key: str) -> str:
        return f"{self.folder}/entries/{xxh3_128_hexdigest(key.encode(errors='surrogatepass'))}"


def _units(size: int) -> int:
    return size // UNIT_BYTES + 1


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    return xxh3_128_digest(key.encode(errors="surrogatepass") + xxh3_128_digest(content))
