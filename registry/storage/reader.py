"""The one way to a file's stored bytes, local or remote."""

import errno
import hashlib
import io
import os
import stat
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, ParamSpec, TypeVar

from xxhash import xxh3_64_intdigest

from registry.model.errors import RegistryError, Unavailable
from registry.model.limits import MIB
from registry.storage import remote
from registry.storage.files import DataFile
from registry.storage.progress import advance

BLOCK = MIB // 2
SMALL = 32 * 1024
ATTEMPTS = 3
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
# Opening a pipe would otherwise wait for a writer.
_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

# The XXH3 of each block that was read, by the block's number.
Checksums = dict[int, int]
T = TypeVar("T")
P = ParamSpec("P")


def changed(path: str) -> RegistryError:
    return RegistryError("changed while it was read", path, hint="Wait for whatever writes it, and try again.")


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


def read_small(location: str) -> bytes | None:
    """A small local file's bytes, from a single read. None for anything else, and for whatever needs explaining."""
    try:
        handle = os.open(location, _READING)
        try:
            content, status = os.read(handle, SMALL), os.fstat(handle)
        finally:
            os.close(handle)
    except OSError:
        return None
    whole = len(content) == status.st_size < SMALL and stat.S_ISREG(status.st_mode)
    return content if whole and not content.startswith(LFS_POINTER) else None


class LocalFile:
    """A file on this machine, with the same methods as `remote.Remote`."""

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

    def read(self, start: int, size: int) -> bytes:
        if start == self.size != 0:
            return b""  # If the file has grown, `confirm` says so.
        try:
            if start != self._position:
                os.lseek(self._handle, start, os.SEEK_SET)
            content = os.read(self._handle, min(size, max(self._opened.st_size - start, 0) + 1))
        except OSError as error:
            raise _unreadable(self._file, error) from error
        self._position = start + len(content)
        return content

    def confirm(self, end: int) -> None:
        """Raises unless the file ends at `end`, and has not been written to since it was opened."""
        now, then = os.fstat(self._handle), self._opened
        if (end, now.st_size, now.st_mtime_ns, now.st_ctime_ns) != (
            self.size,
            self.size,
            then.st_mtime_ns,
            then.st_ctime_ns,
        ):
            raise changed(self._file.path)

    def close(self) -> None:
        os.close(self._handle)


class BlockReader(io.RawIOBase):
    """Reads whole aligned blocks. With `checksums` it notes each one, which shows that two readings saw one file."""

    def __init__(self, file: DataFile, checksums: Checksums | None = None, *, hashed: bool = False):
        self.file, self._checksums = file, checksums
        self._digest, self._digested, self._hashing = hashlib.sha256(), 0, hashed
        self._position, self._number, self._block = 0, -1, b""
        self._source = remote.Remote(file.location, file.path) if remote.is_url(file.location) else LocalFile(file)

    def block(self, number: int) -> bytes:
        """Shorter than `BLOCK` only at the end of the file."""
        if number != self._number:
            self._block, self._number = self._fetch(number * BLOCK), number
            if number == 0 and self._block.startswith(LFS_POINTER):
                raise Unavailable("is a Git LFS pointer, not the data", self.file.path, hint="Run `git lfs pull`.")
            if self._checksums is not None:
                checksum = xxh3_64_intdigest(self._block)
                if self._checksums.setdefault(number, checksum) != checksum:
                    raise changed(self.file.path)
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

    @property
    def position(self) -> int:
        """About how far the file has been read."""
        return max(self._number, 0) * BLOCK + len(self._block)

    def blocks(self, first: int = 0) -> Iterator[bytes]:
        for number in count(first):
            yield (block := self.block(number))
            if len(block) < BLOCK:
                return

    def read_at(self, start: int, size: int) -> bytes:
        """A few bytes of a local file, without reading, hashing or noting the blocks around them."""
        return self._source.read(start, size)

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
        if (position := offset + (0, self._position, self._source.size or 0)[whence]) < 0:
            raise OSError(errno.EINVAL, "a seek before the start of the file")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        """Does nothing: the readers that wrap this one close it when they are dropped. `with` releases the file."""

    def __exit__(self, *_: object) -> None:
        self._source.close()
