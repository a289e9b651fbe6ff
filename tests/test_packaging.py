"""The wheel, used outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from builder import rows

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_one_package_and_works_on_a_users_workspace(ws, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"registry"}
    sources = {path.relative_to(ROOT).as_posix() for path in (ROOT / "registry").rglob("*") if path.is_file()}
    assert {name for name in sources if "__pycache__" not in name} <= names
    ws.jsonl("rows.jsonl", rows(range(3)))
    added = "registry.Workspace().add('v1', 'rows.jsonl')"
    program = f"import registry, json; print(json.dumps([registry.__file__, {added}.rows]))"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ws.root, env=environment)
    assert json.loads(printed) == [str(tmp_path / "site/registry/__init__.py"), 3]
