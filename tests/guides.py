"""Follows a guide in docs/ as its reader would."""

import re
import shlex
import subprocess
from contextlib import chdir
from pathlib import Path


def unprinted(shown, printed):
    """The lines that a page shows and the product did not print. Spacing does not count, and `…` skips lines."""
    said = " ".join(printed.split())
    return [line for line in shown if line.strip() != "…" and " ".join(line.split()) not in said]


def follow(ws, guide):
    """Writes each YAML block to the file that its first line names, and runs each command of a console block."""
    page = (Path(__file__).parents[1] / f"docs/{guide}.md").read_text()
    found = re.findall(r"^```(yaml|console)\n(.*?)^```", page, re.S | re.M)
    assert found
    with chdir(ws.root):
        for language, block in found:
            if language == "yaml":
                path, _, continued = block.partition("\n")[0].removeprefix("# ").partition(", ")
                ws.write(path, (ws.read(path) if continued else "") + block)
            for typed, *shown in map(str.splitlines, re.split(r"^\$ ", block, flags=re.M)[1:]):
                if typed.startswith("registry "):
                    done = ws.cli(*shlex.split(typed)[1:])
                    code = int(any(line.startswith("not ok") for line in shown))
                    assert (done.code, unprinted(shown, done.out)) == (code, []), f"{typed}\n{done.out}{done.err}"
                else:
                    subprocess.run(typed, shell=True, check=True)
