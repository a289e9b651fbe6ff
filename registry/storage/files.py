"""From what a config lists to the files that it means."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from attrs import field, frozen

from registry.model.decoding import Decoding
from registry.model.errors import RegistryError
from registry.model.records.url_names import recorded_names
from registry.storage import remote


class ShardIndex(NamedTuple):
    """What the files beside a token shard say of it. `width` is a token's bytes. `damaged` names an unreadable one."""

    tokens: int = 0
    documents: int | None = None
    dtype: str | None = None
    width: int | None = None
    damaged: str | None = None


class ShardReading(NamedTuple):
    """How a token shard is decoded. `ends` is the index that says where its documents end, with its sha256.

    `carried` has the start of its first document, from the shards before it, as int64s. `passed_on` is a hash of what
    the next shard was given in turn, or None if its last document ends here.
    """

    tokenizer: "DataFile"
    decoding: Decoding
    ends: tuple["DataFile", str] | None = None
    carried: bytes = b""
    passed_on: str | None = None


class Surroundings(NamedTuple):
    """All that the other files and the folders around a file contribute to its rows. `rows.surroundings` finds it.

    `columns` has each partition column's name, its value, and that value as the folder spells it.
    """

    role: Literal["sidecar", "index", "guest", "stray"] | None = None
    columns: tuple[tuple[str, str | int | None, str], ...] = ()
    shard_index: ShardIndex | None = None
    reading: ShardReading | None = None


ALONE = Surroundings()


@frozen
class DataFile:
    """`path` is the name that records hold. `location` is what to open; it may hold credentials: never show it.

    `listed_size` is what a server's listing said, which spares a request when work is planned. `partition` has
    the folders such as `lang=de` that lie between the file and the folder or glob that was listed.
    """

    path: str
    location: str = field(repr=False)
    split: str = ""
    listed_size: int | None = field(default=None, eq=False, repr=False)
    partition: str = ""
    surroundings: Surroundings = field(default=ALONE, eq=False, repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Several times faster than attrs' own way, which shows when very many files go to workers."""
        return DataFile, (self.path, self.location, self.split, self.listed_size, self.partition, self.surroundings)


@frozen
class Listing:
    """`missing` names absent files, dangling links, and globs or folders with nothing in them."""

    files: tuple[DataFile, ...]
    missing: tuple[str, ...]


def locate(entries: Mapping[str, Sequence[str]], root: Path) -> Listing:
    """Files by split, in the order listed, with each folder or glob sorted bytewise."""
    files: dict[str, DataFile] = {}
    missing = []
    names = recorded_names(entry for listed in entries.values() for entry in listed if remote.is_url(entry))
    for split, listed in entries.items():
        for entry in listed:
            for path, location, size in _expand(entry.removeprefix("file://"), os.path.abspath(root), names):
                if location is None:
                    missing.append(path)
                elif path in files:
                    raise RegistryError("is listed twice", path, hint="Make the entries of `files` not overlap.")
                else:
                    partition = _partition(path, entry, root) if "=" in path else ""
                    files[path] = DataFile(path, location, split, size, partition)
    return Listing(tuple(files.values()), tuple(missing))


def _partition(path: str, entry: str, root: Path) -> str:
    name = (
        remote.public_name(entry)
        if remote.is_url(entry)
        else _relative(entry.removeprefix("file://"), os.path.abspath(root))
    )
    pairs = zip_longest(path.split("/")[:-1], name.replace(os.sep, "/").split("/"))
    below = dropwhile(lambda pair: pair[0] == pair[1], pairs)
    return "/".join(folder for folder, _ in below if folder and folder.find("=") > 0)


def _expand(entry: str, root: str, names: Mapping[str, str]) -> list[tuple[str, str | None, int | None]]:
    """Each path with its location, or with None if it is not there; and a URL's size. `names` are the listed URLs'."""
    if remote.is_url(entry):
        name = names.get(entry) or remote.public_name(entry)
        urls = sorted(remote.expand(entry, name).items(), key=lambda found: os.fsencode(found[0]))
        named = [(name if url == entry else remote.public_name(url), url, size) for url, size in urls]
        return list(named) or [(name, None, None)]
    name = _relative(entry, root)
    literal = os.path.lexists(os.path.join(root, name))
    found: dict[str, bool] = {}
    for match in [name] if literal else glob.glob(name, root_dir=root, recursive=True):
        location = os.path.join(root, match)
        if os.path.isdir(location):
            found.update(_walk(location, "" if match == "." else match.rstrip(os.sep) + os.sep, ()))
        else:
            found[match] = os.path.exists(location)
    prefix = os.path.join(root, "")
    found = {path.replace(os.sep, "/"): there for path, there in (found or {name: False}).items()}
    # ASCII sorts as its bytes do, and much faster.
    paths = sorted(found, key=None if "".join(found).isascii() else os.fsencode)
    return [(path, prefix + path if found[path] else None, None) for path in paths]


def _relative(entry: str, root: str) -> str:
    if not entry or "\0" in entry:
        raise RegistryError(f"{entry!r} is not a file name")
    if not os.path.isabs(entry):
        return os.path.normpath(entry)
    # The entry itself may be a link that leads out of the root, so only its folder is resolved.
    resolved = os.path.join(os.path.realpath(os.path.dirname(entry)), os.path.basename(entry))
    for path, base in ((os.path.normpath(entry), root), (resolved, os.path.realpath(root))):
        if Path(path).is_relative_to(base):
            return os.path.relpath(path, base)
    hint = "Set `data_root` in conf/registry.yaml, or --data-root, to a folder that holds it."
    raise RegistryError("lies outside the data root", entry, hint=hint)


def _walk(folder: str, prefix: str, above: tuple[str, ...]) -> Iterator[tuple[str, bool]]:
    real = os.path.realpath(folder)
    if real in above:
        raise RegistryError("is a link to a folder that holds it", prefix, hint="Remove the link, or list the files.")
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError as error:
        raise RegistryError(f"cannot be listed: {error.strerror}", prefix or ".") from error
    for entry in entries:
        if entry.is_file():
            yield prefix + entry.name, True
        elif entry.is_dir():
            yield from _walk(entry.path, prefix + entry.name + os.sep, (*above, real))
        else:
            yield prefix + entry.name, os.path.exists(entry.path)
