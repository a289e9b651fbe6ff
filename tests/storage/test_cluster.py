import signal
import subprocess
import sys

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
CLIENT = """
import os, sys, time
from registry.model.errors import RegistryError
from registry.storage.cluster import connect

with connect(sys.argv[1]) as cluster:
    cluster.submit(abs, 0).cancel()
    futures = [cluster.submit(abs, number) for number in range(3)]
    os.kill(int(sys.argv[2]), int(sys.argv[3]))
    errors = [future.exception(30) for future in futures]
    try:
        cluster.submit(abs, 1).result(30)
    except RegistryError as error:
        print(*{f"{type(one).__name__} {one.message}" for one in [*errors, error]})
"""


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGTERM"])
def test_a_lost_scheduler_is_one_error_that_names_it(tmp_path, stop):
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", "0", *LOOPBACK]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as scheduler:
        try:
            address = next(line.split()[-1] for line in scheduler.stderr if "Scheduler at:" in line)
            client = [sys.executable, "-c", CLIENT, address, str(scheduler.pid), str(getattr(signal, stop).value)]
            done = subprocess.run(client, capture_output=True, text=True, timeout=60)
        finally:
            scheduler.kill()
    assert done.stderr == ""
    assert done.stdout == f"RegistryError the connection to the Dask scheduler at {address} was lost\n"
