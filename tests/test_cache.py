import os
from pathlib import Path

from registry.model.limits import CACHE_BYTES


def test_the_cache_stays_bounded_when_only_configs_are_written(ws):
    old = Path(os.environ["REGISTRY_CACHE_DIR"], "entries/old")
    old.parent.mkdir()
    with old.open("wb") as sparse:
        sparse.truncate(CACHE_BYTES)
    os.utime(old, (0, 0))
    ws.config("corpus", "v1", description="Only declared.")
    ws.api.resolve("v1")
    assert not old.exists()
    assert list(old.parent.iterdir())


def test_a_large_entry_reads_back_whole_or_not_at_all(tmp_path):
    cache, content = Cache(tmp_path), bytes(range(256)) * 20_000
    cache.put("key", content)
    assert cache.get("key") == content
    (entry,) = (tmp_path / "entries").iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert cache.get("key") is None
