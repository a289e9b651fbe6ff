"""Rows that hold a private benchmark's text are never shown, and the others are."""

import json

import pytest
from builder import rows

ITEM = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. What is the sum?"
SHORT = "Name the largest moon of Saturn."
SECRETS = ("zebra", "Saturn", "leak")
FORMS = [(), ("--json",), ("--format", "markdown"), ("--format", "jsonl")]


def leaking(*texts):
    return [{"id": f"leak{n}", "text": text, "source": "books"} for n, text in enumerate(texts)]


@pytest.fixture
def space(ws):
    """v2 drops three rows that hit and one that does not, and edits a row so that it no longer hits."""
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}, {"q": SHORT}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", private=True)
    ws.corpus("v1", [*leaking(ITEM, ITEM.upper(), ITEM[:75], f"Quiz: {SHORT}"), *rows(range(3))])
    ws.corpus("v2", [*leaking("Reworded."), *rows(range(2))], parent="v1", change={"removed": 0})
    return ws


def shown(space, *words):
    done = space.cli(*words)
    assert [secret for secret in SECRETS if secret in done.out + done.err] == []
    return done


@pytest.mark.parametrize("form", FORMS)
def test_only_the_rows_that_hit_are_withheld_with_or_without_a_scan(space, form):
    assert "row number 2" in shown(space, "diff", "v1", "v2", *form).out
    space.api.scan("v1", "quiz")
    assert "private benchmark" in shown(space, "diff", "v2", "v1", *form).out.replace("\\", "")
    assert "row number 2" in shown(space, "diff", "v2", "v1", *form).out


def test_check_names_only_the_other_rows(space):
    assert "(id r2)" in shown(space, "check", "v2", "--only", "lineage").out


def test_the_stream_still_has_a_line_for_each_change(space):
    lines = list(map(json.loads, shown(space, "diff", "v1", "v2", "--format", "jsonl").out.splitlines()))
    assert [(one["kind"], one["id"], "withheld" in one) for one in lines] == [
        *[("removed", None, True)] * 3,
        ("removed", "r2", False),
        ("edited", None, True),
    ]


@pytest.mark.parametrize("form", FORMS)
def test_plain_files_are_screened_from_inside_their_workspace_and_from_outside(space, form):
    files = [space.root / "data/v1.jsonl", space.root / "data/v2.jsonl", "--id", "id"]
    assert "row number 2" in shown(space, "diff", *files, *form).out
    space.root = space.root.parent
    assert "row number 2" in shown(space, "diff", *files, *form).out


@pytest.mark.parametrize(
    "damage",
    [
        lambda space: (space.root / "data/quiz.jsonl").unlink(),
        lambda space: space.write("data/quiz.jsonl", '{"q": "zebra'),
        lambda space: space.write("conf/benchmark/quiz.yaml", "private: true\nfile: x\n"),
        lambda space: (space.api.scan("v1", "quiz"), (space.root / "conf/benchmark/quiz.yaml").unlink()),
    ],
)
def test_no_row_is_shown_while_a_private_benchmark_cannot_be_read(space, damage, tmp_path):
    damage(space)
    done = shown(space, "diff", "v1", "v2")
    assert (done.code, "4 removed" in done.out, "row number" in done.out) == (0, True, False)
    assert "No rows are shown" in done.out
    assert shown(space, "diff", "v1", "v2", "--format", "jsonl")[:2] == (2, "")
    space.cli("diff", "v1", "v2", "--reveal", "--output", tmp_path / "rows.jsonl")
    assert "zebra" in (tmp_path / "rows.jsonl").read_text()


@pytest.mark.parametrize("private", [True, False])
def test_a_private_item_is_not_published_among_the_weights_or_in_the_card(ws, private):
    item = "A zebra sells seven kinds of tea, and each kind costs two coins more than the one before it. How much?"
    ws.jsonl("exam.jsonl", [{"q": item}])
    ws.config("benchmark", "exam", files="exam.jsonl", private=private)
    ws.corpus("plain", [{"id": 1, "source": "books", "text": "Other words."}])
    ws.api.scan("plain")
    ws.write("out/model.safetensors", "x" * 2000)
    ws.jsonl("out/predictions.jsonl", [{"prompt": item, "predict": "Nine."}] * 2)
    ws.write("model.md", f"# Model\n\nIt solves this: {item}\n")
    ws.config("run", "model", corpus="plain", files="out", publish={"license": "MIT", "documents": ["model.md"]})
    ws.api.stamp("run=model")
    found = [f"contamination:exam:quoted:{path}" for path in ("out/predictions.jsonl", "model.md") if private]
    assert ws.blocking("run=model", only="contamination") == dict.fromkeys(found, "review")
    ws.write("data/README.md", f"We took out rows such as: {item}\n")
    ws.corpus("noted", [{"id": 1, "source": "books", "text": "Yet others."}], files=["data/noted.jsonl", "data/*.md"])
    ws.api.scan("noted")
    beside = {"contamination:exam:quoted:data/README.md": "review"} if private else {}
    assert ws.blocking("noted", only="contamination") == beside
