"""Rows keep what was recorded of them in another file, with no `parent` or under other ids."""

import gzip
import json
import os
import shutil
import sys

import pytest
from samples import sentence

from registry import Refused

MIT = {"license": "MIT", "documents": ["cards/copy.md"]}
DOUBT = {"provenance:books": "review"}


def texts(seeds, source="mine", prefix="n"):
    return [{"id": f"{prefix}{seed}", "source": source, "text": sentence(seed)} for seed in seeds]


@pytest.fixture
def ws(ws):
    ws.source("books", "CC-BY-NC-4.0")
    ws.source("mine", "MIT", own=True)
    ws.corpus("v1", texts(range(40), "books", "r") + texts(range(40, 60), prefix="r"), sources=["books", "mine"])
    return ws


def as_own_work(ws, values, **keys):
    ws.corpus("copy", values, sources=["mine"], publish=MIT, **keys)


def objections(ws, subject="copy"):
    found = ws.blocking(subject, only=["provenance"])
    assert found == ws.blocking(subject, only=["provenance"], records_only=True)
    return found


@pytest.mark.parametrize("keys", [{}, {"parent": "v1"}])
def test_rows_under_other_ids_and_another_source_are_noticed_until_they_are_dropped(ws, keys):
    as_own_work(ws, texts([*range(10), *range(100, 200)]), **keys)
    assert objections(ws) == DOUBT
    (finding,) = ws.api.check("copy", only=["provenance"]).findings
    assert "holds 10 rows with its text" in finding.message and "--parent v1 --keep source=books" in finding.mend
    assert "--parent copy --drop overlaps=PART" in finding.mend
    assert ws.cli("build", "part", "--parent", "v1", "--keep", "source=books").code == 0
    assert ws.cli("build", "shuffled", "--parent", "copy", "--shuffle").code == 0
    assert ws.cli("build", "clean", "--parent", "copy", "--drop", "overlaps=part").code == 0
    assert objections(ws, "shuffled") == DOUBT and objections(ws, "clean") == {}


def test_a_copy_reaches_runs_and_impact_and_fails_where_its_source_is_forbidden(ws):
    as_own_work(ws, texts(range(10)))
    ws.config("run", "model", corpus="copy")
    ws.api.stamp("run=model")
    assert objections(ws, "run=model") == DOUBT
    impact = ws.api.impact("source=books")
    assert "copy" in impact.corpora and impact.runs == ("model",)
    ws.config("policy", "default", forbid_sources=["books"])
    assert objections(ws) == {"provenance:books": "fail"}
    ws.config("corpus", "copy", corrected={"source=books": "The books quote our rows."})
    assert objections(ws) == {"provenance:corrected:source=books": "review"}


@pytest.mark.parametrize("seeds", [range(40, 60), [1, 2, *range(100, 200)]], ids=["its own rows", "a few by chance"])
def test_what_is_no_copy_of_another_source_draws_nothing(ws, seeds):
    as_own_work(ws, texts(seeds))
    assert objections(ws) == {}


def test_a_later_version_does_not_become_the_origin_of_an_earlier_one(ws):
    as_own_work(ws, texts(range(100, 120)))
    ws.corpus("later", texts(range(100, 130), "books"))
    ws.corpus("child", texts(range(100, 121)), parent="copy")
    assert not ws.api.stamp("copy").written
    assert objections(ws) == objections(ws, "child") == {}


def test_a_withdrawal_holds_for_the_same_rows_in_other_bytes(ws):
    as_own_work(ws, texts(range(100, 120)))
    ws.ready("copy")
    ws.api.release("copy")
    ws.api.withdraw("copy", "The answers are wrong.")
    ws.write("data/packed.jsonl.gz", gzip.compress(ws.read("data/copy.jsonl").encode()))
    ws.corpus("packed", [], files="data/packed.jsonl.gz", sources=["mine"])
    assert ws.blocking("packed", only=["takedowns"]) == {"takedowns:withdrawn:copy": "review"}
    with pytest.raises(Refused, match="withdrawn"):
        ws.api.launch("model", {}, corpus="packed")


def test_a_child_keeps_the_doubt_when_the_first_version_is_gone(ws):
    as_own_work(ws, texts(range(10)))
    for path in ("conf/corpus/v1.yaml", "data/v1.jsonl"):
        (ws.root / path).unlink()
    ws.corpus("child", texts(range(11)), parent="copy")
    assert objections(ws, "child") == DOUBT


def test_short_rows_are_a_copy_where_they_are_half_of_a_corpus(ws):
    short = [{"id": number, "text": f"Word {number}"} for number in range(30)]
    ws.corpus("words", short, rows={"id": "id"})
    as_own_work(ws, short[::-1], rows={"id": "id"})
    assert objections(ws) == DOUBT


def test_a_source_does_not_go_with_its_duplicates_while_their_text_stays(ws):
    as_own_work(ws, texts(range(100, 140)))
    ws.corpus("later", texts(range(100, 120), "books", "b"))
    ws.config("corpus", "both", parent=["copy", "later"], files="data/both.jsonl", build=[{"dedupe": {"by": "text"}}])
    assert ws.api.build("both").rows == 40
    assert objections(ws, "both") == DOUBT


@pytest.mark.parametrize("broken", [False, True])
def test_rows_are_known_again_though_their_config_is_gone_or_broken(ws, broken):
    ws.write("conf/corpus/v1.yaml", "descripton: A slip.") if broken else (ws.root / "conf/corpus/v1.yaml").unlink()
    as_own_work(ws, texts(range(10)))
    assert objections(ws) == DOUBT


@pytest.mark.parametrize(("license", "found"), [("MIT", {"provenance:books": "fail"}), ("CC-BY-NC-SA-4.0", {})])
def test_rows_in_other_bytes_keep_the_terms_of_a_source_that_was_described_anew(ws, license, found):
    ws.source("books", license)
    ws.corpus("copy", texts(range(40), "books"), publish=MIT | {"license": license})
    assert objections(ws) == found


def test_a_withdrawn_version_does_not_come_back_by_its_recipe(ws):
    for name, path in (("first", "first.jsonl"), ("again", "again.jsonl.gz")):
        publish = {"license": "CC-BY-NC-4.0", "documents": f"{name}.md"}
        ws.config("corpus", name, parent="v1", files=path, build=[{"sample": 30}], publish=publish)
    ws.api.build("first")
    ws.ready("first")
    ws.api.release("first")
    ws.api.withdraw("first", "It is wrong.")
    ws.api.build("again")
    assert ws.blocking("again", only="takedowns") == {"takedowns:withdrawn:first": "review"}
    ws.api.build("other", parent="v1", sample=20)
    (found,) = ws.api.check("other", only="takedowns").findings
    assert (found.status, found.message) == ("review", "other may share rows with first, which was withdrawn")


def test_a_withdrawal_follows_the_training_rows_that_a_split_column_leaves(ws):
    own = enumerate(texts(range(300, 330)))
    values = [row | {"source": "tales", "split": "test" if at < 3 else "train"} for at, row in own]
    keys = {"sources": ["tales"], "rows": {"id": "id", "text": "text"}}
    ws.source("tales")
    ws.corpus("mixed", values, **keys)
    ws.ready("mixed")
    ws.api.release("mixed")
    ws.api.withdraw("mixed", "The terms changed.")
    ws.api.build("child", parent="mixed", keep="where.split=train")
    ws.corpus("apart", values[3:], **keys)
    for name in ("child", "apart"):
        with pytest.raises(Refused, match="was withdrawn"):
            ws.api.load(name)


def withdrawn(ws, name):
    ws.ready(name)
    ws.api.release(name)
    ws.api.withdraw(name, "The answers are wrong.")


def out_of_reach(ws, name):
    """As for a colleague, who has neither its file nor the cache."""
    (ws.root / f"data/{name}.jsonl").unlink()
    shutil.rmtree(os.environ["REGISTRY_CACHE_DIR"])


@pytest.mark.parametrize("ended", ["copy", "twin"])
def test_a_withdrawal_holds_for_a_twin_whichever_was_stamped_first(ws, ended):
    as_own_work(ws, texts(range(100, 150)))
    ws.corpus("twin", texts(range(100, 150), prefix="t")[::-1], sources=["mine"])
    ws.corpus("part", texts(range(100, 149), prefix="p"), sources=["mine"])
    withdrawn(ws, ended)
    (other,) = {"copy", "twin"} - {ended}
    assert ws.blocking(other, only="takedowns", records_only=True) == {f"takedowns:withdrawn:{ended}": "review"}
    with pytest.raises(Refused, match="was withdrawn"):
        ws.api.load(other)
    assert ws.api.load("part")


def test_a_withdrawal_of_what_replaced_the_copied_rows_does_not_reach_the_copy(ws):
    as_own_work(ws, texts(range(100, 150)))
    ws.corpus("twin", texts(range(100, 150), prefix="t"), sources=["mine"])
    ws.jsonl("data/copy.jsonl", texts(range(200, 250)))
    ws.api.stamp("copy", replace=True)
    withdrawn(ws, "copy")
    assert ws.api.load("twin")


def test_a_source_that_is_recorded_later_reaches_an_earlier_twin_and_what_is_made_of_it(ws):
    as_own_work(ws, texts(range(100, 120)))
    ws.config("run", "model", corpus="copy")
    ws.api.stamp("run=model")
    ws.corpus("original", texts(range(100, 120), "books"))
    ws.api.build("child", parent="copy", sample=15)
    assert objections(ws) == objections(ws, "run=model") == objections(ws, "child") == DOUBT
    ws.config("corpus", "original", corrected={"source=books": "They are our own."})
    assert objections(ws) == {}


@pytest.mark.parametrize("ours", [{}, {"text": ["text", "note"]}])
@pytest.mark.parametrize("reachable", [True, False])
def test_a_further_column_in_the_training_text_hides_no_copy(ws, ours, reachable):
    ws.corpus("tales", texts(range(100, 200), "books"), rows={"id": "id", "text": "text"})
    if not reachable:
        out_of_reach(ws, "tales")
    as_own_work(ws, [row | {"note": "Exported by hand"} for row in texts(range(100, 200))], rows={"id": "id"} | ours)
    assert objections(ws) == DOUBT


def test_a_corrected_layout_is_searched_again(ws):
    renamed = [{"id": row["id"], "body": row["text"], "note": "Exported by hand"} for row in texts(range(10))]
    as_own_work(ws, renamed, rows={"id": "id"})
    ws.config("corpus", "copy", rows={"id": "id", "text": "body"})
    ws.api.stamp("copy", replace=True)
    assert objections(ws) == DOUBT


@pytest.mark.parametrize(
    ("seeds", "found"),
    [(range(63), DOUBT), (range(0, 40, 2), {}), (range(40), DOUBT), ([*range(40, 60), *range(100, 200)], {})],
    ids=["appended", "too few to tell", "one source", "its own rows"],
)
def test_rows_are_known_by_a_sample_where_their_files_are_out_of_reach(ws, seeds, found):
    out_of_reach(ws, "v1")
    as_own_work(ws, texts(seeds))
    assert objections(ws) == found


@pytest.mark.parametrize(
    ("seeds", "refused"), [(range(100, 400), True), (range(100, 410), True), (range(101, 401), False)]
)
def test_a_withdrawal_is_known_by_a_sample_and_holds_in_full_unless_a_row_was_changed(ws, seeds, refused):
    as_own_work(ws, texts(range(100, 400)))
    withdrawn(ws, "copy")
    out_of_reach(ws, "copy")
    ws.corpus("again", texts(seeds, prefix="a"), sources=["mine"])
    (finding,) = ws.api.check("again", only="takedowns").findings
    assert finding.status == "review" and f"holds {'the data' if refused else 'part'} of copy" in finding.message


def test_no_row_with_a_personal_value_is_sampled(ws):
    letters = [{"id": at, "source": "mine", "text": f"Write to sam{at}@posteo.de"} for at in range(40)]
    as_own_work(ws, [*letters, *texts(range(100, 103))])
    assert len(json.loads(ws.read("manifests/corpus/copy.json"))["provenance"]["sample"]["prints"]) == 3 * 16


def test_the_source_of_a_corpus_that_is_only_declared_holds_for_its_bytes(ws):
    as_own_work(ws, texts(range(100, 103)))
    ws.config("corpus", "listed", sources=["books"], expect={"sha256": ws.api.resolve("copy").sha256})
    assert objections(ws) == {"provenance:books": "fail"}


def test_a_twin_answers_for_the_policy_that_it_leaves_out_and_for_what_failed(ws):
    ws.config("policy", "strict", attestations={"t": {"command": [sys.executable, "-c", "raise SystemExit(1)"]}})
    as_own_work(ws, texts(range(100, 120)))
    ws.config("corpus", "copy", publish=MIT | {"policy": ["strict"]})
    ws.api.stamp("copy")
    assert not ws.api.attest("copy", "t").ok
    ws.corpus("twin", texts(range(100, 120), prefix="t"), sources=["mine"])
    assert ws.blocking("twin", only="policies") == {"policies:left-out:strict": "review", "policies:failed:t": "review"}


def test_a_system_turn_hides_no_copy(ws):
    chats = [
        [{"role": "user", "content": sentence(n)}, {"role": "assistant", "content": "Yes."}] for n in range(100, 110)
    ]
    ws.corpus("chats", [{"messages": turns} for turns in chats], rows={"text": "messages"})
    system = {"role": "system", "content": "You are helpful."}
    as_own_work(ws, [{"messages": [system, *turns]} for turns in chats], rows={"text": "messages"})
    assert objections(ws) == DOUBT


def test_one_file_of_a_withdrawn_version_is_read_under_another_name(ws):
    ws.jsonl("more.jsonl", texts(range(200, 203)))
    as_own_work(ws, texts(range(100, 120)), files=["data/copy.jsonl", "more.jsonl"])
    withdrawn(ws, "copy")
    ws.corpus("part", [], files="data/copy.jsonl", sources=["mine"])
    assert ws.blocking("part", only="takedowns") == {"takedowns:withdrawn:copy": "review"}
    ws.ready("part")
    ws.api.signoff("part")
    ws.api.release("part")
    ws.commit()
    assert ws.blocking("part", records_only=True) == {} and ws.api.load("part", released=True)


def test_a_build_may_drop_the_last_row_that_has_a_field(ws):
    values = [*texts(range(100, 110)), *(row | {"title": "A thread"} for row in texts(range(110, 115), "books"))]
    ws.corpus(
        "mixed", values, sources=["mine", "books"], rows={"id": "id", "source": "source", "text": ["text", "title"]}
    )
    ws.jsonl("quiz.jsonl", [{"q": sentence(999)}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    assert ws.api.build("clean", parent="mixed", drop="source=books").rows == 10
    assert ws.api.prepare("clean").ok and ws.api.diff("mixed", "clean").rows["removed"] == 5
    assert ws.api.build("less", parent="clean", sample=5).rows == 5
    assert ws.cli("add", "next", ws.jsonl("next.jsonl", texts(range(100, 111))), "--parent", "clean").code == 0


def test_prompts_do_not_answer_for_a_later_version_that_adds_a_models_answers_to_them(ws):
    ws.source("writer", "CC-BY-NC-4.0", type="model")
    as_own_work(ws, prompts := texts(range(100, 140)), rows={"id": "id", "text": "text"})
    answered, layout = [row | {"reply": "It is so."} for row in prompts], {"id": "id", "text": ["text", "reply"]}
    ws.corpus("answered", answered, sources=["mine"], generated_by="writer", rows=layout)
    assert objections(ws) == {}


def test_one_long_text_of_an_ancestors_source_is_no_chance(ws):
    ws.api.build("clean", parent="v1", drop="source=books")
    as_own_work(ws, texts([1, *range(40, 60)]), parent="clean")
    assert objections(ws) == DOUBT


@pytest.mark.parametrize("withdrawn_first", [True, False])
@pytest.mark.parametrize("seeds", [range(101, 160), [*range(100, 130), *range(300, 400)]], ids=["all but one", "half"])
def test_part_of_a_withdrawn_version_needs_a_sign_off_without_a_parent_too(ws, seeds, withdrawn_first):
    ws.corpus("old", texts(range(100, 160)), sources=["mine"])
    ws.ready("old")
    ws.api.release("old")
    steps = [
        lambda: ws.api.withdraw("old", "The answers are wrong."),
        lambda: as_own_work(ws, texts(seeds, prefix="x")),
    ]
    for step in steps if withdrawn_first else reversed(steps):
        step()
    assert ws.blocking("copy", only=["takedowns"]) == {"takedowns:withdrawn:old": "review"}
    assert ws.cli("build", "clean", "--parent", "copy", "--drop", "overlaps=old").code == (len(seeds) < 100) * 2
    if len(seeds) > 100:
        assert ws.blocking("clean", only=["takedowns"]) == {}


@pytest.mark.parametrize(("seeds", "doubted"), [(range(100, 170), True), (range(100, 160), False)])
def test_held_out_rows_do_not_become_training_data_by_leaving_out_the_parent(ws, seeds, doubted):
    ws.jsonl("data/test.jsonl", texts(range(160, 170)))
    files = {"train": "data/split.jsonl", "test": "data/test.jsonl"}
    ws.corpus("split", texts(range(100, 160)), files=files, sources=["mine"])
    as_own_work(ws, texts(seeds, prefix="x"))
    assert ws.blocking("copy", only=["splits"]) == ({"splits:trained-on:split": "review"} if doubted else {})


@pytest.mark.parametrize(("seeds", "doubted"), [(range(100, 150), True), (range(110, 160), False)])
def test_a_banned_domain_is_known_in_a_copy_that_has_neither_its_address_nor_a_parent(ws, seeds, doubted):
    hosts = ["banned.example"] * 10 + ["other.example"] * 50
    pages = [row | {"url": f"https://{host}/a"} for row, host in zip(texts(range(100, 160)), hosts, strict=True)]
    ws.corpus("pages", pages, sources=["mine"], rows={"id": "id", "source": "source", "text": "text"})
    as_own_work(ws, texts(seeds, prefix="x"))
    assert ws.cli("takedown", "--domain", "banned.example", "--reason", "A request.").code == 0
    assert ws.blocking("copy", only=["takedowns"]) == ({"takedowns:address:copy": "review"} if doubted else {})


def test_a_sign_off_on_copied_rows_does_not_cover_terms_that_their_source_gets_later(ws):
    as_own_work(ws, texts([*range(10), *range(100, 200)]))
    ws.ready("copy")
    ws.api.signoff("copy")
    ws.api.release("copy")
    assert ws.blocking("copy") == {}
    ws.source("books", "CC-BY-NC-ND-4.0")
    ws.api.stamp("v1", replace=True)
    ws.commit()
    assert ws.blocking("copy") == ws.blocking("copy", records_only=True) == DOUBT
    with pytest.raises(Refused, match="not published"):
        ws.api.publish("copy", to=ws.root.parent / "out")


def test_a_sign_off_on_a_withdrawn_parent_does_not_cover_its_next_withdrawal(ws):
    ws.corpus("old", texts(range(100, 160)), sources=["mine"])
    withdrawn(ws, "old")
    ws.api.build("child", parent="old", sample=30)
    ws.ready("child")
    ws.api.signoff("child")
    ws.api.release("child")
    assert "It was withdrawn, which a release would undo: The answers are wrong." in ws.cli("prepare", "old").out
    ws.commit()
    ws.api.release("old")
    ws.api.withdraw("old", "It holds private letters.")
    ws.commit()
    assert ws.blocking("child", records_only=True) == {"lineage:withdrawn:old": "review"}
    with pytest.raises(Refused, match="not published"):
        ws.api.publish("child", to=ws.root.parent / "out")


@pytest.mark.parametrize(
    ("made", "doubted"),
    [
        ({"parent": ["public", "v1"], "sample": 80}, True),
        ({"parent": "v1", "keep": "source=books"}, True),
        ({"parent": "v1", "keep": "source=mine"}, False),
        ({"parent": "public", "shuffle": True}, False),
    ],
)
def test_a_withdrawal_reaches_what_is_made_anew_from_its_unreleased_parent(ws, made, doubted):
    ws.corpus("public", texts(range(100, 160)), sources=["mine"])
    ws.ready("public")
    ws.api.release("public")
    ws.api.build("part", parent="v1", keep="source=books")
    ws.api.build("old", parent=["public", "part"], license="CC-BY-NC-4.0")
    withdrawn(ws, "old")
    ws.api.build("new", **made)
    doubt = {"takedowns:withdrawn:old": "review"}
    assert ws.blocking("new", only="takedowns", records_only=True) == (doubt if doubted else {})
    assert (ws.blocking("v1", only="takedowns"), ws.blocking("public", only="takedowns")) == (doubt, {})


def test_training_on_what_a_released_sibling_holds_out_is_doubted_until_the_split_is_back(ws):
    split = {"split": {"test": 0.2}, "license": "CC-BY-NC-4.0"}
    ws.api.build("first", parent="v1", **split)
    ws.ready("first")
    ws.api.release("first")
    ws.api.build("whole", parent="v1", dedupe="text")
    ws.api.build("again", parent="whole", **split)
    assert ws.blocking("whole", only="splits") == {"splits:trained-on:first": "review"}
    assert ws.blocking("again", only="splits") == {}
    ws.api.stamp("v1")
    assert ws.blocking("v1", only="splits") == {}
    shutil.rmtree(ws.root / "data/first")
    shutil.rmtree(os.environ["REGISTRY_CACHE_DIR"])
    ws.api.build("unseen", parent="v1", sample=50)
    assert ws.blocking("unseen", only="splits") == {}


def test_a_build_does_not_publish_the_address_by_which_it_drops_rows(ws):
    ws.corpus("mail", [*texts([100]), texts([101])[0] | {"author": "jane.roe@gmail.com"}], sources=["mine"])
    before = ws.files()
    refused = ws.cli("build", "v2", "--parent", "mail", "--drop", "where.author=jane.roe@gmail.com")
    assert refused.code and "jane.roe" not in refused.out + refused.err and ws.files() == before
    assert ws.api.build("v2", parent="mail", drop="contains=jane.roe@gmail.com").rows == 1


def released_part(ws, name, **steps):
    ws.api.build(name, parent="v1", license="CC-BY-NC-4.0", **steps)
    ws.ready(name)
    ws.api.release(name)


@pytest.mark.parametrize("records_only", [False, True])
def test_a_sibling_that_was_released_before_a_withdrawal_does_not_settle_it(ws, records_only):
    ids = [f"r{n}" for n in range(40)]
    for name, kept in (("old", ids[:20]), ("within", ids[:10]), ("apart", ids[20:])):
        released_part(ws, name, keep=f"ids=[{', '.join(kept)}]")
    ws.api.withdraw("old", "There was no consent.")
    ws.api.build("child", parent="within", shuffle=True)
    found = [ws.blocking(one, only="takedowns", records_only=records_only) for one in ("within", "child", "apart")]
    assert found == [{"takedowns:withdrawn:old": "review"}] * 2 + [{}]
    ws.commit()
    ws.api.signoff("within")
    ws.api.release("within")
    assert ws.api.publish("within", to=ws.root.parent / "out").files


def test_a_sign_off_on_a_withdrawn_parent_holds_below_until_rows_are_added(ws):
    ws.corpus("old", texts(range(100, 160)), sources=["mine"])
    withdrawn(ws, "old")
    ws.corpus("clean", texts(range(100, 150)), parent="old")
    ws.api.build("early", parent="clean", shuffle=True)
    doubt = {"lineage:withdrawn:old": "review"}
    assert ws.blocking("early", only="lineage") == doubt
    ws.ready("clean")
    ws.api.signoff("clean")
    ws.api.release("clean")
    ws.config("run", "model", corpus="early")
    ws.api.stamp("run=model")
    ws.corpus("more", texts(range(100, 155)), parent="clean")
    ws.api.build("union", parent=["clean", "old"], dedupe="text")
    found = [ws.blocking(one, only="lineage") for one in ("early", "model", "more", "union")]
    assert found == [{}, {}, doubt, doubt]


def test_a_later_release_from_the_same_pool_does_not_hide_what_an_earlier_one_holds_out(ws):
    released_part(ws, "first", keep="source=books", split={"test": 0.3})
    released_part(ws, "second", keep="source=mine", split={"test": 0.3})
    ws.api.build("whole", parent="v1", keep="source=books", sample=35)
    assert ws.blocking("whole", only="splits") == {"splits:trained-on:first": "review"}


def test_an_older_sibling_does_not_take_a_newer_ones_place_unasked(ws, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("registry.ops.release.now", lambda: "2026-01-01T00:00:00Z")
        released_part(ws, "first", sample=10)
    released_part(ws, "second", sample=20)
    ws.api.publish("first", to=tmp_path / "out")
    ws.api.publish("second", to=tmp_path / "out")
    with pytest.raises(Refused, match="no later version"):
        ws.api.publish("first", to=tmp_path / "out")


def signed_off_child(ws, values):
    ws.corpus("old", texts(range(100, 160)), sources=["mine"])
    withdrawn(ws, "old")
    ws.corpus("clean", values, parent="old")
    ws.ready("clean")
    ws.api.signoff("clean")
    ws.api.release("clean")


@pytest.mark.parametrize("way", ["union", "edit"])
def test_a_withdrawn_version_that_is_put_together_again_is_doubted_and_not_loaded(ws, way):
    kept = texts(range(110, 160))
    signed_off_child(
        ws, kept + [row | {"text": f"Redacted {row['id']}."} for row in texts(range(100, 110))] * (way == "edit")
    )
    if way == "union":
        ws.corpus("rest", texts(range(100, 110)), sources=["mine"])
        ws.api.build("again", parent=["clean", "rest"])
    else:
        ws.corpus("again", texts(range(159, 99, -1)), parent="clean")
    assert ws.blocking("again", only="lineage") == {"lineage:withdrawn:old": "review"}
    with pytest.raises(Refused, match="was withdrawn"):
        ws.api.load("again")
    ws.ready("again")
    ws.api.signoff("again")
    ws.api.release("again")
    ws.api.build("shuffled", parent="again", shuffle=True)
    assert ws.api.load("again").files and ws.api.load("shuffled").files


def union_with_unnamed_rows(ws):
    ws.corpus("own", texts(range(100, 160)), sources=["mine"])
    bare = [{"id": f"b{seed}", "text": sentence(seed)} for seed in range(200, 220)]
    ws.corpus("bare", bare, rows={"id": "id"})
    ws.api.build("union", parent=["own", "bare"])
    return [{"source": "mine"} | json.loads(line) for line in ws.read("data/union.jsonl").splitlines()]


def test_rows_that_named_no_source_are_not_given_to_another_unnoticed(ws):
    ws.corpus("filled", union_with_unnamed_rows(ws), parent="union")
    assert ws.blocking("filled", only="sources") == {"sources:relabelled:books": "review"}


def test_a_source_does_not_go_unnoticed_when_every_row_is_rewritten(ws):
    values = [row | {"id": at, "text": row["text"][:-1]} for at, row in enumerate(union_with_unnamed_rows(ws))]
    ws.corpus("anew", values, parent="union", sources=["mine"])
    ws.api.build("child", parent="anew", shuffle=True)
    ws.corpus("swapped", texts([*range(100, 160), *range(300, 320)]), parent="union", sources=["mine"])
    found = [ws.blocking(one, only="sources") for one in ("anew", "child", "swapped")]
    assert found == [{"sources:rewritten:books": "review"}] * 2 + [{}]


def test_keeping_only_the_training_split_mends_no_leak(ws):
    ws.jsonl("data/test.jsonl", texts(range(150, 170), prefix="t"))
    files = {"train": "data/split.jsonl", "test": "data/test.jsonl"}
    ws.corpus("split", texts(range(100, 160)), files=files, sources=["mine"])
    ws.api.build("alone", parent="split", keep="split=train")
    ws.api.build("mended", parent="split", drop="flagged=split_overlap", keep="split=train")
    found = [ws.blocking(one, only="splits") for one in ("alone", "mended")]
    assert found == [{"splits:trained-on:split": "review"}, {}]


def test_a_domains_page_is_known_as_a_turn_of_a_chat(ws):
    hosts = ["banned.example"] + ["other.example"] * 9
    pages = [row | {"url": f"https://{host}/a"} for row, host in zip(texts(range(100, 110)), hosts, strict=True)]
    layout = {"id": "id", "source": "source"}
    ws.corpus("pages", pages, sources=["mine"], rows=layout | {"text": "text"})
    ws.api.takedown(domain="banned.example", reason="A request.")
    turns = [[{"role": "user", "content": "Go on."}, {"role": "assistant", "content": one["text"]}] for one in pages]
    chats = [{"id": at, "source": "mine", "messages": one} for at, one in enumerate(turns)]
    ws.corpus("chat", chats, parent="pages", rows=layout)
    ws.corpus("rest", chats[1:], parent="pages", rows=layout)
    found = [ws.blocking(one, only="takedowns") for one in ("chat", "rest")]
    assert found == [{"takedowns:address:chat": "review"}, {}]


def test_a_parents_hash_does_not_pass_for_its_childs(ws):
    ws.api.build("child", parent="v1", shuffle=True)
    ws.config("corpus", "child", publish=MIT)
    parent = ws.api.resolve("v1").sha256
    for text, doubts in ((f"The sha256 of this dataset is {parent}.", 1), (f"It was made from v1, {parent}.", 0)):
        ws.write("cards/copy.md", f"# Child\n\n{text}\n")
        assert len(ws.blocking("child", only="figures")) == doubts


def test_a_siblings_sign_off_does_not_cover_rows_that_its_child_adds(ws):
    released_part(ws, "old", shuffle=True)
    ws.api.withdraw("old", "Some rows are bad.")
    ws.api.build("good", parent="v1", sample=30, license="CC-BY-NC-4.0")
    ws.ready("good")
    ws.api.signoff("good")
    with pytest.MonkeyPatch.context() as later:
        later.setattr("registry.ops.release.now", lambda: "2999-01-01T00:00:00Z")
        ws.api.release("good")
    ws.api.build("part", parent="good", sample=20)
    pool = [json.loads(line) for line in ws.read("data/v1.jsonl").splitlines()]
    ws.corpus("back", [row | {"text": row["text"][:-1]} for row in pool], parent="good")
    assert [ws.blocking(one, only="takedowns") for one in ("part", "back")] == [
        {},
        {"takedowns:withdrawn:old": "review"},
    ]


def test_cleaning_the_text_does_not_end_a_doubt_about_held_out_rows(ws):
    ws.jsonl("data/test.jsonl", texts(range(160, 170)))
    files = {"train": "data/split.jsonl", "test": "data/test.jsonl"}
    ws.corpus("split", texts(range(100, 160)), files=files, sources=["mine"])
    ws.corpus("merged", texts(range(100, 170)), parent="split")
    ws.corpus("cleaned", [row | {"text": row["text"][:-1]} for row in texts(range(100, 170))], parent="merged")
    ws.corpus("mended", texts(range(100, 160)), parent="merged")
    found = [ws.blocking(one, only="splits") for one in ("cleaned", "mended")]
    assert found == [{"splits:trained-on:split": "review"}, {}]


def test_rows_from_a_second_parent_are_no_rewriting_of_the_first(ws):
    ws.corpus("news", texts(range(100, 150)), sources=["mine"])
    ws.corpus(
        "swapped", texts(range(40, 60), prefix="r") + texts(range(100, 150)), parent=["v1", "news"], sources=["mine"]
    )
    assert ws.blocking("swapped", only="sources") == {}


def test_a_version_that_holds_all_of_a_releases_rows_answers_for_its_policy(ws):
    ws.config("policy", "strict", limits={"personal": 0})
    publish = MIT | {"policy": ["strict"]}
    ws.corpus("first", texts(range(100, 160)), sources=["mine"], publish=publish)
    as_own_work(ws, texts(range(100, 165), prefix="x"))
    assert ws.blocking("copy", only="policies") == {"policies:left-out:strict": "review"}


def cleaned(seeds, template=""):
    """Under other ids, with other punctuation, and with words around the text."""
    return [
        row | {"text": f"<p>{template}{row['text'].replace(' ', ', ')}</p> End."} for row in texts(seeds, prefix="c")
    ]


@pytest.mark.parametrize("template", ["", " ".join(map(sentence, (900, 901, 902))) + " "])
@pytest.mark.parametrize(
    ("train", "test", "moved"),
    [
        (range(110, 170), range(100, 110), 10),
        (range(100, 164), range(164, 170), 4),
        (range(100, 160), range(160, 170), 0),
        (range(100, 160), range(200, 210), 0),
    ],
)
def test_held_out_rows_are_followed_through_a_cleaning_and_a_new_split(ws, template, train, test, moved):
    files = {"train": "data/split.jsonl", "test": "data/test.jsonl"}
    before = [row | {"text": template + row["text"]} for row in texts(range(100, 170))]
    ws.jsonl("data/test.jsonl", before[60:])
    ws.corpus("split", before[:60], files=files, sources=["mine"])
    ws.jsonl("data/test2.jsonl", cleaned(test, template))
    files = {"train": "data/again.jsonl", "test": "data/test2.jsonl"}
    ws.corpus("again", cleaned(train, template), parent="split", files=files)
    found = [one.message for one in ws.api.check("again", only="splits", records_only=True).findings if one.blocks]
    assert found == [f"{moved} of the rows that split holds out are training data in again"] * bool(moved)


def test_a_cleaned_test_split_by_itself_is_a_set_to_evaluate_on(ws):
    ws.jsonl("data/test.jsonl", texts(range(160, 170)))
    ws.corpus("split", texts(range(100, 160)), files={"train": "data/split.jsonl", "test": "data/test.jsonl"})
    ws.corpus("quiz", cleaned(range(160, 170)), parent="split")
    assert ws.blocking("quiz", only="splits") == {}


def as_a_chat(row):
    said = {"system": "Be helpful.", "user": f"{row['instruction']}\n\n{row['input']}", "assistant": row["output"]}
    return {"messages": [{"role": role, "content": content} for role, content in said.items()]}


def as_a_template(row):
    return {"text": "### Instruction:\n{instruction}\n\n### Input:\n{input}\n\n### Response:\n{output}".format(**row)}


@pytest.mark.parametrize("form", [as_a_chat, as_a_template])
@pytest.mark.parametrize("long", [True, False])
def test_rows_that_were_put_into_another_form_are_known_by_their_long_prompts(ws, form, long):
    def tasks(seeds, answers=0):
        prompts = {seed: sentence(seed) if long else f"Task {seed}" for seed in seeds}
        return [
            {"instruction": one, "input": "None", "output": sentence(answers + seed)} for seed, one in prompts.items()
        ]

    ws.corpus("tasks", tasks(range(300, 350)), rows={"text": ["instruction", "input", "output"]})
    values = [*tasks(range(300, 310), 0 if long else 5000), *tasks(range(400, 450))]
    as_own_work(ws, list(map(form, values)), rows={})
    assert objections(ws) == (DOUBT if long else {})


@pytest.mark.parametrize("keys", [{}, {"parent": "tasks"}])
def test_a_sources_prompts_are_still_its_own_with_new_answers(ws, keys):
    def tasks(seeds, source, answers):
        return [
            {"id": f"{source}{at}", "source": source, "prompt": sentence(at), "response": sentence(at + answers)}
            for at in seeds
        ]

    kept = tasks(range(400, 460), "mine", 1000)
    ws.corpus("tasks", kept + tasks(range(300, 310), "books", 1000), sources=["books", "mine"])
    as_own_work(ws, kept + tasks(range(300, 310), "mine", 2000), **keys)
    assert objections(ws) == DOUBT


@pytest.mark.parametrize("keys", [{}, {"parent": "asked"}])
def test_other_answers_to_a_parents_prompts_owe_nothing_to_a_siblings_model(ws, keys):
    def answered(field, seed):
        return [
            {"id": at, "source": "mine", "prompt": sentence(at), field: sentence(seed + at)} for at in range(300, 330)
        ]

    ws.source("gpt", "openai")
    layout = {"id": "id", "source": "source"}
    ws.corpus("asked", answered("response", 1000), sources=["mine"], rows=layout | {"text": ["prompt", "response"]})
    ws.corpus("preferred", answered("chosen", 2000), parent="asked", generated_by="gpt", rows=layout)
    as_own_work(ws, answered("answer", 3000), rows=layout, **keys)
    assert objections(ws) == {}
    ws.corpus(
        "partly", answered("chosen", 2000)[:10] + answered("chosen", 4000)[10:], sources=["mine"], rows=layout, **keys
    )
    assert objections(ws, "partly") == {"provenance:gpt": "review"}


def test_a_source_may_go_while_the_others_rows_get_new_ids_and_another_form(ws):
    ws.corpus("mix", texts(range(100, 110), "books") + texts(range(110, 160)), sources=["books", "mine"])
    ws.corpus(
        "clean",
        [row | {"id": at, "text": row["text"][:-1]} for at, row in enumerate(texts(range(110, 160)))],
        parent="mix",
        sources=["mine"],
    )
    assert ws.blocking("clean", only="sources") == {}


@pytest.mark.parametrize(
    ("change", "doubted"),
    [
        (lambda row: row | {"source": "tales"}, True),
        (lambda row: row | {"source": "tales", "grade": 3}, False),
        (lambda row: row | {"source": "tales", "text": row["text"] + " More."}, False),
    ],
)
def test_a_child_that_only_corrects_the_labels_corrects_its_parent_too(ws, change, doubted):
    ws.source("tales", "CC-BY-NC-4.0")
    own = texts(range(300, 320))
    ws.corpus("first", own, sources=["mine"], rows={"id": "id", "source": "source", "text": "text"})
    ws.corpus("second", [*map(change, own[:5]), *own[5:]], parent="first", sources=["mine", "tales"])
    ws.api.build("sibling", parent="first", shuffle=1)
    for name in ("first", "sibling"):
        assert ws.blocking(name, only="provenance") == ({"provenance:tales": "review"} if doubted else {})
        assert (name in ws.api.impact("source=tales").corpora) == doubted


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
@pytest.mark.parametrize(("first_held_out", "found"), [(160, "unknown"), (120, None)])
def test_held_out_rows_are_not_looked_for_in_files_that_were_written_over(ws, ending, first_held_out, found):
    def write(values, cut, end):
        for name, part in ("train", values[:cut]), ("test", values[cut:end]):
            lines = [",".join(part[0]), *(",".join(f'"{one}"' for one in row.values()) for row in part)]
            ws.write(f"set/{name}.{ending}", "\n".join(lines if ending == "csv" else map(json.dumps, part)) + "\n")

    values = [{"id": n, "prompt": sentence(500 + n), "answer": sentence(900 + n) * 3} for n in range(200)]
    write(values, 120, 160)
    ws.api.add("first", "set", license="MIT")
    write([row | {"answer": f"So: {row['answer']}"} for row in values], first_held_out, first_held_out + 40)
    ws.api.add("second", "set", parent="first")
    assert ws.blocking("second", only="splits") == ({"splits:trained-on:first": found} if found else {})


@pytest.mark.parametrize(("seeds", "found"), [(range(105, 125), {"provenance:tales": "review"}), (range(200, 220), {})])
def test_dropping_a_source_does_not_clear_its_copies_in_another_parent(ws, seeds, found):
    ws.source("tales", "CC-BY-NC-4.0")
    ws.corpus("original", texts(range(100, 120), "tales", "t"), sources=["tales"])
    ws.corpus("collection", texts(seeds), sources=["mine"])
    ws.api.build("mix", parent=["original", "collection"])
    ws.api.build("without", parent="mix", drop="source=tales")
    assert ws.blocking("without", only="provenance") == found


@pytest.mark.parametrize(("kept", "found"), [(20, {"licenses:column:GPL-3.0-only": "review"}), (10, {})])
@pytest.mark.parametrize("header", ["Header.", " ".join(map(sentence, range(800, 806)))])
def test_a_licence_column_holds_for_rows_that_a_script_cleaned_or_cut(ws, header, kept, found):
    own = [row | {"text": row["text"] + " " + sentence(700 + n)} for n, row in enumerate(texts(range(300, 320)))]
    raw = [
        row | {"text": f"{header} {row['text']}", "license": "gpl-3.0-only" if n > 9 else "mit"}
        for n, row in enumerate(own)
    ]
    ws.corpus("raw", raw, sources=["mine"], rows={"id": "id", "source": "source", "text": "text"})
    ws.corpus("clean", own[:kept], parent="raw", publish=MIT)
    assert ws.blocking("clean", only="licenses") == found


def test_a_build_that_drops_a_models_rows_is_free_of_that_model(ws):
    ws.source("gpt", "openai")
    ws.source("tales")
    ws.corpus("written", texts(range(100, 120), "tales", "t"), sources=["tales"], generated_by="gpt")
    ws.corpus("ours", texts(range(200, 220)), sources=["mine"])
    ws.api.build("mix", parent=["written", "ours"])
    ws.api.build("without", parent="mix", drop="source=tales")
    assert ws.blocking("without", only=["provenance", "licenses"]) == {}


def test_a_download_that_was_taken_for_own_work_keeps_its_credit(ws):
    ws.corpus("theirs", texts(range(300, 305)), sources=["mine"], publish={"creator": "The mine project"})
    for creator, found in ("Our Team", {"licenses:own:mine": "review"}), ("The mine project", {}):
        ws.corpus("mix", texts(range(300, 309)), parent="theirs", publish={"license": "MIT", "creator": creator})
        assert ws.blocking("mix", only="licenses") == found


def refresh_v1(ws):
    """Its name now stands for other rows."""
    ws.jsonl("data/v1.jsonl", texts(range(500, 520), "books", "r") + texts(range(520, 540), prefix="r"))
    ws.api.stamp("v1", replace=True)


def delete_v1(ws):
    (ws.root / "data/v1.jsonl").unlink()
    shutil.rmtree(os.environ["REGISTRY_CACHE_DIR"])


@pytest.mark.parametrize("lose", [refresh_v1, delete_v1])
@pytest.mark.parametrize("name", ["copy", "again", "child"])
def test_a_copy_that_was_found_stays_on_record_once_its_origin_is_out_of_reach(ws, lose, name):
    values = texts([*range(10), *range(100, 130)])
    as_own_work(ws, values)
    lose(ws)
    keys = {"parent": "copy"} if name == "child" else {}
    ws.corpus(name, [*values, *texts([200])], stamp=False, sources=["mine"], publish=MIT, **keys)
    ws.api.stamp(name, replace=True)
    assert objections(ws, name) == DOUBT
    (found,) = ws.api.check(name, only="provenance").findings
    assert lose is delete_v1 or "drop those rows" not in found.mend


def test_a_restamp_without_the_copied_rows_ends_the_doubt(ws):
    as_own_work(ws, texts([*range(10), *range(100, 130)]))
    ws.jsonl("data/copy.jsonl", texts(range(100, 130)))
    ws.api.stamp("copy", replace=True)
    assert objections(ws) == {}


def test_a_copy_owes_what_a_restamp_of_its_origin_left_out(ws):
    ws.corpus("v1", texts(range(61), prefix="r"), stamp=False, sources=["mine"], rows={"id": "id"})
    ws.api.stamp("v1", replace=True)
    as_own_work(ws, texts(range(62)))
    assert objections(ws, "v1") == objections(ws) == DOUBT


def test_another_versions_test_file_among_training_files_is_doubted(ws):
    for name, seeds in {"train": range(100, 140), "test": range(140, 145), "more": range(200, 240)}.items():
        ws.jsonl(f"{name}.jsonl", texts(seeds))
    ws.corpus("exam", [], files={"train": "train.jsonl", "test": "test.jsonl"}, sources=["mine"])
    ws.corpus("mix", [], files=["more.jsonl", "test.jsonl"], sources=["mine"])
    assert ws.blocking("exam", only="splits") == {}
    assert ws.blocking("mix", only="splits") == {"splits:trained-on:exam": "review"}


@pytest.mark.parametrize(("kept", "found"), [(range(0), {}), (range(10), DOUBT)])
def test_a_copy_of_replaced_bytes_ends_when_the_cache_shows_it_gone(ws, kept, found):
    as_own_work(ws, texts([*range(10), *range(40, 60), *range(100, 130)]))
    refresh_v1(ws)
    ws.jsonl("data/copy.jsonl", texts([*kept, *range(40, 60), *range(100, 131)]))
    ws.api.stamp("copy", replace=True)
    assert objections(ws) == found


@pytest.mark.parametrize(("kept", "found"), [(range(40, 60), {}), (range(60), DOUBT)])
def test_rows_that_are_relabelled_in_place_keep_their_source(ws, kept, found):
    for more in ([], [200]):
        ws.corpus("v1", texts([*kept, *more], prefix="r"), stamp=False, sources=["mine"])
        ws.api.stamp("v1", replace=True)
        assert objections(ws, "v1") == found
    ws.jsonl("data/v1.jsonl", texts(range(40, 61), prefix="r"))
    ws.api.stamp("v1", replace=True)
    assert objections(ws, "v1") == {}


def test_a_copy_that_is_reshaped_after_its_origin_was_deleted_stays_on_record(ws):
    values = texts([*range(10), *range(100, 130)])
    as_own_work(ws, values, rows={"text": "text"})
    (ws.root / "data/v1.jsonl").unlink()
    ws.corpus("copy", [{"prompt": one["text"], "answer": "So."} for one in values], stamp=False, sources=["mine"])
    ws.config("corpus", "copy", rows={"text": ["prompt", "answer"]})
    ws.api.stamp("copy", replace=True)
    assert objections(ws) == DOUBT


@pytest.mark.parametrize(
    ("keys", "doubt"),
    [
        ({"disclosures": {"advice": {"state": "The answers were not checked."}}}, "provenance:unsaid:mix"),
        ({"generated_by": "model"}, "provenance:model"),
        ({"publish": MIT | {"policy": "strict"}}, "policies:left-out:strict"),
    ],
)
def test_a_mix_that_is_made_again_from_its_parts_is_asked_for_what_the_last_one_declared(ws, keys, doubt):
    ws.source("model", "MIT", type="model")
    for at, name in enumerate("abc", 1):
        ws.corpus(name, texts(range(100 * at, 100 * at + 20)), sources=["mine"])
    ws.config("corpus", "mix", parent=["a", "b"], files="data/mix.jsonl", build=[], **{"publish": MIT} | keys)
    if "publish" in keys:
        ws.config("policy", "strict", limits={"personal": 0})
    ws.api.prepare("mix")
    ws.commit()
    ws.api.release("mix")
    ws.api.build("again", parent=["a", "b", "c"])
    ws.api.build("other", parent="c", shuffle=1)
    assert ws.blocking("again", only=["provenance", "policies"]) == {doubt: "review"}
    assert ws.blocking("other", only=["provenance", "policies"]) == {}


@pytest.mark.parametrize("keys", [{}, {"parent": "copy"}])
def test_a_few_rows_of_a_copy_on_record_are_no_chance(ws, keys):
    as_own_work(ws, texts([*range(10), *range(100, 130)]))
    name = "sample" if keys else "copy"
    ws.corpus(name, texts([0, *range(100, 130)]), stamp=False, sources=["mine"], publish=MIT, **keys)
    ws.api.stamp(name, replace=True)
    assert objections(ws, name) == DOUBT


def test_a_source_of_replaced_bytes_is_not_asked_for_again_below_a_release_that_read_it(ws):
    ws.corpus("draft", texts(range(100, 130)), rows={"id": "id"}, sources=["books", "mine"], publish=MIT)
    ws.corpus("draft", texts(range(100, 120)), stamp=False, rows={"id": "id"}, sources=["mine"], publish=MIT)
    ws.api.stamp("draft", replace=True)
    ws.corpus("next", texts(range(100, 110)), parent="draft")
    assert objections(ws, "draft") == objections(ws, "next") == DOUBT
    ws.ready("draft")
    ws.api.signoff("draft")
    ws.api.release("draft")
    assert objections(ws, "next") == {}
