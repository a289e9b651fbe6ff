import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sweeps import Side, diff_rows, measure, padded

from registry.model.configs import Layout
from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.storage.cache import Cache
from registry.storage.workers import Workers

LAYOUT = Layout(id="id", source=("s",), facets=("s",), required=("r",))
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
def corpus(put):
    """Three files, each large enough to be divided among workers."""
    rows = [{"id": number % 3500, "s": f"s{number // 700}", "r": "x" * (number % 999 and 9)} for number in range(3600)]
    return tuple(
        put(f"{start}.jsonl", "\n".join([*padded(rows[start : start + 1200]), ""])) for start in (0, 1200, 2400)
    )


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
        small, large = workers.venue(MIB), workers.venue(500 * MIB)
        assert set(workers.map(lambda _: os.getpid(), range(3), [1] * 3, "small", small)) == {os.getpid()}
        assert os.getpid() not in set(workers.map(lambda _: os.getpid(), range(3), [7] * 3, "large", large))
        with pytest.raises(RegistryError, match="a worker was lost"):
            workers.map(os._exit, range(3), [7] * 3, "fatal", large)
    assert {("small", 3, 3), ("large", 21, 21)} <= set(reports)


SCRIPT = """
import os, signal, sys, threading, time
from registry.storage.cache import Cache
from registry.storage.workers import Workers

def wait(seconds):
    os.write(1, b"started\\n")
    time.sleep(seconds)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it in a background job.
if sys.argv[1] == "threaded":
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
print("ran", flush=True)
with Workers(Cache(), jobs=2) as workers:
    workers.map(wait, [int(sys.argv[2])] * 2, [1, 1], "work", "processes")
"""


@pytest.mark.parametrize("host", ["alone", "threaded"])
def test_a_script_needs_no_main_guard(put, host):
    done = subprocess.run(
        [sys.executable, put("script.py", SCRIPT).location, host, "0"], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("ran\nstarted\nstarted\n", "")


@pytest.mark.parametrize("host", ["alone", "threaded"])
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGINT])
def test_workers_go_with_the_command_and_release_its_output(put, host, ending):
    command = [sys.executable, put("script.py", SCRIPT).location, host, "50"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert [process.stdout.readline() for _ in range(3)] == [b"ran\n", b"started\n", b"started\n"]
        process.send_signal(ending)
        assert process.communicate(timeout=20)[0] == b""


def test_hashing_imports_nothing_heavy():
    code = "import sys, json, registry.storage.hashing; print(json.dumps(list(sys.modules)))"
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
        assert workers.map(lambda _: os.getpid(), [0], [1], "where", workers.venue(1)) == [nodes[1].pid]
    Path(corpus[0].location).write_text("{")
    with pytest.raises(RegistryError, match=r"0\.jsonl:1: "):
        results(corpus, scheduler=address)
