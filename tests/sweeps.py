"""Short ways to put a few files through the analyses, with no workspace."""

import json
from typing import NamedTuple

from registry.analysis import census, claims, diff
from registry.analysis.token_counts import token_counter
from registry.model.configs import Layout
from registry.model.limits import MIB
from registry.model.records.measures import FileMeasure
from registry.rows.file_set import FileSet
from registry.storage.hashing import hash_files

# Beyond this size a file is divided among workers, whichever way it is read.
LARGE = 20 * MIB


class Side(NamedTuple):
    """Plain files or, with the `measures` of a stamp, a stamped version."""

    files: tuple
    layout: Layout
    measures: tuple[FileMeasure, ...] | None = None

    def opened(self, workers):
        return FileSet(self.files, self.layout, workers, self.measures, hashed=bool(self.measures), stamped=True)


def measure(files, layout, workers, tokenizer=None):
    return census.measure(FileSet(files, layout, workers), token_counter(layout, tokenizer))


def diff_rows(old, new, workers):
    return diff.diff_rows(old.opened(workers), new.opened(workers))


def changed_rows(old, new, workers):
    return diff.changed_rows(old.opened(workers), new.opened(workers))


def prove(claim, child, other, workers):
    stamped = [one._replace(measures=one.measures or hash_files(one.files, workers)) for one in (child, other)]
    return claims.prove(claim, *(one.opened(workers) for one in stamped))


def padded(rows, size=LARGE):
    """Lines of JSON Lines, each made long with trailing spaces, so that a few rows make a large file."""
    return [(row if isinstance(row, str) else json.dumps(row)).ljust(size // len(rows)) for row in rows]
