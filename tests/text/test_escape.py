import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from registry.text.escape import markdown, terminal
from registry.text.matching import states
from registry.text.sentences import parse

PIECES = [*"\\`*_~|$[]()<>&#!-+=:.\"'?\n 1aé", "<!--", "&amp;", "https://a.org/", "1. ", "<s>", "---", "Word", " "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(TEXTS, st.sampled_from(["{}", "- {}", "## {}", "| {} |\n| - |"]))
def test_text_stays_text(text, frame):
    shown = parse(frame.format(markdown(text)), "f").passages
    assert " ".join(one.text.strip() for one in shown) == " ".join(text.split())


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(TEXTS, TEXTS)
def test_an_escaped_wording_is_stated(start, end):
    wording = f"{start} word {end}"
    assert states(parse(f"- {markdown(wording)}", "f"), [wording]).status == "pass"


@pytest.mark.parametrize("text", ["fim_rate is 0.7 (R&D, #3), a < b!", "See https://a.org/x_y?a=1&b=2#c.", "1.5 - 2"])
def test_plain_text_is_left_alone(text):
    assert markdown(text) == text


def test_a_url_is_never_given_a_backslash():
    assert markdown("(https://a.org/~x/_y_)") == "(<https://a.org/~x/_y_>)"


def test_a_closing_quote_is_no_part_of_a_url():
    assert markdown("“See (https://a.org/x/).”") == "“See (https://a.org/x/).”"


def test_terminal():
    assert terminal("é\x1b[2J\r\n\u202e\ud83d\x9b") == "é\\x1b[2J\\r\n\\u202e\\ud83d\\x9b"
