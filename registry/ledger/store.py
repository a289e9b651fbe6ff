"""Where records lie in manifests/, and how they are read and written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import frozen

from registry.ledger.record import REPLACED, Damaged, Record, checked_values, damaged, decode, encode, type_name
from registry.model.canonical import digest
from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.records.events import Publication, Release, Status, Withdrawal
from registry.model.records.manifest import Manifest, superseded
from registry.model.records.measures import FileMeasure
from registry.model.records.structs import amended
from registry.model.records.upstream import Contents, Upstream
from registry.model.release.copies import PublishedCopy, published_copies
from registry.model.release.status import standing, status_of
from registry.system.atomic import write_atomic
from registry.system.snapshot import Snapshot, inside, work_tree

INLINE_FILES = 100
EVENTS = "manifests/events"
LOCK_SECONDS = 600
# A line such as `shards/` or `*.json`, which is meant for data, would otherwise keep records out of git.
_NEVER_IGNORED = b"!*/\n!*.json\n"


@frozen
class FileList:
    files: tuple[FileMeasure, ...]


class Ledger:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._read: dict[str, Any] = {}

    def record(self, path: str, cls: type[Record], ref: Ref | None, seal: str | None = None) -> Record | None:
        if path not in self._read:
            content = self.snapshot.read(path)
            self._read[path] = None if content is None else decode(content, path, cls, ref and str(ref), seal)
        found: Record | None = self._read[path]
        return found

    def manifest(self, ref: Ref) -> Manifest | None:
        return None if ref.kind == "source" else self.record(manifest_path(ref), Manifest, ref)

    def hash_list(self, ref: Ref) -> Manifest | None:
        """Hashes that were taken in from someone else's list. They are declared, and leave the status as it is."""
        return self.record(hash_list_path(ref), Manifest, ref)

    def files(self, manifest: Manifest) -> tuple[FileMeasure, ...]:
        return manifest.files if manifest.file_list is None else self._apart(manifest.file_list, FileList).files

    def recorded_files(self, ref: Ref) -> tuple[FileMeasure, ...]:
        """A subject's files as stamped, or else as a list of hashes declares them."""
        record = self.manifest(ref) or self.hash_list(ref)
        return self.files(record) if record else ()

    def upstream(self, ref: Ref) -> Upstream | None:
        return self.record(manifest_path(ref), Upstream, ref) if ref.kind == "source" else None

    def contents(self, upstream: Upstream) -> Contents:
        return self._apart(upstream.contents, Contents) if upstream.contents else Contents()

    def _apart(self, seal: str, cls: type[Record]) -> Record:
        """A long list that is stored apart from its record, in a file named by its seal."""
        stored = self.record(apart_path(seal), cls, None, seal)
        if not isinstance(stored, cls):
            raise damaged(REPLACED, apart_path(seal))
        return stored

    def stamped(self, kind: str) -> list[Ref]:
        paths = self.snapshot.under(f"manifests/{kind}")
        return [Ref(kind, path[len(f"manifests/{kind}/") : -5]) for path in paths if path.endswith(".json")]

    @cached_property
    def event_paths(self) -> dict[Ref, list[str]]:
        found: dict[Ref, list[str]] = {}
        for path in self.snapshot.under(EVENTS):
            kind, _, name = path.removeprefix(f"{EVENTS}/").rpartition("/")[0].partition("/")
            if path.endswith(".json"):
                found.setdefault(Ref(kind, name), []).append(path)
        return found

    def paths(self, ref: Ref, cls: type) -> list[str]:
        start = f"{type_name(cls)}-"
        return [path for path in self.event_paths.get(ref, ()) if path.rpartition("/")[2].startswith(start)]

    def events(self, ref: Ref, cls: type[Record]) -> list[Record]:
        return [event for path in self.paths(ref, cls) if (event := self.record(path, cls, ref)) is not None]

    def audit(self, ref: Ref) -> None:
        """Raises `Damaged` unless each event, of whatever type, is whole and lies under the name it was given."""
        for path in self.event_paths.get(ref, ()):
            values = checked_values(self.snapshot.read(path) or b"", path)
            if path != _event_path(Ref.parse(str(values.get("subject"))), str(values.get("type")), digest(values)):
                raise damaged("was renamed, moved or rewritten", path)

    def release(self, ref: Ref) -> Release | None:
        """The release that stands now."""
        return standing(self.manifest(ref), self.events(ref, Release), self.events(ref, Withdrawal))

    def publications(self) -> list[tuple[Ref, Publication]]:
        """Of every subject, in the order in which they reached each destination."""
        found = [(ref, one) for ref in self.event_paths for one in self.events(ref, Publication)]
        return sorted(found, key=lambda pair: (pair[1].sequence, pair[1].time, pair[1].digest))

    def copies(self, ref: Ref) -> tuple[PublishedCopy, ...]:
        """Where the subject's releases went."""
        return published_copies(ref, self.publications()) if self.paths(ref, Publication) else ()

    def release_text(self, ref: Ref, release: Release) -> str:
        """The record as it was written, whichever version of the registry wrote it."""
        return self.snapshot.text(self.paths(ref, Release)[self.events(ref, Release).index(release)]) or ""

    def status(self, ref: Ref) -> Status:
        if self.upstream(ref):
            return "stamped"
        return status_of(self.manifest(ref), self.events(ref, Release), self.events(ref, Withdrawal))


class Writer(Ledger):
    """The ledger as it stands under the lock. Only `writing` makes one."""

    def __init__(self, root: Path) -> None:
        super().__init__(work_tree(root))
        self.root = root

    def put(self, path: str, subject: str, record: Any) -> str:
        write_atomic(inside(self.root, path), encode(subject, record)[1])
        return path

    def put_apart(self, record: Any) -> str:
        """Stores a long list under its own seal, and returns that."""
        seal, content = encode("", record, indented=False)
        write_atomic(inside(self.root, apart_path(seal)), content)
        return seal

    def put_manifest(self, path: str, ref: Ref, manifest: Manifest) -> str:
        """A stamp that this one replaces is kept as an event, if it says something that this one does not."""
        with suppress(Damaged):
            old = self.manifest(ref) if path == manifest_path(ref) else None
            if old and (kept := superseded(old, manifest)):
                self.add(ref, kept)
        if len(manifest.files) > INLINE_FILES:
            manifest = amended(manifest, files=(), file_list=self.put_apart(FileList(manifest.files)))
        return self.put(path, str(ref), manifest)

    def add(self, ref: Ref, event: Any) -> str:
        """Stores an event under a name made from its content, so that two branches' events never conflict."""
        return self.put(event_path(ref, event), str(ref), event)


def apart_seal(record: Any) -> str:
    return encode("", record)[0]


def apart_path(seal: str) -> str:
    return f"manifests/files/{seal}.json"


def manifest_path(ref: Ref) -> str:
    return f"manifests/{ref.kind}/{ref.name}.json"


def hash_list_path(ref: Ref) -> str:
    return f"manifests/declared/{ref.kind}/{ref.name}.json"


def event_path(ref: Ref, event: Any) -> str:
    return _event_path(ref, type_name(type(event)), encode(str(ref), event)[0])


def _event_path(ref: Ref, type: str, seal: str) -> str:
    return f"{EVENTS}/{ref.kind}/{ref.name}/{type}-{seal[:12]}.json"


@contextmanager
def writing(root: Path) -> Iterator[Writer]:
    from filelock import FileLock, Timeout

    folder = inside(root, "manifests")
    ignored = work_tree(root).read("manifests/.gitignore") or b".gitignore\n.lock\n.*.tmp\n"
    if _NEVER_IGNORED not in ignored:
        write_atomic(folder / ".gitignore", _NEVER_IGNORED + ignored)
    lock = FileLock(inside(root, "manifests/.lock"), timeout=LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout as error:
        raise RegistryError("another registry command holds this lock", "manifests/.lock") from error
    except OSError as error:
        raise RegistryError(f"cannot be written: {error.strerror}", "manifests/.lock") from error
    try:
        yield Writer(root)
    finally:
        lock.release()
