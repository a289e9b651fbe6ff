"""Measured files against what was declared. Values are wrong in both directions of their order."""

import pytest

from registry.model.configs import Corpus, Expect, Pin, Size
from registry.model.records.file_lists import contradictions, differences, reaches, same_bytes
from registry.model.records.measures import FileMeasure
from registry.model.records.structs import amended

LOW, MIDDLE, HIGH = "0" * 64, "8" * 64, "f" * 64
FILE = FileMeasure("data/m.jsonl", MIDDLE, bytes=9, rows=3, split="train")
BUCKET = "s3://bucket/m.jsonl"


@pytest.mark.parametrize("change", [{"sha256": LOW}, {"sha256": HIGH}, {"split": "test"}, {"split": "val"}])
def test_other_bytes_or_another_split_differ(change):
    other = amended(FILE, **change)
    assert (len(differences([FILE], [other])), same_bytes([FILE], [other])) == (1, False)
    assert list(contradictions(Corpus(), [FILE, FILE], [other]))


def test_the_order_of_files_matters_and_their_names_do_not():
    files = [FILE, amended(FILE, path="data/z.jsonl", sha256=HIGH)]
    assert [len(differences(one, one[::-1])) for one in (files, files[::-1])] == [1, 1]
    assert same_bytes([FILE], [amended(FILE, path="moved")])


@pytest.mark.parametrize(
    ("config", "listed"),
    [
        *((Corpus(expect=Expect(**{unit: 99})), []) for unit in ("rows", "bytes", "files", "tokens")),
        *((Corpus(expect=Expect(splits={split: Size(rows=2)})), []) for split in ("train", "val")),
        *((Corpus(), [amended(FILE, **one)]) for one in ({"rows": 4}, {"bytes": 8}, {"sha256": LOW}, {"sha256": HIGH})),
    ],
)
def test_a_declared_figure_is_held_to_the_files(config, listed):
    assert list(contradictions(config, listed, [FILE]))
    assert not list(contradictions(Corpus(), [FILE], [FILE]))


@pytest.mark.parametrize("path", ["data/m.jsonl", "data/m*", "/mnt/data/m.jsonl", BUCKET, "s3://me@bucket/m.jsonl?v=1"])
def test_a_pin_is_held_to_its_own_file_and_no_other(path):
    own = amended(FILE, path=BUCKET) if "://" in path else FILE
    before, after = (
        amended(own, path=own.path.replace("m.", name), sha256=hash) for name, hash in (("a.", LOW), ("z.", HIGH))
    )
    configs = [Corpus(files={"train": (Pin(path, hash),)}) for hash in (LOW, MIDDLE, HIGH)]
    assert [len(list(contradictions(config, [], [before, own, after]))) for config in configs] == [1, 0, 1]


def test_an_entry_reaches_only_what_it_spells():
    entries = {"./data": True, "**/m.jsonl": True, "*/m.jsonl": False, "*.csv": False, "#old/data": False}
    assert {entry: reaches(entry, "data/deep/m.jsonl") for entry in entries} == entries
