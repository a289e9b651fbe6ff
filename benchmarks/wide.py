"""Every command, through the CLI and the API, on every format and on odd shapes, at three sizes."""

import json
import shutil
import sys

import inputs
from attrs import astuple, frozen
from jobs import commit
from lab import HERE, Command, Result, agree
from report import cells, cost, markdown

FORMATS = ("jsonl", "jsonl.gz", "jsonl.zst", "json", "csv", "parquet")
# The name's extension, the shape, and n in rows.
CASES = {
    **{f".{extension}": (extension, "plain", 10_000) for extension in FORMATS},
    **{shape: ("jsonl", shape, 10_000) for shape in ("duplicates", "every row edited", "many files")},
    "1 MB rows": ("jsonl", "rows of 1 MB", 20),
    "huge file": ("jsonl", "plain", 200_000),
}
TINY = 2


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
    small: Result
    api: Result
    large: Result


def steps(lab, folder, data, named):
    """From an empty folder to a retired release. What lies between the steps is not timed."""
    old, new = str(data / "old"), str(data / "new")
    by_id, options = (["--id", "id"], {"id": "id"}) if named else ([], {})
    yield Step("init", ["init"])
    inputs.put(folder / "conf/registry.yaml", json.dumps({"data_root": str(data)}))
    shutil.copytree(data / "conf", folder / "conf", dirs_exist_ok=True)
    inputs.config(folder, "policy", "default", limits={"duplicates": 1}, attestations={"audit": {"command": ["true"]}})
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
    yield Step("profile", ["profile", "v2"], ["v2"], key="rows")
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
    yield Step("publish", ["publish", "v2", "--to", "public"], ["v2"], {"to": "public"})
    commit(lab, folder)
    ban = {"text": "And more.", "reason": "A request."}
    yield Step("takedown", ["takedown", "--text", ban["text"], "--reason", ban["reason"]], [], ban)
    recipe = {"parent": "v1", "shuffle": True}
    yield Step("build", ["build", "v3", "--parent", "v1", "--shuffle"], ["v3"], recipe, "rows")
    yield Step("prepare", ["prepare", "v3"], ["v3"], key="ok")
    yield Step("review", ["review", "--base", "HEAD"], ["HEAD"])
    yield Step("withdraw", ["withdraw", "v2", "--reason", "Done."], ["v2", "Done."])
    yield Step("retire", ["retire", "v2", "--reason", "Done."], ["v2", "Done."])


def walk(lab, interface, extension, shape, rows):
    """Each step's result, and the answers."""
    data, known = lab.made(inputs.shaped, extension, shape, rows)
    folder, results, answers = lab.scratch / "wide", {}, {}
    lab.forget(folder)
    folder.mkdir()
    for step in steps(lab, folder, data, shape != "duplicates"):
        call = json.dumps([step.method or step.words[0], step.arguments, step.options or {}, step.key])
        script = [sys.executable, HERE / "programs/call.py", call]
        words = script if interface == "API" else lab.registry(*step.words, *["--json"] * bool(step.key))
        results[step.name] = lab.run(Command(words, folder))
        answers[step.name] = step.key and results[step.name].json[step.key]
    counts = known | {"reformatted": 0, "renamed": 0}
    agree(f"the counts of {data.name}", plain=answers["diff, plain files"], stamped=answers["diff"], made=counts)
    return results, answers


def grown(lab, case):
    """The CLI on n and on 10n rows, and the API on n."""
    extension, shape, rows = CASES[case]
    n = lab.scaled(rows, TINY)
    (small, answers), (api, its_answers) = (walk(lab, way, extension, shape, n) for way in ("CLI", "API"))
    agree(f"the answers on {case}", CLI=answers, API=its_answers)
    large, _ = walk(lab, "CLI", extension, shape, 10 * n)
    return [Growth(case, command, small[command], api[command], large[command]) for command in small]


def line(command, tiny, group):
    def worst(figure, form):
        one = max(group, key=figure)
        return f"{form.format(figure(one))} ({one.case})"

    return cells(
        command,
        f"{tiny.seconds:.2f} s",
        f"{group[0].large.seconds:.2f} s",
        worst(lambda one: one.large.seconds, "{:.1f} s"),
        worst(lambda one: one.large.megabytes, "{:,.0f} MB"),
        f"{max(one.large.seconds / one.small.seconds for one in group):.1f}×",
        f"{sum(one.api.seconds for one in group) / sum(one.small.seconds for one in group):.2f}",
    )


def tables(lab):
    found, (tiny, _) = [], walk(lab, "CLI", "jsonl", "plain", TINY)
    for case in CASES:
        print(f"Timing {case}", file=sys.stderr)
        found += grown(lab, case)
        lines = (cells(*one[:2], *map(cost, one[2:])) for one in (astuple(one, recurse=False) for one in found))
        inputs.put(lab.scratch / "wide.md", markdown(["Case", "Command", "n", "n, API", "10n"], lines))
    titles = [
        "Command",
        f"{TINY} rows",
        f"10n, {found[0].case}",
        "Slowest at 10n",
        "Most memory",
        "Growth",
        "API ÷ CLI",
    ]
    return markdown(titles, (line(name, tiny[name], [one for one in found if one.command == name]) for name in tiny))
