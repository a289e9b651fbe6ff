"""A whole corpus against one benchmark, by meaning."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from registry.analysis.overlap.items import Items
from registry.analysis.paraphrases.judge import Judge, Judged, ScoredPassage
from registry.analysis.paraphrases.model import Embedder
from registry.analysis.paraphrases.shortlist import ShortlistPassages, Shortlists, best_first, index_of
from registry.model import limits
from registry.model.canonical import digest
from registry.model.records.paraphrases import METHOD_VERSION, Paraphrases, ParaphraseSearch, Rewording
from registry.model.sensitive.detector import without_sensitive
from registry.rows.file_set import FileSet
from registry.rows.sweep import result


class MeaningSearch:
    """Give `consumer` to the sweep that reads the files anyway, and the search needs no pass of its own."""

    def __init__(self, files: FileSet, items: Items, model: Embedder) -> None:
        self.files, self.items, self.model = files, items, model
        self.consumer = ShortlistPassages(items.packed, files.layout)

    def marked_rows(self) -> NDArray[np.bool_]:
        pairs, _ = self._pairs()
        marked = np.zeros(self.files.row_count, bool)
        marked[[row for _, row in pairs]] = True
        return marked

    def found(self) -> Paraphrases:
        pairs, cut_off = self._pairs()
        texts, model = sorted({text for text, _ in pairs}), self.model
        search = ParaphraseSearch(
            model.name,
            model.sha256,
            model.tokenizer_sha256,
            self.items.config.paraphrase_threshold,
            METHOD_VERSION,
            index_of(self.items.packed).searched,
            len(texts),
            len({row for _, row in pairs}),
            cut_off,
        )
        best = (self._shown(match, row) for (_, row), match in islice(pairs.items(), limits.LISTED_HITS))
        return Paraphrases(search, tuple(texts), tuple(best))

    def _shown(self, match: ScoredPassage, row: int) -> Rewording:
        item, field, text = self.items.texts[match.text]
        item, text, passage = map(without_sensitive, (item, text, match.excerpt))
        return Rewording(match.score, item, field, text, self.files.place(row), passage)

    def _pairs(self) -> tuple[dict[tuple[int, int], ScoredPassage], int]:
        """By the text and the row, best first. Rows of the benchmark's own files are left out."""
        shortlists = result(self.files, self.consumer)
        judged, theirs = self._judged(shortlists), {file.sha256 for file in self.items.files}
        own = self.files.for_each_row([sha256 in theirs for sha256, _ in self.files.hashes])
        found = [(match, row) for match in judged.matches for row in shortlists[match.text][match.passage][1]]
        pairs: dict[tuple[int, int], ScoredPassage] = {}
        for match, row in sorted(found, key=lambda one: (-one[0].score, one[0].text, one[1])):
            if not own[row]:
                pairs.setdefault((match.text, row), match)
        return pairs, judged.cut_off

    def _judged(self, shortlists: Shortlists) -> Judged:
        cache, model, threshold = self.files.workers.cache, self.model, self.items.config.paraphrase_threshold
        passages = [[text, best_first(listed)] for text, listed in sorted(shortlists.items())]
        key = f"judged {self.consumer.key} {model.sha256} {model.tokenizer_sha256} {threshold} {digest(passages)}"
        if stored := cache.get(key):
            matches, cut_off = self.consumer.unsealed(stored)
            return Judged([ScoredPassage(*one) for one in matches], cut_off)
        judged = Judge(self.items.packed, model, threshold).judged(shortlists)
        if sealed := self.consumer.sealed(judged, [one.passage for one in judged.matches]):
            cache.put(key, sealed)
        return judged
