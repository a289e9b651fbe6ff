"""In token shards, the sentinels are well formed, and the share of rearranged chunks is the configured one.

params:
  fill_in_the_middle: {prefix: 1, middle: 2, suffix: 3, rate: 0.7, chunk_tokens: 1024, tolerance: 0.005}

A chunk ends at `rows.tokens.end`, and may run on into the next shard of its split. It is either plain, with no
sentinel, or has each sentinel once: it opens with the prefix or the suffix token, and the middle token comes last.
The rate may be off by `tolerance` (0 when left out) and four standard errors.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from attrs import define, field, frozen
from attrs.validators import ge, le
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
class Rule:
    prefix: int = field(validator=ge(0))
    middle: int = field(validator=ge(0))
    suffix: int = field(validator=ge(0))
    rate: float = field(validator=[ge(0), le(1)])
    chunk_tokens: int = field(validator=ge(1))
    tolerance: float = field(default=0.0, validator=[ge(0.0), le(WIDEST_MARGIN)])


@define
class Chunks:
    seen: int = 0
    rearranged: int = 0
    malformed: int = 0
    too_long: int = 0


def check(subject: Subject, evidence: Evidence) -> Iterator[Finding]:
    rule = configured(subject, "fill_in_the_middle", Rule)
    end = subject.layout.tokens.end if subject.layout.tokens else None
    if end is None or len({end, rule.prefix, rule.middle, rule.suffix}) < 4:
        raise Unavailable("`rows.tokens.end` and the three sentinels must be four different tokens")
    for split, shards in groupby(evidence.tokens(subject), key=lambda shard: shard[0].split):
        chunks = Chunks()
        for tokens in _whole_chunks((block for _, blocks in shards for block in blocks), end, rule):
            _count(tokens, end, rule, chunks)
        yield from _findings(chunks, rule, split)


def _whole_chunks(blocks: Iterable[Tokens], end: int, rule: Rule) -> Iterator[Tokens]:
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


def _count(tokens: Tokens, end: int, rule: Rule, chunks: Chunks) -> None:
    ends = np.flatnonzero(tokens == end)
    starts = np.append(0, ends + 1)[:-1]
    marks = np.flatnonzero((tokens == rule.prefix) | (tokens == rule.middle) | (tokens == rule.suffix))
    before = np.searchsorted(marks, starts)
    sentinels = np.searchsorted(marks, ends) - before
    three = sentinels == 3
    first, second, third = (marks[before[three] + step] for step in range(3))
    opened = (tokens[first] == rule.prefix) & (tokens[second] == rule.suffix)
    opened |= (tokens[first] == rule.suffix) & (tokens[second] == rule.prefix)
    rearranged = int(np.count_nonzero(opened & (first == starts[three]) & (tokens[third] == rule.middle)))
    chunks.seen += len(ends)
    chunks.rearranged += rearranged
    chunks.malformed += int(np.count_nonzero(sentinels)) - rearranged
    chunks.too_long += int(np.count_nonzero(ends - starts - sentinels > rule.chunk_tokens))


def _findings(chunks: Chunks, rule: Rule, split: str) -> Iterator[Finding]:
    where, id, examined = f" in {split}" * bool(split), f":{split}" * bool(split), count(chunks.seen, "chunk")
    if not chunks.seen:
        yield Finding("fail", f"there is no token{where}", f"sentinels{id}")
        return
    faults = {"with misplaced sentinels": chunks.malformed, f"of over {rule.chunk_tokens:,} tokens": chunks.too_long}
    if wrong := ", ".join(f"{count(number, 'chunk')} {fault}" for fault, number in faults.items() if number):
        yield Finding("fail", f"found{where}: {wrong}", f"sentinels{id}", examined)
    else:
        yield Finding("pass", f"every chunk{where} is well formed", f"sentinels{id}", examined)
    realised = chunks.rearranged / chunks.seen
    chance = STANDARD_ERRORS * math.sqrt(rule.rate * (1 - rule.rate) / chunks.seen)
    message = f"{realised:.2%} of the chunks{where} are rearranged, and {rule.rate:.2%} is configured"
    if abs(realised - rule.rate) > rule.tolerance + chance:
        yield Finding("fail", message, f"rate{id}", examined)
    elif chance > WIDEST_MARGIN:
        yield Finding("unknown", f"{message}, but there are too few chunks to tell", f"rate{id}", examined)
    else:
        yield Finding("pass", f"{message}, within {rule.tolerance + chance:.2%}", f"rate{id}", examined)
