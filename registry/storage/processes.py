"""Worker processes, which each hold one function and end with the process that started them."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

from registry.model.limits import COLLECT_AFTER

PARENT_POLL_SECONDS = 0.1
_work: Callable[[Any], Any]


def can_fork() -> bool:
    """A fork starts at once and inherits what has been built. It is safe while the process has no other thread."""
    with suppress(OSError):
        return len(os.listdir("/proc/self/task")) == 1
    return False


def run_installed(task: Any) -> Any:
    return _work(task)


def _install(work: Callable[[Any], Any], parent: int) -> None:
    global _work
    _work = work
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
    # An interrupt is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that was killed cannot stop its workers, and they would hold its output open."""
    while os.getppid() == parent:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


@contextmanager
def started(work: Callable[[Any], Any], count: int) -> Iterator[Executor]:
    """Processes to which `run_installed` can be submitted."""
    pool: Any
    if can_fork():
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(count, get_context("fork"), _install, (work, os.getpid()))
    else:
        # Unlike multiprocessing's spawned workers, loky's are no second runs of the user's script.
        import loky

        environment = {"OPENBLAS_NUM_THREADS": "1"}
        pool = loky.ProcessPoolExecutor(count, initializer=_install, initargs=(work, os.getpid()), env=environment)
    try:
        yield pool
    except BaseException:
        # Before Python 3.14 there is no public way to stop a task that is running.
        for process in list((pool._processes or {}).values()):
            process.terminate()
        raise
    finally:
        pool.shutdown()
