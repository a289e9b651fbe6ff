"""What one command works from: one snapshot of the workspace, and the means to read data."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import frozen

from registry.config.catalog import Catalog
from registry.ledger.store import Ledger
from registry.model.configs import License
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.licenses.judge import refuse_redefinition
from registry.model.lineage.graph import Graph
from registry.model.lineage.resolver import Resolver
from registry.storage.cache import Cache
from registry.system.snapshot import Snapshot, find_root, work_tree

if TYPE_CHECKING:
    from registry.analysis.overlap.items import Items
    from registry.context.memory import Memory
    from registry.context.subject_files import SubjectFiles
    from registry.model.subject import Subject
    from registry.rows.consumer import Consumer
    from registry.storage.workers import Workers
    from registry.system.git import Git

SUBJECTS = ("corpus", "run", "source")
RELEASABLE = ("corpus", "run")


@frozen
class Options:
    start: Path
    data_root: Path | None = None
    progress: Callable[[str, int, int], None] | None = None
    jobs: int | None = None
    scheduler: str | None = None


class Context(ExitStack):
    """Nothing is opened until it is asked for, and workers stop when the context is left."""

    def __init__(
        self,
        options: Options,
        cache: Cache,
        snapshot: Snapshot | None = None,
        overrides: Mapping[Ref, Sequence[str]] | None = None,
    ) -> None:
        super().__init__()
        self.options, self.cache = options, cache
        self._snapshot, self._overrides = snapshot, overrides
        self.origin = self
        self.memory: Memory | None = None
        self.benchmark_items: dict[str, Items] = {}
        # What the command will need of a corpus's rows after it has stamped them. The stamp's pass caches that too.
        self.needed_later: Callable[[Context, Subject], Sequence[Consumer[Any]]] = lambda *_: ()

    @cached_property
    def root(self) -> Path:
        return find_root(self.options.start)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._snapshot or work_tree(self.root)

    @cached_property
    def catalog(self) -> Catalog:
        return self.origin.enter_context(closing(Catalog(self.snapshot, self.cache, self._overrides)))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.snapshot)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.catalog)

    @cached_property
    def licenses(self) -> Mapping[str, License]:
        settings = self.catalog.settings
        try:
            refuse_redefinition(settings.config.licenses)
        except RegistryError as error:
            raise settings.error(error.message, "licenses", hint=error.hint) from error
        return settings.config.licenses

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.graph, self.ledger)

    @cached_property
    def git(self) -> "Git":
        from registry.system.git import Git

        return Git(self.root)

    @cached_property
    def data_root(self) -> Path:
        """The work tree's, also for a past revision: it says where the data lies today."""
        given = self.options.data_root or os.environ.get("REGISTRY_DATA_ROOT")
        return Path(os.path.abspath(given or self.root / self.origin.catalog.settings.config.data_root))

    @cached_property
    def workers(self) -> "Workers":
        from registry.storage.workers import Workers

        if self.origin is not self:
            return self.origin.workers
        return self.enter_context(Workers(self.cache, self.options.progress, self.options.jobs, self.options.scheduler))

    @cached_property
    def files(self) -> "SubjectFiles":
        from registry.context.subject_files import SubjectFiles

        return SubjectFiles(self)

    def over(self, snapshot: Snapshot, overrides: Mapping[Ref, Sequence[str]] | None = None) -> "Context":
        """Another view of the same workspace, with the same workers."""
        other = Context(self.options, self.cache, snapshot, overrides)
        other.origin = self.origin
        return other

    def at(self, text: str, kinds: Sequence[str] = SUBJECTS) -> tuple["Context", Ref]:
        """The view and the subject that `NAME`, `KIND=NAME` or either with `@REV` means."""
        name, _, revision = text.partition("@")
        if not revision or any(text.rpartition("=")[2] in self.catalog.names(kind) for kind in kinds):
            return self, self.catalog.find(text, kinds)
        past = self.over(self.git.snapshot(revision))
        try:
            return past, past.catalog.find(name, kinds)
        except RegistryError as error:
            raise RegistryError(f"{error.message} at {revision}", hint=error.hint) from error

    def is_source(self, text: str) -> bool:
        """For a command that takes mostly corpora and runs, where a bare name means one of those first."""
        kinds = [kind for kind in SUBJECTS if text in self.catalog.names(kind)]
        return text.startswith("source=") or kinds == ["source"]

    def find(self, text: str, kinds: Sequence[str] = RELEASABLE) -> Ref:
        """For a command that writes or gates, which works only on the work tree."""
        view, ref = self.at(text, kinds)
        if view is not self:
            raise RegistryError(f"{text} is in the past, and this command works on the workspace as it is now")
        return ref


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
