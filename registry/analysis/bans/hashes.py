"""The salted hashes that bans are written in. Takedown records hold them, so they must never change.

That goes for the tokens and their prints too. A test keeps a record of each kind, and finds its rows.
"""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from registry.analysis.overlap.arrays import Array
from registry.analysis.overlap.methods import LAST_MARKS, parted
from registry.analysis.overlap.phrases import rolling
from registry.analysis.overlap.tokens import TokenStream, tokenize
from registry.analysis.row_tests import host_of
from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.records.overlap import GRAM_TOKENS, SHORT_BYTES
from registry.model.records.takedowns import BannedWords
from registry.model.rows import reach
from registry.rows.batch import Batch
from registry.rows.chat import content_of, prompt_of, prompt_parts, role_of, turns_of
from registry.rows.content import prompt_values, training_values, values_in
from registry.rows.row_values import RowValues
from registry.rows.text import RowText, is_prose, typed_ids
from registry.rows.transcripts import prompt_in_transcript

# A value that is not prose tells a row from others only from this length on. A label or a number does not.
TELLING_CHARACTERS = 32
# An answer or a later turn of this length is not written twice by chance.
UNIQUE_TOKENS = 2 * GRAM_TOKENS
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_WORD = re.compile(rb"(?=.{5}).*[a-z]")
# In a line of JSON, a key `type`, also within a string. Few batches have one, or a string that opens a list.
_TYPE_KEY, _LIST_IN_STRING = re.compile(rb"""type\\*["']\s*:"""), re.compile(rb'"\[(?<!\\"\[)')
_ONE_QUOTE = str.maketrans('"`', "''")
_SPACES = string.whitespace.encode()
# No UTF-8 holds these bytes.
_AS_PROMPT, _BETWEEN_VALUES = b"\xfe", b"\xff"
# A value that is wholly a URL or a host. A link inside a text does not make the row that site's.
_URL = re.compile(r"\s*((?:[a-z][a-z0-9+.-]*:)?//[^\s/]+(/.{0,300}|\S*)|[^\s@/.]+\.[^\s@/]+(/\S*)?)\s*", re.IGNORECASE)


def salted(salt: str, content: bytes) -> str:
    return sha256(salt.encode() + content).hexdigest()[:32]


def _folded(value: str | bytes) -> bytes:
    """In NFKC and lower case, and with no white space, so that values which were joined are their parts in a row."""
    if isinstance(value, bytes):
        return value
    text = value if value.isascii() else unicodedata.normalize("NFKC", value).lower()
    return text.encode("utf-8", "surrogatepass").translate(_LOWER, _SPACES)


def _is_telling(value: str | bytes) -> bool:
    return len(value) >= TELLING_CHARACTERS or is_prose(value)


class Marks(NamedTuple):
    """Ways to know a row again. Each is some pieces, all of which another row must have.

    `whole` has those for all of its training text. `prompt` is its prompt alone. `bulk` is its longest value, with its
    prompt if it has one: what is left of it once its smaller columns are dropped. For a row of single
    words it is all of them, in any order and beside any others. `passages` are its long values, which a template
    may have set in a longer text. Unless they are its `own`, they are only an answer, which may be a stock one.
    `long_prompt` has the values of its prompt if all are that long. `id` is empty if it has none. Each of the
    `singles` tells the row alone, unless another row has it too: a long part of its prompt, or any very long value.
    """

    whole: list[set[bytes]]
    prompt: set[bytes]
    bulk: set[bytes]
    passages: list[str]
    own: bool
    long_prompt: list[str]
    id: set[bytes]
    singles: list[str]


class RowPieces:
    """Cuts rows of one layout into the pieces that are hashed."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.text = layout, RowText(layout)

    def held_by(self, batch: Batch) -> Iterator[set[bytes]]:
        """For each row, every piece by which it may be banned."""
        everything = RowValues.of(batch.values).by_item(len(batch))
        views = zip(everything, prompt_values(batch, self.layout), training_values(batch, self.layout), strict=True)
        walk = batch.raw is None or any(any(map(one.search, batch.raw)) for one in (_TYPE_KEY, _LIST_IN_STRING))
        for row, (values, asked, training) in zip(batch.values, views, strict=True):
            pieces = set(map(_folded, [*values, *_former_values(row)] if walk else values))
            # Some bans on record have a prompt with the JSON in its fields read as values.
            in_parts = values_in(prompt_parts(row, self.layout), []) if _may_be_joined(asked) else ()
            for said in filter(None, [asked, in_parts, _rendered_prompt(asked or training)]):
                if prompt := b"".join(map(_folded, said)):
                    pieces |= {prompt, _AS_PROMPT + prompt}
            if labels := [value for value in training if not _is_telling(value)]:
                pieces.add(_in_order(labels))
            yield pieces

    def marks(self, row: Any) -> Marks:
        training = self._training(row)
        asked = _rendered_prompt((written := self._prompt(row)) or training) or written
        in_parts = values_in(prompt_parts(row, self.layout), []) if asked == written else []
        prompt, others = b"".join(map(_folded, asked)), [one for one in training if one not in {*asked, *in_parts}]
        as_prompt = {prompt if any(map(_is_telling, asked)) else _AS_PROMPT + prompt} if prompt else set()
        # `convert` joins the fields of a prompt into one turn.
        whole = [as_prompt | set(map(_folded, others))] if len(others) < len(training) else []
        if any(map(_is_telling, training)):
            whole += [set(map(_folded, training)), {b"".join(map(_folded, training))}]
        elif training:
            whole.append({_in_order(training)})
        longest = max(others, key=len, default="")
        bulk = as_prompt | {_folded(longest)} if longest and (prompt or _is_telling(longest)) else set()
        if not (bulk or prompt) and any(_WORD.match(piece) and piece != b"false" for piece in map(_folded, training)):
            bulk = set(map(_folded, training))
        turns = turns_of(row, self.layout) or []
        said = {
            role: values_in([content_of(one) for one in turns if role_of(one) == role], [])
            for role in ("system", "user")
        }
        passages, long_prompt = _long_among(training), _long_among(asked)
        own = (
            not asked or not {*asked, *in_parts, *said["user"]}.isdisjoint(passages) or bool(_rendered_prompt(training))
        )
        # A greeting is not what the chat is about, and later rows may well open with it.
        is_greeting = len(said["user"]) > len(asked) and len(prompt) < SHORT_BYTES
        telling = passages if {*passages} - {*said["system"]} else []
        long_prompt = long_prompt if long_prompt == asked else []
        id = set(map(_folded, values_in(reach(row, self.layout.id), []))) if self.layout.id else set()
        question = [one for one in passages if one in (*asked, *in_parts)]
        singles = [*question, *(one for one in passages if len(tokens_of(one)) >= UNIQUE_TOKENS)]
        singles = [one for one in singles if one not in said["system"]]
        prompt_mark = set() if is_greeting else as_prompt
        return Marks(whole, prompt_mark, bulk, telling, own or is_greeting, long_prompt, id, singles)

    def _training(self, row: Any) -> list[str | bytes]:
        return values_in(self.text.training_part(row), [])

    def _prompt(self, row: Any) -> list[str | bytes]:
        return values_in(prompt_of(row, self.layout), [])


def _may_be_joined(prompt: Sequence[Any]) -> bool:
    return len(prompt) == 1 and type(prompt[0]) is str and "\n\n" in prompt[0]


def _former_values(value: Any) -> Iterator[str | bytes]:
    """The ids of turns, and lists as a string spells them. They are no values of a row, but some bans hold them."""
    if type(value) is str and value.startswith("["):
        yield value
    value = embedded_json(value) if type(value) is str else value
    if type(value) is dict:
        yield from (one for name in typed_ids(value) for one in values_in(value[name], []))
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        if type(item) in (str, dict, list):
            yield from _former_values(item)


def _long_among(values: Iterable[str | bytes]) -> list[str]:
    return [value for value in values if type(value) is str and len(tokens_of(value)) >= GRAM_TOKENS]


def _rendered_prompt(training: Iterable[str | bytes]) -> list[Any]:
    return next(filter(None, map(prompt_in_transcript, training)), [])


def _in_order(values: Iterable[str | bytes]) -> bytes:
    """Labels and numbers say something only all together, and in their order."""
    return _BETWEEN_VALUES.join([b"", *map(_folded, values)])


def tokens_of(text: str) -> list[str]:
    """As the selector `contains` reads it."""
    return tokenize(parted([text])).words()


def words_hash(salt: str, words: Sequence[str]) -> str:
    return salted(salt, " ".join(words).translate(_ONE_QUOTE).encode("utf-8", "surrogatepass"))


def sieves(salt: str, tokens: TokenStream, width: int) -> Array:
    """16 bits for each run of that many tokens."""
    return wide_sieves(salt, tokens, width) >> 16


def wide_sieves(salt: str, tokens: TokenStream, width: int) -> Array:
    """32 bits, since a list of ids may ban thousands of passages."""
    mixed: Array = rolling(tokens.prints, width) * np.uint32(int(salted(salt, b"")[:8], 16) | 1)
    return mixed


def middle_of(tokens: int) -> int:
    """Where a passage's sieve is taken. Many passages begin or end alike."""
    return (tokens - GRAM_TOKENS) // 2


def banned_passage(salt: str, text: str) -> BannedWords:
    """Without its last mark, which a copy often lacks, if it is then still long enough."""
    bare = text.rstrip().rstrip(LAST_MARKS)
    tokens = tokenize(parted([bare if len(tokens_of(bare)) >= GRAM_TOKENS else text]))
    words = tokens.words()
    sieve = int(wide_sieves(salt, tokens, GRAM_TOKENS)[middle_of(len(words))])
    return BannedWords(len(words), sieve, words_hash(salt, words))


def banned_words(salt: str, text: str) -> BannedWords:
    tokens = tokenize(parted([text]))
    words = tokens.words()
    return BannedWords(len(words), int(sieves(salt, tokens, len(words))[0]), words_hash(salt, words))


def domains_above(value: str) -> Iterator[bytes]:
    """If the value is a URL: its host with and without `www.`, and each domain that the host lies under."""
    host = host_of(value) if _URL.fullmatch(value) else ""
    yield from [f"www.{host}".encode("utf-8", "surrogatepass")] if host else ()
    while host:
        yield host.encode("utf-8", "surrogatepass")
        host = host.partition(".")[2]
