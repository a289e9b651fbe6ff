"""Rows in Alpaca's, ShareGPT's and the prompt/completion form, as OpenAI's `messages`."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import frozen

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import is_blank, reach
from registry.rows import chat
from registry.rows.text import EMPTY_LIST, strings_in
from registry.rows.values import id_label, label
from registry.rows.writing.records import Unwritable, as_line

# For each row: its number in its parent, its place among `Conversion.sources`, and whether an earlier row has its id,
# in any parent and in its own.
CONVERSION_NOTE = np.dtype([("number", "<i8"), ("source", "<u4"), ("id_taken", "?"), ("id_repeated", "?")])
_SYSTEM = ("system", "system_prompt")
_MATERIAL = ("input", "context", "passage")
_ANSWERS = ("output", "completion", "response", "solution", "answer")
_BESIDE_QUESTION = ("history", *_ANSWERS)
_REJECTED = re.compile(r"rejected(_(response|messages|answer|completion))?")
_OPENAI_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_FORMS = "It reads `messages`, `conversations`, `instruction` with `output`, and `prompt` with `completion`."

Turn = dict[str, Any]


def _unreadable(reason: str) -> Unwritable:
    return Unwritable(f"`convert` cannot read the row: {reason}", hint=f"{_FORMS} Drop other rows in an earlier step.")


def id_field(layout: Layout) -> str:
    return layout.id or "id"


@frozen
class Conversion:
    """Of the rows of one parent. Fields that are no part of the conversation stay as they are."""

    parent: str
    layout: Layout
    sources: Sequence[tuple[str, ...]]

    def __call__(self, row: Any, raw: bytes | None, note: tuple[int, int, bool, bool]) -> bytes:
        if type(row) is not dict:
            raise _unreadable("it is no object")
        (number, source, id_taken, id_repeated), rest = note, dict(row)
        messages, names = self._messages(rest), self.sources[source]
        own_id = id_label(reach(row, id_field(self.layout)))
        given = {"id": own_id, "source": names[0] if len(names) == 1 else list(names)}
        for name, value in given.items():
            if not _is_empty(old := rest.pop(name, None)) and label(old) != label(value):
                rest.setdefault(f"original_{name}", old)
        given["id"] = own_id = f"{self.parent}-{number}" if own_id is None else own_id
        if id_taken:
            given["id"] = f"{self.parent}:{own_id}" + (f":{number}" if id_repeated else "")
        converted = {**given, "messages": messages, **rest}
        try:
            return as_line(converted, raw if converted == row else None)
        except Unwritable as error:
            hint = "`convert` works in JSON, whatever it writes. Give each picture or sound by its path."
            raise Unwritable(error.message, hint=hint) from None

    def _messages(self, row: dict[str, Any]) -> list[Turn]:
        """Takes the conversation's fields out of the row."""
        if any(_is_said(row.get(name)) for name in _alternatives_among(tuple(row))):
            raise _unreadable("it has a rejected answer or a list of choices, which a conversation would lose")
        turns = chat.turns_of(row, self.layout)
        # Beside a question, a list of turns may be only what came before it, or as in TRL's form only its answer.
        if turns and not any(chat.as_turns(row.get(name)) == turns for name in _BESIDE_QUESTION if _has_question(row)):
            messages = list(map(_message, turns))
            for name in (self.layout.chat, *chat.CHAT_FIELDS):
                if name in row and chat.as_turns(row[name]) == turns:
                    del row[name]
            if answer := _take(row, _ANSWERS) if messages[-1]["role"] == "user" else None:
                messages += _said("assistant", answer)
        else:
            messages = _exchange(row, self.layout)
        if not _is_empty(row.pop("messages", None)):
            raise _unreadable("its `messages` is not its conversation")
        if messages[0]["role"] not in ("system", "developer") and (system := _take(row, _SYSTEM)):
            messages[:0] = _said("system", system)
        for name in (*_SYSTEM, *chat.CHAT_FIELDS, *chat.QUESTION_FIELDS, *_MATERIAL, *_ANSWERS):
            if name in row and _is_empty(row[name]):
                del row[name]
        return messages


@lru_cache(maxsize=1024)
def _alternatives_among(fields: tuple[Any, ...]) -> list[str]:
    """The fields that may hold a rejected answer or options. A single column such as `A` is no list of options."""
    names = list(map(str, fields))
    columns = list(filter(chat.OPTION_COLUMN.fullmatch, names))
    return [name for name in names if _REJECTED.fullmatch(name) or name in chat.OPTION_FIELDS] + columns[1:]


def _is_said(value: Any) -> bool:
    """A flag such as `rejected: false` is not, nor are `options` for sampling."""
    return not _is_empty(value) and type(value) is not bool and (type(value) is not dict or bool(strings_in(value, [])))


def _has_question(row: dict[str, Any]) -> bool:
    return not all(_is_empty(row.get(name)) for name in chat.QUESTION_FIELDS)


def _is_empty(value: Any) -> bool:
    """pandas writes NaN for an empty cell."""
    return is_blank(value) or value != value


def _take(row: dict[str, Any], names: Sequence[str]) -> Any:
    """Removes the first of the fields that holds something, and gives it as text or as turns."""
    name = next((name for name in names if not _is_empty(row.get(name))), None)
    value = row.pop(name) if name else None
    if type(value) in (int, float, bool):
        return label(value)
    # CSV holds TRL's lists in a string. In another field, such a string may be what the row is about.
    if name in ("prompt", "completion") and (turns := chat.as_turns(value)) and all(map(chat.role_of, turns)):
        return turns
    if type(value) in (list, dict) and not chat.as_turns(value):
        raise _unreadable("a part of its conversation is neither text nor a list of turns")
    return value


def _said(role: str, value: Any) -> list[Turn]:
    return list(map(_message, value)) if type(value) is list else [{"role": role, "content": value}]


def _exchange(row: dict[str, Any], layout: Layout) -> list[Turn]:
    prompt = layout.prompt
    if row.keys().isdisjoint(_ANSWERS) or row.keys().isdisjoint(prompt or (*chat.QUESTION_FIELDS, "input")):
        raise _unreadable(f"its fields are {', '.join(map(str, list(row)[:20])) or 'none'}")
    asked = list(filter(None, [_take(row, [name]) for name in prompt or _prompt_fields(row, layout)]))
    if all(type(part) is str for part in asked):
        asked = ["\n\n".join(asked)]
    turns = [
        *_history(row.pop("history", None)),
        *(("user", part) for part in asked),
        ("assistant", _take(row, _ANSWERS) or ""),
    ]
    return [message for role, value in turns for message in _said(role, value)]


def _prompt_fields(row: dict[str, Any], layout: Layout) -> list[str]:
    """Its first question and its input, and any further field of a prompt that is training text and no repetition."""
    found: list[str] = []
    for name in (name for name in chat.PROMPT_FIELDS if not _is_empty(row.get(name))):
        is_first_question = not found and name in chat.QUESTION_FIELDS
        is_text = type(row[name]) is str and (name in layout.text or not layout.text)
        # Such a field may be the question again, or the whole exchange in a template.
        repeats = name in (*chat.QUESTION_FIELDS, "text") and any(
            str(row[one]).strip() in str(row[name]) for one in found
        )
        if is_first_question or name in _MATERIAL or (is_text and not repeats):
            found.append(name)
    return found


def _history(pairs: Any) -> list[tuple[str, Any]]:
    """The earlier exchanges that a row may list, as pairs or as turns. CSV holds them as JSON."""
    if _is_empty(pairs) or pairs == EMPTY_LIST:
        return []
    if turns := chat.as_turns(pairs):
        return [("user", turns)]
    pairs = embedded_json(pairs) if type(pairs) is str else pairs
    if type(pairs) is not list or not all(type(pair) is list and len(pair) == 2 for pair in pairs):
        raise _unreadable("its `history` is no list of pairs")
    return [turn for pair in pairs for turn in zip(("user", "assistant"), pair, strict=True)]


def _message(turn: Turn) -> Turn:
    if turn.get("role") in _OPENAI_ROLES and "value" not in turn and ("content" in turn or "tool_calls" in turn):
        return turn
    if (role := chat.role_of(turn)) is None:
        raise _unreadable("a turn's role is none that it knows, such as user, human, assistant or gpt")
    if turn.keys().isdisjoint(("content", "value", "tool_calls", "function_call")):
        raise _unreadable("a turn has neither `content` nor `value`")
    others = {key: value for key, value in turn.items() if key not in ("role", "from", "content", "value")}
    message = {"role": role, "content": chat.content_of(turn)}
    if chat.speaker_of(turn) in chat.CALL_ROLES:
        message |= _as_calls(message["content"])
    return message | others


def _as_calls(content: Any) -> Turn:
    """ShareGPT writes a call as the JSON of its name and arguments. Any other text stays the assistant's.

    Broken JSON becomes a call with no name, so that the chat is as invalid as it was.
    """
    if chat.is_broken_json(content):
        return {"content": None, "tool_calls": [{"type": "function", "function": _function("", content)}]}
    calls = embedded_json(content) if type(content) is str else content
    calls = calls if type(calls) is list else [calls]
    if not calls or not all(type(call) is dict and call.keys() == {"name", "arguments"} for call in calls):
        return {}
    return {"content": None, "tool_calls": [{"type": "function", "function": _function(**call)} for call in calls]}


def _function(name: Any, arguments: Any) -> dict[str, Any]:
    return {
        "name": name,
        "arguments": arguments if type(arguments) is str else json.dumps(arguments, ensure_ascii=False),
    }
