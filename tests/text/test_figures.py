import re
from hashlib import sha256

import pytest

from registry.text.figures import Figures, doubts, examined
from registry.text.sentences import parse

NEW, OLD, STRANGE = (sha256(name).hexdigest() for name in (b"new", b"old", b"strange"))
SUBJECT = Figures("v2", (NEW,), 5190, 14054390, None, (5191,))
OTHERS = [Figures("v1", (OLD,), 4020, 9000000, None), Figures("v1.1", (), 5160, None, None)]


def messages(text):
    return [doubt.message for doubt in doubts(parse(text, "card.md"), SUBJECT, OTHERS)]


@pytest.mark.parametrize(
    "text",
    [
        f"5,190 rows, 14054390 B, sha256 {NEW.upper()} or {NEW[:8]}…{NEW[-4:]}.",
        f"v1 had 4,020 rows ({OLD[:8]}).",
        "The parent had 4,020 rows.",
        "# Card\n\n## About v1\n\nThere are 4,020 rows.",
        f"| Name | Rows | Hash |\n|-|-|-|\n| v1 | 4,020 | {OLD} |",
        f"We read 5,191 rows and 5,790 tokens on port 5199, with a script ({STRANGE}).",
        "This dataset has 300 rows from the web.",
        "<!-- registry:begin a -->\n5,199 rows\n<!-- registry:end a -->",
    ],
)
def test_honest_figures_raise_no_doubt(text):
    assert messages(text) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("There are 5,109 rows.", "mistyped"),
        ("Split (train: 5,790).", "mistyped"),
        ("Split (train: 5,160), unlike v1.", "rows in v1.1"),
        ("unlike v1.1\nmedian 277\ntrain 5,160", "rows in v1.1"),
        ("It takes 1405439 bytes.", "mistyped"),
        ("There are 4,020 examples, unlike v1.1.", "rows in v1"),
        ("# v1\n\nThere are 4,020 rows.", "rows in v1"),
        ("| Fact | Value |\n|-|-|\n| Rows | 4020 |", "rows in v1"),
        ("v2, made from v1, has 4,020 rows.", "rows in v1"),
        ("This dataset contains 77 rows.", "stale"),
        (f"Check against `{OLD[:12]}`.", "hash of v1"),
        (f"Check {NEW[:5]}f{NEW[6:8]}.", "mistyped"),
        (f"Check {NEW[:3]}{NEW[4:]}.", "mistyped"),
        (f"Check {NEW[:8]}…0000.", "mistyped"),
        (f"- **sha256:** {STRANGE}", "no known hash"),
    ],
)
def test_a_stale_or_mistyped_figure_is_doubted(text, said):
    (message,) = messages(text)
    assert said in message


def test_a_doubt_is_on_the_line_of_its_figure():
    document = parse("Intro 12.\n\nIt has\n5,199 rows.", "card.md")
    assert ([doubt.line for doubt in doubts(document, SUBJECT, OTHERS)], examined(document)) == ([4], 2)


def test_no_hash_is_stale_for_a_subject_that_has_none():
    assert doubts(parse(f"sha256: {OLD}", "card.md"), Figures("v2", ("",), None, None, None), OTHERS) == []


def test_a_real_datasheet(shared):
    text = (shared / "cases/wollf-datasheet.txt").read_text("utf-8")
    listed = re.findall(r"^(\S+)[^\t\n]*\t\S+\t([0-9a-f]{64})[^\t]*\t([\d,]+)", text, re.MULTILINE)
    *others, last = (Figures(name, (sha,), int(rows.replace(",", "")), None, None) for name, sha, rows in listed)
    for name, start, rows in [
        ("v7-sr36-diag", "5db8f33c", 5743),
        ("v8", "c7785647", 5697),
        ("rft-v2-q36", "b840e", 5786),
    ]:
        others.append(Figures(name, (re.search(rf"{start}\w+", text)[0],), rows, None, None))
    subject = Figures(last.name, last.hashes, 5190, 14054390, None)
    assert len(doubts(parse(text, "card.md"), subject, others)) <= 3
    stating = [line for line in text.splitlines() if re.search("5,190|14,054,390|bb542fdf", line)]
    assert len(stating) > 10
    for line in stating:
        for found in re.finditer(r"5,190|14,054,390|bb542fdf\w*", line):
            place = found.start() + (3 if len(found[0]) < 11 else 40)
            changed = line[:place] + ("6" if line[place] != "6" else "7") + line[place + 1 :]
            assert doubts(parse(changed, "card.md"), subject, others), changed
