"""What a stamp records: each file's hash, rows and tokens, and the census of all the rows."""

import re
from collections.abc import Sequence
from itertools import islice

from registry.data.census import Ids, census, ids_of, require_fields
from registry.data.counting import Tokenizer, is_asked
from registry.data.formats.detect import ROW_FORMATS
from registry.data.hashing import hash_files
from registry.data.index import Index, Recipe
from registry.data.indexing import read_now
from registry.data.rows import format_of, read_rows
from registry.data.summary import Summary
from registry.model.configs import Layout
from registry.model.records.measures import FileMeasure, Measure
from registry.model.rows import is_blank
from registry.storage.files import DataFile
from registry.storage.workers import Workers

ID_SAMPLE = 1000
_ID_NAME = re.compile(r"(?i:(.*[_. -])?(id|uid|uuid|guid|idx))|.*[a-z]I[dD]")


def measure(files: Sequence[DataFile], layout: Layout, workers: Workers, tokenizer: DataFile | None = None) -> Measure:
    """Hashes every byte now. Only files whose content has no index yet are parsed."""
    recipe = Recipe(layout, tokenizer=pinned_tokenizer(tokenizer, layout, workers))
    tokens = is_asked(layout, recipe.tokenizer)
    measures: dict[int, FileMeasure] = {}
    counted: dict[int, tuple[Summary, Ids]] = {}
    for at, sha256, size, index in read_now(files, recipe, workers):
        measures[at] = FileMeasure(files[at].path, sha256, size, *_amounts(index, layout, tokens), files[at].split)
        if index.has_rows:
            keys, lines = ids_of(index.records)
            counted[at] = index.summary, (keys.copy(), lines.copy())
    measured = tuple(measures[at] for at in range(len(files)))
    if not counted:
        return Measure(measured)
    readable = [files[at] for at in sorted(counted)]
    summaries, ids = zip(*(counted[at] for at in sorted(counted)), strict=True)
    require_fields(readable, summaries, layout)
    return Measure(measured, census(readable, summaries, ids, tokens=tokens))


def pinned_tokenizer(tokenizer: DataFile | None, layout: Layout, workers: Workers) -> Tokenizer | None:
    """Beside a column or shards, a tokenizer only records what made them."""
    if tokenizer is None or (layout.tokens and (layout.tokens.column or layout.tokens.dtype)):
        return None
    return Tokenizer(tokenizer, hash_files([tokenizer], workers)[0].sha256)


def _amounts(index: Index, layout: Layout, tokens: bool) -> tuple[int | None, int | None]:
    if index.format == "tokens":
        return index.rows(layout), index.shard[0]
    return index.rows(layout), sum(index.summary.supply_tokens) if tokens and index.has_rows else None


def guess_id(files: Sequence[DataFile], workers: Workers) -> str | None:
    """`id`, or else the only field named like an id, if every row has a value in it and no split repeats one."""
    found = []
    for name in sorted(_candidates(files), key=lambda name: name != "id"):
        counted = measure(files, Layout(id=name), workers).census
        if counted and not counted.missing and not counted.duplicate_ids:
            if name == "id":
                return name
            found.append(name)
    return found[0] if len(found) == 1 else None


def _candidates(files: Sequence[DataFile]) -> list[str]:
    """The fields that the first rows do not rule out."""
    for file in files:
        if format_of(file, Layout()) in ROW_FORMATS and (rows := list(islice(read_rows(file, Layout()), ID_SAMPLE))):
            names = filter(_ID_NAME.fullmatch, rows[0].value if type(rows[0].value) is dict else ())
            columns = {name: [row.get(name) for row in rows] for name in names}
            return [name for name, values in columns.items() if _are_ids(values)]
    return []


def _are_ids(values: list[object]) -> bool:
    return all(type(value) in (str, int) and not is_blank(value) for value in values) and len(set(values)) == len(
        values
    )
