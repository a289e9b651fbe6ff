import hashlib
import os

import pytest
from sweeps import measure

from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.storage.cache import Cache
from registry.storage.files import DataFile, locate
from registry.storage.hashing import hash_files, only_line_endings_differ
from registry.storage.reader import BLOCK, read_small
from registry.storage.workers import Workers


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def paths(root, *entries):
    listing = locate({"": entries}, root)
    return [file.path for file in listing.files], list(listing.missing)


def test_order_is_as_listed_and_each_expansion_is_bytewise(put, tmp_path):
    for name in ("z", "d/a/1", "d/a-b", "d/B", "d/é", "d/.DS_Store", "d/._part", "d/.git/x"):
        put(name, "")
    expected = ["z", "d/B", "d/a-b", "d/a/1", "d/é"]
    for entry in ("d", "./d/", "d/*", "d/**"):
        assert paths(tmp_path, "z", entry) == (expected, [])


def test_what_is_absent_is_named(put, tmp_path):
    put("blobs/1", "x")
    (tmp_path / "empty").mkdir()
    (tmp_path / "snap").mkdir()
    (tmp_path / "snap/a").symlink_to("../blobs/1")
    (tmp_path / "snap/b").symlink_to("../blobs/2")
    assert paths(tmp_path, "snap", "empty", "*.csv", "no") == (["snap/a"], ["snap/b", "empty", "*.csv", "no"])
    assert paths(tmp_path, "snap/*") == (["snap/a"], ["snap/b"])


def test_a_name_that_looks_like_a_glob_is_a_file_if_it_exists(put, tmp_path):
    put("root[1]/a[1].jsonl", "")
    put("root[1]/a1.jsonl", "")
    assert paths(tmp_path / "root[1]", "a[1].jsonl", "a[0-9].jsonl") == (["a[1].jsonl", "a1.jsonl"], [])


def test_no_path_is_absolute(put, tmp_path):
    file = put("root/a", "")
    assert paths(tmp_path / "root", file.location) == paths(tmp_path / "root", f"file://{file.location}") == (["a"], [])
    with pytest.raises(RegistryError, match="data_root"):
        paths(tmp_path / "other", file.location)


def test_a_file_in_two_splits_and_a_loop_of_links_are_refused(put, tmp_path):
    put("d/a", "")
    with pytest.raises(RegistryError, match="d/a: is listed twice"):
        locate({"train": ["d"], "val": ["d/a"]}, tmp_path)
    (tmp_path / "d/loop").symlink_to(".")
    with pytest.raises(RegistryError, match="link to a folder that holds it"):
        paths(tmp_path, "d")


@pytest.mark.parametrize("size", [0, 1, BLOCK - 1, BLOCK, 2 * BLOCK + 1])
def test_a_hash_is_sha256sum(put, workers, size):
    content = os.urandom(size)
    [found] = hash_files([put("a", content, "val")], workers)
    assert (found.path, found.sha256, found.bytes, found.split) == ("a", sha256(content), size, "val")


def test_size_and_time_are_not_trusted(put, workers):
    file, layout = put("a.jsonl", [{"s": "x"}]), Layout(source=("s",))
    before, then = measure([file], layout, workers), os.stat(file.location)
    put("a.jsonl", [{"s": "y"}])
    os.utime(file.location, ns=(then.st_atime_ns, then.st_mtime_ns))
    after = measure([file], layout, workers)
    assert after.files[0].sha256 != before.files[0].sha256
    assert after.census.sources == {"y": 1}


def test_what_is_not_the_data_is_refused(put, workers, tmp_path):
    pointer = put("a.jsonl", f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5\n")
    with pytest.raises(RegistryError, match="git lfs pull"):
        hash_files([pointer], workers)
    with pytest.raises(Unavailable, match="gone: is not there"):
        hash_files([DataFile("gone", str(tmp_path / "gone"))], workers)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(RegistryError, match="not a regular file"):
        hash_files([DataFile("pipe", str(tmp_path / "pipe"))], workers)


def test_a_file_that_grows_while_it_is_hashed_is_refused(put):
    file = put("a", bytes(3 * BLOCK))

    def append(*_):
        with open(file.location, "ab") as stream:
            stream.write(b"x")

    with Workers(Cache(), append) as workers, pytest.raises(RegistryError, match="changed while"):
        hash_files([file], workers)


def test_line_endings(put):
    unix = b"x" * (BLOCK - 1) + b"\nb\n"
    windows = unix.replace(b"\n", b"\r\n")
    assert only_line_endings_differ(put("a", windows), sha256(unix))
    assert only_line_endings_differ(put("a", unix), sha256(windows))
    assert not only_line_endings_differ(put("a", unix), sha256(unix))
    assert not only_line_endings_differ(put("a", windows + b"c"), sha256(unix))


def test_a_pipe_that_holds_bytes_is_not_taken_for_a_small_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    keeper = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    pipe.write_bytes(b"{}\n")
    try:
        assert read_small(str(pipe)) is None
    finally:
        os.close(keeper)
