import pytest

from registry.model import limits
from registry.model.errors import RegistryError
from registry.text.sentences import Heading, parse

CARD = """\
---
license: mit
---
# Title

One is `v1.2`. Two
wraps. <!-- a
b --> Three.

```
code
```
Second
------
<div>
  Four.
</div>

| Five |
|---|
| Six |

## Empty
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sentences_and_headings_know_their_lines(newline):
    document = parse(CARD.replace("\n", newline), "card.md")
    assert [(one.text, one.line) for one in document.sentences] == [
        ("Title", 4),
        ("One is v1.2.", 6),
        ("Two wraps.", 6),
        ("Three.", 8),
        ("Second", 13),
        ("Four.", 16),
        ("Five", 19),
        ("Six", 21),
        ("Empty", 23),
    ]
    assert document.headings == (
        Heading("Title", 1, 4),
        Heading("Second", 2, 13),
        Heading("Empty", 2, 23),
    )


@pytest.mark.parametrize("text", ["é" * (limits.DOCUMENT_BYTES // 2 + 1), "x <!--" * 50_000], ids=["size", "markup"])
def test_limits(text):
    with pytest.raises(RegistryError, match="limit"):
        parse(text, "card.md")


@pytest.mark.parametrize("link", ["[repo{0}](https://example.org/{0}?a=1&b=2)", '<a href="/{0}">repo{0}</a> &amp;'])
def test_a_paragraph_of_many_links_is_read(link):
    (sentence,) = parse(",\n".join(map(link.format, range(2500))), "card.md").sentences
    assert len(sentence.links) == 2500


def test_a_table_that_ends_in_an_unfinished_tag_is_read():
    assert [one.text for one in parse("<table><tr><td>One<td>Two<td", "card.md").sentences] == ["One", "Two"]
