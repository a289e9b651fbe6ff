"""Compressed files: how each kind begins, and its content as a stream."""

import importlib
import re
from io import BufferedReader, RawIOBase
from typing import Any, BinaryIO

from registry.model.errors import RegistryError
from registry.rows.batch import bad_row
from registry.storage.reader import BLOCK, BlockReader

_COMPRESSIONS = {
    b"\x1f\x8b\x08": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"%c\x2a\x4d\x18" % skippable: "zstd" for skippable in range(0x50, 0x60)},
    b"\xfd7zXZ\0": "lzma",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}
_MAGIC = tuple(_COMPRESSIONS)
COMPRESSED_NAME = re.compile(r"\.(gz|gzip|zst|zstd|bz2|xz)$")


def compression_of(head: bytes) -> str | None:
    if not head.startswith(_MAGIC):
        return None
    return next(name for magic, name in _COMPRESSIONS.items() if head.startswith(magic))


class _Decompressed(RawIOBase):
    """A decompressor whose errors, which differ in each library, all name the line at which the file breaks off."""

    def __init__(self, reader: BlockReader, compression: str):
        self._compression = compression
        if compression == "zstd":
            import pyarrow

            self._stream = pyarrow.CompressedInputStream(BufferedReader(reader), "zstd")
        else:
            self._stream = importlib.import_module(compression).open(BufferedReader(reader))
        self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = getattr(self._stream, "read1", self._stream.read)(len(buffer))
        except (RegistryError, MemoryError):
            raise
        except Exception:
            message = f"the {self._compression} stream is cut off or damaged"
            raise bad_row(self._lines + 1, message, "Copy or download the file again.") from None
        self._lines += content.count(b"\n")
        buffer[: len(content)] = content
        return len(content)


def content_of(reader: BlockReader, compression: str | None) -> BinaryIO:
    """The file's content, from its start."""
    reader.seek(0)
    return BufferedReader(_Decompressed(reader, compression) if compression else reader, BLOCK // 8)
