"""In token shards, the sentinels are well formed, and the share of rearranged chunks is the configured one.

params:
  fill_in_the_middle: {prefix: 1, middle: 2, suffix: 3, rate: 0.7, chunk_tokens: 1024, tolerance: 0.005}
  orderings: {psm: 0.5, spm: 0.5}

A chunk ends at `rows.tokens.end`, and may run on into the next shard of its split. It is either plain, with no
sentinel, or has each sentinel once: it opens with the prefix or the suffix token, and the middle token comes last.
The rate may be off by `tolerance` (0 when left out) and four standard errors, and so may the share of each
ordering among the rearranged chunks, if `orderings` is given.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from attrs import define, field, frozen
from attrs.validators import ge, le, optional
from numpy.typing import NDArray

from registry.checks.evidence import Evidence
from registry.checks.validators import configured
from registry.model.errors import Unavailable
from registry.model.findings import Finding
from registry.model.subject import Subject
from registry.model.words import count

KINDS = ("corpus",)
STANDARD_ERRORS = 4
# Where chance alone moves the rate by more than this, agreement shows nothing.
WIDEST_MARGIN = 0.1
Tokens = NDArray[Any]


@frozen
class FimSettings:
    prefix: int = field(validator=ge(0))
    middle: int = field(validator=ge(0))
    suffix: int = field(validator=ge(0))
    rate: float = field(validator=[ge(0), le(1)])
    chunk_tokens: int = field(validator=ge(1))
    tolerance: float = field(default=0.0, validator=[ge(0.0), le(WIDEST_MARGIN)])


@frozen
class Orderings:
    psm: float | None = field(default=None, validator=optional([ge(0), le(1)]))
    spm: float | None = field(default=None, validator=optional([ge(0), le(1)]))

    def __attrs_post_init__(self) -> None:
        if self.psm is not None and self.spm is not None and not math.isclose(self.psm + self.spm, 1, abs_tol=0.011):
            raise ValueError("`psm` and `spm` must add up to 1")

    @property
    def spm_share(self) -> float | None:
        return self.spm if self.psm is None else 1 - self.psm


@define
class Chunks:
    """Of the `rearranged`, some open with the suffix token, and some have `no_prefix` before it."""

    seen: int = 0
    rearranged: int = 0
    suffix_first: int = 0
    no_prefix: int = 0
    malformed: int = 0
    too_long: int = 0

    @property
    def spm(self) -> int:
        """Megatron writes SPM as PSM with an empty prefix. Where SPM opens with the suffix token, that is just PSM."""
        return self.suffix_first or self.no_prefix


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    rule = configured(subject, "fill_in_the_middle", FimSettings)
    spm_share = configured(subject, "orderings", Orderings).spm_share
    end = subject.layout.tokens.end if subject.layout.tokens else None
    if end is None or len({end, rule.prefix, rule.middle, rule.suffix}) < 4:
        raise Unavailable("`rows.tokens.end` and the three sentinels must be four different tokens")
    for split, shards in groupby(evidence.tokens(subject), key=lambda shard: shard[0].split):
        chunks = Chunks()
        for tokens in _whole_chunks((block for _, blocks in shards for block in blocks), end, rule):
            _count(tokens, end, rule, chunks)
        yield from _findings(chunks, rule, spm_share, split)


def _whole_chunks(blocks: Iterable[Tokens], end: int, rule: FimSettings) -> Iterator[Tokens]:
    """Blocks that stop at an end token. Of a chunk that is already too long, no more is held."""
    rest: Tokens = np.empty(0, np.int64)
    for block in blocks:
        tokens = np.concatenate([rest, block], dtype=np.int64)
        ends = np.flatnonzero(tokens == end)
        cut = ends[-1] + 1 if len(ends) else 0
        yield tokens[:cut]
        rest = tokens[cut : cut + rule.chunk_tokens + 4]
    if len(rest):
        yield np.append(rest, end)


def _count(tokens: Tokens, end: int, rule: FimSettings, chunks: Chunks) -> None:
    ends = np.flatnonzero(tokens == end)
    starts = np.append(0, ends + 1)[:-1]
    marks = np.flatnonzero((tokens == rule.prefix) | (tokens == rule.middle) | (tokens == rule.suffix))
    before = np.searchsorted(marks, starts)
    sentinels = np.searchsorted(marks, ends) - before
    three = sentinels == 3
    first, second, third = (marks[before[three] + step] for step in range(3))
    opened = (tokens[first] == rule.prefix) & (tokens[second] == rule.suffix)
    opened |= (tokens[first] == rule.suffix) & (tokens[second] == rule.prefix)
    formed = opened & (first == starts[three]) & (tokens[third] == rule.middle)
    rearranged, suffix_first = int(np.count_nonzero(formed)), tokens[first] == rule.suffix
    chunks.suffix_first += int(np.count_nonzero(formed & suffix_first))
    chunks.no_prefix += int(np.count_nonzero(formed & ~suffix_first & (second == first + 1)))
    chunks.seen += len(ends)
    chunks.rearranged += rearranged
    chunks.malformed += int(np.count_nonzero(sentinels)) - rearranged
    chunks.too_long += int(np.count_nonzero(ends - starts - sentinels > rule.chunk_tokens))


def _findings(chunks: Chunks, rule: FimSettings, spm_share: float | None, split: str) -> Iterator[Finding]:
    where, id, examined = f" in {split}" * bool(split), f":{split}" * bool(split), count(chunks.seen, "chunk")
    if not chunks.seen:
        yield Finding("fail", f"there is no token{where}", f"sentinels{id}")
        return
    faults = {"with misplaced sentinels": chunks.malformed, f"of over {rule.chunk_tokens:,} tokens": chunks.too_long}
    if wrong := ", ".join(f"{count(number, 'chunk')} {fault}" for fault, number in faults.items() if number):
        yield Finding("fail", f"found{where}: {wrong}", f"sentinels{id}", examined)
    else:
        yield Finding("pass", f"every chunk{where} is well formed", f"sentinels{id}", examined)
    yield _share(chunks.rearranged, chunks.seen, f"chunks{where} are rearranged", rule.rate, rule, f"rate{id}")
    if spm_share is not None and chunks.rearranged:
        what = f"rearranged chunks{where} are SPM"
        yield _share(chunks.spm, chunks.rearranged, what, spm_share, rule, f"orderings{id}")


def _share(found: int, among: int, what: str, wanted: float, rule: FimSettings, id: str) -> Finding:
    chance = STANDARD_ERRORS * math.sqrt(wanted * (1 - wanted) / among)
    message, examined = f"{found / among:.2%} of the {what}, and {wanted:.2%} is configured", count(among, "chunk")
    if abs(found / among - wanted) > rule.tolerance + chance:
        return Finding("fail", message, id, examined)
    if chance > WIDEST_MARGIN:
        return Finding("unknown", f"{message}, but there are too few chunks to tell", id, examined)
    return Finding("pass", f"{message}, within {rule.tolerance + chance:.2%}", id, examined)
