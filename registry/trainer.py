"""`registry.launch` and `registry.load`, for a trainer's own `@hydra.main`."""

import os
from typing import Any

from registry.config.host import launched_from
from registry.ops.launch import Corpora, Launch, Verified
from registry.workspace import Names, PathName, Workspace


def launch(
    run: str,
    config: Any,
    *,
    corpus: Corpora | None = None,
    ignore: Names = (),
    replace: bool = False,
    workspace: PathName = ".",
    data_root: PathName | None = None,
    jobs: int | None = None,
) -> Launch:
    """`Workspace.launch`, with relative paths taken from the folder that the trainer was started in."""
    return _found(workspace, data_root, jobs).launch(run, config, corpus=corpus, ignore=ignore, replace=replace)


def load(
    name: str,
    released: bool = False,
    *,
    workspace: PathName = ".",
    data_root: PathName | None = None,
    jobs: int | None = None,
) -> Verified:
    """`Workspace.load`, with relative paths taken from the folder that the program was started in."""
    return _found(workspace, data_root, jobs).load(name, released)


def _found(workspace: PathName, data_root: PathName | None, jobs: int | None) -> Workspace:
    start, data = launched_from(), data_root or os.environ.get("REGISTRY_DATA_ROOT")
    return Workspace(start / workspace, data_root=start / data if data else None, jobs=jobs)
