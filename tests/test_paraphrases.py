"""The search by meaning, with the real default model."""

import json
import sys

import pytest
from builder import Builder, rows

from registry import RegistryError
from registry.analysis.paraphrases.shortlist import ShortlistPassages
from registry.context.embedders import WEIGHTS
from registry.context.tokenizers import folder_from_hub
from registry.model.configs import Benchmark
from registry.rows import pieces

ITEMS = [
    "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the total?",
    "Write a function that takes a list of quokkas and returns the heaviest one, or nothing if the list is empty.",
    "Why did the lighthouse keepers of Skerryvore go on strike during the winter of 1844?",
]
TEA = "Seven varieties of tea are sold by a zebra, every variety being 2 coins dearer than the previous. Find the sum."
QUOKKA = "Given some quokkas in a list, implement a function returning the heaviest. For an empty list, return nothing."
RELATED = "The zebra at the zoo eats hay, and its keeper drinks two kinds of tea."
FILLER = "The committee met on Tuesday to discuss the budget. Nobody had read the minutes. " * 200
REVIEW = "contamination:quiz:paraphrases"


@pytest.fixture(scope="session")
def model():
    pytest.importorskip("onnxruntime")
    try:
        return folder_from_hub(Benchmark().paraphrase_model, [*WEIGHTS, "tokenizer.json"])
    except RegistryError as error:
        pytest.skip(error.message)


@pytest.fixture
def bare(tmp_path):
    space = Builder(tmp_path / "space")
    space.write(".gitignore", "model\n")
    space.jsonl("data/quiz.jsonl", [{"id": f"item-{n}", "q": text} for n, text in enumerate(ITEMS)])
    layout = {"id": "id", "text": "q"}
    space.config(
        "benchmark", "quiz", files="data/quiz.jsonl", rows=layout, paraphrases=True, paraphrase_model="./model"
    )
    return space


@pytest.fixture
def space(bare, model):
    (bare.root / "model").symlink_to(model)
    return bare


def holding(*texts):
    return [*rows(range(3)), *({"id": f"x{n}", "text": text, "source": "books"} for n, text in enumerate(texts))]


def scanned(space, *texts):
    space.corpus("v1", holding(*texts))
    found = space.api.scan("v1").benchmarks["quiz"]
    space.ready("v1")
    return found


def contamination(space, subject="v1", **options):
    return space.blocking(subject, only="contamination", **options)


def records(space):
    return "".join(path.read_text() for path in (space.root / "manifests").rglob("*.json"))


def test_rewordings_are_found_in_chats_and_documents_and_a_copy_is_only_a_hit(space):
    space.config("benchmark", "quiz", paraphrase_model=None)
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUOKKA}]
    space.corpus(
        "v1", holding(f"{FILLER}{TEA} {FILLER}", [*chat, {"role": "assistant", "content": FILLER}], RELATED, ITEMS[2])
    )
    found = space.cli("scan", "v1", "--json").json["benchmarks"]["quiz"]
    assert (found["paraphrased"], found["paraphrase_rows"], found["exact"]) == (2, 2, 1)
    assert {(one["item"], one["row"]) for one in found["paraphrases"]} == {
        ("item-0", "data/v1.jsonl:4"),
        ("item-1", "data/v1.jsonl:5"),
    }
    best, second = found["paraphrases"]
    assert best["score"] >= second["score"] and "committee" not in best["passage"] + second["passage"]
    shown = space.cli("scan", "v1").out
    assert shown.index(best["text"]) < shown.index(best["passage"]) < shown.index(second["text"])


def test_a_person_signs_the_pairs_off_and_no_record_holds_them(space, monkeypatch):
    search = scanned(space, TEA).paraphrase_searches["v1"]
    assert contamination(space) == contamination(space, records_only=True) == {REVIEW: "review"}
    shown = space.cli("check", "v1").out
    assert ITEMS[0] in shown and "Seven varieties" in shown and "--drop paraphrases=quiz" in shown
    card = space.read("cards/v1.md")
    assert "v1 was searched by meaning for 3 texts of quiz" in card and "paraphrases of 1 text in 1 row" in card
    assert search.model_sha256[:8] in card and "uncontaminated" not in card and "does not find" not in card
    assert search.model_sha256 in records(space) and '"threshold": 0.54' in records(space)

    assert space.cli("signoff", "v1", "--yes").code == 0
    space.commit()
    assert space.api.check("v1", records_only=True).ok
    passes, real = [], pieces._visit_piece

    def counted(consumers, piece):
        passes.extend([type(one) for one in consumers] for file in piece.files if file.path == "data/v1.jsonl")
        return real(consumers, piece)

    monkeypatch.setattr(pieces, "_visit_piece", counted)
    assert space.api.release("v1").ok
    assert len(passes) == 1 and ShortlistPassages in passes[0]
    assert not any(word in records(space) for word in ("zebra", "item-0", "v1.jsonl:4"))


def test_many_rewordings_of_one_item_are_all_found_in_any_shards_and_dropped(space):
    openings = [
        "Seven varieties of tea are sold by a zebra",
        "A zebra offers 7 sorts of tea",
        "At a zebra's stall there are seven teas for sale",
        "The zebra's shop stocks seven types of tea",
    ]
    rules = [
        "every one 2 coins dearer than the previous",
        "each priced two coins above the last",
        "with prices rising by two coins from one to the next",
        "and every tea costs 2 coins more than the one before",
        "each two coins pricier than the preceding kind",
    ]
    many = [f"{opening}, {rule}. How much do they cost in total?" for opening in openings for rule in rules][:19]
    values = holding(*many, RELATED, many[0])
    found = scanned(space, *many, RELATED, many[0])
    assert (found.paraphrased, found.paraphrase_rows) == (1, 20)

    for at in range(5):
        space.jsonl(f"data/shards/{at}.jsonl", values[::-1][at::5])
    space.config("corpus", "shards", files="data/shards", sources=["books"])
    space.api.stamp("shards")
    again = space.cli("scan", "shards", "--jobs", 1, "--json").json["benchmarks"]["quiz"]["paraphrases"]
    assert sorted((one["score"], one["passage"]) for one in again) == sorted(
        (one.score, one.passage) for one in found.paraphrases
    )

    assert space.cli("build", "v2", "--parent", "v1", "--drop", "paraphrases=true", "--json").json["rows"] == 4
    assert space.api.scan("v2").benchmarks["quiz"].paraphrased == 0
    assert contamination(space, "v2") == {}
    space.config("benchmark", "quiz", paraphrase_threshold=0.4)
    assert "paraphrases=quiz" in space.cli("check", "v2").out


def test_rows_that_share_more_of_its_words_do_not_hide_a_rewording(space):
    jumble = "Total cost: coins. Before kind two, tea, seven; sells zebra."
    decoys = [f"Advert {word}. {jumble}" for word in "abcdefghijkl"]
    assert [one.passage for one in scanned(space, *decoys, TEA).paraphrases if "varieties" in one.passage]


def test_a_private_benchmarks_rewordings_are_never_shown(space):
    space.config("benchmark", "quiz", private=True)
    space.jsonl("data/open.jsonl", [{"q": ITEMS[0].replace("What is the total?", "Add them up.")}])
    space.config("benchmark", "open", files="data/open.jsonl", paraphrases=True, paraphrase_model="./model")
    assert scanned(space, TEA, "A harmless row about gardening.").paraphrased == 1
    space.corpus("v2", holding(), parent="v1")
    commands = [("scan", "v1"), ("scan", "v1", "--json"), ("check", "v1", "--json"), ("diff", "v1", "v2")]
    shown = "".join(space.cli(*one).out for one in [*commands, ("scan", "v1", "--reveal", space.root.parent / "all")])
    assert "gardening" in shown and not any(word in shown for word in ("zebra", "varieties", "item-0", "v1.jsonl:4"))
    revealed = json.loads((space.root.parent / "all").read_text())["benchmarks"]
    assert [len(one["paraphrases"]) for one in revealed.values()] == [1, 1]

    space.config("benchmark", "quiz", paraphrases=None)
    shown = space.cli("diff", "v1", "v2").out
    assert "gardening" in shown and "zebra" not in shown
    (space.root / "model").unlink()
    shown = space.cli("diff", "v1", "v2")
    assert "No rows are shown" in shown.out + shown.err and "zebra" not in shown.out


def test_what_was_found_outlasts_the_model_and_the_key(space):
    scanned(space, TEA)
    space.config("benchmark", "quiz", paraphrase_threshold=0.4)
    assert contamination(space) == {REVIEW: "review", "contamination:quiz:paraphrase-record": "unknown"}
    assert contamination(space, records_only=True)["contamination:quiz:paraphrase-search"] == "unknown"
    space.config("benchmark", "quiz", paraphrase_threshold=None)
    (space.root / "model").unlink()
    assert not space.api.scan("v1").written
    assert contamination(space) == {REVIEW: "review", "contamination:quiz:paraphrase-search": "unknown"}
    assert contamination(space, records_only=True) == {REVIEW: "review"}
    space.config("benchmark", "quiz", paraphrases=None)
    space.api.scan("v1")
    assert contamination(space) == {REVIEW: "review"}


@pytest.mark.parametrize("lack", ["has no onnx/model.onnx", "cannot be run", "corpus-registry[semantic]"])
def test_a_missing_model_is_unknown_and_hides_no_hit(bare, monkeypatch, lack):
    if lack == "cannot be run":
        pytest.importorskip("onnxruntime")
        bare.write("model/model.onnx", "not a model")
        bare.write("model/tokenizer.json", "{}")
    elif "semantic" in lack:
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    found = scanned(bare, TEA, ITEMS[1])
    assert (found.paraphrased, found.exact) == (None, 1) and lack in found.not_searched
    expected = {"contamination:quiz": "fail", "contamination:quiz:paraphrase-search": "unknown"}
    assert contamination(bare) == contamination(bare, records_only=True) == expected
    assert "does not find paraphrases" in bare.read("cards/v1.md")
    assert bare.cli("build", "v2", "--parent", "v1", "--drop", "paraphrases=quiz").code == 2
