"""A file on its way to a destination. Bytes other than the released ones never arrive whole."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from functools import partial

from registry.model.errors import Refused
from registry.storage.files import DataFile
from registry.storage.reader import BLOCK, BlockReader, Checksums


class Outgoing(io.BufferedIOBase):
    """A stream that opens its source only while it is being read, since thousands can wait for one commit.

    Each reading gives the bytes that the first one gave, or raises. `on_read` is told how many were read.
    """

    def __init__(
        self, place: str, sha256: str, size: int, source: DataFile | bytes, on_read: Callable[[int], None]
    ) -> None:
        self.place, self.sha256, self.size, self._source, self._on_read = place, sha256, size, source, on_read
        self._checksums: Checksums = {}
        self._reader: BlockReader | None = None
        self._position = 0

    def confirm(self, sha256: str) -> None:
        if sha256 != self.sha256:
            message = f"{self.place} changed while it was being published: it has sha256 {sha256}, not {self.sha256}"
            raise Refused(message, hint="Restore the file, and publish again.")

    def chunks(self) -> Iterator[bytes]:
        """All of it. It raises before it ends, unless these were the released bytes."""
        digest = hashlib.sha256()
        self.seek(0)
        for chunk in iter(partial(self.read, BLOCK), b""):
            digest.update(chunk)
            yield chunk
        self.confirm(digest.hexdigest())

    def read(self, size: int | None = -1) -> bytes:
        end = self.size if size is None or size < 0 else min(self._position + size, self.size)
        if isinstance(self._source, bytes):
            content = self._source[self._position : end]
        else:
            content = b"".join(self._from_file(self._source, end))
        self._position += len(content)
        self._on_read(len(content))
        return content

    def _from_file(self, file: DataFile, end: int) -> Iterator[bytes]:
        position = self._position
        while position < end:
            self._reader = self._reader or BlockReader(file, self._checksums)
            self._reader.seek(position)
            if not (piece := self._reader.read1(end - position)):
                break
            position += len(piece)
            yield piece
        if position >= self.size:
            self._release()

    def _release(self) -> None:
        if self._reader:
            self._reader.__exit__()
            self._reader = None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._release()
        super().close()
