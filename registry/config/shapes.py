"""Writes out the shorthands that a config may use, such as one value for a list, by the config classes' types."""

import posixpath
import re
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

from registry.config.references import locate
from registry.config.yaml_text import Keys, WrittenAt, scalar
from registry.model.canonical import key_of, withheld
from registry.model.configs import NO_SPLIT
from registry.model.errors import RegistryError


@cache
def fields(cls: type) -> dict[str, Any]:
    """A config class's fields, by their keys."""
    return {key_of(field.name): field for field in attrs.fields(cls)}


def unwrap(annotation: Any) -> tuple[Any, bool]:
    """The first type of a union, and whether it allows None."""
    if get_origin(annotation) in (Union, UnionType):
        return get_args(annotation)[0], NoneType in get_args(annotation)
    return annotation, False


def in_place_of_list(annotation: Any) -> tuple[Any, ...]:
    """The bare values that do not stand for a list of one, as `true` under `hits` and `text` under `by`."""
    listed, *others = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [None]
    bare = [(True, False) if one is bool else get_args(one) for one in others if get_origin(listed) is tuple]
    return tuple(value for values in bare for value in values)


class Expansion:
    """Writes shorthands out and gives scalars the type that their key asks for.

    A value of the wrong shape is passed on as it is, for the schema to refuse. Writing a shorthand out moves a value
    from its `old` keys to `new` ones, and `places` says where each new key was typed. `misread` holds, by its old keys,
    each text that would lose its spelling as a number, such as `description: 1e10`. `digests` holds, by its old keys,
    what is shown in place of each withheld value.
    """

    def __init__(self, origins: dict[Keys, WrittenAt]) -> None:
        self.origins = origins
        self.places: dict[Keys, WrittenAt] = {}
        self.misread: dict[Keys, str] = {}
        self.digests: dict[Keys, str] = {}

    def expand(self, value: Any, annotation: Any, old: Keys = (), new: Keys = (), rules: Any = ()) -> Any:
        self.places[new] = locate(self.origins, old)
        kind, _ = unwrap(annotation)
        if attrs.has(kind):
            return self._record(value, kind, old, new)
        if value is None or (isinstance(value, bool | str) and value in in_place_of_list(annotation)):
            return value
        if get_origin(kind) is tuple:
            items = _items(value, old)
            inner = get_args(kind)[0]
            return [self.expand(one, inner, at, (*new, index), rules) for index, (at, one) in enumerate(items)]
        if get_origin(kind) is dict:
            return self._mapping(value, get_args(kind)[1], old, new, rules)
        return self._scalar(value, kind, old, rules)

    def _record(self, value: Any, cls: type, old: Keys, new: Keys) -> Any:
        known = fields(cls)
        if value is None:
            return {}
        if not isinstance(value, dict):
            short = getattr(cls, "SHORT", None)
            return (
                {short: self.expand(value, known[short].type, old, (*new, short), known[short].metadata)}
                if short
                else value
            )
        expanded = {}
        for name, item in value.items():
            field = known.get(name)
            if field is None:
                expanded[name] = self.expand(item, Any, (*old, name), (*new, name))
            elif item is not None or "filled" in field.metadata:
                expanded[name] = self.expand(item, field.type, (*old, name), (*new, name), field.metadata)
                if "withheld" in field.metadata:
                    self.digests[*old, name] = withheld(expanded[name])
            elif unwrap(field.type)[1]:
                expanded[name] = None
        return expanded

    def _mapping(self, value: Any, inner: Any, old: Keys, new: Keys, rules: Any) -> Any:
        if "splits" in rules and (not isinstance(value, dict) or "path" in value):
            entries = [(NO_SPLIT, old, value)]
        elif "names" in rules:
            entries = [entry for at, one in _items(value, old) for entry in self._named(one, at)]
        elif isinstance(value, dict):
            entries = [(name, (*old, name), one) for name, one in value.items()]
        else:
            return value
        expanded = {}
        for name, at, one in entries:
            if name in expanded:
                raise RegistryError(f"`{new[-1]}` names {name} twice", *locate(self.origins, at)[:2])
            expanded[name] = self.expand(one, inner, at, (*new, name))
        return expanded

    def _named(self, value: Any, at: Keys) -> list[tuple[str, Keys, Any]]:
        if isinstance(value, dict):
            return [(name, (*at, name), one) for name, one in value.items()]
        return [(str(self._scalar(value, str, at, ())), at, None)]

    def _scalar(self, value: Any, kind: Any, old: Keys, rules: Any) -> Any:
        if kind is str and isinstance(value, int | float):
            typed = locate(self.origins, old).text
            if typed and "${" not in typed and typed != str(value):
                self.misread[old] = typed
            value = self.misread.get(old, str(value))
        elif kind in (int, float, bool) and isinstance(value, str) and scalar(value) is not None:
            value = scalar(value)  # Quotes change nothing where the key leaves no doubt.
        if not isinstance(value, str):
            return int(value) if kind is int and isinstance(value, float) and value.is_integer() else value
        if kind is int and re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", value):
            return int(value.replace(",", ""))
        if kind is float and re.fullmatch(r"[0-9]*\.[0-9]+", value):
            return float(value)
        if kind is bool:
            return {"yes": True, "no": False}.get(value.lower(), value)
        if "path" in rules and "://" not in value and value:
            return posixpath.normpath(value)
        return value.lower() if "pattern" in rules or get_origin(kind) is Literal else value


def _items(value: Any, at: Keys) -> list[tuple[Keys, Any]]:
    return [((*at, index), one) for index, one in enumerate(value)] if isinstance(value, list) else [(at, value)]
