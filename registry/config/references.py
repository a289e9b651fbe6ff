"""Interpolation: only plain references to an entity's own keys, checked before OmegaConf sees them."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from registry.config.yaml_text import EXPANDS, Keys, WrittenAt
from registry.model import limits
from registry.model.errors import RegistryError

_OPENING = re.compile(r"(?<!\\)(\\*)\$\{(?:(\.*)([\w-]+(?:\.[\w-]+|\[\d+\])*)\})?")
# The leading dots and the key of a reference. Of `${a.${b}}` it gives the part that is known, `a`.
REFERENCE = re.compile(
    r"\$\{\s*(?:oc\.(?:select|deprecated|dict\.\w+):[\s'\"]*)?(\.*)([^\s:,'\"${}]+)(?=[\s'\"]*[},$])"
)
_ESCAPE = "For literal text write `\\${`. A config can refer only to its own keys, as in `${params.seed}`."


def leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Every scalar in nested dicts and lists, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*keys, key))
    else:
        yield keys, value


def set_leaf(values: Any, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        values = values[key]
    values[keys[-1]] = value


def locate(origins: Mapping[Keys, WrittenAt], keys: Keys) -> WrittenAt:
    """Where a key was written or, if it was left out, the nearest key above it."""
    while keys not in origins:
        keys = keys[:-1]
    return origins[keys]


def _references(value: Any) -> list[re.Match[str]]:
    found = _OPENING.finditer(value) if isinstance(value, str) and "${" in value else ()
    return [one for one in found if len(one[1]) % 2 == 0]


def refuse_resolvers(values: Any, origins: Mapping[Keys, WrittenAt]) -> None:
    """Refuses any `${...}` but a plain reference to a key: a resolver could read the environment or run code."""
    room = limits.CONFIG_REFERRING_BYTES
    for keys, value in leaves(values):
        if isinstance(value, str) and "${" in value and (room := room - len(value)) < 0:
            message = f"its values that hold `${{` pass their limit, {limits.CONFIG_REFERRING_BYTES:,} bytes"
            raise _error(message, origins, keys)
        for reference in _references(value):
            if reference[3] is None or keys[0] == "defaults":
                message = "`${` starts something other than a reference to a key, and a config is plain data"
                raise _error(message, origins, keys, _ESCAPE)


def refuse_expansion(values: dict[str, Any], origins: Mapping[Keys, WrittenAt]) -> None:
    """Refuses references that lead nowhere, go in a circle or expand past the limits, without expanding them."""
    sizes: dict[Keys, tuple[int, int]] = {}

    def size(keys: Keys, value: Any, path: tuple[Keys, ...]) -> tuple[int, int]:
        if keys in path or len(path) > 2 * limits.CONFIG_DEPTH:
            raise _error("references go round in a circle, or too deep", origins, path[-1])
        if keys not in sizes:
            parts = [((*keys, key), value[key]) for key in _keys_of(value)]
            parts += [_target(reference, keys, values, origins) for reference in _references(value)]
            inner = [size(*part, (*path, keys)) for part in parts]
            own = len(value) if isinstance(value, str) else 0
            sizes[keys] = 1 + sum(nodes for nodes, _ in inner), own + sum(characters for _, characters in inner)
            if sizes[keys][0] > limits.CONFIG_NODES or sizes[keys][1] > limits.CONFIG_EXPANDED_BYTES:
                raise _error(EXPANDS, origins, keys)
        return sizes[keys]

    for keys, value in leaves(values):
        if value == "???":
            raise _error(f"`{'.'.join(map(str, keys))}` is `???`, and nothing gives it a value", origins, keys)
    size((), values, ())


def _target(reference: re.Match[str], keys: Keys, values: Any, origins: Mapping[Keys, WrittenAt]) -> tuple[Keys, Any]:
    """The keys and the value that a reference, written at `keys`, leads to."""
    steps = [*(keys[: -len(reference[2])] if reference[2] else ()), *re.findall(r"[\w-]+", reference[3])]
    value = values
    found: Keys = ()
    for step in steps:
        key = int(step) if isinstance(value, list) and str(step).isdecimal() else step
        if key not in _keys_of(value):
            raise _error(f"`{reference[0]}` names no key of this config", origins, keys, _ESCAPE)
        value, found = value[key], (*found, key)
    return found, value


def _keys_of(value: Any) -> Collection[str | int]:
    return range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()


def _error(message: str, origins: Mapping[Keys, WrittenAt], keys: Keys, hint: str | None = None) -> RegistryError:
    origin = locate(origins, keys)
    return RegistryError(message, origin.file, origin.line, hint)
