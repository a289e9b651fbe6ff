import html
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from registry.model.lineage.view import GraphView, Node
from registry.publish.diagrams import dot, mermaid

NAMES = [
    'a"] --> b["c',
    '"; x -> y [label="',
    "<b>bold</b> &amp; &#60;",
    "`**code**` _a_ #quot; #35;",
    "back\\",
    r"\N \G \n \l",
    "%%{init: {}}%% end; click",
    "fa:fa-car $$x$$ |{}",
    "語 é 🙂",
    "two\nlines",
]


def chain(names):
    links = [(), *((f"corpus={name}",) for name in names)]
    return GraphView(
        tuple(
            Node(f"corpus={name}", name, "corpus", "stamped", "measured", None, None, None, link, name, None, ())
            for name, link in zip(names, links, strict=False)
        )
    )


def test_mermaid_holds_names_only_as_plain_characters_and_codes():
    text = r"((?:[^\W_]|[ ,./-]|#\d+;)*)"
    lines = [line for line in mermaid(chain(NAMES)).split("\n")[1:] if not line.startswith("  classDef ")]
    boxes = [re.fullmatch(rf'  n\d+\["{text}<br>stamped"\]:::stamped', line)[1] for line in lines[: len(NAMES)]]
    edges = [re.fullmatch(rf'  n\d+ -->\|"{text}"\| n\d+', line)[1] for line in lines[len(NAMES) :]]
    assert [html.unescape(label.replace("#", "&#")) for label in boxes + edges] == NAMES + NAMES[1:]


def test_dot_holds_names_only_inside_quotes():
    bare = re.sub(r'"(?:[^"\\\n]|\\.)*"', "S", dot(chain(NAMES))).split("\n")[2:-1]
    assert bare == ["  S [label=S, shape=box, fillcolor=S];"] * len(NAMES) + ["  S -> S [label=S];"] * (len(NAMES) - 1)


def test_dot_codes_only_ascii_and_both_spell_out_control_characters():
    view = chain(["🙂\x1b\u202e"])
    assert 'label="🙂&#92;&#92;x1b&#92;&#92;u202e' in dot(view)
    assert "#92;x1b#92;u202e" in mermaid(view)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_each_name_as_it_is():
    done = subprocess.run(["dot", "-Tsvg"], input=dot(chain(NAMES)).encode(), capture_output=True, check=True)
    groups = ElementTree.fromstring(done.stdout).findall(".//{*}g[@class='node']")
    drawn = ["\n".join(text.text for text in group.findall("{*}text")) for group in groups]
    assert drawn == [f"{name}\nstamped" for name in NAMES] and not done.stderr
