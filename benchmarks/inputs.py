"""Seeded inputs. A maker fills a folder, and returns the answers that it knows from how it made them."""

import ast
import csv
import hashlib
import json
import os
import random
import sysconfig
import tempfile
from collections import Counter
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from unittest.mock import patch

import numpy
import pyarrow
import pyarrow.parquet

import registry

LETTERS = {
    "english": "etaoinshrdlcumwfgypbvk",
    "russian": "".join(map(chr, range(0x430, 0x450))),
    "chinese": "".join(map(chr, range(0x4E00, 0x5A00))),
}
CHAT = {"id": "id", "source": "source", "text": "messages"}
SOURCES = ("books", "forum", "manuals")
POOL_WORDS = 300_000


@cache
def pool(language, seed):
    """Sentences of made-up words with Zipf's frequencies. Texts are slices of it."""
    fixed, chance = random.Random(language), random.Random(seed)
    longest, space = (3, "") if language == "chinese" else (9, " ")
    words = ["".join(fixed.choices(LETTERS[language], k=fixed.randint(2, longest))) for _ in range(30_000)]
    drawn = chance.choices(words, cum_weights=list(accumulate(1 / rank for rank in range(1, 30_001))), k=POOL_WORDS)
    shapes = ["{} {}.", "{}, {}.", '{} "{}".', "{} {}?\n"]
    return " ".join(
        chance.choice(shapes).format(space.join(drawn[at : at + 8]).capitalize(), space.join(drawn[at + 8 : at + 15]))
        for at in range(0, POOL_WORDS, 15)
    )


def slicer(seed, language="english"):
    """A function from a number of bytes to a text of about that size."""
    text, chance = pool(language, seed), random.Random(seed)
    width = len(text.encode()) / len(text)

    def piece(size):
        length = int(size / width * (0.5 + chance.random()))
        start = chance.randrange(len(text) - length)
        return text[start : start + length]

    return piece


def chat(number, question, answer):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    return {"id": f"r{number}", "source": SOURCES[number % len(SOURCES)], "messages": messages}


def line(row):
    return json.dumps(row, ensure_ascii=False) + "\n"


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines([text] if isinstance(text, str) else text)


def config(folder, kind, name, **keys):
    put(folder / f"conf/{kind}/{name}.yaml", json.dumps(keys, indent=2))


def workspace(folder):
    put(folder / "conf/registry.yaml", "")
    for name in SOURCES:
        config(folder, "source", name, title=name.title(), creator=f"The {name} project", license="CC-BY-4.0")


def digest(path, algorithm="sha256"):
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


def pair(folder, rows, size):
    """`old`, and its children `new` and `shuffled` with 1% each of the rows removed, edited and added."""
    piece, chance = slicer(1), random.Random(2)
    share, text = max(1, rows // 100), max(size - 125, 20)
    old = [line(chat(number, piece(text // 4), piece(text * 3 // 4))) for number in range(rows + share)]
    # Short texts repeat, and an added row with a removed one's text would be a rename.
    old[rows:] = [one.replace('"}]}', ' Newly."}]}') for one in old[rows:]]
    chosen = chance.sample(range(rows), 2 * share)
    removed, edited = set(chosen[:share]), set(chosen[share:])
    new = [
        one.replace('"}]}', ' And more."}]}') if number in edited else one
        for number, one in enumerate(old)
        if number not in removed
    ]
    workspace(folder)
    put(folder / "old.jsonl", old[:rows])
    put(folder / "new.jsonl", new)
    chance.shuffle(new)
    put(folder / "shuffled.jsonl", new)
    change = dict.fromkeys(["removed", "edited", "added"], share)
    publish = {"license": "CC-BY-4.0", "documents": "README.md"}
    config(folder, "corpus", "old", files="old.jsonl", rows=CHAT, sources=SOURCES)
    config(folder, "corpus", "new", files="new.jsonl", parent="old", change=change, publish=publish)
    config(folder, "corpus", "shuffled", files="shuffled.jsonl", parent="old")
    hashes = {name: digest(folder / "old.jsonl", name) for name in ("sha256", "md5")}
    return {"counts": change | {"kept": rows - 2 * share}, **hashes}


def recipe(folder, rows):
    """`old`, of which a tenth is from the forum and one row in fifty repeats a text, and `built`, with its recipe."""
    piece, kept = slicer(9), set()

    def made():
        for number in range(rows):
            if number % 50 != 7:
                said = f"{number} {piece(220)}", piece(650)
            source = "books" if number % 10 else "forum"
            kept.update([said[0].partition(" ")[0]] if source == "books" else [])
            yield line(chat(number, *said) | {"source": source})

    workspace(folder)
    put(folder / "old.jsonl", made())
    config(folder, "corpus", "old", files="old.jsonl", rows=CHAT, sources=["books", "forum"])
    steps = [{"drop": {"source": "forum"}}, {"dedupe": {"by": "text"}}, {"shuffle": {"seed": 1}}]
    config(folder, "corpus", "built", files="built.jsonl", parent="old", build=steps)
    return {"rows": len(kept)}


def blobs(folder, files, size, tokens):
    """Random bytes as token shards, or else text files. The folder is also a BagIt bag."""
    chance, piece, hashes = numpy.random.default_rng(3), slicer(3), {}
    for number in range(files):
        name = f"data/{number // 1000:03}/{number:06}.{'bin' if tokens else 'txt'}"
        content = chance.bytes(size // 2 * 2) if tokens else ("A " + piece(2 * size + 2)).encode()[:size]
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        hashes[name] = hashlib.sha256(content).hexdigest()
    put(folder / "bagit.txt", "BagIt-Version: 0.97\nTag-File-Character-Encoding: UTF-8\n")
    put(folder / "manifest-sha256.txt", (f"{hashed}  {name}\n" for name, hashed in hashes.items()))
    workspace(folder)
    config(folder, "corpus", "blobs", files="data", rows={"tokens": {"dtype": "uint16", "end": 0}} if tokens else {})
    return {"sha256": hashlib.sha256("".join(f"{one}\n" for one in hashes.values()).encode()).hexdigest()}


def one_row_files(folder, files):
    """`old`, and its child `new`, in which one row in a hundred is edited."""
    piece = slicer(8)
    for number in range(files):
        text = line(chat(number, piece(60), piece(200)))
        put(folder / f"old/{number // 1000:03}/{number:06}.jsonl", text)
        edited = text if number % 100 else text.replace('"}]}', ' And more."}]}')
        put(folder / f"new/{number // 1000:03}/{number:06}.jsonl", edited)
    workspace(folder)
    put(folder / ".gitignore", "old/\nnew/\n")
    publish = {"license": "CC-BY-4.0", "documents": "README.md"}
    config(folder, "corpus", "old", files="old", rows=CHAT, sources=SOURCES, publish=publish)
    config(folder, "corpus", "new", files="new", parent="old")
    return {"counts": {"kept": files - len(range(0, files, 100)), "edited": len(range(0, files, 100))}}


def benchmark(folder, texts, language):
    piece = slicer(5, language)
    items = [piece(400) for _ in range(texts)]
    put(folder / "items.jsonl", (line({"id": f"q{number}", "text": text}) for number, text in enumerate(items)))
    config(folder, "benchmark", "items", files="items.jsonl", rows={"id": "id", "text": "text"})
    return items


def haystack(folder, rows, texts, language):
    """Chat rows of 1 KB, some of which hold a benchmark's text."""
    piece, chance, items = slicer(4, language), random.Random(6), benchmark(folder, texts, language)
    planted = {number: chance.choice(items) for number in chance.sample(range(rows), max(1, rows // 1000))}
    made = (chat(number, piece(220), f"{piece(655)} {planted.get(number, '')}") for number in range(rows))
    put(folder / "rows.jsonl", map(line, made))
    workspace(folder)
    config(folder, "corpus", "rows", files="rows.jsonl", rows=CHAT, sources=SOURCES)
    return {"lines": sorted(number + 1 for number in planted)}


def reworded_haystack(folder, rows, texts):
    """Chat rows of 1 KB, some of which ask a benchmark's text with every sixth word left out."""
    piece, chance, items = slicer(4), random.Random(6), benchmark(folder, texts, "english")
    planted = {
        number: " ".join(word for at, word in enumerate(chance.choice(items).split(), 1) if at % 6)
        for number in chance.sample(range(rows), max(1, rows // 1000))
    }
    made = (chat(number, planted.get(number) or piece(220), piece(655)) for number in range(rows))
    put(folder / "rows.jsonl", map(line, made))
    workspace(folder)
    config(folder, "corpus", "rows", files="rows.jsonl", rows=CHAT, sources=SOURCES)
    return {"lines": sorted(number + 1 for number in planted)}


def lookalikes(folder, rows):
    """Chat rows of 1 KB. Every twentieth is one of the nineteen before it with a word added."""
    words, chance = pool("english", 9).split(), random.Random(9)

    def made():
        recent = []
        for number in range(rows):
            if len(recent) == 19:
                question, answer = chance.choice(recent)
                yield chat(number, question, f"{answer} Indeed.")
                recent = []
            else:
                recent.append([" ".join(chance.choices(words, k=size)) for size in (32, 96)])
                yield chat(number, *recent[-1])

    put(folder / "rows.jsonl", map(line, made()))
    return {"near": rows // 20}


def standard_library():
    """The source of each module of Python's standard library, without the tests, which not every install has."""
    root = Path(sysconfig.get_path("stdlib"))
    skipped = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
    paths = [path for path in sorted(root.rglob("*.py")) if skipped.isdisjoint(path.relative_to(root).parts)]
    return [path.read_text(encoding="utf-8") for path in paths]


def functions(source):
    lines = source.split("\n")
    defined = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return ["\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in defined]


def code_haystack(folder, rows, texts):
    """Chat rows of 1 KB whose answers are real code, and a benchmark of functions from other modules.

    The two share idioms, and some whole functions. More are planted, of those that are too long to count as short.
    """
    piece, chance, modules = slicer(9), random.Random(10), standard_library()
    chance.shuffle(modules)
    held_out, code = modules[: len(modules) // 4], "".join(modules[len(modules) // 4 :])
    items = chance.sample([one for source in held_out for one in functions(source) if 60 < len(one) < 1500], texts)
    wordy = sorted(items, key=lambda item: len(item.split()))[len(items) // 2 :]
    planted = {number: chance.choice(wordy) for number in chance.sample(range(rows), max(1, rows // 1000))}

    def answer(number):
        start = code.find("\n", chance.randrange(len(code) - 10_000)) + 1
        lines = planted.get(number) or code[start : code.find("\n", start + chance.randint(250, 1000))]
        return f"{piece(60)}\n```python\n{lines}\n```"

    put(folder / "items.jsonl", (line({"id": f"q{number}", "text": text}) for number, text in enumerate(items)))
    put(folder / "rows.jsonl", (line(chat(number, piece(140), answer(number))) for number in range(rows)))
    workspace(folder)
    config(folder, "benchmark", "items", files="items.jsonl", rows={"id": "id", "text": "text"})
    config(folder, "corpus", "rows", files="rows.jsonl", rows=CHAT, sources=SOURCES)
    return {"lines": sorted(number + 1 for number in planted)}


def held_out(folder, rows, size, splits):
    """Distinct chats, with an email address in one of a hundred. With `splits`, a fiftieth of them are held out."""
    piece, text = slicer(9), max(size - 125, 20)
    made = (
        line(chat(at, f"{at}. {piece(text // 4)}", piece(text * 3 // 4) + ("" if at % 100 else " a@" + "posteo.de")))
        for at in range(rows)
    )
    put(folder / "val.jsonl", islice(made, rows // 50))
    put(folder / "train.jsonl", made)
    workspace(folder)
    files = {"train": "train.jsonl", "val": "val.jsonl"} if splits else ["train.jsonl", "val.jsonl"]
    publish = {"license": "CC-BY-4.0", "documents": "README.md"}
    config(folder, "corpus", "rows", files=files, rows=CHAT, sources=SOURCES, publish=publish)
    put(folder / ".gitignore", "*.jsonl\n")
    return {"emails": len(range(0, rows, 100))}


def history(folder, versions, depth):
    """Stamped chains that share a Hydra fragment, with a run on every tenth version. Only chain 0 has the forum."""
    workspace(folder)
    put(folder / "conf/layout/chat.yaml", json.dumps(CHAT))
    names = [f"c{number // depth}-v{number % depth}" for number in range(versions)]
    with tempfile.TemporaryDirectory() as cache_folder, patch.dict(os.environ, REGISTRY_CACHE_DIR=cache_folder):
        for number, name in enumerate(names):
            step, source = number % depth, "forum" if number < depth else "books"
            rows = [chat(row, f"Question {row}", f"Answer {row}") | {"source": source} for row in (number, number + 1)]
            put(folder / f"data/{name}.jsonl", map(line, rows))
            descent = {"parent": names[number - 1], "change": {"removed": 1, "added": 1}} if step else {}
            own = {"description": f"Step {step}.", "files": f"data/{name}.jsonl", "sources": {source: {"rows": 2}}}
            config(folder, "corpus", name, defaults=[{"/layout@rows": "chat"}, "_self_"], **own, **descent)
            registry.Workspace(folder).stamp(name)
    for name in names[::10]:
        config(folder, "run", f"on-{name}", corpus=name, params={"seed": 1})
    return {"names": sorted(names), "first_chain": sorted(names[:depth])}


def prose(size):
    piece = slicer(7)
    return "".join(f"\n## Part {number}\n\n{piece(1000)}\n" for number in range(size // 1000))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=20_000)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    elif path.suffix == ".json":
        put(path, json.dumps(rows, indent=1))
    else:
        with pyarrow.output_stream(path, buffer_size=1 << 20) as stream:  # It compresses as the name says.
            for row in rows:
                stream.write(line(row).encode())


def shaped(folder, extension, shape, rows):
    """Folders `old` and `new` of flat rows, and a benchmark that shares no text with them."""
    piece, share = slicer(8), max(1, rows // 100)
    size = 1_000_000 if shape == "rows of 1 MB" else 1000
    texts = [piece(size) for _ in range(5 if shape == "duplicates" else rows + share)]
    named = shape != "duplicates"
    every = [({"id": f"r{at}"} if named else {}) | {"text": texts[at % len(texts)]} for at in range(rows + share)]
    edited = rows if shape == "every row edited" else share
    new = [row | {"text": f"{row['text']} And more."} for row in every[:edited]] + every[edited:]
    for name, listed in (("old", every[:rows]), ("new", new)):
        parts = [[row] for row in listed] if shape == "many files" else [listed]
        for number, part in enumerate(parts):
            write_rows(folder / f"{name}/{number // 1000:03}/{number:06}.{extension}", part)
    benchmark(folder, 200, "english")
    if shape == "duplicates":
        # An added row repeats a text, and so pairs with the old row whose copy was edited.
        old_texts, new_texts = (Counter(row["text"] for row in listed) for listed in (every[:rows], new))
        kept = (old_texts & new_texts).total()
        return {"kept": kept, "edited": 0, "removed": rows - kept, "added": len(new) - kept}
    unpaired = 0 if named else edited
    return {"kept": rows - edited, "edited": edited - unpaired, "removed": unpaired, "added": share + unpaired}
