"""Start a workspace. Run again, it only refreshes the schemas that editors read."""

from pathlib import Path, PurePosixPath

from attrs import frozen

from registry.config.schema import editor_schemas
from registry.system.atomic import write_atomic
from registry.system.snapshot import MARKER, inside, work_tree

SETTINGS = """\
# yaml-language-server: $schema=schema/registry.json
# This file marks the workspace. `files` and `artifacts` are relative to the data root.
# data_root: .
"""
DEFAULT_POLICY = """\
# yaml-language-server: $schema=../schema/policy.json
# This policy binds every release. Every benchmark in conf/benchmark/ applies without being named here.
# forbid_sources: [NAME]
# signatures: 1
description: What every release of this workspace must meet.
"""
FOLDERS = ("conf/corpus", "conf/source", "conf/benchmark", "conf/run")


@frozen
class Started:
    root: str
    written: tuple[str, ...]


def init(folder: Path) -> Started:
    root = folder.resolve()
    here = work_tree(root)
    wanted = {path: text for path, text in editor_schemas().items() if _ours(here.text(path))}
    # The marker comes last, so that a folder is a workspace only once it is whole.
    if here.read(MARKER) is None:
        has_default = any(PurePosixPath(path).stem.lower() == "default" for path in here.under("conf/policy"))
        wanted |= {MARKER: SETTINGS} if has_default else {"conf/policy/default.yaml": DEFAULT_POLICY, MARKER: SETTINGS}
    # In a trainer's own conf/, Hydra would take each new folder for a group, and read `run=NAME` differently.
    folders = () if here.under("conf") else FOLDERS
    written = [path for path, text in wanted.items() if here.text(path) != text]
    for path in written:
        write_atomic(inside(root, path), wanted[path].encode())
    for path in folders:
        inside(root, path).mkdir(exist_ok=True)
    return Started(str(root), tuple(written))


def _ours(text: str | None) -> bool:
    """A trainer's own tree may have a file of the same name."""
    return text is None or '"$comment": "Written by `registry init`."' in text
