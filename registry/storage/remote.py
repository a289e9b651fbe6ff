"""A file at a URL, whichever kind of server holds it. Nothing is remembered from one request to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from registry.model.errors import RegistryError, Unavailable
from registry.model.records.url_names import WEB, is_url, public_name
from registry.storage.retries import Dropped, failure, status_of

__all__ = ["Dropped", "Remote", "expand", "is_url", "public_name", "size"]


def _driver(url: str) -> ModuleType:
    """A module with `expand(url)`, `size(url)` and `open_file(url, path)`. Each needs a library of its own."""
    in_repository = url.startswith("hf://") and not url.startswith("hf://buckets/")
    name = "web" if url.startswith(WEB) else "hub_files" if in_repository else "object_stores"
    return import_module(f"registry.storage.{name}")


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except RegistryError:
        raise
    except ImportError:
        hint = "Install `corpus-registry[remote]` for s3 and https, `[hub]` for hf, or gcsfs for gs."
        raise RegistryError("needs a driver that is not installed", path, hint=hint) from None
    except Exception as error:
        if isinstance(error, FileNotFoundError) or status_of(error) == 404:
            raise Unavailable("is not there", path) from None
        hint = "Check the connection and the credentials. A signed URL may have expired."
        raise failure(error, "cannot be read", path, hint) from None


def expand(url: str, path: str) -> dict[str, int | None]:
    """The files that a URL means, with their sizes. Hidden files are no part of a folder or a glob."""
    try:
        with _explained(path):
            found: dict[str, int | None] = _driver(url).expand(url)
    except Unavailable:
        return {}
    return found


def size(url: str, path: str) -> int | None:
    with _explained(path):
        known: int | None = _driver(url).size(url)
    return known


class Remote:
    """One file's bytes. A read may give fewer than were asked for, and gives none only at the end."""

    def __init__(self, url: str, path: str):
        self._path = path
        with _explained(path):
            self._file = _driver(url).open_file(url, path)
        self.size: int | None = self._file.size

    def read(self, start: int, count: int) -> bytes:
        with _explained(self._path):
            content: bytes = self._file.read(start, count)
        return content

    def confirm(self, end: int) -> None:
        if self.size is not None and end != self.size:
            raise Dropped(f"gave {end:,} of its {self.size:,} bytes", self._path, hint="Try again.")

    def close(self) -> None:
        with _explained(self._path):
            self._file.close()
