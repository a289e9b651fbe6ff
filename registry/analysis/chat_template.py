"""Conversations rendered by a tokenizer's chat template, as `transformers` renders them for training.

A template is someone else's code, so it runs in Jinja's sandbox.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from attrs import frozen

from registry.model.configs import Layout
from registry.model.embedded import embedded_json
from registry.model.rows import reach
from registry.rows.chat import content_of, role_of, turns_of
from registry.rows.text import strings_in

if TYPE_CHECKING:
    from jinja2 import Template

# What templates are told is now, so that a length does not change from day to day.
NOW = datetime(2025, 1, 15, 12)
# The first is the name that most templates read.
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")


class Conversation(NamedTuple):
    """In OpenAI's form."""

    messages: list[dict[str, Any]]
    tools: list[Any] | None

    def before_answer(self) -> "Conversation | None":
        """None if there is no answer."""
        answers = (at for at, message in enumerate(self.messages) if role_of(message) == "assistant")
        return next((Conversation(self.messages[:at], self.tools) for at in answers), None)


def conversation_of(row: Any, layout: Layout) -> Conversation | None:
    if not (turns := turns_of(row, layout)):
        return None
    messages = list(map(_message, turns))
    # ShareGPT's form may hold the system prompt beside the turns.
    system = reach(row, "system")
    if turns[0].get("from") and role_of(turns[0]) != "system" and system and type(system) is str:
        messages.insert(0, {"role": "system", "content": system})
    tools = reach(row, "tools")
    tools = embedded_json(tools) if type(tools) is str else tools
    return Conversation(messages, tools if type(tools) is list else None)


def _message(turn: dict[str, Any]) -> dict[str, Any]:
    """A null is left out, since Parquet gives every turn the keys of all."""
    if not turn.get("role"):
        turn = turn | {"role": role_of(turn) or turn.get("from")}
    message = {key: value for key, value in (turn | {"content": content_of(turn)}).items() if value is not None}
    for key in _REASONING_KEYS:
        if key in message:
            return {"thinking": message[key], **message, "reasoning_content": message[key]}
    return message


def _with_plain_content(message: dict[str, Any]) -> dict[str, Any]:
    """Content that is absent or in parts, as one text."""
    content = message.get("content")
    if type(content) is list:
        content = [part.get("text") if type(part) is dict else part for part in content]
    return message if type(content) is str else message | {"content": "\n".join(strings_in(content, []))}


@frozen
class ChatTemplates:
    """A tokenizer's templates by name, and the special tokens that they may write, such as `bos_token`."""

    sources: Mapping[str, str]
    special_tokens: Mapping[str, str]

    def render(self, conversation: Conversation, *, add_generation_prompt: bool = False) -> str | None:
        """None if the template refuses it. Many templates take only text as content, so that is tried next."""
        messages, tools = conversation
        source = self.sources.get("tool_use" if tools is not None and "tool_use" in self.sources else "default")
        if source is None:
            return None
        template = compiled(source)
        given = {"tools": tools, "documents": None, "add_generation_prompt": add_generation_prompt}
        for form in (messages, map(_with_plain_content, messages)):
            # A template can raise anything that Python's operators do, and the message may quote the row.
            with suppress(Exception):
                return template.render({**self.special_tokens, **given, "messages": list(form)})
        return None


@lru_cache(maxsize=8)
def compiled(source: str) -> "Template":
    from jinja2 import TemplateError, ext, nodes, parser, sandbox

    class GenerationBlocks(ext.Extension):
        """`{% generation %}` marks an answer for a trainer's mask, and writes what it holds."""

        tags = {"generation"}

        def parse(self, parser: parser.Parser) -> nodes.Node:
            line = next(parser.stream).lineno
            return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)

    def refuse(message: str) -> NoReturn:
        raise TemplateError(message)

    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[GenerationBlocks, ext.loopcontrols]
    )
    environment.filters["tojson"] = _to_json
    return environment.from_string(source, {"raise_exception": refuse, "strftime_now": NOW.strftime})


def _to_json(
    value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    """Jinja's own filter sorts keys and escapes HTML."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)
