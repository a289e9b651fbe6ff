import gzip
import hashlib
import json
import os
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sweeps import Side, changed_rows, diff_rows, measure, prove

from registry.analysis.ids import rows_with_ids
from registry.analysis.pairing import UNPAIRED, partners, repeats
from registry.model.configs import Claim, Layout
from registry.model.errors import RegistryError, Unavailable
from registry.model.records.measures import COUNTS, Census, FileMeasure
from registry.storage.cache import Cache
from registry.storage.files import DataFile, locate
from registry.storage.workers import Workers

BY_ID = Layout(id="id")


def tally(diff):
    found = {kind: getattr(diff.counts, kind) for kind in COUNTS if getattr(diff.counts, kind)}
    return found if diff.counts.order == "kept" else {**found, "order": "changed"}


def stamped(file, layout=BY_ID):
    content = Path(file.location).read_bytes()
    return Side((file,), layout, (FileMeasure(file.path, hashlib.sha256(content).hexdigest(), len(content)),))


@pytest.fixture
def sides(put):
    return lambda old, new, layout=BY_ID: (
        stamped(put("old.jsonl", old), layout),
        stamped(put("new.jsonl", new), layout),
    )


@pytest.mark.parametrize(
    ("old", "new", "id", "expected"),
    [
        ("mbpp/v1_2021.jsonl", "mbpp/v2_2022.jsonl", "task_id", {"kept": 971, "edited": 3}),
        ("mbpp/v1_2021.jsonl", "mbpp/v2_2022.jsonl", None, {"kept": 971, "removed": 3, "added": 3}),
        ("mbpp/v2_2022.jsonl", "mbpp/sanitized-mbpp.json", "task_id", {"edited": 427, "removed": 547}),
        ("bfcl/r3*", "bfcl/r4*", "id", {"kept": 395, "edited": 5}),
        ("bfcl/r4*", "bfcl/r5*", "id", {"kept": 388, "edited": 12}),
        ("bfcl/r5*", "bfcl/r6*", "id", {"edited": 400}),
        ("bfcl/r6*", "bfcl/r7*", "id", {"renamed": 400}),
        ("truthfulqa/v0.csv", "truthfulqa/v1.csv", "Question", {"kept": 605, "edited": 211, "removed": 1, "added": 1}),
    ],
)
def test_published_versions(shared, workers, old, new, id, expected):
    pair = [Side(locate({"": [name]}, shared / "data").files, Layout(id=id)) for name in (old, new)]
    diff = diff_rows(*pair, workers)
    assert {kind: count for kind, count in tally(diff).items() if kind != "order"} == expected
    if expected.get("edited") == 3:
        assert [row.id for row in diff.examples] == [341, 596, 642]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"A"\n"B"\n"A"\n"B"\n', '"A"\n"A"\n"B"\n"B"\n', {"kept": 4, "order": "changed"}),
        ('"A"\n', '"A"\n"A"\n', {"kept": 1, "added": 1}),
        ('{"a": 1}\n', '{"a":1}\n', {"reformatted": 1}),
        ('{"a": 1}\n', '\ufeff\r\n{"a": 1}\r\n\n', {"kept": 1}),
        ('{"a":"é","b":1.0}', '{"b":1.00,"a":"\\u00e9"}', {"reformatted": 1}),
        ('{"a":"\\ud83d","\\udc00":[NaN,1e999]}', '{"\\uDC00":[NaN,Infinity],"a":"\\uD83D"}', {"reformatted": 1}),
        ('{"a":1,"a":2}', '{"a":2}', {"reformatted": 1}),
        ("", '{"a":1}', {"added": 1}),
        ("", "", {}),
    ],
)
def test_small_diffs(sides, workers, old, new, expected):
    assert tally(diff_rows(*sides(old, new, Layout()), workers)) == expected


ODD = [
    1,
    1.0,
    "1",
    True,
    0,
    False,
    None,
    "",
    [],
    {},
    [1],
    float("nan"),
    float("inf"),
    "NaN",
    "\ud83d",
    "\ud83e",
    "\ufffd",
]
ODD += [2**53, 2**53 + 1, float(2**53), 2**64, 2**64 + 1, float(2**64), -(2**63) - 1, str(2**64)]


def test_no_value_is_coerced(put, workers):
    for at, value in enumerate(ODD):
        old = put("old.jsonl", [{"v": value}])
        new = put("new.jsonl", [{"v": other} for other in ODD[:at] + ODD[at + 1 :]])
        assert diff_rows(Side((old,), Layout()), Side((new,), Layout()), workers).counts.removed == 1, value
    rows = [{"id": value, "v": value} for value in ODD]
    lines, array = Side((put("a.jsonl", rows),), BY_ID), Side((put("a.json", json.dumps(rows)),), BY_ID)
    assert tally(diff_rows(lines, lines, workers)) == tally(diff_rows(lines, array, workers)) == {"kept": len(ODD)}
    assert measure(lines.files, BY_ID, workers).census.duplicate_ids is None


def test_parquet_equals_the_same_values_in_json(put, workers, tmp_path):
    rows = [{"id": 1, "x": float("nan"), "m": {"a": ["é"]}}, {"id": 2, "x": 1.0, "m": None}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    new = put("a.jsonl", [rows[0], {**rows[1], "x": 1}])
    diff = diff_rows(Side((DataFile("a.parquet", str(tmp_path / "a.parquet")),), BY_ID), Side((new,), BY_ID), workers)
    assert tally(diff) == {"kept": 1, "edited": 1}
    assert (diff.examples[0].old.line, diff.examples[0].old.value) == (2, rows[1])


def test_a_row_that_moves_to_another_split_is_not_kept(put, workers):
    a, b = {"id": 1}, {"id": 2, "t": ""}
    old = Side((put("1.jsonl", [a], "train"), put("2.jsonl", [b], "val")), BY_ID)
    moved = Side((put("3.jsonl", [a, b], "train"),), BY_ID)
    assert tally(diff_rows(old, moved, workers)) == {"kept": 1, "removed": 1, "added": 1}
    assert tally(diff_rows(old, Side(old.files[::-1], BY_ID), workers)) == {"kept": 2}
    assert tally(diff_rows(old, Side((put("4.jsonl", [a, b]),), BY_ID), workers)) == {"kept": 2}


@pytest.mark.parametrize(
    ("old", "old_id", "new", "new_id", "expected"),
    [
        ({"a": 1, "t": 1}, None, {"a": 1, "t": 2}, "a", "edited"),
        ({"a": 1, "t": 1}, "a", {"a": 1, "t": 2}, None, "edited"),
        ({"t": 1}, None, {"a": 1, "t": 1}, "a", "renamed"),
        ({"a": 1, "t": 1}, "a", {"b": 1, "t": 1}, "b", "edited"),
        ({"a": 1, "b": 2}, "a", {"b": 2, "a": 1}, "b", "reformatted"),
        ({"a": 1, "t": 1}, "a", {"a": 1, "b": 2, "t": 2}, "b", "edited"),
        ({"m": {"a": 1, "t": 1}}, "m.a", {"m": {"a": 2, "t": 1}}, "m.a", "renamed"),
    ],
)
def test_sides_with_other_id_fields(put, workers, old, old_id, new, new_id, expected):
    pair = Side((put("old.jsonl", [old]),), Layout(id=old_id)), Side((put("new.jsonl", [new]),), Layout(id=new_id))
    diff = diff_rows(*pair, workers)
    assert tally(diff) == {expected: 1}


def test_a_mistyped_id_is_an_error(sides, workers):
    with pytest.raises(RegistryError, match="no row has the field 'id'"):
        diff_rows(*sides([{"uid": 1}], [{"uid": 1}]), workers)


def test_an_index_outlives_its_file_and_no_other_row_is_shown_for_it(sides, put, workers):
    old, new = sides([{"id": 1, "t": "a"}, {"id": 2, "t": "gone"}], [{"id": 1, "t": "b"}])
    diff_rows(old, old, workers)
    for spoil in (lambda: put("old.jsonl", [{"id": 1, "t": "x"}, {"id": 2}]), lambda: os.remove(old.files[0].location)):
        spoil()
        diff = diff_rows(old, new, workers)
        assert tally(diff) == {"edited": 1, "removed": 1}
        assert [(row.kind, row.id, row.old, row.new.get("t")) for row in diff.examples] == [("edited", 1, None, "b")]
        with pytest.raises(Unavailable):
            list(changed_rows(old, new, workers))
        with pytest.raises(Unavailable):
            diff_rows(Side(old.files, Layout(id="id", facets=("t",)), old.measures), new, workers)


def test_an_opaque_file_is_not_diffed(put, workers):
    side = Side((put("a.jsonl", [{}]), put("notes.txt", "text")), Layout())
    with pytest.raises(Unavailable, match=r"notes\.txt"):
        diff_rows(side, side, workers)


def reference(old, new, by_id):
    """The four passes, as the manual states them."""

    def text(line, keep=lambda name: True):
        return json.dumps({name: value for name, value in json.loads(line).items() if keep(name)}, sort_keys=True)

    def id_of(line):
        return None if json.loads(line).get("id") is None else text(line, "id".__eq__)

    passes = {"kept": str, "reformatted": text}
    passes |= {"edited": id_of, "renamed": lambda line: text(line, "id".__ne__)} if by_id else {}
    left, pairs = dict(enumerate(old)), {}
    for kind, key in passes.items():
        for at, line in enumerate(new):
            if at not in pairs and key(line) is not None:
                partner = next((place for place, other in left.items() if key(other) == key(line)), None)
                if partner is not None:
                    pairs[at] = kind, partner
                    del left[partner]
    rows = [("removed", line, None) for line in left.values()]
    rows += [
        (pairs[at][0], old[pairs[at][1]], line) if at in pairs else ("added", None, line) for at, line in enumerate(new)
    ]
    partners = [pairs[at][1] for at in sorted(pairs)]
    return rows, partners == sorted(partners)


def random_line(chance):
    row = {
        "id": chance.choice([*range(12), "1", None]),
        "s": chance.choice("xy"),
        "t": chance.choice([1, 1.0, "a" * 150]),
    }
    if chance.random() < 0.1:
        del row["id"]
    return json.dumps(dict(chance.sample(list(row.items()), len(row))) if chance.random() < 0.2 else row)


def sharded(put, chance, name, lines):
    cuts = [0, *sorted(chance.choices(range(len(lines) + 1), k=chance.randrange(4))), len(lines)]
    for number in range(len(cuts) - 1):
        text = "".join(line + chance.choice(["\n", "\r\n", "\n\n"]) for line in lines[cuts[number] : cuts[number + 1]])
        yield put(f"{name}{number}.jsonl", text if chance.random() < 0.8 else gzip.compress(text.encode()))


@pytest.mark.parametrize("seed", range(40))
def test_counts_and_rows_equal_a_naive_reference(put, workers, seed):
    chance = random.Random(seed)
    old = ['{"id": 0, "s": "x"}', *(random_line(chance) for _ in range(chance.randrange(30)))]
    new = [old[0], *(random_line(chance) if chance.random() < 0.3 else line for line in old if chance.random() < 0.8)]
    if seed % 3 == 0:
        chance.shuffle(new)
    layout = Layout(id="id" if seed % 4 else None, source=("s",), facets=("s",))
    pair = [Side(tuple(sharded(put, chance, name, lines)), layout) for name, lines in (("old", old), ("new", new))]
    rows, in_order = reference(old, new, layout.id)
    diff = diff_rows(*pair, workers)
    assert tally(diff) == {**Counter(kind for kind, _, _ in rows), **({} if in_order else {"order": "changed"})}
    assert diff.counts.carried == Counter(json.loads(before)["s"] for _, before, after in rows if before and after)
    streamed = [
        (row.kind, *(one and json.dumps(one.value) for one in (row.old, row.new)))
        for row in changed_rows(*pair, workers)
    ]
    assert streamed == [row for row in rows if row[0] != "kept"]
    measures = [measure(side.files, layout, workers) for side in pair]
    counted = [one.census for one in measures]
    assert [diff.old, diff.new] == [Census(one.rows, sources=one.sources, facets=one.facets) for one in counted]
    cached = [Side(side.files, layout, one.files) for side, one in zip(pair, measures, strict=True)]
    assert diff_rows(*cached, workers) == diff
    bare = [Side(side.files, Layout(id=layout.id)) for side in pair]
    skimmed = diff_rows(*bare, workers)
    assert (tally(skimmed), skimmed.examples, skimmed.new.rows) == (tally(diff), diff.examples, len(new))
    assert list(changed_rows(*bare, workers)) == list(changed_rows(*pair, workers))


@pytest.mark.parametrize("bad", [b'{"id": 1', b'{"id": "\xff"}', b"[" * 201 + b"]" * 201, b"9" * 5000])
@pytest.mark.parametrize("where", ["old", "new"])
def test_a_bad_row_of_a_plain_file_is_refused_with_its_line(put, workers, bad, where):
    good = b"".join(b'{"id": %d}\n\n' % number for number in range(40))
    files = [put(f"{name}.jsonl", good + (bad if name in where else b"") + b"\n" + good) for name in ("old", "new")]
    with pytest.raises(RegistryError, match=rf"^{where[:3]}\.jsonl:81: "):
        diff_rows(*(Side((file,), BY_ID) for file in files), workers)


@pytest.mark.parametrize(("content", "line"), [('{"id": 1}\n{"id": 2}\n{"id"', 3), ('{"id"\n{"id": 2}\n{"id": 3}', 1)])
def test_the_first_and_last_rows_are_parsed_though_both_files_hold_them(put, workers, content, line):
    files = [put(f"{name}.jsonl", content) for name in ("old", "new")]
    with pytest.raises(RegistryError, match=rf"^old\.jsonl:{line}: "):
        diff_rows(*(Side((file,), BY_ID) for file in files), workers)


def test_a_plain_file_must_have_the_id_field_though_all_its_rows_are_kept(put, workers):
    old, new = Side((put("old.jsonl", [{"id": 1}, {"t": 1}]),), BY_ID), Side((put("new.jsonl", [{"t": 1}]),), BY_ID)
    with pytest.raises(RegistryError, match=r"new\.jsonl: no row has the field 'id'\nThe rows' fields are: t\."):
        diff_rows(old, new, workers)
    late = Side((put("late.jsonl", [{"t": 1}, {"id": 1}]),), BY_ID)
    assert tally(diff_rows(late, late, workers)) == {"kept": 2}


def test_a_plain_file_that_changes_between_its_two_readings_is_refused(put):
    def rewrite(label, done, total):
        if done == total == 20 and not passes:
            passes.append(put("new.jsonl", [{"id": 3}]))

    passes, pair = [], [Side((put(f"{name}.jsonl", [{"id": id}]),), BY_ID) for id, name in enumerate(["old", "new"])]
    with Workers(Cache(), rewrite) as workers, pytest.raises(RegistryError, match=r"new\.jsonl: changed while"):
        diff_rows(*pair, workers)


def test_keys_that_share_their_top_bits_stay_apart():
    chance = np.random.default_rng(0)
    old, new = (chance.integers(0, 4, (60, 2)).astype(np.uint64) for _ in range(2))
    theirs = np.flatnonzero(partners(old, new) != UNPAIRED)
    ours = partners(old, new)[theirs]
    assert (old[ours] == new[theirs]).all()
    assert len(set(ours)) == len(set(theirs)) == (Counter(map(tuple, old)) & Counter(map(tuple, new))).total()
    assert list(repeats(old)) == [at for at, key in enumerate(old.tolist()) if key in old[:at].tolist()]


@pytest.mark.parametrize("distinct", [40_000, 10**6])
def test_many_keys_pair_as_a_dictionary_pairs_them(distinct):
    chance = np.random.default_rng(distinct)
    keys = chance.integers(0, 2**63, (distinct, 2)).astype(np.uint64)
    keys[::3, 0] = keys[1::3, 0][0]
    old, new = (chance.integers(0, distinct, 70_000) for _ in range(2))
    waiting = {}
    for at, key in reversed(list(enumerate(old.tolist()))):
        waiting.setdefault(key, []).append(at)
    expected = [waiting[key].pop() if waiting.get(key) else UNPAIRED for key in new.tolist()]
    assert partners(keys[old], keys[new]).tolist() == expected


A, B, C = {"id": 1, "leg": "x", "t": "a"}, {"id": 2, "leg": "y", "t": "b"}, {"id": 3, "leg": "y", "t": "a"}


@pytest.mark.parametrize(
    ("claim", "child", "other", "holds"),
    [
        (Claim(same_as="p"), [A, B], [B, dict(reversed(A.items()))], True),
        (Claim(same_as="p"), [A, A, B], [A, B, B], False),
        (Claim(same_as="p"), [A], [A, B], False),
        (Claim(same_as="p"), [A], [{**A, "id": 9}], False),
        (Claim(same_as="p", where={"leg": "x"}), [A, B], [A, C], True),
        (Claim(same_as="p", where={"leg": "z"}), [A], [A], False),
        (Claim(same_as="p", where={"id": True}), [A], [A], False),
        (Claim(same_as="p", fields=("t",)), [A], [C], True),
        (Claim(same_as="p", fields=("t", "texte")), [A], [A], False),
        (Claim(subset_of="p"), [A], [B, A], True),
        (Claim(subset_of="p"), [A, A], [B, A], False),
        (Claim(subset_of="p"), [], [A], False),
        (Claim(disjoint_from="p"), [A, B], [C], True),
        (Claim(disjoint_from="p", fields=("t",)), [A, B], [C], False),
        (Claim(disjoint_from="p", fields=("t",)), [A], [{"id": 1, "text": "a"}], False),
        (Claim(disjoint_from="p", where={"leg": "x"}), [A], [B], False),
        (Claim(starts_with="p"), [A, B], [A], True),
        (Claim(starts_with="p"), [B, A], [A], False),
        (Claim(starts_with="p"), [A], [A, B], False),
        (Claim(starts_with="p"), [A], [], False),
    ],
)
def test_claims(sides, workers, claim, child, other, holds):
    assert prove(claim, *sides(child, other), workers).holds is holds


def test_claims_cross_layouts_and_shards_and_need_the_stamped_bytes(put, workers):
    child, other = Side((put("1.jsonl", [A]), put("2.jsonl", [B, C])), Layout()), stamped(put("p.jsonl", [A, B]))
    result = prove(Claim(disjoint_from="p"), child, other, workers)
    assert (result.holds, result.examined, result.detail) == (False, 3, "2 rows in both, 1 only here, 0 only in p")
    assert prove(Claim(starts_with="p"), child, other, workers).holds
    put("p.jsonl", [A])
    for claim in (Claim(starts_with="p"), Claim(subset_of="p", fields=("t",))):
        with pytest.raises(Unavailable, match="was stamped as"):
            prove(claim, child, other, workers)


def test_ids_are_found_as_typed(put, workers):
    side = stamped(put("a.jsonl", [{"id": 7}, {"id": "8"}, {"id": "a b"}]))
    found = [np.flatnonzero(rows_with_ids(side.opened(workers), [id])).tolist() for id in ("7", "8", "a b", "9", "7.0")]
    assert found == [[0], [1], [2], [], []]
