"""Files in S3 and the other stores that fsspec has a driver for. Each driver does its own retrying."""

import re
from typing import Any

import fsspec

from registry.model.errors import RegistryError
from registry.model.limits import REQUEST_BYTES
from registry.model.records.url_names import public_name


def connect(url: str) -> tuple[Any, str]:
    scheme = url.partition("://")[0]
    if scheme not in fsspec.available_protocols() or scheme == "local":
        raise RegistryError("is not a URL that can be read", public_name(url), hint="Try s3, gs, hf or https.")
    if "::" in url:
        raise RegistryError("is a chained URL, which is not read", public_name(url))
    # A kept listing would hide a change. The driver for the Hub's buckets keeps one whatever it is told.
    system, path = fsspec.core.url_to_fs(url, use_listings_cache=False, skip_instance_cache=scheme == "hf")
    return system, path


def expand(url: str) -> dict[str, int | None]:
    system, path = connect(url)
    if system.isfile(path):
        return {url: None}
    wild = re.search(r"[*?[]", path)
    base = path[: path.rfind("/", 0, wild.start()) + 1] if wild else path.rstrip("/") + "/"
    matches = system.glob(path, detail=True) if wild else {path: {"type": "directory"}}
    found = {name: file for match, about in matches.items() for name, file in _files(system, match, about).items()}
    if path in found and not path.endswith("/"):  # `isfile` also says no when its request fails.
        return {url: None}
    sizes = {name.removeprefix(base): file.get("size") for name, file in found.items()}
    folder = url.rstrip("/").removesuffix(path.rstrip("/")[len(base) :]).rstrip("/")
    shown = (name for name in sizes if name and "/." not in f"/{name}" and not name.endswith("/"))
    return {f"{folder}/{name}": sizes[name] for name in shown}


def _files(system: Any, path: str, about: dict[str, Any]) -> Any:
    return system.find(path, detail=True) if about["type"] == "directory" else {path: about}


def size(url: str) -> int | None:
    system, name = connect(url)
    known: int | None = system.size(name)
    return known


class StoreFile:
    def __init__(self, url: str):
        system, name = connect(url)
        self._file = system.open(name, "rb", block_size=REQUEST_BYTES)
        self.size: int | None = self._file.size

    def read(self, start: int, count: int) -> bytes:
        self._file.seek(start)
        content: bytes = self._file.read(count)
        return content

    def close(self) -> None:
        self._file.close()


def open_file(url: str, path: str) -> StoreFile:
    return StoreFile(url)
