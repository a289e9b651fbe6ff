"""Proves a stated relation between two corpora. A result gives counts and field names, and nothing of any row."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen

from registry.analysis.pairing import UNPAIRED, partners
from registry.analysis.row_tests import HasValue, Mask
from registry.analysis.same_text import comparable_layouts, found_by_text, found_in, text_consumers, text_fields
from registry.analysis.split_overlap import is_among, leaked_into, overlap_consumers
from registry.model.configs import Claim
from registry.model.records.measures import ClaimResult
from registry.model.words import count, some
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import FieldKeys, JoinedPrints, TextKeys, has_content
from registry.rows.file_set import FileSet
from registry.rows.index import KEY, Keys, value_keys
from registry.rows.sweep import Request, result, sweep
from registry.rows.values import ABSENT
from registry.storage.hashing import blocks


@frozen
class ComparedKeys(ArrayConsumer):
    """A key for each row: of its `compared` fields, or with none of the whole row."""

    compared: tuple[str, ...]
    dtype = KEY
    cost = 0.5

    def visit(self, batch: Batch) -> Keys:
        if not self.compared:
            return value_keys(batch.values)
        rows = zip(*map(batch.column, self.compared), strict=True)
        return value_keys([[[] if value is ABSENT else [value] for value in row] for row in rows])


class ComparedRows(NamedTuple):
    """One side of a claim: the rows of `files` that are `picked`. `place` is how a message names the side."""

    files: FileSet
    picked: Mask
    place: str

    def keys(self, consumer: ArrayConsumer) -> Keys:
        keys = result(self.files, consumer)
        return keys if self.picked.all() else keys[self.picked]


def claim_consumers(claim: Claim, side: FileSet, other_side: FileSet) -> list[Consumer[Any]]:
    """All that a proof needs of one side, apart from its selectors."""
    if claim.starts_with:
        return []
    where = [HasValue(field, value) for field, value in claim.where.items()]
    if claim.compares_text:
        return [*where, *text_consumers(side, other_side), *overlap_consumers(side, always=True)]
    loose = [FieldKeys(claim.fields), _prints_of(claim, side)] if claim.disjoint_from else []
    return [*where, *loose, ComparedKeys(claim.fields), *(ComparedKeys((name,)) for name in claim.fields)]


def prove(
    claim: Claim, child: FileSet, other: FileSet, here: Mask | None = None, there: Mask | None = None
) -> ClaimResult:
    """Rows are compared in any order and any split. `here` and `there` are what each side's selectors picked."""
    if claim.starts_with:
        return _starts_with(child, other, claim.other)
    sweep(Request(child, claim_consumers(claim, child, other)), Request(other, claim_consumers(claim, other, child)))
    ours, theirs = _side(claim, child, here, "here"), _side(claim, other, there, f"in {claim.other}")
    examined = int(ours.picked.sum())
    for side, selected in ((ours, here), (theirs, there)):
        if empty := _nothing_to_compare(claim, side, selected):
            return ClaimResult(False, examined, empty)
    both, both_there = (_shared_texts if claim.compares_text else _shared_values)(claim, ours, theirs)
    only_here, only_there = examined - both, int(theirs.picked.sum()) - both_there
    holds = {"same_as": not only_here and not only_there, "subset_of": not only_here, "disjoint_from": not both}
    detail = f"{count(both, 'row')} in both, {only_here:,} only here, {only_there:,} only in {claim.other}"
    alike = _alike(claim, ours, theirs) if claim.disjoint_from and not both else 0
    if alike:
        detail += f", of which {count(alike, 'has its', 'have their')} prompt here, or text in another case or spacing"
    elif claim.disjoint_from and claim.fields and not both:
        alike = int(np.count_nonzero(found_in(*(side.keys(FieldKeys(claim.fields)) for side in (theirs, ours)))))
        detail += f", of which {count(alike, 'has its', 'have their')} values here in another type" if alike else ""
    return ClaimResult(holds[claim.relation], examined, detail, _compared(claim, child, other), alike)


def _alike(claim: Claim, ours: ComparedRows, theirs: ComparedRows) -> int:
    """Their rows that are here in another spelling. Where rows lack the claim's fields, their text is compared."""
    if not claim.fields:
        return leaked_into(ours.files, ours.picked, theirs.files, theirs.picked)
    here, there = (side.keys(_prints_of(claim, side.files)) for side in (ours, theirs))
    found = int(np.count_nonzero(is_among(there, here) & (there != 0)))
    lack_here, lack_there = (
        side.picked & (result(side.files, _prints_of(claim, side.files)) == 0) for side in (ours, theirs)
    )
    for rows, others in ((lack_here, theirs.picked), (ours.picked, lack_there)):
        if not found and rows.any() and others.any():
            found = leaked_into(ours.files, rows, theirs.files, others)
    return found


def _prints_of(claim: Claim, side: FileSet) -> JoinedPrints:
    return JoinedPrints(evolve(side.layout, text=claim.fields))


def _side(claim: Claim, files: FileSet, selected: Mask | None, place: str) -> ComparedRows:
    files.require_rows()
    picked = np.ones(files.row_count, bool) if selected is None else selected
    for field, value in claim.where.items():
        picked = picked & result(files, HasValue(field, value))
    return ComparedRows(files, picked, place)


def _shared_values(claim: Claim, ours: ComparedRows, theirs: ComparedRows) -> tuple[int, int]:
    """How many rows of each side are in both. Duplicates count one for one."""
    keys = ComparedKeys(claim.fields)
    both = int(np.count_nonzero(partners(theirs.keys(keys), ours.keys(keys)) != UNPAIRED))
    return both, both


def _shared_texts(claim: Claim, ours: ComparedRows, theirs: ComparedRows) -> tuple[int, int]:
    def shared(side: ComparedRows, other_side: ComparedRows) -> int:
        return int(np.count_nonzero(side.picked & found_by_text(side.files, other_side.files, other_side.picked)))

    return shared(ours, theirs), shared(theirs, ours)


def _compared(claim: Claim, child: FileSet, other: FileSet) -> str:
    if not claim.compares_text:
        return f"the values of {some(claim.fields)}" if claim.fields else "whole rows"
    ways = [
        " against ".join(dict.fromkeys([some(text_fields(child, ours)), some(text_fields(other, theirs))]))
        for ours, theirs in comparable_layouts(child, other)
    ]
    return f"training text ({'; '.join(ways)})"


def _nothing_to_compare(claim: Claim, side: ComparedRows, selected: Mask | None) -> str | None:
    if selected is not None and not selected.any():
        return f"the selector picks no row {side.place}"
    if not side.picked.any():
        return f"`where` matches no row {side.place}" if claim.where else f"there is no row {side.place}"
    if claim.compares_text and not has_content(side.keys(TextKeys(side.files.layout))).any():
        return f"no row {side.place} has training text"
    absent = value_keys([[[]]])
    lacking = (name for name in claim.fields if (side.keys(ComparedKeys((name,))) == absent).all())
    return next((f"no row {side.place} has the field {name!r}" for name in lacking), None)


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
