"""What flows down the lineage, and how each version's lineage is proved from its rows."""

import json

import pytest
from builder import rows


def states(ws, name):
    return {source: part.state for source, part in ws.api.resolve(name).sources.items()}


@pytest.fixture
def mixed(ws):
    """v1 holds rows from books and from a source that the policy forbids."""
    ws.source("bad", match=["org/Bad-Set"])
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.corpus("v1", rows(range(3)) + rows([8, 9], "org/Bad-Set"), sources=["books", "bad"])
    return ws


def test_statements_flow_and_add_up_and_nothing_else_does(ws):
    limitation = {"statement": "Licences were not kept.", "covers": ["sources"]}
    ws.corpus("v1", rows(range(3)), limitations={"kept": limitation}, disclosures={"a": {"state": "One."}, "b": "Two."})
    ws.config("corpus", "v2", parent="v1", disclosures={"a": {"state": "Another."}}, dropped={"b": "It is mended."})
    ws.config("run", "r", corpus="v2")
    for name in ("v2", "r"):
        found = ws.api.resolve(name)
        stated = {id: one.state for id, one in found.disclosures.items() if one.section != "credits"}
        assert stated == {"kept": "Licences were not kept.", "a": "One.", "a@v2": "Another."}
        assert (found.status, found.sha256, found.rows, found.dropped) == (
            "declared",
            None,
            None,
            {"b": "It is mended."},
        )
        assert "credit-books" in found.disclosures
    ws.config("corpus", "v2", dropped={"credit-books": "We would rather not."})
    assert ws.cli("resolve", "v2").code == 2


def test_a_generator_brings_its_terms_and_not_its_sources(ws):
    ws.source("base", terms=["Outputs stay under the base's use policy."])
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "teacher", corpus="v1", base="base", disclosures={"small": "The teacher is small."})
    ws.config("corpus", "made", generated_by="teacher")
    found = ws.api.resolve("made")
    assert found.sources == {}
    assert {one.state for one in found.disclosures.values()} == {
        "The teacher is small.",
        "Outputs stay under the base's use policy.",
    }
    assert ws.api.impact("books").corpora == ("v1", "made")
    assert (ws.api.impact("base").corpora, ws.api.impact("base").runs) == (("made",), ("teacher",))


def test_two_names_for_the_same_bytes_share_their_runs(ws):
    ws.corpus("a", rows(range(3)))
    ws.corpus("b", rows(range(3)))
    ws.corpus("c", rows(range(4)))
    ws.config("run", "r", corpus="a")
    assert [ws.api.resolve(name).runs for name in "abc"] == [("r",), ("r",), ()]


def test_a_run_that_schedules_more_tokens_than_there_are_shows_its_epochs(ws):
    ws.config("corpus", "a", expect={"tokens": 100})
    ws.config("corpus", "b", expect={"tokens": 310, "splits": {"train": {"tokens": 300}}})
    ws.config("run", "even", corpus=["a", "b"], tokens=800)
    ws.config("run", "weighted", corpus={"a": 3, "b": 1}, tokens=1200)
    assert [one.epochs for run in ("even", "weighted") for one in ws.api.resolve(run).corpora.values()] == [2, 2, 9, 1]
    assert "9.00 epochs" in ws.cli("resolve", "weighted").out
    ws.config("run", "weighted", publish={"documents": "README.md"})
    ws.api.card("weighted")
    assert "| a | 100 | 3.0 | 9.00 |" in ws.read("README.md")


def test_a_long_chain_resolves(ws):
    for number in range(1100):
        ws.write(f"conf/corpus/v{number}.yaml", f"parent: v{number - 1}" if number else "")
    assert len(ws.api.resolve("v1099").lineage) == 1099
    assert max(map(len, ws.cli("lineage").out.splitlines())) < 40


def test_a_source_is_gone_only_when_the_rows_show_it(mixed):
    ws = mixed
    assert set(ws.blocking("v1", only="sources").values()) == {"fail"}
    ws.config("corpus", "v2", parent="v1", sources=["books"])
    assert states(ws, "v2") == {"books": "listed", "bad": "unproven"}
    assert (ws.api.impact("bad").corpora, ws.api.impact("bad").unknown) == (("v1",), ("v2",))
    ws.corpus("v2", rows(range(3), replaces="org/Bad-Set"), parent="v1", sources=["books"])
    assert states(ws, "v2") == {"books": "listed"}
    (ws.root / "data/v1.jsonl").unlink()
    assert not ws.api.stamp("v2").written
    assert ws.blocking("v2", only=["sources", "lineage"]) == {}
    assert ws.api.impact("bad").unaffected == ("v2",)


def test_a_relabelled_row_does_not_launder_its_source(mixed):
    ws = mixed
    cover = {"limitations": {"all": {"statement": "Who knows.", "covers": ["sources"]}}}
    ws.corpus("v2", rows([0, 1, 2, 8]), parent="v1", sources=["books"], **cover)
    ws.corpus("v3", rows([0, 1, 2, 8]), parent="v2", **cover)
    assert (states(ws, "v2")["bad"], states(ws, "v3")["bad"]) == ("carried", "unproven")
    assert ws.blocking("v2", only="sources") == {"sources:forbidden:bad": "fail"}
    assert ws.blocking("v3", only="sources") == {"sources:forbidden:bad": "unknown"}


@pytest.mark.parametrize(
    ("extra", "finding", "status"),
    [
        (rows([7], "ORG/bad-set"), "sources:forbidden-rows:bad", "fail"),
        (rows([7], "other"), "sources:undeclared", "fail"),
        ([{"id": "r7", "text": "x"}], "sources:unsourced", "unknown"),
        (rows([7]), "sources:rows:books", "fail"),
    ],
)
def test_one_row_is_enough_to_stop_a_release(mixed, extra, finding, status):
    cover = {"all": {"statement": "Who knows.", "covers": ["sources"]}}
    mixed.corpus("w", rows(range(3)) + extra, sources={"books": 3}, limitations=cover)
    mixed.ready("w")
    assert mixed.blocking("w", only="sources") == {finding: status}
    assert mixed.cli("release", "w").code == 1
    mixed.config("run", "r", corpus="w")
    mixed.config("run", "later", corpus=[], base="r")
    assert mixed.blocking("later", only="sources") == {finding.replace(":", ":w:", 1): status}


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (
            lambda old: [json.dumps(json.loads(old[0]), separators=(",", ":")), *old[1:]],
            "reformatted: declared 0, measured 1",
        ),
        (lambda old: [old[1], old[0], *old[2:]], "order: declared kept, measured changed"),
        (lambda old: [old[0].replace("row", "Row"), *old[1:]], "edited: declared 0, measured 1"),
    ],
)
def test_a_child_that_touches_a_carried_row_fails(ws, lines, words):
    ws.corpus("v1", rows(range(4)))
    ws.corpus("v2", rows(range(5)), parent="v1", change={"added": 1, "order": "kept"})
    assert ws.blocking("v2", only="lineage") == {}
    ws.write("data/v2.jsonl", "\n".join(lines(ws.read("data/v2.jsonl").splitlines())) + "\n")
    ws.api.stamp("v2", replace=True)
    for options in ([], ["--records-only"]):
        result = ws.cli("check", "v2", "--only", "lineage", *options)
        assert (result.code, words in result.out) == (1, True)


def test_a_mismatch_shows_example_rows_unless_the_change_is_private(ws):
    ws.corpus("v1", rows(range(4)))
    ws.corpus("v2", rows(range(3)), parent="v1", change={"removed": 2})
    ws.corpus("v3", rows(range(3)), parent="v2")
    assert "removed: data/v1.jsonl:4 (id r3)" in ws.cli("check", "v2", "--only", "lineage").out
    ws.config("corpus", "v2", change={"removed": 2, "private": True})
    commands = [
        ["check", "v2"],
        ["diff", "v1", "v2"],
        ["diff", "v3", "v1", "--json"],
        ["diff", "v1", "v3", "--format", "jsonl"],
    ]
    for command in [*commands, ["diff", "v1", "v2", "--reveal"]]:
        assert "r3" not in "".join(ws.cli(*command)[1:])
    ws.cli("diff", "v1", "v2", "--reveal", "--output", ws.root / "rows.jsonl")
    assert json.loads(ws.read("rows.jsonl"))["id"] == "r3"


def test_claims_are_proved_and_outlive_the_other_side(ws):
    ws.corpus("v1", rows(range(3), leg="a") + rows([5], leg="b"))
    claims = [{"same_as": "v1", "where": {"leg": "a"}}, {"subset_of": "v1"}, {"same_as": "v1", "where": {"leg": "c"}}]
    ws.corpus("v2", rows(range(3), leg="a") + rows([6], leg="b"), parent="v1", claims=claims)
    expected = {"lineage:claim:2": "fail", "lineage:claim:3": "fail"}
    assert ws.blocking("v2", only="lineage") == expected
    (ws.root / "data/v1.jsonl").unlink()
    ws.config("corpus", "v2", claims=[*claims, {"disjoint_from": "v1"}])
    assert ws.blocking("v2", only="lineage") == expected | {"lineage:claim:4": "unknown"}


def test_a_parent_that_changed_since_fails(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.jsonl("data/v1.jsonl", rows(range(2)))
    ws.api.stamp("v1", replace=True)
    assert ws.blocking("v2", only="lineage") == {"lineage:parent:v1": "fail"}
    assert ws.api.resolve("v2").change is None


@pytest.mark.parametrize(
    ("keys", "wrong"),
    [
        ({"change": {"removed": 2, "added": 5}, "sources": {"books": 13}}, None),
        ({"change": {"removed": None, "added": 5}}, None),
        ({"change": {"removed": 2, "added": 4}}, "change"),
        ({"change": {"kept": 9, "removed": 2, "added": 5}}, "parent"),
        ({"sources": {"books": 12}}, "rows-by-source"),
        ({"tallies": {"legs": {"total": 5, "parts": {"a": 2, "b": 2}}}}, "legs"),
        ({"expect": {"rows": 13, "splits": {"train": {"rows": 10}, "val": {"rows": 2}}}}, "rows-by-split"),
    ],
)
def test_declared_counts_must_add_up(ws, keys, wrong):
    ws.source("books")
    ws.config("corpus", "v1", expect={"rows": 10})
    ws.config("corpus", "v2", **{"parent": "v1", "expect": {"rows": 13}} | keys)
    assert ws.blocking("v2", only="tallies") == ({f"tallies:{wrong}": "fail"} if wrong else {})


def test_missing_fields_and_repeated_ids_fail(ws):
    ws.corpus("v1", rows([1, 1], note="x") + rows([2], note=""), rows={"id": "id", "required": ["note"]})
    assert ws.blocking("v1", only="rows") == {"rows:missing:note": "fail", "rows:duplicate-ids": "fail"}


def test_a_row_is_followed_through_renames_runs_and_releases(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", [row | {"id": f"new-{row['id']}"} for row in rows(range(3))], parent="v1")
    ws.corpus("v3", rows([0, 2]), parent="v1")
    ws.config("corpus", "v4", parent="v1", files="absent.jsonl")
    ws.config("run", "a", corpus="v2")
    ws.config("run", "b", corpus="v3", base="a")
    ws.ready("v2")
    ws.api.release("v2")
    found = ws.cli("impact", "--row", "r1", "--json").json
    assert [found[key] for key in ("corpora", "runs", "releases", "unknown", "unaffected")] == [
        ["v1", "v2"],
        ["a", "b"],
        ["v2"],
        ["v4"],
        ["v3"],
    ]


@pytest.mark.parametrize("listed", [["books"], ["books", "bad"]])
def test_a_forbidden_row_is_not_laundered_by_what_the_configs_list(mixed, listed):
    ws = mixed
    ws.config("corpus", "v1", sources=listed)
    ws.corpus("v2", rows([0, 1, 8]) + rows([9], "org/Bad-Set"), parent="v1")
    ws.corpus("v3", rows([0, 1, 8]), parent="v2", sources=["books"])
    ws.corpus("relabelled", rows([0, 1, 8]), parent="v1", sources=["books"])
    ws.corpus("clean", rows([0, 1]), parent="v1", sources=["books"])
    found = [ws.blocking(name, only="sources") for name in ("v3", "relabelled", "clean")]
    assert found == [{"sources:forbidden:bad": "unknown"}, {"sources:forbidden:bad": "fail"}, {}]


@pytest.mark.parametrize(
    ("kind", "name", "edit"),
    [
        ("corpus", "v2", {"parent": None}),
        ("corpus", "v2", {"rows": {"id": "id"}}),
        ("run", "first", {"corpus": "other"}),
    ],
)
def test_an_edit_further_up_sheds_nothing_that_was_stamped(ws, kind, name, edit):
    ws.corpus("v1", rows(range(3)), limitations={"kept": "Licences were not kept."})
    ws.corpus("v2", rows(range(4)), parent="v1", rows={"id": "id", "source": "source"})
    ws.corpus("other", rows([9]))
    ws.config("run", "first", corpus="v2")
    ws.config("run", "second", corpus="other", base="first")
    ws.api.stamp("first"), ws.api.stamp("second")
    assert ws.blocking("second", only="lineage") == {}
    ws.config(kind, name, **edit)
    assert ws.blocking("second", only="lineage") == {f"lineage:ancestor:{name}": "fail"}


@pytest.mark.parametrize("edit", ["rows", "recipe"])
def test_what_was_made_from_a_version_that_no_longer_follows_its_own_lineage_fails(ws, edit):
    ws.corpus("v1", rows(range(6)))
    ws.api.build("v2", parent="v1", shuffle=1)
    ws.api.build("v3", parent="v2", shuffle=2)
    if edit == "rows":
        ws.jsonl("data/v1.jsonl", rows(range(3)))
        ws.api.stamp("v1", replace=True)
    else:
        ws.config("corpus", "v2", build=[{"drop": {"ids": ["r1"]}}])
    assert ws.blocking("v3", only="lineage") == {"lineage:ancestor:v2": "fail"}
    for name in ("v2", "v3"):
        ws.api.build(name, replace=True)
    assert ws.blocking("v3", only="lineage") == {}
