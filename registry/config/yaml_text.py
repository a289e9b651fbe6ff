"""YAML to plain values, keeping each key's line and each scalar's text, and back."""

import re
from typing import Any, NamedTuple

import yaml

from registry.model import limits
from registry.model.errors import RegistryError

Keys = tuple[str | int, ...]

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}(_[0-9]{3}){0,9}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)\.[0-9]+")
# A short commit id such as 1234e56 has seven characters or more, and neither a point nor a sign.
_EXPONENT = re.compile(r"-?[0-9]+(\.[0-9]*[eE][-+]?|[eE][-+])[0-9]{1,2}|-?[1-9][0-9]{0,2}[eE][0-9]{1,2}")
_MERGE = "tag:yaml.org,2002:merge"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# These look like a space or like nothing, and to YAML they are letters. They come with text copied from a web page.
_FALSE_SPACE = "[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]"
_MISPLACED_SPACE = re.compile(rf"^[ -]*(?:[\w.-]+:)?{_FALSE_SPACE}|^[ -]*[\w.-]+{_FALSE_SPACE}+:")
_FALSE_SPACE_ERROR = "has a no-break or invisible space where YAML needs a plain one"
_RETYPE = "Type the line's spaces again. If it is meant as text, quote it."
# What a line may look like when YAML cannot parse it or the next, with the message and the hint.
_SLIPS = (
    (_MISPLACED_SPACE, _FALSE_SPACE_ERROR, _RETYPE),
    (re.compile(r"^ *\t\s*[^\s#]"), "is not valid YAML: this line is indented with a tab", "Indent with spaces."),
    (re.compile("^```"), "is not valid YAML: this line is a Markdown code fence", "Keep only what the fence holds."),
)


class WrittenAt(NamedTuple):
    """Where a value was written. `text` is a scalar as it was typed."""

    file: str
    line: int
    text: str | None = None


class Parsed(NamedTuple):
    values: dict[str, Any]
    origins: dict[Keys, WrittenAt]


def scalar(text: str) -> Any:
    """A number only where nothing is lost by that: `0123456`, `12e4567`, `1.10` and `no` stay text."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    exact = _DECIMAL.fullmatch(text) and (not text.endswith("0") or text.endswith(".0")) and len(text) < 19
    return float(text) if exact or _EXPONENT.fullmatch(text) else text


def parse(text: str, file: str) -> Parsed:
    if len(text) > limits.CONFIG_BYTES:
        raise RegistryError(f"is larger than the limit for a config, {limits.CONFIG_BYTES:,} bytes", file, 1)
    try:
        _refuse_depth(text, file)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise RegistryError("holds a control character", file, line, "Save it as UTF-8.") from error
    reader = _NodeReader(file)
    values = None if root is None else reader.value(root, (), 1)
    if not isinstance(values, dict | None):
        raise RegistryError("must hold `key: value` lines", file, 1)
    return Parsed(values or {}, reader.origins | {(): WrittenAt(file, 1)})


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> RegistryError:
    """The parser says what it met, which is seldom the cause, and often a line after it."""
    mark = error.problem_mark or error.context_mark
    line = mark.line + 1 if mark else 1
    if "nesting depth" in str(error.problem):  # The scanner looks ahead, and may meet its own limit first.
        return _too_deep(file, line)
    written = [(number, one) for number, one in enumerate(text.splitlines()[:line], 1) if one.strip(" ")]
    for number, one in written[-2:]:
        for pattern, message, hint in _SLIPS:
            if pattern.match(one):
                return RegistryError(message, file, number, hint)
    hint = "Indent with spaces, and quote a value that holds `: `, ` #` or a bracket."
    return RegistryError(f"is not valid YAML: {error.problem}", file, line, hint)


def _refuse_depth(text: str, file: str) -> None:
    """This comes before composing, which recurses in C and would crash on a deep enough file."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.CONFIG_DEPTH:
            raise _too_deep(file, event.start_mark.line + 1 if event.start_mark else 1)


def _too_deep(file: str, line: int) -> RegistryError:
    return RegistryError(f"is nested deeper than the limit, {limits.CONFIG_DEPTH} levels", file, line)


class _NodeReader:
    """Makes plain values of YAML's nodes, notes where each was typed, and stops at the limits on size."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.origins: dict[Keys, WrittenAt] = {}
        self.nodes = self.characters = 0

    def error(self, message: str, node: yaml.Node, hint: str | None = None) -> RegistryError:
        return RegistryError(message, self.file, node.start_mark.line + 1, hint)

    def count_against_limits(self, node: yaml.Node, depth: int) -> None:
        self.nodes += 1
        self.characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if depth > limits.CONFIG_DEPTH:
            raise _too_deep(self.file, node.start_mark.line + 1)
        if self.nodes > limits.CONFIG_NODES or self.characters > limits.CONFIG_EXPANDED_BYTES:
            raise self.error(EXPANDS, node, "Name many files with a folder or a glob.")

    def value(self, node: yaml.Node, keys: Keys, line: int) -> Any:
        self.count_against_limits(node, len(keys))
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise self.error(f"has the YAML tag {node.tag}, and a config is plain data", node)
        self.origins[keys] = WrittenAt(self.file, line, node.value if isinstance(node, yaml.ScalarNode) else None)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(one, (*keys, index), one.start_mark.line + 1) for index, one in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            entries = self.entries(node, len(keys)).items()
            return {name: self.value(one, (*keys, name), key.start_mark.line + 1) for name, (key, one) in entries}
        if getattr(node, "style", None):
            return node.value
        # After a key on the same line, such text is plainly that key's value. Elsewhere it was meant as structure.
        follows_key = keys and isinstance(keys[-1], str) and node.start_mark.line + 1 == line
        if not follows_key and _MISPLACED_SPACE.match(node.value):
            raise self.error(_FALSE_SPACE_ERROR, node, _RETYPE)
        return scalar(node.value)

    def entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's key and value nodes by name, with those that `<<` merges in."""
        self.count_against_limits(node, depth)
        if not isinstance(node, yaml.MappingNode):
            raise self.error("`<<` needs a mapping, or a list of them", node)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        shared: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self.error("has a list or a mapping where a key belongs", key, "Quote text that holds braces.")
            if not key.style and _MISPLACED_SPACE.match(f"{key.value}:"):
                raise self.error(_FALSE_SPACE_ERROR, key, _RETYPE)
            if key.tag == _MERGE:
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    shared = self.entries(other, depth + 1) | shared
            elif key.value in own:
                raise self.error(
                    f"has the key `{key.value}` twice; first on line {own[key.value][0].start_mark.line + 1}", key
                )
            elif node.flow_style and isinstance(value, yaml.ScalarNode) and not value.value and not value.style:
                hint = "Inside braces a comma ends the value: write 5190 for 5,190, and quote text that holds a comma."
                raise self.error(f"`{key.value}` has no value", key, hint)
            else:
                own[key.value] = key, value
        return shared | own


EXPANDS = (
    f"expands past the limit for a config: {limits.CONFIG_NODES:,} values or {limits.CONFIG_EXPANDED_BYTES:,} bytes"
)


def dump(values: dict[str, Any]) -> str:
    """YAML that reads back as the same values, here and in any other YAML reader."""

    class Dumper(yaml.SafeDumper):
        pass

    def text(dumper: Dumper, value: str) -> yaml.Node:
        escaped = re.sub(r"(\\*)\$\{", lambda found: f"{found[1] * 2}\\${{", value)
        ambiguous = scalar(value) != value or re.fullmatch(r"[0-9]+e[0-9]+", value)
        return dumper.represent_scalar("tag:yaml.org,2002:str", escaped, "'" if ambiguous else None)

    Dumper.add_representer(str, text)
    blocks = [
        yaml.dump({key: value}, None, Dumper, sort_keys=False, allow_unicode=True, width=110, default_flow_style=flow)
        for key, value in values.items()
        for flow in [None if isinstance(value, dict | list) else False]
    ]
    return "".join(blocks)
