"""What the sweep promises every consumer, however the files are cut and whoever reads them."""

import gzip
import json
import os
from collections import Counter
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from attrs import frozen
from builder import rows
from sweeps import LARGE, measure, padded

from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.rows.consumer import ArrayConsumer
from registry.rows.file_set import FileSet
from registry.rows.index import LineKeys, ValueKeys, fetch
from registry.rows.sweep import Request, result, sweep
from registry.storage.cache import Cache
from registry.storage.files import DataFile
from registry.storage.workers import Workers

ROWS = 300


@pytest.fixture
def numbers():
    seen = Counter()

    @frozen
    class Numbers(ArrayConsumer):
        """Notes each row that it is shown in this process."""

        dtype = np.dtype(int)
        fields = ("n",)
        shown = seen

        def visit(self, batch):
            self.shown.update(batch.column("n"))
            return np.array(batch.column("n"), int)

    return Numbers()


def large(put, tmp_path, kind):
    """A file that is divided among workers, and each row's line. One row is longer than any piece."""
    values = [{"n": n, "pad": os.urandom(LARGE // 2 if n == 7 else LARGE // ROWS // 2).hex()} for n in range(ROWS)]
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(values), tmp_path / "a.parquet", row_group_size=7, compression="none")
        return DataFile("a.parquet", str(tmp_path / "a.parquet")), list(range(1, ROWS + 1))
    text = "\ufeff" + "".join(json.dumps(one) + ("\r\n\n" if one["n"] % 100 == 0 else "\n") for one in values)
    content = gzip.compress(text.encode(), 1) if kind == "gzip" else text.rstrip()
    return put("a.jsonl", content), [n + 1 + (n + 99) // 100 for n in range(ROWS)]


@pytest.mark.parametrize(("kind", "hashed"), [("jsonl", True), ("jsonl", False), ("gzip", True), ("parquet", True)])
@pytest.mark.parametrize("jobs", [1, 2])
def test_each_row_is_seen_once_with_its_line_and_can_be_fetched(put, tmp_path, numbers, kind, hashed, jobs):
    file, lines = large(put, tmp_path, kind)
    with Workers(Cache(), jobs=jobs) as workers:
        files = FileSet([file], Layout(), workers, hashed=hashed)
        sweep(Request(files, [numbers, LineKeys(), ValueKeys(None)]))
        fetched = [(row.line, row.get("n")) for row in fetch(files, np.array([0, 8, 9, 101, 299]))]
    assert result(files, numbers).tolist() == list(range(ROWS))
    assert [files.locate(at)[1] for at in range(ROWS)] == lines
    assert fetched == [(lines[n], n) for n in (0, 8, 9, 101, 299)]
    content = Path(file.location).read_bytes()
    assert files.hashes == [(sha256(content).hexdigest(), len(content))] * hashed


@pytest.mark.parametrize("hashed", [True, False])
def test_a_fault_in_a_late_piece_has_its_line_in_the_file(put, numbers, hashed):
    file = put("a.jsonl", "\n".join(padded([*({"n": n} for n in range(95)), "{", *[{"n": 0}] * 4])))
    with Workers(Cache(), jobs=2) as workers, pytest.raises(RegistryError, match=r"a\.jsonl:96: "):
        result(FileSet([file], Layout(), workers, hashed=hashed), numbers)


def test_many_small_files_of_mixed_formats_keep_their_places(put, workers, numbers):
    files = [
        put(f"{n}.jsonl", f'\n{{"n": {n}}}') if n % 7 else put(f"{n}.json", f'[{{"n": {n}}}]') for n in range(1200)
    ]
    swept = FileSet([put("notes.txt", "no rows"), *files], Layout(), workers)
    assert result(swept, numbers).tolist() == list(range(1200))
    assert [swept.place(at) for at in (0, 1, 1199)] == ["0.json:1", "1.jsonl:2", "1199.jsonl:2"]
    assert result(swept, LineKeys()).any(axis=1).tolist() == [n % 7 > 0 for n in range(1200)]


def test_cached_bytes_are_hashed_and_not_parsed_and_other_bytes_of_their_size_are(put, workers, numbers):
    for n in (1, 1, 2, 1, 2):
        assert result(FileSet([put("a.jsonl", [{"n": n}])], Layout(), workers), numbers).tolist() == [n]
    assert numbers.shown == {1: 1, 2: 1}


def test_finished_files_are_not_parsed_again(put, tmp_path, numbers):
    good = put("a.jsonl", "\n".join(padded([{"n": 1}] * 9)))
    with Workers(Cache(tmp_path / "cache"), jobs=1) as workers:
        with pytest.raises(RegistryError):
            result(FileSet([good, put("b.jsonl", "{")], Layout(), workers), numbers)
        assert len(result(FileSet([good, put("b.jsonl", [{"n": 2}])], Layout(), workers), numbers)) == 10
    assert numbers.shown == {1: 9, 2: 1}


def test_a_second_pass_is_held_to_the_hashes_of_the_first(put, workers, numbers):
    files = FileSet([put("a.jsonl", [{"n": 1}])], Layout(), workers)
    result(files, LineKeys())
    put("a.jsonl", [{"n": 2}])
    with pytest.raises(RegistryError, match="changed while"):
        result(files, numbers)
    assert result(FileSet([put("a.jsonl", [{"n": 1}])], Layout(), workers), numbers).tolist() == [1]


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_large_file_that_changes_while_it_is_read_is_refused(put, tmp_path, kind, jobs):
    file, _ = large(put, tmp_path, kind)

    def rewrite(label, done, total):
        with open(file.location, "r+b") as stream:
            stream.seek(total * 99 // 100 - 200_000)
            stream.write(os.urandom(8).hex().encode())

    with Workers(Cache(), rewrite, jobs) as workers, pytest.raises(RegistryError, match="changed while"):
        measure([file], Layout(), workers)


def test_a_release_reads_and_parses_its_corpus_once(ws, monkeypatch):
    ws.jsonl(
        "data/quiz.jsonl", [{"q": "Which of these rivers is the longest one in the whole of southern Europe today?"}]
    )
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks=["quiz"])
    ws.corpus("v1", rows(range(50), n=1))
    layout = {"id": "id", "source": "source", "facets": ["n"], "tokens": {"column": "n"}}
    ws.corpus(
        "v2", rows(range(40), n=1), parent="v1", rows=layout, change={"removed": 10}, claims=[{"subset_of": "v1"}]
    )
    ws.api.scan("v2")
    ws.ready("v2")
    opened, parsed, real_open = Counter(), Counter(), os.open
    monkeypatch.setattr(
        os, "open", lambda path, *more, **keys: opened.update([Path(path).name]) or real_open(path, *more, **keys)
    )
    monkeypatch.setattr("registry.rows.formats.jsonl._decode", lambda line: parsed.update([line]) or json.loads(line))
    assert ws.api.release("v2").written
    assert (opened["v2.jsonl"], opened["v1.jsonl"], opened["quiz.jsonl"]) == (1, 1, 1)
    assert Counter(parsed.values()) == {2: 40, 1: 11}


def test_workers_parse_a_large_file_without_reading_it_again(put, numbers):
    file = put("a.jsonl", "\n".join(padded([{"n": n} for n in range(100)], 3 * LARGE)))

    def unlink(*_):
        Path(file.location).unlink(missing_ok=True)

    # Removing its name changes the file's ctime, so it is reached through a link that is removed instead.
    os.rename(file.location, f"{file.location}.real")
    os.symlink(f"{file.location}.real", file.location)
    with Workers(Cache(), unlink, jobs=2) as workers:
        assert result(FileSet([file], Layout(), workers), numbers).tolist() == list(range(100))
    assert not numbers.shown
