import gzip
import json
import unicodedata
from collections import Counter
from hashlib import sha256
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from naive_scan import naive_scores

from registry.analysis.overlap import phrases, postings, tokens
from registry.analysis.overlap import scan as corpus
from registry.analysis.overlap.accepted import encrypted, excess
from registry.analysis.overlap.items import read_items
from registry.analysis.overlap.search import SearchRows
from registry.analysis.overlap.sieve import Sieve
from registry.model import limits
from registry.model.configs import Benchmark, Layout
from registry.model.errors import RegistryError
from registry.model.records.overlap import grade_of
from registry.model.records.structs import amended
from registry.rows.file_set import FileSet
from registry.storage.cache import Cache
from registry.storage.files import DataFile
from registry.storage.workers import Workers

ITEM = "A café sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the total?"
FILLER = " ".join(f"word{number}" for number in range(250))
LAYOUT = Layout(id="id")


def at(path):
    return DataFile(path.name, str(path))


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return at(path)


def scan_files(files, benchmarks, layout=LAYOUT, cache=None, jobs=1):
    with Workers(Cache(cache), jobs=jobs) as workers:
        return corpus.scan(
            FileSet(files, layout, workers), [read_items([file], config, workers) for file, config in benchmarks]
        )


@pytest.fixture
def scan(tmp_path):
    def run(rows, texts, /, layout=LAYOUT, cache=None, **settings):
        rows = [{"id": f"r{n}", "text": row} if isinstance(row, str | list) else row for n, row in enumerate(rows)]
        items = [{"id": f"item-{n}", "q": text} if isinstance(text, str) else text for n, text in enumerate(texts)]
        benchmark = write(tmp_path / "items.jsonl", items), Benchmark(**{"rows": LAYOUT} | settings)
        return scan_files([write(tmp_path / "rows.jsonl", rows)], [benchmark], layout, cache)[0]

    return run


def turns(*contents, role="role", body="content"):
    return [{role: "user" if n % 2 == 0 else "assistant", body: text} for n, text in enumerate(contents)]


@pytest.mark.parametrize(
    "row",
    [
        f"{FILLER} {ITEM.replace(' ', chr(10) + '  ')} {FILLER}",
        f"{FILLER} {ITEM.upper()} {FILLER}",
        f"{FILLER} {unicodedata.normalize('NFD', ITEM)} {FILLER}",
        turns(f"{FILLER} {ITEM[:47]}", f"{ITEM[47:]} {FILLER}"),
        turns(ITEM[:47], ITEM[47:], role="from", body="value"),
        turns([{"type": "text", "text": ITEM[:47]}], [{"type": "text", "text": ITEM[47:]}]),
        [{"role": ITEM, "content": "A role that is a sentence is text."}],
        {"id": 1, "a": ITEM[:47], "n": 5, "b": {"c": ITEM[47:]}},
    ],
)
def test_a_disguised_item_is_an_exact_hit(scan, row):
    counts = scan([FILLER, row], [ITEM]).counts
    assert (counts.exact, counts.near, counts.partial, counts.hit_rows) == (1, 0, 0, 1)


@pytest.mark.parametrize(
    "item", ["小明有七个苹果，他给了小红三个，还剩几个？", "太郎はりんごを七つ持っています。残りはいくつですか。"]
)
def test_an_item_without_spaces_is_found(scan, item):
    assert scan([f"请看这道题{item}答案是四"], [item]).counts.exact == 1


def test_an_item_split_over_two_rows_is_not_joined(scan):
    assert scan([ITEM[:47], ITEM[47:]], [ITEM]).counts.exact == 0


def test_short_items_are_counted_and_looked_for_whole(scan):
    rows = ["Quiz: name the largest moon of SATURN. Yes", "Name the largest moon of Jupiters."]
    counts = scan(rows, ["Name the largest moon of Saturn.", "Name the largest moon of Jupiter.", "Yes"]).counts
    assert (counts.short, counts.short_found, counts.too_short, counts.blocking) == (3, 1, 1, 0)


@pytest.mark.parametrize(("grams", "grade"), [(10, "exact"), (9, "near"), (5, "near"), (4, "partial"), (2, "partial")])
def test_grades_begin_at_their_thresholds(scan, grams, grade):
    words = FILLER.split()
    found = scan([" ".join(words[:13]), " ".join(words[: 12 + grams])], [" ".join(words[:22])])
    assert found.found == {grade: (0,)}
    assert (found.worst[0].score, found.worst[0].row, found.worst[0].row_id) == (grams / 10, "rows.jsonl:2", "r1")


def test_the_shared_passage_is_marked(scan):
    shared = "each kind costs two coins more than the kind before it. What is the total?"
    assert scan([f"So {shared.upper()}"], [ITEM]).worst[0].passage == (
        (ITEM.removesuffix(shared), False),
        (shared, True),
    )


def test_the_shingle_guard_compares_each_turn(scan):
    rows = [turns(ITEM.replace("coins", "coin").replace("kinds", "sorts"), FILLER)]
    counts = scan(rows, [ITEM], near_duplicates=True).counts
    assert (counts.exact, counts.near, counts.near_duplicates, counts.blocking) == (0, 0, 1, 1)
    assert scan(rows, [ITEM]).counts.near_duplicates is None


@pytest.mark.parametrize(
    ("extra", "found"),
    [
        ({"id": "general.WH-004.a"}, 1),
        ({"meta": {"twin": ["of_wh-004"]}}, 1),
        ({"meta": {"wh-004": True}}, 1),
        ({"task": 90210}, 1),
        ({"meta": "wh-0041 awh-004 902100"}, 0),
    ],
)
def test_ids_are_looked_for_in_every_field(scan, extra, found):
    items = [{"id": "wh-004", "q": ITEM}, {"id": 90210, "q": ITEM}]
    assert scan([{"text": "x"} | extra], items, Layout(id="id", text=("text",)), search_ids=True).counts.ids == found


def test_rows_without_text_are_counted(scan):
    coverage = scan(["x", " ", turns(""), {"id": "only"}], [ITEM]).coverage
    assert (coverage.rows, coverage.examined) == (4, 1)
    assert coverage.textless.places == ("rows.jsonl:2", "rows.jsonl:3", "rows.jsonl:4")


def test_text_stored_as_binary_is_scanned_and_files_without_rows_are_named(tmp_path):
    pq.write_table(pa.table({"text": [ITEM.encode()], "image": [b"\xff\xd8"]}), tmp_path / "a.parquet")
    (tmp_path / "notes.md").write_text("# Notes")
    benchmark = write(tmp_path / "items.jsonl", [{"q": ITEM}]), Benchmark()
    [found] = scan_files([at(tmp_path / "a.parquet"), at(tmp_path / "notes.md")], [benchmark])
    assert (found.counts.exact, found.coverage.rowless.places) == (1, ("notes.md",))


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ([], {}, "has no texts"),
        ([" "], {}, "has no texts"),
        ([ITEM], {"rows": Layout(text=("q", "qq"))}, r"no row has the field 'qq'\n.*id, q"),
        ([ITEM], {"rows": Layout(id="key")}, "no row has the field 'key'"),
        ([{"q": ITEM, "a": 4}], {"rows": Layout(text=("q", "a"))}, "no item has text in the field a"),
        ([ITEM], {"rows": Layout(), "search_ids": True}, "no item has an id"),
        ([ITEM], {"layout": Layout(text=("text", "texte"))}, r"no row has the field 'texte'\n.*id, text"),
    ],
)
def test_bad_input_is_refused(scan, texts, settings, message):
    with pytest.raises(RegistryError, match=message):
        scan(["x"], texts, **settings)


def invented(random):
    """Texts and rows from so few words and passages that they overlap in every way."""
    words = ["a", "b", "Bb", "bab", "bcb", "中", "é", "e\u0301", ",", "ﬁ", "fi", "longerword"]
    passages = [random.choices(words, k=random.randrange(3, 30)) for _ in range(5)]

    def text(parts):
        chosen = [random.choice([*passages, random.choices(words, k=4)]) for _ in range(random.randint(1, parts))]
        return " ".join(" ".join(part[random.choice([0, 0, 1, 2]) :]) for part in chosen)

    return [[text(3) for _ in range(random.randint(1, 2))] for _ in range(12)], [text(3) for _ in range(20)]


def assert_agrees(found, rows, texts):
    scores, best = naive_scores(rows, texts), {}
    for (method, text, row), score in scores.items():
        if score > best.get((method, text), (0,))[0]:
            best[method, text] = score, row
    graded = {(grade_of(method, score), text): (score, f"r{row}") for (method, text), (score, row) in best.items()}
    assert {(grade, text) for grade, numbers in found.found.items() for text in numbers} == set(graded)
    assert all(graded[hit.grade, int(hit.item[5:])] == (hit.score, hit.row_id) for hit in found.worst)
    blocking = {key: score for key, score in scores.items() if key[0] != "whole" and score >= 0.5}
    expected = Counter((method, text, score) for (method, text, _), score in blocking.items())
    assert Counter((pair.method, pair.text, pair.score) for pair in found.pairs) == expected
    assert [row.line - 1 for row in found.blocking_rows] == sorted({row for _, _, row in blocking})
    assert found.hit_rows == len(found.blocking_rows)


@pytest.mark.parametrize("seed", range(25))
def test_results_agree_with_the_naive_reference(scan, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(postings, "RARE_TEXTS", random.choice([1, 3, 8]))
    monkeypatch.setattr(tokens, "CHUNK_CHARS", random.choice([60, 1000, 100_000]))
    rows, texts = invented(random)
    assert_agrees(scan(rows, texts, near_duplicates=True), rows, texts)


def test_a_hash_only_suggests(scan, monkeypatch):
    keys = phrases.PhraseIndex._keys
    monkeypatch.setattr(Sieve, "passing", lambda _, hashes: (np.arange(len(hashes)), np.ones(len(hashes), np.uint8)))
    # Few keys serve all phrases, and they follow each other, so a phrase that moves meets others.
    monkeypatch.setattr(phrases.PhraseIndex, "_keys", lambda index, *given: keys(index, *given) & 255 * index.key_step)
    rows, texts = invented(Random(99))
    assert_agrees(scan(rows, texts, near_duplicates=True), rows, texts)


def test_benchmarks_give_the_same_together_as_alone(tmp_path):
    rows, texts = invented(Random(7))
    files = [write(tmp_path / "rows.jsonl", [{"text": row} for row in rows])]
    benchmarks = [
        (write(tmp_path / f"{n}.jsonl", [{"q": text} for text in texts[n * 5 :]]), Benchmark(near_duplicates=n > 0))
        for n in range(3)
    ]
    assert scan_files(files, benchmarks) == [scan_files(files, [one])[0] for one in benchmarks]


def test_results_are_the_same_for_any_pieces_workers_and_shards(tmp_path):
    found, texts = invented(Random(3))
    rows = [{"id": n, "text": found[n // 50] if n % 50 == 49 else "", "pad": " " * 20_000} for n in range(600)]
    layout, whole = Layout(id="id", text=("text",)), [write(tmp_path / "rows.jsonl", rows)]
    benchmarks = [(write(tmp_path / "items.jsonl", [{"q": text} for text in texts]), Benchmark(near_duplicates=True))]
    [expected] = scan_files(whole, benchmarks, layout)
    assert scan_files(whole, benchmarks, layout, jobs=2) == [expected]
    write(tmp_path / "b", rows[77:])
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress((tmp_path / "b").read_bytes()))
    [sharded] = scan_files([write(tmp_path / "a.jsonl", rows[:77]), at(tmp_path / "b.jsonl.gz")], benchmarks, layout)
    assert (sharded.found, sharded.pairs) == (expected.found, expected.pairs)
    assert [amended(hit, row="") for hit in sharded.worst] == [amended(hit, row="") for hit in expected.worst]


def test_shared_boilerplate_is_counted_without_listing_every_pair(scan):
    found = scan([f"{FILLER} row{n}" for n in range(400)], [f"{FILLER} item{n}" for n in range(400)])
    assert limits.LISTED_HITS < 400 * 400
    assert (found.counts.near, found.hit_rows, found.pairs) == (400, 400, None)


def test_a_result_names_the_bytes_that_were_scanned(scan, tmp_path):
    assert scan(["x"], [ITEM]).basis.corpus_sha256 == sha256((tmp_path / "rows.jsonl").read_bytes()).hexdigest()


def test_the_cache_is_keyed_by_content_and_holds_nothing_readable(scan, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    first = scan([ITEM + "\ud83d"], [ITEM + "\ud83d"], cache=cache)
    assert scan([ITEM[:60]], [ITEM], cache=cache).counts.exact == 0
    monkeypatch.setattr(SearchRows, "visit", None)
    assert scan([ITEM + "\ud83d"], [ITEM + "\ud83d"], cache=cache) == first
    kept = b"".join(path.read_bytes() for path in (cache / "entries").iterdir())
    assert kept
    assert not any(word in kept for word in (b"seven", b"item-0", b"rows.jsonl"))


NEAR = ITEM.removesuffix(" the total?")


@pytest.mark.parametrize(
    ("rows", "new", "grown"),
    [
        ([("b", "x"), ("a", NEAR)], 0, 0),
        ([("renamed", NEAR)], 0, 0),
        ([("a", f"Edited. {NEAR[2:]}")], 0, 0),
        ([("a", ITEM)], 0, 1),
        ([("a", NEAR), ("copy", NEAR)], 1, 0),
        ([("other", f"Edited. {NEAR}")], 1, 0),
    ],
)
def test_encrypted_pairs_tell_what_is_new_or_grown(scan, rows, new, grown):
    stored = encrypted(scan([{"id": "a", "text": NEAR}], [ITEM]).pairs, b"secret", "salt")
    pairs = scan([{"id": id, "text": text} for id, text in rows], [ITEM]).pairs
    assert excess(pairs, stored, b"secret") == (new, grown)
    assert excess(pairs, stored, b"another") == (len(pairs), 0)


def test_encrypted_pairs_have_nothing_in_common_between_versions(scan):
    pairs = scan([NEAR, NEAR], [ITEM]).pairs
    stored = [*encrypted(pairs, b"secret", "v1"), *encrypted(pairs, b"secret", "v2")]
    assert len({one[at : at + 8] for one in stored for at in range(8, 128, 8)}) == 60


@pytest.mark.parametrize(
    ("path", "field", "expected"),
    [
        ("HumanEval.jsonl.gz", "canonical_solution", (164, 1, 0, 3, 16)),
        ("mbpp/v2_2022.jsonl", "code", (974, 0, 2, 9, 6)),
    ],
)
def test_gpteacher_gives_the_known_figures(shared, path, field, expected):
    benchmark = at(shared / "data" / path), Benchmark(rows=Layout(id="task_id", text=(field,)))
    [found] = scan_files([at(shared / "data/gpteacher-codegen.json")], [benchmark], Layout())
    counts = found.counts
    assert (found.coverage.rows, counts.texts, counts.exact, counts.near, counts.partial, counts.short) == (
        4535,
        *expected,
    )
    assert [hit.item for hit in found.worst if hit.grade == "exact"] == ["HumanEval/13"] * counts.exact


def test_rows_that_were_glanced_at_give_the_same_result(scan, monkeypatch):
    rows = [ITEM if at % 500 == 7 else "" if at % 900 == 3 else f"{at} {FILLER}" for at in range(1500)]
    found = scan(rows, [ITEM])
    assert [one.line for one in found.blocking_rows] == [8, 508, 1008] and found.coverage.textless.count == 2
    monkeypatch.setattr("registry.analysis.overlap.search._WORTH_A_GLANCE", len(rows) + 1)
    assert scan(rows, [ITEM]) == found
