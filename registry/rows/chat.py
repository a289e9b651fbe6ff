"""Conversations in OpenAI's and ShareGPT's forms, and the prompt of a row."""

from ast import literal_eval
from contextlib import suppress
from typing import Any

from registry.model.configs import Layout
from registry.model.rows import reach
from registry.rows.text import embedded_json

CHAT_FIELDS = ("messages", "conversations", "conversation")
CALL_ROLES = ("function_call", "tool_call")
# Each form's names for those who speak, as OpenAI's form calls them.
ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "prompter"], "user"),
    **dict.fromkeys(["assistant", "gpt", "model", "bot", "chatgpt", "bard", "bing", *CALL_ROLES], "assistant"),
    **dict.fromkeys(["tool", "function", "observation", "ipython", "environment"], "tool"),
    **dict.fromkeys(["function_response", "tool_response", "tool_result"], "tool"),
}
# The fields of a row that is one exchange and no list of turns, in the order in which they are read.
QUESTION_FIELDS = ("instruction", "prompt", "question", "query", "problem")
MATERIAL_FIELDS = ("input", "context", "passage", "text", "choices", "options")
ANSWER_FIELDS = ("output", "completion", "response", "answer", "solution", "chosen", "rejected")
# The last of these are what a question is about only where another field holds the answer.
PROMPT_FIELDS = (
    *QUESTION_FIELDS,
    *MATERIAL_FIELDS,
    *("article", "document", "paragraph", "schema", "snippet", "sql_context", "story", "table"),
)


def as_turns(value: Any) -> list[dict[str, Any]] | None:
    """The value as a list of turns, also where a string holds it. None if it is no conversation."""
    turns = embedded_json(value) or _from_repr(value) if type(value) is str else value
    return turns if type(turns) is list and turns and all(type(turn) is dict for turn in turns) else None


def _from_repr(text: str) -> Any:
    """pandas writes a list of turns into CSV as Python spells it."""
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return literal_eval(text) if text.startswith("[{'") else None
    return None


def chat_fields(layout: Layout) -> tuple[str, ...]:
    return (layout.chat,) if layout.chat else CHAT_FIELDS


def turns_of(row: Any, layout: Layout) -> list[dict[str, Any]] | None:
    if type(row) is list:
        return as_turns(row)
    return next(filter(None, (as_turns(reach(row, name)) for name in chat_fields(layout))), None)


def role_of(turn: dict[str, Any]) -> str | None:
    """`system`, `user`, `assistant` or `tool`. None for any other name."""
    name = turn.get("role") or turn.get("from")
    return ROLES.get(name.lower()) if type(name) is str else None


def content_of(turn: dict[str, Any]) -> Any:
    return turn.get("value") if turn.get("content") is None else turn["content"]


def calls_of(turn: Any) -> list[Any]:
    """The tool calls that a turn holds beside its content."""
    calls = (turn.get("tool_calls") or turn.get("function_call")) if type(turn) is dict else None
    calls = embedded_json(calls) if type(calls) is str else calls
    return calls if type(calls) is list else [calls] if calls else []


def prompt_of(row: Any, layout: Layout) -> list[Any]:
    """What the user says before the first answer. A row that is neither a chat nor one exchange has no prompt."""
    fields = row if type(row) is dict else {}
    # A preference pair holds its conversation under `prompt`, or begins both of its answers with it.
    if turns := turns_of(row, layout) or as_turns(fields.get("prompt")) or as_turns(fields.get("chosen")):
        said = []
        for turn in turns:
            if (role := role_of(turn)) == "assistant":
                break
            if role == "user":
                said.append(content_of(turn))
        if said:
            return said
    if any(fields.get(name) for name in QUESTION_FIELDS) and not fields.keys().isdisjoint(ANSWER_FIELDS):
        return [row[name] for name in PROMPT_FIELDS if name in row]
    return []
