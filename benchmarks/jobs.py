"""The main table. Each job races its commands, holds their answers together, and yields rows."""

import json
import shutil
import sys
from functools import partial

import inputs
import yaml
from attrs import evolve
from environments import ROOT
from lab import Command, agree, remove
from report import Goal, Row, faster, memory, seconds, slower


def fresh(lab, folder, *names):
    """Stamps with this build of the product, which also fills the cache."""
    lab.forget(folder / "manifests")
    return [lab.run(Command(lab.registry("stamp", name, "--json"), folder)).json for name in names]


def stamping(lab, folder, name, *options):
    words = lab.registry("stamp", name, "--json", *options)
    return Command(words, folder, partial(lab.forget, folder / "manifests"))


def counts(result):
    return {kind: number for kind, number in result.json["rows"].items() if number}


def resolve(lab):
    folder = lab.scratch / "resolve"
    lab.forget(folder)
    for name in ("conf", "manifests"):
        shutil.copytree(ROOT / name, folder / name)
    inputs.put(folder / "conf/config.yaml", "defaults: [{corpus: v2}]\n")
    app = lab.peer("hydra_app.py", "--config-path", folder / "conf", "corpus=v8", "--cfg", "job", "--resolve")
    words = lab.registry("resolve", "corpus=v8")
    warm_up = partial(lab.run, Command(words, folder), watch=False)
    cold, warm, hydra = lab.race(
        Command(words, folder, lab.forget), Command(words, folder, warm_up), Command(app, folder)
    )
    composed = yaml.safe_load(hydra.out)["corpus"]
    agree("v8's config", ours=lab.run(Command([*words, "--json"], folder)).json["config"], hydra=composed)
    agree("what resolve prints", warm=warm.out, cold=cold.out)
    yield Row("`resolve corpus=v8`, warm", warm, "a bare Hydra app", hydra, [faster(1.5)])
    yield Row("the same, no cache", cold, "a bare Hydra app", hydra, [slower(3)])


def history(lab):
    versions = lab.scaled(1000, 10)
    folder, known = lab.made(inputs.history, versions, versions // 5)
    first = folder / "conf/corpus/c0-v0.yaml"

    def edit():
        values = json.loads(first.read_text())
        first.write_text(json.dumps(values | {"params": {"edits": values.get("params", {}).get("edits", 0) + 1}}))

    tip = f"c0-v{versions // 5 - 1}"
    for words, expected, answer in (
        (["list"], known["names"], lambda found: [one["name"] for one in found["corpora"]]),
        (["lineage", tip], known["first_chain"], lambda found: [one["name"] for one in found["nodes"] if one["rows"]]),
        (["impact", "source=forum"], known["first_chain"], lambda found: found["corpora"]),
    ):
        command = partial(Command, lab.registry(*words), folder)
        cold, warm, edited = lab.race(command(lab.forget), command(), command(edit))
        agree(
            words[0], ours=sorted(answer(lab.run(Command(lab.registry(*words, "--json"), folder)).json)), made=expected
        )
        agree(f"what {words[0]} prints", cold=cold.out, warm=warm.out, edited=edited.out)
        yield Row(f"`{words[0]}`, {versions:,} versions, warm", warm, goals=[seconds(1)])
        yield Row("the same, after one edit", edited, goals=[seconds(1)])
        yield Row("the same, no cache", cold, goals=[seconds(15)])
    pages = lab.scratch / "site"
    (site,) = lab.race(
        Command(lab.registry("export", "--to", "site", "--output", pages), folder, partial(remove, pages))
    )
    agree("the site's pages", ours=len(list(pages.glob("corpus-*.html"))), made=versions)
    yield Row(f"the site, {versions:,} versions, warm", site, goals=[seconds(10)])


def verified(lab, folder, known, peer):
    agree("the sha256", ours=fresh(lab, folder, "blobs")[0]["sha256"], made=known["sha256"])
    return lab.race(Command(lab.registry("verify", "blobs"), folder), Command(peer, folder))


def verify(lab):
    folder, known = lab.made(inputs.blobs, 52, lab.scaled(4e9 / 52), True)
    ours, bare = verified(lab, folder, known, lab.peer("hash_files.py", "data"))
    agree("the sha256", hashlib=bare.out.strip(), made=known["sha256"])
    yield Row(
        f"`verify`, {4 * lab.scale:g} GB in 52 files", ours, "threaded hashlib", bare, [faster(0.85), memory(200)]
    )


def files(lab):
    number = lab.scaled(50_000, 2)
    folder, known = lab.made(inputs.blobs, number, 4096, False)
    # Both exit 0 only if the files have the hashes that the maker took.
    ours, bagit = verified(lab, folder, known, lab.peer("bagit.py", "--validate", "--quiet", "--processes", 2, "."))
    yield Row(f"`verify`, {number:,} files of 4 KB", ours, "bagit", bagit, [faster(4)])
    yield Row("`stamp`, the same files", *lab.race(stamping(lab, folder, "blobs")))


def stamp(lab):
    rows = lab.scaled(1e6, 100)
    folder, known = lab.made(inputs.pair, rows, 1000)
    project = lab.scratch / "dvc"
    remove(project)
    inputs.put(project / ".dvc/config", "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    shutil.copy(folder / "old.jsonl", project)
    state = [lab.scratch / "dvc-state", *(project / name for name in (".dvc/cache", ".dvc/tmp", "old.jsonl.dvc"))]
    adding = [
        Command(lab.peer("dvc", "add", "--quiet", *options, "old.jsonl"), project, partial(remove, *state))
        for options in ([], ["--no-commit"])
    ]
    ours, one, two, dvc, hashing = lab.race(
        *(stamping(lab, folder, "old", *options) for options in ([], ["--jobs", 1], ["--jobs", 2])), *adding
    )
    agree("the md5", dvc=yaml.safe_load(state[-1].read_text())["outs"][0]["md5"], made=known["md5"])
    for result in (ours, one, two):
        agree("the stamp", ours=(result.json["sha256"], result.json["rows"]), made=(known["sha256"], rows))
    remove(project)
    yield Row(f"`stamp`, {rows / 1e6:g} GB of JSON Lines, with its index", ours, "`dvc add`", dvc, [faster(2)])
    yield Row("the same", ours, "`dvc add --no-commit`", hashing)
    yield Row("the same, two workers", two, "one worker", one)


def shards(lab):
    folder, known = lab.made(inputs.blobs, 50, lab.scaled(1e10 / 50), True)
    ours, one, bare = lab.race(
        stamping(lab, folder, "blobs"),
        stamping(lab, folder, "blobs", "--jobs", 1),
        Command(lab.peer("hash_files.py", "data"), folder),
    )
    agree("the sha256", ours=ours.json["sha256"], one=one.json["sha256"], bare=bare.out.strip(), made=known["sha256"])
    label = f"`stamp`, {10 * lab.scale:g} GB of token shards"
    yield Row(label, ours, "threaded hashlib", bare, [faster(0.7), memory(500)])
    yield Row("the same", ours, "one worker", one)


def diffed(lab, rows, size, child):
    """Stamped versions, plain files with no cache, and DuckDB."""
    folder, known = lab.made(inputs.pair, rows, size)
    fresh(lab, folder, "old", child)
    names, empty = ["old.jsonl", f"{child}.jsonl"], lab.scratch / "empty-cache"
    uncached = ["env", f"REGISTRY_CACHE_DIR={empty}", *lab.registry("diff", *names, "--id", "id", "--json")]
    stamped, plain, duckdb = lab.race(
        Command(lab.registry("diff", "old", child, "--json"), folder),
        Command(uncached, folder, partial(remove, empty)),
        Command(lab.peer("duckdb_join.py", *names), folder),
    )
    agree("the counts", stamped=counts(stamped), plain=counts(plain), duckdb=duckdb.json, made=known["counts"])
    order = "kept" if child == "new" else "changed"
    agree("the order", stamped=stamped.json["order"], plain=plain.json["order"], made=order)
    return stamped, plain, duckdb


def diff(lab):
    rows = lab.scaled(1e6, 100)
    for child, order in (("new", "in order"), ("shuffled", "shuffled")):
        stamped, plain, duckdb = diffed(lab, rows, 1000, child)
        yield Row(
            f"`diff`, {rows:,} rows of 1 KB, {order}, stamped", stamped, "DuckDB", duckdb, [faster(4), memory(1000)]
        )
        yield Row("the same, plain files, no cache", plain, "DuckDB", duckdb, [faster(1.2), memory(1000)])


def rows(lab):
    number = lab.scaled(1e7, 100)
    stamped, plain, duckdb = diffed(lab, number, 150, "shuffled")
    yield Row(f"`diff`, {number:,} rows of 150 bytes, shuffled, stamped", stamped, "DuckDB", duckdb, [memory(2000)])
    yield Row("the same, plain files, no cache", plain, "DuckDB", duckdb, [faster(0.8), memory(1500)])


def small(lab):
    stamped, plain, duckdb = diffed(lab, 14_000, 1000, "new")
    yield Row("`diff`, a 14 MB pair, stamped", stamped, "DuckDB", duckdb, [seconds(0.5)])
    yield Row("the same, plain files, no cache", plain, "DuckDB", duckdb, [seconds(0.5)])


def build(lab):
    rows = lab.scaled(1e6, 100)
    folder, known = lab.made(inputs.recipe, rows)
    fresh(lab, folder, "old")
    made = [folder / name for name in ("built.jsonl", "manifests/corpus/built.json", "duckdb.jsonl")]
    words, again = lab.registry("build", "built", "--json"), partial(remove, *made)
    empty = lab.scratch / "empty-cache"
    ours, cold, duckdb = lab.race(
        Command(words, folder, again),
        Command(["env", f"REGISTRY_CACHE_DIR={empty}", *words], folder, partial(remove, empty, *made)),
        Command(lab.peer("duckdb_build.py", "old.jsonl", "duckdb.jsonl"), folder, again),
    )
    again()
    agree("the rows", ours=ours.json["rows"], duckdb=duckdb.json, made=known["rows"])
    agree("the sha256", warm=ours.json["sha256"], cold=cold.json["sha256"])
    label = f"`build`, {rows:,} rows of 1 KB: drop, dedupe, shuffle and stamp"
    yield Row(label, ours, "DuckDB", duckdb, [faster(1.5), memory(600)])
    yield Row("the same, no cache", cold, "DuckDB", duckdb, [memory(600)])


def commit(lab, folder):
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--allow-empty", "-m", "Record"]):
        lab.run(Command(["git", *words], folder), watch=False)


def check(lab):
    folder = lab.scratch / "check"
    remove(folder)
    shutil.copytree(lab.made(inputs.pair, 14_000, 1000)[0], folder)
    inputs.put(folder / ".gitignore", "*.jsonl\n")
    commit(lab, folder)
    fresh(lab, folder, "old", "new")
    lab.run(Command(lab.registry("card", "new"), folder))
    inputs.put(folder / "README.md", (folder / "README.md").read_text(encoding="utf-8") + inputs.prose(50_000))
    commit(lab, folder)
    (ours,) = lab.race(Command(lab.registry("check", "new"), folder))
    yield Row("`check`, 14 MB with a 50 KB card, warm", ours, goals=[seconds(1)])


def tiny(lab):
    number = lab.scaled(100_000, 2)
    folder, known = lab.made(inputs.one_row_files, number)
    commit(lab, folder)
    (stamped,) = lab.race(stamping(lab, folder, "old"))
    fresh(lab, folder, "old", "new")
    lab.run(Command(lab.registry("card", "old"), folder))
    commit(lab, folder)
    verbs = (["verify", "old"], ["diff", "old", "new", "--json"], ["check", "old"])
    verifying, diffing, checking = lab.race(*(Command(lab.registry(*words), folder) for words in verbs))
    agree("the counts", ours=counts(diffing), made=known["counts"])
    yield Row(f"`stamp`, {number:,} files of one row", stamped, "our `verify`", verifying, [slower(4)])
    yield Row("`diff`, the same files", diffing, "our `verify`", verifying, [slower(4)])
    yield Row("`check`, the same files", checking, "our `verify`", verifying, [slower(4)])


def release(lab):
    folder, known = lab.made(inputs.haystack, lab.scaled(2e6, 100), lab.scaled(14_000, 10), "english")
    inputs.put(folder / ".gitignore", "rows.jsonl\n")
    inputs.config(folder, "policy", "default", benchmarks="items")
    publish = {"license": "CC-BY-4.0", "documents": "README.md"}
    inputs.config(
        folder, "corpus", "rows", files="rows.jsonl", rows=inputs.CHAT, sources=inputs.SOURCES, publish=publish
    )
    commit(lab, folder)
    fresh(lab, folder, "rows")
    scan = Command(lab.registry("scan", "rows", "--accept", "They were planted.", "--json"), folder, lab.forget)
    lab.run(scan)
    lab.run(Command(lab.registry("card", "rows"), folder))
    commit(lab, folder)
    released, scanned = lab.race(Command(lab.registry("release", "rows"), folder), scan)
    agree("the rows with a hit", ours=scanned.json["benchmarks"]["items"]["hit_rows"], made=len(known["lines"]))
    yield Row(
        f"`release`, one file of {2 * lab.scale:g} GB, with a benchmark", released, "our `scan`", scanned, [slower(1.2)]
    )


def with_default_checks(lab, rows, size, splits):
    """A release, and all its other checks with no cache."""
    folder, known = lab.made(inputs.held_out, rows, size, splits)
    commit(lab, folder)
    fresh(lab, folder, "rows")
    lab.run(Command(lab.registry("card", "rows"), folder))
    commit(lab, folder)
    stamped = json.loads((folder / "manifests/corpus/rows.json").read_text())["profile"]
    agree("the rows with an address", ours=stamped["personal"]["email"], made=known["emails"])
    others = Command(lab.registry("check", "rows", "--skip", "secrets,splits,content"), folder, lab.forget)
    return lab.race(Command(lab.registry("release", "rows"), folder), others)


def defaults(lab):
    rows, without = lab.scaled(1e6, 100), "without the default checks"
    for splits, label in ((False, f"`release`, {rows:,} chats of 1 KB"), (True, "the same, with a held-out split")):
        ours, others = with_default_checks(lab, rows, 1000, splits)
        yield Row(label, ours, without, others, [slower(1.5)])
    ours, others = with_default_checks(lab, 5 * rows, 150, True)
    room = Goal("40 bytes a row", lambda row: (row.ours.megabytes - row.theirs.megabytes) * 1e6 <= 40 * 5 * rows)
    yield Row(f"the same, {5 * rows:,} chats of 150 bytes", ours, without, others, [room])


def scanning(lab, made, *options):
    folder, known = made
    fresh(lab, folder, "rows")
    words = lab.registry("scan", "rows", "benchmark=items", "--json", *options)
    return Command(words, folder, partial(lab.forget, folder / "manifests/events"), code=1), known["lines"]


def blocking_lines(result):
    return sorted(row["line"] for row in result.json["benchmarks"]["items"]["blocking_rows"])


def scan(lab):
    variants = [("english",), ("english", "--jobs", 1), ("russian",), ("chinese",)]
    haystack = partial(lab.made, inputs.haystack, lab.scaled(100_000, 100), lab.scaled(14_000, 10))
    commands, planted = zip(*(scanning(lab, haystack(one), *options) for one, *options in variants), strict=True)
    peer = Command(lab.peer("janitor_scan.py", "items.jsonl", "rows.jsonl"), commands[0].folder)
    *results, janitor = lab.race(*commands, peer)
    for result, lines in zip(results, planted, strict=True):
        agree("the rows with a hit", ours=blocking_lines(result), made=lines)
    agree("the rows with a hit", janitor=janitor.json, made=planted[0])
    english, one, *others = results
    label = f"`scan`, {100 * lab.scale:g} MB against {lab.scaled(14_000, 10):,} texts, no cache"
    yield Row(label, english, "Janitor", janitor, [faster(10)])
    yield Row("the same, one worker", one, "Janitor", janitor, [memory(1000)])
    for language, result in zip(("Cyrillic", "Chinese"), others, strict=True):
        yield Row(f"the same, in {language} letters", result, "ours in Latin letters", english, [slower(3)])
    yield from scan_code(lab)


def scan_code(lab):
    texts = lab.scaled(2000, 10)
    made = lab.made(inputs.code_haystack, lab.scaled(100_000, 100), texts)
    (command, planted), (alone, _) = scanning(lab, made), scanning(lab, made, "--jobs", 1)
    peer = Command(lab.peer("janitor_scan.py", "items.jsonl", "rows.jsonl"), command.folder)
    ours, one, janitor = lab.race(command, alone, peer)
    # The Janitor's rows are not compared, since it misses some of the planted functions.
    agree("the planted rows", ours=sorted({*planted} & {*blocking_lines(ours)}), made=planted)
    agree("the rows with a hit", ours=blocking_lines(ours), one=blocking_lines(one))
    label = f"`scan`, {100 * lab.scale:g} MB of chat full of code against {texts:,} functions, no cache"
    yield Row(label, ours, "Janitor", janitor, [faster(15)])
    yield Row("the same, one worker", one, "Janitor", janitor)


def guard(lab):
    texts = lab.scaled(200_000, 10)
    folder, _ = made = lab.made(inputs.haystack, 1000, texts, "english")
    settings = json.loads((folder / "conf/benchmark/items.yaml").read_text())
    inputs.config(folder, "benchmark", "items", **settings | {"near_duplicates": True})
    command, planted = scanning(lab, made, "--jobs", 1)
    ours = lab.run(command)
    agree("the rows with a hit", ours=blocking_lines(ours), made=planted)
    yield Row(f"`scan` with the near-duplicate guard, 1 MB against {texts:,} texts", ours, goals=[memory(2000)])


def paraphrases(lab):
    from huggingface_hub import snapshot_download

    rows, texts, sample = lab.scaled(100_000, 100), lab.scaled(1300, 10), lab.scaled(500, 50)
    model = snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=["onnx/model.onnx", "tokenizer.json"])
    folder, _ = made = lab.made(inputs.reworded_haystack, rows, texts)
    settings = json.loads((folder / "conf/benchmark/items.yaml").read_text())
    inputs.config(folder, "benchmark", "items", **settings | {"paraphrases": True, "paraphrase_model": model})
    command, planted = scanning(lab, made)
    # One run of each is long enough.
    ours = lab.run(evolve(command, code=0))
    pairs = ours.json["benchmarks"]["items"]["paraphrases"]
    agree("the planted rows", ours=sorted({*planted} & {int(one["row"].split(":")[1]) for one in pairs}), made=planted)
    sampled = lab.run(
        Command([sys.executable, ROOT / "benchmarks/programs/embed_rows.py", model, "rows.jsonl", sample], folder)
    )
    every = evolve(sampled, seconds=sampled.json * rows / sample)
    label = f"`scan` for paraphrases, {100 * lab.scale:g} MB against {texts:,} texts, no cache"
    yield Row(label, ours, f"embedding every row, from {sample} rows", every, [faster(10), memory(1500)])


def profiling(lab, rows):
    folder, known = lab.made(inputs.lookalikes, rows)
    return Command(lab.registry("profile", "rows.jsonl", "--json"), folder, lab.forget), known["near"]


def profile(lab):
    command, near = profiling(lab, lab.scaled(100_000, 100))
    ours, rensa = lab.race(command, Command(lab.peer("rensa_near.py", "rows.jsonl"), command.folder))
    agree("the near duplicates", ours=ours.json["duplicates"]["near"], rensa=rensa.json, made=near)
    yield Row(f"`profile`, {100 * lab.scale:g} MB with near duplicates, no cache", ours, "rensa", rensa, [faster(1.5)])
    number = lab.scaled(1e6, 100)
    command, near = profiling(lab, number)
    (ours,) = lab.race(command)
    agree("the near duplicates", ours=ours.json["duplicates"]["near"], made=near)
    yield Row(f"the same, {number:,} rows of 1 KB", ours, goals=[memory(1000)])


JOBS = {
    job.__name__: job
    for job in (
        resolve,
        history,
        verify,
        files,
        stamp,
        shards,
        diff,
        small,
        rows,
        build,
        tiny,
        check,
        scan,
        guard,
        paraphrases,
        release,
        defaults,
        profile,
    )
}
