import pytest

from registry.model.errors import RegistryError
from registry.text.blocks import read_blocks, write_blocks

ID = "identity corpus=été/v1.2--a b"
BEGIN, END = "<!-- registry:begin a -->\n", "<!-- registry:end a -->\n"


@pytest.mark.parametrize(
    "text",
    ["", "\ufeff", "# T", "\ufeff# T\r\n\r\nx\r\n", "a\rb", "- item\n", "<div>\nx", "a\u2028b\x0c\n", "---\na: 1\n---"],
)
def test_appending_keeps_the_text_and_is_idempotent(text):
    blocks = {ID: "## One\n\n| a |\n| --- |", "empty": ""}
    written = write_blocks(text, blocks, "card.md")
    assert written.startswith(text)
    assert {id: block.body for id, block in read_blocks(written, "card.md").items()} == blocks
    assert write_blocks(written, blocks, "card.md") == written
    assert "\r" not in text or "\n" not in written.replace("\r\n", "")


def test_refreshing_touches_only_the_named_body():
    other = f"{BEGIN}kept  \n{END}".replace(" a ", " b ")
    before, after = f"\ufeffx \r\n{BEGIN}", f"{END}\n{other}tail"
    written = write_blocks(f"{before}old\n{after}", {"a": "new\nlines"}, "card.md")
    assert written == f"{before}\r\nnew\r\nlines\r\n\r\n{after}"
    assert read_blocks(written, "card.md")["a"].line == 2


@pytest.mark.parametrize(
    "text", [f"```\n{BEGIN}```", f"````\n```\n{BEGIN}```\n````", f"- x\n  ~~~\n  {BEGIN}", f"    {BEGIN}", f"`{BEGIN}`"]
)
def test_a_marker_shown_as_code_is_none(text):
    assert read_blocks(text, "card.md") == {}


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"x\n{BEGIN}", 2),
        (END, 1),
        (BEGIN * 2 + END * 2, 2),
        ((BEGIN + END) * 2, 3),
        (BEGIN + END.replace(" a ", " b "), 2),
        (f"{BEGIN.strip()} text\n{END}", 1),
        ("x\n\n```\ncode", 3),
        ("x\n\n<!-- note\n\nmore\n", 3),
        ("<pre>\n", 1),
    ],
)
def test_refusals_name_the_line(text, line):
    with pytest.raises(RegistryError) as caught:
        write_blocks(text, {"a": "body"}, "card.md")
    assert (caught.value.file, caught.value.line) == ("card.md", line)


@pytest.mark.parametrize("blocks", [{"a --> b": "x"}, {"a\nb": "x"}, {"a": END}, {"a": "```"}])
def test_what_would_not_read_back_is_refused(blocks):
    with pytest.raises(RegistryError):
        write_blocks("", blocks, "card.md")
