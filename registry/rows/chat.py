"""Conversations in OpenAI's and ShareGPT's forms, and the prompt of a row."""

import re
from itertools import dropwhile, takewhile
from typing import Any

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import reach
from registry.rows.transcripts import prompt_in_transcript

CHAT_FIELDS = ("messages", "conversations", "conversation")
CALL_ROLES = ("function_call", "tool_call")
# Each form's names for those who speak, as OpenAI's form calls them.
ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "prompter"], "user"),
    **dict.fromkeys(["assistant", "gpt", "model", "bot", "chatgpt", "bard", "bing", *CALL_ROLES], "assistant"),
    **dict.fromkeys(["ai", "reasoning"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation", "ipython", "environment"], "tool"),
    **dict.fromkeys(["function_response", "tool_response", "tool_result", "function_call_output"], "tool"),
}
# In LangChain's chats and in OpenAI's Responses API, a turn may have one of these as its `type`, and no role.
_SPEAKING_TYPES = ("human", "ai", "system", "tool", "reasoning", "function_call", "function_call_output")
# The fields of a row that is one exchange and no list of turns, in the order in which they are read.
QUESTION_FIELDS = ("instruction", "prompt", "question", "query", "problem")
OPTION_FIELDS = ("choices", "options")
MATERIAL_FIELDS = ("input", "context", "passage", "text", *OPTION_FIELDS)
ANSWER_FIELDS = ("output", "completion", "response", "answer", "solution", "chosen", "rejected")
# The last of these are what a question is about only where another field holds the answer.
PROMPT_FIELDS = (
    *QUESTION_FIELDS,
    *MATERIAL_FIELDS,
    *("article", "document", "paragraph", "schema", "snippet", "sql_context", "story", "table"),
)
# Where else a conversation stands: in a preference pair, or in a request to a model's API.
OTHER_CHAT_FIELDS = (
    *("prompt", "chosen", "input", "body", "request", "contents"),
    *("conversation_a", "trajectory", "context"),
)
_ASKING_KEYS = (*QUESTION_FIELDS, "input", "human", "user")
_OPENS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
# One of the options of a multiple-choice item, where each has a column.
OPTION_COLUMN = re.compile(r"[A-E]|op[a-e]|(option|choice|answer|ending)_?[a-eA-E]|(option|choice|ending)_?\d")
_TELLING_QUESTION = 32  # In characters.


def as_turns(value: Any) -> list[dict[str, Any]] | None:
    """The value as a list of turns, also where a string holds it. None if it is no conversation."""
    turns = embedded_json(value) if type(value) is str else value
    return turns if type(turns) is list and turns and all(type(turn) is dict for turn in turns) else None


def chat_fields(layout: Layout) -> tuple[str, ...]:
    return (layout.chat,) if layout.chat else CHAT_FIELDS


def turns_of(row: Any, layout: Layout) -> list[dict[str, Any]] | None:
    if type(row) is list:
        return as_turns(row)
    return next(filter(None, (as_turns(reach(row, name)) for name in chat_fields(layout))), None)


def speaker_of(turn: dict[str, Any]) -> str:
    """The name that the turn itself gives, in lower case. It is empty if there is none."""
    name = turn.get("role") or turn.get("from") or (turn["type"] if turn.get("type") in _SPEAKING_TYPES else "")
    return name.lower() if type(name) is str else ""


def role_of(turn: dict[str, Any]) -> str | None:
    """`system`, `user`, `assistant` or `tool`. None for any other name."""
    return ROLES.get(speaker_of(turn))


def content_of(turn: dict[str, Any]) -> Any:
    return turn.get("value") if turn.get("content") is None else turn["content"]


def calls_of(turn: Any) -> list[Any]:
    """The tool calls that a turn holds beside its content, or the one that it is."""
    if type(turn) is dict and turn.get("type") == "function_call" and "name" in turn:
        return [turn]
    calls = (turn.get("tool_calls") or turn.get("function_call")) if type(turn) is dict else None
    calls = embedded_json(calls) if type(calls) is str else calls
    return calls if type(calls) is list else [calls] if calls else []


def is_broken_json(content: Any) -> bool:
    return type(content) is str and bool(_OPENS_JSON.match(content)) and embedded_json(content.strip()) is None


def prompt_of(row: Any, layout: Layout) -> list[Any]:
    """What the user says before the first answer. A row that is neither a chat nor one exchange has no prompt.

    A field that holds JSON beside a question is taken as written, since it is no JSON once the two are one turn.
    """
    parts = prompt_parts(row, layout)
    if len(parts) < 2 or not all(type(one) is str for one in parts) or all(embedded_json(one) is None for one in parts):
        return parts
    is_exchange = type(row) is dict and not turns_of(row, layout) and row.keys().isdisjoint(OPTION_FIELDS)
    return ["\n\n".join(parts)] if is_exchange else parts


def prompt_parts(row: Any, layout: Layout) -> list[Any]:
    """The prompt, with an item for each field or turn."""
    if named := [value for name in layout.prompt if is_filled(value := reach(row, name))]:
        return [part for value in named for part in _asked_in(_turns_in(value) or []) or [value]]
    fields = row if type(row) is dict else {}
    for turns in filter(None, [turns_of(row, layout), *(_turns_in(fields.get(name)) for name in OTHER_CHAT_FIELDS)]):
        if said := _asked_in(turns):
            return said
    asked = next(filter(None, map(fields.get, QUESTION_FIELDS)), None)
    if not asked or fields.keys().isdisjoint(ANSWER_FIELDS):
        return []
    given = (name for name in PROMPT_FIELDS if is_filled(row.get(name)))
    return [row[name] for name in given if not (name == "text" and renders(row[name], asked))]


def question_of(row: Any) -> list[Any]:
    """As `prompt_of`, for a row whose answer has an unusual name, or whose names have capitals."""
    fields = {str(name).lower(): value for name, value in row.items()} if type(row) is dict else {}
    return prompt_of({ANSWER_FIELDS[0]: None} | fields, Layout()) if fields.keys() & QUESTION_FIELDS else []


def is_filled(value: Any) -> bool:
    """pandas writes NaN for an empty cell."""
    return value is not None and bool(value == value)


def _asked_in(turns: list[dict[str, Any]]) -> list[Any]:
    """An assistant's greeting before the user has spoken is no answer. In some forms, each turn is a whole exchange."""
    if turns and role_of(turns[0]) is None and (asked := next(filter(None, map(turns[0].get, _ASKING_KEYS)), None)):
        return [asked]
    from_user_on = dropwhile(lambda turn: role_of(turn) != "user", turns)
    asking = takewhile(lambda turn: role_of(turn) != "assistant", from_user_on)
    return [turn.get("parts", content_of(turn)) for turn in asking if role_of(turn) == "user"]


def _turns_in(value: Any) -> list[dict[str, Any]] | None:
    value = embedded_json(value) if type(value) is str else value
    return as_turns(value.get("messages") if type(value) is dict else value)


def renders(text: Any, question: Any) -> bool:
    """Whether a row's `text` is the whole exchange in a template, as in Alpaca, and no material for its question."""
    if type(text) is not str or type(question) is not str or question.strip() not in text:
        return False
    # A passage may well hold the few words of a query.
    return len(question) >= _TELLING_QUESTION or bool(prompt_in_transcript(text))
