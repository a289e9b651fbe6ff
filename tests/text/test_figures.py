import re
from hashlib import sha256

import card_prose
import pytest
from attrs import evolve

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
        "The dataset was originally 4,020 rows.",
        "Initial release with 4,020 examples.",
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
        ("This dataset contains 77 rows.", "false"),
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


V1 = Figures("v1", (OLD,), 4020, 9000000, 800000)
V2 = Figures(
    "v2",
    (NEW,),
    5697,
    14054390,
    1203400,
    (4020, 1677),
    title="Small Facts",
    license="CC-BY-4.0",
    sources=("Books", "Almanac"),
)
DIVIDED = evolve(V2, splits={"train": {"rows": 5200}, "test": {"rows": 497}}, numbers=(*V2.numbers, 5200, 497))


def doubted(text, subject, sharing=()):
    return [doubt.message for doubt in doubts(parse(f"# Small Facts\n\n{text}", "card.md"), subject, [V1], sharing)]


@pytest.mark.parametrize("text", card_prose.FALSE)
def test_a_false_size_or_licence_is_doubted_however_it_is_put(text):
    assert doubted(text, V2) and doubted(text, DIVIDED)


@pytest.mark.parametrize("text", card_prose.FALSE_OF_SPLITS)
def test_each_split_is_held_to_its_own_count(text):
    assert doubted(text, DIVIDED)


@pytest.mark.parametrize("text", card_prose.TRUE)
def test_true_prose_is_not_doubted(text):
    assert doubted(text, V2) + doubted(text, DIVIDED) == []


def test_tokens_that_were_not_counted_are_doubted_only_if_the_bytes_cannot_hold_them():
    uncounted = evolve(V2, tokens=None)
    assert doubted("This dataset has 10B tokens.", uncounted) == ["10B seems false: v2 has only 14,054,390 bytes"]
    assert doubted("This dataset has 3M tokens.", uncounted) == []
    assert doubted("This dataset has 20M tokens. This dataset is 60 MB.", evolve(uncounted, compressed=True)) == []


def test_a_card_of_several_corpora_may_give_the_size_and_licence_of_each_or_their_sum():
    other = Figures("other", (STRANGE,), 303, None, None, license="MIT")
    text = "This dataset has 6,000 rows. There are 303 rows. This dataset is under MIT."
    assert (doubted(text, V2, [other]), len(doubted(text, V2))) == ([], 3)


@pytest.mark.parametrize(
    ("text", "false"),
    [
        ("This model was trained on 10B tokens.", True),
        ("It was pre-trained on 2T tokens.", True),
        ("The model was fine-tuned on 57k examples.", True),
        ("| Fact | Value |\n|---|---|\n| Training tokens | 11T |", True),
        ("- **Training examples:** 57k", True),
        ("Training data: 57k examples", True),
        ("| Fact | Value |\n|---|---|\n| Training tokens | 3.6M |", False),
        ("| | Ours | Llama |\n|---|---|---|\n| Training tokens | 3.6M | 15T |", False),
        ("- Training steps: 4,000", False),
        ("This model was trained on 3.6M tokens.", False),
        ("We trained it on 5,697 examples.", False),
        ("The base model was trained on 15T tokens.", False),
        ("This dataset has 5,697 rows.", False),
    ],
)
def test_a_run_is_held_to_what_it_was_trained_on(text, false):
    run = Figures("run", (STRANGE,), None, 100, None, trained_on=(V2.totals,), scheduled_tokens=3610200)
    assert bool(doubted(text, run)) == false


@pytest.mark.parametrize(
    ("name", "title", "rows", "license"),
    [
        ("mbpp", "Mostly Basic Python Problems", 974, "CC-BY-4.0"),
        ("openai_humaneval", "HumanEval", 164, "MIT"),
        ("code_search_net", "CodeSearchNet", 2070536, "other"),
        ("the_pile", "The Pile", 211043181, "other"),
    ],
)
def test_a_real_card_draws_no_doubt(shared, name, title, rows, license):
    document = parse((shared / f"data/cards/{name}.md").read_text("utf-8"), "card.md")
    subject = Figures(name, (NEW,), rows, rows * 500, None, title=title, license=license)
    assert doubts(document, subject, [V1]) == []


@pytest.mark.parametrize("prose", ["## Notes\n\nTotal rows: 2000", "Some poems about rivers.\nLicense: Apache-2.0"])
def test_a_labelled_fact_is_judged_under_notes_and_after_a_sentence(prose):
    subject = Figures("v2", ("",), 1001, 100_000, None, license="CC-BY-4.0")
    assert len(doubts(parse(f"# Poems\n\n{prose}\n", "README.md"), subject, [])) == 1


@pytest.mark.parametrize(
    "heading", ["Changes since v1", "Differences from v1", "What's new since v1", "Compared to v1"]
)
@pytest.mark.parametrize("claim", ["v2 has 9,000 rows.", "This dataset is under the MIT license.", "It has no PII."])
def test_a_heading_that_compares_with_the_parent_is_about_the_subject(heading, claim):
    subject = evolve(SUBJECT, license="CC-BY-4.0", found={"personal": "some"})
    found = [
        doubts(parse(f"# Card\n\n## {one}\n\n{claim}", "card.md"), subject, OTHERS) for one in (heading, "About v1")
    ]
    assert list(map(len, found)) == [1, 0]


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("This dataset has 4,020 rows, collected from our support desk.", True),
        ("This dataset contains 4,020 examples drawn from public forums.", True),
        ("This dataset has 4,020 rows from forums and 1,170 from books.", False),
        ("This dataset has 4,020 rows from v1.", False),
        ("As with v1, the dataset contains no personal data.", True),
        ("v1 contains no personal data.", False),
    ],
)
def test_what_was_true_of_the_parent_is_doubted_whatever_stands_beside_it(text, doubted):
    subject = evolve(SUBJECT, numbers=(4020, 1170), found={"personal": "some"})
    assert bool(doubts(parse(text, "card.md"), subject, OTHERS)) == doubted
