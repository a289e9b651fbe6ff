"""Runs the real command in a child process, to which something is done."""

import ctypes
import io
import multiprocessing
import os
import resource
import signal
import sys
from contextlib import suppress

from builder import Result
from click.testing import CliRunner

from registry.cli.app import registry

PROCESSES = multiprocessing.get_context("forkserver")
# Imported once, so that a child starts in milliseconds.
PROCESSES.set_forkserver_preload(
    [
        *(f"registry.ops.{name}" for name in ("add.from_files", "init.workspace", "attest", "card", "release", "scan")),
        "registry.ops.signoff",
        *("registry.config.structure", "registry.text.matching", "filelock", "git", "pytest", "rich.console"),
    ]
)
WRITES = {"mkdir", "write", "flush", "fsync", "chmod", "replace", "rename", "unlink", "flock"}


class Child:
    def __init__(self, ws, command, fault=None, *values):
        self._answer, theirs = PROCESSES.Pipe(duplex=False)
        arguments = ["-C", str(ws.root), *map(str, command)]
        self.process = PROCESSES.Process(target=_run, args=(arguments, dict(os.environ), fault, values, theirs))
        self.process.start()
        theirs.close()

    def result(self):
        """A child that was killed has its signal, negated, as its code. `seen` is what the fault returned."""
        answer = None
        with self._answer, suppress(EOFError):
            answer, self.seen = self._answer.recv()
        self.process.join()
        return answer or Result(self.process.exitcode, "", "")


def _run(arguments, environment, fault, values, answer):
    os.environ.clear()
    os.environ.update(environment)
    seen = fault(*values) if fault else None
    done = CliRunner().invoke(registry, arguments, catch_exceptions=False)
    sys.setprofile(None)
    answer.send((Result(done.exit_code, done.stdout, done.stderr), seen))


def killed_at(moment):
    """The moments are those just before and just after each call that writes. None only lists them."""
    moments = []

    def step(frame, event, call):
        if event in ("c_call", "c_return") and call.__name__ in WRITES and _on_disk(call):
            if len(moments) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            moments.append(call.__name__)

    sys.dont_write_bytecode = True
    sys.setprofile(step)
    return moments


def _on_disk(call):
    return call.__module__ in ("posix", "fcntl") or isinstance(call.__self__, io.BufferedWriter)


def files_limited_to(size):
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def unprivileged():
    """Root gives up its capabilities, so that permissions bind it as they do any owner of a file."""
    if os.geteuid() == 0:
        version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
        assert ctypes.CDLL(None).capset(version_3, (ctypes.c_uint32 * 6)()) == 0


def waiting_for(barrier):
    barrier.wait(120)
