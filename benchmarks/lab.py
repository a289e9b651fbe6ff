"""Runs whole processes, and measures their time and memory. Memory is read from Linux's /proc."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from attrs import frozen

HERE = Path(__file__).resolve().parent
MOST_RUNS, SECONDS_EACH = 15, 3
SAMPLE_SECONDS = 0.01


class Failure(Exception):
    """A process failed or two answers differ, so the times mean nothing."""


def agree(what, **answers):
    first, *others = answers.values()
    if first is None or not others or any(other != first for other in others):
        raise Failure(f"{what}: " + "; ".join(f"{who} has {str(answer)[:300]}" for who, answer in answers.items()))


@frozen
class Command:
    """`before` is not timed, and restores the state that each run starts from."""

    words: Sequence
    folder: Path
    before: Callable[[], object] = lambda: None
    code: int = 0


@frozen
class Result:
    seconds: float
    megabytes: float
    out: str

    @property
    def json(self):
        return json.loads(self.out)


class Lab:
    def __init__(self, scratch, scale):
        self.scratch, self.scale, self.cache = scratch, scale, scratch / "cache"
        self.environment = {key: os.environ[key] for key in ("PATH", "LANG", "TMPDIR") if key in os.environ}
        self.environment |= {
            "HOME": str(scratch / "home"),
            "REGISTRY_CACHE_DIR": str(self.cache),
            "DVC_SITE_CACHE_DIR": str(scratch / "dvc-state"),
            "DVC_NO_ANALYTICS": "1",
            "CI": "1",  # DVC then looks for no update.
            "GIT_CEILING_DIRECTORIES": str(scratch),
            **{f"GIT_{role}_NAME": "benchmark" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "benchmark@example.org" for role in ("AUTHOR", "COMMITTER")},
        }
        (scratch / "home").mkdir(parents=True, exist_ok=True)

    def scaled(self, number, least=1):
        return max(least, round(number * self.scale))

    def made(self, maker, *arguments):
        """The folder that a maker filled, and the answers that it knows. Both are kept until the makers change."""
        name = "-".join(map(str, [maker.__name__, *arguments]))
        folder, note = self.scratch / "inputs" / name, self.scratch / "inputs" / f"{name}.json"
        code = sha256((HERE / "inputs.py").read_bytes()).hexdigest()
        if not note.exists() or json.loads(note.read_text())["code"] != code:
            print(f"Making {name}", file=sys.stderr)
            remove(note, folder)
            folder.mkdir(parents=True)
            note.write_text(json.dumps({"code": code, "known": maker(folder, *arguments)}))
            os.sync()
        return folder, json.loads(note.read_text())["known"]

    def registry(self, *words):
        return [Path(sys.executable).with_name("registry"), *words]

    def peer(self, program, *words):
        if program.endswith(".py") and (HERE / "programs" / program).exists():
            return [self.scratch / "peers/bin/python", HERE / "programs" / program, *words]
        return [self.scratch / "peers/bin" / program, *words]

    def forget(self, *more):
        remove(self.cache, *more)

    def run(self, command, watch=True):
        command.before()
        words, peak = list(map(str, command.words)), 0
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            began = time.perf_counter()
            with subprocess.Popen(
                words, cwd=command.folder, env=self.environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            ) as process:
                while watch and process.poll() is None:
                    peak = max(peak, _resident(process.pid))
                    time.sleep(SAMPLE_SECONDS)
            seconds = time.perf_counter() - began
            out.seek(0), err.seek(0)
            if process.returncode != command.code:
                said = out.read()[-3000:] + err.read()[-3000:]
                raise Failure(f"{' '.join(words)} exited {process.returncode} in {command.folder}\n{said}")
            return Result(seconds, peak / 1e6, out.read())

    def race(self, *commands):
        """A first run of each warms up and is watched for memory. Then they take turns, and the median counts."""
        first = [self.run(command) for command in commands]
        times = [[] for _ in commands]
        for _ in range(MOST_RUNS):
            for command, taken in zip(commands, times, strict=True):
                if sum(taken) < SECONDS_EACH or (len(taken) < 3 and taken[0] < 2 * SECONDS_EACH):
                    taken.append(self.run(command, watch=False).seconds)
        return [
            Result(statistics.median(taken), one.megabytes, one.out) for one, taken in zip(first, times, strict=True)
        ]


def _resident(pid, parent_memory=None):
    """The resident bytes of a process and all below it. Pages that they share count once for each.

    A child that is about to run another program, such as git, still has its parent's very memory, and is left out.
    """
    total = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        memory = Path(f"/proc/{pid}/statm").read_text()
        total = 0 if memory == parent_memory else int(memory.split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for thread in os.listdir(f"/proc/{pid}/task"):
            children = Path(f"/proc/{pid}/task/{thread}/children").read_text().split()
            total += sum(_resident(child, memory) for child in children)
    return total


def remove(*paths):
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
