"""What reading the bytes showed. These records are stored in manifests, so none holds a row's text or id."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Literal

from msgspec import Struct

COUNTS = ("kept", "reformatted", "edited", "renamed", "removed", "added")
UNSOURCED = ""


class FileMeasure(Struct, frozen=True, gc=False):
    """One file. `path` is relative to the data root, or a URL without credentials or query.

    A `sidecar` holds no rows, and only describes the files beside it. `partition` has the folders that gave the
    file's rows a column each, as in `lang=de/year=2024`.
    """

    path: str
    sha256: str
    bytes: int | None = None
    rows: int | None = None
    tokens: int | None = None
    split: str = ""
    sidecar: bool = False
    partition: str = ""

    @property
    def is_opaque(self) -> bool:
        """Whether it might hold rows, and none were read."""
        return self.rows is None and self.tokens is None and not self.sidecar


class Fault(Struct, frozen=True):
    """How many rows have one defect, and where the first few are, as `path:line`."""

    count: int
    places: tuple[str, ...] = ()


class Census(Struct, frozen=True):
    """Counts over every row that could be read. `sources` is keyed by the source field's value, or `UNSOURCED`.

    Where the values were too many to record, `grouped_by` has the sources and the spellings that they were put under.
    `loader` has the settings, such as `sep`, without which `datasets` would find other rows in the files.
    """

    rows: int = 0
    fields: tuple[str, ...] = ()
    sources: dict[str, int] = {}
    source_tokens: dict[str, int] = {}
    facets: dict[str, dict[str, int]] = {}
    missing: dict[str, Fault] = {}
    duplicate_ids: Fault | None = None
    grouped_by: dict[str, tuple[str, ...]] | None = None
    loader: dict[str, str | int | bool | list[str]] = {}


class TracedSources(Struct, frozen=True):
    """The sources of all the rows that name none, as their lineage proves them. It is recorded only if it is complete.

    `parents` has each parent's own rows by source at the time, so that the proof lapses when one is described anew.
    """

    rows: dict[str, int]
    parents: dict[str, dict[str, int]]
    tokens: dict[str, int] = {}


class Measure(Struct, frozen=True):
    """Some files, in order. `census` is None when none of them has rows with fields."""

    files: tuple[FileMeasure, ...]
    census: Census | None = None


class RowCounts(Struct, frozen=True):
    """How two versions' rows pair up. `carried` counts the paired rows by their source value on the old side."""

    kept: int
    reformatted: int
    edited: int
    renamed: int
    removed: int
    added: int
    order: Literal["kept", "changed"]
    carried: dict[str, int] = {}


class ClaimResult(Struct, frozen=True):
    """Whether a claim holds, over how many rows (bytes, for `starts_with`), and what was seen in counts alone.

    `compared` says what of a row was compared, and names the fields. Where texts are disjoint, `alike` counts the other
    side's rows that would still have leaked as a held-out split's do.
    """

    holds: bool
    examined: int
    detail: str
    compared: str = ""
    alike: int = 0


def identity(hashes: Iterable[str]) -> str:
    """One file's sha256, or for several the sha256 of their hex digests in order, each followed by a newline."""
    listed = list(hashes)
    return listed[0] if len(listed) == 1 else sha256("".join(f"{one}\n" for one in listed).encode()).hexdigest()
