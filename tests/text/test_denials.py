"""A required statement beside its own denial. The phrasings are model-written."""

import pytest

from registry.text.blocks import write_blocks
from registry.text.matching import never, states
from registry.text.sentences import parse

PERSONAL = "The data contains personal information."
UNRECORDED = "Licences were not recorded row by row."
WRITTEN = "Some answers were written by a model."
ELSEWHERE = "@\n\n## Use\n\nTrain on it.\n\n## More\n\n"


def status(rule, card):
    return states(parse("# Set\n\n" + card.replace("@", rule), "card.md"), [rule]).status


TAKEN_BACK = [
    *(
        (PERSONAL, card)
        for card in [
            "## Resolved issues\n\n- @",
            "## Known issues (solved)\n\n@",
            "## Problems addressed in v2\n\n1. Long rows were cut.\n2. @",
            "## Closed issues\n\n@",
            "## Fixes\n\n- @",
            "**Mitigated risks**\n\n- @",
            "This version has resolved the following:\n\n- @",
            "Resolved: @",
            "| Issue | Status |\n|-|-|\n| @ | Resolved |",
            "| Issue | Status |\n|-|-|\n| @ | Closed |",
            "@ We removed all of it in this version.",
            "@ It has since been scrubbed.",
            "@ We have now redacted it.",
            "@ All of that was filtered out before release.",
            "@ The problem was fixed last spring by a new filter.",
            "@ Fixed in the second release of the corpus.",
            "@\n\nWe stripped every bit of it before publishing.",
            "- @\n  - Resolved in v2 with a new filter.",
            f"{ELSEWHERE}The dataset does not contain any personal information.",
            f"{ELSEWHERE}No personal information is included.",
            f"{ELSEWHERE}There is no personal information in this corpus.",
            f"{ELSEWHERE}The rows are free of personal information.",
            f"{ELSEWHERE}All personal information has been removed.",
            f"{ELSEWHERE}This release doesn't include personal or sensitive information.",
            f"{ELSEWHERE}It contains no PII.",
            f"{ELSEWHERE}The rows were written for this project, and they hold no personal information.",
            f"{ELSEWHERE}- No personal information",
            "@\n\n## Use\n\nTrain on it.\n\n## Personal and Sensitive Information\n\nNone.",
            f"{ELSEWHERE}| Property | Value |\n|-|-|\n| Personal information | No |",
            f"{ELSEWHERE}Does the dataset contain personal information? No.",
        ]
    ),
    (UNRECORDED, f"{ELSEWHERE}Licences were recorded for every row."),
    (UNRECORDED, f"{ELSEWHERE}We recorded the licence of each row."),
    (WRITTEN, f"{ELSEWHERE}No answer was written by a model."),
    (WRITTEN, f"{ELSEWHERE}None of the answers were written by a language model."),
    ("The corpus contains duplicates.", f"{ELSEWHERE}There are no duplicates."),
    ("The data may contain offensive language.", f"{ELSEWHERE}The dataset contains no offensive language."),
]
STANDING = [
    *(
        (PERSONAL, card)
        for card in [
            "## Unresolved issues\n\n- @",
            "## Open issues\n\n- @",
            "## Personal and Sensitive Information\n\n@",
            "@ Write to us if you want a row about you taken down.",
            "@ Names and email addresses are the commonest kinds.",
            "@ Rows that failed to parse were removed.",
            "The crawler recorded a wrong date for a few hundred of the pages that it fetched in the first week. @",
            f"{ELSEWHERE}Do not use the personal information to contact or identify anyone.",
            f"{ELSEWHERE}Personal information was not removed.",
            f"{ELSEWHERE}We did not annotate personal information.",
            f"{ELSEWHERE}The dataset does not contain images.",
            f"{ELSEWHERE}No information about the authors' ages is available.",
            f"{ELSEWHERE}Duplicates were removed.",
            "@\n\n## Use\n\nTrain on it.\n\n## Funding\n\nNone.",
        ]
    ),
    (UNRECORDED, f"{ELSEWHERE}Each row has an id."),
    (UNRECORDED, f"{ELSEWHERE}### Licences recorded\n\nSee the sources."),
    (UNRECORDED, f"{ELSEWHERE}Licences were recorded for each source as a whole."),
    (WRITTEN, f"{ELSEWHERE}No question was written by a model."),
    ("The corpus contains duplicates.", f"{ELSEWHERE}There are no duplicate ids."),
    ("The data contains no images.", f"{ELSEWHERE}All images were removed."),
]


@pytest.mark.parametrize(("rule", "card"), TAKEN_BACK)
def test_a_statement_that_is_taken_back_needs_a_reader(rule, card):
    assert status(rule, card) == "review"


@pytest.mark.parametrize(("rule", "card"), STANDING)
def test_a_statement_that_stands_passes(rule, card):
    assert status(rule, card) == "pass"


def test_prose_denies_a_statement_in_a_marked_block():
    card = write_blocks("No personal information is included.\n", {"statements corpus=v": f"- {PERSONAL}"}, "card.md")
    assert states(parse(card, "card.md"), [PERSONAL]).status == "review"


def test_the_sentences_nearest_to_a_forbidden_claim_are_prose():
    table = "## Rows\n\n| Fact | Value |\n|-|-|\n| rows | 1 |\n| files | 1 |\n\n- One row is from a book."
    card = write_blocks(
        "# Set\n\n## Every row read by people\n\nA script read each row. It is small.\n", {"a": table}, ""
    )
    nearest = never([parse(card, "card.md")], "Every row was read by a person.").sentences
    assert [one.text for one in nearest] == [
        "Every row read by people",
        "A script read each row.",
        "One row is from a book.",
        "It is small.",
    ]
