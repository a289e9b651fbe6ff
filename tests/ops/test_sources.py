import sys
import threading
from hashlib import sha256

import pytest
from builder import rows
from hub_server import TOKEN, Large, XetOnly, serving, xet_hash

from registry.model import limits
from registry.model.configs import Source
from registry.model.records.upstream import Upstream, address, fields_sha256, label_agrees

RECORD = "manifests/source/books.json"
GATE = (401, {"X-Error-Code": "GatedRepo"})
DAY_OFF = {"Retry-After": 86400}
FIRST, SECOND = "a1" * 20, "b2" * 32
DATA = Large(b"rows")
FEATURES = [{"name": "text", "dtype": "string"}, {"name": "id", "dtype": "string"}]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("hf")) as hub:
        yield hub


@pytest.fixture
def hub(server, ws):
    server.reset()
    server.books = server.create("owner/books")
    push(server, FIRST, license="cc-by-4.0", dataset_info={"features": FEATURES})
    ws.source("books", hub="owner/books")
    return server


def push(hub, sha, card=b"# Books\r\n", data=DATA, more=(), **card_data):
    files = {"x.py": b"x", "data/0.parquet": data, **({"README.md": card} if card else {}), **dict(more)}
    hub.books.push(files, card_data or None, sha=sha)


def stamped(ws, **keys):
    ws.config("source", "books", **keys)
    return ws.api.stamp("source=books").upstream


def changes(ws):
    return {one.id.rpartition(":")[2]: one for one in ws.api.verify(upstream=True).findings if one.blocks}


def test_a_source_is_recorded_as_it_stands(ws, hub):
    assert ws.api.resolve("source=books").status == "declared"
    assert ws.cli("verify", "source=books").code == 1
    record = stamped(ws)
    assert (record.revision, record.license, record.captured) == (FIRST, ("cc-by-4.0",), "afterwards")
    assert record.card_sha256 == sha256(b"# Books\r\n").hexdigest()
    assert (record.fields, record.fields_sha256) == (("id", "text"), sha256(b'["id","text"]').hexdigest())
    assert all(FIRST in path for path in hub.requests[1:])
    kept = ws.read(f"manifests/files/{record.contents}.json")
    assert sha256(b"rows").hexdigest() in kept and "# Books" in kept and kept.count('"sha256"') == 1
    assert "xet" not in kept
    found = ws.cli("resolve", "source=books", "--json").json
    assert (found["status"], found["upstream"]["revision"]) == ("stamped", FIRST)
    assert f"{FIRST}  (captured afterwards)" in ws.cli("resolve", "source=books").out


def test_the_record_of_one_tag_does_not_stand_for_another(ws, hub):
    push(hub, SECOND, license="cc-by-nc-4.0")
    hub.books.refs |= {"v1": FIRST, "one": FIRST, "v2": SECOND}
    stamped(ws, revision="v1")
    for revision, code in (("v1", 0), (FIRST, 0), ("v2", 1), (None, 1), ("one", 1)):
        ws.config("source", "books", revision=revision)
        assert ws.cli("verify", "source=books").code == code
    assert stamped(ws).ref == "one" and ws.cli("verify", "source=books").code == 0


def test_the_schema_hash_is_the_published_one():
    names = ["max_stars_repo_path", "max_stars_repo_name", "max_stars_count", "id", "content"]
    assert fields_sha256(names) == "ddfa03121c2f5e5766eada883df62dcaef2a04540a49d849692831ae81fbddd4"


def test_a_repeat_changes_no_file_and_a_change_needs_replace(ws, hub, monkeypatch):
    stamped(ws)
    before = ws.files()
    monkeypatch.setattr("registry.ops.stamp.source.now", lambda: "2099-01-01T00:00:00Z")
    assert ws.cli("stamp", "books", "--replace").code == 0
    push(hub, SECOND, license="cc-by-nc-4.0")
    refused = ws.cli("stamp", "source=books")
    assert refused.code == 1 and "licence was cc-by-4.0 and is now cc-by-nc-4.0" in refused.err
    assert ws.files() == before
    assert ws.api.stamp("source=books", replace=True).upstream.revision == SECOND


@pytest.mark.parametrize(
    ("keys", "captured"),
    [
        ({"captured": "build", "revision": FIRST[:8]}, "build"),
        ({"captured": "build", "revision": "main"}, "afterwards"),
        ({"captured": "build"}, "afterwards"),
        ({"revision": FIRST}, "afterwards"),
    ],
)
def test_build_time_needs_the_claim_and_a_commit(ws, hub, keys, captured):
    assert stamped(ws, **keys).captured == captured


@pytest.mark.parametrize(
    "keys",
    [
        {"revision": "f" * 40},
        {"revision": "abcdef0"},
        {"card_sha256": "f" * 64},
        {"fields_sha256": "f" * 64},
        {"fields": ["text"]},
    ],
)
def test_contradicting_the_config_is_refused(ws, hub, keys):
    hub.books.refs["abcdef0"] = FIRST
    ws.config("source", "books", **keys)
    before = ws.files()
    assert (ws.cli("stamp", "source=books").code, ws.files()) == (1, before)


def test_a_subset_picks_its_schema_and_fields_are_otherwise_declared(ws, hub):
    push(hub, FIRST, dataset_info=[{"config_name": name, "features": [{"name": name}]} for name in "ab"])
    assert stamped(ws).fields_sha256 is None
    assert stamped(ws, fields=["z"]).fields_basis == "declared"
    ws.config("source", "books", hub="owner/books:b", fields=None)
    record = ws.api.stamp("source=books", replace=True).upstream
    assert (record.fields, record.fields_basis) == (("b",), "card")


@pytest.mark.parametrize(
    ("card_data", "real", "listed"),
    [
        ({"configs": [{"config_name": "en"}, {"config_name": "de"}]}, ["en", "de", "data"], "en, de"),
        ({"dataset_info": [{"config_name": "en"}, {"config_name": 2024}]}, ["en", "2024"], "en, 2024"),
        ({"dataset_info": {"features": FEATURES}}, ["default"], "default"),
        ({}, ["default", "data/python", "python"], "default, data, data/python"),
    ],
)
def test_a_subset_is_one_of_the_cards_or_a_folder(ws, hub, card_data, real, listed):
    push(hub, FIRST, more={"data/python/0.jsonl": b"{}"}, **card_data)
    ws.config("source", "books", hub="owner/books:enn")
    done = ws.cli("stamp", "source=books")
    assert (done.code, (ws.root / RECORD).exists()) == (2, False)
    assert f"has no subset enn. It has {listed}\n" in done.err
    for subset in real:
        ws.config("source", "books", hub=f"owner/books:{subset}")
        assert ws.api.stamp("source=books", replace=True).upstream.subset == subset


def test_a_subset_that_cannot_be_checked_is_noted(ws, hub):
    push(hub, FIRST, more={"books.py": b"BUILDER_CONFIGS = ..."})
    ws.config("source", "books", hub="owner/books:en")
    assert "a script defines the subsets" in ws.cli("stamp", "source=books").err
    hub.faults["tree"] = GATE
    assert "its files are not shown" in ws.cli("stamp", "source=books").err


def test_a_file_with_only_a_xet_hash_is_recorded_with_it(ws, hub):
    push(hub, FIRST, data=b"rows")  # As an earlier stamp saw it: with no hash of its content.
    stamped(ws)
    push(hub, FIRST, data=XetOnly(b"rows"))
    done = ws.api.stamp("source=books")
    kept = ws.read(f"manifests/files/{done.upstream.contents}.json")
    assert f'"xet": "{xet_hash(b"rows")}"' in kept and '"sha256"' not in kept
    assert "the Hub gives no sha256 for 1 file, so only the Xet hash is recorded: data/0.parquet" in done.notes


def test_a_busy_hub_is_asked_again_on_every_route(ws, hub):
    limited = (429, {"RateLimit": '"api";r=0;t=0'})
    hub.faults |= {"revision": [(503, {})], "resolve": [(502, {})], "tree": [None, limited]}
    record = stamped(ws)
    assert record.card_sha256 and not any(hub.faults.values())
    assert "data/0.parquet" in ws.read(f"manifests/files/{record.contents}.json")


def test_a_renamed_model_with_no_card(ws, hub):
    hub.books = hub.repositories["models", "owner/books"] = hub.create("other/books", "models")
    push(hub, FIRST, card=None)
    record = stamped(ws, hub=None, url="https://huggingface.co/owner/books")
    assert (record.kind, record.renamed_to, record.card_sha256, record.license) == ("model", "other/books", None, ())


def test_a_data_set_with_no_owner_is_not_read_as_owned_by_datasets():
    assert address(Source(url="https://huggingface.co/datasets/mbpp")) == ("mbpp", "dataset", None)


def test_what_a_gate_hides_is_unavailable_until_it_is_seen(ws, hub, monkeypatch):
    hub.books.gated = "manual"
    record = stamped(ws)
    assert (record.gated, record.withheld, record.card_sha256) == ("manual", ("card", "files"), None)
    assert "***" not in ws.read(f"manifests/files/{record.contents}.json")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    seen = stamped(ws)
    assert seen.card_sha256 and not seen.withheld
    hub.faults["resolve"] = hub.faults["tree"] = GATE
    assert stamped(ws) == seen and not changes(ws)


def test_a_private_card_is_hashed_and_not_copied(ws, hub, monkeypatch):
    hub.books.private = True
    assert "or is private" in ws.cli("stamp", "source=books").err
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert stamped(ws).card_sha256
    assert not any(b"# Books" in content for content in ws.files().values())


@pytest.mark.parametrize(
    ("route", "fault"),
    [("revision", (429, DAY_OFF)), ("resolve", (200, {})), ("tree", (500, DAY_OFF)), ("tree", "hangs")],
)
def test_a_failed_request_is_never_a_record(ws, hub, route, fault, monkeypatch):
    released = threading.Event()
    if fault == "hangs":
        monkeypatch.setattr(limits, "HUB_SECONDS", 0.5)
    hub.faults[route] = released.wait if fault == "hangs" else fault
    done = ws.cli("stamp", "source=books")
    released.set()
    assert done.code == 2 and "could not be asked" in done.err and not (ws.root / RECORD).exists()


def test_without_the_extra_or_a_repository(ws, hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    done = ws.cli("stamp", "source=books")
    assert done.code == 2 and "corpus-registry[hub]" in done.err
    ws.config("source", "books", hub=None)
    assert "hub: owner/name" in ws.cli("stamp", "source=books").err
    assert ws.cli("verify", "--upstream").code == 2


def test_upstream_changes_are_findings_and_nothing_is_written(ws, hub, monkeypatch):
    stamped(ws, revision=FIRST)
    before = ws.files()
    assert ws.cli("verify", "source=books", "--upstream").code == 0
    push(hub, SECOND, card=b"# Books\nResearch only.\n", data=Large(b"other rows"), license=["cc-by-nc-4.0"])
    hub.books.gated = "auto"
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    found = changes(ws)
    assert list(found) == ["licence", "access", "revision", "card", "fields"]
    assert (found["card"].details, found["revision"].details) == (
        ("+Research only.",),
        ("changed: README.md, data/0.parquet",),
    )
    del hub.books.commits[FIRST]
    assert "history" in changes(ws)
    hub.faults["revision"] = (404, {"X-Error-Code": "RepoNotFound"})
    assert ws.cli("verify", "--upstream").code == 1
    hub.faults["revision"] = (503, DAY_OFF)
    assert ws.cli("verify", "--upstream").code == 2
    assert ws.files() == before


def test_verify_checks_the_seal_and_the_config(ws, hub):
    stamped(ws)
    ws.config("source", "books", revision=SECOND)
    assert ws.cli("verify").code == 1
    ws.config("source", "books", revision=None)
    assert ws.cli("verify").code == 0
    ws.replace(RECORD, "cc-by-4.0", "mit")
    assert [ws.cli("verify", *one).code for one in ([], ["source=books"], ["--upstream"])] == [1, 1, 1]
    assert ws.cli("stamp", "source=books", "--replace").code == 0
    next((ws.root / "manifests/files").iterdir()).unlink()
    assert ws.cli("verify").code == 1


def test_the_record_reaches_the_gate_and_nothing_else_asks_the_hub(ws, hub):
    ws.corpus("v1", rows(range(3)))
    ws.ready("v1")
    bare = ws.api.check("v1")
    stamped(ws)
    agreed = ws.api.check("v1")
    assert bare.ok and agreed.ok and bare.digest != agreed.digest
    push(hub, SECOND, license="cc-by-nc-4.0")
    ws.api.stamp("source=books", replace=True)
    hub.requests.clear()
    assert ws.blocking("v1") == {"licenses:label:books": "review"}
    assert [ws.cli(*one).code for one in (["release", "v1"], ["verify"], ["resolve", "books"])] == [1, 0, 0]
    ws.config("source", "books", hub="owner/other")
    assert ws.blocking("v1")["licenses:hub:books"] == "fail"
    assert hub.requests == []


@pytest.mark.parametrize(
    ("license", "labels", "agrees"),
    [
        ("Apache-2.0", ["apache-2.0"], True),
        ("ODC-By-1.0", ["odc-by"], True),
        ("GPL-3.0-or-later", ["gpl-3.0"], True),
        ("GPL-3.0-only", ["gpl"], True),
        ("MIT", [], True),
        ("LicenseRef-house", ["other"], True),
        ("other", ["other"], True),
        ("MIT AND CC-BY-4.0", ["mit"], True),
        ("MIT", ["other"], False),
        ("MIT", ["gpl"], False),
        ("MIT", ["mit", "cc-by-nc-4.0"], False),
        ("MIT OR CC-BY-NC-4.0", ["cc-by-nc-4.0"], False),
        ("CC-BY-4.0", ["cc-by-sa-4.0"], False),
    ],
)
def test_labels_against_the_config(license, labels, agrees):
    assert label_agrees(Source(license=license), Upstream("a/b", "dataset", FIRST, license=tuple(labels)), {}) is agrees
