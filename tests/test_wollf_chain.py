"""wollf's chain from v4 to v8, on generated rows with the published counts, from `add` to a verified download."""

import shutil
import sys
from collections import Counter

SOURCES = {
    "v4": {"wolf": 2580, "magicoder": 1018, "glaive": 925, "codealpaca": 372, "node-js": 265},
    "v8": {"wolf": 2959, "glaive": 1869, "codealpaca": 444, "node-js": 264, "answer-form": 161},
}
# Each step's rows, change and claims. How many rows v7 edited is not published: 194 is the number that it repaired.
STEPS = {
    "v6": (5029, {"removed": 131}, [{"subset_of": "v4"}]),
    "v7": (5029, {"edited": 194, "removed": 1141, "added": 1141}, [{"where": {"leg": "wolf"}, "same_as": "v6"}]),
    "v7-sr36": (5029, {"removed": 328, "added": 328}, [{"where": {"leg": "wolf"}, "same_as": "v7"}]),
    "v7-sr36-form": (5190, {"added": 161}, [{"starts_with": "v7-sr36"}]),
    "v8": (
        5697,
        {"removed": 24, "added": 531, "private": True},
        [{"where": {"leg": "general"}, "same_as": "v7-sr36-form"}],
    ),
}
PUBLIC = "Write a function to find the longest chain which can be formed from the given set of pairs of integers."
SEALED = [
    "Write a wolf program that counts the quokkas in each burrow and prints the fullest burrow first, then exits.",
    "In C, reverse a linked list of narwhals in place, without recursion, and return the new head of that list.",
]
SECRETS = ("quokka", "narwhal", "wh-00", "wolf.twin", "answer-form.hit")


def chat(source, name, question=None):
    turns = [("user", question or f"Task {name} of {source}?"), ("assistant", f"Answer {name}.")]
    return {
        "id": f"{source}.{name}",
        "leg": "wolf" if source == "wolf" else "general",
        "messages": [{"role": role, "content": content} for role, content in turns],
        "meta": {"source_dataset": source},
    }


def fresh(tag, counts):
    return [chat(source, f"{tag}{n}") for source, rows in counts.items() for n in range(rows)]


def exchanged(rows, out, new=()):
    """The first rows of each source in `out` give way to the new ones, in place."""
    out, new, result = Counter(out), list(new), []
    for row in rows:
        out[source := row["meta"]["source_dataset"]] -= 1
        result += [row] if out[source] < 0 else [new.pop()] if new else []
    return result


def versions():
    v4 = fresh("a", SOURCES["v4"])
    v4[128] = chat("wolf", "twin", SEALED[0]) | {"note": "twin_of_WH-001.a"}
    v6 = exchanged(v4, {"wolf": 128, "magicoder": 1, "glaive": 1, "node-js": 1})
    v7 = exchanged(v6, {"magicoder": 1017, "glaive": 124}, fresh("b", {"glaive": 1069, "codealpaca": 72}))
    v7 = [*v7[:-194], *(row | {"repaired": True} for row in v7[-194:])]
    replayed = {"glaive": 158, "codealpaca": 140, "node-js": 30}
    sr36 = exchanged(v7, replayed, fresh("c", replayed))
    hits = [
        chat("answer-form", "hit", SEALED[1].upper()),
        chat("answer-form", "idiom", PUBLIC.removesuffix(" of integers.")),
    ]
    form = [*sr36, *fresh("d", {"answer-form": 159}), *hits]
    v8 = [*exchanged(form, {"wolf": 24}), *fresh("e", {"wolf": 531})]
    return {"v4": v4, "v6": v6, "v7": v7, "v7-sr36": sr36, "v7-sr36-form": form, "v8": v8}


def describe(ws, chain):
    for name in {*SOURCES["v4"], *SOURCES["v8"]}:
        ws.source(name, url=f"https://example.org/{name}")
    for name, rows in chain.items():
        ws.jsonl(f"data/{name}.jsonl", rows)
    ws.jsonl("data/mbpp.jsonl", [{"task_id": 601, "prompt": PUBLIC}])
    ws.jsonl("data/heldout.jsonl", [{"id": f"wh-00{n}", "prompt": text} for n, text in enumerate(SEALED, 1)])
    ws.config("benchmark", "mbpp", files="data/mbpp.jsonl", rows={"id": "task_id", "text": "prompt"})
    guards = {"private": True, "near_duplicates": True, "search_ids": True}
    ws.config("benchmark", "heldout", files="data/heldout.jsonl", rows={"id": "id", "text": "prompt"}, **guards)
    ws.write("verify.py", "import os\nassert os.path.getsize(os.environ['REGISTRY_FILE_LIST'])\n")
    compiles = {"command": [sys.executable, "verify.py"], "code": ["verify.py"]}
    rules = {"benchmarks": ["mbpp", "heldout"], "attestations": {"compiles": compiles}, "signatures": 2}
    ws.config("policy", "default", forbid_sources=["magicoder"], **rules)
    ws.write(".gitignore", "data/\n")
    layout = {"id": "id", "source": "meta.source_dataset", "text": "messages", "facets": ["leg"]}
    ws.config("corpus", "v4", files="data/v4.jsonl", rows=layout, sources=SOURCES["v4"], expect={"rows": 5160})


def test_the_chain_is_proved_scanned_signed_released_and_verified(ws, tmp_path):
    said = []

    def run(*words, code=0):
        done = ws.cli(*words)
        assert done.code == code, done.out + done.err
        said.append(done.out + done.err)
        return done

    describe(ws, chain := versions())
    keys = [ws.key("first"), ws.key("second")]
    run("stamp", "v4")
    for parent, (name, (rows, change, claims)) in zip(["v4", *STEPS], STEPS.items(), strict=False):
        sources = Counter(row["meta"]["source_dataset"] for row in chain[name])
        declared = {"change": change | {"order": "kept"}, "claims": claims, "expect": {"rows": rows}}
        ws.config("corpus", name, parent=parent, files=f"data/{name}.jsonl", sources=dict(sources), **declared)
        run("stamp", name)
        run("check", name, "--only", "lineage,tallies,rows")
    assert sources == SOURCES["v8"]
    impact = run("impact", "source=magicoder", "--json").json
    assert (impact["corpora"], impact["unknown"]) == (["v4", "v6"], [])

    counts = run("scan", "v7-sr36-form", "--json", code=1).json["benchmarks"]
    assert [counts["heldout"][key] for key in ("exact", "near_duplicates", "ids", "hit_rows")] == [2, 2, 1, 2]
    assert (counts["mbpp"]["exact"], counts["mbpp"]["near"]) == (0, 1)
    run("scan", "v7-sr36-form", "--accept", "Each pair was read, and is a common idiom.")
    run("scan", "v8", code=1)
    run("scan", "v8", "--accept-from", "v7-sr36-form")
    run("diff", "v7-sr36-form", "v8")
    run("attest", "v8", "compiles")

    ws.write("weights.bin", "weights")
    ws.config("corpus", "v8", publish={"license": "CC-BY-4.0", "documents": ["cards/v8.md"]})
    publish = {"license": "Apache-2.0", "documents": ["cards/v8a.md"]}
    ws.config("run", "v8a", corpus="v8", artifacts={"weights": "weights.bin"}, publish=publish)
    ws.commit()
    run("stamp", "v8a")
    for name in ("v8", "v8a"):
        run("card", name)
        ws.commit()
        assert "in 1 row of v8 were accepted: Each pair was read" in ws.read(f"cards/{name}.md")
        run("signoff", name, "--key", keys[0], "--yes")
        run("release", name, code=1)
        run("signoff", name, "--key", keys[1], "--yes")
        run("release", name)

    written = [text.decode() for path, text in ws.files().items() if path.parent.name != "data"]
    assert not [word for word in SECRETS for text in said + written if word in text.lower()]

    download = tmp_path / "download"
    download.mkdir()
    for path in (ws.root / "data/v8.jsonl", ws.root / "cards/v8.md"):
        shutil.copy(path, download)
    record = shutil.copy(next(ws.root.glob("manifests/events/corpus/v8/release-*.json")), download)
    signers, ws.root = ws.root / "conf/allowed_signers", download
    run("verify", "--record", record, "--signers", signers)
    ws.tamper("v8.jsonl", "Answer e0.", "Answer e!.")
    ws.tamper("v8.md", "1 exact", "0 exact")
    found = run("verify", "--record", record, "--json", code=1).json["findings"]
    assert [one["check"] for one in found if one["status"] == "fail"] == ["bytes", "documents"]
