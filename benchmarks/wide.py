"""Every command, through the CLI and the API, on every format and on odd shapes, at three sizes."""

import json
import shutil
import sys
from itertools import product

import inputs
from attrs import astuple, frozen
from jobs import commit
from lab import HERE, Command, Result, agree
from report import cells, cost, markdown

FORMATS = ("jsonl", "jsonl.gz", "jsonl.zst", "json", "csv", "tsv", "parquet")
# The name's extension, the shape, and n in rows.
CASES = {
    **{f".{extension}": (extension, "plain", 10_000) for extension in FORMATS},
    **{shape: ("jsonl", shape, 10_000) for shape in ("no ids", "duplicates", "every row edited", "many files")},
    "rows of 1 MB": ("jsonl", "rows of 1 MB", 20),
    "one huge file": ("jsonl", "plain", 200_000),
}
TINY, MOST_GROWTH = 2, 12


@frozen
class Step:
    """One command in both spellings. The CLI's `key` must equal the API's."""

    name: str
    words: list
    arguments: list = ()
    options: dict | None = None
    key: str | None = None
    method: str | None = None


@frozen
class Growth:
    case: str
    command: str
    interface: str
    tiny: Result
    small: Result
    large: Result

    @property
    def time(self):
        return self.large.seconds / self.small.seconds

    @property
    def memory(self):
        return self.large.megabytes / self.small.megabytes


def steps(lab, folder, data, named):
    """From an empty folder to a withdrawn release. What lies between the steps is not timed."""
    old, new = str(data / "old"), str(data / "new")
    by_id, options = (["--id", "id"], {"id": "id"}) if named else ([], {})
    yield Step("init", ["init"])
    inputs.put(folder / "conf/registry.yaml", json.dumps({"data_root": str(data)}))
    shutil.copytree(data / "conf", folder / "conf", dirs_exist_ok=True)
    inputs.config(folder, "policy", "default", benchmarks=["items"], attestations={"audit": {"command": ["true"]}})
    commit(lab, folder)
    license = ["--license", "CC-BY-4.0"], {"license": "CC-BY-4.0"}
    yield Step("add", ["add", "v1", old, *license[0]], ["v1", old], license[1], "sha256")
    child = ["add", "v2", new, "--parent", "v1", *license[0]]
    yield Step("add --parent", child, ["v2", new], {"parent": "v1", **license[1]}, "sha256")
    lab.forget()
    yield Step("diff, plain files", ["diff", old, new, *by_id], [old, new], options, "rows")
    lab.forget(folder / "manifests")
    yield Step("stamp", ["stamp", "v1"], ["v1"], key="sha256")
    yield Step("stamp, a child", ["stamp", "v2"], ["v2"], key="sha256")
    yield Step("diff", ["diff", "v1", "v2"], ["v1", "v2"], key="rows")
    for name, key in (("verify", "ok"), ("resolve", "sha256"), ("lineage", None), ("scan", "rows")):
        yield Step(name, [name, "v2"], ["v2"], key=key)
    yield Step("list", ["list"])
    yield Step("which", ["which", new], [new], key="sha256")
    yield Step("impact --row", ["impact", "--row", "r1"], [], {"row": "r1"}, "corpora")
    yield Step("attest", ["attest", "v2", "audit"], ["v2", "audit"], key="ok")
    yield Step("card", ["card", "v2"], ["v2"])
    commit(lab, folder)
    yield Step("check", ["check", "v2"], ["v2"], key="ok")
    yield Step("signoff", ["signoff", "v2", "--yes", "--name", "benchmark"], ["v2"], {"name": "benchmark"})
    yield Step("release", ["release", "v2"], ["v2"], key="revision")
    yield Step("export", ["export", "v2", "--to", "croissant"], ["v2"], {"to": "croissant"})
    yield Step("export --to site", ["export", "--to", "site", "--output", "site"], ["site"], method="site")
    yield Step("withdraw", ["withdraw", "v2", "--reason", "Done."], ["v2", "Done."])


def walk(lab, interface, extension, shape, rows):
    """Each step's result, and the answers."""
    data, known = lab.made(inputs.shaped, extension, shape, rows)
    folder, results, answers = lab.scratch / "wide", {}, {}
    lab.forget(folder)
    folder.mkdir()
    for step in steps(lab, folder, data, shape not in ("no ids", "duplicates")):
        call = json.dumps([step.method or step.words[0], step.arguments, step.options or {}, step.key])
        script = [sys.executable, HERE / "programs/call.py", call]
        words = script if interface == "API" else lab.registry(*step.words, *["--json"] * bool(step.key))
        results[step.name] = lab.run(Command(words, folder))
        answers[step.name] = step.key and results[step.name].json[step.key]
    counts = known | {"reformatted": 0, "renamed": 0}
    agree(f"the counts of {data.name}", plain=answers["diff, plain files"], stamped=answers["diff"], made=counts)
    return results, answers


def grown(lab, case):
    extension, shape, rows = CASES[case]
    n = lab.scaled(rows, TINY)
    sizes = TINY, n, 10 * n
    walks = {key: walk(lab, key[1], extension, shape, key[0]) for key in product(dict.fromkeys(sizes), ("CLI", "API"))}
    for size in sizes:
        agree(f"the answers on {case}", CLI=walks[size, "CLI"][1], API=walks[size, "API"][1])
    for interface, command in product(("CLI", "API"), walks[TINY, "CLI"][0]):
        yield Growth(case, command, interface, *(walks[size, interface][0][command] for size in sizes))


def summary(found, by, other):
    """One line for each case or command, with the worst of the other."""

    def worst(group, figure, unit):
        one = max(group, key=figure)
        return f"{figure(one):,.{0 if unit == ' MB' else 2}f}{unit} ({getattr(one, other)})"

    def line(name):
        group = [one for one in found if getattr(one, by) == name]
        cli, api = (sum(one.large.seconds for one in group if one.interface == way) for way in ("CLI", "API"))
        met = all(max(one.time, one.memory) <= MOST_GROWTH for one in group)
        return cells(
            name,
            worst(group, lambda one: one.tiny.seconds, " s"),
            worst(group, lambda one: one.large.seconds, " s"),
            worst(group, lambda one: one.large.megabytes, " MB"),
            worst(group, lambda one: one.time, "×"),
            worst(group, lambda one: one.memory, "×"),
            f"{api / cli:.2f}",
            "met" if met else "**missed**",
        )

    titles = [by.title(), "Slowest, tiny", "Slowest, 10n", "Most memory, 10n", "Time grows", "Memory grows"]
    names = dict.fromkeys(getattr(one, by) for one in found)
    return markdown([*titles, "API ÷ CLI", f"At most {MOST_GROWTH}×"], map(line, names))


def tables(lab):
    found = []
    for case in CASES:
        print(f"Timing {case}", file=sys.stderr)
        found += grown(lab, case)
        lines = (cells(*one[:3], *map(cost, one[3:])) for one in (astuple(one, recurse=False) for one in found))
        inputs.put(lab.scratch / "wide.md", markdown(["Case", "Command", "Through", "Tiny", "n", "10n"], lines))
    return f"{summary(found, 'case', 'command')}\n\n{summary(found, 'command', 'case')}"
