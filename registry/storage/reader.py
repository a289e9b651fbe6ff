"""The one way to a file's stored bytes, local or remote."""

import hashlib
import io
import os
import stat
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from xxhash import xxh3_64_intdigest

from registry.model.errors import RegistryError, Unavailable
from registry.model.limits import MIB
from registry.storage import remote
from registry.storage.files import DataFile
from registry.storage.workers import advance

BLOCK = MIB // 2
ATTEMPTS = 3
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Opening a pipe would otherwise wait for a writer.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

Seals = dict[int, int]
T = TypeVar("T")
P = ParamSpec("P")


def changed(file: DataFile) -> RegistryError:
    return RegistryError("changed while it was read", file.path, hint="Wait for whatever writes it, and try again.")


def retried(work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Starts again from nothing after a dropped connection, so that no result rests on part of a file."""
    for _ in range(ATTEMPTS - 1):
        try:
            return work(*arguments, **options)
        except remote.Dropped:
            continue
    return work(*arguments, **options)


def _unreadable(file: DataFile, error: OSError) -> RegistryError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Unavailable("is not there", file.path)
    return RegistryError(f"cannot be read: {error.strerror}", file.path)


def size_of(file: DataFile) -> int:
    """For planning work only. It is 0 where a server does not say."""
    if remote.is_url(file.location):
        return file.listed_size or retried(remote.size, file.location, file.path) or 0
    try:
        return os.stat(file.location).st_size
    except OSError as error:
        raise _unreadable(file, error) from error


class _Local:
    def __init__(self, file: DataFile):
        self._file = file
        try:
            self._handle = os.open(file.location, _READING)
        except OSError as error:
            raise _unreadable(file, error) from error
        self._opened = os.fstat(self._handle)
        self._position = 0
        self.size: int | None = self._opened.st_size
        if not stat.S_ISREG(self._opened.st_mode):
            self.close()
            raise RegistryError("is not a regular file", file.path)

    def read(self, start: int, count: int) -> bytes:
        if start == self.size != 0:
            return b""  # If the file has grown, `confirm` says so.
        try:
            if start != self._position:
                os.lseek(self._handle, start, os.SEEK_SET)
            content = os.read(self._handle, min(count, max(self._opened.st_size - start, 0) + 1))
        except OSError as error:
            raise _unreadable(self._file, error) from error
        self._position = start + len(content)
        return content

    def confirm(self, end: int) -> None:
        now, then = os.fstat(self._handle), self._opened
        if (end, now.st_size, now.st_mtime_ns, now.st_ctime_ns) != (
            self.size,
            self.size,
            then.st_mtime_ns,
            then.st_ctime_ns,
        ):
            raise changed(self._file)

    def close(self) -> None:
        os.close(self._handle)


class Stored(io.RawIOBase):
    """Reads whole aligned blocks. With `seals` it notes each one's hash, which shows that two readers saw one file."""

    def __init__(self, file: DataFile, seals: Seals | None = None, *, hashed: bool = False):
        self.file, self._seals = file, seals
        self._digest, self._digested, self._hashing = hashlib.sha256(), 0, hashed
        self._position, self._number, self._block = 0, -1, b""
        self._source = remote.Remote(file.location, file.path) if remote.is_url(file.location) else _Local(file)

    def block(self, number: int) -> bytes:
        """Shorter than `BLOCK` only at the end of the file."""
        if number != self._number:
            self._block, self._number = self._fetch(number * BLOCK), number
            if number == 0 and self._block.startswith(LFS_POINTER):
                raise Unavailable("is a Git LFS pointer, not the data", self.file.path, hint="Run `git lfs pull`.")
            if self._seals is not None:
                seal = xxh3_64_intdigest(self._block)
                if self._seals.setdefault(number, seal) != seal:
                    raise changed(self.file)
            if self._hashing and self._digested == number * BLOCK:
                self._digest.update(self._block)
                self._digested += len(self._block)
                self._hashing = len(self._block) == BLOCK
            advance(len(self._block))
        return self._block

    def finish(self) -> tuple[str, int]:
        """The sha256 and size of a file opened as `hashed`. Only what was not yet read in order is read now."""
        while self._hashing:
            self._number = -1
            self.block(self._digested // BLOCK)
        return self._digest.hexdigest(), self._digested

    def _fetch(self, start: int) -> bytes:
        content = self._source.read(start, BLOCK)
        while len(content) < BLOCK and (more := self._source.read(start + len(content), BLOCK - len(content))):
            content += more
        if len(content) < BLOCK:
            self._source.confirm(start + len(content))
        return content

    def read1(self, size: int = -1) -> bytes:
        number, offset = divmod(self._position, BLOCK)
        content = self.block(number)[offset : None if size < 0 else offset + size]
        self._position += len(content)
        return content

    def readinto(self, buffer: Any) -> int:
        content = self.read1(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END and self._source.size is None:
            raise RegistryError("comes from a server that does not give its size", self.file.path, hint="Download it.")
        self._position = offset + (0, self._position, self._source.size or 0)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        """Does nothing: the readers that wrap this one close it when they are dropped. `with` releases the file."""

    def __exit__(self, *_: object) -> None:
        self._source.close()
