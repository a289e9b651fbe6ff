import json
import os
from pathlib import Path

import pytest

from registry.storage.cache import Cache
from registry.storage.files import DataFile
from registry.storage.workers import Workers

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, data root or git configuration."""
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("REGISTRY_DATA_ROOT", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tester")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tester@example.org")


@pytest.fixture
def shared():
    """Public files with known answers, which lie beside the checkout and are not part of it."""
    if not SHARED.is_dir():
        pytest.skip("the shared files are absent")
    return SHARED


@pytest.fixture
def ws(tmp_path, isolated):
    """An empty workspace in a new git repository."""
    from builder import Builder

    return Builder(tmp_path / "workspace")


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
