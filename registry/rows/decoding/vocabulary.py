"""What a tokenizer's ids mean: which are markers, the text of the others, and whether it can have written them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.model.decoding import Decoding
from registry.rows.tokenizer_file import NotATokenizer, content_with_hash, encode, load_tokenizer
from registry.storage.files import DataFile

Ids = NDArray[Any]
TEXT, UNKNOWN, SPECIAL, END, FILE_BREAK, PREFIX, MIDDLE, SUFFIX = range(8)
# Each marker by the letters of its name, as in `<|fim_prefix|>`. DeepSeek's sentinels are begin, hole and end.
_NAMES = {
    END: "endoftext|eos|/s|endofsentence",
    FILE_BREAK: "filesep(arator)?",
    PREFIX: "(fim)?pre(fix)?|fimbegin",
    MIDDLE: "(fim)?mid(dle)?|fimend",
    SUFFIX: "(fim)?suf(fix)?|fimhole",
}
# A tokenizer encodes its own text again to the same ids, but for the places where that was cut. Another one's ids
# decode to scraps of words, some of which it divides differently.
SAMPLE, WINDOW = 2048, 128
MOST_ASTRAY, FEWEST_ASTRAY = 0.01, 4


class Vocabulary:
    def __init__(self, file: DataFile, decoding: Decoding) -> None:
        self._file, self._tokenizer = file, load_tokenizer(file, decoding.tokenizer, None)
        self.chunk_tokens = decoding.chunk_tokens
        settings = json.loads(content_with_hash(file, decoding.tokenizer))
        if settings.get("decoder") is None and settings["model"].get("type") != "WordLevel":
            raise NotATokenizer("has no decoder, so nothing says how its tokens join into words", file.path)
        self._random = bool(settings["model"].get("dropout"))
        ids: dict[str, int] = self._tokenizer.get_vocab()
        added = settings.get("added_tokens") or ()
        roles = dict.fromkeys(ids.values(), TEXT) | {ids[one["content"]]: SPECIAL for one in added if one["special"]}
        named = _by_name({one["content"]: ids[one["content"]] for one in added})
        roles |= dict.fromkeys(named[FILE_BREAK], FILE_BREAK)
        sentinels = [[id] for id in decoding.sentinels] or [named[role] for role in (PREFIX, MIDDLE, SUFFIX)]
        if all(sentinels):
            roles |= {id: role for role, own in enumerate(sentinels, PREFIX) for id in own}
        self.ends = named[END] if decoding.end is None else [decoding.end]
        words = (self._tokenizer.decode([id]).strip() for id in self.ends if roles.get(id) == TEXT and named[END])
        self._ends_with_a_word = any(word.isprintable() and word[:1] not in "<[" for word in words)
        # A model may have markers beyond its tokenizer's ids, so those are looked up one by one.
        self._markers = {id: role for id, role in roles.items() if role != TEXT} | dict.fromkeys(self.ends, END)
        self._is_text = np.zeros(max(ids.values(), default=0) + 2, bool)
        self._is_text[[id for id in ids.values() if id not in self._markers]] = True

    def marked(self, ids: Ids) -> NDArray[np.intp]:
        """The places of the ids that are no text."""
        return np.flatnonzero(~self._is_text.take(ids, mode="clip") | (ids < 0))

    def cuts(self, ids: Ids) -> NDArray[np.intp]:
        """The place after each end token."""
        return np.flatnonzero(np.isin(ids, self.ends)) + 1

    def is_full(self, chunk: Ids) -> bool:
        """Whether the chunk is as long as one can be, so that its document may go on in the next."""
        if self.chunk_tokens is None or len(chunk) < self.chunk_tokens:
            return False
        framing = sum(
            self._markers.get(id) in (END, PREFIX, MIDDLE, SUFFIX) for id in chunk[self.marked(chunk)].tolist()
        )
        return len(chunk) - framing == self.chunk_tokens

    def _stretches(self, ids: Ids) -> Iterator[tuple[int, list[int]]]:
        """Each run of text, which may be empty, with the role of the marker before it."""
        listed, places = ids.tolist(), self.marked(ids).tolist()
        for before, after in pairwise([-1, *places, len(listed)]):
            yield TEXT if before < 0 else self._markers.get(listed[before], UNKNOWN), listed[before + 1 : after]

    def text(self, chunks: Iterable[Ids]) -> str:
        """Of one document, in the order that it was written in. A special token inside it reads as a line break."""
        runs: list[list[int]] = [[]]
        for chunk in chunks:
            for role, run in _in_written_order(self._stretches(chunk)):
                if role == UNKNOWN:
                    raise Misfit("holds ids that the tokenizer does not have")
                if role < PREFIX and role != TEXT and (run or role != END):
                    runs.append([])
                runs[-1] += run
        return "\n".join([self._tokenizer.decode(run, skip_special_tokens=False) for run in runs if run])

    def encode(self, texts: list[str]) -> list[Ids]:
        return [np.array(one.ids, np.int64) for one in encode(self._tokenizer, self._file, texts)]

    def require_fit(self, chunks: Sequence[Ids]) -> None:
        """Raises `Misfit` unless a sample, spread over the chunks, is what this tokenizer makes of its text."""
        if self._ends_with_a_word:
            raise Misfit("has an end token that is ordinary text to the tokenizer")
        windows = [(chunk, at) for chunk in chunks for at in range(0, len(chunk), WINDOW)]
        sample = (chunk[at : at + WINDOW] for chunk, at in windows[:: max(1, sum(map(len, chunks)) // SAMPLE)])
        counts = [one for one in map(self._astray, sample) if one[1]]
        # A wrong tokenizer is wrong all through, so the worst quarter, where odd text may be, is left out.
        usual = sorted(counts, key=lambda one: one[0] / one[1])[: len(counts) - len(counts) // 4]
        astray, among = sum(one for one, _ in usual), sum(one for _, one in usual)
        if astray >= FEWEST_ASTRAY and astray > MOST_ASTRAY * among and not self._random:
            raise Misfit("decodes to text that the tokenizer would encode otherwise")

    def _astray(self, ids: Ids) -> tuple[int, int]:
        """How many ids do not come back when their text is encoded again, and how many were looked at."""
        runs = [run for _, run in self._stretches(ids) if len(run) > 2]
        texts = [self._tokenizer.decode(run, skip_special_tokens=False) for run in runs]
        # A character that was cut in two may have three of its bytes at an end.
        inner = [run[3:-3] if "\ufffd" in text else run[1:-1] for run, text in zip(runs, texts, strict=True)]
        again = (one.tolist() for one in self.encode(texts))
        lost = ((Counter(ours) - Counter(theirs)).total() for ours, theirs in zip(inner, again, strict=True))
        return sum(lost), sum(map(len, inner))


class Misfit(Exception):
    """The ids were not written by this tokenizer. The message says what the shard does."""


@lru_cache(maxsize=2)
def vocabulary_of(file: DataFile, decoding: Decoding) -> Vocabulary:
    return Vocabulary(file, decoding)


def _by_name(added: dict[str, int]) -> dict[int, list[int]]:
    letters = {id: re.sub("[^a-z0-9/]", "", name.lower()) for name, id in added.items() if name[-1:] in ">]"}
    return {role: [id for id in letters if re.fullmatch(names, letters[id])] for role, names in _NAMES.items()}


def _in_written_order(stretches: Iterable[tuple[int, list[int]]]) -> Iterator[tuple[int, list[int]]]:
    """Undoes fill-in-the-middle in any of its orderings. A chunk may hold several files, each rearranged alone."""
    parts: dict[int, list[tuple[int, list[int]]]] = {TEXT: []}
    current = TEXT
    for role, run in stretches:
        if (role >= PREFIX and role in parts) or (role in (FILE_BREAK, END) and current == MIDDLE):
            yield from (one for part in sorted(parts) for one in parts[part])
            parts, current = {TEXT: []}, TEXT
        current = role if role >= PREFIX else current
        parts.setdefault(current, []).append((role, run))
    yield from (one for part in sorted(parts) for one in parts[part])
