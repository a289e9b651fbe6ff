import json
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from hub_server import serving
from sweeps import padded

from registry.analysis.chat_template import conversation_of
from registry.analysis.lengths import RowLengths
from registry.context.command import Context, Options
from registry.context.tokenizers import find_tokenizer, tokenizer_of
from registry.model.configs import Layout
from registry.model.entity import Ref
from registry.model.errors import RegistryError, Unavailable
from registry.rows.file_set import FileSet
from registry.rows.sweep import result
from registry.storage.cache import Cache
from registry.storage.workers import Workers

# One token for each word.
MODEL = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
WORDS = json.dumps({"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": MODEL})
TEMPLATE = (
    "{{ bos_token }} {% for m in messages %}{{ m.role + ' ' + m.content }} end {% endfor %}"
    "{% if add_generation_prompt %}assistant{% endif %}"
)
CONFIG = json.dumps({"chat_template": TEMPLATE, "bos_token": {"content": "<s>"}})


def chat(*texts, **more):
    roles = ["user", "assistant"] * len(texts)
    return {"messages": [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)], **more}


@pytest.fixture
def tokenizer(put, tmp_path):
    def make(files=(), **config):
        shutil.rmtree(tmp_path / "model", ignore_errors=True)
        for name, content in {
            "tokenizer.json": WORDS,
            "tokenizer_config.json": json.dumps(json.loads(CONFIG) | config),
            **dict(files),
        }.items():
            put(f"model/{name}", content)
        return find_tokenizer("model", tmp_path)

    return make


@pytest.fixture
def measure(put, workers):
    def run(rows, tokenizer=None, max_length=None):
        files = FileSet([put("rows.jsonl", rows)], Layout(), workers)
        return result(files, RowLengths(Layout(), tokenizer, max_length))

    return run


def rendered(tokenizer, row):
    return tokenizer.templates.render(conversation_of(row, Layout()))


def test_without_a_tokenizer_the_training_text_is_measured_in_characters(measure):
    rows = [
        {"id": "a", "text": "héllo 你好"},
        chat("12345", "678"),
        chat("1234", "5678", "9"),
        chat("123456789"),
        {"output": "6", "instruction": "123", "input": "45"},
        {"output": "", "instruction": "123456"},
        {"id": "b"},
    ]
    for _ in ("measured", "cached"):
        found = measure(rows, max_length=5)
        assert (found.unit, found.lengths.tolist()) == ("characters", [8, 8, 9, 9, 6, 6, 0])
        assert found.answer_cut.nonzero()[0].tolist() == [1, 4]
    assert found.rows.nbytes == 5 * len(rows)
    assert not measure(rows).answer_cut.any()
    assert measure([]).lengths.tolist() == []


def test_a_chat_is_measured_as_its_template_renders_it(measure, tokenizer):
    shared = [{"from": "human", "value": "a b"}, {"from": "gpt", "value": "c"}]
    rows = [chat("a b", "c"), {"conversations": shared}, {"conversations": shared, "system": "s"}, {"text": "a \ud83d"}]
    found = measure(rows, tokenizer())
    assert (found.unit, found.lengths.tolist()) == ("tokens", [8, 8, 11, 2])
    assert rendered(tokenizer(), rows[2]) == "<s> system s end user a b end assistant c end "
    # Six tokens come before the first row's answer.
    assert [measure(rows[:1], tokenizer(), most).answer_cut[0] for most in (5, 6, 7, 8)] == [True, True, False, False]
    assert measure(rows, tokenizer(chat_template=None)).lengths.tolist() == [3, 3, 4, 2]
    assert measure(rows, tokenizer(bos_token="two words")).lengths.tolist() == [9, 9, 12, 2]


def test_workers_give_the_same_lengths(put, tokenizer):
    file = put("rows.jsonl", "\n".join(padded([chat("a " * number, "b") for number in range(1, 41)])))
    with Workers(Cache(), jobs=2) as workers:
        found = result(FileSet([file], Layout(), workers), RowLengths(Layout(), tokenizer(), 40))
    assert found.lengths.tolist() == list(range(7, 47))
    assert found.answer_cut.sum() == 5


def test_tools_calls_and_parts_reach_the_template_as_they_are(tokenizer):
    parts = [{"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "u"}}, {"text": "b"}]
    row = chat(parts, None, tools='[{"z": "<é>", "a": 1}]')
    row["messages"][1] |= {"tool_calls": [{"function": {"name": "f"}}], "name": None, "reasoning": "r"}
    source = "{{ tools | tojson }} {{ messages[0].content | length }} {{ messages[1] | sort | join(' ') }}"
    named = [{"name": "default", "template": "plain"}, {"name": "tool_use", "template": source}]
    expected = '[{"z": "<é>", "a": 1}] 3 reasoning reasoning_content role thinking tool_calls'
    assert rendered(tokenizer(chat_template=named), row) == expected
    assert rendered(tokenizer(chat_template=named), chat("a")) == "plain"
    files = {"chat_template.jinja": "\ufefffile", "additional_chat_templates/tool_use.jinja": source}
    assert [rendered(tokenizer(files), one) for one in (row, chat("a"))] == [expected, "file"]
    # This template takes only text.
    assert rendered(tokenizer(), row) == "<s> user a\nb end assistant  end "


def test_what_a_template_may_use(tokenizer):
    source = (
        "{{ strftime_now('%d %B %Y') }} {{ eos_token }}\n"
        "  {% for m in messages %}\n"
        "  {% if m.role == 'user' %}{% continue %}{% endif %}\n"
        "  {% generation %}{{ m.content }}{% endgeneration %}\n"
        "{% endfor %}"
    )
    found = tokenizer({"special_tokens_map.json": '{"eos_token": "</s>"}'}, chat_template=source)
    assert rendered(found, chat("a", "<b>")) == "15 January 2025 </s>\n<b>"


@pytest.mark.parametrize(
    "fault", ["raise_exception('no')", "messages.append(1)", "messages.__class__.__name__", "1 // 0"]
)
def test_a_refused_row_is_marked_and_measured_as_text(measure, tokenizer, fault):
    source = TEMPLATE + "{% if messages[0].content == 'x y z' %}{{ " + fault + " }}{% endif %}"
    found = measure([chat("a", "b"), chat("x y z", "b")], tokenizer(chat_template=source), 3)
    assert found.lengths.tolist() == [7, 4]
    assert found.refused.tolist() == [False, True]
    assert found.answer_cut.tolist() == [True, True]


@pytest.mark.parametrize(
    ("files", "config", "message"),
    [
        ({"chat_template.jinja": "\n{% if %}"}, {}, r"model/chat_template\.jinja: line 2 of the chat template"),
        ({"chat_template.jinja": b"\xff"}, {}, "is not UTF-8"),
        ({"tokenizer_config.json": "{\n,"}, {}, r"model/tokenizer_config\.json:2: is not JSON"),
        ({"tokenizer_config.json": "[]"}, {}, "is not a JSON object"),
        ({}, {"chat_template": [{"name": "rag", "template": "x"}]}, "is named `default`"),
        ({}, {"chat_template": 5}, "neither text nor named templates"),
    ],
)
def test_a_damaged_tokenizer_is_named(tokenizer, files, config, message):
    with pytest.raises(RegistryError, match=message):
        tokenizer(files, **config)


def test_a_tokenizer_is_pinned_by_its_files_wherever_they_are(tokenizer, tmp_path):
    found = tokenizer()
    files = {"tokenizer.json": WORDS, "tokenizer_config.json": CONFIG}
    assert found.pins == {name: sha256(content.encode()).hexdigest() for name, content in files.items()}
    by_file = find_tokenizer(str(tmp_path / "model/tokenizer.json"))
    assert RowLengths(Layout(), by_file, None).key == RowLengths(Layout(), found, None).key
    with pytest.raises(Unavailable, match="no tokenizer is there"):
        find_tokenizer("model/absent.json", tmp_path)
    with pytest.raises(Unavailable, match=r"has no tokenizer\.json"):
        find_tokenizer(str(tmp_path))


def test_a_corpus_has_the_tokenizer_that_it_was_stamped_with(ws):
    def found():
        with Context(Options(ws.root), Cache()) as context:
            return tokenizer_of(context, context.resolver.bare(Ref("corpus", "v1")))

    ws.write("model/tokenizer.json", WORDS)
    ws.write("model/tokenizer_config.json", CONFIG)
    ws.corpus("v1", [chat("a", "b")], rows={"tokens": {"tokenizer": "model/tokenizer.json"}})
    assert rendered(found(), chat("a")) == "<s> user a end "
    ws.replace("model/tokenizer.json", "WhitespaceSplit", "Whitespace")
    with pytest.raises(Unavailable, match="is not the pinned one"):
        found()
    (ws.root / "model/tokenizer.json").unlink()
    with pytest.raises(Unavailable, match="is missing"):
        found()


def test_a_tokenizer_on_the_hub(measure, tmp_path):
    with serving(tmp_path / "hf") as hub:
        model = hub.create("owner/model", "models")
        first = model.push({"tokenizer.json": WORDS.encode(), "tokenizer_config.json": CONFIG.encode(), "big": b"1"})
        model.push({"tokenizer.json": WORDS.encode()})
        assert find_tokenizer("owner/model").templates is None
        found = find_tokenizer(f"owner/model@{first}")
        assert not any(request.endswith("/big") for request in hub.requests)
        # As on a cluster's worker, which lacks the copy that was downloaded.
        Path(found.file.location).unlink()
        assert measure([chat("a b", "c")], found).lengths.tolist() == [8]
        with pytest.raises(Unavailable, match="owner/absent: is no file or folder, and"):
            find_tokenizer("owner/absent")


def test_lengths_under_smollm2_are_those_of_transformers(measure):
    """The figures are from `apply_chat_template` in transformers 5.27."""
    # In this process, the Hub's library may have been imported for the Hub on loopback.
    program = "import sys, registry.context.tokenizers as t; print(t.find_tokenizer(sys.argv[1]).file.location)"
    words = [sys.executable, "-c", program, "HuggingFaceTB/SmolLM2-135M-Instruct"]
    fetched = subprocess.run(words, capture_output=True, text=True)
    if "errors.Unavailable" in fetched.stderr:
        pytest.skip("the model cannot be had from the Hub")
    found = find_tokenizer(fetched.stdout.strip())
    rows = [chat("What is 2 + 2?", "4"), chat("写一首诗 🙂", "x = [\n    1,  20,\n]", "<|im_end|>", "")]
    rows.append({"messages": [{"role": "system", "content": "Be brief."}, *rows[0]["messages"]]})
    assert measure(rows, found).lengths.tolist() == [41, 67, 28]
    assert [measure(rows[:1], found, most).answer_cut[0] for most in (38, 39)] == [True, False]
