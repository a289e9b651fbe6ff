"""Results as Markdown, and their place in the manual."""

import os
import platform
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import environments
from attrs import frozen
from lab import Failure, Result


@frozen
class Goal:
    text: str
    met: Callable[["Row"], bool]


@frozen
class Row:
    job: str
    ours: Result
    peer: str = ""
    theirs: Result | None = None
    goals: Sequence[Goal] = ()

    @property
    def speed(self):
        return self.theirs.seconds / self.ours.seconds


def faster(times):
    return Goal(f"{times:g}×", lambda row: row.speed >= times)


def slower(times):
    return Goal(f"at most {times:g} times as long", lambda row: row.speed >= 1 / times)


def seconds(most):
    return Goal(f"under {most:g} s", lambda row: row.ours.seconds < most)


def memory(most):
    return Goal(f"under {most:,} MB", lambda row: row.ours.megabytes < most)


def cells(*texts):
    return f"| {' | '.join(texts)} |"


def markdown(titles, lines):
    return "\n".join([cells(*titles), "|" + "---|" * len(titles), *lines])


def cost(result):
    return f"{result.seconds:.{3 if result.seconds < 1 else 2}f} s, {result.megabytes:,.0f} MB"


def line(row):
    beside = (row.peer, cost(row.theirs), f"{row.speed:.2f}×") if row.theirs else ("", "", "")
    return cells(row.job, cost(row.ours), *beside)


def judged(row):
    """The line with its goals, for whoever runs the benchmarks. The manual has only the figures."""
    return " ".join([line(row), *(f"[{goal.text}: {'met' if goal.met(row) else 'MISSED'}]" for goal in row.goals)])


def table(rows):
    return markdown(["Job", "Ours", "Beside", "Theirs", "Our speed"], map(line, rows))


def hardware():
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpu)
    memory_size = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
        f"{' with SHA extensions' if re.search(r'sha_ni|sha2', cpu) else ''}, {memory_size / 1e9:.0f} GB of memory"
    )


def heading(options, group):
    words = ["python benchmarks/run.py", *options.jobs, *[f"--scale {options.scale:g}"] * (options.scale != 1)]
    ours = environments.versions(options.scratch / "product")
    listed = [f"{name} {ours[name]}" for name in ("corpus-registry", "hydra-core", "msgspec", "numpy", "pyarrow")]
    text = f"`{' '.join(words)}` on {hardware()}, {platform.system()} and Python {platform.python_version()}.\n"
    text += f"Ours: {', '.join(listed)}."
    if group == "main":
        theirs = environments.versions(options.scratch / "peers")
        text += f"\nPeers: {', '.join(f'{name} {theirs[name]}' for name in (*environments.PEERS, 'lm-eval'))}."
    if options.scale < 1:
        text += "\n\nThe inputs are scaled down, so start-up weighs more."
    return text


def write(page, group, text):
    begin, end = f"<!-- begin {group} -->", f"<!-- end {group} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    if end not in rest:
        raise Failure(f"{page.name} lacks {begin} and {end}")
    page.write_text(f"{before}{begin}\n{text}\n{end}{rest.partition(end)[2]}", encoding="utf-8")
