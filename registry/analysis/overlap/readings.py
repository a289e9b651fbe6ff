"""The ways in which a text is read: as it is written or with its escapes undone, and with or without its margins.

A row's score for a text is the best that any reading of the one has for any reading of the other. So the further
readings can only add to what the written forms share. Reading `kind` of text `n` has the number `n * KINDS + kind`.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from registry.analysis.overlap.arrays import look_up, range_of, spread
from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.margins import in_margins
from registry.analysis.overlap.tokens import SymbolStream, TokenChunk, TokenStream, WithExcerpts, WrittenTokens, chunks

# The bits of a kind.
WITHOUT_MARGINS, UNESCAPED = 1, 2
KINDS = 4


def spellings(texts: Sequence[str], overlap: int | None) -> Iterator[TokenChunk[WrittenTokens]]:
    """The texts as written, and then unescaped where that changes them. The owners are the numbers of readings."""
    suspects: set[int] = set()
    for chunk in _chunks_of(texts, range(len(texts)), overlap):
        suspects.update(chunk.owners[chunk.tokens.may_hide].tolist())
        yield chunk._replace(owners=chunk.owners * KINDS)
    plain = {number: text for number in sorted(suspects) if (text := unescaped(texts[number])) != texts[number]}
    for chunk in _chunks_of(list(plain.values()), list(plain), overlap):
        yield chunk._replace(owners=chunk.owners * KINDS + UNESCAPED)


def _chunks_of(
    texts: Sequence[str], numbers: Sequence[int], overlap: int | None
) -> Iterator[TokenChunk[WrittenTokens]]:
    """Of numbered texts. Those in ASCII come apart from the others, which makes them much quicker to fold."""
    in_ascii = np.fromiter(map(str.isascii, texts), bool, len(texts))
    for alike in (in_ascii, ~in_ascii):
        owners = np.array(numbers, int)[alike]
        for chunk in chunks(list(compress(texts, alike.tolist())), overlap):
            yield chunk._replace(owners=owners[chunk.owners])


def readings(texts: Sequence[str], overlap: int | None) -> Iterator[TokenChunk[TokenStream]]:
    """Each spelling of the texts, and again without its margins if it has some."""
    for chunk in spellings(texts, overlap):
        yield from with_and_without_margins(chunk)


def with_and_without_margins(chunk: TokenChunk[WrittenTokens]) -> Iterator[TokenChunk[TokenStream]]:
    yield chunk
    tokens, margins = chunk.tokens, in_margins(chunk.tokens)
    # A part with no margin is needed all the same, since another part of its text may have one.
    changed = chunk.cut.copy()
    changed[range_of(tokens.bounds, np.flatnonzero(margins))] = True
    if changed.any():
        kept = np.flatnonzero(~margins & np.repeat(changed, np.diff(tokens.bounds)))
        bounds = np.append(kept.searchsorted(tokens.bounds[:-1][changed]), len(kept))
        yield TokenChunk(tokens.picking(kept, bounds), chunk.owners[changed] + WITHOUT_MARGINS, chunk.cut[changed])


def across_margins(chunk: TokenChunk[WrittenTokens], width: int) -> TokenChunk[SymbolStream]:
    """The chunk, with further texts that hold every run of `width` tokens which leaves out a margin.

    Its owners then hold the runs of both readings, at far less cost than reading all of each text again.
    """
    tokens, margins = chunk.tokens, in_margins(chunk.tokens)
    if not len(dropped := np.flatnonzero(margins)):
        return chunk
    kept, texts = np.flatnonzero(~margins), range_of(tokens.bounds, dropped)
    # From here on, places count in kept tokens.
    seams, bounds = dropped - np.arange(len(dropped)), tokens.bounds - dropped.searchsorted(tokens.bounds)
    begins, ends = np.maximum(seams - width + 1, bounds[texts]), np.minimum(seams + width - 1, bounds[texts + 1])
    apart = np.flatnonzero(begins[1:] >= ends[:-1])
    first, last = np.append(0, apart + 1), np.append(apart, -1)
    lengths = ends[last] - begins[first]
    stream = WithExcerpts(tokens, look_up(kept, spread(begins[first], lengths)), lengths)
    sources = np.append(np.arange(len(chunk.owners)), texts[first])
    return TokenChunk(stream, chunk.owners[sources], chunk.cut[sources])
