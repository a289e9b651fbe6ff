import io
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from argparse import Namespace
from ast import literal_eval
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
import yaml
from builder import Builder, rows
from omegaconf import OmegaConf
from samples import sentence

import registry
from registry import Refused, RegistryError

EXAMPLE = Path(__file__).parents[2] / "examples/trainer"
LOWERED = {"epochs:lowered:v1": "review"}
HYDRA_MAIN = pytest.mark.skipif(sys.version_info >= (3, 14), reason="@hydra.main of Hydra 1.3 crashes on Python 3.14")


@pytest.fixture
def ws(ws):
    ws.corpus("v1", rows(range(3)))
    return ws


def recorded(ws, config, run="a", **options):
    ws.api.launch(run, config, corpus="v1", **options)
    return json.loads(ws.read(f"manifests/run/{run}.json"))["trainer"]


def test_a_launch_describes_and_stamps_the_run(ws):
    first = registry.launch("a", {"lr": 0.1, "clip": float("nan")}, corpus="v1", workspace=ws.root)
    assert first.written and first.data_files == {"train": [str(ws.root / "data/v1.jsonl")]}
    assert ws.api.resolve("v1").runs == ("a",) and ws.api.verify().ok
    before = ws.files()
    assert not ws.api.launch("run=a", Namespace(lr=0.1, clip=float("nan"))).written
    with pytest.raises(Refused, match="changed in lr"):
        ws.api.launch("a", {"lr": 0.2, "clip": float("nan")})
    assert ws.files() == before
    assert [recorded(ws, {"lr": one}, replace=True)["lr"] is one for one in (1, True)] == [True, True]


def test_a_mix_gives_files_by_split_and_by_corpus(ws):
    ws.jsonl("data/val[1].jsonl", rows([9]))
    ws.corpus("v2", rows([5]), files={"train": "data/v2.jsonl", "val": "data/val[1].jsonl"})
    found = ws.api.launch("a", {}, corpus=OmegaConf.create({"v2": 0.25, "v1": 0.75}))
    assert [Path(one).name for one in found.files["train"]] == ["v2.jsonl", "v1.jsonl"]
    assert found.files["val"][0].endswith("val[1].jsonl") and found.data_files["val"][0].endswith("val[[]1].jsonl")
    assert found.corpora["v1"].weight == 0.75
    for other in ("v1", {"v2": 0.5, "v1": 0.5}):
        with pytest.raises(Refused, match="trains on"):
            ws.api.launch("a", {}, corpus=other)


def test_changed_or_unstamped_bytes_stop_it_and_nothing_is_written(ws):
    ws.corpus("v2", rows([5]), stamp=False)
    ws.tamper("data/v1.jsonl", "number 1", "number 7")
    before = ws.files()
    for corpus in ("v1", "v2"):
        with pytest.raises(Refused, match="cannot be stamped"):
            ws.api.launch("a", {}, corpus=corpus)
    with pytest.raises(RegistryError, match="Pass corpus="):
        ws.api.launch("a", {})
    assert ws.files() == before


def test_checkpoints_do_not_stop_a_resume_and_a_trained_run_gets_no_new_config(ws):
    for name in "ab":
        ws.config("run", name, corpus="v1", files="out")
    for content in ("step 1", "step 2"):
        ws.write("out/model.bin", content)
        ws.api.launch("a", {"lr": 1})
    assert ws.api.stamp("run=a").sha256 == ws.api.stamp("run=b").sha256
    assert json.loads(ws.read("manifests/run/a.json"))["trainer"] == {"lr": 1}
    with pytest.raises(Refused, match="already trained"):
        ws.api.launch("b", {"lr": 1})


def test_no_resolver_is_called(ws, monkeypatch):
    monkeypatch.setenv("PLAIN", "from the environment")
    config = {"a": "${oc.env:PLAIN}", "b": "${a}", "c": "x-${b}-${now:%H}", "d": ["${unknown:1}"], "e": "???"}
    assert recorded(ws, {"inner": OmegaConf.create(config)}) == {"inner": config}
    with pytest.raises(RegistryError, match="Pass the whole config"):
        recorded(ws, OmegaConf.create({"lr": 1, "train": {"lr": "${lr}"}}).train)


def test_no_secret_or_local_path_is_recorded(ws, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "resolved-hunter2")
    names = ["api_key", "hf_token", "password", "token", "wandbApiKey", "AWS_SECRET_ACCESS_KEY", "db_pass", "my_token"]
    config = dict.fromkeys(names, "hunter2") | {
        "credentials": {"user": "hunter2"},
        "vault": {"a": "hunter2", "b": "${.a}", "c": "hunter2"},
        "indirect": {"api_key": "${vault.b}", "url": "https://me:${vault.c}@example.org/x"},
        "urls": [
            "s3://me:hunter2@bucket/x",
            "see https://example.org/x?sig=hunter2 now",
            "https://example.org#hunter2",
        ],
        "stores": {"x": {"v": "hunter2"}, "alias": "${stores.x}", "y": "hunter2", "z": {"prod": "hunter2"}},
        "far": {"token": "${stores.alias.v}", "secret": "${oc.select:stores.y,0}", "api_key": "${stores.z.${stage}}"},
        "default": "${oc.env:HF_TOKEN,hunter2}",
        "command": "run --api-key hunter2 --lr 1 X=HF_TOKEN=hunter2",
        "argv": ["--password", "hunter2"],
        "env": [{"name": "HF_TOKEN", "value": "hunter2"}],
        "header": "Authorization: Bearer hunter2hunter2",
        "json": '{"api_key": "hunter2"}',
        "note": "is resolved-hunter2",
        "shaped": "hf_" + "hunter2" * 5,
        "vendor_key": "hunter2" * 3,
        "paths": ["/hunter2/x", Path("/hunter2/y"), "C:\\hunter2\\x", "file:///hunter2/x", "${oc.env:D,/hunter2/x}"],
        "mix": {"/hunter2/a/x.jsonl": 1, "/hunter2/b/x.jsonl": 2},
        "inside": str(ws.root / "data/v1.jsonl"),
        "hydra": {"overrides": ["hunter2"]},
    }
    found = recorded(ws, config)
    assert {key: value for key, value in found.items() if "hunter2" in json.dumps(value)} == {}
    assert (found["inside"], sorted(found["mix"].values())) == ("<workspace>/data/v1.jsonl", [1, 2])
    assert found["urls"][:2] == ["s3://bucket/x", "see https://example.org/x?<secret> now"]


def test_a_query_that_was_left_out_is_named_as_not_compared(ws):
    for run in "ab":
        ws.api.launch(run, {"init": f"s3://bucket/weights?versionId={run}"}, corpus="v1")
    assert "not compared: trainer.init." in ws.cli("diff", "run=a", "run=b").out


def test_settings_are_not_mistaken_for_secrets(ws):
    config = {
        "max_tokens": 5,
        "tokenizer": "meta-llama/Llama-3.1-8B",
        "tokens": {"eos_token": "</s>", "pad_token": "PAD", "bos_token_id": 1, "think_token": "<think>"},
        "use_auth_token": True,
        "hf_token": None,
        "text_key": "content",
        "num_key_value_heads": 4,
        "lora": {"rank": 8},
        "metric": "pass@1",
        "pass_at_k": 4,
        "single_pass": 2,
        "out": "${root}/runs/x",
        "prompt": "Answer yes/no. max_tokens=5 a / b",
        "mix": {"owner/secret-sauce": 0.5},
    }
    assert recorded(ws, config) == config


def test_what_cannot_be_recorded_is_named_and_can_be_ignored(ws):
    with pytest.raises(RegistryError, match=r"ignore=\['model.dtype'\]"):
        recorded(ws, {"model": {"dtype": object()}})
    assert recorded(ws, {"model": {"dtype": object()}}, ignore="*.dtype") == {"model": {"dtype": "<ignored>"}}


def test_a_launch_that_is_refused_over_a_key_names_the_ignore_that_lets_it_resume(ws):
    recorded(ws, {"lr": 0.1, "out": {"dir[0]": "job-1"}, "tmp": 1}, ignore="tmp")
    resumed = {"lr": 0.1, "out": {"dir[0]": "job-2"}, "tmp": 2, "resume_from": "step-5"}
    with pytest.raises(Refused) as refusal:
        ws.api.launch("a", resumed, ignore="tmp")
    ignore, before = literal_eval(re.search(r"ignore=(\[.*\])\.", refusal.value.hint)[1]), ws.files()
    assert ws.api.launch("a", resumed, ignore=ignore).config["out"] == {"dir[0]": "job-1"} and ws.files() == before
    with pytest.raises(Refused, match="changed in lr\n"):
        ws.api.launch("a", resumed | {"lr": 0.2}, ignore=ignore)


def test_load_gives_verified_files_and_records_nothing(ws):
    before = ws.files()
    loaded = registry.load("v1", workspace=ws.root)
    assert loaded.data_files == {"train": [str(ws.root / "data/v1.jsonl")]} and ws.files() == before
    assert loaded.sha256 == ws.api.resolve("v1").sha256
    with pytest.raises(Refused, match="is stamped, and not released"):
        registry.load("v1", released=True, workspace=ws.root)
    ws.ready("v1")
    ws.api.release("v1")
    assert ws.api.load("v1", released=True) == loaded
    ws.api.withdraw("v1", "A slip.")
    with pytest.raises(Refused, match="withdrawn"):
        ws.api.load("v1")
    ws.api.release("v1")
    assert ws.api.load("v1") == loaded
    ws.tamper("data/v1.jsonl", "number 1", "number 7")
    ws.corpus("v2", rows([5]), stamp=False)
    ws.api.launch("untrained", {}, corpus=ws.corpus("v3", rows([6])).name)
    for name in ("v1", "v2", "untrained"):
        with pytest.raises(Refused):
            ws.api.load(name)


RANK = """
import sys, registry
rank = int(sys.argv[1])
launch = registry.launch
print(flush=True)
input()
print(launch("a", {"local_rank": rank, "rank": rank, "device": f"cuda:{rank}"}, corpus="v1").written)
"""


def test_ranks_that_start_together_agree_and_one_writes(ws):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ws.root}
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, str(rank)], **pipes) for rank in range(4)]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        print(file=rank.stdin, flush=True)
    assert sorted(rank.communicate()[0].strip() for rank in ranks) == ["False", "False", "False", "True"]
    assert ws.api.verify().ok


@HYDRA_MAIN
def test_the_example_when_hydra_leaves_the_workspace(tmp_path):
    ws = Builder(shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("manifests")))
    ws.api.stamp("tiny")
    away = ["hydra.job.chdir=true", f"hydra.run.dir={tmp_path / 'away'}"]
    environment = os.environ | {"HF_TOKEN": "hunter2", "REGISTRY_DATA_ROOT": "."}
    for overrides in ([], ["run_name=sharp", "smoothing=0.1"]):
        command = [sys.executable, "train.py", *away, *overrides]
        assert b"validation loss" in subprocess.check_output(command, cwd=ws.root, env=environment)
    assert not any(b"hunter2" in content for content in ws.files().values())
    shown = ws.cli("diff", "run=baseline", "run=sharp").out
    assert "Exactly one variable differs: trainer.smoothing." in shown
    assert "not compared: trainer.hf_token." in shown


HOST = """
import os, hydra, registry
from hydra.core.singleton import Singleton
from omegaconf.basecontainer import BaseContainer

def state(config):
    singletons = {cls: dict(vars(one)) for cls, one in Singleton._instances.items()}
    return singletons, dict(BaseContainer._resolvers), repr(config), os.getcwd(), dict(os.environ)

@hydra.main(version_base="1.3")
def main(config):
    before = state(config)
    registry.launch("a", config, corpus="v1")
    assert state(config) == before
    assert hydra.compose(overrides=["+x=1"]).x == 1

main()
"""


@HYDRA_MAIN
def test_the_hosts_hydra_is_left_alone(ws):
    subprocess.run([sys.executable, ws.write("host.py", HOST), "+lr=1"], cwd=ws.root, check=True)
    assert ws.api.resolve("run=a").status == "stamped"


def test_a_diff_counts_variables_and_not_their_echoes(ws):
    ws.corpus("v2", rows([5]))

    def variables(name, corpus="v1", **keys):
        config = {"run_name": name, "dataset": corpus, "size": "a", "betas": [0.9, 0.95], "init": "/x/1/model"}
        ws.api.launch(name, config | keys, corpus=corpus)
        return list(ws.api.diff("run=a", f"run={name}").variables)

    assert variables("a") == []
    assert variables("b", size="b") == ["trainer.size"]
    assert variables("c", "v2") == ["corpus"]
    assert variables("d", betas=[0.8, 0.99]) == ["trainer.betas.0", "trainer.betas.1"]
    assert variables("e", init="/x/2/model") == ["trainer.init"]


def test_a_diff_names_what_it_could_not_compare(ws):
    config = {
        "lr": "${oc.env:LR}",
        "seed": "${hydra:job.num}",
        "out": "${hydra:runtime.output_dir}/${now:%H}",
        "rank": 8,
    }
    for name in "ab":
        recorded(ws, config, name)
    [note] = ws.api.diff("run=a", "run=b").notes
    assert note.endswith(": trainer.lr, trainer.rank, trainer.seed.")


def test_a_diff_shows_where_long_values_part(ws):
    for name in "ab":
        ws.config("run", name, corpus="v1", params={"prompt": f"{'word ' * 30}ends in {name}"})
    shown = ws.cli("diff", "run=a", "run=b").out
    assert 'ends in a"' in shown and 'ends in b"' in shown


@pytest.mark.parametrize(
    ("file", "old", "new", "key"),
    [
        ("smollm3_stage1_8T", "learning_rate: 0.0002", "learning_rate: 0.0003", "learning_rate"),
        ("smollm3_stage1_8T", "data-part1/wiki ", "data-part1/wiki2 ", "dataset_read_path.3"),
        ("tulu3_8b_preview_mix_v3.8-commercial", "converted: 7132", "converted: 7000", "oasst1_converted"),
        ("tulu3_8b_preview_mix_v3.8-noncommercial", "nc.jsonl: 1.0", "nc.jsonl: 0.5", "nc.jsonl"),
    ],
)
def test_one_variable_in_a_published_config(ws, shared, file, old, new, key):
    text = (shared / f"data/mixes/{file}.yaml").read_text()
    for name, mix in (("a", text), ("b", text.replace(old, new, 1))):
        ws.write(f"conf/mix/{name}.yaml", mix)
        ws.write(f"conf/run/{name}.yaml", f"defaults:\n- /mix@params: {name}\ncorpus: v1\n")
        assert "<secret>" not in json.dumps(recorded(ws, yaml.safe_load(mix), f"t{name}"))
    for prefix in ("", "t"):
        [variable] = ws.api.diff(f"run={prefix}a", f"run={prefix}b").variables
        assert variable.endswith(key)


def test_a_run_is_held_to_the_weights_that_it_was_launched_with(ws):
    ws.corpus("v2", rows([5]))
    ws.api.launch("a", {}, corpus={"v1": 0.9, "v2": 0.1})
    ws.write("weights.bin", "w")
    ws.config("run", "a", corpus={"v1": 0.5, "v2": 0.5}, files="weights.bin")
    with pytest.raises(Refused, match="the weights of its mix changed"):
        ws.api.launch("a", {})
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("run=a", only="lineage") == {"lineage:mix": "review"}
    ws.config("run", "a", corpus={"v2": 0.1, "v1": 0.9})
    assert not ws.blocking("run=a", only="lineage")


def test_a_false_claim_of_its_corpus_stops_a_run(ws):
    ws.corpus("v2", rows([2, 5]), claims=[{"disjoint_from": "v1"}])
    ws.api.launch("a", {}, corpus="v2")
    assert ws.blocking("run=a", only="lineage") == {"lineage:claim:v2": "fail"}
    ws.config("corpus", "v2", claims=None)
    assert not ws.blocking("run=a", only="lineage")


def test_a_base_whose_weights_were_overwritten_starts_no_run(ws):
    ws.write("base/model.bin", "w" * 2000)
    ws.config("run", "base", corpus="v1", files="base")
    ws.api.stamp("run=base")
    for name in ("a", "b"):
        ws.config("run", name, corpus="v1", base="base")
    ws.write("base/results.txt", "Scores.")
    assert ws.api.launch("a", {}).written
    ws.write("base/model.bin", "x" * 2000)
    with pytest.raises(Refused, match=r"model\.bin is not the stamped file"):
        ws.api.launch("b", {})


def test_a_weighted_mix_is_not_launched_for_more_epochs_than_the_policy_allows(ws):
    ws.corpus("v2", rows([5]))
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "a", corpus={"v1": 0.5, "v2": 0.5}, epochs=10)
    with pytest.raises(Refused, match="over its mix 10 times"):
        ws.api.launch("a", {})


def test_a_trainer_is_not_handed_a_readme(ws):
    ws.jsonl("folder/train.jsonl", rows([5]))
    ws.write("folder/README.md", "# Some rows\n")
    ws.corpus("v2", [], files="folder")
    assert ws.api.launch("a", {}, corpus="v2").data_files == {"train": [str(ws.root / "folder/train.jsonl")]}


@pytest.mark.parametrize(("more", "rank"), [({}, 8), ({"lora_r": 4}, "<per rank>")])
def test_an_adapters_rank_is_a_variable(ws, more, rank):
    assert recorded(ws, {"rank": 8, "lora_alpha": 16} | more)["rank"] == rank


def test_the_epochs_of_one_pass_and_of_the_trainers_config_are_held_to_the_policy(ws):
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "a", corpus={"v1": {"weight": 5, "unit": "fraction"}})
    with pytest.raises(Refused, match="one pass over its mix takes v1 5 times"):
        ws.api.launch("a", {})
    ws.config("run", "a", epochs=0.5)
    ws.api.launch("a", {"n": "2", "args": {"num_train_epochs": "${n}"}})
    assert ws.blocking("a", only="epochs") == {"epochs:launch": "review"}


@pytest.mark.parametrize(
    ("first", "then", "found"),
    [("model.bin", "model.bin", LOWERED), (None, "model.bin", LOWERED), (None, None, {})],
)
def test_epochs_are_lowered_unnoticed_only_before_there_are_weights(ws, first, then, found):
    ws.write("model.bin", "x" * 2000)
    ws.config("run", "a", corpus="v1", epochs=10, files=first)
    ws.api.stamp("run=a")
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "a", epochs=3, files=then)
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only="epochs") == found


def test_only_another_launch_takes_back_the_epochs_of_one(ws):
    ws.config("run", "a", corpus="v1", epochs=10)
    ws.api.launch("a", {})
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "a", epochs=3)
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="epochs") == LOWERED
    ws.api.launch("a", {}, replace=True)
    assert ws.blocking("a", only="epochs") == {}


@pytest.mark.parametrize(
    ("config", "base", "doubted"),
    [
        ({"model": {"model_name_or_path": "gpt2"}}, None, True),
        ({"base_model": "${name}", "name": "lab/large"}, None, True),
        ({"model_name_or_path": "lab/large"}, "small", True),
        ({"model_name_or_path": "mirror/Small"}, "small", False),
        ({"model_name_or_path": "lab/small", "judge": {"model_name": "lab/large"}}, "small", False),
        ({"model_name_or_path": "/models/current"}, "small", False),
        ({"model_name": "my-experiment", "model_name_or_path": None}, None, False),
    ],
)
def test_the_model_that_a_trainer_starts_from_is_held_to_the_base(ws, config, base, doubted):
    ws.source("small", type="model", hub="lab/small")
    ws.config("run", "a", corpus="v1", base=base)
    ws.api.launch("a", config)
    assert ws.blocking("a", only="lineage") == ({"lineage:base": "review"} if doubted else {})


def test_a_release_whose_source_has_since_been_restricted_is_not_loaded_as_released(ws):
    ws.ready("v1")
    ws.api.release("v1")
    ws.write("cards/v1.md", "Being rewritten.\n")
    assert ws.api.load("v1", released=True) == ws.api.load("v1")
    ws.source("books", "CC-BY-NC-4.0")
    with pytest.raises(Refused, match="CC-BY-NC"):
        ws.api.load("v1", released=True)


def test_a_launch_holds_for_its_weights_under_another_name_and_once_its_base_is_named(ws):
    ws.config("run", "a", corpus={"v1": 1}, epochs=9)
    ws.api.launch("a", {"num_train_epochs": 9, "model_name_or_path": "lab/large"})
    ws.config("policy", "default", max_epochs=4)
    ws.write("model.bin", "x" * 2000)
    found = LOWERED | {"epochs:launch": "review", "lineage:base": "review", "lineage:mix": "review"}
    for name in ("a", "final"):
        ws.config("run", name, corpus={"v1": 2}, epochs=1, files="model.bin")
        ws.api.stamp(f"run={name}")
        assert ws.blocking(name, only=["epochs", "lineage"]) == found
    ws.source("large", type="model", hub="lab/large")
    ws.config("run", "a", base="large")
    ws.api.stamp("run=a", replace=True)
    assert found.keys() - ws.blocking("a", only=["epochs", "lineage"]).keys() == {"lineage:base"}


def trained(ws, name, **keys):
    ws.write(f"ckpt/{name}/model.safetensors", name * 2000)
    ws.config("run", name, **{"corpus": "v1", "files": f"ckpt/{name}"} | keys)
    ws.api.stamp(f"run={name}")


@pytest.mark.parametrize(
    ("config", "found"),
    [
        ({"resume_from_checkpoint": "./ckpt/p/"}, "base"),
        ({"checkpointer": {"files": ["ckpt/p/model.safetensors"]}}, "base"),
        ({"model": {"name": "lab/large"}}, "base"),
        ({"train_file": "data/v2.jsonl"}, "corpus"),
        ({"root": "data", "train_file": "${root}/v2.jsonl"}, "corpus"),
        ({"dataset_mixer": {"data/v2.jsonl": 1.0}}, "corpus"),
        ({"data_files": "data/*.jsonl"}, "corpus"),
        ({"datasets": {"unit_test_gen": "data/v2.jsonl"}}, "corpus"),
        ({"train_val_file": "data/v2.jsonl"}, "corpus"),
        ({"benchmark_path": "data/v2.jsonl", "extra_eval_data_path": "data/v2.jsonl"}, None),
        ({"train_files": "data/v1.jsonl,data/v2.jsonl"}, "corpus"),
        ({"data_files": "*.jsonl", "a": "${b}${b}", "b": "${a}${a}"}, None),
        ({"train_file": "data/v1.jsonl", "data_dir": "data", "eval_file": "data/v2.jsonl"}, None),
        ({"reward_model": "ckpt/p", "output_dir": "ckpt/p", "model": "configs/small.yaml"}, None),
    ],
)
def test_a_trainer_that_names_the_files_of_another_version_is_doubted(ws, config, found):
    ws.corpus("v2", rows([7]))
    trained(ws, "p")
    ws.api.launch("a", config, corpus="v1")
    assert ws.blocking("a", only="lineage") == ({f"lineage:{found}": "review"} if found else {})


def test_the_base_that_an_adapter_names_is_held_to_the_run(ws):
    trained(ws, "p")
    ws.write("ckpt/a/adapter_config.json", json.dumps({"base_model_name_or_path": "ckpt/p"}))
    trained(ws, "a")
    assert ws.blocking("a", only="lineage") == {"lineage:base": "review"}
    ws.config("run", "a", base="p")
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only="lineage") == {}


def test_params_hold_once_there_are_weights_and_may_only_be_added_to(ws):
    ws.config("run", "a", corpus="v1", params={"lr": 9})
    ws.api.stamp("run=a")
    ws.config("run", "a", params={"lr": 1, "api_key": "not to be recorded"})
    ws.api.stamp("run=a")
    trained(ws, "a", params={"lr": 1, "api_key": "another one", "loss": 0.5})
    assert ws.blocking("a", only="lineage") == {} and "another one" not in ws.read("manifests/run/a.json")
    ws.config("run", "a", params={"lr": 2, "loss": 0.5})
    ws.api.stamp("run=a", replace=True)
    trained(ws, "b", params={"lr": 2, "loss": 0.5})
    assert ws.blocking("a", only="lineage") == {"lineage:params": "review"}
    assert list(ws.api.diff("run=a", "run=b").variables) == ["params.lr"]


@pytest.mark.parametrize(
    ("files", "whole"),
    [
        ({"config.json": "{}", "train.log": "Killed"}, False),
        ({"model.safetensors": "", "optimizer.pt": "x"}, False),
        ({"model-00001-of-00002.safetensors": "x", "model.safetensors.index.json": "{}"}, False),
        ({"model-00001-of-00002.safetensors": "x", "model-00002-of-00002.safetensors": "y"}, True),
        ({"xgb_model.json": "{}"}, True),
    ],
)
def test_what_a_crashed_job_left_is_not_taken_for_weights(ws, files, whole):
    for name, content in files.items():
        ws.write(f"out/{name}", content)
    ws.config("run", "a", corpus="v1", files="out")
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="bytes") == ({} if whole else {"bytes:weights": "unknown"})


def test_a_launch_is_held_to_its_trainers_epochs_and_to_a_policy_that_a_copy_leaves_out(ws):
    ws.config("policy", "few", max_epochs=2)
    ws.config("corpus", "v1", publish={"policy": ["few"]})
    ws.api.stamp("v1")
    ws.corpus("copy", rows(range(3)))
    for corpus in ("v1", "copy"):
        with pytest.raises(Refused, match="num_train_epochs: 10"):
            ws.api.launch("a", {"num_train_epochs": 10}, corpus=corpus)
    ws.config("run", "a", corpus="v1", epochs=1)
    assert ws.api.launch("a", {"num_train_epochs": 10, "max_steps": 3}).written


def test_a_launch_does_not_go_past_a_policy_that_binds_it_and_cannot_be_read(ws):
    ws.write("conf/policy/other.yaml", "max_epoch: 4")
    assert ws.api.launch("a", {}, corpus="v1").written
    ws.write("conf/policy/default.yaml", "max_epoch: 4")
    with pytest.raises(RegistryError, match="max_epoch"):
        ws.api.launch("b", {}, corpus="v1")


def test_a_trainers_epochs_count_as_often_as_the_mix_takes_a_corpus(ws):
    ws.config("policy", "default", max_epochs=4)
    ws.config("run", "a", corpus={"v1": {"weight": 3, "unit": "fraction"}})
    with pytest.raises(Refused, match="9 times"):
        ws.api.launch("a", {"num_train_epochs": 3})


def test_ignored_values_that_bear_on_a_check_are_judged_and_no_others_are_recorded(ws):
    ws.config("policy", "default", max_epochs=4)
    trained(ws, "p")
    ws.config("run", "a", corpus="v1", epochs=2)
    ignore = ["epochs", "*.resume_from", "note"]
    for epochs, start in ((2, ws.root / "ckpt/p"), (10, "ckpt/a")):
        ws.api.launch("a", {"epochs": epochs, "train": {"resume_from": start}, "note": "hush/hush"}, ignore=ignore)
    trained(ws, "a")
    assert ws.blocking("a", only=["lineage", "epochs"]) == {"lineage:base": "review", "epochs:launch": "review"}
    assert "hush" not in ws.read("manifests/run/a.json") and str(ws.root) not in ws.read("manifests/run/a.json")


def test_weights_are_held_to_the_launch_that_wrote_to_their_folder(ws):
    ws.corpus("v2", rows([7]))
    ws.api.launch("first", {"output_dir": "ckpt/final"}, corpus=["v1", "v2"])
    trained(ws, "final")
    trained(ws, "apart")
    assert ws.blocking("final", only="lineage") == {"lineage:launch:first": "review"}
    assert ws.blocking("apart", only="lineage") == {}


@pytest.mark.parametrize("name", ["a", "final"])
def test_one_checkpoint_of_several_keeps_what_its_run_was_trained_on(ws, name):
    ws.corpus("v2", rows([7]))
    ws.write("out/checkpoint-500/model.safetensors", "x" * 3000)
    ws.write("out/final/model.safetensors", "y" * 2000)
    ws.config("run", "a", corpus=["v1", "v2"], files="out")
    ws.api.stamp("run=a")
    ws.config("run", name, corpus="v1", files="out/final")
    ws.api.stamp(f"run={name}", replace=True)
    assert ws.blocking(name, only="provenance") == {"provenance:corpus=v2": "fail"}


def test_a_base_does_not_answer_for_a_later_run_that_keeps_a_copy_of_it(ws):
    ws.corpus("v2", rows([7]))
    trained(ws, "p")
    ws.write("ckpt/a/start/model.safetensors", "p" * 2000)
    trained(ws, "a", corpus="v2", base="p")
    assert ws.blocking("p", only="provenance") == {}


@pytest.mark.parametrize("name", ["a", "copy"])
def test_weights_that_two_launches_claim_are_doubted_until_there_are_new_ones(ws, name):
    ws.api.launch("a", {"lr": 1}, corpus="v1")
    trained(ws, "a")
    ws.config("run", name, corpus="v1", files="ckpt/a")
    ws.api.launch(name, {"lr": 2}, replace=True)
    ws.api.stamp(f"run={name}")
    assert ws.blocking(name, only="lineage") == {"lineage:launches": "review"}
    ws.write("ckpt/a/model.safetensors", "new" * 2000)
    ws.api.stamp(f"run={name}", replace=True)
    assert ws.blocking(name, only="lineage") == {}


def test_variables_and_the_trainers_own_folder_hide_neither_epochs_nor_paths(ws, monkeypatch):
    ws.corpus("v2", rows([7]))
    ws.config("policy", "default", max_epochs=2)
    monkeypatch.chdir(ws.root / "data")
    monkeypatch.setenv("ROUNDS", "5")
    for epochs in ("${oc.env:ROUNDS}", "${oc.env:NOT_SET,5}"):
        with pytest.raises(Refused, match="5 times"):
            ws.api.launch("a", {"num-train-epochs": epochs}, corpus="v1")
    ws.api.launch("a", {"train_file": "v2.jsonl", "note": "${oc.env:ROUNDS}x"}, corpus="v1")
    assert ws.blocking("a", only="lineage") == {"lineage:corpus": "review"}
    assert "5x" not in ws.read("manifests/run/a.json")


def test_a_hit_stops_a_load_though_the_benchmark_has_grown_since(ws):
    ws.corpus("v2", rows([7], text=sentence(1)))
    ws.ready("v2")
    ws.api.release("v2")
    ws.jsonl("quiz.jsonl", [{"q": sentence(1)}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.api.scan("v2")
    ws.jsonl("quiz.jsonl", [{"q": sentence(1)}, {"q": sentence(2)}])
    ws.commit()
    with pytest.raises(Refused, match="quiz"):
        ws.api.load("v2", released=True)


def test_the_path_that_a_run_saves_its_model_to_is_no_base(ws):
    ws.api.launch("a", {"model_path": ws.root / "ckpt/a"}, corpus="v1")
    trained(ws, "a")
    assert ws.blocking("a", only="lineage") == {}


def test_an_old_checkpoint_beside_new_weights_keeps_what_it_was_trained_on(ws):
    ws.corpus("v2", rows([7]))
    ws.write("out/checkpoint-110/model.safetensors", "x" * 2000)
    ws.config("run", "a", corpus="v2", files="out")
    ws.api.stamp("run=a")
    ws.write("out/model.safetensors", "y" * 2000)
    ws.config("run", "a", corpus="v1")
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only="provenance") == {"provenance:corpus=v2": "fail"}


@pytest.mark.parametrize(
    ("model", "doubted"),
    [("lab/Large", True), ("/models/Large", True), ("/hub/models--lab--Large/snapshots/1", True), ("/m/small", False)],
)
def test_a_declared_model_outside_the_lineage_is_known_by_its_name_in_a_path(ws, model, doubted):
    for name in ("small", "large"):
        ws.source(name, type="model", hub=f"lab/{name}")
    trained(ws, "p", base="small")
    ws.config("run", "a", corpus="v1", base="p", params={"actor_rollout_ref": {"model": {"path": model}}})
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="lineage") == ({"lineage:base": "review"} if doubted else {})


def test_a_wrong_base_can_be_put_right_after_the_launch_but_only_in_the_open(ws):
    ws.source("small", type="model", hub="lab/small")
    ws.source("large", "CC-BY-NC-4.0", type="model", hub="lab/large")
    ws.config("run", "a", corpus="v1", base="large")
    ws.api.launch("a", {"model_name_or_path": "lab/small"})
    ws.write("model.bin", "x" * 2000)
    ws.config("run", "a", base="small", files="model.bin")
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only=["lineage", "provenance"]) == {"provenance:large": "fail"}
    assert json.loads(ws.read("manifests/run/a.json"))["trainer"] == {"model_name_or_path": "lab/small"}


def test_a_job_resumes_after_a_checkpoint_was_stamped(ws):
    ws.api.launch("a", {"lr": 1}, corpus="v1")
    trained(ws, "a")
    ws.write("ckpt/a/checkpoint-2/model.safetensors", "z" * 2000)
    assert not ws.api.launch("a", {"lr": 1}).written


def test_a_path_into_a_data_root_beside_the_workspace_is_known(ws, monkeypatch):
    ws.corpus("v2", rows([7]))
    shutil.move(ws.root / "data", ws.root.parent / "store/data")
    ws.write("conf/registry.yaml", "data_root: ../store")
    monkeypatch.chdir(ws.root)
    ws.api.launch("a", {"train_file": "../store/data/v2.jsonl"}, corpus="v1")
    assert ws.blocking("a", only="lineage") == {"lineage:corpus": "review"}


@pytest.mark.parametrize(
    ("base", "model"), [("p", "lab/Large-plus"), ("phi-3", "lab/Large"), ("phi-3", "lab/Phi_3-mini")]
)
def test_another_hub_model_is_doubted_whatever_the_base_is(ws, base, model):
    ws.source("phi-3", type="model")
    trained(ws, "p", base="phi-3")
    ws.config("run", "a", corpus="v1", base=base)
    ws.api.launch("a", {"model_name_or_path": model})
    assert ws.blocking("a", only="lineage") == ({"lineage:base": "review"} if "Large" in model else {})


def test_a_local_folder_is_not_taken_for_a_model_on_the_hub(ws, monkeypatch):
    ws.source("small", type="model", hub="lab/small")
    ws.write("models/base/config.json", "{}")
    monkeypatch.chdir(ws.root)
    ws.config("run", "a", corpus="v1", base="small")
    ws.api.launch("a", {"model_name_or_path": "models/base"})
    assert ws.blocking("a", only="lineage") == {}


def test_a_checkpoint_that_was_never_stamped_is_known_by_its_launch(ws):
    ws.api.launch("p", {"output_dir": "out/p"}, corpus="v1")
    for name, start, found in (("a", "p", {"lineage:base": "review"}), ("b", "b", {})):
        ws.api.launch(name, {"output_dir": f"out/{name}", "resume_from": f"out/{start}/checkpoint-1"}, corpus="v1")
        assert ws.blocking(name, only="lineage") == found


def test_resuming_on_another_corpus_does_not_shed_the_first(ws):
    ws.corpus("v2", rows([7]))
    ws.write("out/checkpoint-1/model.safetensors", "x" * 2000)
    ws.config("run", "a", corpus="v2")
    ws.api.launch("a", {})
    ws.config("run", "a", files="out")
    ws.api.stamp("run=a")
    ws.config("run", "a", corpus="v1")
    ws.api.launch("a", {"resume_from": "out/checkpoint-1"}, replace=True)
    shutil.rmtree(ws.root / "out")
    ws.write("out/model.safetensors", "y" * 2000)
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only="lineage") == {"lineage:corpus": "review"}


def test_a_first_stamp_refuses_a_base_that_was_overwritten(ws):
    trained(ws, "p")
    ws.write("ckpt/p/model.safetensors", "z" * 2000)
    ws.config("run", "a", corpus="v1", base="p")
    with pytest.raises(Refused, match="is not the stamped file"):
        ws.api.stamp("run=a")


@pytest.mark.parametrize(
    ("trainer", "doubts"),
    [
        ({"train_file": "data/test.jsonl"}, ["evaluation"]),
        ({"data_files": "data/t*.jsonl"}, ["evaluation"]),
        ({"datasets": [{"path": "quiz.jsonl"}]}, ["evaluation"]),
        ({"data_dir": "data", "train_file": "test.jsonl"}, ["evaluation"]),
        ({"train_split": "train+test"}, ["evaluation"]),
        ({"datasets": [{"path": "two", "split": "test"}]}, ["evaluation"]),
        ({"dataset": {"name": "two", "split": "train+test"}}, ["evaluation"]),
        ({"dataset_split": "all"}, ["evaluation"]),
        ({"args": ["--lr", "1", "--train_file", "data/test.jsonl"]}, ["evaluation"]),
        ({"dataset_splits": ["train", "test"], "eval_dataset": {"split": "test"}, "dataset_name": "lab/other"}, []),
        ({"dataset_mixer": {"two": 1.0, "v1": 1.0}}, ["corpus"]),
        ({"dataset_mixer_list": ["two", "1.0", "v1", "1.0"]}, ["corpus"]),
        ({"dataset_name": "lab/chat"}, ["corpus"]),
        ({"dataset_name": "lab/books"}, []),
        ({"dataset": "v1"}, ["corpus"]),
        ({"data_dir": "data", "train_file": "v1.jsonl"}, ["corpus"]),
        ({"data_files": {"train": "data/two.jsonl", "test": "data/test.jsonl"}, "quiz_file": "quiz.jsonl"}, []),
        ({"dataset": "two", "data_path": "data", "train_split": "train", "eval_split": "test"}, []),
    ],
)
def test_what_a_trainer_calls_its_training_data_is_held_to_the_runs_corpora(ws, trainer, doubts):
    ws.source("chat", hub="lab/chat")
    ws.source("books", hub="lab/books")
    ws.jsonl("data/test.jsonl", rows([8]))
    ws.corpus("two", rows([7]), files={"train": "data/two.jsonl", "test": "data/test.jsonl"})
    ws.jsonl("quiz.jsonl", [{"q": sentence(1)}])
    ws.config("benchmark", "quiz", files="quiz.jsonl")
    ws.api.launch("a", trainer, corpus="two")
    assert ws.blocking("a", only="lineage") == {f"lineage:{one}": "review" for one in doubts}


def test_a_duration_in_epochs_is_held_to_the_policy(ws):
    ws.config("policy", "default", max_epochs=2)
    with pytest.raises(Refused, match="10 times"):
        ws.api.launch("a", {"max_duration": "10ep"}, corpus="v1")
    assert ws.api.launch("a", {"max_duration": 4800}, corpus="v1").written


def test_a_stage_that_went_on_after_another_started_from_its_checkpoint_can_record_its_weights(ws):
    trained(ws, "first")
    trained(ws, "second", base="first")
    ws.write("ckpt/first/model.safetensors", "later" * 2000)
    with pytest.raises(Refused) as refused:
        ws.api.stamp("run=first", replace=True)
    assert "`base: first`" in refused.value.hint and "registry retire run=first" in refused.value.hint
    ws.api.retire("run=first", "It was trained further.")
    ws.config("run", "final", corpus="v1", base="first", files="ckpt/first")
    ws.api.stamp("run=final")
    assert ws.blocking("final", only=["bytes", "lineage", "provenance"]) == {}


@pytest.mark.parametrize("config", [{"epoch": 10}, {"args": ["--num_train_epochs", 10]}, {"line": "a.py --epochs=10"}])
def test_epochs_are_known_in_the_singular_and_on_a_command_line(ws, config):
    ws.config("policy", "default", max_epochs=2)
    with pytest.raises(Refused, match="10 times"):
        ws.api.launch("a", config, corpus="v1")


@pytest.mark.parametrize(("folder", "found"), [("b", {"lineage:launch:b": "review"}), ("a", {})])
def test_a_launched_run_that_lists_the_folder_of_another_launch_is_doubted(ws, folder, found):
    for name in ("a", "b"):
        ws.api.launch(name, {"output_dir": f"ckpt/{name}"}, corpus="v1")
        ws.write(f"ckpt/{name}/model.safetensors", name * 2000)
    ws.config("run", "a", files=f"ckpt/{folder}")
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="lineage") == found


def test_a_script_that_was_edited_after_the_launch_is_doubted_until_it_is_pinned_as_it_ran(ws):
    ws.write("train.py", "RATE = 1\n")
    ws.config("run", "a", corpus="v1", code=["train.py"])
    commit = ws.commit()
    ws.api.launch("a", {})
    ws.write("train.py", "RATE = 2\n")
    ws.config("run", "a", files=ws.write("model.bin", "x" * 2000).name)
    ws.commit()
    for _ in range(2):
        ws.api.stamp("run=a", replace=True)
        assert ws.blocking("a", only="lineage") == {"lineage:code": "review"}
    ws.config("run", "a", code=[{"path": "train.py", "commit": commit}])
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only="lineage") == {}


def test_a_corpus_that_a_launch_named_by_mistake_is_retracted_in_the_open(ws):
    ws.corpus("v2", rows([7]))
    ws.api.launch("a", {"rate": 1}, corpus=["v1", "v2"])
    ws.config("run", "a", corpus="v1", files=ws.write("model.bin", "x" * 2000).name)
    with pytest.raises(Refused, match="launched on corpus=v2"):
        ws.api.stamp("run=a", replace=True)
    ws.config("run", "a", corrected={"corpus=v2": "It was never read."})
    ws.api.stamp("run=a", replace=True)
    assert ws.blocking("a", only=["lineage", "provenance"]) == {"provenance:corrected:corpus=v2": "review"}
    assert json.loads(ws.read("manifests/run/a.json"))["trainer"] == {"rate": 1}


def trained_in_out(ws, name, corpus, *folders, ignore=(), **config):
    ws.api.launch(name, {"output_dir": "out", **config}, corpus=corpus, ignore=ignore)
    for folder in ("", *folders):
        ws.write(f"out/{folder}/model.safetensors", (name + folder) * 2000)
    ws.config("run", name, files="out")
    ws.api.stamp(f"run={name}")


@pytest.mark.parametrize(
    ("corpus", "config", "wiped", "doubted"),
    [
        ("v2", {"resume_from_checkpoint": "out/checkpoint-1"}, True, True),
        ("v2", {"resume_from_checkpoint": "out/checkpoint-1", "ignore": ["resume*"]}, True, True),
        ("v2", {"trainer": {"auto_resume": True}}, True, True),
        ("v2", {"resume": "never", "wandb": {"resume": "allow"}, "resume_from_checkpoint": None}, True, False),
        ("v1", {"resume_from_checkpoint": True}, False, False),
    ],
)
def test_a_checkpoint_that_a_run_on_other_data_left_in_the_folder_is_doubted(ws, corpus, config, wiped, doubted):
    ws.corpus("v2", rows(range(2)), parent="v1")
    trained_in_out(ws, "first", "v1", "checkpoint-1")
    if wiped:
        shutil.rmtree(ws.root / "out")
    trained_in_out(ws, "second", corpus, **config)
    found = ws.blocking("second", only="lineage")
    assert found.get("lineage:folder") == "review" if doubted else not found


def test_a_launch_is_not_replaced_by_one_that_resumes_from_it_on_other_data(ws):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.api.launch("a", {"output_dir": "out"}, corpus="v1")
    ws.config("run", "a", corpus="v2")
    with pytest.raises(Refused, match="launched on v1, and resume_from resumes from what it wrote then"):
        ws.api.launch("a", {"output_dir": "out", "resume_from": "out/checkpoint-1"}, replace=True)
    assert ws.api.launch("a", {"output_dir": "out"}, replace=True).written


@pytest.mark.parametrize(
    ("folder", "corpus", "doubted"), [("checkpoint-9", "v2", True), ("checkpoint-9", "v1", False), ("vae", "v2", False)]
)
@pytest.mark.parametrize("earlier", ["first", "second"])
def test_a_checkpoint_of_a_run_on_other_data_is_doubted_with_no_launch(ws, earlier, folder, corpus, doubted):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.write(f"out/{folder}/model.safetensors", "left" * 2000)
    for name, data in ((earlier, "v1"), ("second", corpus)):
        ws.write("out/model.safetensors", os.urandom(2000))
        ws.config("run", name, corpus=data, files="out")
        ws.api.stamp(f"run={name}", replace=True)
    assert ws.blocking("second", only="lineage") == ({"lineage:checkpoint": "review"} if doubted else {})
    shutil.rmtree(ws.root / "out" / folder)
    ws.api.stamp("second", replace=True)
    assert ws.blocking("second", only=["lineage", "provenance"]) == {}


@pytest.mark.parametrize(
    ("first", "second", "corpus", "found"),
    [
        ("out", {"output_dir": "out"}, "v2", ["lineage:shared-folder"]),
        ("out", {"output_dir": "out"}, "v1", []),
        ("out", {"output_dir": "out/second"}, "v2", ["lineage:launch:first"]),
        ("out/first", {"output_dir": "out/second"}, "v2", ["lineage:launch:first"]),
        ("old/first", {"output_dir": "out/second"}, "v2", []),
        ("old/first", {"output_dir": "out/second", "adapter_name_or_path": "old/first"}, "v2", ["lineage:base"]),
        ("old/first", {"output_dir": "out/second", "start": "old/first-merged"}, "v2", ["lineage:base"]),
        ("old/first", {"output_dir": "out/second", "start": "old/first-rival"}, "v2", []),
    ],
)
def test_a_launch_whose_weights_were_never_stamped_is_known_by_its_folder(ws, first, second, corpus, found):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.api.launch("first", {"output_dir": first}, corpus="v1")
    ws.write(f"{first}/checkpoint-1/model.safetensors", "first" * 2000)
    ws.api.launch("second", second, corpus=corpus)
    ws.write(f"{second['output_dir']}/model.safetensors", "second" * 2000)
    ws.config("run", "second", files="out")
    ws.api.stamp("second")
    assert ws.blocking("second", only="lineage") == dict.fromkeys(found, "review")


@pytest.mark.parametrize(
    "path", ["./models/Large", "/scratch/lab/Large", "lab/Large", "/hub/models--lab--Large/snapshots/d04e59"]
)
def test_a_model_is_known_by_its_address_without_a_type(ws, path):
    for name in ("Small", "Large"):
        ws.api.add(f"source={name.lower()}", url=f"https://huggingface.co/lab/{name}", license="MIT")
    ws.config("run", "a", corpus="v1", base="small")
    ws.api.launch("a", {"model_name_or_path": path})
    assert ws.blocking("a", only="lineage") == {"lineage:base": "review"}


def test_a_copy_of_a_corpus_among_the_weights_is_doubted(ws):
    ws.write("ckpt/a/train.jsonl", ws.read("data/v1.jsonl"))
    trained(ws, "a")
    assert ws.blocking("a", only="lineage") == {"lineage:data:v1": "review"}


def test_rows_that_only_a_column_holds_out_reach_the_trainer_unless_they_have_files(ws):
    ws.corpus("marked", [*rows(range(10, 20), split="train"), *rows([20, 21], split="test")])
    ws.config("corpus", "apart", parent="marked", build=[], files={"train": "a.jsonl", "test": "b.jsonl"})
    ws.api.build("apart")
    for corpus, found in ("marked", {"lineage:split-column:marked": "review"}), ("apart", {}):
        ws.api.launch(f"on-{corpus}", {"lr": 0.1}, corpus=corpus)
        assert ws.blocking(f"run=on-{corpus}", only="lineage") == found


@pytest.mark.parametrize(("left", "refused"), [("out/checkpoint-9", True), ("out", False)])
def test_a_launch_on_other_data_does_not_replace_one_whose_checkpoint_is_still_there(ws, left, refused):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.api.launch("a", {"output_dir": "out"}, corpus="v1")
    ws.write(f"{left}/model.safetensors", "first" * 2000)
    ws.config("run", "a", corpus="v2")
    if refused:
        with pytest.raises(Refused, match="out still has a checkpoint"):
            ws.api.launch("a", {"output_dir": "out"}, replace=True)
        shutil.rmtree(ws.root / left)
    with pytest.raises(Refused, match="replace=True"):
        ws.api.launch("a", {"output_dir": "out"})
    assert ws.api.launch("a", {"output_dir": "out"}, replace=True).written


@pytest.mark.parametrize(
    ("corpus", "listed", "doubted"), [("v2", "out", True), ("v2", "out/final", False), ("v1", "out", False)]
)
def test_checkpoints_that_an_earlier_run_never_listed_may_be_its_own(ws, corpus, listed, doubted):
    ws.corpus("v2", rows(range(2)), parent="v1")
    for name, data, files, last in ("a", "v1", "out/final", 100), ("b", corpus, listed, 99):
        ws.api.launch(name, {"output_dir": "out"}, corpus=data)
        for folder in ("final", f"checkpoint-{last}"):
            ws.write(f"out/{folder}/model.safetensors", (name + folder) * 2000)
        ws.config("run", name, files=files)
        ws.api.stamp(f"run={name}")
    assert ws.blocking("b", only="lineage") == ({"lineage:shared-folder": "review"} if doubted else {})


@pytest.mark.parametrize(
    ("file", "text", "found"),
    [
        ("README.md", "---\nbase_model: lab/large\n---\n", ["lineage:base"]),
        ("README.md", "---\nlicense: llama2\n---\n", ["figures:license:ckpt/a/README.md"]),
        ("README.md", "---\nlicense: apache-2.0\nbase_model: lab/small\n---\n", []),
        ("config.json", '{"_name_or_path": "lab/large"}', ["lineage:base"]),
        ("config.json", '{"_name_or_path": "ckpt/a"}', []),
        ("config.json", '{"_name_or_path": "gpt2"}', []),
        ("config.json", '{"_name_or_path": null}', []),
    ],
)
def test_what_a_trainer_wrote_beside_the_weights_names_no_other_base_or_licence(ws, file, text, found):
    ws.source("small", "Apache-2.0", hub="lab/small", type="model")
    ws.write(f"ckpt/a/{file}", text)
    trained(ws, "a", base="small", publish={"license": "CC-BY-4.0", "documents": ["a.md"]})
    ws.api.card("run=a")
    assert ws.blocking("a", only=["lineage", "figures"]) == dict.fromkeys(found, "review")


def test_a_set_to_evaluate_on_is_released_but_not_trained_on_unnoticed(ws):
    ws.jsonl("data/held.jsonl", [{"id": n, "text": sentence(n), "source": "books"} for n in range(4)])
    ws.corpus("whole", rows(range(10, 20)), files={"train": "data/whole.jsonl", "test": "data/held.jsonl"})
    ws.corpus("quiz", [], parent="whole", files="data/held.jsonl")
    trained(ws, "a", corpus="quiz")
    assert ws.blocking("quiz", only="splits") == {}
    assert ws.blocking("a", only="corpora") == {"corpora:quiz:evaluation": "review"}


def test_a_card_gives_the_unit_of_each_weight(ws):
    trained(ws, "a", corpus={"v1": {"weight": 1234567, "unit": "rows"}}, publish={"documents": ["a.md"]})
    ws.api.card("run=a")
    assert "| 1,234,567 rows |" in ws.read("a.md")


@pytest.mark.parametrize(("corpus", "found"), [("v2", {"lineage:leftover": "review"}), ("v1", {})])
def test_an_export_that_the_next_training_did_not_write_over_is_doubted(ws, corpus, found):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.write("out/model-q4.gguf", "quantised" * 2000)
    trained_in_out(ws, "a", "v1")
    trained_in_out(ws, "b", corpus)
    assert ws.blocking("b", only="lineage") == found


@pytest.mark.parametrize(("base", "found"), [("a", {"lineage:base-overwritten": "review"}), ("b", {})])
def test_a_base_whose_folder_another_run_took_over_is_doubted(ws, base, found):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.corpus("v3", rows([8]))
    trained_in_out(ws, "a", "v1")
    trained_in_out(ws, "b", "v2")
    trained(ws, "tuned", corpus="v3", base=base)
    assert ws.blocking("tuned", only="lineage") == found


def test_the_last_stage_answers_for_what_an_unreleased_one_started_from(ws):
    ws.api.launch("sft", {"model_name_or_path": "lab/large"}, corpus="v1")
    trained(ws, "sft")
    trained(ws, "dpo", base="sft")
    assert ws.blocking("dpo", only="lineage") == {"lineage:sft:base": "review"}
    trained(ws, "blank", corpus=None)
    trained(ws, "tuned", base="blank")
    assert ws.blocking("tuned", only="lineage") == {"lineage:blank:none": "review"}


def test_a_shard_is_known_by_its_prefix(ws):
    ws.write("shards/books_text_document.bin", b"\1\0\2\0\0\0" * 9)
    ws.corpus("tok", [], files="shards", rows={"tokens": {"dtype": "uint16", "end": 0}})
    ws.api.launch("a", {"data_path": [0.3, "shards/books_text_document"]}, corpus="v1")
    assert ws.blocking("a", only="lineage") == {"lineage:corpus": "review"}


@pytest.mark.parametrize(("corpus", "found"), [("v2", {"lineage:launch:a": "review"}), ("v1", {})])
def test_a_checkpoint_that_a_launch_did_not_list_is_still_its_own(ws, corpus, found):
    ws.corpus("v2", rows(range(2)), parent="v1")
    ws.api.launch("a", {"output_dir": "out/a"}, corpus="v1")
    for name, data, folder in ("a", "v1", "out/a/final"), ("best", corpus, "out/a/checkpoint-100"):
        ws.write(f"{folder}/model.safetensors", folder * 2000)
        ws.config("run", name, corpus=data, files=folder)
        ws.api.stamp(f"run={name}")
    assert ws.blocking("best", only="lineage") == found


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["out/mp_rank_00/model_optim_rng.pt"], {}),
        (["out/__0_0.distcp"], {"bytes:weights": "unknown"}),
        (["out/__0_0.distcp", "out/.metadata"], {}),
        (["out/mp_rank_01/model_optim_rng.pt"], {"bytes:weights": "unknown"}),
        (["out/model_world_size_2_rank_0.pt"], {"bytes:weights": "unknown"}),
        (["out/model_world_size_2_rank_0.pt", "out/model_world_size_2_rank_1.pt"], {}),
        (["out/embed/0.0", "out/head/0.0", "out/head/.zarray"], {"bytes:weights": "unknown"}),
        (["out/embed/0.0", "out/embed/.zarray", "out/head/0.0", "out/head/zarr.json"], {}),
    ],
)
def test_a_distributed_trainers_checkpoint_is_whole(ws, files, found):
    for path in files:
        ws.write(path, path * 2000)
    ws.config("run", "a", corpus="v1", files=files)
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="bytes") == found


def safetensors():
    header = json.dumps({"w": {"dtype": "F32", "shape": [200_000], "data_offsets": [0, 800_000]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(800_000)


def zipped():
    np.savez(saved := io.BytesIO(), w=np.zeros(100_000))
    return saved.getvalue()


@pytest.mark.parametrize(("name", "content"), [("model.safetensors", safetensors), ("model.pt", zipped)])
@pytest.mark.parametrize("kept", [20, 700_000, -1, None])
def test_weights_that_a_full_disk_cut_short_are_not_released(ws, name, content, kept):
    ws.write(f"out/{name}", content()[:kept])
    ws.config("run", "a", corpus="v1", files="out")
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="bytes") == ({"bytes:weights": "unknown"} if kept else {})


def test_hidden_files_can_be_named_by_a_glob_and_a_rank_may_save_nothing(ws):
    for path in ("out/a/0.0", "out/a/.zarray", "out/b/0.0", "out/b/.zarray", "out/__0_0.distcp", "out/.metadata"):
        ws.write(path, path * 2000)
    ws.write("out/__1_0.distcp", "")
    ws.config("run", "a", corpus="v1", files=["out", "out/**/.zarray", "out/**/.metadata"])
    ws.api.stamp("run=a")
    assert ws.blocking("a", only="bytes") == {}


def stamped_in(ws, name, folder):
    ws.write(f"{folder}/model.safetensors", folder * 2000)
    ws.config("run", name, files=folder)
    ws.api.stamp(f"run={name}")


def test_a_base_keeps_its_data_once_a_later_stage_has_weights(ws):
    ws.corpus("v2", rows(range(20, 23)))
    ws.api.launch("sft", {"output_dir": "out/sft"}, corpus="v1")
    ws.config("run", "dpo", corpus="v2", base="sft")
    ws.api.launch("dpo", {"output_dir": "out/dpo"})
    stamped_in(ws, "dpo", "out/dpo")
    ws.config("run", "sft", corpus="v2")
    with pytest.raises(Refused, match="dpo was trained from sft when that was stamped on corpus=v1"):
        ws.api.launch("sft", {"output_dir": "out/sft"}, replace=True)


@pytest.mark.parametrize(
    ("files", "told", "refusal"),
    [("out/a", {}, "still list what it wrote"), ("out/b", {"model_name_or_path": "out/a"}, "from what it wrote then")],
)
def test_a_launch_on_other_data_does_not_take_over_the_earlier_ones_weights(ws, files, told, refusal):
    ws.corpus("v2", rows(range(20, 23)))
    ws.api.launch("m", {"output_dir": "out/a"}, corpus="v1")
    ws.write("out/a/model.safetensors", "a" * 2000)
    ws.config("run", "m", corpus="v2", files=files)
    with pytest.raises(Refused, match=refusal):
        ws.api.launch("m", {"output_dir": "out/b"} | told, replace=True)
    ws.config("run", "m", files="out/b")
    assert ws.api.launch("m", {"output_dir": "out/b"}, replace=True).written


@pytest.mark.parametrize(
    ("told", "doubted"),
    [
        ({"dataset_mixer": {"lab/chat": 0.5}}, False),
        ({"dataset_mixer_list": ["lab/chat", "0.25", "lab/chat", "0.25"]}, False),
        ({"dataset_mixer": {"lab/chat": 6.0}}, True),
        ({"dataset_mixer_list": ["lab/chat", "0.5", "lab/more", "1.0"]}, True),
    ],
)
def test_a_mix_that_was_edited_after_it_was_taken_in_is_doubted(ws, told, doubted):
    ws.config("run", "m", corpus={"v1": {"weight": 0.5, "unit": "fraction"}})
    ws.api.launch("m", told)
    assert ws.blocking("m", only="lineage") == ({"lineage:mixer": "review"} if doubted else {})


@pytest.mark.parametrize(("more", "found"), [({}, {"lineage:base": "review"}), ({"adapter_path": "out/first"}, {})])
def test_a_trainer_that_starts_from_the_published_model_has_skipped_its_base(ws, more, found):
    ws.source("small", "MIT", type="model", hub="lab/small")
    ws.config("run", "sft", corpus="v1", base="small")
    stamped_in(ws, "sft", "out/first")
    ws.config("run", "dpo", corpus="v1", base="sft")
    ws.api.launch("dpo", {"model_name_or_path": "lab/small"} | more)
    assert ws.blocking("dpo", only="lineage") == found


@pytest.mark.parametrize("written", ["hf://datasets/lab/forum/data/a.parquet", "[data/v1.jsonl,'data/v2.jsonl']"])
def test_outside_data_is_known_in_an_address_and_in_a_list_as_text(ws, written):
    ws.source("forum", hub="lab/forum")
    ws.corpus("v2", rows(range(20, 23)))
    ws.api.launch("m", {"train_files": written}, corpus="v1")
    assert ws.blocking("m", only="lineage") == {"lineage:corpus": "review"}


def test_a_token_in_the_pickled_arguments_is_not_published(ws):
    with zipfile.ZipFile(ws.write("out/training_args.bin", ""), "w") as saved:
        saved.writestr("data.pkl", pickle.dumps({"hub_token": "hf_" + sha256(b"").hexdigest()[:34]}, 2))
    ws.config("run", "m", corpus="v1")
    stamped_in(ws, "m", "out")
    assert ws.blocking("m", only="secrets") == {"secrets:file:out/training_args.bin": "fail"}


@pytest.mark.parametrize(("start", "found"), [("out/first", {"lineage:base": "review"}), ("out/second", {})])
def test_a_third_stage_that_starts_from_the_first_has_skipped_its_base(ws, start, found):
    ws.config("run", "sft", corpus="v1")
    stamped_in(ws, "sft", "out/first")
    ws.config("run", "dpo", corpus="v1", base="sft")
    stamped_in(ws, "dpo", "out/second")
    ws.config("run", "rl", corpus="v1", base="dpo")
    ws.api.launch("rl", {"model_name_or_path": start})
    assert ws.blocking("rl", only="lineage") == found
