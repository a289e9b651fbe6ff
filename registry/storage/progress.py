"""How a reader tells whoever runs it that it has read more, so that one long task shows progress and can be stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with a label, the bytes done and the bytes in all.
Progress = Callable[[str, int, int], None]
_watcher: ContextVar[Callable[[int], None] | None] = ContextVar("watcher", default=None)


def advance(size: int) -> None:
    if watcher := _watcher.get():
        watcher(size)


@contextmanager
def watching(watcher: Callable[[int], None]) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
