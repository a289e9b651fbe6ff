"""The front matter is one that the Hub accepts, and under which `datasets` loads what was released."""

import gzip
import json
import os
import shutil
import subprocess
import sys

import pytest
from builder import rows

from registry.text.front_matter import read_front_matter

CARD = "README.md"
PUBLISH = {"license": "CC-BY-4.0", "documents": [CARD]}


def front(ws):
    return read_front_matter(ws.read(CARD), CARD).values


def stamp(ws, name, sizes, **keys):
    """`sizes` gives each split's files, each with its number of rows."""
    start = 0
    for path, size in (one for files in sizes.values() for one in files.items()):
        lines = "".join(json.dumps(row) + "\n" for row in rows(range(start, start + size), of=name)).encode()
        start += size
        ws.write(path, gzip.compress(lines) if path.endswith(".gz") else lines)
    ws.corpus(name, [], files={split: list(files) for split, files in sizes.items()}, publish=PUBLISH, **keys)


def load(ws, scratch):
    """Each split's ids. In a process of its own, since the Hub's library reads its settings when it is imported."""
    folder = shutil.copytree(ws.root / "data", scratch / "upload/data").parent
    shutil.copy(ws.root / CARD, folder)
    program = (
        "import datasets, json; print(json.dumps({k: list(v['id']) for k, v in datasets.load_dataset(%r).items()}))"
    )
    offline = os.environ | {"HF_HOME": str(scratch / "hf"), "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    return json.loads(subprocess.check_output([sys.executable, "-c", program % str(folder)], env=offline))


def test_each_split_loads_from_its_own_files_in_their_order(ws, tmp_path):
    shards = {f"data/shards/part-{number:02}.jsonl": 1 for number in range(22)}
    others = {"held-out": {"data/z [1].jsonl": 1, "data/a.jsonl.gz": 2}, "all": {"data/shards/rest.jsonl": 1}}
    stamp(ws, "v1", {"train": shards, **others})
    ws.write(CARD, "\ufeff# Mine\r\n")
    ws.ready("v1")
    ids = [f"r{number}" for number in range(26)]
    assert load(ws, tmp_path) == {"train": ids[:22], "held_out": ids[22:25], "all_": ids[25:]}
    assert (front(ws)["configs"][0]["data_files"][0]["path"], ws.blocking("v1")) == ("data/shards/part-*.jsonl", {})


def test_languages_and_sources_are_in_the_hubs_form(ws):
    ws.source("books", hub="owner/books:fiction")
    ws.source("poems", hub="owner/books:verse")
    publish = PUBLISH | {"language": ["EN", "en-US", "pt_BR", "no", "code", "Old Norse"]}
    ws.corpus("v1", rows([1]) + rows([2], "poems"), sources=["books", "poems"], publish=publish)
    ws.api.card("v1")
    assert {key: value for key, value in front(ws).items() if key.startswith(("language", "source"))} == {
        "language": ["en", "pt", "no", "code"],
        "language_bcp47": ["en-US", "pt-BR"],
        "language_details": "Old Norse",
        "source_datasets": ["owner/books"],
    }


@pytest.fixture
def divided(ws):
    stamp(ws, "v1", {"train": {"data/old.jsonl": 2}})
    stamp(ws, "v2", {"train": {"data/a.jsonl": 3, "data/b.jsonl": 1}, "val": {"data/c.jsonl": 2}}, parent="v1")
    return ws


def with_front_matter(ws, source):
    ws.write(CARD, f"---\n{source}\n---\n# Set\n")
    return ws.blocking("v2", only="figures")


def config(train, val="data/c.jsonl", name="val"):
    splits = f"  - {{split: train, path: {train}}}\n  - {{split: {name}, path: {val}}}"
    return f"configs:\n- config_name: default # mine\n  data_files:\n{splits}"


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (config("data/old.jsonl"), "fail"),
        (config("[data/a.jsonl, data/c.jsonl]", "data/b.jsonl"), "fail"),
        ("configs: [{config_name: default, data_files: 'data/*.jsonl'}]", "fail"),
        (config("[data/a.jsonl, data/b.jsonl]", name="train_extra"), "fail"),
        (config("data/a.jsonl"), "review"),
        (config("'train/*.parquet'"), "review"),
        (config("'**.jsonl'"), "review"),
    ],
)
def test_configs_that_would_not_load_the_release_are_found_and_the_mend_works(divided, source, status):
    assert with_front_matter(divided, source) == {"figures:configs": status}
    (mend,) = [one.mend for one in divided.api.check("v2", only="figures").findings]
    assert divided.cli(*mend.splitlines()[0].split()[1:]).code == 0
    assert (divided.blocking("v2", only="figures"), divided.read(CARD).count("# mine")) == ({}, source.count("# mine"))


@pytest.mark.parametrize(
    "source",
    [
        config("'./data/[ab].jsonl'", name="validation"),
        config("[a.jsonl, b.jsonl]", "c.jsonl") + "\n  data_dir: data",
        config("[data/a.jsonl, data/b.jsonl]") + "\n- {config_name: everything, data_files: 'data/*'}",
        "configs: [all, python]",
    ],
)
def test_an_authors_own_configs_pass_and_stay(divided, source):
    assert with_front_matter(divided, source) == {}
    divided.api.card("v2", front_matter=True)
    assert source in divided.read(CARD)


def test_splits_that_only_the_author_knows_are_never_merged(ws):
    for name, more in (("v1", {}), ("v2", {"parent": "v1"})):
        ws.jsonl(f"data/{name}-test.jsonl", rows([9], of=name))
        ws.corpus(
            name, rows([1], of=name), files=[f"data/{name}.jsonl", f"data/{name}-test.jsonl"], publish=PUBLISH, **more
        )
    source = config("data/v1.jsonl", "data/v1-test.jsonl", "test")
    assert with_front_matter(ws, source) == {"figures:configs": "fail"}
    ws.api.card("v2", front_matter=True)
    assert source in ws.read(CARD)


def info(name, **counts):
    return {"config_name": name, "splits": [{"name": split, "num_examples": n} for split, n in counts.items()]}


@pytest.mark.parametrize(
    ("infos", "true"),
    [
        ([info("default", train=4, val=2)], True),
        ([info("default", train=2)], False),
        ([info("default", train="4,020")], False),
        ([info("en", train=3, val=2), info("fr", train=1)], True),
        ([info("en", train=3, val=2), info("fr", train=2)], False),
        ([info("other", train=4), info("v2", train=5)], False),
    ],
)
def test_dataset_info_as_a_list(divided, infos, true):
    assert with_front_matter(divided, f"dataset_info: {json.dumps(infos)}") == (
        {} if true else {"figures:splits": "fail"}
    )


def test_dataset_info_is_held_to_the_files_of_its_config(divided):
    configs = config("'data/[ab].jsonl'", name="validation")
    for rows_held_out, blocking in ((2, {}), (3, {"figures:splits": "fail"})):
        infos = json.dumps([info("default", train=4, validation=rows_held_out)])
        assert with_front_matter(divided, f"{configs}\ndataset_info: {infos}") == blocking


def test_a_version_without_splits_takes_over_the_configs_of_one_with_them(ws):
    stamp(ws, "v1", {"test": {"data/b.jsonl": 1}, "train": {"data/a.jsonl": 3}})
    ws.api.card("v1")
    ws.corpus("v2", rows(range(4)), parent="v1", publish=PUBLISH)
    ws.api.card("v2")
    assert front(ws)["configs"][0]["data_files"] == [{"split": "train", "path": "data/v2.jsonl"}]
