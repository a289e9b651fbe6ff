"""Writes that leave either the old file or the new one, never a part."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from registry.model.errors import RegistryError

# The name of what a killed process leaves behind.
UNFINISHED = re.compile(r"\.[0-9a-f]{16}\.tmp")


def write_atomic(path: Path, content: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    # The temporary name is hidden, so no reader takes what a killed process left for a record or a config.
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("xb") as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    except OSError as error:
        raise RegistryError(f"cannot be written: {error.strerror}", str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
