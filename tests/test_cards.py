"""One card through a line of versions, and a card that several corpora share."""

import re

import pytest
import yaml
from builder import rows

from registry.text.blocks import read_blocks
from registry.text.front_matter import read_front_matter

CARD = "README.md"
SHARED = {"license": "CC-BY-4.0", "documents": [CARD]}


def owners(ws):
    return {block.owner for block in read_blocks(ws.read(CARD), CARD).values()}


def front(ws):
    return read_front_matter(ws.read(CARD), CARD).values


def served(ws):
    return {one["config_name"]: [entry["path"] for entry in one["data_files"]] for one in front(ws)["configs"]}


@pytest.fixture
def line(ws):
    """v1 is carded. v2 drops its non-commercial source, grows past 1,000 rows, and has another licence."""
    ws.source("robots", "CC-BY-NC-4.0", hub="h4/robots:chat")
    ws.source("books", hub="owner/books")
    first = rows(range(3)) + rows([9999], "robots")
    ws.corpus("v1", first, sources=["books", "robots"], publish=SHARED | {"license": "CC-BY-NC-4.0"})
    ws.corpus("v2", rows(range(1200)), parent="v1", sources=["books"], publish=SHARED)
    ws.ready("v1")
    return ws


def test_the_next_version_takes_the_card_over_as_if_it_were_new(line):
    assert line.api.card("v2").replaced == ("corpus=v1",)
    taken_over = line.read(CARD)
    (line.root / CARD).unlink()
    line.ready("v2")
    assert sorted(taken_over.splitlines()) == sorted(line.read(CARD).splitlines())
    assert ("robots" in taken_over.lower(), line.blocking("v2")) == (False, {})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_nothing_that_the_author_wrote_is_lost(line, newline):
    edits = {
        "# v1\n": "# Facts\n\nMy own words.\n",
        "pretty_name: v1": "pretty_name: My Facts\ntags: [a]",
        "- owner/books\n": "- owner/books # the larger one\n- original\n",
        "- config_name: default\n": "- config_name: default\n  default: true\n",
        "<!-- registry:begin credits": "Between the blocks.\n\n<!-- registry:begin credits",
        "<!-- registry:end credits": "- With thanks to our reviewers.\n\n<!-- registry:end credits",
    }
    for old, new in edits.items():
        line.replace(CARD, old, new)
    line.write(CARD, line.read(CARD).replace("\n", newline))
    line.ready("v2")
    text = line.read(CARD)
    kept = ["# Facts", "My own words.", "# the larger one", "tags: [a]", "- With thanks to our reviewers."]
    assert [one for one in kept if one not in text] == [] and "\n" not in text.replace(newline, "")
    assert text.index("Composition of v2") < text.index("Between the blocks.") < text.index("Credits for v2")
    assert (front(line)["pretty_name"], front(line)["source_datasets"]) == ("My Facts", ["owner/books", "original"])
    assert (front(line)["configs"][0]["default"], line.blocking("v2")) == (True, {})
    assert not line.api.card("v2").written


def test_a_card_that_kept_an_older_versions_blocks_fails_until_it_is_refreshed(line):
    old_blocks = line.read(CARD).partition("# v1\n")[2]
    line.ready("v2")
    line.write(CARD, line.read(CARD) + old_blocks)
    assert line.blocking("v2", only="figures") == {"figures:blocks": "fail"}
    line.ready("v2")
    assert (owners(line), line.blocking("v2")) == ({"corpus=v2"}, {})


def test_a_release_keeps_its_own_text_when_the_card_goes_on(line):
    line.api.release("v1")
    released = line.read(CARD)
    line.ready("v2")
    line.api.release("v2")
    line.commit()
    assert (line.blocking("v1", records_only=True), line.api.verify().ok) == ({}, True)
    assert line.blocking("v1")["figures:blocks"] == "fail"
    line.write(CARD, released + line.read(CARD).partition("# v2\n")[2])
    line.commit()
    assert line.blocking("v1", records_only=True) == {}
    line.config("corpus", "v1", disclosures={"new": "This was added later."})
    assert line.blocking("v1", records_only=True, only="disclosures") == {"disclosures:new": "fail"}


def test_a_numbered_version_follows_a_released_one_or_its_sibling(ws):
    for name, parent in (("sft-v1", None), ("sft-v2", None), ("sft-v3", "sft-v2"), ("sft-v4", "sft-v2")):
        ws.corpus(name, rows(range(3), version=name), publish=SHARED, **({"parent": parent} if parent else {}))
        ws.ready(name)
        assert (owners(ws), served(ws)) == ({f"corpus={name}"}, {"default": [f"data/{name}.jsonl"]})
        if name == "sft-v1":
            ws.api.release(name)


def test_a_card_that_was_copied_from_another_corpus_becomes_this_ones(ws):
    for name in ("red", "blue"):
        ws.corpus(name, rows(range(3), colour=name))
    ws.ready("red")
    ws.write("cards/blue.md", ws.read("cards/red.md"))
    ws.ready("blue")
    assert ("=red" in ws.read("cards/blue.md"), ws.blocking("blue")) == (False, {})


def test_siblings_share_a_card_and_each_is_succeeded_alone(ws):
    ws.corpus("raw/red", rows(range(30)), publish=SHARED)
    ws.corpus("raw/blue", rows(range(40, 60)), publish=SHARED)
    ws.ready("raw/red")
    assert ws.api.card("raw/blue").shared_with == ("corpus=raw/red",)
    ws.write(CARD, ws.read(CARD) + "\n# Size\n\nThis dataset has 50 rows.\n")
    ws.commit()
    assert [ws.api.release(name).revision for name in ("raw/red", "raw/blue")] == [1, 1]
    ws.corpus("navy", rows(range(41, 61)), parent="raw/blue", publish=SHARED)
    ws.ready("navy")
    assert owners(ws) == {"corpus=raw/red", "corpus=navy"}
    assert served(ws) == {"default": ["data/raw/red.jsonl"], "navy": ["data/navy.jsonl"]}
    assert ws.blocking("raw/red") | ws.blocking("navy") == {}


def test_a_parent_and_its_child_share_a_card_whose_configs_name_both(ws):
    ws.corpus("full", rows(range(9)), publish=SHARED)
    ws.corpus("small", rows(range(3)), parent="full", publish=SHARED)
    configs = [{"config_name": name, "data_files": f"data/{name}.jsonl"} for name in ("full", "small")]
    ws.write(CARD, f"---\n{yaml.safe_dump({'configs': configs})}---\n# Set\n")
    ws.ready("full")
    ws.ready("small")
    assert (front(ws)["configs"], ws.blocking("full") | ws.blocking("small")) == (configs, {})


def test_the_parents_total_is_doubted_after_an_append(ws):
    ws.corpus("v1", rows(range(40)))
    ws.corpus("v2", rows(range(51)), parent="v1")
    for prose, blocking in [("This dataset has 40 rows.", ["review"]), ("The first 40 rows are unchanged.", [])]:
        ws.write("cards/v2.md", f"# Set\n\n{prose}\n")
        assert list(ws.blocking("v2", only="figures").values()) == blocking


def test_a_signed_doubt_is_not_asked_again_and_a_reworded_claim_is(ws):
    ws.corpus("v1", rows(range(3)), disclosures={"hand": {"never": "A person read each row."}})
    ws.write("cards/v1.md", "# Set\n\nThis dataset is under the MIT licence.\n")
    ws.ready("v1")
    assert set(ws.blocking("v1").values()) == {"review"}
    ws.api.signoff("v1")
    ws.api.release("v1")
    ws.commit()
    assert ws.blocking("v1") | ws.blocking("v1", records_only=True) == {}
    ws.config("corpus", "v1", disclosures={"hand": {"never": "An expert read each row."}})
    found = ws.api.check("v1", only="disclosures", records_only=True).findings
    assert ["An expert" in one.message for one in found if one.blocks] == [True]


def test_a_shared_card_takes_in_another_size_and_no_other_licence(ws):
    ws.corpus("red", rows(range(3)), publish=SHARED)
    ws.corpus("blue", rows(range(10, 1500)), publish=SHARED)
    ws.ready("red")
    ws.ready("blue")
    assert ws.blocking("red") | ws.blocking("blue") == {}
    ws.config("corpus", "blue", publish=SHARED | {"license": "CC-BY-SA-4.0"})
    ws.ready("blue")
    [finding] = [one for one in ws.api.check("blue").findings if one.blocks]
    assert "documents: [cards/blue.md]" in finding.mend


@pytest.mark.parametrize(
    ("was", "typed", "now", "found"),
    [
        ("CC-BY-4.0", "cc-by-4.0", "CC-BY-SA-4.0", {}),
        ("CC-BY-4.0", "cc-by-4.0", "CC-BY-4.0 AND MIT", {}),
        ("CC-BY-4.0 AND MIT", "other", "CC-BY-SA-4.0", {}),
        ("CC-BY-4.0", "mit", "CC-BY-SA-4.0", {"figures:license": "fail"}),
    ],
)
def test_the_front_matter_follows_a_change_of_licence_unless_its_author_wrote_it(ws, was, typed, now, found):
    ws.corpus("v1", rows(range(3)), publish=SHARED | {"license": was})
    ws.ready("v1")
    card = SHARED["documents"][0]
    ws.write(card, re.sub(r"(?m)^license: .*", f"license: {typed}", ws.read(card)))
    ws.config("corpus", "v1", publish=SHARED | {"license": now})
    ws.ready("v1")
    assert ws.blocking("v1", only="figures") == found
    assert ("license_name" in ws.read(card)) == ("AND" in now)


@pytest.mark.parametrize(("notice", "kept"), [("None. The rows are as published.", False), ("None of the tags.", True)])
def test_a_notice_of_no_changes_is_not_a_childs(ws, notice, kept):
    ws.corpus("v1", rows(range(3)), sources={"books": {"changes": notice}})
    ws.corpus("v2", rows(range(2)), parent="v1")
    for name in ("v1", "v2"):
        ws.ready(name)
    assert notice in ws.read("cards/v1.md")
    assert (notice in ws.read("cards/v2.md"), "may have been selected" in ws.read("cards/v2.md")) == (kept, not kept)


@pytest.mark.parametrize("verb", ["card", "prepare"])
def test_a_line_that_was_typed_into_a_block_is_shown_as_it_goes(line, verb):
    line.replace(CARD, "<!-- registry:end profile", "Ask the support desk.\n\n<!-- registry:end profile")
    done = line.cli(verb, "v1")
    assert "out of a block: Ask the support desk." in done.out + done.err and "support" not in line.read(CARD)


@pytest.mark.parametrize("then", ["restamped", "succeeded"])
def test_a_line_that_was_typed_into_a_stale_block_is_shown_too(ws, then):
    ws.corpus("v1", rows(range(3)), publish=SHARED)
    ws.api.card("v1")
    ws.replace(CARD, "<!-- registry:end profile", "Ask the support desk.\n\n<!-- registry:end profile")
    ws.jsonl("data/v1.jsonl", rows(range(5)))
    ws.api.stamp("v1", replace=True)
    if then == "succeeded":
        ws.corpus("v2", rows(range(9)), parent="v1", publish=SHARED)
    assert ws.api.card("v1" if then == "restamped" else "v2").removed == ("Ask the support desk.",)


def test_a_card_does_not_take_a_sidecar_for_the_data(ws):
    ws.write("shards/0.bin", b"\1\0\2\0\0\0" * 9)
    ws.write("shards/metadata.json", '{"dtype": "uint16"}')
    ws.corpus("v1", [], files="shards", rows={"tokens": {"dtype": "uint16", "end": 0}})
    ws.api.card("v1")
    assert "metadata.json" not in ws.read("cards/v1.md").split("---")[1] and ws.blocking("v1", only="figures") == {}


def test_a_base_model_that_is_no_longer_the_base_fails(ws):
    ws.corpus("v1", rows(range(3)))
    for name in ("small", "large"):
        ws.source(name, "MIT", url=f"https://huggingface.co/lab/{name}")
    ws.config("run", "model", corpus="v1", base="small", publish={"license": "MIT", "documents": ["model.md"]})
    ws.api.card("model")
    assert ws.blocking("model", only="figures") == {}
    ws.config("run", "model", base="large")
    ws.api.card("model")
    assert ws.blocking("model", only="figures") == {"figures:base": "fail"}
    ws.replace("model.md", "- lab/small", "- lab/large")
    assert ws.blocking("model", only="figures") == {}
    ws.source("robots", hub="lab/robots")
    ws.replace("model.md", "- lab/large", "- other/huge\ndatasets: [lab/robots, other/quiz]")
    assert ws.blocking("model", only="figures") == {"figures:base": "review", "figures:datasets": "review"}


def test_a_card_that_is_shared_by_accident_does_not_publish_a_draft(ws):
    for at, name in enumerate(("internal", "public")):
        ws.jsonl(f"{name}.jsonl", rows([at]))
        ws.api.add(name, f"{name}.jsonl", license="MIT", source=f"{name}-site")
        ws.api.card(name)
    assert ws.blocking("public", only="figures") == {"figures:shared:internal": "review"}
    ws.replace("README.md", "pretty_name: internal", "pretty_name: Both sets")
    assert ws.blocking("public", only="figures") == {}


def test_a_model_does_not_share_a_card_under_another_licence_or_keep_anothers_blocks(ws):
    ws.corpus("v1", rows(range(3)), publish=SHARED)
    ws.api.card("v1")
    ws.config("run", "model", corpus="v1", publish=SHARED | {"license": "Apache-2.0"})
    ws.api.stamp("run=model")
    ws.api.card("run=model")
    ws.replace(CARD, "license: cc-by-4.0", "license: apache-2.0")
    assert ws.blocking("run=model", only="figures") == {"figures:sharing:v1": "review"}
    ws.write("cards/model.md", ws.read(CARD))
    ws.config("run", "model", publish={"license": "Apache-2.0", "documents": ["cards/model.md"]})
    [found] = [one for one in ws.api.check("run=model", only="figures").findings if one.blocks]
    assert found.message == "it has blocks of v1, whose card it is not"


@pytest.mark.parametrize(
    ("named", "doubted"),
    [("on other", True), ("only on v1", True), ("on v1", False), ("only on v2", False), ("on English", False)],
)
def test_a_model_card_names_no_corpus_that_the_run_lacks(ws, named, doubted):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("other", rows([9]))
    ws.corpus("v2", rows(range(5)), parent="v1")
    ws.write("model.md", f"# Model\n\nThis model was trained {named}.\n")
    ws.config("run", "model", corpus="v2", publish={"license": "MIT", "documents": ["model.md"]})
    ws.api.stamp("run=model")
    ws.api.card("run=model")
    assert ws.blocking("run=model", only="figures") == ({"figures:corpus:model.md:3": "review"} if doubted else {})
