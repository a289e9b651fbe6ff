"""Compressed files: how each kind begins, and its content as a stream."""

import re
import sys
from io import BufferedReader, RawIOBase
from typing import Any

from registry.model.errors import RegistryError
from registry.rows.batch import bad_row
from registry.storage.reader import BLOCK, BlockReader

_COMPRESSIONS = {
    b"\x1f\x8b\x08": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"%c\x2a\x4d\x18" % skippable: "zstd" for skippable in range(0x50, 0x60)},
    b"\xfd7zXZ\0": "xz",
    # A bzip2 stream begins with a block or, if it is empty, with its end mark.
    **{b"BZh%d%s" % (level, mark): "bzip2" for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")},
}
_MAGIC = tuple(_COMPRESSIONS)
COMPRESSED_NAME = re.compile(r"\.(gz|gzip|zst|zstd|bz2|xz)$")
# The longest window that the zstd program writes, with --long=31.
_WINDOW_BITS = 31
_INPUT_BYTES = BLOCK // 8


def compression_of(head: bytes) -> str | None:
    if not head.startswith(_MAGIC):
        return None
    return next(name for magic, name in _COMPRESSIONS.items() if head.startswith(magic))


def _decompressor(compression: str) -> Any:
    """One that reads a single member of a file."""
    if compression == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ)
    if compression == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _WINDOW_BITS})


class _Members:
    """Every member of a file in turn. `lzma.open` and `bz2.open` end in silence at padding or at a damaged member."""

    def __init__(self, reader: BlockReader, compression: str):
        self._reader, self._compression, self._member = reader, compression, _decompressor(compression)
        self._padding = b"" if compression == "zstd" else b"\0"

    def read1(self, size: int) -> bytes:
        content = b""
        while not content:
            stored = b""
            if self._member.eof:
                if not (stored := self._after_padding()):
                    break
                self._member = _decompressor(self._compression)
            elif self._member.needs_input and not (stored := self._reader.read1(_INPUT_BYTES)):
                raise EOFError
            content = self._member.decompress(stored, size)
        return content

    def _after_padding(self) -> bytes:
        stored: bytes = self._member.unused_data.lstrip(self._padding)
        while not stored and (more := self._reader.read1(_INPUT_BYTES)):
            stored = more.lstrip(self._padding)
        return stored


class _Decompressed(RawIOBase):
    """A decompressor whose errors, which differ in each library, all name the line at which the file breaks off."""

    def __init__(self, reader: BlockReader, compression: str):
        import gzip

        self._stream = gzip.open(BufferedReader(reader)) if compression == "gzip" else _Members(reader, compression)  # noqa: SIM115
        self._compression, self._lines = compression, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._stream.read1(len(buffer))
        except (RegistryError, MemoryError):
            raise
        except Exception as error:
            if "Dictionary mismatch" in str(error):
                raise bad_row(None, "the zstd stream needs a dictionary", "Unpack it with `zstd -d -D`.") from None
            message = f"the {self._compression} stream is cut off or damaged"
            raise bad_row(self._lines + 1, message, "Copy or download the file again.") from None
        self._lines += content.count(b"\n")
        buffer[: len(content)] = content
        return len(content)


def content_of(reader: BlockReader, compression: str | None) -> BufferedReader:
    """The file's content, from its start."""
    reader.seek(0)
    return BufferedReader(_Decompressed(reader, compression) if compression else reader, BLOCK // 8)
