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
