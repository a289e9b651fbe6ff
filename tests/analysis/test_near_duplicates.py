import random
import time
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sweeps import padded

from registry.analysis.near_duplicates import near_consumers, near_duplicate_of, near_duplicates_among
from registry.model.configs import Layout
from registry.model.errors import RegistryError, Unavailable
from registry.rows.file_set import FileSet
from registry.rows.sweep import Request, result, sweep
from registry.storage.cache import Cache
from registry.storage.workers import Workers


class Words(random.Random):
    def new(self, number):
        return [f"w{self.randrange(10**9)}" for _ in range(number)]

    def edited(self, words, edits):
        words = list(words)
        for _ in range(edits):
            words[self.randrange(len(words))] = self.new(1)[0]
        return words


def as_rows(texts):
    return [{"text": " ".join(words)} for words in texts]


def similarities(texts):
    """Of all pairs, from the words themselves."""
    holders = defaultdict(list)
    for row, words in enumerate(texts):
        for gram in {tuple(words[at : at + 5]) for at in range(max(len(words) - 4, 1))}:
            holders[gram].append(row)
    alike = defaultdict(int)
    for rows in holders.values():
        alike[tuple(rows)] += 1
    shared = np.zeros((len(texts), len(texts)))
    for rows, grams in alike.items():
        shared[np.ix_(rows, rows)] += grams
    return shared / (shared.diagonal() + shared.diagonal()[:, None] - shared)


@pytest.fixture
def near(put, workers):
    def find(rows, threshold=0.8, selection=None):
        files = FileSet([put("rows.jsonl", rows)], Layout(), workers)
        return near_duplicate_of(files, threshold, selection).tolist()

    return find


def edited_copies(words):
    originals = [words.new(words.randint(6, 150)) for _ in range(300)]
    longer = [one + words.new(words.randint(0, 3)) for one in originals[:150]]
    return originals + longer + [words.edited(one, words.randint(1, 6)) for one in originals]


def one_template_and_shared_endings(words):
    """Any two rows are at 0.78, and those that share part of an ending are just over 0.85."""
    template, endings = words.new(200), [words.new(27) for _ in range(800)]
    return [template + one for one in endings] + [template + one[:11] + words.new(16) for one in endings[:150]]


def one_template_and_short_endings(words):
    template = words.new(200)
    return [template + words.new(words.randint(5, 90)) for _ in range(900)]


def variants_of_a_few(words):
    originals = [words.new(150) for _ in range(3)]
    return originals + [words.edited(words.choice(originals), 2) for _ in range(900)]


@pytest.mark.parametrize(
    ("corpus", "threshold"),
    [
        *((edited_copies, threshold) for threshold in (0.5, 0.65, 0.8, 0.9, 1)),
        (one_template_and_shared_endings, 0.8),
        (one_template_and_short_endings, 0.8),
        (variants_of_a_few, 0.8),
    ],
)
def test_it_agrees_with_all_pairs(near, corpus, threshold):
    words = Words(1)
    words.shuffle(texts := corpus(words))
    similarity, own = similarities(texts), np.arange(len(texts))
    found = np.array(near(as_rows(texts), threshold))
    assert (found <= own).all()
    assert similarity[own, found].min() >= threshold
    due = np.tril(similarity, -1).max(axis=1) >= min(threshold + 0.05, 1)
    assert due.sum() > 20
    assert (found != own)[due].mean() >= 0.98


def test_the_threshold_is_included_and_repeated_shingles_count_once(near):
    words = Words(2).new(54)
    assert near(as_rows([words, words[:44]])) == [0, 0]
    assert near(as_rows([words, words[:43]])) == [0, 1]
    assert near(as_rows([words * 2, words * 5]), 1) == [0, 0]
    with pytest.raises(RegistryError, match=r"from 0\.5 to 1, not 80"):
        near([], 80)


def test_short_rows_match_only_whole_and_empty_rows_match_nothing(near):
    texts = ["Yes", "", " YES\n", "yes yes", "a b c d", "a b c e", "a  b c d", "", " ", "a b c d e", "\ud83d", "\ud83d"]
    assert near([{"text": text} for text in texts], 0.5) == [0, 1, 0, 3, 4, 5, 4, 7, 8, 9, 10, 10]
    assert near([{"id": 1}, {"id": 1}, {}]) == [0, 1, 2]
    assert near([]) == []


def test_only_what_a_row_says_counts(near):
    question, answer = "Wie heißt das Café an der Ecke?", "Es heißt seit vielen Jahren Zur Linde."
    turns = [{"role": "user", "content": question.replace("é", "e\u0301")}, {"role": "assistant", "content": answer}]
    rows = [{"id": 1, "output": answer, "instruction": question}, {"id": 2, "messages": turns}, {"text": answer}]
    assert near(rows, 1) == [0, 0, 2]
    assert near([{"input_ids": list(range(start, 100))} for start in (0, 50, 3)]) == [0, 1, 0]


def test_each_character_of_chinese_is_a_word(near):
    chance = random.Random(3)
    first, second = ("".join(chr(chance.randrange(0x4E00, 0x5A00)) for _ in range(100)) for _ in range(2))
    texts = [first, second, first[:50] + "的" + first[51:], first[:50] + second[50:], "plain words", "plain  words"]
    assert near([{"text": text} for text in texts]) == [0, 1, 0, 3, 4, 4]


def test_a_long_row_has_the_same_words_wherever_it_is_cut(near):
    words = Words(4).new(30_000)
    assert near([{"text": " ".join(words)}, {"text": "\n\n\n".join(words)}, {"text": "x" * 200_000}], 1) == [0, 0, 2]


def test_a_selection_gives_the_rows_and_their_order(near):
    words = Words(5)
    one, other = words.new(60), words.new(60)
    rows = as_rows([one, other, [*one, "more"], other, [*one, "less"]])
    assert near(rows, selection=np.array([3, 2, 1, 0])) == [3, 2, 3, 2]
    assert near(rows, selection=np.array([], np.intp)) == []


def test_rows_of_several_file_sets_in_any_format(put, workers, tmp_path):
    words = Words(6)
    one, other = words.new(60), words.new(60)
    table = put("b.parquet", b"")
    texts = [" ".join([*text, "more"]) for text in (other, one, words.new(60))]
    pq.write_table(pa.table({"body": texts, "note": ["unread " * 50] * 3, "image": [b"\xff"] * 3}), table.location)
    first = FileSet([put("a.jsonl", as_rows([one, other]))], Layout(), workers)
    second = FileSet([table], Layout(text=("body", "image")), workers)
    assert near_duplicates_among([(second, np.array([2, 1])), (first, np.arange(2))], 0.8).tolist() == [0, 1, 1, 3]


def test_copies_and_templates_take_linear_time(near):
    def seconds(number):
        words = Words(7)
        template = words.new(60)
        rows = as_rows([template + words.new(8) for _ in range(number)] + [words.new(20)] * number)
        began = time.process_time()
        assert near(rows) == [*range(number), *[number] * number]
        return time.process_time() - began

    assert seconds(8000) < 25 * seconds(1000)


def test_the_result_is_the_same_everywhere(put):
    rows = as_rows(edited_copies(Words(8)))
    file = put("rows.jsonl", "\n".join(padded(rows)))
    for jobs in (1, 2):
        with Workers(Cache(), jobs=jobs) as workers:
            files = FileSet([file], Layout(), workers)
            found = near_duplicate_of(files, 0.8).astype("<i8")
            sketches = result(files, *near_consumers(Layout()))
        # If this changes, so do built versions and what is cached.
        assert sha256(sketches.tobytes() + found.tobytes()).hexdigest()[:16] == "2ca2659c97510486"


def test_a_row_that_changed_after_the_sweep_is_not_compared(put, workers):
    words = Words(9).new(60)
    file = put("rows.jsonl", as_rows([words, [*words, "more"]]))
    files = FileSet([file], Layout(), workers)
    sweep(Request(files, near_consumers(files.layout)))
    Path(file.location).write_text(Path(file.location).read_text().replace("more", "less"))
    with pytest.raises(Unavailable, match="no longer holds"):
        near_duplicate_of(files, 0.8)
