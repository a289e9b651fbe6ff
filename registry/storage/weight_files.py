"""Whether a file of weights is whole, going by what its own format says of its length."""

import io
import re
import zipfile

from registry.storage.files import DataFile
from registry.storage.reader import BlockReader

_ZIP_START = b"PK\x03\x04"
# A safetensors file opens with the length of its header, which is JSON and says where each tensor ends.
_LENGTH_BYTES, _LONGEST_HEADER = 8, 100_000_000
_TENSOR_END = re.compile(rb'"data_offsets"\s*:\s*\[\s*\d+\s*,\s*(\d{1,20})')


def is_cut_short(file: DataFile) -> bool:
    """Of safetensors, and of the zip files that PyTorch and numpy save. Any other format counts as whole."""
    with BlockReader(file) as reader:
        start = reader.block(0)
        if start.startswith(_ZIP_START):
            return not zipfile.is_zipfile(reader)
        length = int.from_bytes(start[:_LENGTH_BYTES], "little")
        if length > _LONGEST_HEADER or not start.startswith(b"{", _LENGTH_BYTES):
            return False
        header = io.BufferedReader(reader).read(_LENGTH_BYTES + length)
        tensors = max(map(int, _TENSOR_END.findall(header)), default=0)
        return reader.seek(0, io.SEEK_END) < _LENGTH_BYTES + length + tensors
