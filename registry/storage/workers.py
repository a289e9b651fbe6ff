"""Where work runs: here when it is small, else on threads, processes or a Dask cluster."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from registry.model.errors import RegistryError
from registry.model.limits import COLLECT_AFTER, MIB
from registry.storage.cache import Cache
from registry.storage.progress import Progress, watching

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    from registry.storage.loans import Lender

Task = TypeVar("Task")
Result = TypeVar("Result")
Venue = Literal["inline", "threads", "processes", "cluster"]

# Work is weighed in bytes of JSON parsed. These are what opening one file, a fork and a new interpreter are worth.
FILE_WEIGHT = 8192
FORK_WEIGHT = 16 * MIB
SPAWN_WEIGHT = 192 * MIB
QUEUED_ON_CLUSTER = 4096


class Workers(ExitStack):
    """One command's means of doing work and of keeping its results."""

    def __init__(
        self, cache: Cache, progress: Progress | None = None, jobs: int | None = None, scheduler: str | None = None
    ):
        if jobs is not None and jobs < 1:
            raise RegistryError(f"the number of jobs must be 1 or more, not {jobs}")
        super().__init__()
        self.cache, self.progress, self.scheduler, self._jobs = cache, progress, scheduler or None, jobs
        self._reuse: ExitStack | None = None
        self._reused: tuple[Executor, Lender] | None = None
        self.callback(cache.trim)

    @cached_property
    def jobs(self) -> int:
        """By default, the CPUs that affinity and a container's quota allow."""
        if self._jobs:
            return self._jobs
        from loky import cpu_count

        return int(cpu_count())

    def venue(self, weight: float, *, threads: bool = False) -> Venue:
        """Where work of this weight is done soonest. `threads` says that it releases the GIL."""
        if self.scheduler:
            return "cluster"
        if weight < FORK_WEIGHT or self.jobs == 1:
            return "inline"
        from multiprocessing import current_process

        from registry.storage.processes import can_fork

        # A daemon, such as a data loader's worker, may not start processes.
        if threads or current_process().daemon:
            return "threads"
        return "processes" if self._jobs or self._reused or can_fork() or weight > SPAWN_WEIGHT else "inline"

    @cached_property
    def _cluster(self) -> "Executor":
        from registry.storage.cluster import connect

        return self.enter_context(connect(self.scheduler or ""))

    @contextmanager
    def pool(self, work: Callable[[Task], Result], venue: Venue) -> Iterator["Pool[Task, Result]"]:
        """`work` must pickle. A local process is given it once, however many tasks it runs."""
        with ExitStack() as stack:
            pool = Pool(partial(_run, work), self.progress, room=2 * self.jobs if venue != "inline" else 0)
            if venue == "cluster":
                pool.executor, pool.room = self._cluster, QUEUED_ON_CLUSTER
            elif venue == "threads":
                from concurrent.futures import ThreadPoolExecutor

                pool.executor, pool.watches = stack.enter_context(ThreadPoolExecutor(self.jobs)), True
                stack.callback(setattr, pool, "stopped", True)
            elif venue == "processes" and self._reuse:
                self._reused = pool.executor, pool.lender = self._reused or self._started(pool, self._reuse)
            elif venue == "processes":
                from registry.storage.processes import run_installed

                pool.executor, pool.lender = self._started(pool, stack)
                pool.work = run_installed
            yield pool

    def _started(self, pool: "Pool[Any, Any]", stack: ExitStack) -> tuple["Executor", "Lender"]:
        from registry.storage import loans, processes

        lender = stack.enter_context(closing(loans.Lender(pool.room)))
        return stack.enter_context(processes.started(pool.work, self.jobs)), lender

    @contextmanager
    def reusing_processes(self) -> Iterator[None]:
        """Within it, the first processes serve every pool, which spares forks of a parent that has grown.

        The work then goes with each task, so it must be quick to pickle.
        """
        try:
            with ExitStack() as self._reuse:
                yield
        finally:
            self._reuse = self._reused = None

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], sizes: Sequence[int], label: str, venue: Venue
    ) -> list[Result]:
        with self.pool(work, venue if len(tasks) > 1 or venue == "cluster" else "inline") as pool:
            return list(pool.map(zip(tasks, sizes, strict=True), sum(sizes), label))


def _run(work: Callable[[Task], Result], task: Task) -> Result:
    _keep_freed_memory()
    return work(task)


@cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a buffer this large, it reuses one block's memory for the next instead of unmapping it."""
    bytes(16 * MIB)


class Pool(Generic[Task, Result]):
    """Runs one function over tasks: in this thread, unless it has an `executor`. `room` tasks are queued at a time."""

    def __init__(self, work: Callable[[Task], Result], progress: Progress | None, room: int) -> None:
        self.work, self.room, self._progress = work, room, progress
        self.executor: Executor | None = None
        self.lender: Lender | None = None
        self.watches = self.stopped = False
        self._done = 0

    def map(self, tasks: Iterable[tuple[Task, int]], total: int, label: str) -> Iterator[Result]:
        """From each task and its bytes, its result, in order. Tasks are drawn only as there is room."""

        def report() -> None:
            if self._progress:
                self._progress(label, min(self._done, total), total)

        for done in self._spread(self.executor, tasks, report) if self.executor else self._inline(tasks, report):
            report()
            yield done

    def _watched(self, task: Task, size: int, report: Callable[[], None] | None = None) -> Result:
        left = size

        def watch(read: int) -> None:
            nonlocal left
            if self.stopped:
                raise RegistryError("the work was stopped")
            self._done, left = self._done + min(read, left), max(left - read, 0)
            if report:
                report()

        with watching(watch):
            result = self.work(task)
        self._done += left
        return result

    def _inline(self, tasks: Iterable[tuple[Task, int]], report: Callable[[], None]) -> Iterator[Result]:
        for task, size in tasks:
            usual = gc.get_threshold()
            gc.set_threshold(COLLECT_AFTER)
            try:
                result = self._watched(task, size, report)
            finally:
                gc.set_threshold(*usual)
            yield result

    def _spread(
        self, executor: "Executor", tasks: Iterable[tuple[Task, int]], report: Callable[[], None]
    ) -> Iterator[Result]:
        from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, wait

        waiting = iter(tasks)
        in_order: deque[Future[Result]] = deque()
        running: dict[Future[Result], int] = {}
        try:
            while True:
                while len(running) < self.room and (drawn := next(waiting, None)):
                    future = self._submit(executor, *drawn)
                    in_order.append(future)
                    running[future] = 0 if self.watches else drawn[1]
                if not in_order:
                    return
                finished = wait(running, 0.1, FIRST_COMPLETED).done
                self._done += sum(map(running.pop, finished))
                report()
                while in_order and in_order[0] not in running:
                    yield in_order.popleft().result()
        except Exception as error:
            if isinstance(error, BrokenExecutor | CancelledError) or type(error).__module__.startswith("distributed"):
                hint = "It may have run out of memory. Try again: finished files are not parsed twice."
                raise RegistryError(f"a worker was lost ({type(error).__name__})", hint=hint) from error
            raise

    def _submit(self, executor: "Executor", task: Task, size: int) -> "Future[Any]":
        future = executor.submit(self._watched, task, size) if self.watches else executor.submit(self.work, task)
        if self.lender:
            self.lender.submitted(future)
        return future
