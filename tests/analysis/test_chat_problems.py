"""Broken chats are named by their problem, and the many shapes of sound ones are left alone."""

import json

import pytest
from samples import chat

from registry.analysis.chat_problems import invalid_rows
from registry.analysis.field_counts import CountFields
from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.file_set import FileSet


def turns(*said):
    return {"messages": [one if type(one) is dict else {"role": one[0], "content": one[1]} for one in said]}


def calling(arguments="{}", name="f"):
    call = {"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def sharegpt(*said):
    return {"conversations": [{"from": who, "value": text} for who, text in said]}


ASK, ANSWER, RESULT = ("user", "Why?"), ("assistant", "So."), {"role": "tool", "tool_call_id": "c1", "content": ""}
RESPONSES_CALL = {"type": "function_call", "id": "fc1", "call_id": "c1", "name": "f", "arguments": "{}"}
CHATS = [
    (None, turns(("system", ""), ASK, ANSWER, ASK)),
    (None, turns(ASK, calling())),
    (None, turns(ASK, {"type": "reasoning"}, RESPONSES_CALL, {"type": "function_call_output", "output": "1"}, ANSWER)),
    ("bad_tool_call", turns(ASK, RESPONSES_CALL | {"arguments": "{"})),
    (None, turns(ASK, calling({"a": 1}), RESULT, ANSWER)),
    (None, turns(ASK, ("assistant", "<tool_call>f</tool_call>"), ("tool", "1"), ANSWER)),
    (None, turns(("User", [{"type": "image_url", "image_url": {"url": "a.png"}}]), ANSWER, ANSWER)),
    (None, turns(("user", [{"type": "image"}]), ("assistant", 0))),
    (None, turns(ASK) | {"chosen": "So.", "rejected": ""}),
    (None, {"messages": json.dumps(turns(ASK, ANSWER)["messages"])}),
    (None, sharegpt(("human", "Why?"), ("function_call", "f"), ("observation", "1"), ("gpt", "So."))),
    (None, {"instruction": "Why?", "output": "So.", "messages": None}),
    ("empty_answer", turns(ASK, ("assistant", " \n"))),
    ("empty_answer", turns(ASK, ANSWER, ASK, {"role": "assistant"})),
    ("empty_answer", turns(ASK, ("assistant", [{"type": "text", "text": ""}]))),
    ("empty_answer", sharegpt(("human", "Why?"), ("gpt", ""))),
    (None, {"chosen": turns(ASK, ANSWER)["messages"], "rejected": turns(ASK, ("assistant", ""))["messages"]}),
    ("empty_answer", {"chosen": turns(ASK, ("assistant", ""))["messages"], "rejected": turns(ASK, ANSWER)["messages"]}),
    ("empty_answer", turns(ASK) | {"chosen": turns(("assistant", ""))["messages"], "rejected": "No."}),
    ("empty_answer", sharegpt(("human", "Why?")) | {"chosen": {"from": "gpt", "value": ""}}),
    ("empty_answer", {"prompt": "Why?", "chosen": " ", "rejected": "No."}),
    ("empty_prompt", turns(("user", ""), ANSWER)),
    ("unknown_role", turns(ASK, ("asistant", "So."))),
    ("unknown_role", turns(ASK, {"content": "So."}, ANSWER)),
    ("no_answer", turns(ASK)),
    ("no_prompt", turns(("system", "Why?"), ANSWER)),
    (None, turns(ANSWER) | {"prompt": "Why?"}),
    ("no_turns", {"messages": []}),
    ("no_turns", {"messages": ["Why?", "So."]}),
    ("bad_tool_call", turns(ASK, calling('{"a": '))),
    ("bad_tool_call", turns(ASK, calling(name=""))),
    ("tool_result_without_call", turns(ASK, RESULT, ANSWER)),
    ("tool_result_without_call", turns(ASK, ANSWER, ("tool", "1"))),
    ("tool_result_without_call", turns(ASK, ("assistant", "It is f(2)."), ASK, ANSWER, RESULT)),
    ("tool_result_without_call", turns(ASK, calling(), RESULT | {"tool_call_id": "c2"})),
]


def problems(files, workers, **layout):
    return {name: rows.tolist() for name, rows in invalid_rows(FileSet(files, Layout(**layout), workers)).items()}


@pytest.mark.parametrize(("problem", "row"), CHATS)
def test_a_row_among_sound_ones(put, workers, problem, row):
    assert problems([put("a.jsonl", [chat("a"), row, chat("b")])], workers) == ({problem: [1]} if problem else {})


@pytest.mark.parametrize(
    "row",
    [
        turns(("system", "Be brief."), ASK),
        turns(("system", "Write a poem."), ANSWER),
        {"messages": ["Fix a typo", "Add a test"]},
        {"conversation": "A: Hello. B: Hello."},
        {"messages": [{"from": "ada", "body": "Hello."}]},
        {"prompt": turns(ASK)["messages"], "chosen": turns(ANSWER)["messages"], "rejected": turns(ANSWER)["messages"]},
        {"input_ids": [1, 2]},
    ],
)
def test_a_set_of_prompts_or_of_other_rows_is_valid(put, workers, row):
    assert problems([put("a.jsonl", [row] * 3)], workers) == {}


def test_a_split_of_prompts_is_valid_beside_one_with_answers(put, workers):
    files = [put("a.jsonl", [chat("a"), turns(ASK)], "train"), put("b.jsonl", [turns(ASK)], "test")]
    assert problems(files, workers) == {"no_answer": [1]}


def test_every_row_needs_turns_in_the_field_that_the_layout_names(put, workers):
    rows = [{"a": {"talk": chat("a")["messages"]}}, chat("b"), {"a": {"talk": chat("c", "")["messages"]}}]
    assert problems([put("a.jsonl", rows)], workers, chat="a.talk") == {"no_turns": [1], "empty_answer": [2]}


def test_a_required_field_must_be_in_every_turn_but_one_that_calls_a_tool():
    rows = [chat("a"), chat("a", " "), turns(ASK, {"role": "assistant"}), turns(ASK, calling()), turns(), {}]
    found = CountFields((), ("messages.content",)).visit(Batch(range(len(rows)), rows))
    assert found.blank["messages.content"].first == (1, 2, 4, 5)
