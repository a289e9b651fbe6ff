"""Cuts a shard's tokens into documents, and decodes them into batches."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from xxhash import xxh3_128_hexdigest

from registry.model.decoding import WRONG_TOKENIZER
from registry.model.errors import Unavailable
from registry.rows import shard_indexes, shards
from registry.rows.batch import Batch
from registry.rows.decoding.vocabulary import Ids, Misfit, Vocabulary, vocabulary_of
from registry.rows.formats.base import OpenFile
from registry.rows.tokenizer_file import content_with_hash
from registry.storage.reader import changed

FIELD = "text"
BATCH_TOKENS = 128 * 1024
LONGEST_DOCUMENT = 16 * 1024 * 1024
NO_IDS: Ids = np.empty(0, np.int64)
# The chunks of one document, each with the end token that it has.
Document = list[Ids]


class WrongTokenizer(Unavailable):
    """A shard has no rows, because the pinned tokenizer did not make it."""


class Cutter:
    """Takes tokens in any blocks, and gives each document once it is whole. It cuts at end tokens, or at `offsets`."""

    def __init__(self, vocabulary: Vocabulary, offsets: Ids | None = None) -> None:
        self._vocabulary, self._offsets, self._passed = vocabulary, offsets, 0
        self._chunks: Document = []
        self._open: list[Ids] = []

    def add(self, block: Ids) -> Iterator[Document]:
        if self._offsets is None:
            cuts = self._vocabulary.cuts(block)
        else:
            first, last = np.searchsorted(self._offsets, [self._passed, self._passed + len(block)], "right")
            cuts = self._offsets[first:last] - self._passed
        start, self._passed = 0, self._passed + len(block)
        for end in cuts.tolist():
            chunk = np.concatenate([*self._open, block[start:end]]) if self._open else block[start:end]
            self._chunks.append(chunk)
            start, self._open = end, []
            if not self._vocabulary.is_full(chunk):
                whole, self._chunks = self._chunks, []
                yield whole
        self._open += [block[start:]] if start < len(block) else []
        if sum(map(len, [*self._chunks, *self._open])) > LONGEST_DOCUMENT:
            raise Misfit(f"has no end of a document in {LONGEST_DOCUMENT:,} tokens")

    @property
    def unfinished(self) -> Document:
        return [*self._chunks, *([np.concatenate(self._open)] if self._open else [])]

    @property
    def left_over(self) -> bytes:
        """The tokens of the unfinished document, as `ShardReading.carried` holds them."""
        return np.concatenate([NO_IDS, *self.unfinished], dtype=np.int64, casting="unsafe").tobytes()


class ShardRows:
    """A shard's documents as batches. A document is in the shard that holds its end, and a blank one is no row.

    The rows stop where the tokenizer is seen not to fit, and `misfit` then says why.
    """

    def __init__(self, file: OpenFile, blocks: Iterable[Ids] | None = None) -> None:
        reading = file.reader.file.surroundings.reading
        assert reading is not None
        self._file, self._reading, self._blocks = file, reading, blocks or shards.read(file)
        self._vocabulary = vocabulary_of(reading.tokenizer, reading.decoding)
        self._rows, self.misfit = 0, ""

    def __iter__(self) -> Iterator[Batch]:
        waiting: list[Document] = []
        held = 0
        try:
            for document in self._documents():
                waiting.append(document)
                if (held := held + sum(map(len, document))) >= BATCH_TOKENS:
                    yield self._decoded(waiting)
                    waiting, held = [], 0
            if waiting:
                yield self._decoded(waiting)
        except Misfit as error:
            self.misfit = f"{self._reading.tokenizer.path} does not fit {self._file.reader.file.path}, which {error}"

    def whole(self) -> Iterator[Batch]:
        """For a reader that must have every row."""
        yield from self
        if self.misfit:
            raise WrongTokenizer(self.misfit, hint=WRONG_TOKENIZER)

    def _documents(self) -> Iterator[Document]:
        reading, file = self._reading, self._file.reader.file
        index = reading.ends and content_with_hash(*reading.ends)
        cutter = Cutter(self._vocabulary, None if index is None else shard_indexes.document_ends(index))
        yield from cutter.add(np.frombuffer(reading.carried, np.int64))
        for block in self._blocks:
            yield from cutter.add(block)
        if reading.passed_on is None:
            yield from filter(None, [cutter.unfinished])
        elif reading.passed_on != xxh3_128_hexdigest(cutter.left_over):
            raise changed(file.path)

    def _decoded(self, documents: Sequence[Document]) -> Batch:
        texts = list(map(self._vocabulary.text, documents))
        self._vocabulary.require_fit([chunk for document in documents for chunk in document])
        kept = [at for at, text in enumerate(texts) if text and not text.isspace()]
        first, self._rows = self._rows + 1, self._rows + len(kept)
        tokens = [sum(map(len, documents[at])) for at in kept]
        return Batch(range(first, self._rows + 1), [{FIELD: texts[at]} for at in kept], tokens=tokens)
