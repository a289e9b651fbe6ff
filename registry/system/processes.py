"""Running the commands that a policy names. No shell is involved."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from registry.model.errors import RegistryError

VERSION_SECONDS = 60
STANDARD_ERROR = 2


def run(command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> int:
    """The command's output is a message to the user, so all of it goes to standard error."""
    try:
        variables = {**os.environ, **environment}
        return subprocess.call(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=STANDARD_ERROR)
    except OSError as error:
        raise RegistryError(f"{command[0]} cannot be run: {error.strerror}") from error


def version_text(program: str, folder: Path) -> str:
    try:
        done = subprocess.run(
            [program, "--version"], cwd=folder, input=b"", capture_output=True, timeout=VERSION_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RegistryError(f"`{program} --version` cannot be run: {error}") from error
    return (done.stdout + done.stderr).decode(errors="replace").strip()
