"""Gives each shard all that a worker needs to decode it alone, since a document may begin in the shard before."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby

import numpy as np
from attrs import evolve
from xxhash import xxh3_128_hexdigest

from registry.model.configs import Layout
from registry.model.decoding import Decoding
from registry.model.errors import Unavailable
from registry.rows import shard_indexes, shards
from registry.rows.batch import BadRow
from registry.rows.decoding.documents import Cutter
from registry.rows.decoding.vocabulary import Misfit, Vocabulary, vocabulary_of
from registry.rows.formats.table import FORMATS
from registry.rows.pieces import format_of, opened
from registry.rows.tokenizer_file import NotATokenizer
from registry.storage.files import DataFile, ShardReading
from registry.storage.hashing import hash_file
from registry.storage.reader import retried

# So many of a shard's last tokens nearly always reach back to the end of a document.
TAIL_TOKENS = 128 * 1024


def holds_shards(files: Sequence[DataFile], layout: Layout) -> bool:
    """Beside files of rows, a tokenizer is there to count those. Files that cannot be read are left to the sweep."""
    formats = set()
    with suppress(BadRow, Unavailable):
        for file in files:
            if (format := retried(format_of, file, layout)) in FORMATS:
                return False
            formats.add(format)
        return "tokens" in formats
    return False


def with_readings(files: Sequence[DataFile], layout: Layout, tokenizer: DataFile, decoding: Decoding) -> list[DataFile]:
    """A shard stays undecoded if the tokenizer is in another format, or if nothing marks where its documents end."""
    readings: dict[str, ShardReading] = {}
    with suppress(BadRow, Unavailable, NotATokenizer):
        listed, plain = {file.path: file for file in files}, ShardReading(tokenizer, decoding)
        every = [file for file in files if retried(format_of, file, layout) == "tokens"]
        for _, split in groupby(every, lambda file: file.split):
            readings |= _of_split(list(split), layout, plain, listed)
    return [evolve(file, surroundings=file.surroundings._replace(reading=readings.get(file.path))) for file in files]


def _of_split(
    files: Sequence[DataFile], layout: Layout, plain: ShardReading, listed: dict[str, DataFile]
) -> Iterator[tuple[str, ShardReading]]:
    vocabulary, carried = vocabulary_of(plain.tokenizer, plain.decoding), b""
    indexes = {file.path: index for file in files if (index := shard_indexes.file_of_ends(file, listed))}
    yield from ((path, plain._replace(ends=(one, retried(hash_file, one)[0]))) for path, one in indexes.items())
    streamed = [file for file in files if file.path not in indexes and vocabulary.ends]
    for file in streamed:
        left = None if file is streamed[-1] else retried(_left_over, file, layout, vocabulary, carried)
        yield file.path, plain._replace(carried=carried, passed_on=None if left is None else xxh3_128_hexdigest(left))
        carried = left or b""


def _left_over(file: DataFile, layout: Layout, vocabulary: Vocabulary, carried: bytes) -> bytes:
    """The tokens of the document that is unfinished at the end of the shard."""
    with opened(file, layout) as source:
        if (tail := shards.last_tokens(source, TAIL_TOKENS)) is not None:
            # The tail begins anywhere, so only what follows a whole document in it is known to begin one.
            cutter = Cutter(vocabulary)
            if sum(1 for _ in cutter.add(tail)) > 1:
                return cutter.left_over
        cutter, blocks = Cutter(vocabulary), chain([np.frombuffer(carried, np.int64)], shards.read(source))
        try:
            deque((one for block in blocks for one in cutter.add(block)), 0)
        except Misfit:  # The shard's own reading reports it.
            return b""
        return cutter.left_over
