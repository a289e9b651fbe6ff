"""What is wrong with each chat row."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from registry.model.configs import Layout
from registry.model.rows import is_blank, reach
from registry.rows import chat
from registry.rows.batch import Batch
from registry.rows.consumer import ArrayConsumer
from registry.rows.content import chat_layout
from registry.rows.file_set import FileSet
from registry.rows.selection import Selection
from registry.rows.sweep import result
from registry.rows.turn_table import ASSISTANT, TOOL, USER, TurnTable, chat_column, turn_table

PROBLEMS = (
    "no_turns",
    "unknown_role",
    "no_prompt",
    "empty_prompt",
    "empty_answer",
    "no_answer",
    "bad_tool_call",
    "tool_result_without_call",
)
_BITS = {name: 1 << at for at, name in enumerate(PROBLEMS)}
_IS_CHAT = 1 << len(PROBLEMS)
# The problem of a chat that lacks a side, with that side's role and the fields that may hold its words instead.
_SIDES = {"no_prompt": ("user", chat.QUESTION_FIELDS), "no_answer": ("assistant", chat.ANSWER_FIELDS)}
# What a turn may hold in place of text.
_OTHER_CONTENT = ("tool_calls", "function_call", "function_calls", "refusal", "audio", "parts", "images")
# Many sets write a call into the answer's text, each in a syntax of its own.
_MAY_CALL = re.compile(r"[{<\[]|\w\(|```|Action")
_CALL_ROLES = frozenset(chat.CALL_ROLES)


def _has_content(content: Any) -> bool:
    if type(content) is list:
        return any(map(_has_content, content))
    if type(content) is dict:
        # A part such as `{"type": "image"}` stands for what another column holds.
        return any(not is_blank(value) for key, value in content.items() if key != "type" or "text" not in str(value))
    # pandas writes NaN for an empty cell.
    return not is_blank(content) and not (type(content) is float and math.isnan(content))


def _is_whole_call(call: Any) -> bool:
    function = (call.get("function") or call.get("custom") or call) if type(call) is dict else None
    if type(function) is not dict or is_blank(function.get("name")):
        return False
    try:
        if type(arguments := function.get("arguments")) is str and arguments.strip():
            json.loads(arguments, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _problems_of(turns: list[dict[str, Any]]) -> Iterator[str]:
    """A tool's result must follow an answer that may be a call, and one of those calls if both have ids."""
    called, ids = False, list[Any]()
    for turn in turns:
        role, content = chat.role_of(turn), chat.content_of(turn)
        filled = _has_content(content) or any(turn.get(name) for name in _OTHER_CONTENT)
        if role is None:
            yield "unknown_role"
        elif role == "user":
            yield from () if filled else ["empty_prompt"]
            called = False
        elif role == "assistant":
            calls = chat.calls_of(turn)
            yield from () if filled or calls or chat.speaker_of(turn) == "reasoning" else ["empty_answer"]
            yield from () if all(map(_is_whole_call, calls)) else ["bad_tool_call"]
            ids += [call["id"] for call in calls if type(call) is dict and call.get("id")]
            named = chat.speaker_of(turn) in chat.CALL_ROLES
            yield from ["bad_tool_call"] if named and chat.is_broken_json(content) else ()
            called = called or named or bool(calls or turn.get("function_calls") or _MAY_CALL.search(str(content)))
        elif role == "tool" and (not called or (ids and turn.get("tool_call_id") not in [None, "", *ids])):
            yield "tool_result_without_call"


def _marks(row: Any, layout: Layout) -> int:
    return _marks_of_chat(row, layout) | sum(_BITS[name] for name in set(_problems_of_pair(row)))


def _marks_of_chat(row: Any, layout: Layout) -> int:
    turns = chat.turns_of(row, layout)
    # Other lists of objects go by these names too, such as a thread of emails.
    if turns and (layout.chat or any(map(_is_turn, turns))):
        problems = set(_problems_of(turns))
        for problem, (role, fields) in () if "unknown_role" in problems else _SIDES.items():
            if role not in map(chat.role_of, turns) and not any(reach(row, name) for name in fields):
                problems.add(problem)
        return _IS_CHAT | sum(_BITS[name] for name in problems)
    if _chosen_turns(row):
        return 0
    if any(reach(row, name) is not None for name in chat.chat_fields(layout)):
        return _BITS["no_turns"]
    # A corpus may mix chats with documents, or with rows that are one exchange.
    in_another_form = any(_has_content(reach(row, name)) for name in ("text", *chat.ANSWER_FIELDS))
    return _BITS["no_turns"] if layout.chat and not in_another_form else 0


def _is_turn(item: dict[str, Any]) -> bool:
    return "role" in item or {"from", "value"} <= item.keys()


def _chosen_turns(row: Any) -> list[dict[str, Any]]:
    chosen = reach(row, "chosen")
    turns = chat.as_turns([chosen] if type(chosen) is dict else chosen)
    return turns if turns and all(map(_is_turn, turns)) else []


def _problems_of_pair(row: Any) -> Iterable[str]:
    """Only the better side counts: an empty or broken answer may be why the other was rejected."""
    if turns := _chosen_turns(row):
        return _problems_of(turns)
    is_pair = type(row) is dict and "chosen" in row and _has_content(row.get("rejected"))
    return ["empty_answer"] if is_pair and not _has_content(row["chosen"]) else []


@frozen
class ChatMarks(ArrayConsumer):
    """For each row a bit for each of `PROBLEMS`, and one that says that it is a chat."""

    layout: Layout = field(converter=chat_layout)
    dtype = np.dtype(np.uint16)

    def visit(self, batch: Batch) -> NDArray[np.uint16]:
        marks = np.zeros(len(batch), self.dtype)
        if "chosen" in batch.keys:
            rows = list(range(len(batch)))
        elif table := turn_table(batch, self.layout):
            marks[:] = _IS_CHAT
            both_sides = table.rows_with(table.roles == USER) & table.rows_with(table.roles == ASSISTANT)
            rows = np.flatnonzero(~both_sides | table.rows_with(_doubtful_turns(table))).tolist()
        else:
            may_be_chats = list in map(type, batch.values) or self.layout.chat or chat_column(batch, self.layout)
            rows = list(range(len(batch))) if may_be_chats else []
        marks[rows] = [_marks(batch.values[at], self.layout) for at in rows]
        return marks


def _doubtful_turns(table: TurnTable) -> NDArray[np.bool_]:
    """All but those that are plain text from the system, the user or the assistant."""
    doubtful: NDArray[np.bool_] = (table.roles == 0) | (table.roles == TOOL)
    doubtful[table.odd] = True
    if not _CALL_ROLES.isdisjoint(table.names):
        doubtful |= np.fromiter(map(_CALL_ROLES.__contains__, table.names), bool)
    for name in table.others.keys() & {"tool_calls", "function_call"}:
        doubtful |= np.fromiter(map(bool, table.others[name]), bool)
    return doubtful


def chat_count(files: FileSet) -> int:
    return int(np.count_nonzero(result(files, ChatMarks(files.layout)) & _IS_CHAT))


def invalid_rows(files: FileSet) -> dict[str, Selection]:
    """The rows that have each problem.

    A row lacks its turns only where chats are expected, and a side only where other chats of its split have that side.
    """
    marks = result(files, ChatMarks(files.layout))
    found = {name: np.flatnonzero(marks & bit) for name, bit in _BITS.items() if name not in _SIDES}
    if not files.layout.chat and not (marks & _IS_CHAT).any():
        del found["no_turns"]
    for problem in _SIDES:
        kind = marks & (_IS_CHAT | _BITS[problem])
        lacking, whole = kind > _IS_CHAT, kind == _IS_CHAT
        for split in dict.fromkeys(file.split for file in files.files) if lacking.any() else ():
            inside = files.for_each_row([file.split == split for file in files.files])
            if not (inside & whole).any():
                lacking &= ~inside
        found[problem] = np.flatnonzero(lacking)
    return {name: found[name] for name in PROBLEMS if len(found.get(name, ()))}
