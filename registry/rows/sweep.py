"""The sweep: one pass over some files, which hashes them and shows their rows to any number of consumers."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from msgspec import msgpack

from registry.rows.consumer import VERSION, Consumer, Part
from registry.rows.file_set import FileSet, Unit
from registry.rows.pieces import FileShape
from registry.rows.reading import UnitReading, read_units
from registry.storage.cache import Cache
from registry.storage.hashing import hash_files
from registry.storage.workers import Workers


class Request(NamedTuple):
    """The results of `for_later` are not wanted now. They are made in the same pass, and only cached."""

    files: FileSet
    consumers: Sequence[Consumer[Any]]
    for_later: Sequence[Consumer[Any]] = ()


def result(files: FileSet, consumer: Consumer[Part]) -> Part:
    """The consumer's result for all the rows. Unless an earlier sweep had this consumer, it takes one of its own."""
    if consumer.key not in files.results:
        sweep(Request(files, [consumer]))
    found: Part = files.results[consumer.key]
    return found


def is_cached(files: FileSet, consumer: Consumer[Any]) -> bool:
    """Whether the result for files of known hashes can be had without reading them."""
    return all(_due(Request(files, [], [consumer]), unit) is None for unit in files.units)


def require_stamped_bytes(files: FileSet) -> None:
    """Raises `Unavailable` unless stamped files are still here and the same. The cache may have spared reading them."""
    _hash(((files, unit) for unit in files.units if files.stamped and not unit.confirmed), files.workers)


def _hash(units: Iterable[tuple[FileSet, Unit]], workers: Workers) -> None:
    due = list(units)
    hashed = iter(hash_files([file for _, unit in due for file in unit.files], workers) if due else ())
    for owner, unit in due:
        _identify(owner, unit, [(file.sha256, file.bytes or 0) for file in islice(hashed, len(unit.files))])


def sweep(*requests: Request) -> None:
    """Fills each file set's `results`. The requests share the workers.

    A unit whose results all seem to be cached is only hashed. If the hash then shows other bytes than the cached ones,
    a second round reads it.
    """
    requests = _combined(requests)
    workers = requests[0].files.workers
    while readings := [one for request in requests for unit in request.files.units if (one := _due(request, unit))]:
        cached = [one for one in readings if not one.consumers and one.unit.shapes is not None]
        unread = [one for one in readings if one.consumers or one.unit.shapes is None]
        _hash(((one.owner, one.unit) for one in cached), workers)
        if unread:
            wanted = {id(request.files): {one.key for one in request.consumers} for request in requests}
            for reading in read_units(unread, workers):
                _keep(reading, wanted[id(reading.owner)])
    for files, consumers, _ in requests:
        starts = list(accumulate((unit.positions for unit in files.units), initial=0))
        for consumer in consumers:
            parts = [
                (at, unit.parts.pop(consumer.key))
                for at, unit in zip(starts, files.units, strict=False)
                if unit.has_rows
            ]
            files.results[consumer.key] = parts[0][1] if len(parts) == 1 else consumer.merge(parts)
        for unit in files.units:
            unit.parts.clear()


def _combined(requests: Sequence[Request]) -> tuple[Request, ...]:
    """One request for each set of files, with each consumer once, and none whose result is known."""
    combined = []
    for files in {id(one.files.results): one.files for one in requests}.values():
        own = [one for one in requests if one.files.results is files.results]
        now = {each.key: each for one in own for each in one.consumers if each.key not in files.results}
        later = {each.key: each for one in own for each in one.for_later if each.key not in now | files.results}
        cached = files.hashed and files.workers.cache.folder
        combined.append(Request(files, list(now.values()), list(later.values()) if cached else ()))
    return tuple(combined)


def _due(request: Request, unit: Unit) -> UnitReading | None:
    """Takes what the cache has of the unit, and says what is left to do."""
    files, cache = request.files, request.files.workers.cache
    if files.hashed and unit.content is None:
        if unit.hashes:
            unit.content = files.key_of(unit, unit.hashes)
        elif guess := cache.get(_place_key(files, unit)):
            unit.content = str(guess, "ascii")
    if unit.content and unit.shapes is None and (stored := cache.get(f"{VERSION} shapes {unit.content}")):
        unit.shapes = msgpack.decode(stored, type=list[FileShape])
    lacking = []
    for consumer in [*request.consumers, *request.for_later] if unit.shapes is None or unit.has_rows else ():
        if consumer.key not in unit.parts:
            stored = cache.get(f"{consumer.key} {unit.content}") if unit.content else None
            if stored is None:
                lacking.append(consumer)
            elif consumer in request.consumers:
                unit.parts[consumer.key] = consumer.load(stored)
    unhashed = files.hashed and unit.hashes is None
    return UnitReading(files, unit, lacking) if lacking or unhashed or unit.shapes is None else None


def _place_key(files: FileSet, unit: Unit) -> str:
    """The key of a note of what files of these sizes last held in this place. It only decides the order of work."""
    return "place " + files.key_of(unit, [unit.files[0].location, unit.sizes])


def _identify(files: FileSet, unit: Unit, hashes: Sequence[tuple[str, int]]) -> None:
    """Takes the hashes of bytes that have just been read, and forgets whatever was guessed of other bytes."""
    for file, (found, _), (expected, _) in zip(unit.files, hashes, unit.hashes or hashes, strict=True):
        files.confirm(file, found, expected)
    content = files.key_of(unit, hashes)
    if content != unit.content:
        unit.shapes, unit.parts = None, {}
        files.workers.cache.put(_place_key(files, unit), content.encode())
    unit.hashes, unit.content, unit.confirmed = hashes, content, True


def _keep(reading: UnitReading, wanted: set[str]) -> None:
    files, unit, cache = reading.owner, reading.unit, reading.owner.workers.cache
    if files.hashed:
        _identify(files, unit, reading.hashes)
    unit.shapes, parts = reading.finished()
    made = list(zip(reading.consumers, parts, strict=True)) if unit.has_rows else []
    # A part that is only for later leaves a mark, so that a cache which cannot be written is not asked again.
    unit.parts |= {consumer.key: part if consumer.key in wanted else None for consumer, part in made}
    if unit.content and cache.folder:
        _store(cache, unit.content, unit.shapes, made)


def cached_result(files: FileSet, consumer: Consumer[Part]) -> Part | None:
    """The result for files of known hashes, if it can be had without reading them."""
    known = consumer.key in files.results or not any(_due(Request(files, [], [consumer]), unit) for unit in files.units)
    return result(files, consumer) if known else None


def remember(files: FileSet, unit: Unit, shapes: list[FileShape], parts: Iterable[tuple[Consumer[Any], Any]]) -> None:
    """Caches what a unit of known hashes holds, where that was found out without reading it."""
    cache, content = files.workers.cache, files.key_of(unit, unit.hashes or ())
    cache.put(_place_key(files, unit), content.encode())
    _store(cache, content, shapes, parts)


def _store(cache: Cache, content: str, shapes: list[FileShape], parts: Iterable[tuple[Consumer[Any], Any]]) -> None:
    cache.put(f"{VERSION} shapes {content}", msgpack.encode(shapes))
    for consumer, part in parts:
        if (dumped := consumer.dump(part)) is not None:
            cache.put(f"{consumer.key} {content}", dumped)
