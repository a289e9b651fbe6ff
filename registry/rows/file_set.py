"""Some files that are read as one list of rows, and all that one command has learned of them."""

import json
from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, groupby, islice
from typing import Any

import numpy as np
from attrs import Factory, define
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from registry.model.canonical import plain
from registry.model.configs import Layout
from registry.model.decoding import WRONG_TOKENIZER, Decoding
from registry.model.errors import Unavailable
from registry.model.records.measures import FileMeasure
from registry.model.words import short
from registry.rows.batch import BadRow, NoLongerRead
from registry.rows.decoding.documents import WrongTokenizer
from registry.rows.formats.table import name_hint, no_rows, reading_layout
from registry.rows.pieces import FileShape
from registry.rows.surroundings import with_surroundings
from registry.storage.files import ALONE, DataFile, ShardReading
from registry.storage.hashing import groups
from registry.storage.reader import changed, size_of
from registry.storage.workers import Workers


@define(eq=False)
class Unit:
    """A large file or a run of small ones: what is cached as one. `hashes` has each file's sha256 and size.

    `content` is the key under which `shapes` and `parts` were found or made. Until there are hashes, it is a guess.
    `confirmed` says that this command has hashed the files.
    """

    files: Sequence[DataFile]
    sizes: Sequence[int]
    hashes: Sequence[tuple[str, int]] | None = None
    content: str | None = None
    shapes: list[FileShape] | None = None
    parts: dict[str, Any] = Factory(dict)
    confirmed: bool = False

    @cached_property
    def names(self) -> str:
        """All that the files' names and surroundings contribute to how they are read."""
        hints = groupby(name_hint(file.path) for file in self.files)
        around = {at: file.surroundings for at, file in enumerate(self.files) if file.surroundings is not ALONE}
        return ascii([[(tuple(hint), len(list(alike))) for hint, alike in hints], around])

    @property
    def positions(self) -> int:
        return sum(shape.positions for shape in self.shapes or ())

    @property
    def has_rows(self) -> bool:
        return any(shape.positions for shape in self.shapes or ())


class FileSet:
    """A position counts rows through all the files, in order. What is known of the bytes decides how they are read:

    - By default the first sweep hashes them, and any later one is held to those hashes.
    - With `known` hashes, a cached result stands in for a file. One that has to be read is held to its hash,
      which is either from just now or `stamped`.
    - Files that are not `hashed` have no identity, so nothing about them is cached.

    If a stamp has `read_before` with this layout, a bad row makes the rows unavailable, and stops no other work.
    With `picked`, a build took the rows from parents that have this layout, and may have dropped a field's last row.
    """

    def __init__(
        self,
        files: Sequence[DataFile],
        layout: Layout,
        workers: Workers,
        known: Sequence[FileMeasure] | None = None,
        *,
        hashed: bool = True,
        stamped: bool = False,
        read_before: bool = False,
        picked: bool = False,
    ) -> None:
        files = with_surroundings(files, layout)
        self.files, self.layout, self.workers, self.hashed, self.stamped = files, layout, workers, hashed, stamped
        self.bad_row, self.picked = NoLongerRead if read_before else BadRow, picked
        self.results: dict[str, Any] = {}
        sizes = [one.bytes or 0 for one in known] if known else list(map(size_of, files))
        self.units = [Unit(files[run], sizes[run]) for run in groups(files, sizes)]
        if known:
            self.assume(known)

    def assume(self, known: Sequence[FileMeasure]) -> None:
        """Takes these for the files' hashes."""
        hashes = ((one.sha256, one.bytes or 0) for one in known)
        for unit in self.units:
            unit.hashes = list(islice(hashes, len(unit.files)))

    @cached_property
    def reading(self) -> ShardReading | None:
        """How its first token shard is decoded, if any is."""
        return next(filter(None, (file.surroundings.reading for file in self.files)), None)

    @property
    def decoding(self) -> Decoding | None:
        return self.reading.decoding if self.reading else None

    def with_layout(self, layout: Layout) -> "FileSet":
        """The same rows with other fields named, sharing all that has been learned of them."""
        assert reading_layout(layout) == reading_layout(self.layout)
        other = copy(self)
        other.layout = layout
        return other

    def key_of(self, unit: Unit, facts: Sequence[object]) -> str:
        """A cache key from one fact about each of the unit's files, and from all else that decides their rows."""
        return xxh3_128_hexdigest(json.dumps([plain(reading_layout(self.layout)), unit.names, facts]).encode())

    def confirm(self, file: DataFile, found: str, expected: str) -> None:
        """Raises unless a file that has just been read has the sha256 that it is known by."""
        if found != expected and not self.stamped:
            raise changed(file.path)
        if found != expected:
            raise Unavailable(f"has sha256 {short(found)}, and was stamped as {short(expected)}", file.path)

    # What follows is known once the files have been swept.

    @property
    def hashes(self) -> list[tuple[str, int]]:
        return [one for unit in self.units for one in unit.hashes or ()]

    def measures(self) -> tuple[FileMeasure, ...]:
        """Each file's hash and size, with nothing counted."""
        pairs = zip(self.files, self.hashes, strict=True)
        return tuple(FileMeasure(file.path, sha256, size, None, None, file.split) for file, (sha256, size) in pairs)

    @cached_property
    def shapes(self) -> list[FileShape]:
        shapes = [shape for unit in self.units for shape in unit.shapes or ()]
        assert len(shapes) == len(self.files), "the files have not been swept"
        return shapes

    @cached_property
    def starts(self) -> list[int]:
        """The position of each file's first row, and then the number of rows."""
        return list(accumulate((shape.positions for shape in self.shapes), initial=0))

    @property
    def row_count(self) -> int:
        return self.starts[-1]

    def locate(self, position: int) -> tuple[DataFile, int]:
        """A row's file and line."""
        at = bisect_right(self.starts, position) - 1
        return self.files[at], self.shapes[at].row_lines()[position - self.starts[at]]

    def place(self, position: int) -> str:
        file, line = self.locate(position)
        return f"{file.path}:{line}"

    def for_each_row(self, of_files: Sequence[bool]) -> NDArray[np.bool_]:
        """From a flag for each file, one for each row."""
        return np.repeat(np.array(of_files, bool), np.diff(self.starts))

    def rowless(self) -> list[tuple[DataFile, str]]:
        """The files that are no sidecars and were not read as rows to their end, each with what it is."""
        pairs = zip(self.files, self.shapes, strict=True)
        unread = ((file, one.format) for file, one in pairs if one.decoded is None or one.misfit)
        return [(file, format) for file, format in unread if format in ("tokens", "bytes")]

    @property
    def misfit(self) -> str:
        """Why the tokenizer is not the one that made the shards, or nothing."""
        return next((shape.misfit for shape in self.shapes if shape.misfit), "")

    def require_rows(self) -> None:
        if self.misfit:
            raise WrongTokenizer(self.misfit, hint=WRONG_TOKENIZER)
        for file, format in self.rowless():
            raise no_rows(file.path, format)
