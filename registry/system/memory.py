"""Large buffers that go back to the system when they are dropped, which the C heap's do not."""

import mmap
from contextlib import suppress

from registry.model.limits import MIB

LARGE = 2 * MIB


def buffer(size: int) -> memoryview:
    if size < LARGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return memoryview(bytearray(size))
    pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    # Filling small pages costs more in faults than in copying.
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages)
