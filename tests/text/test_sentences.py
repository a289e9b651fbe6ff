import pytest

from registry.model import limits
from registry.model.errors import RegistryError
from registry.text.sentences import Section, parse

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
def test_sentences_and_sections_know_their_lines(newline):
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
    assert document.sections == (
        Section("Title", 1, 4),
        Section("Second", 2, 13),
        Section("Empty", 2, 23),
    )


@pytest.mark.parametrize("text", ["é" * (limits.DOCUMENT_BYTES // 2 + 1), "x <!--" * 50_000], ids=["size", "markup"])
def test_limits(text):
    with pytest.raises(RegistryError, match="limit"):
        parse(text, "card.md")
