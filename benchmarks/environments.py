"""One virtual environment for the product and one for its peers. This needs only the standard library."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PEERS = ("bagit", "duckdb", "dvc", "hydra-core", "rensa")


def pip(folder, *arguments):
    if not (folder / "bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    command = [folder / "bin/python", "-m", "pip", "--disable-pip-version-check", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def install_product(scratch):
    """pip builds a wheel of the checkout and compiles its bytecode, as it does for a user."""
    print("Installing the product", file=sys.stderr)
    pip(scratch / "product", "install", f"{ROOT}[semantic]")


def install_peers(scratch):
    if not {*PEERS, "lm-eval"} <= versions(scratch / "peers").keys():
        print("Installing the peers", file=sys.stderr)
        pip(scratch / "peers", "install", *PEERS)
        # The Janitor is one module that needs none of lm-eval's dependencies.
        pip(scratch / "peers", "install", "--no-deps", "lm-eval")


def versions(folder):
    listed = json.loads(pip(folder, "list", "--format", "json"))
    return {one["name"].lower().replace("_", "-"): one["version"] for one in listed}
