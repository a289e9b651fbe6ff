"""`profile`, its record, and where that is shown."""

import shutil

import pytest
from builder import Builder, rows
from samples import AWS, EMAIL, chat, sentence
from test_format_1 import FIXTURE

from registry import RegistryError, Workspace

ROWS = [
    chat(sentence(1, 100), source="books"),
    chat(sentence(1, 100), source="wiki"),
    chat(sentence(1, 101), source="books"),
    chat(f"Use {AWS}", source="books"),
    chat(f"Write to {EMAIL}", "", source=EMAIL),
]


def test_a_plain_file_needs_no_workspace_and_nothing_is_written(tmp_path, put):
    put("a.jsonl", ROWS)
    found = Workspace(tmp_path).profile(tmp_path / "a.jsonl", max_length=100)
    lengths = sorted(sum(len(turn["content"]) for turn in row["messages"]) for row in ROWS)
    assert (found.rows, found.duplicates.exact, found.duplicates.near, found.fields) == (5, 1, 1, ("messages",))
    assert (found.secrets, found.personal, found.invalid) == ({"aws": 1}, {"email": 1}, {"empty_answer": 1})
    length = found.length
    assert (length.unit, length.p50, length.max, length.total) == ("characters", lengths[2], lengths[4], sum(lengths))
    assert (length.over, length.answer_cut, sum(bar.rows for bar in length.histogram)) == (3, 3, 5)
    assert {name: group.rows for name, group in found.groups.items()} == {"books": 3, "wiki": 1, "<withheld>": 1}
    lines = {mark: [place.rpartition(":")[2] for place in places] for mark, places in found.places.items()}
    assert [lines[mark] for mark in ("exact", "near", "secrets.aws", "invalid.empty_answer")] == [*map(list, "2345")]
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_the_screen_fits_and_shows_no_value(ws):
    ws.corpus("v1", [row | {"id": at} for at, row in enumerate(ROWS)])
    shown, as_json = ws.cli("profile", "v1", "--max-length", 100), ws.cli("profile", "v1", "--json")
    assert shown.code == 0 and len(shown.out.splitlines()) < 40 and "█" in shown.out and "data/v1.jsonl:4" in shown.out
    assert {"rows", "duplicates", "split_overlap", "secrets", "personal", "invalid", "length", "groups"} < {
        *as_json.json
    }
    assert not any(value in shown.out + as_json.out for value in (AWS, EMAIL))


def test_groups_by_a_field_that_must_exist(ws):
    ws.corpus("v1", [*rows(range(60), tags=["a", "b"]), *rows([60])])
    assert {name: one.rows for name, one in ws.api.profile("v1", by="tags").groups.items()} == {"a": 60, "b": 60, "": 1}
    assert sum(group.rows for group in ws.api.profile("v1", by="id").groups.values()) == 61
    assert len(list(ws.root.glob("manifests/events/corpus/v1/profile-*"))) == 1
    with pytest.raises(RegistryError, match="fields are: id, source, tags, text"):
        ws.api.profile("v1", by="tag")


def test_rows_that_state_their_tokens_are_measured_by_them(ws, put, tmp_path):
    ws.corpus("v1", rows(range(3), n=7), rows={"tokens": {"column": "n"}, "max_length": 6})
    put("ids.jsonl", [{"input_ids": [1, 2, 3]}])
    stated, ids = ws.api.profile("v1").length, ws.api.profile(tmp_path / "ids.jsonl").length
    assert (stated.unit, stated.total, stated.over, ids.unit, ids.total) == ("tokens", 21, 3, "tokens", 3)


def test_what_has_no_rows_or_other_bytes_is_not_profiled(ws):
    ws.corpus("v1", rows(range(3)))
    ws.config("run", "r", corpus="v1")
    ws.tamper("data/v1.jsonl", "r1", "r7")
    before = ws.write("a.bin", b"\0") and ws.files()
    assert [ws.cli("profile", name).code for name in ("v1", "r", ws.root / "a.bin", "none.jsonl")] == [2] * 4
    assert ws.files() == before


def test_an_empty_file_has_an_empty_profile(ws):
    assert "0 rows" in ws.cli("profile", ws.write("a.jsonl", "")).out


def test_the_card_states_the_counts_and_a_later_profile_does_not_outdate_it(ws):
    ws.corpus("v1", [*rows(range(3)), *rows([3], note=EMAIL)])
    ws.ready("v1")
    assert "| Exact duplicates | 0 | 0.0% |\n| Personal data | 1 | 25.0% |" in ws.read("cards/v1.md")
    assert ws.api.profile("v1").written and not ws.api.profile("v1").written
    assert ws.api.check("v1").ok
    ws.ready("v1")
    assert "| median characters | 12 |" in ws.read("cards/v1.md")
    digest = ws.api.release("v1").digest
    ws.api.profile("v1", max_length=5)
    assert not ws.api.card("v1").written and ws.api.check("v1").ok and ws.api.check("v1").digest == digest
    ws.replace("cards/v1.md", "| Personal data | 1 |", "| Personal data | 0 |")
    assert "figures:block:profile corpus=v1" in ws.blocking("v1")


def test_a_profile_lapses_with_its_bytes(ws):
    ws.corpus("v1", rows(range(3)))
    ws.api.profile("v1")
    ws.jsonl("data/v1.jsonl", rows(range(4)))
    ws.api.stamp("v1", replace=True)
    assert "lengths" not in ws.api.card("v1").blocks


def test_a_version_that_was_released_with_no_profile_keeps_its_card_and_its_digest(tmp_path):
    ws = Builder(shutil.copytree(FIXTURE, tmp_path / "frozen"))
    assert ws.api.profile("v2").written
    ws.commit()
    assert not any(step("v2").written for step in (ws.api.stamp, ws.api.card, ws.api.release))
    assert ws.api.check("v2", records_only=True).ok and ws.api.verify().ok


def test_a_diff_and_the_site_show_the_recorded_profiles(ws, tmp_path):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", [*rows(range(3)), *rows([3], note=EMAIL)], parent="v1")
    ws.api.profile("v2")
    assert ws.cli("diff", "v1", "v2", "--json").json["profile"] == {"personal data": {"old": 0, "new": 1}}
    ws.api.profile("v1")
    assert "total characters" in ws.cli("diff", "v1", "v2").out
    ws.cli("export", "--to", "site", "--output", tmp_path / "site")
    page = (tmp_path / "site/corpus-v2.html").read_text()
    assert "Rows by length in characters: median 12" in page and "Rows with personal data, by kind" in page
