import tracemalloc

import pytest

from registry.publish.word_diff import edited_fields, shown

WORDS = "some plain words here " * 500_000


def edits(old, new):
    """The pieces that are not the same on both sides."""
    return {name: [one for one in pieces if one[0] != "same"] for name, pieces in edited_fields(old, new)}


def test_an_edit_is_shown_as_whole_words_with_some_context():
    [(_, pieces)] = edited_fields({"a": f"{WORDS[:220]}cat {WORDS[:220]}"}, {"a": f"{WORDS[:220]}cot {WORDS[:220]}"})
    before, after = ("same", f"…{WORDS[180:220]}"), ("same", f" {WORDS[:39]}…")
    assert pieces == [before, ("removed", "cat"), ("added", "cot"), after]


def test_fields_pair_by_name_and_differ_by_type():
    old = {"a": 1, "b": {"c": "1", "d": float("nan")}, "gone": None, "raw": b"x", "same": [1]}
    new = {"same": [1], "new": None, "raw": b"y", "b": {"d": float("nan"), "c": 1}, "a": 1.0}
    assert edits(old, new) == {
        "a": [("added", ".0")],
        "b.c": [("removed", '"'), ("removed", '"')],
        "raw": [("removed", "x"), ("added", "y")],
        "gone": [("removed", "null")],
        "new": [("added", "null")],
    }


@pytest.mark.parametrize("place", [0, len(WORDS) // 2, len(WORDS)])
def test_an_edit_anywhere_in_a_huge_row_is_found_without_copying_the_row(place):
    old, new = {"turns": [{"text": WORDS}]}, {"turns": [{"text": f"{WORDS[:place]}new {WORDS[place:]}"}]}
    tracemalloc.start()
    found, start = edits(old, new), shown(old, 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(kind, text.strip()) for kind, text in found["turns.0.text"]] == [("added", "new")]
    assert start == '{"turns": [{"text": "some pla…'
    assert peak < len(WORDS) / 10


def test_where_the_comparison_stops_is_no_edit():
    text = " ".join(f"w{number}" for number in range(10_000))
    assert edits({"a": f"{text}."}, {"a": f"new {text}!"}) == {"a": [("added", "new ")]}
