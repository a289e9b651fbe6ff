"""JSON Schemas, generated from the config classes."""

import json
from typing import Any, Literal, get_args, get_origin

import attrs

from registry.config.shapes import fields, in_place_of_list, unwrap
from registry.model.configs import KINDS, Corpus, Selector, Settings

Schema = dict[str, Any]
CLASSES = {**KINDS, "registry": Settings}

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_REFERENCE = {"type": "string", "pattern": r"\$\{|^\?\?\?$|^[0-9][0-9,_]*$"}


def strict_schema(cls: type) -> Schema:
    """The schema that a composed config must meet once its shorthands are written out."""
    return _schema(cls, {}, as_typed=False)


def editor_schemas() -> dict[str, str]:
    """The schemas that editors read, by path. They allow shorthands, references and a defaults list."""
    published = {}
    for kind, cls in CLASSES.items():
        schema = _schema(cls, {}, as_typed=True)
        if cls is Corpus:
            schema["definitions"] = {"Selector": _record(Selector, as_typed=True) | {"minProperties": 1}}
        schema["properties"]["defaults"] = {"type": "array", "description": "Hydra's defaults list of fragments."}
        schema = {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$comment": "Written by `registry init`.",
            **schema,
        }
        published[f"conf/schema/{kind}.json"] = json.dumps(schema, indent=1) + "\n"
    return published


def _schema(annotation: Any, rules: Any, as_typed: bool) -> Schema:
    kind, optional = unwrap(annotation)
    filled = {"filled": True} if "filled" in rules else {}
    shorthands: list[Schema] = []
    schema: Schema
    if kind is Any:
        return {}
    if kind is Selector and as_typed:  # Many keys take one, and it is long.
        return {"$ref": "#/definitions/Selector"}
    if attrs.has(kind):
        schema = _record(kind, as_typed) | ({"minProperties": 1} if filled else {})
        shorthands = [schema["properties"][kind.SHORT]] if hasattr(kind, "SHORT") else []
    elif get_origin(kind) is tuple:
        schema = {"type": ["array"], "items": _schema(get_args(kind)[0], filled, as_typed)}
        schema |= {"minItems": 1} if filled else {}
        if bare := in_place_of_list(annotation):
            schema |= {"type": ["array", _SCALARS[type(bare[0])]], "not": {"const": False}}
        shorthands = [schema["items"]]
    elif get_origin(kind) is dict:
        schema = {"type": ["object"], "additionalProperties": _schema(get_args(kind)[1], filled, as_typed)}
        schema |= {"minProperties": 1} if filled else {}
        shorthands = [schema["additionalProperties"]] if "splits" in rules else []
        shorthands += [{"type": ["string", "number", "array"]}] if "names" in rules else []
    elif get_origin(kind) is Literal:
        schema = {"type": ["string"], "enum": [*get_args(kind), *([None] if optional else [])]}
    else:
        schema = {"type": [_SCALARS[kind]]}
        schema |= {rule: rules[rule] for rule in ("pattern", "minimum", "maximum") if rule in rules}
        if kind is str:
            schema |= {"minLength": 1, "type": ["string", "number"] if as_typed else ["string"]}
        shorthands = [_REFERENCE] if kind is not str or "pattern" in rules else []
    if (optional or as_typed) and not filled:
        schema["type"] = [*schema["type"], "null"]
    return {"anyOf": [schema, *shorthands]} if as_typed and shorthands else schema


def _record(cls: type, as_typed: bool) -> Schema:
    known = fields(cls).items()
    return {
        "title": cls.__name__,
        "description": cls.__doc__,
        **({"$comment": cls.SHORT} if hasattr(cls, "SHORT") else {}),
        "type": ["object"],
        "properties": {
            key: _schema(field.type, field.metadata, as_typed) | {"description": field.metadata["doc"]}
            for key, field in known
        },
        # A typed file may leave a required key to a fragment.
        "required": [key for key, field in known if field.default is attrs.NOTHING and not as_typed],
        "additionalProperties": False,
    }
