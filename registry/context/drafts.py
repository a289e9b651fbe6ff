"""New configs: tried in a view of the workspace first, and written only once everything has been measured."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from registry.config.yaml_text import dump
from registry.context.command import Context
from registry.ledger import restamp
from registry.ledger.store import hash_list_path, manifest_path, writing
from registry.model.canonical import plain
from registry.model.entity import Ref
from registry.model.errors import Refused, RegistryError
from registry.model.records.manifest import Manifest
from registry.model.subject import Subject
from registry.system.atomic import write_atomic
from registry.system.snapshot import inside

Configs = dict[Ref, dict[str, Any]]


def new_ref(context: Context, kind: str, name: str) -> Ref:
    if not all(re.fullmatch(r"\w[\w.+ -]{0,99}(?<![. ])", part) for part in name.split("/")):
        raise RegistryError(f"{name} cannot be a name", hint="Use letters, digits, dots, dashes and slashes.")
    _refuse_taken(context, Ref(kind, name))
    return Ref(kind, name)


def _refuse_taken(context: Context, ref: Ref) -> None:
    """Also in another letter case, which is the same file on some systems."""
    for name, (file, *_) in context.catalog.names(ref.kind).items():
        if name.casefold() == ref.name.casefold() and not (name == ref.name and _unfinished(context, ref)):
            raise _taken(Ref(ref.kind, name), file)


def _unfinished(context: Context, ref: Ref) -> bool:
    """An `add` that was cut short leaves its config and no record. `write` goes on only if the config is the same."""
    read = context.snapshot.read
    ours = ref.kind != "source" and (read(config_path(ref)) or b"").startswith(_header(ref).encode())
    return ours and read(manifest_path(ref)) is None and read(hash_list_path(ref)) is None


def _taken(ref: Ref, file: str) -> Refused:
    then = "" if ref.kind == "source" else f" and run `registry prepare {ref} --replace`"
    hint = f"Choose another name, or edit that file{then}."
    return Refused(f"{ref.name} already exists", file, 1, hint)


def entry(context: Context, file: str) -> str:
    """A path as typed from the current folder, or else from the data root, as one from the data root."""
    if "://" in file:
        return file
    root = context.data_root
    places = [Path(os.path.abspath(start / file)) for start in (context.options.start, root)]
    place = next((one for one in places if os.path.lexists(one)), places[0])
    for whole, base in ((place, root), (place.parent.resolve() / place.name, root.resolve())):
        if whole.is_relative_to(base):
            return whole.relative_to(base).as_posix()
    hint = "Move or link it there, or name another data root with --data-root or `data_root` in conf/registry.yaml."
    raise RegistryError(f"lies outside the data root, {root}", file, hint=hint)


def config_path(ref: Ref) -> str:
    return f"conf/{ref.kind}/{ref.name}.yaml"


def _header(ref: Ref) -> str:
    return f"# yaml-language-server: $schema={'../' * (1 + ref.name.count('/'))}schema/{ref.kind}.json"


def _files(configs: Configs) -> dict[str, bytes]:
    return {config_path(ref): f"{_header(ref)}\n{dump(config)}".encode() for ref, config in configs.items()}


def drafted(context: Context, configs: Configs) -> Context:
    """The workspace as it will be, so that nothing is written until everything has been measured."""
    return context.over(context.snapshot.adding(_files(configs)))


def write(context: Context, configs: Configs, ref: Ref, record: tuple[str, Manifest] | None = None) -> None:
    """`record` is the path and the content of a corpus's manifest, or of its list of hashes."""
    targets = {inside(context.root, file): content for file, content in _files(configs).items()}
    with writing(context.root) as writer:
        _refuse_taken(context.over(writer.snapshot), ref)
        for one, (file, content) in zip(configs, _files(configs).items(), strict=True):
            if writer.snapshot.read(file) not in (None, content):
                meanwhile = Refused("another command has just written this", file, 1, "Run this one again.")
                raise _taken(ref, file) if one == ref else meanwhile
        path, manifest = record or (None, Manifest())
        if path == manifest_path(ref):
            try:
                manifest, _ = restamp.settle(writer, ref, manifest, replace=False)
            except Refused as error:
                hint = "Choose another name, or restore its config and edit that."
                raise Refused(error.message, error.file, error.line, hint) from error
        elif writer.manifest(ref):
            raise Refused(f"{ref.name} was stamped before", manifest_path(ref), hint="Choose another name.")
        for target, content in targets.items():
            if not target.exists():
                write_atomic(target, content)
        if path:
            writer.put_manifest(path, ref, manifest)


def inherited_publish(name: str, parents: Sequence[Subject]) -> dict[str, Any]:
    """Every parent's policies, the licence that those with one agree on, and a title and creator that all share."""
    offers = [parent.corpus.publish for parent in parents]
    stated = {key: {getattr(one, key) for one in offers} - {None} for key in ("title", "creator", "license")}
    policies = list(dict.fromkeys(name for one in offers for name in one.policy))
    # One parent's title and creator may be those of something that was only mixed in.
    own = [key for key in stated if key == "license" or all(getattr(one, key) for one in offers)]
    agreed = {key: stated[key].pop() for key in own if len(stated[key]) == 1}
    if "title" in agreed and re.search(r"\d", former := parents[0].name):  # It is the number of a version.
        agreed["title"] = re.sub(rf"(?<![\w.]){re.escape(former)}(?![-.]?\w)", lambda _: name, agreed["title"])
    return agreed | ({"policy": policies} if policies else {})


def documents_for(name: str, parents: Sequence[Subject], publish: dict[str, Any]) -> list[str]:
    """The first parent's documents serve on, unless they are named after it. A version with a licence needs a card."""
    inherited = [
        re.sub(rf"(?<![^/]){re.escape(first.name)}(?=/|\.\w+$)", lambda _: name, path)
        for first in parents[:1]
        for path in first.corpus.publish.documents
    ]
    return inherited or ["README.md"] * ("license" in publish)


def with_lost_configs(context: Context, refs: Iterable[Ref]) -> Context:
    """A stamp stands in for its config where that was deleted, or is broken, since its records hold all the same."""

    def is_described(ref: Ref) -> bool:
        with suppress(RegistryError):
            return bool(context.resolver.bare(context.catalog.find(str(ref), (ref.kind,))))
        return False

    stand_ins: Configs = {}
    for ref in (ref for ref in refs if not is_described(ref)):
        with suppress(RegistryError):
            layout = (context.ledger.manifest(ref) or Manifest()).layout
            stand_ins[ref] = {"rows": plain(layout)} if ref.kind == "corpus" else {}
    return drafted(context, stand_ins) if stand_ins else context
