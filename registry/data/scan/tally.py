"""What some rows showed of one benchmark. Its size is bounded for any number of rows, and adds up in order."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, define

from registry.analysis.overlap.arrays import Array, firsts
from registry.analysis.overlap.postings import Block
from registry.data.scan.texts import id_label
from registry.model import limits
from registry.model.records.overlap import NEAR, HitRow, Method, Pair

WORST = 10
# The score from which a pair blocks a release.
_BLOCKS_FROM: dict[Method, float] = {"grams": NEAR, "shingles": 0, "ids": 0}


class Seen(NamedTuple):
    """A row. `line` counts from the start of its piece until the pieces are added up."""

    path: str
    split: str
    line: int
    id: str | None
    text: str


class Rows(NamedTuple):
    """A batch of rows, by column."""

    path: str
    split: str
    lines: Sequence[int]
    ids: Sequence[Any]
    texts: Sequence[str]

    def at(self, row: int) -> Seen:
        return Seen(self.path, self.split, self.lines[row], id_label(self.ids[row]), self.texts[row])


@define
class Best:
    """Each text's best score by one method, and for the worst texts the first row that reached it."""

    scores: Array
    rows: dict[int, Seen] = Factory(dict)

    def worst(self) -> list[int]:
        scored = np.flatnonzero(self.scores)
        worst: list[int] = scored[np.argsort(-self.scores[scored], kind="stable")[:WORST]].tolist()
        return worst

    def add(self, later: "Best") -> None:
        """Scores only rise, so a text among the worst of both was among the worst where it got its score."""
        raised = later.scores > self.scores
        self.scores = np.maximum(self.scores, later.scores)
        self.rows = {text: (later if raised[text] else self).rows[text] for text in self.worst()}


@define
class Tally:
    best: dict[Method, Best] = Factory(dict)
    hit_rows: int = 0
    rows: list[HitRow] = Factory(list)
    pairs: list[Pair] | None = Factory(list)

    def add(self, later: "Tally", lines_before: int = 0) -> None:
        for method, best in later.best.items():
            best.rows = {text: row._replace(line=row.line + lines_before) for text, row in best.rows.items()}
            if method in self.best:
                self.best[method].add(best)
            else:
                self.best[method] = best
        self.hit_rows += later.hit_rows
        listed = later.rows[: limits.LISTED_HITS - len(self.rows)]
        self.rows += [HitRow(row.path, row.line + lines_before, row.id) for row in listed]
        if self.pairs is None or later.pairs is None or len(self.pairs) + len(later.pairs) > limits.LISTED_HITS:
            self.pairs = None
        else:
            self.pairs += later.pairs


class BatchTally:
    """Takes one batch's blocks in any order. With `listing` off, pairs are already too many to keep."""

    def __init__(self, rows: Rows, listing: bool):
        self.rows = rows
        self.scores: dict[Method, Array] = {}
        self.first_rows: dict[Method, Array] = {}
        self.hit = np.zeros(len(rows.lines), bool)
        self.pairs: dict[tuple[int, Method, int], float] | None = {} if listing else None

    def add(self, method: Method, size: int, block: Block) -> None:
        self._raise_best(method, size, block)
        if method in _BLOCKS_FROM and (blocking := block.figures >= _BLOCKS_FROM[method]).any():
            rows = block.rows if block.crossed else block.rows[blocking]
            self.hit[rows] = True
            if self.pairs is not None:
                self._list(method, Block(rows, block.texts[blocking], block.figures[blocking], block.crossed))

    def _raise_best(self, method: Method, size: int, block: Block) -> None:
        if method not in self.scores:
            self.scores[method], self.first_rows[method] = np.zeros(size), np.zeros(size, int)
        best, first_rows = self.scores[method], self.first_rows[method]
        rows, texts, scores, crossed = block
        if crossed:
            rows = np.broadcast_to(rows.min(), len(texts))
        else:
            order = np.lexsort((rows, -scores, texts))
            order = order[firsts(texts[order])]
            rows, texts, scores = rows[order], texts[order], scores[order]
        held = best[texts]
        better = (scores > held) | ((scores == held) & (rows < first_rows[texts]))
        best[texts[better]], first_rows[texts[better]] = scores[better], rows[better]

    def _list(self, method: Method, block: Block) -> None:
        rows, texts, scores, crossed = block
        if self.pairs is None or (crossed and len(rows) * len(texts) > limits.LISTED_HITS):
            self.pairs = None
            return
        if crossed:
            rows, texts, scores = np.repeat(rows, len(texts)), np.tile(texts, len(rows)), np.tile(scores, len(rows))
        for row, text, score in zip(rows.tolist(), texts.tolist(), scores.tolist(), strict=True):
            self.pairs[row, method, text] = max(score, self.pairs.get((row, method, text), 0))
        if len(self.pairs) > limits.LISTED_HITS:
            self.pairs = None

    def finish(self) -> Tally:
        best = {method: Best(scores) for method, scores in self.scores.items()}
        for method, one in best.items():
            one.rows = {text: self.rows.at(self.first_rows[method][text]) for text in one.worst()}
        hit = {row: self.rows.at(row) for row in np.flatnonzero(self.hit).tolist()}
        listed = [HitRow(row.path, row.line, row.id) for row in hit.values()]
        if self.pairs is None:
            return Tally(best, len(hit), listed, None)
        names = {number: _hashes(row) for number, row in hit.items()}
        pairs = [Pair(method, text, *names[row], score) for (row, method, text), score in sorted(self.pairs.items())]
        return Tally(best, len(hit), listed, pairs)


def _hashes(row: Seen) -> tuple[str, str | None]:
    def hashed(text: str) -> str:
        return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]

    return hashed(row.text), None if row.id is None else hashed(f"{row.split}\0{row.id}")
