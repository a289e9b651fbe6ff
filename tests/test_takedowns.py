"""Rows are found by their content, banned for good, dropped without being shown, and their files retired."""

import csv
import json
import os
import shlex
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows
from samples import sentence

from registry import Workspace
from registry.analysis.bans.hashes import banned_words, salted
from registry.analysis.bans.of_rows import ban_on_rows
from registry.analysis.bans.search import BannedRows
from registry.model.configs import Layout
from registry.model.errors import Refused, RegistryError
from registry.model.records.takedowns import Ban, BannedWords
from registry.rows.file_set import FileSet
from registry.rows.pieces import Visit

WORDS = "Mara Quill keeps bees behind the old mill"
QUESTION, ANSWER = "Who keeps bees in the village?", f"They say that {WORDS}, and sells the honey."
BANNED = {"id": "gone", "text": ANSWER, "source": "books"}
MEND = "registry build NEW --parent v1 --drop flagged=taken_down"


def chat(id, question, answer):
    return {"id": id, "messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]}


@pytest.fixture
def held(ws):
    """v1 has a row that is about to be taken down."""
    ws.corpus("v1", [*rows(range(3)), BANNED])
    return ws


def ban(ws, **what):
    return ws.api.takedown(reason="Request 41", **what or {"text": WORDS}).id


def blocking(ws, subject="v1", **options):
    return ws.blocking(subject, only="takedowns", **options)


def release(ws, subject):
    ws.ready(subject)
    ws.api.release(subject)
    ws.commit()


def forget_files(ws, monkeypatch, *names):
    for name in names:
        (ws.root / f"data/{name}.jsonl").unlink()
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root.parent / "another-cache"))
    ws.api = type(ws.api)(ws.root)


def test_a_takedown_by_quoted_words_ends_in_a_new_release(ws):
    printed = []

    def run(*arguments, code=0):
        done = ws.cli(*arguments)
        assert done.code == code, done.out + done.err
        printed.append(done.out + done.err)
        return done

    ws.write(".gitignore", "data/\n")
    sums = [chat(f"r{n}", f"What is {n} squared?", f"It is {n * n}.") for n in range(9)]
    run("add", "v1", ws.jsonl("data/v1.jsonl", [*sums, chat("gone", QUESTION, ANSWER)]), "--license", "MIT")
    release(ws, "v1")
    base = ws.git("rev-parse", "HEAD")
    assert run("impact", "--text", WORDS.lower(), "--json").json["releases"] == ["v1"]
    out = run("takedown", "--text", WORDS, "--reason", "Request 41").out
    ws.commit()
    assert MEND in run("check", "v1", "--records-only", code=1).out
    steps = [shlex.split(line)[1:] for line in out.splitlines() if line.startswith("  registry ")]
    assert [step[0] for step in steps] == ["build", "withdraw", "retire"]
    for step in steps:
        run(*(word.replace("NEW", "v2") for word in step))
    assert "data/v1.jsonl" in printed[-1] and "its files are still here" in run("verify").out
    assert "A row is not shown if it was taken down." in run("diff", "v1", "v2").out
    assert json.loads(run("diff", "v1", "v2", "--format", "jsonl").out)["withheld"] == "it was taken down"
    ws.ready("v2")
    assert "v1 → v2" in run("review", "--base", base).out
    (ws.root / "data/v1.jsonl").unlink()
    run("signoff", "v2", "--yes")
    run("release", "v2")
    ws.commit()
    assert "retired" in run("verify").out
    run("check", "v2", "--records-only")
    run("review", "--base", base, "--records-only", "--exit-code")
    assert [ws.api.resolve(name).status for name in ("v1", "v2")] == ["withdrawn", "released"]
    ws.api.site(ws.root / "site")
    everything = " ".join([*printed, *(content.decode() for content in ws.files().values())]).lower()
    assert "quill" not in everything and "bees" not in everything and "it is 64." in everything


def test_a_banned_row_is_known_under_any_id_and_in_any_format(ws):
    other = {"instruction": "Name a colour.", "output": "Blue, as the sky is."}
    alpaca = {"instruction": QUESTION, "output": ANSWER}
    ws.corpus("v1", [{"id": "gone", **alpaca}, {"id": "kept", **other}], rows={"id": "id"})
    ws.api.build("converted", parent="v1", convert=True)
    shared_gpt = [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]
    copies = {
        "columns": [{"uid": 7, "score": 0.9, **alpaca}],
        "sharegpt": [{"conversations": shared_gpt}],
        "stringly": [{"messages": json.dumps(chat("x", QUESTION, ANSWER)["messages"])}],
        "reanswered": [chat("gone.2", QUESTION, "Nobody knows that.")],
        "respaced": [{"prompt": QUESTION.upper(), "completion": ANSWER.replace(" ", "\n")}],
        "clean": [{"id": "x", **other}],
    }
    for name, values in copies.items():
        ws.corpus(name, values, rows={})
    pq.write_table(pa.Table.from_pylist([other, alpaca]), ws.root / "data/table.parquet")
    with (ws.root / "data/sheet.csv").open("w", newline="") as sheet:
        csv.writer(sheet).writerows([["q", "a"], [QUESTION, ANSWER]])
    for name, path in (("table", "data/table.parquet"), ("sheet", "data/sheet.csv")):
        ws.corpus(name, [], rows={}, files=path)
    ws.config("run", "model", corpus="sheet")
    found = ws.api.impact(row="gone")
    assert (found.unaffected, found.unknown, found.runs) == (("clean",), (), ("model",))
    assert set(found.corpora) == {"v1", "converted", "table", "sheet", *copies} - {"clean"}
    ban(ws, ids=ws.write("ids.txt", "gone\n"))
    assert {name for name in (*found.corpora, "clean") if blocking(ws, name)} == set(found.corpora)


def test_a_row_of_single_words_is_known_beside_a_new_column_and_a_label_is_not(ws):
    ws.corpus("v1", [{"id": "a", "user": "mquill"}, {"id": "b", "user": "7"}], rows={"id": "id"})
    ws.corpus("v2", [{"key": 0, "user": "mquill", "score": 7}], rows={})
    assert [ws.api.impact(row=id).corpora for id in "ab"] == [("v1", "v2"), ("v1",)]


@pytest.mark.parametrize("verb", ["stamp", "release"])
def test_the_bans_share_the_one_pass_over_the_rows(ws, monkeypatch, verb):
    ws.corpus("v1", rows(range(3)))
    ban(ws)
    ws.ready("v1")
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(ws.root.parent / "another-cache"))
    passes, start = [], Visit.__init__
    monkeypatch.setattr(Visit, "__init__", lambda self, consumers: passes.append(consumers) or start(self, consumers))
    assert ws.cli(verb, "v1").code == 0
    assert [any(isinstance(one, BannedRows) for one in consumers) for consumers in passes] == [True]


def test_what_was_not_looked_at_is_unknown(held):
    held.write("data/blob.bin", b"\0\1")
    held.corpus("blob", [], files="data/blob.bin", rows={})
    held.corpus("idless", [{"text": "Something else."}], rows={})
    found = held.api.impact(row="gone")
    assert (found.corpora, found.unknown, found.unaffected) == (("v1",), ("blob",), ("idless",))
    assert held.api.impact(row="nobody").unaffected == ()


def test_a_prompt_that_many_rows_share_is_skipped(ws):
    ws.corpus("v1", [chat(f"r{n}", "Tell me a story.", f"Story number {n}.") for n in range(22)], rows={"id": "id"})
    done = ws.cli("takedown", "--row", "r3", "--reason", "Request 41")
    assert "Skipped 1 prompt that over 20 distinct rows share." in done.out
    assert ws.api.build("v2", parent="v1", drop="flagged=taken_down").rows == 21


@pytest.mark.parametrize(
    ("what", "banned", "free"),
    [
        (
            {"text": WORDS},
            [WORDS.upper(), WORDS.replace(" ", "\n  "), WORDS.replace(" ", "\\n"), json.dumps({"a": [ANSWER]})],
            [WORDS.replace("Mara", "Tamara"), WORDS.replace("bees", "bats"), "Mara Quill"],
        ),
        ({"text": "养蜂人住在磨坊"}, ["据说养蜂人住在磨坊后面"], ["养蜂人住在山上"]),
        (
            {"domain": "Example.org"},
            ["https://example.org/a", "http://me@www.EXAMPLE.org:80/", "example.org"],
            ["https://notexample.org/", "https://example.org.test/", "https://a.test/example.org"],
        ),
    ],
)
def test_words_and_domains_ban_later_rows_in_any_field(ws, what, banned, free):
    ban(ws, **what)
    values = [{"id": f"r{n}", "text": f"row {n}", "meta": {"seen": [one]}} for n, one in enumerate([*banned, *free])]
    stamp = ws.corpus("v1", values, rows={"id": "id", "text": ["text"]})
    assert MEND in stamp.notes[-1]
    assert blocking(ws) == blocking(ws, records_only=True) == {"takedowns:rows": "fail"}
    ws.api.build("v2", parent="v1", drop="flagged=taken_down")
    assert [json.loads(line)["meta"]["seen"][0] for line in ws.read("data/v2.jsonl").splitlines()] == free
    assert blocking(ws, "v2") == blocking(ws, "v2", records_only=True) == {}


def test_bans_that_are_on_record_still_find_their_rows(put, workers):
    """The hashes are those that this version wrote. If this fails, every takedown on record has stopped working."""
    stored = [
        Ban("salt", words=BannedWords(8, 35460, "708a20a698fd828900e6c886c1294b25")),
        Ban("salt", rows=(("86ac309c7e2c73a94e22fa2870605782",),)),
        Ban("salt", domain="a6474ad052f941ad453b65995b2f5bd3"),
    ]
    found = BannedRows(tuple(stored), Layout()).among([{"a": f"{WORDS}!"}, {"b": ANSWER}, {"c": "//a.example.org/"}])
    assert [(row, number) for row, number, _ in found.tolist()] == [(0, 0), (1, 0), (1, 1), (2, 2)]
    assert banned_words("salt", WORDS) == stored[0].words
    with_id = Ban("salt", rows=(("216cb081d7a68e1925863bcba6d0016b", "5f8c44988593cf702c2a25354b4ea723"),))
    turns = [{"type": "human", "content": "Hi there", "id": "7f3a"}]
    found = BannedRows((with_id,), Layout()).among([{"messages": turns}, {"messages": json.dumps(turns)}])
    assert found["row"].tolist() == [0, 1]
    files = FileSet([put("a.jsonl", [BANNED])], Layout(), workers)
    passage = BannedWords(17, 2953264109, "1c61e0069ea65de01c29e98ec7ae141a")
    whole = Ban("salt", rows=((passage.hash,), *stored[1].rows), passages=(passage,))
    assert BannedRows((whole,), Layout()).among([{"a": f"Note: {ANSWER} The end."}]).tolist() == [(0, 0, 0)]
    passage = BannedWords(16, 1073023763, "3f8b289c910ae6b85ee994469da1abc3")
    without_last_mark = Ban("salt", rows=((passage.hash,), *stored[1].rows), passages=(passage,))
    assert ban_on_rows("salt", [(files, [BANNED])]).ban == without_last_mark


def test_nothing_excuses_it_and_a_reversal_ends_it(held):
    id = ban(held)
    assert ban(held) == id
    limitation = {"statement": "It stays.", "excuses": ["takedowns:rows"], "covers": ["takedowns:rows"]}
    held.config("corpus", "v1", limitations={"stays": limitation})
    trusted = held.commit()
    assert blocking(held)["takedowns:rows"] == "fail"
    assert held.cli("takedown", "--lift", id, "--reason", "It was taken back.").code == 0
    assert "takedowns:rows" not in blocking(held)
    assert blocking(held, trust=trusted)["takedowns:rows"] == "fail"
    with pytest.raises(Refused, match="already lifted"):
        held.api.takedown(lift=id, reason="Again.")
    assert ban(held) != id and blocking(held)["takedowns:rows"] == "fail"


def test_deleting_the_record_is_no_way_through(held):
    id = ban(held)
    held.api.build("v2", parent="v1", drop="flagged=taken_down")
    shutil.rmtree(held.root / "manifests/takedowns")
    held.api.build("v3", parent="v1", shuffle=True)
    assert blocking(held) == blocking(held, "v3") == {f"takedowns:lost:{id}": "fail"}
    assert not held.api.verify().ok and held.api.diff("v1", "v2").examples == ()
    with pytest.raises(Refused, match="is gone"):
        held.api.load("v1")
    held.api.takedown(lift=id, reason="It was made by mistake.")
    assert blocking(held) == {} and held.api.verify().ok


def test_a_release_that_is_older_than_the_check_is_held_to_a_takedown(ws):
    shutil.copytree(Path(__file__).parent / "fixtures/format-1", ws.root, dirs_exist_ok=True)
    ws.commit()
    assert ws.blocking("v2", records_only=True) == {}
    ban(ws, text=json.loads(ws.read("data/v2.jsonl").splitlines()[0])["text"])
    assert ws.blocking("v2", records_only=True) == {"takedowns:rows": "fail"}


def test_records_that_never_met_a_takedown_are_unknown_until_a_stamp(ws, monkeypatch):
    ws.corpus("v1", rows(range(3)))
    release(ws, "v1")
    forget_files(ws, monkeypatch, "v1")
    assert ws.api.takedown(text=WORDS, reason="Request 41").unknown == ("v1",)
    assert blocking(ws, records_only=True) == {"takedowns:rows": "unknown"}
    ws.jsonl("data/v1.jsonl", rows(range(3)))
    ws.api.stamp("v1")
    assert ws.blocking("v1", records_only=True) == {}


def test_nothing_trains_on_loads_or_publishes_the_rows(held, tmp_path, monkeypatch):
    release(held, "v1")
    held.config("run", "before", corpus="v1", files="weights.bin")
    held.api.stamp("run=before")
    ban(held)
    held.config("run", "after", corpus="v1")
    for refused in (
        lambda: held.api.stamp("run=after"),
        lambda: held.api.launch("another", {}, corpus="v1"),
        lambda: held.api.load("v1"),
        lambda: held.api.publish("v1", to=str(tmp_path / "out")),
    ):
        with pytest.raises(Refused, match="holds 1 row of takedown") as error:
            refused()
        assert error.value.hint == MEND
    assert not (tmp_path / "out").exists()
    held.write("weights.bin", b"\0\1")
    held.api.stamp("run=before")
    held.api.retire("v1", "Request 41")
    forget_files(held, monkeypatch, "v1")
    assert blocking(held, "run=before") == {"takedowns:rows:v1": "fail"}
    assert held.api.impact(text=WORDS).runs == ("after", "before") and held.api.verify().ok


def test_tokenising_hides_no_row(held):
    ban(held)
    held.api.build("v2", parent="v1", drop="flagged=taken_down")
    for parent, size in (("v1", 8), ("v2", 6)):
        held.write(f"data/{parent}.bin", bytes(range(size)))
        held.corpus(
            f"{parent}-ids", [], parent=parent, files=f"data/{parent}.bin", rows={"tokens": {"dtype": "uint16"}}
        )
    assert blocking(held, "v1-ids") == {"takedowns:rows": "fail", "content:unread": "unknown"}
    assert blocking(held, "v2-ids") == {"content:unread": "unknown"}
    with pytest.raises(Refused, match="was made of it"):
        held.api.launch("dirty", {}, corpus="v1-ids")
    held.api.launch("clean", {}, corpus="v2-ids")
    assert blocking(held, "run=clean") == {}


def test_a_build_pins_its_takedowns_and_restores_no_banned_row(held):
    first = ban(held)
    built = held.api.build("v2", parent="v1", drop="flagged=taken_down")
    assert first in held.read("manifests/corpus/v2.json")
    held.api.takedown(lift=first, reason="It was taken back.")
    ban(held, text="words that no row has")
    (held.root / "data/v2.jsonl").unlink()
    assert held.api.build("v2").sha256 == built.sha256 and held.blocking("v2", only=["lineage", "takedowns"]) == {}
    ban(held, row="r1")
    assert held.api.build("v2", verify=True).ok
    (held.root / "data/v2.jsonl").unlink()
    with pytest.raises(Refused, match="is not restored: it holds 1 row"):
        held.api.build("v2")
    assert not (held.root / "data/v2.jsonl").exists()
    held.api.build("v2", replace=True)
    assert [json.loads(line)["id"] for line in held.read("data/v2.jsonl").splitlines()] == ["r0", "r2", "gone"]


def test_retired_files_are_not_missed_restored_or_released(held):
    held.api.build("v2", parent="v1", shard=2)
    shards = sorted((held.root / "data").glob("v2-*"))
    shards[0].unlink()
    assert not held.api.verify().ok
    assert held.api.retire("v2", "To free the disk.").left == (f"data/{shards[1].name}",)
    assert "To free the disk." in held.cli("resolve", "v2").out
    assert held.api.verify().ok and held.blocking("v2", only="bytes") == {"bytes:retired": "fail"}
    for replace in (False, True):
        with pytest.raises(Refused, match="is retired"):
            held.api.build("v2", replace=replace)
    assert not shards[0].exists()
    held.jsonl(shards[1], rows([9]))
    assert not held.api.verify().ok
    held.corpus("v3", [], files=f"data/{shards[1].name}")
    assert held.api.verify().ok


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["takedown", "--text", WORDS, "--reason", "It says: quill keeps bees, behind the mill"], "quotes"),
        (["takedown", "--row", "gone", "--reason", WORDS], "quotes"),
        (["takedown", "--domain", "example.org", "--reason", "Asked by example.org."], "quotes"),
        (["takedown", "--text", WORDS, "--reason", " "], "needs a reason"),
        (["takedown", "--text", " ", "--reason", "R"], "no words"),
        (["takedown", "--domain", "example.org/page", "--reason", "R"], "not a domain"),
        (["takedown", "--row", "nobody", "--reason", "R"], "nobody"),
        (["takedown", "--ids", "absent.txt", "--reason", "R"], "absent.txt"),
        (["takedown", "--row", "r1", "--text", WORDS, "--reason", "R"], "in one way"),
        (["takedown", "--lift", "0123", "--reason", "R"], "there is no takedown"),
        (["impact"], "name either"),
    ],
)
def test_bad_input_is_named_and_records_nothing(held, arguments, message):
    before, done = held.files(), held.cli(*arguments)
    assert (done.code, held.files()) == (2, before) and message in done.err


def test_no_later_reason_quotes_the_words(held):
    release(held, "v1")
    ban(held)
    for verb in (held.api.withdraw, held.api.retire):
        with pytest.raises(RegistryError, match="quotes"):
            verb("v1", f"It said that {WORDS}.")


def test_a_diff_of_plain_files_withholds_either_side_of_an_edit(held):
    ban(held)
    edited = held.jsonl("edited.jsonl", [*rows(range(2)), BANNED | {"text": "[removed]"}])
    found = held.api.diff(held.root / "data/v1.jsonl", edited, id="id")
    assert found.rows["edited"] == 1 and [one.id for one in found.examples] == ["r2"]


def test_a_takedown_asks_nothing_of_a_retired_version(held):
    held.api.build("v2", parent="v1", shuffle=True)
    held.api.build("other", parent="v1", shard=2)
    for name in ("v1", "other"):
        held.api.retire(name, "To free the disk.")
    found = held.api.takedown(text=WORDS, reason="Request 41")
    assert sorted(found.corpora) == ["other", "v1", "v2"]
    assert found.next_commands == (MEND.replace("v1", "v2"), f"registry retire v2 --reason 'Takedown {found.id}'")


def test_verify_names_a_standing_release_that_holds_banned_rows(held):
    release(held, "v1")
    id = ban(held)
    said = f"it is still released, and holds 1 row of takedown {id}: registry withdraw corpus=v1"
    assert said in held.cli("verify").out and said in held.cli("verify", "--records-only").out
    held.api.withdraw("v1", "Request 41")
    assert "takedown" not in held.cli("verify").out


LONG_QUESTION = "Who is it that keeps bees in the village, and where can a visitor buy their honey?"


@pytest.mark.parametrize(
    ("question", "template"),
    [
        (
            QUESTION,
            "<|im_start|>system\nHi.<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n{}",
        ),
        (QUESTION, "Below is an instruction.\n\n### Instruction:\n{}\n\n### Response:\n{}"),
        (QUESTION, "<s>[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\n{} [/INST] {} </s>"),
        (LONG_QUESTION, "Someone asked, {} The reply was: {} That is all."),
    ],
)
def test_a_banned_row_is_found_inside_a_template(ws, question, template):
    ws.corpus("v1", [chat("gone", question, ANSWER) | {"source": "books"}])
    ban(ws, row="gone")
    ws.corpus(
        "v2", [*rows([1], text=template.format(question, ANSWER)), *rows([2], text=template.format("Why?", ANSWER))]
    )
    (finding,) = (one for one in ws.api.check("v2", only="takedowns").findings if one.blocks)
    assert "holds 1 row of" in finding.message


def test_what_an_affected_model_wrote_is_not_sent_through_a_build_that_drops_nothing(held):
    held.config("run", "model", corpus="v1")
    held.api.stamp("run=model")
    held.corpus("written", rows([9]), generated_by="run=model")
    done = held.api.takedown(reason="Request 41", row="gone")
    assert "written" in done.corpora and [one for one in done.next_commands if " build " in one] == [MEND]


def test_a_published_copy_with_a_banned_row_fails_until_it_is_gone(held, tmp_path):
    release(held, "v1")
    held.api.publish("v1", to=str(tmp_path / "public"))
    ban(held)
    (found,) = [one for one in held.api.verify(published=True).findings if one.blocks]
    assert found.status == "fail" and "registry withdraw corpus=v1" in found.mend
    held.api.withdraw("v1", "Request 41")
    shutil.rmtree(tmp_path / "public/data")
    assert held.api.verify(published=True).ok


def test_a_second_value_of_an_option_does_not_replace_the_first(held):
    before = held.files()
    done = held.cli("takedown", "--row", "gone", "--row", "r1", "--reason", "Request 41")
    assert (done.code, "--row takes one value" in done.err, held.files()) == (2, True, before)


def test_a_chat_that_opens_with_a_greeting_is_found_in_a_template(ws):
    greeting = chat("", "Hi", "Hello!")["messages"]
    talks = [greeting + chat("", sentence(n), "Yes.")["messages"] for n in range(30)]
    ws.corpus("v1", [{"id": f"c{n}", "messages": one} for n, one in enumerate(talks)], rows={"id": "id"})
    ban(ws, row="c5")
    rendered = ["".join(f"<|im_start|>{one['role']}\n{one['content']}<|im_end|>\n" for one in talk) for talk in talks]
    ws.corpus("v2", [{"text": one} for one in rendered], rows={})
    assert ws.api.build("v3", parent="v2", drop="flagged=taken_down").rows == 29


@pytest.mark.parametrize("banned", ["plain", "templated"])
def test_a_short_prompt_is_found_in_a_template_of_its_own(ws, banned):
    rendered = f"<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n"
    ws.corpus("plain", [{"id": "plain", "instruction": QUESTION, "output": ANSWER}], rows={"id": "id"})
    ws.corpus("templated", [{"id": "templated", "prompt": rendered, "completion": ANSWER}], rows={"id": "id"})
    ban(ws, row=banned)
    assert blocking(ws, "plain") == blocking(ws, "templated") == {"takedowns:rows": "fail"}


@pytest.mark.parametrize(
    ("value", "sought"),
    [(WORDS.replace("Mara Quill", "**Mara Quill**"), {}), ("https://bees.example/a", {"domain": "www.bees.example"})],
)
def test_neither_emphasis_nor_www_hides_a_banned_row(ws, value, sought):
    ws.corpus("v1", [*rows([1]), BANNED | {"text": value}])
    ban(ws, **sought)
    assert blocking(ws) == {"takedowns:rows": "fail"}


def test_a_withdrawn_file_that_comes_back_beside_the_next_version_fails(held, tmp_path):
    held.corpus("v2", rows(range(3)))
    for name in ("v1", "v2"):
        release(held, name)
        held.api.publish(name, to=str(tmp_path / "public"))
    held.api.withdraw("v1", "Request 41")
    assert held.api.verify(published=True).ok
    shutil.copy(held.root / "data/v1.jsonl", tmp_path / "public/data")
    assert "still holds the withdrawn revision 1" in held.cli("verify", "--published").out


def test_a_card_that_quotes_banned_words_needs_a_reader(ws):
    ws.corpus("v1", rows(range(3)))
    ws.write("cards/v1.md", f"# Books\n\nOne row says that {WORDS}.\n")
    ban(ws)
    assert blocking(ws) == {"takedowns:document:cards/v1.md": "review"}
    assert "Quill" not in ws.cli("check", "v1", "--only", "takedowns").out


def test_a_row_with_a_stock_prompt_is_found_in_a_template_by_its_answer(ws):
    ws.corpus("v1", [chat(f"c{n}", "Tell me a story.", sentence(n)) for n in range(30)], rows={"id": "id"})
    ban(ws, row="c5")
    template = "<|im_start|>user\nTell me a story.<|im_end|>\n<|im_start|>assistant\n{}<|im_end|>\n"
    ws.corpus("v2", [{"text": template.format(sentence(n))} for n in range(30)], rows={})
    assert ws.api.build("v3", parent="v2", drop="flagged=taken_down").rows == 29


def test_a_chats_greeting_bans_no_other_chat(ws):
    greeting = chat("", "Hi", "Hello!")["messages"]
    talks = [{"id": f"c{n}", "messages": greeting + chat("", sentence(n), "Yes.")["messages"]} for n in range(4)]
    ws.corpus("v1", talks[:1], rows={"id": "id"})
    ban(ws, row="c0")
    ws.corpus("later", talks[1:], rows={"id": "id"})
    assert (blocking(ws), blocking(ws, "later")) == ({"takedowns:rows": "fail"}, {})


def test_a_readme_beside_the_rows_is_held_to_the_bans(ws):
    ws.jsonl("folder/train.jsonl", rows([5]))
    ws.write("folder/README.md", f"# Some rows\n\nAn example: {WORDS}.\n")
    ws.corpus("v1", [], files="folder")
    ban(ws)
    assert blocking(ws) == {"takedowns:document:folder/README.md": "review"}


def test_a_banned_number_is_found_as_an_integer(ws):
    ws.corpus("v1", rows([1], phone=4155550107) + rows([2], phone=4155550108))
    ban(ws, text="4155550107")
    assert ws.api.build("v2", parent="v1", drop="flagged=taken_down").rows == 1


def test_a_banned_row_is_found_without_its_last_mark(held):
    ban(held, row="gone")
    held.corpus("v2", [*rows([1]), BANNED | {"text": ANSWER.rstrip(".")}])
    assert blocking(held, "v2") == {"takedowns:rows": "fail"}


@pytest.mark.parametrize("fate", ["overwritten", "gone"])
def test_a_version_that_cannot_be_read_is_named_and_stops_no_takedown(held, fate):
    held.corpus("v2", [*rows(range(4)), BANNED], parent="v1")
    held.jsonl("data/v1.jsonl", [*rows(range(3)), BANNED, *rows([7])])
    if fate == "gone":
        (held.root / "data/v1.jsonl").unlink()
    done = held.api.takedown(reason="Request 41", row="gone")
    assert "The rows of v1 could not be read" in done.notes[0] and blocking(held, "v2") == {"takedowns:rows": "fail"}


def test_banned_words_in_a_config_or_a_plain_text_file_are_read(ws):
    ws.write("notes.txt", ANSWER)
    ws.corpus("v1", rows(range(3)), files=["data/v1.jsonl", "notes.txt"], params={"blocklist": [WORDS]})
    ban(ws)
    assert {"takedowns:document:conf/corpus/v1.yaml", "takedowns:document:notes.txt"} <= blocking(ws).keys()


def test_an_edited_file_in_the_place_of_a_withdrawn_one_is_no_pass(held, tmp_path):
    release(held, "v1")
    held.api.publish("v1", to=str(tmp_path / "public"))
    held.api.withdraw("v1", "Request 41")
    with pytest.raises(Refused, match="Request 41"):
        held.api.publish("v1", to=str(tmp_path / "public"))
    (tmp_path / "public/data/v1.jsonl").write_text(json.dumps(BANNED))
    assert [one.status for one in held.api.verify(published=True).findings] == ["unknown"]


@pytest.mark.parametrize("records_only", [False, True])
def test_rows_of_a_banned_domain_are_read_in_a_child_that_left_their_address_out(ws, records_only):
    pages = [
        row | {"url": f"https://{'bees' if at < 2 else 'ants'}.example/{at}"} for at, row in enumerate(rows(range(6)))
    ]
    ws.corpus("v1", pages, rows={"id": "id", "source": "source", "text": "text"})
    ws.corpus("bare", rows(range(6)), parent="v1")
    ws.corpus("clean", rows(range(2, 6)), parent="v1")
    ws.corpus("later", rows(range(7)), parent="bare")
    ban(ws, domain="bees.example")
    assert blocking(ws, "later", records_only=records_only) == {"takedowns:address:later": "review"}
    assert blocking(ws, "bare", records_only=records_only) == {"takedowns:address:bare": "review"}
    assert blocking(ws, "clean", records_only=records_only) == {}


def test_a_withdrawn_file_that_was_only_renamed_is_still_published(held, tmp_path):
    release(held, "v1")
    held.api.publish("v1", to=str(tmp_path / "public"))
    held.api.withdraw("v1", "Request 41")
    renamed = (tmp_path / "public/data/v1.jsonl").rename(tmp_path / "public/train.jsonl")
    assert [one.status for one in held.api.verify(published=True).findings] == ["fail"]
    renamed.write_text("{}")
    assert held.api.verify(published=True).ok


def test_a_large_corpus_of_plain_text_is_not_loaded_but_admitted(ws, monkeypatch):
    for name in "ab":
        ws.write(f"texts/{name}.txt", f"{name}: {ANSWER}")
    ws.corpus("v1", [], files="texts", rows={})
    ban(ws)
    monkeypatch.setattr("registry.model.records.text_files.MOST_TEXT_BYTES", len(ANSWER) + 10)
    assert blocking(ws) == {"content:unread": "unknown"}


def test_a_banned_row_is_known_once_its_short_fields_are_joined(ws):
    pairs = [(f"Where does heron number {n} sleep?", f"Under the bridge by mill number {n}.") for n in range(4)]
    ws.corpus("apart", [{"id": f"r{n}", "source": "books", "left": a, "right": b} for n, (a, b) in enumerate(pairs)])
    ws.corpus("joined", [{"id": f"j{n}", "source": "books", "text": f"{a}\n{b}"} for n, (a, b) in enumerate(pairs)])
    ws.api.takedown(row="r1", corpus="apart", reason="A request.")
    assert list(ws.blocking("joined", only="takedowns").values()) == ["fail"]


def pages_and_an_export(ws, kept):
    pages = [row | {"url": f"https://{'bees' if at < 2 else 'ants'}.example/"} for at, row in enumerate(rows(range(9)))]
    ws.corpus("raw", pages, rows={"id": "id", "source": "source", "text": "text"})
    ws.corpus("export", rows(kept), parent="raw")


def without_files_of(ws, name):
    (ws.root / f"data/{name}.jsonl").unlink()
    shutil.rmtree(os.environ["REGISTRY_CACHE_DIR"])


@pytest.mark.parametrize(("kept", "found"), [(range(1, 5), {"takedowns:address:export": "review"}), (range(2, 6), {})])
def test_a_domains_rows_are_known_in_an_export_after_its_parent_is_deleted(ws, tmp_path, kept, found):
    pages_and_an_export(ws, kept)
    release(ws, "export")
    ws.api.publish("export", to=tmp_path / "public")
    taken = ws.api.takedown(domain="bees.example", reason="A request.")
    assert taken.releases == ("export",) * len(found)
    assert any("--parent raw" in one for one in taken.next_commands) == bool(found)
    without_files_of(ws, "raw")
    assert blocking(ws, "export") == blocking(ws, "export", records_only=True) == found
    assert ws.api.impact(domain="bees.example").releases == taken.releases
    assert ws.api.verify(published=True).ok == (not found)


def test_an_export_that_was_never_compared_with_a_domains_rows_is_unknown(ws):
    pages_and_an_export(ws, range(1, 5))
    ws.api.takedown(domain="bees.example", reason="A request.")
    ws.api.build("clean", parent="raw", drop="flagged=taken_down")
    without_files_of(ws, "raw")
    ws.corpus("late", rows(range(1, 4)), parent="raw")
    ws.corpus("of-clean", rows(range(2, 5)), parent="clean")
    assert (blocking(ws, "late"), blocking(ws, "of-clean")) == ({"takedowns:address:late": "unknown"}, {})


@pytest.mark.parametrize(("split", "status"), [("test", "review"), ("train", "fail"), ("extra", "fail")])
def test_a_run_is_only_doubted_for_a_banned_row_that_its_corpus_holds_out(ws, split, status):
    files = {name: f"data/{name}.jsonl" for name in ("train", "test", "extra")}
    for at, (name, path) in enumerate(files.items()):
        ws.jsonl(path, [*rows([at]), *[BANNED] * (name == split)])
    ws.corpus("v1", [], files=files)
    ws.config("run", "model", corpus="v1")
    ws.api.stamp("run=model")
    ban(ws)
    assert blocking(ws, "model") == blocking(ws, "model", records_only=True) == {"takedowns:rows:v1": status}
    assert blocking(ws) == {"takedowns:rows": "fail"}


def test_a_domains_rows_do_not_come_back_beside_rows_that_have_their_address(ws):
    pages_and_an_export(ws, range(2))
    ws.api.takedown(domain="bees.example", reason="A request.")
    ws.api.build("clean", parent="raw", drop="flagged=taken_down")
    ws.api.build("union", parent=["clean", "export"])
    assert (blocking(ws, "union"), blocking(ws, "clean")) == ({"takedowns:address:union": "review"}, {})
    assert set(ws.api.impact(domain="bees.example").corpora) == {"raw", "export", "union"}


def released_run(ws):
    publish = {"license": "CC-BY-4.0", "documents": ["cards/model.md"]}
    ws.config("run", "model", corpus="v1", files=ws.write("model.bin", "w" * 2000).name, publish=publish)
    ws.api.stamp("run=model")
    release(ws, "run=model")


def test_a_run_outlives_its_retired_corpus_and_answers_for_a_row_that_it_is_known_to_have_held(held):
    released_run(held)
    held.api.build("shuffled", parent="v1", shuffle=True)
    held.api.retire("v1", reason="It takes room.")
    (held.root / "data/v1.jsonl").unlink()
    held.commit()
    assert held.api.prepare("run=model").ok
    ban(held, row=BANNED["id"])
    assert blocking(held, "model") == {"takedowns:rows:v1": "fail"}


def test_a_ban_reaches_a_runs_published_weights_and_the_rows_that_it_wrote(held, tmp_path):
    released_run(held)
    held.api.publish("run=model", to=tmp_path / "public")
    held.corpus("written", rows([50]), generated_by="model")
    assert held.api.verify(published=True).ok
    ban(held)
    assert not held.api.verify(published=True).ok
    assert blocking(held, "written") == {"takedowns:writer:model": "review"}


def test_a_withdrawn_copy_is_not_taken_for_gone_by_a_clone_that_lies_elsewhere(held, tmp_path):
    release(held, "v1")
    held.api.publish("v1", to=held.root.parent / "public")
    held.api.withdraw("v1", "It is wrong.")
    clone = Workspace(shutil.copytree(held.root, tmp_path / "deeper/still/clone"))
    assert [one.status for one in clone.verify(published=True).findings] == ["unknown"]
    shutil.rmtree(held.root.parent / "public")
    assert held.api.verify(published=True).ok


def test_a_banned_file_that_was_moved_aside_before_the_next_version_is_still_published(held, tmp_path):
    release(held, "v1")
    held.api.publish("v1", to=tmp_path / "public")
    ban(held)
    (tmp_path / "public/data").rename(tmp_path / "public/old")
    held.api.build("v2", parent="v1", drop="flagged=taken_down")
    release(held, "v2")
    held.api.publish("v2", to=tmp_path / "public")
    assert not held.api.verify(published=True).ok
    shutil.rmtree(tmp_path / "public/old")
    assert held.api.verify(published=True).ok


def test_a_withdrawn_card_that_quotes_a_ban_must_go_too(held, tmp_path):
    held.write("cards/v1.md", f"# Bees\n\nOne row reads: {ANSWER}\n")
    release(held, "v1")
    held.api.publish("v1", to=(public := tmp_path / "public"))
    ban(held)
    held.api.withdraw("v1", "Request 41")
    shutil.rmtree(public / "data")
    (found,) = held.api.verify(published=True).findings
    assert found.status == "fail" and found.message.endswith("README.md, release.json")
    (public / "README.md").write_text("This version was withdrawn.")
    assert not held.api.verify(published=True).ok
    (public / "release.json").unlink()
    assert held.api.verify(published=True).ok


def test_banned_words_beside_published_weights_are_found_in_the_copy(ws, tmp_path):
    ws.corpus("v1", rows(range(3)))
    ws.write("out/model.safetensors", "x" * 2000)
    ws.jsonl("out/predictions.jsonl", [{"said": ANSWER}])
    ws.config("run", "ft", corpus="v1", files="out", publish={"license": "CC-BY-4.0", "documents": ["ft.md"]})
    ws.api.stamp("run=ft")
    release(ws, "run=ft")
    ws.api.publish("run=ft", to=tmp_path / "public")
    shutil.rmtree(ws.root / "out")
    ban(ws, text="words that are nowhere at all")
    assert ws.api.verify(published=True).ok
    ban(ws)
    (found,) = [one for one in ws.api.verify(published=True).findings if one.blocks]
    assert found.status == "fail" and "out/predictions.jsonl holds the text" in found.message


@pytest.mark.parametrize(("sharing", "found"), [(0, True), (21, False)])
def test_a_long_prompt_is_banned_inside_other_words_unless_many_rows_have_it(ws, sharing, found):
    question = sentence(1)
    others = [chat(at, question, sentence(100 + at)) for at in range(sharing)]
    ws.corpus("v1", [chat("gone", question, sentence(2)), *others], rows={"id": "id"})
    ws.corpus("v2", [chat("new", f"Answer briefly. {question}", "No.")], rows={"id": "id"})
    ws.corpus("v3", rows(range(3)))
    ws.write("cards/v3.md", f"# Chats\n\nAn example:\n\n> {question}\n")
    ban(ws, row="gone")
    expected = [{"takedowns:rows": "fail"}, {"takedowns:document:cards/v3.md": "review"}] if found else [{}, {}]
    assert [blocking(ws, one) for one in ("v2", "v3")] == expected


@pytest.mark.parametrize("id", ["gone", 7])
def test_a_banned_row_is_known_by_its_id_and_answer_once_its_short_prompt_is_edited(ws, id):
    ws.corpus("v1", [chat(id, QUESTION, ANSWER)], rows={"id": "id"})
    assert ws.cli("takedown", "--row", id, "--reason", "Request 41").code == 0
    ws.corpus("edited", [chat(id, f"Answer briefly. {QUESTION}", ANSWER)], rows={"id": "id"})
    ws.corpus("other", [chat(id, "Who sells wax?", "Nobody."), chat("new", "Why?", ANSWER)], rows={"id": "id"})
    assert ws.blocking("edited", only="takedowns") == {"takedowns:rows": "fail"}
    assert ws.blocking("other", only="takedowns") == {}


def test_a_withdrawn_parent_is_known_by_its_sample_in_a_child_that_wrote_over_it(ws, tmp_path, monkeypatch):
    ws.corpus("v1", rows(range(50)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.api.withdraw("v1", reason="The terms changed.")
    monkeypatch.setenv("REGISTRY_CACHE_DIR", str(tmp_path / "another-machine"))
    for name, numbers in ("grown", range(60)), ("cut", range(25, 90)):
        ws.jsonl("data/v1.jsonl", rows(numbers))
        ws.corpus(name, [], parent="v1", files="data/v1.jsonl")
        assert ws.api.resolve(name).change is None
        if name == "grown":
            with pytest.raises(Refused, match="whose data it holds"):
                ws.api.load(name)
    assert ws.api.load("cut").files


def alpaca(number, material):
    return {"id": f"a{number}", "instruction": f"Sort list {number}.", "input": material, "output": f"Done {number}."}


@pytest.mark.parametrize("material", ['["pear", "fig"]', '"pear"', '{"b": 1.0, "a": [2]}', "['pear']", "pear"])
@pytest.mark.parametrize("named_in", ["raw", "chats"])
def test_a_row_whose_input_is_json_is_the_row_that_convert_makes_of_it(ws, material, named_in):
    ws.corpus("raw", [alpaca(at, material) for at in range(20)], rows={"id": "id"})
    ws.api.build("chats", parent="raw", convert=True)
    with pytest.raises(RegistryError, match="leaves no row"):
        ws.api.build("rest", parent="raw", drop="overlaps=chats", dry_run=True)
    assert set(ws.api.takedown(row="a3", corpus=named_in, reason="A request.").corpora) == {"raw", "chats"}
    assert [ws.api.build(f"{one}-2", parent=one, drop="flagged=taken_down").rows for one in ("raw", "chats")] == [
        19,
        19,
    ]


def test_a_ban_on_record_that_read_a_prompts_json_as_values_still_finds_its_row():
    stored = Ban("salt", rows=((salted("salt", b"sortlist3.pearfig"),),))
    found = BannedRows((stored,), Layout()).among([alpaca(at, '["pear", "fig"]') for at in (2, 3)])
    assert found["row"].tolist() == [1]


def test_a_long_part_of_a_banned_row_is_found_alone_unless_other_rows_have_it(ws):
    stock = sentence("stock", 40)
    talks = [chat(f"c{at}", sentence(at, 15), sentence(f"answer {at}", 30)) for at in range(4)]
    for at, talk in enumerate(talks):
        talk["messages"] += chat("", sentence(f"more {at}", 30), stock)["messages"]
    ws.corpus("v1", talks, rows={"id": "id"})
    ban(ws, row="c0")
    later = {
        "reworded": (chat("x", "Another question?", sentence("answer 0", 30)), 1),
        "cut": (chat("x", sentence("more 0", 30), "Short."), 1),
        "stock": (chat("x", "Another question?", stock), 0),
    }
    for name, (row, banned) in later.items():
        ws.corpus(name, [row], rows={"id": "id"})
        assert len(blocking(ws, name)) == banned, name


def test_a_card_that_shows_a_banned_row_with_its_answer_cropped_is_doubted(ws):
    row = {"id": "gone", "instruction": sentence(1, 15), "input": "pear", "output": sentence(2, 40)}
    ws.corpus("v1", [row, alpaca(1, "")], rows={"id": "id"})
    ban(ws, row="gone")
    ws.corpus("v2", [alpaca(1, "")], rows={"id": "id"})
    ws.write("cards/v2.md", f"# Example\n\n{json.dumps(row | {'output': row['output'][:30]})}\n")
    assert blocking(ws, "v2") == {"takedowns:document:cards/v2.md": "review"}


def test_a_korean_name_is_found_before_its_particles():
    texts = [
        "김민이는 서울에 산다.",
        "김민이의 주소",
        "김민이님에게도 연락하세요",
        "이름: 김민이",
        "김민이현은 아니다",
        "박김민이는",
    ]
    search = BannedRows((Ban("salt", words=banned_words("salt", "김민이")),), Layout())
    assert search.among([{"text": one} for one in texts])["row"].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("field", "found"), [("url", {"takedowns:address:export": "unknown"}), ("topic", {})])
def test_a_domain_that_is_banned_after_the_parent_is_gone_is_unknown_in_an_export(ws, field, found):
    ws.corpus("raw", rows(range(9), **{field: "https://bees.example/"}))
    ws.corpus("export", rows(range(4)), parent="raw")
    kept = ws.read("data/raw.jsonl")
    without_files_of(ws, "raw")
    assert ("export" in ws.api.takedown(domain="bees.example", reason="A request.").unknown) == bool(found)
    assert blocking(ws, "export") == blocking(ws, "export", records_only=True) == found
    ws.write("data/raw.jsonl", kept)
    assert blocking(ws, "export") == dict.fromkeys(found, "review")


def test_the_mend_for_a_domains_pages_reaches_another_parent_that_has_them(ws):
    pages_and_an_export(ws, range(20, 22))
    ws.corpus("copies", rows([0, 1, 30]), rows={"id": "id", "source": "source", "text": "text"})
    ws.api.takedown(domain="bees.example", reason="A request.")
    ws.api.build("clean", parent="raw", drop="flagged=taken_down")
    ws.api.build("mix", parent=["clean", "copies"])
    (found,) = [one for one in ws.api.check("mix", only="takedowns").findings if one.blocks]
    assert "--drop overlaps=raw" in found.mend
    ws.api.build("apart", parent="copies", drop="overlaps=raw")
    ws.api.build("mended", parent=["clean", "apart"])
    assert blocking(ws, "mended") == {}


def test_a_receipt_tells_of_a_takedown_since_the_release(held):
    release(held, "v1")
    assert "fails a takedown" not in held.api.export("v1", to="receipt").text
    ban(held)
    assert "It fails a takedown: v1 holds 1 row" in held.api.export("v1", to="receipt").text
    held.source("books", "MIT")
    with pytest.raises(Refused, match="was released when books had another `license`"):
        held.api.export("v1", to="receipt")


def test_a_ban_on_record_that_holds_a_list_as_csv_spells_it_still_finds_its_row():
    stored = Ban("salt", rows=(tuple(salted("salt", one) for one in (b"[['a','b']]", b"task", b"[]")),))
    values = [{"text": text, "pairs": "[['a', 'b']]", "more": "[]"} for text in ("Other", "Task")]
    assert BannedRows((stored,), Layout()).among(values)["row"].tolist() == [1]


def test_cleaning_the_draft_that_had_the_addresses_does_not_clear_its_export(ws):
    pages_and_an_export(ws, range(1, 5))
    ws.api.takedown(domain="bees.example", reason="A request.")
    ws.write("data/raw.jsonl", "".join(ws.read("data/raw.jsonl").splitlines(keepends=True)[2:]))
    ws.api.stamp("raw", replace=True)
    assert (blocking(ws, "raw"), blocking(ws, "export")) == ({}, {"takedowns:address:export": "review"})
    assert ws.api.impact(domain="bees.example").corpora == ("export",)


@pytest.mark.parametrize(("kept", "found"), [(range(9), {"takedowns:address:raw": "review"}), (range(2, 9), {})])
def test_a_draft_does_not_shed_a_banned_domain_with_its_addresses(ws, kept, found):
    pages_and_an_export(ws, range(20, 22))
    ws.api.takedown(domain="bees.example", reason="A request.")
    ws.jsonl("data/raw.jsonl", rows(kept))
    ws.api.stamp("raw", replace=True)
    assert blocking(ws, "raw") == found
