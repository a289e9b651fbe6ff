"""The consumer that looks for benchmarks' texts in rows."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial
from hashlib import sha256
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from attrs import define, frozen

from registry.analysis.field_counts import Marked
from registry.analysis.overlap.encryption import decrypt, encrypt
from registry.analysis.overlap.hits import BatchHits, BenchmarkHits, RowName
from registry.analysis.overlap.methods import Containment, Ids, NearDuplicateGuard
from registry.analysis.overlap.postings import ScoredPairs
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.records.overlap import METHOD_VERSION, Method
from registry.model.rows import reach
from registry.model.sensitive.detector import kinds_in, without_sensitive
from registry.rows.batch import BATCH_BYTES, Batch
from registry.rows.consumer import VERSION, Consumer
from registry.rows.row_strings import strings_by_row
from registry.rows.text import is_prose, keys_and_values, strings_in, without_id
from registry.rows.values import id_label

_TOKEN_FIELDS = frozenset({"input_ids", "token_ids", "input_tokens", "tokens"})
# About as many distinct tokens as a chat template adds to a text.
_TEMPLATE_TOKENS = 40
# Fewer rows are read more quickly once they are joined with others.
_WORTH_A_GLANCE = 64


class _RowTexts(NamedTuple):
    """For each row, all its strings as one text, and whether it has no training text."""

    texts: list[str]
    lacking: list[bool]


def _too_many(token_ids: Sequence[Any], text: str) -> bool:
    """Whether the ids say more than the text, which is then only a title or a label. Padding does not count."""
    most = _TEMPLATE_TOKENS + len(text.encode(errors="replace")) // 2
    long = (ids for ids in token_ids if type(ids) is list and len(ids) > most)
    return any(len({one for one in ids if type(one) is int}) > most for ids in long)


class BenchmarkIndex:
    """All that is looked for, from each benchmark's `Items.packed`."""

    def __init__(self, packed: Sequence[bytes]):
        self.texts, self.ids, guarded = zip(*map(json.loads, packed), strict=True)
        self.containment = Containment(self.texts)
        self.guarded = [number for number, asks in enumerate(guarded) if asks]
        self.shingles = NearDuplicateGuard([self.texts[number] for number in self.guarded]) if self.guarded else None
        self.named = [number for number, ids in enumerate(self.ids) if ids]
        self.id_search = Ids([self.ids[number] for number in self.named]) if self.named else None

    def blocks(
        self, batch: Batch, layout: Layout, texts: Sequence[str]
    ) -> Iterator[tuple[int, Method, int, ScoredPairs]]:
        """Each block with its benchmark, its method, and how many things that method looks for there."""
        for method, number, block in self.containment.blocks(texts):
            yield number, method, len(self.texts[number]), block
        if self.shingles:
            # A row's other strings would dilute its training text, so they are compared as a row of their own.
            for half in zip(*strings_by_row(batch, layout), strict=True):
                for number, block in self.shingles.blocks(half):
                    yield self.guarded[number], "shingles", len(self.texts[self.guarded[number]]), block
        for number, block in self.id_search.blocks(list(map(keys_and_values, batch.values))) if self.id_search else ():
            yield self.named[number], "ids", len(self.ids[self.named[number]]), block


# A worker that did not inherit an index builds it for its first piece, and keeps it for the rest. Selectors that name
# different benchmarks have one each.
index_of = lru_cache(maxsize=8)(BenchmarkIndex)


@define
class Searched:
    """For each benchmark its hits, and how many of its texts are short and too short. `textless` rows have no text."""

    hits: list[BenchmarkHits]
    shorts: list[tuple[int, int]]
    textless: Marked


@frozen
class SearchRows(Consumer[Searched]):
    """What is cached is encrypted with a key from the benchmarks' items, so it tells nothing to anyone else."""

    packed: tuple[bytes, ...]
    layout: Layout
    cost = 10
    # A batch takes hundreds of calls into numpy, whatever its size.
    batch_bytes = 10 * BATCH_BYTES

    @cached_property
    def _secret(self) -> bytes:
        return sha256(b"cache\0" + b"\0".join(self.packed)).digest()

    @cached_property
    def key(self) -> str:
        settings = digest([sha256(self._secret).hexdigest(), plain(self.layout)])
        return f"{VERSION} overlap {METHOD_VERSION} {unicodedata.unidata_version} {settings}"

    def prepare(self) -> None:
        index_of(self.packed)

    def glance(self, batch: Batch) -> None:
        if len(batch) >= _WORTH_A_GLANCE:
            self._texts(batch)

    def _texts(self, batch: Batch) -> _RowTexts:
        key = _RowTexts, self.layout
        if key not in batch.memo:
            strings = strings_by_row(batch, self.layout)
            texts = ["\n".join(training + others) for training, others in strings]
            if id_fields := _TOKEN_FIELDS.intersection(batch.keys):
                rows = zip(strings, texts, *map(batch.column, id_fields), strict=True)
                lacking = [not is_prose(training) or _too_many(ids, text) for (training, _), text, *ids in rows]
            else:
                lacking = [not training for training, _ in strings]
            batch.memo[key] = _RowTexts(texts, lacking)
        found: _RowTexts = batch.memo[key]
        return found

    def visit(self, batch: Batch) -> Searched:
        index = index_of(self.packed)
        glanced = batch.parts and all(len(one) >= _WORTH_A_GLANCE for one in batch.parts[:-1])
        parts = list(map(self._texts, batch.parts if glanced else [batch]))
        texts, lacking = (list(chain.from_iterable(column)) for column in zip(*parts, strict=True))
        found: dict[int, BatchHits] = defaultdict(partial(BatchHits, len(batch)))
        for number, method, size, block in index.blocks(batch, self.layout, texts):
            found[number].add(method, size, block)
        name = partial(self._name, batch)
        hits = [found[at].finish(name, texts) if at in found else BenchmarkHits() for at in range(len(self.packed))]
        return Searched(hits, index.containment.shorts, Marked.of(np.flatnonzero(lacking)))

    def _name(self, batch: Batch, at: int) -> RowName:
        """Acceptances hold the hash, so it is of the strings as written, under `rows.text` or all but the id."""
        row, layout = batch.values[at], self.layout
        fields = [reach(row, name) for name in layout.text] or [without_id(row, layout)]
        text = "\n".join(string for field in fields for string in strings_in(field, []))
        return RowName(at, id_label(reach(row, layout.id)) if layout.id else None, short_hash(text))

    def merge(self, parts: Sequence[tuple[int, Searched]]) -> Searched:
        hits = [
            BenchmarkHits.merged([(at, one.hits[number]) for at, one in parts]) for number in range(len(self.packed))
        ]
        shorts = parts[0][1].shorts if parts else index_of(self.packed).containment.shorts
        return Searched(hits, shorts, Marked.merged((at, one.textless) for at, one in parts))

    def dump(self, part: Searched) -> bytes | None:
        """The rows' texts lose their credentials and personal values. Acceptances need the ids whole."""
        for best in (best for hits in part.hits for best in hits.best.values()):
            best.rows = {number: (name, without_sensitive(text)) for number, (name, text) in best.rows.items()}
        named = (row for hits in part.hits for row in hits.named_rows())
        if kinds_in(["\n".join({row.id or "" for row in named})]):
            return None
        return encrypt(self._secret, json.dumps(msgspec.to_builtins(part, enc_hook=np.ndarray.tolist)).encode())

    def load(self, content: memoryview) -> Searched:
        values = json.loads(decrypt(self._secret, bytes(content)))
        return msgspec.convert(values, Searched, str_keys=True, dec_hook=lambda _, scores: np.array(scores, float))


def short_hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
