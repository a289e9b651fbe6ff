"""Views over many subjects: the list, a lineage graph, and what a file or a hash is."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from registry.model.entity import Ref
from registry.model.errors import RegistryError
from registry.model.graph_view import GraphView, Node, view_of
from registry.model.lineage import DESCENT, reachable
from registry.model.subject import Subject
from registry.ops.context import RELEASABLE, Context

SHORTEST_PREFIX = 4


@frozen
class Overview:
    """Parents come before their children. `problems` names each config that could not be read."""

    corpora: tuple[Node, ...]
    runs: tuple[Node, ...]
    problems: tuple[str, ...]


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


def readable(context: Context) -> tuple[dict[Ref, Subject], dict[Ref, str]]:
    """Every corpus and run that resolves, each after what it rests on, and why each of the others does not."""
    subjects: dict[Ref, Subject] = {}
    problems = {}
    for ref in sorted(context.catalog.refs(*RELEASABLE), key=_naturally):
        try:
            subjects |= {one: context.resolver.bare(one) for one in context.graph.order(ref, subjects)}
        except RegistryError as error:
            problems[ref] = str(error)
    return subjects, problems


def _naturally(ref: Ref) -> list[str]:
    return [ref.kind, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), ref.name)]


def _once(problems: dict[Ref, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(problems.values()))


def overview(context: Context) -> Overview:
    subjects, problems = readable(context)
    nodes = view_of(subjects.values()).nodes
    corpora, runs = (tuple(node for node in nodes if node.kind == kind) for kind in RELEASABLE)
    return Overview(corpora, runs, _once(problems))


def lineage(context: Context, text: str | None) -> GraphView:
    """A subject's ancestors and descendants or, with no subject, the whole workspace."""
    focus = None
    if text is not None:
        context, focus = context.at(text)
        context.resolver.bare(focus)
    subjects, problems = readable(context)
    below: dict[Ref, list[Ref]] = {}
    for subject in subjects.values():
        for link in context.graph.above(
            subject.ref, *DESCENT, *(["sources"] if focus and focus.kind == "source" else [])
        ):
            below.setdefault(link, []).append(subject.ref)
    if focus is None:
        shown = {ref for ref in subjects if ref.kind != "source" or ref in below}
    else:
        subjects.setdefault(focus, context.resolver.bare(focus))
        shown = {*context.graph.ancestors(focus), *reachable([focus], lambda ref: below.get(ref, ()))}
    return view_of((one for ref, one in subjects.items() if ref in shown), focus, _once(problems))


def which(context: Context, query: str) -> Identified:
    if Path(query).exists():
        sha256 = _hash(context, Path(query))
    elif not re.fullmatch(
        f"[0-9a-f]{{{SHORTEST_PREFIX},64}}", sha256 := query.lower().removeprefix("sha256:").rstrip("….")
    ):
        raise RegistryError(f"{query} is neither a file nor a sha256, or its first {SHORTEST_PREFIX} digits or more")
    subjects, problems = readable(context)
    matches = [
        one for subject in subjects.values() for one in _hashes(context, subject) if one.sha256.startswith(sha256)
    ]
    return Identified(sha256, len(sha256) == 64, tuple(matches), _once(problems))


def _hash(context: Context, path: Path) -> str:
    from registry.data.hashing import hash_files
    from registry.model.measures import identity
    from registry.ops.readings import plain_files

    return identity(file.sha256 for file in hash_files(plain_files(path), context.engine))


def _hashes(context: Context, subject: Subject) -> Iterable[Occurrence]:
    if subject.kind == "source":
        return []
    config, record = subject.config, subject.manifest or context.ledger.hash_list(subject.ref)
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
