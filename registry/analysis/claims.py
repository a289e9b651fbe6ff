"""Proves a stated relation between two corpora. A result gives counts, and nothing of any row."""

import hashlib
from typing import Any

import numpy as np
from attrs import frozen

from registry.analysis.pairing import UNPAIRED, partners
from registry.model.configs import Claim
from registry.model.errors import RegistryError
from registry.model.records.measures import ClaimResult
from registry.model.words import count
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.file_set import FileSet
from registry.rows.index import KEY, Keys, value_keys
from registry.rows.sweep import Request, result, sweep
from registry.rows.values import ABSENT, encode
from registry.storage.hashing import blocks


@frozen
class ComparedKeys(ArrayConsumer):
    """A key for each row that has the values in `where`: of its `compared` fields, or with none of the whole row."""

    where: dict[str, Any]
    compared: tuple[str, ...]
    dtype = KEY
    cost = 0.5

    def visit(self, batch: Batch) -> Keys:
        for name, wanted in self.where.items():
            code, found = encode(wanted), batch.column(name)
            batch = batch.taking([at for at, one in enumerate(found) if one is not ABSENT and encode(one) == code])
        if not self.compared:
            return value_keys(batch.values)
        rows = zip(*map(batch.column, self.compared), strict=True)
        return value_keys([[[] if value is ABSENT else [value] for value in row] for row in rows])


def claim_consumers(claim: Claim) -> list[Consumer[Any]]:
    """All that a proof needs of either side."""
    if claim.starts_with:
        return []
    return [ComparedKeys(claim.where, claim.fields), *(ComparedKeys(claim.where, (name,)) for name in claim.fields)]


def prove(claim: Claim, child: FileSet, other: FileSet) -> ClaimResult:
    """Rows are compared by value, in any order and any split, and duplicates count one for one."""
    if claim.relation == "starts_with":
        if claim.where or claim.fields:
            raise RegistryError("`starts_with` compares bytes, so it takes no `where` or `fields`")
        return _starts_with(child, other, claim.other)
    sweep(Request(child, claim_consumers(claim)), Request(other, claim_consumers(claim)))
    child.require_rows()
    other.require_rows()
    ours, theirs = (result(side, ComparedKeys(claim.where, claim.fields)) for side in (child, other))
    for side, keys, place in ((child, ours, "here"), (other, theirs, f"in {claim.other}")):
        if empty := _nothing_to_compare(claim, side, keys, place):
            return ClaimResult(False, len(ours), empty)
    both = int(np.count_nonzero(partners(theirs, ours) != UNPAIRED))
    here, there = len(ours) - both, len(theirs) - both
    holds = {"same_as": not here and not there, "subset_of": not here, "disjoint_from": not both}[claim.relation]
    return ClaimResult(
        holds, len(ours), f"{count(both, 'row')} in both, {here:,} only here, {there:,} only in {claim.other}"
    )


def _nothing_to_compare(claim: Claim, side: FileSet, keys: Keys, place: str) -> str | None:
    if not len(keys):
        return f"`where` matches no row {place}" if claim.where else f"there is no row {place}"
    absent = value_keys([[[]]])
    lacking = (name for name in claim.fields if (result(side, ComparedKeys(claim.where, (name,))) == absent).all())
    return next((f"no row {place} has the field {name!r}" for name in lacking), None)


def _starts_with(child: FileSet, other: FileSet, name: str) -> ClaimResult:
    """Both sides' hashes must be known."""
    have, need = (sum(size for _, size in side.hashes) for side in (child, other))
    if not need or have < need:
        return ClaimResult(False, 0, f"there are {count(have, 'byte')} here, and {need:,} in {name}")
    holds = _prefix_hash(child, need) == _prefix_hash(other, need)
    return ClaimResult(
        holds, need, f"the first {need:,} of {count(have, 'byte')} {'are' if holds else 'are not'} those of {name}"
    )


def _prefix_hash(side: FileSet, length: int) -> bytes:
    """Reads each file on to its end, because only then is its content known to be what was hashed."""
    prefix = hashlib.sha256()
    for file, (expected, _) in zip(side.files, side.hashes, strict=True):
        whole = hashlib.sha256()
        for block in blocks(file):
            whole.update(block)
            prefix.update(block[:length])
            length -= min(length, len(block))
        side.confirm(file, whole.hexdigest(), expected)
    return prefix.digest()
