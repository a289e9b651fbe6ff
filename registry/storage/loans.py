"""Bytes that this process has read and hashed, lent to a worker process so that it need not read them again."""

import mmap
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, NamedTuple

from registry.model.limits import MIB
from registry.storage.reader import BLOCK

SLOT = 5 * MIB


class Loan(NamedTuple):
    """A stretch of the lender's shared memory. Where none could be shared, `content` holds the bytes themselves."""

    memory: str = ""
    start: int = 0
    end: int = 0
    content: bytes = b""

    def blocks(self) -> Iterator[bytes]:
        held, end = (_mapped(self.memory), self.end) if self.memory else (self.content, len(self.content))
        return (held[at : min(at + BLOCK, end)] for at in range(self.start, end, BLOCK))


@lru_cache(maxsize=1)
def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


class Lender:
    """Slots of Linux's nameless shared memory, which goes with the process however that ends. Zero slots copy."""

    def __init__(self, slots: int) -> None:
        self._borrowers: list[Future[Any] | None] = [None] * slots if hasattr(os, "memfd_create") else []
        self._handle: int | None = None
        self._latest: int | None = None

    def lend(self, blocks: Sequence[bytes]) -> Loan:
        """For the next task that is submitted."""
        size = sum(map(len, blocks))
        free = (slot for slot, task in enumerate(self._borrowers) if task is None or task.done())
        if size > SLOT or (slot := next(free, None)) is None:
            return Loan(content=b"".join(blocks))
        if self._handle is None:
            self._handle = os.memfd_create("corpus-registry")
            os.ftruncate(self._handle, SLOT * len(self._borrowers))
        if os.pwritev(self._handle, blocks, slot * SLOT) != size:
            raise MemoryError
        self._latest = slot
        return Loan(f"/proc/{os.getpid()}/fd/{self._handle}", slot * SLOT, slot * SLOT + size)

    def submitted(self, task: Future[Any]) -> None:
        """The slot that was just lent, if any, is in use until this task is done."""
        if self._latest is not None:
            self._borrowers[self._latest], self._latest = task, None

    def close(self) -> None:
        if self._handle is not None:
            os.close(self._handle)
