"""What a file or a sha256 is."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from registry.context.command import Context
from registry.context.survey import distinct, readable
from registry.model.errors import RegistryError
from registry.model.subject import Subject

SHORTEST_PREFIX = 4


@frozen
class Occurrence:
    """`role` is `identity` for the subject as a whole, and otherwise `file`, `code` or `artifact`."""

    subject: str
    name: str
    role: str
    path: str | None
    sha256: str
    basis: str
    status: str


@frozen
class Identified:
    """A prefix finds a version, and verifies none: `exact` is true only for a whole hash."""

    sha256: str
    exact: bool
    matches: tuple[Occurrence, ...]
    problems: tuple[str, ...]


def which(context: Context, query: str) -> Identified:
    if Path(query).exists():
        sha256 = _hash(context, Path(query))
    elif not re.fullmatch(
        f"[0-9a-f]{{{SHORTEST_PREFIX},64}}", sha256 := query.lower().removeprefix("sha256:").rstrip("….")
    ):
        raise RegistryError(f"{query} is neither a file nor a sha256, or its first {SHORTEST_PREFIX} digits or more")
    subjects, problems = readable(context)
    matches = [
        one for subject in subjects.values() for one in hashes_of(context, subject) if one.sha256.startswith(sha256)
    ]
    return Identified(sha256, len(sha256) == 64, tuple(matches), distinct(problems))


def _hash(context: Context, path: Path) -> str:
    from registry.context.subject_files import plain_files
    from registry.model.records.measures import identity
    from registry.storage.hashing import hash_files

    return identity(file.sha256 for file in hash_files(plain_files(path), context.workers))


def hashes_of(context: Context, subject: Subject) -> Iterable[Occurrence]:
    if subject.kind == "source":
        return []
    config, record = subject.releasable, subject.manifest or context.ledger.hash_list(subject.ref)
    pins = subject.manifest or config
    files = context.ledger.files(record) if record else [pin for pins in config.files.values() for pin in pins]
    groups = {"file": files if len(files) > 1 else (), "code": pins.code, "artifact": pins.artifacts.values()}
    found: list[tuple[str, str | None, str | None, str]] = [("identity", None, subject.sha256, subject.basis)]
    found += [
        (role, one.path, one.sha256, getattr(one, "basis", subject.basis)) for role in groups for one in groups[role]
    ]
    return [
        Occurrence(str(subject.ref), subject.name, role, path, sha256, basis, subject.status)
        for role, path, sha256, basis in found
        if sha256
    ]
