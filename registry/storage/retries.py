"""How long a busy server is waited for, by the web's client and by the Hub's."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from registry.model.errors import RegistryError

RETRIES = 5
FIRST_WAIT_SECONDS = 0.5
# The Hub counts requests in windows of five minutes, and may ask for a wait until the next one.
MOST_WAIT_SECONDS = 330
SILENT_SECONDS = 60
BUSY = (429, 503)
PASSING_FAILURES = (*BUSY, 408, 500, 502, 504)
_LOGGERS = ("httpx2", "httpcore2.http11", "huggingface_hub.utils._http")

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class Dropped(RegistryError):
    """A transfer failed, and may succeed if it is tried again."""


class TooBusy(Exception):
    """A server asks for a longer wait than is left."""


@contextmanager
def one_request() -> Iterator[None]:
    """Around a request and its retries: it starts the clock, and keeps their URLs out of a host program's log."""
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_may_be_logged)
    token = _deadline.set(time.monotonic() + MOST_WAIT_SECONDS)
    try:
        yield
    finally:
        _deadline.reset(token)


@contextmanager
def urls_unlogged() -> Iterator[None]:
    """Around an upload, whose requests go to signed URLs from the library's own threads."""
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_holds_no_url)
    try:
        yield
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(_holds_no_url)


def _may_be_logged(record: logging.LogRecord) -> bool:
    return _deadline.get() is None or _holds_no_url(record)


def _holds_no_url(record: logging.LogRecord) -> bool:
    return not any(mark in record.getMessage() for mark in ("://", "?"))


def refuse_long_wait(status: int, seconds: float) -> None:
    """It does nothing outside `one_request`, since the Hub's client also serves the host program."""
    if (deadline := _deadline.get()) is not None and seconds > max(deadline - time.monotonic(), 0):
        raise TooBusy(f"HTTP {status}, and the server asks for a wait of at least {seconds:,.0f} seconds")


def status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def failure(error: Exception, what: str, path: str | None, hint: str) -> RegistryError:
    """A library's own message may quote a signed URL, so none is passed on. A server's refusal is not tried again."""
    if isinstance(error, TooBusy):
        return RegistryError(f"{what}: {error}", path, hint="Try again after that.")
    if status := status_of(error):
        return RegistryError(f"{what}: HTTP {status}", path, hint="Try again later." if status in BUSY else hint)
    return Dropped(f"{what}: {type(error).__name__}", path, hint=hint)
