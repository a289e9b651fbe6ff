"""What some rows showed of one benchmark. Its size is bounded for any number of rows, and it adds up in order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from attrs import Factory, define

from registry.analysis.overlap.arrays import Array, firsts
from registry.analysis.overlap.postings import ScoredPairs
from registry.model import limits
from registry.model.records.overlap import NEAR, Method

WORST = 10
# The score from which a pair blocks a release.
_BLOCKS_FROM: dict[Method, float] = {"grams": NEAR, "shingles": 0, "ids": 0}


class RowName(NamedTuple):
    """How a row is known without its text: by its position, its id, and a hash of its text."""

    position: int
    id: str | None
    text_hash: str

    def after(self, rows: int) -> "RowName":
        return RowName(self.position + rows, self.id, self.text_hash)


@define
class BestScores:
    """Each text's best score by one method, and for the worst texts the first row that reached it, with its text."""

    scores: np.ndarray
    rows: dict[int, tuple[RowName, str]] = Factory(dict)

    def worst(self) -> list[int]:
        scored = np.flatnonzero(self.scores)
        worst: list[int] = scored[np.argsort(-self.scores[scored], kind="stable")[:WORST]].tolist()
        return worst

    @classmethod
    def merged(cls, parts: Sequence[tuple[int, "BestScores"]]) -> "BestScores":
        """A text among the worst of all was among the worst of the part in which it first got its score."""
        best = cls(parts[0][1].scores.copy())
        for _, part in parts[1:]:
            np.maximum(best.scores, part.scores, out=best.scores)
        for text in best.worst():
            start, part = next(one for one in parts if one[1].scores[text] == best.scores[text])
            best.rows[text] = part.rows[text][0].after(start), part.rows[text][1]
        return best


@define
class BenchmarkHits:
    """`rows` lists those that block a release, up to the limit. Past it, `pairs` is None."""

    best: dict[Method, BestScores] = Factory(dict)
    hit_rows: int = 0
    rows: list[RowName] = Factory(list)
    pairs: list[tuple[RowName, Method, int, float]] | None = Factory(list)

    def named_rows(self) -> Iterator[RowName]:
        """Those of `pairs` are among `rows`."""
        yield from self.rows
        yield from (row for best in self.best.values() for row, _ in best.rows.values())

    @classmethod
    def merged(cls, parts: Sequence[tuple[int, "BenchmarkHits"]]) -> "BenchmarkHits":
        whole = cls(hit_rows=sum(part.hit_rows for _, part in parts))
        for method in sorted({method for _, part in parts for method in part.best}):
            whole.best[method] = BestScores.merged([(at, one.best[method]) for at, one in parts if method in one.best])
        for start, part in parts:
            moved = {row.position: row.after(start) for row in part.rows}
            whole.rows += islice(moved.values(), limits.LISTED_HITS - len(whole.rows))
            if whole.pairs is None or part.pairs is None or len(whole.pairs) + len(part.pairs) > limits.LISTED_HITS:
                whole.pairs = None
            else:
                whole.pairs += [(moved[row.position], method, text, score) for row, method, text, score in part.pairs]
        return whole


class BatchHits:
    """Takes one batch's scored blocks in any order."""

    def __init__(self, rows: int):
        self.scores: dict[Method, Array] = {}
        self.first_rows: dict[Method, Array] = {}
        self.hit = np.zeros(rows, bool)
        self.pairs: dict[tuple[int, Method, int], float] | None = {}

    def add(self, method: Method, size: int, block: ScoredPairs) -> None:
        self._raise_best(method, size, block)
        if method in _BLOCKS_FROM and (blocking := block.figures >= _BLOCKS_FROM[method]).any():
            rows = block.rows if block.crossed else block.rows[blocking]
            self.hit[rows] = True
            if self.pairs is not None:
                self._list(method, ScoredPairs(rows, block.texts[blocking], block.figures[blocking], block.crossed))

    def _raise_best(self, method: Method, size: int, block: ScoredPairs) -> None:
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

    def _list(self, method: Method, block: ScoredPairs) -> None:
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

    def finish(self, name: Callable[[int], RowName], texts: Sequence[str]) -> BenchmarkHits:
        best = {method: BestScores(scores) for method, scores in sorted(self.scores.items())}
        for method, one in best.items():
            first_rows = {text: int(self.first_rows[method][text]) for text in one.worst()}
            one.rows = {text: (name(row), texts[row]) for text, row in first_rows.items()}
        hit = {row: name(row) for row in np.flatnonzero(self.hit).tolist()}
        pairs = [(hit[row], method, text, score) for (row, method, text), score in sorted((self.pairs or {}).items())]
        return BenchmarkHits(best, len(hit), list(hit.values()), None if self.pairs is None else pairs)
