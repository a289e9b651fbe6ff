"""An edited row as a field-by-field word diff, in pieces that a terminal or Markdown can dress."""

import json
import re
from difflib import SequenceMatcher
from typing import Any, Literal

from registry.model.canonical import flat
from registry.model.lineage.differences import shifts
from registry.model.words import clipped

Piece = tuple[Literal["same", "removed", "added"], str]
CONTEXT = 40
LONGEST = 160
MOST_WORDS = 3000
MOST_PIECES = 12


def shown(value: Any, longest: int = LONGEST) -> str:
    return clipped(json.dumps(value, ensure_ascii=False, default=repr), longest)


def edited_fields(old: Any, new: Any) -> dict[str, list[Piece]]:
    before, after = (
        dict(flat(row if isinstance(row, dict) else {"row": row})) for row in (_jsonable(old), _jsonable(new))
    )
    fields: dict[str, list[Piece]] = {}
    for name in dict.fromkeys([*shifts(before, after), *(before.keys() ^ after.keys())]):
        if name not in before or name not in after:
            fields[name] = [("added", shown(after[name])) if name in after else ("removed", shown(before[name]))]
        elif isinstance(before[name], str) and isinstance(after[name], str):
            fields[name] = _words(before[name], after[name])
        else:
            fields[name] = _words(shown(before[name], 10**6), shown(after[name], 10**6))
    return fields


def _jsonable(value: Any) -> Any:
    return json.loads(json.dumps(value, default=repr))


def _words(old: str, new: str) -> list[Piece]:
    before, after = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    # Matching is quadratic, so it starts just ahead of the first difference and looks a bounded way on.
    first = next(
        (index for index, (one, other) in enumerate(zip(before, after, strict=False)) if one != other),
        min(len(before), len(after)),
    )
    start = max(0, first - CONTEXT)
    before, after = before[start : start + MOST_WORDS], after[start : start + MOST_WORDS]
    steps = SequenceMatcher(None, before, after).get_opcodes()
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
            pieces += [("removed", _cut(removed))] if removed else []
            pieces += [("added", _cut(added))] if added else []
    return pieces if len(pieces) <= MOST_PIECES else [*pieces[:MOST_PIECES], ("same", " …")]


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[:LONGEST]}…"
