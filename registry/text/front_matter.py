"""The YAML at the top of a card, read as the Hub reads it."""

import re
from collections.abc import Mapping
from typing import Any

import yaml
from attrs import frozen

from registry.model import limits
from registry.model.errors import RegistryError
from registry.text.source import BOM, front_matter_span, lines_of, newline_of, refuse_size

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@frozen
class FrontMatter:
    """Its top-level keys, each with its value and its line."""

    values: dict[str, Any]
    lines: dict[str, int]


def read_front_matter(text: str, file: str) -> FrontMatter | None:
    refuse_size(text, file)
    lines = lines_of(text)
    if (span := front_matter_span(lines)) is None:
        return None
    # Blank lines stand in for what comes before, so that YAML counts lines as the document does.
    source = "\n" * (span[0] + 1) + "".join(lines[span[0] + 1 : span[1]])
    try:
        _refuse_expansion(source, file)
        root = yaml.compose(source, _LOADER)
        _refuse_duplicates(root, file)
        values = yaml.constructor.SafeConstructor().construct_document(root) if root else {}
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = (mark.line if mark else span[0]) + 1
        raise RegistryError(f"the front matter is not valid YAML: {problem}", file, line) from error
    if not isinstance(values, dict):
        raise RegistryError("the front matter must hold `key: value` lines", file, span[0] + 1)
    places = {key.value: key.start_mark.line + 1 for key, _ in root.value} if root else {}
    return FrontMatter(values, {key: places.get(key, span[0] + 1) for key in values})


def add_front_matter(text: str, values: Mapping[str, Any], file: str = "the card") -> str:
    """Adds the keys that are absent. Every byte that is there stays."""
    front = read_front_matter(text, file)
    absent = {key: value for key, value in values.items() if front is None or key not in front.values}
    if not absent:
        return text
    lines, newline = lines_of(text), newline_of(text)
    added = _dumped(absent)
    if (span := front_matter_span(lines)) is None:
        bom = BOM if text.startswith(BOM) else ""
        return bom + "".join(["---\n", *added, "---\n\n"]).replace("\n", newline) + text.removeprefix(BOM)
    first = next((line for line in lines[span[0] + 1 : span[1]] if line.strip()[:1] not in ("", "#")), "")
    if first.lstrip().startswith("{"):
        hint = "Write it as `key: value` lines."
        raise RegistryError("keys cannot be added to front matter that stands in braces", file, span[0] + 2, hint)
    indent = first[: len(first) - len(first.lstrip(" "))]
    lines[span[1] : span[1]] = [indent + line.replace("\n", newline) for line in added]
    # Reading it again refuses the rest of what cannot be added to, such as YAML that ends with `...`.
    read_front_matter(written := "".join(lines), file)
    return written


def change_front_matter(text: str, changes: Mapping[str, Any], file: str) -> str:
    """Gives these keys new values, or removes those whose value is None. Other keys, and all comments, stay."""
    for key, value in changes.items():
        front, lines = read_front_matter(text, file), lines_of(text)
        if front is None or key not in front.values or (span := front_matter_span(lines)) is None:
            text = text if value is None else add_front_matter(text, {key: value}, file)
            continue
        start = front.lines[key] - 1
        end = min(line - 1 for line in (*front.lines.values(), span[1] + 1) if line - 1 > start)
        while lines[end - 1].strip()[:1] in ("", "#"):
            end -= 1
        indent = lines[start][: len(lines[start]) - len(lines[start].lstrip(" "))]
        new = [*_comments("".join(lines[start:end])), *([] if value is None else _dumped({key: value}))]
        lines[start:end] = [indent + line.replace("\n", newline_of(text)) for line in new]
        expected = {name: one for name, one in (front.values | {key: value}).items() if name != key or one is not None}
        text = "".join(lines)
        if (written := read_front_matter(text, file)) is None or written.values != expected:
            hint = f"Write `{key}` on lines of its own, without braces or anchors."
            raise RegistryError(f"`{key}` cannot be changed in this front matter", file, start + 1, hint)
    return text


def _dumped(values: Mapping[str, Any]) -> list[str]:
    return lines_of(yaml.safe_dump(dict(values), sort_keys=False, allow_unicode=True, width=1000))


def _comments(source: str) -> list[str]:
    """A `#` begins a comment wherever it is not inside a scalar."""
    scalars = [token for token in yaml.scan(source) if isinstance(token, yaml.ScalarToken)] if "#" in source else []
    edges = [0, *(mark.index for token in scalars for mark in (token.start_mark, token.end_mark) if mark), len(source)]
    gaps = (source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [f"{comment}\n" for gap in gaps for comment in re.findall(r"#[^\r\n]*", gap)]


def _refuse_expansion(source: str, file: str) -> None:
    """Counts values as if aliases were written out, before anything recurses into them."""
    total = 0
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(source, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, total))
            # An alias inside its own anchor has no end.
            sizes[event.anchor] = limits.FRONT_MATTER_NODES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = total - before
        elif isinstance(event, yaml.ScalarEvent) and event.anchor:
            sizes[event.anchor] = 1 + len(event.value) // 10
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > limits.FRONT_MATTER_NODES or len(unclosed) > limits.CONFIG_DEPTH:
            limit = f"{limits.FRONT_MATTER_NODES:,} values or {limits.CONFIG_DEPTH} levels"
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise RegistryError(f"the front matter expands past the limit, {limit}", file, line)


def _refuse_duplicates(root: yaml.Node | None, file: str) -> None:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if (name := key.value if isinstance(key, yaml.ScalarNode) else key) in seen:
                    raise RegistryError(f"the front matter has the key `{name}` twice", file, key.start_mark.line + 1)
                seen.add(name)
                pending.append(value)
