"""The consumer that keeps, for each text of a benchmark, the passages that share most of its rare words."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from itertools import repeat
from typing import Any

import numpy as np
from attrs import frozen

from registry.analysis.overlap.arrays import Array, firsts, range_of, spread
from registry.analysis.overlap.encryption import decrypt, encrypt
from registry.analysis.paraphrases.words import BenchmarkTerms, sentences, stem_stream, stems_of
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.records.paraphrases import METHOD_VERSION
from registry.model.sensitive.detector import kinds_in
from registry.rows.batch import Batch
from registry.rows.consumer import VERSION, Consumer
from registry.rows.text import RowText

# A text is looked for by the stems that at most `RARE` texts have. Commoner ones make up the `FEWEST_STEMS`.
RARE, FEWEST_STEMS, UNCOMMON = 100, 8, 400
# A passage is listed if it holds this share of a text's stems, by weight.
LEAST_SHARE = 0.2
# A text keeps its best `KEPT` passages, and up to `MOST_KEPT` that hold the `HIGH_SHARE` of its stems.
KEPT, MOST_KEPT, HIGH_SHARE = 32, 1000, 0.5
# A long row is searched in stretches of this many sentences, each of which can give a text one passage.
STRETCH, STRETCH_STEP = 256, 192
_SENTENCES_AT_ONCE = 1024

# One text's passages, each with its share of the text's stems and the rows that hold it.
Shortlist = dict[str, tuple[float, list[int]]]
# By the number of the text.
Shortlists = dict[int, Shortlist]


class StemIndex:
    """From each stem to the texts that are looked for by it. `packed` is a benchmark's `Items.packed`."""

    def __init__(self, packed: bytes) -> None:
        self.texts: list[str] = json.loads(packed)[0]
        streams = stems_of(self.texts)
        self.lengths = list(map(len, streams))
        self.vocabulary = vocabulary = BenchmarkTerms(streams)
        sought = list(map(self._sought, vocabulary.terms))
        postings = defaultdict(list)
        for text, stems in enumerate(sought):
            for stem in stems:
                postings[stem].append(text)
        self.searched = sum(map(bool, sought))
        self._numbers = {stem: number for number, stem in enumerate(postings)}
        self._weights = np.array([vocabulary.weight([stem]) for stem in postings], int)
        self._sizes = np.array([len(texts) for texts in postings.values()], int)
        self._starts = self._sizes.cumsum() - self._sizes
        self._texts = np.array([text for texts in postings.values() for text in texts], int)
        self._totals = np.array([vocabulary.weight(stems) for stems in sought])
        # In tokens. A rewording is often longer than what it rewords.
        self._widths = np.array(self.lengths) * 3 // 2 + 8

    def _sought(self, stems: frozenset[str]) -> list[str]:
        """One word is a topic, and nothing to reword."""
        ranked = enumerate(sorted((self.vocabulary.texts_with[stem], stem) for stem in stems))
        kept = [stem for rank, (texts, stem) in ranked if texts <= (UNCOMMON if rank < FEWEST_STEMS else RARE)]
        return kept if len(stems) > 1 else []

    def passages(self, rows: Sequence[str]) -> Iterator[tuple[int, int, float, str]]:
        """A row's position, a text's number, the share of its stems, and the passage of the row that holds them."""
        pending: list[str] = []
        owners, bounds = [], [0]
        for row, text in enumerate(rows):
            parts = sentences(text)
            for start in range(0, max(len(parts) - STRETCH + STRETCH_STEP, 1), STRETCH_STEP):
                pending += parts[start : start + STRETCH]
                owners.append(row)
                bounds.append(len(pending))
                if len(pending) >= _SENTENCES_AT_ONCE:
                    yield from self._in_stretches(pending, np.array(bounds), owners)
                    pending, owners, bounds = [], [], [0]
        if pending:
            yield from self._in_stretches(pending, np.array(bounds), owners)

    def _in_stretches(
        self, parts: list[str], bounds: Array, owners: list[int]
    ) -> Iterator[tuple[int, int, float, str]]:
        """`bounds` divide the sentences in `parts` into stretches."""
        stems, sentence_bounds = stem_stream(parts)
        numbers = np.fromiter(map(self._numbers.get, stems, repeat(-1)), int, len(stems))
        token_bounds = sentence_bounds[bounds]
        texts, places, shares = self._windows(numbers, token_bounds)
        stretches = range_of(token_bounds, places)
        order = np.lexsort((-shares, stretches, texts))
        best = order[firsts((texts * len(bounds) + stretches)[order])]
        texts, places, shares, stretches = texts[best], places[best], shares[best], stretches[best]
        # The sentence before the first shared word may belong to the rewording too.
        starts = np.maximum(range_of(sentence_bounds, places) - 1, bounds[stretches])
        ends = np.minimum(range_of(sentence_bounds, places + self._widths[texts] - 1) + 1, bounds[stretches + 1])
        for stretch, text, share, start, end in zip(
            *(one.tolist() for one in (stretches, texts, shares, starts, ends)), strict=True
        ):
            yield owners[stretch], text, share, "".join(parts[start:end])

    def _windows(self, numbers: Array, bounds: Array) -> tuple[Array, Array, Array]:
        """Each text and place from which a window of the text's width holds enough of its stems, with their share."""
        places = np.flatnonzero(numbers >= 0)
        stems = numbers[places]
        # A word adds to the windows that begin after its last use, within its stretch.
        earliest, by_stem = bounds[range_of(bounds, places)], np.argsort(stems, kind="stable")
        again = np.flatnonzero(~firsts(stems[by_stem]))
        earliest[by_stem[again]] = np.maximum(earliest[by_stem[again]], places[by_stem[again - 1]] + 1)
        sizes = self._sizes[stems]
        meetings = self._texts[spread(self._starts[stems], sizes)] << 32 | np.repeat(np.arange(len(stems)), sizes)
        meetings.sort()
        texts, words = meetings >> 32, meetings & 0xFFFFFFFF
        places, weights = places[words], self._weights[stems[words]]
        begins = np.maximum(earliest[words], places - self._widths[texts] + 1)
        first_windows = (texts << 32 | places).searchsorted(texts << 32 | begins)
        held = (np.bincount(first_windows, weights, len(texts)) - weights).cumsum() + weights
        shares = held / self._totals[texts]
        enough = np.flatnonzero(shares >= LEAST_SHARE)
        return texts[enough], places[enough], shares[enough]


index_of = lru_cache(maxsize=8)(StemIndex)


def listed(packed: bytes, rows: Sequence[str]) -> Shortlists:
    """Every passage that holds enough of a text's stems. Copies of one are one entry, so they crowd nothing out."""
    found: Shortlists = defaultdict(dict)
    for row, text, share, passage in index_of(packed).passages(rows):
        found[text].setdefault(passage, (share, []))[1].append(row)
    return found


def best_first(passages: Shortlist) -> list[str]:
    """Ties go by the words and not by the rows' order."""
    return sorted(passages, key=lambda one: (-passages[one][0], len(one), one))


def _kept(passages: Shortlist) -> Shortlist:
    if len(passages) <= KEPT:
        return passages
    ranked = enumerate(best_first(passages)[:MOST_KEPT])
    return {one: passages[one] for rank, one in ranked if rank < KEPT or passages[one][0] >= HIGH_SHARE}


@frozen
class ShortlistPassages(Consumer[Shortlists]):
    """What is cached is encrypted with a key from the benchmark's items, so it tells nothing to anyone else."""

    packed: bytes
    layout: Layout
    cost = 100

    @cached_property
    def _secret(self) -> bytes:
        return sha256(b"shortlists\0" + self.packed).digest()

    @cached_property
    def key(self) -> str:
        settings = digest([sha256(self._secret).hexdigest(), plain(self.layout)])
        return f"{VERSION} shortlists {METHOD_VERSION} {unicodedata.unidata_version} {settings}"

    def prepare(self) -> None:
        index_of(self.packed)

    def visit(self, batch: Batch) -> Shortlists:
        found = listed(self.packed, RowText(self.layout).everything(batch.values))
        return {text: _kept(passages) for text, passages in found.items()}

    def merge(self, parts: Sequence[tuple[int, Shortlists]]) -> Shortlists:
        whole: Shortlists = {}
        for text in {text for _, part in parts for text in part}:
            passages: Shortlist = {}
            for start, part in parts:
                for passage, (share, rows) in part.get(text, {}).items():
                    passages.setdefault(passage, (share, []))[1].extend([start + row for row in rows])
            whole[text] = _kept(passages)
        return whole

    def dump(self, part: Shortlists) -> bytes | None:
        return self.sealed(part, [passage for passages in part.values() for passage in passages])

    def load(self, content: memoryview) -> Shortlists:
        stored = self.unsealed(content).items()
        return {int(text): {one: tuple(entry) for one, entry in passages.items()} for text, passages in stored}

    def sealed(self, value: object, passages: Sequence[str]) -> bytes | None:
        """For the cache. None if one of the value's passages has a credential or a personal value."""
        return None if kinds_in(passages) else encrypt(self._secret, json.dumps(value).encode())

    def unsealed(self, content: memoryview) -> Any:
        return json.loads(decrypt(self._secret, bytes(content)))
