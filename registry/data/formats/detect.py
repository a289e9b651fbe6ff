"""What a file is, from the layout, its name and its first bytes; and its content once unpacked."""

import importlib
import re
from codecs import BOM_UTF8
from io import BufferedReader, RawIOBase
from typing import Any, BinaryIO

from attrs import frozen

from registry.data.formats.batch import BadRow
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.storage.reader import BLOCK, Stored

ROW_FORMATS = ("jsonl", "json", "csv", "tsv", "parquet")
SAMPLE_LINES = 50
NPY = b"\x93NUMPY"
_PACKINGS = {
    b"\x1f\x8b\x08": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"%c\x2a\x4d\x18" % skippable: "zstd" for skippable in range(0x50, 0x60)},
    b"\xfd7zXZ\0": "lzma",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}
_MAGIC = tuple(_PACKINGS)
_PACKED_NAME = re.compile(r"\.(gz|gzip|zst|zstd|bz2|xz)$")
_NAMES = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv", "parquet": "parquet"}
# What tools leave in a folder of shards: metadata, notes and the offsets of documents.
_BESIDE_SHARDS = re.compile(r"\.(jsonl?|csv|tsv|ya?ml|toml|md|txt|log|py|model|pkl|idx|index|metadata)$")
_OBJECT_LINE = re.compile(rb'\{[ \t]*["}]')
_ARRAY_OF_OBJECTS = re.compile(rb'\[\s*\{\s*"')
_INTEGERS_BY_ROW = re.compile(rb"'descr': *'.[iu](?!.*'fortran_order': *True)")
_ARRAY_LINES = re.compile(rb"\[[^\n]*\][ \t\r]*\n\s*[\[{]")


@frozen
class Form:
    format: str
    packing: str | None = None
    is_npy: bool = False


def name_hint(path: str) -> tuple[str | None, bool]:
    """All that a name contributes: the format it suggests, and whether it says that the file is compressed."""
    name, packed = _PACKED_NAME.subn("", path.lower())
    return _NAMES.get(name.rpartition(".")[2]), bool(packed)


def is_beside_shards(path: str) -> bool:
    return _BESIDE_SHARDS.search(_PACKED_NAME.sub("", path.lower())) is not None


class _Unpacked(RawIOBase):
    """Each decompressor has errors of its own."""

    def __init__(self, stored: Stored, packing: str):
        self._packing = packing
        if packing == "zstd":
            import pyarrow

            self._stream = pyarrow.CompressedInputStream(BufferedReader(stored), "zstd")
        else:
            self._stream = importlib.import_module(packing).open(BufferedReader(stored))
        self._lines = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = getattr(self._stream, "read1", self._stream.read)(len(buffer))
        except RegistryError:
            raise
        except Exception:
            message = f"the {self._packing} stream is cut off or damaged"
            raise BadRow(self._lines + 1, message, "Copy or download the file again.") from None
        self._lines += content.count(b"\n")
        buffer[: len(content)] = content
        return len(content)


def unpacked(stored: Stored, packing: str | None) -> BinaryIO:
    """The content, from its start."""
    stored.seek(0)
    return BufferedReader(_Unpacked(stored, packing) if packing else stored, BLOCK // 8)


def are_shards(layout: Layout) -> bool:
    return layout.format == "tokens" or (layout.format is None and bool(layout.tokens and layout.tokens.dtype))


def detect(stored: Stored, layout: Layout) -> Form:
    named, named_packed = name_hint(stored.file.path)
    head = stored.block(0)
    tokens = are_shards(layout)
    if layout.format == "bytes" or (tokens and layout.format is None and is_beside_shards(stored.file.path)):
        return Form("bytes")
    # A flat shard can begin with any bytes at all, so only its name can say that it is compressed.
    packing = None
    if head.startswith(_MAGIC) and (named_packed or not tokens):
        packing = next(name for magic, name in _PACKINGS.items() if head.startswith(magic))
        head = unpacked(stored, packing).read(BLOCK)
    if tokens or (layout.format is None and head.startswith(NPY) and _INTEGERS_BY_ROW.search(head[:200])):
        return Form("tokens", packing, head.startswith(NPY))
    return Form(layout.format or _by_content(head, named), packing)


def is_opaque(stored: Stored, layout: Layout) -> bool:
    try:
        return detect(stored, layout).format == "bytes"
    except BadRow:
        return False  # Reading it will say what is wrong, and where.


def _mostly_objects(text: bytes) -> bool:
    """A log or a template may begin as JSON Lines does."""
    starts = [line.removeprefix(BOM_UTF8).lstrip()[:1] for line in text.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]]
    return 2 * starts.count(b"{") >= len(starts) - starts.count(b"")


def _by_content(head: bytes, named: str | None) -> str:
    if head.startswith(b"PAR1") and named not in ("csv", "tsv") and b"\0" in head:
        return "parquet"
    text = head.removeprefix(BOM_UTF8).lstrip()
    if b"\0" not in text[:64]:
        if _OBJECT_LINE.match(text) and _mostly_objects(text):
            return "jsonl"
        if _ARRAY_OF_OBJECTS.match(text) or (text.startswith(b"[") and named in ("json", "jsonl")):
            return "jsonl" if _ARRAY_LINES.match(text) else "json"
    if named == "json":
        # One indented object is a document, such as a shard folder's metadata. Anything else is meant as rows.
        return "bytes" if text.startswith(b"{") and b"\0" not in text[:64] else "jsonl"
    return named or "bytes"
