"""Files on web servers. httpx2 sends a URL's escapes as they are written, which a signature depends on."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache

import httpx2

from registry.model.errors import RegistryError
from registry.model.limits import REQUEST_BYTES
from registry.storage import retries

# The stored bytes are the identity, so nothing may be encoded on the way.
AS_STORED = {"Accept-Encoding": "identity"}
_DOWNLOAD = "Download it, and list the copy."


@cache
def _client() -> httpx2.Client:
    return httpx2.Client(
        headers=AS_STORED,
        follow_redirects=True,
        timeout=retries.SILENT_SECONDS,
        limits=httpx2.Limits(max_connections=None),
        event_hooks={"request": [_log_in_from_netrc]},
    )


if hasattr(os, "register_at_fork"):  # Two processes must not share a connection.
    os.register_at_fork(after_in_child=_client.cache_clear)


def _log_in_from_netrc(request: httpx2.Request) -> None:
    from requests.utils import get_netrc_auth

    if "Authorization" not in request.headers and (login := get_netrc_auth(str(request.url))):
        next(httpx2.BasicAuth(*login).auth_flow(request))


def _send(
    method: str, url: str, headers: Mapping[str, str] | None = None, again: tuple[int, ...] = retries.PASSING_FAILURES
) -> httpx2.Response:
    """A successful response, with its body unread. httpx2 has no retry policy, so urllib3's decides the waits."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    policy = Retry(retries.RETRIES, backoff_factor=retries.FIRST_WAIT_SECONDS)
    with retries.one_request():
        while True:
            response = _client().send(_client().build_request(method, url, headers=headers), stream=True)
            if response.is_success:
                return response
            response.close()
            if response.status_code not in again or not policy.total:
                response.raise_for_status()
            policy = policy.increment(method)
            wait = policy.get_backoff_time()
            with suppress(InvalidHeader):
                wait = max(wait, policy.parse_retry_after(response.headers.get("Retry-After", "0")))
            retries.refuse_long_wait(response.status_code, wait)
            time.sleep(wait)


def expand(url: str) -> dict[str, int | None]:
    """A web address is always one file."""
    return {url: size(url)}


def size(url: str) -> int | None:
    try:
        response = _send("HEAD", url, again=retries.BUSY)
        response.read()  # Only a finished response leaves its connection open for the next.
    except httpx2.HTTPError as error:
        if retries.status_of(error) in retries.BUSY:
            raise
        # A signature often holds for GET alone.
        response = _send("GET", url)
        response.close()
    return length_of(response)


def length_of(response: httpx2.Response) -> int | None:
    return int(response.headers["Content-Length"]) if "Content-Length" in response.headers else None


def _not_the_file(response: httpx2.Response, name: str) -> str | None:
    """Why a web server's response cannot be taken for a file's stored bytes."""
    headers = response.headers
    if response.status_code != httpx2.codes.OK:
        return f"is answered with HTTP {response.status_code}, and not with the whole file"
    # The client notices a response that stops short of its length or of its last chunk, and no other.
    if "Content-Length" not in headers and "chunked" not in headers.get("Transfer-Encoding", "").lower():
        return "comes from a server that gives no length, so a part could pass for the whole"
    if headers.get("Content-Type", "").lower().startswith("text/html") and not name.endswith((".html", ".htm")):
        return "is a web page, such as a folder's listing or a login, and not a file"
    # Some servers name the encoding of a file that is stored compressed.
    if headers.get("Content-Encoding", "identity").lower() != "identity" and not name.endswith(("gz", ".zst")):
        return "comes from a server that compresses it on the way, so its hash would not be the file's"
    return None


class RangedFile:
    """A file that is fetched a range at a time. `get` sends a request for it with the given headers."""

    def __init__(self, get: Callable[[dict[str, str]], httpx2.Response], path: str, size: int | None):
        self._get, self._path, self.size = get, path, size
        self._start, self._held = 0, b""

    def read(self, start: int, count: int) -> bytes:
        if self.size is None:
            raise RegistryError("comes from a server that does not give its size", self._path, hint=_DOWNLOAD)
        if start >= self.size:
            return b""
        if not self._start <= start < self._start + len(self._held):
            self._start, self._held = start, self._fetch(start, min(start + max(count, REQUEST_BYTES), self.size))
        return self._held[start - self._start : start - self._start + count]

    def _fetch(self, start: int, end: int) -> bytes:
        response = self._get({"Range": f"bytes={start}-{end - 1}"})
        try:
            if response.status_code != httpx2.codes.PARTIAL_CONTENT and end - start != self.size:
                raise RegistryError("comes from a server that serves no ranges", self._path, hint=_DOWNLOAD)
            content = response.content if response.is_stream_consumed else b"".join(response.iter_raw())
        finally:
            response.close()
        given = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if len(content) != end - start or (given and (int(given[1]), int(given[2])) != (start, self.size)):
            raise retries.Dropped("changed while it was read", self._path, hint="Try again.")
        return content

    def close(self) -> None:
        self._held = b""


class WebFile:
    """A web server need not serve ranges, so it is asked for one stream until the reader seeks."""

    def __init__(self, url: str, path: str):
        self._url, self._path = url, path
        self._open()
        self.size = length_of(self._response)
        self._ranges = RangedFile(lambda headers: _send("GET", url, headers), path, self.size)

    def _open(self) -> None:
        self._response = _send("GET", self._url)
        if problem := _not_the_file(self._response, self._path.lower()):
            self._response.close()
            raise RegistryError(problem, self._path, hint=_DOWNLOAD)
        self._chunks: Iterator[bytes] = self._response.iter_raw()
        self._rest = b""
        # Where the stream stands, or None once it has been given up.
        self._position: int | None = 0

    def read(self, start: int, count: int) -> bytes:
        if start != self._position:
            self._response.close()
            self._position = None
            if start:
                return self._ranges.read(start, count)
            self._open()
        pieces, held = [self._rest], len(self._rest)
        while held < count and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            held += len(chunk)
        content = b"".join(pieces)
        self._rest, self._position = content[count:], start + min(held, count)
        return content[:count]

    def close(self) -> None:
        self._response.close()
        self._ranges.close()


def open_file(url: str, path: str) -> WebFile:
    return WebFile(url, path)
