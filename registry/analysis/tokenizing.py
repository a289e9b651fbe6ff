"""The number of tokens that a tokenizer makes of texts."""

from collections.abc import Sequence
from itertools import islice

from registry.rows.tokenizer_file import Adjustment, encode, load_tokenizer
from registry.storage.files import DataFile


def count_tokens(
    rows: Sequence[Sequence[str]], file: DataFile, sha256: str, adjust: Adjustment | None = None
) -> list[int]:
    """For each row, the tokens of its texts added up."""
    lengths = map(len, encode(load_tokenizer(file, sha256, adjust), file, [text for row in rows for text in row]))
    return [sum(islice(lengths, len(row))) for row in rows]
