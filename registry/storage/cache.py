"""A store keyed by content: bounded in size, outside every workspace, and safe to delete or to damage."""

import os
from contextlib import suppress
from pathlib import Path

from attrs import frozen
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from registry.model.limits import CACHE_BYTES

SEAL_BYTES = 16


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
        path = _path(self.folder, key)
        try:
            with open(path, "rb") as stream:
                stored = memoryview(stream.read())
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)
        content = stored[:-SEAL_BYTES]
        return content if stored[-SEAL_BYTES:] == _seal(key, content) else None

    def put(self, key: str, content: bytes) -> None:
        """A cache that cannot be written only costs time, so this never fails."""
        if self.folder is None:
            return
        path = _path(self.folder, key)
        # An entry that is half written fails its seal, so it needs no temporary file.
        with suppress(OSError):
            if not os.path.isdir(entries := os.path.dirname(path)):
                os.makedirs(entries, exist_ok=True)
            with open(path, "wb") as stream:
                stream.writelines([content, _seal(key, content)])

    def trim(self, limit: int = CACHE_BYTES) -> None:
        """Deletes the entries used longest ago until the rest fit. Call it once after a batch of `put`."""
        if self.folder is None:
            return
        with suppress(OSError):
            entries = [(entry.stat(), entry.path) for entry in os.scandir(self.folder / "entries")]
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                limit -= status.st_size
                if limit < 0:
                    os.unlink(path)


def _path(folder: Path, key: str) -> str:
    return f"{folder}/entries/{xxh3_128_hexdigest(key.encode(errors='surrogatepass'))}"


def _seal(key: str, content: bytes | memoryview) -> bytes:
    return xxh3_128_digest(key.encode(errors="surrogatepass") + xxh3_128_digest(content))
