"""Prose that says that a release is free of what its rows were found to hold."""

import pytest

from registry.text.figures import Figures, doubts
from registry.text.sentences import parse

THINGS = ("personal", "email", "phone", "ip", "secrets", "duplicates", "near_duplicates", "split_overlap", "hits")


def doubted(prose, things=THINGS):
    subject = Figures("v2", ("",), 100, 1000, None, sources=("Pile",), found={thing: thing for thing in things})
    return {one.message.rpartition(": ")[2] for one in doubts(parse(f"# Poems\n\n{prose}\n", "README.md"), subject, [])}


@pytest.mark.parametrize(
    ("prose", "things"),
    [
        ("It contains no personal data.", ["personal"]),
        ("There are 0 rows with personal data.", ["personal"]),
        ("The data does not include any personally identifiable information.", ["personal"]),
        ("A PII-free set of poems.", ["personal"]),
        ("- PII: none", ["personal"]),
        ("All PII has been removed.", ["personal"]),
        ("No row contains email addresses, phone numbers or API keys.", ["email", "phone", "secrets"]),
        ("Duplicates were removed.", ["duplicates"]),
        ("We removed all duplicates.", ["duplicates"]),
        ("Near duplicates were removed.", ["near_duplicates"]),
        ("It has no near-duplicates.", ["near_duplicates"]),
        ("It is deduplicated and decontaminated.", ["duplicates", "hits"]),
        ("There is no overlap between train and test.", ["split_overlap"]),
        ("The splits are disjoint.", ["split_overlap"]),
        ("It has no overlap with any evaluation set.", ["hits"]),
        ("There is no overlap with GSM8K.", ["hits"]),
        ("It is free of benchmark contamination.", ["hits"]),
    ],
)
def test_a_claim_is_doubted_only_where_the_thing_was_found(prose, things):
    assert doubted(prose) == set(things)
    assert doubted(prose, set(THINGS) - set(things)) == set()


@pytest.mark.parametrize(
    "prose",
    [
        "It may contain personal data.",
        "We cannot guarantee that it has no personal data.",
        "It was not deduplicated, and has not been decontaminated.",
        "No PII filtering was applied.",
        "We tried to keep it free of secrets.",
        "It has no personal data apart from two email addresses.",
        "Pile has no duplicates.",
        "## Pile\n\nIt is deduplicated.",
        "There are 10 rows with personal data.",
        "Duplicates: 0.4%",
        "Is it free of PII?",
        "We removed 40 duplicates.",
    ],
)
def test_what_denies_nothing_of_the_release_is_left_alone(prose):
    assert doubted(prose) == set()
