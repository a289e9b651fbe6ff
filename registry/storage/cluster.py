"""A Dask scheduler as an executor. Dask runs again the tasks of a worker that dies."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import closing, contextmanager
from typing import Any

from registry.model.errors import RegistryError

CONNECT_SECONDS = 10
WATCH_SECONDS = 0.05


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
    with (
        _unlogged("distributed"),
        _unlogged("distributed.client"),
        closing(client),
        _Cluster(client, address) as cluster,
    ):
        yield cluster


@contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """Dask logs a traceback for each connection that it loses."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Cluster(Executor):
    """Once the scheduler is lost, every task fails with one error. Dask's own executor leaves some waiting for ever."""

    def __init__(self, client: Any, address: str):
        # A client that reconnects gets another stream, to a scheduler that knows nothing of the tasks.
        self._client, self._address, self._stream = client, address, client.scheduler_comm.comm
        self._loop, self._open = client.loop.asyncio_loop, True
        self._waiting: set[asyncio.Future[Any]] = set()
        self._watching = asyncio.run_coroutine_threadsafe(self._watch(), self._loop)

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if self._stream.closed():
            raise self._loss()
        # Dask would otherwise answer a repeated task from memory, without reading the file again.
        task = self._client.submit(work, *arguments, **options, pure=False)
        return asyncio.run_coroutine_threadsafe(self._result(task), self._loop)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Tasks that have not finished are given up."""
        self._open = False
        self._watching.result()

    async def _result(self, task: Any) -> Any:
        self._waiting.add(waiting := asyncio.ensure_future(task))
        try:
            return await waiting
        except (asyncio.CancelledError, CancelledError, OSError):
            caller = asyncio.current_task()
            if task.status == "error" or (caller and caller.cancelling()):
                raise  # The task's own error, or the caller gave it up.
            raise self._loss() from None
        finally:
            self._waiting.discard(waiting)

    async def _watch(self) -> None:
        while self._open or self._waiting:
            if self._stream.closed() or not self._open:
                for waiting in self._waiting:
                    waiting.cancel()
            await asyncio.sleep(WATCH_SECONDS)

    def _loss(self) -> RegistryError:
        hint = "Start it again and repeat the command, or leave out --scheduler."
        return RegistryError(f"the connection to the Dask scheduler at {self._address} was lost", hint=hint)
