"""Gets files' row indexes: from the cache by content, or from the very bytes that were hashed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import call
from typing import Any

from attrs import evolve, frozen

from registry.data.counting import TOKENIZER_COST
from registry.data.formats.detect import are_shards, name_hint
from registry.data.hashing import HASHING_COST, digests, hash_file
from registry.data.index import OPAQUE, Index, Recipe, hash_and_index, index_piece, merge, set_aside
from registry.data.rows import Piece, cut
from registry.model.errors import Unavailable
from registry.model.words import short
from registry.storage.files import DataFile
from registry.storage.reader import Seals, changed, size_of
from registry.storage.remote import is_url
from registry.storage.workers import INLINE, Workers

# The time that a stored byte takes, beside a byte of JSON Lines.
PACKED_COST = 8
TABLE_COST = 4


@frozen
class Wanted:
    """One file's index. `seals` are from hashing it just now. With a `sha256` alone, that is only what was stamped.

    A file that is known to be `opaque` is not read, and takes no room in the cache.
    """

    file: DataFile
    recipe: Recipe
    sha256: str | None = None
    seals: Seals | None = None
    opaque: bool = False


def indexes(wanted: Sequence[Wanted], workers: Workers) -> Iterator[tuple[int, Index]]:
    """Each index with its position in `wanted`, in no particular order."""
    lacking = {}
    for at, one in enumerate(wanted):
        if one.opaque:
            yield at, OPAQUE
        elif one.sha256 and (known := workers.recall(one.recipe.key(one.file, one.sha256))):
            yield at, Index.load(known)
        else:
            lacking[at] = one
    if lacking:
        yield from zip(lacking, _build(_confirmed(list(lacking.values()), workers), workers), strict=True)


def read_now(files: Sequence[DataFile], recipe: Recipe, workers: Workers) -> Iterator[tuple[int, str, int, Index]]:
    """Each file's position, its sha256 and size as they are now, and its index; in no particular order.

    Hashing comes first, since it may find an index and spare the parsing. Where reading is most of the cost, one pass
    does both: for token shards, and for a URL that was never indexed. Where workers would wait for a large file's
    hash and it can find no index, they parse meanwhile.
    """
    shards = [at for at, file in enumerate(files) if are_shards(recipe.layout) or file.path.endswith(".npy")]
    others = sorted(set(range(len(files))).difference(shards))
    fresh = [at for at in others if is_url(files[at].location) and _is_new(files[at], recipe, workers)]
    others = sorted(set(others).difference(fresh))
    for group in (shards, fresh):
        wanted = [Wanted(files[at], recipe) for at in group]
        for at, found in zip(group, _in_one_pass(wanted, workers, threads=group is shards), strict=True):
            yield at, *found
    if len(others) == 1 and _is_large(file := files[others[0]]) and _is_new(file, recipe, workers):
        yield others[0], *_side_by_side(Wanted(file, recipe), workers)
        return
    hashed = list(digests([files[at] for at in others], workers, sealed=recipe.layout))
    wanted = [
        Wanted(files[at], recipe, sha256, seals, opaque=seals is None)
        for at, (sha256, _, seals) in zip(others, hashed, strict=True)
    ]
    for at, index in indexes(wanted, workers):
        yield others[at], *hashed[at][:2], index


def _visit(file: DataFile, recipe: Recipe) -> str:
    """The key of a note that this URL, or a file of this size, was once indexed. It decides only the order of work."""
    return recipe.key(file, f"at {file.path}" if is_url(file.location) else f"of {size_of(file)} bytes")


def _is_new(file: DataFile, recipe: Recipe, workers: Workers) -> bool:
    return workers.recall(_visit(file, recipe)) is None


def _is_large(file: DataFile) -> bool:
    return not is_url(file.location) and name_hint(file.path) == ("jsonl", False) and size_of(file) >= INLINE


def _side_by_side(one: Wanted, workers: Workers) -> tuple[str, int, Index]:
    seen: Seals = {}
    pieces = cut(one.file, one.recipe.layout, seen)
    tasks: list[Callable[[], Any]] = [partial(hash_file, True, (one.file.path, one.file.location))]
    tasks += [partial(index_piece, (piece, one.recipe)) for piece in pieces]
    sizes = [0, *(piece.size for piece in pieces)]
    results = workers.map(call, tasks, sizes, "reading rows", cost=_cost(one))
    sha256, size, seals = next(results)
    return sha256, size, _assembled(evolve(one, sha256=sha256, seals=seals), results, seen, workers)


def _in_one_pass(wanted: list[Wanted], workers: Workers, *, threads: bool) -> Iterator[tuple[str, int, Index]]:
    tasks = [(Piece(one.file, size_of(one.file)), one.recipe) for one in wanted]
    sizes, cost = [piece.size for piece, _ in tasks], HASHING_COST if threads else PACKED_COST
    results = workers.map(hash_and_index, tasks, sizes, "reading", cost=cost, threads=threads)
    for one, (sha256, size, index) in zip(wanted, results, strict=True):
        yield sha256, size, _keep(one, sha256, index, workers)


def not_stamped(file: DataFile, found: str, stamped: str | None) -> Unavailable:
    return Unavailable(f"has sha256 {short(found)}, and was stamped as {short(stamped)}", file.path)


def _confirmed(wanted: list[Wanted], workers: Workers) -> list[Wanted]:
    unread = [at for at, one in enumerate(wanted) if one.sha256 and one.seals is None]
    for at, (sha256, _, seals) in zip(
        unread, digests([wanted[at].file for at in unread], workers, sealed=True), strict=True
    ):
        if sha256 != wanted[at].sha256:
            raise not_stamped(wanted[at].file, sha256, wanted[at].sha256)
        wanted[at] = evolve(wanted[at], seals=seals)
    return wanted


def _cost(one: Wanted) -> int:
    named, packed = name_hint(one.file.path)
    if one.recipe.tokenizer:
        return TOKENIZER_COST
    return PACKED_COST if packed or named == "parquet" else TABLE_COST if named in ("csv", "tsv", "json") else 1


def _build(wanted: list[Wanted], workers: Workers) -> Iterator[Index]:
    plans: list[tuple[list[Piece], Seals]] = []
    for one in wanted:
        seals: Seals = {}
        plans.append((cut(one.file, one.recipe.layout, seals), seals))
    tasks = [(piece, one.recipe) for one, (pieces, _) in zip(wanted, plans, strict=True) for piece in pieces]
    sizes = [piece.size for piece, _ in tasks]
    results = workers.map(index_piece, tasks, sizes, "reading rows", cost=max(map(_cost, wanted)))
    for one, (pieces, seen) in zip(wanted, plans, strict=True):
        yield _assembled(one, islice(results, len(pieces)), seen, workers)


def _assembled(one: Wanted, results: Iterable[tuple[Index, Seals]], seen: Seals, workers: Workers) -> Index:
    """From its pieces, if all of them and the hash saw the same bytes."""
    parts = []
    for part, seals in results:
        parts.append(set_aside(part))
        if any(seen.setdefault(block, seal) != seal for block, seal in seals.items()):
            raise changed(one.file)
    if one.seals is not None and not seen.items() <= one.seals.items():
        raise changed(one.file)
    return merge(parts) if one.sha256 is None else _keep(one, one.sha256, merge(parts), workers)


def _keep(one: Wanted, sha256: str, index: Index, workers: Workers) -> Index:
    content = index.dump()
    workers.keep(one.recipe.key(one.file, sha256), content)
    if is_url(one.file.location) or _is_large(one.file):
        workers.keep(_visit(one.file, one.recipe), b"")
    if one.recipe.tokenizer:
        # A diff has no tokenizer, and takes no token counts from this copy.
        workers.keep(evolve(one.recipe, tokenizer=None).key(one.file, sha256), content)
    return index
