import json
import stat
from contextlib import nullcontext
from hashlib import sha256

import pytest
from builder import Builder, rows
from samples import sentence

from registry import Blocked, Refused, RegistryError
from registry.analysis.overlap.search import BenchmarkIndex
from registry.ledger.store import writing
from registry.model import limits
from registry.model.entity import Ref
from registry.model.records.scans import Scan
from registry.model.records.structs import amended

ITEM = (
    "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the total?"
)
OTHER = "Write a function that takes a list of quokkas and returns the heaviest one, or nothing if the list is empty."
SHORT = "Name the largest moon of Saturn."
NEAR = ITEM.removesuffix(" the total?")
SECRETS = ("zebra", "quokka", "Saturn", "item-", "leak-row", "v1.jsonl:4")


def holding(*texts):
    return [*rows(range(3)), *({"id": f"leak-row{n}", "text": t, "source": "books"} for n, t in enumerate(texts))]


@pytest.fixture
def space(tmp_path):
    space = Builder(tmp_path / "space")
    space.jsonl("data/quiz.jsonl", [{"id": f"item-{n}", "q": text} for n, text in enumerate([ITEM, OTHER, SHORT])])
    space.config("benchmark", "quiz", files="data/quiz.jsonl", rows={"id": "id", "text": "q"})
    space.config("policy", "default", benchmarks=["quiz"])
    return space


def scanned(space, *texts, **options):
    space.corpus("v1", holding(*texts), rows={"id": "id", "source": "source", "text": "text"})
    found = space.api.scan("v1", **options)
    space.ready("v1")
    return found


def contamination(space, subject="v1", **options):
    return space.blocking(subject, only="contamination", **options)


def test_a_scanned_corpus_is_released_with_what_was_measured_on_its_card(space):
    assert scanned(space).ok
    card = space.read("cards/v1.md")
    assert "A scan compared 3 rows of v1 with 3 texts of quiz: 0 exact, 0 near, 0 partial; 1 short text" in card
    assert all(words in card for words in ("13-token", "from 0.5 near", "from 0.2 partial", "paraphrases"))
    assert "clean" not in card + space.cli("scan", "v1").out
    assert "contamination-quiz" in space.api.resolve("v1").disclosures
    assert space.api.release("v1").ok
    assert space.api.verify().ok


def test_a_planted_hit_stops_a_release(space):
    scanned(space, f"Here: {ITEM.upper()}")
    done = space.cli("scan", "corpus=v1", "benchmark=quiz", "--json")
    assert (done.code, done.json["rows"]) == (1, 4)
    assert [done.json["benchmarks"]["quiz"][key] for key in ("texts", "exact", "near", "partial", "short")] == [
        3,
        1,
        0,
        0,
        1,
    ]
    assert done.json["benchmarks"]["quiz"]["blocking_rows"] == [{"path": "data/v1.jsonl", "line": 4, "id": "leak-row0"}]
    assert f"item-0 q in data/v1.jsonl:4 (id leak-row0)\n    ⟦{ITEM}⟧" in space.cli("scan", "v1").out
    assert space.blocking("v1") == space.blocking("v1", records_only=True) == {"contamination:quiz": "fail"}
    with pytest.raises(Blocked):
        space.api.release("v1")


def test_scanning_again_changes_no_file(space):
    scanned(space, ITEM, accept="It is the public example.")
    before = space.files()
    assert space.api.scan("v1").ok
    assert space.api.scan("v1", accept="It is the public example.").written == ()
    assert space.files() == before


def test_no_limitation_stands_in_for_a_scan(space):
    space.corpus("v1", holding(), limitations={"all": {"statement": "Not scanned.", "covers": ["contamination"]}})
    for records_only in (False, True):
        [finding] = [
            one for one in space.api.check("v1", only="contamination", records_only=records_only).findings if one.blocks
        ]
        assert finding.mend == "registry scan corpus=v1 benchmark=quiz"


@pytest.mark.parametrize(
    "damage",
    [
        lambda space: (space.root / "data/quiz.jsonl").unlink(),
        lambda space: space.write("data/quiz.jsonl", '{"id": 1, "q": "cut'),
        lambda space: space.write("data/quiz.jsonl", ""),
        lambda space: space.config("benchmark", "quiz", rows={"text": "qq"}),
        lambda space: space.config("benchmark", "quiz", files=[{"path": "data/quiz.jsonl", "sha256": "a" * 64}]),
    ],
)
def test_nothing_covers_an_unreadable_benchmark(space, damage):
    scanned(space)
    space.config("corpus", "v1", limitations={"all": {"statement": "Not scanned.", "covers": ["contamination"]}})
    damage(space)
    assert contamination(space) == {"contamination:quiz:unreadable": "unknown"}
    assert space.cli("scan", "v1").code == 2


def restamp(space, **keys):
    space.config("corpus", "v1", **keys)
    space.api.stamp("v1", replace=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda space: space.tamper("data/quiz.jsonl", "heaviest", "lightest"),
        lambda space: space.config("benchmark", "quiz", near_duplicates=True),
        lambda space: (space.replace("data/v1.jsonl", "number 1", "number one"), restamp(space)),
        lambda space: restamp(space, rows={"id": "id", "source": "source"}),
    ],
)
def test_a_scan_and_its_acceptance_expire(space, change):
    scanned(space, ITEM, accept="It is the public example.")
    change(space)
    assert contamination(space) == {"contamination:quiz:record": "unknown", "contamination:quiz": "fail"}
    assert contamination(space, records_only=True) == {"contamination:quiz:record": "unknown"}
    assert not space.api.scan("v1").ok
    assert contamination(space, records_only=True) == {"contamination:quiz": "fail"}


def test_the_check_does_not_take_the_records_word(space):
    scanned(space, ITEM)
    with writing(space.root) as writer:
        [true] = writer.events(Ref("corpus", "v1"), Scan)
        writer.add(Ref("corpus", "v1"), amended(true, counts=amended(true.counts, exact=0, hit_rows=0), sequence=2))
    assert contamination(space, records_only=True) == {}
    assert contamination(space) == {"contamination:quiz:record": "fail", "contamination:quiz": "fail"}


def test_a_release_does_not_take_the_caches_word(space, monkeypatch):
    with monkeypatch.context() as blinded:
        blinded.setattr(BenchmarkIndex, "blocks", lambda *_: ())
        scanned(space, ITEM)
    assert space.blocking("v1") == {}
    with pytest.raises(Blocked, match="not released"):
        space.api.release("v1")


def test_accepted_hits_enter_the_card_and_the_digest(space):
    scanned(space, ITEM)
    before = space.api.check("v1").digest
    assert space.cli("scan", "v1", "--accept", "It is the *public* example. We never score it").code == 0
    assert space.blocking("v1")["disclosures:accepted-quiz"] == "fail"
    assert space.api.check("v1").digest != before
    space.ready("v1")
    assert r"in 1 row of v1 were accepted: It is the \*public\* example. We never score it." in space.read(
        "cards/v1.md"
    )
    record = json.loads(space.read(space.api.release("v1").record))
    assert [one["counts"]["exact"] for one in record["content"]["scans"]["corpus=v1 quiz"]] == [1, 1]


def test_a_child_takes_over_an_acceptance_without_the_parents_files(space):
    scanned(space, NEAR, accept="A common idiom.")
    space.corpus("v2", [*rows([9]), *holding(NEAR)], parent="v1")
    (space.root / "data/v1.jsonl").unlink()
    assert not space.api.scan("v2").ok
    assert space.api.scan("v2", accept_from="v1").benchmarks["quiz"].accepted == ("A common idiom.",)
    assert space.api.scan("v2", accept_from="v1").written == ()
    assert contamination(space, "v2") == {}


@pytest.mark.parametrize(
    ("texts", "message"),
    [([ITEM], "0 new pairs and 1 grown"), ([NEAR, NEAR], "1 new pair and 0"), ([NEAR, OTHER], "1 new pair and 0")],
)
def test_a_new_or_grown_pair_is_not_taken_over(space, texts, message):
    scanned(space, NEAR, accept="A common idiom.")
    space.corpus("v2", holding(*texts), parent="v1")
    before = space.files()
    with pytest.raises(Refused, match=message):
        space.api.scan("v2", accept_from="v1")
    assert space.files() == before


def test_only_an_ancestors_current_acceptance_is_taken_over(space, monkeypatch):
    monkeypatch.setattr(limits, "LISTED_HITS", 1)
    scanned(space, ITEM, OTHER, accept="Both are public.")
    space.corpus("v2", holding(ITEM), parent="v1")
    space.corpus("stranger", holding(ITEM))
    with pytest.raises(RegistryError, match="is not a corpus made from v1"):
        space.api.scan("stranger", accept_from="v1")
    with pytest.raises(Refused, match="limit of 1 pair"):
        space.api.scan("v2", accept_from="v1")
    space.replace("data/quiz.jsonl", "Saturn", "Uranus")
    with pytest.raises(Refused, match="v1 has no acceptance for quiz"):
        space.api.scan("v2", accept_from="v1")


def test_a_short_item_found_whole_needs_a_reader(space):
    scanned(space, f"Quiz: {SHORT}")
    assert space.blocking("v1") == {"contamination:quiz:short": "review"}
    space.api.signoff("v1", name="tester", records_only=True)
    assert space.api.release("v1").ok


def test_what_could_not_be_compared_is_unknown(space):
    scanned(space, " ")
    assert contamination(space) == {"contamination:no-text": "unknown"}
    assert "1 row with no text left out" in space.read("cards/v1.md")
    space.write("data/shard.bin", b"\1\0\2\0")
    space.corpus("shards", [], files="data/shard.bin", rows={"tokens": {"dtype": "uint16"}})
    assert space.cli("scan", "shards").code == 2
    assert contamination(space, "shards") == {"contamination:no-rows": "unknown"}
    space.jsonl("data/quiz.jsonl", [{"id": 1, "q": "B"}])
    space.api.scan("v1")
    assert contamination(space)["contamination:quiz"] == "unknown"


def test_a_run_is_scanned_and_checked_through_its_corpora(space):
    space.corpus("v1", holding(NEAR))
    space.corpus("v2", holding(ITEM))
    space.config("run", "model", corpus=["v1", "v2"])
    found = space.api.scan("run=model")
    assert (found.rows, found.benchmarks["quiz"].exact, found.benchmarks["quiz"].near) == (8, 1, 0)
    space.api.scan("v1", accept="A common idiom.")
    assert contamination(space, "model") == {"contamination:quiz:v2": "fail"}
    space.tamper("data/v1.jsonl", "zebra", "tiger")
    assert contamination(space, "model") == {"contamination:quiz:v2": "fail", "contamination:rescan:v1": "unknown"}
    assert space.cli("scan", "v1").code == 1


def test_a_private_benchmark_shows_only_counts(space, tmp_path):
    space.config("benchmark", "quiz", private=True, near_duplicates=True, search_ids=True)
    scanned(space, ITEM, SHORT, "see item-1")
    asked = [("scan", "v1"), ("check", "v1"), ("release", "v1"), ("scan", "v1", "--accept", "Known."), ("card", "v1")]
    shown = [space.cli(*words, *more) for words in asked for more in ([], ["--json"])]
    assert [shown[1].json["benchmarks"]["quiz"][key] for key in ("exact", "near_duplicates", "ids")] == [1, 2, 1]
    space.commit()
    space.api.signoff("v1", name="tester")
    space.api.release("v1")
    space.api.site(space.root / "site")
    written = [content.decode() for path, content in space.files().items() if "data" not in path.parts]
    everything = "".join([*(one.out + one.err for one in shown), *written, repr(space.api.scan("v1"))])
    assert [secret for secret in SECRETS if secret in everything] == []


@pytest.mark.parametrize(
    "content", ['{"id": "item-0", "q": "zebra', "zebra,quokka\nSaturn,x\n", '{"zebra": "quokka"}\n']
)
def test_errors_quote_nothing_of_a_private_benchmark(space, content):
    name = "data/quiz.jsonl" if content.startswith("{") else "data/quiz.csv"
    space.corpus("v1", holding())
    space.write(name, content)
    space.config("benchmark", "quiz", files=name, private=True)
    done, checked = space.cli("scan", "v1", "--json"), space.cli("check", "v1")
    assert (done.code, done.json["error"]["file"]) == (2, name)
    assert [secret for secret in SECRETS if secret in done.out + done.err + checked.out + checked.err] == []


def test_dropping_a_private_hit_does_not_show_its_row(space, tmp_path):
    scanned(space, ITEM)
    space.corpus("v2", holding(), parent="v1", change={"removed": 0})
    asked = [("diff", "v1", "v2", "--format", form) for form in ("markdown", "jsonl")]
    asked += [("diff", "v1", "v2"), ("diff", "v1", "v2", "--json"), ("check", "v2", "--only", "lineage")]
    assert all("leak-row" in space.cli(*words).out for words in asked)
    space.config("benchmark", "quiz", private=True)
    everything = "".join(one.out + one.err for one in (space.cli(*words) for words in asked))
    assert [secret for secret in SECRETS if secret in everything] == []
    space.cli("diff", "v1", "v2", "--reveal", "--output", tmp_path / "rows.jsonl")
    assert "zebra" in (tmp_path / "rows.jsonl").read_text()


@pytest.mark.parametrize("text", [ITEM, "一只斑马卖七种茶每一种都比前一种贵两个硬币"])
def test_a_prompt_that_serves_as_the_id_is_still_text(space, text):
    space.jsonl("data/quiz.jsonl", [{"q": text, "a": "42"}])
    space.config("benchmark", "quiz", rows={"id": "q"})
    space.corpus("v1", holding(text), rows={"id": "text"})
    assert space.api.scan("v1").benchmarks["quiz"].exact == 1


def test_an_item_without_the_text_fields_is_not_passed_over(space):
    space.corpus("v1", holding(ITEM))
    space.jsonl("data/quiz.jsonl", [{"id": "item-0", "q": OTHER}, {"id": "item-1", "question": ITEM}])
    done = space.cli("scan", "v1", "--json")
    assert (done.code, done.json["error"]["file"], done.json["error"]["line"]) == (2, "data/quiz.jsonl", 2)
    space.config("benchmark", "quiz", rows={"id": "id", "text": ["q", "question"]})
    assert "scan corpus=v1 benchmark=quiz --accept REASON" in space.cli("scan", "v1", "quiz").err


@pytest.mark.parametrize("reason", ["ITEM-0 is an idiom.", f"Everyone asks: {SHORT}"])
def test_a_reason_cannot_publish_a_private_item(space, reason):
    space.config("benchmark", "quiz", private=True)
    scanned(space, ITEM)
    before, done = space.files(), space.cli("scan", "v1", "--accept", reason)
    assert (done.code, space.files()) == (2, before)
    assert space.cli("scan", "v1", "--accept", "1 row, as in item-01 of the review.").code == 0


def test_reveal_needs_a_terminal_or_a_new_file(space, tmp_path):
    space.config("benchmark", "quiz", private=True)
    scanned(space, ITEM)
    piped, file = space.cli("scan", "v1", "--reveal"), tmp_path / "hits.json"
    assert (piped.code, piped.out) == (2, "")
    done = space.cli("scan", "v1", "--reveal", file)
    assert (done.code, "zebra" in done.out, stat.S_IMODE(file.stat().st_mode)) == (1, False, 0o600)
    assert json.loads(file.read_text())["benchmarks"]["quiz"]["worst"][0]["passage"] == [[ITEM, True]]
    assert space.cli("scan", "v1", "--reveal", file).code == 2


@pytest.mark.parametrize(
    "words", [["benchmark=quizz"], ["corpus.rows.text=id"], ["--accept", " "], ["--accept", "x", "--accept-from", "v1"]]
)
def test_bad_usage_exits_2_and_records_nothing(space, words):
    space.corpus("v1", holding(ITEM))
    before = space.files()
    assert space.cli("scan", "v1", *words).code == 2
    assert space.files() == before


def test_a_benchmark_that_opts_out_is_scanned_by_name_and_then_its_hit_counts(space):
    space.config("policy", "default", benchmarks=None)
    space.config("benchmark", "quiz", default=False)
    space.corpus("v1", holding(ITEM))
    assert [space.cli("scan", "v1", *more).code for more in ([], ["benchmark=quiz"], [])] == [2, 1, 1]
    space.ready("v1")
    assert space.blocking("v1") == {"contamination:quiz": "fail"}


@pytest.mark.parametrize("absent", [{}, {"q": None}, {"q": ""}])
def test_a_field_that_some_items_call_otherwise_is_not_passed_over(space, absent):
    items = [{"q": OTHER, "a": "A list of quokkas."}, {**absent, "Question": ITEM, "a": "Seventy coins in all."}]
    space.jsonl("data/quiz.jsonl", items)
    space.config("benchmark", "quiz", rows={"text": ["q", "a"]})
    with pytest.raises(RegistryError, match="no 'q' but has 'Question'") as refusal:
        scanned(space, ITEM)
    assert refusal.value.line == 2
    space.config("benchmark", "quiz", rows={"text": ["q", "Question", "a"]})
    assert not space.api.scan("v1").ok


def test_an_item_may_lack_one_of_its_fields(space):
    space.jsonl("data/quiz.jsonl", [{"q": OTHER, "a": "A list.", "why": NEAR}, {"q": ITEM, "why": NEAR, "n": "x-1"}])
    space.config("benchmark", "quiz", rows={"text": ["q", "a"]})
    assert not scanned(space, ITEM).ok


def test_a_hit_that_was_found_after_the_release_keeps_it_from_loading_as_released(ws):
    ws.corpus("v1", holding(ITEM))
    ws.ready("v1")
    ws.api.release("v1")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    loaded = ws.api.load("v1", released=True)
    ws.api.build("v2", parent="v1", shuffle=1)
    ws.api.scan("v2")
    with pytest.raises(Refused, match="v2 has hits against quiz"):
        ws.api.load("v1", released=True)
    ws.api.scan("v1")
    with pytest.raises(Refused, match="against quiz: 1 exact"):
        ws.api.load("v1", released=True)
    assert ws.api.load("v1") == loaded
    ws.api.scan("v1", accept="It is a textbook sum.")
    assert ws.api.load("v1", released=True) == loaded


def edition(space, *texts, **keys):
    space.jsonl("data/quiz.jsonl", [{"id": f"item-{n}", "q": text, "a": OTHER} for n, text in enumerate(texts)])
    space.config("benchmark", "quiz", **keys)


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("swap", ["items", "field"])
def test_a_hit_outlives_a_rescan_that_finds_another(space, private, swap):
    unmet = [sentence(n) for n in range(3)]
    edition(space, ITEM, *unmet, private=private)
    scanned(space, ITEM, OTHER)
    edition(space, OTHER, *unmet, SHORT) if swap == "items" else edition(space, ITEM, *unmet, rows={"text": "a"})
    assert space.api.scan("v1").benchmarks["quiz"].hit_rows == 1
    space.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"drop": {"hits": True}}])
    space.api.build("v2")
    assert space.api.scan("v2").ok and ITEM in space.read("data/v2.jsonl")
    assert contamination(space, "v2") == {"contamination:quiz:earlier": "fail"}


@pytest.mark.parametrize("private", [False, True])
def test_a_benchmark_that_changed_and_kept_the_item_clears_its_hit(space, private):
    unmet = [sentence(n) for n in range(4)]
    edition(space, ITEM, *unmet[:2], private=private)
    scanned(space, ITEM)
    (scan,) = space.root.glob("manifests/events/corpus/v1/scan-*")
    assert (sha256(f"hit\0\0{ITEM}".encode()).hexdigest()[:16] in scan.read_text()) != private
    edition(space, unmet[3], *unmet[:3], ITEM)
    space.jsonl("data/v1.jsonl", holding())
    space.api.stamp("v1", replace=True)
    assert space.api.scan("v1").ok and not contamination(space)


def test_token_ids_beside_an_address_clear_no_hit(space):
    scanned(space, ITEM)
    tokenised = [{"id": f"r{n}", "url": f"https://example.org/page/{n}", "input_ids": [5, n]} for n in range(4)]
    space.corpus("v2", tokenised, parent="v1", rows={"id": "id"})
    with pytest.raises(RegistryError, match="no row with text"):
        space.api.scan("v2")
    assert contamination(space, "v2") == {"contamination:no-text": "unknown", "contamination:quiz:earlier": "fail"}


@pytest.mark.parametrize(
    ("ids", "found"), [(range(300), {"contamination:no-text": "unknown"}), ([5, 6, *[0] * 300], {})]
)
def test_a_title_is_not_the_text_of_many_token_ids(space, ids, found):
    tokenised = [{"id": f"r{n}", "text": f"The title of page {n}", "input_ids": list(ids)} for n in range(4)]
    space.corpus("v1", [*tokenised, {"id": "plain", "text": sentence(1)}], rows={"id": "id", "text": "text"})
    space.api.scan("v1")
    assert contamination(space) == found


def test_the_benchmarks_own_file_may_have_fields_that_the_others_lack(space):
    files = {"train": "data/v1.jsonl", "test": "data/quiz.jsonl"}
    space.corpus("v1", holding(), files=files, rows={"text": ["text", "q"]})
    assert space.api.scan("v1").benchmarks["quiz"].own_files == ("data/quiz.jsonl",)


@pytest.mark.parametrize(("made", "loads"), [({"shuffle": 1}, False), ({"drop": {"contains": ITEM}}, True)])
def test_a_hit_in_its_parent_keeps_a_release_from_loading_until_a_scan_clears_it(ws, made, loads):
    ws.corpus("v1", holding(ITEM))
    ws.api.build("v2", parent="v1", **made)
    ws.ready("v2")
    ws.api.release("v2")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.api.scan("v1")
    with pytest.raises(Refused, match=r"v2 is not loaded: .*v1"):
        ws.api.load("v2", released=True)
    ws.api.scan("v2")
    with nullcontext() if loads else pytest.raises(Refused, match="1 exact"):
        ws.api.load("v2", released=True)


@pytest.mark.parametrize(("renamed", "found"), [(False, {"policies:abandoned:quiz": "review"}), (True, {})])
def test_short_matches_do_not_go_with_their_benchmarks_config(space, renamed, found):
    scanned(space, SHORT)
    space.config("policy", "default", benchmarks=None)
    config = space.root / "conf/benchmark/quiz.yaml"
    config.rename(config.with_stem("other")) if renamed else config.unlink()
    space.api.prepare("v1")
    assert space.blocking("v1", only="policies") == found


def test_a_second_config_does_not_show_a_private_benchmarks_items(space):
    space.config("benchmark", "quiz", private=True)
    space.config("benchmark", "open", files="data/quiz.jsonl", rows={"text": "q"})
    space.corpus("v1", holding(ITEM))
    refused = space.cli("scan", "v1")
    assert refused.code and "which is private" in refused.err and ITEM[:30] not in refused.out + refused.err


def test_files_without_rows_are_not_published_while_a_hit_in_their_parent_waits_for_a_scan(ws, tmp_path):
    ws.corpus("v1", holding(ITEM))
    limitations = {"opaque": {"statement": "Its rows were not read.", "covers": ["content", "sources", "rows"]}}
    publish = {"license": "CC-BY-4.0", "documents": ["cards/packed.md"]}
    packed = ws.write("packed.bin", b"\0\1" * 90).name
    ws.config("corpus", "packed", parent="v1", files=packed, publish=publish, limitations=limitations)
    ws.api.prepare("packed")
    ws.commit()
    ws.api.release("packed")
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.api.scan("v1")
    with pytest.raises(RegistryError, match="packed is not published: a scan of v1"):
        ws.api.publish("packed", to=tmp_path / "out")
