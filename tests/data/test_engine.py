import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from registry.data.diff import Side, diff_rows
from registry.data.measure import measure
from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.storage.cache import Cache
from registry.storage.workers import Workers

LAYOUT = Layout(id="id", source=("s",), facets=("s",), required=("r",))
LARGE = [100 * MIB] * 3
NODE = """
import asyncio, sys, distributed

async def serve(*scheduler):
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    kind, options = (distributed.Worker, {"nthreads": 1}) if scheduler else (distributed.Scheduler, {"port": 0})
    node = kind(*scheduler, **options, **loopback)
    async with node:
        print(node.address, flush=True)
        await node.finished()

asyncio.run(serve(*sys.argv[1:]))
"""


@pytest.fixture
def corpus(put, monkeypatch):
    """Three files of several pieces each, and every piece a job for a worker."""
    monkeypatch.setattr("registry.data.rows.PIECE", MIB // 2)
    monkeypatch.setattr("registry.storage.workers.INLINE", 0)
    monkeypatch.setattr("registry.storage.workers.BATCH", 1)
    rows = [
        {"id": number % 3500, "s": f"s{number // 700}", "r": "x" * (number % 999 and 1000)} for number in range(3600)
    ]
    return tuple(put(f"{start}.jsonl", rows[start : start + 1200]) for start in (0, 1200, 2400))


def results(files, progress=None, **options):
    with Workers(Cache(), progress, **options) as workers:
        return measure(files, LAYOUT, workers), diff_rows(Side(files[:2], LAYOUT), Side(files[:0:-1], LAYOUT), workers)


def test_any_number_of_workers_gives_the_same_records(corpus):
    assert repr(results(corpus, jobs=3)) == repr(results(corpus, jobs=1))


def test_a_bad_row_comes_back_from_a_worker_with_its_line(corpus):
    with open(corpus[1].location, "a") as stream:
        stream.write("{")
    with pytest.raises(RegistryError, match=r"1200\.jsonl:1201: the row is cut off"):
        results(corpus, jobs=2)


def test_only_large_jobs_leave_the_process_and_progress_reaches_the_total():
    reports = []
    with Workers(Cache(), lambda *report: reports.append(report), jobs=2) as workers:
        assert set(workers.map(lambda _: os.getpid(), range(3), [1] * 3, "small")) == {os.getpid()}
        assert os.getpid() not in set(workers.map(lambda _: os.getpid(), range(3), LARGE, "large"))
        with pytest.raises(RegistryError, match="a worker was lost"):
            list(workers.map(os._exit, range(3), LARGE, "fatal"))
    assert ("small", 3, 3) in reports
    assert ("large", sum(LARGE), sum(LARGE)) in reports


def test_a_script_needs_no_main_guard(put):
    script = f"""
from registry.storage.workers import Workers
from registry.storage.cache import Cache
print("ran")
with Workers(Cache(), jobs=2) as workers:
    print(list(workers.map(abs, [-1, -2, -3], {LARGE}, "work")))
"""
    done = subprocess.run([sys.executable, put("script.py", script).location], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ran\n[1, 2, 3]\n", "")


def test_hashing_imports_nothing_heavy():
    code = "import sys, json, registry.data.hashing; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"numpy", "pyarrow", "fsspec", "loky", "distributed"} & set(loaded)


@pytest.fixture
def cluster(tmp_path):
    nodes = []

    def start(*arguments):
        command = [sys.executable, "-c", NODE, *arguments]
        nodes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, cwd=tmp_path)
        )
        return nodes[-1].stdout

    try:
        address = start().readline().strip()
        assert all(output.readline() for output in [start(address), start(address)])
        yield address, nodes[1:]
    finally:
        for node in nodes:
            node.kill()
            node.communicate()


def test_a_cluster_gives_the_same_records_though_a_worker_is_killed(corpus, cluster):
    address, nodes = cluster

    def kill_midway(label, done, total):
        if label == "reading rows" and 0 < done < total:
            nodes[0].kill()

    assert repr(results(corpus, kill_midway, scheduler=address)) == repr(results(corpus, jobs=1))
    assert nodes[0].wait(10) != 0
    with Workers(Cache(), scheduler=address) as workers:
        assert list(workers.map(lambda _: os.getpid(), [0], [1], "where")) == [nodes[1].pid]
    Path(corpus[0].location).write_text("{")
    with pytest.raises(RegistryError, match=r"0\.jsonl:1: "):
        results(corpus, scheduler=address)
