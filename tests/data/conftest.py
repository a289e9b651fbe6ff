import json
from pathlib import Path

import pytest

from registry.storage.cache import Cache
from registry.storage.files import DataFile
from registry.storage.workers import Workers


@pytest.fixture
def workers(tmp_path_factory):
    with Workers(Cache(tmp_path_factory.mktemp("indexes"))) as workers:
        yield workers


@pytest.fixture
def put(tmp_path):
    """Writes bytes, text, or a list of rows as JSON Lines."""

    def write(name, content, split=""):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return DataFile(name, str(path), split)

    return write


@pytest.fixture
def tiny_pieces(monkeypatch):
    """Small files are cut as large ones are. It holds in this process only."""
    for module in ("storage.reader", "data.hashing", "data.rows", "data.formats.jsonl"):
        monkeypatch.setattr(f"registry.{module}.BLOCK", 64)
    monkeypatch.setattr("registry.data.rows.PIECE", 128)
    monkeypatch.setattr("registry.data.pairing.BUCKET", 20)
