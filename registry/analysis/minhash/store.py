"""The shingles of the rows that must be compared in full."""

from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np

from registry.analysis.minhash.shingles import Shingles, shingles_of
from registry.analysis.minhash.sketches import Sketches, digests
from registry.analysis.overlap.arrays import Array, firsts
from registry.model.errors import RegistryError
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection, no_longer_there, selected_values
from registry.rows.sweep import result

BLOCK_SHINGLES = 1 << 16


class ShingleStore:
    """Rows' distinct shingles, in a file, since there may be more than fit in memory. `counts` has each row's."""

    def __init__(self, file: IO[bytes], rows: int) -> None:
        self._file, self._end = file, 0
        self._offsets, self.counts = np.zeros((2, rows), np.int64)

    def read(self, files: FileSet, positions: Selection, rows: Array) -> None:
        """Reads the files at these positions again, and keeps what is there as these rows."""
        order, done = np.argsort(positions), 0
        sketched = result(files, Sketches(files.layout))["digest"]
        for values in selected_values(files, positions[order]):
            shingles, at = shingles_of(values, files.layout), order[done : done + len(values)]
            for changed in positions[at][digests(shingles) != sketched[positions[at]]]:
                raise no_longer_there(files.locate(changed)[0])
            self._add(rows[at], shingles)
            done += len(values)

    def _add(self, rows: Array, shingles: Shingles) -> None:
        hashes, starts = shingles.hashes, shingles.starts
        for start, end in pairwise([*starts.tolist(), len(hashes)]):
            hashes[start:end].sort()
        distinct = firsts(hashes)
        distinct[starts] = True
        kept = Shingles(hashes[distinct], np.add.reduceat(distinct, starts))
        self._offsets[rows], self.counts[rows] = self._end + 8 * kept.starts, kept.counts
        try:
            self._end += self._file.write(kept.hashes.tobytes())
            self._file.flush()
        except OSError as error:
            hint = "Make room in the temporary folder, or name another in TMPDIR."
            raise RegistryError(f"similar rows cannot be set aside: {error.strerror}", hint=hint) from None

    def _stored(self, row: int) -> bytes:
        self._file.seek(self._offsets.item(row))
        return self._file.read(8 * self.counts.item(row))

    def blocks(self, rows: Array) -> Iterator[tuple[Array, Shingles]]:
        """The rows, some at a time, with their shingles."""
        block_of_row = np.cumsum(self.counts[rows]) // BLOCK_SHINGLES
        for block in np.split(rows, np.flatnonzero(np.diff(block_of_row)) + 1):
            hashes = np.frombuffer(b"".join(map(self._stored, block.tolist())), np.uint64)
            yield block, Shingles(hashes, self.counts[block])

    def similarity(self, row: int, other: int) -> float:
        """The rows' Jaccard similarity."""
        both = np.sort(np.frombuffer(self._stored(row) + self._stored(other), np.uint64), kind="stable")
        shared = int(np.count_nonzero(both[1:] == both[:-1]))
        return shared / (len(both) - shared)
