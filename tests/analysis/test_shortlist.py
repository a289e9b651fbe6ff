"""The first stage of the search for paraphrases, which needs no model."""

import json
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from registry.analysis.paraphrases import shortlist
from registry.analysis.paraphrases.shortlist import KEPT, ShortlistPassages, best_first, index_of, listed
from registry.analysis.paraphrases.words import sentences, stem_stream, stems_of
from registry.model.configs import Layout
from registry.rows.batch import Batch

WORDS = [f"w{number}" for number in range(30)]
ITEM = "A zebra sells seven kinds of tea at the harbour market."


def packed(*texts):
    return json.dumps([texts, [], False]).encode()


def visited(consumer, texts):
    return consumer.visit(Batch(range(len(texts)), [{"text": text} for text in texts]))


def prose(chance, most):
    return " ".join(chance.choice(WORDS) + chance.choice(["", "", "", "."]) for _ in range(chance.randint(1, most)))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(exclude_characters="\0") | st.sampled_from(". \n\x1c\x85_\ud83d")), min_size=1))
def test_any_text_is_divided_without_loss(texts):
    assert ["".join(sentences(text * 30)) for text in texts] == [text * 30 for text in texts]
    stems, bounds = stem_stream(texts)
    assert len(stems) == bounds[-1]


def test_each_row_gets_the_share_of_its_best_window():
    chance = random.Random(1)
    texts, rows = [prose(chance, 12) for _ in range(15)], [prose(chance, 80) for _ in range(40)]
    index, expected = index_of(packed(*texts)), {}
    for row, stems in enumerate(stems_of(rows)):
        for text, length in enumerate(index.lengths):
            windows = (stems[at : at + length * 3 // 2 + 8] for at in range(len(stems)))
            share = max(index.vocabulary.share(text, window) for window in windows)
            if share >= shortlist.LEAST_SHARE and len(index.vocabulary.terms[text]) > 1:
                expected[row, text] = share
    assert len(expected) > 100
    assert {(row, text): share for row, text, share, _ in index.passages(rows)} == expected


def test_any_division_of_the_rows_gives_the_same_lists():
    chance = random.Random(2)
    consumer = ShortlistPassages(packed(*(prose(chance, 60) for _ in range(8))), Layout())
    rows = chance.choices([prose(chance, 16) for _ in range(200)], k=300)
    whole = visited(consumer, rows)
    assert KEPT in map(len, whole.values())
    for size in (1, 7, 120):
        parts = [(at, visited(consumer, rows[at : at + size])) for at in range(0, len(rows), size)]
        assert consumer.merge([(0, consumer.merge(parts[:2])), (0, consumer.merge(parts[2:]))]) == whole
    assert consumer.load(memoryview(consumer.dump(whole))) == whole


def test_copies_of_one_row_crowd_nothing_out_and_close_rewordings_are_all_kept():
    consumer = ShortlistPassages(packed(ITEM), Layout())
    close = [f"On day {day} a zebra sells 7 kinds of tea." for day in range(100, 300)]
    assert set(visited(consumer, close)[0]) == set(close)
    rows = ["The zebra sells tea at the harbour."] * 500 + ["A zebra offers tea."]
    found = visited(consumer, rows)[0]
    assert [found[one][1] for one in best_first(found)] == [list(range(500)), [500]]


def test_a_passage_is_found_anywhere_in_a_long_row():
    for before in (0, 190, 255, 256, 3000):
        row = "Nothing happened. " * before + "The zebra has tea. It sells seven kinds. " + "So it goes. " * 300
        best = best_first(listed(packed(ITEM), [row])[0])[0]
        assert "The zebra has tea. It sells seven kinds." in best and len(best) < 200


def test_the_cache_holds_no_text_and_nothing_personal():
    consumer = ShortlistPassages(packed(ITEM), Layout())
    assert b"zebra" not in consumer.dump(visited(consumer, [ITEM]))
    assert consumer.dump(visited(consumer, [f"Ask jane.doe@gmail.com whether {ITEM}"])) is None
