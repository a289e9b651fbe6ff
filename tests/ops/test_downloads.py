"""`verify --record` on a release whose files were downloaded into other folders."""

import pytest
from builder import Builder, rows

from registry import Workspace

TRAIN, VAL, CARD = "data/v1/train/0.jsonl", "data/v1/val/0.jsonl", "cards/v1.md"


@pytest.fixture
def verify(ws, tmp_path):
    """Lays out a download, as each path with the released file that it holds, and verifies it."""
    ws.jsonl(TRAIN, rows([1, 2]))
    ws.jsonl(VAL, rows([3, 4]))
    ws.write("other", "Something else.")
    ws.corpus("v1", [], files={"train": TRAIN, "val": VAL})
    ws.ready("v1")
    record, download = ws.root / ws.api.release("v1").record, Builder(tmp_path / "download", git=False)

    def verify(layout):
        for path, original in layout.items():
            download.write(path, ws.read(original))
        (download.root / "loop").symlink_to(download.root)
        return Workspace(download.root).verify(record=record)

    return verify


@pytest.mark.parametrize(
    "layout",
    [
        {"hub/data/train/0.jsonl": TRAIN, "hub/data/val/0.jsonl": VAL, "hub/v1.md": CARD},
        {"a/0.jsonl": VAL, "b/0.jsonl": TRAIN},
        {"0.jsonl": "other", "old/train/0.jsonl": "other", "new/0.jsonl": TRAIN, "new/val/0.jsonl": VAL},
        {"data/train-00000.jsonl": TRAIN, "data/val-00000.jsonl": VAL},
    ],
)
def test_the_hash_finds_each_file_in_any_folder(verify, layout):
    report = verify(layout)
    (found,) = [one for one in report.findings if one.check == "bytes"]
    assert report.ok
    assert set(found.details) == {f"{file} is at {path}" for path, file in layout.items() if file in (TRAIN, VAL)}


@pytest.mark.parametrize(
    ("layout", "failing"),
    [
        ({"hub/train/0.jsonl": VAL, "hub/val/0.jsonl": TRAIN}, ["bytes", "bytes"]),
        ({"a/0.jsonl": TRAIN, "b/0.jsonl": TRAIN}, ["bytes"]),
        ({"hub/0.jsonl": TRAIN}, ["bytes"]),
        ({TRAIN: "other", "backup/0.jsonl": TRAIN, "hub/val/0.jsonl": VAL}, ["bytes"]),
        ({"a/0.jsonl": VAL, "b/0.jsonl": TRAIN, "docs/v1.md": "other"}, ["documents"]),
    ],
)
def test_swapped_missing_or_changed_files_fail_in_any_folder(verify, layout, failing):
    assert [one.check for one in verify(layout).findings if one.blocks] == failing
