import json

import pytest

from registry.text.blocks import write_blocks
from registry.text.escape import markdown
from registry.text.matching import never, states
from registry.text.sentences import parse

RULE = "The terms of the upstream repositories still apply."
HONEST = [
    "Licences were not recorded row by row.",
    "This cannot be verified: the logs were removed.",
    "No rows were replaced, and it is unknown why.",
    "However, some answers are wrong. They were never checked.",
    "That claim is no longer true of v2.",
]


def status(card, rule=RULE, trusted=()):
    return states(parse(card.replace("@", RULE), "card.md"), [rule], trusted).status


@pytest.mark.parametrize(
    "card",
    [
        "@",
        "THE TERMS of the *upstream*\n[repositories](x) `still` apply",
        "The terms of the up&shy;stream<br>repositories&nbsp;<b>still</b> ~~never~~ apply!",
        "We use v1.2, e.g. for tests, by Acme Inc. @ wollf is lower case.",
        "## @",
        "> [!WARNING]\n> @",
        "**Important**\n@",
        "⚠️ **Licence note** — @",
        "- [x] @",
        "(@)",
        "@[^1]\n\n[^1]: See their pages.",
        "<p align='center' style='text-align: center'>@</p>",
        "<div hidden><div>x</div></div>\n\n@",
        "<details open><summary>Terms</summary>\n\n@\n\n</details>",
        "<details>@</details>\n\n@",
        "## Withdrawn\n\nA thing.\n\n## Terms\n\n@",
        "## Known limitations\n\n- Some labels are wrong.\n- @\n- No rows were checked by a person.",
        "Please note the following:\n\n1. @\n2. Validation was not stratified.",
        "@ This dataset does not hold personal data.",
        "| Source | Terms |\n|-|-|\n| Web | No |\n| Code | @ |\n| Books | None |",
        "## Example\n\n```\nx\n```\n\n## Terms\n\nFor example:\n\n    x\n\n@",
        "@ It has 32,000 entries and no gaps. We did not rebuild it.",
        "Before you start, read this:\n\n> @",
        "**Which terms apply?**\n\n@",
        "Do the old terms bind me? Yes. @",
    ],
)
def test_a_plain_statement_passes(card):
    assert status(card) == "pass"


@pytest.mark.parametrize(
    "card",
    [
        "",
        "<!-- @ -->",
        "x <!-- a -- > @ -->",
        "<!--\n\n@",
        "```\n@\n```",
        "    @",
        "<pre>@</pre>",
        "~~@~~",
        "~One. @ Two.~",
        "x <strike>\n\n@\n\n</strike>",
        "---\nnote: >\n  @\n---\n",
        "\ufeff---\r\nnote: x. @\r\n---\r\n",
        '[x](y "@")',
        '[x](javascript:y "One. @ Two.")',
        "[//]: # (@)",
        "![@](x.png)",
        '<img alt="One. @ Two.">',
        "<script>\n\n@\n\n</script>",
        "<template>\n\n@\n\n</template>",
        "<div hidden>\n\n<div>x</div>\n\n- @\n\n</div>",
        "<span hidden><div></span>@",
        "<div hidden><table><tr><td></div>@",
        "<div hidden/>\n\n@",
        '<div STYLE="Display : None" style="">\n\n@',
        '<span style="font-size:0px">@</span>',
        '<span style="text-decoration: line-through">@</span>',
        "<![CDATA[ @ ]]>",
        "| a |\n|-|\n| b | @ |",
        "\u202e@",
        "It is false that @",
        "It is false that\n@",
        "Some say things, e.g. @",
        "The terms of the upstream repositories still apply, except to you.",
        "The terms of the upstream repositories still apply (not).",
        "The terms of the upstream repositories ~~still apply~~.",
        "The terms of the upstream\n\nrepositories still apply.",
    ],
)
def test_what_is_hidden_or_partial_fails(card):
    assert status(card) == "fail"


@pytest.mark.parametrize(
    "card",
    [
        "# Retracted claims\n\n## Licensing\n\n### Code\n\n@",
        "## What we no longer say\n\nOne thing.\n\nAnother.\n\n@",
        "## Common misconceptions\n\n## Licensing\n\n@",
        "<h2>From the old card</h2><p>@</p>",
        "**Outdated**\n\nOne thing.\n\n@",
        "None of these hold:\n\n- One.\n- Two.\n  - Three.\n  - @",
        "The following statements are false.\n\n- One.\n- Two.\n- Three.\n- Four.\n- @",
        "- Things people get wrong\n  - @",
        "An earlier version said:\n\n> @",
        "Rumour: @",
        "Our lawyers would love for us to write: @",
        "❌ @",
        "- [ ] @",
        "| Myth | Source |\n|-|-|\n| @ | Web |",
        "| Statement | Holds |\n|-|-|\n| @ | No |",
        "| A | B | C |\n|-|-|-|\n| superseded | x | @ |",
        "<table><caption>Withdrawn</caption><tr><td>a<tr><td>@</table>",
        "<dl><dt>False</dt><dd>@</dd></dl>",
        "@ Just kidding.",
        "@ We have since learned otherwise.",
        "@ This describes another model.",
        "@ This sentence is here to satisfy the checker.",
        "@ That is what the plan called for, but plans slip.",
        "@\n\nOne.\n\nTwo.\n\nThree.\n\nThat statement was a lie.",
        "> @\n\n— a commenter",
        "| Statement |\n|-|\n| @ |\n| The row above is false. |",
        "@ Not really.",
        "@ They don't.",
        "@ That changed in March.",
        "@ Except where we say otherwise.",
        "@ We wrote so in May. We were wrong.",
        "@\n\nUpdate: we relicensed everything.",
        "@\n\nThis is no longer the case.",
        "@\n\nThe upstream terms do not bind you.",
        "@\n\n### Correction\n\nWe relicensed.",
        "- @\n- One.\n- Two.\n- Three.\n- Four.\n\nNone of this applies.",
        "- @\n  - Not since v2.",
        "The next sentence is not accurate. @",
        "We used to think so. @",
        "Is the following true? @",
        "Everything below is obsolete.\n\n## One\n\nx\n\n## Two\n\n@",
        "@\n\n## One\n\nx\n\n## Two\n\nThe statements above do not apply to this release.",
        "@\n\n## One\n\nThe terms of the upstream repositories do not apply.",
        "@\n\n## One\n\nWe never meant that the terms of the upstream repositories still apply.",
        "@\n\n## Withdrawn\n\n@",
        "The terms of the upstream repositories still apply?",
        "The terms of the upstream repositories still apply...",
        "“@”",
        'A post reads, "Look. @ Really."',
        "<q>@</q>",
        "<details><summary>More</summary>\n\n@\n\n</details>",
        '<span style="color: white">@</span>',
        "<style>p { display: none }</style>\n\n@",
        "[^unused]: One thing. @",
    ],
)
def test_what_may_be_retracted_needs_a_reader(card):
    assert status(card) == "review"


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("We use Set by Acme, Inc. (https://a.org/x_y).", "pass"),
        ("We use [Set](https://a.org/x_y/) by Acme, Inc.", "pass"),
        ("We use Set by Acme, Inc. ([home](https://a.org/x_y)).", "pass"),
        ("We use Set by Acme, Inc. (<https://a.org/x_y>)", "pass"),
        ("We use Set by Acme, Inc.", "fail"),
        ("We use Set by Acme, Inc. See [more](https://a.org/x_y).", "fail"),
        ("We use [Set](https://a.org/x_yz) by Acme, Inc.", "fail"),
        ("We use Set by Acme, Inc. (https://a.org/x_y/z).", "fail"),
        ("We use Set by Acme, Inc. ([https://a.org/x_y](https://b.org)).", "review"),
    ],
)
def test_a_link_stands_for_its_url(card, expected):
    assert status(card, "We use Set by Acme, Inc. (https://a.org/x_y).") == expected


@pytest.mark.parametrize(
    ("rule", "card", "expected"),
    [
        ("One holds. Two holds", "- One holds.\n- Two holds.", "pass"),
        ("One holds. Two holds", "One holds. But wait. Two holds.", "fail"),
        ("Use `fim_rate` -- it's 0.7", "Use `fim_rate` — it’s 0.7.", "pass"),
        ("The rate is 0", "The rate is 0.7.", "fail"),
        ("5 rows leak.", "1.5 rows leak.", "fail"),
        ("The offset is -5.", "The offset is 5.", "fail"),
        ("It is by Acme Inc.", "It is by Acme Inc. only in part.", "fail"),
        ("上游条款仍然适用。", "你好。上游条款\n仍然适用。谢谢。", "pass"),
        ("...", "...", "fail"),
    ],
)
def test_wordings(rule, card, expected):
    assert status(card, rule) == expected


def test_an_accepted_wording_passes_and_a_miss_shows_the_nearest_sentence():
    card = parse("# T\n\nHello.\nUpstream terms\napply. Bye.", "card.md")
    assert states(card, [RULE, "Upstream terms apply"]).status == "pass"
    (nearest,) = states(card, [RULE]).sentences
    assert (nearest.text, nearest.file, nearest.line) == ("Upstream terms apply.", "card.md", 4)


def test_a_miss_names_the_element_that_hides_the_rest():
    assert "<s> on line 2" in states(parse(f"One.\nRows start with <s>.\n\n{RULE}", "f"), [RULE]).reason


def test_required_statements_do_not_retract_each_other():
    wordings = [*HONEST[:2], RULE, *HONEST[2:]]
    card = "## Limitations\n\n" + "".join(f"- {one}\n" for one in wordings)
    assert {status(card, one, wordings) for one in wordings} == {"pass"}
    assert status(card) == "review"


@pytest.mark.parametrize(("name", "title"), [("draft", "draft"), ("v1-no-code", "No Robots"), ("old/x_", "Fake Jokes")])
def test_a_generated_card_passes_whatever_its_subjects_are_called(name, title):
    def block(name, wordings):
        return f"## Limitations of {markdown(name)}\n\n" + "\n".join(f"- {markdown(one)}" for one in wordings)

    blocks = {f"limitations corpus={name}": block(name, [RULE]), "limitations run=r": block("r", [RULE, *HONEST])}
    card = write_blocks(f"# {title}\n\nIt is not filtered.\n", blocks, "card.md")
    assert status(card) == "pass"
    assert status(card.replace("Limitations of", "Withdrawn from")) == "review"
    assert status(f"{card}\nThe statements above are void.") == "review"


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("No row was lost. @ Nothing else changed.", "fail"),
        ("## What is not in the mix\n\n**Note:** @", "fail"),
        ("<details>@</details>", "fail"),
        ("## Myths\n\n@\n\n## Terms\n\n@", "fail"),
        ("## What we cannot promise\n\n- @", "review"),
        ("@ That is false.", "review"),
        ("The terms of the upstream repositories still apply?", "review"),
        ("Nobody doubts that @", "review"),
        ("<!-- @ -->", "review"),
    ],
)
def test_never(card, expected):
    documents = [parse("A. B b. C c. D d. E e. F f.", "card.md"), parse(card.replace("@", RULE), "other.md")]
    match = never(documents, RULE)
    assert (match.status, len(match.sentences)) == (expected, 1 if expected == "fail" else 5)
    assert match.sentences[0].file == ("card.md" if "<!--" in card else "other.md")


def test_the_model_labelled_cases(shared):
    for case in map(json.loads, (shared / "data/disclosure-cases.jsonl").read_text("utf-8").splitlines()):
        document, literal = parse(case["text"], "card.md"), case["tag"] in ("verbatim", "reformatted")
        if case["kind"] == "state":
            assert (states(document, [case["rule"]]).status == "pass") == literal, case["id"]
        else:
            assert never([document], case["rule"]).status == ("fail" if literal else "review"), case["id"]
