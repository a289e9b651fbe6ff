import gzip
import html
import json
import re
import textwrap
from itertools import product
from random import Random

import pytest
from naive_scan import naive_scores

from registry.analysis.overlap.escapes import unescaped
from registry.analysis.overlap.methods import Containment, Ids, NearDuplicateGuard
from registry.analysis.overlap.passages import passage
from registry.analysis.overlap.tokens import CHUNK_CHARS


def prefixed(prefix, start=1):
    return lambda text: "\n".join(prefix.format(at) + line for at, line in enumerate(text.split("\n"), start))


def as_diff(text):
    return "\n".join("+- "[at % 3] + line for at, line in enumerate(text.split("\n")))


def inside_words(character):
    return lambda text: re.sub(r"(\w{3})(?=\w)", rf"\1{character}", text)


def tool_call(text):
    return f"<tool_call>{json.dumps({'name': 'run', 'arguments': {'code': text}})}</tool_call>"


SPELLINGS = {
    "JSON in a tool call": tool_call,
    "JSON twice": lambda text: tool_call(json.dumps(text)),
    "JSON, safe for HTML": lambda text: re.sub("[<>&']", lambda one: f"\\u{ord(one[0]):04x}", json.dumps(text)),
    "JSON with CRLF and tabs": lambda text: json.dumps(text.replace("\n", "\r\n").replace("    ", "\t")),
    "repr": repr,
    "repr of a dict of JSON": lambda text: repr({"arguments": json.dumps(text)}),
    "repr of bytes": lambda text: repr(text.encode()),
    "ascii": ascii,
    "Markdown escapes": lambda text: re.sub(r"([_*\[\]#>])", r"\\\1", text),
    "HTML": html.escape,
    "HTML twice": lambda text: html.escape(html.escape(text)),
    "HTML, decimal": lambda text: re.sub(r"[^\w ]", lambda one: f"&#{ord(one[0])};", text),
    "HTML, hexadecimal": lambda text: re.sub(r"[^ ]", lambda one: f"&#x{ord(one[0]):X};", text),
    "HTML with hard spaces": lambda text: html.escape(text).replace(" ", "&nbsp;"),
    "HTML of JSON": lambda text: html.escape(json.dumps(text)),
    "cat -n": prefixed("{:6}\t"),
    "colon": prefixed("{}: ", 95),
    "grep -n": prefixed("{}:"),
    "grep -rn": prefixed("src/my-app/v2.py-{}-", 7),
    "bar": prefixed("{:3} | "),
    "arrow": prefixed("{:6}→"),
    "bare numbers": prefixed("{} ", 12),
    "list": prefixed("{}. "),
    "L": prefixed("L{}: "),
    "Line": prefixed("Line {}: "),
    "brackets": prefixed("[{:03}] "),
    "added": prefixed("+"),
    "removed": prefixed("- "),
    "diff": as_diff,
    "quote": prefixed("> "),
    "quote of a quote": prefixed(">> "),
    "comment": prefixed("    # "),
    "C comment": prefixed("// "),
    "block comment": prefixed(" * "),
    "SQL comment": prefixed("-- "),
    "REPL": lambda text: ">>> " + text.replace("\n", "\n... "),
    "IPython": lambda text: "In [37]: " + text.replace("\n", "\n   ...: "),
    "numbered diff in JSON": lambda text: tool_call(prefixed("{:6}\t")(as_diff(text))),
    "quoted listing in HTML": lambda text: html.escape(prefixed("> {}: ")(text)),
    "curly quotes": lambda text: re.sub(r'"(?=\w)', "“", text).replace('"', "”").replace("'", "’"),
    "guillemets and accents": lambda text: text.replace('"', "»").replace("'", "´"),
    "swapped quotes": lambda text: text.translate(str.maketrans("'\"", "\"'")),
    "backticks": lambda text: text.replace("'", "`"),
    "en dashes": lambda text: text.replace("-", "–"),
    "minus signs": lambda text: text.replace("-", "−"),
    "soft hyphens": inside_words("\xad"),
    "joiners": inside_words("\u2060"),
    "zero-width spaces": "\u200b".join,
    "escaped soft hyphens": lambda text: json.dumps(inside_words("\xad")(text)),
}
ITEMS = [
    '''def tally(lines, floor=-1):
    """Counts the lines that aren't "blank" & are < 80 wide.

    >>> tally(['a', 'b'])
    2
    >>> tally([])
    0
    1. It skips comments.
    2. It keeps café → 😀.
    - Nothing is sorted.
    """
    # Windows ends a line in two characters.
    text = '\\n'.join(lines).replace("\\r\\n", '\\\\')
    names = {
        1: 'one',
        7: '&lt;seven&gt;',
    }
    return len(text) \\
        - floor
''',
    "Mara's shop sells\n12 rolls an hour\n- but not on\nSundays. If it's \"open\"\nsix hours a day,\nhow many is that?",
]


def best_scores(blocks):
    """For blocks whose last part is the pairs: (text, row) to the best score."""
    scores = {}
    for *_, (rows, texts, figures, crossed) in blocks:
        scored = list(zip(texts.tolist(), figures.tolist(), strict=True))
        pairs = list(product(rows.tolist(), scored) if crossed else zip(rows.tolist(), scored, strict=True))
        assert len({(row, text) for row, (text, _) in pairs}) == len(pairs)
        for row, (text, score) in pairs:
            scores[text, row] = max(score, scores.get((text, row), 0))
    return scores


def scores(rows, texts, method="grams"):
    return best_scores(block for block in Containment([texts]).blocks(rows) if block[0] == method)


def own_scores(rows, texts):
    found = scores(rows, texts)
    return [found.get((number, number), 0) for number in range(len(texts))]


@pytest.mark.parametrize("name", SPELLINGS)
def test_an_item_is_found_in_another_spelling_on_either_side(name):
    odd = list(map(SPELLINGS[name], ITEMS))
    assert own_scores([f"Look at this:\n{text}\nThat is all." for text in odd], ITEMS) == [1, 1]
    # What a spelling wraps around the item is part of the text, and the row lacks it.
    assert min(own_scores(ITEMS, odd)) >= (0.9, 0.2)["JSON" in name or name in ("repr", "repr of bytes", "ascii")]


@pytest.mark.parametrize("name", SPELLINGS)
def test_humaneval_is_caught_in_another_spelling_on_either_side(shared, name):
    with gzip.open(shared / "data/HumanEval.jsonl.gz") as lines:
        items = [item["prompt"] + item["canonical_solution"] for item in map(json.loads, lines)]
    odd = list(map(SPELLINGS[name], items))
    assert min(own_scores(odd, items)) >= 0.5
    assert sum(score >= 0.5 for score in own_scores(items, odd)) >= 160


@pytest.mark.parametrize("width", [9, 17, 30, 1000])
def test_an_item_on_other_lines_is_exact_though_they_begin_with_other_marks_and_numbers(width):
    rows = [textwrap.fill(item, width, break_long_words=False, break_on_hyphens=False) for item in ITEMS]
    assert own_scores(rows, ITEMS) == own_scores(ITEMS, rows) == own_scores(list(map(tool_call, rows)), ITEMS) == [1, 1]


@pytest.mark.parametrize(
    "line",
    [
        lambda random: str(random.randrange(1000)),
        lambda random: "\t".join(str(random.randrange(100)) for _ in range(3)),
        lambda random: "".join(random.choices("#.", k=12)),
    ],
)
def test_data_at_the_start_of_lines_is_no_margin(line):
    random, task = Random(1), "Read the following input with care, and then give the answer in a single word:"
    item, row = ("\n".join([task, *(line(random) for _ in range(20))]) for _ in range(2))
    assert own_scores([row], [item])[0] < 0.5


def test_other_quotes_count_for_a_near_copy_and_not_for_an_idiom():
    item = 'return [c for c in text.lower() if c.isalpha() and c not in ["a", "e", "i", "o", "u"]]'
    assert own_scores([item.replace('"', "'")], [item]) == [1]
    assert own_scores(['vowels = ["a", "e", "i", "o", "u"]'], [item])[0] >= 0.2
    assert own_scores(["vowels = ['a', 'e', 'i', 'o', 'u']"], [item]) == [0]


def test_a_short_text_is_found_whole_in_another_spelling_on_either_side():
    plain = 'Who wrote "Emma" & "Persuasion"?'
    assert Containment([[html.escape(plain)]]).shorts == Containment([[plain]]).shorts == [(1, 0)]
    assert (
        scores([html.escape(plain)], [plain], "whole") == scores([plain], [html.escape(plain)], "whole") == {(0, 0): 1}
    )


def test_the_guards_read_rows_in_other_spellings():
    edited = prefixed("{:6}\t")(ITEMS[1].replace("rolls", "buns"))
    assert best_scores(NearDuplicateGuard([ITEMS]).blocks([["Other words"], [json.dumps(edited)]])).keys() == {(1, 1)}
    assert best_scores(Ids([["wh-004"]]).blocks([r"see:\nwh-004", "wh&#45;004", "nwh-004"])).keys() == {(0, 0), (0, 1)}


@pytest.mark.parametrize("name", ["cat -n", "numbered diff in JSON"])
def test_an_item_is_found_where_a_long_row_is_cut(name):
    odd = SPELLINGS[name](ITEMS[0])
    rows = [
        "word " * ((CHUNK_CHARS - before) // 5) + f"\n{odd}\n" + "more " * 2000 for before in range(-100, 5000, 300)
    ]
    assert scores(rows, ITEMS) == {(0, row): 1 for row in range(len(rows))}


def test_the_shared_passage_is_marked_through_a_spelling():
    shared = ITEMS[1][ITEMS[1].index("but") :]
    expected = (("Mara's shop sells 12 rolls an hour - ", False), (" ".join(shared.split()), True))
    assert passage("grams", ITEMS[1], tool_call(prefixed("{}: ")(shared))) == expected
    assert passage("grams", html.escape(ITEMS[1]), shared) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\ud83d\ude00 \\ud83d\\ude00 \U0001f600 \xf0\x9f\x98\x80 &#x1F600;", "😀 😀 😀 😀 😀"),
        (r"\ud83d \xe9 \U00110000 \u12 &nothing; a&b &#99999999;", "\ud83d é U00110000 u12 &nothing; a&b &#99999999;"),
        ("\\" * 200_000 + "&" + "amp;" * 200_000, "&"),
    ],
    ids=["one character five ways", "broken escapes", "long runs"],
)
def test_unescaping(text, expected):
    assert unescaped(text) == expected


def invented(random):
    """Rows and texts from a few passages, full of what looks like a margin or an escape, in random spellings."""
    words = [
        "ab",
        "c",
        "'",
        '"',
        "’",
        "-",
        "#",
        "...",
        ".",
        ":",
        "1",
        "2",
        "3",
        "l2",
        "[",
        "]",
        r"\n",
        "\\",
        "&lt;",
        "é",
    ]
    gaps = [" ", " ", " ", "", "\t", "\n", "\n"]
    passages = [
        "".join(random.choice(words) + random.choice(gaps) for _ in range(random.randrange(3, 30))) for _ in range(4)
    ]

    def text():
        chosen = "".join(part[random.choice([0, 0, 5]) :] for part in random.choices(passages, k=random.randint(1, 2)))
        return random.choice([str, random.choice(list(SPELLINGS.values()))])(chosen)

    return [[text() for _ in range(random.randint(1, 2))] for _ in range(8)], [text() for _ in range(10)]


@pytest.mark.parametrize("seed", range(16))
def test_scores_agree_with_the_naive_reference(seed):
    rows, texts = invented(Random(seed))
    joined = ["\n".join(strings) for strings in rows]
    found = {method: scores(joined, texts, method) for method in ("grams", "whole")}
    found["shingles"] = best_scores(NearDuplicateGuard([texts]).blocks(rows))
    flat = {(method, *pair): score for method, pairs in found.items() for pair, score in pairs.items()}
    assert flat == naive_scores(rows, texts)
    for method, text, row in list(flat)[::10]:
        assert any(shared for _, shared in passage(method, texts[text], joined[row]))
