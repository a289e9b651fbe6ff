"""An edited row as a field-by-field word diff, in pieces that a terminal or Markdown then marks up.

A row can be hundreds of megabytes and only a few lines are shown, so only the text around an edit is split into words.
"""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, zip_longest
from typing import Any, Literal

from registry.model.canonical import flat
from registry.model.words import clipped

Piece = tuple[Literal["same", "removed", "added"], str]
# In characters: the unchanged text that is shown beside an edit, and the most that is shown of one value or piece.
CONTEXT, LONGEST = 40, 160
# Matching words is quadratic, so it looks only this many characters past the first difference.
MOST_COMPARED = 10_000
MOST_PIECES = 12
_ABSENT = object()


def shown(value: Any, longest: int = LONGEST) -> str:
    """The value as JSON, cut to `longest` characters."""

    def start(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: start(item) for key, item in islice(part.items(), longest)}
        if isinstance(part, list):
            return [start(item) for item in part[:longest]]
        return part[:longest] if isinstance(part, str | bytes) else part

    return clipped(_as_json(start(value)), longest)


def edited_fields(old: Any, new: Any) -> Iterator[tuple[str, list[Piece]]]:
    """Each field that differs, by its dotted name. `1`, `1.0`, `true` and `"1"` all differ."""
    for name, before, after in _paired_fields(old, new):
        if before is _ABSENT or after is _ABSENT:
            yield name, [("added", shown(after)) if before is _ABSENT else ("removed", shown(before))]
            continue
        if not (isinstance(before, str) and isinstance(after, str)):
            before, after = _as_json(before), _as_json(after)
        if before != after:
            yield name, _word_diff(before, after)


def shared_length(old: str, new: str, most: int | None = None, at_end: bool = False) -> int:
    """How many characters, up to `most`, two texts share at their start, or else at their end."""
    length, most = 0, min(len(old), len(new)) if most is None else most
    for step in (65_536, 256, 1):
        while length + step <= most:
            part = slice(-length - step, -length or None) if at_end else slice(length, length + step)
            if old[part] != new[part]:
                break
            length += step
    return length


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)


def _paired_fields(*rows: Any) -> Iterator[tuple[str, Any, Any]]:
    """Walks both rows in step, and holds only the fields that have not met their other side yet."""
    old: dict[str, Any] = {}
    new: dict[str, Any] = {}
    for fields in zip_longest(*(flat(row if isinstance(row, dict) else {"row": row}) for row in rows)):
        for field, waiting in zip(fields, (old, new), strict=True):
            if field:
                name, value = field
                waiting[name] = value
                if name in old and name in new:
                    yield name, old.pop(name), new.pop(name)
    yield from ((name, old.get(name, _ABSENT), new.get(name, _ABSENT)) for name in old | new)


def _word_diff(old: str, new: str) -> list[Piece]:
    same_start = shared_length(old, new)
    same_end = shared_length(old, new, min(len(old), len(new)) - same_start, at_end=True)
    start, unread = max(0, same_start - 2 * CONTEXT), max(0, same_end - 2 * CONTEXT)
    before, after = (
        re.findall(r"\w+|\s+|.", text[start : min(len(text) - unread, start + MOST_COMPARED)]) for text in (old, new)
    )
    steps = SequenceMatcher(None, before, after).get_opcodes()
    cut_short = max(len(old), len(new)) - unread > start + MOST_COMPARED
    if cut_short and len(steps) > 2 and steps[-1][0] != "equal":
        steps.pop()  # The two texts were cut at different words, which is no edit.
    pieces: list[Piece] = []
    for index, (step, old_start, old_end, new_start, new_end) in enumerate(steps):
        removed, added = (
            "".join(words).replace("\n", "↵") for words in (before[old_start:old_end], after[new_start:new_end])
        )
        if step == "equal":
            head = removed[:CONTEXT] if index > 0 else ""
            tail = removed[-CONTEXT:] if index < len(steps) - 1 else ""
            pieces.append(("same", removed if len(removed) <= len(head + tail) else f"{head}…{tail}"))
        else:
            pieces += [("removed", clipped(removed, LONGEST))] if removed else []
            pieces += [("added", clipped(added, LONGEST))] if added else []
    return pieces if len(pieces) <= MOST_PIECES else [*pieces[:MOST_PIECES], ("same", " …")]
