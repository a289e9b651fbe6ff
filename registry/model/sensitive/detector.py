"""Finds and hides credentials and personal data: in rows, documents, names and messages."""

import re
import threading
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from registry.model.sensitive import personal
from registry.model.sensitive.credentials import CREDENTIALS
from registry.model.sensitive.shapes import HIDING_ESCAPE, Shape, unescaped, value_span

SHAPES = (*CREDENTIALS, *personal.MARKED, *personal.NUMERIC)
SECRET_KINDS = tuple(dict.fromkeys(shape.kind for shape in CREDENTIALS))
PERSONAL_KINDS = tuple(dict.fromkeys(shape.kind for shape in (*personal.MARKED, *personal.NUMERIC)))
WITHHELD = "<withheld>"
# No more text than this is searched in less time than Hyperscan takes to start.
FEW_TEXTS, FEW_CHARACTERS = 200, 200_000
# In `re` the hints are not linear, so they rule out only a text as short as this.
SHORT_TEXT = 500
# No shape fits in a name like these, and most that are looked at are.
_PLAIN_NAME = re.compile(r"[A-Za-z_ -]{0,19}")
# The number by which `hints` reports an escape.
ESCAPED = len(SHAPES)
_scratch = threading.local()


@cache
def databases() -> list[Any]:
    """Hyperscan skips quickly to words, or to digits, and not to both. So the numeric shapes have their own."""
    import hyperscan

    numbered = list(enumerate([*(shape.hint for shape in SHAPES), HIDING_ESCAPE]))
    numeric = {shape.hint for shape in personal.NUMERIC}
    found = []
    for wanted in (False, True):
        numbers, patterns = zip(
            *((at, one.encode()) for at, one in numbered if (one in numeric) == wanted), strict=True
        )
        found.append(hyperscan.Database())
        found[-1].compile(patterns, numbers)
    return found


def hints(texts: Sequence[bytes]) -> dict[int, set[int]]:
    """For each text that may hold a shape, which of `SHAPES` it may hold. Each text must end in a line break."""
    import hyperscan

    if not hasattr(_scratch, "spaces"):
        _scratch.spaces = [hyperscan.Scratch(database) for database in databases()]
    # The line break in front gives the first text the same start as the others.
    joined, matches = b"".join([b"\n", *texts]), []
    for database, space in zip(databases(), _scratch.spaces, strict=True):
        database.scan(joined, lambda shape, _, end, *__: matches.append((shape, end - 1)), scratch=space)
    ends = list(accumulate(map(len, texts))) if matches else []
    found: dict[int, set[int]] = {}
    for shape, end in matches:
        found.setdefault(bisect_left(ends, end), set()).add(shape)
    return found


def kinds_in(texts: Sequence[str]) -> dict[int, set[str]]:
    """For each text that holds a credential or personal data, the kinds that it holds."""
    plain = list(map(unescaped, texts))
    if hasattr(_scratch, "spaces") or len(plain) > FEW_TEXTS or sum(map(len, plain)) > FEW_CHARACTERS:
        hinted = hints([f"{text}\n".encode(errors="replace") for text in plain])
        shapes = {at: [SHAPES[one] for one in numbers - {ESCAPED}] for at, numbers in sorted(hinted.items())}
    else:
        shapes = dict.fromkeys(range(len(plain)), _candidates("\n".join(plain), SHAPES))
    found = {at: {shape.kind for shape in some if any(shape.matches(plain[at]))} for at, some in shapes.items()}
    return {at: kinds for at, kinds in found.items() if kinds}


def without_sensitive(text: str) -> str:
    """The text with `WITHHELD` in place of each credential and each personal value."""
    return _without(text, SHAPES, WITHHELD)


def without_credentials(text: str, mark: str) -> str:
    return _without(text, CREDENTIALS, mark)


def credential_lines(text: str) -> list[tuple[int, str]]:
    """The line and the kind of each credential in a document."""
    plain = unescaped(text)
    return sorted({(plain.count("\n", 0, found.start()) + 1, kind) for kind, found in _matches(plain, CREDENTIALS)})


@cache
def _any_hint(shapes: tuple[Shape, ...]) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{shape.hint})" for shape in shapes), re.ASCII)


def _candidates(plain: str, shapes: tuple[Shape, ...]) -> list[Shape]:
    """Without Hyperscan, the shapes that a text may hold."""
    if len(plain) <= SHORT_TEXT and (_PLAIN_NAME.fullmatch(plain) or not _any_hint(shapes).search(f"\n{plain}")):
        return []
    return [shape for shape in shapes if re.search(shape.pattern, plain, re.ASCII)]


def _matches(plain: str, shapes: tuple[Shape, ...]) -> list[tuple[str, re.Match[str]]]:
    return [(shape.kind, found) for shape in _candidates(plain, shapes) for found in shape.matches(plain)]


def _without(text: str, shapes: tuple[Shape, ...], mark: str) -> str:
    plain, pieces, end = unescaped(text), [], 0
    for start, stop in sorted(value_span(found) for _, found in _matches(plain, shapes)):
        pieces += [plain[end:start], mark] if start >= end else []
        end = max(end, stop)
    return "".join([*pieces, plain[end:]]) if pieces else text
