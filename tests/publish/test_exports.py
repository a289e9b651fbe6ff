"""Each export goes through its standard's own validator, and through what that validator lets pass."""

import gzip
import json
import re
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builder import rows

from registry import RegistryError, Workspace
from registry.model.licenses.table import LICENSES
from registry.publish.exports.table import EXPORTS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ANSWERS = {
    "limitations": "Only English.",
    "biases": "Mostly old books.",
    "sensitive_information": "None is known.",
    "use_cases": ["Pre-training", "Teaching"],
    "social_impact": "Little is expected.",
    "synthetic_data": "no",
    "builder": "https://example.org/ci",
}
PUBLISH = {
    "title": "Books <b>& more</b>",
    "license": "cc-by-4.0",
    "creator": "The Lab",
    "url": "https://example.org/books",
    "version": "1.0.0",
    "date": "2026-09-30",
    "citation": "The Lab, 2026",
    "answers": ANSWERS,
}
HASH = "ab" * 32


@pytest.fixture
def line(ws):
    """Two versions, the second in two shards, and a run on that."""
    ws.source("books", url="https://example.org/source books", revision="r1")
    ws.source("base", "Apache-2.0", type="model", hub="lab/base", revision="r2")
    ws.write("make.py", "print(1)\n")
    ws.commit()
    ws.corpus("v1", rows(range(3)))
    ws.jsonl("data/more.jsonl", rows([3, 4]))
    files = ["data/v2.jsonl", "data/more.jsonl"]
    ws.corpus("v2", rows(range(3)), parent="v1", files=files, code=["make.py"], publish=PUBLISH, description="Books.")
    ws.write("weights.bin", b"\0\1")
    ws.config("run", "m", corpus="v2", base="base", files="weights.bin", publish=PUBLISH, description="A model.")
    ws.api.stamp("m")
    return ws


def document(ws, subject, to):
    return json.loads(ws.api.export(subject, to=to).text)


def missing(ws, subject, to):
    return {gap.key for gap in ws.api.export(subject, to=to).missing}


def digest_of(ws, path):
    return sha256((ws.root / path).read_bytes()).hexdigest()


def croissant(ws, subject):
    import mlcroissant

    return mlcroissant.Dataset(jsonld=ws.write("croissant.json", ws.api.export(subject, to="croissant").text))


def read(dataset, name="rows"):
    def bare(value):
        if isinstance(value, dict):
            return {unquote(key.rpartition("/")[2]): bare(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(bare, value))
        return value.decode() if isinstance(value, bytes) else value

    return [bare(record) for record in dataset.records(name)]


def stamped(ws, files):
    ws.config("corpus", "c", files=files)
    ws.api.stamp("c")
    return croissant(ws, "c")


def test_a_complete_croissant_has_no_warning_and_no_gap(line, caplog):
    dataset = croissant(line, "v2")
    assert dataset.metadata.name == PUBLISH["title"]
    assert not dataset.metadata.issues.warnings and not [one for one in caplog.records if one.levelname == "WARNING"]
    assert missing(line, "v2", "croissant") == set()
    assert sorted(read(dataset), key=str) == rows(range(5))
    found = document(line, "v2", "croissant")
    assert found["license"] == "https://creativecommons.org/licenses/by/4.0/"
    assert (found["rai:hasSyntheticData"], found["rai:dataUseCases"]) == (False, "Pre-training; Teaching")
    assert [one["name"] for one in found["prov:wasDerivedFrom"]] == ["v1", "Books"]
    assert "v2 was made from v1: 2 added (measured)." in [one["description"] for one in found["prov:wasGeneratedBy"]]
    assert found["distribution"][1]["sha256"] == digest_of(line, "data/more.jsonl")
    assert croissant(line, "m").metadata.distribution[0].sha256 == digest_of(line, "weights.bin")


VALUES = [{"text": f"row {n} é", "n": n, "score": n + 0.5, "good": n > 0, "tags": ["a", f"t{n}"]} for n in range(3)]
CHAT = [
    {"messages": [{"role": "user", "content": f"q{n}"}, {"role": "assistant", "content": "a"}], "meta": {"a.b c": n}}
    for n in range(2)
]


@pytest.mark.parametrize(
    ("name", "values"),
    [("a b.jsonl", VALUES), ("a.parquet", VALUES), ("a.json", VALUES), ("a.json.gz", CHAT), ("a.parquet", CHAT)],
)
def test_mlcroissant_reads_the_rows(ws, name, values):
    lines = "".join(json.dumps(value) + "\n" for value in values).encode()
    ws.write(name, {"a.json.gz": gzip.compress(lines), "a.json": json.dumps(values)}.get(name, lines))
    if name.endswith("parquet"):
        pq.write_table(pa.Table.from_pylist(values), ws.root / name)
    assert read(stamped(ws, name)) == values


def test_mlcroissant_reads_each_split_and_only_its_shards(ws):
    for name in ("a[1].csv", "a1.csv", "b.csv"):
        ws.write(name, f'text,the note\n"{name}, x",y\n')
    ws.write("t.tsv", "text\tn\nlast\tone\n")
    dataset = stamped(ws, {"train": ["a[1].csv", "b.csv"], "test": ["t.tsv"]})
    assert [row["text"] for row in read(dataset, "train")] == ["a[1].csv, x", "b.csv, x"]
    assert read(dataset, "test") == [{"text": "last", "n": "one"}]


def test_a_field_of_no_one_type_is_named_and_left_out(ws):
    ws.jsonl("a.jsonl", [{"n": 1, "odd": [1]}, {"n": 2.5, "odd": "x"}])
    assert read(stamped(ws, "a.jsonl")) == [{"n": 1.0}, {"n": 2.5}]
    assert "the fields odd" in ws.cli("export", "c", "--to", "croissant").err


def test_nested_fields_of_a_json_array_are_named_and_left_out(ws):
    ws.write("a.json", json.dumps([{"n": 1, **CHAT[0]}]))
    assert read(stamped(ws, "a.json")) == [{"n": 1}]
    assert "the fields messages, meta" in ws.cli("export", "c", "--to", "croissant").err


def test_other_bytes_do_not_describe_a_corpus(line):
    import mlcroissant

    dataset = croissant(line, "v1")
    line.tamper("data/v1.jsonl", "number 1", "number 9")
    with pytest.raises(mlcroissant.GenerationError):
        read(dataset)
    assert "recordSet" not in document(line, "v1", "croissant")
    assert "does not have its measured sha256" in line.cli("export", "v1", "--to", "croissant").err


def test_nothing_is_invented(line):
    line.config(
        "corpus", "v1", publish={"answers": {"baises": "Many.", "social_impact": "TODO", "use_cases": "unknown"}}
    )
    result = line.cli("export", "v1", "--to", "croissant")
    assert result.code == 0
    assert not {"url", "creator", "license", "datePublished", "version", "description"} & set(result.json)
    assert not [key for key in result.json if key.startswith("rai:")]
    for key in ["url", "creator", "license", "date", *(f"answers.{key}" for key in ANSWERS if key != "builder")]:
        assert f"set `publish.{key}` in conf/corpus/v1.yaml" in result.err
    assert "Did you mean biases" in result.err


def test_a_generator_makes_data_synthetic_whatever_is_answered(line):
    line.config("source", "books", generated_by=["base"])
    assert document(line, "v2", "croissant")["rai:hasSyntheticData"] is True
    assert missing(line, "v2", "croissant") == {"publish.answers.synthetic_data"}


def bom(ws, subject):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    text = ws.api.export(subject, to="cyclonedx").text
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    found = json.loads(text)
    parts = [found["metadata"]["component"], *found.get("components", [])]
    refs = [one["bom-ref"] for one in parts]
    graph = {one["ref"]: one.get("dependsOn", []) for one in found["dependencies"]}
    assert sorted(refs) == sorted(graph) and {ref for above in graph.values() for ref in above} <= set(refs)
    return dict(zip(refs, parts, strict=True)), graph


def test_cyclonedx_holds_the_whole_graph(line):
    parts, graph = bom(line, "m")
    assert graph["run=m"] == ["corpus=v2", "source=base"] and graph["corpus=v2"] == ["corpus=v1", "source=books"]
    assert parts["run=m"]["modelCard"]["modelParameters"]["datasets"] == [{"ref": "corpus=v2"}]
    assert parts["corpus=v1"]["hashes"][0]["content"] == digest_of(line, "data/v1.jsonl")
    assert "hashes" not in parts["corpus=v2"]
    assert missing(line, "m", "cyclonedx") == set()
    files = bom(line, "v2")[0]["corpus=v2"]["components"]
    assert [one["hashes"][0]["content"] for one in files] == [digest_of(line, one["name"]) for one in files] != []


def test_cyclonedx_takes_every_licence(ws):
    spelt = {"mit OR odc-by": {"expression": "MIT OR ODC-By-1.0"}, "our own": {"license": {"name": "our own"}}}
    spelt |= {"odc-by": {"license": {"id": "ODC-By-1.0"}}, "llama3": {"license": {"name": "llama3"}}}
    for number, license in enumerate(spelt):
        ws.source(f"s{number}", license)
    ws.config("corpus", "c", sources=[f"s{number}" for number in range(len(spelt))])
    parts, _ = bom(ws, "c")
    assert [parts[f"source=s{number}"]["licenses"][0] for number in range(len(spelt))] == list(spelt.values())

    from cyclonedx.spdx import is_supported_id

    from registry.publish.exports.cyclonedx import SPDX

    assert set(filter(is_supported_id, LICENSES)) == SPDX


def statement(ws, subject):
    from google.protobuf.json_format import ParseDict
    from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
    from in_toto_attestation.v1 import statement_pb2
    from in_toto_attestation.v1.resource_descriptor import ResourceDescriptor
    from in_toto_attestation.v1.statement import Statement

    found = document(ws, subject, "intoto")
    Statement.copy_from_pb(ParseDict(found, statement_pb2.Statement())).validate()
    for one in ParseDict(found["predicate"], Provenance()).build_definition.resolved_dependencies:
        ResourceDescriptor.copy_from_pb(one).validate()
        assert one.digest or re.fullmatch(r"\w+:\S+", one.uri)
        assert all(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", value) for value in one.digest.values())
    return found, {one["name"]: one for one in found["predicate"]["buildDefinition"].get("resolvedDependencies", [])}


def test_intoto_ties_files_to_their_inputs(line):
    found, inputs = statement(line, "v2")
    assert found["subject"][1]["digest"] == {"sha256": digest_of(line, "data/more.jsonl")}
    assert inputs["corpus=v1"]["digest"] == statement(line, "v1")[0]["subject"][0]["digest"]
    assert inputs["make.py"]["digest"]["gitCommit"] == line.git("rev-parse", "HEAD")
    assert found["predicate"]["runDetails"]["builder"]["id"] == ANSWERS["builder"]
    assert statement(line, "m")[1]["corpus=v2"]["digest"] == found["subject"][2]["digest"]
    assert (missing(line, "m", "intoto"), missing(line, "v1", "intoto")) == (set(), {"publish.answers.builder"})


def test_intoto_gives_every_input_a_uri_or_a_digest(ws):
    ws.source("our notes", own=True)
    ws.source("pinned", hub="lab/pinned", revision="ab" * 20)
    ws.config("corpus", "v0", sources=["our notes", "pinned"])
    ws.config("corpus", "v1", parent="v0", expect={"sha256": HASH}, code=["make.py"])
    inputs = statement(ws, "v1")[1]
    assert inputs["source=our notes"]["uri"] == "urn:corpus-registry:source:our%20notes"
    assert inputs["source=pinned"]["digest"] == {"gitCommit": "ab" * 20}
    assert (inputs["corpus=v0"]["uri"], inputs["make.py"]["uri"]) == (
        "urn:corpus-registry:corpus:v0",
        "urn:corpus-registry:file:make.py",
    )


def test_a_receipt_keeps_what_was_proved_apart_from_what_is_declared(line):
    keys = {"limitations": {"logs": "No <b>logs</b> were kept."}, "disclosures": {"clean": {"never": "It is clean."}}}
    claims = [{"subset_of": "v2"}]
    line.corpus(
        "v3", rows(range(2)), parent="v2", claims=claims, artifacts={"log": {"path": "a.log", "sha256": HASH}}, **keys
    )
    line.config("corpus", "v3", claims=[*claims, {"disjoint_from": "v1"}])
    line.ready("v1")
    released = line.api.release("v1")
    proved, declared, disclosed = re.split(r"\n## ", line.cli("export", "v3", "--to", "receipt").out)[1:]
    for fact in (digest_of(line, "data/v3.jsonl"), digest_of(line, "make.py"), "3 removed", "holds: "):
        assert fact in proved and fact not in declared
    for fact in (HASH, "not proved", "| revision | r1 |"):
        assert fact in declared and fact not in proved
    assert r"No \<b>logs\</b> were kept." in disclosed and "may claim\n\n- It is clean." in disclosed
    own = line.api.export("v1", to="receipt").text
    assert released.digest in own and "| bytes | pass |" in own


def test_wisps_receipt_has_every_hash_and_count_of_the_one_written_by_hand(shared):
    text = Workspace(Path(__file__).parents[2]).export("wisp/run1", to="receipt").text.replace(",", "")
    by_hand = (shared / "cases/wisp-receipt.json").read_text()
    facts = set(re.findall(r"\b[0-9a-f]{40,64}\b|(?<=: )[\d.]{2,}|[\w/]+\.(?:py|json|log|md)(?=\")", by_hand))
    assert len(facts) > 50 and {fact for fact in facts if fact not in text and "README" not in fact} == set()


def test_a_model_card_gives_each_sources_revision_and_tokens(ws):
    ws.source("books", revision="r1", captured="build", hub="lab/books")
    ws.source("base", "Apache-2.0", type="model", revision="r2")
    ws.corpus("v1", rows(range(3), n=700), rows={"source": "source", "tokens": {"column": "n"}})
    ws.write("weights.bin", b"\0\1")
    publish = {"license": "CC-BY-4.0", "documents": ["model.md"]}
    ws.config("run", "m", corpus="v1", base="base", files="weights.bin", publish=publish)
    ws.api.stamp("m")
    ws.ready("m")
    card = ws.read("model.md")
    assert "| Books | https://huggingface.co/datasets/lab/books | r1 | at the build | 3 | 2,100 | measured |" in card
    assert "| Base |  | r2 |" in card
    ws.replace("model.md", "| 2,100 | measured |\n| Base", "| 2,200 | measured |\n| Base")
    assert ws.blocking("m")["figures:block:provenance run=m"] == "fail"
    # A card that was released without the block stays as it is.
    ws.write("model.md", re.sub(r"(?s)<!--[^\n]*provenance.*?provenance[^\n]*-->\n", "", card))
    ws.commit()
    ws.api.release("m")
    assert not ws.api.card("m").written and "r1" not in ws.read("model.md") and ws.blocking("m") == {}


def sums(ws, subject):
    if not shutil.which("sha256sum"):
        pytest.skip("there is no sha256sum")
    listing = ws.write("SHA256SUMS", ws.cli("export", subject, "--to", "sha256sums").out)
    return subprocess.run(["sha256sum", "--strict", "-c", listing], cwd=ws.root, capture_output=True, input=b"")


def test_sha256sum_passes_on_odd_names_and_fails_on_other_bytes(ws):
    names = ["-", " a b ", "*star", "#hash", "back\\slash", "new\nline", "é雪", "\x1b[31mred"]
    for name in names:
        ws.write(name if name == "-" else f"d/{name}", f"bytes of {name}")
    ws.config("corpus", "c", files=["-", "d"], rows={"format": "bytes"})
    ws.api.stamp("c")
    done = sums(ws, "c")
    assert (done.returncode, done.stdout.count(b": OK")) == (0, len(names))
    ws.tamper("d/new\nline", "bytes", "BYTES")
    assert sums(ws, "c").returncode == 1


def test_declared_hashes_are_marked_and_no_place_is_shown(ws):
    ws.jsonl("data/a.jsonl", rows([1]))
    inside = {"path": str(ws.root / "data/a.jsonl"), "sha256": digest_of(ws, "data/a.jsonl")}
    ws.source("books", url="https://example.org/books")
    ws.config(
        "corpus",
        "c",
        files=[inside, "/home/someone/b.jsonl", "https://user:secret@example.org/c.jsonl?token=secret"],
        sources=["books"],
        code=[{"path": "make.py", "commit": "abcdef1", "repo": "https://example.org/tools"}],
        params={
            "out": "/home/someone/out",
            "args": ["--cache=/home/someone/cache", "C:\\Users\\someone\\x"],
            "seed": 0,
            "a": "1/2",
        },
        publish={"url": "https://example.org/c"},
    )
    for to in EXPORTS:
        result = ws.cli("export", "c", "--to", to)
        assert (
            result.code == 0 and "declared" in result.out and "measured" not in result.out.replace("not measured", "")
        )
        assert not re.search(f"someone|secret|{re.escape(str(ws.root))}", result.out + result.err)
        assert "the sha256 of b.jsonl" in result.err
    assert sums(ws, "c").returncode == 0 and read(croissant(ws, "c")) == rows([1]) and bom(ws, "c")
    params = statement(ws, "c")[0]["predicate"]["buildDefinition"]["externalParameters"]["params"]
    assert (params["seed"], params["a"]) == (0, "1/2") and params["out"] == "[local path]"


def test_a_subject_with_no_hash_has_no_statement_and_no_sums(ws):
    ws.config("corpus", "c", expect={"rows": 3})
    for to in ("intoto", "sha256sums"):
        result = ws.cli("export", "c", "--to", to)
        assert (result.code, result.out) == (2, "") and "registry stamp corpus=c" in result.err
    ws.config("corpus", "c", expect={"sha256": HASH})
    assert statement(ws, "c")[0]["subject"][0]["digest"] == {"corpusRegistryIdentity": HASH}


@pytest.mark.parametrize("to", EXPORTS)
def test_no_text_brings_in_a_local_path_or_a_credential(ws, to):
    prose = f"See /home/hidden/a, ~/hidden/b and https://me:hidden@example.org/c with hf_hidden{'a' * 30} too."
    ws.source("books", title=prose, description=prose, notice=prose, revision="/mnt/hidden/copy")
    ws.jsonl(path := "data/a /b/c.jsonl", rows([1]))
    params = {"home": "/home/hidden", "spaced": "/mnt/a hidden/b", "tilde": "~/hidden/b", "api_key": "hidden"}
    keys = {"description": prose, "limitations": {"logs": prose}, "sources": {"books": {"changes": prose}}}
    ws.corpus("v1", [], files=path, params=params, publish={"citation": prose, "answers": {"biases": prose}}, **keys)
    text = ws.api.export("v1", to=to).text
    assert "hidden" not in text and path in text


def test_a_missing_value_is_asked_of_the_config_and_not_of_a_shared_fragment(ws):
    ws.config("template", "shared", publish={"creator": "The Lab"})
    ws.config("corpus", "v1", defaults=["/template/shared@_here_"])
    assert {gap.file for gap in ws.api.export("v1", to="croissant").missing} == {"conf/corpus/v1.yaml"}


def test_a_past_revision_exports_as_it_did_then_and_anywhere(line, tmp_path):
    then = {to: line.api.export("v2", to=to).text for to in EXPORTS}
    line.commit()
    line.config("corpus", "v2", description="Other words.", params={"seed": 2})
    moved = type(line.api)(shutil.copytree(line.root, tmp_path / "moved"))
    assert {to: moved.export("v2@HEAD", to=to).text for to in EXPORTS} == then
    assert moved.export("v2", to="croissant").text != then["croissant"]


def test_a_parent_that_was_replaced_is_refused(line):
    line.jsonl("data/v1.jsonl", rows([7]))
    (line.root / "manifests").rename(line.root / "kept")
    line.api.stamp("v1")
    shutil.copytree(
        line.root / "kept", line.root / "manifests", dirs_exist_ok=True, ignore=shutil.ignore_patterns("v1*")
    )
    result = line.cli("export", "m", "--to", "intoto")
    assert (result.code, result.out) == (1, "") and "v2 was stamped on v1" in result.err


def test_the_site_is_one_of_the_formats(line, tmp_path):
    result = line.cli("export", "--to", "site", "--output", tmp_path / "site")
    assert result.code == 0 and str(tmp_path / "site/index.html") in result.out
    assert (tmp_path / "site/index.html").exists()


def test_json_is_one_object_and_bad_usage_is_named(line):
    found = line.cli("export", "v1", "--to", "intoto", "--json").json
    assert found["text"] == line.cli("export", "v1", "--to", "intoto").out
    assert [gap["key"] for gap in found["missing"]] == ["publish.answers.builder"]
    for arguments in (["--to", "intoto"], ["v1", "--to", "site", "--output", "x"], ["books", "--to", "intoto"]):
        assert line.cli("export", *arguments).code == 2
    with pytest.raises(RegistryError, match="Did you mean croissant"):
        line.api.export("v1", to="crossant")
