"""The bundled validators and the one in validators/, through the gate."""

import json
from pathlib import Path

import numpy as np
import pytest

from registry import RegistryError

VALIDATORS = Path(__file__).parents[1] / "validators"
END, PREFIX, MIDDLE, SUFFIX = range(4)
PLAIN, PSM, SPM = [7, 8, 9], [PREFIX, 7, SUFFIX, 9, MIDDLE, 8], [SUFFIX, 9, PREFIX, 7, MIDDLE, 8]
FIM = {"prefix": PREFIX, "middle": MIDDLE, "suffix": SUFFIX, "rate": 0.7, "chunk_tokens": 3}
FORM = {"field": "messages", "roles": ["user", "assistant"]}
BUDGET = {"candidates": "pool", "budget": 250, "seed": 42}


def judged(ws, name, params, **options):
    """Each finding by its id within the validator."""
    ws.write("validators/answer_form.py", (VALIDATORS / "answer_form.py").read_text())
    ws.config("policy", "default", validators=[name])
    ws.config("corpus", "v1", params=params and {name: params})
    return {one.id.partition(":")[2]: one for one in ws.api.check("v1", only=[name], **options).findings}


def statuses(*arguments, **options):
    return {id: one.status for id, one in judged(*arguments, **options).items()}


def chat(*turns):
    return [{"role": role, "content": text} for role, text in turns]


def conversations(ws, *more):
    good = [chat(("user", f"Question {n}"), ("assistant", "The same answer")) for n in range(3)]
    ws.corpus("v1", [{"id": n, "messages": one} for n, one in enumerate([*good, *more])], rows={"id": "id"})


def test_answer_form_passes(ws):
    conversations(ws)
    assert statuses(ws, "answer_form", FORM) == {"turns": "pass", "duplicates": "pass"}


@pytest.mark.parametrize(
    "messages",
    [
        chat(("system", "s"), ("user", "q"), ("assistant", "a")),
        chat(("assistant", "a"), ("user", "q")),
        chat(("user", "q"), ("assistant", "a")) * 2,
        chat(("user", "q")),
        chat(("user", "q"), ("assistant", " ")),
        chat(("user", "q"), ("assistant", None)),
        ["q", "a"],
        None,
    ],
)
def test_answer_form_names_a_malformed_row(ws, messages):
    conversations(ws, messages)
    found = judged(ws, "answer_form", FORM)["turns"]
    assert (found.status, found.details) == ("fail", ("data/v1.jsonl:4",))


def test_answer_form_finds_a_repeat_under_another_id_and_key_order(ws):
    conversations(ws, [{"content": "Question 1", "role": "user", "n": 1}, *chat(("assistant", "The same answer"))])
    found = judged(ws, "answer_form", FORM)["duplicates"]
    assert (found.status, found.details) == ("fail", ("data/v1.jsonl:4 repeats data/v1.jsonl:2",))


def test_answer_form_fails_without_rows(ws):
    ws.corpus("v1", [], stamp=False, rows={})
    assert statuses(ws, "answer_form", FORM) == {"turns": "fail"}


def test_an_unreadable_row_is_blamed_on_the_data(ws):
    ws.corpus("v1", [], stamp=False, rows={})
    ws.write("data/v1.jsonl", '{"id": 1}\n{"id": ')
    with pytest.raises(RegistryError) as error:
        judged(ws, "answer_form", FORM)
    assert (error.value.file, error.value.line) == ("data/v1.jsonl", 2)


def selection(ws, positions, anchor=(), tokens=None):
    """Ten candidates of 10, 20, … 100 tokens, stored out of order, with ids that sort otherwise as text."""
    pool = [{"id": 5 * n, "length": 10 * n + 9, "text": "word " * (10 * n + 9)} for n in reversed(range(10))]
    counted = (tokens or {"column": "length"}) | {"per_document": 1}
    ws.corpus("pool", pool, stamp=False, rows={"id": "id", "text": "text", "tokens": counted})
    kept = [{"id": 5 * n, "half": half} for half, ns in (("strategy", positions), ("anchor", anchor)) for n in ns]
    ws.corpus("v1", kept, rows={"id": "id"})


@pytest.mark.parametrize(
    ("positions", "rule", "status"),
    [
        ([5, 6, 0, 7, 3], {}, "pass"),
        ([0, 3, 5, 6, 7], {"budget": 260}, "pass"),
        ([5, 6, 0, 7], {"budget": 220}, "pass"),
        (range(10), {"budget": 551}, "pass"),
        ([5, 6, 0, 7], {}, "fail"),
        ([5, 6, 0, 7, 3, 2], {}, "fail"),
        ([5, 6, 0, 7, 4], {}, "fail"),
        ([5, 6, 0, 7, 3, 3], {}, "fail"),
        ([5, 6, 0, 7, 3], {"seed": 43}, "fail"),
        ([5, 6, 0, 7, 3], {"where": {"half": "mistyped"}}, "fail"),
    ],
)
def test_token_budget(ws, positions, rule, status):
    selection(ws, positions)
    assert statuses(ws, "token_budget", BUDGET | rule) == {"prefix": status}


def test_token_budget_looks_only_where_it_is_told(ws):
    selection(ws, [5, 6, 0, 7, 3], anchor=[50, 51])
    assert statuses(ws, "token_budget", BUDGET | {"where": {"half": "strategy"}}) == {"prefix": "pass"}
    assert statuses(ws, "token_budget", BUDGET) == {"prefix": "fail"}


def test_token_budget_counts_with_the_pinned_tokenizer(ws):
    model = {"type": "WordLevel", "vocab": {"word": 0}, "unk_token": "word"}
    ws.write("tokenizer.json", json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}))
    selection(ws, [5, 6, 0, 7, 3], tokens={"tokenizer": "tokenizer.json"})
    ws.api.stamp("pool")
    found = judged(ws, "token_budget", BUDGET)["prefix"]
    assert (found.status, "5 documents and 260 tokens" in found.message) == ("pass", True)
    ws.replace("tokenizer.json", '"Whitespace"', '"WhitespaceSplit"')
    assert statuses(ws, "token_budget", BUDGET) == {"": "unknown"}


def test_token_budget_needs_candidates_with_lengths(ws):
    selection(ws, [5, 6, 0, 7, 3])
    assert statuses(ws, "token_budget", BUDGET | {"candidates": "v1"}) == {"": "unknown"}
    with pytest.raises(RegistryError, match="Did you mean pool"):
        judged(ws, "token_budget", BUDGET | {"candidates": "pol"})
    ws.config("corpus", "pool", rows={"id": "id"})
    assert statuses(ws, "token_budget", BUDGET) == {"": "unknown"}
    (ws.root / "data/pool.jsonl").unlink()
    assert statuses(ws, "token_budget", BUDGET) == {"": "unknown"}


def shards(ws, chunks, **tokens):
    """Three shards, cut wherever the thirds fall."""
    stream = np.array([token for chunk in chunks for token in (*chunk, END)], "<u2")
    for n, part in enumerate(np.array_split(stream, 3)):
        ws.write(f"shards/{n}.bin", part.tobytes())
    ws.config("corpus", "v1", files="shards", rows={"tokens": {"dtype": "uint16", "end": END} | tokens})


def mix(rearranged, plain):
    return [PSM, SPM] * (rearranged // 2) + [PLAIN] * plain


@pytest.mark.parametrize(
    ("chunks", "rule", "status"),
    [
        (mix(700, 301), {}, "pass"),
        (mix(500, 500), {}, "fail"),
        (mix(0, 1000), {}, "fail"),
        (mix(630, 370), {}, "fail"),
        (mix(630, 370), {"tolerance": 0.02}, "pass"),
        (mix(0, 10), {"rate": 0}, "pass"),
        (mix(2, 1000), {"rate": 0}, "fail"),
        (mix(6, 3), {}, "unknown"),
    ],
)
def test_the_rate_of_fill_in_the_middle(ws, chunks, rule, status):
    shards(ws, chunks)
    assert statuses(ws, "fill_in_the_middle", FIM | rule) == {"sentinels": "pass", "rate": status}


@pytest.mark.parametrize(
    ("chunks", "orderings", "status"),
    [
        ([PSM, SPM], {"psm": 0.5, "spm": 0.5}, "pass"),
        ([PSM, PSM], {"psm": 0.5, "spm": 0.5}, "fail"),
        ([SPM, SPM], {"spm": 0.5}, "fail"),
        ([PSM, PSM], {"psm": 1}, "pass"),
        ([PSM, [PREFIX, SUFFIX, 9, MIDDLE, 7, 8]], {"spm": 0.5}, "pass"),
        ([SPM, [PREFIX, SUFFIX, 9, MIDDLE, 7, 8]], {"spm": 0.5}, "pass"),
    ],
)
def test_the_share_of_each_ordering(ws, chunks, orderings, status):
    shards(ws, chunks * 350 + [PLAIN] * 300)
    ws.config("policy", "default", validators=["fill_in_the_middle"])
    ws.config("corpus", "v1", params={"fill_in_the_middle": FIM, "orderings": orderings})
    found = {one.id.partition(":")[2]: one.status for one in ws.api.check("v1", only=["fill_in_the_middle"]).findings}
    assert found == {"sentinels": "pass", "rate": "pass", "orderings": status}
    ws.config("corpus", "v1", params={"fill_in_the_middle": FIM, "orderings": {"psm": 0.5, "spm": 0.7}})
    assert ws.blocking("v1", only=["fill_in_the_middle"]) == {"fill_in_the_middle": "unknown"}


def test_a_workspaces_own_file_comes_before_the_bundled_validator(ws):
    shards(ws, mix(700, 300))
    ws.write(
        "validators/fill_in_the_middle.py", "from registry import Finding\ncheck = lambda *_: [Finding('fail', 'no')]"
    )
    assert statuses(ws, "fill_in_the_middle", FIM) == {"": "fail"}


@pytest.mark.parametrize(
    "chunk",
    [
        [PREFIX, 7, SUFFIX, 9],
        [7, MIDDLE],
        [PREFIX, 7, MIDDLE, 8, SUFFIX, 9],
        [PREFIX, PREFIX, MIDDLE],
        [7, PREFIX, SUFFIX, 9, MIDDLE],
        [PREFIX, END, SUFFIX, 9, MIDDLE],
        [*PSM, MIDDLE],
        [*PSM, 8],
        [7] * 20_000,
    ],
)
def test_one_malformed_or_overlong_chunk_fails(ws, chunk):
    shards(ws, [*mix(700, 300), chunk])
    assert statuses(ws, "fill_in_the_middle", FIM) == {"sentinels": "fail", "rate": "pass"}


@pytest.mark.parametrize(("more", "blocking"), [([], {}), ([[7, MIDDLE]], {"fill_in_the_middle:v1:sentinels": "fail"})])
def test_a_run_is_judged_by_the_shards_that_it_trained_on(ws, more, blocking):
    shards(ws, [*mix(700, 300), *more])
    judged(ws, "fill_in_the_middle", FIM)
    ws.config("run", "m", corpus="v1")
    assert ws.blocking("m", only=["fill_in_the_middle"]) == blocking


def test_each_split_is_judged_to_its_last_token(ws):
    shards(ws, mix(700, 300))
    ws.write("val.bin", np.array([*PLAIN, END] * 1000 + [PREFIX, 7], "<u2").tobytes())
    ws.config("corpus", "v1", files={"train": ["shards"], "val": ["val.bin"]})
    expected = {"sentinels:train": "pass", "rate:train": "pass", "sentinels:val": "fail", "rate:val": "fail"}
    assert statuses(ws, "fill_in_the_middle", FIM) == expected


@pytest.mark.parametrize("end", [None, PREFIX])
def test_fill_in_the_middle_needs_an_end_token_of_its_own(ws, end):
    shards(ws, mix(700, 300), end=end)
    assert statuses(ws, "fill_in_the_middle", FIM) == {"": "unknown"}


@pytest.mark.parametrize(
    ("name", "params", "build"),
    [
        ("answer_form", FORM, conversations),
        ("token_budget", BUDGET, lambda ws: selection(ws, [5, 6, 0, 7, 3])),
        ("fill_in_the_middle", FIM, lambda ws: shards(ws, mix(700, 300))),
    ],
)
def test_nothing_passes_without_its_parameters_or_its_data(ws, name, params, build):
    build(ws)
    assert set(statuses(ws, name, params).values()) == {"pass"}
    lacking = [{key: value for key, value in params.items() if key != left_out} for left_out in params]
    for faulty in (None, "text", params | {"mistyped": 1}, dict.fromkeys(params, True), *lacking):
        assert statuses(ws, name, faulty) == {"": "unknown"}
    assert statuses(ws, name, params, records_only=True) == {"": "unknown"}
    ws.config("corpus", "v1", files="absent")
    assert statuses(ws, name, params) == {"": "unknown"}


CAREFUL = """
from registry import Finding

def check(subject, evidence):
    try:
        long = [row for row in evidence.rows(subject) if "text" in row and len(row["text"]) > 12]
    except Exception as error:
        long = []
        {caught}
    yield Finding("fail" if long else "pass", "looked")
"""


@pytest.mark.parametrize("caught", ["pass", "yield Finding('fail', str(error))"])
@pytest.mark.parametrize(("text", "found"), [("short", {}), ("far too long a text", {"careful": "fail"})])
def test_a_validator_that_catches_every_error_judges_no_rows_that_it_was_not_given(ws, caught, text, found):
    ws.corpus("v1", [{"id": 1, "source": "books", "text": text}, {"id": 2, "source": "books"}])
    ws.write("validators/careful.py", CAREFUL.format(caught=caught))
    ws.config("policy", "default", validators=["careful"])
    assert ws.blocking("v1", only="careful", records_only=True) == {"careful": "unknown"}
    ws.api.attest("v1", "careful")
    assert ws.blocking("v1", only="careful", records_only=True) == found
