"""A row is the same row if it says the same thing."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from registry.analysis.same_text import comparable_layouts, found_in
from registry.model.configs import Layout
from registry.rows.batch import Batch
from registry.rows.chat import prompt_of, question_of
from registry.rows.content import PromptKeys, TextKeys, keys_of, prompt_values, training_values, values_in
from registry.rows.file_set import FileSet
from registry.rows.row_strings import strings_by_row
from registry.rows.text import RowText

CHAT = [{"role": "user", "content": "Add them.\n\n1 2"}, {"role": "assistant", "content": "3"}]
SHAREGPT = [{"from": "human", "value": "Add them.\n\n1 2"}, {"from": "gpt", "value": "3"}]


def with_ids(id):
    """In LangChain's form, with a tool call in Anthropic's and another in that of OpenAI's Responses API."""
    return [
        {"type": "human", "content": "Add them. 1 2", "id": id},
        {"type": "ai", "content": [{"type": "tool_use", "id": id, "name": "add", "input": {}}], "id": id},
        {"type": "function_call_output", "call_id": id, "output": "3"},
    ]


def same(keys, one, other):
    ours, theirs = (keys.visit(Batch([1], [row])) for row in (one, other))
    return bool(found_in(ours, theirs)[0])


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (
            {"id": 1, "messages": CHAT},
            {"uuid": "b", "split": "val", "created_at": "2020-01-01 10:00", "conversations": SHAREGPT},
            True,
        ),
        ({"messages": CHAT}, {"messages": json.dumps(CHAT)}, True),
        ({"messages": CHAT}, {"completion": "3", "prompt": "Add them.\n\n1 2"}, True),
        ({"messages": with_ids("a")}, {"messages": with_ids("b")}, True),
        ({"parts": [{"type": "bolt", "id": 1}]}, {"parts": [{"type": "bolt", "id": 2}]}, False),
        ({"a": "x", "b": 1}, {"b": "1", "c": None, "a": b"x"}, True),
        ({"a": "x", "b": "y"}, {"a": "y", "b": "x"}, False),
        ({"text": "x", "label": 1}, {"text": "x", "label": 0}, False),
        ({"input_ids": [1, 2]}, {"input_ids": [1, 3]}, False),
        ({"image": b"\xff\x01"}, {"image": b"\xff\x02"}, False),
        ({"source": "Good morning", "target": "Hallo"}, {"source": "Good day", "target": "Hallo"}, False),
        ({"id": 1, "text": " "}, {"id": 1, "text": " "}, False),
    ],
)
def test_training_text(one, other, expected):
    assert same(TextKeys(Layout()), one, other) is expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (
            {"messages": [{"role": "system", "content": "Be brief."}, CHAT[0], {"role": "assistant", "content": "4"}]},
            True,
        ),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": "Add them. 1 2"}]}]}, True),
        ({"instruction": "Add them.", "input": "1 2", "output": "three"}, True),
        ({"chosen": CHAT, "rejected": CHAT}, True),
        ({"conversation_a": CHAT, "conversation_b": CHAT, "winner": "tie"}, True),
        ({"messages": with_ids("a")}, True),
        ({"instruction": "Add them.", "input": "1 3", "output": "3"}, False),
        ({"text": "Add them. 1 2"}, False),
    ],
)
def test_prompts(other, expected):
    assert same(PromptKeys(Layout()), {"conversations": SHAREGPT}, other) is expected


def test_everything_holds_the_strings_that_the_training_text_leaves_out():
    row = {"id": "a", "note": json.dumps({"k": "inner"}), "messages": [{**CHAT[0], "reasoning": "hidden"}]}
    training, others = RowText(Layout(id="id", text=("messages.content",))).strings(row)
    assert training == ["Add them.\n\n1 2"]
    assert {"a", "inner", "hidden"} <= set(others)


@pytest.mark.parametrize(
    ("theirs", "common"),
    [({"text": "a long text", "lang": "en"}, [("text",)]), ({"body": "a long text", "score": 1}, [])],
)
def test_a_column_of_one_side_does_not_make_a_row_new(put, workers, theirs, common):
    rows = {"a": {"text": "a long text", "score": 1}, "b": theirs}
    sides = [FileSet([put(f"{name}.jsonl", [row])], Layout(), workers) for name, row in rows.items()]
    assert [ours.text for ours, _ in comparable_layouts(*sides)[1:]] == common


TEXTS = st.sampled_from(
    ["a", "a b", " a\n\nb ", "é\u3000b", "", " ", '"a"', '{"k": "a"}', "[a", "\ud83d", "2020-01-01"]
)
LEAVES = TEXTS | st.sampled_from([None, 0, 1.0, True, b"a", b"\xff", [1, 2.0], [1, "a"], [], json.dumps(CHAT)])
TURNS = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "system", "User", "a b", None])},
    optional={"content": TEXTS | LEAVES | st.just([{"type": "text", "text": "a"}]), "name": TEXTS, "value": TEXTS},
)
PLAIN_TURNS = st.fixed_dictionaries({"role": st.sampled_from(["user", "assistant", "system"]), "content": TEXTS})
FIELDS = {
    **dict.fromkeys(["id", "source", "created_at", "text", "input", "output", "prompt", "chosen"], LEAVES),
    "instruction": TEXTS,
    "meta": st.dictionaries(st.sampled_from(["id", "type", "text"]), LEAVES),
    "messages": st.lists(PLAIN_TURNS, min_size=1, max_size=3) | st.lists(TURNS, max_size=3) | TEXTS.map(with_ids),
}
ALIKE_ROWS = st.sets(st.sampled_from(sorted(FIELDS)), min_size=1, max_size=3).flatmap(
    lambda names: st.lists(
        st.fixed_dictionaries({name: FIELDS[name] for name in sorted(names)}), min_size=1, max_size=3
    )
)
LAYOUTS = [Layout(), Layout("id", ("source",)), Layout("meta.id"), Layout(text=("messages", "meta.text"))]
LAYOUTS += [Layout(text=("messages",)), Layout(text=("text", "instruction"))]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(ALIKE_ROWS, st.just([]) | ALIKE_ROWS | st.just(["a", ["b"]]), st.sampled_from(LAYOUTS))
def test_a_batch_taken_by_columns_gives_what_each_row_gives_alone(alike, others, layout):
    rows = (alike + others) * 16
    batch = Batch(range(len(rows)), rows)
    training = [values_in(RowText(layout).training_part(row), []) for row in rows]
    assert list(map(list, training_values(batch, layout))) == training
    assert strings_by_row(batch, layout) == list(map(RowText(layout).strings, rows))
    prompts = [values_in(prompt_of(row, layout), []) for row in rows]
    assert list(map(list, prompt_values(batch, layout))) == prompts
    prompts = [values or values_in(question_of(row), []) for values, row in zip(prompts, rows, strict=True)]
    evenly = [" ".join(" ".join(map(str, values)).split()).encode(errors="surrogatepass") for values in prompts]
    assert (PromptKeys(layout).visit(batch) == keys_of(evenly)).all()
