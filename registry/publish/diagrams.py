"""The lineage graph as Mermaid and as DOT. Names stay text in both."""

import re

from registry.model.lineage.view import GraphView, Node
from registry.model.words import count
from registry.text.escape import terminal

COLOURS = {"declared": "#e5e7eb", "stamped": "#bfdbfe", "released": "#bbf7d0", "withdrawn": "#fecaca"}


def mermaid(view: GraphView) -> str:
    def text(words: str) -> str:
        return re.sub(r"[^\w ,./-]|_", lambda found: f"#{ord(found[0])};", terminal(words))

    ids = {node.id: f"n{index}" for index, node in enumerate(view.nodes)}
    lines = ["flowchart TD"]
    for node in view.nodes:
        left, right = ("[", "]") if node.kind == "corpus" else ("([", "])")
        lines.append(f'  {ids[node.id]}{left}"{text(node.name)}<br>{text(_caption(node))}"{right}:::{node.status}')
    for parent, child, label in view.edges():
        arrow = f'-->|"{text(label)}"|' if label else "-->"
        lines.append(f"  {ids[parent.id]} {arrow} {ids[child.id]}")
    return "\n".join([*lines, *(f"  classDef {status} fill:{colour},color:#111" for status, colour in COLOURS.items())])


def dot(view: GraphView) -> str:
    def text(*lines: str) -> str:
        # Graphviz turns the code of a character past U+FFFF into bytes that are not UTF-8, so only ASCII is coded.
        literal = (terminal(line).replace("\\", "\\\\") for line in lines)
        escaped = [re.sub(r"(?=[\x00-\x7f])[^\w ,./=-]", lambda found: f"&#{ord(found[0])};", line) for line in literal]
        return '"' + "\\n".join(escaped) + '"'

    lines = ["digraph lineage {", '  node [style=filled, fontname="sans-serif"];']
    for node in view.nodes:
        look = f'shape={"box" if node.kind == "corpus" else "ellipse"}, fillcolor="{COLOURS[node.status]}"'
        lines.append(f"  {text(node.id)} [label={text(node.name, _caption(node))}, {look}];")
    lines += [f"  {text(old.id)} -> {text(new.id)} [label={text(label or '')}];" for old, new, label in view.edges()]
    return "\n".join([*lines, "}"])


def _caption(node: Node) -> str:
    return ", ".join([node.status, *([] if node.rows is None else [count(node.rows, "row")])])
