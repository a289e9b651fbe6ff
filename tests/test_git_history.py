"""Stamps outlive the ways in which teams really use git."""

import sys

import pytest
from builder import Builder, rows


@pytest.fixture
def branch(ws):
    """A corpus and its script, stamped on a branch that main has moved past. Returns the script's commit."""
    ws.commit()
    ws.git("checkout", "-qb", "topic")
    ws.write("build.py", "pass\n")
    commit = ws.commit()
    ws.corpus("v1", rows(range(3)), code="build.py")
    ws.corpus("pinned", rows(range(3)), code={"path": "build.py", "commit": commit})
    ws.commit()
    ws.git("checkout", "-q", "main")
    ws.write("other.txt", "1")
    ws.commit()
    return commit


def squash(ws):
    ws.git("merge", "-q", "--squash", "topic")
    ws.commit()


def rebase(ws):
    ws.git("rebase", "-q", "main", "topic")
    ws.git("checkout", "-q", "main")
    ws.git("merge", "-q", "topic")


@pytest.mark.parametrize("merge", [squash, rebase])
def test_a_script_with_its_stamped_hash_passes_once_its_commit_is_rewritten(ws, branch, merge, tmp_path):
    merge(ws)
    ws.git("branch", "-qD", "topic")
    ws.write("build.py", "print('a later version')\n")
    ws.commit()
    ws.git("clone", "-q", ws.root.as_uri(), str(tmp_path / "clone"))
    for space in (ws, Builder(tmp_path / "clone", git=False)):
        assert space.blocking("v1", only="git") == {}
        assert space.blocking("pinned", only="git") == {"git:code:build.py": "unknown"}


def test_a_version_of_the_script_that_the_squash_left_out_is_unknown(ws, branch):
    ws.git("checkout", "-q", "topic")
    ws.write("build.py", "print('a later version')\n")
    ws.commit()
    ws.git("checkout", "-q", "main")
    squash(ws)
    ws.git("branch", "-qD", "topic")
    ws.write("build.py", "pass\n")
    assert ws.blocking("v1", only="git") == {"git:code:build.py": "unknown"}


def test_a_hook_in_a_linked_worktree_reads_the_trusted_revision(ws, tmp_path):
    inner = Builder(ws.root / "ml", git=False)
    inner.write("build.py", "pass\n")
    ws.commit()
    inner.corpus("v1", rows(range(3)), code="build.py")
    inner.config("policy", "default", description="Nothing more.")
    inner.ready("v1")
    ws.git("worktree", "add", "-q", str(tmp_path / "linked"), "-b", "topic")
    hook = f"#!/bin/sh\n'{sys.executable}' -m registry -C ml check v1 --trust main > '{tmp_path}/said'\n"
    ws.write(".git/hooks/pre-commit", hook).chmod(0o755)
    Builder(tmp_path / "linked/ml", git=False).commit()
    assert "policy: default" in (tmp_path / "said").read_text()


def test_the_demo_commits_nothing_to_the_repository_whose_hook_runs_it(ws, tmp_path, monkeypatch):
    head = ws.commit()
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(ws.root / ".git"))
        hook.setenv("GIT_INDEX_FILE", str(ws.root / ".git/index"))
        assert ws.cli("init", tmp_path / "demo", "--demo").code == 0
    assert (ws.git("rev-parse", "HEAD"), ws.git("status", "--porcelain")) == (head, "")
