"""Prints the config reference from the schemas: `python docs/reference.py > docs/config-reference.md`."""

from registry.config.schema import CLASSES, strict_schema

WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
OPENING = """# Config reference

Generated from the schemas by `docs/reference.py`. [Configs](configs.md) explains how they fit together. Keys are
optional unless marked. One value may stand for a list of one, and a bare value for the key marked "short"."""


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


def main():
    shapes = {cls.__name__: strict_schema(cls) for cls in CLASSES.values()}
    print(OPENING)
    done = 0
    while done < len(shapes):
        schema = list(shapes.values())[done]
        done += 1
        print(f"\n## {schema['title']}\n\n{schema['description']}\n\n| Key | Value | Meaning |\n|---|---|---|")
        for name, key in schema["properties"].items():
            marks = " (required)" * (name in schema["required"]) + " (short)" * (name == schema.get("$comment"))
            print(f"| `{name}`{marks} | {kind_of(key, shapes)} | {key['description']} |")


if __name__ == "__main__":
    main()
