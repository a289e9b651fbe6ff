"""Token shards, decoded with their tokenizer: scans, secrets and profiles of them, and the proof of their text."""

import gzip
import json
import random
import re
import shlex
import struct
import sys
from collections import Counter
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from guides import follow
from tokenizers import Tokenizer

from registry.model.errors import RegistryError
from registry.rows.decoding import joins
from registry.rows.stream import read_rows

END, PREFIX, MIDDLE, SUFFIX, BEGIN, FILE = range(6)
MARKERS = ["<|endoftext|>", "<fim_prefix>", "<fim_middle>", "<fim_suffix>", "<s>", "<file_sep>"]
ITEM = "what is the capital of the country that lies to the north of spain and to the west of germany"
WORDS = sorted(set(ITEM.split()) | {"river", "stone", "garden", "window", "orange", "letter", "silver", "market"})
KEY = "AKIA" + "Q3ZP7RLW2XNB5TKD"


def tokenizer_json(words=WORDS, markers=MARKERS, normalizer=None):
    """Byte-level BPE that builds each word from its left."""
    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = [*map(chr, shown), *map(chr, range(256, 256 + 256 - len(shown)))]
    merges = list(dict.fromkeys((f"Ġ{word[:at]}", word[at]) for word in words for at in range(len(word))))
    vocab = {token: id for id, token in enumerate([*markers, *alphabet, *map("".join, merges)])}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": [{"id": id, "content": one} | flags for id, one in enumerate(markers)],
            "normalizer": normalizer,
            "pre_tokenizer": level,
            "decoder": level,
            "model": {"type": "BPE", "vocab": vocab, "merges": [" ".join(pair) for pair in merges]},
        }
    )


TOKENIZER = tokenizer_json()


@cache
def loaded(tokenizer):
    found = Tokenizer.from_str(tokenizer)
    return found.compile() if hasattr(found, "compile") else found


def ids(text, tokenizer=TOKENIZER):
    return list(loaded(tokenizer).encode(text, add_special_tokens=False).ids)


def prose(count, seed=0):
    chance = random.Random(seed)
    return [f"Note {n}: {' '.join(chance.choices(WORDS, k=chance.randint(5, 40)))} é日" for n in range(count)]


def stream(documents):
    return [token for one in documents for token in (*(ids(one) if type(one) is str else one), END)]


def write(ws, tokens, cuts=(), tokenizer=TOKENIZER, rule=None, **keys):
    for old in ws.root.glob("shards/*"):
        old.unlink()
    for n, part in enumerate(np.split(np.array(tokens, "<u2"), cuts)):
        ws.write(f"shards/{n:02}.bin", part.tobytes())
    return describe(ws, tokenizer, {"dtype": "uint16", "end": END} if rule is None else rule, **keys)


def describe(ws, tokenizer, rule, **keys):
    ws.source("books")
    if tokenizer:
        ws.write("tokenizer.json", tokenizer)
        rule = rule | {"tokenizer": "tokenizer.json"}
    keys = keys if "claims" in keys else {"sources": ["books"]} | keys
    publish = {"license": "CC-BY-4.0", "documents": ["tok.md"]}
    ws.config("corpus", "tok", **{"files": "shards", "rows": {"tokens": rule}, "publish": publish} | keys)
    return ws.api.stamp("tok", replace=True)


def benchmark(ws):
    ws.jsonl("quiz.jsonl", [{"text": ITEM}])
    ws.config("benchmark", "quiz", files="quiz.jsonl", rows={"text": "text"})


def exact(ws):
    benchmark(ws)
    return ws.cli("scan", "tok", "--json").json["benchmarks"]["quiz"]["exact"]


def texts(ws):
    with ws.api._context() as context:
        files = context.files.rows(context.resolver.bare(context.find("tok", ("corpus",))))
        found = [
            row.value["text"]
            for file in files.files
            if file.surroundings.reading
            for row in read_rows(file, files.layout)
        ]
    return found


def train(ws, **keys):
    ws.write("weights.bin", "w")
    publish = {"license": "CC-BY-4.0", "documents": ["model.md"]}
    ws.config("run", "model", corpus="tok", files="weights.bin", publish=publish, **keys)
    ws.api.stamp("run=model", replace=True)
    benchmark(ws)
    ws.cli("scan", "run=model")
    ws.ready("run=model")


COVER = {"unread": {"statement": "The shards were not read.", "covers": ["contamination", "content"]}}


@pytest.mark.parametrize(("more", "code"), [([], 0), ([f"Quiz: {ITEM}?"], 1)])
def test_a_benchmark_item_in_shards_blocks_the_release_of_a_run(ws, more, code):
    write(ws, stream([*prose(20), *more, *prose(5, 1)]), [100])
    train(ws, limitations=COVER)
    assert ws.cli("release", "run=model").code == code
    expected = {"contamination:quiz:tok": "fail"} if more else {}
    assert ws.blocking("run=model") == ws.blocking("run=model", records_only=True) == expected


def test_the_mend_of_a_hit_builds_from_the_text(ws):
    text_corpus(ws, [*prose(3), ITEM])
    write(ws, stream([*prose(3), ITEM]), claims=CLAIM)
    assert exact(ws) == 1
    (found,) = [one for one in ws.api.check("tok", only=["contamination"]).findings if one.blocks]
    command = re.search("registry (build .*), then tokenise NEW", found.mend)[1]
    assert ws.cli(*shlex.split(command), "--json").json["rows"] == 3


def test_scan_and_takedown_build_from_the_text_too(ws):
    text_corpus(ws, [*prose(3), ITEM])
    write(ws, stream([*prose(3), ITEM]), claims=CLAIM)
    ws.corpus("clean", [{"id": 1, "text": "Nothing of the quiz.", "source": "books"}])
    ws.config("run", "model", corpus=["tok", "clean"])
    benchmark(ws)
    for name, typed in [("a", ["scan", "run=model"]), ("b", ["takedown", "--text", ITEM, "--reason", "Request 41"])]:
        done = ws.cli(*typed)
        (line,) = re.findall("registry (build .*)", done.out + done.err)
        command, _, then = line.partition(", then ")
        assert then == "tokenise NEW in place of tok"
        assert ws.cli(*shlex.split(command.replace("NEW", name)), "--dry-run", "--json").json["rows"] == 3


def test_taking_the_tokenizer_away_erases_no_hit(ws):
    write(ws, stream([ITEM]))
    assert exact(ws) == 1
    write(ws, stream([ITEM]), tokenizer=None)
    train(ws, limitations=COVER)
    assert ws.blocking("run=model") == {"contamination:quiz:earlier": "fail"}


@pytest.mark.parametrize("seed", range(4))
def test_the_documents_do_not_depend_on_where_shards_and_blocks_are_cut(ws, monkeypatch, seed):
    monkeypatch.setattr(joins, "TAIL_TOKENS", 90)
    monkeypatch.setattr("registry.rows.shards.BLOCK", 64)
    documents, chance = prose(30, seed), random.Random(seed)
    tokens = stream(documents)[:-1] if seed % 2 else [END, *stream(documents), END, END]
    cuts = sorted([*chance.sample(range(len(tokens)), 6), 50, 52, 52, 55])
    stamp = write(ws, tokens, cuts)
    assert texts(ws) == documents
    assert (stamp.tokens, stamp.rows) == (len(tokens), tokens.count(END))
    assert ws.api.profile("tok").rows == 30


def test_a_cached_shard_is_read_again_when_the_one_before_it_changes(ws, monkeypatch):
    monkeypatch.setattr("registry.storage.hashing.GROUP_BYTES", 1)
    item, other = ids(ITEM), ids(ITEM.replace("capital", "market").replace("country", "river"))
    write(ws, [*other[:-8], *item[-8:], END], [len(other) - 8])
    assert exact(ws) == 0
    write(ws, [*item, END], [len(item) - 8])
    assert exact(ws) == 1


def test_splits_do_not_run_into_each_other(ws):
    ws.write("a.bin", np.array(ids("river stone"), "<u2").tobytes())
    ws.write("b.bin", np.array(stream(["garden"]), "<u2").tobytes())
    describe(ws, TOKENIZER, {"dtype": "uint16", "end": END}, files={"train": ["a.bin"], "val": ["b.bin"]})
    assert texts(ws) == ["river stone", "garden"]


def megatron(documents):
    """Each document in two sentences, with no end token."""
    lengths = [n for one in documents for n in (3, len(ids(one)) - 3)]
    n, marks = len(lengths), range(0, len(lengths) + 1, 2)
    offsets = np.cumsum([0, *lengths[:-1]]) * 4
    index = struct.pack(f"<QBQQ{n}i{n}q{len(marks)}q", 1, 4, n, len(marks), *lengths, *offsets, *marks)
    return {
        "a.bin": np.array([n for one in documents for n in ids(one)], "<i4").tobytes(),
        "a.idx": b"MMIDIDX\0\0" + index,
    }


def datatrove(documents):
    ends = np.cumsum([len(ids(one)) + 1 for one in documents], dtype="<u8")
    return {"a.ds": np.array(stream(documents), "<u2").tobytes(), "a.ds.index": ends.tobytes()}


def llm_c(documents):
    halves = np.array_split(np.array([END, *stream(documents)[:-1]], "<u2"), 2)
    return {f"{n}.bin": struct.pack("<iii1012x", 20240520, 1, len(one)) + one.tobytes() for n, one in enumerate(halves)}


def compressed_npy(documents):
    files = {}
    for n, half in enumerate(np.array_split(np.array(stream(documents), ">i8"), 2)):
        np.save(content := BytesIO(), half)
        files[f"{n}.npy.gz"] = gzip.compress(content.getvalue())
    return files


@pytest.mark.parametrize("kind", [megatron, datatrove, llm_c, compressed_npy])
def test_each_kind_of_shard_needs_only_its_tokenizer(ws, kind):
    documents = [*prose(4), ITEM, *prose(4, 1)]
    text_corpus(ws, documents)
    for name, content in kind(documents).items():
        ws.write(f"shards/{name}", content)
    counted = describe(ws, None, {})
    decoded = describe(ws, TOKENIZER, {}, claims=CLAIM, sources=None)
    assert (decoded.files, texts(ws), exact(ws)) == (counted.files, documents, 1)
    assert ws.blocking("tok", only=["bytes", "lineage", "sources", "content"]) == {}


def rearranged(ordering, text):
    tokens = ids(text)
    a, b, c = tokens[:9], tokens[9:16], tokens[16:]
    return {
        "psm": [PREFIX, *a, SUFFIX, *c, MIDDLE, *b],
        "spm": [SUFFIX, *c, PREFIX, *a, MIDDLE, *b],
        "joined spm": [PREFIX, SUFFIX, *c, MIDDLE, *a, *b],
    }[ordering]


@pytest.mark.parametrize("ordering", ["psm", "spm", "joined spm"])
def test_fill_in_the_middle_is_undone(ws, ordering):
    cut_characters = "日本語の文章です。"
    two_files = [BEGIN, *rearranged(ordering, ITEM), FILE, *rearranged(ordering, cut_characters)]
    write(ws, stream([rearranged(ordering, ITEM), two_files]), [12])
    assert (texts(ws), exact(ws)) == ([ITEM, f"{ITEM}\n{cut_characters}"], 1)


def test_sentinels_with_other_names_are_taken_from_the_params_and_a_change_ends_the_scan(ws):
    nameless = tokenizer_json(markers=[f"<reserved_{n}>" for n in range(6)])
    write(ws, stream([rearranged("psm", ITEM)]), tokenizer=nameless)
    assert exact(ws) == 0
    ws.config("corpus", "tok", params={"fill_in_the_middle": {"prefix": PREFIX, "middle": MIDDLE, "suffix": SUFFIX}})
    assert ws.blocking("tok", only=["contamination"], records_only=True) == {"contamination:quiz:record": "unknown"}
    assert exact(ws) == 1


def test_secrets_and_duplicates_are_found(ws):
    write(ws, stream([*prose(3), f"key = {KEY}", prose(1)[0]]))
    found = ws.api.profile("tok")
    assert (found.rows, found.duplicates.exact, found.places["secrets.aws"]) == (5, 1, ["shards/00.bin:4"])
    for records_only in (False, True):
        assert ws.blocking("tok", only=["secrets"], records_only=records_only) == {"secrets:rows": "fail"}


def renumbered(first):
    """The same tokens, those from `first` on under other ids."""
    settings = json.loads(TOKENIZER)
    tokens = list(settings["model"]["vocab"])
    tokens[first:] = random.Random(0).sample(tokens[first:], len(tokens) - first)
    vocab = settings["model"]["vocab"] = {token: id for id, token in enumerate(tokens)}
    settings["added_tokens"] = [one | {"id": vocab[one["content"]]} for one in settings["added_tokens"]]
    return json.dumps(settings)


WRONG = {"other ids": renumbered(len(MARKERS)), "other markers": renumbered(0), "smaller": tokenizer_json(WORDS[:3])}


@pytest.mark.parametrize("wrong", WRONG.values(), ids=WRONG)
def test_a_wrong_tokenizer_passes_nothing_and_cannot_be_covered(ws, wrong):
    stamp = write(ws, stream([*prose(20), ITEM]), tokenizer=wrong, limitations=COVER)
    assert stamp.rows == 21 and "does not fit shards/00.bin" in stamp.notes[0]
    train(ws, limitations=COVER)
    for records_only in (False, True):
        assert ws.blocking("run=model", records_only=records_only) == {"contamination:tokenizer:tok": "unknown"}
        assert ws.blocking("tok", only=["secrets"], records_only=records_only) == {"content:tokenizer": "unknown"}
    for verb in (ws.api.profile, ws.api.scan):
        with pytest.raises(RegistryError, match="does not fit"):
            verb("tok")


@pytest.mark.parametrize(
    "tokenizer", [None, "not json", json.dumps(json.loads(TOKENIZER) | {"decoder": None})], ids=range(3)
)
def test_shards_that_cannot_be_decoded_are_one_coverable_unknown(ws, tokenizer):
    write(ws, stream(prose(3)), tokenizer=tokenizer)
    assert ws.blocking("tok", only=["secrets", "splits", "content"]) == {"content:unread": "unknown"}
    train(ws)
    assert ws.blocking("run=model") == {"contamination:no-rows:tok": "unknown"}
    train(ws, limitations=COVER)
    assert ws.cli("release", "run=model").code == 0


CLAIM = [{"tokenized_from": "text"}]


def text_corpus(ws, documents):
    ws.source("web")
    rows = [{"id": n, "text": text, "source": "web" if n % 3 else "books"} for n, text in enumerate(documents)]
    ws.corpus("text", rows, sources=["books", "web"])
    return rows


def claim_of(ws, **options):
    (found,) = [one for one in ws.api.check("tok", only=["lineage"], **options).findings if "claim" in one.id]
    return found


def by_source(ws):
    return {
        name: (one["basis"], one["rows"], one["tokens"])
        for name, one in ws.cli("resolve", "tok", "--json").json["sources"].items()
    }


def test_sources_and_their_tokens_follow_from_the_text(ws):
    rows = text_corpus(ws, [*prose(11), prose(1)[0], " "])
    write(ws, stream([row["text"] for row in reversed(rows)]), [70], claims=CLAIM)
    tokens = Counter()
    for row in rows[:-1]:
        tokens[row["source"]] += len(ids(row["text"])) + 1
    assert by_source(ws) == {"books": ("measured", 4, tokens["books"]), "web": ("measured", 8, tokens["web"])}
    ws.ready("tok")
    (ws.root / "data/text.jsonl").unlink()
    assert claim_of(ws, records_only=True).status == claim_of(ws).status == "pass"
    assert ws.blocking("tok", only=["sources", "provenance", "licenses"], records_only=True) == {}
    ws.config("corpus", "tok", sources={"books": {"tokens": 1}, "web": {"tokens": tokens["web"]}})
    assert ws.blocking("tok", only=["sources"]) == {"sources:tokens:books": "fail"}
    ws.config("corpus", "tok", sources=["web"])
    assert set(ws.blocking("tok", only=["sources"])) == {"sources:carried:books"}


@pytest.mark.parametrize(
    ("change", "detail"),
    [
        (lambda all: all[1:], "5 documents in both, 0 only here, 1 only in text (first at data/text.jsonl:1)"),
        (lambda all: [*all, all[0]], "6 documents in both, 1 only here (first at shards/00.bin:7), 0 only in text"),
        (
            lambda all: [*all[:5], all[5].replace(" ", "  ", 1)],
            "1 only here (first at shards/00.bin:6), 1 only in text",
        ),
    ],
)
def test_a_dropped_added_or_edited_document_is_reported(ws, change, detail):
    text_corpus(ws, prose(6))
    write(ws, stream(change(prose(6))), claims=CLAIM)
    for found in (claim_of(ws), claim_of(ws, records_only=True)):
        assert found.status == "fail" and detail in found.message
    assert by_source(ws)["web"][0] == "declared"


def test_a_tokenizer_that_only_swaps_whole_words_fails_the_claim_and_stops_the_run(ws):
    text_corpus(ws, [*prose(5), ITEM])
    write(ws, stream([*prose(5), ITEM]), tokenizer=tokenizer_json(WORDS[::-1]), claims=CLAIM)
    train(ws)
    assert ws.blocking("run=model", only=["lineage"]) == {"lineage:claim:tok": "fail"}


def test_what_the_tokenizer_loses_is_no_difference(ws):
    lossy = tokenizer_json(normalizer={"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Lowercase"}]})
    documents = [*prose(4), "ﬁne Stone", "river <|endoftext|> stone <s> garden", "plain"]
    text_corpus(ws, documents)
    write(ws, stream([[BEGIN, *ids(one, lossy)] for one in documents]), tokenizer=lossy, claims=CLAIM)
    assert claim_of(ws).status == "pass"
    write(ws, stream([ids(one.replace("garden", "river"), lossy) for one in documents]), tokenizer=lossy, claims=CLAIM)
    assert claim_of(ws).status == "fail"


def test_chunks_are_joined_for_a_scan_and_proved_one_by_one(ws):
    documents = [*prose(5), " river" * 24, f"{' stone' * 12} {ITEM}", *prose(3, 1)]
    text_corpus(ws, documents)
    chunks = [tokens[at : at + 24] for tokens in map(ids, documents) for at in range(0, len(tokens), 24)]
    chunks = [[SUFFIX, *one[16:], PREFIX, *one[:9], MIDDLE, *one[9:16]] for one in chunks]
    params = {"fill_in_the_middle": {"chunk_tokens": 24}}
    stamp = write(ws, stream(chunks), range(40, len(stream(chunks)), 40), claims=CLAIM, params=params)
    assert (exact(ws), claim_of(ws).status) == (1, "pass")
    assert [sum(one[at] for one in by_source(ws).values()) for at in (1, 2)] == [stamp.rows, stamp.tokens]
    assert [one.status for one in ws.api.prepare("tok").findings if one.check == "lineage"] == ["pass"] * 2
    ws.config("corpus", "tok", params=None)
    assert claim_of(ws, records_only=True).status == "unknown"


def test_shards_of_one_source_shed_the_others(ws):
    rows = text_corpus(ws, prose(9))
    claims = [CLAIM[0] | {"there": {"source": "web"}}]
    write(ws, stream([row["text"] for row in rows if row["source"] == "web"]), claims=claims, sources=["web"])
    ws.config("policy", "default", forbid_sources=["books"])
    ws.ready("tok")
    assert ws.blocking("tok") == {}


def test_a_scan_of_shards_clears_no_hit_in_their_text(ws):
    """Here the item is cut in two, and nothing says that the chunks belong together."""
    text_corpus(ws, [ITEM])
    benchmark(ws)
    ws.cli("scan", "text")
    write(ws, stream([ids(ITEM)[:12], ids(ITEM)[12:]]), parent="text")
    train(ws)
    assert ws.blocking("run=model", only=["contamination"]) == {"contamination:quiz:earlier": "fail"}


def test_a_takedown_finds_a_document(ws):
    text_corpus(ws, [*prose(3), ITEM])
    write(ws, stream([*prose(3), rearranged("spm", ITEM)]), [60])
    ws.cli("takedown", "--row", "3", "--reason", "A request")
    assert set(ws.cli("impact", "--text", "north of spain", "--json").json["corpora"]) == {"text", "tok"}
    assert ws.blocking("tok", only=["takedowns"]) == {"takedowns:rows": "fail"}
    write(ws, stream(prose(3)))
    assert ws.blocking("tok", only=["takedowns"]) == {}


def test_a_row_that_tokenising_changed_is_still_taken_down(ws):
    text_corpus(ws, [*prose(3), ITEM])
    write(ws, stream([*prose(3), ids(ITEM)[:12], ids(ITEM)[12:]]), parent="text")
    assert ws.cli("impact", "--row", "3", "--json").json["unknown"] == ["tok"]
    ws.cli("takedown", "--row", "3", "--reason", "A request")
    assert ws.blocking("tok", only=["takedowns"]) == {"takedowns:rows": "fail"}


def test_the_pretraining_guide(ws):
    documents = prose(12)
    ws.jsonl("data/text.jsonl", [{"text": one, "source": ("web", "code")[n % 2]} for n, one in enumerate(documents)])
    ws.write("shards/0.bin", np.array(stream(documents[::-1]), "<u2").tobytes())
    ws.write("tokenizer.json", TOKENIZER)
    ws.write("checkpoints/final/model.safetensors", "weights")
    ws.jsonl("evals/quiz.jsonl", [{"question": ITEM}])
    for name in ("web", "code"):
        ws.source(name)
    follow(ws, "pretraining")
    assert ws.api.resolve("run=base").status == "released"


def test_shards_take_over_the_acceptance_of_their_text(ws):
    texts = [*prose(5), ITEM]
    ws.jsonl("data/quiz.jsonl", [{"q": ITEM}])
    ws.config("benchmark", "quiz", files="data/quiz.jsonl")
    ws.corpus("text", [{"id": n, "text": one, "source": "books"} for n, one in enumerate(texts)], rows={"text": "text"})
    ws.api.scan("text", accept="It is a textbook question.")
    write(ws, stream(texts), claims=[{"tokenized_from": "text"}])
    assert ws.api.scan("tok", accept_from="text").ok


@pytest.mark.parametrize("keys", [{}, {"parent": "text"}])
def test_shards_with_no_claim_keep_what_was_recorded_of_their_text(ws, keys):
    ws.source("poems", "CC-BY-NC-4.0")
    values = [{"text": one, "source": "poems"} for one in prose(30)]
    publish = {"license": "CC-BY-NC-4.0", "documents": "text.md"}
    ws.corpus("text", values, rows={"source": "source"}, sources=["poems"], publish=publish)
    ws.ready("text")
    ws.api.release("text")
    write(ws, stream(prose(30)), **keys)
    assert keys or ws.blocking("tok", only="provenance") == {"provenance:poems": "review"}
    ws.api.withdraw("text", "It is wrong.")
    with pytest.raises(RegistryError, match="text, whose data it holds, was withdrawn"):
        ws.api.load("tok")


@pytest.mark.parametrize(("documents", "found"), [(30, {"splits:trained-on:text": "review"}), (25, {})])
def test_shards_that_hold_a_parents_test_split_train_on_it(ws, documents, found):
    values = [{"id": n, "text": one * 3, "source": "books"} for n, one in enumerate(prose(30))]
    ws.jsonl("data/test.jsonl", values[25:])
    ws.corpus("text", values[:25], files={"train": "data/text.jsonl", "test": "data/test.jsonl"})
    write(ws, stream(one["text"] for one in values[:documents]), parent="text")
    assert ws.blocking("tok", only="splits") == found
    ws.config("run", "model", corpus="tok")
    assert ws.blocking("model", only="corpora") == {f"corpora:tok:{id}": status for id, status in found.items()}


def test_the_text_of_earlier_shards_keeps_their_source(ws):
    ws.source("poems", "CC-BY-NC-4.0")
    write(ws, stream(prose(30)), sources=["poems"])
    ws.corpus("text", [{"text": one} for one in prose(30)], rows={})
    assert ws.blocking("text", only="provenance") == {"provenance:poems": "review"}


@pytest.mark.parametrize("keys", [{"claims": CLAIM}, {"parent": "text", "sources": None}])
def test_what_the_policy_runs_on_shards_does_not_stand_for_their_text(ws, keys):
    text_corpus(ws, documents := prose(9))
    write(ws, stream(documents), **keys)
    fails_on_rows = "import os; raise SystemExit('jsonl' in open(os.environ['REGISTRY_FILE_LIST']).read())"
    ws.write(
        "validators/ids.py",
        "from registry import Finding\nKINDS = ('corpus',)\ndef check(subject, evidence):\n"
        "    yield Finding('fail' if any('id' in row.value for row in evidence.rows(subject)) else 'pass', 'seen')\n",
    )
    ws.config(
        "policy",
        "default",
        attestations={"clean": {"command": [sys.executable, "-c", fails_on_rows]}},
        validators="ids",
    )
    ws.config("run", "model", corpus="tok")
    ws.api.attest("tok", "clean")

    def found():
        shards, run = (ws.blocking(one, only=["attestations", "policies"]) for one in ("tok", "model"))
        assert shards == run
        return shards

    assert found() == {"attestations:clean:text": "review"}
    for name in ("clean", "ids"):
        ws.api.attest("text", name)
    assert found() == {"attestations:clean": "fail", "policies:text:ids": "review"}


def test_a_stale_shard_with_a_banned_domains_page_is_doubted(ws):
    pages = [{"id": at, "url": f"https://site{at}.org/a", "text": one} for at, one in enumerate(prose(9))]
    ws.corpus("text", pages, rows={"id": "id", "text": "text"})
    ws.api.takedown(domain="site3.org", reason="Request 41")
    ws.api.build("clean", parent="text", drop="flagged=taken_down")
    for kept, found in ((pages, {"takedowns:address:tok": "review"}), (pages[:3], {})):
        write(ws, stream([row["text"] for row in kept]), parent="clean")
        assert ws.blocking("tok", only="takedowns") == ws.blocking("tok", only="takedowns", records_only=True) == found


def test_shards_of_one_source_are_told_to_leave_the_others_out(ws):
    rows = text_corpus(ws, prose(9))
    claims = [CLAIM[0] | {"there": {"source": "books"}}]
    ws.source("web", "CC-BY-NC-4.0")
    write(ws, stream([row["text"] for row in rows if row["source"] == "books"]), claims=claims)
    (found,) = [one for one in ws.api.check("tok", only="licenses").findings if one.blocks]
    assert '`sources: ["books"]`' in found.mend
    ws.config("corpus", "tok", sources=["books"])
    assert ws.blocking("tok", only=["licenses", "sources", "provenance"]) == {}


def test_a_parent_does_not_vouch_for_shards_that_cannot_be_read(ws):
    text_corpus(ws, prose(4))
    write(ws, stream(prose(4)), tokenizer=None, parent="text")
    ws.config("run", "model", corpus="tok")
    ws.api.stamp("run=model")
    assert ws.blocking("run=model", only="corpora") == {"corpora:tok:unread": "unknown"}
    train(ws)  # With a benchmark, that check says it.
    assert list(ws.blocking("run=model", only=["corpora", "contamination"]).values()) == ["unknown"]
    ws.api.takedown(row="3", reason="Request 41")
    ws.api.build("clean", parent="text", drop="flagged=taken_down")
    ws.write("conf/corpus/stale.yaml", ws.read("conf/corpus/tok.yaml").replace("parent: text", "parent: clean"))
    ws.api.stamp("stale")
    assert ws.blocking("stale", only="takedowns") == {"takedowns:rows": "fail", "content:unread": "unknown"}


@pytest.mark.parametrize(("banned", "proved", "fails"), [("9", True, False), ("9", False, True), ("1", True, True)])
def test_shards_of_the_training_split_do_not_hold_a_banned_validation_row(ws, banned, proved, fails):
    values = [{"id": at, "text": text, "source": "books"} for at, text in enumerate(prose(10))]
    ws.jsonl("data/val.jsonl", values[8:])
    ws.corpus("text", values[:8], files={"train": "data/text.jsonl", "val": "data/val.jsonl"})
    made = {"claims": [CLAIM[0] | {"there": {"split": "train"}}]} if proved else {"parent": "text"}
    write(ws, stream(prose(8)), **made)
    ws.api.takedown(row=banned, reason="Request 41")
    assert ws.blocking("tok", only="takedowns") == ({"takedowns:rows": "fail"} if fails else {})


@pytest.mark.parametrize(
    ("end", "found"), [(60_000, "corpora:tok:empty"), (None, "corpora:tok:tokenizer")], ids=["absent", "a word"]
)
def test_nothing_lets_a_run_rest_on_shards_with_the_wrong_end_token(ws, end, found):
    write(ws, stream(prose(5)), rule={"dtype": "uint16", "end": end or ids("a")[0]})
    train(ws, limitations={"shards": {"statement": "The shards were not read.", "covers": ["corpora"]}})
    (ws.root / "conf/benchmark/quiz.yaml").unlink()
    assert found in ws.blocking("run=model", only="corpora")
