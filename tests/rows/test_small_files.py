"""Small files that are read together give what each gives alone."""

import json

import pytest

from registry.analysis.matching import index_consumers
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.rows.pieces import Piece, visit_piece
from registry.rows.small_files import read_together
from registry.storage.files import DataFile

ROW = b'{"id": 1, "text": "One"}'
PLAIN = [ROW + b"\n", ROW, ROW + b"\r\n" + ROW + b"\r\n", b'{"n": NaN}\n' + ROW + b"\n"]
OTHERS = [b"", b"\xef\xbb\xbf" + ROW, ROW + b"\n\n" + ROW, json.dumps({"data": [{"a": 1}, {"a": 2}]}).encode()]


def visited(files):
    consumers = {one.key: one for one in index_consumers(Layout(id="id"))[:3]}
    return visit_piece(consumers, Piece(files, Layout(), tuple(consumers), hashed=True, whole=True))


def files_of(folder, *contents):
    for at, content in enumerate(contents):
        (folder / f"{at}.jsonl").write_bytes(content)
    return [DataFile(f"{at}.jsonl", str(folder / f"{at}.jsonl")) for at in range(len(contents))]


@pytest.mark.parametrize("content", PLAIN + OTHERS)
def test_together_or_alone(tmp_path, content):
    files = files_of(tmp_path, PLAIN[0], content, PLAIN[2])
    together, alone = visited(files), [visited([file]) for file in files]
    assert (read_together(files, Layout()) is not None) == (content in PLAIN)
    assert together.shapes == [shape for one in alone for shape in one.shapes]
    assert together.hashes == [pair for one in alone for pair in one.hashes]
    for at, part in enumerate(together.parts):
        assert part.tolist() == [key for one in alone for key in one.parts[at].tolist()]


def test_a_bad_row_is_named_by_its_own_file_and_line(tmp_path):
    error = visited(files_of(tmp_path, PLAIN[2], ROW + b'\n{"id": \n'))
    assert isinstance(error, RegistryError) and (error.file, error.line) == ("1.jsonl", 2)
