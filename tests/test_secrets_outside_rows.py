"""A credential reaches no record, card or output from a config, a reason, a field's name or a run's files."""

import json

import pytest
from builder import rows
from samples import EMAIL, GITHUB, sentence


def written(ws):
    return b"".join(content for path, content in ws.files().items() if "data" not in path.parts).decode()


@pytest.mark.parametrize(
    "keys",
    [
        {"description": f"Pulled with {GITHUB}."},
        {"labels": ["fine", GITHUB]},
        {"sources": {"books": {"changes": f"Fetched with {GITHUB}."}}},
        {"expect": {"rows": GITHUB}},
    ],
)
def test_a_config_with_a_credential_is_refused_without_repeating_it(ws, keys):
    ws.corpus("v1", rows(range(3)), stamp=False, **keys)
    refused = ws.cli("stamp", "v1")
    assert refused.code == 2 and "conf/corpus/v1.yaml:" in refused.err and GITHUB[4:] not in refused.err


def test_a_credential_in_params_is_never_shown_or_recorded(ws):
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)), parent="v1", params={"command": f"fetch --token {GITHUB}"})
    ws.ready("v2")
    commands = [["release", "v2"], ["resolve", "v2"], ["diff", "v1", "v2"]]
    results = [ws.cli(*command, *form) for command in commands for form in ([], ["--json"])]
    assert not any(one.code or GITHUB[4:] in one.out for one in results)
    assert written(ws).count(GITHUB[4:]) == 1


@pytest.mark.parametrize("value", [GITHUB, EMAIL])
def test_no_reason_records_a_credential_or_a_personal_value(ws, value):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    ws.api.release("v1")
    ws.jsonl("data/quiz.jsonl", [{"text": sentence(1)}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", rows={"text": ["text"]})
    before = ws.files()
    for command in (
        ["withdraw", "v1", "--reason"],
        ["retire", "v1", "--reason"],
        ["takedown", "--row", "r1", "--reason"],
        ["scan", "v1", "--accept"],
    ):
        refused = ws.cli(*command, f"Asked by {value} today.")
        assert refused.code == 2 and "would be recorded" in refused.err and value not in refused.err
    assert ws.files() == before


@pytest.mark.parametrize("name", [GITHUB, EMAIL.replace(".l", "")])
def test_add_does_not_copy_a_sensitive_field_name(ws, name):
    ws.jsonl("data/v1.jsonl", [{"text": sentence(1), name: sentence(2)}])
    assert ws.cli("add", "v1", ws.root / "data/v1.jsonl", "--license", "MIT").code == 0
    ws.api.card("v1")
    assert name not in written(ws)


def test_a_credential_among_a_runs_weights_fails(ws):
    ws.corpus("v1", rows(range(3)))
    ws.write("data/model/weights.bin", bytes(range(256)))
    ws.write("data/model/training_args.json", json.dumps({"hub_token": GITHUB}))
    ws.config("run", "model", corpus="v1", files="data/model")
    ws.api.stamp("run=model")
    assert ws.blocking("run=model", only=["secrets"]) == {"secrets:file:data/model/training_args.json": "fail"}


def test_a_profile_by_a_field_names_no_value_that_only_withheld_rows_have(ws):
    values = [{"id": f"r{n}", "source": "books", "text": sentence(n), "author": f"Writer {n}"} for n in range(3)]
    ws.corpus("v1", values)
    ws.jsonl("data/quiz.jsonl", [{"text": sentence(0)}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl", rows={"text": ["text"]}, private=True)
    ws.api.takedown(text="Writer 1", reason="Request 41")
    for target in ("v1", str(ws.root / "data/v1.jsonl")):
        by_author, by_text = (ws.api.profile(target, by=field).groups for field in ("author", "text"))
        assert {name: one.rows for name, one in by_author.items()} == {"<withheld>": 2, "Writer 2": 1}
        assert by_text["<withheld>"].rows == 2
