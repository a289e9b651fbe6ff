"""A Dask scheduler as an executor. Dask runs again the tasks of a worker that dies."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from registry.model.errors import RegistryError

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError as error:
        raise RegistryError("--scheduler needs Dask", hint="Install `corpus-registry[cluster]`.") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError) as error:
        hint = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        raise RegistryError(f"no Dask scheduler answers at {address}", hint=hint) from error
    try:
        # Dask would otherwise answer a repeated task from memory, without reading the file again.
        yield client.get_executor(pure=False)
    finally:
        client.close()
