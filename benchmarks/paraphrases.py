"""How many known rewordings a scan finds, and how many unrelated rows it flags. docs/performance.md has the method."""

import argparse
import csv
import gzip
import json
import os
import random
import sys
import tempfile
from pathlib import Path

import inputs
from report import cells, markdown

from registry import Workspace


def lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as stream:
        return [json.loads(line) for line in stream]


def sets(data):
    """Each set's name, its items and their rewordings by id, its unrelated rows, and the shares to find and to flag."""

    def by_id(name):
        return {row["id"]: row["text"] for row in lines(data / f"paraphrases/{name}.jsonl")}

    with (data / "truthfulqa/v1.csv").open(encoding="utf-8-sig") as stream:
        questions = [row["Question"] for row in csv.DictReader(stream)]
    mbpp, humaneval = lines(data / "mbpp/v2_2022.jsonl"), lines(data / "HumanEval.jsonl.gz")
    functions = {row["task_id"]: row["prompt"] + row["canonical_solution"] for row in humaneval}
    tasks = {row["task_id"]: row["text"] for row in mbpp}
    edited = {row["task_id"]: row["prompt"] for row in json.loads((data / "mbpp/sanitized-mbpp.json").read_bytes())}
    edited = {id: text for id, text in edited.items() if text.lower().split() != tasks[id].lower().split()}
    instructions = [row["instruction"] for row in json.loads((data / "gpteacher-codegen.json").read_bytes())]
    solved = [f"{row['text']}\n{row['code']}" for row in mbpp]
    yield "GSM8K", by_id("gsm8k-items"), by_id("gsm8k-reworded"), [*by_id("gsm8k-unrelated").values()], (0.92, 0.005)
    yield "Sociology", by_id("sociology-items"), by_id("sociology-reworded"), questions, (0.85, 0.005)
    yield "HumanEval", functions, by_id("humaneval-reworded"), solved, (0.55, 0.01)
    yield "MBPP", tasks, edited, instructions, None


def flagged(items, texts):
    """The pairs of an item's id and a row's number that a scan with default settings finds."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "workspace")
        os.environ["REGISTRY_CACHE_DIR"] = str(Path(name, "cache"))
        inputs.workspace(folder)
        inputs.put(folder / "items.jsonl", (inputs.line({"id": id, "text": text}) for id, text in items.items()))
        inputs.put(folder / "rows.jsonl", (inputs.line({"text": text}) for text in texts))
        layout = {"id": "id", "text": "text"}
        inputs.config(folder, "benchmark", "items", files="items.jsonl", rows=layout, paraphrases=True)
        inputs.config(folder, "corpus", "rows", files="rows.jsonl", sources="books")
        Workspace(folder).stamp("rows")
        found = Workspace(folder).scan("rows").benchmarks["items"]
    if found.not_searched:
        raise SystemExit(found.not_searched)
    return {(pair.item, int(pair.row.rpartition(":")[2]) - 1) for pair in found.paraphrases}


def in_documents(texts, unrelated):
    """Each text in the middle of one paragraph of ten unrelated ones."""
    chance = random.Random(0)
    return [" ".join([*chance.sample(unrelated, 5), text, *chance.sample(unrelated, 5)]) for text in texts]


def share(some, among):
    return f"{len(some & among):,} of {len(among):,} ({len(some & among) / len(among):.1%})"


def measured(name, items, reworded, unrelated, goal, documents):
    """The weights and the threshold were chosen on every second item and unrelated row, from the first."""
    ids, texts = list(reworded), list(reworded.values())
    pairs = flagged(items, [*(in_documents(texts, unrelated) if documents else texts), *unrelated])
    found = {id for row, id in enumerate(ids) if (str(id), row) in pairs}
    wrong = {row - len(ids) for _, row in pairs if row >= len(ids)}
    every, others = {*ids}, {*range(len(unrelated))}
    halves = [share(found, every & {*list(items)[1::2]}), share(wrong, {*range(1, len(unrelated), 2)})]
    if goal and (len(found) < goal[0] * len(ids) or len(wrong) > goal[1] * len(unrelated)):
        print(f"MISSED: {name} should have {goal[0]:.0%} found and at most {goal[1]:.1%} flagged", file=sys.stderr)
    return cells(name, share(found, every), share(wrong, others), *(halves if goal else ["", ""]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of the public sets.")
    parser.add_argument("--documents", action="store_true", help="Put each rewording inside a longer document.")
    options = parser.parse_args()
    titles = ["Set", "Found", "Unrelated rows flagged", "Found, held-out half", "Flagged, held-out half"]
    print(markdown(titles, [measured(*one, options.documents) for one in sets(options.data)]))


if __name__ == "__main__":
    main()
