"""Where work runs: here when it is small, else on threads, processes or a Dask cluster."""

import gc
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from registry.model.errors import RegistryError
from registry.model.limits import MIB
from registry.storage.cache import Cache

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]

# Work is weighed in bytes of JSON parsed. INLINE is done in the time that workers take to start.
INLINE = 128 * MIB
BATCH = 8 * MIB
TASK = 8192
QUEUED_PER_WORKER = 64
QUEUED_ON_CLUSTER = 4096
# Rows hold no cycles, so at its usual pace the garbage collector would walk them in vain.
COLLECT_AFTER = 200_000

_local = threading.local()


def advance(count: int) -> None:
    """Readers call this for each block, so that one long task shows progress and can be interrupted."""
    watcher = getattr(_local, "watcher", None)
    if watcher is not None:
        watcher(count)


class _Batch:
    """Tasks that travel together, so that a small one does not pay for a trip of its own."""

    def __init__(self) -> None:
        self.tasks: list[Any] = []
        self.size = self.read = 0
        self.stopped = False

    def watch(self, count: int) -> None:
        if self.stopped:
            raise RegistryError("the work was stopped")
        self.read = min(self.read + count, self.size)


def _batches(tasks: Sequence[T], sizes: Sequence[int], cost: float) -> Iterator[_Batch]:
    batch = _Batch()
    for task, size in zip(tasks, sizes, strict=True):
        batch.tasks.append(task)
        batch.size += size
        if batch.size * cost + len(batch.tasks) * TASK >= BATCH:
            yield batch
            batch = _Batch()
    if batch.tasks:
        yield batch


def _run(work: Callable[[T], R], tasks: list[T], watcher: Callable[[int], None] | None = None) -> list[R]:
    # Once glibc has freed a buffer this large, it reuses one block's memory for the next instead of unmapping it.
    bytes(8 * MIB)
    outer, _local.watcher = getattr(_local, "watcher", None), watcher
    try:
        return [work(task) for task in tasks]
    finally:
        _local.watcher = outer


def _prepare_worker() -> None:
    import signal

    gc.set_threshold(COLLECT_AFTER)
    # An interrupt is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class Workers:
    """Runs work and keeps what it yields. Workers start on first need, and stop when the `with` block ends."""

    def __init__(
        self, cache: Cache, progress: Progress | None = None, jobs: int | None = None, scheduler: str | None = None
    ):
        if jobs is not None and jobs < 1:
            raise RegistryError(f"the number of jobs must be 1 or more, not {jobs}")
        self.cache, self.progress, self.scheduler = cache, progress, scheduler or None
        self._jobs = jobs
        self._pools: dict[str, Executor] = {}
        self._closing = ExitStack()
        self._held: dict[str, bytes] = {}
        self._written = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()
        self._pools.clear()
        self._held.clear()
        if self._written:
            self.cache.trim()

    @property
    def jobs(self) -> int:
        """By default, the CPUs that affinity and a container's quota allow."""
        if self._jobs is None:
            from loky import cpu_count

            self._jobs = int(cpu_count())
        return self._jobs

    def recall(self, key: str) -> memoryview | None:
        return memoryview(self._held[key]) if key in self._held else self.cache.get(key)

    def keep(self, key: str, content: bytes) -> None:
        """In the cache; or with no cache, in memory for as long as this workers is open."""
        if self.cache.folder is None:
            self._held[key] = content
        else:
            self.cache.put(key, content)
            self._written = True

    def map(
        self,
        work: Callable[[T], R],
        tasks: Sequence[T],
        sizes: Sequence[int],
        label: str,
        *,
        cost: float = 1,
        threads: bool = False,
    ) -> Iterator[R]:
        """`work(task)` for each task, in order; the first error in that order is raised.

        `work` must pickle. `sizes` are the tasks' bytes, and `cost` is the time a byte takes, where parsing JSON is 1.
        `threads` says that the work releases the GIL.
        """
        batches = list(_batches(tasks, sizes, cost))
        total, done = sum(sizes), 0
        small = len(batches) < 2 or (not threads and not self._worth_processes(total * cost + len(tasks) * TASK))

        def report(running: int) -> None:
            if self.progress is not None:
                self.progress(label, done + running, total)

        if self.scheduler is None and (small or self.jobs == 1):
            finished = self._inline(work, batches, report)
        else:
            finished = self._spread(work, batches, report, "cluster" if self.scheduler else _kind(threads))
        for batch, results in finished:
            done += batch.size
            report(0)
            yield from results

    def expect(self, work: Callable[..., Any], tasks: int) -> None:
        """Says that this many small tasks are coming, so that workers can start, and import `work`, meanwhile."""
        if self.scheduler is None and self._worth_processes(tasks * TASK) and self.jobs > 1:
            for _ in range(self.jobs):
                self._pool(_kind(threads=False)).submit(callable, work)

    def _worth_processes(self, weight: float) -> bool:
        return "processes" in self._pools or (weight > INLINE and weight - weight / self.jobs > INLINE)

    @staticmethod
    def _inline(
        work: Callable[[T], R], batches: list[_Batch], report: Callable[[int], None]
    ) -> Iterator[tuple[_Batch, list[R]]]:
        def watch(batch: _Batch, count: int) -> None:
            batch.watch(count)
            report(batch.read)

        for batch in batches:
            usual = gc.get_threshold()
            gc.set_threshold(COLLECT_AFTER)
            try:
                results = _run(work, batch.tasks, partial(watch, batch) if len(batch.tasks) < 100 else None)
            finally:
                gc.set_threshold(*usual)
            yield batch, results

    def _spread(
        self, work: Callable[[T], R], batches: list[_Batch], report: Callable[[int], None], kind: str
    ) -> Iterator[tuple[_Batch, list[R]]]:
        from concurrent.futures import wait

        waiting = deque(batches)
        running: deque[tuple[_Batch, Future[list[R]]]] = deque()
        room = QUEUED_ON_CLUSTER if kind == "cluster" else QUEUED_PER_WORKER * self.jobs
        try:
            while waiting or running:
                while waiting and len(running) < room:
                    batch = waiting.popleft()
                    watcher = batch.watch if kind == "threads" else None
                    running.append((batch, self._pool(kind).submit(_run, work, batch.tasks, watcher)))
                while not wait([running[0][1]], timeout=0.1).done:
                    report(sum(batch.size if future.done() else batch.read for batch, future in running))
                batch, future = running.popleft()
                yield batch, future.result()
        except Exception as error:
            if not _is_a_loss(error):
                raise
            hint = "It may have run out of memory. Try again: finished files are not parsed twice."
            raise RegistryError(f"a worker was lost ({type(error).__name__})", hint=hint) from error
        finally:
            for batch, _ in running:
                batch.stopped = True

    def _pool(self, kind: str) -> "Executor":
        if kind not in self._pools:
            self._pools[kind] = self._start(kind)
        return self._pools[kind]

    def _start(self, kind: str) -> "Executor":
        if self.scheduler is not None:
            from registry.storage.cluster import connect

            return self._closing.enter_context(connect(self.scheduler))
        if kind == "threads":
            from concurrent.futures import ThreadPoolExecutor

            threads = ThreadPoolExecutor(self.jobs)
            self._closing.callback(threads.shutdown, cancel_futures=True)
            return threads
        # Unlike multiprocessing's, loky's workers are neither forks nor second runs of the user's script.
        from loky import ProcessPoolExecutor

        processes: Any = ProcessPoolExecutor(self.jobs, initializer=_prepare_worker, env={"OPENBLAS_NUM_THREADS": "1"})
        self._closing.callback(processes.shutdown, kill_workers=True)
        return processes  # type: ignore[no-any-return]


def _kind(threads: bool) -> str:
    from multiprocessing import current_process

    # A daemon, such as a data loader's worker, may not start processes.
    return "threads" if threads or current_process().daemon else "processes"


def _is_a_loss(error: Exception) -> bool:
    from concurrent.futures import BrokenExecutor, CancelledError

    return isinstance(error, BrokenExecutor | CancelledError) or type(error).__module__.startswith("distributed")
