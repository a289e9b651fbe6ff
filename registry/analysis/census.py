"""What a stamp records: each file's hash, rows and tokens, and the census of all the rows."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.analysis.field_counts import CountFields, Marked
from registry.analysis.ids import repeated_ids
from registry.analysis.row_sources import row_sources
from registry.analysis.token_counts import UNCOUNTED, TokenCounter, TokensInColumn
from registry.analysis.totals import require_fields, totals, totals_consumers
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.records.measures import FileMeasure, Measure
from registry.model.records.structs import amended
from registry.model.sensitive.detector import without_sensitive
from registry.model.words import count
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.formats.table import FORMATS
from registry.rows.index import IdKeys
from registry.rows.pieces import FileShape
from registry.rows.sweep import Request, result, sweep
from registry.storage.files import DataFile


def census_consumers(layout: Layout, tokens: TokenCounter | None) -> list[Consumer[Any]]:
    return [*totals_consumers(layout), *([IdKeys(layout.id)] if layout.id else []), *([tokens] if tokens else [])]


def measure(files: FileSet, counter: TokenCounter | None = None) -> Measure:
    sweep(Request(files, census_consumers(files.layout, counter)))
    if not any(shape.format in FORMATS for shape in files.shapes):
        return Measure(_file_measures(files, None))
    counts = result(files, CountFields.of(files.layout))
    require_fields(files, counts, files.layout)
    tokens = _row_tokens(files, counter) if counter else None
    census = amended(
        totals(files),
        fields=tuple(map(without_sensitive, counts.names)),
        source_tokens={} if tokens is None else row_sources(files).totals(tokens),
        missing={name: fault for name, one in sorted(counts.blank.items()) if (fault := one.fault(files))},
        duplicate_ids=Marked.of(repeated_ids(files, files.layout.id)).fault(files) if files.layout.id else None,
        loader=_loader(files),
    )
    return Measure(_file_measures(files, tokens), census)


def _loader(files: FileSet) -> dict[str, Any]:
    """`datasets` reads all files with the same settings, so there are none unless the files agree."""
    needed = [shape.loader or {} for shape in files.shapes if shape.rows]
    return needed[0] if needed and all(one == needed[0] for one in needed) else {}


def _row_tokens(files: FileSet, counter: TokenCounter) -> NDArray[np.int64]:
    tokens = result(files, counter)
    if isinstance(counter, TokensInColumn) and len(uncounted := np.flatnonzero(tokens == UNCOUNTED)):
        file, line = files.locate(int(uncounted[0]))
        message = f"{counter.column!r} holds no token count, in {count(len(uncounted), 'row')}"
        raise RegistryError(message, file.path, line, "It must be a whole number.")
    return tokens


def _file_measures(files: FileSet, tokens: NDArray[np.int64] | None) -> tuple[FileMeasure, ...]:
    by_file = [shape.tokens for shape in files.shapes]
    if tokens is not None:
        sums = pairwise(np.append(0, np.cumsum(tokens))[files.starts].tolist())
        by_file = [
            b - a if one.format in FORMATS else one.tokens for one, (a, b) in zip(files.shapes, sums, strict=True)
        ]
    return tuple(
        FileMeasure(
            file.path, sha256, size, shape.rows, amount, file.split, shape.format == "sidecar", _partition(file, shape)
        )
        for file, (sha256, size), shape, amount in zip(files.files, files.hashes, files.shapes, by_file, strict=True)
    )


def _partition(file: DataFile, shape: FileShape) -> str:
    return file.partition if shape.format in FORMATS else ""
