"""A workspace that was released in record format 1 opens, whole, in every later version. Never regenerate it."""

import json
import shutil
from pathlib import Path

import pytest
from builder import Builder, need_ssh_keygen

from registry import Refused
from registry.ledger.record import decode, encode
from registry.ledger.store import FileList
from registry.model.records.events import Attestation, Release, Signoff, Withdrawal
from registry.model.records.manifest import Manifest
from registry.model.records.scans import Acceptance, Scan
from registry.model.records.upstream import Contents, Upstream

FIXTURE = Path(__file__).parent / "fixtures/format-1"
TYPES = (Manifest, FileList, Attestation, Scan, Acceptance, Signoff, Release, Withdrawal, Upstream, Contents)


@pytest.fixture
def frozen(tmp_path):
    need_ssh_keygen()
    return Builder(shutil.copytree(FIXTURE, tmp_path / "frozen"))


def test_every_record_reads_back_to_its_seal():
    classes, seen = {cls.__name__.lower(): cls for cls in TYPES}, set()
    for path in FIXTURE.glob("manifests/**/*.json"):
        stored = json.loads(path.read_bytes())
        record = decode(path.read_bytes(), path.name, classes[stored["type"]])
        assert encode(stored["subject"], record)[0] == stored["seal"], path.name
        seen.add(stored["type"])
    assert seen == set(classes)


def test_it_keeps_its_statuses_and_verifies_with_its_signatures(frozen):
    found = {name: frozen.api.resolve(name) for name in ("v1", "v2", "model", "listed")}
    assert [one.status for one in found.values()] == ["withdrawn", "released", "released", "declared"]
    assert (found["v2"].revision, found["v2"].change.added, found["listed"].files) == (2, 2, 101)
    assert frozen.api.verify(signers=frozen.root / "conf/allowed_signers").ok
    frozen.tamper("data/v2.jsonl", "r1", "r7")
    assert not frozen.api.verify().ok


def test_its_sign_offs_still_count_and_nothing_is_written_again(frozen):
    frozen.commit()
    before = frozen.files()
    assert not any(step("v2").written for step in (frozen.api.stamp, frozen.api.card, frozen.api.release))
    assert {path: content for path, content in frozen.files().items() if path in before} == before


def test_its_acceptance_can_be_taken_over_for_the_same_hits_only(frozen):
    lines = frozen.read("data/v2.jsonl").splitlines(keepends=True)
    [hit] = frozen.api.scan("v2", reveal=True).benchmarks["quiz"].blocking_rows
    for name, content in (("same", lines[::-1]), ("more", [*lines, lines[hit.line - 1].replace(hit.id, "copy")])):
        frozen.write(f"data/{name}.jsonl", "".join(content))
        frozen.api.add(name, f"data/{name}.jsonl", parent="v2")
    assert frozen.api.scan("same", accept_from="v2").ok
    with pytest.raises(Refused, match="1 new pair"):
        frozen.api.scan("more", accept_from="v2")
