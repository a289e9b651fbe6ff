"""Proves a stated relation between two corpora. A result gives counts, and nothing of any row."""

import hashlib
from collections.abc import Iterator

from registry.data.hashing import blocks, hash_files
from registry.data.index import Recipe
from registry.data.indexing import not_stamped
from registry.data.matching import value_keys
from registry.data.pairing import pairs
from registry.data.side import Side, Table, tables
from registry.model.configs import Claim, Layout
from registry.model.errors import RegistryError
from registry.model.records.measures import ClaimResult, FileMeasure
from registry.model.words import count
from registry.storage.reader import changed
from registry.storage.workers import Workers


def prove(claim: Claim, child: Side, other: Side, workers: Workers) -> ClaimResult:
    """Rows are compared by value, in any order and any split, and duplicates count one for one."""
    if claim.relation == "starts_with":
        if claim.where or claim.fields:
            raise RegistryError("`starts_with` compares bytes, so it takes no `where` or `fields`")
        return _starts_with(child, other, claim.other, workers)
    stamped = not claim.where and not claim.fields and child.layout.id == other.layout.id
    asked = [
        (side, Recipe(side.layout) if stamped else Recipe(Layout(format=side.layout.format), claim.where, claim.fields))
        for side in (child, other)
    ]
    ours, theirs = tables(asked, workers)
    ours.require_rows()
    theirs.require_rows()
    if empty := _nothing_to_compare(claim, ours, "here") or _nothing_to_compare(claim, theirs, f"in {claim.other}"):
        return ClaimResult(False, len(ours), empty)
    both = sum(len(paired) for paired, _ in pairs(value_keys(ours), value_keys(theirs)))
    here, there = len(ours) - both, len(theirs) - both
    holds = {"same_as": not here and not there, "subset_of": not here, "disjoint_from": not both}[claim.relation]
    return ClaimResult(
        holds, len(ours), f"{count(both, 'row')} in both, {here:,} only here, {there:,} only in {claim.other}"
    )


def _nothing_to_compare(claim: Claim, table: Table, place: str) -> str | None:
    if not len(table):
        return f"`where` matches no row {place}" if claim.where else f"there is no row {place}"
    return next((f"no row {place} has the field {name!r}" for name in claim.fields if not table.has(name)), None)


def _hashed(side: Side, workers: Workers) -> tuple[FileMeasure, ...]:
    measured = hash_files(side.files, workers)
    for file, found, stamped in zip(side.files, measured, side.hashes or (), strict=False):
        if found.sha256 != stamped:
            raise not_stamped(file, found.sha256, stamped)
    return measured


def _content(side: Side, measured: tuple[FileMeasure, ...]) -> Iterator[bytes]:
    for file, expected in zip(side.files, measured, strict=True):
        digest = hashlib.sha256()
        for block in blocks(file):
            digest.update(block)
            yield block
        if digest.hexdigest() != expected.sha256:
            raise changed(file)


def _starts_with(child: Side, other: Side, name: str, workers: Workers) -> ClaimResult:
    ours, theirs = _hashed(child, workers), _hashed(other, workers)
    have, need = (sum(file.bytes or 0 for file in side) for side in (ours, theirs))
    if not need or have < need:
        return ClaimResult(False, 0, f"there are {count(have, 'byte')} here, and {need:,} in {name}")
    holds = _prefix_hash(_content(child, ours), need) == _prefix_hash(_content(other, theirs), need)
    return ClaimResult(
        holds, need, f"the first {need:,} of {count(have, 'byte')} {'are' if holds else 'are not'} those of {name}"
    )


def _prefix_hash(content: Iterator[bytes], length: int) -> bytes:
    """Reads on to the end, because only then is the content known to be what was hashed."""
    digest = hashlib.sha256()
    for block in content:
        digest.update(block[:length])
        length -= min(length, len(block))
    return digest.digest()
