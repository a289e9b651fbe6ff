"""URLs, through fsspec. A library's own message may quote a signed URL, so none is passed on."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from registry.model.errors import RegistryError, Unavailable
from registry.model.limits import MIB

REQUEST_BYTES = 16 * MIB
SILENT_SECONDS = 60
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
_WEB = ("http://", "https://")
_DOWNLOAD = "Download it, and list the copy."


class Dropped(RegistryError):
    """A transfer failed, and may succeed if it is tried again."""


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def public_name(url: str) -> str:
    """The URL without credentials or query. In `abfs://container@account`, what precedes the @ is no credential."""
    name = re.sub(r"(?<!abfs)(?<!abfss)://([^/?]*|[^/:]*:(?!\d+/)[^@?]*)@", "://", url).partition("?")[0]
    return name.partition("#")[0] if url.startswith(_WEB) else name


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except RegistryError:
        raise
    except ImportError:
        hint = "Install its fsspec driver: `corpus-registry[remote]` for s3 and https, gcsfs for gs, `[hub]` for hf."
        raise RegistryError("needs a driver that is not installed", path, hint=hint) from None
    except Exception as error:
        # fsspec's HTTP driver reports every failure as a missing file, with the real one as its cause.
        cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        status = getattr(cause, "status", None)
        if status == 404 or (isinstance(error, FileNotFoundError) and not _is_web_error(cause)):
            raise Unavailable("is not there", path) from None
        reason = f"HTTP {status}" if status else type(cause).__name__
        raise Dropped(f"cannot be read: {reason}", path, hint="Check the connection and the credentials.") from None


def _is_web_error(error: BaseException) -> bool:
    return type(error).__module__.startswith("aiohttp") or isinstance(error, TimeoutError)


def _connect(url: str) -> tuple[Any, str]:
    import fsspec

    scheme = url.partition("://")[0]
    if scheme not in fsspec.available_protocols() or scheme == "local":
        raise RegistryError("is not a URL that can be read", public_name(url), hint="Try s3, gs, hf or https.")
    if not url.startswith(_WEB):
        if "::" in url:
            raise RegistryError("is a chained URL, which is not read", public_name(url))
        system, path = fsspec.core.url_to_fs(url, use_listings_cache=False)
        return system, path
    from aiohttp import ClientTimeout

    # The stored bytes are the identity, so nothing may be decoded on the way. A large file takes as long as it takes.
    timeout = ClientTimeout(total=None, sock_connect=SILENT_SECONDS, sock_read=SILENT_SECONDS)
    client = {"timeout": timeout, "auto_decompress": False, "trust_env": True}
    return fsspec.filesystem(scheme, client_kwargs=client, headers={"Accept-Encoding": "identity"}), url


def expand(url: str) -> dict[str, int | None]:
    """The files that a URL means, with their sizes. A web address is always one file."""
    try:
        with explained(public_name(url)):
            system, path = _connect(url)
            if url.startswith(_WEB):
                return {url: system.info(path).get("size")}
            wild = re.search(r"[*?[]", path)
            if system.isfile(path):
                return {url: None}
            base = path[: path.rfind("/", 0, wild.start()) + 1] if wild else path.rstrip("/") + "/"
            matches = system.glob(path, detail=True) if wild else {path: {"type": "directory"}}
            found = {
                name.removeprefix(base): file.get("size")
                for match, about in matches.items()
                for name, file in _files(system, match, about).items()
            }
    except Unavailable:
        return {}
    folder = url.rstrip("/").removesuffix(path.rstrip("/")[len(base) :]).rstrip("/")
    shown = (name for name in found if name and "/." not in f"/{name}" and not name.endswith("/"))
    return {f"{folder}/{name}": found[name] for name in shown}


def _files(system: Any, path: str, about: dict[str, Any]) -> Any:
    return system.find(path, detail=True) if about["type"] == "directory" else {path: about}


def size(url: str, path: str) -> int | None:
    with explained(path):
        system, name = _connect(url)
        known: int | None = system.size(name)
        return known


def _not_the_file(headers: Mapping[str, str], name: str) -> str | None:
    """Why a web server's response cannot be taken for a file's stored bytes."""
    # The client notices a response that stops short of its length or of its last chunk, and no other.
    if "Content-Length" not in headers and "chunked" not in headers.get("Transfer-Encoding", "").lower():
        return "comes from a server that gives no length, so a part could pass for the whole"
    if headers.get("Content-Type", "").lower().startswith("text/html") and not name.endswith((".html", ".htm")):
        return "is a web page, such as a folder's listing or a login, and not a file"
    # Some servers name the encoding of a file that is stored compressed.
    if headers.get("Content-Encoding", "identity").lower() != "identity" and not name.endswith(("gz", ".zst")):
        return "comes from a server that compresses it on the way, so its hash would not be the file's"
    return None


class Remote:
    """One file's bytes. A web server need not serve ranges, so it is asked for one stream until the reader seeks."""

    def __init__(self, url: str, path: str):
        self._path, self._position = path, 0
        with explained(path):
            self._system, self._name = _connect(url)
            self._streaming = url.startswith(_WEB)
            self._stream = self._open()
            self.size: int | None = self._length() if self._streaming else self._stream.size

    def _open(self) -> Any:
        return self._system.open(self._name, "rb", block_size=0 if self._streaming else REQUEST_BYTES)

    def _length(self) -> int | None:
        headers = self._stream.r.headers
        if problem := _not_the_file(headers, self._path.lower()):
            self.close()
            raise RegistryError(problem, self._path, hint=_DOWNLOAD)
        return int(headers["Content-Length"]) if "Content-Length" in headers else None

    def read(self, start: int, count: int) -> bytes:
        with explained(self._path):
            try:
                if start != self._position:
                    self._seek(start)
                content: bytes = self._stream.read(count)
            except ValueError:
                raise RegistryError("comes from a server that serves no ranges", self._path, hint=_DOWNLOAD) from None
        self._position = start + len(content)
        return content

    def _seek(self, start: int) -> None:
        if self._streaming:
            self._stream.close()
            self._streaming = start == 0
            self._stream = self._open()
        if not self._streaming:
            self._stream.seek(start)

    def confirm(self, end: int) -> None:
        if self.size is not None and end != self.size:
            raise Dropped(f"gave {end:,} of its {self.size:,} bytes", self._path, hint="Try again.")

    def close(self) -> None:
        with explained(self._path):
            self._stream.close()
