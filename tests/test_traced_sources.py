"""A row that names no source has that of the parent's row which it is."""

import pytest
from builder import rows

from registry.ledger.store import manifest_path, writing
from registry.model.entity import Ref
from registry.model.records.structs import amended

LAYOUT = {"id": "id", "tokens": {"column": "n"}}


def of(source, numbers):
    """Every source numbers its rows alike."""
    return [{"id": n, "text": f"{source} says {n}", "n": 2} for n in numbers]


A, B = of("web", range(4)), of("wiki", range(3))


@pytest.fixture
def two(ws):
    for name in ("web", "wiki", "bad"):
        ws.source(name)
    ws.config("policy", "default", forbid_sources=["bad"])
    ws.corpus("a", A, rows=LAYOUT, sources=["web"])
    ws.corpus("b", B, rows=LAYOUT, sources=["wiki"])
    return ws


def measured(ws, name):
    return {source: one.rows for source, one in ws.api.resolve(name).sources.items() if one.basis == "measured"}


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        (A + B, (4, 3)),
        ([row | {"id": n} for n, row in enumerate(B + A)], (4, 3)),
        (A[:1] + B * 3, (1, 9)),
        ([*A[:3], A[3] | {"text": "mended"}, *B], (4, 3)),
        ([row | {"id": n, "split": "a"} for n, row in enumerate(B + A)], (4, 3)),
    ],
    ids=["joined", "renumbered", "upsampled", "edited", "another column"],
)
def test_a_union_has_rows_by_source_under_a_forbidding_policy(two, values, counts):
    declared = {"web": {"rows": counts[0], "tokens": 2 * counts[0]}, "wiki": counts[1]}
    two.corpus("mix", values, parent=["a", "b"], sources=declared)
    assert measured(two, "mix") == dict(zip(("web", "wiki"), counts, strict=True))
    assert two.blocking("mix", only="sources") == two.blocking("mix", only="sources", records_only=True) == {}
    two.config("corpus", "mix", sources=declared | {"wiki": 2})
    assert two.blocking("mix", only="sources") == {"sources:rows:wiki": "fail"}


@pytest.mark.parametrize("values", [A + B + of("bad", [9]), of("bad", range(4)), A[:1] + of("bad", [1, 2, 3])])
def test_a_row_that_no_parent_holds_leaves_the_doubt(two, values):
    two.corpus("mix", values, parent=["a", "b"])
    assert (measured(two, "mix"), two.blocking("mix", only="sources")) == ({}, {"sources:rows": "unknown"})


def test_a_row_that_two_parents_hold_counts_once_under_each(two):
    two.corpus("c", A[:2], rows=LAYOUT, sources=["wiki"])
    two.corpus("mix", A + A[:2], parent=["a", "c"])
    assert measured(two, "mix") == {"web": 4, "wiki": 2}


def test_rows_that_name_their_source_mix_with_those_that_are_traced(two):
    two.corpus("named", rows(range(2)))
    two.corpus("mix", rows(range(2)) + B, parent=["named", "b"])
    assert (measured(two, "mix"), two.blocking("mix", only="sources")) == ({"books": 2, "wiki": 3}, {})


def test_a_source_is_followed_through_generations_until_it_is_gone(two):
    two.config("corpus", "b", sources=["bad"])
    two.corpus("mix", A + B, parent=["a", "b"])
    two.corpus("hidden", A + B[:1], parent="mix", sources=["web"])
    assert two.blocking("hidden", only="sources")["sources:forbidden:bad"] == "fail"
    two.jsonl("clean.jsonl", A[:3])
    two.api.add("clean", "clean.jsonl", parent="mix")
    assert (measured(two, "clean"), two.blocking("clean", only="sources")) == ({"web": 3}, {})
    assert set(two.api.impact("bad").corpora) == {"b", "hidden", "mix"}


def test_the_proof_outlives_the_parents_files_and_not_their_descriptions(two, tmp_path, monkeypatch):
    two.corpus("mix", A + B[:1], parent=["a", "b"])
    (two.root / "data/a.jsonl").unlink()
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "cold"))
    assert not two.api.stamp("mix").written and two.blocking("mix", only="sources") == {}
    two.config("corpus", "a", sources=["wiki"])
    two.config("corpus", "b", sources=["web"])
    assert (measured(two, "mix"), two.blocking("mix", only="sources")) == ({}, {"sources:rows": "unknown"})


def test_a_wrong_record_is_found_where_the_rows_are(two):
    two.corpus("mix", A + B, parent=["a", "b"])
    ref = Ref("corpus", "mix")
    with writing(two.root) as writer:
        true = writer.manifest(ref)
        writer.put_manifest(manifest_path(ref), ref, amended(true, traced=amended(true.traced, rows={"web": 7})))
    assert two.blocking("mix", only="sources") == {"sources:traced": "fail"}
    two.api.stamp("mix", replace=True)
    assert two.blocking("mix", only="sources") == {}


def test_a_build_knows_which_parents_copy_it_took_and_the_bytes_remember_it(two):
    two.corpus("c", [*A[:2], *of("bad", [7])], rows=LAYOUT, sources=["bad"])

    def built(name, parents, *steps):
        two.config("corpus", name, parent=parents, files=f"{name}.jsonl", build=list(steps))
        two.api.build(name)
        assert not two.api.stamp(name).written
        return measured(two, name)

    assert built("clean", ["c", "a", "b"], {"drop": {"from": "c"}}, {"shuffle": 1}) == {"web": 4, "wiki": 3}
    assert two.blocking("clean", only=["sources", "provenance"]) == {}
    assert built("later", "clean", {"keep": {"source": "web"}}, {"drop": {"ids": 3}}) == {"web": 3}
    assert built("mixed", ["a", "c"], {"drop": {"from": "a", "ids": 0}}, {"dedupe": {}}) == {"web": 3, "bad": 2}
    for name, blocking in (("clean", set()), ("mixed", {"provenance:bad"})):
        two.write(f"{name}-copy.jsonl", two.read(f"{name}.jsonl"))
        two.config("corpus", f"{name}-copy", files=f"{name}-copy.jsonl", sources=["web", "wiki"])
        two.api.stamp(f"{name}-copy")
        assert set(two.blocking(f"{name}-copy", only="provenance")) == blocking


def test_a_copy_of_one_declared_parent_proves_no_more_than_it(two):
    two.corpus("copy", A, parent="a")
    assert two.blocking("copy", only="sources") == two.blocking("a", only="sources") == {"sources:rows": "unknown"}


def test_a_join_does_not_take_a_parents_unrelated_column_for_its_source(ws):
    ws.source("vendor")
    ws.corpus("v1", rows(range(5)))
    ws.corpus("bought", rows(range(10, 14)), rows={"id": "id"}, sources=["vendor"])
    ws.api.build("both", parent=["v1", "bought"])
    assert ws.blocking("both", only="sources", records_only=True) == {"sources:miscounted:vendor": "fail"}
    ws.config("corpus", "both", rows={"id": "id"})
    ws.api.build("both", replace=True)
    assert ws.blocking("both", only="sources") == {}
    assert {name: one.rows for name, one in ws.api.resolve("both").sources.items()} == {"books": 5, "vendor": 4}


def test_a_parent_with_no_source_does_not_take_the_other_parents(ws):
    ws.corpus("ours", rows(range(5)), rows={"id": "id"})
    ws.corpus("theirs", [{"id": "t", "text": "other words"}], rows={"id": "id"}, sources=None)
    ws.api.build("mix", parent=["ours", "theirs"])
    ws.api.build("small", parent="mix", shuffle=True)
    ws.api.build("clean", parent=["ours", "theirs"], drop="from=theirs")
    found = [ws.blocking(one, only="sources", records_only=True) for one in ("mix", "small", "clean")]
    assert found == [{"sources:none:theirs": "fail"}] * 2 + [{}]


@pytest.mark.parametrize("convert", [False, True])
@pytest.mark.parametrize(("forbid", "status"), [([], "review"), (["robots"], "unknown")])
def test_a_parents_unread_source_field_tells_after_a_join(ws, convert, forbid, status):
    def tasks(numbers, **more):
        return [
            {"id": f"r{at}", "instruction": f"Ask {at}", "input": "it" * (at % 2), "output": "Yes"} | more
            for at in numbers
        ]

    ws.source("robots", "CC-BY-NC-4.0")
    ws.source("mine", "MIT")
    ws.config("policy", "default", forbid_sources=forbid)
    layout = {"id": "id", "text": ["instruction", "input", "output"]}
    ws.corpus("ours", tasks(range(3)), rows=layout, sources=["mine"])
    ws.corpus("download", tasks(range(3, 6), source="flan") + tasks([6, 7], source="robots"), rows=layout)
    ws.api.build("mix", parent=["download", "ours"], convert=convert)
    ws.api.build("clean", parent=["download", "ours"], drop="where.source=robots", convert=convert)
    (found,) = [one for one in ws.api.check("mix", only="sources").findings if one.blocks]
    assert (found.id, found.status, found.message[:19]) == ("sources:unread:robots", status, "2 rows named robots")
    assert ws.blocking("clean", only="sources") == {}


@pytest.fixture
def corrected(ws):
    """Gives a function that builds v1 of own work, releases it, and then declares where its second parent is from."""

    def build_and_correct(**steps):
        ws.source("mine", "MIT", own=True)
        ws.source("alpaca", "CC-BY-NC-4.0")
        for name, size in ("ours", 4), ("theirs", 2):
            pairs = [{"instruction": f"Ask {name} {n}?", "output": f"Answer {n}."} for n in range(size)]
            ws.corpus(name, pairs, rows={}, sources=["mine"], publish={"license": "MIT", "documents": ["README.md"]})
        ws.api.build("v1", parent=["ours", "theirs"], **steps)
        ws.ready("v1")
        ws.api.release("v1")
        ws.config("corpus", "theirs", sources=["alpaca"])
        ws.api.stamp("theirs")

    return build_and_correct


def test_a_source_that_is_declared_after_its_rows_were_converted_is_not_shed(ws, corrected):
    corrected(convert=True)
    ws.write("data/v2.jsonl", ws.read("data/v1.jsonl"))
    ws.config("corpus", "v2", parent="v1", files="data/v2.jsonl", sources=["mine"], publish={"license": "MIT"})
    ws.api.stamp("v2")
    ws.api.build("v3", parent="v1", shuffle=1)
    for name in ("v2", "v3"):
        found = ws.blocking(name, only=["sources", "licenses"])
        assert (found["sources:relabelled:alpaca"], found["licenses:alpaca"]) == ("review", "fail")
        assert measured(ws, name) == {}
    ws.api.build("anew", parent=["ours", "theirs"], convert=True)
    assert ws.blocking("anew", only="sources") == {} and measured(ws, "anew") == {"mine": 4, "alpaca": 2}


def test_a_source_that_is_declared_after_a_build_can_be_dropped_from_it(ws, corrected):
    corrected(shuffle=1)
    ws.api.build("v2", parent="v1", drop="source=alpaca")
    assert ws.blocking("v2", only=["sources", "licenses", "provenance"]) == {}


def test_a_release_whose_config_was_renamed_does_not_stop_a_relative(ws):
    ws.corpus("v1", rows(range(9)))
    ws.api.build("v2", parent="v1", sample=5)
    ws.ready("v2")
    ws.api.release("v2")
    ws.git("mv", "conf/corpus/v2.yaml", "conf/corpus/other.yaml")
    assert ws.api.build("v3", parent="v1", sample=3).steps[0].rows_out == 3
