"""What, beside their bytes, decides which documents token shards hold."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from registry.model.canonical import digest, plain

SENTINELS = ("prefix", "middle", "suffix")
HOW_TO_DECODE = "Token shards are read with a tokenizer.json under `rows.tokens.tokenizer`, and `rows.tokens.end`."
WRONG_TOKENIZER = "Under `rows.tokens`, give the tokenizer and the end token that made the shards."


@frozen
class Decoding:
    """`tokenizer` is a sha256, and `sentinels` are the ids of `SENTINELS`. Ids that are not given are found by name.

    A longer document was cut into chunks of `chunk_tokens`, each of which ends as a document does.
    """

    tokenizer: str
    end: int | None = None
    sentinels: tuple[int, ...] = ()
    chunk_tokens: int | None = None

    @classmethod
    def of(cls, tokenizer: str, end: int | None, params: Mapping[str, Any]) -> "Decoding":
        """It is for the validator `fill_in_the_middle` to say what is wrong with its settings."""
        given = params.get("fill_in_the_middle")
        numbers = (
            {key: one for key, one in given.items() if type(one) is int and one >= 0} if type(given) is dict else {}
        )
        sentinels = tuple(numbers[name] for name in SENTINELS if name in numbers)
        return cls(tokenizer, end, sentinels if len(set(sentinels)) == 3 else (), numbers.get("chunk_tokens") or None)

    @property
    def digest(self) -> str:
        return digest(plain(self))
