"""The benchmarks' inputs have the answers that their makers claim, and a disagreement stops the run."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from registry import Workspace

ROOT = Path(__file__).parents[1]


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    yield [import_module(name) for name in ("inputs", "lab", "report")]
    for name in ("inputs", "lab", "report", "environments"):
        del sys.modules[name]


def test_inputs_agreement_and_the_table(harness, tmp_path):
    inputs, lab, report = harness
    bench = lab.Lab(tmp_path, 1)

    folder, known = bench.made(inputs.pair, 200, 300)
    assert inputs.pair(tmp_path / "again", 200, 300) == known
    assert Workspace(folder).stamp("old").sha256 == known["sha256"]
    words = [sys.executable, "-m", "registry", "diff", "old.jsonl", "shuffled.jsonl", "--id", "id", "--json"]
    result = bench.run(lab.Command(words, folder))
    counts = {kind: number for kind, number in result.json["rows"].items() if number}
    lab.agree("the counts", ours=counts, made=known["counts"])
    with pytest.raises(lab.Failure, match="the counts: ours has"):
        lab.agree("the counts", ours=counts, made=known["counts"] | {"edited": 3})
    with pytest.raises(lab.Failure, match="exited 1"):
        bench.run(lab.Command([*words, "--exit-code"], folder))

    folder, known = bench.made(inputs.blobs, 3, 4096, True)
    assert Workspace(folder).stamp("blobs").sha256 == known["sha256"]
    folder, known = bench.made(inputs.history, 4, 2)
    assert list(Workspace(folder).impact("source=forum").corpora) == known["first_chain"]
    folder, known = bench.made(inputs.haystack, 50, 10, "english")
    Workspace(folder).stamp("rows")
    found = Workspace(folder).scan("rows", "items").benchmarks["items"]
    assert [row.line for row in found.blocking_rows] == known["lines"]
    folder, known = bench.made(inputs.shaped, "jsonl.zst", "duplicates", 20)
    assert Workspace(folder).diff(folder / "old", folder / "new").rows.items() >= known.items()

    row = report.Row(
        "job", lab.Result(1, 300, ""), "peer", lab.Result(2, 1, ""), [report.faster(2), report.memory(200)]
    )
    assert report.judged(row).endswith("[2×: met] [under 200 MB: MISSED]")
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- begin main -->\nold\n<!-- end main -->\nAfter\n")
    report.write(page, "main", report.line(row))
    assert page.read_text().splitlines()[1:] == [
        "<!-- begin main -->",
        "| job | 1.00 s, 300 MB | peer | 2.00 s, 1 MB | 2.00× |",
        "<!-- end main -->",
        "After",
    ]
