"""A trainer's mix as a run: taking it in, comparing it, and holding it to `max_epochs`."""

import pytest
import yaml
from builder import rows

from registry import Refused, RegistryError

MIXER = """\
model_name_or_path: lab/base
model_revision: main
dataset_mixer:
  lab/chat: 3000
  lab/math: 1000
  # lab/dropped: 500
num_train_epochs: 2
hub_token: hunter2
output_dir: /home/alice/out
"""


def staged(*stages):
    listed = [{"start_training_step": start, "data": {"dataset": dataset}} for start, dataset in stages]
    tokens = {"train_steps": 100, "sequence_length": 10, "micro_batch_size": 2, "batch_accumulation_per_replica": 3}
    return yaml.safe_dump({"data_stages": listed, "tokens": tokens, "parallelism": {"dp": 4}})


def take_in(ws, name, text):
    ws.write(f"../{name}.yaml", text)
    return ws.api.add(f"run={name}", from_=ws.root.parent / f"{name}.yaml")


def weights(ws, name):
    return {corpus: one.weight for corpus, one in ws.api.resolve(f"run={name}").corpora.items()}


def test_a_mix_becomes_corpora_and_sources_that_licences_and_impact_reach(ws):
    ws.source("maths", "CC-BY-NC-4.0", hub="lab/math")
    added = take_in(ws, "a", "\ufeff" + MIXER.replace("\n", "\r\n"))
    assert (weights(ws, "a"), added.sources) == ({"lab/chat": 3000, "lab/math": 1000}, ("lab/chat", "maths"))
    assert (added.base, added.epochs, added.unlicensed) == ("lab/base", 2, ("lab/chat", "lab/base"))
    assert not any(secret in ws.read("conf/run/a.yaml") for secret in ("hunter2", "alice"))
    assert ws.api.impact("source=maths").runs == ws.api.impact("source=lab/base").runs == ("a",)
    ws.config("run", "a", publish={"license": "MIT"})
    assert ws.blocking("run=a", only="licenses")["licenses:maths"] == "review" and ws.api.verify().ok


def test_reweighting_is_one_change_shown_as_a_table(ws):
    take_in(ws, "a", MIXER)
    before = ws.files()
    added = take_in(ws, "b", MIXER.replace("3000", "1000").replace("math: 1000", "math: 2000\n  lab/code: 1000"))
    assert added.written == ("conf/source/lab/code.yaml", "conf/corpus/lab/code.yaml", "conf/run/b.yaml")
    assert before.items() <= ws.files().items()
    assert list(ws.api.diff("run=a", "run=b").variables) == ["corpus"]
    shown = ws.cli("diff", "run=a", "run=b", "--format", "markdown").out
    assert "| lab/chat | 3,000 rows (75.00%) | 1,000 rows (25.00%) |" in shown and "| lab/code | absent |" in shown
    assert "Exactly one variable differs" in (text := ws.cli("diff", "run=a", "run=b").out) and "old weight" in text


def test_a_trainers_own_copy_of_the_weights_is_no_further_variable(ws):
    for name in ("web", "code"):
        ws.corpus(name, rows([len(name)]))
    for run, web in (("a", 0.5), ("b", 0.75)):
        mix = {"web": web, "code": 1 - web}
        ws.api.launch(run, {"mix": mix, "weights": list(mix.values()), "dropout": web}, corpus=mix)
    assert list(ws.api.diff("run=a", "run=b").variables) == ["corpus", "trainer.dropout"]


def test_stages_are_weighed_by_their_steps_and_namesakes_stay_apart(ws):
    first = {"dataset_folder": ["s3://key:hunter2@b/one/web/", "/scratch/alice/wiki"], "dataset_weights": [3, 1]}
    second = {"dataset_folder": ["s3://b/one/web", "s3://b/two/web"], "dataset_weights": ["0.50", 0.5]}
    assert take_in(ws, "a", staged((1, first), (81, second))).tokens == 24_000
    assert weights(ws, "a") == {"web": 0.7, "wiki": 0.2, "web-2": 0.1}
    assert not any(b"hunter2" in content or b"alice" in content for content in ws.files().values())
    assert take_in(ws, "b", staged((1, {"dataset_folder": "s3://b/two/web"}))).written == ("conf/run/b.yaml",)
    assert weights(ws, "b") == {"web-2": None}


def test_a_path_finds_the_corpus_that_has_those_files(ws):
    ws.corpus("v1", rows(range(4)))
    added = take_in(ws, "a", "dataset_mixer_list: [data/v1.jsonl, '0.5', lab/chat, 100]\nnum_train_epochs: 3\n")
    assert [(name, one.unit, one.epochs, one.share) for name, one in added.corpora.items()] == [
        ("v1", "fraction", 1.5, None),
        ("lab/chat", "rows", None, None),
    ]
    assert ws.api.site(ws.root.parent / "site").problems == ()


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("learning_rate: 1\n", 1, "holds no data mix"),
        ("dataset_mixer:\n  lab/a: 1\n  lab/b: lots\n", 3, "must be a number"),
        ("dataset_mixer:\n  lab/a: -1\n", 2, "must be a number"),
        ("dataset_mixer:\n  lab/a: 1\n  lab/a: 2\n", 3, "twice"),
        ("dataset_mixer_list: [lab/a, 1, lab/b]\n", 1, "after it a count"),
        (staged((1, {"dataset_folder": ["a", "b"], "dataset_weights": [1]})), 7, "must list 2"),
        (staged((1, None)), 3, "names no `dataset_folder`"),
    ],
)
def test_a_mix_that_cannot_be_read_is_named_by_its_line_and_writes_nothing(ws, text, line, says):
    before = ws.files()
    with pytest.raises(RegistryError, match=says) as error:
        take_in(ws, "a", text)
    assert (error.value.line, ws.files()) == (line, before)


def test_no_run_is_replaced(ws):
    take_in(ws, "a", MIXER)
    before = ws.files()
    with pytest.raises(Refused, match="already exists"):
        take_in(ws, "a", MIXER.replace("lab/math", "lab/other"))
    assert ws.files() == before and ws.cli("add", "run=b").code == 2


def test_the_real_mixes(ws, shared):
    files = sorted((shared / "data/mixes").glob("*.yaml"))
    assert [ws.cli("add", f"run={name}", "--from", file).code for name, file in zip("abc", files, strict=True)] == [
        0
    ] * 3
    smol, commercial, other = (weights(ws, name) for name in "abc")
    assert (len(smol), smol["dclm"], ws.api.resolve("run=a").config["tokens"]) == (41, 0.37, 11_135_877_120_000)
    assert (len(commercial), sum(commercial.values()), other) == (15, 765_550, {"tulu_v3.8_preview_nc": 1.0})
    assert len(ws.api.impact("source=bigcode/the-stack-v2").corpora) == 20
    assert ws.api.impact("source=ai2-adapt-dev/oasst1_converted").runs == ("b",)
    assert list(ws.api.diff("run=b", "run=c").variables) == ["corpus", "params.max_seq_length"]


def test_max_epochs_stops_a_mix_that_repeats_a_corpus_too_often(ws):
    ws.config("policy", "default", max_epochs=4)
    ws.config("policy", "looser", max_epochs=100)
    ws.config("corpus", "web", expect={"tokens": 10_000})
    ws.config("corpus", "wiki", expect={"tokens": 900, "splits": {"train_a": {"tokens": 100}, "val": {"tokens": 800}}})
    for wiki, blocking in ((0.4, {}), (0.41, {"epochs:wiki": "fail"})):
        ws.config("run", "r", tokens=1000, corpus={"web": 1 - wiki, "wiki": wiki}, publish={"policy": "looser"})
        assert ws.blocking("r", only="epochs") == blocking
    ws.config("corpus", "wiki", expect=None)
    assert ws.blocking("r", only="epochs") == {"epochs:wiki": "unknown"}


def test_the_weight_of_an_only_corpus_hides_no_epochs(ws):
    ws.config("policy", "default", max_epochs=4)
    ws.corpus("v1", rows(range(4)))
    ws.config("run", "r", epochs=10, corpus={"v1": 1.0})
    assert ws.blocking("r", only="epochs") == {"epochs:v1": "fail"}


def test_the_same_bytes_under_two_names_add_up_and_the_launch_is_refused(ws):
    for name in ("v1", "copy"):
        ws.corpus(name, rows(range(4)))
    ws.config("policy", "default", max_epochs=2)
    for drawn, allowed in ((2, True), (3, False)):
        share = {"weight": drawn, "unit": "rows"}
        ws.config("run", f"r{drawn}", epochs=2, corpus={"v1": share, "copy": dict(share)})
        assert (ws.blocking(f"r{drawn}", only="epochs") == {}) == allowed
    assert ws.api.launch("r2", {}).written
    with pytest.raises(Refused, match="goes over v1 and copy 3 times"):
        ws.api.launch("r3", {})


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_mix_is_read_with_any_line_ending(ws, ending):
    take_in(ws, "sft", MIXER.replace("\n", ending))
    assert yaml.safe_load(ws.read("conf/run/sft.yaml"))["corpus"]["lab/math"] == {"weight": 1000, "unit": "rows"}
