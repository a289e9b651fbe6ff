"""Every refusal names a mend that works: each row brings a finding about, does what it prints, and sees it go.

A mend gives one way to a line. A way holds commands, YAML, or both. The YAML belongs in the config that the line
names, or else in the file that the finding points to. A new check adds a row for each way that it prints.
"""

import re
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

import pytest
import yaml
from builder import rows
from samples import EMAIL, GITHUB, chat

PLACEHOLDERS = {"ID": "admitted", "SENTENCE": "This is disclosed.", "SPDX-ID": "MIT", "REASON": "known", "DUTY": "link"}
QUESTION = "A zebra sells seven kinds of tea, and each kind costs two coins more than the kind before it. How much?"


class Case(NamedTuple):
    """`way` picks the line of the mend that holds those words. `by_hand` is what its prose asks of a person."""

    finding: str
    arrange: Callable
    way: str = ""
    placeholders: tuple = ()
    by_hand: Callable | None = None
    subject: str = "v1"


def corpus(values=None, stamp=True, **keys):
    return lambda ws: ws.corpus("v1", rows(range(3)) if values is None else values, stamp, **keys)


def config(kind, name, **keys):
    return lambda ws: ws.config(kind, name, **keys)


def source(name="books", license="CC-BY-4.0", **keys):
    return lambda ws: ws.source(name, license, **keys)


def write(path, text):
    return lambda ws: ws.write(path, text)


def mix(share=None, **keys):
    return config("run", "r", corpus={"v1": share} if share else "v1", **keys)


def steps(*parts):
    return lambda ws: [part(ws) for part in parts]


def commit(ws):
    ws.commit()


def ready(ws):
    ws.ready("v1")


def good_rows(ws):
    ws.jsonl("data/v1.jsonl", rows(range(3)))


def child(stamp=True, **keys):
    return lambda ws: ws.corpus("v2", rows(range(4)), stamp, parent="v1", **keys)


def offered(license):
    return corpus(publish={"license": license, "documents": "README.md"})


def quiz(ws):
    ws.jsonl("data/quiz.jsonl", [{"q": QUESTION}, {"q": "Name the largest moon of Saturn."}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.config("policy", "default", benchmarks="quiz")


def scanned(text):
    return steps(quiz, corpus([{"id": 1, "source": "books", "text": text}, *rows([2])]), lambda ws: ws.api.scan("v1"))


def amend_script(ws):
    ws.write("build.py", "2")
    ws.git("commit", "-qa", "--amend", "-m", "Another")


def signing_key(ws):
    key = ws.key("signer")
    key.rename(ws.root.parent / ".ssh/id_ed25519")


def shallow(ws):
    ws.commit()
    ws.git("clone", "-q", ".", "../origin")
    ws.git("remote", "add", "origin", (ws.root.parent / "origin").as_uri())
    ws.git("fetch", "-q", "--depth=1")


def built(ws):
    ws.config("corpus", "v2", parent="v1", files="data/v2.jsonl", build=[{"drop": {"ids_file": "ids.txt"}}])
    ws.write("ids.txt", "r1")
    ws.api.build("v2")


def restamped(**keys):
    return steps(config("corpus", "v1", **keys), lambda ws: ws.api.stamp("v1", replace=True))


def stamp_run(ws):
    ws.api.stamp("r")


def two_tokenizers(ws):
    for name in ("a", "b"):
        ws.write(f"{name}.json", name)
        ws.corpus(name, rows([1], n=1), rows={"tokens": {"column": "n", "tokenizer": f"{name}.json"}})
    ws.config("run", "r", corpus=["a", "b"], publish={"license": "CC-BY-4.0", "documents": "README.md"})
    stamp_run(ws)


def union_stamped_early(ws):
    ws.source("wiki")
    ws.corpus("a", rows([1]), rows={})
    ws.corpus("b", rows([2]), stamp=False, rows={}, sources=["wiki"])
    ws.corpus("v2", rows([1, 2]), parent=["a", "b"])
    ws.api.stamp("b")


def limits(**shares):
    return config("policy", "default", limits=shares)


def held_out(ws):
    ws.jsonl("data/val.jsonl", rows([1]))


LEAKED = steps(held_out, corpus(rows(range(200)), files={"train": "data/v1.jsonl", "val": "data/val.jsonl"}))
COPIES = rows([1, 2], text="The same.")
ALIKE = rows([1], text=QUESTION) + rows([2], text=f"{QUESTION} Why?")


def remove(path):
    return lambda ws: (ws.root / path).unlink()


def shards(parent):
    def arrange(ws):
        ws.write("data/shard.bin", b"\1\0\0\0")
        ws.corpus("shards", [], parent=parent, files="data/shard.bin", rows={"tokens": {"dtype": "uint16"}})
        ws.cli("scan", "shards")

    return arrange


NON_COMMERCIAL = steps(source(license="CC-BY-NC-4.0"), corpus())
GENERATED = steps(source("gpt", "openai", type="model"), source(generated_by="gpt"), corpus())
MIXED = corpus([*rows([1]), *rows([2], "wiki")], sources=["books", "wiki"])
NO_WIKI = steps(source("wiki"), config("policy", "default", forbid_sources="wiki"))
STILL_MIXED = steps(
    NO_WIKI, MIXED, lambda ws: ws.corpus("v2", [*rows([1]), *rows([2], "wiki")], parent="v1", sources=["books"])
)
SCRIPT = steps(write("build.py", "1"), commit, corpus(code="build.py"))
RUN = config("run", "r", corpus="v1", publish={"license": "MIT", "documents": "README.md"})
LIMITED = steps(corpus(stamp=False, expect={"tokens": 5}), config("policy", "default", max_epochs=2))
SUCCEEDS = {"works": {"command": [sys.executable, "-S", "-c", "pass"]}}
CORRECTED = config("corpus", "v1", corrected={"books": "A slip."})
RELICENSED = steps(NON_COMMERCIAL, source())
RENAMED = steps(
    corpus(), source("wiki", match="books"), config("corpus", "v1", sources=["wiki"]), remove("conf/source/books.yaml")
)
SHARDS = steps(scanned(QUESTION), shards("v1"))
WITHDRAWN = steps(corpus(), ready, lambda ws: ws.api.release("v1"), lambda ws: ws.api.withdraw("v1", "A slip."))
UNUSED = steps(corpus(), config("policy", "strict", description="Strict."))
LOOSER = steps(
    config("policy", "default", forbid_sources="wiki"),
    source("wiki"),
    corpus(),
    ready,
    lambda ws: ws.api.release("v1"),
    config("policy", "default", forbid_sources=None),
)
ON_THE_QUIZ = steps(quiz, corpus(files="data/quiz.jsonl", rows=None), lambda ws: ws.api.scan("v1"), RUN)

WITH_NOTES = steps(write("data/notes.txt", "Some text."), corpus(files="data"))
LEFT_OUT = steps(config("policy", "strict", signatures=1), corpus(publish={"policy": "strict"}), child())
ABANDONED = steps(
    scanned(QUESTION),
    config("policy", "default", benchmarks=None),
    config("benchmark", "quiz", default=False),
    lambda ws: ws.corpus("v2", rows([5])),
)
SIGNABLE_RUN = steps(
    write("model.bin", "weights"),
    mix(files="model.bin", publish={"license": "CC-BY-4.0", "documents": "README.md"}),
    stamp_run,
)
CASES = [
    Case("bytes:stamp", corpus(stamp=False)),
    Case("bytes:rows", steps(corpus(), config("corpus", "v1", rows={"id": "text", "source": "source"}))),
    Case("bytes:artifacts", steps(corpus(), write("log", "1"), config("corpus", "v1", artifacts={"log": "log"}))),
    Case("bytes:file:data/v1.jsonl", steps(corpus(), write("data/v1.jsonl", "{}\n")), "Restore", by_hand=good_rows),
    Case(
        "bytes:files",
        steps(corpus(), config("run", "r", corpus="v1", files="w"), lambda ws: ws.api.stamp("r"), write("w", "1")),
        subject="r",
    ),
    Case("git:committed", corpus()),
    Case("git:code:build.py", steps(write("build.py", "1"), commit, corpus(), config("corpus", "v1", code="build.py"))),
    Case("git:code:build.py", steps(commit, write("build.py", "1"), corpus(code="build.py"))),
    Case("git:code:build.py", steps(commit, write("build.py", "1"), corpus(code="build.py"), commit)),
    Case("git:code:build.py", steps(SCRIPT, config("corpus", "v1", code=None))),
    Case("git:code:build.py", steps(SCRIPT, amend_script), "as it is now"),
    Case("git:code:build.py", steps(SCRIPT, shallow), "fetch"),
    Case("git:code:tool.py", corpus(code={"path": "tool.py", "repo": "a/b", "commit": "abcdef1"}), "admit"),
    Case("lineage:change", steps(corpus(), child(change={"removed": 1, "edited": 1})), subject="v2"),
    Case("lineage:build", steps(corpus(), built, config("corpus", "v2", build=[])), subject="v2"),
    Case("lineage:build", steps(corpus(), built, config("corpus", "v2", build=None)), subject="v2"),
    Case("lineage:build", steps(corpus(), built, write("ids.txt", "r2")), subject="v2"),
    Case("lineage:build", steps(corpus(), built, restamped(rows={"id": "text", "source": "source"})), subject="v2"),
    Case("lineage:build", steps(corpus(rows([1, 2], "novels")), built, source(match="novels")), subject="v2"),
    Case("lineage:build", steps(corpus(), child(build=[])), "anew", subject="v2"),
    Case("lineage:build", steps(corpus(rows(range(4))), child(build=[])), "if they hold", subject="v2"),
    Case("lineage:parents", steps(corpus(), child(stamp=False, build=[], files="new.jsonl")), subject="v2"),
    Case("lineage:parents", steps(corpus(), child(stamp=False)), subject="v2"),
    Case("lineage:parent:v1", steps(corpus(stamp=False), child()), subject="v2"),
    Case(
        "lineage:parent:v1",
        steps(
            corpus(),
            child(),
            lambda ws: ws.jsonl("data/v1.jsonl", rows([1])),
            lambda ws: ws.api.stamp("v1", replace=True),
        ),
        subject="v2",
    ),
    Case(
        "lineage:withdrawn:v1",
        steps(corpus(), ready, lambda ws: ws.api.release("v1"), lambda ws: ws.api.withdraw("v1", "A slip."), child()),
        subject="v2",
    ),
    Case(
        "tallies:rows-by-source",
        corpus(stamp=False, sources={"books": 3}),
        "Stamp",
        by_hand=lambda ws: ws.api.stamp("v1"),
    ),
    Case("tallies:rows", corpus(tallies={"rows": {"total": 4, "parts": {"books": 4}}}), "Write"),
    Case("bytes:weights", steps(corpus(), RUN, stamp_run, write("w", "1")), "Write", (("WEIGHTS", "w"),), subject="r"),
    Case("bytes:weights", steps(corpus(), RUN, stamp_run), "admit", subject="r"),
    Case("lineage:tokenizers", two_tokenizers, "signoff", subject="r"),
    Case("sources:rows", union_stamped_early, "parents", subject="v2"),
    Case("rows:opaque", WITH_NOTES, "List only", by_hand=config("corpus", "v1", files="data/v1.jsonl")),
    Case("sources:opaque", WITH_NOTES, "List only", by_hand=config("corpus", "v1", files="data/v1.jsonl")),
    Case("epochs:v1", steps(LIMITED, mix(epochs=3)), subject="r", by_hand=mix(epochs=2)),
    Case("epochs:v1", steps(LIMITED, mix()), "tokens", (("NUMBER", "10"),), subject="r"),
    Case("epochs:v1", steps(LIMITED, mix()), "epochs", (("NUMBER", "2"),), subject="r"),
    Case(
        "epochs:v1", steps(LIMITED, mix({"weight": 5, "unit": "rows"}, epochs=1)), "", (("NUMBER", "3"),), subject="r"
    ),
    Case("rows:empty", corpus([]), by_hand=good_rows),
    Case("rows:duplicate-ids", corpus(rows([1, 1])), "Mend", by_hand=good_rows),
    Case("rows:duplicate-ids", corpus(rows([1, 1])), "excuses"),
    Case("rows:missing:text", corpus([{"source": "books"}], rows={"required": "text"}), by_hand=good_rows),
    Case("secrets:rows", corpus(rows([1], note=GITHUB)), "excuses"),
    Case("secrets:rows", corpus(rows([1], note=GITHUB) + rows([2])), "drop"),
    Case(
        "secrets:document:cards/v1.md", steps(corpus(), write("cards/v1.md", GITHUB)), by_hand=write("cards/v1.md", "A")
    ),
    Case("splits:val", LEAKED, "excuses"),
    Case("splits:val", LEAKED, "drop"),
    Case("splits:train", steps(LEAKED, config("corpus", "v1", rows={"train": "sft"}))),
    Case("content:invalid", corpus([chat("Why?", "")], rows={}), "excuses"),
    Case("content:duplicates", corpus(COPIES), "sign it off"),
    Case("content:personal", steps(corpus(rows([1], note=EMAIL)), limits(personal=0)), "excuses"),
    Case("content:invalid", corpus([chat("Why?", ""), chat("Why?", "So.")], rows={}), "drop"),
    Case("content:duplicates", corpus(COPIES), "drop"),
    Case("content:near_duplicates", steps(corpus(ALIKE), limits(near_duplicates=0)), "drop"),
    Case("content:personal", steps(corpus(rows([1], note=EMAIL) + rows([2])), limits(personal=0)), "drop"),
    Case("content:too_long", steps(corpus(ALIKE + rows([3]), rows={"max_length": 99}), limits(too_long=0)), "drop"),
    Case("content:too_long", steps(corpus(), limits(too_long=0)), placeholders=(("LENGTH", "99"),)),
    Case("content:unread", steps(write("a.bin", "\0"), corpus(files="a.bin", rows={})), "admit"),
    Case("sources:none", corpus(sources=None), placeholders=(("NAME", "books"),)),
    Case(
        "sources:none",
        steps(corpus(), config("run", "r", description="A run.")),
        placeholders=(("NAME", "v1"),),
        subject="r",
    ),
    Case("sources:rows:books", corpus(sources={"books": 2})),
    Case("sources:count:books", corpus(sources={"books": 2}, rows={"id": "id"})),
    Case(
        "sources:tokens:books",
        corpus(rows(range(3), n=1), sources={"books": {"tokens": 3}}),
        placeholders=(("FIELD", "n"),),
    ),
    Case(
        "sources:rows",
        steps(source("wiki"), corpus(sources=["books", "wiki"], rows={"id": "id"})),
        placeholders=(("FIELD", "source"),),
    ),
    Case("sources:forbidden:wiki", steps(NO_WIKI, MIXED)),
    Case("sources:forbidden:wiki", STILL_MIXED, subject="v2"),
    Case("sources:forbidden-rows:wiki", steps(NO_WIKI, corpus([*rows([1]), *rows([2], "wiki")]))),
    Case("sources:unsourced", corpus([{"id": 1}, *rows([2])]), by_hand=good_rows),
    Case("licenses:release", offered(None)),
    Case("licenses:release", offered("Lab-1.0"), "its id"),
    Case("licenses:release", offered("Lab-1.0"), "describe"),
    Case("licenses:books", NON_COMMERCIAL, "change the licence"),
    Case("licenses:books", NON_COMMERCIAL, "permission"),
    Case("licenses:books", NON_COMMERCIAL, "excuses"),
    Case("licenses:books", steps(NON_COMMERCIAL, RUN), "change the licence", subject="r"),
    Case("licenses:books", steps(source(terms="Gemma Terms of Use"), corpus()), "change the licence"),
    Case("licenses:books", steps(source(terms="Qwen License Agreement"), corpus()), "describe"),
    Case("licenses:books", steps(source(license="other"), corpus()), "name its licence"),
    Case("licenses:books", steps(source(license=None), corpus()), "permission"),
    Case("licenses:books", steps(source(license=None), corpus()), "admit"),
    Case("licenses:wiki", steps(source("wiki", "GPL-3.0-only"), MIXED), "without its rows"),
    Case("licenses:credit:books", steps(source(creator=None), corpus()), placeholders=(("NAME", "A project"),)),
    Case("licenses:generator:gpt", GENERATED, "permission"),
    Case("licenses:generator:gpt", GENERATED, "excuses"),
    Case("disclosures:card", corpus(publish={"license": "MIT"})),
    Case("disclosures:document:cards/v1.md", corpus()),
    Case(
        "disclosures:new", steps(corpus(), ready, config("corpus", "v1", disclosures={"new": "It is a toy."})), "card"
    ),
    Case("figures:documents", corpus()),
    Case("contamination:quiz:record", steps(quiz, corpus())),
    Case("contamination:quiz:record", steps(quiz, corpus(stamp=False))),
    Case("contamination:quiz", scanned(QUESTION), "accept"),
    Case("contamination:quiz", scanned(QUESTION), "drop the rows"),
    Case("contamination:quiz:short", scanned("Name the largest moon of Saturn."), "drop the rows"),
    Case("contamination:quiz:short", scanned("Name the largest moon of Saturn."), "signoff"),
    Case(
        "contamination:quiz:unreadable",
        steps(quiz, corpus(), remove("data/quiz.jsonl"), remove("conf/policy/default.yaml")),
        "default",
    ),
    Case("contamination:quiz:earlier", SHARDS, "accept", subject="shards"),
    Case("contamination:quiz:earlier", SHARDS, "retract", subject="shards"),
    Case("contamination:quiz:earlier", steps(scanned(QUESTION), child(), shards("v2")), "gone", subject="shards"),
    Case("contamination:quiz:v1:own-file", steps(ON_THE_QUIZ, lambda ws: ws.api.stamp("r")), "excuses", subject="r"),
    Case("provenance:books", RELICENSED, "restore"),
    Case("provenance:books", RELICENSED, "retract"),
    Case(
        "provenance:books",
        RENAMED,
        "describe",
        by_hand=steps(write("conf/source/books.yaml", "{}"), config("corpus", "v1", sources=["books"])),
    ),
    Case("provenance:gpt", steps(GENERATED, source(generated_by=None)), "declare"),
    Case("provenance:corrected:books", steps(RELICENSED, CORRECTED)),
    Case("takedowns:withdrawn:v1", steps(WITHDRAWN, lambda ws: ws.corpus("again", rows(range(3)))), subject="again"),
    Case("takedowns:rows", steps(corpus(), lambda ws: ws.api.takedown(row="r1", reason="Request 41"))),
    Case("policies:unused:strict", UNUSED, "apply"),
    Case("policies:unused:strict", UNUSED, "delete", by_hand=remove("conf/policy/strict.yaml")),
    Case("policies:looser", LOOSER, "signoff"),
    Case("policies:left-out:strict", LEFT_OUT, "apply", subject="v2"),
    Case("policies:abandoned:quiz", ABANDONED, "scan", subject="v2"),
    Case("corpora:v1:secrets:rows", steps(corpus(rows([1], text=GITHUB)), SIGNABLE_RUN), "excuses", subject="r"),
    Case("attestations:works", steps(corpus(), config("policy", "default", attestations=SUCCEEDS))),
    Case("forms:ab-2013:block", steps(corpus(), RUN, config("policy", "default", forms="ab-2013")), subject="r"),
    Case("signatures", steps(corpus(), signing_key, config("policy", "default", signatures=1))),
]


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def actions(way):
    """The way's commands and YAML, in the order in which it gives them."""
    for quoted, command in re.findall(r"`([^`]*)`|((?:registry|git) [^,`]*)", way):
        if command or quoted.startswith(("registry ", "git ")):
            yield from map(shlex.split, (command or quoted).split(" && "))
        elif ": " in quoted and "accept: [TEXT]" not in quoted:
            yield yaml.safe_load(quoted)
    if re.fullmatch(r"[a-z_]+: [^`]*", way):
        yield yaml.safe_load(way)


def follow(ws, way, finding, subject):
    """Does what the line says. Returns how many commands and pieces of YAML that was."""
    todo = list(actions(way))
    for action in todo:
        if isinstance(action, dict):
            path = named[1] if (named := re.search(r"in (conf/\S+\.yaml)", way)) else finding.file
            ws.write(path, yaml.safe_dump(merged(yaml.safe_load(ws.read(path)), action)))
        elif action[0] == "git":
            ws.git(*action[1:], *(["-m", "Mend"] if action[1] == "commit" else []))
        else:
            if action[1] == "signoff":  # It is refused until the card is current and all is committed.
                ws.ready(subject)
                action = [*(word.replace("~", str(ws.root.parent)) for word in action), "--yes"]
            done = ws.cli(*action[1:])
            assert done.code == 0 or action[1] == "scan", done.out + done.err
    return len(todo)


def blocking(ws, case):
    report = ws.api.check(case.subject, only=["bytes", case.finding.partition(":")[0]])
    return next((one for one in report.findings if one.id == case.finding and one.blocks), None)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.finding} {case.way}".strip())
def test_the_printed_mend_makes_the_finding_go(ws, case):
    (ws.root.parent / ".ssh").mkdir()
    case.arrange(ws)
    finding, fill = blocking(ws, case), PLACEHOLDERS | dict(case.placeholders)
    way = next(line for line in finding.mend.splitlines() if case.way in line)
    way = re.sub(rf"(?<![\w/-])({'|'.join(fill)})\b", lambda found: fill[found[0]], way)
    if case.by_hand:
        case.by_hand(ws)
    assert follow(ws, way, finding, case.subject) or case.by_hand
    if "excuses" in way:
        excused = blocking(ws, case)
        assert excused.status == "review" and follow(ws, excused.mend, excused, case.subject)
    if "registry build NEW" in way:  # The finding is gone from the new version.
        case = case._replace(subject="NEW")
        ws.cli("scan", "NEW")
    assert blocking(ws, case) is None


@pytest.mark.parametrize(
    ("arrange", "finding", "futile"),
    [
        (GENERATED, "licenses:generator:gpt", "publish"),
        (steps(source(terms="CC-BY-NC-4.0"), corpus()), "licenses:books", "permission"),
        (steps(source(license="other"), corpus()), "licenses:books", "describe"),
        (steps(source(license="CC-BY-NC-4.0"), source("wiki", "CC-BY-SA-4.0"), MIXED), "licenses:books", "publish"),
    ],
)
def test_a_licence_mend_that_would_not_work_is_not_printed(ws, arrange, finding, futile):
    arrange(ws)
    assert futile not in blocking(ws, Case(finding, arrange)).mend
