"""Exit 1 means that the registry looked and the answer is no. Nothing else may cause it."""

import os
import subprocess
import sys

import click
import pytest
from builder import rows

from registry import Workspace

COMMANDS = ["check v1", "check v1 --json", "diff v1 v2 --format jsonl", "release v2", "--help", "lsit --json"]


@pytest.fixture
def ready(ws):
    """v1 passes its checks, and v2, which has no card, does not."""
    ws.corpus("v1", rows(range(3)))
    ws.corpus("v2", rows(range(4)), parent="v1")
    ws.ready("v1")
    return ws


def shell(ws, typed, stdout=subprocess.PIPE):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = ["sh", "-c", f'exec "$0" -m registry {typed}', sys.executable]
    return subprocess.run(command, cwd=ws.root, env=buffered, stdout=stdout, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_exits_2_with_no_complaint(ready):
    reader, writer = os.pipe()
    os.close(reader)
    done = {typed: shell(ready, typed, writer) for typed in COMMANDS}
    os.close(writer)
    assert {typed: one.returncode for typed, one in done.items()} == dict.fromkeys(COMMANDS, 2)
    assert not any("Broken pipe" in one.stderr for one in done.values())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no device that acts as a full disk")
def test_a_full_disk_exits_2_and_is_named(ready):
    for typed in COMMANDS[1:3]:
        done = shell(ready, f"{typed} >/dev/full")
        assert (done.returncode, done.stderr) == (2, "error: No space left on device\n")
    for typed in ("check v1", "lsit"):
        assert shell(ready, f"{typed} >/dev/full 2>&1").returncode == 2


def test_a_stream_that_was_never_open_changes_no_answer(ready):
    assert shell(ready, "check v1 2>&-").returncode == 0
    assert shell(ready, "check v1 <&- >&- 2>&-").returncode == 0
    assert shell(ready, "check v2 >&-").returncode == 1


@pytest.mark.parametrize(
    ("cause", "message"),
    [
        (MemoryError, "ran out of memory"),
        (KeyboardInterrupt, "interrupted"),
        (click.Abort, "interrupted"),
        (EOFError("cut"), "the registry failed: EOFError: cut"),
    ],
)
def test_a_command_that_is_cut_short_could_not_look(ws, monkeypatch, cause, message):
    def fail(*_):
        raise cause

    monkeypatch.setattr(Workspace, "list", fail)
    done = ws.cli("list", "--json")
    assert (done.code, done.json["error"]["message"]) == (2, message)
    assert done.err.startswith(f"error: {message}\n")


def test_a_config_that_cannot_be_read_outranks_a_failure(ready):
    ready.tamper("data/v1.jsonl", "number 1", "number 7")
    assert (ready.cli("verify").code, ready.api.verify().complete) == (1, True)
    ready.write("conf/corpus/v3.yaml", "files: [")
    assert (ready.cli("verify").code, ready.api.verify().complete) == (2, False)
