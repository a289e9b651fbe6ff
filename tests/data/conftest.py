import json
from pathlib import Path

import pytest

from registry.data.engine import Engine
from registry.data.files import DataFile
from registry.system.cache import Cache


@pytest.fixture
def engine(tmp_path_factory):
    with Engine(Cache(tmp_path_factory.mktemp("indexes"))) as engine:
        yield engine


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
    for module in ("stored", "hashing", "rows", "formats.jsonl"):
        monkeypatch.setattr(f"registry.data.{module}.BLOCK", 64)
    monkeypatch.setattr("registry.data.rows.PIECE", 128)
    monkeypatch.setattr("registry.data.pairing.BUCKET", 20)
