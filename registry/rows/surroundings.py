"""What a file's place among the other files of its set means for its rows.

| Role | The file |
|---|---|
| `sidecar` | is named like one, and lies beside or above data. Its content still has to bear that out |
| `index` | is the index of a token shard that is listed |
| `guest` | is a `.json` file among files of other kinds, so one object in it may be no more than metadata |
| `stray` | is no part of the table that its folder holds, though it may have rows. It is only hashed |
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from posixpath import dirname
from typing import Any

from attrs import evolve

from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.rows import partitions, shard_indexes
from registry.rows.formats.table import name_hint
from registry.rows.sidecars import is_sidecar_name
from registry.storage.files import ALONE, DataFile, ShardIndex, Surroundings
from registry.storage.hashing import blocks
from registry.storage.remote import is_url

_ONLY_ROWS = (".jsonl", ".parquet", ".jsonl.gz", ".jsonl.zst", ".csv", ".tsv")
# A job's unfinished output, and the log by which a table format says which of its files still count.
_STRAY_FOLDER = re.compile(r"/_(temporary|delta_log)/")
# Each index costs a few requests, which wait side by side.
_REMOTE_THREADS = 16


def with_surroundings(files: Sequence[DataFile], layout: Layout) -> Sequence[DataFile]:
    plain = all(file.path.endswith(_ONLY_ROWS) and not file.partition for file in files)
    if layout.format == "bytes" or (plain and not _STRAY_FOLDER.search("/".join(["", *(one.path for one in files)]))):
        return files
    by_path = {file.path: file for file in files}
    indexes = _indexes(by_path) if layout.format in (None, "tokens") else {}
    roles, columns = _roles(by_path, indexes), partitions.columns_of(files)
    found = (
        Surroundings(roles.get(path), columns.get(path, ()), indexes.get(path), file.surroundings.reading)
        for path, file in by_path.items()
    )
    placed = {path: one for path, one in zip(by_path, found, strict=True) if one != ALONE}
    return [evolve(file, surroundings=placed[file.path]) if file.path in placed else file for file in files]


def _roles(files: dict[str, DataFile], indexes: dict[str, ShardIndex]) -> dict[str, Any]:
    named = set(filter(is_sidecar_name, files))
    data = [path for path in files if path not in named]
    in_json = [path for path in files if name_hint(path).format == "json"]
    roles: dict[str, str] = dict.fromkeys(in_json if set(data).difference(in_json) else (), "guest")
    folders = {f"{folder}/".lstrip("/") for folder in set(map(dirname, data))} if named else set()
    above_data = {folder[: at.end()] for folder in folders for at in re.finditer("^|/", folder)} | folders
    roles |= {path: "sidecar" for path in named if path[: path.rfind("/") + 1] in above_data}
    roles |= {path: "index" for shard in indexes for path in shard_indexes.paths_beside(shard)}
    saved = cache(lambda folder: _saved_files(files.get(f"{folder}state.json")))
    for path in data:
        folder, name = path[: path.rfind("/") + 1], path.rpartition("/")[2]
        if _STRAY_FOLDER.search(f"/{path}") or (name.endswith(".arrow") and name not in (saved(folder) or [name])):
            roles[path] = "stray"
    return roles


def _saved_files(state: DataFile | None) -> set[str]:
    """The files that `load_from_disk` reads. `map` leaves its caches among them, and a second save the older shards."""
    with suppress(RegistryError, ValueError, LookupError, TypeError, RecursionError):
        if state:
            return {one["filename"] for one in json.loads(b"".join(blocks(state)))["_data_files"]}
    return set()


def _indexes(files: dict[str, DataFile]) -> dict[str, ShardIndex]:
    shards = [file for path, file in files.items() if path.endswith(shard_indexes.SHARD_NAMES)]
    read = partial(shard_indexes.index_of, listed=files)
    if any(is_url(shard.location) for shard in shards):
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_REMOTE_THREADS) as pool:
            found = list(pool.map(read, shards))
    else:
        found = list(map(read, shards))
    return {shard.path: index for shard, index in zip(shards, found, strict=True) if index}
