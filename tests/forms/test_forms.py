import re

import pytest
import yaml
from builder import rows
from samples import EMAIL

from registry import RegistryError
from registry.context.command import Context, Options
from registry.forms.placeholders import is_placeholder
from registry.forms.table import BUNDLED, forms, questions
from registry.forms.training import Training
from registry.model.entity import Ref
from registry.model.records.upstream import Upstream
from registry.storage.cache import Cache

TITLES = [
    "1. Motivation",
    "Composition",
    "Collection process and verification",
    "Preprocessing/cleaning/labeling",
    "Intended uses",
    "Distribution",
    "Maintenance",
]
SHEET = "# Books\n" + "".join(f"\n## {title}\n\nWhat there is to say, part {n}.\n" for n, title in enumerate(TITLES))
CARD = "cards/m.md"


def publish(name, *policy, **more):
    return {"license": "CC-BY-4.0", "documents": [f"cards/{name}.md"], "policy": list(policy), **more}


def blocking(ws, subject="m"):
    return ws.blocking(subject, only="forms")


def findings(ws, subject="m"):
    return {one.id: one for one in ws.api.check(subject, only="forms").findings}


def answer(ws, kind, name, **answers):
    config = yaml.safe_load(ws.read(f"conf/{kind}/{name}.yaml"))
    holder = config if kind == "source" else config["publish"]
    holder["answers"] = holder.get("answers", {}) | answers
    ws.config(kind, name, **config)


def answer_all(ws, say="no"):
    """Does what each finding's YAML says, until nothing more is asked."""
    values = {"TEXT": "Some words.", "YYYY-MM-DD": "2026-03-01", "YYYY-MM": "2026-03", "yes | no | unknown": say}

    def filled(shape, old):
        if isinstance(shape, dict):
            return (old or {}) | {key: filled(one, (old or {}).get(key)) for key, one in shape.items()}
        return ["text"] if isinstance(shape, list) else values.get(shape, shape.split(" | ")[0])

    while asked := [one for one in findings(ws).values() if "unanswered" in one.message]:
        for finding in asked:
            head, _, lines = finding.mend.partition("\n")
            path = re.search(r"conf/\S+yaml", head)[0]
            ws.write(path, yaml.safe_dump(filled(yaml.safe_load(lines), yaml.safe_load(ws.read(path)))))
    ws.api.card("m")


@pytest.fixture
def sheet(ws):
    ws.corpus("v1", rows([1, 2]), publish=publish("v1", "datasheet"))
    return ws


@pytest.fixture
def model(ws):
    """A run on a declared mix, after an earlier run from a published model."""
    hub = "https://huggingface.co/datasets/"
    ws.source("code", url=f"{hub}big/code")
    ws.source("sql", url=f"{hub}Big/code/tree/main/sql")
    ws.source("edge", url="https://example.org/edge")
    ws.source("web", hub="lab/web:en")
    ws.source("teacher", "Apache-2.0", type="model")
    ws.source("base", "Apache-2.0", type="model", generated_by=["teacher"])
    supplies = {"code": {"tokens": 20}, "sql": {"tokens": 20, "changes": "Comments were removed."}}
    supplies |= {"edge": {"tokens": 30}, "web": {"tokens": 430}}
    ws.config("corpus", "mix", sources=supplies, expect={"tokens": 500, "rows": 50})
    ws.config("corpus", "early", sources=["web"], expect={"tokens": 500})
    ws.config("run", "first", corpus="early", base="base", date="2025-01-02")
    ws.config("run", "m", corpus="mix", base="first", date="2026-02-03", publish=publish("m", "eu-ai-act", "ab-2013"))
    ws.api.card("m")
    return ws


def test_a_new_card_has_the_outline_and_is_released_once_that_is_written(sheet):
    sheet.ready("v1")
    found = findings(sheet, "v1").values()
    assert len(found) == 7 and all("holds a placeholder" in one.message for one in found)
    sheet.write("cards/v1.md", re.sub("TODO: .*", "Here is what we know.", sheet.read("cards/v1.md")))
    sheet.commit()
    assert "datasheet: required fields present" in [one.message for one in sheet.api.release("v1").findings]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "N/A",
        "[More Information Needed]",
        "We will keep it up. Errata: TBD",
        "To be written later.",
        "<!-- The lab maintains this data. -->",
        "<div hidden>The lab maintains this data.</div>",
        "### Who maintains this data set",
        "**Who will be maintaining the dataset?** Please provide a description.",
    ],
)
def test_a_section_needs_content(sheet, body):
    sheet.write("cards/v1.md", SHEET.replace("What there is to say, part 6.", body))
    sheet.api.card("v1")
    assert blocking(sheet, "v1") == {"forms:datasheet:maintenance": "fail"}


@pytest.mark.parametrize(
    ("old", "new", "id"),
    [("## Composition", "## Contents", "composition"), ("## Distribution", "## Distribution of sizes", "distribution")],
)
def test_neither_a_block_nor_a_like_heading_stands_for_a_section(sheet, old, new, id):
    sheet.write("cards/v1.md", SHEET.replace(old, new))
    sheet.api.card("v1")
    assert blocking(sheet, "v1") == {f"forms:datasheet:{id}": "fail"}


def test_the_datasheet_may_be_a_second_document(sheet):
    sheet.config("corpus", "v1", publish=publish("v1", "datasheet", documents=["cards/v1.md", "DATASHEET.md"]))
    sheet.write("DATASHEET.md", SHEET.replace("## Maintenance\n", "## Maintenance\n\n### Who?\n").replace("\n", "\r\n"))
    sheet.api.card("v1")
    assert "TODO" not in sheet.read("cards/v1.md") and blocking(sheet, "v1") == {}
    sheet.write("cards/v1.md", "# Books\n\n## Citation\n\n[More Information Needed]\n")
    assert blocking(sheet, "v1") == {"forms:datasheet:placeholders": "fail"}


@pytest.mark.parametrize("name", ["the_pile", "code_search_net", "mbpp", "openai_humaneval"])
def test_real_cards_are_no_datasheets(sheet, shared, name):
    text = (shared / f"data/cards/{name}.md").read_text()
    sheet.write("cards/v1.md", text)
    found = findings(sheet, "v1")
    assert found["forms:datasheet:maintenance"].status == "fail" and "forms:datasheet:composition" not in found
    assert sum(len(one.details) for one in found.values() if "placeholder" in one.message) == text.count("[More Inf")


@pytest.mark.parametrize("text", ["Rows with TODO comments were dropped.", "Errata will be added to the card.", "None"])
def test_honest_prose_is_no_placeholder(text):
    assert not is_placeholder(text)


def test_a_workspace_policy_of_the_same_name_only_adds(sheet):
    sheet.config("policy", "datasheet", forms=[], signatures=1)
    sheet.ready("v1")
    assert {"signatures", "forms:datasheet:uses"} <= set(sheet.blocking("v1"))
    assert sheet.api.check("v1").policies == ("datasheet",)


def test_a_trusted_revision_keeps_its_form(sheet):
    sheet.ready("v1")
    sheet.config("corpus", "v1", publish=publish("v1"))
    assert "forms:datasheet:uses" in sheet.blocking("v1", trust="HEAD")


def test_a_mistyped_form_or_policy_is_an_error_with_its_place(sheet):
    sheet.write("conf/policy/default.yaml", "forms:\n  - datasheet\n  - eu-ai-atc\n")
    with pytest.raises(RegistryError, match=r"(?s)default.yaml:3: .*Did you mean eu-ai-act"):
        sheet.api.check("v1")
    sheet.config("corpus", "v1", publish=publish("v1", "datashet"))
    with pytest.raises(RegistryError, match=r"(?s)v1.yaml:\d+: .*Did you mean datasheet"):
        sheet.api.check("v1")


def test_a_corpus_does_not_pass_a_form_for_runs(ws):
    ws.config("policy", "law", forms=["ab-2013"])
    ws.corpus("v1", rows([1]), publish=publish("v1", "eu-ai-act", "law"))
    ws.ready("v1")
    assert ws.blocking("v1") == {"forms:eu-ai-act": "fail", "forms:ab-2013": "fail"}


def test_the_card_has_what_the_lineage_supplies(model):
    card = model.read(CARD)
    for line in [
        "Size band for text: less than 1 billion tokens",
        "Large dataset: lab/web, 93.0% of the public data by tokens",
        "Large dataset: big/code, 4.0% of the public data by tokens",
        "Other public datasets, each 3% or less: example.org/edge",
        "Base model: Base by The base project",
        "(3) Data points in mix: 50 rows, 500 tokens (declared)",
        "(9) Change: Comments were removed.",
    ]:
        assert f"- {line}\n" in card
    assert re.findall(r"First used: (.*)", card) == ["2026-02-03"] * 3 + ["2025-01-02"]


def test_an_unanswered_question_never_reads_as_no(model):
    card = model.read(CARD)
    assert "Crawlers were used by or for the provider: not yet answered" in card
    assert "Synthetic data was used: not yet answered" in card
    assert not re.search(r"(?im): (no|none|false)\.?$|complian", card)
    asked = findings(model)
    assert "publish:\n  creator: TEXT\n" in asked["forms:eu-ai-act:run=m"].mend
    assert "\n    crawled: yes | no | unknown\n" in asked["forms:eu-ai-act:run=m"].mend
    assert "personal_information: Holds personal information" in asked["forms:ab-2013:source=web"].details


@pytest.mark.parametrize("say", ["yes", False])
def test_following_the_findings_completes_both_forms(model, say):
    answer_all(model, say)
    assert [one.message for one in findings(model).values()] == [
        "eu-ai-act: required fields present",
        "ab-2013: required fields present",
    ]
    assert "not yet answered" not in model.read(CARD) and ("Top domains" in model.read(CARD)) == (say == "yes")
    assert model.blocking("m", only=["figures", "disclosures"]) == {}


@pytest.mark.parametrize(
    "answers",
    [
        {"crawled": "yes | no | unknown", "other_data": 0, "private_data": ["yes", "no"], "modalities": []},
        {"opt_outs": "TEXT", "contact": " ", "illegal_content": True, "content_types": {"a": "b"}},
        {"eu_market_date": "2026-02-30", "latest_collection": "2026", "modalities": ["text", "smell"]},
    ],
)
def test_what_does_not_fit_the_question_is_no_answer(model, answers):
    answer(model, "run", "m", **answers)
    model.api.card("m")
    found = blocking(model)
    for key in answers:
        assert found[f"forms:eu-ai-act:run=m:{key}"] == "fail"
        assert f"{questions()[key].label}: not yet answered" in model.read(CARD)


def test_neither_a_private_repository_nor_a_bucket_is_taken_for_public(model):
    model.config("source", "edge", url="s3://lab/edge")
    subject = Context(Options(model.root), Cache()).resolver.bare
    stamps = {"web": Upstream("lab/web", "dataset", "a" * 40, private=True)}
    data = Training(subject(Ref("run", "m")), subject, stamps.get)
    assert [one.name for one in data.of("public")] == ["code", "sql"]


def test_unknown_is_said_and_blocks_until_it_is_admitted(model):
    answer_all(model)
    answer(model, "source", "web", personal_information="unknown")
    model.api.card("m")
    id = "forms:ab-2013:source=web:personal_information"
    assert blocking(model) == {id: "unknown"} and "Holds personal information: not known" in model.read(CARD)
    model.config("run", "m", limitations={"pii": {"statement": "We did not search the web data.", "covers": [id]}})
    assert blocking(model) == {}


def test_an_answer_cannot_deny_the_lineage(model):
    answer_all(model)
    model.config("corpus", "mix", generated_by=["teacher"])
    answer(model, "source", "teacher", summary="https://example.org/summary")
    answer(model, "run", "m", synthetic_continuous="no")
    model.api.card("m")
    assert set(blocking(model)) == {"forms:eu-ai-act:run=m:own_synthetic_data", "forms:ab-2013:run=m:synthetic_data"}
    assert "Synthetic data was used: yes\n  - Generator: Teacher" in model.read(CARD)
    answer(model, "source", "teacher", wrote_rows="no")
    model.api.card("m")
    assert blocking(model) == {}


def test_a_public_synthetic_set_is_not_the_providers_own(model):
    model.config("source", "web", generated_by=["teacher"])
    model.api.card("m")
    assert "Synthetic data was used: yes" in model.read(CARD)
    assert "generated by or for the provider: not yet answered" in model.read(CARD)


def test_shares_are_of_public_data_and_an_unknown_share_counts_as_large(model):
    answer(model, "source", "web", category="crawled")
    model.api.card("m")
    assert "Large dataset: example.org/edge, 42.9%" in model.read(CARD)
    assert "Crawlers were used by or for the provider: yes" in model.read(CARD)
    model.config("corpus", "mix", sources={"code": {"tokens": 999}, "edge": {"weight": 0.01}})
    model.api.card("m")
    assert model.read(CARD).count("Listed as large") == 2


@pytest.mark.parametrize(("tokens", "band"), [(10**9, "1 billion to"), (10**13, "1 billion to"), (10**13 + 1, "more")])
def test_size_bands(model, tokens, band):
    model.config("corpus", "mix", expect={"tokens": tokens - 500})
    model.api.card("m")
    assert f"Size band for text: {band}" in model.read(CARD)


def test_a_gap_in_the_lineage_is_asked_for(model):
    answer_all(model)
    model.config("run", "first", date=None)
    model.config("corpus", "mix", sources=None, expect=None)
    model.api.card("m")
    asked = findings(model)
    assert "date: YYYY-MM-DD" in asked["forms:ab-2013:run=first"].mend
    assert re.search(r"(?s)rows: NUMBER.*sources: ", asked["forms:eu-ai-act:corpus=mix"].mend)


def test_a_mistyped_or_misplaced_answer_is_named(model):
    answer(model, "run", "m", crawld="no", protected="no")
    answer(model, "source", "web", colected="2020")
    found = findings(model)
    assert found["forms:run=m:crawld"].mend.startswith("Did you mean crawled")
    assert "each source's `answers`" in found["forms:run=m:protected"].mend
    assert (found["forms:source=web:colected"].status, found["forms:source=web:colected"].file) == (
        "fail",
        "conf/source/web.yaml",
    )


def test_the_card_must_show_the_block(model):
    answer_all(model)
    card = model.read(CARD)
    block = re.search(r"(?s)<!-- registry:begin ab-2013.*registry:end ab-2013 run=m -->\n", card)[0]
    edited = block.replace("information: no", "information: yes")
    for other in ["", edited, f"```\n{block}```\n", f"<div hidden>\n\n{block}\n</div>\n"]:
        model.write(CARD, card.replace(block, other))
        assert blocking(model) == {"forms:ab-2013:block": "fail"}


def test_a_summary_does_not_outlive_its_policy(model):
    model.config("run", "m", publish=publish("m"))
    assert "figures:block:eu-ai-act run=m" in model.blocking("m", only="figures")
    model.api.card("m")
    assert "training content" not in model.read(CARD) and model.blocking("m", only="figures") == {}


def test_markup_in_an_answer_stays_text(model):
    from markdown_it import MarkdownIt

    text = "<script>x</script> [a](b) {{ 7*7 }}\n<!-- registry:end ab-2013 run=m -->\n# big"
    answer(model, "run", "m", purpose=text)
    model.config("source", "web", title="<img src=x>")
    answer_all(model)
    html = MarkdownIt().render(model.read(CARD))
    assert "&lt;script&gt;x&lt;/script&gt; [a](b) {{ 7*7 }}" in html and "<img" not in html and blocking(model) == {}


def test_every_question_is_asked_somewhere_and_documented(request):
    root = request.config.rootpath
    askers = [*(BUNDLED / form.template for form in forms().values() if form.template), *root.glob("registry/**/*.py")]
    code = "".join(path.read_text() for path in askers)
    docs = (root / "docs/forms.md").read_text() + (root / "docs/exports.md").read_text()
    assert [key for key in questions() if f'"{key}"' not in code or not re.search(rf"`[\w.]*\b{key}`", docs)] == []


def test_a_sources_no_is_held_to_its_category_and_to_the_profile(ws):
    ws.source("books", answers={"category": "licensed", "purchased_or_licensed": "no", "personal_information": "no"})
    ws.corpus("v1", [*rows([1]), {"id": "mail", "source": "books", "text": f"Write to {EMAIL} today."}])
    ws.config("run", "m", corpus="v1", publish=publish("m", "ab-2013"))
    found = blocking(ws)
    assert (found["forms:personal:v1"], found["forms:ab-2013:source=books:purchased_or_licensed"]) == ("review", "fail")


@pytest.mark.parametrize("news", ["form", "answer"])
def test_a_release_is_not_published_without_a_later_form_or_with_a_corrected_answer(ws, tmp_path, news):
    ws.corpus("v1", rows([1, 2]))
    ws.config("run", "m", corpus="v1", files=ws.write("model.bin", "w" * 2000).name, date="2026-04-01")
    ws.config("run", "m", publish=publish("m", *["ab-2013"] * (news == "answer")))
    ws.api.stamp("run=m")
    if news == "answer":
        answer_all(ws)
    ws.ready("run=m")
    ws.api.release("run=m")
    ws.api.publish("run=m", to=tmp_path / "out")
    if news == "answer":
        answer(ws, "source", "books", personal_information="yes")
    else:
        ws.config("policy", "default", forms=["ab-2013"])
    with pytest.raises(RegistryError, match=r"(asks for|answers to) ab-2013"):
        ws.api.publish("run=m", to=tmp_path / "again")
