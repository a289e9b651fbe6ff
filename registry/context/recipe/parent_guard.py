"""Holds a build's parents to their stamps."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from types import TracebackType
from typing import Any

from registry.context.command import Context
from registry.context.subject_files import not_as_stamped
from registry.model.errors import Refused, RegistryError
from registry.model.records.file_lists import same_bytes
from registry.model.records.measures import FileMeasure
from registry.model.records.structs import amended
from registry.model.subject import Subject
from registry.rows.consumer import Consumer
from registry.rows.file_set import FileSet
from registry.rows.sweep import is_cached
from registry.storage.hashing import hash_file
from registry.storage.progress import watching
from registry.storage.remote import is_url

# More files than this are hashed sooner by all the workers than by one thread.
MOST_FILES_ON_A_THREAD = 4


class ParentGuard:
    """A parent is hashed in the pass that reads it. If the cache spares that pass, it is hashed beside the build.

    Nothing may be kept before `finish`. Leaving the guard finishes too, and a changed parent then explains any error.
    """

    def __init__(self, context: Context, child: Subject) -> None:
        self._context, self._child, self._stopped = context, child, False
        self._thread = ThreadPoolExecutor(1)
        self._hashing: list[tuple[Subject, Future[list[FileMeasure]]]] = []

    def __enter__(self) -> "ParentGuard":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        try:
            if error is None or isinstance(error, RegistryError):
                self.finish()
        finally:
            self._stopped = True
            self._thread.shutdown()

    def hold(self, parent: Subject, consumers: Sequence[Consumer[Any]]) -> None:
        """`consumers` are all that the build will ask of its rows."""
        data = self._context.files
        files, stamped = data.rows_now(parent), data.stamped(parent)
        if self._is_spared(files, stamped, consumers):
            files.assume(stamped)
            self._hashing.append((parent, self._thread.submit(self._hashed, files, files.measures())))
            return
        data.plan = lambda corpus: consumers if corpus.ref == parent.ref else ()
        self._require(parent, data.hashed(parent))

    def finish(self) -> None:
        while self._hashing:
            parent, hashed = self._hashing.pop(0)
            self._require(parent, hashed.result())

    def _is_spared(self, files: FileSet, stamped: Sequence[FileMeasure], consumers: Sequence[Consumer[Any]]) -> bool:
        if len(stamped) > MOST_FILES_ON_A_THREAD or any(is_url(file.location) for file in files.files):
            return False
        if [size for unit in files.units for size in unit.sizes] != [file.bytes for file in stamped]:
            return False
        as_stamped = FileSet(files.files, files.layout, files.workers, stamped)
        return all(is_cached(as_stamped, consumer) for consumer in consumers)

    def _hashed(self, files: FileSet, assumed: Sequence[FileMeasure]) -> list[FileMeasure]:
        with watching(self._go_on):
            return [amended(one, sha256=hash_file(file)[0]) for file, one in zip(files.files, assumed, strict=True)]

    def _go_on(self, read: int) -> None:
        if self._stopped:
            raise RegistryError("the work was stopped")

    def _require(self, parent: Subject, now: Sequence[FileMeasure]) -> None:
        if not same_bytes(self._context.files.stamped(parent), now):
            error = not_as_stamped(parent)
            raise Refused(error.message, *self._child.entity.at("parent"), error.hint)
