"""The docs' commands run, and what they show is what the product prints."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from builder import Builder, rows
from guides import follow, unprinted

from registry.cli.app import COMMANDS, registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def test_the_tutorial(tmp_path):
    # Under `set -e` a negated command is not tested, so each is held to exit code 1.
    script = re.sub(
        r"^! (.*)", r"code=0; \1 || code=$?; [ $code = 1 ]", "".join(blocks("docs/tutorial.md", "sh")), flags=re.M
    )
    script = script.replace(" && ", "\n")
    (tmp_path / "facts").mkdir()
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-euc", script], cwd=tmp_path / "facts", env=os.environ | path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "corpus=v3 released" in done.stdout and "start training here" in done.stdout


def test_the_readme_and_the_guides_on_the_demo(ws, tmp_path, monkeypatch):
    printed = ws.cli("init", tmp_path / "demo", "--demo").out
    shown = [*blocks("README.md", "console"), blocks("docs/rows.md", "console")[0]]
    assert unprinted("".join(shown).splitlines(), printed) == []
    for guide in ("build", "release", "publishing", "takedowns"):
        follow(Builder(shutil.copytree(tmp_path / "demo", tmp_path / guide / "demo"), git=False), guide)
    monkeypatch.chdir(tmp_path / "demo")
    exec(blocks("docs/api.md", "python")[0], {})


def test_the_example_validator_and_config(ws):
    ws.write("validators/longest.py", blocks("docs/checks.md", "python")[0])
    ws.config("policy", "default", validators=["longest"])
    for longest, blocking in ((12, {}), (11, {"longest": "fail"})):
        ws.corpus("v7", rows(range(3)), params={"longest": longest})
        assert ws.blocking("v7", only="longest") == blocking
    ws.source("glaive")
    ws.source("codealpaca")
    ws.write("conf/corpus/v8.yaml", blocks("docs/configs.md", "yaml")[0])
    assert ws.api.resolve("v8").rows == 5697


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    text = page.read_text()
    for target, _, anchor in (
        link.partition("#")
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text))
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor
    for name, rest in re.findall(rf"\bregistry ({'|'.join(COMMANDS)})\b([^`\n|&>#]*)", text):
        known = {option for parameter in registry.get_command(None, name).params for option in parameter.opts}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= known | {"--help"}, f"{name}{rest}"


def test_the_config_reference_is_current():
    generated = subprocess.run(
        [sys.executable, "docs/reference.py"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert generated.stdout == (ROOT / "docs/config-reference.md").read_text(), "run docs/reference.py"


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = [line for block in blocks("README.md", "sh") for line in block.splitlines() if "pytest" in line]
    assert f"\n{command}\n" in (ROOT / ".ci/run").read_text()
