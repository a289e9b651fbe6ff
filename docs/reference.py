"""Prints the config reference from the schemas: `python docs/reference.py > docs/config-reference.md`."""

import attrs

from registry.config.schema import CLASSES, strict_schema
from registry.model.configs import Described, Releasable

WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
OPENING = """# Config reference

Generated from the schemas by `docs/reference.py`. [Configs](configs.md) explains how they fit together. Keys are
optional unless marked. One value may stand for a list of one, and a bare value for the key marked "short"."""

# Keys that several kinds of config inherit are listed once: each base class, and the keys that the table above has.
SHARED_KEYS = {
    "Every corpus, run and source": (Described, ()),
    "Every corpus and run": (Releasable, attrs.fields_dict(Described)),
}


def kind_of(schema, shapes):
    kind = schema.get("type", [None])[0]
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"] if value)
    if "properties" in schema:
        shapes.setdefault(schema["title"], schema)
        return f"[{schema['title']}](#{schema['title'].lower()})"
    if kind == "array":
        return f"list of {kind_of(schema['items'], shapes)}"
    if kind == "object":
        return f"name to {kind_of(schema['additionalProperties'], shapes)}"
    return WORDS.get(kind, "anything")


def print_table(heading, keys, schema, shapes):
    print(f"\n{heading}\n\n| Key | Value | Meaning |\n|---|---|---|")
    for name, key in keys.items():
        marks = " (required)" * (name in schema["required"]) + " (short)" * (name == schema.get("$comment"))
        print(f"| `{name}`{marks} | {kind_of(key, shapes)} | {key['description']} |")


def main():
    shapes = {cls.__name__: strict_schema(cls) for cls in CLASSES.values()}
    print(OPENING)
    for title, (base, leaving_out) in SHARED_KEYS.items():
        names = attrs.fields_dict(base).keys() - leaving_out
        keys = {name: key for name, key in shapes["Corpus"]["properties"].items() if name in names}
        print_table(f"## {title}", keys, shapes["Corpus"], shapes)
    done = 0
    while done < len(shapes):
        schema = list(shapes.values())[done]
        done += 1
        cls = next((one for one in CLASSES.values() if one.__name__ == schema["title"]), object)
        shared = {name for base, _ in SHARED_KEYS.values() if issubclass(cls, base) for name in attrs.fields_dict(base)}
        keys = {name: key for name, key in schema["properties"].items() if name not in shared}
        print_table(f"## {schema['title']}\n\n{schema['description']}", keys, schema, shapes)


if __name__ == "__main__":
    main()
