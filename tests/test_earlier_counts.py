"""Stamps and releases from a version of the registry that read the same bytes otherwise."""

import json

import pytest
from builder import rows

from registry.ledger.store import manifest_path, writing
from registry.model.canonical import digest, plain
from registry.model.configs import Layout
from registry.model.entity import Ref
from registry.model.findings import Finding
from registry.model.records.events import Release
from registry.model.records.manifest import size_of, splits_of
from registry.model.records.measures import Census
from registry.model.records.structs import amended

V1 = Ref("corpus", "v1")
WRAPPED = {"a.json": json.dumps({"data": rows(range(3))})}
HEADERLESS = {"a.csv": "1,red\n2,green\n3,blue\n"}
LINES = "".join(json.dumps(row) + "\n" for row in rows(range(3)))


def stamped_earlier(ws, files, counts, fields=None, released=False):
    """Writes the records of a stamp that found these `counts` of rows in the files, and knew of no sidecar."""
    for name, content in files.items():
        ws.write(f"data/v1/{name}", content)
    ws.corpus("v1", [], files={"train": "data/v1"}, rows={"format": "bytes"})
    ws.config("corpus", "v1", rows=None)
    with writing(ws.root) as writer:
        hashed = writer.manifest(V1)
        counted = tuple(amended(file, rows=count) for file, count in zip(hashed.files, counts, strict=True))
        total = sum(filter(None, counts))
        census = fields and Census(total, fields, {"": total})
        manifest = amended(
            hashed, files=counted, size=size_of(counted), splits=splits_of(counted), layout=Layout(), census=census
        )
        writer.put_manifest(manifest_path(V1), V1, manifest)
        if released:
            content = {"subject": str(V1), "manifest": plain(manifest)}
            findings = (Finding("pass", "as stamped", "bytes:files", check="bytes"),)
            writer.add(V1, Release(str(V1), 1, "2025-01-01T00:00:00Z", digest(content), content, findings))


def miscount(ws):
    return next((one for one in ws.api.check("v1").findings if one.id == "bytes:manifest"), None)


@pytest.mark.parametrize(
    ("files", "counts", "fields"),
    [
        ({"README.md": "# Rows", "a.jsonl": LINES}, [None, 3], ("id", "source", "text")),
        ({"lang=de/a.jsonl": LINES}, [3], ("id", "source", "text")),
        ({"a.json": json.dumps({"data": rows(range(3))}, indent=1)}, [None], None),
    ],
)
def test_a_stamp_that_counted_nothing_wrongly_holds(ws, files, counts, fields):
    stamped_earlier(ws, files, counts, fields)
    assert ws.api.check("v1", only="bytes").ok
    assert ws.api.stamp("v1").rows == 3


@pytest.mark.parametrize("released", [False, True])
def test_a_wrong_count_needs_a_new_stamp_and_undoes_no_release(ws, released):
    stamped_earlier(ws, WRAPPED, [1], ("data",), released)
    assert ws.api.verify().ok
    assert "needs a new stamp" in miscount(ws).message
    assert ws.cli(*miscount(ws).mend.split()[1:]).code == 0
    assert miscount(ws) is None and ws.api.verify().ok
    assert (ws.api.resolve("v1").rows, ws.api.resolve("v1").status) == (3, "released" if released else "stamped")


def test_a_file_that_is_now_refused_needs_its_key_and_a_new_stamp(ws):
    stamped_earlier(ws, HEADERLESS, [2], ("1", "red"))
    finding = miscount(ws)
    assert "needs a new stamp" in finding.message and "columns" in finding.mend
    ws.config("corpus", "v1", rows={"columns": ["id", "text"]})
    assert ws.cli(*finding.mend.rpartition("registry ")[2].split()).code == 0
    assert miscount(ws) is None and ws.api.resolve("v1").rows == 3


def test_a_release_of_a_file_that_is_now_refused_stands_and_can_have_a_child(ws):
    stamped_earlier(ws, HEADERLESS, [2], ("1", "red"), released=True)
    assert ws.api.verify().ok and ws.api.resolve("v1").status == "released"
    assert "new version" in miscount(ws).mend
    assert ws.corpus("v2", [], parent="v1", files="data/v1", rows={"columns": ["id", "text"]}).rows == 3
    ws.ready("v2")
    assert ws.blocking("v2") == {}
