"""Which row of a text corpus each document of some token shards is."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.analysis.field_counts import CountFields
from registry.analysis.pairing import UNPAIRED, partners
from registry.analysis.row_tests import Mask
from registry.model.configs import Claim
from registry.model.decoding import Decoding
from registry.model.records.measures import ClaimResult
from registry.model.rows import reach, strings
from registry.model.words import count, some
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer, Consumer
from registry.rows.content import has_content, keys_of
from registry.rows.decoding.documents import FIELD
from registry.rows.decoding.vocabulary import Ids, Vocabulary, vocabulary_of
from registry.rows.file_set import FileSet
from registry.rows.index import KEY, Keys
from registry.rows.selection import Selection
from registry.rows.sweep import result
from registry.storage.files import DataFile

PIECE = np.dtype([("row", "<i8"), ("key", KEY)])


def _texts(batch: Batch, fields: Sequence[str]) -> list[str]:
    return ["\n".join(strings([reach(row, name) for name in fields])) for row in batch.values]


def _keys(texts: Sequence[str]) -> Keys:
    return keys_of(["" if text.isspace() else text for text in texts])


@frozen
class DocumentKeys(ArrayConsumer):
    """Each row as one text, character for character: the strings under its `named` fields, with line breaks between."""

    named: tuple[str, ...]
    dtype = KEY

    @property
    def fields(self) -> tuple[str, ...]:
        return self.named

    def visit(self, batch: Batch) -> Keys:
        return _keys(_texts(batch, self.named))


@frozen
class DocumentTokens(ArrayConsumer):
    """The tokens that each document of a shard takes, with its markers."""

    dtype = np.dtype(np.int64)
    cost = 0

    def visit(self, batch: Batch) -> NDArray[np.int64]:
        return np.array(batch.tokens, self.dtype)


@frozen
class RoundTripKeys(ArrayConsumer):
    """The documents that shards would be read as, had each row been tokenised into them.

    They lack what the tokenizer loses. A row makes several where it is cut into chunks, or spells the end token and
    the shards are not `indexed`.
    """

    named: tuple[str, ...]
    decoding: Decoding
    chunk_tokens: int | None
    indexed: bool
    tokenizer: DataFile = field(eq=False)
    dtype = PIECE
    cost = 80

    @property
    def fields(self) -> tuple[str, ...]:
        return self.named

    def visit(self, batch: Batch) -> NDArray[Any]:
        vocabulary = vocabulary_of(self.tokenizer, self.decoding)
        encoded = enumerate(vocabulary.encode(_texts(batch, self.named)))
        found = [(row, vocabulary.text([one])) for row, ids in encoded for one in self._pieces(ids, vocabulary)]
        pieces = np.zeros(len(found), PIECE)
        pieces["row"], pieces["key"] = [row for row, _ in found], _keys([text for _, text in found])
        return pieces[has_content(pieces["key"])]

    def _pieces(self, ids: Ids, vocabulary: Vocabulary) -> list[Ids]:
        size = self.chunk_tokens or len(ids) + 1
        chunks = [ids[start : start + size] for start in range(0, len(ids), size)]
        if self.indexed:
            return chunks
        return [piece for one in chunks for piece in np.split(one, vocabulary.cuts(one))]

    def merge(self, parts: Sequence[tuple[int, NDArray[Any]]]) -> NDArray[Any]:
        joined = np.concatenate([np.empty(0, PIECE), *(part for _, part in parts)])
        joined["row"] += np.repeat([start for start, _ in parts], [len(part) for _, part in parts]).astype(np.int64)
        return joined


def tokenized_consumers(claim: Claim, side: FileSet, of_shards: bool) -> list[Consumer[Any]]:
    """All that a proof needs of one side, where the tokenizer gives every text back as it was."""
    return [DocumentKeys((FIELD,)), DocumentTokens()] if of_shards else [DocumentKeys(_text_fields(claim, side))]


def _text_fields(claim: Claim, text: FileSet) -> tuple[str, ...]:
    return claim.fields or text.layout.text or (FIELD,)


class Tokenized:
    """The picked documents of `shards`, paired one for one with the picked rows of `text`, in any order.

    `origins` has each document's row, or `UNPAIRED`. Each chunk of a document must be a row of `shards` by itself.
    """

    def __init__(
        self,
        claim: Claim,
        shards: FileSet,
        text: FileSet,
        picked: tuple[Mask | None, Mask | None],
        chunk_tokens: int | None,
    ) -> None:
        self._claim, self._shards, self._text, self._named = claim, shards, text, _text_fields(claim, text)
        reading = shards.reading
        assert reading is not None
        shards.require_rows()
        text.require_rows()
        ours, theirs = result(shards, DocumentKeys((FIELD,))), result(text, DocumentKeys(self._named))
        if text.row_count and not has_content(theirs).any():
            result(text, CountFields(self._named)).require(self._named, text.files[0].path)
        self._here, self._there = (
            np.flatnonzero(has_content(keys) if mask is None else has_content(keys) & mask)
            for keys, mask in zip((ours, theirs), picked, strict=True)
        )
        self.origins: Selection = np.full(shards.row_count, UNPAIRED, np.intp)
        self._missing = self._pair(ours, theirs[self._there], self._there)
        # Tokenising costs many times as much as decoding, so it is done only if some text did not come back whole.
        if len(self._missing):
            indexed = reading.ends is not None
            pieces = result(
                text, RoundTripKeys(self._named, reading.decoding, chunk_tokens, indexed, reading.tokenizer)
            )
            pieces = pieces[np.isin(pieces["row"], self._missing)]
            self._missing = self._pair(ours, np.ascontiguousarray(pieces["key"]), pieces["row"])

    @property
    def _unpaired(self) -> Selection:
        return self._here.compress(self.origins[self._here] == UNPAIRED)

    def _pair(self, ours: Keys, offered: Keys, rows: Selection) -> Selection:
        """Pairs the documents that are left with what these rows offer. It returns the rows that are not all taken."""
        left = self._unpaired
        found = partners(offered, ours[left])
        self.origins[left[found != UNPAIRED]] = rows[found[found != UNPAIRED]]
        return np.unique(np.delete(rows, found[found != UNPAIRED]))

    def result(self) -> ClaimResult:
        """An edited document is one that is only here, and one that is only in the text."""
        extra, missing, other = self._unpaired, self._missing, self._claim.other
        if not len(self._here) or not len(self._there):
            return ClaimResult(
                False, len(self._here), f"there is no document {f'in {other}' if len(self._here) else 'here'}"
            )

        def lone(rows: Selection, files: FileSet, place: str) -> str:
            return f"{len(rows):,} only {place}" + (f" (first at {files.place(int(rows[0]))})" if len(rows) else "")

        both = count(len(self._here) - len(extra), "document")
        detail = f"{both} in both, {lone(extra, self._shards, 'here')}, {lone(missing, self._text, f'in {other}')}"
        return ClaimResult(
            not len(extra) and not len(missing), len(self._here), detail, f"the field {some(self._named)}"
        )
